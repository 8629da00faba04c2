//! The checkpoints at which Claude is waiting for us.

use std::time::Duration;

use crate::observation::Checkpoint;
use crate::step::Step;
use crate::values::RequestId;

/// How long Claude may be kept at a checkpoint that is one of its hooks.
const HOOK_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a checkpoint waits for figures that come late. A reply that failed brings none.
const FIGURES_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub(crate) id: RequestId,
    pub(crate) checkpoint: Checkpoint,
    since: Duration,
    /// It has not yet been left waiting.
    pub(crate) is_new: bool,
}

impl Held {
    pub(crate) fn can_wait_for_figures(&self, step: &mut Step<'_>) -> bool {
        !step.has_come(self.since + FIGURES_TIMEOUT)
    }

    pub(crate) fn can_wait_longer(&self, step: &mut Step<'_>) -> bool {
        match self.checkpoint {
            Checkpoint::BeforeTurn { .. } | Checkpoint::AfterTools { .. } => {
                !step.has_come(self.since + HOOK_TIMEOUT)
            }
            _ => true,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Checkpoints(Vec<Held>);

impl Checkpoints {
    pub(crate) fn hold(&mut self, id: RequestId, checkpoint: Checkpoint, now: Duration) {
        self.0.push(Held { id, checkpoint, since: now, is_new: true });
    }

    pub(crate) fn remove(&mut self, id: RequestId) {
        self.0.retain(|held| held.id != id);
    }

    /// Each checkpoint, to be answered or left waiting.
    pub(crate) fn review(&mut self) -> Vec<Held> {
        let all = self.0.clone();
        for held in &mut self.0 {
            held.is_new = false;
        }
        all
    }

    /// The checkpoints at which a failed request waits.
    pub(crate) fn failures(&self) -> Vec<RequestId> {
        let failed = |held: &&Held| matches!(held.checkpoint, Checkpoint::AfterFailure { .. });
        self.0.iter().filter(failed).map(|held| held.id).collect()
    }

    /// Whether failed requests wait, and all of them are subagents'.
    pub(crate) fn have_only_subagents_failed(&self) -> bool {
        let has_failed = |subagent| {
            self.0.iter().any(|held| held.checkpoint == Checkpoint::AfterFailure { subagent })
        };
        has_failed(true) && !has_failed(false)
    }

    /// Whether a request of a subagent's waits.
    pub(crate) fn has_subagent(&self) -> bool {
        self.request_of(true).is_some()
    }

    /// The checkpoint at which the turn's own request waits.
    pub(crate) fn turns_request(&self) -> Option<RequestId> {
        self.request_of(false)
    }

    fn request_of(&self, of_subagent: bool) -> Option<RequestId> {
        self.0.iter().find_map(|held| match held.checkpoint {
            Checkpoint::BeforeRequest { subagent } | Checkpoint::AfterFailure { subagent }
                if subagent == of_subagent =>
            {
                Some(held.id)
            }
            _ => None,
        })
    }

    /// Whether the running turn stands still between two steps.
    pub(crate) fn hold_the_turn(&self) -> bool {
        let after_tools = Checkpoint::AfterTools { subagent: false };
        self.turns_request().is_some() || self.0.iter().any(|held| held.checkpoint == after_tools)
    }

    /// Whether any request waits, or a command that could send one.
    pub(crate) fn hold_a_request(&self) -> bool {
        self.turns_request().is_some()
            || self.has_subagent()
            || self.has_aside()
            || self.has_command()
    }

    pub(crate) fn has_command(&self) -> bool {
        self.0.iter().any(|held| matches!(held.checkpoint, Checkpoint::BeforeCommand { .. }))
    }

    fn has_aside(&self) -> bool {
        self.0.iter().any(|held| held.checkpoint == Checkpoint::BeforeAside)
    }
}
