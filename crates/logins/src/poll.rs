//! Asking Claude for accounts' usage. It makes no model call, and no token passes through us.

use jiff::{SignedDuration, Timestamp};
use switch_claude::query::UsageReport;
use switch_claude::state_file::StateFile;
use switch_files::Lock;
use switch_registry::{Account, AccountId, Standing, StateDir};
use switch_types::Env;
use switch_usage::{Schedule, record_poll};

use crate::parallel::side_by_side;
use crate::{identity, shared};

/// When to check again if there is nothing to poll, or another process is polling.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_mins(5);

/// A poll that is due this soon is made with the others, which saves every launcher a wake-up.
const EARLY: SignedDuration = SignedDuration::from_mins(1);

/// How old an answer Claude repeats while the usage service works, and while it fails.
const CLAUDE_REUSES: SignedDuration = SignedDuration::from_secs(65);
const CLAUDE_FALLS_BACK: SignedDuration = SignedDuration::from_mins(61);

/// One account of a [`refresh`] is done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The account.
    pub account: &'a Account,
    /// Why it has no new figures, if it has none. It keeps those that it had.
    pub failure: Option<String>,
    /// How many are done, with this one.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Polls `accounts` now and side by side, whatever the schedule says. A poll that another process
/// has under way is waited for, and repeated only if that process is suspended. A billed account
/// has no limits to ask for, and is left out.
pub fn refresh(
    state: &StateDir,
    env: &Env,
    accounts: &[AccountId],
    progress: impl FnMut(Progress<'_>),
) {
    refresh_since(state, env, accounts, Timestamp::now(), progress);
}

/// As [`refresh`], but a poll that any process has ended since `wanted_at` is not repeated. That is
/// the time at which the caller read the figures that it found too old.
pub fn refresh_since(
    state: &StateDir,
    env: &Env,
    accounts: &[AccountId],
    wanted_at: Timestamp,
    mut progress: impl FnMut(Progress<'_>),
) {
    let registry = state.readable_registry();
    let accounts: Vec<_> =
        accounts.iter().filter_map(|id| registry.get(id)).filter(|it| !it.billed).collect();
    // A poll in the future was made before the clock was set back.
    let is_new = |it: &Schedule| {
        it.polled_at().is_some_and(|at| (wanted_at..=Timestamp::now()).contains(&at))
    };
    let mut done = 0;
    side_by_side(
        &accounts,
        |account| poll(state, env, account, is_new).err(),
        |account, failure| {
            done += 1;
            progress(Progress { account, failure, done, total: accounts.len() });
        },
    );
}

/// Asks Claude, side by side, about each of these logins. It gives those that went unanswered.
pub fn refresh_logins<'a>(
    state: &StateDir,
    env: &Env,
    accounts: &[&'a Account],
    now: Timestamp,
) -> Vec<(&'a Account, identity::Error)> {
    let mut failures = Vec::new();
    side_by_side(
        accounts,
        |account| identity::refresh(state, env, account, now).err(),
        |account, failure| failures.extend(failure.map(|failure| (account, failure))),
    );
    failures
}

/// Polls, one by one, the signed-in accounts whose turn it is, and says when to call again. All
/// callers share one schedule. `None` means that `usage.poll` is off.
pub fn poll_due(state: &StateDir, env: &Env, now: Timestamp) -> Option<Timestamp> {
    if !state.config().usage.poll {
        return None;
    }
    let lock = state.usage().join("round.lock");
    let (Ok(turn), Ok(registry)) = (Lock::try_acquire(&lock), state.registry()) else {
        return Some(now + LOOK_AGAIN);
    };
    // A process that was suspended in the middle of its round must not stop everybody's polling.
    let is_lively = |at| Timestamp::try_from(at).is_ok_and(|at| now < at + LOOK_AGAIN);
    if turn.is_none() && Lock::last_progress(&lock).is_some_and(is_lively) {
        return Some(now + LOOK_AGAIN);
    }
    let is_worth_asking = |account: &&Account| {
        let known = identity::cached(state, account, now);
        !account.billed
            && !matches!(
                account.standing(known.as_ref(), now),
                Standing::SignedOut | Standing::Expired
            )
    };
    let next = registry.accounts().iter().filter(is_worth_asking).map(|account| {
        turn.iter().for_each(Lock::show_progress);
        let seen = Schedule::load(state, &account.id);
        if seen.due_at(now) > now + EARLY {
            return seen.due_at(now);
        }
        // The failure is in the schedule, where `doctor` finds it.
        let _ = poll(state, env, account, |it| it.polled_at() > seen.polled_at());
        Schedule::load(state, &account.id).due_at(now).max(now + LOOK_AGAIN)
    });
    Some(next.min().unwrap_or(now + LOOK_AGAIN))
}

/// Asks about the logins that may have changed, and then does as [`poll_due`].
pub fn keep_fresh(state: &StateDir, env: &Env, now: Timestamp) -> Option<Timestamp> {
    identity::update_all(state, env, state.readable_registry().accounts(), now);
    poll_due(state, env, now)
}

/// Why the last poll of `account` failed, if it did.
pub fn last_failure(state: &StateDir, account: &AccountId) -> Option<String> {
    Schedule::load(state, account).failure().map(str::to_owned)
}

/// Polls `account`, unless its schedule shows a poll that `is_new` enough.
fn poll(
    state: &StateDir,
    env: &Env,
    account: &Account,
    is_new: impl Fn(&Schedule) -> bool,
) -> Result<(), String> {
    let known = || {
        let schedule = Schedule::load(state, &account.id);
        is_new(&schedule).then(|| schedule.failure().map_or(Ok(()), |why| Err(why.to_owned())))
    };
    let ask_and_record = || {
        let outcome = ask(state, env, account);
        let figures =
            outcome.as_ref().map(|(report, as_of)| (report, *as_of)).map_err(String::clone);
        record_poll(state, &account.id, figures, Timestamp::now())
            .map_err(|why| why.to_string())?;
        outcome.map(drop)
    };
    let lock = state.usage().join(format!("{}.poll", account.id));
    shared::answer(&lock, known, ask_and_record).map_err(|why| why.to_string())?
}

/// The figures, and when they were true.
fn ask(state: &StateDir, env: &Env, account: &Account) -> Result<(UsageReport, Timestamp), String> {
    // First, since a login that has changed takes the old figures with it.
    let known = identity::current(state, env, account, Timestamp::now());
    if known.map_err(|why| why.to_string())?.login.is_none() {
        return Err("it is signed out".to_owned());
    }
    let began = Timestamp::now();
    let report = identity::ask(state, env, account, |query| query.usage());
    let report = report.map_err(|why| why.to_string())?;
    let fetched = StateFile::of(&account.config_dir, state.home()).usage_fetched_at();
    match fetched.map(|at| (at, began.duration_since(at))) {
        Some((at, age)) if age <= CLAUDE_REUSES => Ok((report, at.min(began))),
        Some((_, age)) if age <= CLAUDE_FALLS_BACK => {
            Err("Claude Code could not reach the usage service, and gave old figures".to_owned())
        }
        _ => Ok((report, began)),
    }
}
