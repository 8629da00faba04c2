//! Starting where there is room, `--best` and spreading, with the fake `claude`.

use serde_json::Value;
use switch_testkit::{Home, Login};

use crate::rig::*;

/// `work` and these others, with their five-hour use known. The usage manager is on.
fn at(used: &[(&str, f64)]) -> Home {
    let home = fake(&Vec::from_iter(used[1..].iter().map(|it| it.0)));
    for &(name, used) in used {
        home.fake(dir(name), |fake| fake.usage.five_hour = Some(used));
    }
    home.switchctl(["list", "--refresh"]).ok();
    configure(&home, auto());
    home
}

/// The account that a command line of the fake ran on.
fn ran_on(home: &Home, line: &str) -> Value {
    let mut words = line.split(' ');
    home.command(words.next().unwrap()).args(words).run().ok().json()["account"].clone()
}

#[test]
fn a_plain_start_leaves_a_full_account_logs_that_and_asks_claude_nothing() {
    let home = at(&[("work", 100.0), ("busy", 80.0), ("personal", 20.0)]);
    home.switchctl(["which"]).ok().says("personal, because work is over its threshold");
    let before = home.calls().len();
    let run = home.command("claude").args(["-p", "hello"]).run().ok();
    assert_eq!(run.json()["account"], "personal");
    assert_eq!(run.stderr, "");
    let log = home.read(".claude-switch/log");
    assert!(log.contains("starting on personal, because work is over its threshold"), "{log}");
    assert_eq!(home.calls().len(), before + 1);
}

#[test]
fn a_start_that_is_tied_to_its_account_stays_there() {
    let home = at(&[("work", 100.0), ("personal", 20.0)]);
    for line in ["claude-work -p hello", "claude -p --continue hello", "claude mcp list"] {
        assert_eq!(ran_on(&home, line), "work", "{line}");
    }
    let on_a_key = home.command("claude").args(["-p", "hi"]).env("ANTHROPIC_API_KEY", "made-up");
    assert!(!on_a_key.run().ok().stderr.contains("starting on"));
    home.switchctl(["bind", "work"]).ok();
    assert_eq!(ran_on(&home, "claude -p hello"), "work");
    home.switchctl(["unbind"]).ok();
    home.switchctl(["auto", "off"]).ok();
    assert_eq!(ran_on(&home, "claude -p hello"), "work");
}

#[test]
fn a_start_never_lands_on_a_login_that_may_be_in_another_pool() {
    let home = at(&[("work", 100.0), ("personal", 20.0)]);
    home.sign_in(dir("personal"), Login::new("acme").org("Acme").plan("team"));
    assert_eq!(ran_on(&home, "claude -p hello"), "work");
    home.switchctl(["which", "--best"]).exits(1).says("no account of the pool");
}

#[test]
fn best_is_one_account_for_every_command_and_heeds_each_accounts_rule() {
    let home = at(&[("work", 50.0), ("personal", 20.0), ("spare", 0.0)]);
    let best = || home.switchctl(["which", "--best", "--json"]).ok().json()["name"].clone();
    assert_eq!(best(), "spare");
    home.switchctl(["auto", "account", "spare", "reserve", "--weekly", "50"]).ok();
    home.switchctl(["list"]).ok().says("auto: reserve, week 50%");
    assert_eq!(best(), "personal");
    home.switchctl(["auto", "account", "work", "never"]).ok();
    assert_eq!(home.switchctl(["env", "--best", "--json"]).ok().json()["name"], "personal");
    assert_eq!(ran_on(&home, "switchctl exec --best -- claude -p hello"), "personal");
    for wrong in [
        &["account", "spare"][..],
        &["on", "spare"],
        &["account", "spare", "normal", "--weekly", "101"],
    ] {
        home.switchctl([&["auto"], wrong].concat()).exits(2);
    }

    let screen = start(&home, "claude");
    screen.type_line("/switch --best");
    wait_on(&home, &screen, "personal");
    home.switchctl(["switch", "--best"]).ok().says("already on the best");
}

#[test]
fn four_terminals_at_one_limit_spread_over_the_pool() {
    let home = at(&[("work", 10.0), ("one", 10.0), ("two", 10.0)]);
    let screens = [(); 4].map(|()| start(&home, "claude"));
    screens.iter().for_each(|screen| screen.type_line("@limit"));
    let mut accounts = screens.each_ref().map(|screen| {
        screen.wait_for("] heard: Continue from where");
        wait_session(&home, screen, "another account", |it| it["account"] != "work");
        session(&home, screen)["account"].as_str().unwrap().to_owned()
    });
    accounts.sort();
    assert_eq!(accounts, ["one", "one", "two", "two"]);
}

#[test]
fn the_warning_says_what_the_manager_will_do() {
    let home = at(&[("work", 10.0), ("personal", 20.0)]);
    let screen = start(&home, "claude");
    home.fake(dir("work"), |fake| fake.usage.five_hour = Some(92.0));
    home.switchctl(["list", "--refresh"]).ok();
    screen.type_line("@hold");
    screen.wait_for("work at 92%: moving to personal after this turn");
    screen.send(switch_testkit::key::ENTER);
    wait_on(&home, &screen, "personal");
}
