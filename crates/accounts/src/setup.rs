//! Installing switchctl for one user, and taking it out again.

mod check;
mod profiles;
mod programs;
pub(crate) mod record;
pub(crate) mod register;

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_profile::{Layout, Profile, Shell};
use switch_registry::StateDir;
use switch_types::{AccountName, ConfigDir, Env, vars};

pub(crate) use check::missing;
pub use programs::is_outdated;
use record::Record;

use crate::plan::{Draft, Plan, PlanError};
use crate::{entries, environment, migrate};

/// What the user asked of setup. Paths are as typed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The name for the config dir in use.
    pub name: Option<AccountName>,
    /// More dirs to register.
    pub accounts: Vec<(AccountName, Utf8PathBuf)>,
    /// The profiles to edit. If there are none, those that are found.
    pub profiles: Vec<(Shell, Utf8PathBuf)>,
    /// Leave Claude's settings and skills alone.
    pub no_settings: bool,
    programs: Utf8PathBuf,
    cwd: Utf8PathBuf,
}

impl Request {
    /// A plain `setup`, typed in `cwd`, that installs the binaries in the dir `programs`.
    pub fn new(programs: Utf8PathBuf, cwd: Utf8PathBuf) -> Self {
        Self {
            name: None,
            accounts: Vec::new(),
            profiles: Vec::new(),
            no_settings: false,
            programs,
            cwd,
        }
    }

    /// Finding profiles may start PowerShell, so it is done once and before any lock is taken.
    fn profiles(&self, state: &StateDir, env: &Env) -> Vec<Profile> {
        if self.profiles.is_empty() {
            return switch_profile::find_profiles(env);
        }
        let tidy = |typed| register::tidy(typed, state.home(), &self.cwd);
        self.profiles.iter().map(|(shell, typed)| Profile::new(*shell, tidy(typed))).collect()
    }

    fn register(&self, draft: &mut Draft, env: &Env) -> Result<(), PlanError> {
        let home = draft.state().home().to_owned();
        let in_use = dir_in_use(draft, env)?;
        let first_run = draft.registry().accounts().is_empty() && self.accounts.is_empty();
        if let Some(name) =
            self.name.clone().or(first_run.then(|| AccountName::nearest_valid("main")))
        {
            register::register(draft, &name, &in_use)?;
        }
        for (name, typed) in &self.accounts {
            // A login is keyed on its dir's spelling, so one that Claude already has is kept.
            let path = register::tidy(typed, &home, &self.cwd);
            let known =
                [in_use.clone(), ConfigDir::Default].into_iter().find(|it| it.path(&home) == path);
            register::register(draft, name, &known.unwrap_or(ConfigDir::Explicit(path)))?;
        }
        Ok(())
    }
}

/// The config dir that a `claude` started in `env` would use without us.
pub(crate) fn dir_in_use(draft: &Draft, env: &Env) -> Result<ConfigDir, PlanError> {
    let env = environment::without_stale_session(env, draft.registry(), draft.state().home());
    match env.get(vars::CLAUDE_CONFIG_DIR).filter(|dir| dir.to_str().is_none()) {
        Some(dir) => {
            let path = dir.to_string_lossy();
            Err(PlanError::unusable(
                path.as_ref().into(),
                "its name is not UTF-8",
                "rename the dir",
            ))
        }
        None => Ok(environment::config_dir(&env)),
    }
}

pub(crate) fn layout(state: &StateDir) -> Layout {
    Layout::new(state.home().to_owned(), state.root().to_owned())
}

/// The recorded profiles that take a block, which cmd's dirs do not.
fn with_blocks(record: &Record) -> impl Iterator<Item = Profile> + use<> {
    record.profiles().into_iter().filter(|profile| profile.shell != Shell::Cmd)
}

/// The plan that installs switchctl or brings it up to date. It takes over the Python skill too.
pub fn plan(state: &StateDir, env: &Env, request: Request) -> Result<Plan, PlanError> {
    let (profiles, env) = (request.profiles(state, env), env.clone());
    profiles.iter().try_for_each(profiles::check_kind)?;
    Plan::repairing(state, move |draft| {
        migrate::open_registry(draft)?;
        let known = draft.registry().accounts().len();
        request.register(draft, &env)?;

        let mut record = Record::of(draft)?.unwrap_or_default();
        let first_run = draft.registry().setup.is_null();
        for gone in with_blocks(&record).filter(|it| !it.path.exists() && !profiles.contains(it)) {
            record.forget_profile(&gone.path);
        }
        profiles.iter().for_each(|profile| record.add_profile(profile));
        record.no_settings = request.no_settings;
        record.store(draft)?;
        install(draft, &request.programs, migrate::describe(draft, known))?;

        if record.profiles().is_empty() && !cfg!(windows) {
            draft.warn("no shell profile was found; name yours with `--profile SHELL=PATH`");
        }
        if first_run && cfg!(windows) {
            let bin = draft.state().bin();
            draft.note(format!("for cmd, put {bin} first on your PATH"));
        }
        if request.no_settings {
            draft.note("`claude` supplies the statusline, hook and skill at each start");
        }
        if first_run {
            migrate::mention_others(draft, &env);
        }
        Ok(())
    })
}

