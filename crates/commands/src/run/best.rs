//! `--best`: the account that the usage manager would start a conversation on.

use switch_logins::best::Search;
use switch_protocol::LauncherRecord;
use switch_registry::{Account, Registry};

use crate::context::Context;
use crate::error::{Error, Result};

/// `name`, or with none that of the best account, on which a program is about to start.
pub(super) fn unless_named(context: &Context<'_>, name: Option<&str>) -> Result<String> {
    match name {
        Some(name) => Ok(name.to_owned()),
        None => Ok(here(context, &context.state.registry()?, true)?.name.to_string()),
    }
}

/// The best of the pool that `claude` would start in here. One who `claims` it is counted on it.
pub(super) fn here(context: &Context<'_>, registry: &Registry, claims: bool) -> Result<Account> {
    let usual = context.usual_choice(registry)?.account.ok_or_else(|| no_pool(context))?;
    let found = context
        .search(registry, |search| Search { claims, ..search }.in_pool_of(&context.env, &usual));
    found.ok_or_else(|| no_room(context, &usual))
}

/// The best of the pool of a running terminal, unless it is on that already.
pub(super) fn for_terminal(
    context: &Context<'_>,
    registry: &Registry,
    terminal: &LauncherRecord,
) -> Result<Option<Account>> {
    let current = registry.get(&terminal.account).ok_or_else(|| no_pool(context))?;
    let (pid, model, cwd) =
        (terminal.pid, terminal.report.model.as_deref(), terminal.cwd.as_deref());
    let found = context.search(registry, |search| {
        Search { pid, model, cwd, claims: true, ..search }.in_pool_of(&context.env, current)
    });
    Ok(Some(found.ok_or_else(|| no_room(context, current))?).filter(|it| it.id != current.id))
}

fn no_pool(context: &Context<'_>) -> Error {
    Error::new(
        "no registered account is in use here, so there is no pool to choose from",
        format_args!("name an account; {} lists them", context.spell("list")),
    )
}

fn no_room(context: &Context<'_>, member: &Account) -> Error {
    Error::new(
        format_args!(
            "no account of the pool {} is known to be signed in and to have room",
            member.pool()
        ),
        format_args!("{} asks Claude again", context.spell("list --refresh")),
    )
}
