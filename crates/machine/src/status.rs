//! How a conversation stands, for those who show it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::values::{NoHandoff, Obstacle};

/// How a conversation stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// What the machine is busy with, if it is not just watching Claude.
    pub doing: Option<Doing>,
    /// What a move is waiting for, whoever asked for it.
    pub switch_waiting_for: Option<Obstacle>,
    /// That move is the user's, and waits for work to finish, so Esc calls it off.
    pub switch_can_be_cancelled: bool,
    /// The usage manager.
    pub auto: AutoStatus,
    /// It will not move at a threshold for now, whatever the figures are.
    pub stays_until_limit: bool,
    /// The conversation's budget is spent, and holds its requests back.
    pub is_over_budget: bool,
    /// The context manager.
    pub handoff: HandoffStatus,
}

/// What the machine is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doing {
    /// Ending Claude for a move.
    Switching,
    /// Running a sign-in.
    SigningIn,
    /// Ending Claude for good.
    Closing,
    /// Waiting until an account has room.
    Paused,
    /// Nothing, since the account is at a limit.
    AtLimit,
    /// Handing off.
    HandingOff,
}

/// How the usage manager stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoStatus {
    /// It is off.
    #[default]
    Off,
    /// It is on.
    On,
    /// No account has room, until this time if it is known.
    Paused(Option<Timestamp>),
}

/// How the context manager stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandoffStatus {
    /// It is off.
    #[default]
    Off,
    /// It is on, and no handoff is due.
    On,
    /// It is on, but leaves this conversation alone.
    LeftAlone(NoHandoff),
    /// A handoff is due, and waits for this.
    Waiting(Obstacle),
    /// A handoff is under way.
    UnderWay,
}
