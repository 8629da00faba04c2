//! Suspending works as on a direct start.

use rustix::process::Signal;

use crate::rig::{OWNER, Rig, await_end, eventually, is_stopped, signal};

/// A full-screen program that suspends itself at each key.
const SUSPENDER: &str = "while head -c1 >/dev/null; do kill -TSTP 0; echo back $(stty size); done";

fn suspend(rig: &mut Rig) {
    rig.press("\x1a");
    rig.until("Stopped");
    rig.until("prompt> ");
}

#[test]
fn ctrl_z_and_fg_work_again_and_again_and_bring_the_new_size() {
    let mut rig = Rig::in_bash(OWNER);
    let pid = rig.run_raw(SUSPENDER);
    let raw = rig.settings();
    for rows in 30..35 {
        suspend(&mut rig);
        assert!(is_stopped(pid) && is_stopped(rig.owner));
        rig.resize(rows, 100);
        rig.press("fg\r");
        rig.until(&format!("back {rows} 100"));
        rig.expect(&["Key(Ctrl('z'))", "Continued"]);
        assert_eq!(rig.settings(), raw);
    }
}

#[test]
fn a_line_mode_child_is_suspended_together_with_a_script_around_the_owner() {
    for variable in ["", "INHERIT=1"] {
        let mut rig = Rig::in_bash(&format!("{variable} bash -c '{OWNER}; true'"));
        let pid = rig.run("printf set; read line; echo got-$line");
        rig.until("set");
        suspend(&mut rig);
        eventually("the child stops", || is_stopped(pid));
        rig.press("fg\r");
        while rig.event() != "Continued" {}
        rig.press("it\r");
        rig.until("got-it");
    }
}

#[test]
fn after_bg_it_stops_again_until_fg() {
    let mut rig = Rig::in_bash(OWNER);
    rig.run_raw(SUSPENDER);
    suspend(&mut rig);
    rig.press("bg\r");
    assert!(!rig.until("Stopped").contains("back"));
    rig.press("fg\r");
    rig.until("back 24 80");
}

#[test]
fn a_suspended_job_can_be_killed() {
    let mut rig = Rig::in_bash(OWNER);
    rig.run_raw(SUSPENDER);
    suspend(&mut rig);
    rig.press("kill %1\r");
    while rig.event() != "Closed(15)" {}
    rig.ask("terminate");
    assert_eq!(rig.exit_code(), 143);
    rig.tell("quit");
    await_end(rig.owner);
}

#[test]
fn started_in_the_background_it_waits_for_fg() {
    let mut rig = Rig::empty();
    rig.start("PS1='prompt> ' exec bash --norc -ib");
    rig.until("prompt> ");
    rig.press(format!("{OWNER} &\r"));
    rig.until("Stopped");
    rig.press("fg\r");
    rig.meet_owner();
    rig.run("stty -a");
    rig.until(" icanon ");
}

#[test]
fn with_no_shell_to_return_to_the_child_goes_on() {
    for ignored in ["", "trap '' TSTP TTOU;"] {
        let mut rig = Rig::with(&format!("{ignored} exec {OWNER}"));
        rig.run_raw(SUSPENDER);
        let raw = rig.settings();
        rig.press("z");
        rig.until("back 24 80");
        assert_eq!(rig.settings(), raw);
    }
}

#[test]
fn a_child_stopped_from_outside_can_be_terminated() {
    let mut rig = Rig::new();
    let pid = rig.run_raw("exec cat");
    signal(pid, Signal::STOP);
    eventually("it stops", || is_stopped(pid));
    rig.ask("terminate");
    rig.expect(&["Exited(143)"]);
}
