//! Reading a command line, and saying what is wrong with one.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use switch_registry::StateDir;
use switch_types::Env;
use switch_types::text::printable;

use super::Cli;
use super::groups::with_grouped_help;
use crate::console::Console;
use crate::error::{Error, Result};

/// The command in `words`, unless they only ask for the help or the version, which is then shown.
/// `program` is what was typed before them, and what the help and the errors call us.
pub(crate) fn parse(
    env: &Env,
    console: &Console,
    program: &'static str,
    words: &[OsString],
) -> Result<Option<Cli>> {
    let mut grammar = with_grouped_help(Cli::command()).bin_name(program).no_binary_name(true);
    let matches = grammar.try_get_matches_from_mut(words);
    let error = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => return Ok(Some(cli)),
        Err(error) => error,
    };
    let respell = |text: &str| {
        let text = text.trim_end().replace("\n  switchctl ", &format!("\n  {program} "));
        text.replace("/switch switch", "/switch")
    };
    let mut text = error.render().ansi().to_string();
    if !error.use_stderr() {
        console.print(respell(&text));
        return Ok(None);
    }

    let first = words.first().and_then(|word| word.to_str()).unwrap_or_default();
    let command = grammar.find_subcommand(first);
    if command.is_none() && error.kind() == ErrorKind::InvalidSubcommand {
        refuse_account(env, first)?;
    }
    // Only the styles are clap's own; what it quotes is the user's.
    let quoted =
        [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand];
    for kind in quoted {
        if let Some(ContextValue::String(typed)) = error.get(kind) {
            text = text.replace(typed, &printable(typed));
        }
    }
    if let Some(examples) = command.and_then(clap::Command::get_after_help)
        && let Some(at) = text.rfind("For more information")
    {
        text.insert_str(at, &format!("{examples}\n\n"));
    }
    console.say(respell(&text));
    Err(Error::silent(2))
}

/// `/switch NAME` works, so people try `switchctl NAME`.
fn refuse_account(env: &Env, word: &str) -> Result {
    let registry = StateDir::locate(env).ok().and_then(|state| state.registry().ok());
    let Some(account) = registry.as_ref().and_then(|it| it.named(word).ok()) else { return Ok(()) };
    let name = &account.name;
    Err(Error::usage(
        format_args!("`{name}` is an account, not a command"),
        format_args!("`claude-{name}` starts it, and `switchctl switch {name}` moves a terminal"),
    ))
}
