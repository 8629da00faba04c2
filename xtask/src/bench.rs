//! `cargo xtask bench`

use anyhow::{Result, ensure};

use crate::release::Release;
use crate::workspace::Run;
use crate::{demo, tools};

/// The fastest other statusline that we know of.
const PEER: &str = "@cometix/ccline-linux-x64@1.1.2";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let is_supported = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    ensure!(is_supported, "the benchmarks run on x86-64 Linux only");
    let peer = tools::fetch_from_npm(PEER, "ccline-1.1.2", "ccline")?;
    let bins = Release::new()?.build()?;
    demo::with_real_claude("bench", &bins)?.arg(peer).args(args).run()
}
