//! Internal to switchctl: the command grammar and its output.
//!
//! A command is a function of a `Context`. It does not know whether it was typed in a shell or
//! after `/switch`: the context's console and its way of asking for consent differ, and that is all.

mod consent;
mod console;
mod context;
mod error;
mod grammar;
mod run;
mod slash;
mod table;

use std::ffi::OsString;

use clap::Parser;
use switch_accounts::login::serve_as_browser;
use switch_types::Env;

use crate::console::Console;
use crate::context::{Context, Place};
use crate::grammar::{Cli, Command};

/// Runs the command line `args` on the standard streams, and returns the exit code.
pub fn run(args: impl IntoIterator<Item = OsString>, env: Env) -> u8 {
    let args: Vec<_> = args.into_iter().collect();
    if let Some(opened) = serve_as_browser(&env, args.get(1..).unwrap_or_default()) {
        // Claude prints the address too, which is all that a failure could say.
        return opened.is_err().into();
    }
    let console = Console::standard(&env);
    let outcome = match Cli::try_parse_from(args) {
        Ok(Cli { command: Some(Command::Slash { line }) }) => {
            console.json(&slash::answer(env, &line));
            Ok(())
        }
        Ok(Cli { command }) => Context::new(env, &console, Place::Shell)
            .and_then(|context| run::dispatch(&context, command)),
        Err(error) => grammar::explain(&console, &error),
    };
    console.finish(outcome)
}
