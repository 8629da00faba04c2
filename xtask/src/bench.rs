//! `cargo xtask bench`

use std::process::Command;

use anyhow::{Result, ensure};

use crate::release::Release;
use crate::workspace::{Run, cargo, installed};
use crate::{demo, tools};

/// The fastest other statusline that we know of.
const PEER: &str = "@cometix/ccline-linux-x64@1.1.2";

/// What people make their reports with today.
const CCUSAGE: &str = "@ccusage/ccusage-linux-x64@20.0.24";

pub(crate) fn run(args: &[String]) -> Result<()> {
    if let Some((_, rest)) = args.split_first().filter(|(first, _)| *first == "policy") {
        return policy(rest);
    }
    let is_supported = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    ensure!(is_supported, "the benchmarks run on x86-64 Linux only");
    if let Some((_, rest)) = args.split_first().filter(|(first, _)| *first == "report") {
        return report(rest);
    }
    let peer = tools::fetch_from_npm(PEER, "ccline-1.1.2", "ccline")?;
    let bins = Release::new()?.build()?;
    demo::with_real_claude("bench", &bins)?.arg(peer).args(args).run()
}

fn report(args: &[String]) -> Result<()> {
    ensure!(installed("rg"), "`find` is measured beside ripgrep, so install that");
    // In its package the program is in a folder, and is not marked as one.
    fs_err::create_dir_all(tools::dir().join("ccusage-20.0.24/bin"))?;
    let ccusage = tools::fetch_from_npm(CCUSAGE, "ccusage-20.0.24", "bin/ccusage")?;
    Command::new("chmod").arg("+x").arg(&ccusage).run()?;
    let bins = Release::new()?.build()?;
    let mut cargo = cargo("run");
    cargo.args(["--locked", "--package=switch-devtools", "--bin=bench-report", "--"]);
    cargo.arg(bins).arg(ccusage).args(args).run()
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
