//! What `claude -p` prints under the launcher, beside what the real Claude Code prints by itself.

use serde_json::{Value, json};
use switch_testkit::{Home, Login, Output, Reply, eventually};
use test_case::test_case;

use crate::rig::{Client, STREAM, TASK, log, real, steps};

/// Its command ends when the first turn has, so a second turn follows.
const BACKGROUND: &str = r#"@tool Bash {"command": "sh ~/wait", "run_in_background": true}"#;

const JSON: &str = "--output-format=json";

/// Makes `BACKGROUND` work, and gives the user hooks that add frames to the stream.
fn with_hooks(home: &Home) {
    home.write("wait", "until rm ~/stopped 2>/dev/null; do sleep 0.1; done");
    let hook = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({
        "SessionStart": hook("rm -f ~/stopped"),
        "Stop": hook(r#"touch ~/stopped; echo '{"systemMessage": "stopped"}'"#),
    });
    let settings = json!({"hooks": hooks, "permissions": {"allow": ["Bash(sh:*)"]}});
    home.write(home.project().join(".claude/settings.local.json"), settings.to_string());
}

/// What is the same in any two runs: text as it is, and of JSON the kinds and results of its frames.
fn essence(output: &Output) -> (i32, Value, String) {
    let frame = |it: &Value| json!([it["type"], it["subtype"], it["result"]]);
    let stdout = match serde_json::from_str(&output.stdout) {
        Ok(Value::Array(frames)) => {
            // Figures come at no fixed place.
            let (figures, rest): (Vec<_>, Vec<_>) =
                frames.iter().partition(|it| it["type"] == "rate_limit_event");
            rest.into_iter().chain(figures).map(frame).collect()
        }
        Ok(object) => json!({"only": frame(&object)}),
        Err(_) => output.stdout.as_str().into(),
    };
    (output.code, stdout, output.stderr.clone())
}

#[track_caller]
fn assert_as_direct(home: &Home, args: &[&str]) -> Output {
    let [ours, direct] = [home.command("claude"), home.command(home.claude_path())]
        .map(|claude| claude.arg("-p").args(args).stdin("").run());
    assert_eq!(essence(&ours), essence(&direct), "{args:?}\n{}", log(home));
    ours
}

#[test]
fn every_answer_is_printed_in_every_format() {
    let Some(home) = real() else { return };
    with_hooks(&home);
    let text = assert_as_direct(&home, &[BACKGROUND]).stdout;
    assert!(text.starts_with("[work] tool finished\n\n[work] "), "{text}");
    assert_as_direct(&home, &[BACKGROUND, JSON]);
    assert_as_direct(&home, &[BACKGROUND, JSON, "--verbose"]);
    assert_as_direct(&home, &[r#"@tool Bash {"command": "touch no"}"#, JSON, "--verbose"]);
    let agent = json!({"description": "x", "prompt": TASK, "run_in_background": false});
    assert_as_direct(&home, &[&format!("@tool Agent {agent}"), JSON, "--verbose"]);
}

#[test_case("one\n", "two\n\n"; "line ends")]
#[test_case(" ", "two"; "a blank one")]
#[test_case(" ", "\n"; "only blank ones")]
fn answers_are_joined_as_claude_joins_them(first: &'static str, second: &'static str) {
    let Some(home) = real() else { return };
    with_hooks(&home);
    home.mock().script(move |request, _| match request.tool_result() {
        _ if request.mentions("<status>completed") => Some(Reply::text(second)),
        Some(_) => Some(Reply::text(first)),
        None => None,
    });
    assert_as_direct(&home, &[BACKGROUND]);
}

#[test]
fn json_is_an_array_when_a_setting_makes_claude_verbose() {
    let Some(home) = real() else { return };
    let is_array = |settings: Value| {
        assert_as_direct(&home, &["hi", JSON, "--settings", &settings.to_string()])
            .json()
            .is_array()
    };
    assert!(is_array(json!({"verbose": true})) && is_array(json!({"viewMode": "verbose"})));
    home.edit_state(".claude", |state| state["verbose"] = true.into());
    assert!(is_array(json!({})) && !is_array(json!({"viewMode": "default"})));
}

#[test]
fn nothing_of_ours_comes_before_json_on_joined_streams() {
    let Some(home) = real() else { return };
    home.mock().account("work", |it| it.usage.five_hour = Some(99.0));
    let joined = |name: &str| {
        home.command("sh").args(["-c", &format!("exec {name} -p hi {JSON} 2>&1")]).stdin("")
    };
    home.switchctl(["list", "--refresh"]).ok();
    assert_eq!(joined("claude").run().ok().json()["result"], "[personal] heard: hi");
    let named = joined("claude-work").env("ANTHROPIC_API_KEY", "made-up").run().ok();
    assert_eq!(named.json()["result"], "[work] heard: hi");
    let log = log(&home);
    assert!(log.contains("starting on personal") && log.contains("ignoring ANTHROPIC"), "{log}");
}

#[test]
fn the_wrapper_finds_claude_if_the_editor_names_none() {
    let Some(home) = real() else { return };
    let wrapper = || home.command(home.join(".claude-switch/libexec/process-wrapper"));
    assert_eq!(wrapper().args(["auth", "status"]).run().ok().json()["loggedIn"], true);
    let mut client = Client::start(wrapper().args(STREAM));
    for (said, answer) in [("hi", "[work] heard: hi"), ("/switch personal", "work -> personal")] {
        client.say(said);
        assert_eq!(client.result(), answer);
    }
}

#[test_case("claude"; "relayed")]
#[test_case("claude-work"; "handed over")]
fn a_script_that_is_held_after_a_change_of_login_fails_and_says_why(name: &str) {
    let Some(home) = real() else { return };
    home.write("wait", "echo step >> ran; until [ -e ~/changed ]; do sleep 0.1; done");
    let args = ["-p", r#"@tool Bash {"command": "sh ~/wait"}"#, "--allowed-tools=Bash"];
    let output = std::thread::scope(|scope| {
        let run = scope.spawn(|| home.command(name).args(args).stdin("").run());
        eventually("the step", || home.exists(home.project().join("ran")));
        home.sign_in(".claude", Login::new("acme").org("Acme").plan("team"));
        home.write("changed", "");
        run.join().unwrap()
    });
    let why = "now signed in as acme@";
    assert!(output.code == 143 && log(&home).contains(why), "{output}");
    assert_eq!(output.stderr.contains(why), cfg!(target_os = "linux"), "{output}");
    assert_eq!((home.mock().turns().len(), steps(&home)), (1, 1));
}
