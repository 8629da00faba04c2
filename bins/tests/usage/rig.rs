//! Homes with accounts, and Claude's side of the statusline.

use serde_json::{Value, json};
use switch_registry::{AccountId, ConfigDir, Env, StateDir};
use switch_testkit::{Cmd, Home, epoch, home};

pub(crate) fn env(home: &Home) -> Env {
    home.vars().iter().collect()
}

pub(crate) fn state(home: &Home) -> StateDir {
    StateDir::locate(&env(home)).unwrap()
}

pub(crate) fn id(home: &Home, name: &str) -> AccountId {
    state(home).registry().unwrap().named(name).unwrap().id.clone()
}

/// `work` is `~/.claude`, and any other is `~/.claude-NAME`.
pub(crate) fn dir(name: &str) -> String {
    if name == "work" { ".claude".to_owned() } else { format!(".claude-{name}") }
}

/// Registers accounts and signs them in. Claude has not been asked about them.
pub(crate) fn register(home: &Home, names: &[&str]) {
    for &name in names {
        home.sign_in(dir(name), name);
        let dir = if name == "work" {
            ConfigDir::Default
        } else {
            ConfigDir::Explicit(home.join(dir(name)))
        };
        state(home).update(|it| it.add(name.parse().unwrap(), dir).map(drop)).unwrap();
    }
}

/// A home whose accounts are known to be signed in, with no figures.
pub(crate) fn home_with(names: &[&str]) -> Home {
    let home = home!();
    register(&home, names);
    home.switchctl(["list"]).ok();
    home
}

pub(crate) fn fixture(name: &str) -> String {
    fs_err::read_to_string(format!("{}/../fixtures/claude/{name}.json", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// Claude's input after a conversation's `nth` reply. The resets are 2h13m and 4d6h away.
pub(crate) fn input(conversation: &str, nth: u32, five_hour: f64, week: f64) -> Value {
    let mut input: Value = serde_json::from_str(&fixture("statusline-after-reply")).unwrap();
    input["session_id"] = conversation.into();
    input["cost"]["total_api_duration_ms"] = (nth * 100).into();
    input["rate_limits"] = json!({
        "five_hour": {"used_percentage": five_hour, "resets_at": epoch() + 2 * 3600 + 13 * 60 + 59},
        "seven_day": {"used_percentage": week, "resets_at": epoch() + (4 * 24 + 6) * 3600 + 1800},
    });
    input
}

/// One of our binaries, as a Claude on `account` would run it.
pub(crate) fn run_by_claude<'a>(home: &'a Home, binary: &str, account: &str) -> Cmd<'a> {
    let command = home.command(binary).env("NO_COLOR", "1");
    if account == "work" { command } else { command.config_dir(dir(account)) }
}

pub(crate) fn statusline<'a>(home: &'a Home, account: &str, input: &Value) -> Cmd<'a> {
    run_by_claude(home, "cc-statusline", account).stdin(input.to_string())
}

/// What a command printed, less the line break.
pub(crate) fn line(command: Cmd<'_>) -> String {
    let output = command.run().ok();
    assert_eq!(output.stderr, "");
    output.stdout.trim_end_matches('\n').to_owned()
}

/// The statusline after a new conversation's first reply.
pub(crate) fn report(home: &Home, account: &str, five_hour: f64, week: f64) -> String {
    line(statusline(home, account, &input(&fastrand::u64(..).to_string(), 1, five_hour, week)))
}

/// An account in `list --json`.
pub(crate) fn listed(home: &Home, name: &str) -> Value {
    let list = home.switchctl(["list", "--json"]).ok().json();
    list["accounts"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

pub(crate) fn five_hour(home: &Home, name: &str) -> Option<f64> {
    listed(home, name)["usage"]["five_hour"]["percent"].as_f64()
}

pub(crate) fn set(home: &Home, key: &str, value: &str) {
    home.switchctl(["config", "set", key, value]).ok();
}
