//! What the panel shows, from the files that `list` and `sessions` read. Claude is not asked.

use jiff::Timestamp;
use switch_panel::{Limit, Login, Snapshot, Terminal};
use switch_protocol::LauncherRecord;
use switch_registry::{Account, Standing};
use switch_types::Dollars;
use switch_usage::{LimitKind, Usage, Window};

use crate::context::Context;
use crate::error::Result;

pub(super) fn look(context: &Context<'_>) -> Result<Snapshot> {
    let (state, now) = (&context.state, Timestamp::now());
    let (registry, config) = (state.registry()?, state.config());
    let current = context.choice(&registry).ok().and_then(|choice| choice.account);
    let has_pools = registry.accounts().windows(2).any(|pair| pair[0].pool() != pair[1].pool());

    let account = |account: &Account| {
        let (identity, usage) = (state.identity(&account.id), Usage::load(state, &account.id));
        let login = login(account.standing(identity.as_ref(), now));
        let expires_in = identity.as_ref().and_then(|it| it.expires_soon(now));
        let who = identity.map_or_else(|| account.owner.clone(), |identity| identity.login);
        let (email, plan) = who.map(|who| (who.email, who.plan)).unwrap_or_default();
        let limits = if account.billed { Vec::new() } else { limits(&usage, now) };
        let seen = usage.seen_at().filter(|_| !limits.is_empty());
        switch_panel::Account {
            name: account.name.clone(),
            colour: account.colour,
            login,
            expires_in,
            email,
            plan,
            pool: has_pools.then(|| account.pool().to_string()),
            is_default: registry.default_account().is_some_and(|it| it.id == account.id),
            is_current: current.as_ref().is_some_and(|it| it.id == account.id),
            limits,
            dollars_today: account.billed.then(|| Dollars::new(usage.dollars_today(now))),
            rule: (!account.auto.is_default()).then(|| account.auto.to_string()),
            history: crate::run::forecast::last_week(&usage, now),
            age: seen.map(|at| now.duration_since(at).try_into().unwrap_or_default()),
        }
    };
    let terminal = |record: LauncherRecord| Terminal {
        pid: record.pid,
        account: registry.get(&record.account).map(|account| account.name.clone()),
        folder: record.cwd.as_ref().map(|cwd| context.short_path(cwd)).unwrap_or_default(),
        state: record.state().to_owned(),
        context: record.report.context,
        marks: record.marks(),
        title: record.title(),
        pane: record.pane,
    };
    Ok(Snapshot {
        accounts: registry.accounts().iter().map(account).collect(),
        terminals: LauncherRecord::all(state).into_iter().map(terminal).collect(),
        auto: config.auto.enabled,
        auto_mark: config.auto.five_hour_threshold,
        context: config.context.enabled,
        context_mark: config.context.mark,
    })
}

fn login(standing: Standing) -> Login {
    match standing {
        Standing::SignedIn => Login::SignedIn,
        Standing::SignedOut => Login::SignedOut,
        Standing::Expired => Login::Expired,
        Standing::Changed => Login::Changed,
        _ => Login::Unknown,
    }
}

/// None at all while no figure is known.
fn limits(usage: &Usage, now: Timestamp) -> Vec<Limit> {
    let limit = |label: &str, window: Option<Window>| Limit {
        label: label.to_owned(),
        used: window.map(|window| window.percent),
        resets_in: window.and_then(|window| window.left(now)),
    };
    let mut limits = Vec::new();
    if !usage.lacks(&LimitKind::FiveHour) {
        limits.push(limit("session", usage.five_hour(now)));
    }
    if !usage.lacks(&LimitKind::SevenDay) {
        limits.push(limit("week", usage.seven_day(now)));
    }
    limits.extend(usage.others(now).map(|(name, window)| limit(&name, Some(window))));
    limits.extend(usage.models(now).map(|(name, window)| limit(name, Some(window))));
    if limits.iter().any(|limit| limit.used.is_some()) { limits } else { Vec::new() }
}
