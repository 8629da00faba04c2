//! What the panel does to the terminal, and what cannot stop it.

use switch_testkit::{Color, Login, Screen, Signal, key, signal};

use crate::{panel, two_accounts};

fn assert_restored(screen: &Screen) {
    screen.view(|view| assert!(view.modes().is_empty(), "{:?}", view.modes()));
    assert!(!screen.is_raw());
}

#[test]
fn without_a_terminal_it_is_list() {
    let home = two_accounts();
    assert_eq!(home.switchctl([""; 0]).ok().stdout, home.switchctl(["list"]).ok().stdout);
    let dumb = home.command("switchctl").env("TERM", "dumb").screen();
    assert_eq!(dumb.wait_exit(), 0);
    dumb.wait_for("personal");
}

#[test]
fn every_way_out_restores_the_terminal() {
    let home = two_accounts();
    for key in ["q", key::ESC, key::CTRL_C] {
        let screen = panel(&home);
        screen.send(key);
        assert_eq!(screen.wait_exit(), 0);
        assert_restored(&screen);
    }
    let screen = panel(&home);
    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 143);
    assert_restored(&screen);

    let screen = panel(&home);
    screen.send("l");
    screen.wait_for("Paste code here");
    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 143);
    assert_restored(&screen);
}

#[test]
fn ctrl_z_suspends_it_and_fg_draws_it_again() {
    let home = two_accounts();
    let screen = home.command("bash").args(["--norc", "-i"]).screen_sized(80, 24);
    screen.send("switchctl\r");
    screen.wait_for("Add an account");
    screen.send(key::CTRL_Z);
    screen.wait_for("Stopped");
    screen.send("fg\r");
    screen.wait_for("Add an account");
    screen.resize(50, 10);
    screen.wait_until("a smaller panel", |view| view.shows("q quit") && !view.shows("Add an"));
}

#[test]
fn a_claude_that_does_not_answer_holds_up_no_key() {
    let home = two_accounts();
    home.fake(".claude", |fake| fake.stall_queries = true);
    let screen = home.command("switchctl").screen_sized(80, 24);
    screen.wait_for("asking Claude");
    screen.send("ujd");
    screen.wait_for("★ default");
    screen.wait_for("asking Claude");
    screen.send("q");
    assert_eq!(screen.wait_exit(), 0);
}

#[test]
fn no_color_is_obeyed() {
    let mut home = two_accounts();
    assert_eq!(panel(&home).view(|view| view.colour_of("personal")), Some(Color::Idx(5)));
    home.set_env("NO_COLOR", "1");
    panel(&home).view(|view| assert!(!view.printed("38;5;") && view.shows("▌ work")));
}

#[test]
fn a_damaged_registry_is_reported_while_it_lasts() {
    let home = two_accounts();
    let screen = panel(&home);
    let good = home.read(".claude-switch/accounts.json");
    home.write(".claude-switch/accounts.json", "{");
    screen.wait_for("doctor");
    let second = home.command("switchctl").screen();
    assert_eq!(second.wait_exit(), 1);
    home.write(".claude-switch/accounts.json", good);
    screen.wait_gone("doctor");
}

#[test]
fn control_characters_in_an_email_stay_text() {
    let home = two_accounts();
    home.sign_in(".claude", Login::new("work").email("a\x1b]0;obeyed\x07@example.com"));
    let screen = panel(&home);
    screen.wait_for(r"a\u{1b}]0;obeyed");
    screen.view(|view| assert_eq!((view.title(), view.bells()), ("", 0)));
}
