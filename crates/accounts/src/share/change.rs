//! Taking an account from what it shares now to something else.

use switch_install::entries;
use switch_plan::{PlanBuilder, PlanError, Refusal};
use switch_registry::{Account, ShareLevel, Sharing, StateDir};

use super::describe::describe;
use super::items::{HISTORY, all_items};
use super::links::{is_hard_link, is_our_link, link_all, make_room, source, unlink};
use super::{answers, display, merge, record, retention, shared, twins};
use crate::in_use::refuse_if_history_is_open;
use crate::manage;

/// A change of what one account shares.
pub(super) struct Change {
    /// Its level, source and basis afterwards.
    pub(super) to: Sharing,
    /// Whether its own history joins the source's.
    pub(super) merge: bool,
    /// The check that is made if its history is relinked.
    pub(super) refuse_if_busy: fn(&StateDir, &Account) -> Result<(), Refusal>,
}

impl Change {
    pub(super) fn plan(
        &self,
        builder: &mut PlanBuilder,
        before: &Account,
    ) -> Result<(), PlanError> {
        let Self { to, .. } = self;
        let from = builder.registry().get(&to.from).cloned().ok_or(Refusal::NoSource)?;
        let history = builder.path_in(before, HISTORY);
        let history_was = builder.resolve(&history).ok();

        let changes_source = before.sharing.as_ref().is_some_and(|it| it.from != to.from);
        let takes_back = to.level < ShareLevel::All || changes_source;
        if takes_back {
            answers::take_back(builder, before, to)?;
        }
        if self.merge {
            merge::histories(builder, before, &from)?;
        }
        self.clear_places(builder, before, &from)?;
        let account = builder.change_account(before.name.as_str(), |account| {
            let is_new = account.sharing.is_none();
            let sharing = account.sharing.get_or_insert_with(|| to.clone());
            (sharing.level, sharing.from) = (to.level, to.from.clone());
            (sharing.basis, sharing.display) = (to.basis, to.display);
            sharing.copies_recorded |= is_new || takes_back;
        })?;
        builder.create_dir(&account.config_dir.path(builder.state().home()))?;
        retention::before_linking(builder, &account, &from)?;
        link_all(builder, &account)?;
        // Claude appends to its transcript by path, so the conversation would be cut in two.
        if builder.resolve(&history).ok() != history_was {
            (self.refuse_if_busy)(builder.state(), &account)?;
            refuse_if_history_is_open(builder, &account)?;
        }
        merge::memory_kept_apart(builder, &account)?;
        if !account.sharing.as_ref().is_some_and(Sharing::is_isolated) {
            answers::copy_answers(builder, &account)?;
        }
        describe(builder, &account)?;
        manage::note_pool_change(builder, before, &account);
        let before_entries = builder.position();
        display::copy_display(builder, &account)?;
        entries::install(builder, &account)?;
        builder.save_registry_at(before_entries, format!("what {} shares", account.name));
        Ok(())
    }

    /// Removes the links that are no longer wanted, and what is ours in the way of new ones.
    fn clear_places(
        &self,
        builder: &mut PlanBuilder,
        before: &Account,
        from: &Account,
    ) -> Result<(), PlanError> {
        let old_source = source(builder, before).map(|(it, _)| it);
        let mut items = all_items(builder, before, old_source.as_ref());
        let mut after = before.clone();
        after.sharing = Some(self.to.clone());
        for item in all_items(builder, &after, Some(from)) {
            if items.iter().all(|it| it.name != item.name) {
                items.push(item);
            }
        }
        for item in &items {
            let own = builder.path_in(before, &item.name);
            let wanted = item.level <= self.to.level;
            let is_twin = shared::is_twin(builder, &own);
            let keeps_source = old_source.as_ref().is_some_and(|it| it.id == from.id);
            let theirs = builder.path_in(from, &item.name);
            if wanted && (builder.lead_to_one(&own, &theirs) || (is_twin && keeps_source)) {
                continue;
            } else if is_twin {
                twins::remove(builder, before, &item.name)?;
                record::note(builder, before, &item.name, None)?;
            } else if is_our_link(builder, before, item)? {
                unlink(builder, before, item)?;
            } else if is_hard_link(builder, before, item)? {
                builder.remove_own(&own)?;
                record::note(builder, before, &item.name, None)?;
            } else if wanted {
                make_room(builder, before, item)?;
            }
            twins::forget(builder, &own)?;
        }
        Ok(())
    }
}
