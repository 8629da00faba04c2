//! Where our files are.

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{AccountId, Env, vars};

use crate::Error;

/// In `libexec/`, on macOS: a copy of `launch` whose file has the name that its process should have.
pub const NAMED_LAUNCHER: &str = "named/claude";

/// The folder that holds all of switchctl's state. Having one reads and creates nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateDir {
    root: Utf8PathBuf,
    home: Utf8PathBuf,
}

impl StateDir {
    /// `$CLAUDE_SWITCH_HOME`, else `~/.claude-switch`.
    pub fn locate(env: &Env) -> Result<Self, Error> {
        let absolute = |variable| {
            let path = env.text(variable).map(Utf8PathBuf::from);
            path.filter(|path| path.is_absolute()).ok_or(Error::NoHome { variable })
        };
        let home = absolute(vars::HOME)?;
        let root = match env.get(vars::CLAUDE_SWITCH_HOME) {
            Some(_) => absolute(vars::CLAUDE_SWITCH_HOME)?,
            None => home.join(".claude-switch"),
        };
        Ok(Self { root, home })
    }

    /// The folder itself.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The user's home.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// `accounts.json`.
    pub fn registry_path(&self) -> Utf8PathBuf {
        self.root.join("accounts.json")
    }

    /// `config.json`.
    pub fn config_path(&self) -> Utf8PathBuf {
        self.root.join("config.json")
    }
}

/// The rest of the folder. Ask for these paths instead of spelling them: where they lead, and the
/// format of what is there, can change with a release.
impl StateDir {
    /// The log of what was decided and typed.
    pub fn log_path(&self) -> Utf8PathBuf {
        self.root.join("log")
    }

    /// Setup's copies of the binaries.
    pub fn libexec(&self) -> Utf8PathBuf {
        self.root.join("libexec")
    }

    /// Setup's copy of the binary called `name`.
    pub fn binary(&self, name: &str) -> Utf8PathBuf {
        self.libexec().join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    /// The folder that goes first on PATH.
    pub fn bin(&self) -> Utf8PathBuf {
        self.root.join("bin")
    }

    /// The generated shell files.
    pub fn shell(&self) -> Utf8PathBuf {
        self.root.join("shell")
    }

    /// The cache of what Claude last said about each login.
    pub fn identities(&self) -> Utf8PathBuf {
        self.root.join("identity")
    }

    /// The cache of usage figures.
    pub fn usage(&self) -> Utf8PathBuf {
        self.root.join("usage")
    }

    /// The file of this `kind` that is kept there about an account.
    pub fn usage_file(&self, account: &AccountId, kind: &str) -> Utf8PathBuf {
        self.usage().join(format!("{account}.{kind}"))
    }

    /// The files of running launchers.
    pub fn requests(&self) -> Utf8PathBuf {
        self.root.join("requests")
    }

    /// The files that launchers have handed to Claude, which outlive them.
    pub fn handed(&self) -> Utf8PathBuf {
        self.root.join("handed")
    }

    /// What launchers have told their watchers.
    pub fn events(&self) -> Utf8PathBuf {
        self.root.join("events")
    }

    /// The settings as they were when `config.json` was last right.
    pub fn last_good_config(&self) -> Utf8PathBuf {
        self.root.join("config.json.good")
    }

    /// How the last review found what the account `id` shares.
    pub fn stamp(&self, id: &AccountId) -> Utf8PathBuf {
        self.stamps().join(id.to_string())
    }

    fn stamps(&self) -> Utf8PathBuf {
        self.root.join("reviewed")
    }

    /// What launchers write for themselves, and nothing needs once they are uninstalled.
    pub fn left_by_launchers(&self) -> Vec<Utf8PathBuf> {
        vec![self.handed(), self.events(), self.last_good_config(), self.stamps()]
    }

    /// The counts that reports are made from.
    pub fn ledger(&self) -> Utf8PathBuf {
        self.root.join("ledger")
    }

    /// Handoff briefs.
    pub fn briefs(&self) -> Utf8PathBuf {
        self.root.join("briefs")
    }

    /// Files as they were before our edits.
    pub fn backups(&self) -> Utf8PathBuf {
        self.root.join("backups")
    }
}

#[cfg(test)]
pub(crate) fn scratch() -> (tempfile::TempDir, StateDir) {
    let home = tempfile::tempdir().unwrap();
    let state = StateDir::locate(&Env::default().with(vars::HOME, home.path())).unwrap();
    switch_files::create_private_dir(state.root()).unwrap();
    (home, state)
}
