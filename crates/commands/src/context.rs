//! What every command is given.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use switch_accounts::choose::{Choice, Wanted, choose};
use switch_claude::args::Args;
use switch_claude::process::enclosing_claude;
use switch_logins::best::Search;
use switch_protocol::{LauncherRecord, Switch};
use switch_registry::{AccountId, Registry, StateDir};
use switch_types::{Env, text, vars};

use crate::console::Console;
use crate::error::{Error, Result};

/// Where a command was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Shell,
    /// After `/switch`. `line` is the rest of that line, less a `yes` on its end.
    Claude {
        line: String,
        yes: bool,
    },
}

pub(crate) struct Context<'a> {
    pub(crate) env: Env,
    pub(crate) state: StateDir,
    pub(crate) console: &'a Console,
    pub(crate) place: Place,
    /// What the guard is to ask of the launcher once this command has ended.
    pub(crate) switch: OnceLock<Switch>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(env: Env, console: &'a Console, place: Place) -> Result<Self> {
        Ok(Self { state: StateDir::locate(&env)?, env, console, place, switch: OnceLock::new() })
    }

    pub(crate) fn is_in_claude(&self) -> bool {
        self.place != Place::Shell
    }

    /// The command `words` as one would type it here, in backquotes.
    pub(crate) fn spell(&self, words: impl std::fmt::Display) -> String {
        format!("`{} {words}`", if self.is_in_claude() { "/switch" } else { "switchctl" })
    }

    /// `path` as people read it: from `~`, and safe to print.
    pub(crate) fn short_path(&self, path: &Utf8Path) -> String {
        text::short_path(path, self.state.home())
    }

    /// The current folder, with its links resolved.
    pub(crate) fn cwd(&self) -> Result<Utf8PathBuf> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::new(format_args!("cannot use the current folder: {cause}"), "`cd` to another")
        };
        let cwd = std::env::current_dir().map_err(|error| unusable(&error))?;
        cwd.try_into().map_err(|error| unusable(&error))
    }

    /// The dir of the running `switchctl`, which holds the other three binaries too.
    pub(crate) fn programs(&self) -> Result<Utf8PathBuf> {
        let program = Utf8PathBuf::try_from(std::env::current_exe()?);
        let program = switch_files::resolve(&program.map_err(|error| error.into_io_error())?)?;
        Ok(program.parent().map(Utf8Path::to_owned).unwrap_or_default())
    }

    /// Where a plain `claude` would start from here, which inside Claude is where that one is.
    pub(crate) fn choice(&self, registry: &Registry) -> Result<Choice> {
        let mut choice = self.usual_choice(registry)?;
        self.search(registry, |search| search.redirect(&self.env, &mut choice));
        Ok(choice)
    }

    /// Gives `ask` a search for the best account for a new conversation here.
    pub(crate) fn search<T>(&self, registry: &Registry, ask: impl FnOnce(Search<'_>) -> T) -> T {
        ask(Search {
            state: &self.state,
            registry,
            auto: &self.state.config().auto,
            cwd: self.cwd().ok().as_deref(),
            args: &Args::default(),
            model: None,
            running: LauncherRecord::accounts,
            pid: std::process::id(),
            claims: false,
        })
    }

    /// [`Context::choice`], however much of its limits each account has used.
    pub(crate) fn usual_choice(&self, registry: &Registry) -> Result<Choice> {
        let cwd = std::env::current_dir().ok().map(|cwd| switch_claude::project::as_text(&cwd));
        Ok(choose(&self.state, &self.env, registry, Wanted::new(None, cwd.as_deref(), &[]))?)
    }

    /// The launcher of the Claude that this was typed in.
    pub(crate) fn launcher(&self) -> Option<LauncherRecord> {
        let claude = enclosing_claude(&self.env)?;
        // Over pipes the launcher runs a `/switch` line itself, in its Claude's place.
        LauncherRecord::of_launcher(&self.state, &self.env)
            .filter(|it| it.claude_pid == Some(claude) || it.pid == claude)
    }

    /// The accounts whose titles, folders and prompts may be printed, unless all may. What one of
    /// Claude's tool calls prints is sent to its login, and so must be of its own pool.
    pub(crate) fn visible_accounts(&self) -> Result<Option<Vec<AccountId>>> {
        if !self.is_under_tool_call() {
            return Ok(None);
        }
        let registry = self.state.registry()?;
        let here = registry.at(&switch_select::inherited::config_dir(&self.env), self.state.home());
        let login = here.and_then(|it| self.state.identity(&it.id)?.login);
        let is_overridden = self.env.get(vars::CLAUDE_SWITCH_OVERRIDE).is_some();
        let pool = here.filter(|_| !is_overridden).map(|it| it.pool_with(login.as_ref()));
        let visible: Vec<_> =
            registry.accounts().iter().filter(|it| Some(it.pool()) == pool).collect();
        if visible.len() < registry.accounts().len() {
            self.console.say("Under one of Claude's tool calls, other pools are left out.");
        }
        Ok(Some(visible.into_iter().map(|it| it.id.clone()).collect()))
    }

    fn is_under_tool_call(&self) -> bool {
        !self.is_in_claude() && enclosing_claude(&self.env).is_some()
    }

    /// Fails under one of Claude's tool calls, since only the user may do `action`.
    pub(crate) fn refuse_under_tool_call(&self, action: &str) -> Result {
        if !self.is_under_tool_call() {
            return Ok(());
        }
        Err(Error::new(
            format_args!(
                "only the user may {action}, and this runs under one of Claude's tool calls"
            ),
            "type it after `/switch`, or run it in a shell of your own",
        ))
    }
}
