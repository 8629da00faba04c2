//! `cargo xtask mod`

use std::process::Command;

use anyhow::{Result, ensure};

use crate::demo;
use crate::workspace::{Run, root};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`mod` takes no arguments");
    let folder = root().join("crates/claude/mod");
    demo::with_real_claude("mod-types", &folder)?.run()?;
    let npm = |args: &str| Command::new("npm").args(args.split(' ')).current_dir(&folder).run();
    npm("ci --ignore-scripts --no-audit --no-fund --prefer-offline --loglevel=error")?;
    npm("run check")
}
