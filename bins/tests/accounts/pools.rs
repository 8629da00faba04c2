//! What is shared by default, and the review that keeps it inside a pool.

use serde_json::json;
use switch_testkit::{Home, Login, home};

use crate::add::{ALL, CONFIG};
use crate::support::{
    add, answer, as_released, ctl, has_our_entries, holds, leave, links, seat, set_up_as, sign_in,
    start, stored,
};

const SHARE_MORE: &str = "Share everything with `work`? [y/N]";
const PART: &str = "Part them? [y/n]";

/// A home whose first account has `login`, preferences, and a secret in each kind of file.
fn furnished(login: impl Into<Login>) -> Home {
    let home = home!();
    let statusline = json!({"type": "command", "command": "echo mine", "padding": 2});
    let settings =
        json!({"theme": "custom:sea", "statusLine": statusline, "env": {"K": "hunter2"}});
    home.write(".claude/settings.json", format!("\u{feff}{settings:#}").replace('\n', "\r\n"));
    home.write(".claude/themes/sea.json", r#"{"base": "dark"}"#);
    home.write(".claude/keybindings.json", r#"{"bindings": [1]}"#);
    home.write(".claude/CLAUDE.md", "hunter2");
    let home = set_up_as(home, login);
    home.edit_state(".claude", |it| it["mcpServers"] = json!({"db": {"command": "hunter2"}}));
    home
}

fn linked(home: &Home, name: &str) -> String {
    links(home, &format!(".claude-{name}")).join(" ")
}

fn all_but_memory() -> String {
    ALL.replace("agent-memory ", "")
}

#[track_caller]
fn assert_display_only(home: &Home, name: &str) {
    let dir = format!(".claude-{name}");
    assert_eq!(linked(home, name), "ide");
    assert!(!holds(home, &dir, "hunter2") && has_our_entries(home, &dir));
    let settings = home.read_json(format!("{dir}/settings.json"));
    assert_eq!(
        (&settings["theme"], &settings["statusLine"]["padding"]),
        (&json!("custom:sea"), &json!(2))
    );
    assert!(settings["statusLine"]["command"].as_str().unwrap().contains("echo mine"));
    for file in ["keybindings.json", "themes/sea.json"] {
        assert_eq!(home.read(format!("{dir}/{file}")), home.read(format!(".claude/{file}")));
    }
}

/// A review on a terminal, which must end by itself.
#[track_caller]
fn assert_asks_nothing(home: &Home, name: &str) {
    let screen = home.command("switchctl").args(["review", name, "--attended"]).screen();
    assert_eq!((screen.wait_exit(), screen.text().trim()), (0, ""));
}

#[test]
fn a_new_account_shares_with_the_first_of_its_own_pool_or_gets_only_display_preferences() {
    let home = furnished(seat("work"));
    answer(&home, "add personal", Some("personal".into()), SHARE_MORE, "");
    assert_display_only(&home, "personal");
    ctl(&home, "pool personal -").ok().says("alone in the pool individual");

    sign_in(&home, "add second", "second");
    sign_in(&home, "add colleague", seat("colleague"));
    for (name, source) in [("second", ".claude-personal"), ("colleague", ".claude")] {
        assert_eq!(linked(&home, name), ALL);
        for item in ["projects", "settings.json"] {
            let target = home.join(format!(".claude-{name}/{item}")).read_link_utf8().unwrap();
            assert_eq!(target, home.join(source).join(item));
        }
    }
    assert!(
        holds(&home, ".claude-colleague", "hunter2") && !holds(&home, ".claude-second", "hunter2")
    );
    assert_asks_nothing(&home, "personal");
    assert!(!sign_in(&home, "login personal", "personal").text().contains("Share everything"));
    ctl(&home, "doctor").ok();
}

#[test]
fn what_is_asked_for_by_answer_or_option_is_obeyed_and_remembered() {
    let home = furnished(seat("work"));
    answer(&home, "add a", Some("a".into()), SHARE_MORE, "y");
    sign_in(&home, "add b --share all", "b");
    sign_in(&home, "add c --from work", "c");
    sign_in(&home, "add d --share config", "d");
    for (name, items) in [("a", ALL), ("b", ALL), ("c", ALL), ("d", CONFIG)] {
        assert_asks_nothing(&home, name);
        assert_eq!(linked(&home, name), items);
    }
    ctl(&home, "doctor").ok();

    // Those are in its pool, but their files are the organisation's.
    add(&home, "e", "");
    ctl(&home, "review e").ok();
    assert_display_only(&home, "e");
}

#[test]
fn a_chosen_pool_or_level_finds_its_source_in_the_pool() {
    let home = furnished(seat("work"));
    ctl(&home, "add own --pool own --no-login").ok();
    assert_display_only(&home, "own");
    ctl(&home, "add joined --pool Acme --no-login").ok();
    assert_eq!(linked(&home, "joined"), ALL);
    add(&home, "personal", "");
    ctl(&home, "review personal").ok();
    sign_in(&home, "add a --share config", "a");
    sign_in(&home, "add b --share config", seat("b"));
    assert_eq!(stored(&home, "a")["sharing"]["from"], stored(&home, "personal")["id"]);
    assert_eq!(stored(&home, "b")["sharing"]["from"], stored(&home, "work")["id"]);
}

#[test]
fn without_a_login_nothing_of_an_organisations_is_shared_until_the_login_is_its_own() {
    let home = furnished(seat("work"));
    ctl(&home, "add later --no-login").ok();
    ctl(&home, "review later").ok();
    assert_display_only(&home, "later");
    home.sign_in(".claude-later", seat("later"));
    assert_eq!(ctl(&home, "review later").ok().stdout, "");
    assert_eq!(linked(&home, "later"), ALL);

    let asked = home.calls().len();
    home.sign_in(".claude-later", seat("later"));
    assert_asks_nothing(&home, "later");
    assert_eq!(home.calls().len(), asked, "a refreshed token is no new login");
}

#[test]
fn an_account_whose_login_is_not_known_is_nobodys_source() {
    let home = furnished(seat("work"));
    home.sign_out(".claude");
    add(&home, "personal", "");
    ctl(&home, "review personal").ok();
    assert_display_only(&home, "personal");
}

#[test]
fn an_individuals_files_are_taken_back_from_an_organisations_login_however_it_arrives() {
    let home = furnished("work");
    answer(&home, "add a", Some(Login::new("a").plan("team")), SHARE_MORE, "n");
    for name in ["b", "c", "d"] {
        add(&home, name, "");
        assert_eq!(linked(&home, name), ALL);
    }
    ctl(&home, "review d").ok();
    for name in ["b", "c", "d"] {
        home.sign_in(
            format!(".claude-{name}"),
            Login::new(name).org(&format!("{name} Ltd")).plan("enterprise"),
        );
    }
    ctl(&home, "review b").ok();
    ctl(&home, "exec c -- true").ok();
    ctl(&home, "env d --json").ok().json();
    for name in ["a", "b", "c", "d"] {
        assert_display_only(&home, name);
    }
}

#[test]
fn a_review_fails_while_a_claude_that_read_another_pools_files_is_running() {
    let home = furnished("work");
    add(&home, "acme", "");
    let screen = start(&home, "claude-acme");
    ctl(&home, "review acme").ok();
    home.sign_in(".claude-acme", seat("acme"));
    ctl(&home, "review acme").exits(1).says("exit that Claude and start `claude-acme` again");
    assert_eq!(linked(&home, "acme"), ALL);
    leave(&screen);
    ctl(&home, "review acme").ok();
    assert_display_only(&home, "acme");
}

fn shared_by_the_release() -> Home {
    let home = furnished(seat("work"));
    add(&home, "personal", "--from work");
    as_released(&home, "personal");
    home.write(".claude-personal/memory-apart/p/MEMORY.md", "personal's");
    home.write(".claude/projects/p/memory/MEMORY.md", "work's");
    home
}

#[test]
fn accounts_that_the_release_shares_across_pools_are_reported_and_parted_on_a_yes() {
    let home = shared_by_the_release();
    ctl(&home, "review personal").ok();
    ctl(&home, "review personal --attended").ok();
    assert_eq!(linked(&home, "personal"), all_but_memory(), "nobody was there to answer");
    ctl(&home, "doctor")
        .exits(1)
        .says("`personal` shares the files of `work`, which is in another pool");

    answer(&home, "review work --attended", None, PART, "fix the tests\ry");
    assert_display_only(&home, "personal");
    assert_eq!(home.read(".claude-personal/projects/p/memory/MEMORY.md"), "personal's");
    assert_eq!(home.read(".claude/projects/p/memory/MEMORY.md"), "work's");
    assert_asks_nothing(&home, "personal");
    ctl(&home, "doctor").ok();
}

#[test]
fn a_no_keeps_them_joined_for_good() {
    let home = shared_by_the_release();
    answer(&home, "review personal --attended", None, PART, "n");
    assert_eq!(linked(&home, "personal"), ALL);
    assert_eq!(home.read(".claude/projects/p/memory/MEMORY.from-personal.md"), "personal's");
    ["work", "personal"].into_iter().for_each(|name| assert_asks_nothing(&home, name));
    ctl(&home, "doctor").ok();
}

#[test]
fn moving_an_account_to_another_pool_asks_before_it_unlinks() {
    let home = home!().set_up(&[]);
    sign_in(&home, "add personal", "personal");
    ctl(&home, "pool personal hobby").ok().says("asks whether to part them");
    ctl(&home, "review personal").ok();
    assert_eq!(linked(&home, "personal"), all_but_memory());
    answer(&home, "review personal --attended", None, PART, "y");
    assert_eq!(linked(&home, "personal"), "ide");
}

#[test]
fn a_removed_account_with_display_preferences_does_not_come_back_isolated() {
    let home = furnished(seat("work"));
    add(&home, "personal", "");
    ctl(&home, "remove personal").ok();
    ctl(&home, "add personal").ok();
    assert_display_only(&home, "personal");
    ctl(&home, "pool personal -").ok().says("pool individual");
}
