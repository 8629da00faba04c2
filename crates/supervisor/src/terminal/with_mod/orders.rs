//! The orders that the mod has yet to answer, each with what it was given for.

use std::collections::BTreeMap;

use switch_claude::claude_mod::{CommandLine, Order, ToMod};
use switch_machine::{JobId, RequestId};

use crate::terminal::effects::{Effect, Step};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Nothing depends on the answer.
    None,
    Collect(JobId),
    Read,
    /// A step of putting the draft back.
    Draft,
    Spell,
    /// Its answer names the subagents that it may have ended.
    EndAgents,
    Resume(String),
    Wake,
    Folder,
    /// A command that was put off for a move.
    Deferred(CommandLine),
    /// A command of the machine's, which begins no turn.
    Line,
    /// The end of the turn whose hook waits as this.
    EndTurn(RequestId),
}

#[derive(Debug, Default)]
pub(super) struct Orders {
    last_id: u64,
    open: BTreeMap<u64, Purpose>,
}

impl Orders {
    pub(super) fn give(&mut self, order: Order, purpose: Purpose, step: &mut Step<'_>) -> u64 {
        self.last_id += 1;
        if purpose != Purpose::None {
            self.open.insert(self.last_id, purpose);
        }
        step.push(Effect::Send(ToMod::Order { id: self.last_id, order }));
        self.last_id
    }

    /// What the order `id`, which has now been answered, was for.
    pub(super) fn close(&mut self, id: u64) -> Purpose {
        self.open.remove(&id).unwrap_or(Purpose::None)
    }

    /// Closes the oldest that was given for `purpose`. Returns false if there is none.
    pub(super) fn close_first(&mut self, purpose: &Purpose) -> bool {
        self.open.extract_if(.., |_, it| it == purpose).next().is_some()
    }

    /// Closes those for which `which` holds, and whose answers will not be waited for.
    pub(super) fn close_all(&mut self, which: impl Fn(&Purpose) -> bool) -> Vec<Purpose> {
        self.open.extract_if(.., |_, purpose| which(purpose)).map(|(_, purpose)| purpose).collect()
    }

    pub(super) fn count(&self, which: impl Fn(&Purpose) -> bool) -> usize {
        self.open.values().filter(|purpose| which(purpose)).count()
    }
}
