//! Choosing the account, and whether there is anything to supervise.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::Claude;
use switch_claude::args::Args;
use switch_protocol::launcher_file;
use switch_registry::{Registry, StateDir};
use switch_select::choose::{Wanted, choose};
use switch_select::environment::Environment;
use switch_types::text::printable;
use switch_types::{Env, describe};

use crate::Error;
use crate::context::{LaunchContext, SETTINGS};
use crate::driver::{Driver, Opening};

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
    pub fn run(self, env: &Env, mut notice: impl FnMut(&str)) -> Result<i32, Error> {
        let state = match StateDir::locate(env) {
            Ok(state) => state,
            Err(error) if self.account.is_some() => return Err(error.into()),
            Err(error) => {
                notice(&format!("{error}, so Claude starts without switchctl"));
                let claude = self.claude(env, &[], "".into())?;
                return hand_over(claude.command(env), &self.args);
            }
        };
        let config = state.config();
        let claude = self.claude(env, &config.launcher.command, state.bin())?;
        let mut notices = Vec::new();
        let registry = self.registry(&state, &mut notices)?;
        let cwd = std::env::current_dir().ok().and_then(|cwd| Utf8PathBuf::try_from(cwd).ok());
        let choice = choose(
            &state,
            env,
            &registry,
            Wanted::new(self.account.as_deref(), cwd.as_deref(), &self.args),
        )?;
        let environment = Environment::of_choice(&state, env, &registry, &choice);
        notices.extend(environment.notice());
        if let Some((dir, bound)) = &choice.overruled {
            let chosen =
                choice.account.as_ref().map_or("another dir", |account| account.name.as_str());
            notices.push(format!(
                "{} is bound to {bound}, but this starts on {chosen}: {}",
                printable(dir.as_str()),
                choice.rule
            ));
        }
        notices.iter().for_each(|line| notice(line));

        let mut args = Args::parse(self.args.iter().cloned());
        if !args.is_subcommand() {
            args = Args::parse(claude.usual_args().iter().chain(&self.args).cloned());
        }
        let Ok(mut args) =
            args.with_values(|value| Ok::<_, Infallible>(replace_stale(&state, value)));
        if let Some(transcript) = &choice.transcript {
            args = args.resuming(transcript.as_os_str());
        }
        let attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let supervised = attended && args.is_conversation() && self.editors_claude.is_none();
        let (command, words) = (claude.command(&environment.env), args.words());
        let Some(account) = choice.account.filter(|_| supervised) else {
            return hand_over(command, &words);
        };

        match Driver::listen(&state) {
            Ok(listening) => {
                let context = LaunchContext::new(state, env.clone(), cwd, args)?;
                let opening =
                    Opening { account, rule: choice.rule, registry, claude, environment, notices };
                Driver::run(listening, context, config, opening)
            }
            Err(cause) => {
                notice(&format!(
                    "{}, so /switch will not work here",
                    printable(&cause.to_string())
                ));
                hand_over(command, &words)
            }
        }
    }

    fn claude(&self, env: &Env, command: &[String], shims: Utf8PathBuf) -> Result<Claude, Error> {
        match &self.editors_claude {
            Some(path) => Ok(Claude::at(path)),
            None => Ok(Claude::find(env, command, &shims)?),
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

/// Empty settings in place of an earlier launcher's, which went with it. Claude names that file in
/// the command that it prints for resuming.
fn replace_stale(state: &StateDir, value: &OsStr) -> Option<OsString> {
    let path = Utf8Path::new(value.to_str()?);
    let (pid, _) = path.file_name()?.split_once('.')?;
    let is_ours = path == launcher_file(state, pid.parse().ok()?, SETTINGS);
    (is_ours && !path.exists()).then(|| "{}".into())
}

#[cfg(unix)]
fn hand_over(mut command: Command, args: &[OsString]) -> Result<i32, Error> {
    let source = std::os::unix::process::CommandExt::exec(command.args(args));
    Err(Error::Exec { program: command.get_program().display().to_string(), source })
}

/// Windows cannot replace a process, so we wait, deaf to Ctrl+C, and take Claude with us if we die.
#[cfg(windows)]
fn hand_over(mut command: Command, args: &[OsString]) -> Result<i32, Error> {
    use switch_terminal::{Event, Hosting, Terminal};

    let (sender, events) = std::sync::mpsc::channel();
    let terminal = Terminal::open(Hosting::Inherit, move |event| drop(sender.send(event)))?;
    command.args(args);
    let child = terminal.spawn(command, None)?;
    for event in events {
        match event {
            Event::Exited(exit) => return Ok(exit.code()),
            Event::Closed(_) => child.terminate(),
            _ => {}
        }
    }
    Ok(1)
}
