//! The checkpoints at which Claude is waiting for us.

use std::time::Duration;

use crate::observation::Checkpoint;
use crate::step::Step;
use crate::values::RequestId;

/// How long Claude may be kept at a checkpoint that can wait only briefly.
const BRIEF_WAIT: Duration = Duration::from_secs(20);

/// If only a subagent has been held for this long, the turn is taken to be waiting for it.
const TURN_WAITS_FOR_SUBAGENT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub(crate) id: RequestId,
    pub(crate) checkpoint: Checkpoint,
    since: Duration,
}

impl Held {
    pub(crate) fn is_new(&self, now: Duration) -> bool {
        self.since == now
    }

    pub(crate) fn can_wait_longer(&self, step: &mut Step<'_>) -> bool {
        match self.checkpoint {
            Checkpoint::BeforeTurn { .. } | Checkpoint::AfterTools { .. } => {
                !step.has_come(self.since + BRIEF_WAIT)
            }
            Checkpoint::BeforeRequest { .. } | Checkpoint::AfterFailure { .. } => true,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Checkpoints(Vec<Held>);

impl Checkpoints {
    pub(crate) fn hold(&mut self, id: RequestId, checkpoint: Checkpoint, now: Duration) {
        self.0.push(Held { id, checkpoint, since: now });
    }

    pub(crate) fn remove(&mut self, id: RequestId) {
        self.0.retain(|held| held.id != id);
    }

    pub(crate) fn all(&self) -> Vec<Held> {
        self.0.clone()
    }

    /// The checkpoints at which a failed request waits.
    pub(crate) fn failures(&self) -> Vec<RequestId> {
        let failed = |held: &&Held| matches!(held.checkpoint, Checkpoint::AfterFailure { .. });
        self.0.iter().filter(failed).map(|held| held.id).collect()
    }

    /// How many subagents wait to send a request.
    pub(crate) fn subagents(&self) -> usize {
        let waits = |held: &&Held| held.checkpoint == Checkpoint::BeforeRequest { subagent: true };
        self.0.iter().filter(waits).count()
    }

    /// Whether the running turn stands still, so that ending Claude would cut no tool short.
    /// The last sign of the turn was `heard` then.
    pub(crate) fn hold_the_turn(&self, heard: Duration, step: &mut Step<'_>) -> bool {
        self.0.iter().any(|held| match held.checkpoint {
            Checkpoint::BeforeTurn { .. } => false,
            Checkpoint::AfterTools { subagent }
            | Checkpoint::BeforeRequest { subagent }
            | Checkpoint::AfterFailure { subagent } => {
                !subagent || step.has_come(held.since.max(heard) + TURN_WAITS_FOR_SUBAGENT)
            }
        })
    }
}
