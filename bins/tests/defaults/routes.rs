//! `doctor` says where the mod is not used, which is never a problem.

use serde_json::json;
use switch_testkit::eventually;

use crate::rig::*;

#[test]
fn each_account_has_the_mod_or_a_reason() {
    let home = fake();
    let doctor = || home.switchctl(["doctor"]).ok();
    assert!(!doctor().says("Nothing is wrong.").stdout.contains("picker"));

    let policy = format!("{PERSONAL}/remote-settings.json");
    home.write(&policy, json!({"allowManagedModsOnly": true}).to_string());
    doctor().says(
        "are off on personal, because [HOME]/.claude-personal/remote-settings.json sets `allowManagedModsOnly`",
    );

    home.write(&policy, json!({"disableSideloadFlags": true}).to_string());
    assert!(!doctor().stdout.contains("picker"));
    fs_err::remove_dir_all(home.join(".claude/skills/switch")).unwrap();
    home.switchctl(["setup", "--yes", "--no-settings"]).ok();
    doctor().says("off on personal, because it is not installed there and");

    home.switchctl(["config", "set", "launcher.mod", "false"]).ok();
    doctor().says("off on work, personal, because `launcher.mod` is false");
}

#[test]
fn a_claude_that_did_not_load_the_mod_is_named() {
    let home = fake();
    let screen = start(&home, command(&home, "claude-personal"));
    let line =
        format!("off in terminal {}, on personal, because Claude did not load", screen.pid());
    eventually(&line, || home.switchctl(["doctor"]).ok().stdout.contains(&line));
}

/// The launcher does without a mod that Claude rejects, so other tests may pass all the same.
#[test]
fn the_real_claude_loads_the_mod() {
    let Some(home) = real() else { return };
    let screen = start(&home, command(&home, "claude"));
    let record = format!(".claude-switch/requests/{}.json", screen.pid());
    eventually("a route", || home.read_json(&record)["route"] != "starting");
    assert_eq!(home.read_json(&record)["route"], "mod");
}
