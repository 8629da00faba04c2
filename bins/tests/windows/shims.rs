//! The `claude` and `claude-NAME` commands.

use serde_json::json;
use switch_testkit::{Home, Output, home};

fn home() -> Home {
    let mut home = home!().set_up_unlinked();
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
    assert!(!home.exists(".claude-switch/bin/claude-personal.exe"));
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

#[test]
fn any_prompt_reaches_the_program_behind_npms_shim() {
    let home = home();
    let package = home.mkdir(home.root().join(r"bin\node_modules\@anthropic-ai\claude-code\bin"));
    fs_err::rename(home.claude_path(), package.join("claude.exe")).unwrap();
    let call = r#""%dp0%\node_modules\@anthropic-ai\claude-code\bin\claude.exe"   %*"#;
    let shim = format!("@ECHO off\r\nSET dp0=%~dp0\r\n{call}\r\n");
    home.write(home.root().join("bin/claude.cmd"), shim);
    let prompt = "two\nlines & \"100%PATH%\" ^";
    let command = home.command(home.join(".claude-switch/bin/claude-personal.exe"));
    let run = command.args(["-p", prompt]).run().ok().json();
    assert_eq!(run["account"], "personal");
    assert_eq!(run["args"].as_array().unwrap().last().unwrap(), prompt);
}

#[test]
fn the_batch_files_of_the_first_release_give_way_and_those_in_a_named_dir_work() {
    let home = home();
    let old = ".claude-switch/bin/claude-personal.cmd";
    home.write(old, "@echo off\r\nrem Written by `switchctl setup`, which replaces it.\r\n");
    let shims = home.mkdir("shims");
    home.switchctl(["setup", "--yes", "--profile", &format!("cmd={shims}")]).ok();
    assert!(!home.exists(old));
    let line = format!(r#""{shims}\claude-personal.cmd" -p hi"#);
    assert_eq!(cmd(&home, &line).ok().json()["account"], "personal");
}

#[test]
fn a_command_finds_a_moved_state_dir_without_the_variable() {
    let mut home = home!();
    home.set_env("CLAUDE_SWITCH_HOME", home.join("state"));
    let home = home.set_up_unlinked();
    let command = home.command(home.join("state/bin/claude-personal.exe")).arg("-p");
    assert_eq!(command.env_remove("CLAUDE_SWITCH_HOME").run().ok().json()["account"], "personal");
}
