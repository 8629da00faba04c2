//! Finding out whether a request has failed at a usage limit.

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use switch_claude::statusline::RateLimits;
use switch_claude::transcript::{self, Ending, Limit, LimitKind};
use switch_logins::poll;
use switch_registry::StateDir;
use switch_types::AccountId;
use switch_usage::{Schedule, Usage};

use super::evaluate::is_spent;
use super::{await_write, is_since};
use crate::context::LaunchContext;

/// The limit that ended the turn, if one did. It goes into the account's figures.
pub(crate) fn in_transcript(
    state: &StateDir,
    account: &AccountId,
    path: &Utf8Path,
    since: Timestamp,
) -> Option<LimitKind> {
    let failure = || match transcript::last_answer(path).ok()?? {
        (ending @ (Ending::Limit(_) | Ending::Failure), at) if is_since(at, since) => Some(ending),
        _ => None,
    };
    let Ending::Limit(limit) = await_write(failure)? else { return None };
    Some(record(state, account, limit))
}

/// A request that has failed, and that Claude has not shown.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// The mod saw the service refuse it at this limit.
    Refused(Limit),
    /// An organisation hides requests from the mod, so only the figures can tell the cause.
    Unseen {
        limits: RateLimits,
        /// Claude is waiting to retry, or else the reply is only slow.
        is_doubtful: bool,
    },
}

/// The limit that caused `failure`, if one did. It goes into the account's figures.
pub(crate) fn of_failure(
    context: &LaunchContext,
    account: &AccountId,
    model: Option<&str>,
    failure: Failure,
) -> Option<LimitKind> {
    let LaunchContext { state, env, .. } = context;
    let (limits, is_doubtful) = match failure {
        Failure::Refused(limit) => return Some(record(state, account, limit)),
        Failure::Unseen { limits, is_doubtful } => (limits, is_doubtful),
    };
    let limit = limits.spent().or_else(|| {
        // A model's own limit is known only to the usage service.
        let now = Timestamp::now();
        let may_ask = !is_doubtful || Schedule::load(state, account).allows_poll(now);
        if may_ask && state.config().usage.poll && !is_spent(state, account, model) {
            poll::refresh_since(state, env, std::slice::from_ref(account), now, |_| {});
        }
        Usage::load(state, account).spent_limit(model, Timestamp::now())
    })?;
    Some(record(state, account, limit))
}

/// Puts a limit that was met into the account's figures.
pub(crate) fn record(state: &StateDir, account: &AccountId, mut limit: Limit) -> LimitKind {
    let now = Timestamp::now();
    // With a reset that has passed by our clock, we would try again at once, and for ever.
    limit.resets_at =
        limit.resets_at.map(|at| if at > now { at } else { now + SignedDuration::from_mins(1) });
    let _ = switch_usage::record_limit(state, account, &limit, now);
    limit.kind
}
