//! What the machine makes known.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Serialize;
use switch_types::AccountName;

use crate::refusal::Refusal;
use crate::values::{CallOff, Cause, HandoffFailure, Obstacle, RollbackReason};

/// Something that has happened to a conversation. It holds none of the user's text.
///
/// In JSON the variant's name is under `event`, beside its fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Notice {
    /// The conversation is up on another account, or on the same one after a restart. `standing`
    /// says how the old account stood, if that was the reason.
    Switched { from: AccountName, to: AccountName, reason: Cause, standing: Option<String> },
    /// The move to `to` failed, and the conversation is up on `from` again.
    RolledBack { from: AccountName, to: AccountName, reason: RollbackReason, cause: Cause },
    /// A move is waiting. It is `stuck` if the conversation cannot go on meanwhile.
    SwitchWaiting { obstacle: Obstacle, stuck: bool },
    /// A move was turned down. It is `unattended` if nobody was waiting for the answer.
    SwitchRefused { refusal: Refusal, unattended: bool },
    /// A move was dropped, because whoever asked for it did not wait for the answer.
    SwitchAbandoned,
    /// The user called off a move that was waiting.
    SwitchCancelled,
    /// A move from outside was dropped, because the conversation went on where no draft can be seen.
    SwitchOvertaken,
    /// No Claude could resume the conversation.
    Stranded,
    /// A Claude that nobody may be watching is asking something.
    Question,
    /// Claude did not end when told to.
    Killed,
    /// The usage manager's rule has come to a new decision, and says why each other account lost.
    Decided { reason: String, passed_over: Vec<(AccountName, String)> },
    /// No account has room, until this time if it is known.
    Paused { until: Option<Timestamp>, reason: String },
    /// A request failed at this usage limit, if it is known which.
    LimitReached { limit: Option<String> },
    /// The conversation has used its budget up, so no further request goes unasked.
    BudgetSpent,
    /// The first turn on an account that the usage manager chose has failed.
    FirstTurnFailed,
    /// A turn was stopped between two steps.
    TurnStopped { reason: StopReason },
    /// Claude did not confirm a submitted line.
    LineUnconfirmed,
    /// A handoff is waiting.
    HandoffWaiting { obstacle: Obstacle },
    /// A brief is on disk.
    HandoffSaved { path: Utf8PathBuf },
    /// The new conversation has begun.
    HandedOff,
    /// A background task began a turn, so the brief will be asked for again.
    HandoffRestarted,
    /// A handoff was given up.
    HandoffCalledOff { reason: CallOff },
    /// A handoff failed, which makes this many `failures`.
    HandoffFailed { reason: HandoffFailure, failures: u8 },
    /// The conversation that a handoff began is above the mark already.
    StartsAboveMark,
}

/// Why a turn was stopped between two steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// Its next request would be paid for.
    ExtraUsage,
    /// The conversation's budget is spent.
    Budget,
    /// It is to be handed off.
    Handoff,
    /// The user has asked for a move.
    Switch,
}
