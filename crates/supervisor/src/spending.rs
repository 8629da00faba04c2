//! What the conversation costs as it goes, for its budget and for a billed account's cap.

use std::io;

use jiff::{SignedDuration, Timestamp};
use switch_registry::{Account, Config, StateDir};
use switch_report::{Ledger, Query};
use switch_types::{AccountId, Amount};
use switch_usage::{Budget, Candidate};

#[derive(Default)]
pub(crate) struct Spending {
    conversation: Option<String>,
    budget: Option<Budget>,
    /// The user has set or ended the budget, or it has been counted against. It has to be stored.
    is_changed: bool,
    /// The budget as it was last read or written, unless the user has replaced it since.
    stored: Option<Budget>,
    /// The next conversation goes on from this one, and takes its budget over.
    is_inherited: bool,
    /// What the running Claude last said that the conversation has cost.
    total: Option<f64>,
    /// The account's weekly figure, as of the last moment at which the conversation was at work.
    week: Option<(AccountId, f64)>,
}

impl Spending {
    pub(crate) fn budget(&self) -> Option<&Budget> {
        self.budget.as_ref()
    }

    /// Gives the conversation a budget of `amount` from now, or none.
    pub(crate) fn set(&mut self, amount: Option<Amount>, state: &StateDir, account: &Account) {
        self.budget = amount.map(|amount| new_budget(amount, state, account));
        self.stored = None;
        self.is_changed = true;
        self.is_inherited |= self.conversation.is_none();
    }

    pub(crate) fn hand_on(&mut self) {
        self.is_inherited = true;
    }

    /// Gives the next conversation, which is a copy of `id`, what is left of that one's budget.
    pub(crate) fn fork_from(&mut self, id: &str, state: &StateDir) {
        if let Ok(Some(budget)) = Budget::load(state, id) {
            (self.budget, self.is_changed, self.is_inherited) = (budget, true, true);
        }
    }

    /// What the running Claude last said that the conversation has cost.
    pub(crate) fn total(&self) -> Option<f64> {
        self.total
    }

    /// The next total is another Claude's or another conversation's, so it adds nothing.
    pub(crate) fn forget_total(&mut self) {
        self.total = None;
    }

    /// Takes up the budget of the conversation `id`, if that is not the one that it had.
    pub(crate) fn follow(
        &mut self,
        id: &str,
        state: &StateDir,
        account: &Account,
        config: &Config,
    ) -> io::Result<()> {
        if self.conversation.as_deref() == Some(id) {
            return Ok(());
        }
        self.conversation = Some(id.to_owned());
        self.stored = None;
        let default = || config.budget.default.map(|amount| new_budget(amount, state, account));
        if std::mem::take(&mut self.is_inherited) && (self.is_changed || self.budget.is_some()) {
            self.is_changed = true;
            return Ok(());
        }
        let stored = Budget::load(state, id);
        self.budget = stored.as_ref().ok().copied().flatten().unwrap_or_else(default);
        self.stored = self.budget;
        self.is_changed = false;
        stored.map(drop)
    }

    /// Takes in Claude's own `total` for the conversation. The first of each Claude's is where it began.
    pub(crate) fn note_cost(
        &mut self,
        total: f64,
        state: &StateDir,
        account: &Account,
    ) -> io::Result<()> {
        let before = self.total.replace(total).unwrap_or(total);
        if total <= before {
            return Ok(());
        }
        if let Some(budget) = &mut self.budget {
            budget.add_dollars(total - before);
            self.is_changed = true;
        }
        if account.billed {
            switch_usage::add_dollars(state, &account.id, total - before, Timestamp::now())?;
        }
        Ok(())
    }

    /// Counts what the account's week has risen by, for as long as the conversation `is_at_work`.
    pub(crate) fn note_week(&mut self, is_at_work: bool, state: &StateDir, account: &Account) {
        let Some(budget) = self.budget.as_mut().filter(|it| it.follows_the_week()) else { return };
        let now = Timestamp::now();
        let candidate = Candidate::load(state, account, now);
        let Some(week) = candidate.usage.seven_day(now).map(|it| it.percent.get()) else { return };
        if let Some((_, before)) = self.week.take().filter(|(id, _)| *id == account.id)
            && week > before
        {
            budget.add_rise(week - before, week_size(&candidate));
            self.is_changed = true;
        }
        self.week = is_at_work.then(|| (account.id.clone(), week));
    }

    /// Stores the budget if it has changed, so that a resume finds it.
    pub(crate) fn save(&mut self, state: &StateDir) -> io::Result<()> {
        let Some(id) = &self.conversation else { return Ok(()) };
        if !std::mem::take(&mut self.is_changed) {
            return Ok(());
        }
        // A script may have resumed the same conversation meanwhile.
        if let (Some(before), Some(after)) = (self.stored, self.budget)
            && let Ok(Some(Some(mut newest))) = Budget::load(state, id)
            && newest.amount() == before.amount()
        {
            newest.add_use(&before, &after);
            self.budget = Some(newest);
        }
        self.stored = self.budget;
        Budget::save(state, id, self.budget)
    }
}

fn week_size(candidate: &Candidate) -> f64 {
    candidate.week_size.unwrap_or(candidate.size)
}

fn new_budget(amount: Amount, state: &StateDir, account: &Account) -> Budget {
    let now = Timestamp::now();
    let is_share = matches!(amount, Amount::Share(_));
    let rate = is_share.then(|| dollars_a_percent(state, account, now)).flatten();
    Budget::new(amount, week_size(&Candidate::load(state, account, now)), rate)
}

/// What 1% of the week of `account` has been worth lately, if the report has learnt that.
fn dollars_a_percent(state: &StateDir, account: &Account, now: Timestamp) -> Option<f64> {
    let mut query = Query::new(now - SignedDuration::from_hours(7 * 24)..Timestamp::MAX);
    query.accounts = Some(vec![account.id.clone()]);
    let total = Ledger::open(state).ok()?.report(&query).ok()?.total;
    let percent = total.week_percent.filter(|&it| it > 0.0 && total.unpriced_requests == 0)?;
    Some(total.cost_usd? / percent).filter(|&rate| rate > 0.0)
}
