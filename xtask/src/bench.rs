//! `cargo xtask bench`

use anyhow::{Result, ensure};

use crate::release::Release;
use crate::workspace::{Run, cargo};
use crate::{demo, tools};

/// The fastest other statusline that we know of.
const PEER: &str = "@cometix/ccline-linux-x64@1.1.2";

pub(crate) fn run(args: &[String]) -> Result<()> {
    if let Some((_, rest)) = args.split_first().filter(|(first, _)| *first == "policy") {
        return policy(rest);
    }
    let is_supported = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    ensure!(is_supported, "the benchmarks run on x86-64 Linux only");
    let peer = tools::fetch_from_npm(PEER, "ccline-1.1.2", "ccline")?;
    let bins = Release::new()?.build()?;
    demo::with_real_claude("bench", &bins)?.arg(peer).args(args).run()
}

/// The simulation starts no program, so only it and the rule are optimised.
fn policy(args: &[String]) -> Result<()> {
    let mut cargo = cargo("run");
    for package in ["switch-devtools", "switch-usage"] {
        cargo.arg("--config").arg(format!("profile.dev.package.{package}.opt-level=2"));
    }
    cargo
        .args(["--quiet", "--package", "switch-devtools", "--bin", "policy", "--"])
        .args(args)
        .run()
}
