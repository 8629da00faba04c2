//! The moves that are wanted, each with the stage that it has reached.

use std::time::Duration;

use switch_types::AccountId;

use crate::observation::Queue;
use crate::switch::Switch;
use crate::values::{Cause, JobId, Move, Obstacle, RequestId};

/// How far a move has come.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    /// It is being checked, while the `asker` waits for the answer.
    Asked { asker: RequestId, job: JobId },
    /// It is accepted, but the `asker` may have given up before the answer came.
    Answered { asker: RequestId, planned: Box<Move> },
    /// It waits for Claude to come to rest, and will be checked then.
    Waiting,
    /// Claude is at rest, and the move is being checked.
    Checking(JobId),
    /// It has passed its checks, and needs the user's keys held.
    Ready(Box<Move>),
    /// Claude is asked for what is to cross, and the keys are held `until` then at most.
    Collecting { planned: Box<Move>, job: JobId, until: Duration },
    /// Claude did not answer in time. It answers nothing while the user's editor is open. In case
    /// the answer was lost, it is asked again, each time after twice as long.
    Unanswered { job: JobId, since: Duration, again_at: Duration },
    /// Claude has answered, and said what is in its queue.
    Collected(Box<Move>, Queue),
}

/// A move that is wanted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PendingSwitch {
    pub(crate) switch: Switch,
    pub(crate) cause: Cause,
    pub(crate) stage: Stage,
    pub(crate) waiting_for: Option<Obstacle>,
}

impl PendingSwitch {
    pub(crate) fn new(switch: Switch, cause: Cause, stage: Stage) -> Self {
        Self { switch, cause, stage, waiting_for: None }
    }

    /// Whether somebody has yet to hear what became of it.
    pub(crate) fn has_asker(&self) -> bool {
        matches!(self.stage, Stage::Asked { .. } | Stage::Answered { .. })
    }

    /// Whether Claude has been asked what it holds, so that nothing new may start in it.
    pub(crate) fn is_collecting(&self) -> bool {
        matches!(self.stage, Stage::Collecting { .. } | Stage::Collected(..))
    }

    /// Forgets its checks, which no longer say anything.
    pub(crate) fn check_again(&mut self) {
        if !self.has_asker() && !matches!(self.stage, Stage::Unanswered { .. }) {
            self.stage = Stage::Waiting;
        }
    }

    fn job(&self) -> Option<JobId> {
        match self.stage {
            Stage::Asked { job, .. }
            | Stage::Checking(job)
            | Stage::Collecting { job, .. }
            | Stage::Unanswered { job, .. } => Some(job),
            _ => None,
        }
    }
}

/// Every move that is wanted. The user's newest goes first, and the machine's own last.
#[derive(Debug, Default)]
pub(crate) struct Requests(Vec<PendingSwitch>);

impl Requests {
    pub(crate) fn first(&self) -> Option<&PendingSwitch> {
        self.0.first()
    }

    /// Takes the first one out, to be changed and given to [`Requests::put_first`].
    pub(crate) fn take_first(&mut self) -> Option<PendingSwitch> {
        (!self.0.is_empty()).then(|| self.0.remove(0))
    }

    pub(crate) fn put_first(&mut self, pending: PendingSwitch) {
        self.check_again();
        self.0.insert(0, pending);
    }

    /// The one that waits for `job`. The result of a job that none waits for is out of date.
    pub(crate) fn awaiting(&mut self, job: JobId) -> Option<&mut PendingSwitch> {
        self.0.iter_mut().find(|pending| pending.job() == Some(job))
    }

    pub(crate) fn remove_awaiting(&mut self, job: JobId) {
        self.0.retain(|pending| pending.job() != Some(job));
    }

    /// Drops those that have a cause for which `unwanted` holds. Returns true if there were any.
    pub(crate) fn withdraw(&mut self, unwanted: impl Fn(Cause) -> bool) -> bool {
        self.0.extract_if(.., |it| unwanted(it.cause) && !it.has_asker()).count() > 0
    }

    /// Makes this the machine's own move, in place of any other.
    pub(crate) fn want(&mut self, to: AccountId, cause: Cause) {
        if !self.0.iter().any(|it| it.cause == cause && it.switch.to.as_ref() == Some(&to)) {
            self.withdraw(|cause| !cause.is_by_hand());
            let switch = Switch { to: Some(to), ..Switch::default() };
            self.0.push(PendingSwitch::new(switch, cause, Stage::Waiting));
        }
    }

    pub(crate) fn has(&self, wanted: impl Fn(Cause) -> bool) -> bool {
        self.0.iter().any(|pending| wanted(pending.cause))
    }

    /// The conversation has changed since any check.
    pub(crate) fn check_again(&mut self) {
        self.0.iter_mut().for_each(PendingSwitch::check_again);
    }
}
