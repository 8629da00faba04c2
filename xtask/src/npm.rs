//! The npm packages: one that users name, and one with the programs for each platform.
//!
//! npm takes only the optional dependency that fits the machine, so no install script is needed.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::archive::{self, Archive, VERSION, VSIX};
use crate::release::BINARIES;
use crate::workspace::{Run, installed, root};

const DESCRIPTION: &str =
    "Run several Claude Code accounts side by side and move a live conversation between them";

/// Writes the package `name` to `target/dist/npm`, and those that it depends on to `platforms` in there.
pub(crate) fn pack(name: &str, repository: &str, archives: &[Archive]) -> Result<()> {
    check_name(name)?;
    ensure!(installed("npm"), "--npm needs npm, which comes with Node.js");
    let out = archive::dir().join("npm");
    // All that is in there gets published.
    if out.exists() {
        fs_err::remove_dir_all(&out)?;
    }
    fs_err::create_dir_all(out.join("platforms"))?;

    let mut platforms = Map::new();
    for archive in archives {
        let platform = pack_platform(name, repository, archive, &out.join("platforms"))?;
        platforms.insert(platform, VERSION.into());
    }

    let stage = tempfile::tempdir()?;
    fs_err::write(stage.path().join("switchctl.js"), include_str!("../npm/switchctl.js"))?;
    let readme = include_str!("../npm/README.md");
    let readme = readme.replace("{{package}}", name).replace("{{repository}}", repository);
    fs_err::write(stage.path().join("README.md"), readme)?;
    let manifest = json!({
        "name": name,
        "description": DESCRIPTION,
        "keywords": ["claude", "claude-code", "accounts", "cli"],
        "bin": {"switchctl": "switchctl.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": platforms,
    });
    pack_dir(stage.path(), manifest, repository, &out)
}

/// Returns the package's name, which `switchctl.js` works out in the same way.
fn pack_platform(name: &str, repository: &str, archive: &Archive, out: &Path) -> Result<String> {
    let cpu = if archive.target.starts_with("aarch64") { "arm64" } else { "x64" };
    let (os, cpus, suffix) = if archive.is_for_windows() {
        // Windows on Arm runs x86-64 programs.
        ("win32", vec![cpu, "arm64"], ".exe")
    } else {
        (if archive.target.ends_with("darwin") { "darwin" } else { "linux" }, vec![cpu], "")
    };
    let (scratch, stage) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let unpacked = archive.unpack(scratch.path())?;
    for file in BINARIES.map(|it| format!("{it}{suffix}")).into_iter().chain([VSIX.into()]) {
        fs_err::rename(unpacked.join(&file), stage.path().join(&file))?;
    }
    let platform = format!("{name}-{os}-{cpu}");
    let manifest = json!({
        "name": platform,
        "description": format!("The programs of {name} for {os} on {cpu}. Install {name} itself."),
        "os": [os],
        "cpu": cpus,
        // Yarn would leave them in a zip, where they cannot run.
        "preferUnplugged": true,
    });
    pack_dir(stage.path(), manifest, repository, out)?;
    Ok(platform)
}

/// Adds what all the packages have in common to `dir` and `manifest`, and packs them.
fn pack_dir(dir: &Path, mut manifest: Value, repository: &str, out: &Path) -> Result<()> {
    manifest["version"] = VERSION.into();
    manifest["license"] = env!("CARGO_PKG_LICENSE").into();
    manifest["homepage"] = repository.into();
    manifest["repository"] = json!({"type": "git", "url": format!("git+{repository}.git")});
    fs_err::write(dir.join("package.json"), format!("{manifest:#}\n"))?;
    for file in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs_err::copy(root().join(file), dir.join(file))?;
    }
    let mut npm = Command::new("npm");
    npm.args(["pack", "--offline", "--no-update-notifier", "--loglevel=error"]);
    npm.arg("--pack-destination").arg(out).current_dir(dir).read().map(drop)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
        word.starts_with(is_plain) && word.chars().all(|it| is_plain(it) || "-._".contains(it))
    };
    let scoped = name.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    ensure!(
        scoped.map_or(is_word(name), |(scope, rest)| is_word(scope) && is_word(rest)),
        "`{name}` is not a name for npm; give it as NAME or @SCOPE/NAME, in lower case"
    );
    Ok(())
}
