//! Bringing what an account shares into line with its pool, before Claude runs on it.

use jiff::Timestamp;
use switch_logins::{identity, poll};
use switch_plan::{Plan, PlanBuilder, PlanError, Refusal};
use switch_registry::{Account, AccountId, Basis, Registry, ShareLevel, Sharing, StateDir};
use switch_select::sharing::Shares;
use switch_types::Env;

use super::change::Change;
use super::defaults::default_sharing;
use super::items::items;
use super::{merge, retention};
use crate::in_use::refuse_if_claude_runs;

/// Asks Claude about each login that it has not been asked about, and returns the failures.
///
/// Call it before [`add::plan`](crate::add::plan) or [`settle`]: by default nothing is shared with
/// an account whose pool is not known.
pub fn learn_logins(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
) -> Vec<(AccountId, identity::Error)> {
    let (shares, now) = (Shares::new(state, registry), Timestamp::now());
    let unasked = Vec::from_iter(registry.accounts().iter().filter(|it| shares.is_unasked(it)));
    let failures = poll::refresh_logins(state, env, &unasked, now);
    failures.into_iter().map(|(account, why)| (account.id.clone(), why)).collect()
}

fn about(
    state: &StateDir,
    name: &str,
    planner: impl Fn(&mut PlanBuilder, &Account) -> Result<(), PlanError> + Send + 'static,
) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |builder| {
        let account = builder.registry().named(&name)?.clone();
        planner(builder, &account)
    })
}

/// The plan that gives the account `name` the default sharing of the pool that it has turned out to
/// be in. It is empty if the user chose what it shares, or if its pool is still not known.
pub fn settle(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    about(state, name, |builder, account| {
        let shares = Shares::new(builder.state(), builder.registry());
        let Some(now) = account.sharing.as_ref().filter(|_| shares.needs_settling(account)) else {
            return Ok(());
        };
        let level = (now.basis == Some(Basis::ProvisionalSource)).then_some(now.level);
        let to = default_sharing(builder, account, level)?;
        let crossing = shares.crossing(account);
        // Links inside its pool stay, even if the default would be another by now.
        let source = builder.registry().get(&now.from).filter(|_| now.level > ShareLevel::None);
        let is_fine = crossing.is_none() && source.is_some_and(|it| shares.pool(it).is_some());
        if is_fine || (to.level, &to.from) == (now.level, &now.from) {
            return record(builder, account, to.basis);
        }
        if let Some(crossing) = crossing.filter(|_| level.is_none()) {
            let (name, from) = (account.name.clone(), crossing.holder.name.clone());
            refuse_if_claude_runs(builder.state(), account)
                .map_err(|_| Refusal::OtherPool { name, from })?;
        }
        Change { to, merge: false, refuse_if_busy: refuse_if_claude_runs }.plan(builder, account)
    })
}

fn record(
    builder: &mut PlanBuilder,
    account: &Account,
    basis: Option<Basis>,
) -> Result<(), PlanError> {
    builder.change_account(account.name.as_str(), |account| {
        account.sharing.iter_mut().for_each(|sharing| sharing.basis = basis);
    })?;
    builder.save_registry(format!("what {} shares", account.name));
    Ok(())
}

/// The plan that parts the account `name` from another pool, and leaves it as a new account is.
pub fn part(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    about(state, name, |builder, account| {
        refuse_if_claude_runs(builder.state(), account)?;
        let to = default_sharing(builder, account, None)?;
        Change { to, merge: false, refuse_if_busy: refuse_if_claude_runs }.plan(builder, account)
    })
}

/// The plan that records that the account `name` shares with another pool by the user's wish.
pub fn keep(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    about(state, name, |builder, account| {
        let crossing = Shares::new(builder.state(), builder.registry()).crossing(account);
        let Some(holder) = &crossing.map(|it| it.holder.clone()) else { return Ok(()) };
        // Links that were made by hand have no record yet.
        let mut by_hand = Sharing::new(ShareLevel::All, holder.id.clone());
        let is_own = |name: &&str| {
            !builder.lead_to_one(&builder.path_in(account, name), &builder.path_in(holder, name))
        };
        by_hand.own =
            items(by_hand.level).map(|it| &*it.name).filter(is_own).map(Into::into).collect();
        by_hand.copies_recorded = true;
        builder.change_account(account.name.as_str(), |it| {
            it.sharing.get_or_insert(by_hand);
        })?;
        merge::memory_kept_apart(builder, account)?;
        merge::agent_memory_kept_apart(builder, account, holder)?;
        record(builder, account, Some(Basis::Chosen))
    })
}

/// The plan that stops the account `name` from deleting conversations sooner than the owner of its
/// history would.
pub fn keep_history_longer(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    about(state, name, |builder, account| {
        let days = Shares::new(builder.state(), builder.registry()).retention(account);
        days.map_or(Ok(()), |days| retention::raise(builder, account, days))
    })
}
