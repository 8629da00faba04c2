//! A `claude` script of the user's own on PATH, which chooses an account or starts a sandbox.
//!
//! The launcher runs the first `claude` on PATH that is not ours. That suits Claude Code and the shims
//! of package managers. A script of these two kinds would instead overrule the account that the
//! launcher shows, or hide the launcher's files from Claude, so it stays what plain `claude` runs.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::StateDir;
use switch_types::vars;

use crate::manifest::InstallManifest;

const SANDBOXES: &[&str] = &[
    "bwrap",
    "docker",
    "firejail",
    "landrun",
    "nsjail",
    "podman",
    "sandbox-exec",
    "srt",
    "systemd-run",
    "unshare",
];

/// How much of a script is searched.
const MOST_READ: u64 = 64 << 10;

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
        let mut start = Vec::new();
        fs_err::File::open(path).ok()?.take(MOST_READ).read_to_end(&mut start).ok()?;
        // Claude Code from npm is a script too, but far longer.
        if cfg!(windows) || start.len() as u64 == MOST_READ || start.contains(&0) {
            return None;
        }
        let text = String::from_utf8_lossy(&start);
        let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_-$".contains(c);
        let sets_home =
            code.clone().flat_map(str::split_whitespace).any(|it| it.starts_with("HOME="));
        let words: Vec<_> = code.flat_map(|line| line.split(is_separator)).collect();
        let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let chooses_account = sets_home
            || has_any(&[vars::CLAUDE_CONFIG_DIR])
            || has_any(&Vec::from_iter(switch_claude::overrides::names()));
        (chooses_account || has_any(SANDBOXES))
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
