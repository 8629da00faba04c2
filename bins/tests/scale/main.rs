//! Work grows no faster than its job. These tests count it, and time nothing.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod asking;
mod files;
mod launcher;

use switch_testkit::{Home, home};

/// A home with `count` accounts that share, the usage manager on, and `work` as the default.
fn with_accounts(count: usize) -> Home {
    let names: Vec<_> = (1..count).map(|number| format!("a{number}")).collect();
    let home = home!().set_up(&Vec::from_iter(names.iter().map(String::as_str)));
    for line in ["default work", "auto on", "list"] {
        home.switchctl(line.split(' ')).ok();
    }
    home
}

/// Their config dirs.
fn dirs(count: usize) -> Vec<String> {
    let others = (1..count).map(|number| format!(".claude-a{number}"));
    [".claude".to_owned()].into_iter().chain(others).collect()
}
