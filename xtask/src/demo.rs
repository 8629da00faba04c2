//! `cargo xtask demo`

use std::path::Path;

use anyhow::{Result, ensure};

use crate::tools;
use crate::workspace::{Run, cargo, target_dir};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty() || args == ["--check"], "`demo` takes only --check");
    cargo("build")
        .args(["--locked", "--package=switchctl", "--target-dir"])
        .arg(target_dir())
        .run()?;
    play(&target_dir().join("debug"), !args.is_empty())
}

/// Runs the demo on the binaries in `bins`. With `check` it types the lines itself.
pub(crate) fn play(bins: &Path, check: bool) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the demo runs on Linux only");
    tools::fetch_claude()?;
    let mut demo = cargo("run");
    demo.args(["--locked", "--package=switch-testkit", "--bin=demo", "--"]).arg(bins);
    demo.args(check.then_some("--check")).env("SWITCHCTL_TOOLS", tools::dir()).run()
}
