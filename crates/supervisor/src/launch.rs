//! One run of `claude`: choosing the account, and then the host that suits the run.

mod chosen;
mod ready;

use std::ffi::OsString;
use std::path::PathBuf;

use camino::Utf8PathBuf;
use switch_claude::args::Args;
use switch_claude::{Claude, project};
use switch_machine::Notice;
use switch_registry::{Registry, StateDir};
use switch_select::choose::{Choice, Wanted, choose};
use switch_types::{Env, describe};

use self::chosen::Chosen;
use self::ready::{Ready, run_unsupervised};
use crate::Error;
use crate::context::{arguments, piped};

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
        let ready = Ready::new(self.choose(state.clone(), env)?);
        let outcome = ready.and_then(|ready| ready.run(&mut notice, &mut event));
        piped::discard(&state);
        outcome
    }

    fn choose(self, state: StateDir, env: &Env) -> Result<Chosen<'_>, Error> {
        let config = state.remember_config().config;
        let mut notices = Vec::from_iter(config.problems.first().map(ToString::to_string));
        let registry = self.registry(&state, &mut notices)?;
        let cwd = std::env::current_dir().ok();
        let folder = cwd.as_deref().map(project::as_text);
        let cwd = cwd.and_then(|cwd| Utf8PathBuf::try_from(cwd).ok());
        let wanted = Wanted::new(self.account.as_deref(), folder.as_deref(), &self.args);
        let choice = choose(&state, env, &registry, wanted)?;
        let claude = self.claude(env, &config.launcher.command, state.bin(), choice.is_explicit)?;
        let (args, editors_claude) = (self.arguments(&claude, &choice), self.editors_claude);
        let mut chosen = Chosen {
            state,
            env,
            config,
            registry,
            cwd,
            choice,
            claude,
            args,
            editors_claude,
            notices,
        };
        chosen.seek_room();
        chosen.review_sharing()?;
        chosen.pass_gate()?;
        Ok(chosen)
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
