//! What differs on Windows. It runs there, and under wine through `cargo xtask wine`.

#![cfg(test)]
#![cfg(windows)]

mod exec;
mod junctions;
mod panel;
mod real;
mod setup;
mod shims;
mod switch;
#[path = "../cli/upgrade/newer.rs"]
mod upgrade;

use switch_testkit::Home;

const PROFILE: &str = "Documents/profile.ps1";

/// Named, since a home has no PowerShell to ask.
fn profile(home: &Home) -> String {
    format!("powershell={}", home.join(PROFILE))
}
