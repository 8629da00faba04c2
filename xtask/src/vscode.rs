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

/// Builds the extension, and returns the path of its `.vsix`.
pub(crate) fn package() -> Result<PathBuf> {
    npm_ci(&folder())?;
    npm_run(&folder(), "package")?;
    Ok(folder().join("switchctl.vsix"))
}
