//! All that is known of one Claude. It is dropped when that Claude exits.

use std::time::Duration;

use crate::auto::Evaluation;
use crate::checkpoints::Checkpoints;
use crate::drain::Drain;
use crate::input::Input;
use crate::limit::LimitState;
use crate::observation::{Activity, ContextSize, Tasks};
use crate::refusal::Refusal;
use crate::requests::Requests;
use crate::restore::Restoration;
use crate::turn::Turn;
use crate::values::{Caveat, Obstacle};
use crate::watch::StartWatch;

#[derive(Debug, Default)]
pub(crate) struct ClaudeState {
    /// Known from the moment that this Claude is up.
    pub(crate) conversation: Option<Progress>,
    pub(crate) turn: Turn,
    pub(crate) checkpoints: Checkpoints,
    pub(crate) limit: LimitState,
    pub(crate) tasks: Tasks,
    pub(crate) input: Input,
    pub(crate) requests: Requests,
    pub(crate) evaluation: Evaluation,
    pub(crate) drain: Drain,
    pub(crate) restoration: Restoration,
    pub(crate) watch: StartWatch,
    pub(crate) awaited_figures: AwaitedFigures,
    /// Somebody has this background session open.
    pub(crate) is_attached: bool,
    /// The turn will end as if its work were done, although a limit has cut that short.
    pub(crate) is_wrapping_up: bool,
    /// The user has declined to trust the folder.
    pub(crate) lacks_trust: bool,
    /// A turn of this Claude's has come as far as a request.
    pub(crate) has_requested: bool,
    /// The user has just entered a command that sends the conversation.
    pub(crate) expects_aside: bool,
    /// The user has entered a line that did not wait in the queue, and Claude has yet to take it up.
    /// A queued one was entered before they knew that it would be paid for.
    pub(crate) has_new_line: bool,
    /// A turn's compaction was withheld or refused, and the turn has not yet come to its next request.
    pub(crate) lacks_compaction: bool,
    /// A subagent was stopped or had its compaction withheld, and is to go on once there is room.
    pub(crate) has_stalled_subagent: bool,
    /// A workflow was stopped, which only a turn of the model's can resume.
    pub(crate) has_stopped_workflow: bool,
    /// A command has begun outside any turn, and no request of a turn has followed yet.
    pub(crate) has_open_command: bool,
    /// Why the usage manager's last move could not leave, which is said only once.
    pub(crate) last_refusal: Option<Refusal>,
    /// What the checks for a move have said of shared files. Only the check that joins them says it.
    pub(crate) shared_file_warnings: Vec<Caveat>,
    /// When the user or the model last did something.
    pub(crate) last_activity: Duration,
}

/// The figures that a budget or a cap needs before another request goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum AwaitedFigures {
    /// Those that this Claude began with, from which its cost is counted.
    #[default]
    First,
    /// Those of the last reply.
    OfReply,
    None,
}

/// How far the conversation has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) has_messages: bool,
    pub(crate) context: Option<ContextSize>,
}

impl ClaudeState {
    pub(crate) fn context(&self) -> Option<ContextSize> {
        self.conversation?.context
    }

    /// Gives `caveats` the warnings about shared files that any check has had.
    pub(crate) fn repeat_warnings(&mut self, caveats: &mut Vec<Caveat>) {
        for warning in caveats.extract_if(.., |it| matches!(it, Caveat::SharedFile(_))) {
            if !self.shared_file_warnings.contains(&warning) {
                self.shared_file_warnings.push(warning);
            }
        }
        caveats.extend(self.shared_file_warnings.iter().cloned());
    }

    pub(crate) fn set_context(&mut self, context: Option<ContextSize>) {
        if let Some(conversation) = &mut self.conversation {
            conversation.context = context;
        }
    }

    /// Whether a turn is running that we could not end without cutting something short.
    pub(crate) fn is_mid_step(&self) -> bool {
        self.limit.is_suspected() || (self.turn.is_running() && !self.checkpoints.hold_the_turn())
    }

    /// What keeps Claude from being known to be idle at an empty prompt, if anything does.
    pub(crate) fn obstacle(&self, activity: Activity) -> Option<Obstacle> {
        self.obstacle_with(!self.input.is_empty(), activity)
    }

    /// As [`Self::obstacle`], for a caller who says whether a draft is in its way.
    pub(crate) fn obstacle_with(&self, draft: bool, activity: Activity) -> Option<Obstacle> {
        match activity {
            _ if self.conversation.is_none() => Some(Obstacle::Starting),
            Activity::Asking => Some(Obstacle::Dialog),
            _ if self.turn.is_running() || self.limit.is_suspected() => Some(Obstacle::Turn),
            _ if draft => Some(Obstacle::Draft),
            _ if self.tasks.subagents > 0 => Some(Obstacle::Subagent),
            Activity::Busy => Some(Obstacle::Turn),
            Activity::Starting => Some(Obstacle::Starting),
            Activity::Idle | Activity::RunningCommand => None,
        }
    }
}
