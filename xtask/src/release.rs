//! The release build that `install` and `dist` share.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{Run, cargo, rustc_print, target_dir};

pub(crate) const BINARIES: [&str; 4] = ["switchctl", "launch", "cc-guard", "cc-statusline"];

pub(crate) struct Release {
    pub(crate) host: String,
    /// A static binary starts about a third sooner, and hooks start at every prompt.
    pub(crate) is_static: bool,
}

impl Release {
    pub(crate) fn new() -> Result<Self> {
        // Some distributions keep the static C library in a package of its own.
        let libc = || Command::new("cc").arg("-print-file-name=libc.a").read();
        let is_static =
            cfg!(target_os = "linux") && libc().is_ok_and(|at| Path::new(&at).is_absolute());
        Ok(Self { host: rustc_print(&["host-tuple"])?, is_static })
    }

    /// Naming the target keeps the static flag away from procedural macros, which cannot take it.
    pub(crate) fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = cargo(subcommand);
        cargo.args(["--locked", "--target", &self.host, "--target-dir"]).arg(target_dir());
        // A new Windows lacks the DLL of MSVC's C runtime.
        if self.is_static || cfg!(target_env = "msvc") {
            let theirs = env::var("RUSTFLAGS").unwrap_or_default();
            cargo.env("RUSTFLAGS", format!("{theirs} -C target-feature=+crt-static"));
        }
        cargo
    }

    /// Builds the binaries, and returns their dir.
    pub(crate) fn build(&self) -> Result<PathBuf> {
        self.cargo("build").args(["--release", "--package=switchctl"]).run()?;
        Ok(self.dir())
    }

    pub(crate) fn dir(&self) -> PathBuf {
        target_dir().join(&self.host).join("release")
    }
}

pub(crate) fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}
