//! What somebody asks of a move.

use serde::{Deserialize, Serialize};
use switch_types::AccountId;

/// A move that somebody asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    /// The account. Without one the machine chooses.
    pub to: Option<AccountId>,
    /// The account was picked from a list, where a slip of a key is no consent to leave the pool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub picked: bool,
    /// Sign that account in first.
    pub sign_in: Option<SignIn>,
    /// The user has said `yes`, so a move that needs a second thought goes ahead.
    #[serde(default)]
    pub confirmed: bool,
    /// The user has said `now`, so the move does not wait for the tools that are running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub now: bool,
}

impl Switch {
    /// Whether the user typed the account's name.
    pub fn is_typed(&self) -> bool {
        self.to.is_some() && !self.picked
    }
}

/// A sign-in between two Claudes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignIn {
    /// The options for `switchctl login NAME`.
    pub flags: Vec<String>,
    /// Afterwards, resume on the account that the conversation is on.
    pub stay: bool,
}
