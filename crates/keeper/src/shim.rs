//! The program that Claude is given as its shell: `cc-guard` under the shell's name.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::shell;
use switch_types::{Env, vars};

use crate::Jobs;

/// The file beside a shim that names the real shell. A shim needs nothing else, so it still works
/// in a Claude that has outlived its launcher.
const REAL: &str = "shell";

/// A stand-in for one shell.
#[derive(Debug)]
pub struct Shim {
    pub(crate) path: Utf8PathBuf,
    pub(crate) shell: Utf8PathBuf,
}

impl Shim {
    /// The file that a folder needs, by name and content, before a shim for `shell` is put in it.
    pub fn file(shell: &Utf8Path) -> (&'static str, &[u8]) {
        (REAL, shell.as_str().as_bytes())
    }

    /// Makes sure that `folder` has a shim for `shell`, which is the program `guard`.
    pub fn install(folder: &Utf8Path, guard: &Utf8Path, shell: &Utf8Path) -> io::Result<Self> {
        let path = folder.join(shell::kind(shell).ok_or(io::ErrorKind::Unsupported)?);
        if shell::kind(&path) != shell::kind(shell) {
            return Err(io::Error::other(format!("Claude would take {path} for another shell")));
        }
        // Unlike a symlink, this still runs once switchctl has been upgraded or removed.
        if !path.exists() && fs_err::hard_link(fs_err::canonicalize(guard)?, &path).is_err() {
            let copy = folder.join(format!("{}.tmp", std::process::id()));
            fs_err::copy(guard, &copy)?;
            fs_err::rename(copy, &path)?;
        }
        Ok(Self { path, shell: shell.to_owned() })
    }

    /// The shim at `path`, if that is one.
    pub fn at(path: &Utf8Path) -> Option<Self> {
        path.file_name().filter(|name| shell::KINDS.contains(name))?;
        let shell = fs_err::read_to_string(path.with_file_name(REAL)).ok()?;
        Some(Self { path: path.to_owned(), shell: shell.into() })
    }

    /// The variables that make a Claude in `env` use this shim, with keepers that meet in `jobs`.
    pub fn variables(&self, jobs: &Jobs, env: &Env) -> [(&'static str, String); 3] {
        let own = env.text(vars::CLAUDE_CODE_SHELL).unwrap_or_default();
        [
            (vars::CLAUDE_CODE_SHELL, self.path.to_string()),
            (vars::CLAUDE_SWITCH_KEEPER, jobs.path().to_string()),
            (vars::CLAUDE_SWITCH_SHELL, own.to_owned()),
        ]
    }

    /// The real shell, with the environment that it would have had without the shim.
    pub fn real_shell(&self, env: &Env) -> std::process::Command {
        let mut command = std::process::Command::new(&self.shell);
        command.env_remove(vars::CLAUDE_SWITCH_KEEPER).env_remove(vars::CLAUDE_SWITCH_SHELL);
        if env.text(vars::SHELL) == Some(self.path.as_str()) {
            command.env(vars::SHELL, &self.shell);
        }
        match env.text(vars::CLAUDE_SWITCH_SHELL).filter(|own| !own.is_empty()) {
            Some(own) => command.env(vars::CLAUDE_CODE_SHELL, own),
            None => command.env_remove(vars::CLAUDE_CODE_SHELL),
        };
        command
    }
}
