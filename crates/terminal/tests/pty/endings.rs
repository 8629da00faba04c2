//! However things end, no child is left behind and the terminal is in order.

use rustix::process::Signal;

use crate::rig::{OWNER, Rig, await_end, eventually, is_alive, parent, signal};

const STUBBORN: &str = "trap 'touch hung-up' HUP; printf set; while :; do sleep .05; done";

#[test]
fn a_child_killed_in_the_middle_of_a_sequence_is_tidied_up_after() {
    let mut rig = Rig::new();
    let pid = rig.run_raw(r"printf '\e[?1049h\e[>1u\e[?1000;2004h\e[?25l\e]0;ha'; read");
    rig.until("\x1b]0;ha");
    signal(pid, Signal::KILL);
    rig.expect(&["Exited(137)"]);
    rig.ask("print next");
    let undo = "\x18\x1b\\\x1b[?25h\x1b[?1000l\x1b[?2004l\x1b[<1u\x1b[?1049l";
    assert_eq!(rig.until("\r\nnext"), undo);
}

#[test]
fn an_inherited_terminal_is_tidied_up_after_a_killed_child() {
    let mut rig = Rig::inheriting();
    let before = rig.settings();
    let pid = rig.run_raw("exec cat");
    signal(pid, Signal::KILL);
    rig.expect(&["Exited(137)"]);
    rig.until("\x1b[?1049l");
    rig.ask("drop");
    assert_eq!(rig.settings(), before);
}

#[test]
fn a_panic_ends_the_child_and_restores_the_terminal() {
    let mut rig = Rig::empty();
    let before = rig.settings();
    rig.start(&format!("{OWNER}; echo over; read"));
    rig.meet_owner();
    let pid = rig.run_raw(r"printf '\e[?1003h'; read");
    rig.until("\x1b[?1003h");
    assert_ne!(rig.settings(), before);
    rig.tell("panic");
    assert!(rig.until("over").contains("\x1b[?1003l"));
    assert_eq!(rig.settings(), before);
    assert!(!is_alive(pid));
}

#[test]
fn ending_signals_are_events_while_the_terminal_is_open() {
    for mut rig in [Rig::new(), Rig::inheriting()] {
        let pid = rig.run_raw("exec cat");
        for ending in [Signal::TERM, Signal::INT, Signal::QUIT] {
            signal(rig.owner, ending);
            rig.expect(&[&format!("Closed({})", ending.as_raw())]);
        }
        assert!(is_alive(pid));
        signal(rig.owner, Signal::HUP);
        rig.expect(&["Closed(1)", "Exited(129)"]);
        rig.ask("drop");
        signal(rig.owner, Signal::TERM);
        assert_eq!(rig.fatal_signal(), Some(15));
    }
}

#[test]
fn closing_the_terminal_ends_a_child_that_ignores_it() {
    for mut rig in [Rig::new(), Rig::inheriting()] {
        rig.run(STUBBORN);
        rig.until("set");
        rig.close_terminal();
        // The system sends SIGCONT with SIGHUP, and either may be handled first.
        let mut events = std::iter::repeat_with(|| rig.event());
        assert_eq!(events.find(|event| event != "Continued").unwrap(), "Closed(1)");
        assert_eq!(rig.exit_code(), 137);
        assert!(rig.path("hung-up").exists());
    }
}

#[test]
fn killing_the_owner_ends_a_child_that_ignores_it() {
    for variable in ["", "INHERIT=1"] {
        let mut rig = Rig::with(&format!("{variable} {OWNER}; read"));
        let pid = rig.run(STUBBORN);
        let leader = parent(pid);
        rig.until("set");
        signal(rig.owner, Signal::KILL);
        await_end(pid);
        await_end(leader);
        assert!(rig.path("hung-up").exists());
    }
}

#[test]
fn killing_the_owner_switches_modes_off_and_ends_the_program_behind_a_wrapper() {
    let mut rig = Rig::with(&format!("{OWNER}; read"));
    rig.run_raw("(trap '' HUP; echo $BASHPID.; exec sleep 100); true");
    let program = rig.until(".").parse().unwrap();
    signal(rig.owner, Signal::KILL);
    rig.until("\x1b[?1003l");
    await_end(program);
}

#[test]
fn killing_the_session_leader_ends_the_child() {
    let mut rig = Rig::new();
    let pid = rig.run(STUBBORN);
    rig.until("set");
    signal(parent(pid), Signal::KILL);
    rig.expect(&["Exited(137)"]);
    await_end(pid);
}

#[test]
fn the_program_behind_a_wrapper_has_time_and_its_terminal_to_finish() {
    let mut rig = Rig::new();
    // `/dev/tty` is lost with the session's leader, which on macOS takes the descriptors too.
    let finish = "sleep .3; printf bye >/dev/tty && touch saved; exit";
    rig.run_raw(&format!("(trap '{finish}' TERM; printf set; sleep 100 & wait); true"));
    rig.until("set");
    rig.ask("terminate");
    rig.expect(&["Exited(143)"]);
    assert!(rig.path("saved").exists());
}

#[test]
fn kill_tree_finds_other_sessions_and_orphans_and_spares_what_it_is_told_to() {
    let mut rig = Rig::new();
    rig.run_raw(concat!(
        "trap '' TERM HUP; setsid sleep 100 & echo $!; (sleep 100 & echo $!);",
        "setsid bash -c 'sleep 100 & echo $!; echo $$.; wait' daemon & wait",
    ));
    let pids: Vec<i32> = rig.until(".").lines().map(|pid| pid.parse().unwrap()).collect();
    let [own_session, orphan, worker, daemon] = pids[..] else { panic!("{pids:?}") };
    rig.ask("terminate");
    rig.ask("kill daemon");
    rig.expect(&["Exited(137)"]);
    await_end(own_session);
    await_end(orphan);
    assert!(is_alive(worker) && is_alive(daemon));
    signal(worker, Signal::KILL);
    eventually("the daemon follows", || !is_alive(daemon));
}
