//! `cargo xtask soak`

use anyhow::Result;

use crate::tools;
use crate::workspace::{Run, cargo};

/// The test binaries that try every case, not a seeded few, when `SWITCHCTL_SOAK` is set.
const AREAS: [&str; 3] = ["compare", "faults", "soak"];

pub(crate) fn run(args: &[String]) -> Result<()> {
    if cfg!(target_os = "linux") {
        tools::fetch_claude()?;
        tools::fetch_clients()?;
    }
    let seed = std::env::var("SWITCHCTL_SEED").unwrap_or_else(|_| std::process::id().to_string());
    println!("SWITCHCTL_SEED={seed}");
    let mut test = cargo("test");
    test.args(["--locked", "--no-fail-fast", "--package", "switchctl"]);
    test.args(AREAS.iter().flat_map(|area| ["--test", area])).args(args);
    // Each test prints how much it tried.
    test.env("RUST_TEST_NOCAPTURE", "1").env("SWITCHCTL_TOOLS", tools::dir());
    test.env("SWITCHCTL_SOAK", "1").env("SWITCHCTL_SEED", seed).run()
}
