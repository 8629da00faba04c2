//! Typing for the user: one line at a time, with the user's keys held until Claude confirms it.

use std::time::Duration;

use switch_claude::session::Status;
use switch_registry::Config;

use super::{Action, Machine, Obstacle, World};

/// How long Claude has to confirm a line.
const CONFIRMATION: Duration = Duration::from_secs(15);

/// A key that has only just been sent may yet open a dialog or start a turn.
const KEY_SETTLES: Duration = Duration::from_millis(500);

/// The only lines that are ever typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Line {
    Request,
    Clear,
    Colour,
    CarryOn,
}

#[derive(Debug, Default)]
pub(super) struct Typist {
    pub(super) holds_keys: bool,
    unconfirmed: Option<Typed>,
    /// The prompt that an interrupted turn, or a new conversation, is waiting for.
    pub(super) owed: Option<Owed>,
}

#[derive(Debug)]
struct Typed {
    line: Line,
    text: String,
    at: Duration,
}

#[derive(Debug)]
pub(super) struct Owed {
    pub(super) prompt: String,
    since: Duration,
}

impl Typist {
    pub(super) fn is_typing(&self) -> bool {
        self.unconfirmed.is_some()
    }

    /// Says whether `line` was waiting for this confirmation.
    pub(super) fn confirm(&mut self, line: Line) -> bool {
        self.unconfirmed.take_if(|typed| typed.line == line).is_some()
    }

    pub(super) fn lose_claude(&mut self) {
        self.unconfirmed = None;
    }
}

impl Machine {
    /// Whether Claude's input is ours. If it is not yet, it is asked for, and the caller comes by
    /// again with every key up to that moment taken in.
    pub(super) fn claim(&mut self, world: &World<'_>) -> bool {
        if !self.keys_have_rested(KEY_SETTLES, world) {
            return false;
        }
        if !self.typist.holds_keys {
            self.act(Action::Claim);
        }
        self.typist.holds_keys
    }

    pub(super) fn hold_keys(&mut self) {
        if !std::mem::replace(&mut self.typist.holds_keys, true) {
            self.act(Action::Hold);
        }
    }

    pub(super) fn release_unless_needed(&mut self) {
        let needed = self.typist.is_typing() || self.phase.is_leaving();
        if !needed && std::mem::take(&mut self.typist.holds_keys) {
            self.act(Action::Release);
        }
    }

    /// Types `text` if Claude is known to be idle at an empty prompt, and says whether it did.
    /// Nothing else ever types.
    pub(super) fn type_line(&mut self, line: Line, text: &str, world: &World<'_>) -> bool {
        if let Some(obstacle) = self.obstacle(world) {
            self.wait_for(obstacle, world);
            return false;
        }
        if self.auto.at_limit || self.cannot_type(world.config).is_some() || !self.claim(world) {
            return false;
        }
        let words = text.split(|c: char| c.is_control() || c.is_whitespace());
        let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        self.log(format!("typed: {text}"));
        self.act(Action::Type(text.clone()));
        self.typist.unconfirmed = Some(Typed { line, text, at: world.now });
        self.wake_at(world.now + CONFIRMATION);
        true
    }

    /// Why this launcher types nothing, if it does not.
    pub(super) fn cannot_type(&self, config: &Config) -> Option<&'static str> {
        let version =
            self.conversation.report.version.as_deref().and_then(switch_claude::Version::parse);
        if !self.has_pty {
            Some("no PTY")
        } else if version.is_some_and(|it| !it.is_tested()) && !config.context.allow_untested {
            Some("untested Claude Code version")
        } else {
            None
        }
    }

    /// Which of our lines `prompt` is, if any. Claude wraps a long one in tags.
    pub(super) fn confirm_typed(&mut self, prompt: &str) -> Option<Line> {
        let is_prompt = |line| matches!(line, Line::Request | Line::CarryOn);
        let typed = self
            .typist
            .unconfirmed
            .take_if(|typed| is_prompt(typed.line) && prompt.contains(&typed.text));
        // With something of the user's in front, the reply is to them.
        let stands_alone = |typed: &Typed| {
            let prompt = prompt.trim_start();
            prompt.starts_with(&typed.text) || prompt.starts_with('<')
        };
        typed.filter(stands_alone).map(|typed| typed.line)
    }

    /// Says whether a line is still waiting to be confirmed.
    pub(super) fn await_confirmation(&mut self, world: &World<'_>) -> bool {
        let Some(Typed { at, line, .. }) = self.typist.unconfirmed else { return false };
        if !self.has_come(at + CONFIRMATION, world) {
            return true;
        }
        self.typist.unconfirmed = None;
        self.draft.doubt();
        self.log("Claude did not confirm the typed line");
        if line != Line::CarryOn {
            self.fail_handoff("a typed line was not confirmed");
        }
        false
    }

    pub(super) fn owe(&mut self, prompt: String, world: &World<'_>) {
        self.typist.owed = Some(Owed { prompt, since: world.now });
    }

    /// Sends the prompt that is owed, once nothing else is going to. Says whether it is at it.
    pub(super) fn carry_on(&mut self, world: &World<'_>) -> bool {
        let Some(Owed { prompt, since }) = &self.typist.owed else { return false };
        if self.auto.at_limit || self.auto.is_paused() || self.auto.is_judging() {
            return false;
        }
        if !self.has_pty {
            self.typist.owed = None;
            self.log("not carrying the turn on: with no PTY a restart could lose a draft");
            return false;
        }
        let prompt = prompt.clone();
        // Somebody who has touched the keyboard since may mean to take over.
        let touched = self.draft.last_key.is_some_and(|last| last > *since);
        if touched && !self.keys_have_rested(world.config.context.idle_seconds, world) {
            return false;
        }
        if self.only_our_line_is_in_the_box() || self.cannot_type(world.config).is_some() {
            if world.status == Status::Idle && !self.conversation.in_turn() {
                self.restart(world);
            } else {
                self.wait_for(Obstacle::Turn, world);
            }
            return true;
        }
        self.type_line(Line::CarryOn, &prompt, world)
    }

    /// An interrupted request for a brief goes back to the box, where a line would be added to it.
    pub(super) fn only_our_line_is_in_the_box(&self) -> bool {
        self.handoff.request_was_last && self.draft.returned && !self.draft.has_typing()
    }
}
