//! Where and how a launcher starts Claude, whatever the account.

pub(crate) mod arguments;
pub(crate) mod folder;
mod handed;
pub(crate) mod job;
mod keeping;
pub(crate) mod piped;
pub(crate) mod restrictions;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use switch_claude::args::{Args, WORKTREE};
use switch_claude::settings::{Additions, Settings};
use switch_claude::sources::Sources;
use switch_claude::{Claude, claude_mod, entries, overrides, project, transcript};
use switch_logins::gate::{Gate, Stop};
use switch_machine::{Move, Resume};
use switch_protocol::launcher_file;
use switch_registry::{Account, Registry, StateDir};
use switch_select::billed::own_credential;
use switch_select::environment::Environment;
use switch_select::sharing::{Shares, Start};
use switch_types::{AccountId, Env, vars};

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
    /// The accounts whose restrictions the conversation is under.
    been_on: BTreeSet<AccountId>,
    /// Variables that tell the launcher of the job that is being started what Claude does not record.
    pub(crate) for_the_job: Vec<(&'static str, String)>,
    /// Something outranked the login of the first Claude.
    began_overridden: bool,
    /// The Claude that an editor brought, which takes the place of the one on PATH.
    pub(crate) editors_claude: Option<PathBuf>,
    /// Claude is followed through its pipes, and so needs no hooks of ours.
    pub(crate) is_piped: bool,
    /// Claude is the background session that had this id when the launcher began.
    pub(crate) job: Option<String>,
}

/// One of our other binaries: the copy that setup made, or else the one beside this program.
pub(crate) fn program(state: &StateDir, name: &str) -> Utf8PathBuf {
    let installed = state.binary(name);
    let beside_us = || {
        let us = Utf8PathBuf::try_from(std::env::current_exe().ok()?).ok()?;
        Some(us.with_file_name(installed.file_name()?))
    };
    if state.binary("cc-guard").exists() { None } else { beside_us() }.unwrap_or(installed)
}

impl LaunchContext {
    pub(crate) fn new(
        state: StateDir,
        env: Env,
        cwd: Option<Utf8PathBuf>,
        args: Args,
        passed_settings: Settings,
        first: &Environment,
    ) -> Self {
        Self {
            passed_settings,
            for_the_job: Vec::new(),
            been_on: BTreeSet::new(),
            state,
            env,
            cwd,
            has_moved: false,
            editors_claude: None,
            is_piped: false,
            job: None,
            began_overridden: first.overrides_login(),
            args,
        }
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
        let tree = self.entered_worktree(folder).map(|name| format!("{WORKTREE}={name}").into());
        let name =
            self.args.value("--name").map(|name| ["--name=".as_ref(), name].join(OsStr::new("")));
        tree.into_iter().chain(name).collect()
    }

