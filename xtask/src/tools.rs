//! What the tasks fetch. The test kit looks in the same dir.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace::{Run, installed, root};

pub(crate) const CLAUDE_PACKAGE: &str = "@anthropic-ai/claude-code";

pub(crate) fn dir() -> PathBuf {
    root().join(env::var_os("SWITCHCTL_TOOLS").unwrap_or_else(|| "target/tools".into()))
}

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// The PowerShell that runs under wine.
const POWERSHELL: &str = "7.5.4";

fn pinned_claude() -> Result<String> {
    Ok(fs_err::read_to_string(root().join("crates/testkit/claude-version"))?.trim().to_owned())
}

/// Fetches the pinned Claude Code, unless it is there.
pub(crate) fn fetch_claude() -> Result<()> {
    fetch_claude_version(&pinned_claude()?)
}

/// Fetches this version of Claude Code, unless it is there.
pub(crate) fn fetch_claude_version(version: &str) -> Result<()> {
    let (package, program) = (format!("{CLAUDE_PACKAGE}@{version}"), format!("claude{EXE_SUFFIX}"));
    fetch_from_npm(&package, &format!("claude-{version}"), &program).map(drop)
}

/// Fetches the pinned Claude Code's build for Windows, on another system.
pub(crate) fn fetch_claude_for_windows() -> Result<()> {
    let version = pinned_claude()?;
    let (package, folder) = (format!("{CLAUDE_PACKAGE}@{version}"), format!("claude-{version}"));
    fetch_binary(&package, &folder, "claude.exe", &["--os=win32", "--cpu=x64"]).map(drop)
}

/// Fetches PowerShell for Windows from conda-forge, and returns the dir of `pwsh.exe`.
pub(crate) fn fetch_powershell_for_windows() -> Result<PathBuf> {
    let place = dir().join(format!("powershell-win-64-{POWERSHELL}"));
    let programs = place.join("powershell");
    if !programs.join("pwsh.exe").exists() {
        conda_create(&place, &format!("powershell={POWERSHELL}")).arg("--platform=win-64").run()?;
    }
    Ok(programs)
}

/// Fetches the pinned programs that drive Claude Code, without the copies of it that they bring.
pub(crate) fn fetch_clients() -> Result<()> {
    for line in fs_err::read_to_string(root().join("crates/testkit/clients"))?.lines() {
        let [registry, package, version] = Vec::from_iter(line.split(' '))[..] else {
            bail!("`{line}` is not a registry, a package and a version");
        };
        fetch_client(registry, package, version)?;
    }
    Ok(())
}

/// Fetches one such program, unless it is there, and gives its folder.
pub(crate) fn fetch_client(registry: &str, package: &str, version: &str) -> Result<PathBuf> {
    let name = package.rsplit('/').next().unwrap_or(package);
    let place = dir().join(format!("{registry}-{name}-{version}"));
    if place.exists() {
        return Ok(place);
    }
    eprintln!("Fetching {package} into {}", place.display());
    fs_err::create_dir_all(dir())?;
    let scratch = tempfile::tempdir_in(dir())?;
    let fetched = scratch.path().join(name);
    match registry {
        // Claude Code is among the optional packages.
        "npm" => npm_install(&fetched)
            .arg("--omit=optional")
            .arg(format!("{package}@{version}"))
            .run()?,
        _ => pip_install(&fetched, &format!("{package}=={version}"))?,
    }
    fs_err::rename(fetched, &place)?;
    Ok(place)
}

/// Installs what the lock file in `folder` names, unless that was done since it last changed.
pub(crate) fn npm_ci(folder: &Path) -> Result<()> {
    let changed = |file| folder.join(file).metadata().and_then(|it| it.modified()).ok();
    if changed("node_modules/.package-lock.json") > changed("package-lock.json") {
        return Ok(());
    }
    let options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"];
    npm(folder).arg("ci").args(options).run()
}

/// Runs a script of the package in `folder`.
pub(crate) fn npm_run(folder: &Path, script: &str) -> Result<()> {
    npm(folder).args(["run", script]).run()
}

/// It prints to stderr, which leaves stdout to a task's result.
fn npm(folder: &Path) -> Command {
    let mut npm = Command::new(NPM);
    npm.arg("--loglevel=error").current_dir(folder).stdout(std::io::stderr());
    npm
}

fn npm_install(prefix: &Path) -> Command {
    let mut npm = Command::new(NPM);
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
    npm.arg("--prefix").arg(prefix);
    npm
}

fn pip_install(environment: &Path, requirement: &str) -> Result<()> {
    Command::new("python3").args(["-m", "venv"]).arg(environment).run()?;
    let python = || Command::new(environment.join("bin/python"));
    let install =
        ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"];
    python().args(install).arg(requirement).run()?;
    let packages = python().args(["-c", "import site; print(site.getsitepackages()[0])"]).read()?;
    let bundled = Path::new(packages.trim()).join("claude_agent_sdk/_bundled");
    if bundled.exists() {
        fs_err::remove_dir_all(bundled)?;
    }
    Ok(())
}

/// The native `program` of a scoped npm package, kept in `folder`. None of the package's scripts run.
pub(crate) fn fetch_from_npm(package: &str, folder: &str, program: &str) -> Result<PathBuf> {
    fetch_binary(package, folder, program, &[])
}

fn fetch_binary(package: &str, folder: &str, program: &str, platform: &[&str]) -> Result<PathBuf> {
    let place = dir().join(folder);
    let path = place.join(program);
    if path.exists() {
        return Ok(path);
    }
    ensure!(installed(NPM), "fetching {package} needs npm, which comes with Node.js");
    eprintln!("Fetching {package} into {}", place.display());
    fs_err::create_dir_all(&place)?;
    let scratch = tempfile::tempdir_in(&place)?;
    npm_install(scratch.path()).args(platform).arg(package).run()?;
    // The binary is in a package of its own per platform. Where npm takes both, glibc's sorts first.
    let scope = package.split('/').next().unwrap_or_default();
    let packages = fs_err::read_dir(scratch.path().join("node_modules").join(scope))?.flatten();
    let binary =
        packages.map(|package| package.path().join(program)).filter(|path| path.is_file()).min();
    let binary = binary.with_context(|| format!("npm brought no `{program}` for this machine"))?;
    fs_err::rename(binary, &path)?;
    Ok(path)
}

/// The standard library's source for this compiler, from conda-forge.
pub(crate) fn fetch_rust_src() -> Result<PathBuf> {
    let banner = Command::new("rustc").arg("--version").read()?;
    let version = banner.split(' ').nth(1).context("rustc gave no version")?;
    let place = dir().join(format!("rust-src-{version}"));
    let library = place.join("lib/rustlib/src/rust/library");
    if !library.exists() {
        conda_create(&place, &format!("rust-src={version}")).run()?;
    }
    Ok(library)
}

fn conda_create(prefix: &Path, package: &str) -> Command {
    let mut create = Command::new("micromamba");
    create.args(["create", "--quiet", "--yes", "--no-deps", "--channel=conda-forge", "--prefix"]);
    create.arg(prefix).arg(package);
    create
}
