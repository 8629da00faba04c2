//! Requests that an account would bill, and that no checkpoint of the machine's holds.

use std::collections::BTreeMap;

use jiff::Timestamp;
use switch_claude::claude_mod::{Answer, Question, Sender, limit_in};
use switch_machine::{AutoStatus, Observation};
use switch_protocol::words;
use switch_usage::{Candidate, Situation, Usage, is_fable};

use crate::host::Services;
use crate::jobs::{evaluate, limit};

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

    /// The answer that keeps the request of `question` from being paid for, if it is one that cannot
    /// wait for a move. The conversation is on `own_model`.
    pub(crate) fn deny(&self, question: &Question, own_model: Option<&str>) -> Option<Answer> {
        let line = match question {
            // It fails as it would with no credits. A pause would hold up the conversation, which has room.
            Question::Request { sender: Sender::Subagent, model, .. }
                if own_model != Some(model)
                    && self.would_bill(model)
                    && !self.is_spent_for(own_model) =>
            {
                let line = words::agent_would_pay(model, &self.account.name);
                self.log(&line);
                self.notify(&line);
                line
            }
            Question::Check { model } if self.would_bill(model) => words::CHECK_PUT_OFF.to_owned(),
            _ => return None,
        };
        Some(Answer::Deny { reason: format!("switchctl: {line}") })
    }

    /// Takes in that a Stop hook's request to `model` was refused with `headers`, or denied. Returns
    /// what the machine is to hear, if the conversation, which is on `own_model`, has to go on elsewhere.
    pub(crate) fn note_lost_check(
        &self,
        model: &str,
        headers: Option<&BTreeMap<String, String>>,
        own_model: Option<&str>,
    ) -> Option<Observation> {
        if self.outlook.login_is_overridden {
            return None;
        }
        let limit =
            headers.map(|it| limit::record(&self.context.state, &self.account.id, limit_in(it)));
        // Claude then asks another model.
        let is_only_its_model = self.is_spent_for(Some(model)) && !self.is_spent_for(own_model);
        (!is_only_its_model).then_some(Observation::CheckLost(limit))
    }

    fn would_bill(&self, model: &str) -> bool {
        self.outlook.status.auto != AutoStatus::Off
            && !self.config.auto.allow_extra_usage
            && self.is_spent_for(Some(model))
            && Usage::load(&self.context.state, &self.account.id).may_have_credits()
    }
}
