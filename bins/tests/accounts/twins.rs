//! Files that are shared with no symlink, as on Windows without Developer Mode.

use serde_json::{Value, json};
use switch_testkit::{Home, home, key};
use test_case::test_case;

use crate::support::{add, ctl};

const DIRS: [&str; 3] = [".claude", ".claude-personal", ".claude-third"];

/// Three accounts whose shared files were hard links, each of which has been started once.
fn hard_linked() -> Home {
    let home = home!().set_up(&[]);
    for name in ["personal", "third"] {
        add(&home, name, "");
        for file in ["settings.json", "CLAUDE.md", "history.jsonl"] {
            let own = home.join(format!(".claude-{name}/{file}"));
            fs_err::remove_file(&own).unwrap();
            fs_err::hard_link(home.join(".claude").join(file), own).unwrap();
        }
        start(&home, name);
    }
    home
}

fn start(home: &Home, account: &str) -> String {
    home.command(format!("claude-{account}")).args(["-p", "hi"]).run().ok().stderr
}

/// Replaces a file, as Claude does when it saves one.
fn save(home: &Home, path: &str, text: &str) {
    fs_err::rename(home.write("new", text), home.join(path)).unwrap();
}

fn save_settings(home: &Home, dir: &str, change: impl FnOnce(&mut Value)) {
    let path = format!("{dir}/settings.json");
    let mut settings = home.read_json(&path);
    change(&mut settings);
    save(home, &path, &settings.to_string());
}

fn deny(home: &Home, dir: &str, rules: &[&str]) {
    save_settings(home, dir, |it| it["permissions"]["deny"] = json!(rules));
}

#[track_caller]
fn assert_denied(home: &Home, dirs: &[&str], rules: &[&str]) {
    for dir in dirs {
        let settings = home.read_json(format!("{dir}/settings.json"));
        let mut found: Vec<String> =
            serde_json::from_value(settings["permissions"]["deny"].clone()).unwrap();
        found.sort();
        assert_eq!(found, rules, "{dir}");
    }
}

#[test]
fn a_change_on_any_account_reaches_all_at_the_next_start_of_any() {
    let home = hard_linked();
    deny(&home, DIRS[0], &["A"]);
    start(&home, "personal");
    assert_denied(&home, &DIRS, &["A"]);

    deny(&home, DIRS[2], &["A", "B"]);
    start(&home, "personal");
    assert_denied(&home, &DIRS, &["A", "B"]);

    deny(&home, DIRS[1], &["B"]);
    assert_eq!(start(&home, "work"), "");
    assert_denied(&home, &DIRS, &["B"]);
    assert!(!home.switchctl(["doctor"]).stdout.contains("settings.json"));
}

#[test]
fn an_edit_in_place_that_is_undone_by_a_save_stays_undone() {
    let home = hard_linked();
    let before = home.read(".claude/CLAUDE.md");
    fs_err::write(home.join(".claude/CLAUDE.md"), "Push at will.\n").unwrap();
    save(&home, ".claude/CLAUDE.md", &before);
    start(&home, "personal");
    assert_eq!(DIRS.map(|dir| home.read(format!("{dir}/CLAUDE.md"))), [&*before; 3]);
}

