//! What a plan includes, and what it bills to usage credits.

use jiff::Timestamp;

use crate::usage::words;
use crate::{Candidate, LimitKind};

/// The one model that some plans do not include.
pub(crate) const FABLE: &str = "fable";

/// Whether `model`, an id or an alias, is Fable or may turn out to be.
pub(crate) fn is_fable(model: &str) -> bool {
    words(model).any(|word| word == FABLE || word == "best")
}

impl Candidate {
    /// Whether its plan is known to include Fable. Pro and a standard Team seat bill it from the
    /// first token, and with no terminal Claude does not ask.
    pub(crate) fn includes_fable(&self, now: Timestamp) -> bool {
        let limit = LimitKind::Model(FABLE.to_owned());
        let is_reported = self.usage.track(&limit).is_some_and(|track| track.was_reported())
            && self.usage.window(&limit, now).is_some();
        let plan = self.account.owner.as_ref().and_then(|login| login.plan.as_deref());
        is_reported || plan == Some("max")
    }
}
