//! What a route wants done. The routes do no I/O themselves.

use std::time::Duration;

use switch_claude::claude_mod::ToMod;
use switch_machine::{JobId, Observation, RequestId};

use super::carried::{Belongings, Carried};
use crate::host::RequestIds;

#[derive(Debug)]
pub(super) enum Effect {
    /// Tell the machine.
    Observe(Observation),
    /// Tell the mod.
    Send(ToMod),
    /// Write to Claude's terminal.
    Type(String),
    /// Press the key that sends what is in the input box.
    PressSubmit,
    /// Give Claude the keys that are held, and hold the next.
    PassKeys,
    /// Keep this text of the user's in a file, and say where.
    Save(String),
    /// Tell the user, at once.
    Warn(String),
    /// Find out what is queued once the transcript has the row `mark`, as the result of `job`.
    ReadQueue { job: JobId, mark: String },
    /// Let the hook that waits as this return, and end its turn if that still runs.
    StopHook(RequestId),
    /// Claude may be ended now.
    Terminate,
}

/// What a route can see and change in one step, and the effects that come of that step.
pub(super) struct Step<'a> {
    pub(super) now: Duration,
    /// Keys can be seen and typed.
    pub(super) has_pty: bool,
    pub(super) carried: &'a mut Carried,
    pub(super) ids: &'a mut RequestIds,
    pub(super) effects: Vec<Effect>,
}

impl Step<'_> {
    pub(super) fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub(super) fn observe(&mut self, observation: Observation) {
        self.push(Effect::Observe(observation));
    }

    /// Saves and names what no Claude is going to take.
    pub(super) fn give_back(&mut self, lost: &Belongings) {
        self.effects.extend(lost.text().map(Effect::Save));
        self.effects.extend(lost.losses().into_iter().map(Effect::Warn));
    }
}
