//! Models that an account would bill although it has room for others.

use jiff::Timestamp;
use switch_machine::AutoStatus;
use switch_protocol::words;
use switch_usage::{Candidate, Situation, Usage, is_fable};

use crate::host::Services;
use crate::jobs::evaluate;

impl<E: Send + 'static> Services<E> {
    /// Whether a request to `model` would be refused, or paid for with usage credits.
    pub(crate) fn is_spent_for(&self, model: Option<&str>) -> bool {
        evaluate::is_spent(&self.context.state, &self.account.id, model)
            || model.is_some_and(|model| self.plan_lacks(model))
    }

    fn plan_lacks(&self, model: &str) -> bool {
        let (state, now) = (&self.context.state, Timestamp::now());
        // This runs before each request, so the other accounts are read only if they can matter.
        is_fable(model)
            && !self.is_on_chosen_account
            && Candidate::load(state, &self.account, now).lacks_fable(now)
            && Situation::load(state, &self.context.registry(), &self.account.id, now)
                .is_some_and(|it| it.bills_fable_needlessly(now))
    }

    /// What a subagent is told in place of an answer, if only its model would be paid for. It fails
    /// as it would with no credits, since a pause would hold up the conversation, which has room.
    pub(crate) fn deny_agent(&self, model: &str, own_model: Option<&str>) -> Option<String> {
        let is_denied = self.outlook.status.auto != AutoStatus::Off
            && !self.config.auto.allow_extra_usage
            && own_model != Some(model)
            && self.is_spent_for(Some(model))
            && !self.is_spent_for(own_model)
            && Usage::load(&self.context.state, &self.account.id).may_have_credits();
        is_denied.then(|| {
            let line = words::agent_would_pay(model, &self.account.name);
            self.log(&line);
            self.notify(&line);
            format!("switchctl: {line}")
        })
    }
}
