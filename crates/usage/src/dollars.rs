//! What an account has cost today, at API prices.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// One local day's cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Day {
    ends_at: Timestamp,
    microdollars: u64,
}

/// The next midnight in the local time zone.
pub(crate) fn end_of_day(now: Timestamp) -> Timestamp {
    let tomorrow = now.to_zoned_datetime(TimeZone::system()).tomorrow();
    tomorrow.and_then(|it| it.start_of_day()).map_or(now, |it| it.timestamp())
}

impl Day {
    /// The day of `now`, which has cost `dollars`.
    pub(crate) fn new(dollars: f64, now: Timestamp) -> Self {
        Self { ends_at: end_of_day(now), microdollars: (dollars * 1e6).round() as u64 }
    }

    /// Its cost, or nothing once it is over.
    pub(crate) fn dollars(self, now: Timestamp) -> f64 {
        if now < self.ends_at { self.microdollars as f64 / 1e6 } else { 0.0 }
    }
}

#[test]
fn a_days_dollars_count_until_its_midnight() {
    let now = Timestamp::UNIX_EPOCH;
    let (day, midnight) = (Day::new(1.25, now), end_of_day(now));
    assert_eq!(day.dollars(midnight - std::time::Duration::from_secs(1)), 1.25);
    assert_eq!(day.dollars(midnight), 0.0);
}
