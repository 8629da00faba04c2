//! `rename`, `theme`, `colour`, `pool` and `default`.

use serde_json::json;
use switch_testkit::Login;

use crate::support::{add, ctl, leave, refused, start, stored, talk, two};

#[test]
fn a_rename_changes_the_name_and_the_command_and_nothing_else() {
    let home = two();
    ctl(&home, "bind personal").ok();
    ctl(&home, "login personal --accept").ok();
    let (mut expected, before) = (stored(&home, "personal"), home.tree());
    ctl(&home, "rename Personal Home").ok();
    expected["name"] = json!("home");
    assert_eq!(stored(&home, "home"), expected);
    assert_eq!(
        before.changes(&home.tree()),
        [
            "~ .claude-switch/accounts.json",
            "~ .claude-switch/accounts.json.good",
            "+ .claude-switch/bin/claude-home",
            "- .claude-switch/bin/claude-personal",
        ]
    );
    assert_eq!(ctl(&home, "which --json").json()["name"], "home");
}

#[test]
fn the_old_name_never_lands_in_the_renamed_accounts_dir() {
    let home = two();
    for (new, dir) in [("a", ".claude-personal-2"), ("b", ".claude-personal-3")] {
        ctl(&home, &format!("rename personal {new}")).ok();
        ctl(&home, "add personal --no-login").ok();
        assert_eq!(stored(&home, "personal")["config_dir"], home.join(dir).as_str());
        assert_eq!(home.login(dir), None);
    }
}

#[test]
fn a_rename_or_removal_that_died_before_its_last_write_is_finished() {
    let home = two();
    let good = ".claude-switch/accounts.json.good";
    for line in ["rename personal home", "remove home"] {
        let stale = home.read(good);
        ctl(&home, line).ok();
        home.write(good, stale);
        ctl(&home, line).ok();
        assert_eq!(home.read(good), home.read(".claude-switch/accounts.json"));
        refused(&home, line, "there is no account named");
    }
}

#[test]
fn an_account_in_use_can_be_renamed_and_its_terminal_follows() {
    let home = two();
    let screen = start(&home, "claude-personal");
    talk(&screen, "personal", "hello");
    ctl(&home, "rename personal home").ok();
    screen.wait_until("the title has the new name", |view| view.title().starts_with("home"));
    // The old name is still in this Claude's environment, and now means another account.
    ctl(&home, "add personal --no-login").ok();
    screen.type_line("/switch which");
    screen.wait_for("home, because this runs inside a Claude on it");
    screen.type_line("/switch work");
    screen.wait_for("home -> work");
    talk(&screen, "work", "again");
}

#[test]
fn a_theme_reaches_claude_without_touching_the_shared_settings() {
    let home = two();
    let shared = home.read(".claude/settings.json");
    home.write(".claude-personal/themes/darker.json", "{}");
    for (typed, given) in [
        ("Light-ANSI", json!("light-ansi")),
        ("darker", json!("custom:darker")),
        ("custom:drak", json!("custom:drak")),
        ("-", json!(null)),
    ] {
        ctl(&home, &format!("theme personal {typed}")).ok();
        let screen = start(&home, "claude-personal");
        let calls = home.calls();
        let settings = calls.iter().rev().find_map(|call| call.option("--settings")).unwrap();
        assert_eq!(home.read_json(settings)["theme"], given);
        leave(&screen);
    }
    assert_eq!(home.read(".claude/settings.json"), shared);
    ctl(&home, "theme personal nord").ok().says("themes/nord.json is missing");
}

#[test]
fn colour_takes_either_spelling() {
    let home = two();
    ctl(&home, "colour personal RED").ok();
    assert_eq!(stored(&home, "personal")["colour"], "red");
    ctl(&home, "color personal cyan").ok().says("`personal` is cyan, as is `work`");
}

#[test]
fn a_pool_is_the_users_choice_or_follows_from_the_login() {
    let home = two();
    add(&home, "acme", "--share config");
    home.sign_in(".claude-acme", Login::new("acme").org("Acme Ltd").plan("team"));
    ctl(&home, "login acme --accept").ok();
    add(&home, "side", "--isolated --pool Hobby");
    ctl(&home, "pool personal hobby").ok().says("in the pool hobby with `side`");
    home.switchctl(["pool", "personal", "acme ltd"]).ok().says("in the pool Acme Ltd with `acme`");
    ctl(&home, "pool personal -").ok().says("in the pool individual with `work`");
    ctl(&home, "pool side -").ok().says("alone in the pool isolated");
    ctl(&home, "pool acme individual").ok().says("with `work`, `personal`");
}

#[test]
fn the_default_outranks_the_last_used_until_it_is_cleared() {
    let home = two();
    leave(&start(&home, "claude-personal"));
    let chosen = || home.command("claude").arg("-p").run().json()["account"].clone();
    assert_eq!(chosen(), "personal");
    ctl(&home, "default work").ok();
    assert_eq!(chosen(), "work");
    ctl(&home, "default -").ok();
    assert_eq!(chosen(), "personal");
}

#[test]
fn bad_input_gives_a_hint_and_changes_nothing() {
    let home = two();
    for (line, text) in [
        ("rename wrok job", "did you mean `work`"),
        ("rename work personal", "already an account named `personal`"),
        ("rename work help", "such as `my-help`"),
        ("rename work a/b", "such as `a-b`"),
        ("theme work drak", "did you mean `dark`"),
        ("theme work ../x", "choose from dark, light"),
        ("theme work custom:", "is not a theme"),
        ("theme nobody dark", "the accounts are work, personal"),
        ("colour work magneta", "did you mean `magenta`"),
        ("pool work isolated:x", "cannot name a pool"),
        ("default persnal", "did you mean `personal`"),
    ] {
        refused(&home, line, text);
    }
    for line in
        ["theme work \x1b]0;x\x07", "pool work \x1b[2J", "default \x1b[2J", "bind work \x1b[2J"]
    {
        assert!(!refused(&home, line, r"\u{1b}").stderr.contains('\x1b'));
    }
}
