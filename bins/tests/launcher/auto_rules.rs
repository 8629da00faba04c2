//! The usage manager with the fake `claude`.

use serde_json::json;
use switch_testkit::{Home, Login, eventually, key};

use crate::rig::{
    add, configure, dir, fake, session, start, starts, talk, wait_idle, wait_log, wait_on,
};

fn managed(others: &[&str]) -> Home {
    let home = fake(others);
    home.switchctl(["auto", "on"]).ok().says("config.json");
    home
}

#[test]
fn it_is_off_until_turned_on_and_a_slash_sets_one_terminal() {
    let home = fake(&["personal"]);
    home.fake(dir("work"), |fake| fake.usage.five_hour = Some(95.0));
    let (on, off) = (start(&home, "claude"), start(&home, "claude"));
    on.type_line("/switch auto on");
    on.wait_for("is on in this terminal");
    talk(&home, &off, "work", "hello");
    on.type_line("hello");
    wait_on(&home, &on, "personal");
    assert_eq!(session(&home, &off)["account"], "work");
    home.switchctl(["config", "get", "auto.enabled"]).ok().says("false");
}

#[test]
fn a_switch_rings_notifies_and_leaves_the_last_used_alone() {
    let home = fake(&["personal"]);
    let notifier = home.script("notify", r#"echo "$1" >> ~/notified"#);
    configure(&home, json!({"auto": {"enabled": true}, "notify": {"command": [notifier]}}));
    let screen = start(&home, "claude");
    screen.type_line("@limit");
    screen.wait_for("[personal] heard: Continue from where");
    screen.wait_until("the bell", |view| view.bells() > 0);
    eventually("the notifier", || {
        home.exists("notified") && home.read("notified").contains("work -> personal")
    });
    home.switchctl(["auto", "off"]).ok();
    assert_eq!(home.switchctl(["which", "--json"]).ok().stdout.matches("personal").count(), 0);
}

#[test]
fn a_passing_429_is_no_limit() {
    let home = managed(&["personal"]);
    let screen = start(&home, "claude");
    screen.type_line("@429");
    screen.wait_for("API Error: 429");
    wait_idle(&home, &screen);
    talk(&home, &screen, "work", "hello");
    wait_log(&home, "auto:", 1);
    assert_eq!(starts(&home).len(), 1);
}

#[test]
fn the_limit_menu_is_left_by_signal_and_never_answered() {
    let home = managed(&["personal"]);
    let screen = start(&home, "claude");
    screen.type_line("@limit seven_day");
    screen.wait_for("[personal] heard: Continue from where");
    assert!(!screen.view(|view| view.printed("limit menu answered")));
}

#[test]
fn a_target_whose_first_turn_fails_is_passed_over() {
    let home = managed(&["dead", "good"]);
    home.fake(dir("dead"), |fake| fake.usage.five_hour = Some(0.0));
    home.switchctl(["list", "--refresh"]).ok();
    home.fake(dir("dead"), |fake| fake.dead_login = true);
    let screen = start(&home, "claude");
    screen.type_line("@limit");
    screen.wait_for("[good] heard: Continue from where");
    let accounts: Vec<_> =
        starts(&home).iter().map(|it| it.env["CLAUDE_SWITCH_ACCOUNT"].clone()).collect();
    assert_eq!(accounts, ["work", "dead", "good"]);
}

#[test]
fn an_account_chosen_by_hand_over_a_threshold_is_kept() {
    let home = managed(&["personal"]);
    home.fake(dir("personal"), |fake| fake.usage.five_hour = Some(95.0));
    home.switchctl(["list", "--refresh"]).ok();
    let screen = start(&home, "claude-personal");
    talk(&home, &screen, "personal", "hello");
    wait_log(&home, "you chose it", 1);
    screen.type_line("@limit");
    screen.wait_for("[work] heard: Continue from where");
}

#[test]
fn without_a_pty_it_moves_only_at_a_hard_limit() {
    let home = fake(&["personal"]);
    configure(&home, json!({"auto": {"enabled": true}, "launcher": {"pty": false}}));
    home.fake(dir("work"), |fake| fake.usage.five_hour = Some(95.0));
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "one");
    talk(&home, &screen, "work", "two");
    screen.type_line("@limit");
    screen.wait_for("[personal] heard: Continue from where");
}

#[test]
fn replies_from_the_terminal_are_no_draft() {
    let home = managed(&["personal"]);
    home.fake(dir("work"), |fake| fake.usage.five_hour = Some(95.0));
    let screen = start(&home, "claude");
    screen.type_line("@hold");
    screen.wait_for("working");
    screen.send(format!("\x1b[I\x1b[<35;9;9M\x1b[?62;4c\x1b[O{}", key::ENTER));
    wait_on(&home, &screen, "personal");
}

#[test]
fn explain_says_why_each_account_lost_and_what_would_stop_a_run() {
    let home = fake(&["full", "out"]);
    add(&home, "acme", &[]);
    add(&home, "apart", &["--isolated", "--pool", "individual"]);
    home.sign_in(dir("acme"), Login::new("acme").org("Acme").plan("team"));
    home.sign_out(dir("out"));
    home.write(".claude-apart/settings.json", r#"{"disableAllHooks": true}"#);
    for name in ["work", "full"] {
        home.fake(dir(name), |fake| fake.usage.five_hour = Some(95.0));
    }
    home.switchctl(["list", "--refresh"]).ok();
    insta::with_settings!({filters => [(r"\(\w+ left\)", "([SPAN] left)")]}, {
        insta::assert_snapshot!("explain", home.switchctl(["auto", "explain"]).ok());
    });
    home.command("switchctl")
        .args(["auto", "explain"])
        .config_dir(dir("acme"))
        .run()
        .ok()
        .says("alone in the pool Acme");

    home.mkdir("other");
    let screen = start(&home, "claude-work --add-dir ../other");
    screen.type_line("/switch auto explain");
    screen.wait_for("hooks are off for apart");
    screen.wait_for("full has not trusted the added folder ~/other");
}
