//! The installers and the npm packages, on a release whose programs are small scripts.
//!
//! `cargo xtask packages` tries them on the real programs.

#![cfg(test)]
#![cfg(unix)]

#[path = "../../src/loopback.rs"]
mod loopback;
mod npm;
mod powershell;
mod release;
mod shell;
mod tasks;
