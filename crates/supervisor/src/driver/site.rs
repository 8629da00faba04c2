//! What stays the same for as long as a launcher runs, and the Claude command made from it.

use std::ffi::OsString;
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

#[derive(Debug)]
pub(crate) struct Site {
    pub(super) state: StateDir,
    /// The launcher's own environment, from which every account's is built.
    pub(super) env: Env,
    pub(super) cwd: Option<Utf8PathBuf>,
    pub(super) args: Args,
    passed_settings: Settings,
    /// Where our other binaries are.
    programs: Utf8PathBuf,
}

impl Site {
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
            args,
        })
    }

    pub(super) fn program(&self, name: &str) -> Utf8PathBuf {
        self.programs.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    pub(super) fn file(&self, kind: &str) -> Utf8PathBuf {
        launcher_file(&self.state, std::process::id(), kind)
    }

    pub(super) fn dir(&self, account: &Account) -> Utf8PathBuf {
        account.config_dir.path(self.state.home())
    }

    /// The accounts as they are now. A switch goes on through damage, as a start does.
    pub(super) fn registry(&self) -> Registry {
        self.state.registry().ok().or_else(|| self.state.last_good_registry()).unwrap_or_default()
    }

    pub(super) fn loaded_settings(&self, account: &Account) -> Settings {
        Settings::loaded(&self.dir(account), self.cwd.as_deref(), |source| self.args.loads(source))
    }

    /// Claude on `account`, with what only a launcher adds. The caller adds the user's options,
    /// with `--settings` naming the path that is returned.
    pub(super) fn command(
        &self,
        claude: &Claude,
        env: Env,
        registry: &Registry,
        account: &Account,
    ) -> io::Result<(Command, Utf8PathBuf)> {
        let mut command =
            claude.command(&env.with(vars::CLAUDE_SWITCH_LAUNCHER, std::process::id().to_string()));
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
fn keep_pipe(state: &StateDir, value: &std::ffi::OsStr) -> io::Result<Option<OsString>> {
    let descriptor = |dir| value.to_str()?.strip_prefix(dir)?.parse::<u32>().ok();
    let Some(number) = ["/dev/fd/", "/proc/self/fd/"].into_iter().find_map(descriptor) else {
        return Ok(None);
    };
    let copy = launcher_file(state, std::process::id(), "args").join(number.to_string());
    switch_files::write_cache(&copy, &fs_err::read(value)?)?;
    Ok(Some(copy.into()))
}
