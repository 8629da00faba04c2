//! Importing from pi-claude-bridge and hand-made dirs.

use serde_json::json;
use switch_testkit::{Entry, Home, home};

use crate::{REGISTRY, column, setup, users_files};

const BRIDGE: &str = ".pi/agent/claude-bridge/accounts.json";

fn migrate(home: &Home) -> switch_testkit::Output {
    home.switchctl(["migrate", "--yes"])
}

#[test]
fn hand_made_dirs_are_registered_as_they_stand() {
    let home = home!();
    for file in [
        ".claude/.credentials.json",
        ".claude-Work/.claude.json",
        ".claude-list/.credentials.json",
        ".claude-main/projects/a",
        ".claude-cache/other",
        ".claude-work.lock/projects/a",
        ".claude-switch.stale-1/projects/a",
        ".claude-switch/projects/a",
    ] {
        home.write(file, "");
    }
    home.symlink(".claude", ".claude-same");
    let before = home.tree();
    home.switchctl(["migrate", "--dry-run"]).ok().says("work at [HOME]/.claude-Work");
    home.switchctl(["migrate"]).exits(1);
    home.assert_unchanged(&before);

    migrate(&home).ok().says("becomes `my-list`").says("switchctl setup");
    assert_eq!(column(&home, "name"), json!(["main", "work", "my-list", "main-2"]));
    assert_eq!(column(&home, "config_dir")[0], json!(null));
    assert_eq!(users_files(&home), before.without(".claude-switch"));
    let migrated = home.tree();
    migrate(&home).ok();
    home.assert_unchanged(&migrated);
}

#[test]
fn after_setup_imports_get_our_entries_and_no_link() {
    let home = home!();
    home.write(".claude-work/.claude.json", "{}");
    setup(&home, &[]).ok().says("`switchctl migrate` can import [HOME]/.claude-work");
    migrate(&home).ok();
    assert!(home.read(".claude-work/settings.json").contains("cc-guard"));
    assert!(
        home.exists(".claude-work/skills/switch/SKILL.md")
            && home.exists(".claude-switch/bin/claude-work")
    );
    assert!(!users_files(&home).0.values().any(|entry| matches!(entry, Entry::Link(_))));
}

#[test]
fn the_bridge_s_accounts_keep_their_spelling_and_are_borrowed() {
    let home = home!();
    home.mkdir(".claude");
    let spelling = format!("{}/", home.mkdir(".pi/work"));
    let bridge = json!({"version": 1, "default": "2", "accounts": [
        {"id": "1", "name": "default", "configDir": null},
        {"id": "2", "name": "Day Job", "configDir": spelling},
        {"id": "3", "name": "gone", "configDir": home.join("gone")},
    ]});
    home.write(BRIDGE, format!("\u{feff}{bridge}"));
    let before = users_files(&home);
    migrate(&home).ok().says("becomes `main`").says("becomes `day-job`").says("`gone` is left out");
    assert_eq!(column(&home, "config_dir"), json!([null, spelling]));
    assert_eq!(column(&home, "borrowed"), json!([true, true]));
    assert_eq!(home.read_json(REGISTRY)["default"], column(&home, "id")[1]);
    assert_eq!(users_files(&home), before);
}

#[test]
fn a_broken_bridge_file_is_named_and_nothing_is_imported() {
    let home = home!();
    home.write(".claude/.credentials.json", "");
    home.write(BRIDGE, "{\n\"version\": 1,");
    let before = home.tree();
    migrate(&home).exits(1).says(BRIDGE).says("line 2");
    home.assert_unchanged(&before);
}

#[test]
fn links_that_the_user_made_are_recorded_and_doctor_adds_none() {
    let home = home!();
    home.mkdir(".claude/projects");
    home.write(".claude-work/settings.json", "{}");
    home.symlink(".claude/projects", ".claude-work/projects");
    setup(&home, &[]).ok();
    migrate(&home).ok();
    let sharing = &column(&home, "sharing")[1];
    assert_eq!([&sharing["level"], &sharing["from"]], [&json!("all"), &column(&home, "id")[0]]);
    home.switchctl(["doctor", "--fix"]).ok();
    let mut links = users_files(&home).0;
    links.retain(|_, entry| matches!(entry, Entry::Link(_)));
    assert_eq!(links.into_keys().collect::<Vec<_>>(), [".claude-work/projects"]);
}

#[test]
fn a_dir_with_two_names_is_imported_under_the_one_that_finds_its_own_state() {
    let home = home!();
    home.sign_in(".claude-own", "own");
    home.symlink(home.join(".claude-own"), ".claude");
    home.write(".claude.json", r#"{"oauthAccount": {"emailAddress": "stray@example.com"}}"#);
    migrate(&home).ok();
    assert_eq!(column(&home, "name"), json!(["own"]));
    assert_eq!(column(&home, "config_dir"), json!([home.join(".claude-own")]));
}
