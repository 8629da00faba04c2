//! What goes into the machine.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_registry::Config;
use switch_types::Percent;
use switch_usage::{Decision, LimitKind};

use crate::abilities::Abilities;
use crate::refusal::Refusal;
use crate::switch::Switch;
use crate::values::{Brief, HandoffFailure, JobId, Move, RequestId};

/// How things stand at the moment of an observation.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    /// Time since the host started. Every wait but that for a reset is measured in this, so that a
    /// clock that jumps harms nothing.
    pub now: Duration,
    /// The time of day.
    pub clock: Timestamp,
    /// The settings.
    pub config: &'a Config,
    /// What Claude says that it is doing.
    pub activity: Activity,
    /// What the host can do with this Claude.
    pub abilities: Abilities,
    /// The account's figures say that it has no room for this conversation.
    pub spent: bool,
    /// The account has reached the cap that the user has set for it.
    pub capped: bool,
    /// Each request on the account is paid for.
    pub billed: bool,
    /// The conversation has used its budget up.
    pub over_budget: bool,
    /// The conversation has a budget, or its account a cap.
    pub has_ceiling: bool,
}

/// What Claude says that it is doing. It says so late, and nothing announces a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// It is not ready yet.
    #[default]
    Starting,
    /// It is at the prompt.
    Idle,
    /// It is at the prompt, with a background command running.
    RunningCommand,
    /// It is in a turn, or running a subagent.
    Busy,
    /// It is showing a dialog.
    Asking,
}

/// What is in Claude's input box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputBox {
    /// Nothing.
    #[default]
    Empty,
    /// A draft that the host can carry to the next Claude.
    Known,
    /// Perhaps a draft, which the host cannot carry.
    Unknown,
}

/// Who began a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The user, just now.
    User,
    /// A timer, such as a loop or Claude's own retry after a reset.
    Schedule,
    /// A background task that has ended.
    Task,
    /// The line that the machine last submitted.
    Submitted,
}

/// A point in a turn at which Claude waits for the machine's word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checkpoint {
    /// A prompt is about to begin a turn, or to be queued behind one. It can wait briefly, or be
    /// turned away. If Claude is stopped here, the host carries the prompt.
    BeforeTurn {
        /// Who sent it.
        source: Source,
        /// Claude's id for the turn.
        turn: Option<String>,
    },
    /// Every tool of a step has finished. The turn can wait briefly, or be ended here.
    AfterTools {
        /// It is a subagent's turn.
        subagent: bool,
    },
    /// A request is about to be sent. It can wait for as long as it takes.
    BeforeRequest {
        /// It is a subagent's.
        subagent: bool,
    },
    /// A request has failed, and nobody has been told yet. It can wait, and be sent again.
    AfterFailure {
        /// It is a subagent's.
        subagent: bool,
    },
    /// The conversation is about to be sent outside any turn, as for `/compact` or a suggestion.
    BeforeAside,
    /// A tool has been allowed, and is about to run. If it does, it ends with the same id.
    BeforeTool {
        /// It may wait for subagents.
        awaits_agents: bool,
    },
    /// One of Claude's commands is about to run. It can be put off until after a move.
    BeforeCommand {
        /// It sends the conversation outside any turn.
        sends: bool,
        /// It comes from a file or a plugin, and so puts a prompt into the conversation.
        is_prompt: bool,
        /// It has an image, which it would lose by being put off.
        has_image: bool,
    },
    /// The conversation is about to be compacted, by a request that the host will not see.
    BeforeCompaction {
        /// It is a subagent's.
        subagent: bool,
    },
    /// A tool is about to run that makes a request of its own, such as a web search.
    BeforePaidTool,
}

/// What waits in Claude's queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Nothing.
    Empty,
    /// Something that Claude takes as soon as no turn is running, with no harm done.
    Waiting,
    /// A command, and behind it a prompt that must not overtake it.
    PromptBehindCommand,
    /// A shell line of the user's, which must not run before the turn has finished.
    ShellLineNext,
}

/// The work that runs beside the conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tasks {
    /// How many subagents.
    pub subagents: usize,
    /// How many other tasks, such as background commands.
    pub commands: usize,
    /// How many of those are workflows.
    pub workflows: usize,
    /// The user has entered a shell line that has not finished. It runs once no turn does.
    pub has_shell_line: bool,
}

/// An order for one conversation's managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Turn the usage manager on or off here, whatever the config says.
    Auto(bool),
    /// Turn the context manager on or off here, whatever the config says.
    Context(bool),
    /// Hand off as soon as it is safe.
    HandOff,
    /// Forget failed handoffs.
    Reset,
    /// Call off the move that the user asked for, if it is still waiting.
    Cancel,
    /// Say what the usage manager would do now.
    Explain,
    /// The config, the accounts or their figures have changed.
    Refresh,
}

