//! `cargo xtask vscode`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::tools::{npm_ci, npm_run};
use crate::workspace::root;

fn folder() -> PathBuf {
    root().join("bins/vscode")
}

/// Prints the path of the `.vsix` last.
pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`vscode` takes no arguments");
    let package = package()?;
    npm_run(&folder(), "check")?;
    println!("{}", package.display());
    Ok(())
}

/// Fetches what builds the extension and drives it in its test.
pub(crate) fn fetch_tools() -> Result<()> {
    npm_ci(&folder())
}

/// Builds the extension, and returns the path of its `.vsix`.
pub(crate) fn package() -> Result<PathBuf> {
    fetch_tools()?;
    npm_run(&folder(), "package")?;
    Ok(folder().join("switchctl.vsix"))
}

/// Setup compares the installed extension's version with its own.
#[test]
fn the_extension_has_the_version_of_the_workspace() {
    let version = concat!("\"version\": \"", env!("CARGO_PKG_VERSION"), "\"");
    assert!(include_str!("../../bins/vscode/package.json").contains(version));
}
