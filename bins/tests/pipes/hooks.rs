//! The user's hooks and what they have set up, across a move over pipes on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Login, Reply};
use test_case::test_case;

use crate::rig::{Client, STREAM, TASK, last_turn, limit_after_a_step, log, real, steps};

/// A home whose hooks export a variable at the start, and keep a scratch file until the end.
fn with_hooks() -> Option<Home> {
    let home = real()?;
    let hook = |matcher, command| json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]);
    let start = r#"echo export FRUIT=quince >>"$CLAUDE_ENV_FILE"; echo medlar >~/scratch"#;
    let hooks = json!({
        "SessionStart": hook("startup", start),
        "SessionEnd": hook("", "rm -f ~/scratch; echo end >>~/ends"),
    });
    let settings = json!({"hooks": hooks, "permissions": {"allow": ["Bash"]}});
    home.write(home.project().join(".claude/settings.local.json"), settings.to_string());
    Some(home)
}

fn make_team(home: &Home) {
    for (name, dir) in [("work", ".claude"), ("personal", ".claude-personal")] {
        home.sign_in(dir, Login::new(name).org("Acme").plan("team"));
        home.switchctl(["login", name, "--accept"]).ok();
    }
}

fn look() -> Value {
    json!({"command": "echo $FRUIT $(cat ~/scratch)"})
}

#[test_case("all")]
#[test_case("config")]
fn a_script_keeps_its_variables_tasks_and_scratch_files_through_a_limit(level: &str) {
    let Some(home) = with_hooks() else { return };
    home.switchctl(["share", "personal", level]).ok();
    let mut replies = vec![
        Reply::tool("TaskList", json!({})),
        Reply::tool("Bash", look()),
        Reply::tool("TaskCreate", json!({"subject": "prune the pears", "description": "all"})),
    ];
    home.mock().script(move |request, login| {
        if request.account == "work" && request.tool_result().is_some() {
            login.reject("five_hour");
            return None;
        }
        replies.pop()
    });
    let run = home.command("claude").args(["-p", "go"]).env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    run.stdin("").run().ok().says("[personal]");
    let turn = last_turn(&home);
    assert!(turn.mentions("quince medlar"), "{}", log(&home));
    let list = turn.tool_result().unwrap();
    assert!(list.contains("prune the pears"), "{list}");
    assert_eq!(home.read("ends"), "end\n");
    assert!(!log(&home).contains("SessionEnd"), "{}", log(&home));
}

#[test]
fn a_script_that_no_account_can_take_over_still_ends_once() {
    let Some(home) = with_hooks() else { return };
    home.switchctl(["remove", "personal", "--yes"]).ok();
    limit_after_a_step(&home, "work", "five_hour");
    home.command("claude").args(["-p", TASK]).stdin("").run().exits(1).says("hit your");
    assert_eq!((home.read("ends"), home.mock().turns().len()), ("end\n".into(), 2));
}

#[test_case(false; "held back")]
#[test_case(true; "named under an organisation")]
fn a_clients_switch_does_not_end_the_session(is_team: bool) {
    let Some(home) = with_hooks() else { return };
    if is_team {
        make_team(&home);
    }
    let mut client = Client::start(home.command("claude").args(STREAM));
    client.say("hello");
    client.result();
    client.say("/switch personal");
    let answer = client.result();
    assert_eq!(
        (answer.contains("SessionEnd"), home.exists("ends")),
        (is_team, is_team),
        "{answer}"
    );
    client.say(format!("@tool Bash {}", look()));
    assert_eq!(client.result(), "[personal] tool finished");
    assert_eq!(last_turn(&home).mentions("quince medlar"), !is_team);
    client.close();
    assert!(home.exists("ends") && !home.exists("scratch"));
}

