//! Stopping a run over pipes before a request that must not go, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Login, Plan, Reply, Request, epoch};
use test_case::test_case;

use crate::rig::{Client, STREAM, last_turn, log, real, steps};

/// What asks the launcher before a request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asker {
    Mod,
    /// The mod, from which an organisation hides requests.
    ModUnderPolicy,
    Hooks,
}

pub(crate) const STOPPED: &str = "switchctl stopped this turn before its next request: ";

pub(crate) fn asking(asker: Asker) -> Option<Home> {
    let home = real()?;
    match asker {
        Asker::Mod => {}
        Asker::ModUnderPolicy => {
            for (name, dir) in [("work", ".claude"), ("personal", ".claude-personal")] {
                home.sign_in(dir, Login::new(name).org("Acme").plan("team"));
                home.switchctl(["login", name, "--accept"]).ok();
            }
        }
        Asker::Hooks => drop(home.switchctl(["config", "set", "launcher.mod", "false"]).ok()),
    }
    Some(home)
}

/// The first request uses the session of `name` up, and credits would pay for every later one.
fn spend_at_once(home: &Home, name: &str) {
    home.mock().account(name, |account| {
        account.subscribe(Plan { session: Some(1.0), ..Plan::max() });
        account.extra_usage = true;
    });
}

pub(crate) fn step() -> Reply {
    Reply::tool("Bash", json!({"command": "echo step >> ran"}))
}

/// Has the model take `count` steps in each conversation, and then say `[ACCOUNT] done`.
pub(crate) fn work_for(home: &Home, count: usize) {
    home.mock().script(move |request, _| Some(next_step(request, count)));
}

