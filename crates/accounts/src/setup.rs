//! Installing switchctl for one user, and taking it out again.

use camino::Utf8PathBuf;
use switch_claude::layout;
use switch_install::manifest::InstallManifest;
pub use switch_install::programs::is_outdated;
use switch_install::survey::Survey;
pub use switch_install::vscode::EDITORS;
use switch_install::vscode::Editor;
use switch_install::{commands, entries, profiles, programs, user_path, vscode_settings};
use switch_plan::{Plan, PlanBuilder, PlanError, Refusal};
use switch_profile::powershell::{ALLOW_PROFILES, blocking_policies};
use switch_profile::{Profile, Shell};
use switch_registry::StateDir;
use switch_types::text::{quoted, short_path};
use switch_types::{AccountName, ConfigDir, Env};

use crate::{import, installation, register};

/// What the user asked of setup. Paths are as typed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The name for the config dir in use.
    pub name: Option<AccountName>,
    /// More dirs to register.
    pub accounts: Vec<(AccountName, Utf8PathBuf)>,
    /// The profiles to edit. If there are none, those that were named before, or else those found.
    pub profiles: Vec<(Shell, Utf8PathBuf)>,
    /// Leave Claude's settings and skills alone, from now on.
    pub no_settings: bool,
    /// Install the VS Code extension.
    pub vscode: bool,
    /// The editor's command for that. By default the first that is found.
    pub editor: Option<String>,
    /// Forget that earlier runs named profiles or left the settings alone, and editors that are gone.
    pub defaults: bool,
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
            vscode: false,
            editor: None,
            defaults: false,
            programs,
            cwd,
        }
    }

    /// Finding profiles starts shells, so it is done once and before any lock is taken.
    fn profiles(&self, state: &StateDir, env: &Env) -> Vec<Profile> {
        if self.profiles.is_empty() {
            return switch_profile::find_profiles(env);
        }
        let tidy = |typed| register::tidy(typed, state.home(), &self.cwd);
        self.profiles.iter().map(|(shell, typed)| Profile::new(*shell, tidy(typed))).collect()
    }

    /// The profiles to edit, and whether they are the user's choice, now or in an `earlier` run.
    fn kept_profiles(
        &self,
        state: &StateDir,
        env: &Env,
        earlier: Option<&InstallManifest>,
    ) -> (Vec<Profile>, bool) {
        let Some(earlier) = earlier.filter(|_| self.profiles.is_empty() && !self.defaults) else {
            return (self.profiles(state, env), !self.profiles.is_empty());
        };
        let mut known = earlier.profiles();
        if earlier.named_profiles != Some(true) {
            let found = self.profiles(state, env);
            // With no record, a profile that was passed over shows that the user named the others.
            let missed = installation::missed_zsh_profiles(state.home(), earlier);
            let was_passed_over =
                |it: &Profile| it.path.exists() && !known.contains(it) && !missed.contains(it);
            if earlier.named_profiles == Some(false)
                || known.is_empty()
                || !found.iter().any(was_passed_over)
            {
                return (found, false);
            }
        }
        known.retain(|it| it.shell == Shell::Cmd || it.path.exists());
        (known, true)
    }

    /// The editors of an `earlier` run other than `asked`, each by the name that it was stored under.
    fn earlier_editors(
        &self,
        env: &Env,
        earlier: Option<InstallManifest>,
        asked: Option<&Editor>,
    ) -> Vec<(String, Result<Editor, Refusal>)> {
        let names = earlier.unwrap_or_default().vscode.into_iter();
        let others = names.filter(|name| asked.is_none_or(|it| it.name() != name));
        others.map(|name| (name.clone(), Editor::find(env, Some(&name), &self.cwd))).collect()
    }

    fn register(&self, builder: &mut PlanBuilder, env: &Env) -> Result<(), PlanError> {
        let home = builder.state().home().to_owned();
        let in_use = register::dir_in_use(builder, env)?;
        let first_run = builder.registry().accounts().is_empty() && self.accounts.is_empty();
        if let Some(name) =
            self.name.clone().or(first_run.then(|| AccountName::nearest_valid("main")))
        {
            register::register(builder, &name, &in_use)?;
        }
        for (name, typed) in &self.accounts {
            // A login is keyed on its dir's spelling, so one that Claude already has is kept.
            let path = register::tidy(typed, &home, &self.cwd);
            let known =
                [in_use.clone(), ConfigDir::Default].into_iter().find(|it| it.path(&home) == path);
            register::register(builder, name, &known.unwrap_or(ConfigDir::Explicit(path)))?;
        }
        Ok(())
    }
}