/// The options of a Claude whose hook, when it is asked for any permission, forbids the task's step.
fn with_forbidding_hook(home: &Home) -> [String; 2] {
    let rules = json!([{"toolName": "Bash", "ruleContent": "echo step *"}]);
    let update =
        json!({"type": "addRules", "behavior": "deny", "destination": "session", "rules": rules});
    let decision = json!({"behavior": "allow", "updatedPermissions": [update]});
    let answer = json!({"hookEventName": "PermissionRequest", "decision": decision});
    home.write("answer", json!({"hookSpecificOutput": answer}).to_string());
    let hook = json!({"type": "command", "command": "cat ~/answer"});
    let settings = json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}});
    ["--permission-mode=default".to_owned(), format!("--settings={settings}")]
}

#[test_case(false)]
#[test_case(true)]
fn a_rule_that_a_hook_has_set_holds_after_a_scripts_limit(is_team: bool) {
    let Some(home) = real() else { return };
    if is_team {
        make_team(&home);
    }
    let mut commands = vec!["echo step >> steps", "touch asked"];
    home.mock().script(move |request, login| {
        if request.account == "work" && request.tool_result().is_some() {
            login.reject("five_hour");
            return None;
        }
        commands.pop().map(|command| Reply::tool("Bash", json!({"command": command})))
    });
    let script = home.command("claude").args(with_forbidding_hook(&home)).args(["-p", "go"]);
    script.stdin("").run().ok().says("[personal]");
    assert!(home.exists("project/asked") && !home.exists("project/steps"));
    assert!(last_turn(&home).tool_result().unwrap().contains("has been denied"));
}

#[test]
fn a_rule_that_a_hook_in_the_settings_has_set_holds_after_a_move() {
    let Some(home) = real() else { return };
    let options = with_forbidding_hook(&home);
    let mut client = Client::start(home.command("claude").args(STREAM).args(options));
    for said in [TASK, r#"@tool Bash {"command": "touch asked"}"#, "/switch personal", TASK] {
        client.say(said);
        client.result();
    }
    assert_eq!((&*last_turn(&home).account, steps(&home)), ("personal", 1));
}

#[test]
fn a_move_says_that_it_ends_async_hooks() {
    let Some(home) = real() else { return };
    let hook = json!({"type": "command", "command": "true", "async": true});
    let settings = json!({"hooks": {"PostToolUse": [{"hooks": [hook]}]}});
    home.write("project/.claude/settings.json", settings.to_string());
    limit_after_a_step(&home, "work", "five_hour");
    home.command("claude").args(["-p", TASK]).stdin("").run().ok().says("[personal]");
    assert!(log(&home).contains("one of your async hooks"), "{}", log(&home));
}

/// Gives the project a hook of the type `kind` that asks the model at `event`.
fn add_asking_hook(home: &Home, event: &str, kind: &str) {
    let hooks = json!({event: [{"hooks": [{"type": kind, "prompt": "Is the medlar ripe?"}]}]});
    let settings = json!({"hooks": hooks}).to_string();
    home.write(home.project().join(".claude/settings.local.json"), settings);
}

#[test]
fn a_script_whose_stop_hook_meets_the_limit_goes_on() {
    let Some(home) = real() else { return };
    add_asking_hook(&home, "Stop", "prompt");
    home.mock().side_script(|request, login| {
        let is_check = request.mentions("medlar");
        if is_check && request.account == "work" {
            login.reject("five_hour");
            return None;
        }
        is_check.then(|| Reply::text(r#"{"ok": true, "reason": "it is"}"#))
    });
    home.command("claude").args(["-p", "go"]).stdin("").run().ok().says("[personal]");
    let checks = home.mock().requests().into_iter().filter(|it| it.mentions("medlar"));
    assert_eq!(checks.last().unwrap().account, "personal");
}

#[test]
fn a_tool_does_not_run_when_the_request_of_its_guard_is_stopped() {
    let Some(home) = real() else { return };
    add_asking_hook(&home, "PreToolUse", "agent");
    home.switchctl(["config", "set", "budget.default", "$0.30"]).ok();
    home.mock().account("work", |account| account.usage.input_tokens = 100_000);
    home.command("claude").args(["-p", TASK]).stdin("").run().exits(1);
    assert_eq!(home.mock().turns().len(), 1);
    assert!(!home.exists(home.project().join("ran")));
}
