//! Homes with a history, and what `report` says of them.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
pub(crate) use switch_testkit::transcript::{HAIKU, OPUS, Transcript, id, usage};
use switch_testkit::{Cmd, Home, home};

/// `work` and `personal`, which share their history.
pub(crate) fn two_accounts() -> Home {
    let home = home!().set_up(&["personal"]);
    home.switchctl(["list"]).ok();
    home
}

/// Adds an account with a history of its own.
pub(crate) fn add_client(home: &Home) {
    home.add_account("client", &["--isolated"]);
    home.switchctl(["list"]).ok();
}

pub(crate) fn ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// `report --json` with these options.
#[track_caller]
pub(crate) fn report(home: &Home, options: &str) -> Value {
    home.switchctl(["report", "--json"].into_iter().chain(options.split_whitespace())).ok().json()
}

/// The `figure` of each value of `key`, over all time. An unknown value is `null`.
#[track_caller]
pub(crate) fn by(home: &Home, key: &str, figure: &str) -> Value {
    let report = report(home, &format!("--since all --by {key}"));
    let name = |row: &Value| row[key].as_str().unwrap_or("null").replace(home.path().as_str(), "~");
    report["rows"].as_array().unwrap().iter().map(|row| (name(row), row[figure].clone())).collect()
}

#[track_caller]
pub(crate) fn input_by(home: &Home, key: &str) -> Value {
    by(home, key, "input_tokens")
}

#[track_caller]
pub(crate) fn total(home: &Home, figure: &str) -> Value {
    report(home, "--since all")["total"][figure].clone()
}

pub(crate) fn state(home: &Home) -> switch_registry::StateDir {
    switch_registry::StateDir::locate(&home.vars().clone().into_iter().collect()).unwrap()
}

pub(crate) fn account_id(home: &Home, name: &str) -> switch_registry::AccountId {
    state(home).registry().unwrap().named(name).unwrap().id.clone()
}

/// `switchctl`, as a tool of a Claude on `~/.claude` would run it.
pub(crate) fn under_a_tool_call(home: &Home) -> Cmd<'_> {
    home.command("switchctl").env("CLAUDE_PID", std::process::id().to_string())
}
