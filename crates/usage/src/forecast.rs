//! When a limit runs out, if it goes on being used as it has been.

mod pool;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};
use switch_types::Percent;

pub use self::pool::pool_runs_out_at;
use crate::usage::length;
use crate::{LimitKind, Usage, Window};

/// What a pace was measured over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// The last hour of a five-hour limit, or the last day of a weekly one.
    Recent,
    /// The window so far, for want of history in it.
    Window,
}

/// Where one limit is heading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// How it stands.
    pub window: Window,
    /// Percentage points an hour.
    pub pace: f64,
    /// What that was measured over.
    pub basis: Basis,
    now: Timestamp,
}

fn hours(from: Timestamp, to: Timestamp) -> f64 {
    (to.as_second() - from.as_second()) as f64 / 3600.0
}

fn after(from: Timestamp, hours: f64) -> Option<Timestamp> {
    Timestamp::from_second(from.as_second().checked_add((hours * 3600.0) as i64)?).ok()
}

impl Forecast {
    /// When it is spent, if that comes before its reset. For one that is spent already, now.
    pub fn runs_out_at(&self) -> Option<Timestamp> {
        self.reaches(Percent::FULL)
    }

    /// When `share` is used, if that comes before its reset.
    pub fn reaches(&self, share: Percent) -> Option<Timestamp> {
        match share.get() - self.window.percent.get() {
            ..=0.0 => after(self.now, 0.0),
            room => {
                after(self.now, room / self.pace).filter(|&at| Some(at) < self.window.resets_at)
            }
        }
    }

    /// The use at a time before its reset.
    pub fn used_at(&self, at: Timestamp) -> Percent {
        let used = self.window.percent.get() + self.pace * hours(self.now, at).max(0.0);
        Percent::new(used).unwrap_or(Percent::FULL)
    }

    /// The share that will be left at its reset, and so is lost.
    pub fn expires_unused(&self) -> Option<Percent> {
        Percent::new(100.0 - self.used_at(self.window.resets_at?).get())
    }
}

impl Usage {
    /// Where the limit `kind` is heading, if anything is known of it.
    pub fn forecast(&self, kind: &LimitKind, now: Timestamp) -> Option<Forecast> {
        let window = self.window(kind, now)?;
        // Of another kind of limit, we do not know when its window began.
        let resets_at = window.resets_at.filter(|_| !matches!(kind, LimitKind::Other(_)));
        let Some(began) = resets_at.and_then(|at| at.checked_sub(length(kind)).ok()) else {
            return Some(Forecast { window, pace: 0.0, basis: Basis::Window, now });
        };
        // A week's pace is never taken over less than a day, since that has a night in it.
        let (recent, least) = match kind {
            LimitKind::FiveHour => (SignedDuration::from_hours(1), 0.25),
            _ => (SignedDuration::from_hours(24), 24.0),
        };
        let since = now - recent;
        let samples = || self.history.of(kind).filter(|&(at, _)| at >= began);
        let before = samples().take_while(|&(at, _)| at <= since).last();
        let first = || samples().next().filter(|&(at, _)| hours(at, now) >= least);
        let (basis, (from, used)) = match before.map(|(_, used)| (since, used)).or_else(first) {
            Some(sample) => (Basis::Recent, sample),
            None => (Basis::Window, (began, 0.0)),
        };
        let pace = (window.percent.get() - used).max(0.0) / hours(from, now).max(least);
        Some(Forecast { window, pace, basis, now })
    }

    /// The time until the five-hour or weekly limit `kind` runs out, if it has room now and will
    /// have none before its reset.
    pub fn runs_out_in(&self, kind: &LimitKind, now: Timestamp) -> Option<std::time::Duration> {
        let forecast = self.forecast(kind, now).filter(|it| !it.window.is_spent())?;
        Some(now.duration_until(forecast.runs_out_at()?).try_into().unwrap_or_default())
    }

    /// The last weekly use that the history has between two times.
    pub fn week_between(&self, from: Timestamp, to: Timestamp) -> Option<Percent> {
        let samples = self.history.of(&LimitKind::SevenDay);
        Percent::new(samples.filter(|(at, _)| (from..=to).contains(at)).last()?.1)
    }
}
