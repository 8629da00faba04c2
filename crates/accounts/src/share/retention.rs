//! Claude sweeps a whole history by the settings of whichever account is running.

use switch_plan::PlanBuilder;
use switch_registry::Account;
use switch_types::text::count;

use super::items::{HISTORY, SETTINGS};

const KEY: &str = "cleanupPeriodDays";
const CLAUDES_DEFAULT: u64 = 30;

/// For how many days `account` keeps conversations, if its settings can be read.
fn days(builder: &PlanBuilder, account: &Account) -> Option<u64> {
    let bytes = builder.read(&builder.path_in(account, SETTINGS)).ok()?.unwrap_or_default();
    let text = switch_profile::internal::text(&bytes);
    let text = Some(text.trim_start_matches('\u{feff}').trim()).filter(|it| !it.is_empty());
    let settings: serde_json::Value = serde_json::from_str(text.unwrap_or("{}")).ok()?;
    Some(settings[KEY].as_u64().unwrap_or(CLAUDES_DEFAULT))
}

/// A warning, if the accounts with the same history as `account` keep it for different times.
pub(crate) fn uneven_retention(builder: &PlanBuilder, account: &Account) -> Option<String> {
    let history = builder.path_in(account, HISTORY);
    let accounts = builder.registry().accounts().iter();
    let sharers =
        accounts.filter(|it| builder.lead_to_one(&builder.path_in(it, HISTORY), &history));
    let periods: Vec<_> = sharers.filter_map(|it| Some((days(builder, it)?, it))).collect();
    let (least, sweeper) = periods.iter().min_by_key(|(days, _)| *days)?;
    let (most, keeper) = periods.iter().rev().max_by_key(|(days, _)| *days)?;
    (least < most).then(|| {
        format!(
            "`{}` deletes conversations after {} from the history that it shares with \
             `{}`, which keeps them for {most}; before you start it, set {KEY} to {most} in {}",
            sweeper.name,
            count(*least as usize, "day"),
            keeper.name,
            builder.path_in(sweeper, SETTINGS),
        )
    })
}
