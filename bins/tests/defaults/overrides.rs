//! A named or bound account uses its own login, or is refused.

use serde_json::json;

use crate::rig::*;

#[test]
fn no_variable_outranks_a_named_account() {
    let Some(home) = real() else { return };
    let mut run = command(&home, "claude-personal -p hi");
    for provider in ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"] {
        run = run.env(&format!("CLAUDE_CODE_USE_{provider}"), "1");
    }
    for name in ["API_KEY", "PROFILE", "FEDERATION_RULE_ID", "ORGANIZATION_ID", "IDENTITY_TOKEN"] {
        run = run.env(&format!("ANTHROPIC_{name}"), "other");
    }
    run.env("CLAUDE_CODE_OAUTH_TOKEN", "tok-work").run().ok().says("[personal] heard");
    let header = command(&home, "claude-personal -p hi");
    let header = header.env("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer tok-work");
    header.run().ok().says("[personal] heard");
    assert!(home.mock().turns().iter().all(|turn| turn.account == "personal"));
}

#[test]
fn a_token_in_shared_settings_refuses_every_named_or_bound_start() {
    let Some(home) = real() else { return };
    command(&home, "switchctl review personal").run().ok();
    let earlier = home.mock().requests().len();
    set_shared(&home, "env", json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-work"}));
    command(&home, "switchctl bind personal").run().ok();
    let cause = "settings.json sets `env.CLAUDE_CODE_OAUTH_TOKEN`";
    for line in [
        "claude-personal -p hi",
        "claude -p hi",
        "switchctl exec personal -- claude -p hi",
        "switchctl env personal",
    ] {
        let output = command(&home, line).run().exits(1).says(cause).says("hint:");
        assert!(output.stdout.is_empty() && !output.stderr.contains("tok-work"), "{output}");
    }
    let screen = command(&home, "claude-personal").screen_sized(250, 50);
    screen.wait_for(cause);
    assert_eq!((screen.wait_exit(), home.mock().requests().len()), (1, earlier));
    command(&home, "claude-personal --version").run().ok();
    let unloaded = command(&home, "claude-personal --setting-sources project -p hi");
    unloaded.run().ok().says("[personal] heard");
}

#[test]
fn every_source_is_looked_at() {
    let home = fake();
    let helper = r#"{"apiKeyHelper":"key"}"#;
    let profile = r#"{"authentication": {"type": "oidc_federation"}}"#;
    home.mkdir("project/.git");
    home.mkdir("project/sub");
    let refused = |line: &str, cause: &str| {
        let run = home.command("bash").args(["-c", line]).cwd("project/sub");
        run.run().exits(1).says(cause);
    };
    for (file, json) in [
        ("project/sub/.claude/settings.json", helper),
        ("project/sub/.claude/settings.local.json", r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}"#),
        ("project/.claude/settings.local.json", "\u{feff}{\r\n\"apiKeyHelper\": \"key\"}"),
        (".claude-personal/remote-settings.json", r#"{"env": {"ANTHROPIC_PROFILE": "p"}}"#),
        (".config/anthropic/configs/default.json", profile),
    ] {
        let path = home.write(file, json);
        refused("claude-personal -p", &format!("{file} sets"));
        fs_err::remove_file(path).unwrap();
    }
    home.write("passed.json", helper);
    for passed in [format!("'{helper}'"), "~/passed.json".into(), "<(cat ~/passed.json)".into()] {
        for start in ["claude-personal", "switchctl exec personal -- claude"] {
            refused(&format!("{start} -p --settings {passed}"), "--settings sets `apiKeyHelper`");
        }
    }
    assert!(home.calls().iter().all(|call| !call.args.contains(&"-p".to_owned())));
}

#[test]
fn no_move_goes_where_the_login_is_overridden() {
    let Some(home) = real() else { return };
    set_personal(&home, "env", json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"}));
    let screen = start(&home, command(&home, "claude-work"));
    screen.type_line("/switch personal");
    screen.wait_for("personal would not use its own login");
    talk(&home, &screen, "work", "still here");
    assert!(home.mock().requests().iter().all(|request| request.account != "other"));
}

#[test]
fn an_overridden_terminal_names_no_account_and_is_never_moved_automatically() {
    let Some(home) = real() else { return };
    set_shared(&home, "env", json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"}));
    let screen = start(&home, command(&home, "claude"));
    talk(&home, &screen, "other", "hello");
    screen.wait_for("no account: on env.CLAUDE_CODE_OAUTH_TOKEN");
    screen.type_line("/switch auto on");
    screen.wait_for("never switched automatically");
    let work = listed(&home, "work");
    assert_eq!((&work["email"], &work["logged_in"]), (&json!("work@example.com"), &json!(true)));
    assert!(work["usage"]["five_hour"].is_null());
}

#[test]
fn nor_does_the_statusline_of_a_claude_that_we_did_not_start() {
    let Some(home) = real() else { return };
    set_shared(&home, "env", json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"}));
    home.command(home.claude_path()).screen().wait_for("no account: on ");
}

#[test]
fn a_terminal_that_is_overridden_after_its_start_is_not_moved_automatically() {
    let home = fake();
    set_personal(&home, "theme", json!("dark"));
    home.switchctl(["config", "set", "auto.enabled", "true"]).ok();
    home.switchctl(["list"]).ok();
    let screen = start(&home, command(&home, "claude-work"));
    talk(&home, &screen, "work", "hello");
    set_shared(&home, "apiKeyHelper", json!("echo key"));
    screen.type_line("@limit");
    wait_log(&home, "the login of work is not the one");
    assert_eq!(sessions(&home)[0]["account"], "work");
}
