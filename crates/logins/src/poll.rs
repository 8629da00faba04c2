//! Asking Claude for accounts' usage. It makes no model call, and no token passes through us.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use switch_claude::query::UsageReport;
use switch_claude::state_file::StateFile;
use switch_files::Lock;
use switch_registry::{Account, AccountId, Standing, StateDir};
use switch_types::Env;
use switch_usage::{Schedule, record_poll};

use crate::identity;

/// Each poll is a whole Claude Code, of some hundred megabytes.
const AT_ONCE: usize = 8;

/// When to check again if there is nothing to poll, or another process is polling.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_mins(5);

/// A poll that is due this soon is made with the others, which saves every launcher a wake-up.
const EARLY: SignedDuration = SignedDuration::from_mins(1);

/// How long another process's poll of the same account is waited for. It may be suspended.
const PATIENCE: Duration = Duration::from_secs(3);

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
/// has under way is waited for, and repeated only if it takes more than a few seconds. A billed
/// account has no limits to ask for, and is left out.
pub fn refresh(
    state: &StateDir,
    env: &Env,
    accounts: &[AccountId],
    mut progress: impl FnMut(Progress<'_>),
) {
    let registry = state.readable_registry();
    let accounts: Vec<_> =
        accounts.iter().filter_map(|id| registry.get(id)).filter(|it| !it.billed).collect();
    let mut done = 0;
    side_by_side(
        &accounts,
        |account| poll(state, env, account, &Schedule::load(state, &account.id)).err(),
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

fn side_by_side<'a, T: Send>(
    accounts: &[&'a Account],
    ask: impl Fn(&Account) -> T + Sync,
    mut answered: impl FnMut(&'a Account, T),
) {
    let taken = AtomicUsize::new(0);
    let (ask, next) = (&ask, &|| accounts.get(taken.fetch_add(1, Ordering::Relaxed)));
    let (sender, answers) = mpsc::channel();
    std::thread::scope(|threads| {
        for sender in vec![sender; accounts.len().min(AT_ONCE)] {
            threads.spawn(move || {
                while let Some(&account) = next() {
                    let _ = sender.send((account, ask(account)));
                }
            });
        }
        answers.into_iter().for_each(|(account, answer)| answered(account, answer));
    });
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
        let _ = poll(state, env, account, &seen);
        Schedule::load(state, &account.id).due_at(now).max(now + LOOK_AGAIN)
    });
    Some(next.min().unwrap_or(now + LOOK_AGAIN))
}

/// Asks about the logins that may have changed, and then does as [`poll_due`].
pub fn keep_fresh(state: &StateDir, env: &Env, now: Timestamp) -> Option<Timestamp> {
    let registry = state.readable_registry();
    let is_unknown = |account: &&Account| identity::cached(state, account, now).is_none();
    refresh_logins(state, env, &Vec::from_iter(registry.accounts().iter().filter(is_unknown)), now);
    poll_due(state, env, now)
}

/// Why the last poll of `account` failed, if it did.
pub fn last_failure(state: &StateDir, account: &AccountId) -> Option<String> {
    Schedule::load(state, account).failure().map(str::to_owned)
}

/// Polls `account`, unless somebody has since its schedule was `seen`.
fn poll(state: &StateDir, env: &Env, account: &Account, seen: &Schedule) -> Result<(), String> {
    let lock = state.usage().join(format!("{}.poll", account.id));
    // The lock only saves a second request, so we go on without it if its holder is stuck.
    let _turn = match Lock::acquire_within(&lock, PATIENCE) {
        Err(why) if why.kind() != std::io::ErrorKind::TimedOut => return Err(why.to_string()),
        turn => turn.ok(),
    };
    if Schedule::load(state, &account.id).polled_at() > seen.polled_at() {
        return last_failure(state, &account.id).map_or(Ok(()), Err);
    }
    let outcome = ask(state, env, account);
    let figures = outcome.as_ref().map(|(report, as_of)| (report, *as_of)).map_err(String::clone);
    record_poll(state, &account.id, figures, Timestamp::now()).map_err(|why| why.to_string())?;
    outcome.map(drop)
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
