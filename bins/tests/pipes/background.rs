//! What a run over pipes has in the background when it meets a limit, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Reply, eventually};

use crate::rig::{Client, STREAM, last_turn, limit_after_a_step, log, real};

const BUILD: &str = r#"@tool Bash {"command": "sh ~/build", "run_in_background": true}"#;
const ALLOW: &str = "--allowed-tools=Bash";

/// A home in which `BUILD` goes on until there is `~/go`, and the request after its start is refused.
fn building() -> Option<Home> {
    let home = real()?;
    home.write("build", "until [ -e ~/go ]; do sleep 0.1; done; touch ~/built");
    limit_after_a_step(&home, "work", "seven_day");
    Some(home)
}

#[test]
fn a_scripts_command_finishes_before_the_move_and_the_model_hears_of_it() {
    let Some(home) = building() else { return };
    let args = ["-p", BUILD, ALLOW, "--output-format=stream-json", "--verbose"];
    let mut client = Client::start(home.command("claude").args(args));
    client.close_input();
    eventually("the wait", || log(&home).contains("waiting for background work"));
    home.write("go", "");
    assert!(client.result().starts_with("[personal]"), "{}", log(&home));
    assert_eq!((client.close(), home.exists("built")), (Some(0), true));
    let turn = last_turn(&home);
    assert!(turn.mentions("<status>completed") && !turn.mentions("(no content)"));
    assert!(log(&home).contains("weekly"), "{}", log(&home));
    let text = Value::from(client.frames).to_string();
    assert_eq!([r#""type":"result""#, "hit your"].map(|it| text.matches(it).count()), [1, 0]);
}

#[test]
fn a_command_that_does_not_end_is_named_to_the_script_and_to_the_model() {
    let Some(home) = building() else { return };
    let run = home.command("claude").args(["-p", BUILD, ALLOW, "--output-format=json"]).stdin("");
    let output = run.env("CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS", "100").run().ok();
    assert!(output.stderr.contains("1 background command ended"), "{output}");
    let result = output.json();
    assert!(result["result"].as_str().unwrap().starts_with("[personal]"), "{output}");
    assert_eq!(result["num_turns"], 2);
    assert!(last_turn(&home).mentions("<status>stopped"));
    assert!(log(&home).contains("1 background command ended"));
}

#[test]
fn a_client_gets_no_result_for_the_note_that_a_command_has_ended() {
    let Some(home) = building() else { return };
    let mut client = Client::start(home.command("claude").args(STREAM).arg(ALLOW));
    client.say(BUILD);
    assert!(client.result().starts_with("[personal]"));
    client.say("more");
    assert_eq!(client.result(), "[personal] heard: more");
}

#[test]
fn a_clients_turn_goes_on_when_its_subagents_meet_the_limit_with_it() {
    let Some(home) = real() else { return };
    let agent = json!({"description": "x", "prompt": "errand", "run_in_background": true});
    let fan_out = Reply::tool("Agent", agent.clone()).and_tool("Agent", agent);
    home.mock().script(move |request, login| {
        let is_first = request.prompt() == Some("fan out");
        if request.is_turn() && request.account == "work" && !is_first {
            login.reject("five_hour");
        }
        is_first.then(|| fan_out.clone())
    });
    let mut client = Client::start(home.command("claude").args(STREAM));
    client.say("fan out");
    assert!(client.result().starts_with("[personal]"), "{}", log(&home));
}

#[test]
fn the_main_answer_is_kept_when_a_subagents_report_meets_the_limit() {
    let Some(home) = real() else { return };
    let gate = switch_testkit::Gate::new();
    let report = Reply::text("found it").held_by(&gate);
    home.mock().script(move |request, login| {
        if request.mentions("<status>completed") && request.account == "work" {
            login.reject("seven_day");
        }
        (request.prompt() == Some("errand")).then(|| report.clone())
    });
    let hook = json!({"type": "command", "command": "touch ~/stopped"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string();
    let agent = json!({"description": "x", "prompt": "errand", "run_in_background": true});
    let args = ["-p", &format!("@tool Agent {agent}"), "--settings", &settings];
    let output = std::thread::scope(|scope| {
        let run = scope.spawn(|| home.command("claude").args(args).stdin("").run());
        eventually("the main answer", || home.exists("stopped"));
        gate.open();
        run.join().unwrap().ok()
    });
    assert!(output.stdout.starts_with("[work] tool finished\n\n[personal]"), "{output}");
    assert!(log(&home).contains("weekly"), "{}", log(&home));
}
