//! What a plan includes, what it bills to usage credits, and where the user has capped an account.

use jiff::Timestamp;
use switch_registry::{Amount, Percent, Role};

use crate::dollars::end_of_day;
use crate::usage::words;
use crate::{Candidate, LimitKind, Situation, Window};

/// The one model that some plans do not include.
pub(crate) const FABLE: &str = "fable";

/// Whether `model`, an id or an alias, is Fable or may turn out to be.
pub fn is_fable(model: &str) -> bool {
    words(model).any(|word| word == FABLE || word == "best")
}

impl Situation {
    /// Whether the conversation's account would bill Fable, which another of its pool includes, and
    /// the user has not chosen it.
    pub fn bills_fable_needlessly(&self, now: Timestamp) -> bool {
        let here = &self.current;
        let has_it = |it: &Candidate| {
            it.account.pool() == here.account.pool()
                && it.account.auto.role != Role::Never
                && it.includes_fable(now)
        };
        !self.is_chosen && here.lacks_fable(now) && self.others.iter().any(has_it)
    }
}

impl Candidate {
    /// Whether the account has reached the cap that the user has set for it.
    pub fn is_capped(&self, now: Timestamp) -> bool {
        let week = self.usage.seven_day(now).zip(self.weekly_cap());
        week.is_some_and(|(week, cap)| week.percent.reaches(cap))
            || self.daily_cap(now).is_some_and(Window::is_spent)
    }

    pub(crate) fn weekly_cap(&self) -> Option<Percent> {
        match self.account.auto.cap? {
            Amount::Share(share) => Some(share),
            Amount::Dollars(_) => None,
        }
    }

    /// A billed account's cap, as a limit that resets at midnight.
    pub(crate) fn daily_cap(&self, now: Timestamp) -> Option<Window> {
        let Amount::Dollars(cap) = self.account.auto.cap? else { return None };
        let used = Percent::new(self.usage.dollars_today(now) / cap.get() * 100.0);
        Some(Window::new(used.unwrap_or(Percent::FULL), Some(end_of_day(now))))
    }

    /// Whether its plan is known to include Fable. Pro and a standard Team seat bill it from the
    /// first token, and with no terminal Claude does not ask.
    pub(crate) fn includes_fable(&self, now: Timestamp) -> bool {
        let limit = LimitKind::Model(FABLE.to_owned());
        let is_reported = self.usage.track(&limit).is_some_and(|track| track.was_reported())
            && self.usage.window(&limit, now).is_some();
        is_reported || self.plan() == Some("max")
    }

    /// Whether its plan is known to bill Fable. Only a poll tells one kind of seat from the other.
    pub fn lacks_fable(&self, now: Timestamp) -> bool {
        let is_known = self.plan() == Some("pro") || self.usage.has_credits.is_some();
        is_known && !self.account.billed && !self.includes_fable(now)
    }

    fn plan(&self) -> Option<&str> {
        self.account.owner.as_ref()?.plan.as_deref()
    }
}
