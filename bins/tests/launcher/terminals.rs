//! Seeing and moving terminals from outside.

use std::io::Write;
use std::os::unix::net::UnixStream;

use serde_json::json;
use switch_testkit::{Login, Signal, key, signal};

use crate::rig::{add, dir, fake, session, start, talk, wait_log, wait_on};

#[test]
fn sessions_lists_the_live_launchers_and_no_reused_pid() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude-personal");
    talk(&home, &screen, "personal", "hello");
    // The record of a dead launcher, whose pid is now this test's.
    let record = home.read(format!(".claude-switch/requests/{}.json", screen.pid()));
    let reused = std::process::id().to_string();
    home.write(
        format!(".claude-switch/requests/{reused}.json"),
        record.replace(&screen.pid().to_string(), &reused),
    );

    let all = home.switchctl(["sessions", "--json"]).ok().json();
    let [only] = all["sessions"].as_array().unwrap().as_slice() else { panic!("{all}") };
    let seen = ["pid", "account", "folder", "state"].map(|key| &only[key]);
    assert_eq!(json!(seen), json!([screen.pid(), "personal", home.project(), "idle"]));
    assert_eq!(only["conversation"].as_str(), home.transcripts(".claude")[0].file_stem());
    assert!(only["context_percent"].is_number());
    home.switchctl(["sessions"]).ok().says("personal  idle").says("~/project");
    home.switchctl(["switch", "work", "--launcher", &reused])
        .exits(1)
        .says("no launcher has the pid");
}

#[test]
fn a_move_from_outside_waits_for_the_draft_and_the_turn() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude");
    screen.send("@hold");
    screen.wait_for("❯ @hold");
    let pid = screen.pid().to_string();
    home.switchctl(["switch", "personal", "--launcher", &pid]).ok().says("waiting for your draft");
    screen.send(key::ENTER);
    screen.wait_for("working");
    assert_eq!(session(&home, &screen)["account"], "work");
    screen.send(key::ENTER);
    wait_on(&home, &screen, "personal");
    screen.wait_for("[work] heard: @hold");
}

#[test]
fn all_moves_the_pool_lists_the_rest_and_becomes_the_last_used() {
    let home = fake(&["personal"]);
    add(&home, "acme", &[]);
    home.sign_in(dir("acme"), Login::new("acme").org("Acme").plan("team"));
    let [one, two, team] =
        ["claude-work", "claude-work", "claude-acme"].map(|line| start(&home, line));
    home.switchctl(["switch", "personal"]).exits(1).says("--launcher PID");
    home.switchctl(["switch", "personal", "--all"])
        .ok()
        .says("left on acme: it is in the pool Acme");
    wait_on(&home, &one, "personal");
    wait_on(&home, &two, "personal");
    home.command("switchctl").arg("which").cwd(home.mkdir("new")).run().ok().says("personal");

    one.type_line("/switch work --all");
    wait_on(&home, &one, "work");
    wait_on(&home, &two, "work");
    assert_eq!(session(&home, &team)["account"], "acme");
}

#[test]
fn the_log_can_be_followed() {
    let home = fake(&["personal"]);
    let follower = home.command("switchctl").args(["log", "--follow"]).screen();
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "a secret");
    screen.type_line("/switch");
    follower.wait_for("work -> personal");
    assert!(!home.switchctl(["log"]).ok().says("work -> personal").stdout.contains("secret"));
}

#[test]
fn an_order_whose_sender_has_given_up_is_not_carried_out() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude");
    let id = home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["id"].clone();
    let order = json!({"version": 1, "body": {"switch": {"switch": {"to": id}}}});
    signal(screen.pid(), Signal::Stop);
    let socket = home.join(format!(".claude-switch/requests/{}.sock", screen.pid()));
    writeln!(UnixStream::connect(socket).unwrap(), "{order}").unwrap();
    signal(screen.pid(), Signal::Continue);
    wait_log(&home, "no switch: the command did not wait", 1);
    talk(&home, &screen, "work", "still here");
}
