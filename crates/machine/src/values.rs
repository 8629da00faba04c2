//! The values that observations, commands and notices are made of.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use switch_registry::Account;

use crate::switch::SignIn;

/// After this many failed handoffs a conversation is left alone.
pub const MOST_HANDOFF_FAILURES: u8 = 3;

/// Something that waits for the machine's answer. The host numbers these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(pub u64);

/// Work that the machine has asked for. The result comes back with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId(pub(crate) u64);

/// Why a conversation moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The user asked inside Claude.
    SlashCommand,
    /// The user asked from outside.
    Cli,
    /// The account has passed a threshold.
    Threshold,
    /// The account is spending paid extra usage.
    ExtraUsage,
    /// A request failed at a limit.
    Limit,
    /// To the same account, because a new Claude can carry a turn on where this one cannot be told to.
    Restart,
}

impl Cause {
    /// Whether the user asked for the move.
    pub fn is_by_hand(self) -> bool {
        matches!(self, Self::SlashCommand | Self::Cli)
    }

    /// Whether the usage manager's rule chose the move.
    pub(crate) fn is_by_rule(self) -> bool {
        matches!(self, Self::Threshold | Self::ExtraUsage | Self::Limit)
    }

    /// Whether no further request may leave on the old account. Any other move waits for a lull.
    pub(crate) fn drains(self) -> bool {
        !matches!(self, Self::Threshold | Self::Restart)
    }
}

/// A conversation, as a new Claude finds it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resume {
    /// Its id.
    pub id: String,
    /// Its transcript.
    pub transcript: Utf8PathBuf,
}

/// A move that has passed its checks.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    /// The account that it leaves.
    pub from: Account,
    /// The account that it goes to.
    pub to: Account,
    /// Why.
    pub cause: Cause,
    /// The sign-in that comes first, if one does.
    pub sign_in: Option<SignIn>,
    /// An empty conversation has none, and starts afresh.
    pub resume: Option<Resume>,
    /// Where Claude is working.
    pub folder: Option<Utf8PathBuf>,
    /// The next Claude is expected to open with a question, so the user's keys must reach it.
    pub expects_question: bool,
    /// What the user should know of it.
    pub caveats: Vec<Caveat>,
}

/// Something that the user should know of a move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// This many subagents stop until the model is asked to resume them.
    SubagentsPause(usize),
    /// This many subagents stop, and cannot be resumed.
    SubagentsEnd(usize),
    /// This many background commands stop.
    CommandsEnd(usize),
    /// This many workflows stop, and the model is asked to resume them.
    WorkflowsPause(usize),
    /// These tasks end, and are neither commands, subagents nor workflows.
    TasksEnd(Vec<String>),
    /// The other sessions of the old account and this one can no longer message each other.
    PeersStay,
    /// The user's SessionEnd hooks run, although the conversation goes on.
    SessionEndRuns,
    /// Any hook of the user's that runs in the background stops.
    AsyncHooksEnd,
    /// A self-paced loop stops.
    LoopEnds,
    /// Remote Control stops.
    RemoteControlEnds,
    /// The target is in another pool.
    OtherPool,
    /// The target is signed in as somebody else than before.
    LoginChanged,
    /// These hooks of the old account's are not among the target's.
    HooksStay(Vec<String>),
    /// A command or skill has set this for the turn, which is therefore not carried on.
    TurnRestricted(String),
    /// The user's answers about the folder could not be repeated on the target, for this reason.
    AnswersNotCopied(String),
    /// What Claude keeps for the conversation beside its transcript was not copied, for this reason.
    FoldersNotCopied(String),
    /// Bringing the target's shared files into line has given this warning.
    SharedFile(String),
    /// What these tools have made stays with the old login or process.
    WorkStays(Vec<String>),
    /// These MCP servers have been used, and start again with nothing in memory.
    ServersRestart(Vec<String>),
    /// The user's hooks for these events run, as on any resume.
    HooksRunAgain(Vec<&'static str>),
    /// The old account has these, and does not share them with the target.
    NotShared(Vec<String>),
    /// The next Claude does not know that a notebook has been read.
    NotebooksUnread,
    /// The next Claude's shell is in the conversation's folder, and not in this one.
    ShellLeaves {
        /// Where the shell was.
        folder: String,
        /// The mod takes it back there before it runs anything.
        returns: bool,
    },
    /// These variables differ in the daemon that is to run the job.
    OtherVariables(Vec<String>),
    /// This many subagents have met the limit, and failed.
    SubagentsFailed(usize),
    /// We do not know what a move does to these.
    Unknown(Vec<String>),
}

