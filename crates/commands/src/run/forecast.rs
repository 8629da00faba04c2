//! `forecast`: when each account and pool runs out, from the caches alone.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use switch_registry::Pool;
use switch_types::Percent;
use switch_types::text::{span, sparkline};
use switch_usage::{Basis, Candidate, Forecast, LimitKind, Usage, pool_runs_out_at};

use crate::console::{DIM, WARNING, name, styled};
use crate::context::Context;
use crate::error::Result;
use crate::table;

/// A week in a chart has this many marks, half a day apart.
const MARKS: i32 = 14;
const MARK: SignedDuration = SignedDuration::from_hours(12);

type PoolForecast = (Pool, Option<Timestamp>);

pub(super) fn run(context: &Context<'_>, as_json: bool) -> Result {
    let (registry, now) = (context.state.registry()?, Timestamp::now());
    let load = |account| Candidate::load(&context.state, account, now);
    // A billed account has no limit to run out of.
    let limited = || registry.accounts().iter().filter(|account| !account.billed);
    let accounts: Vec<_> = limited().map(load).collect();
    let mut pools: Vec<PoolForecast> = Vec::new();
    for pool in limited().map(|account| account.pool()) {
        if pools.iter().all(|(known, _)| *known != pool) {
            let members = accounts.iter().filter(|it| it.account.pool() == pool).cloned();
            let at = pool_runs_out_at(&Vec::from_iter(members), now);
            pools.push((pool, at));
        }
    }
    if as_json {
        context.console.json(&to_json(&accounts, &pools, now));
    } else if registry.accounts().is_empty() {
        let setup = context.spell("setup");
        context.console.say(format_args!("there are no accounts yet; run {setup}"));
    } else {
        context.console.print(to_text(&accounts, &pools, now));
    }
    Ok(())
}

/// Its keys are a promise.
fn to_json(accounts: &[Candidate], pools: &[PoolForecast], now: Timestamp) -> Value {
    let account = |it: &Candidate| {
        let [five_hour, week] = forecasts(&it.usage, now);
        let limit = |forecast: Option<Forecast>| {
            json!({
                "runs_out_at": forecast.and_then(|it| it.runs_out_at()),
                "basis": forecast.map(|it| if it.basis == Basis::Recent { "recent" } else { "window" }),
            })
        };
        let mut seven_day = limit(week);
        let unused = week.and_then(|it| it.expires_unused());
        seven_day["expires_unused"] = json!(unused.map(|it| it.get() as u8));
        json!({"name": it.account.name, "five_hour": limit(five_hour), "seven_day": seven_day})
    };
    let pool = |(pool, at): &PoolForecast| json!({"pool": pool.key(), "runs_out_at": at});
    json!({
        "version": 1,
        "accounts": Vec::from_iter(accounts.iter().map(account)),
        "pools": Vec::from_iter(pools.iter().map(pool)),
    })
}

fn forecasts(usage: &Usage, now: Timestamp) -> [Option<Forecast>; 2] {
    [LimitKind::FiveHour, LimitKind::SevenDay].map(|kind| usage.forecast(&kind, now))
}

fn to_text(accounts: &[Candidate], pools: &[PoolForecast], now: Timestamp) -> String {
    let until = |at| span(now.duration_until(at).try_into().unwrap_or_default(), 2);
    let runs_out = |at| match at {
        _ if at <= now => styled(WARNING, "is spent"),
        at => styled(WARNING, format_args!("runs out in {}", until(at))),
    };
    let is_guess = |it: &Forecast| it.basis == Basis::Window && it.window.resets_at.is_some();
    let limit = |label: &str, forecast: Option<Forecast>| {
        let Some(it) = forecast else { return format!("{label} -") };
        let mark = if is_guess(&it) { "*" } else { "" };
        let outlook = match (it.runs_out_at(), it.expires_unused()) {
            (Some(at), _) => runs_out(at),
            (None, Some(unused)) if label == "week" => format!("leaves {unused} unused"),
            (None, _) => "lasts".to_owned(),
        };
        let reset =
            it.window.resets_at.map(|at| styled(DIM, format_args!(" (resets in {})", until(at))));
        format!("{label} {} {outlook}{mark}{}", it.window.percent, reset.unwrap_or_default())
    };
    let rows = |it: &Candidate| {
        let [five_hour, week] = forecasts(&it.usage, now);
        let chart = week.and_then(|week| chart(&it.usage, week, now)).unwrap_or_default();
        let session = match it.usage.lacks(&LimitKind::FiveHour) {
            true => "session none".to_owned(),
            false => limit("session", five_hour),
        };
        [vec![name(&it.account), session], vec![String::new(), limit("week", week), chart]]
    };
    let mut lines = table::align(&Vec::from_iter(accounts.iter().flat_map(rows)));
    for (pool, at) in pools {
        let mut members = accounts.iter().filter(|it| it.account.pool() == *pool);
        let outlook = match at {
            Some(at) => runs_out(*at),
            None if members.any(|it| it.usage.seen_at().is_some()) => {
                "lasts until its accounts reset".to_owned()
            }
            None => "has no figures yet".to_owned(),
        };
        lines.push(format!("The pool {pool} {outlook}."));
    }
    if accounts.iter().flat_map(|it| forecasts(&it.usage, now)).flatten().any(|it| is_guess(&it)) {
        lines.push(styled(DIM, "* No history yet, so this is the window's pace so far."));
    }
    lines.join("\n")
}

/// The week's use from its start to its reset, with a bar at the present.
fn chart(usage: &Usage, week: Forecast, now: Timestamp) -> Option<String> {
    let reset = week.window.resets_at?;
    let (past, future): (Vec<_>, _) =
        (0..MARKS).rev().map(|back| reset - MARK * back).partition(|&at| at <= now);
    let began = reset - MARK * MARKS;
    let past = sparkline(past.into_iter().map(|at| usage.week_between(began, at)));
    let future = sparkline(future.into_iter().map(|at| Some(week.used_at(at))));
    Some(format!("{past}│{}", styled(DIM, future)))
}

/// The weekly use over the last seven days, if any of it is known.
pub(super) fn last_week(usage: &Usage, now: Timestamp) -> Vec<Option<Percent>> {
    let past = (1..MARKS).rev().map(|back| usage.week_between(Timestamp::MIN, now - MARK * back));
    let present = usage.seven_day(now).map(|week| week.percent);
    present.map_or_else(Vec::new, |_| past.chain([present]).collect())
}
