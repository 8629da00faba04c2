//! What the checks before a move need to know of the Claude that would be ended.

use switch_claude::session::Session;
use switch_machine::{Caveat, Move, Refusal, Resume};
use switch_registry::Account;
use switch_types::Hint;

use super::restrictions::Restrictions;
use crate::context::LaunchContext;

/// What is wrong with the Claude that would be ended.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(
        "the folder that Claude was started in is gone, so the conversation could not be resumed in it"
    )]
    NoFolder,
    #[error("this conversation is not on disk, so it could not be resumed")]
    NotSaved,
    #[error("the last turns of this conversation are not on disk, so a switch would lose them")]
    PartlySaved,
    #[error("this conversation is also open under the launcher with pid {0}")]
    OpenElsewhere(u32),
}

impl Hint for Problem {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoFolder => "leave Claude, and run `claude-NAME --resume` in another folder",
            Self::NotSaved => {
                "send a prompt first; is CLAUDE_CODE_CHILD_SESSION set, or the disk full?"
            }
            Self::PartlySaved => "free some disk space and send a prompt; `/export` saves the text",
            Self::OpenElsewhere(_) => "close it there first",
        };
        Some(hint.to_owned())
    }
}

/// The Claude that would be ended.
pub(crate) trait Leaving {
    fn claude_pid(&self) -> u32;

    /// The id of its conversation.
    fn conversation(&self) -> Option<&str>;

    fn model(&self) -> Option<&str>;

    /// The conversation to resume, once all of it is on disk, or none if it is empty.
    fn saved(&self) -> Result<Option<Resume>, Problem>;

    fn restrictions(&self) -> &Restrictions;

    /// Whether its mod is told of its end, and so can keep the user's SessionEnd hooks from running.
    fn defers_session_end(&self) -> bool {
        false
    }

    /// How many of its subagents have failed because we stopped their request.
    fn stopped_agents(&self) -> usize {
        0
    }

    /// Whether the MCP `server` runs in the program that drives it, and so outlasts it.
    fn is_served_by_client(&self, _server: &str) -> bool {
        false
    }

    /// Fails if this kind of Claude cannot be moved as `planned`.
    fn check(&self, _: &LaunchContext, _planned: &Move) -> Result<(), Refusal> {
        Ok(())
    }

    /// What would end with it, in a move `to` that account.
    fn what_ends(&self, context: &LaunchContext, to: &Account, session: &Session) -> Vec<Caveat>;
}
