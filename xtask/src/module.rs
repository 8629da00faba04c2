//! `cargo xtask mod`

use anyhow::{Result, ensure};

use crate::demo;
use crate::tools::{npm_ci, npm_run};
use crate::workspace::{Run, root};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`mod` takes no arguments");
    let folder = root().join("crates/claude/mod");
    demo::with_real_claude("mod-types", &folder)?.run()?;
    npm_ci(&folder)?;
    npm_run(&folder, "check")
}