pub(crate) fn next_step(request: &Request, count: usize) -> Reply {
    let taken = request.body["messages"].to_string().matches(r#""type":"tool_result""#).count();
    if taken < count { step() } else { Reply::text(format!("[{}] done", request.account)) }
}

pub(crate) fn accounts(home: &Home) -> Vec<String> {
    home.mock().turns().into_iter().map(|it| it.account).collect()
}

#[test_case(Asker::Mod)]
#[test_case(Asker::ModUnderPolicy)]
#[test_case(Asker::Hooks)]
fn a_script_moves_before_it_pays_and_sees_one_turn(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    spend_at_once(&home, "work");
    work_for(&home, 2);
    let args = ["-p", "the task", "--output-format=stream-json", "--verbose"];
    let output = home.command("claude").args(args).stdin("").run();
    assert_eq!((output.code, &*output.stderr), (0, ""), "{output}\n{}", log(&home));
    assert_eq!(accounts(&home), ["work", "personal", "personal"], "{}", log(&home));
    assert_eq!((home.mock().billed().len(), steps(&home)), (0, 2));

    let result: Value = serde_json::from_str(output.stdout.lines().last().unwrap()).unwrap();
    assert_eq!([&result["result"], &result["num_turns"]], [&json!("[personal] done"), &json!(3)]);
    let frames = [r#""subtype":"init""#, r#""type":"result""#, "stopped", "synthetic"];
    assert_eq!(frames.map(|it| output.stdout.matches(it).count()), [1, 1, 0, 0], "{output}");
    assert!(!last_turn(&home).mentions("(no content)"));
    assert_eq!(home.mock().turns()[1].prompt().is_none(), asker == Asker::Mod);
    assert_eq!(last_turn(&home).mentions("hook stopped"), asker == Asker::Hooks);
}

#[test_case(Asker::Mod)]
#[test_case(Asker::ModUnderPolicy)]
#[test_case(Asker::Hooks)]
fn a_subagent_stops_too_and_the_model_is_told(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    home.mock().account("work", |account| account.subscribe(Plan::max()));
    home.mock().script(|request, account| {
        if request.prompt() == Some("errand") {
            account.usage.five_hour = Some(99.999);
            account.extra_usage = true;
            return Some(step());
        }
        None
    });
    let agent = json!({"description": "x", "prompt": "errand", "run_in_background": false});
    let run = home.command("claude").args(["-p", &format!("@tool Agent {agent}")]);
    run.stdin("").run().ok().says("[personal]");
    assert_eq!(accounts(&home), ["work", "work", "personal"], "{}", log(&home));
    assert_eq!((home.mock().billed().len(), steps(&home)), (0, 1));
    let turn = last_turn(&home);
    let words =
        if asker == Asker::Hooks { "may not have finished" } else { "before it had finished" };
    assert!(turn.mentions(words), "{:?}", turn.tool_result());
    assert!(log(&home).contains("1 subagent failed at the limit"), "{}", log(&home));
}

#[test_case(Asker::Mod)]
#[test_case(Asker::ModUnderPolicy)]
#[test_case(Asker::Hooks)]
fn with_nowhere_to_go_each_turn_of_a_client_fails_unpaid(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    spend_at_once(&home, "work");
    spend_at_once(&home, "personal");
    work_for(&home, 5);
    let mut client = Client::start(home.command("claude").args(STREAM));
    for id in ["11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"] {
        let message = json!({"role": "user", "content": "go on"});
        client.send(json!({"type": "user", "uuid": id, "message": message}));
        let result = client.wait_for(|it| it["type"] == "result");
        let words = result["result"].as_str().unwrap();
        assert!(words.starts_with(STOPPED) && words.contains("reset"), "{result}");
        assert_eq!(result["is_error"], true);
        assert_eq!(result["user_message_uuids"], json!([id]));
        let before = &client.frames[client.frames.len() - 2];
        assert_eq!(before["message"]["content"][0]["text"], words);
        client.wait_for(|it| it["command_uuid"] == id);
    }
    assert_eq!(client.close(), Some(1));
    assert_eq!(accounts(&home), ["work", "personal"], "{}", log(&home));
    assert_eq!((home.mock().billed().len(), steps(&home)), (0, 2));
}

#[test_case(Asker::Mod)]
#[test_case(Asker::Hooks)]
fn a_script_that_starts_on_a_spent_account_sends_nothing(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    home.switchctl(["remove", "personal", "--yes"]).ok();
    spend_at_once(&home, "work");
    let print = |prompt| home.command("claude").args(["-p", prompt]).stdin("").run();
    print("the last").ok();
    let failed = print("too late").exits(1);
    assert!(failed.stdout.starts_with(STOPPED) && failed.stderr.is_empty(), "{failed}");
    assert_eq!(accounts(&home), ["work"]);
}

#[test]
fn a_script_can_wait_for_the_reset_instead_of_paying() {
    let Some(home) = real() else { return };
    home.switchctl(["remove", "personal", "--yes"]).ok();
    home.switchctl(["config", "set", "auto.wait_in_print", "true"]).ok();
    spend_at_once(&home, "work");
    home.mock().script(|request, account| {
        account.usage.five_hour_reset = epoch() + 5;
        Some(next_step(request, 1))
    });
    let output = home.command("claude").args(["-p", "the task"]).stdin("").run().ok();
    assert_eq!(output.stdout, "[work] done\n");
    assert_eq!((home.mock().billed().len(), steps(&home)), (0, 1), "{}", log(&home));
}

#[test]
fn with_no_hooks_and_no_mod_a_clients_next_turn_is_not_begun() {
    let Some(home) = real() else { return };
    spend_at_once(&home, "work");
    spend_at_once(&home, "personal");
    let no_hooks = r#"--settings={"disableAllHooks":true}"#;
    let mut client = Client::start(home.command("claude").args(STREAM).arg(no_hooks));
    for expected in ["[work] heard", "[personal] heard", STOPPED] {
        client.say("hello");
        let result = client.result();
        assert!(result.starts_with(expected), "{result}\n{}", log(&home));
    }
    assert_eq!((client.close(), home.mock().billed().len()), (Some(1), 0));
}

#[test_case(Asker::Mod)]
#[test_case(Asker::ModUnderPolicy)]
fn a_background_subagent_finishes_its_tool_and_the_main_answer_is_kept(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    home.write("build", "until [ -e ~/answered ]; do sleep 0.1; done; echo step >> ran");
    home.mock().account("work", |account| account.subscribe(Plan::max()));
    let gate = switch_testkit::Gate::new();
    let build = Reply::tool("Bash", json!({"command": "sh ~/build"})).held_by(&gate);
    let mut sent = 0;
    home.mock().script(move |request, account| {
        sent += 1;
        if sent == 3 {
            account.usage.five_hour = Some(99.999);
            account.extra_usage = true;
            gate.open();
        }
        (request.prompt() == Some("errand")).then(|| build.clone())
    });
    let hook = json!({"type": "command", "command": "touch ~/answered"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string();
    let agent = json!({"description": "x", "prompt": "errand", "run_in_background": true});
    let args =
        ["-p", &format!("@tool Agent {agent}"), "--settings", &settings, "--allowed-tools=Bash"];
    let output = home.command("claude").args(args).stdin("").run().ok();
    assert!(output.stdout.starts_with("[work] tool finished\n\n[personal]"), "{output}");
    assert_eq!((home.mock().billed().len(), steps(&home)), (0, 1), "{}", log(&home));
}

#[test]
fn a_subagent_on_fable_keeps_a_script_from_a_plan_that_would_bill_it() {
    let Some(home) = real() else { return };
    let login = Login::new("personal").plan("pro");
    home.sign_in(".claude-personal", login.clone());
    home.mock().account("personal", |account| {
        account.login = login;
        account.subscribe(Plan::pro());
        account.extra_usage = true;
    });
    home.switchctl(["login", "personal", "--accept"]).ok();
    home.mock().script(|request, account| {
        if request.model().contains("fable") {
            account.reject("five_hour");
        }
        None
    });
    let agent = json!({"description": "Dig", "prompt": "dig deep", "model": "fable"});
    home.command("claude").args(["-p", &format!("@tool Agent {agent}")]).stdin("").run().exits(1);
    assert!(log(&home).contains("its plan may bill Fable"), "{}", log(&home));
    assert!(accounts(&home).iter().all(|it| it == "work"));
}
