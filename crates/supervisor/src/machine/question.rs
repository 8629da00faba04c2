//! A dialog after a start that nobody may be watching. It is the user's to answer, so we ring.
//!
//! The exception is Claude's limit menu. Claude asks for its quota as it starts, and on a spent
//! account opens the menu with the opening prompt waiting behind it, so that no turn ever fails.
//! Only the account's figures tell that dialog from any other.

use std::time::Duration;

use switch_claude::session::Status;

use super::conversation::Turn;
use super::{Action, Machine, Obstacle, World};

/// After this long with no sign of life, a new Claude is taken to be asking something.
const SLOW_START: Duration = Duration::from_secs(10);

/// A dialog that opens later than this after a start is not about the start.
const SETTLED: Duration = Duration::from_secs(3);

/// The menu can open before the statusline has run, and hides it. Then only a poll will tell.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

pub(super) const QUESTION: &str = "Claude is asking something after the switch";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Watch {
    #[default]
    Off,
    /// For a dialog, since Claude was started or came up.
    Since(Duration),
    /// A dialog is open, and the figures are being looked at.
    Looking { has_rung: bool },
    /// A dialog is open, and the figures are to be looked at again at this time.
    Again(Duration),
}

impl Machine {
    pub(super) fn watch_for_a_question(&mut self, world: &World<'_>) {
        match self.mover.watch {
            Watch::Since(since) => self.watch_the_start(since, world),
            Watch::Again(_) if !self.is_behind_a_dialog(world) => self.mover.watch = Watch::Off,
            Watch::Again(at) if at <= world.now => self.look_at_the_figures(true, world),
            Watch::Again(at) => self.wake_at(at),
            Watch::Off | Watch::Looking { .. } => {}
        }
    }

    fn watch_the_start(&mut self, since: Duration, world: &World<'_>) {
        let arriving = self.mover.arriving.is_some();
        let over = self.has_come(since + if arriving { SLOW_START } else { SETTLED }, world);
        let turn_failed =
            !arriving && (self.auto.at_limit || self.conversation.turn == Turn::Failing);
        if (world.status == Status::Waiting && !turn_failed) || (arriving && over) {
            self.look_at_the_figures(false, world);
        } else if over && self.mover.opening.is_none() {
            self.mover.watch = Watch::Off;
        } else {
            self.wait_for(Obstacle::Starting, world);
        }
    }

    fn is_behind_a_dialog(&self, world: &World<'_>) -> bool {
        self.mover.untried && world.status == Status::Waiting
    }

    fn look_at_the_figures(&mut self, has_rung: bool, world: &World<'_>) {
        self.mover.watch = Watch::Looking { has_rung };
        if self.is_behind_a_dialog(world) && self.auto_is_on(world.config) {
            let model = self.conversation.report.model.clone();
            self.act(Action::FindSpent { model, patiently: !has_rung });
        } else {
            self.ring(world);
        }
    }

    fn ring(&mut self, world: &World<'_>) {
        let again = Watch::Again(world.now + LOOK_AGAIN);
        if std::mem::replace(&mut self.mover.watch, again) == (Watch::Looking { has_rung: false }) {
            self.act(Action::Notify(QUESTION.to_owned()));
        }
        self.wake_at(world.now + LOOK_AGAIN);
    }

    /// Somebody has new figures or settings.
    pub(super) fn look_again_now(&mut self, world: &World<'_>) {
        if let Watch::Again(at) = &mut self.mover.watch {
            *at = world.now;
        }
    }

    pub(super) fn on_spent(&mut self, spent: bool, world: &World<'_>) {
        if !self.is_behind_a_dialog(world) {
            self.mover.watch = Watch::Off;
            return;
        }
        if !spent {
            return self.ring(world);
        }
        self.log("Claude came up at a usage limit");
        self.mover.watch = Watch::Off;
        self.conversation.turn = Turn::None;
        self.auto.at_limit = true;
        if let Some(prompt) = self.mover.opening.take() {
            self.owe(prompt, world);
        }
        self.judge(world);
    }
}
