//! The budget and the cap of a script whose requests no mod will ask about.

use jiff::Timestamp;
use switch_protocol::words;
use switch_types::Amount;
use switch_usage::{Budget, Candidate};

use super::chosen::Chosen;
use crate::Error;

impl Chosen<'_> {
    /// Has Claude itself stop at the dollars that are left. Nothing else can stop a run unless it
    /// `has_hooks` of ours, so that does not begin at a cap, and is told what will not hold.
    pub(super) fn leave_ceilings_to_claude(&mut self, has_hooks: bool) -> Result<(), Error> {
        let Some(account) = &self.choice.account else { return Ok(()) };
        let (state, now) = (&self.state, Timestamp::now());
        let candidate = Candidate::load(state, account, now);
        let cap = account.auto.cap.filter(|_| self.config.auto.enabled);
        if !has_hooks && cap.is_some() && candidate.is_capped(now) {
            return Err(Error::AtCap { account: account.name.clone() });
        }

        let stored =
            self.choice.conversation.as_ref().and_then(|id| Budget::load(state, id).ok()?);
        let default = self.config.budget.default.map(|amount| Budget::new(amount, 1.0, None));
        let budget = stored.unwrap_or(default);
        let left_of_cap = match cap {
            Some(Amount::Dollars(cap)) => Some(cap.get() - candidate.usage.dollars_today(now)),
            _ => None,
        };
        let left_of_budget = budget.and_then(|it| it.dollars_left());
        let has_share = (cap.is_some() && left_of_cap.is_none())
            || (budget.is_some() && left_of_budget.is_none());
        if has_share && !has_hooks {
            self.notices.push(words::SHARE_IS_NOT_KEPT.to_owned());
        }
        if let Some(left) = left_of_cap.into_iter().chain(left_of_budget).reduce(f64::min) {
            let left = self.args.max_budget().map_or(left, |given| given.min(left));
            self.args = std::mem::take(&mut self.args).with_max_budget(left);
        }
        Ok(())
    }
}