#[test]
fn of_changes_on_both_sides_none_is_lost() {
    let home = hard_linked();
    for (dir, word) in DIRS.into_iter().zip(["A", "B"]) {
        deny(&home, dir, &[word]);
        save_settings(&home, dir, |it| it["model"] = json!(word));
        save(&home, &format!("{dir}/CLAUDE.md"), &format!("{word}\n"));
        save(&home, &format!("{dir}/history.jsonl"), &format!("\"{word}\"\n"));
    }
    assert!(start(&home, "third").contains("is kept as"));
    assert_denied(&home, &DIRS, &["A", "B"]);
    let model = |file| home.read_json(format!(".claude/{file}"))["model"].to_string();
    let mut models = ["settings.json", "settings.json.conflict"].map(model);
    models.sort();
    assert_eq!(models, [r#""A""#, r#""B""#]);
    for file in
        DIRS.iter().flat_map(|dir| ["CLAUDE.md", "history.jsonl"].map(|it| format!("{dir}/{it}")))
    {
        assert!(home.read(&file).contains('A') && home.read(&file).contains('B'), "{file}");
    }
    home.switchctl(["doctor"]).says("settings.json.conflict has changes");
}

#[test]
fn an_account_that_stops_sharing_or_goes_passes_on_its_last_change_and_no_later_one() {
    let home = hard_linked();
    deny(&home, DIRS[1], &["A"]);
    save(&home, ".claude-personal/history.jsonl", "1\n");
    ctl(&home, "share personal none --yes").ok();
    deny(&home, DIRS[2], &["B"]);
    ctl(&home, "remove third --delete-dir --yes").ok();
    assert!(
        !home.exists(".claude-personal/CLAUDE.md")
            && !home.exists(".claude-personal/history.jsonl")
    );

    deny(&home, DIRS[1], &["C"]);
    start(&home, "personal");
    assert_denied(&home, &DIRS[..1], &["A", "B"]);
    assert_denied(&home, &DIRS[1..2], &["C"]);
    assert_eq!(home.read(".claude/history.jsonl"), "1\n");
}

#[test_case(DIRS[0], false; "the source's")]
#[test_case(DIRS[0], true; "the source's, while a Claude saves a new one")]
#[test_case(DIRS[2], false; "a copy")]
fn a_file_that_was_away_at_a_start_is_still_shared(dir: &str, is_saved_anew: bool) {
    let home = hard_linked();
    deny(&home, DIRS[0], &["A"]);
    start(&home, "work");
    let (file, aside) = (home.join(format!("{dir}/settings.json")), home.join("aside"));
    fs_err::rename(&file, &aside).unwrap();
    start(&home, "work");
    fs_err::rename(&aside, &file).unwrap();
    if is_saved_anew {
        save(&home, ".claude-third/settings.json", r#"{"permissions": {"deny": ["B"]}}"#);
    } else {
        deny(&home, DIRS[0], &["A", "B"]);
    }
    start(&home, "work");
    assert_denied(&home, &DIRS, &["A", "B"]);
}

#[test]
fn an_old_copy_that_is_moved_back_counts_and_the_newer_one_is_kept_and_named() {
    let home = hard_linked();
    deny(&home, DIRS[0], &["A"]);
    start(&home, "work");
    let (file, aside) = (home.join(".claude-third/settings.json"), home.join("aside"));
    fs_err::rename(&file, &aside).unwrap();
    deny(&home, DIRS[0], &["A", "B"]);
    start(&home, "work");
    fs_err::rename(&aside, &file).unwrap();
    assert!(start(&home, "work").contains("the newer one is kept as"));
    assert_denied(&home, &DIRS, &["A"]);
    assert_eq!(home.read_json(".claude/settings.json.conflict")["permissions"]["deny"][1], "B");
}

#[test]
fn a_file_that_was_away_when_sharing_stopped_is_the_accounts_own() {
    let home = hard_linked();
    fs_err::remove_file(home.join(".claude-personal/CLAUDE.md")).unwrap();
    ctl(&home, "share personal none --yes").ok();
    save(&home, ".claude-personal/CLAUDE.md", "A secret.\n");
    start(&home, "personal");
    assert!(!home.read(".claude/CLAUDE.md").contains("secret"));
}

#[test]
fn an_uninstall_passes_the_last_changes_on() {
    let home = hard_linked();
    deny(&home, DIRS[1], &["Bash(rm:*)"]);
    home.switchctl(["setup", "--uninstall", "--yes"]).ok();
    assert_denied(&home, &DIRS[..2], &["Bash(rm:*)"]);
    assert!(DIRS.iter().all(|dir| !home.read(format!("{dir}/settings.json")).contains("cc-guard")));
}

#[test]
fn a_version_that_gives_way_at_a_switch_is_named() {
    let home = hard_linked();
    let screen = home.command("claude-work").screen_sized(400, 30);
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("heard: hello");
    save(&home, ".claude/CLAUDE.md", "Never push.");
    save(&home, ".claude-personal/CLAUDE.md", "Be brief.");
    // A switch that has to wait is checked twice.
    screen.type_line("@hold");
    screen.wait_for("esc to interrupt");
    home.switchctl(["switch", "personal"]).ok();
    screen.send(key::ENTER);
    screen.wait_for("CLAUDE.md.conflict");
}
