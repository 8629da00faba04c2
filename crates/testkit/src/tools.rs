//! Where the programs that tests run come from.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{Must, contract, real_version};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in `crates`")
}

fn tools_dir() -> PathBuf {
    env::var_os("SWITCHCTL_TOOLS").map_or_else(|| workspace().join("target/tools"), PathBuf::from)
}

const LINUX_ONLY: [&str; 5] = ["bwrap", "faketime", "setpriv", "strace", "unshare"];

/// The path of a program such as `zsh` or `pwsh`, from the tools dir or else the machine's PATH.
/// `claude` is only ever the one of [`real_version`] in the tools dir.
///
/// When it is missing this ends the test with [`skip`], or as a failure if `CI=true`.
#[track_caller]
pub fn tool(name: &str) -> Option<PathBuf> {
    if !cfg!(target_os = "linux") && LINUX_ONLY.contains(&name) {
        skip(&format!("only Linux has {name}"));
    }
    let (found, hint) = if name == "claude" {
        contract::note_real_test();
        let fetched = tools_dir().join(format!("claude-{}/claude{EXE_SUFFIX}", real_version()));
        (Some(fetched).filter(|path| path.is_file()), "`cargo xtask test` fetches it")
    } else {
        let package = if name == "pwsh" { "powershell" } else { name };
        let fetched = which::which(tools_dir().join(package).join("bin").join(name));
        (fetched.or_else(|_| which::which(name)).ok(), "install it to run this test")
    };
    or_skip(found, name, hint)
}

/// Where a pinned program that drives Claude Code is installed: an npm prefix, or a Python virtual
/// environment. `name` is its registry and its package less the scope, as `npm-claude-agent-sdk`.
/// When it is missing this does as [`tool`] does.
#[track_caller]
pub fn client(name: &str) -> Option<PathBuf> {
    let mut pinned = include_str!("../clients").lines().filter_map(|line| {
        let [registry, package, version] = Vec::from_iter(line.split(' '))[..] else { return None };
        let is_it = format!("{registry}-{}", package.rsplit('/').next()?) == name;
        is_it.then(|| tools_dir().join(format!("{name}-{version}")))
    });
    let place = pinned.next().expect("the client is listed in `crates/testkit/clients`");
    or_skip(Some(place).filter(|it| it.is_dir()), name, "`cargo xtask test` fetches it")
}

#[track_caller]
fn or_skip(found: Option<PathBuf>, name: &str, hint: &str) -> Option<PathBuf> {
    if found.is_none() {
        assert!(!is_ci(), "{name} is missing: {hint}");
        skip(&format!("{name} is missing; {hint}"));
    }
    found
}

pub(crate) fn is_ci() -> bool {
    env::var_os("CI").is_some_and(|ci| ci == "true")
}

/// Ends a test that cannot run here. It has not passed, so to cargo it has failed; `cargo xtask test`
/// knows it by the line that this prints, and counts it apart.
#[expect(clippy::print_stdout, reason = "it goes with the test's output")]
pub fn skip(why: &str) -> ! {
    println!("SKIPPED {}: {why}", std::thread::current().name().unwrap_or("a test"));
    std::panic::resume_unwind(Box::new(()))
}

/// Under wine, the dir in which `cargo xtask wine` has built our helper programs.
pub(crate) fn wine_helpers() -> Option<PathBuf> {
    env::var_os("SWITCHCTL_WINE").map(PathBuf::from)
}

/// Whether this is wine, which has no symlinks, no junctions and no Ctrl+C.
pub fn is_wine() -> bool {
    wine_helpers().is_some()
}

/// The fake `claude`, built on first use.
pub fn fake_claude() -> &'static Path {
    static PATH: LazyLock<PathBuf> =
        LazyLock::new(|| wine_helpers().map_or_else(build_fake, |dir| dir.join("fake-claude.exe")));
    &PATH
}

fn build_fake() -> PathBuf {
    build("switch-testkit", "--bin=fake-claude")
}

/// Builds a program of the workspace, such as `--example=NAME`, and gives its path.
pub fn build(package: &str, target: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace());
    cargo.args(["build", "--package", package, target, "--message-format=json-render-diagnostics"]);
    // These describe the test's package. Build scripts watch them, and would run again each time.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    let output = cargo.output().must();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the binary")
}

/// What no home's PATH may have. Setup would give a PowerShell a profile, and on Windows that is the
/// profile of the machine's own user.
const HIDDEN: [&str; 2] = ["claude", "pwsh"];

/// The system's dirs for PATH. One that holds a [`HIDDEN`] program is replaced by a mirror under
/// `scratch` that has everything else.
pub(crate) fn system_path(scratch: &Path) -> Vec<PathBuf> {
    if cfg!(windows) {
        let root = PathBuf::from(env::var_os("SystemRoot").expect("Windows sets SystemRoot"));
        return vec![root.join("System32")];
    }
    let dirs = ["/usr/bin", "/bin"].into_iter().enumerate();
    dirs.map(|(n, dir)| without_hidden(Path::new(dir), &scratch.join(format!("system{n}"))))
        .collect()
}

fn without_hidden(dir: &Path, mirror: &Path) -> PathBuf {
    if HIDDEN.iter().all(|name| fs_err::symlink_metadata(dir.join(name)).is_err()) {
        return dir.into();
    }
    fs_err::create_dir(mirror).must();
    let entries = fs_err::read_dir(dir).must().flatten();
    for entry in entries.filter(|entry| HIDDEN.iter().all(|name| entry.file_name() != *name)) {
        symlink::symlink_file(entry.path(), mirror.join(entry.file_name())).must();
    }
    mirror.into()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_system_dir_loses_its_claude_and_pwsh_and_nothing_else() {
        let (system, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mirror = scratch.path().join("mirror");
        fs_err::write(system.path().join("ls"), "").unwrap();
        assert_eq!(without_hidden(system.path(), &mirror), system.path());

        fs_err::write(system.path().join("claude"), "").unwrap();
        fs_err::write(system.path().join("pwsh"), "").unwrap();
        let dir = without_hidden(system.path(), &mirror);
        assert!(
            dir.join("ls").exists() && !dir.join("claude").exists() && !dir.join("pwsh").exists()
        );
    }
}
