//! Claude sweeps a whole history by the settings of whichever account is running, so all the
//! accounts with one history must keep it equally long.

use camino::Utf8PathBuf;
use serde_json::{Value, json};
use switch_claude::settings::{DEFAULT_RETENTION, RETENTION};
use switch_files::JsonText;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};
use switch_types::text::count;

use super::items::{HISTORY, SETTINGS};

/// The text of the settings of `account`, and the days that they set, if they can be read.
fn read(builder: &PlanBuilder, account: &Account) -> Option<(String, Option<u64>)> {
    let bytes = builder.read(&builder.path_in(account, SETTINGS)).ok()?.unwrap_or_default();
    let text = String::from_utf8(bytes).ok()?;
    let json = text.trim_start_matches('\u{feff}').trim();
    if json.is_empty() {
        return Some(("{}\n".to_owned(), None));
    }
    let days = serde_json::from_str::<Value>(json)
        .ok()?
        .as_object()?
        .get(RETENTION)
        .and_then(Value::as_u64);
    Some((text, days))
}

fn sharers(builder: &PlanBuilder, account: &Account) -> Vec<Account> {
    let history = builder.path_in(account, HISTORY);
    let accounts = builder.registry().accounts().iter();
    accounts
        .filter(|it| builder.lead_to_one(&builder.path_in(it, HISTORY), &history))
        .cloned()
        .collect()
}

/// Each of `group` that would delete too soon, with its days and those that it needs. Claude's
/// default counts as a wish only for the history's owner, who may have chosen less.
pub(crate) fn too_short(builder: &PlanBuilder, group: &[Account]) -> Vec<(Account, u64, u64)> {
    let periods: Vec<_> = group.iter().filter_map(|it| Some((it, read(builder, it)?.1))).collect();
    let wishes = periods.iter().filter_map(|&(account, days)| {
        days.or((account.share_level() < ShareLevel::All).then_some(DEFAULT_RETENTION))
    });
    let Some(most) = wishes.max() else { return Vec::new() };
    let periods = periods.into_iter().map(|(it, days)| (it, days.unwrap_or(DEFAULT_RETENTION)));
    periods.filter(|&(_, days)| days < most).map(|(it, days)| (it.clone(), days, most)).collect()
}

/// The accounts, in groups that have one history each. The links decide, not the registry: people
/// make and break them by hand.
pub(crate) fn by_history(builder: &PlanBuilder) -> Vec<Vec<Account>> {
    let mut groups: Vec<(Utf8PathBuf, Vec<Account>)> = Vec::new();
    for account in builder.registry().accounts() {
        let history = builder.path_in(account, HISTORY);
        match groups.iter_mut().find(|(theirs, _)| builder.lead_to_one(&history, theirs)) {
            Some((_, group)) => group.push(account.clone()),
            None => groups.push((history, vec![account.clone()])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Makes every account of `group` keep their history for the longest of their times.
pub(crate) fn even_out(builder: &mut PlanBuilder, group: &[Account]) -> Result<(), PlanError> {
    too_short(builder, group).iter().try_for_each(|(it, _, most)| raise(builder, it, *most))
}

/// As [`even_out`], ahead of the step that links the history of `account` to that of `from`, so
/// that no crash leaves the link without it.
pub(crate) fn before_linking(
    builder: &mut PlanBuilder,
    account: &Account,
    from: &Account,
) -> Result<(), PlanError> {
    if account.share_level() < ShareLevel::All {
        return Ok(());
    }
    let is_missing =
        |name| builder.entry(&builder.path_in(account, name)).map(|it| it == Entry::Missing);
    // Settings that are missing now are about to be the source's.
    let joins = is_missing(HISTORY)? && !is_missing(SETTINGS)?;
    let mut group = sharers(builder, from);
    group.extend(joins.then(|| account.clone()));
    even_out(builder, &group)
}

/// Makes `account` keep conversations for `days`, unless its settings cannot be changed.
pub(super) fn raise(
    builder: &mut PlanBuilder,
    account: &Account,
    days: u64,
) -> Result<(), PlanError> {
    let (path, name) = (builder.path_in(account, SETTINGS), &account.name);
    let (period, is_writable) =
        (count(days as usize, "day"), switch_files::is_writable(&builder.resolve(&path)?));
    let text = read(builder, account).filter(|_| is_writable);
    match text {
        Some((text, _)) => {
            let mut text = JsonText::new(text);
            text.merge(&json!({RETENTION: days}));
            builder.write(&path, text.as_str())?;
            builder.note(format!(
                "`{name}` now keeps conversations for {period}, like those that share its history"
            ));
        }
        None => builder.warn(format!(
            "`{name}` shares a history that is kept for {period}, but {path} cannot be changed; \
             set {RETENTION} to {days} there"
        )),
    }
    Ok(())
}
