//! Where a conversation goes, and whether it may go there.

use switch_registry::{Account, Registry, Standing};

use crate::command::PreflightRequest;
use crate::refusal::Refusal;
pub use crate::refusal::{Crossing, Question};
use crate::switch::SignIn;
use crate::values::{Cause, Caveat};

/// The account that `request` names. With no name it is the one that the conversation came from,
/// else the latest used in its pool, else the only other one. A billed account has to be named.
pub fn choose<'a>(
    registry: &'a Registry,
    request: &PreflightRequest,
) -> Result<&'a Account, Refusal> {
    if let Some(to) = &request.switch.to {
        return registry.get(to).ok_or(Refusal::Unregistered);
    }
    let pool = registry.get(&request.from).map(Account::pool);
    let all: Vec<_> = registry.accounts().iter().filter(|it| it.id != request.from).collect();
    let others: Vec<_> = all.iter().copied().filter(|it| !it.billed).collect();
    let in_pool: Vec<_> = others.iter().copied().filter(|it| Some(it.pool()) == pool).collect();
    let only = |accounts: &[&'a Account]| accounts.first().copied().filter(|_| accounts.len() == 1);
    let came_from = others.iter().copied().find(|it| Some(&it.id) == request.came_from.as_ref());
    let used = in_pool.iter().copied().filter(|it| it.last_used.is_some());
    let latest = used.max_by_key(|it| it.last_used);
    let chosen = came_from.or(latest).or(only(&in_pool)).or(only(&others));
    chosen.ok_or_else(|| match all.as_slice() {
        [] => Refusal::Alone,
        _ => Refusal::Ambiguous(all.iter().map(|account| account.name.clone()).collect()),
    })
}

/// An account, with what Claude says of its login now.
#[derive(Clone, Copy, Debug)]
pub struct Party<'a> {
    /// The account.
    pub account: &'a Account,
    /// Its login.
    pub standing: Standing,
}

/// Whether two accounts are in one pool, as far as their owners say.
pub fn is_same_pool(one: &Account, other: &Account) -> bool {
    one.pool() == other.pool()
}

/// The pool rule: fails unless a conversation may go from `from` to `to` without the user having
/// asked for that very move.
pub fn check_same_pool(from: Party<'_>, to: Party<'_>) -> Result<(), Refusal> {
    // Without a login that the user accepted, an account's pool is a guess.
    if matches!(from.standing, Standing::Changed | Standing::Unknown) {
        return Err(Refusal::Unfit(from.account.name.clone()));
    }
    if to.standing != Standing::SignedIn || !is_same_pool(from.account, to.account) {
        return Err(Refusal::Unfit(to.account.name.clone()));
    }
    Ok(())
}

/// What a host has found out about a move.
#[derive(Clone, Copy, Debug)]
pub struct Facts<'a> {
    /// The account that it leaves.
    pub from: Party<'a>,
    /// The account that it goes to.
    pub to: Party<'a>,
    /// The account that the conversation's folder is bound to.
    pub bound: Option<&'a Account>,
    /// The target's figures say that it has no room.
    pub target_is_spent: bool,
}

/// What a move that the user asks for needs first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// It can be made.
    Nothing,
    /// A yes to this.
    Yes(Question),
    /// A sign-in to its target.
    SignIn,
}

/// What the move needs if its target is picked from a list, or is not named at all.
pub fn need_of_pick(facts: Facts<'_>) -> Need {
    if is_signed_out(facts.to) {
        return Need::SignIn;
    }
    question(facts, false).map_or(Need::Nothing, Need::Yes)
}

fn is_signed_out(party: Party<'_>) -> bool {
    matches!(party.standing, Standing::SignedOut | Standing::Expired)
}

/// What to ask before the move. A name that `is_typed` is consent, except in a bound folder.
fn question(facts: Facts<'_>, is_typed: bool) -> Option<Question> {
    let Facts { from, to, bound, target_is_spent } = facts;
    if to.account.id == from.account.id {
        return None;
    }
    // A login that is new or has changed could be anybody's.
    let is_known = to.standing == Standing::SignedIn;
    let shares_pool = |other: &Account| is_known && is_same_pool(other, to.account);
    let bound = bound.filter(|bound| bound.id != to.account.id && !shares_pool(bound));
    // Whoever signs in first chooses the login themselves.
    let stays_in_pool = from.standing != Standing::Changed
        && is_same_pool(from.account, to.account)
        && (is_known || is_signed_out(to));
    let crosses = bound.is_some() || !(is_typed || stays_in_pool);
    let is_billed = to.account.billed && !is_typed;
    if !crosses && !target_is_spent && !is_billed {
        return None;
    }
    let crossing = crosses.then(|| Crossing {
        bound: bound.map(|bound| bound.name.clone()),
        receiver: if is_known { receiver(to.account).map(str::to_owned) } else { None },
    });
    Some(Question { to: to.account.name.clone(), crossing, is_spent: target_is_spent, is_billed })
}

/// The conditions of a move that may be made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Approval {
    /// The sign-in that has to come first.
    pub sign_in: Option<SignIn>,
    /// What the user should know.
    pub caveats: Vec<Caveat>,
}

/// Decides whether the move that `request` asks for may be made.
pub fn approve(request: &PreflightRequest, facts: Facts<'_>) -> Result<Approval, Refusal> {
    let Facts { from, to, .. } = facts;
    let (switch, name) = (&request.switch, to.account.name.clone());
    let stays = to.account.id == from.account.id;
    if !request.cause.is_by_hand() {
        if !stays {
            check_same_pool(from, to)?;
        }
        return Ok(Approval::default());
    }

    let mut sign_in = switch.sign_in.clone();
    if sign_in.is_none() && is_signed_out(to) {
        // A sign-in takes over the terminal, so only a line that was typed there leads to one.
        if switch.picked || request.cause != Cause::SlashCommand {
            return Err(Refusal::SignInFirst(name));
        }
        sign_in = Some(SignIn::default());
    }
    if stays && sign_in.is_none() {
        return Err(Refusal::AlreadyThere(name));
    }
    let changed = to.standing == Standing::Changed;
    if changed && switch.to.is_none() {
        return Err(Refusal::LoginChanged(name));
    }
    if !switch.confirmed && !sign_in.as_ref().is_some_and(|sign_in| sign_in.stay) {
        let standing = if sign_in.is_some() { Standing::SignedOut } else { to.standing };
        let facts = Facts { to: Party { standing, ..to }, ..facts };
        if let Some(question) = question(facts, switch.is_typed()) {
            return Err(Refusal::NeedsYes(question));
        }
    }
    let other_pool = sign_in.is_none() && to.account.pool() != from.account.pool();
    let caveats =
        [other_pool.then_some(Caveat::OtherPool), changed.then_some(Caveat::LoginChanged)];
    Ok(Approval { sign_in, caveats: caveats.into_iter().flatten().collect() })
}

/// The organisation, or else the person, that receives a conversation on `account`.
pub fn receiver(account: &Account) -> Option<&str> {
    let login = account.owner.as_ref()?;
    let organisation = login.org_name.as_deref().filter(|_| login.is_organisational());
    organisation.or(login.email.as_deref())
}
