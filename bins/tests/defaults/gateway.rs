//! A login goes only to its own server. The mock is the gateway at its own address, and Anthropic
//! behind its proxy.

use serde_json::json;
use switch_testkit::{Home, Request};

use crate::rig::*;

const ANTHROPIC: &str = "api.anthropic.com";

/// A home whose environment has a gateway's address, token, header and name for a model.
fn with_gateway() -> Option<Home> {
    let mut home = real()?;
    home.set_env("ANTHROPIC_AUTH_TOKEN", "gateway-key");
    home.set_env("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: secret");
    home.set_env("ANTHROPIC_MODEL", "gateway-model");
    Some(home)
}

fn assert_nothing_crossed(home: &Home) {
    let is_login = |it: &Request| ["work", "personal"].contains(&it.account.as_str());
    for request in home.mock().requests().iter().filter(|it| is_login(it)) {
        assert_eq!(request.host, ANTHROPIC, "{request:?}");
        assert!(!request.headers.contains_key("x-gateway"), "{request:?}");
    }
}

#[test]
fn plain_claude_keeps_both_wherever_it_lands() {
    let Some(home) = with_gateway() else { return };
    let exported = command(&home, "claude -p hi").config_dir(PERSONAL);
    exported.run().ok().says("[gateway-key] heard");
    command(&home, "switchctl default personal").run().ok();
    command(&home, "claude -p hi").run().ok().says("[gateway-key] heard");
    let turns = home.mock().turns();
    assert!(turns.iter().all(|it| it.host != ANTHROPIC && it.headers["x-gateway"] == "secret"));
    assert_nothing_crossed(&home);
}

#[test]
fn a_named_or_bound_account_drops_both_and_says_so() {
    let Some(home) = with_gateway() else { return };
    command(&home, "switchctl bind work").run().ok();
    let claude = home.claude_path();
    let evaluated = format!(r#"eval "$(switchctl env personal)"; '{claude}' -p hi"#);
    for (run, who) in [
        (command(&home, "claude -p hi"), "work"),
        (command(&home, "claude-personal -p hi"), "personal"),
        (
            command(&home, "switchctl exec personal --").args([claude.as_str(), "-p", "hi"]),
            "personal",
        ),
        (home.command("bash").args(["-c", &evaluated]), "personal"),
    ] {
        let output = run.run().ok().says(&format!("[{who}] heard"));
        output.says("ignoring ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL, ANTHROPIC_CUSTOM_HEADERS");
    }
    assert!(home.mock().turns().iter().all(|turn| turn.model() != "gateway-model"));
    assert_nothing_crossed(&home);
}

#[test]
fn only_the_user_moves_it_and_the_gateway_stays_behind() {
    let Some(home) = with_gateway() else { return };
    let screen = start(&home, command(&home, "claude"));
    talk(&home, &screen, "gateway-key", "one");
    screen.type_line("/switch auto on");
    screen.wait_for("never switched automatically");
    screen.type_line("/switch personal");
    screen.wait_for("ignoring ANTHROPIC_AUTH_TOKEN");
    wait_idle(&home, &screen);
    talk(&home, &screen, "personal", "two");
    assert_nothing_crossed(&home);
}

#[test]
fn our_queries_and_a_sign_in_bring_the_gateway_nothing() {
    let Some(home) = with_gateway() else { return };
    set_personal(&home, "env", json!({"ANTHROPIC_BASE_URL": home.mock().url()}));
    command(&home, "switchctl list --refresh").run().ok();
    for who in ["work", "personal"] {
        home.mock().wait_for_request(|it| it.path == "/api/oauth/usage" && it.account == who);
    }
    let screen = command(&home, "switchctl login work").screen();
    screen.wait_for("Paste code here");
    screen.send(switch_testkit::Login::new("work").code() + "\r");
    assert_eq!(screen.wait_exit(), 0);
    assert_nothing_crossed(&home);
}

#[test]
fn an_address_with_no_token_is_the_users_own_proxy() {
    let Some(home) = real() else { return };
    let run = command(&home, "claude-personal -p hi").env("ANTHROPIC_CUSTOM_HEADERS", "X-Team: a");
    assert!(!run.run().ok().says("[personal] heard").stderr.contains("ignoring"));
    let turn = &home.mock().turns()[0];
    assert!(turn.host != ANTHROPIC && turn.headers["x-team"] == "a");
}

#[test]
fn an_address_in_settings_stays_with_its_token_in_the_environment() {
    let Some(home) = real() else { return };
    set_shared(&home, "env", json!({"ANTHROPIC_BASE_URL": home.mock().url()}));
    command(&home, "switchctl default personal").run().ok();
    let run = |line| {
        let command = command(&home, line).env_remove("ANTHROPIC_BASE_URL");
        command.env("ANTHROPIC_AUTH_TOKEN", "gateway-key").run()
    };
    run("claude-personal -p hi").exits(1).says("sets `env.ANTHROPIC_BASE_URL`");
    run("claude -p hi").ok().says("[gateway-key] heard");
    assert_nothing_crossed(&home);
}

#[test]
fn an_address_in_the_environment_stays_with_its_token_in_one_accounts_settings() {
    let Some(home) = real() else { return };
    set_personal(&home, "apiKeyHelper", json!("echo gateway-key"));
    command(&home, "claude-work -p hi").run().ok().says("ignoring ANTHROPIC_BASE_URL");
    assert_eq!(home.mock().turns()[0].account, "work");
    assert_nothing_crossed(&home);
}
