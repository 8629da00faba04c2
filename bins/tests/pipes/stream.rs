//! A program that speaks `stream-json`, on the real Claude Code.

use serde_json::json;
use switch_testkit::eventually;

use crate::rig::{Client, STREAM, last_turn, log, real, session};

#[test]
fn an_editor_switches_and_keeps_its_mode_model_and_prompt() {
    let Some(home) = real() else { return };
    let wrapper =
        home.command(home.join(".claude-switch/libexec/process-wrapper")).arg(home.claude_path());
    let options = ["--setting-sources=", "--permission-mode=acceptEdits", "--model=sonnet"];
    let mut client = Client::start(wrapper.args(STREAM).args(options));
    let agents = json!({"reviewer": {"description": "reads the OKAPI", "prompt": "p"}});
    client
        .request(json!({"subtype": "initialize", "appendSystemPrompt": "ZEBRA", "agents": agents}));
    client.request(json!({"subtype": "set_model", "model": "opus"}));
    client.request(json!({"subtype": "set_permission_mode", "mode": "plan"}));
    client.request(json!({"subtype": "apply_flag_settings", "settings": {"language": "Sami"}}));

    // With nothing said there is nothing to resume. The message behind it waits for the move.
    client.say("/switch personal");
    client.say("first");
    assert_eq!(client.result(), "work -> personal");
    assert_eq!(client.result(), "[personal] heard: first");
    home.switchctl(["add", "spare", "--no-login"]).ok();
    for line in ["/switch spare", "/switch login spare"] {
        client.say(line);
        let refusal = client.result();
        assert!(refusal.contains("signing in needs a terminal"), "{line}: {refusal}");
    }
    client.say("/switch which");
    assert!(client.result().contains("personal"));
    client.say("/switch context on");
    let refusal = client.result();
    assert!(refusal.contains("a program drives this Claude"), "{refusal}");
    assert!(last_turn(&home).model().contains("opus"));
    client.say("/model sonnet");
    client.result();
    let text = |text| json!({"type": "text", "text": text});
    client.say(json!([text("<ide_opened_file>a.rs</ide_opened_file>"), text("/switch work")]));
    client.say("second");
    assert_eq!(client.result(), "personal -> work");
    assert_eq!(client.result(), "[work] heard: second");
    assert!(client.request(json!({"subtype": "get_settings"})).to_string().contains("Sami"));
    assert_eq!(client.close(), Some(0));

    let turn = last_turn(&home);
    assert!(
        turn.mentions("first") && !turn.mentions("/switch") && turn.model().contains("sonnet"),
        "{turn:?}"
    );
    assert!(["ZEBRA", "OKAPI"].iter().all(|it| turn.body.to_string().contains(it)));
    let of = |key: &str, value: &str, field: &str| {
        Vec::from_iter(
            client.frames.iter().filter(|it| it[key] == value).map(|it| it[field].clone()),
        )
    };
    assert_eq!(of("subtype", "init", "permissionMode"), ["plan"; 3]);
    assert_eq!(of("type", "result", "result_index"), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(of("type", "control_response", "type").len(), 5);
    let sessions = of("subtype", "init", "session_id");
    assert_eq!(sessions[0], sessions[2]);
}

#[test]
fn an_order_waits_for_the_permission_and_a_resume_returns_to_that_account() {
    let Some(home) = real() else { return };
    let mut client =
        Client::start(home.command("claude").args(STREAM).arg("--permission-prompt-tool=stdio"));
    let mut watch = Client::start(home.command("switchctl").args(["watch", "--json"]));
    client.request(json!({"subtype": "initialize"}));
    client.say(r#"@tool Bash {"command": "touch allowed"}"#);
    let asked = client.wait_for(|it| it["request"]["subtype"] == "can_use_tool");
    watch.wait_for(|it| it.to_string().contains(r#""route":"pipes""#));
    home.switchctl(["switch", "personal", "--all"]).ok().says("waiting for a dialog");
    assert_eq!(
        (&session(&home)["account"], &session(&home)["pid"]),
        (&json!("work"), &json!(client.child.id()))
    );

    let allow = json!({"behavior": "allow", "updatedInput": asked["request"]["input"]});
    let response =
        json!({"subtype": "success", "request_id": asked["request_id"], "response": allow});
    client.send(json!({"type": "control_response", "response": response}));
    assert_eq!(client.result(), "[work] tool finished");
    watch.wait_for(|it| it["event"] == "switched");
    eventually("an idle Claude", || session(&home)["state"] == "idle");
    let id = session(&home)["conversation"].take();
    assert_eq!(client.close(), Some(0));
    assert!(home.project().join("allowed").exists());

    home.command("claude")
        .args(["-p", "again", "--resume", id.as_str().unwrap()])
        .run()
        .says("[personal] heard: again");
}

#[test]
fn a_client_that_never_rests_is_moved_at_the_threshold() {
    let Some(home) = real() else { return };
    home.switchctl(["config", "set", "usage.poll", "true"]).ok();
    home.mock().script(|request, login| {
        login.usage.five_hour = Some(if request.account == "work" { 95.0 } else { 10.0 });
        None
    });
    let mut client = Client::start(home.command("claude").args(STREAM));
    for (prompt, account) in [("one", "work"), ("two", "personal")] {
        client.say(prompt);
        assert_eq!(client.result(), format!("[{account}] heard: {prompt}"), "{}", log(&home));
    }
    assert_eq!(client.close(), Some(0));
    home.switchctl(["list"]).says("95%");
}

#[test]
fn a_client_that_named_its_account_gets_the_limit_and_can_switch_by_hand() {
    let Some(home) = real() else { return };
    home.mock().account("work", |it| it.reject("five_hour"));
    let mut client =
        Client::start(home.command("claude-work").args(STREAM).arg("--allowed-tools=Bash"));
    client.say("one");
    assert!(client.result().contains("hit your"));
    client.say("/switch personal");
    client.say("two");
    assert_eq!(client.result(), "work -> personal");
    assert_eq!(client.result(), "[personal] heard: two");
    assert_eq!(home.mock().turns().len(), 2);

    client.say(r#"@tool Bash {"command": "tail -f /dev/null", "run_in_background": true}"#);
    assert_eq!(client.result(), "[personal] tool finished");
    for order in [&["switch", "work"][..], &["switch", "work", "--all"]] {
        home.switchctl(order).exits(1).says("work is spent").says("add `--yes`");
    }
    home.switchctl(["switch", "work", "--yes"]).ok().says("waiting for a background command");
    client.say("/switch work yes");
    assert!(client.result().starts_with("personal -> work\n1 background command ended"));
}
