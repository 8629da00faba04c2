//! Keeping the conversation's budget up to date, and the user's orders about it.

use switch_machine::{Activity, Observation, RuleInput};
use switch_protocol::{BudgetOrder, Reply, words};
use switch_types::Amount;
use switch_usage::Budget;

use super::Launcher;
use crate::host::{Host, Services};

const NO_WEEK: &str =
    "a billed account has no week to take a share of\nhint: give the budget in dollars";

impl<H: Host> Launcher<'_, H> {
    /// Brings the budget up to date with the conversation, and returns whether it is spent.
    pub(super) fn update_budget(&mut self) -> bool {
        let Services { context, account, config, spending, .. } = &mut self.services;
        let state = &context.state;
        let id = self.host.conversation_id();
        let followed = id.map_or(Ok(()), |id| spending.follow(id, state, account, config));
        spending.note_week(self.host.activity() == Activity::Busy, state, account);
        if let Err(cause) = followed.and(spending.save(state)) {
            self.services.log(&format!("the budget may not last through a resume: {cause}"));
        }
        self.services.spending.budget().is_some_and(|budget| budget.is_spent())
    }

    /// Why the conversation must not run unattended on a billed account, if it must not.
    pub(super) fn why_not_billed(&self, input: &RuleInput) -> Option<&'static str> {
        if input.is_turned_off {
            Some("the usage manager has been turned off")
        } else if self.services.spending.budget().is_some_and(Budget::follows_the_week) {
            Some("has no week to count the budget by")
        } else if !self.services.account.billed && !self.host.hears_each_cost(&self.services) {
            Some("without the mod a cap could not stop this run in mid-turn")
        } else {
            None
        }
    }

    pub(super) fn obey_budget_order(&mut self, order: BudgetOrder) -> Reply {
        self.update_budget();
        let Services { context, account, spending, .. } = &mut self.services;
        match order {
            BudgetOrder::Show => {}
            BudgetOrder::Set(Amount::Share(_)) if account.billed => {
                return Reply::Refused(NO_WEEK.to_owned());
            }
            BudgetOrder::Set(amount) => spending.set(Some(amount), &context.state, account),
            BudgetOrder::Off => spending.set(None, &context.state, account),
        }
        self.services.observe(Observation::Tick);
        let budget = self.services.spending.budget();
        let mut lines = vec![words::budget(budget)];
        if budget.is_some() {
            lines.extend(self.host.late_budget_stop(&self.services).map(str::to_owned));
        }
        Reply::Accepted(lines.join("\n"))
    }
}
