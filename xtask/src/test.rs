//! `cargo xtask test`

use anyhow::Result;

use crate::workspace::{cargo, selection};
use crate::{tally, tools, vscode};

pub(crate) fn run(args: &[String]) -> Result<()> {
    if cfg!(target_os = "linux")
        && let Err(error) = tools::fetch_claude()
            .and_then(|()| tools::fetch_clients())
            .and_then(|()| vscode::fetch_tools())
    {
        // Each test that needs it is skipped, or fails when CI=true.
        eprintln!("warning: going on without the real Claude Code, or its clients: {error:#}");
    }
    let mut test = cargo("test");
    test.args(["--locked", "--no-fail-fast"]).args(selection(args));
    tally::run(test.env("SWITCHCTL_TOOLS", tools::dir()))
}
