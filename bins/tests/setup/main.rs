//! `switchctl setup`, `setup --uninstall`, `migrate` and `doctor`, end to end.
#![cfg(test)]
#![cfg(unix)]

mod doctor;
mod install;
mod login_shells;
mod migrate;
mod options;
mod own_commands;
mod profiles;
mod python;
mod python_home;
mod released;
mod settings;
mod shell;

use serde_json::Value;
use switch_testkit::{Home, Output, Tree};

const SETTINGS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/switch/SKILL.md";
const REGISTRY: &str = ".claude-switch/accounts.json";
const BEGIN: &str = "# >>> claude-switch >>>";

/// Runs `switchctl setup --yes` with more arguments.
fn setup(home: &Home, args: &[&str]) -> Output {
    home.switchctl([&["setup", "--yes"], args].concat())
}

fn uninstall(home: &Home) -> Output {
    setup(home, &["--uninstall"]).ok()
}

/// All of the home that is not our state dir.
fn users_files(home: &Home) -> Tree {
    home.tree().without(".claude-switch")
}

/// Asserts that setup fails, says `cause` and a hint, and changes nothing.
#[track_caller]
fn assert_refused(home: &Home, args: &[&str], cause: &str) {
    let before = home.tree();
    setup(home, args).exits(1).says(cause).says("hint:");
    home.assert_unchanged(&before);
}

/// One key of every account, in order.
fn column(home: &Home, key: &str) -> Value {
    let registry = home.read_json(REGISTRY);
    registry["accounts"].as_array().unwrap().iter().map(|account| account[key].clone()).collect()
}

/// The user's earlier statusline, as ours in the settings file at `path` carries it.
fn earlier_statusline(home: &Home, path: &str) -> Option<String> {
    let settings = home.read_json(path);
    let command = settings["statusLine"]["command"].as_str().unwrap();
    assert!(switch_claude::entries::is_our_statusline(command), "{command}");
    switch_claude::entries::earlier_statusline(command)
}
