//! `cargo xtask test`

use anyhow::Result;

use crate::workspace::{cargo, selection};
use crate::{tally, tools, vscode};

pub(crate) fn run(args: &[String]) -> Result<()> {
    if let Err(error) = fetch() {
        // Each test that needs it is skipped, or fails when CI=true.
        eprintln!("warning: going on without the real Claude Code, or its clients: {error:#}");
    }
    let mut test = cargo("test");
    test.args(["--locked", "--no-fail-fast"]);
    // Its tests would link the program that is running, which Windows does not allow.
    if cfg!(windows) && selection(args).any(|arg| arg == "--workspace") {
        test.arg("--exclude=xtask");
    }
    tally::run(test.args(selection(args)).env("SWITCHCTL_TOOLS", tools::dir()))
}

fn fetch() -> Result<()> {
    tools::fetch_claude()?;
    if cfg!(unix) {
        tools::fetch_clients()?;
    }
    if cfg!(target_os = "linux") {
        vscode::fetch_tools()?;
    }
    Ok(())
}
