//! Everything that was heard about one limit, merged so that the order of arrival does not matter.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use switch_types::Percent;

use crate::Window;

/// Reset times this close name the same window. They carry noise, and sources round differently.
const SAME_RESET: SignedDuration = SignedDuration::from_secs(60);

/// For this long, a figure can still be from before a limit was reached: the usage service lags
/// behind, and a reply's figure is as old as its request.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(15);

/// No lag explains a poll, or a reply, that is this far below the limit.
const CLEAR_IN_A_POLL: Percent = Percent::whole(90);
const CLEAR_IN_A_REPLY: Percent = Percent::whole(50);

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

impl Reading {
    /// Whether it shows that a limit which was spent at `spent_at` has been lifted.
    fn lifts(self, spent_at: Timestamp, clear: Percent) -> bool {
        let Self(at, used) = self;
        let is_past_any_lag = at.duration_since(spent_at) > LONGEST_LAG;
        at > spent_at && used < Percent::FULL && (used <= clear || is_past_any_lag)
    }
}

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

    /// Whether the newest poll or reply in it has lifted a limit that was spent at `spent_at`.
    fn lifts(&self, spent_at: Timestamp) -> bool {
        let lifts = |it: Reading, clear| it.0 < self.resets_at && it.lifts(spent_at, clear);
        self.poll.is_some_and(|poll| lifts(poll, CLEAR_IN_A_POLL))
            || self.reports.last().is_some_and(|&report| lifts(report, CLEAR_IN_A_REPLY))
    }

    /// The maximum of the newest poll and the reports after it. What was heard before a limit was
    /// lifted does not count.
    fn percent(&self, previous: Option<&Self>, refused_at: Option<Timestamp>) -> Percent {
        let full_at = self.readings().filter(|it| it.1 == Percent::FULL).map(|it| it.0).max();
        let void_until = full_at.max(refused_at).filter(|&at| self.lifts(at));
        // After a rollover the old figure can come with the new reset time. A report that repeats
        // the last window's figure therefore counts only until another one follows.
        let is_echo = |report: &Reading| {
            let mut before = previous.into_iter().flat_map(Self::readings);
            Some(report) != self.reports.last()
                && before.any(|old| (old.1.get() - report.1.get()).abs() <= 1.0)
        };
        let is_after_poll = |report: &Reading| self.poll.is_none_or(|poll| report.0 > poll.0);
        let reports = self.reports.iter().copied().filter(|it| is_after_poll(it) && !is_echo(it));
        let readings = reports.chain(self.poll).filter(|reading| Some(reading.0) > void_until);
        readings.map(|reading| reading.1).max().unwrap_or_default()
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
    /// When the account last reported its limits, and this was not among them.
    #[serde(skip_serializing_if = "Option::is_none")]
    absent_at: Option<Timestamp>,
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

    pub(crate) fn note_absent(&mut self, at: Timestamp) {
        self.absent_at = self.absent_at.max(Some(at));
    }

    /// Whether the newest word is that the account has no such limit.
    pub(crate) fn is_absent(&self) -> bool {
        self.absent_at > self.seen_at()
    }

    /// Whether it has had a figure, and not only a refusal.
    pub(crate) fn was_reported(&self) -> bool {
        self.undated.is_some() || !self.periods.is_empty()
    }

    /// Whether the usage service has given a window of it.
    pub(crate) fn was_polled(&self) -> bool {
        self.periods.iter().any(|period| period.poll.is_some())
    }

    pub(crate) fn replied_at(&self) -> Option<Timestamp> {
        self.periods.iter().filter_map(|period| Some(period.reports.last()?.0)).max()
    }

    /// The time of the newest news of any kind.
    pub(crate) fn latest_stamp(&self) -> Option<Timestamp> {
        self.seen_at().max(self.absent_at)
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    pub(crate) fn seen_at(&self) -> Option<Timestamp> {
        let dated = self.periods.first().and_then(Period::seen_at);
        dated.max(self.undated.map(|it| it.0)).max(self.refusal.map(|it| it.at))
    }

    /// Whether a window has ended after `since` and by `now`, or a limit met since then was lifted.
    pub(crate) fn has_reset(&self, since: Timestamp, now: Timestamp) -> bool {
        let periods = self.periods.iter().map(|period| period.resets_at);
        periods.chain(self.refusal.map(|it| it.until)).any(|at| since < at && at <= now)
            || self.refusal.is_some_and(|it| it.at >= since && self.is_lifted(it))
    }

    /// How the limit stands at `now`. No window of it lasts longer than `length`.
    pub(crate) fn window(&self, length: SignedDuration, now: Timestamp) -> Option<Window> {
        if self.is_absent() {
            return None;
        }
        if let Some(refusal) = self.refusal.filter(|it| !self.is_lifted(*it)) {
            if refusal.until > now {
                return Some(Window { percent: Percent::FULL, resets_at: Some(refusal.until) });
            }
            if self.has_no_news_since(refusal, length) {
                return Some(Window::UNUSED);
            }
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
                let percent = period.percent(self.periods.get(1), self.refusal.map(|it| it.at));
                Some(Window { percent, resets_at })
            }
            _ => self.seen_at().map(|_| Window::UNUSED),
        }
    }

    /// A limit can end early, by a banked reset or a larger plan.
    fn is_lifted(&self, refusal: Refusal) -> bool {
        self.is_absent()
            || self.undated.is_some_and(|it| it.lifts(refusal.at, CLEAR_IN_A_REPLY))
            || self.periods.first().is_some_and(|period| period.lifts(refusal.at))
    }

    /// Whether all that is known is the window in which `refusal` came, from before its end. The
    /// refusal then says best when that was, even if the usage service names a later time.
    fn has_no_news_since(&self, refusal: Refusal, length: SignedDuration) -> bool {
        let began_before = |period: &Period| period.resets_at.duration_since(refusal.at) < length;
        self.seen_at() <= Some(refusal.until) && self.periods.first().is_some_and(began_before)
    }
}

#[cfg(test)]
mod tests;
