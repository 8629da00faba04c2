//! Choosing the account, and whether there is anything to supervise.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use camino::Utf8PathBuf;
use switch_claude::args::{Args, Piped};
use switch_claude::settings::Settings;
use switch_claude::sources::Sources;
use switch_claude::{Claude, overrides, project};
use switch_logins::best::Search;
use switch_logins::identity;
use switch_machine::Notice;
use switch_protocol::LauncherRecord;
use switch_registry::{Registry, StateDir};
use switch_select::choose::{Choice, Rule, Wanted, choose};
use switch_select::environment::Environment;
use switch_select::sharing::{Shares, Start};
use switch_types::text::printable;
use switch_types::{Env, describe};

use crate::Error;
use crate::context::{LaunchContext, arguments};
use crate::driver::{Driver, Opening};
use crate::pipes;
use crate::review::{self, Audience};

/// One run of `claude`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub(crate) account: Option<String>,
    pub(crate) args: Vec<OsString>,
    /// An editor brings its own Claude, and talks to it over pipes.
    pub(crate) editors_claude: Option<PathBuf>,
}

impl Launch {
    /// Claude with these arguments, on the account that `switchctl which` would name.
    pub fn new(args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            account: None,
            args: args.into_iter().map(Into::into).collect(),
            editors_claude: None,
        }
    }

    /// The same, on the account called `name`.
    #[must_use]
    pub fn on(self, name: impl Into<String>) -> Self {
        Self { account: Some(name.into()), ..self }
    }

    /// Runs Claude to its end, and returns its exit code. `notice` gets each line that the user
    /// should see first.
    ///
    /// On Unix, a run with nothing to supervise replaces this process and does not return.
    pub fn run(self, env: &Env, notice: impl FnMut(&str)) -> Result<i32, Error> {
        self.run_with_events(env, notice, |_| {})
    }

    /// As [`Launch::run`], and `event` gets each thing that happens to the conversation. It is
    /// called while Claude has the terminal, so it must neither print nor block.
    pub fn run_with_events(
        self,
        env: &Env,
        mut notice: impl FnMut(&str),
        mut event: impl FnMut(&Notice),
    ) -> Result<i32, Error> {
        let state = match StateDir::locate(env) {
            Ok(state) => state,
            Err(error) if self.account.is_some() => return Err(error.into()),
            Err(error) => {
                notice(&format!("{error}, so Claude starts without switchctl"));
                let claude = self.claude(env, &[], "".into(), false)?;
                return run_unsupervised(claude.command(env), &self.args);
            }
        };
        let is_plain = self.account.is_none() && self.editors_claude.is_none();
        if let Some(claude) = Claude::behind_wrapper(env, &state.bin()).filter(|_| is_plain) {
            let words = arguments::join_settings(&state, env, &Args::parse(self.args));
            return run_unsupervised(claude.command(env), &words);
        }
        let config = state.remember_config().config;
        let mut notices = Vec::from_iter(config.problems.first().map(ToString::to_string));
        let mut registry = self.registry(&state, &mut notices)?;
        let cwd = std::env::current_dir().ok();
        let folder = cwd.as_deref().map(project::as_text);
        let cwd = cwd.and_then(|cwd| Utf8PathBuf::try_from(cwd).ok());
        let wanted = Wanted::new(self.account.as_deref(), folder.as_deref(), &self.args);
        let mut choice = choose(&state, env, &registry, wanted)?;
        let claude = self.claude(env, &config.launcher.command, state.bin(), choice.is_explicit)?;

        let mut args = self.arguments(&claude, &choice);
        if !args.is_subcommand() && overrides::matter_to(&args) && self.editors_claude.is_none() {
            let search = Search {
                state: &state,
                registry: &registry,
                auto: &config.auto,
                cwd: cwd.as_deref(),
                args: &args,
                model: None,
                running: LauncherRecord::accounts,
                pid: std::process::id(),
                claims: true,
            };
            search.redirect(env, &mut choice);
            notices.extend(room_notice(&choice));
        }
        let attended = switch_terminal::is_attended();
        let supervised = attended && args.is_conversation() && self.editors_claude.is_none();
        if let Some(account) = choice.account.as_mut().filter(|_| overrides::matter_to(&args)) {
            let audience = if supervised { Audience::Person } else { Audience::Log };
            if review::run_if_due(&state, env, &registry, account, audience)? {
                registry = state.readable_registry();
                *account = registry.get(&account.id).unwrap_or(account).clone();
            }
        }
        let account = choice.account.clone().filter(|_| supervised);
        let is_named = choice.is_explicit && matches!(choice.rule, Rule::Named | Rule::Exported);
        // One prompt can only be moved by the usage manager.
        let may_move = |kind: &Piped| *kind == Piped::Stream || (config.auto.enabled && !is_named);
        let piped = args.piped(switch_terminal::piped::prints_to_terminal()).filter(may_move);
        if account.is_some() || piped.is_some() || arguments::has_piped_settings(&args) {
            args = arguments::keep_pipes(&state, args).map_err(switch_claude::Error::from)?;
        }
        let passed = arguments::passed_settings(&state, env, &args);
        let is_understood = matches!(passed, Ok(Some(_)));
        let passed = match passed {
            Ok(Some(passed)) => passed,
            Ok(None) if choice.is_explicit => {
                return Err(Error::UncheckedSettings { dir: state.handed() });
            }
            Err(error) if account.is_some() || choice.is_explicit => return Err(error.into()),
            // Nothing of ours depends on them, so Claude is their judge.
            Ok(None) | Err(_) => Settings::default(),
        };

        account.iter().for_each(|account| identity::fetch_first_policy(&state, env, account));
        let (dir, project) = (choice.dir.path(state.home()), cwd.as_deref().unwrap_or(".".into()));
        let sources = Sources::read(&dir, Some(project), &args).passing(passed.clone());
        let mut environment = Environment::of_choice(&state, env, &registry, &choice);
        if overrides::matter_to(&args) {
            environment = environment.checked(&sources)?;
        }
        notices.extend(environment.notice());
        notices.extend(overruled_notice(&choice));
        notices.iter().for_each(|line| notice(line));

        let (mut command, mut words) = (claude.command(&environment.env), args.words());
        let converses = !args.is_subcommand() && overrides::matter_to(&args);
        if let Some(account) = choice.account.as_ref().filter(|_| converses) {
            let may_have_moved = args.has("--resume") || args.has("--continue");
            let start = Start { cwd: project, args: &args, may_have_moved };
            let settings = Shares::new(&state, &registry).settings(account, start, &passed);
            // Ours would take the place of settings that we could not read.
            if settings != passed && is_understood {
                words = arguments::with_settings(&state, &args, &settings, &passed);
            }
        }
        let can_repeat = is_understood && !words.iter().any(|word| arguments::is_pipe(word));
        if let Some((kind, account)) = piped.filter(|_| can_repeat).zip(choice.account) {
            command.args(Args::parse(words).streaming().words());
            let overrides_login = environment.overrides_login();
            let opening = pipes::Opening { kind, account, is_named, overrides_login, command };
            let mut context =
                LaunchContext::new(state, env.clone(), cwd, args, passed, &environment);
            (context.editors_claude, context.is_piped) = (self.editors_claude, true);
            return pipes::Host::run(context, config, opening, &mut notice, &mut event);
        }
        let Some(account) = account else { return run_unsupervised(command, &words) };
        claude.remember(&state.bin());
        let context = LaunchContext::new(state, env.clone(), cwd, args, passed, &environment);
        let ready = match sources.hooks_off() {
            Some(cause) => Err(std::io::Error::other(cause.to_string())),
            None if words.iter().any(|word| arguments::is_pipe(word)) => {
                Err(std::io::Error::other("what `<(...)` gives could not be saved"))
            }
            None => context.write_files(&environment.env, &registry, &account),
        };
        match ready.and_then(|_| Driver::listen(&context.state)) {
            Ok(listening) => {
                let opening =
                    Opening { account, rule: choice.rule, registry, claude, environment, notices };
                Driver::run(listening, context, config, opening, &mut event)
            }
            Err(cause) => {
                notice(&format!(
                    "{}, so /switch will not work here",
                    printable(&cause.to_string())
                ));
                run_unsupervised(command, &words)
            }
        }
    }

    /// The user's arguments with their usual ones, resuming the transcript that was chosen.
    fn arguments(&self, claude: &Claude, choice: &Choice) -> Args {
        let mut args = Args::parse(self.args.iter().cloned());
        if !args.is_subcommand() {
            args = Args::parse(claude.usual_args().iter().chain(&self.args).cloned());
        }
        match &choice.transcript {
            Some(transcript) => args.resuming(transcript.as_os_str()),
            None => args,
        }
    }

    fn claude(
        &self,
        env: &Env,
        command: &[String],
        shims: Utf8PathBuf,
        is_explicit: bool,
    ) -> Result<Claude, Error> {
        match &self.editors_claude {
            Some(path) => Ok(Claude::at(path)),
            None if is_explicit => Ok(Claude::find(env, command, &shims)?),
            None => Ok(Claude::find_plain(env, command, &shims)?),
        }
    }

    /// Damage to our state must not stop plain `claude`, nor turn a named account into another.
    fn registry(&self, state: &StateDir, notices: &mut Vec<String>) -> Result<Registry, Error> {
        let error = match state.registry() {
            Ok(registry) => return Ok(registry),
            Err(error) => error,
        };
        let (registry, instead) = match state.last_good_registry() {
            Some(registry) => (registry, "using the last good list of accounts"),
            None if self.account.is_none() => (Registry::default(), "starting without accounts"),
            None => return Err(error.into()),
        };
        notices.push(format!("{instead}, because {}", describe(&error)));
        Ok(registry)
    }
}

fn room_notice(choice: &Choice) -> Option<String> {
    let account = choice.account.as_ref().filter(|_| matches!(choice.rule, Rule::Room { .. }))?;
    Some(format!("starting on {}, because {}", account.name, choice.rule))
}

fn overruled_notice(choice: &Choice) -> Option<String> {
    let (dir, bound) = choice.overruled.as_ref()?;
    let chosen = choice.account.as_ref().map_or("another dir", |account| account.name.as_str());
    let dir = printable(dir.as_str());
    Some(format!("{dir} is bound to {bound}, but this starts on {chosen}: {}", choice.rule))
}

fn run_unsupervised(mut command: Command, args: &[OsString]) -> Result<i32, Error> {
    command.args(args);
    switch_terminal::hand_over(command).map_err(|error| match error {
        switch_terminal::Error::Spawn { program, source, .. } => {
            Error::Exec { program: program.display().to_string(), source }
        }
        error => error.into(),
    })
}
