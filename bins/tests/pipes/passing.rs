//! What passes through the launcher untouched, with a shell script in Claude's place.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use serde_json::json;
use switch_testkit::{Cmd, Home, Signal, eventually, home, signal};
use test_case::test_case;

use crate::rig::{Client, STREAM, managed, session, wait_exit};

fn fake() -> Home {
    managed(home!())
}

fn relaying<'a>(home: &'a Home, script: &str) -> Cmd<'a> {
    // Tests that run under `nohup` inherit an ignored SIGHUP, which no shell can trap.
    let with_signals =
        home.command("env").args(cfg!(target_os = "linux").then_some("--default-signal"));
    let wrapper = with_signals.arg(home.join(".claude-switch/libexec/process-wrapper"));
    wrapper.arg(home.script("stand-in", script)).args(STREAM)
}

fn spawn(home: &Home, script: &str) -> Child {
    let mut command = relaying(home, script).into_std();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the launcher", || session(home)["pid"] == child.id());
    child
}

#[test]
fn a_run_that_could_not_move_is_claude_itself() {
    let home = fake();
    let is_handed_over = |line: &str| {
        let mut words = line.split(' ');
        let mut child = home
            .command(words.next().unwrap())
            .args(words)
            .into_std()
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        assert!(wait_exit(&mut child).success());
        home.calls().iter().any(|call| call.pid == child.id())
    };
    assert!(!is_handed_over("claude -p hi"));
    assert!(is_handed_over("claude-work -p hi"));
    assert!(is_handed_over("switchctl exec work -- claude -p hi"));
    assert!(is_handed_over("claude -p hi --bare"));
    home.switchctl(["config", "set", "auto.enabled", "false"]).ok();
    assert!(is_handed_over("claude -p hi"));
}

#[test]
fn what_is_not_understood_passes_both_ways_and_so_does_the_exit_code() {
    let home = fake();
    let long = json!({"type": "novel", "text": "x".repeat(5 << 20)});
    let input = format!("not json\r\n\n{{ \"type\" : 7 }}\n[\"result\"]\n{long}\nno end of line");
    let output = relaying(&home, "cat; echo aside >&2; exit 7").stdin(&input).run().exits(7);
    assert!(output.stdout == input && output.stderr == "aside\n");
}

#[test_case(Signal::Term, "TERM")]
#[test_case(Signal::Hangup, "HUP")]
fn a_signal_reaches_claude_whose_last_words_and_code_come_back(sent: Signal, name: &str) {
    let home = fake();
    let script = format!("trap 'echo 2; exit 9' {name}; echo 1; read -r line");
    let mut client = Client::start(relaying(&home, &script));
    client.wait_for(|it| *it == 1);
    signal(client.child.id(), sent);
    client.wait_for(|it| *it == 2);
    assert_eq!(client.close(), Some(9));
}

#[test]
fn in_a_terminal_claude_gets_each_sigint_once_from_the_keyboard_or_from_kill() {
    let home = fake();
    let script = "n=0; trap 'n=$((n + 1)); echo got $n' INT; trap 'exit $n' TERM; echo up
        while :; do sleep 1000 >/dev/null & wait; done";
    let claude = home.script("stand-in", script);
    let screen = home.command("claude").arg("-p").env("CLAUDE_SWITCH_CLAUDE", claude).screen();
    screen.wait_for("up");
    signal(screen.pid(), Signal::Interrupt);
    screen.wait_for("got 1");
    screen.send("\x03");
    screen.wait_for("got 2");
    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 2);
}

#[test]
fn a_client_that_does_not_read_holds_claude_back_and_can_still_end_it() {
    let home = fake();
    // Far more than the pipes between them hold.
    let mut child = spawn(&home, "yes | head -c 8000000; touch written; exec yes");
    let mut output = child.stdout.take().unwrap();
    output.read_exact(&mut vec![0; 4_000_000]).unwrap();
    home.switchctl(["switch", "work"]).says("already on work");
    assert!(!home.project().join("written").exists());
    output.read_exact(&mut vec![0; 4_100_000]).unwrap();
    assert!(home.project().join("written").exists());
    signal(child.id(), Signal::Term);
    assert_eq!(wait_exit(&mut child).signal(), Some(15));
}

#[test]
fn a_claude_that_refuses_the_clients_mode_is_not_given_the_conversation() {
    let home = fake();
    let script = r#"
        case $CLAUDE_CONFIG_DIR in *personal) answer='"error","error":"no"';; *) answer='"success"';; esac
        while read -r line; do
            id=${line#*'"request_id":'}
            echo "{\"type\":\"control_response\",\"response\":{\"subtype\":$answer,\"request_id\":${id%%[,\}]*}}}"
        done"#;
    let mut client = Client::start(relaying(&home, script));
    client.request(json!({"subtype": "set_permission_mode", "mode": "plan"}));
    client.say("/switch personal");
    assert!(client.result().starts_with("back on work"), "{:?}", client.frames);
    assert_eq!(client.close(), Some(0));
}

#[test]
fn a_closed_output_is_closed_for_claude_too() {
    let home = fake();
    let mut child = spawn(&home, "read -r line; exec yes");
    child.stdout = None;
    writeln!(child.stdin.as_ref().unwrap(), "go").unwrap();
    assert_eq!(wait_exit(&mut child).signal(), Some(13));
}

#[test]
fn a_child_of_claudes_that_keeps_the_pipe_does_not_keep_the_launcher() {
    let home = fake();
    let mut child = spawn(&home, "read -r line; tail -f /dev/null & exit 3");
    writeln!(child.stdin.as_ref().unwrap(), "go").unwrap();
    assert_eq!(wait_exit(&mut child).code(), Some(3));
}

#[test]
fn killing_the_launcher_ends_claude() {
    let home = fake();
    let mut client = Client::start(relaying(&home, "echo $$; exec tail -f /dev/null >/dev/null"));
    let claude = client.wait_for(|_| true).as_u64().unwrap() as u32;
    client.child.kill().unwrap();
    eventually("Claude's end", || !switch_testkit::is_running(claude));
}
