//! A conversation stays under the restrictions of every account that it has been on.
//!
//! They are read anew for each start, so a rule that the user deletes stops holding everywhere.

use switch_claude::settings::{InForce, Settings};
use switch_registry::{Account, Registry};
use switch_types::AccountName;

use super::LaunchContext;

/// Restrictions of a conversation that an account's policy would switch off.
#[derive(Debug, thiserror::Error)]
#[error("the policy of {to} would set aside this conversation's {} from {from}", settings.join(" and "))]
pub struct Loosened {
    from: AccountName,
    to: AccountName,
    settings: Vec<String>,
}

impl switch_types::Hint for Loosened {
    fn hint(&self) -> Option<String> {
        let Self { from, to, .. } = self;
        Some(format!("go on with it on {from}, or begin another with `claude-{to}`"))
    }
}

impl LaunchContext {
    /// This context, in which every later Claude has the restrictions of `from`, and of the accounts
    /// that `conversation` was on before.
    pub(crate) fn leaving(&self, from: &Account, conversation: Option<&str>) -> Self {
        let mut context = self.clone();
        context.been_on.insert(from.id.clone());
        context.been_on.extend(conversation.iter().flat_map(|id| self.state.conversation_past(id)));
        context
    }

    /// This context for a first Claude that goes on with `conversation`.
    pub(crate) fn resuming(mut self, conversation: Option<&str>) -> Self {
        self.been_on.extend(conversation.iter().flat_map(|id| self.state.conversation_past(id)));
        self
    }

    pub(crate) fn has_been_on(&self, account: &Account) -> bool {
        self.been_on.contains(&account.id)
    }

    /// The hooks that run on `from` and would not on `to`.
    pub(crate) fn hooks_left_behind(&self, from: &Account, to: &Account) -> Vec<String> {
        let [before, after] = [from, to].map(|it| self.in_force(it, &self.passed_settings));
        before.hooks_missing_from(&after, &self.dir(from))
    }

    /// Those of them that can forbid something.
    pub(crate) fn guards_left_behind(&self, from: &Account, to: &Account) -> Vec<String> {
        let [before, after] = [from, to].map(|it| self.in_force(it, &self.passed_settings));
        before.guards_missing_from(&after, &self.dir(from))
    }

    /// Whether a hook of the user's runs when a Claude on `account` ends.
    pub(crate) fn has_session_end_hook(&self, account: &Account) -> bool {
        self.has_hook("SessionEnd", account)
    }

    /// Whether a hook of the user's can set rules for one Claude on `account`.
    pub(crate) fn has_permission_hook(&self, account: &Account) -> bool {
        self.has_hook("PermissionRequest", account)
    }

    /// Whether a hook of the user's may be running in the background of a Claude on `account`.
    pub(crate) fn has_async_hook(&self, account: &Account) -> bool {
        self.in_force(account, &self.passed_settings).has_async_hook()
    }

    fn has_hook(&self, event: &str, account: &Account) -> bool {
        self.in_force(account, &self.passed_settings).has_hook(event, &self.dir(account))
    }

    /// The events at which the user's hooks run as the conversation is resumed on `account`.
    pub(crate) fn hooks_at_a_resume(
        &self,
        account: &Account,
        has_failed: bool,
    ) -> Vec<&'static str> {
        self.in_force(account, &self.passed_settings)
            .hooks_at_a_resume(&self.dir(account), has_failed)
    }

    /// Fails if a Claude on `account` would ignore a restriction that it is passed.
    pub(crate) fn check_restrictions(&self, account: &Account) -> Result<(), Loosened> {
        let registry = self.registry();
        for from in self.other_accounts(&registry, account) {
            let after = self.in_force(account, &self.restricted(&registry, account));
            let settings = self.in_force(from, &self.passed_settings).names_missing_from(&after);
            if !settings.is_empty() {
                return Err(Loosened {
                    from: from.name.clone(),
                    to: account.name.clone(),
                    settings,
                });
            }
        }
        Ok(())
    }

    /// The settings that the user passed, with the restrictions that `account` lacks.
    pub(super) fn restricted(&self, registry: &Registry, account: &Account) -> Settings {
        let mut settings = self.passed_settings.clone();
        let others = self.other_accounts(registry, account);
        for from in &others {
            let before = self.in_force(from, &self.passed_settings);
            settings.overlay(before.restrictions_missing_from(&self.in_force(account, &settings)));
        }
        if !others.is_empty() {
            settings.note_restricted_by(&Vec::from_iter(others.iter().map(|it| it.id.as_str())));
        }
        settings
    }

    fn other_accounts<'r>(&self, registry: &'r Registry, account: &Account) -> Vec<&'r Account> {
        let others = self.been_on.iter().filter(|id| **id != account.id);
        others.filter_map(|id| registry.get(id)).collect()
    }

    fn in_force(&self, account: &Account, passed: &Settings) -> InForce {
        InForce::on(&self.dir(account), self.project_dir(), &self.args, passed)
    }
}
