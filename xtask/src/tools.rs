//! What the tasks fetch. The test kit looks in the same dir.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workspace::{Run, installed, root};

pub(crate) const CLAUDE_PACKAGE: &str = "@anthropic-ai/claude-code";

pub(crate) fn dir() -> PathBuf {
    root().join(env::var_os("SWITCHCTL_TOOLS").unwrap_or_else(|| "target/tools".into()))
}

/// Fetches the pinned Claude Code, unless it is there.
pub(crate) fn fetch_claude() -> Result<()> {
    let version = fs_err::read_to_string(root().join("crates/testkit/claude-version"))?;
    fetch_claude_version(version.trim())
}

/// Fetches this version of Claude Code, unless it is there.
pub(crate) fn fetch_claude_version(version: &str) -> Result<()> {
    let package = format!("{CLAUDE_PACKAGE}@{version}");
    fetch_from_npm(&package, &format!("claude-{version}"), "claude").map(drop)
}

/// The native `program` of a scoped npm package, kept in `folder`. None of the package's scripts run.
pub(crate) fn fetch_from_npm(package: &str, folder: &str, program: &str) -> Result<PathBuf> {
    let place = dir().join(folder);
    let path = place.join(program);
    if path.exists() {
        return Ok(path);
    }
    ensure!(installed("npm"), "fetching {package} needs npm, which comes with Node.js");
    eprintln!("Fetching {package} into {}", place.display());
    fs_err::create_dir_all(&place)?;
    let scratch = tempfile::tempdir_in(&place)?;
    Command::new("npm")
        .args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
            "--prefix",
        ])
        .arg(scratch.path())
        .arg(package)
        .run()?;
    // The binary is in a package of its own per platform. Where npm takes both, glibc's sorts first.
    let scope = package.split('/').next().unwrap_or_default();
    let packages = fs_err::read_dir(scratch.path().join("node_modules").join(scope))?.flatten();
    let binary =
        packages.map(|package| package.path().join(program)).filter(|path| path.is_file()).min();
    let binary = binary.with_context(|| format!("npm brought no `{program}` for this machine"))?;
    fs_err::rename(binary, &path)?;
    Ok(path)
}

/// The standard library's source for this compiler, from conda-forge.
pub(crate) fn fetch_rust_src() -> Result<PathBuf> {
    let banner = Command::new("rustc").arg("--version").read()?;
    let version = banner.split(' ').nth(1).context("rustc gave no version")?;
    let place = dir().join(format!("rust-src-{version}"));
    let library = place.join("lib/rustlib/src/rust/library");
    if !library.exists() {
        Command::new("micromamba")
            .args(["create", "--quiet", "--yes", "--no-deps", "--channel=conda-forge", "--prefix"])
            .arg(&place)
            .arg(format!("rust-src={version}"))
            .run()?;
    }
    Ok(library)
}