/// The plan that installs switchctl or brings it up to date. It takes over the Python skill too.
pub fn plan(state: &StateDir, env: &Env, request: Request) -> Result<Plan, PlanError> {
    let (earlier, env) = (InstallManifest::stored(state), env.clone());
    let (profiles, are_named) = request.kept_profiles(state, &env, earlier.as_ref());
    profiles.iter().try_for_each(profiles::check_kind)?;
    let asked = request.vscode.then(|| Editor::find(&env, request.editor.as_deref(), &request.cwd));
    let asked = asked.transpose()?;
    let editors = request.earlier_editors(&env, earlier, asked.as_ref());
    let survey = Survey::take(&profiles, &env);
    let blocked = if are_named { Vec::new() } else { blocking_policies(&env) };
    Plan::repairing(state, move |builder| {
        import::open_registry(builder)?;
        let known = builder.registry().accounts().len();
        request.register(builder, &env)?;

        let mut manifest = InstallManifest::of(builder)?.unwrap_or_default();
        let first_run = builder.registry().setup.is_null();
        for gone in manifest.with_blocks().filter(|it| !it.path.exists() && !profiles.contains(it))
        {
            manifest.forget_profile(&gone.path);
        }
        profiles.iter().for_each(|profile| manifest.add_profile(profile));
        manifest.named_profiles = Some(are_named);
        manifest.no_settings = request.no_settings || (manifest.no_settings && !request.defaults);
        manifest.vscode.extend(asked.as_ref().map(|it| it.name().to_owned()));
        for (name, _) in editors.iter().filter(|(_, found)| request.defaults && found.is_err()) {
            manifest.vscode.remove(name);
        }
        manifest.wrapper = survey.wrapper(builder.state()).map(|it| it.path).or(manifest.wrapper);
        manifest.store(builder)?;
        installation::install(builder, &request.programs, import::describe(builder, known))?;
        let is_on_path = !are_named && user_path::add(builder)?;
        survey.describe(builder);
        asked.iter().try_for_each(|editor| editor.install(builder))?;
        for (_, found) in editors.iter().filter(|(name, _)| manifest.vscode.contains(name)) {
            upgrade_extension(builder, found);
        }

        for (program, policy) in blocked.iter().filter(|_| !is_on_path) {
            builder.warn(format!(
                "{program} has the {policy} policy, so it loads no profile; \
                 run `{ALLOW_PROFILES}` in it, and then setup again"
            ));
        }
        if manifest.profiles().is_empty() && !cfg!(windows) {
            builder.warn("no shell profile was found; name yours with `--profile SHELL=PATH`");
        }
        if first_run && cfg!(windows) && !is_on_path {
            let bin = builder.state().bin();
            builder.note(format!("for cmd, put {bin} first on your PATH"));
        }
        if manifest.no_settings {
            builder.note("`claude` supplies the statusline, hook and skill at each start");
        }
        if are_named && request.profiles.is_empty() {
            let home = builder.state().home();
            let kept = quoted(profiles.iter().map(|it| short_path(&it.path, home)));
            let kept = if profiles.is_empty() { "which are gone" } else { &kept };
            builder.note(format!(
                "Setup keeps to the profiles of its last run, {kept}; `--defaults` looks for others."
            ));
        }
        if manifest.no_settings != request.no_settings {
            builder.note("Setup keeps the `--no-settings` of its last run; `--defaults` drops it.");
        }
        if first_run {
            import::mention_others(builder, &env);
        }
        Ok(())
    })
}