/// Installs all that the record names.
pub(crate) fn install(
    draft: &mut Draft,
    programs: &Utf8Path,
    why: String,
) -> Result<(), PlanError> {
    programs::install(draft, programs)?;
    migrate::python::leave_stub(draft)?;
    // The record is saved before the user's files change, so that uninstall can follow a crash.
    let before_users_files = draft.position();
    migrate::python::convert_usage(draft)?;
    entries::sync_commands(draft)?;
    profiles::write_shell_files(draft)?;
    for profile in with_blocks(&Record::of(draft)?.unwrap_or_default()) {
        profiles::add_block(draft, &profile)?;
    }
    for account in draft.registry().accounts().to_vec() {
        entries::install(draft, &account)?;
    }
    draft.save_registry_at(before_users_files, why);
    Ok(())
}

/// Puts back what is [`missing`], and the binaries from the dir `programs`, once setup has run.
///
/// A part that is refused stops no other, and [`missing`] goes on reporting it.
pub(crate) fn repair(draft: &mut Draft, programs: &Utf8Path) -> Result<(), PlanError> {
    let Some(record) = Record::of(draft)? else { return Ok(()) };
    let _ = programs::refresh(draft, programs);
    let before_users_files = draft.position();
    if draft.entry(&draft.state().binary("launch"))? != Entry::Missing {
        let _ = entries::sync_commands(draft);
    }
    let _ = profiles::write_shell_files(draft);
    for profile in with_blocks(&record) {
        let _ = profiles::add_block(draft, &profile);
    }
    for account in draft.registry().accounts().to_vec() {
        let _ = entries::install(draft, &account);
    }
    draft.save_registry_at(before_users_files, "record what is installed".to_owned());
    Ok(())
}

/// The plan that takes out what setup put in. Accounts and logins stay.
pub fn uninstall(state: &StateDir, env: &Env, request: &Request) -> Result<Plan, PlanError> {
    let mut found = request.profiles(state, env);
    found.retain(|profile| profile.shell != Shell::Cmd);
    Plan::new(state, move |draft| {
        let state = draft.state().clone();
        let record = Record::of(draft)?.unwrap_or_default();
        let accounts = draft.registry().accounts().iter();
        let dirs: Vec<_> = accounts.map(|it| it.config_dir.path(state.home())).collect();

        let mut settings = record.settings.clone();
        for dir in &dirs {
            // A hard link's other name is in the record, and one edit serves both.
            let path = dir.join("settings.json");
            if !settings.iter().any(|known| switch_linker::is_same(known, &path)) {
                settings.insert(path);
            }
        }
        settings.iter().try_for_each(|path| entries::uninstall_settings(draft, path))?;
        dirs.iter().try_for_each(|dir| entries::uninstall_skill(draft, dir))?;
        for profile in with_blocks(&record).chain(found.iter().cloned()) {
            profiles::remove_block(draft, &profile.path)?;
        }
        profiles::remove_shell_files(draft)?;
        entries::set_commands(draft, &[])?;
        migrate::python::remove_stub(draft)?;
        programs::uninstall(draft)?;
        warn_of_launchers(draft);
        for dir in [state.shell(), state.bin(), state.libexec()] {
            draft.remove_dir_if_empty(&dir)?;
        }
        draft.registry_mut().setup.take();
        draft.save_registry("setup is undone; the accounts stay");
        Ok(())
    })
}

/// A launcher gave its Claude hooks that name our programs, and Claude shows each one that fails.
fn warn_of_launchers(draft: &mut Draft) {
    for launcher in switch_protocol::Record::all(draft.state()) {
        let Some(account) = draft.registry().get(&launcher.account) else { continue };
        let variable = match &account.config_dir {
            ConfigDir::Explicit(dir) => {
                format!("CLAUDE_CONFIG_DIR={} ", Shell::Bash.quote(dir.as_str()))
            }
            ConfigDir::Default => String::new(),
        };
        draft.warn(format!(
            "a terminal is open on `{}`, where hooks will fail from now on; \
             exit there, and go on with `{variable}claude --resume`",
            account.name
        ));
    }
}
