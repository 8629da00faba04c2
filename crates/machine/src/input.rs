//! The user's input: what the box holds, who has it, and the line that we have put in it.

use std::time::Duration;

use crate::command::Command;
use crate::observation::InputBox;
use crate::step::Step;
use crate::values::Line;

/// A key that has only just been sent may yet open a dialog or start a turn.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(500);

/// A draft that can be carried holds an urgent move back until the keys have rested this long.
const TYPING_PAUSE: Duration = Duration::from_secs(2);

/// How long Claude has to confirm a line.
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(15);

/// The input box of one Claude.
#[derive(Debug, Default)]
pub(crate) struct Input {
    content: InputBox,
    last_key: Option<Duration>,
    /// When Claude last ran a command of ours. It clears the box a moment later.
    last_command: Option<Duration>,
    /// The line that Claude has yet to confirm, and the time by which it has to.
    submitted: Option<(Line, Duration)>,
}

impl Input {
    pub(crate) fn is_empty(&self) -> bool {
        self.content == InputBox::Empty
    }

    pub(crate) fn set_content(&mut self, content: InputBox) {
        self.content = content;
    }

    pub(crate) fn note_key(&mut self, at: Duration) {
        self.last_key = self.last_key.max(Some(at));
    }

    pub(crate) fn was_touched_since(&self, time: Duration) -> bool {
        self.last_key > Some(time)
    }

    /// Whether the user has left the keyboard alone for `quiet`.
    pub(crate) fn has_rested(&self, quiet: Duration, step: &mut Step<'_>) -> bool {
        self.last_key.is_none_or(|last| step.has_come(last + quiet))
    }

    /// Whether Claude has had the time to act on the last key or command.
    pub(crate) fn has_settled(&self, step: &mut Step<'_>) -> bool {
        self.last_key.max(self.last_command).is_none_or(|last| step.has_come(last + SETTLE_TIMEOUT))
    }

    pub(crate) fn on_command_ran(&mut self, now: Duration) {
        self.submitted = None;
        self.last_command = Some(now);
    }

    pub(crate) fn is_being_typed_in(&self, step: &mut Step<'_>) -> bool {
        !self.is_empty() && !self.has_rested(TYPING_PAUSE, step)
    }

    /// Whether a move that cannot wait for ever has waited long enough for the draft.
    pub(crate) fn may_be_taken(&self, step: &mut Step<'_>) -> bool {
        match self.content {
            InputBox::Empty => true,
            InputBox::Known => self.has_rested(TYPING_PAUSE, step),
            InputBox::Unknown => self.has_rested(step.config.auto.draft_seconds, step),
        }
    }

    pub(crate) fn submit(&mut self, line: Line, step: &mut Step<'_>) {
        step.command(Command::Submit(line.clone()));
        step.wake_at(step.now + CONFIRMATION_TIMEOUT);
        self.submitted = Some((line, step.now + CONFIRMATION_TIMEOUT));
    }

    pub(crate) fn awaits_confirmation(&self) -> bool {
        self.submitted.is_some()
    }

    /// The submitted line, which Claude has now taken.
    pub(crate) fn confirm(&mut self) -> Option<Line> {
        self.submitted.take().map(|(line, _)| line)
    }

    /// The submitted line, if Claude has let its time pass. It may be stuck in the box.
    pub(crate) fn give_up_when_due(&mut self, step: &mut Step<'_>) -> Option<Line> {
        let (line, _) = self.submitted.take_if(|(_, due)| step.has_come(*due))?;
        self.content = InputBox::Unknown;
        Some(line)
    }
}

/// Whether the user's keys are kept from Claude. A hold lasts from one Claude to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeyHold {
    state: HoldState,
    /// The key that stops a turn is among those that are held.
    has_stop: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum HoldState {
    #[default]
    Free,
    /// The host may still report keys that Claude was sent before the hold.
    Asked,
    Held,
}

impl KeyHold {
    /// Whether the keys are held. If not, that is asked for, and the caller comes by again.
    pub(crate) fn claim(&mut self, step: &mut Step<'_>) -> bool {
        if self.state == HoldState::Free {
            self.state = HoldState::Asked;
            step.command(Command::HoldInput);
        }
        self.state == HoldState::Held
    }

    pub(crate) fn on_stop_pressed(&mut self) {
        self.has_stop = self.state != HoldState::Free;
    }

    pub(crate) fn has_stop(self) -> bool {
        self.has_stop
    }

    pub(crate) fn confirm(&mut self) {
        if self.state == HoldState::Asked {
            self.state = HoldState::Held;
        }
    }

    pub(crate) fn release(&mut self, step: &mut Step<'_>) {
        if self.state == HoldState::Held {
            *self = Self::default();
            step.command(Command::ReleaseInput);
        }
    }
}
