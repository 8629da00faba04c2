//! Our copies of the binaries, which shells and settings call.

use std::env::consts::EXE_SUFFIX;

use camino::{Utf8Path, Utf8PathBuf};
use switch_registry::StateDir;

use crate::plan::{Draft, PlanError};

/// `switchctl` is last, so that its being current means that they all are.
pub(super) const PROGRAMS: [&str; 4] = ["launch", "cc-guard", "cc-statusline", "switchctl"];

/// `launch` under the name that makes it serve an editor.
pub(super) const WRAPPER: &str = "process-wrapper";

pub(super) fn source(from: &Utf8Path, name: &str) -> Utf8PathBuf {
    from.join(format!("{name}{EXE_SUFFIX}"))
}

/// Installs only if a copy is missing or older, so that an old `switchctl` downgrades nothing.
pub(super) fn refresh(draft: &mut Draft, from: &Utf8Path) -> Result<(), PlanError> {
    let state = draft.state();
    let all_there = PROGRAMS.iter().chain(&[WRAPPER]).all(|name| state.binary(name).is_file());
    if all_there && !any_outdated(state, from) { Ok(()) } else { install(draft, from) }
}

pub(super) fn install(draft: &mut Draft, from: &Utf8Path) -> Result<(), PlanError> {
    let state = draft.state().clone();
    let source = |name| source(from, name);
    for name in PROGRAMS {
        if !source(name).is_file() {
            let mend = "install switchctl again, and keep its four programs in one dir";
            return Err(PlanError::unusable(&source(name), "it is missing", mend));
        }
        draft.install(&source(name), &state.binary(name))?;
    }
    if cfg!(windows) {
        draft.install(&source("launch"), &state.binary(WRAPPER))
    } else {
        draft.link(&state.binary(WRAPPER), &state.binary("launch"))
    }
}

pub(super) fn uninstall(draft: &mut Draft) -> Result<(), PlanError> {
    for name in [WRAPPER].into_iter().chain(PROGRAMS) {
        let path = draft.state().binary(name);
        if cfg!(windows)
            && path.exists()
            && fs_err::OpenOptions::new().write(true).open(&path).is_err()
        {
            draft.note(format!("{path} is running, so Windows keeps it; delete it later"));
        } else {
            draft.uninstall(&path)?;
        }
    }
    Ok(())
}

/// Whether setup's copies are older than the `switchctl` at `running`. It is cheap when they are not.
pub fn is_outdated(state: &StateDir, running: &Utf8Path) -> bool {
    is_older(&state.binary("switchctl"), running)
}

pub(super) fn any_outdated(state: &StateDir, from: &Utf8Path) -> bool {
    PROGRAMS.iter().any(|name| is_older(&state.binary(name), &source(from, name)))
}

fn is_older(copy: &Utf8Path, running: &Utf8Path) -> bool {
    let (Ok(ours), Ok(theirs)) = (fs_err::metadata(running), fs_err::metadata(copy)) else {
        return false;
    };
    ours.modified().ok() > theirs.modified().ok()
        && (ours.len() != theirs.len() || fs_err::read(running).ok() != fs_err::read(copy).ok())
}
