//! An account's figures over the last week, thinned so that they stay small.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_types::Percent;

use crate::LimitKind;

const HOUR: i64 = 3600;

/// For samples up to an age, the length of time in which only the last is kept. In seconds.
const SPACING: [(i64, i64); 3] =
    [(2 * HOUR, 600), (27 * HOUR, 2 * HOUR), (7 * 24 * HOUR, 6 * HOUR)];

/// Seconds since 1970, and the five-hour and weekly use then in tenths of a percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Sample(i64, Option<u16>, Option<u16>);

/// Oldest first, and never more than 52.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History(Vec<Sample>);

impl History {
    pub(crate) fn add(&mut self, now: Timestamp, used: [Option<Percent>; 2]) {
        let now = now.as_second();
        let [five_hour, week] = used.map(|it| it.map(|it| (it.get() * 10.0).round() as u16));
        // Later samples are from before the clock was set back.
        self.0.retain(|sample| sample.0 < now);
        self.0.push(Sample(now, five_hour, week));
        let slot = |Sample(at, ..)| {
            let (_, length) = SPACING.iter().find(|(age, _)| now.saturating_sub(at) <= *age)?;
            Some((length, at.div_euclid(*length)))
        };
        self.0.retain(|&sample| slot(sample).is_some());
        self.0.reverse();
        self.0.dedup_by_key(|sample| slot(*sample));
        self.0.reverse();
    }

    /// The samples of one limit, oldest first. Only the five-hour and weekly limits have any.
    pub(crate) fn of(&self, kind: &LimitKind) -> impl Iterator<Item = (Timestamp, f64)> {
        self.0.iter().filter_map(move |&Sample(at, five_hour, week)| {
            let tenths = match kind {
                LimitKind::FiveHour => five_hour,
                LimitKind::SevenDay => week,
                LimitKind::Model(_) | LimitKind::Other(_) => None,
            };
            Some((Timestamp::from_second(at).ok()?, f64::from(tenths?) / 10.0))
        })
    }
}

#[test]
fn a_month_of_figures_each_minute_stays_small_and_reaches_back_a_week() {
    let mut history = History::default();
    let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
    for minute in 0..=30 * 1440 {
        history.add(at(minute), [Some(Percent::FULL); 2]);
        assert!(history.0.len() <= 52);
    }
    assert!(history.0[0].0 < at(24 * 1440).as_second());
    history.add(at(0), [None; 2]);
    assert_eq!(history.0, [Sample(0, None, None)]);
}
