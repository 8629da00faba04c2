//! What each command does.

mod log;
mod managers;
mod setup;
mod terminals;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::Command;

pub(crate) fn dispatch(context: &Context<'_>, command: Option<Command>) -> Result {
    let mends_copies = matches!(command, Some(Command::Setup(_) | Command::Doctor { .. }));
    if !mends_copies {
        setup::mention_old_copies(context);
    }
    match command {
        Some(Command::Setup(options)) => setup::run(context, options),
        Some(Command::Migrate(consent)) => setup::migrate(context, consent),

        // add, login, logout, remove, rename, share, theme, colour, pool, default, bind, unbind, which, exec, env

        // list, status, config

        // doctor
        Some(Command::Switch(options)) => terminals::switch(context, &options),
        Some(Command::Sessions { json }) => terminals::sessions(context, json),
        Some(Command::Auto { action }) => managers::auto(context, action),
        Some(Command::Context { action }) => managers::context(context, action),
        Some(Command::Log { follow }) => log::run(context, follow),

        // panel, completions
        _ => Err(Error::new("this command is not in this build", "see `switchctl --help`")),
    }
}
