//! A dialog after a start. It is the user's to answer, so we only ring.
//!
//! The exception is Claude's limit menu. Claude asks for its quota as it starts, and on a spent
//! account opens the menu with the turn waiting behind it, so that no request ever fails. Only the
//! account's figures tell that dialog from any other.

use std::time::Duration;

use crate::observation::Activity;
use crate::step::Step;

/// After this long with no sign of life, a new Claude is taken to be asking something.
const START_TIMEOUT: Duration = Duration::from_secs(10);

/// A dialog that opens later than this after a start is not about the start.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(3);

/// The menu can hide the statusline before that has brought any figures. Then only a poll tells.
const ASKING_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StartWatch(State);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Off,
    /// Claude was started at this time, and is not up yet.
    Starting(Duration),
    /// Claude came up at this time.
    Up(Duration),
    /// Claude is asking something.
    Asking,
}

impl StartWatch {
    pub(crate) fn starting(now: Duration) -> Self {
        Self(State::Starting(now))
    }

    pub(crate) fn up(now: Duration) -> Self {
        Self(State::Up(now))
    }

    pub(crate) fn stop(&mut self) {
        self.0 = State::Off;
    }

    pub(crate) fn is_asking(self) -> bool {
        self.0 == State::Asking
    }

    /// Looks at Claude. Returns true at the moment that it is found to be asking something.
    /// While a turn is `expected`, the watch goes on until the model has answered.
    pub(crate) fn look(&mut self, expected: bool, step: &mut Step<'_>) -> bool {
        let asking = step.activity == Activity::Asking;
        let before = self.0;
        self.0 = match before {
            State::Starting(_) | State::Up(_) if asking => State::Asking,
            State::Starting(since) if step.has_come(since + START_TIMEOUT) => State::Asking,
            State::Up(since) if step.has_come(since + SETTLE_TIMEOUT) && !expected => State::Off,
            State::Asking if !asking && step.activity != Activity::Starting => State::Off,
            state => state,
        };
        match self.0 {
            State::Starting(_) | State::Up(_) => step.look_again(),
            State::Asking => step.wake_at(step.now + ASKING_INTERVAL),
            State::Off => {}
        }
        self.is_asking() && before != State::Asking
    }
}
