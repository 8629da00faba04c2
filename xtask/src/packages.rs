//! `cargo xtask packages`

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::demo;
use crate::release::BINARIES;
use crate::workspace::{Run, cargo, root};

/// Installs from a clone in both ways, deletes the clone and its build, and then has each set of
/// binaries move a conversation in the real Claude Code.
pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`packages` takes no arguments");
    ensure!(cfg!(target_os = "linux"), "this check runs on Linux only");
    let scratch = tempfile::tempdir()?;
    let [clone, from_git, unpacked] =
        ["clone", "git", "archive"].map(|dir| scratch.path().join(dir));
    Command::new("git").args(["clone", "--quiet"]).arg(root()).arg(&clone).run()?;
    let in_clone = |subcommand| {
        let mut cargo = cargo(subcommand);
        cargo.current_dir(&clone).env("CARGO_TARGET_DIR", clone.join("target"));
        cargo
    };

    in_clone("package").args(["--workspace", "--locked"]).run()?;

    in_clone("install")
        .args(["--locked", "--git", &format!("file://{}", clone.display()), "switchctl", "--root"])
        .arg(&from_git)
        .current_dir(scratch.path())
        .run()?;

    let archive = in_clone("xtask").arg("dist").read()?;
    let dist = Path::new(&archive).parent().context("`dist` named no archive")?;
    Command::new("sha256sum")
        .arg("--check")
        .arg(format!("{archive}.sha256"))
        .current_dir(dist)
        .run()?;
    fs_err::create_dir(&unpacked)?;
    Command::new("tar")
        .args(["--strip-components=1", "-xf", &archive])
        .current_dir(&unpacked)
        .run()?;
    for binary in BINARIES {
        let headers =
            Command::new("readelf").arg("--program-headers").arg(unpacked.join(binary)).read()?;
        ensure!(!headers.contains("INTERP"), "{binary} in the archive is not static");
    }

    fs_err::remove_dir_all(&clone)?;
    let installed = fs_err::read_dir(from_git.join("bin"))?.count();
    ensure!(installed == BINARIES.len(), "`cargo install` brought {installed} binaries");
    demo::play(&from_git.join("bin"), true).context("the binaries from `cargo install`")?;
    demo::play(&unpacked, true).context("the binaries from the archive")
}
