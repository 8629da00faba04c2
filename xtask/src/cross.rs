//! `cargo xtask cross`

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::tools;
use crate::workspace::{Run, cargo, root, rustc_print, selection};

pub(crate) const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let mut failed = Vec::new();
    for target in [WINDOWS, MACOS] {
        let mut clippy = cargo_for("clippy", target)?;
        // Nothing is linked, so a dependency's C code need not be compiled.
        for tool in ["CC", "AR"] {
            clippy.env(format!("{tool}_{}", target.replace('-', "_")), "true");
        }
        clippy
            .args(["--all-targets", "--keep-going", "--target-dir"])
            .arg(tools::dir().join("cross"));
        clippy.args(selection(args)).args(["--", "--deny=warnings", &checkout_mark()]);
        if clippy.run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "clippy failed for {}", failed.join(" and "));
    Ok(())
}

/// Checkouts that share the tools dir share this build. Cargo goes by file times, and would take
/// one's results for the other's if clippy's arguments were the same.
fn checkout_mark() -> String {
    format!("--cfg=checkout_{:x}", Sha256::digest(root().as_os_str().as_encoded_bytes()))
}

/// `cargo SUBCOMMAND` for `target`. Where rustup has not added it, cargo builds its `std`.
pub(crate) fn cargo_for(subcommand: &str, target: &str) -> Result<Command> {
    let mut cargo = cargo(subcommand);
    cargo.args(["--target", target]);
    if Path::new(&rustc_print(&["target-libdir", "--target", target])?).exists() {
        return Ok(cargo);
    }
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "std");
    if !Path::new(&rustc_print(&["sysroot"])?).join("lib/rustlib/src/rust/library").exists() {
        let source = tools::fetch_rust_src()
            .with_context(|| format!("no std for {target}; run `rustup target add {target}`"))?;
        cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
    }
    Ok(cargo)
}
