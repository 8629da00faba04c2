//! What an account links into another's dir. No real file is ever overwritten or deleted.

mod answers;
mod catch_up;
mod change;
mod defaults;
mod describe;
mod display;
mod items;
mod links;
mod merge;
mod record;
mod retention;
mod review;
pub(crate) mod shared;
mod three_way;
pub(crate) mod twins;

pub(crate) use answers::{copy_answers, leftover_servers};
pub use catch_up::{catch_up, stamp};
use change::Change;
pub(crate) use defaults::default_sharing;
pub(crate) use describe::describe;
pub(crate) use display::copy_display;
pub(crate) use items::{Kind, Readings, all_items_with, items, with_billed_settings};
pub(crate) use links::{as_linked, can_link, leads_to_a_link, link_missing};
pub(crate) use record::{is_left_behind, noted};
pub(crate) use retention::{before_linking, by_history, even_out, too_short};
pub use review::{keep, keep_history_longer, learn_logins, part, settle};
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, Basis, ShareLevel, Sharing, StateDir};
pub use switch_select::sharing::{Crossing, Shares};
pub use twins::even_twins;

use crate::Refusal;
use crate::in_use::refuse_if_in_use;

/// The plan that makes the account `name` share `level` with `from`. By default that is the
/// account that it shares with now, else the first. What it was given at a higher level, or by
/// another source, is taken back.
pub fn plan(
    state: &StateDir,
    name: &str,
    level: ShareLevel,
    from: Option<&str>,
) -> Result<Plan, PlanError> {
    chosen(state, name, level, from, false)
}

/// As [`plan`] for [`ShareLevel::All`], but the account's own history first joins that of `from`.
/// Show it before applying it: the two cannot be told apart afterwards.
pub fn merge(state: &StateDir, name: &str, from: Option<&str>) -> Result<Plan, PlanError> {
    chosen(state, name, ShareLevel::All, from, true)
}

fn chosen(
    state: &StateDir,
    name: &str,
    level: ShareLevel,
    from: Option<&str>,
    merge: bool,
) -> Result<Plan, PlanError> {
    let (name, from) = (name.to_owned(), from.map(str::to_owned));
    Plan::new(state, move |builder| {
        let before = builder.registry().named(&name)?.clone();
        let mut to = Sharing::new(level, choose_source(builder, &before, from.as_deref())?.id);
        to.basis = Some(Basis::Chosen);
        Change { to, merge, refuse_if_busy: refuse_if_in_use }.plan(builder, &before)
    })
}

fn choose_source(
    builder: &PlanBuilder,
    account: &Account,
    typed: Option<&str>,
) -> Result<Account, PlanError> {
    let (registry, name) = (builder.registry(), account.name.clone());
    let source_of = |it: &Account| registry.get(&it.sharing.as_ref()?.from);
    let from = match typed {
        Some(typed) => registry.named(typed)?,
        None => source_of(account)
            .or_else(|| registry.accounts().iter().find(|it| it.id != account.id))
            .ok_or(Refusal::NoSource)?,
    };
    if from.id == account.id {
        return Err(Refusal::SharesFromItself { name }.into());
    }
    let chain = std::iter::successors(Some(from), |it| source_of(it));
    if chain.take(registry.accounts().len()).any(|it| it.id == account.id) {
        return Err(Refusal::SharesInACircle { name, from: from.name.clone() }.into());
    }
    Ok(from.clone())
}