impl Caveat {
    /// Whether it no longer holds once the move has gone back.
    pub fn is_about_the_target(&self) -> bool {
        matches!(
            self,
            Self::OtherPool
                | Self::LoginChanged
                | Self::HooksStay(_)
                | Self::PeersStay
                | Self::NotShared(_)
                | Self::OtherVariables(_)
        )
    }

    pub(crate) fn restricts_turn(&self) -> bool {
        matches!(self, Self::TurnRestricted(_))
    }
}

/// Why a conversation went back to the account that it left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RollbackReason {
    /// The sign-in to the target did not finish.
    SignInCancelled,
    /// The user declined to trust the folder on the target.
    NotTrusted,
    /// The target's Claude exited with this code before the conversation was up.
    CouldNotResume(i32),
}

/// What a move or a handoff is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// Claude is not up yet.
    Starting,
    /// A turn is running.
    Turn,
    /// A tool is running, in the turn or for a subagent.
    Tool,
    /// A line that the user entered with `!` is running.
    ShellLine,
    /// A dialog is open.
    Dialog,
    /// The input box holds text, or may.
    Draft,
    /// A subagent is running.
    Subagent,
    /// A background command is running.
    Command,
    /// A handoff comes first.
    Handoff,
    /// Somebody has the background session open.
    Attached,
}

/// Why a host cannot submit lines to Claude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inability {
    /// It has no way to.
    NoChannel,
    /// A program drives Claude, and would get turns and a conversation that it did not ask for.
    Piped,
    /// Claude runs in the background.
    Job,
    /// This version of Claude Code is not one that it was tested with.
    UntestedVersion,
    /// Claude has not yet said which version it is, or the host does not yet know its way to it.
    NotYet,
}

/// The only lines that are ever submitted for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// The request for a brief.
    BriefRequest(String),
    /// Begins a new conversation, which is to be given this brief.
    Clear(Brief),
    /// Gives the conversation this colour.
    Colour(String),
    /// Tells the model to carry on.
    CarryOn(String),
}

/// A handoff brief that is safe on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Brief {
    /// What the model wrote.
    pub text: String,
    /// Where it is saved.
    pub path: Utf8PathBuf,
    /// Whether it leaves work to do.
    pub continues: bool,
    /// The old conversation's colour.
    pub colour: Option<String>,
}

/// Why a handoff was given up, through no fault of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOff {
    /// The context manager was turned off.
    TurnedOff,
    /// The host cannot submit its lines.
    CannotSubmit,
    /// Another prompt came.
    OtherPrompt,
    /// A Stop hook sent the model round again, so the brief is out of date.
    KeptGoing,
    /// Claude compacted the conversation.
    Compacted,
    /// The user is at the keyboard.
    UserActed,
}

/// Why a handoff failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HandoffFailure {
    /// The request for a brief was blocked.
    Blocked,
    /// Claude did not confirm a line.
    Unconfirmed,
    /// The reply belonged to another turn.
    WrongTurn,
    /// The brief's turn failed.
    TurnFailed,
    /// The brief's turn was interrupted.
    Interrupted,
    /// The brief says nothing.
    Empty,
    /// The brief is too long to be delivered whole.
    TooLong,
    /// The brief could not be saved, for this reason.
    NotSaved(String),
}

/// Why a conversation is not handed off by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoHandoff {
    /// The host cannot.
    Unable(Inability),
    /// It has failed [`MOST_HANDOFF_FAILURES`] times.
    FailedTooOften,
    /// It came from a handoff and started above the mark, so another would be no smaller.
    StartsAboveMark,
}
