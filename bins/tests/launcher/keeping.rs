//! When Claude is given the keeper's shim, and what the shim does when something is wrong.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;
use switch_testkit::{Call, Home, Screen, Signal, eventually, is_running, signal};
use test_case::test_case;

use crate::rig::*;

fn started(home: &Home) -> (Screen, Call) {
    let screen = start(home, "claude");
    (screen, starts(home).pop().unwrap())
}

/// Runs `command` as the Claude of `call` would.
fn as_tool(home: &Home, call: &Call, command: &str) -> std::process::Command {
    let script = format!("eval '{command}' && pwd -P >| claude-cwd");
    let mut shell = home.command(call.var("CLAUDE_CODE_SHELL").unwrap()).into_std();
    shell.envs(&call.env).args(["-c", &script]);
    shell
}

#[test_case(&["personal"], json!({}), json!({}) => true; "usually")]
#[test_case(&[], json!({}), json!({}) => false; "one account")]
#[test_case(&["personal"], json!({"keep_commands": false}), json!({}) => false; "turned off")]
#[test_case(&["personal"], json!({"mod": false}), json!({}) => false; "no mod")]
#[test_case(&["personal"], json!({}), json!({"sandbox": {"enabled": true}}) => false; "sandbox")]
fn claude_has_the_shim(
    others: &[&str],
    launcher: serde_json::Value,
    project: serde_json::Value,
) -> bool {
    let home = fake(others);
    configure(&home, json!({"launcher": launcher}));
    home.write("project/.claude/settings.json", project.to_string());
    started(&home).1.var("CLAUDE_CODE_SHELL").is_some()
}

#[test]
fn a_command_runs_once_although_the_launcher_and_switchctl_are_gone() {
    let home = fake(&["personal"]);
    let (screen, call) = started(&home);
    screen.type_line("/exit");
    screen.wait_exit();
    assert!(!home.exists(call.var("CLAUDE_SWITCH_KEEPER").unwrap()));
    fs_err::remove_dir_all(home.join(".claude-switch/bin")).unwrap();
    let output = as_tool(&home, &call, "echo once; echo aside >&2; exit 4").output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stdout, &*output.stderr),
        (Some(4), &b"once\n"[..], &b"aside\n"[..])
    );
}

#[test]
fn a_streamed_output_passes_whole() {
    let home = fake(&["personal"]);
    let (_screen, call) = started(&home);
    let output = as_tool(&home, &call, "seq 300000").output().unwrap();
    assert!(output.stdout == String::from_iter((1..=300_000).map(|n| format!("{n}\n"))).as_bytes());
}

#[test_case(true; "the keeper")]
#[test_case(false; "the holder")]
fn nothing_is_orphaned_by_killing(keeper: bool) {
    let home = fake(&["personal"]);
    let (_screen, call) = started(&home);
    let mut holder =
        as_tool(&home, &call, "sleep 600 & echo $PPID $$ $! >~/pids; wait").spawn().unwrap();
    eventually("the pids", || home.exists("pids") && home.read("pids").ends_with('\n'));
    let pids = Vec::from_iter(home.read("pids").split_whitespace().map(|it| it.parse().unwrap()));
    let record = format!("{}/{}.job", call.var("CLAUDE_SWITCH_KEEPER").unwrap(), pids[0]);
    eventually("the record", || home.exists(&record));
    signal(if keeper { pids[0] } else { holder.id() }, Signal::Kill);
    assert_eq!(holder.wait().unwrap().signal(), Some(9));
    eventually("all to end", || !pids.iter().copied().any(is_running) && !home.exists(&record));
}
