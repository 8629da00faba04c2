//! `list`: every account with its login and usage.

mod json;
mod text;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use switch_accounts::{identity, poll};
use switch_registry::{Account, Identity, Login, Registry, Standing};
use switch_types::text::printable;
use switch_usage::Usage;

pub(super) use self::json::UsageJson;
pub(super) use self::text::Row;
use crate::context::Context;
use crate::error::Result;

/// All that is shown of one account.
struct Entry<'a> {
    account: &'a Account,
    standing: Standing,
    /// Who is signed in, or last was.
    login: Option<Login>,
    /// When the login runs out, if Claude has said.
    expires_at: Option<Timestamp>,
    /// The time until then, if that is near.
    expires_in: Option<Duration>,
    usage: Usage,
    is_current: bool,
    is_default: bool,
}

pub(super) fn run(context: &Context<'_>, json: bool, refresh: bool) -> Result {
    let Context { state, console, .. } = context;
    let mut registry = state.registry()?;
    if refresh {
        refresh_usage(context, &registry);
    }
    let cached = |account| identity::cached(state, account, Timestamp::now());
    let mut identities: Vec<_> = registry.accounts().iter().map(cached).collect();
    let unknown = registry.accounts().iter().zip(&identities).filter(|(_, it)| it.is_none());
    let mut unknown: Vec<_> = unknown.map(|(account, _)| account).collect();
    if refresh || !unknown.is_empty() {
        // A refresh has just asked about each subscription, and said what went wrong.
        unknown.retain(|account| !refresh || account.billed);
        refresh_logins(context, &unknown);
        // An account's first login becomes its owner, which decides its pool.
        registry = state.registry()?;
        identities = registry.accounts().iter().map(|it| state.identity(&it.id)).collect();
    }

    if let Err(error) = switch_report::count_billed(state) {
        console.warn(format_args!("today's dollars may be too low: {error}"));
    }

    let now = Timestamp::now();
    let entries = entries(context, &registry, identities, now);
    if json {
        console.json(&json::list(&entries, state.home(), now));
    } else if entries.is_empty() {
        console.say(format_args!("there are no accounts yet; run {}", context.spell("setup")));
    } else {
        text::show(context, &entries, now);
    }
    Ok(())
}

/// Each account in plain words, from the caches alone.
pub(super) fn cached_rows(context: &Context<'_>, registry: &Registry) -> Vec<Row> {
    let now = Timestamp::now();
    text::rows(context, &cached_entries(context, registry, now), now)
}

/// The accounts as `list --json` has them, from the caches alone.
pub(super) fn cached_json(context: &Context<'_>, registry: &Registry) -> Vec<Value> {
    let now = Timestamp::now();
    let entries = cached_entries(context, registry, now);
    let accounts = json::list(&entries, context.state.home(), now).accounts;
    accounts.iter().map(|account| serde_json::json!(account)).collect()
}

fn cached_entries<'a>(
    context: &Context<'_>,
    registry: &'a Registry,
    now: Timestamp,
) -> Vec<Entry<'a>> {
    let identities = registry.accounts().iter().map(|it| context.state.identity(&it.id)).collect();
    entries(context, registry, identities, now)
}

fn entries<'a>(
    context: &Context<'_>,
    registry: &'a Registry,
    identities: Vec<Option<Identity>>,
    now: Timestamp,
) -> Vec<Entry<'a>> {
    let current = context.choice(registry).ok().and_then(|choice| choice.account);
    let entries = registry.accounts().iter().zip(identities).map(|(account, identity)| Entry {
        account,
        standing: account.standing(identity.as_ref(), now),
        expires_at: identity.as_ref().and_then(|it| it.expires_at),
        expires_in: identity.as_ref().and_then(|it| it.expires_soon(now)),
        login: identity.map_or_else(|| account.owner.clone(), |identity| identity.login),
        usage: Usage::load(&context.state, &account.id),
        is_current: current.as_ref().is_some_and(|it| it.id == account.id),
        is_default: registry.default_account().is_some_and(|it| it.id == account.id),
    });
    entries.collect()
}

fn refresh_logins(context: &Context<'_>, accounts: &[&Account]) {
    let Context { state, env, console, .. } = context;
    console.progress("asking Claude who is signed in");
    let failures = poll::refresh_logins(state, env, accounts, Timestamp::now());
    console.progress("");
    let failures = failures.into_iter().map(|(account, why)| (account.clone(), why.to_string()));
    report(context, "cannot check the login of", failures.collect());
}

pub(super) fn refresh_usage(context: &Context<'_>, registry: &Registry) {
    let Context { state, env, console, .. } = context;
    let polled = registry.accounts().iter().filter(|account| !account.billed);
    let ids: Vec<_> = polled.map(|account| account.id.clone()).collect();
    let mut failures = Vec::new();
    console.progress(format_args!("asking Claude for usage: 0 of {}", ids.len()));
    poll::refresh(state, env, &ids, |poll::Progress { account, failure, done, total, .. }| {
        console.progress(format_args!("asking Claude for usage: {done} of {total}"));
        failures.extend(failure.map(|why| (account.clone(), why)));
    });
    console.progress("");
    switch_protocol::refresh_all(state);
    report(context, "no fresh figures for", failures);
}

/// One warning for each cause, since a missing `claude` fails every account alike.
fn report(context: &Context<'_>, what: &str, mut failures: Vec<(Account, String)>) {
    failures.sort_by(|one, other| (&one.1, &one.0.name).cmp(&(&other.1, &other.0.name)));
    for alike in failures.chunk_by(|one, other| one.1 == other.1) {
        let names: Vec<_> = alike.iter().map(|(account, _)| account.name.as_str()).collect();
        let why = printable(&alike[0].1);
        context.console.warn(format_args!("{what} {}: {why}", names.join(", ")));
    }
}
