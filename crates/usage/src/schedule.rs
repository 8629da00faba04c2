//! When an account may be polled. The usage service allows about 30 requests an hour, and a retry
//! prolongs its block.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const LEAST_GAP: SignedDuration = SignedDuration::from_secs(180);
const BUSY_GAP: SignedDuration = SignedDuration::from_mins(5);
const IDLE_GAP: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_GAP: SignedDuration = SignedDuration::from_hours(1);

/// How polling an account has gone. All processes share it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    polled_at: Option<Timestamp>,
    /// In a row.
    failures: u32,
    failure: Option<String>,
    /// The account was in use before the last poll.
    busy: bool,
}

impl Schedule {
    /// When the last poll ended, well or not.
    pub fn polled_at(&self) -> Option<Timestamp> {
        self.polled_at
    }

    /// Why the last poll failed, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// When the next routine poll is due. It is never earlier than `now`.
    pub fn due_at(&self, now: Timestamp) -> Timestamp {
        self.after(if self.busy { BUSY_GAP } else { IDLE_GAP }, now)
    }

    /// Whether a poll that is needed now would be kind to the service.
    pub fn allows_poll(&self, now: Timestamp) -> bool {
        self.after(LEAST_GAP, now) == now
    }

    fn after(&self, gap: SignedDuration, now: Timestamp) -> Timestamp {
        let gap = match self.failures {
            0 => gap,
            failures => (BUSY_GAP * (1 << (failures - 1).min(4))).min(LONGEST_GAP),
        };
        // A poll far in the future was made before the clock was set back.
        let last = self.polled_at.filter(|at| at.duration_since(now) < LONGEST_GAP);
        last.and_then(|at| at.checked_add(gap).ok()).map_or(now, |at| at.max(now))
    }

    pub(crate) fn note(&mut self, failure: Option<String>, busy: bool, now: Timestamp) {
        let failures = if failure.is_some() { self.failures.saturating_add(1) } else { 0 };
        *self = Self { polled_at: Some(now), failures, failure, busy };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_are_spaced_and_back_off_until_one_succeeds() {
        let (mut schedule, now) = (Schedule::default(), Timestamp::UNIX_EPOCH);
        assert_eq!(schedule.due_at(now), now);
        let mut minutes = |failure: Option<&str>, busy| {
            schedule.note(failure.map(str::to_owned), busy, now);
            assert!(!schedule.allows_poll(now + SignedDuration::from_secs(179)));
            assert_eq!(schedule.allows_poll(now + LEAST_GAP), failure.is_none());
            schedule.due_at(now).duration_since(now).as_mins()
        };
        assert_eq!([minutes(None, false), minutes(None, true)], [10, 5]);
        assert_eq!([(); 6].map(|()| minutes(Some("down"), true)), [5, 10, 20, 40, 60, 60]);
        assert_eq!(minutes(None, false), 10);
    }

    #[test]
    fn a_clock_that_was_set_back_does_not_stop_polling() {
        let (mut schedule, now) = (Schedule::default(), Timestamp::UNIX_EPOCH);
        schedule.note(None, false, now + SignedDuration::from_hours(48));
        assert_eq!(schedule.due_at(now), now);
    }
}
