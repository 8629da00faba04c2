//! Whether the model is at work, and what is to set it going again.

use std::time::Duration;

use switch_registry::Config;

use crate::command::GoOn;
use crate::input::Input;
use crate::observation::Activity;
use crate::step::Step;

/// Claude still says that it is idle for a moment after it has taken a prompt.
const BUSY_REPORT_TIMEOUT: Duration = Duration::from_secs(2);

/// A Claude that has been idle for this long since it came up is not going to resume a turn.
const RESUME_TIMEOUT: Duration = Duration::from_secs(5);

/// The conversation's own turn, as against its subagents'.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Turn(State);

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    None,
    /// Claude was started at this time to go on with a turn, and has reported nothing of it. That it
    /// `was_busy` proves nothing: it is so for a moment when it has nothing to go on with, too.
    Expected { heard: Duration, was_busy: bool },
    /// The user has sent a prompt that did not wait in the queue, and the model has yet to answer it.
    Attended { heard: Duration },
    /// `heard` is when there was last a sign of it.
    Running { heard: Duration },
}

impl Turn {
    pub(crate) fn is_running(self) -> bool {
        !matches!(self.0, State::None)
    }

    /// Whether the next request is one that the user has just asked for.
    pub(crate) fn is_attended(self) -> bool {
        matches!(self.0, State::Attended { .. })
    }

    /// Whether Claude was started to go on with a turn, and has not yet done so.
    pub(crate) fn is_expected(self) -> bool {
        matches!(self.0, State::Expected { .. })
    }

    pub(crate) fn begin_attended(&mut self, now: Duration) {
        self.0 = State::Attended { heard: now };
    }

    pub(crate) fn expect(&mut self, now: Duration) {
        self.0 = State::Expected { heard: now, was_busy: false };
    }

    pub(crate) fn note_busy(&mut self) {
        if let State::Expected { was_busy, .. } = &mut self.0 {
            *was_busy = true;
        }
    }

    /// Whether a turn that has vanished never began, as against having been stopped by a key.
    pub(crate) fn never_began(self, input: &Input, step: &Step<'_>) -> bool {
        let State::Expected { heard, was_busy } = self.0 else { return false };
        step.abilities.reports_interruptions || !(was_busy && input.was_touched_since(heard))
    }

    pub(crate) fn go_on(&mut self, now: Duration) {
        self.0 = State::Running { heard: now };
    }

    /// A request has gone. It may be a compaction, so the next is as much the user's as this was.
    pub(crate) fn note_request(&mut self, now: Duration) {
        if self.is_attended() {
            self.begin_attended(now);
        } else {
            self.go_on(now);
        }
    }

    pub(crate) fn end(&mut self) {
        self.0 = State::None;
    }

    /// When there was last a sign of the turn, if one is running.
    fn last_heard(self) -> Option<Duration> {
        match self.0 {
            State::None => None,
            State::Expected { heard, .. }
            | State::Attended { heard }
            | State::Running { heard } => Some(heard),
        }
    }

    /// Whether Claude is back at its prompt although the turn's end was never reported.
    pub(crate) fn has_vanished(self, step: &Step<'_>) -> bool {
        let wait = match self.0 {
            State::Expected { .. } => RESUME_TIMEOUT,
            _ => BUSY_REPORT_TIMEOUT,
        };
        matches!(step.activity, Activity::Idle | Activity::RunningCommand)
            && self.last_heard().is_some_and(|heard| step.now >= heard + wait)
    }
}

/// Work that was cut short, and is to go on without the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PendingPrompt {
    /// A request failed at a limit.
    Limit,
    /// We ended the turn between two steps.
    Stop,
    /// We ended the turn at a request that it had yet to send.
    SetAside,
    /// A new conversation has a brief that leaves work to do.
    Handoff,
}

impl PendingPrompt {
    /// The prompt for a Claude that is running.
    pub(crate) fn text(self, config: &Config) -> String {
        match self {
            Self::Limit | Self::Stop | Self::SetAside => config.auto.prompt.clone(),
            Self::Handoff => config.context.prompt.clone(),
        }
    }

    /// How a new Claude goes on. It needs no prompt for a failed turn, unless the user has set one.
    pub(crate) fn after_move(self, config: &Config) -> GoOn {
        match self {
            Self::SetAside => GoOn::ResumeTurn,
            Self::Limit if config.auto.prompt == Config::default().auto.prompt => GoOn::ResumeTurn,
            _ => GoOn::Prompt(self.text(config)),
        }
    }
}
