//! What each command does.

mod add;
mod best;
mod bind;
mod completions;
mod config;
mod doctor;
mod exec;
mod find;
mod forecast;
mod list;
mod log;
mod login;
mod manage;
mod managers;
mod panel;
mod remove;
mod report;
mod review;
mod setup;
mod status;
mod switch;
mod terminals;
mod tmux;
mod watch;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::{Command, ConfigAction};

pub(crate) fn dispatch(context: &Context<'_>, command: Option<Command>) -> Result {
    let replaces_copies = matches!(command, Some(Command::Setup(_) | Command::Doctor { .. }));
    if !replaces_copies
        && !matches!(
            command,
            Some(Command::Completions(_) | Command::Review { .. } | Command::Tally)
        )
    {
        setup::mention_old_copies(context);
    }
    if keeps_the_terminal(command.as_ref()) {
        context.console.stop_ticking();
    }
    carry_out(context, command)
}

/// Whether `command` stays open or starts a program, so that its silence does not mean work.
fn keeps_the_terminal(command: Option<&Command>) -> bool {
    match command {
        None | Some(Command::Exec(_) | Command::Watch { .. }) => true,
        Some(Command::Config { action }) => matches!(action, Some(ConfigAction::Edit)),
        Some(Command::Log(options)) => options.follow,
        Some(_) => false,
    }
}

fn carry_out(context: &Context<'_>, command: Option<Command>) -> Result {
    match command {
        Some(Command::Setup(options)) => setup::run(context, options),
        Some(Command::Migrate(consent)) => setup::migrate(context, consent),

        Some(Command::Add(options)) => add::run(context, options),
        Some(Command::Login(options)) => login::run(context, options),
        Some(Command::Logout { name }) => login::logout(context, &name),
        Some(Command::Remove(options)) => remove::run(context, options),
        Some(Command::Rename { name, new }) => manage::rename(context, &name, &new),
        Some(Command::Share(options)) => manage::share(context, &options),
        Some(Command::Theme { name, theme }) => manage::theme(context, &name, &theme),
        Some(Command::Colour { name, colour }) => manage::colour(context, &name, colour),
        Some(Command::Pool { name, pool }) => manage::pool(context, &name, &pool),
        Some(Command::Default { name: None }) => manage::show_default(context),
        Some(Command::Default { name: Some(name) }) => manage::default(context, &name),
        Some(Command::Bind { name: None, .. }) => bind::show(context),
        Some(Command::Bind { name: Some(name), dir }) => bind::bind(context, &name, dir),
        Some(Command::Unbind { dir }) => bind::unbind(context, dir),
        Some(Command::Which { best, json }) => bind::which(context, best, json),
        Some(Command::Exec(options)) => {
            let name = best::unless_named(context, options.name.as_deref())?;
            exec::exec(&review::before_program(context, &name)?, &name, &options)
        }
        Some(Command::Env(options)) => {
            let name = best::unless_named(context, options.name.as_deref())?;
            review::run(context, &name, false)?;
            exec::env(context, &name, &options)
        }
        Some(Command::Review { name, attended }) => review::run(context, &name, attended),

        Some(Command::Doctor { fix }) => doctor::run(context, fix),
        Some(Command::List { json, refresh }) => list::run(context, json, refresh),
        Some(Command::Forecast { json }) => forecast::run(context, json),
        Some(Command::Report(options)) => report::run(context, &options),
        Some(Command::Tally) => report::tally(context),
        Some(Command::Find { words, json }) => find::run(context, &words, json),
        Some(Command::Status { format, json }) => status::run(context, format, json),
        Some(Command::Config { action }) => config::run(context, action),

        Some(Command::Switch(options)) => switch::run(context, &options),
        Some(Command::Sessions { json }) => terminals::sessions(context, json),
        Some(Command::Watch { status_bar, poll, .. }) => watch::run(context, status_bar, poll),
        Some(Command::Auto { action: None, .. }) => managers::state::auto(context),
        Some(Command::Auto { action: Some(action), account }) => {
            managers::auto(context, action, account)
        }
        Some(Command::Budget { order, launcher }) => managers::budget(context, order, launcher),
        Some(Command::Context { action: None, launcher }) => {
            managers::state::context(context, launcher)
        }
        Some(Command::Context { action: Some(action), launcher }) => {
            managers::context(context, action, launcher)
        }
        Some(Command::Log(options)) => log::run(context, &options),

        Some(Command::Completions(options)) => completions::run(context, options),
        Some(Command::Slash { .. }) => {
            Err(Error::usage("`slash` is for cc-guard", "`/switch help` lists the commands"))
        }
        None => panel::run(context),
    }
}
