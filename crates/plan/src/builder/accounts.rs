//! What a plan in the making knows of the accounts.

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_registry::Account;

use super::PlanBuilder;
use crate::PlanError;

impl PlanBuilder {
    /// The path of `name` in the config dir of `account`.
    pub fn path_in(&self, account: &Account, name: &str) -> Utf8PathBuf {
        account.config_dir.path(self.state.home()).join(name)
    }

    /// Whether two paths will be one file or dir, through links of any kind or a mount.
    pub fn lead_to_one(&self, one: &Utf8Path, other: &Utf8Path) -> bool {
        let (Ok(one), Ok(other)) = (self.resolve(one), self.resolve(other)) else { return false };
        // A link that the plan replaces by a file or dir is still on disk.
        let on_disk = |path: &Utf8Path| {
            matches!(self.entry(path), Ok(Entry::File | Entry::Dir)) && !path.is_symlink()
        };
        one == other || (on_disk(&one) && on_disk(&other) && switch_linker::is_same(&one, &other))
    }

    /// Changes the account `name` in the registry, and returns it as it then is.
    pub fn change_account(
        &mut self,
        name: &str,
        change: impl FnOnce(&mut Account),
    ) -> Result<Account, PlanError> {
        let mut account = self.registry.named(name)?.clone();
        change(&mut account);
        if let Some(stored) = self.registry.get_mut(&account.id) {
            stored.clone_from(&account);
        }
        Ok(account)
    }

    /// The account that was called `name` until a run that died before its last write.
    pub fn half_saved(&self, name: &str) -> Option<Account> {
        let gone = self.registry.named(name).is_err();
        self.state.last_good_registry().filter(|_| gone)?.named(name).ok().cloned()
    }
}
