//! `cargo xtask demo`

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;
use crate::workspace::{Run, cargo, target_dir};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty() || args == ["--check"], "`demo` takes only --check");
    play(&build()?, !args.is_empty())
}

/// Builds the binaries for debugging, and returns their dir.
pub(crate) fn build() -> Result<PathBuf> {
    let mut build = cargo("build");
    build.args(["--locked", "--package=switchctl", "--target-dir"]).arg(target_dir()).run()?;
    Ok(target_dir().join("debug"))
}

/// Runs the demo on the binaries in `bins`. With `check` it types the lines itself.
pub(crate) fn play(bins: &Path, check: bool) -> Result<()> {
    with_real_claude("demo", bins)?.args(check.then_some("--check")).run()
}

/// Checks the demo in a home that gets switchctl from the shell line `install`, which has to end in
/// `switchctl setup work`.
pub(crate) fn check_after(install: &str) -> Result<()> {
    with_real_claude("demo", "--install")?.arg(install).run()
}

/// One of the programs in `crates/devtools`, with the pinned Claude Code and its first argument.
pub(crate) fn with_real_claude(program: &str, first: impl AsRef<OsStr>) -> Result<Command> {
    ensure!(cfg!(target_os = "linux"), "this runs on Linux only");
    tools::fetch_claude()?;
    let mut run = cargo("run");
    run.args(["--locked", "--package=switch-devtools", "--bin", program, "--"]).arg(first);
    run.env("SWITCHCTL_TOOLS", tools::dir());
    Ok(run)
}
