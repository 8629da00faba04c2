//! What a conversation may still do once its budget is spent.

use crate::notice::Notice;
use crate::step::Step;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BudgetGuard {
    /// There is no budget, or some of it is left.
    #[default]
    Within,
    /// It is spent, and no prompt of the user's has been told so.
    Spent,
    /// One has, so the next may go.
    Told,
    /// The turn that is running is one that the user has asked for all the same.
    Overruled,
}

impl BudgetGuard {
    /// Returns true if the work that it held may now go on.
    pub(crate) fn update(&mut self, step: &mut Step<'_>) -> bool {
        let is_lifted = self.holds() && !step.over_budget;
        if !step.over_budget {
            *self = Self::Within;
        } else if *self == Self::Within {
            *self = Self::Spent;
            step.notice(Notice::BudgetSpent);
        }
        is_lifted
    }

    /// Whether no request may go.
    pub(crate) fn holds(self) -> bool {
        matches!(self, Self::Spent | Self::Told)
    }

    /// The user has sent a prompt. Returns false if it is to be turned away, with word of the budget.
    pub(crate) fn admit_prompt(&mut self) -> bool {
        match self {
            Self::Spent => *self = Self::Told,
            Self::Told => *self = Self::Overruled,
            Self::Within | Self::Overruled => {}
        }
        !self.holds()
    }

    pub(crate) fn on_no_turn(&mut self) {
        if *self == Self::Overruled {
            *self = Self::Told;
        }
    }
}
