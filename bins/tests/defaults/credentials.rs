//! Credentials that outrank a login from outside the settings files.

use serde_json::json;

use crate::rig::*;

#[test]
fn a_token_in_the_state_file_is_found_however_that_is_laid_out() {
    let home = fake();
    for (name, file) in [("personal", ".claude-personal/.claude.json"), ("work", ".claude.json")] {
        let mut state = home.read_json(file);
        state["mcpServers"] = json!({"db": {"env": {"ANTHROPIC_API_KEY": "the server's own"}}});
        home.write(file, format!("{state:#}"));
        let start = || command(&home, &format!("claude-{name} -p hi")).run();
        start().ok();

        state["env"] = json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"});
        let cause = format!("{file} sets `env.CLAUDE_CODE_OAUTH_TOKEN`");
        let small = [state.to_string(), format!("\u{feff}{state:#}").replace('\n', "\r\n")];
        state["tips"] = json!("x".repeat(1 << 20));
        for text in small.into_iter().chain([format!("{state:#}")]) {
            home.write(file, text);
            start().exits(1).says(&cause);
        }
        home.switchctl(["exec", name, "--", "true"]).exits(1).says(&cause);
        home.switchctl(["doctor"]).says(&cause);
    }
}

#[test]
fn a_gateway_sign_in_refuses_a_named_start() {
    let home = fake();
    let policy =
        home.write(".claude/remote-settings.json", r#"{"inferenceIdpOidc": {"clientId": "c"}}"#);
    command(&home, "claude-work -p hi").run().exits(1).says("sets `inferenceIdpOidc`");
    fs_err::remove_file(policy).unwrap();
    set_shared(&home, "forceLoginGatewayUrl", json!("https://gateway.invalid"));
    command(&home, "claude-work -p hi").run().exits(1).says("sets `forceLoginGatewayUrl`");
}

#[test]
fn claude_is_asked_about_a_policy_helper_by_a_start_a_poll_a_preflight_and_doctor() {
    const CAUSE: &str = "a policy helper or a setting unknown to switchctl sets";
    let Some(home) = real() else { return };
    home.switchctl(["list"]).ok();
    let helper = home.script("helper", &format!("cat '{}'", home.join("policy")));
    home.write(
        "etc/claude-code/managed-settings.json",
        json!({"policyHelper": {"path": helper.as_str()}}).to_string(),
    );
    let managed = |line: &str| {
        let mount = "mount -t overlay overlay -o lowerdir=$HOME/etc:/etc /etc";
        home.with_own_mounts(&format!("{mount}; exec {line}"))
    };
    let Some(first) = managed("claude-personal -p hi") else { return };
    let run = |line: &str| managed(line).unwrap().run();
    let supply = |env| home.write("policy", json!({"managedSettings": {"env": env}}).to_string());
    let token = || json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"});

    supply(token());
    first.run().exits(1).says(CAUSE);
    supply(json!({}));
    run("claude-personal -p hi").ok().says("[personal] heard");
    let screen = start(&home, managed("claude-work").unwrap());

    supply(token());
    run("claude-personal -p hi").exits(1).says(CAUSE);
    screen.type_line("/switch personal");
    screen.wait_for(&format!("personal would not use its own login: {CAUSE}"));
    run("switchctl list --refresh").says(CAUSE);
    run("claude-work -p hi").exits(1).says(CAUSE);
    run("switchctl doctor").says(&format!("on `work`, {CAUSE}"));
    assert!(home.mock().turns().iter().all(|turn| turn.account != "other"));
}

#[test]
fn a_token_in_the_state_file_of_the_older_name_refuses_a_named_start() {
    let home = fake();
    let mut state = home.read_json(".claude-personal/.claude.json");
    state["env"] = json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-other"});
    home.write(".claude-personal/.config.json", serde_json::to_string_pretty(&state).unwrap());
    command(&home, "claude-personal -p hi").run().exits(1).says("CLAUDE_CODE_OAUTH_TOKEN");
}
