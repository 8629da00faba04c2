//! One limit, as it stands.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use switch_types::Percent;

/// How much of one limit is used at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Window {
    /// The share that is used. Past its reset, a window counts as 0.
    pub percent: Percent,
    /// When it resets. A window that has not begun has no such time.
    pub resets_at: Option<Timestamp>,
}

impl Window {
    pub(crate) const UNUSED: Self = Self { percent: Percent::ZERO, resets_at: None };

    /// A window of which `percent` is used.
    pub fn new(percent: Percent, resets_at: Option<Timestamp>) -> Self {
        Self { percent, resets_at }
    }

    /// Whether nothing is left of it.
    pub fn is_spent(self) -> bool {
        self.percent == Percent::FULL
    }

    /// The time until it resets.
    pub fn left(self, now: Timestamp) -> Option<Duration> {
        now.duration_until(self.resets_at?).try_into().ok()
    }
}