    /// The name of Claude's own worktree that `folder` is, unless Claude is started in it.
    fn entered_worktree<'a>(&self, folder: Option<&'a Utf8Path>) -> Option<&'a str> {
        let entered = folder.filter(|&folder| self.cwd.as_deref() != Some(folder))?;
        Some(project::made_by_claude(entered)?.1)
    }

    /// The worktree that a Claude on `account` has to be given for `planned`. It enters one by itself
    /// only for a conversation of its own history.
    pub(crate) fn worktree_to_name<'a>(
        &self,
        account: &Account,
        planned: &'a Move,
    ) -> Option<&'a str> {
        let resume = planned.resume.as_ref()?;
        if self.selector(account, resume) == resume.id {
            return None;
        }
        self.entered_worktree(planned.folder.as_deref())
    }

    /// Gives `to` a copy of the plan of `planned`. Returns its new path, if the model knows the old.
    pub(crate) fn carry_plan(
        &self,
        planned: &Move,
        to: &Account,
    ) -> io::Result<Option<Utf8PathBuf>> {
        let Some(Resume { transcript, .. }) = &planned.resume else { return Ok(None) };
        let Some(plan) = transcript::plan_path(transcript) else { return Ok(None) };
        let [old, new] = [&planned.from, to].map(|it| self.dir(it).join(&plan));
        if old == new {
            return Ok(None);
        }
        if !old.exists() {
            return Ok(transcript::has_planned(transcript).then_some(new));
        }
        switch_files::write_cache(&new, &fs_err::read(old)?)?;
        Ok(Some(new))
    }

    /// Whether Claude goes to `model` by itself, so that it must not be pinned to it.
    pub(crate) fn alternates_with(&self, model: &str, account: &Account) -> bool {
        self.settings_on(account).alternates_with(&self.args, model)
    }

    /// The settings that a Claude on `account` loads, under those that the user passed.
    pub(crate) fn settings_on(&self, account: &Account) -> Settings {
        let mut settings = self.loaded_settings(account);
        settings.overlay(self.passed_settings.clone());
        settings
    }

    /// This context, in which every later Claude has what the user granted in `session`.
    pub(crate) fn granting(&self, session: &claude_mod::Session) -> Self {
        let mut context = self.clone();
        context.passed_settings.grant(session.grants());
        context
    }

    /// This context, in which a Claude on `account` can read what was saved beside `resume`.
    pub(crate) fn reading(mut self, account: &Account, resume: Option<&Resume>) -> Self {
        if let Some(Resume { transcript, .. }) = resume
            && !transcript::is_in_history(transcript, &self.dir(account))
        {
            self.passed_settings.allow_saved_files_of(transcript);
        }
        self
    }

    /// The program to start next.
    pub(crate) fn claude(&self) -> Result<Claude, switch_claude::Error> {
        match &self.editors_claude {
            Some(path) => Ok(Claude::at(path)),
            None => switch_select::find_claude(&self.state, &self.env),
        }
    }

    /// The environment of a later Claude on `account`.
    pub(crate) fn env_of(&self, account: &Account) -> Env {
        Environment::of(&self.state, &self.env, &self.registry(), account).env
    }

    /// Whether a Claude on `account` is given the mod, and no policy forbids that.
    pub(crate) fn may_load_mod(&self, account: &Account) -> bool {
        let sources = self.sources(account);
        self.state.config().launcher.r#mod
            && sources.mods_forbidden().or(sources.plugin_dirs_forbidden()).is_none()
    }

    /// A Claude on `account` that is followed through its pipes. It is given `args` as it would be
    /// with no launcher.
    pub(crate) fn piped_command(
        &self,
        account: &Account,
        args: &Args,
    ) -> Result<Command, switch_claude::Error> {
        let mut command = self.claude()?.command(&self.env_of(account));
        if let Some(cwd) = self.cwd.as_ref().filter(|_| self.has_moved) {
            command.current_dir(cwd).env(vars::PWD, cwd);
        }
        command.args(self.words_without_hooks(&self.registry(), account, args, true));
        Ok(command)
    }

    /// `args` for a Claude that has no hooks of ours, with the settings that it needs on `account`.
    pub(crate) fn words_without_hooks(
        &self,
        registry: &Registry,
        account: &Account,
        args: &Args,
        may_have_moved: bool,
    ) -> Vec<OsString> {
        let start = Start { cwd: self.project_dir(), args, may_have_moved };
        let mut settings = self.needed_settings(registry, account, start);
        for (name, value) in &self.for_the_job {
            settings.set_variable(name, value);
        }
        // The pipes host adds them to the client's. Without it, Claude refuses to run unrestricted.
        let go_by_pipe = args.awaits_settings()
            && (self.is_piped || self.restricted(registry, account) == self.passed_settings);
        if go_by_pipe || settings == self.passed_settings {
            return args.words();
        }
        arguments::with_settings(&self.state, args, &settings, &self.passed_settings)
    }

    /// This context, with the `settings` that a client has sent in place of a `--settings`.
    pub(crate) fn passing(&self, settings: &Value) -> Option<Self> {
        let passed = Settings::from_argument(settings.to_string().as_ref(), &self.env).ok()?;
        Some(Self { passed_settings: passed, ..self.clone() })
    }

    /// What a Claude on `account` gets in place of those.
    pub(crate) fn clients_settings(&self, account: &Account, may_have_moved: bool) -> Value {
        let start = Start { cwd: self.project_dir(), args: &self.args, may_have_moved };
        self.needed_settings(&self.registry(), account, start).into()
    }

    /// The settings that the user passed, with the conversation's restrictions and what sharing needs.
    fn needed_settings(
        &self,
        registry: &Registry,
        account: &Account,
        start: Start<'_>,
    ) -> Settings {
        let restricted = self.restricted(registry, account);
        Shares::new(&self.state, registry).settings(account, start, &restricted)
    }

    /// What keeps the conversation `id` from being sent to whoever is signed in to `account` now.
    pub(crate) fn stop_for(&self, account: &Account, id: &str) -> Option<Stop> {
        let registry = &self.registry();
        let account = registry.get(&account.id)?;
        let env = &Environment::of(&self.state, &self.env, registry, account).env;
        let (state, cwd) = (&self.state, self.project_dir());
        Gate { state, env, registry, account, cwd, conversation: Some(id) }.check().stop
    }

    /// How a Claude on `account` is to name the conversation `resume`.
    pub(crate) fn selector<'a>(&self, account: &Account, resume: &'a Resume) -> &'a str {
        let by_id = transcript::is_in_history(&resume.transcript, &self.dir(account));
        if by_id { &resume.id } else { resume.transcript.as_str() }
    }

    /// The folders of `--add-dir`.
    pub(crate) fn added_dirs(&self) -> Vec<Utf8PathBuf> {
        let dirs = self.args.values("--add-dir").filter_map(|dir| dir.to_str());
        dirs.map(|dir| self.cwd.clone().unwrap_or_default().join(dir)).collect()
    }

    pub(crate) fn file(&self, kind: &str) -> Utf8PathBuf {
        launcher_file(&self.state, std::process::id(), kind)
    }

    /// The file that exists while a Claude is being ended for a move.
    pub(crate) fn leaving_mark(&self) -> Utf8PathBuf {
        self.file("leaving")
    }

    pub(crate) fn dir(&self, account: &Account) -> Utf8PathBuf {
        account.config_dir.path(self.state.home())
    }

    /// The accounts as they are now. A switch goes on through damage, as a start does.
    pub(crate) fn registry(&self) -> Registry {
        self.state.readable_registry()
    }

    /// The folder whose project settings Claude loads. One that is not UTF-8 has no other name.
    fn project_dir(&self) -> &Utf8Path {
        self.cwd.as_deref().unwrap_or(".".into())
    }

    pub(crate) fn loaded_settings(&self, account: &Account) -> Settings {
        let loads = |source: &str| self.args.loads(source);
        Settings::loaded(&self.dir(account), Some(self.project_dir()), loads)
    }

    /// Every source of settings that a Claude on `account` would have.
    pub(crate) fn sources(&self, account: &Account) -> Sources {
        Sources::read(&self.dir(account), Some(self.project_dir()), &self.args)
            .passing(self.passed_settings.clone())
            .owning(own_credential(&self.state, account))
    }

    /// Claude on `account`, with what only a launcher adds. The caller adds the user's options,
    /// with the value for `--settings` that is returned.
    pub(crate) fn command(
        &self,
        claude: &Claude,
        env: Env,
        registry: &Registry,
        account: &Account,
    ) -> io::Result<(Command, OsString)> {
        let (plugin, settings) = self.write_files(&env, registry, account)?;
        // No move goes where settings outrank the login, but a failed one may come back there.
        let overriding = self.began_overridden.then(|| self.sources(account).overrides(&env));
        let overriding = overriding.and_then(|causes| causes.into_iter().next());
        let mut command =
            claude.command(&env.with(vars::CLAUDE_SWITCH_LAUNCHER, std::process::id().to_string()));
        if let Some(cwd) = self.cwd.as_ref().filter(|_| self.has_moved) {
            command.current_dir(cwd).env(vars::PWD, cwd);
        }
        command.envs(overriding.map(|cause| (vars::CLAUDE_SWITCH_OVERRIDE, cause.key)));
        if let Some(plugin) = plugin {
            command.arg("--plugin-dir").arg(plugin);
        }
        Ok((command, settings))
    }

    /// Makes sure of the files that a Claude on `account` and in `env` is handed: our plugin, if
    /// it needs that, and the settings.
    pub(crate) fn write_files(
        &self,
        env: &Env,
        registry: &Registry,
        account: &Account,
    ) -> io::Result<(Option<Utf8PathBuf>, OsString)> {
        let plugin = self.plugin(account, true)?;
        let mut settings = self.settings(registry, account);
        // A failed move comes back without the token that it left with, and so without its address.
        let has_token = |env| !overrides::in_env(env).is_empty();
        if self.began_overridden && has_token(&self.env) && !has_token(env) {
            let sources = self.sources(account);
            if sources.address().is_some() && sources.overrides(env).is_empty() {
                settings.clear_address();
            }
        }
        match arguments::keep_settings(&self.state, &self.args, &settings, &self.passed_settings) {
            Ok(file) => Ok((plugin, file.into())),
            // Any user can read a command line, and what the user passed may hold a secret.
            Err(_) if self.passed_settings == Settings::default() => {
                Ok((plugin, settings.to_json().into()))
            }
            Err(error) => Err(error),
        }
    }

    /// A plugin with the mod and, `with_skill`, the skill, as far as `account` lacks them and may be
    /// given them.
    pub(crate) fn plugin(
        &self,
        account: &Account,
        with_skill: bool,
    ) -> io::Result<Option<Utf8PathBuf>> {
        let (dir, loads) = (self.dir(account), self.args.loads("user"));
        let lacks_skill = with_skill && !(loads && dir.join(entries::SKILL_PATH).exists());
        let lacks_mod =
            !(loads && claude_mod::is_installed(&dir)) && self.state.config().launcher.r#mod;
        if !(lacks_skill || lacks_mod) || self.sources(account).plugin_dirs_forbidden().is_some() {
            return Ok(None);
        }
        let skill = lacks_skill.then_some(&(entries::SKILL_PATH, entries::SKILL));
        let is_wanted = |(path, _): &&(&str, _)| lacks_mod || *path == claude_mod::MANIFEST;
        let files = skill.into_iter().chain(claude_mod::FILES.iter().filter(is_wanted));
        let files: Vec<_> = files.map(|(path, text)| (*path, text.as_bytes())).collect();
        handed::keep(&self.state, &files).map(Some)
    }

    fn settings(&self, registry: &Registry, account: &Account) -> Settings {
        let additions = Additions {
            guard: &program(&self.state, "cc-guard"),
            statusline: &program(&self.state, "cc-statusline"),
            home: self.state.home(),
            theme: account.theme.as_deref(),
        };
        let start = Start { cwd: self.project_dir(), args: &self.args, may_have_moved: true };
        let passed = self.needed_settings(registry, account, start);
        additions.settings(&self.loaded_settings(account), passed)
    }
}
