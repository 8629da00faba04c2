//! `claude.cmd` and `claude-NAME.cmd`.

use serde_json::json;
use switch_testkit::{Home, Output, home};

use crate::set_up;

fn home() -> Home {
    let mut home = set_up(home!());
    home.prepend_path(".claude-switch/bin");
    home
}

/// Runs `line` as a batch file does, so that only cmd reads it.
fn cmd(home: &Home, line: &str) -> Output {
    let script = home.write(home.root().join("line.cmd"), format!("@echo off\r\n{line}\r\n"));
    home.command("cmd").args(["/d", "/c", script.as_str()]).run()
}

#[test]
fn a_shim_starts_its_account_with_the_arguments_as_typed() {
    let home = home();
    let run = cmd(&home, r#"claude-personal -p "two words" a=b,c"#).ok().json();
    assert_eq!(run["account"], "personal");
    let args = run["args"].as_array().unwrap();
    assert!(args.ends_with(&[json!("-p"), json!("two words"), json!("a=b,c")]), "{args:?}");

    home.switchctl(["default", "work"]).ok();
    assert_eq!(cmd(&home, "claude -p hi").ok().json()["account"], "work");
}

#[test]
fn claudes_exit_code_comes_through() {
    let home = home();
    cmd(&home, r#"claude -p "@exit 7""#).exits(7);
    cmd(&home, r#"claude-personal -p "@exit 7""#).exits(7);
}

#[test]
fn the_shims_follow_a_rename() {
    let home = home();
    home.switchctl(["rename", "personal", "mine"]).ok();
    assert!(!home.exists(".claude-switch/bin/claude-personal.cmd"));
    assert_eq!(cmd(&home, "claude-mine -p hi").ok().json()["account"], "personal");
}

#[test]
fn a_claude_that_npm_installed_is_found_by_its_cmd() {
    let home = home();
    let real = home.root().join("claude-code.exe");
    fs_err::rename(home.claude_path(), &real).unwrap();
    home.write(home.root().join("bin/claude"), "#!/bin/sh\n");
    home.write(home.root().join("bin/claude.cmd"), format!("@\"{real}\" %*\r\n"));
    assert_eq!(cmd(&home, "claude-personal -p hi").ok().json()["account"], "personal");
}
