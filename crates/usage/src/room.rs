//! Which account has the most room.

use jiff::Timestamp;
use switch_registry::{Account, Percent, Registry, Role, Standing, StateDir};

use crate::Candidate;
use crate::billing::is_fable;

/// An account that is not spent.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Room<'a> {
    /// The account.
    pub account: &'a Account,
    /// The use of its tightest limit, if anything is known.
    pub used: Option<Percent>,
}

/// Of the signed-in `accounts`, the one whose tightest limit is the least used, counting that of
/// `model`. One with unknown usage comes after those, and then a reserve. One that is spent, capped
/// or billed, is never to be chosen or would bill for `model` does not come at all.
pub fn most_room<'a>(
    state: &StateDir,
    accounts: impl IntoIterator<Item = &'a Account>,
    model: Option<&str>,
    now: Timestamp,
) -> Option<Room<'a>> {
    let room = |account: &'a Account| {
        let candidate = Candidate::load(state, account, now);
        let used = candidate.usage.tightest(model, now);
        let is_open = candidate.standing == Standing::SignedIn
            && !account.billed
            && account.auto.role != Role::Never
            && used != Some(Percent::FULL)
            && !candidate.is_capped(now)
            && (!model.is_some_and(is_fable) || candidate.includes_fable(now));
        is_open.then_some(Room { account, used })
    };
    accounts.into_iter().filter_map(room).min_by_key(|room| {
        (room.account.auto.role == Role::Reserve, room.used.unwrap_or(Percent::FULL))
    })
}

/// [`most_room`] among the other accounts in the pool of `account`.
pub fn most_room_beside<'a>(
    state: &StateDir,
    registry: &'a Registry,
    account: &Account,
    model: Option<&str>,
    now: Timestamp,
) -> Option<Room<'a>> {
    let pool = account.pool();
    let is_other = |it: &&Account| it.id != account.id && !is_same_login(it, account);
    let others = registry.accounts().iter().filter(is_other).filter(|it| it.pool() == pool);
    most_room(state, others, model, now)
}

/// Two dirs with one login have one set of limits.
pub(crate) fn is_same_login(one: &Account, other: &Account) -> bool {
    let logins = one.owner.as_ref().zip(other.owner.as_ref());
    logins.is_some_and(|(one, other)| one.email.is_some() && one.is_same_seat(other))
}
