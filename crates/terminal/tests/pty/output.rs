//! The child's output arrives whole, and ours fits in between.

use std::fmt::Write;

use rustix::termios::Action;

use crate::rig::{Rig, await_end, eventually, status};

#[test]
fn all_output_is_shown_before_what_follows_the_exit() {
    let mut rig = Rig::new();
    rig.run_raw("seq 100000");
    let expected = (1..100_000).fold(String::new(), |mut text, number| {
        writeln!(text, "{number}").unwrap();
        text
    });
    assert!(rig.until("100000\n") == expected);
    rig.expect(&["Exited(0)"]);
    rig.ask("print one|two");
    assert_eq!(rig.until("one\r\ntwo\r\n"), "");
}

#[test]
fn a_slow_terminal_still_gets_the_last_output() {
    let mut rig = Rig::new();
    // More than one read takes from a pseudo-terminal (4 kB), and less than it always holds (8 kB).
    let pid = rig.run_raw("sleep 20 & head -c1 >/dev/null; seq 1500; printf last");
    rig.flow(Action::OOff);
    rig.press("k");
    await_end(pid);
    rig.flow(Action::OOn);
    rig.until("1500\nlast");
    rig.expect(&["Key(Char('k'))", "Exited(0)"]);
}

#[test]
fn a_grandchild_that_floods_the_terminal_does_not_put_off_the_exit() {
    let mut rig = Rig::new();
    rig.run_raw("yes & head -c1; exit 3");
    rig.until("y\ny\n");
    rig.discard_output();
    rig.press("q");
    assert_eq!(rig.exit_code(), 3);
}

#[test]
fn a_flood_that_nobody_reads_blocks_neither_keys_nor_the_owner() {
    let mut rig = Rig::new();
    let pid = rig.run_raw("exec yes");
    rig.until("y\ny\n");
    rig.flow(Action::OOff);
    eventually("it blocks", || status(pid, "State").unwrap().starts_with('S'));
    rig.press("k");
    rig.expect(&["Key(Char('k'))"]);
    rig.ask("notify hello");
    rig.ask("terminate");
    await_end(pid);
    rig.flow(Action::OOn);
    rig.until("\x1b]9;hello\x07");
    rig.discard_output();
    rig.expect(&["Exited(143)"]);
}

#[test]
fn titles_get_the_prefix_and_the_first_title_comes_back() {
    let mut rig = Rig::new();
    rig.ask(r"run-titled printf '\e]2;task\a'; read");
    rig.until("\x1b[22;0t\x1b]0;work: \x07\x1b]2;work: task\x07");
    rig.ask("prefix home: ");
    assert_eq!(rig.until("\x1b]0;home: task\x07"), "");
    rig.ask("drop");
    assert_eq!(rig.until("\x1b[23;0t"), "");
}

#[test]
fn on_an_inherited_terminal_the_title_is_the_prefix() {
    let mut rig = Rig::inheriting();
    rig.ask(r"run-titled printf '\e]2;task\a'");
    rig.until("\x1b]0;work: \x07\x1b]2;task\x07");
}

#[test]
fn a_notification_waits_for_the_end_of_a_sequence() {
    let mut rig = Rig::new();
    rig.run_raw(r"printf '\e[3'; read -n1; printf 1m; read");
    rig.until("\x1b[3");
    rig.ask("notify done");
    rig.press("k");
    assert_eq!(rig.until("\x07\x1b]9;done\x07"), "1m");
}

#[test]
fn a_multiplexer_is_asked_to_pass_a_notification_on() {
    for (variable, start) in [("TMUX", "\x07\x1bPtmux;\x1b"), ("STY", "\x07\x1bP")] {
        let mut rig = Rig::with(&format!("{variable}=1 {}", crate::rig::OWNER));
        rig.ask("notify done");
        assert!(rig.until("\x1b]9;done\x07\x1b\\").ends_with(start));
    }
}
