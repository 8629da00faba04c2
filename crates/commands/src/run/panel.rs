//! Bare `switchctl`. All that the panel changes, it changes by running a command line.

mod look;

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use clap::Parser;
use jiff::Timestamp;
use switch_accounts::poll;
use switch_panel::{Foreground, Host, Intent, Outcome, Page, Panel, Response, Snapshot};
use switch_types::{AccountName, Env, vars};

use super::{exec, list, report};
use crate::console::Console;
use crate::context::{Context, Place};
use crate::error::{Error, NEEDS_YES, Result};
use crate::grammar::Cli;

pub(super) fn run(context: &Context<'_>) -> Result {
    let is_dumb = context.env.text(vars::TERM) == Some("dumb");
    let Some((output, colour)) = context.console.terminal().filter(|_| !is_dumb) else {
        return list::run(context, false, false);
    };
    let mut panel = Panel::new(Commands(context.env.clone()), look::look(context)?, colour)?;
    panel.say(plain(&context.env, Ok(context.console.take_warnings())));
    loop {
        let foreground = panel.show(output)?;
        let (words, done) = match &foreground {
            Foreground::Quit => return Ok(()),
            Foreground::Start(name) => return start(context, name),
            Foreground::SignIn(name) => {
                (vec!["login", name.as_str()], format!("Signed `{name}` in."))
            }
            Foreground::Add(name) => (vec!["add", name.as_str()], format!("Added `{name}`.")),
            Foreground::SetUp => {
                (vec!["setup"], "Set up. In a new shell, `claude` can switch.".into())
            }
        };
        // The panel is about to cover what the command printed.
        let outcome = command(context, &words);
        let warnings = context.console.take_warnings();
        let told = match outcome {
            Ok(()) => Ok(warnings + &done),
            Err(error) => Err(warnings + error.text.as_deref().unwrap_or("Nothing has changed.")),
        };
        panel.say(plain(&context.env, told));
        if let Foreground::Add(name) = foreground {
            panel.point_at(name);
        }
    }
}

fn command(context: &Context<'_>, words: &[&str]) -> Result {
    let cli = Cli::try_parse_from(["switchctl"].iter().chain(words));
    let cli = cli.map_err(|error| Error::usage(error, "report this as a bug in the panel"))?;
    super::carry_out(context, cli.command)
}

/// Becomes the launcher, as `claude-NAME` does.
fn start(context: &Context<'_>, name: &AccountName) -> Result {
    let launch = context.programs()?.join(format!("launch{EXE_SUFFIX}"));
    let mut command = Command::new(launch);
    command.args(["--account", name.as_str(), "--"]);
    exec::end_as(command, "install switchctl again; its four binaries belong in one dir")
}

/// Without styles, and with `~` for the home, since room is short.
fn plain(env: &Env, outcome: Outcome) -> Outcome {
    let plain = |text: String| {
        let text = anstream::adapter::strip_str(&text).to_string();
        let Some(home) = env.home() else { return text };
        let separator = std::path::MAIN_SEPARATOR;
        let shorten = |word: &str| match word.strip_prefix(&format!("{home}{separator}")) {
            Some(rest) => format!("~{separator}{rest}"),
            None => word.to_owned(),
        };
        text.split_inclusive([' ', '\n']).map(shorten).collect()
    };
    outcome.map(plain).map_err(plain)
}

struct Commands(Env);

impl Commands {
    fn context<'a>(&self, console: &'a Console) -> Result<Context<'a>> {
        Context::new(self.0.clone(), console, Place::Shell)
    }
}

impl Host for Commands {
    fn look(&self) -> std::result::Result<Snapshot, String> {
        let console = Console::capturing(&self.0);
        let snapshot = self.context(&console).and_then(|context| look::look(&context));
        snapshot.map_err(|error| error.text.unwrap_or_default())
    }

    fn carry_out(&self, intent: &Intent) -> Response {
        let console = Console::capturing(&self.0);
        let outcome = match self.context(&console).and_then(|it| carry_out(&it, intent)) {
            Ok(Some(page)) => return Response::Page(page),
            outcome => outcome.map(drop),
        };
        let code = console.finish(outcome);
        let said = console.captured();
        match plain(&self.0, if code == 0 { Ok(said) } else { Err(said) }) {
            Err(question) if code == NEEDS_YES => Response::NeedsYes(question),
            outcome => Response::Done(outcome),
        }
    }
}

/// Returns the second page, if that is what was asked for.
fn carry_out(context: &Context<'_>, intent: &Intent) -> Result<Option<Page>> {
    let Context { state, env, .. } = context;
    let run = |words: &[&str]| command(context, words).map(|()| None);
    let turn = |on: bool| if on { "on" } else { "off" };
    match intent {
        Intent::Poll => {
            poll::keep_fresh(state, env, Timestamp::now());
            // The next poll tries again, and `list` says what is wrong.
            let _ = switch_report::count_billed(state);
            Ok(None)
        }
        Intent::Refresh => {
            list::refresh_usage(context, &state.registry()?);
            Ok(None)
        }
        Intent::Report { width } => report::page(context, *width).map(Some),
        Intent::Move { pid, to, confirmed } => {
            let pid = pid.to_string();
            let words = ["switch", to.as_str(), "--picked", "--launcher", &pid];
            run(&Vec::from_iter(words.into_iter().chain(confirmed.then_some("--yes"))))
        }
        Intent::GoTo { pid } => {
            super::tmux::go_to(context, super::terminals::with_pid(context, *pid)?).map(|()| None)
        }
        Intent::Default(name) => run(&["default", name.as_ref().map_or("-", AccountName::as_str)]),
        Intent::Rename { old, new } => run(&["rename", old.as_str(), new.as_str()]),
        Intent::Remove { name, delete_dir, dry_run } => {
            let words = ["remove", name.as_str(), if *dry_run { "--dry-run" } else { "--yes" }];
            run(&Vec::from_iter(words.into_iter().chain(delete_dir.then_some("--delete-dir"))))
        }
        Intent::Auto(on) => run(&["auto", turn(*on)]),
        Intent::Context(on) => run(&["context", turn(*on)]),
    }
}
