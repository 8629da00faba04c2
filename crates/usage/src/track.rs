//! Everything that was heard about one limit, merged so that the order of arrival does not matter.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use switch_types::Percent;

use crate::Window;

/// Reset times this close name the same window. They carry noise, and sources round differently.
const SAME_RESET: SignedDuration = SignedDuration::from_secs(60);

/// A reply can be under way for this long, so only a later one shows that a limit was lifted.
const LONGEST_REPLY: SignedDuration = SignedDuration::from_mins(15);

/// Only a run of falling figures is kept, so this is reached by nothing but nonsense.
const MOST_REPORTS: usize = 32;

pub(crate) fn is_same_reset(one: Timestamp, other: Timestamp) -> bool {
    one.duration_since(other).abs() <= SAME_RESET
}

/// Where a figure came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The usage service, which knows better than any earlier report.
    Poll,
    /// A statusline, which may lag behind another terminal's.
    Report,
}

/// A figure and when it was heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Reading(pub(crate) Timestamp, pub(crate) Percent);

/// A turn that ended at this limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) at: Timestamp,
    pub(crate) until: Timestamp,
}

/// The readings of one window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Period {
    resets_at: Timestamp,
    poll: Option<Reading>,
    /// Oldest first, and each higher than all later ones: no other can be the maximum after a poll.
    reports: Vec<Reading>,
}

impl Period {
    fn add(&mut self, source: Source, new: Reading) {
        let covers = |one: Reading, other: Reading| one.0 >= other.0 && one.1 >= other.1;
        match source {
            Source::Poll => self.poll = self.poll.max(Some(new)),
            Source::Report if self.reports.iter().any(|&old| covers(old, new)) => {}
            Source::Report => {
                self.reports.retain(|&old| !covers(new, old));
                self.reports.insert(self.reports.partition_point(|&old| old < new), new);
                self.reports.drain(..self.reports.len().saturating_sub(MOST_REPORTS));
            }
        }
    }

    fn readings(&self) -> impl Iterator<Item = Reading> {
        self.reports.iter().copied().chain(self.poll)
    }

    fn seen_at(&self) -> Option<Timestamp> {
        self.readings().map(|reading| reading.0).max()
    }

    /// The maximum of the newest poll and the reports after it.
    fn percent(&self, previous: Option<&Self>) -> Percent {
        // After a rollover the old figure can come with the new reset time. A report that repeats
        // the last window's figure therefore counts only until another one follows.
        let is_echo = |report: &Reading| {
            let mut before = previous.into_iter().flat_map(Self::readings);
            Some(report) != self.reports.last()
                && before.any(|old| (old.1.get() - report.1.get()).abs() <= 1.0)
        };
        let is_after_poll = |report: &Reading| self.poll.is_none_or(|poll| report.0 > poll.0);
        let reports = self.reports.iter().copied().filter(|it| is_after_poll(it) && !is_echo(it));
        reports.chain(self.poll).map(|reading| reading.1).max().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Track {
    /// The two windows with the latest resets, the latest first.
    periods: Vec<Period>,
    /// The newest reading that came with no reset time.
    undated: Option<Reading>,
    refusal: Option<Refusal>,
}

impl Track {
    pub(crate) fn add(&mut self, source: Source, reading: Reading, resets_at: Option<Timestamp>) {
        let Some(resets_at) = resets_at else {
            self.undated = self.undated.max(Some(reading));
            return;
        };
        let known = self.periods.iter().position(|it| is_same_reset(it.resets_at, resets_at));
        let period = match known {
            Some(index) => &mut self.periods[index],
            None => self.periods.push_mut(Period { resets_at, poll: None, reports: Vec::new() }),
        };
        period.resets_at = period.resets_at.max(resets_at);
        period.add(source, reading);
        self.periods.sort_by_key(|period| std::cmp::Reverse(period.resets_at));
        self.periods.truncate(2);
    }

    pub(crate) fn refuse(&mut self, refusal: Refusal) {
        self.refusal = self.refusal.max(Some(refusal));
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    pub(crate) fn seen_at(&self) -> Option<Timestamp> {
        let dated = self.periods.first().and_then(Period::seen_at);
        dated.max(self.undated.map(|it| it.0)).max(self.refusal.map(|it| it.at))
    }

    /// Whether a window has ended after `since` and by `now`.
    pub(crate) fn has_reset(&self, since: Timestamp, now: Timestamp) -> bool {
        let periods = self.periods.iter().map(|period| period.resets_at);
        periods.chain(self.refusal.map(|it| it.until)).any(|at| since < at && at <= now)
    }

    /// How the limit stands at `now`. No window of it lasts longer than `length`.
    pub(crate) fn window(&self, length: SignedDuration, now: Timestamp) -> Option<Window> {
        if let Some(refusal) = self.refusal.filter(|it| it.until > now && !self.is_lifted(*it)) {
            return Some(Window { percent: Percent::FULL, resets_at: Some(refusal.until) });
        }
        let latest = self.periods.first();
        let running = latest.filter(|period| period.resets_at > now);
        let resets_at = running.map(|period| period.resets_at);
        let undated = self.undated.filter(|it| Some(it.0) > latest.and_then(Period::seen_at));
        match (undated, running) {
            (Some(Reading(at, percent)), _)
                if percent > Percent::ZERO && now.duration_since(at) < length =>
            {
                Some(Window { percent, resets_at })
            }
            (None, Some(period)) => {
                Some(Window { percent: period.percent(self.periods.get(1)), resets_at })
            }
            _ => self.seen_at().map(|_| Window::UNUSED),
        }
    }

    /// A limit can end early, as with a larger plan. A poll alone does not show it, because the
    /// service lags behind the refusals; a new window does, and so does a much later reply.
    fn is_lifted(&self, refusal: Refusal) -> bool {
        let Some(period) = self.periods.first() else { return false };
        let is_later = period.resets_at.duration_since(refusal.until) > SAME_RESET;
        let replied = period.reports.last().map(|report| report.0.duration_since(refusal.at));
        let heard = period.seen_at().map(|at| at.duration_since(refusal.at));
        replied.max(heard.filter(|_| is_later)) > Some(LONGEST_REPLY)
    }
}

#[cfg(test)]
mod tests;
