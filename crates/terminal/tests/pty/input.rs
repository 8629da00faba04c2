//! Keys reach the right child, whole and in order, and the owner hears of each.

use std::io::Write;
use std::thread;

use crate::rig::{OWNER, RAW, Rig};

#[test]
fn keys_are_reported_and_replies_only_forwarded() {
    let mut rig = Rig::new();
    rig.run_raw("cat");
    let input = "é\x1b[?62;4c\x1b[I\x1b[<0;3;4M\x1b[200~a\rb\x1b[201~\x1b[13;2u\x03\x1b";
    rig.press(input);
    rig.expect(&["Key(Char('é'))", r#"Key(Paste("a\rb"))"#, "Key(NewLine)", "Key(Ctrl('c'))"]);
    rig.expect(&["Key(Escape)"]);
    assert_eq!(rig.until(input), "");
}

#[test]
fn a_line_mode_child_reads_a_line_and_is_cancelled_by_ctrl_c() {
    for mut rig in [Rig::new(), Rig::inheriting()] {
        rig.run("printf code:; read code; echo got-$code; exec cat");
        rig.until("code:");
        rig.press("abx\x7fc\r");
        rig.until("got-abc");
        rig.press("\x03");
        let mut events = std::iter::repeat_with(|| rig.event());
        assert_eq!(events.find(|event| !event.starts_with("Key")).unwrap(), "Exited(130)");
        rig.run("exit 4");
        rig.expect(&["Exited(4)"]);
    }
}

#[test]
fn input_typed_before_the_start_arrives_and_is_echoed_once() {
    let mut rig = Rig::empty();
    rig.press("first\r\x04half");
    rig.until("half");
    rig.start(&format!("exec {OWNER}"));
    rig.meet_owner();
    rig.run("echo \"<$(cat)>\"; read rest; echo \"<$rest>\"");
    assert!(!rig.until("<first>").contains("first"));
    rig.press("way\r");
    assert_eq!(rig.until("<halfway>"), "\r\nway\r\n");
    rig.expect(&["Key(Char('f'))"]);
}

#[test]
fn keys_typed_between_children_wait_unechoed_and_old_replies_are_dropped() {
    let mut rig = Rig::new();
    rig.run("printf end");
    rig.expect(&["Exited(0)"]);
    rig.until("end");
    let input = "a\x1b[?1;2cb\r\x1b]11;rgb:0";
    rig.press(input);
    rig.await_queued(input.len());
    rig.ask("print mark");
    assert_eq!(rig.until("mark"), "\r\n");
    rig.ask("fail /no/such");
    rig.run("read line; printf '<%q>' \"$line\"");
    rig.expect(&["Key(Char('a'))", "Key(Char('b'))", "Key(Enter)"]);
    rig.until("<ab>");
}

#[test]
fn keys_typed_after_the_last_child_go_to_the_shell() {
    let mut rig = Rig::with(&format!("{OWNER}; echo \"<$(head -c2)>\""));
    rig.run("true");
    rig.expect(&["Exited(0)"]);
    rig.press("ls");
    rig.await_queued(2);
    rig.tell("quit");
    rig.until("<ls>");
}

#[test]
fn held_keys_follow_what_the_owner_types_while_replies_pass() {
    let mut rig = Rig::new();
    rig.run_raw("cat");
    rig.press("a");
    rig.until("a");
    assert_eq!(rig.ask("hold"), "1");
    rig.press("b\x1b[5;1Rc");
    rig.expect(&["Key(Char('a'))", "KeyHeld", "KeyHeld"]);
    assert_eq!(rig.until("\x1b[5;1R"), "");
    rig.ask("write ours");
    rig.ask("release");
    rig.expect(&["Key(Char('b'))", "Key(Char('c'))"]);
    assert_eq!(rig.until("oursbc"), "");
    assert_eq!(rig.ask("hold"), "3");
}

#[test]
fn a_long_held_paste_survives_into_a_child_that_starts_in_line_mode() {
    let mut rig = Rig::new();
    rig.run_raw("cat");
    rig.ask("hold");
    let paste = format!("\x1b[200~{}\x1b[201~", "0123456789".repeat(2000));
    rig.press(&paste);
    rig.expect(&["KeyHeld"]);
    rig.ask("terminate");
    rig.expect(&["Exited(143)"]);
    rig.ask("release");
    rig.run(&format!("sleep .1; {RAW}; cat"));
    rig.until(&paste);
}

#[test]
fn a_child_that_stops_reading_blocks_nothing_and_loses_nothing() {
    let mut rig = Rig::new();
    rig.run_raw("until [ -e go ]; do sleep .05; done; head -c 1400012 | tr -s ox");
    rig.ask(&format!("write {}", "o".repeat(1_000_000)));
    let mut keyboard = rig.keyboard();
    let paste = format!("\x1b[200~{}\x1b[201~", "x".repeat(400_000));
    let typist = thread::spawn(move || keyboard.write_all(paste.as_bytes()).unwrap());
    rig.ask("notify awake");
    rig.until("awake\x07");
    fs_err::write(rig.path("go"), "").unwrap();
    assert_eq!(rig.exit_code(), 0);
    assert_eq!(rig.until("o\x1b[200~x\x1b[201~"), "");
    typist.join().unwrap();
}
