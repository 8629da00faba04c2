//! Why something that was asked for is not done.

use serde::Serialize;
use switch_types::AccountName;

use crate::target::Question;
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
    /// The host found something wrong, and describes it itself.
    Host(String),
}
