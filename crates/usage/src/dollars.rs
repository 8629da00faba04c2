//! What an account has cost today, at API prices.

use std::io;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use switch_registry::{AccountId, StateDir};

use crate::{Usage, cache};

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

impl Usage {
    /// What the account has cost since midnight. It is counted only for a billed account.
    pub fn dollars_today(&self, now: Timestamp) -> f64 {
        self.day.filter(|day| now < day.ends_at).map_or(0.0, |day| day.microdollars as f64 / 1e6)
    }

    /// These figures, with `dollars` as the cost of the day of `now`.
    #[must_use]
    pub fn with_dollars(mut self, dollars: f64, now: Timestamp) -> Self {
        let microdollars = (dollars * 1e6).round() as u64;
        self.day = Some(Day { ends_at: end_of_day(now), microdollars });
        self
    }
}

/// Notes that requests on `account` have just cost `dollars` more.
pub fn add_dollars(
    state: &StateDir,
    account: &AccountId,
    dollars: f64,
    now: Timestamp,
) -> io::Result<()> {
    revise(state, account, now, |before| before + dollars)
}

/// Notes that `account` has cost at least `total` today.
pub fn raise_dollars(
    state: &StateDir,
    account: &AccountId,
    total: f64,
    now: Timestamp,
) -> io::Result<()> {
    revise(state, account, now, |before| before.max(total))
}

fn revise(
    state: &StateDir,
    account: &AccountId,
    now: Timestamp,
    change: impl FnOnce(f64) -> f64,
) -> io::Result<()> {
    cache::update(state, account, |cache| {
        let dollars = change(cache.usage.dollars_today(now));
        cache.usage = std::mem::take(&mut cache.usage).with_dollars(dollars, now);
    })
}

#[test]
fn a_days_dollars_count_until_its_midnight() {
    let now = Timestamp::UNIX_EPOCH;
    let (usage, midnight) = (Usage::default().with_dollars(1.25, now), end_of_day(now));
    assert_eq!(usage.dollars_today(midnight - std::time::Duration::from_secs(1)), 1.25);
    assert_eq!(usage.dollars_today(midnight), 0.0);
}
