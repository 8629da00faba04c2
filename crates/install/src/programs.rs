//! Our copies of the binaries, which shells and settings call.

use std::env::consts::EXE_SUFFIX;

use camino::{Utf8Path, Utf8PathBuf};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{NAMED_LAUNCHER, StateDir};

use crate::vscode::PACKAGE;

/// `switchctl` is last, so that its being current means that they all are.
pub const PROGRAMS: [&str; 4] = ["launch", "cc-guard", "cc-statusline", "switchctl"];

/// `launch` under the name that makes it serve an editor.
pub const WRAPPER: &str = "process-wrapper";

/// The program `name` in the dir `from`.
pub fn source(from: &Utf8Path, name: &str) -> Utf8PathBuf {
    from.join(format!("{name}{EXE_SUFFIX}"))
}

/// Installs only if a copy is missing or older, so that an old `switchctl` downgrades nothing.
pub fn refresh(builder: &mut PlanBuilder, from: &Utf8Path) -> Result<(), PlanError> {
    let state = builder.state();
    let all_there = PROGRAMS.iter().chain(&[WRAPPER]).all(|name| state.binary(name).is_file());
    if all_there && !any_outdated(state, from) { Ok(()) } else { install(builder, from) }
}

/// Copies the programs in the dir `from` into the state dir, and the extension if it is there.
pub fn install(builder: &mut PlanBuilder, from: &Utf8Path) -> Result<(), PlanError> {
    let state = builder.state().clone();
    let source = |name| source(from, name);
    if cfg!(target_os = "macos") && source("launch").is_file() {
        builder.install(&source("launch"), &state.libexec().join(NAMED_LAUNCHER))?;
    }
    if from.join(PACKAGE).is_file() {
        builder.install(&from.join(PACKAGE), &state.libexec().join(PACKAGE))?;
    } else if is_older(&state.binary("switchctl"), &source("switchctl")) {
        // It is that of the version that is being replaced.
        builder.uninstall(&state.libexec().join(PACKAGE))?;
    }
    for name in PROGRAMS {
        if !source(name).is_file() {
            let hint = "install switchctl again, and keep its four programs in one dir";
            return Err(PlanError::unusable(&source(name), "it is missing", hint));
        }
        builder.install(&source(name), &state.binary(name))?;
    }
    if cfg!(windows) {
        builder.install(&source("launch"), &state.binary(WRAPPER))
    } else {
        builder.link(&state.binary(WRAPPER), &state.binary("launch"))
    }
}

/// Undoes [`install`].
pub fn uninstall(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let named = builder.state().libexec().join(NAMED_LAUNCHER);
    builder.uninstall(&named)?;
    named.parent().into_iter().try_for_each(|dir| builder.remove_dir_if_empty(dir))?;
    builder.uninstall(&builder.state().libexec().join(PACKAGE))?;
    let mut names = [WRAPPER].into_iter().chain(PROGRAMS);
    names.try_for_each(|name| remove(builder, &builder.state().binary(name)))
}

/// Removes one copy, unless it is running on Windows.
pub(crate) fn remove(builder: &mut PlanBuilder, path: &Utf8Path) -> Result<(), PlanError> {
    if cfg!(windows) && path.exists() && fs_err::OpenOptions::new().write(true).open(path).is_err()
    {
        builder.note(format!("{path} is running, so Windows keeps it; delete it later"));
        return Ok(());
    }
    builder.uninstall(path)
}

/// Whether setup's copies are older than the `switchctl` at `running`. It is cheap when they are not.
pub fn is_outdated(state: &StateDir, running: &Utf8Path) -> bool {
    is_older(&state.binary("switchctl"), running)
}

/// Whether any copy is older than its program in the dir `from`.
pub fn any_outdated(state: &StateDir, from: &Utf8Path) -> bool {
    PROGRAMS.iter().any(|name| is_older(&state.binary(name), &source(from, name)))
}

fn is_older(copy: &Utf8Path, running: &Utf8Path) -> bool {
    let (Ok(ours), Ok(theirs)) = (fs_err::metadata(running), fs_err::metadata(copy)) else {
        return false;
    };
    ours.modified().ok() > theirs.modified().ok()
        && (ours.len() != theirs.len() || fs_err::read(running).ok() != fs_err::read(copy).ok())
}
