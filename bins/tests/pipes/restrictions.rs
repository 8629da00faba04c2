//! What a program, a command or a skill forbids stays forbidden, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::Home;

use crate::rig::{Client, STREAM, TASK, last_turn, limit_after_a_step, log, real, steps};

const GUARD: &str = "---\nhooks:\n  PreToolUse:\n    - matcher: Write\n      hooks:\n        \
    - type: command\n          command: exit 2\n---\n";

fn start(home: &Home, options: &[&str]) -> Client {
    let command = home.command("claude").args(STREAM).arg("--permission-prompt-tool=stdio");
    let mut client = Client::start(command.args(options));
    client.request(json!({"subtype": "initialize"}));
    client
}

/// Has the model ask for a permission, and gives it with these updates.
fn permit(client: &mut Client, updates: Value) {
    client.say(r#"@tool Bash {"command": "touch allowed"}"#);
    let asked = client.wait_for(|it| it["request"]["subtype"] == "can_use_tool");
    let input = &asked["request"]["input"];
    let allow = json!({"behavior": "allow", "updatedInput": input, "updatedPermissions": updates});
    let response =
        json!({"subtype": "success", "request_id": asked["request_id"], "response": allow});
    client.send(json!({"type": "control_response", "response": response}));
    client.result();
}

fn rule(kind: &str, behavior: &str, destination: &str, tool: &str, content: &str) -> Value {
    let rules = json!([{"toolName": tool, "ruleContent": content}]);
    json!({"type": kind, "behavior": behavior, "destination": destination, "rules": rules})
}

/// Whether Claude says that it has this rule.
fn holds(client: &mut Client, behavior: &str, rule: &str) -> bool {
    let listed = client.request(json!({"subtype": "list_permission_rules"}));
    let rules = listed["state"]["rules"].as_array().unwrap();
    rules.iter().any(|it| it["behavior"] == behavior && it["rule"] == rule)
}

#[test]
fn what_a_program_has_set_holds_after_a_move() {
    let Some(home) = real() else { return };
    let secret = home.project().join("secret.txt");
    home.write(&secret, "TOPSECRET");
    // With a settings file elsewhere, `/secret.txt` would be looked for beside that.
    home.write("elsewhere/settings.json", "{}");
    let settings = home.join("elsewhere/settings.json");
    let servers = json!({"mcpServers": {"calc": {"command": "false"}}}).to_string();
    let mut client = start(&home, &["--settings", settings.as_str(), "--mcp-config", &servers]);
    client.request(json!({"subtype": "mcp_toggle", "serverName": "calc", "enabled": false}));
    let updates = json!([
        rule("addRules", "deny", "session", "Read", "/secret.txt"),
        rule("addRules", "ask", "session", "Bash", "echo (a)"),
        {"type": "setMode", "mode": "acceptEdits", "destination": "session"},
    ]);
    permit(&mut client, updates);
    client.say("/switch personal");
    assert_eq!(client.result(), "work -> personal");

    let status = client.request(json!({"subtype": "mcp_status"}));
    assert_eq!(status["mcpServers"][0]["status"], "disabled", "{status}");
    let own = json!({"permissions": {"deny": ["WebFetch"]}});
    client.request(json!({"subtype": "apply_flag_settings", "settings": own}));
    assert!(
        holds(&mut client, "ask", r"Bash(echo \(a\))") && holds(&mut client, "deny", "WebFetch")
    );
    client.say(format!("@tool Read {}", json!({"file_path": secret})));
    assert_eq!(client.wait_for(|it| it["subtype"] == "init")["permissionMode"], "acceptEdits");
    assert_eq!(client.result(), "[personal] tool finished");
    assert!(!last_turn(&home).body.to_string().contains("TOPSECRET"));
}

#[test]
fn a_grant_that_was_taken_back_or_a_policy_that_ignores_rules_keeps_the_conversation_in_place() {
    let Some(home) = real() else { return };
    let mut client = start(&home, &["--allowed-tools=Bash(curl:*)"]);
    permit(&mut client, json!([rule("addRules", "deny", "session", "Read", "./a")]));
    let policy = json!({"allowManagedPermissionRulesOnly": true}).to_string();
    home.write(".claude/settings.json", "{}");
    home.write(".claude-personal/remote-settings.json", policy);
    client.say("/switch personal");
    let refusal = client.result();
    assert!(refusal.starts_with("the policy of personal would set aside the rules"), "{refusal}");

    permit(&mut client, json!([rule("removeRules", "allow", "cliArg", "Bash", "curl:*")]));
    client.say("/switch personal");
    let refusal = client.result();
    assert!(refusal.contains("cannot be given: the permission update `removeRules`"), "{refusal}");
    client.say("again");
    assert_eq!(client.result(), "[work] heard: again");
}

#[test]
fn a_commands_tools_and_model_hold_for_the_rest_of_its_turn_and_no_longer() {
    let Some(home) = real() else { return };
    let command = format!("---\ndisallowed-tools: Bash\nmodel: haiku\n---\n{TASK}");
    home.write(home.project().join(".claude/commands/step.md"), command);
    let mut client = start(&home, &["--model=sonnet"]);
    client.say("first");
    client.result();
    home.mock().account("work", |it| it.reject("five_hour"));
    client.say("/step");
    assert_eq!(client.result(), "[personal] tool finished", "{}", log(&home));
    assert!(last_turn(&home).model().contains("haiku") && !home.project().join("ran").exists());

    client.say(TASK);
    assert_eq!(client.result(), "[personal] tool finished");
    assert!(last_turn(&home).model().contains("sonnet") && steps(&home) == 1);
    assert_eq!(client.close(), Some(0));
    assert_eq!(client.frames.iter().filter(|it| it["type"] == "control_response").count(), 1);
    assert!(!Value::from(client.frames.clone()).to_string().contains("Set model"));
}

#[test]
fn a_script_does_not_go_on_without_its_commands_hooks() {
    let Some(home) = real() else { return };
    home.write(home.project().join(".claude/commands/step.md"), format!("{GUARD}{TASK}"));
    limit_after_a_step(&home, "work", "five_hour");
    let output = home.command("claude").args(["-p", "/step"]).run();
    assert!(output.code == 1 && output.stdout.contains("hit your"), "{output}");
    assert!(output.stderr.contains("the hooks of /step would end"), "{output}");
    assert!(home.mock().turns().iter().all(|it| it.account == "work"));
}

#[test]
fn a_skills_hooks_end_only_at_a_switch_that_names_them() {
    let Some(home) = real() else { return };
    home.write(home.project().join(".claude/skills/careful/SKILL.md"), format!("{GUARD}Be wary."));
    let mut client = start(&home, &["--allowed-tools=Skill"]);
    client.say(r#"@tool Skill {"skill": "careful"}"#);
    client.result();
    home.switchctl(["switch", "personal"]).exits(1).says("the hooks of /careful would end");
    client.say("/switch personal");
    assert!(client.result().ends_with("do not run on personal: those of /careful"));
    client.say("/switch work");
    assert_eq!(client.result(), "personal -> work");
}
