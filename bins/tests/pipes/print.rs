//! `claude -p` at a limit, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Login, Output, Reply, epoch, eventually};
use test_case::test_case;

use crate::rig::{Client, TASK, last_turn, limit_after_a_step, log, real, session, steps};

const FINISHED: &str = "[personal] tool finished";

fn print(home: &Home, args: &[&str]) -> Output {
    home.command("claude").arg("-p").args(args).run()
}

/// The same run with no launcher, on `work`.
#[track_caller]
fn assert_as_direct(home: &Home, ours: &Output, args: &[&str]) {
    let direct = home.command(home.claude_path()).arg("-p").args(args).run();
    let parts = |it: &Output| (it.code, it.stdout.clone(), it.stderr.clone());
    assert_eq!(parts(ours), parts(&direct), "{}", log(home));
}

#[track_caller]
fn assert_one_clean_run(home: &Home, output: &Output) {
    assert_eq!((output.code, &*output.stderr), (0, ""), "{output}\n{}", log(home));
    assert!(
        !output.stdout.contains("hit your") && !output.stdout.contains("usage_limit"),
        "{output}"
    );
    let sent = last_turn(home).body["messages"].to_string();
    assert_eq!((sent.matches("@tool Bash").count(), steps(home)), (1, 1));
    assert!(last_turn(home).prompt().is_none() && !sent.contains("hit your"), "{sent}");
}

#[test]
fn text_rides_through_a_limit_with_its_prompt_on_standard_input() {
    let Some(home) = real() else { return };
    limit_after_a_step(&home, "work", "five_hour");
    let output = home.command("claude").arg("-p").stdin(TASK).run();
    assert_one_clean_run(&home, &output);
    assert_eq!(output.stdout, format!("{FINISHED}\n"));
}

#[test]
fn json_rides_through_a_weekly_limit_and_counts_both_accounts() {
    let Some(home) = real() else { return };
    limit_after_a_step(&home, "work", "seven_day");
    let id = "11111111-1111-4111-8111-111111111111";
    let output = print(&home, &["--output-format", "json", "--session-id", id, TASK]);
    assert_one_clean_run(&home, &output);
    let result = output.json();
    let told = ["result", "session_id", "num_turns"].map(|key| &result[key]);
    assert_eq!(told, [&json!(FINISHED), &json!(id), &json!(2)]);
    assert_eq!(result["usage"]["output_tokens"], 20);
}

#[test]
fn the_stream_rides_through_a_models_limit_and_is_not_delayed() {
    let Some(home) = real() else { return };
    let gate = switch_testkit::Gate::new();
    let held = Reply::text(FINISHED).held_by(&gate);
    home.mock().script(move |request, login| {
        request.tool_result()?;
        (request.account == "personal").then(|| held.clone()).or_else(|| {
            login.reject("seven_day_opus");
            None
        })
    });
    let args =
        ["-p", TASK, "--output-format=stream-json", "--verbose", "--include-partial-messages"];
    let mut client = Client::start(home.command("claude").args(args));
    client.close_input();
    client.wait_for(|it| it["event"]["delta"]["text"] == FINISHED || it["type"] == "result");
    gate.open();
    assert_eq!(client.result(), FINISHED);
    assert_eq!((client.close(), steps(&home)), (Some(0), 1));
    let text = Value::from(client.frames).to_string();
    let counts = [r#""subtype":"init""#, r#""type":"result""#, "hit your", "command_lifecycle"];
    assert_eq!(counts.map(|it| text.matches(it).count()), [1, 1, 0, 0], "{text}");
}

#[test_case(["--max-turns", "3"]; "turns")]
#[test_case(["--max-budget-usd", "0.01"]; "budget")]
fn a_cap_counts_across_accounts(cap: [&str; 2]) {
    let Some(home) = real() else { return };
    let mut asked = 0;
    home.mock().script(move |_, login| {
        asked += 1;
        login.usage.reject = (asked == 3).then(|| "five_hour".into());
        (asked != 3).then(|| Reply::tool("Bash", json!({"command": "echo again"})))
    });
    let answered = || {
        Vec::from_iter(
            home.mock().turns().into_iter().filter(|it| it.status == 200).map(|it| it.account),
        )
    };
    let args = [cap[0], cap[1], "go on for ever"];
    let ours = print(&home, &args);
    assert_eq!(answered(), ["work", "work", "personal"], "{ours}");
    assert_as_direct(&home, &ours, &args);
    assert_eq!(answered().len(), 6);
}

#[test]
fn with_room_only_in_another_pool_it_fails_as_claude_does() {
    let Some(home) = real() else { return };
    home.switchctl(["add", "acme", "--no-login"]).ok();
    home.sign_in(".claude-acme", Login::new("acme").org("Acme").plan("team"));
    let reset = epoch() + 3600;
    for name in ["work", "personal"] {
        home.mock().account(name, |it| {
            it.usage.five_hour_reset = reset;
            it.reject("five_hour");
        });
    }
    let ours = print(&home, &["hello"]).exits(1).says("hit your");
    assert_eq!(
        Vec::from_iter(home.mock().turns().into_iter().map(|it| it.account)),
        ["work", "personal"]
    );
    assert_as_direct(&home, &ours, &["hello"]);
}

#[test]
fn a_start_that_fails_reads_as_it_does_with_no_launcher() {
    let Some(home) = real() else { return };
    let args =
        ["--output-format=json", "--resume", "11111111-1111-4111-8111-111111111111", "hello"];
    assert_as_direct(&home, &print(&home, &args).exits(1), &args);
}

#[test]
fn a_refused_resume_gives_the_limit_and_claudes_own_words() {
    let Some(home) = real() else { return };
    let (claude, seen) = (home.claude_path(), home.join("arguments"));
    let refusing = format!(
        "echo \"$@\" >> '{seen}'\n\
         case \"$CLAUDE_CONFIG_DIR $*\" in *personal*--resume*) echo 'needs consent' >&2; exit 1;; esac\n\
         exec '{claude}' \"$@\""
    );
    let refusing = home.script("refusing", &refusing);
    limit_after_a_step(&home, "work", "five_hour");
    let output = home
        .command("claude")
        .args(["-p", TASK])
        .env("CLAUDE_SWITCH_CLAUDE", refusing)
        .run()
        .exits(1);
    assert!(
        output.stdout.starts_with("You've hit your") && output.stdout.lines().count() == 1,
        "{output}"
    );
    assert_eq!((&*output.stderr, steps(&home)), ("needs consent\n", 1));
    assert!(!home.read(seen).contains("--allow-account-switch"));
}

#[test]
fn it_can_wait_for_the_reset() {
    let Some(home) = real() else { return };
    home.switchctl(["remove", "personal", "--yes"]).ok();
    home.switchctl(["config", "set", "auto.wait_in_print", "true"]).ok();
    let mut has_refused = false;
    home.mock().script(move |request, login| {
        let refuses = request.tool_result().is_some() && !std::mem::replace(&mut has_refused, true);
        login.usage.reject = refuses.then(|| "five_hour".into());
        login.usage.five_hour_reset = epoch() + if refuses { 4 } else { 3600 };
        None
    });
    let mut client =
        Client::start(home.command("claude").args(["-p", "--output-format=json", TASK]));
    client.close_input();
    eventually("the pause", || log(&home).contains("paused"));
    assert_eq!(session(&home)["route"], "pipes");
    assert_eq!(client.result(), "[work] tool finished");
    assert_eq!((client.close(), steps(&home)), (Some(0), 1));
}
