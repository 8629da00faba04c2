//! Whether the conversation is stuck at a usage limit.

use std::time::Duration;

use crate::values::JobId;

/// Claude begins a queued prompt within this time of a failure.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LimitState(State);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Clear,
    /// A request has failed, and this job is finding out why.
    Suspected(JobId),
    /// Since this time the conversation cannot go on on this account.
    Reached(Duration),
    /// A queued prompt began a turn right after the limit, and the model has not answered it.
    /// Claude's limit menu may hold that turn up, and then no failure is ever reported.
    Retried,
}

impl LimitState {
    pub(crate) fn is_reached(self) -> bool {
        matches!(self.0, State::Reached(_))
    }

    pub(crate) fn is_suspected(self) -> bool {
        matches!(self.0, State::Suspected(_))
    }

    pub(crate) fn is_retried(self) -> bool {
        self.0 == State::Retried
    }

    pub(crate) fn awaits(self, job: JobId) -> bool {
        self.0 == State::Suspected(job)
    }

    pub(crate) fn suspect(&mut self, job: JobId) {
        self.0 = State::Suspected(job);
    }

    pub(crate) fn reach(&mut self, now: Duration) {
        self.0 = State::Reached(now);
    }

    pub(crate) fn clear(&mut self) {
        self.0 = State::Clear;
    }

    pub(crate) fn on_turn_begun(&mut self, now: Duration) {
        self.0 = match self.0 {
            State::Reached(since) if now <= since + QUEUE_TIMEOUT => State::Retried,
            State::Suspected(_) | State::Retried => State::Retried,
            State::Reached(_) | State::Clear => State::Clear,
        };
    }
}