/// What a host saw, or the result of a job.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Observation {
    /// Claude is up. After a start, this is the only sign that the resume has worked.
    Ready { has_messages: bool },
    /// The same Claude now has another conversation, which is `briefed` if [`Line::Clear`] began it.
    ///
    /// [`Line::Clear`]: crate::Line::Clear
    ConversationChanged { has_messages: bool, briefed: bool },
    /// The account was chosen by name although it is over a threshold.
    ChosenOverThreshold,
    /// Claude waits at a checkpoint until the machine answers `id`.
    Reached { id: RequestId, checkpoint: Checkpoint },
    /// Claude has stopped waiting at the checkpoint `id`, or the tool that began there has ended.
    Left { id: RequestId },
    /// A turn has begun, with no checkpoint at which it could have been kept waiting.
    TurnStarted,
    /// The turn's failure has been reported to a program, so nothing may carry that turn on.
    TurnGivenUp,
    /// A prompt was blocked, so no turn follows.
    PromptBlocked { source: Source },
    /// The turn has ended with this reply.
    TurnEnded { turn: Option<String>, reply: String },
    /// A Stop hook has kept the turn from ending.
    KeptGoing,
    /// The turn has failed, in a way that `may_be_limit`.
    TurnFailed { may_be_limit: bool },
    /// The turn has failed because the account's login was refused.
    LoginRejected,
    /// The account is at its limit, and the model is being told to bring the turn to an end.
    WrappingUp,
    /// The user has interrupted the turn.
    TurnInterrupted,
    /// Claude is compacting the conversation.
    Compacted,
    /// That compaction was refused at this limit. The turn goes on without it, or ends unreported.
    CompactionRefused(LimitKind),
    /// A Stop hook could have kept the turn going, but its request was refused at this limit, or with
    /// none was kept from being paid for.
    CheckLost(Option<LimitKind>),
    /// The work beside the conversation has changed.
    TasksChanged(Tasks),
    /// A reply has brought new usage figures.
    UsageChanged,
    /// The user has chosen a model.
    ModelChosen,
    /// The context is this full.
    ContextChanged(Option<ContextSize>),
    /// The user has pressed a key or edited the input, at this time.
    UserActed { at: Duration },
    /// The user has pressed the key that stops a turn, and that key is being held.
    StopPressed,
    /// The user has called off the move that they asked for.
    Cancelled,
    /// The user has pressed Enter on a line that Claude takes at once, since nothing is running.
    LineEntered,
    /// The conversation has turned out to have restrictions, which no preflight has seen.
    Restricted,
    /// Somebody has opened this background session in a terminal, or the last such has left it.
    Attached(bool),
    /// The input box has changed.
    InputChanged(InputBox),
    /// Answers [`Command::HoldInput`](crate::Command::HoldInput). All earlier input has been reported.
    InputHeld,
    /// Claude has taken a submitted line that begins no turn.
    LineTaken,
    /// The user asks for a move, from `inside` this Claude or from elsewhere.
    Requested { id: RequestId, switch: Switch, inside: bool },
    /// Whoever asked for the move `id` has gone, having `heard` the answer or not.
    HungUp { id: RequestId, heard: bool },
    /// The user gives an order.
    Ordered { id: RequestId, order: Order },
    /// Claude may have restarted itself and not found its conversation, which this move would resume.
    /// Its exit is reported next.
    Lost(Box<Move>),
    /// The user has declined to trust the folder. Claude's exit is reported next.
    TrustDeclined,
    /// The child is gone or could not be started. It was `interrupted` if the user ended it.
    Exited { code: i32, interrupted: bool },
    /// The host is told to end.
    Closed,
    /// The time of [`Output::wake_at`](crate::Output::wake_at) has come.
    Tick,
    /// The result of [`Command::Preflight`](crate::Command::Preflight).
    Checked { job: JobId, outcome: Result<Box<Move>, Refusal> },
    /// The result of [`Command::Evaluate`](crate::Command::Evaluate), unless the account is gone.
    Evaluated { job: JobId, decision: Option<Decision>, over_threshold: bool },
    /// The result of [`Command::FindLimit`](crate::Command::FindLimit).
    LimitFound { job: JobId, limit: Option<LimitKind> },
    /// The result of [`Command::Collect`](crate::Command::Collect).
    Collected { job: JobId, outcome: Result<Queue, Refusal> },
    /// The result of [`Command::Restore`](crate::Command::Restore).
    Restored { job: JobId },
    /// The result of [`Command::SaveBrief`](crate::Command::SaveBrief).
    BriefSaved { job: JobId, outcome: Result<Brief, HandoffFailure> },
}

/// How large a conversation's context is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextSize {
    /// As a share of its window.
    pub share: Percent,
    /// In tokens, if that is known.
    pub tokens: Option<u64>,
}
