//! What the user's choice of an account changes for a later plain `claude`.

use camino::Utf8Path;
use jiff::Timestamp;
use switch_registry::{Account, AccountId, Error, Registry, StateDir};

use crate::choose::{binding, project_root};

/// Makes the account `id`, which the user has chosen in `cwd`, the last used one of its pool.
/// Returns false if the choice does not count.
pub fn chosen(state: &StateDir, id: &AccountId, cwd: Option<&Utf8Path>) -> Result<bool, Error> {
    state.update(|registry| {
        let does_count = registry.get(id).is_some_and(|account| counts(registry, account, cwd));
        if does_count && let Some(account) = registry.get_mut(id) {
            account.last_used = Some(Timestamp::now());
        }
        Ok(does_count)
    })
}

/// Keeps the project around `cwd` in the pool of `account`, on which it was started by name. It
/// writes only if that is news.
pub fn started_by_name(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
    cwd: &Utf8Path,
) -> Result<(), Error> {
    let root = project_root(cwd);
    // Until an account has an owner, its pool is a guess.
    let is_known = registry.project_account(&root).is_some_and(|it| {
        it.id == account.id || (account.owner.is_some() && it.pool() == account.pool())
    });
    if is_known || !counts(registry, account, Some(cwd)) {
        return Ok(());
    }
    state.update(|registry| {
        registry.set_project_account(root, account.id.clone());
        Ok(())
    })
}

/// In a bound folder a choice is an exception, and an isolated or a billed account is only ever
/// named.
fn counts(registry: &Registry, account: &Account, cwd: Option<&Utf8Path>) -> bool {
    !account.is_isolated()
        && !account.billed
        && cwd.is_none_or(|cwd| binding(registry, cwd).is_none())
}
