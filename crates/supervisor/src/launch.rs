//! One run of `claude`: choosing the account, and then the host that suits the run.

mod background;
mod chosen;
mod ready;
mod stored;
mod unheld;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use camino::Utf8PathBuf;
use switch_claude::args::Args;
use switch_claude::{Claude, project};
use switch_machine::Notice;
use switch_registry::{Registry, StateDir};
use switch_select::choose::{Choice, Wanted, choose};
use switch_select::inherited;
use switch_types::{Env, describe};

use self::chosen::Chosen;
use self::ready::{Ready, run_unsupervised};
use crate::Error;
use crate::background::{follow, start_launcher};
use crate::context::{arguments, piped};

const WRAPPERS_LOGIN: &str = "ignoring the --settings of your `claude` script, which would take the \
    place of the account's login\nhint: to use them, add that option to `launcher.command`";

/// One run of `claude`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub(crate) account: Option<String>,
    pub(crate) args: Vec<OsString>,
    pub(crate) caller: Caller,
}

/// What has run the launcher.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    /// A person or a program that wants `claude`.
    User,
    /// An editor, which talks over pipes and may bring its own Claude.
    Editor(Option<PathBuf>),
    /// A wrapper script below a launcher, which is about to become this program.
    Wrapper(PathBuf),
    /// A hook of the background session whose Claude has this pid, and which has no launcher yet.
    JobsHook(u32),
    /// The process that such a hook has run, to have this one leave Claude's tree.
    JobsStarter(u32),
}

impl Caller {
    fn is_for_a_job(&self) -> bool {
        matches!(self, Self::JobsHook(_) | Self::JobsStarter(_))
    }

    fn editors_claude(&self) -> Option<&PathBuf> {
        if let Self::Editor(claude) = self { claude.as_ref() } else { None }
    }
}

impl Launch {
    /// Claude with these arguments, on the account that `switchctl which` would name.
    pub fn new(args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            account: None,
            args: args.into_iter().map(Into::into).collect(),
            caller: Caller::User,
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
        mut self,
        env: &Env,
        mut notice: impl FnMut(&str),
        mut event: impl FnMut(&Notice),
    ) -> Result<i32, Error> {
        let state = match StateDir::locate(env) {
            Ok(state) => state,
            Err(error) if self.account.is_some() || self.caller.is_for_a_job() => {
                return Err(error.into());
            }
            Err(_) if let Caller::Wrapper(program) = &self.caller => {
                return run_unsupervised(Command::new(program), &self.args);
            }
            Err(error) => {
                notice(&format!("{error}, so Claude starts without switchctl"));
                let claude = self.claude(env, &[], "".into(), false)?;
                return run_unsupervised(claude.command(env), &self.args);
            }
        };
        match self.caller {
            Caller::JobsHook(pid) => return Ok(start_launcher(&state, env, pid)),
            Caller::JobsStarter(pid) => return follow(state, env, pid, &mut event),
            _ => {}
        }
        if let Some(command) = self.behind_wrapper(&state, env) {
            let args = Args::parse(self.args);
            if self.caller != Caller::User && arguments::hides_wrappers_login(&state, env, &args) {
                notice(WRAPPERS_LOGIN);
                return run_unsupervised(command, &args.words());
            }
            return run_unsupervised(command, &arguments::join_settings(&state, env, &args));
        }
        let clients_dir = inherited::config_dir(env).path(state.home());
        let mut env = Cow::Borrowed(env);
        if let Some((own, args)) = self.past_scratch_dir(&state, &env) {
            env = Cow::Owned(own);
            self.args = args;
        }
        let ready = Ready::new(self.choose(state.clone(), &env)?, clients_dir);
        let outcome = ready.and_then(|ready| ready.run(&mut notice, &mut event));
        piped::discard(&state);
        outcome
    }

    /// What to run, if a launcher above a wrapper has chosen the account and does the supervising.
    fn behind_wrapper(&self, state: &StateDir, env: &Env) -> Option<Command> {
        match &self.caller {
            Caller::Wrapper(program) => Some(Command::new(program)),
            Caller::User if self.account.is_none() => {
                Some(Claude::behind_wrapper(env, &state.bin())?.command(env))
            }
            _ => None,
        }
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
        let (args, caller) = (self.arguments(&claude, &choice), self.caller);
        let mut chosen =
            Chosen { state, env, config, registry, cwd, choice, claude, args, caller, notices };
        chosen.follow_job()?;
        chosen.mention_other_jobs();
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
        match self.caller.editors_claude() {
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
