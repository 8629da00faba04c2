//! Where and how a launcher starts Claude, whatever the account.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::Args;
use switch_claude::settings::{Additions, Settings};
use switch_claude::{Claude, entries, project, transcript};
use switch_protocol::launcher_file;
use switch_registry::{Account, Registry, StateDir};
use switch_types::{Env, vars};

use crate::Error;

/// The kind of a launcher's file that Claude gets as `--settings`.
pub(crate) const SETTINGS: &str = "settings.json";

#[derive(Clone, Debug)]
pub(crate) struct LaunchContext {
    pub(crate) state: StateDir,
    /// The launcher's own environment, from which every account's is built.
    pub(crate) env: Env,
    /// Where Claude is started.
    pub(crate) cwd: Option<Utf8PathBuf>,
    /// `cwd` is no longer the launcher's own folder, which Claude otherwise inherits.
    has_moved: bool,
    pub(crate) args: Args,
    passed_settings: Settings,
    /// Where our other binaries are.
    programs: Utf8PathBuf,
}

impl LaunchContext {
    pub(crate) fn new(
        state: StateDir,
        env: Env,
        cwd: Option<Utf8PathBuf>,
        args: Args,
    ) -> Result<Self, Error> {
        let args = args
            .with_values(|value| keep_pipe(&state, value))
            .map_err(switch_claude::Error::from)?;
        let passed =
            args.value("--settings").map(|value| Settings::from_argument(&value.to_string_lossy()));
        let beside_us = || {
            Some(Utf8PathBuf::try_from(std::env::current_exe().ok()?).ok()?.parent()?.to_owned())
        };
        let programs = if state.binary("cc-guard").exists() { None } else { beside_us() };
        Ok(Self {
            passed_settings: passed.transpose()?.unwrap_or_default(),
            programs: programs.unwrap_or_else(|| state.libexec()),
            state,
            env,
            cwd,
            has_moved: false,
            args,
        })
    }

    /// The context for a conversation that works in `folder`, if `/cd` has taken it away from this one.
    pub(crate) fn following(&self, folder: Option<&Utf8Path>) -> Option<Self> {
        let (folder, cwd) = (folder?, self.cwd.as_deref());
        // A resume goes into Claude's own work tree by itself, from anywhere in the project.
        let start = match project::made_by_claude(folder) {
            Some((root, _)) if cwd.is_some_and(|cwd| cwd.starts_with(root)) => return None,
            Some((root, _)) => root,
            None if cwd == Some(folder) => return None,
            None => folder,
        };
        let args = cwd.iter().fold(self.args.clone(), |args, cwd| args.away_from(cwd.as_ref()));
        Some(Self { cwd: Some(start.to_owned()), has_moved: true, args, ..self.clone() })
    }

    /// Whether the next Claude would be in `cwd`. An inherited folder may have been moved away.
    pub(crate) fn is_in_place(&self) -> bool {
        let inherits =
            || std::env::current_dir().is_ok_and(|now| self.cwd.iter().all(|cwd| *cwd == now));
        self.cwd.iter().all(|cwd| cwd.is_dir()) && (self.has_moved || inherits())
    }

    /// What a resume would have restored, for a conversation in `folder` that has no message yet.
    pub(crate) fn for_fresh_start(&self, folder: Option<&Utf8Path>) -> Vec<OsString> {
        let entered = folder.filter(|&folder| self.cwd.as_deref() != Some(folder));
        let tree = entered.and_then(project::made_by_claude);
        let tree = tree.map(|(_, name)| format!("--worktree={name}").into());
        let name =
            self.args.value("--name").map(|name| ["--name=".as_ref(), name].join(OsStr::new("")));
        tree.into_iter().chain(name).collect()
    }

    /// Whether Claude is told to plan with one model and work with another.
    pub(crate) fn alternates_models(&self, account: &Account) -> bool {
        let (loaded, option) = (self.loaded_settings(account), self.args.value("--model"));
        let set = || self.passed_settings.get("model").or(loaded.get("model"))?.as_str();
        option.and_then(OsStr::to_str).or_else(set).is_some_and(|it| it.starts_with("opusplan"))
    }

