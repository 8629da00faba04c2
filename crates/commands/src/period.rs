//! The times that `--since` and `--until` take.

use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Ago(SignedDuration),
    /// The day that is this many before today.
    DaysBack(i8),
    Day(Date),
    Local(DateTime),
    Exact(Timestamp),
    /// No limit.
    All,
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ago = |(unit, minutes): (char, i64)| {
            let count: u32 = text.strip_suffix(unit)?.parse().ok()?;
            Some(Self::Ago(SignedDuration::from_mins(i64::from(count) * minutes)))
        };
        let read = match text.to_ascii_lowercase().as_str() {
            "today" => Some(Self::DaysBack(0)),
            "yesterday" => Some(Self::DaysBack(1)),
            "all" => Some(Self::All),
            // A date's parser would take a time too, and drop it.
            _ if text.contains(['T', 't', ' ']) => {
                text.parse().map(Self::Exact).or_else(|_| text.parse().map(Self::Local)).ok()
            }
            _ => [('m', 1), ('h', 60), ('d', 1440), ('w', 7 * 1440)].into_iter().find_map(ago),
        };
        let day = || text.parse().ok().filter(|_| !text.contains(['T', 't', ' '])).map(Self::Day);
        read.or_else(day)
            .ok_or("use 30m, 12h, 7d, 2w, today, yesterday, all, 2026-11-30 or 2026-11-30T09:00")
    }
}

impl Moment {
    /// As the start of a period.
    pub(crate) fn start(self, now: &ZonedDateTime) -> Timestamp {
        self.with_days_added(0, now).unwrap_or(Timestamp::UNIX_EPOCH).max(Timestamp::UNIX_EPOCH)
    }

    /// As the end of a period, which takes in all of a day that is named.
    pub(crate) fn end(self, now: &ZonedDateTime) -> Timestamp {
        match self.with_days_added(1, now) {
            None if matches!(self, Self::Ago(_)) => Timestamp::UNIX_EPOCH,
            end => end.unwrap_or(Timestamp::MAX),
        }
    }

    fn with_days_added(self, days: i8, now: &ZonedDateTime) -> Option<Timestamp> {
        let local = match self {
            Self::Ago(length) => return now.timestamp().checked_sub(length).ok(),
            Self::Exact(at) => return Some(at),
            Self::All => return None,
            Self::DaysBack(back) => now.date().checked_add((days - back).days()).ok()?.into(),
            Self::Day(day) => day.checked_add(days.days()).ok()?.into(),
            Self::Local(at) => at,
        };
        now.time_zone().to_timestamp(local).ok()
    }
}

#[test]
fn a_day_is_local_and_whole_and_nonsense_is_refused() {
    let now: ZonedDateTime = "2026-11-30T09:00+09:00[+09:00]".parse().unwrap();
    let both = |text: &str| {
        text.parse().map(|it: Moment| [it.start(&now), it.end(&now)].map(|at| at.to_string()))
    };
    assert_eq!(both("yesterday").unwrap(), ["2026-11-28T15:00:00Z", "2026-11-29T15:00:00Z"]);
    assert_eq!(both("2026-11-29"), both("yesterday"));
    assert_eq!(both("12h"), both("2026-11-29T21:00"));
    assert_eq!(both("12h"), both("2026-11-29T12:00:00Z"));
    assert_eq!(both("4000000000w").unwrap(), ["1970-01-01T00:00:00Z"; 2]);
    for bad in ["", "7", "d", "-1d", "1.5h", "2026-13-01", "2026-11-29T25:00", "lately"] {
        assert!(both(bad).is_err(), "{bad}");
    }
}
