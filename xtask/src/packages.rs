//! `cargo xtask packages`

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::archive::{VERSION, VSIX};
use crate::loopback::Server;
use crate::release::BINARIES;
use crate::workspace::{Run, cargo, root};
use crate::{demo, options};

/// Only the loopback registry has it.
const NPM_NAME: &str = "@example/switchctl";

/// `cargo package` takes these in spite of their `publish = false`, and fails on the test kit's path.
const UNPUBLISHED: [&str; 3] = ["switch-devtools", "switch-testkit", "xtask"];

/// Installs in every way, deletes the source and its build, and then has each installation move a
/// conversation in the real Claude Code.
pub(crate) fn run(args: &[String]) -> Result<()> {
    let [binaries] = options::parse(args, ["--binaries"])?;
    ensure!(cfg!(target_os = "linux"), "this check runs on Linux only");
    let scratch = tempfile::tempdir()?;
    let server = Server::bind()?;
    let url = server.url.clone();
    let dist = match binaries {
        Some(dir) => release_binaries(dir, scratch.path(), &url)?,
        None => release_last_commit(scratch.path(), &url)?,
    };
    server.publish(&dist)?;

    // Each line deletes what it installed, so that only setup's copies are left to do the switch.
    demo::check_after(&format!(
        "curl -fsSL {url}/releases/download/v{VERSION}/install.sh | sh -s -- work \
         && cd ~/.local/share && test -s switchctl/{VSIX} && rm -r switchctl"
    ))
    .context("the shell installer")?;
    demo::check_after(&format!(
        "export npm_config_registry={url} npm_config_prefix=~/npm \
         && npm install --global --ignore-scripts {NPM_NAME} && ~/npm/bin/switchctl setup work \
         && find ~/npm -name {VSIX} | grep -q . && rm -r ~/npm"
    ))
    .context("the npm package")
}

/// Makes a release of binaries that are already built, and returns its dir.
fn release_binaries(dir: &str, scratch: &Path, url: &str) -> Result<PathBuf> {
    let program = env::current_exe()?;
    let xtask = || {
        let mut xtask = Command::new(&program);
        xtask.env("CARGO_TARGET_DIR", scratch);
        xtask
    };
    xtask().args(["dist", "--binaries", dir]).run()?;
    write_installers(xtask(), url)?;
    Ok(scratch.join("dist"))
}

/// Makes a release of a clone, and returns its dir. It also checks the ways that need no installer.
fn release_last_commit(scratch: &Path, url: &str) -> Result<PathBuf> {
    let [clone, from_git, dist, unpacked] =
        ["clone", "git", "dist", "archive"].map(|dir| scratch.join(dir));
    Command::new("git").args(["clone", "--quiet"]).arg(root()).arg(&clone).run()?;
    let in_clone = |subcommand| {
        let mut cargo = cargo(subcommand);
        cargo.current_dir(&clone).env("CARGO_TARGET_DIR", clone.join("target"));
        cargo
    };

    let unpublished = UNPUBLISHED.map(|name| format!("--exclude={name}"));
    in_clone("package").args(["--workspace", "--locked"]).args(unpublished).run()?;
    // A release build takes minutes, and `dist` makes one of the same source.
    in_clone("install")
        .args(["--debug", "--locked", "--git", &format!("file://{}", clone.display())])
        .args(["switchctl", "--root"])
        .arg(&from_git)
        .current_dir(scratch)
        .run()?;
    let archive = in_clone("xtask").arg("dist").read()?;
    unpack_by_hand(&archive, &unpacked)?;
    write_installers(in_clone("xtask"), url)?;
    fs_err::rename(clone.join("target/dist"), &dist)?;
    fs_err::remove_dir_all(&clone)?;

    let installed = fs_err::read_dir(from_git.join("bin"))?.count();
    ensure!(installed == BINARIES.len(), "`cargo install` brought {installed} binaries");
    demo::play(&from_git.join("bin"), true).context("the binaries from `cargo install`")?;
    demo::play(&unpacked, true).context("the binaries from the archive")?;
    Ok(dist)
}

fn write_installers(mut xtask: Command, url: &str) -> Result<()> {
    xtask.args(["installers", "--repository", url, "--npm", NPM_NAME]).run()
}

/// Checks and unpacks the archive with a user's tools, and sees that its binaries are static.
fn unpack_by_hand(archive: &str, into: &Path) -> Result<()> {
    let dist = Path::new(archive).parent().context("`dist` named no archive")?;
    Command::new("sha256sum")
        .arg("--check")
        .arg(format!("{archive}.sha256"))
        .current_dir(dist)
        .run()?;
    fs_err::create_dir(into)?;
    Command::new("tar").args(["--strip-components=1", "-xf", archive]).current_dir(into).run()?;
    for binary in BINARIES {
        let headers =
            Command::new("readelf").arg("--program-headers").arg(into.join(binary)).read()?;
        ensure!(!headers.contains("INTERP"), "{binary} in the archive is not static");
    }
    Ok(())
}
