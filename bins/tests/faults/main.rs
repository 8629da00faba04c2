//! Nothing is lost or leaked: under crashes, full disks, concurrent commands and awkward files.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod concurrency;
mod crashes;
mod credentials;
mod files;
mod inject;
#[path = "../setup/python_home.rs"]
mod python_home;
mod trace;

use switch_testkit::{Home, Output, home};

const SETTINGS: &str = ".claude/settings.json";
const REGISTRY: &str = ".claude-switch/accounts.json";
const BEGIN: &str = "# >>> claude-switch >>>";

/// Runs `switchctl` with the words of `line`.
fn run(home: &Home, line: &str) -> Output {
    home.switchctl(line.split(' '))
}

/// A home with dotfiles, a login, a history and a hand-made account, before setup.
fn lived_in() -> Home {
    let home = home!();
    home.write("dotfiles/bashrc", "alias ll='ls -l'");
    home.symlink("dotfiles/bashrc", ".bashrc");
    home.write(SETTINGS, r#"{"statusLine": {"type": "command", "command": "echo mine"}}"#);
    home.sign_in(".claude", "main");
    home.trust(".claude", home.project());
    home.write(".claude/projects/a/shared.jsonl", "precious");
    home.write(".claude-work/projects/a/own.jsonl", "precious");
    home
}

/// That home after setup, with `main` and a signed-in `personal` that shares with it.
fn installed() -> Home {
    let home = lived_in();
    run(&home, "setup --yes").ok();
    run(&home, "add personal --no-login").ok();
    home.sign_in(".claude-personal", "personal");
    home
}
