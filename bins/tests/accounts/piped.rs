//! What comes through a pipe is on disk only while the `claude` that was given it runs.

use switch_testkit::{Home, Screen, Signal, eventually, home, signal};

use crate::support::{holds, leave, talk, two};

fn is_on_disk(home: &Home) -> bool {
    holds(home, ".claude-switch", "hunter2")
}

#[track_caller]
fn wait_until_gone(home: &Home) {
    let copies = home.join(".claude-switch/requests/piped");
    eventually("the copies are gone", || copies.read_dir().unwrap().count() == 0);
    assert!(!is_on_disk(home));
}

fn start_with_secrets(home: &Home) -> Screen {
    let line =
        r#"exec claude-work --mcp-config <(echo hunter2) --settings <(echo '{"a": "hunter2"}')"#;
    let screen = home.command("bash").args(["-c", line]).screen();
    talk(&screen, "work", "hello");
    screen
}

#[test]
fn it_lasts_through_a_switch_and_goes_at_the_exit() {
    let home = two();
    let screen = start_with_secrets(&home);
    screen.type_line("/switch personal");
    screen.wait_for("Claude Code (fake) on personal");
    let call = home.wait_for_call(|call| call.option("--resume").is_some());
    let copy = call.args.iter().find_map(|arg| arg.strip_prefix("--mcp-config=")).unwrap();
    assert_eq!(home.read(copy), "hunter2\n");
    assert_eq!(home.read_json(call.option("--settings").unwrap())["a"], "hunter2");
    leave(&screen);
    assert!(!is_on_disk(&home));
}

#[test]
fn it_goes_when_the_launcher_is_killed() {
    let home = two();
    let screen = start_with_secrets(&home);
    assert!(is_on_disk(&home));
    signal(screen.pid(), Signal::Kill);
    wait_until_gone(&home);
}

#[test]
fn it_reaches_a_claude_that_takes_our_place_and_goes_after_that() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.set_up(&["personal"]);
    let print = home.command("claude-personal").args(["-p", "hello", "--settings", "/dev/stdin"]);
    print.stdin(r#"{"model": "hunter2"}"#).run().ok();
    assert_eq!(home.mock().turns()[0].model(), "hunter2");
    wait_until_gone(&home);
}
