//! Each command, killed or refused at its writes.

use crate::inject::survives_faults;
use crate::{REGISTRY, SETTINGS, installed, lived_in, python_home, run};

#[test]
fn setup_survives() {
    survives_faults(&lived_in(), "setup main --account work=~/.claude-work --yes");
}

#[test]
fn uninstall_survives() {
    let home = installed();
    let more = "--account work=~/.claude-work --profile fish=~/new/config.fish";
    run(&home, &format!("setup --yes {more}")).ok();
    survives_faults(&home, "setup --uninstall --yes");
}

#[test]
fn migrate_survives() {
    survives_faults(&installed(), "migrate --yes");
}

#[test]
fn taking_over_the_python_skill_survives() {
    survives_faults(&python_home::installed(), "setup --yes");
}

#[test]
fn add_survives() {
    let home = lived_in();
    run(&home, "setup --yes").ok();
    // Asking Claude about the first account's login is a change of its own.
    run(&home, "login main --accept").ok();
    survives_faults(&home, "add personal --no-login");
}

#[test]
fn add_with_only_display_preferences_survives() {
    let home = installed();
    run(&home, "login personal --accept").ok();
    survives_faults(&home, "add apart --pool apart --no-login");
}

#[test]
fn add_with_settings_of_its_own_survives() {
    survives_faults(&installed(), "add client --isolated --no-login");
}

#[test]
fn share_survives() {
    survives_faults(&installed(), "share personal none");
}

#[test]
fn merging_histories_survives() {
    let home = installed();
    run(&home, "share personal config").ok();
    home.write(".claude-personal/projects/a/shared.jsonl", "its own");
    home.write(".claude-personal/projects/b/other.jsonl", "its own");
    home.chmod(home.write(".claude-personal/history.jsonl", "a prompt\n"), 0o600);
    survives_faults(&home, "share personal all --merge --yes");
}

#[test]
fn rename_survives() {
    survives_faults(&installed(), "rename personal home");
}

#[test]
fn remove_with_its_dir_survives() {
    let home = installed();
    home.write(".claude-personal/plans/a.md", "its own");
    // Claude's sign-out is not ours to break, and is a change of its own.
    home.sign_out(".claude-personal");
    survives_faults(&home, "remove personal --delete-dir --yes");
    assert_eq!(home.read(".claude/projects/a/shared.jsonl"), "precious");
    assert!(!home.exists(".claude-personal"));
}

#[test]
fn doctor_s_repairs_survive() {
    let mut home = installed();
    home.prepend_path(".claude-switch/bin");
    run(&home, "doctor").ok();
    home.write(REGISTRY, "{");
    home.write(SETTINGS, "{}");
    fs_err::remove_file(home.join(".claude-personal/CLAUDE.md")).unwrap();
    home.write(".claude-personal/CLAUDE.md", "split");
    survives_faults(&home, "doctor --fix");
}

#[test]
fn a_run_that_died_before_the_last_good_copy_is_finished() {
    let home = lived_in();
    run(&home, "setup --yes").ok();
    let copy = format!("{REGISTRY}.good");
    fs_err::remove_file(home.join(&copy)).unwrap();
    run(&home, "setup --yes").ok();
    assert_eq!(home.read(copy), home.read(REGISTRY));
}
