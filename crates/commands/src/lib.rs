//! Internal to switchctl: the command grammar and its output.
//!
//! A command is a function of a `Context`. It does not know whether it was typed in a shell or
//! after `/switch`: the context's console and its way of asking for consent differ, and that is all.

mod consent;
mod console;
mod context;
mod error;
mod grammar;
mod period;
mod run;
mod slash;
mod summary;
mod table;

use std::ffi::OsString;

use switch_accounts::login::serve_as_browser;
use switch_types::Env;

use crate::console::Console;
pub use crate::console::Streams;
use crate::context::{Context, Place};
use crate::grammar::{Cli, Command};

/// Runs the command line `args` on `streams`, and returns the exit code.
pub fn run(args: impl IntoIterator<Item = OsString>, env: Env, streams: Streams) -> u8 {
    let words: Vec<_> = args.into_iter().skip(1).collect();
    if let Some(opened) = serve_as_browser(&env, &words) {
        // Claude prints the address too, which is all that a failure could say.
        return opened.is_err().into();
    }
    let console = Console::on(streams, &env);
    let outcome = grammar::parse(&env, &console, "switchctl", &words).and_then(|cli| match cli {
        Some(Cli { command: Some(Command::Slash { line }) }) => {
            console.json(&slash::answer(env, &line));
            Ok(())
        }
        Some(Cli { command }) => {
            let context = Context::new(env, &console, Place::Shell)?;
            console.ticking(|| run::dispatch(&context, command))
        }
        None => Ok(()),
    });
    console.finish(outcome)
}
