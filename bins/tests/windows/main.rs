//! What differs on Windows. It runs there, and under wine through `cargo xtask wine`.

#![cfg(test)]
#![cfg(windows)]

mod exec;
mod junctions;
mod panel;
mod setup;
mod shims;
mod switch;
#[path = "../cli/upgrade/newer.rs"]
mod upgrade;

use switch_testkit::Home;

/// Sets up `work` in `~/.claude` and `personal` beside it. They share nothing: wine has no links.
fn set_up(home: Home) -> Home {
    home.sign_in(".claude", "work");
    home.sign_in(".claude-personal", "personal");
    let personal = format!("personal={}", home.join(".claude-personal"));
    home.switchctl([
        "setup",
        "work",
        "--account",
        &personal,
        "--yes",
        "--profile",
        &profile(&home),
    ])
    .ok();
    home
}

const PROFILE: &str = "Documents/profile.ps1";

/// Named, since a home has no PowerShell to ask.
fn profile(home: &Home) -> String {
    format!("powershell={}", home.join(PROFILE))
}
