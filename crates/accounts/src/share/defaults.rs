//! What an account shares when the user has not said.

use switch_plan::{PlanBuilder, Refusal};
use switch_registry::{Account, Basis, ShareLevel, Sharing};
use switch_select::sharing::{Shares, follows_its_pool};

/// Everything with the first account of the pool that `account` is in, and failing that only the
/// display preferences of the first account. Until its pool is known it counts as an individual's.
///
/// A `level` that the user chose is kept either way.
pub(crate) fn default_sharing(
    builder: &PlanBuilder,
    account: &Account,
    level: Option<ShareLevel>,
) -> Result<Sharing, Refusal> {
    let (shares, all) =
        (Shares::new(builder.state(), builder.registry()), builder.registry().accounts());
    let pool = shares.pool(account);
    let key = pool.as_ref().map_or("individual", |pool| pool.key());
    let is_in_pool = |it: &Account| shares.pool(it).is_some_and(|pool| pool.key() == key);
    let uses = |user, holder: &Account| shares.holders(user).any(|it| it.id == holder.id);
    // Files that the user has opened to another pool hold that pool's memory and prompts too.
    let is_fit = |it: &&Account| {
        let Some(it) = builder.registry().get(&it.id) else { return false };
        let holds_for = |user| uses(user, it) || shares.holders(it).any(|held| uses(user, held));
        let mut guests = all.iter().filter(|user| user.id != account.id && !follows_its_pool(user));
        is_in_pool(it)
            && !it.billed
            && !shares.is_unasked(it)
            && !it.sharing.as_ref().is_some_and(Sharing::is_isolated)
            && shares.holders(it).all(|held| held.id != account.id && is_in_pool(held))
            && !guests.any(|user| holds_for(user) && shares.differ(user, it))
    };
    let in_pool = all.iter().take_while(|it| it.id != account.id).find(is_fit);
    let first = all.iter().filter(|it| it.id != account.id).min_by_key(|it| it.billed);
    let from = in_pool.or(first).ok_or(Refusal::NoSource)?;

    let by_default = if in_pool.is_some() { ShareLevel::All } else { ShareLevel::None };
    let mut sharing = Sharing::new(level.unwrap_or(by_default), from.id.clone());
    sharing.display = level.is_none() && in_pool.is_none();
    sharing.basis = Some(match (level, pool) {
        (None, None) => Basis::Provisional,
        (None, Some(_)) => Basis::Pool,
        (Some(ShareLevel::None), _) | (Some(_), Some(_)) => Basis::Chosen,
        (Some(_), None) => Basis::ProvisionalSource,
    });
    Ok(sharing)
}
