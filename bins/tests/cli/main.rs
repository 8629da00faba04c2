//! What holds for every command: help, colour, pipes, exit codes and completions.

#![cfg(test)]

#[cfg(unix)]
mod completions;
mod help;
mod slash;
#[cfg(unix)]
mod streams;
#[cfg(unix)]
mod upgrade;
#[cfg(unix)]
mod watch;

use switch_testkit::Home;

/// Sets up `work` in `~/.claude` and `personal` beside it, both signed in.
fn set_up(home: Home) -> Home {
    home.sign_in(".claude", "work");
    home.sign_in(".claude-personal", "personal");
    let personal = format!("personal={}", home.join(".claude-personal"));
    home.switchctl(["setup", "work", "--account", &personal, "--yes"]).ok();
    home
}
