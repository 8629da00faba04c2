//! Why something that was asked for is not done.

use serde::{Deserialize, Serialize};
use switch_types::AccountName;

use crate::values::Inability;

/// Why a request was turned down.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// Another switch is under way.
    Busy,
    /// Claude is not up yet.
    NotUp,
    /// The host cannot see the input box, so a move from outside could lose a draft.
    CannotSeeInput,
    /// Something overrides the login, so the account's limits are not this Claude's.
    LoginOverridden,
    /// The host cannot submit the lines of a handoff.
    CannotHandOff(Inability),
    /// There is nothing to hand off.
    EmptyConversation,
    /// No move that the user asked for is waiting.
    NothingToCancel,
    /// The account is no longer registered.
    Unregistered,
    /// There is no other account.
    Alone,
    /// Any of these could be meant.
    Ambiguous(Vec<AccountName>),
    /// The conversation is on this account already.
    AlreadyThere(AccountName),
    /// This account's login is not the one that the choice rested on.
    Unfit(AccountName),
    /// This account is signed in as someone else now, and was not named.
    LoginChanged(AccountName),
    /// The move is made only with a `yes` to this.
    NeedsYes(Question),
    /// This account is signed out, and the user is not in the terminal where it would be signed in.
    SignInFirst(AccountName),
    /// The conversation cannot leave this Claude for any account. The host describes why.
    CannotLeave(String),
    /// The host found something wrong with the target, and describes it itself.
    Host(String),
}

/// All that speaks against a move, so that one yes is never taken for more than was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// The target.
    pub to: AccountName,
    /// The conversation would leave its pool, or might.
    pub crossing: Option<Crossing>,
    /// The target has no room.
    pub is_spent: bool,
    /// Each request on the target is paid for, and the user did not type its name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_billed: bool,
}

/// A conversation's way out of its pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crossing {
    /// The account that the folder is bound to, if it is that account's pool that would be left.
    pub bound: Option<AccountName>,
    /// The organisation or person that would receive the conversation, if that is known.
    pub receiver: Option<String>,
}
