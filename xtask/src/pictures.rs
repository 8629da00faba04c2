//! `cargo xtask pictures`

use anyhow::{Result, ensure};

use crate::demo;
use crate::workspace::{Run, root};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`pictures` takes no arguments");
    demo::with_real_claude("pictures", &demo::build()?)?.arg(root().join("docs/images")).run()
}