    /// The folders of `--add-dir`.
    pub(crate) fn added_dirs(&self) -> Vec<Utf8PathBuf> {
        let dirs = self.args.values("--add-dir").filter_map(|dir| dir.to_str());
        dirs.map(|dir| self.cwd.clone().unwrap_or_default().join(dir)).collect()
    }

    pub(crate) fn program(&self, name: &str) -> Utf8PathBuf {
        self.programs.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    pub(crate) fn file(&self, kind: &str) -> Utf8PathBuf {
        launcher_file(&self.state, std::process::id(), kind)
    }

    pub(crate) fn dir(&self, account: &Account) -> Utf8PathBuf {
        account.config_dir.path(self.state.home())
    }

    /// The accounts as they are now. A switch goes on through damage, as a start does.
    pub(crate) fn registry(&self) -> Registry {
        self.state.readable_registry()
    }

    pub(crate) fn loaded_settings(&self, account: &Account) -> Settings {
        Settings::loaded(&self.dir(account), self.cwd.as_deref(), |source| self.args.loads(source))
    }

    /// Claude on `account`, with what only a launcher adds. The caller adds the user's options,
    /// with `--settings` naming the path that is returned.
    pub(crate) fn command(
        &self,
        claude: &Claude,
        env: Env,
        registry: &Registry,
        account: &Account,
    ) -> io::Result<(Command, Utf8PathBuf)> {
        let mut command =
            claude.command(&env.with(vars::CLAUDE_SWITCH_LAUNCHER, std::process::id().to_string()));
        if let Some(cwd) = self.cwd.as_ref().filter(|_| self.has_moved) {
            command.current_dir(cwd).env(vars::PWD, cwd);
        }
        if !(self.args.loads("user") && self.dir(account).join(entries::SKILL_PATH).exists()) {
            let plugin = self.file("plugin");
            write(&plugin.join(entries::SKILL_PATH), entries::SKILL)?;
            write(&plugin.join(entries::PLUGIN_MANIFEST_PATH), entries::PLUGIN_MANIFEST)?;
            command.arg("--plugin-dir").arg(plugin);
        }
        let settings = self.file(SETTINGS);
        write(&settings, &self.settings(registry, account).to_json())?;
        Ok((command, settings))
    }

    fn settings(&self, registry: &Registry, account: &Account) -> Settings {
        let dir = self.dir(account);
        let history = transcript::history(&dir);
        let sharers = registry
            .accounts()
            .iter()
            .map(|it| self.dir(it))
            .filter(|it| transcript::history(it) == history);
        let mut spellings: Vec<_> =
            sharers.map(|dir| dir.join("projects")).chain(history.clone()).collect();
        spellings.sort_unstable();
        spellings.dedup();
        let project = self.cwd.as_deref().map(project::root);
        let additions = Additions {
            guard: &self.program("cc-guard"),
            statusline: &self.program("cc-statusline"),
            home: self.state.home(),
            theme: account.theme.as_deref(),
            linked_history: history
                .as_deref()
                .filter(|_| project.is_some() && dir.join("projects").is_symlink()),
            history_spellings: if spellings.len() > 1 { &spellings } else { &[] },
            project: project.as_deref().unwrap_or(&dir),
        };
        additions.settings(&self.loaded_settings(account), self.passed_settings.clone())
    }
}

/// If the state dir has become read-only, the file of the start before will do.
fn write(path: &Utf8Path, text: &str) -> io::Result<()> {
    switch_files::write_cache(path, text.as_bytes())
        .or_else(|why| if path.exists() { Ok(()) } else { Err(why) })
}

/// What `<(...)` gives can be read only once, and every Claude after a switch needs it too.
fn keep_pipe(state: &StateDir, value: &OsStr) -> io::Result<Option<OsString>> {
    let descriptor = |dir| value.to_str()?.strip_prefix(dir)?.parse::<u32>().ok();
    let Some(number) = ["/dev/fd/", "/proc/self/fd/"].into_iter().find_map(descriptor) else {
        return Ok(None);
    };
    let copy = launcher_file(state, std::process::id(), "args").join(number.to_string());
    switch_files::write_cache(&copy, &fs_err::read(value)?)?;
    Ok(Some(copy.into()))
}