/// Nobody asked for it this time, so it stops nothing, and an extension that was removed stays so.
fn upgrade_extension(builder: &mut PlanBuilder, found: &Result<Editor, Refusal>) {
    let outcome = match found {
        Ok(editor) if editor.has_extension() => editor.install(builder),
        Ok(_) => Ok(()),
        Err(cause) => Err(cause.clone().into()),
    };
    if let Err(cause) = outcome {
        builder.warn(format!("the VS Code extension is left as it is: {cause}"));
    }
}

/// The plan that takes out what setup put in. Accounts and logins stay.
pub fn uninstall(state: &StateDir, env: &Env, request: &Request) -> Result<Plan, PlanError> {
    let mut found = request.profiles(state, env);
    found.retain(|profile| profile.shell != Shell::Cmd);
    let editors = request.earlier_editors(env, InstallManifest::stored(state), None);
    let env = env.clone();
    Plan::new(state, move |builder| {
        let state = builder.state().clone();
        let manifest = InstallManifest::of(builder)?.unwrap_or_default();
        let accounts = builder.registry().accounts().to_vec();
        accounts.iter().try_for_each(|it| crate::share::twins::even_all(builder, it))?;
        let dirs = Vec::from_iter(accounts.iter().map(|it| it.config_dir.path(state.home())));

        let mut settings = manifest.settings.clone();
        for dir in &dirs {
            // A hard link's other name is in the manifest, and one edit serves both.
            let path = dir.join(layout::SETTINGS);
            if !settings.iter().any(|known| switch_linker::is_same(known, &path)) {
                settings.insert(path);
            }
        }
        settings.iter().try_for_each(|path| entries::uninstall_settings(builder, path))?;
        dirs.iter().try_for_each(|dir| entries::uninstall_skill(builder, dir))?;
        let login_files = switch_profile::login_files(state.home(), &found);
        let files = manifest.with_blocks().chain(found.iter().cloned()).chain(login_files);
        for path in files.map(|it| it.path).chain(manifest.login_files.iter().cloned()) {
            profiles::remove_block(builder, &path)?;
        }
        profiles::remove_shell_files(builder)?;
        user_path::remove(builder, &manifest)?;
        commands::set_commands(builder, &[])?;
        import::python::remove_script(builder)?;
        if !vscode_settings::forget_wrapper(builder, &env)? && !editors.is_empty() {
            builder.note(format!(
                "if VS Code keeps its settings in an unusual place, clear `{}` there",
                vscode_settings::SETTING
            ));
        }
        programs::uninstall(builder)?;
        warn_of_launchers(builder);
        for (_, found) in &editors {
            match found {
                Ok(editor) => editor.uninstall(builder),
                Err(cause) => {
                    builder.warn(format!("remove the extension in VS Code yourself: {cause}"))
                }
            }
        }
        state.left_by_launchers().iter().try_for_each(|path| builder.delete_tree(path))?;
        for dir in [state.shell(), state.bin(), state.libexec()] {
            builder.remove_dir_if_empty(&dir)?;
        }
        builder.registry_mut().setup.take();
        builder.save_registry("setup is undone; the accounts stay");
        Ok(())
    })
}

/// A launcher gave its Claude hooks that name our programs, and Claude shows each one that fails.
fn warn_of_launchers(builder: &mut PlanBuilder) {
    for launcher in switch_protocol::LauncherRecord::terminals(builder.state()) {
        let Some(account) = builder.registry().get(&launcher.account) else { continue };
        let variable = match &account.config_dir {
            ConfigDir::Explicit(dir) => {
                format!("CLAUDE_CONFIG_DIR={} ", Shell::Bash.quote(dir.as_str()))
            }
            ConfigDir::Default => String::new(),
        };
        builder.warn(format!(
            "a terminal is open on `{}`, where hooks will fail from now on; \
             exit there, and go on with `{variable}claude --resume`",
            account.name
        ));
    }
}
