//! A login can change while no credentials file does, as with the macOS Keychain.

use jiff::Timestamp;
use serde_json::json;
use switch_accounts::identity;
use switch_testkit::{Home, Login};

use crate::rig::*;

/// Runs `change`, and gives the credentials file of `personal` back the time that it had.
fn unseen(home: &Home, change: impl FnOnce()) {
    let path = home.join(PERSONAL).join(".credentials.json");
    let before = fs_err::metadata(&path).unwrap();
    change();
    let file = fs_err::OpenOptions::new().write(true).open(&path).unwrap();
    file.file().set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
}

#[test]
fn auto_does_not_send_the_conversation_to_the_new_person() {
    let home = fake();
    home.switchctl(["config", "set", "auto.enabled", "true"]).ok();
    home.switchctl(["list", "--refresh"]).ok();
    let screen = start(&home, command(&home, "claude-work"));
    talk(&home, &screen, "work", "hello");
    unseen(&home, || home.sign_in(PERSONAL, "stranger"));
    screen.type_line("@limit");
    wait_log(&home, "paused");
    assert_eq!(sessions(&home)[0]["account"], "work");
    assert_eq!(listed(&home, "personal")["login"], "changed");
}

#[test]
fn a_large_state_file_that_changes_otherwise_costs_no_question() {
    let home = fake();
    home.switchctl(["list"]).ok();
    let asked = home.calls().len();
    home.edit_state(PERSONAL, |state| state["history"] = json!("x".repeat(4 << 20)));
    assert_eq!(listed(&home, "personal")["logged_in"], true);
    assert_eq!(home.calls().len(), asked);
}

#[test]
fn with_no_credentials_file_claude_is_asked_before_every_automatic_move() {
    let home = fake();
    let (state, now) = (state(&home), Timestamp::now());
    let registry = state.registry().unwrap();
    let personal = registry.named("personal").unwrap();
    let questions = || {
        identity::current(&state, &env(&home), personal, now).unwrap();
        let before = home.calls().len();
        identity::certain(&state, &env(&home), personal, now).unwrap();
        home.calls().len() - before
    };
    assert_eq!(questions(), 0);
    fs_err::remove_file(home.join(PERSONAL).join(".credentials.json")).unwrap();
    assert_eq!(questions(), 1);
}

#[test]
fn an_expired_mark_clears_on_claudes_own_sign_in() {
    let Some(home) = real() else { return };
    let sign_in = || {
        let screen = command(&home, "claude-personal auth login --claudeai").screen();
        screen.wait_for("Paste code here");
        screen.send(Login::new("personal").code() + "\r");
        assert_eq!(screen.wait_exit(), 0);
    };
    sign_in();
    assert_eq!(listed(&home, "personal")["logged_in"], true);
    let registry = state(&home).registry().unwrap();
    let personal = registry.named("personal").unwrap();
    identity::note_rejected(&state(&home), personal, Timestamp::now()).unwrap();
    assert_eq!(listed(&home, "personal")["login"], "expired");
    unseen(&home, sign_in);
    assert_eq!(listed(&home, "personal")["logged_in"], true);
}
