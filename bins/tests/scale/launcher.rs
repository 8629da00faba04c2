//! What the launcher holds on to: the bytes of a long line, and processes that have ended.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;
use switch_testkit::load::{self, Writer};
use switch_testkit::{Signal, signal};

use crate::with_accounts;

#[test]
fn a_long_line_is_held_once() {
    let home = with_accounts(2);
    let text = "a line\n".repeat(1 << 20);
    let blocks = json!([{"type": "text", "text": text}]);
    let allowed = json!({"behavior": "allow", "updatedInput": {"content": text}});
    for (writer, frame) in [
        (Writer::Client, json!({"type": "user", "message": {"content": text}})),
        (Writer::Client, json!({"type": "user", "message": {"content": blocks}})),
        (Writer::Client, json!({"type": "control_response", "response": {"response": allowed}})),
        (Writer::Claude, json!({"type": "user", "message": {"content": blocks}})),
        (Writer::Claude, json!({"type": "transcript_mirror", "entries": blocks})),
        (Writer::Claude, json!({"type": "result", "result": text})),
    ] {
        let (held, length) = (load::memory_for(&home, writer, &frame), frame.to_string().len());
        assert!(held <= length * 3 / 2, "{held} for {length} of {writer:?}'s {}", frame["type"]);
    }
}

#[test]
fn as_process_1_it_leaves_no_zombie_and_ends_as_claude_does() {
    let home = with_accounts(2);
    let script = load::orphans(5, 600) + "; exit 7";
    let Some(launcher) = load::as_first_process(&home, &script) else { return };
    assert_eq!(launcher.run().exits(7).stdout, "0\n");
}

#[test]
fn as_process_1_it_passes_on_the_signal_that_stops_a_container() {
    let home = with_accounts(2);
    let script = "trap 'exit 9' TERM; echo up; read -r line";
    let Some(launcher) = load::as_first_process(&home, script) else { return };
    let mut unshare =
        launcher.into_std().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (_input, mut output) =
        (unshare.stdin.take(), BufReader::new(unshare.stdout.take().unwrap()));
    output.read_line(&mut String::new()).unwrap();
    let first = home.read(format!("/proc/{0}/task/{0}/children", unshare.id()));
    signal(first.trim().parse().unwrap(), Signal::Term);
    assert_eq!(unshare.wait().unwrap().code(), Some(9));
}

#[test]
fn as_process_1_in_a_terminal_it_switches() {
    let home = with_accounts(2);
    let Some(shell) = home.with_own_mounts("exec unshare --pid --fork --mount-proc claude") else {
        return;
    };
    let screen = shell.screen();
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("[work] heard: hello");
    screen.type_line("/switch a1");
    screen.wait_until("the next Claude", |view| view.shows("-> a1") && view.at_prompt());
    screen.type_line(&format!(
        "@run sh {}",
        home.script("orphans", &(load::orphans(3, 600) + " zombies"))
    ));
    screen.wait_for("0 zombies");
    screen.wait_for_prompt();
    screen.type_line("@exit 5");
    assert_eq!(screen.wait_exit(), 5);
}
