//! A `claude` script of the user's own on PATH, which chooses an account or starts a sandbox.
//!
//! The launcher runs the first `claude` on PATH that is not ours. That suits Claude Code and the shims
//! of package managers. A script of these two kinds would instead overrule the account that the
//! launcher shows, or hide the launcher's files from Claude, so it stays what plain `claude` runs.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::Script;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::StateDir;

use crate::manifest::InstallManifest;

/// The user's script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrapper {
    /// Where it is on PATH.
    pub path: Utf8PathBuf,
    /// Whether it sets the home, the config dir or a login. If not, it starts a sandbox.
    pub chooses_account: bool,
}

impl Wrapper {
    /// The wrapper that `claude` would be without us, for a PATH of these dirs.
    pub fn on_path(state: &StateDir, dirs: &[Utf8PathBuf]) -> Option<Self> {
        Self::at(&other_program(state, dirs, "claude")?)
    }

    /// The wrapper that setup found, if it still is one.
    pub fn recorded(builder: &PlanBuilder) -> Result<Option<Self>, PlanError> {
        Ok(InstallManifest::of(builder)?.and_then(|manifest| Self::at(&manifest.wrapper?)))
    }

    fn at(path: &Utf8Path) -> Option<Self> {
        let script = Script::read(path.as_std_path())?;
        let chooses_account = script.chooses_account();
        (chooses_account || script.starts_sandbox())
            .then(|| Self { path: path.to_owned(), chooses_account })
    }
}

/// The first program called `name` in `dirs` that is not one of our commands.
pub fn other_program(state: &StateDir, dirs: &[Utf8PathBuf], name: &str) -> Option<Utf8PathBuf> {
    let theirs = dirs.iter().filter(|dir| dir.is_absolute() && !dir.starts_with(state.root()));
    let found = which::which_in_all(name, std::env::join_paths(theirs).ok(), state.home()).ok()?;
    let mut found = found.filter_map(|path| Utf8PathBuf::try_from(path).ok());
    found.find(|path| !switch_linker::is_same(path, &state.binary("launch")))
}
