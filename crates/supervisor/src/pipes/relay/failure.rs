//! A turn that has met a limit, or that we have stopped: its ending is kept from the client, until
//! another Claude has carried the turn on or none is going to.

use switch_claude::stream::{self, FromClaude, Tally, write};

use super::{Ending, Relay};

#[derive(Debug, Default)]
pub(super) struct Withheld {
    /// The lines, as the client would get them.
    lines: Vec<Vec<u8>>,
    stage: Stage,
    /// The client's messages that the limit has cancelled.
    cancelled: Vec<String>,
    tally: Tally,
    /// The last result is an error.
    is_failure: bool,
    /// A result is that of a turn which we have stopped.
    has_stop: bool,
    /// The turn ended only because we kept back the request of a Stop hook.
    pub(super) is_unchecked: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    /// No turn has ended at a limit, though a request may have been turned away.
    #[default]
    Clear,
    Ended,
    /// The next Claude has been told to carry on, and the model has not answered.
    Retrying,
    /// That has failed for another reason, so the lines are still those of the limit.
    Refused,
}

impl Withheld {
    pub(super) fn is_retrying(&self) -> bool {
        self.stage == Stage::Retrying
    }

    /// Keeps a sign of a limit. It takes the place of the limit that another Claude met.
    pub(super) fn keep_sign(&mut self, line: Vec<u8>) {
        if self.is_retrying() {
            *self = Self::default();
        }
        self.keep(line);
    }

    pub(super) fn keep(&mut self, line: Vec<u8>) {
        if self.stage != Stage::Refused {
            self.lines.push(line);
        }
    }

    pub(super) fn keep_result(&mut self, result: Vec<u8>, is_failure: bool, is_stop: bool) {
        let counted = result.clone();
        self.keep_sign(result);
        self.is_failure = is_failure;
        self.has_stop |= is_stop;
        self.tally.count(&counted);
        self.stage = Stage::Ended;
    }

    pub(super) fn keep_cancellation(&mut self, id: String, line: Vec<u8>) {
        if !self.cancelled.contains(&id) {
            self.cancelled.push(id);
        }
        self.keep(line);
    }

    pub(super) fn refuse(&mut self) {
        self.stage = Stage::Refused;
    }
}

impl Relay {
    /// Whether the client is waiting for a turn that has in truth ended.
    pub(crate) fn is_withholding(&self) -> bool {
        matches!(self.withheld.stage, Stage::Ended | Stage::Refused)
    }

    /// Whether Claude takes that turn for one that has failed.
    pub(crate) fn has_withheld_a_failure(&self) -> bool {
        self.withheld.is_failure
    }

    /// The mod or a hook is about to stop the turn.
    pub(crate) fn expect_stop(&mut self) {
        self.exchange.has_been_stopped = true;
        self.exchange.cut_short = Some(Ending::Stopped);
    }

    /// The turn is about to end as if its work were done, since a Stop hook's request was refused or
    /// `is_kept_back`.
    pub(crate) fn expect_early_end(&mut self, is_kept_back: bool) {
        self.exchange.is_unchecked = is_kept_back;
        self.exchange.cut_short = Some(Ending::WrappedUp);
    }

    pub(crate) fn explain_stop(&mut self, words: String) {
        self.why_stopped = words;
    }

    /// How many times the model has answered in that turn.
    pub(crate) fn withheld_turns(&self) -> u64 {
        self.withheld.tally.turns()
    }

    /// Has the Claude that has just come up go on with that turn, if there is one.
    pub(crate) fn carry_on(&mut self, prompt: Option<&str>) {
        if self.is_withholding() {
            let id = self.alias(self.withheld.cancelled.clone());
            self.to_claude.extend(write::carry_on(&id, prompt));
            self.exchange.messages.insert(id);
            self.ending = Ending::Normally;
            (self.tally, self.withheld.stage) =
                (Some(self.withheld.tally.clone()), Stage::Retrying);
        }
    }

    /// Gives the client all that was withheld.
    pub(crate) fn give_up(&mut self) {
        let Withheld { lines, has_stop, is_unchecked, .. } = std::mem::take(&mut self.withheld);
        for mut line in lines {
            if let FromClaude::Result(outcome) = FromClaude::read(&line) {
                let is_ours = is_unchecked || (has_stop && outcome.was_stopped);
                if is_ours {
                    self.to_client.extend(write::failure(&outcome.session, &self.why_stopped));
                    line = stream::as_failure(&line, &self.why_stopped);
                }
                self.show_result(line);
                self.seen.ends_in_failure = is_ours || !outcome.is_complete;
            } else {
                self.to_client.extend(line);
            }
        }
    }

    /// The turn is going on. On the next Claude that means that the limit never was, and on the
    /// same one that what was withheld comes first.
    pub(super) fn go_on(&mut self) {
        if self.withheld.is_retrying() {
            self.withheld = Withheld::default()
        } else {
            self.give_up()
        }
    }
}
