//! The size of an account's limits, as `switch-report` has learnt it.

use serde::{Deserialize, Serialize};

/// How many tokens, written to the cache, make 1% of an account's limits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rate {
    /// The id of the model, with no date or mark after it.
    pub model: String,
    /// For the five-hour limit, if that is known.
    pub five_hour: Option<u64>,
    /// For the weekly limit, if that is known.
    pub week: Option<u64>,
}

impl Rate {
    /// What was learnt for `model`.
    pub fn new(model: String, five_hour: Option<u64>, week: Option<u64>) -> Self {
        Self { model, five_hour, week }
    }
}
