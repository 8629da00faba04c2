//! What a client, a command or a skill has set in a Claude, and a move would undo.

use jiff::Timestamp;
use switch_claude::settings::Policy;
use switch_claude::skills::{self, Places, Turn};
use switch_machine::{Cause, Caveat, Move, Refusal};
use switch_registry::Account;
use switch_types::{AccountName, Hint, describe};

use crate::context::LaunchContext;

/// Why a move would loosen a restriction.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Loosening {
    #[error("the program has set something that a new Claude cannot be given: {0}")]
    Unrepeatable(String),
    #[error("the hooks of {0} would end, so the conversation stays where it is")]
    Hooks(String),
    #[error("the policy of {0} would set aside the rules that a program or a command has set")]
    RulesIgnored(AccountName),
    #[error("cannot tell what this conversation's commands and skills forbid: {0}")]
    Unreadable(#[from] std::io::Error),
}

impl Hint for Loosening {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Hooks(_) => "to go on without them, send `/switch NAME` in it, or resume it",
            _ => "have the program begin again on the other account",
        };
        Some(hint.to_owned())
    }
}

/// What the host knows of the Claude that would be ended.
pub(crate) struct Restrictions {
    pub(crate) started_at: Timestamp,
    pub(crate) unrepeatable: Option<String>,
    /// Deny or ask rules have been set for this session alone.
    pub(crate) has_rules: bool,
    /// The next Claude would carry a turn on.
    pub(crate) is_in_turn: bool,
    /// The host gives the next Claude what a command has set for that turn.
    pub(crate) carries_turns_settings: bool,
}

impl Restrictions {
    /// Fails if `planned` would loosen one unseen. Hooks that end are added to its caveats.
    pub(crate) fn check(&self, context: &LaunchContext, planned: &mut Move) -> Result<(), Refusal> {
        self.find_loosening(context, planned).map_err(|why| match why {
            Loosening::RulesIgnored(_) => Refusal::Host(describe(&why)),
            _ => Refusal::CannotLeave(describe(&why)),
        })
    }

    fn find_loosening(&self, context: &LaunchContext, planned: &mut Move) -> Result<(), Loosening> {
        if let Some(what) = &self.unrepeatable {
            return Err(Loosening::Unrepeatable(what.clone()));
        }
        let ignores_rules = |account: &Account| {
            let policy = Policy::read(&context.dir(account));
            policy.get("allowManagedPermissionRulesOnly").is_some_and(|it| it == true)
        };
        let mut needs_rules = self.has_rules && !ignores_rules(&planned.from);
        if let Some(resume) = &planned.resume {
            let turn =
                if self.is_in_turn { Turn::last_in(&resume.transcript)? } else { Turn::default() };
            let mut lost = None;
            if self.carries_turns_settings {
                needs_rules |= !turn.denied.is_empty();
            } else {
                lost = turn.describe();
            }
            let dir = &context.dir(&planned.from);
            let cwd = planned.folder.as_deref().unwrap_or(".".into());
            let places = Places { dir, cwd, args: &context.args };
            let names = skills::with_hooks(&resume.transcript, self.started_at, places)?;
            let names = Vec::from_iter(names.iter().map(|name| format!("/{name}"))).join(", ");
            if !names.is_empty() {
                // On pipes only the answer to a `/switch` has a place to name them before the next turn.
                let can_name = planned.cause == Cause::SlashCommand
                    || (planned.cause.is_by_hand() && !context.is_piped);
                if !can_name {
                    return Err(Loosening::Hooks(names));
                }
                planned.caveats.push(Caveat::HooksStay(vec![format!("those of {names}")]));
                lost = Some(format!("the hooks of {names}"));
            }
            planned.caveats.extend(lost.map(Caveat::TurnRestricted));
        }
        if needs_rules && ignores_rules(&planned.to) {
            return Err(Loosening::RulesIgnored(planned.to.name.clone()));
        }
        Ok(())
    }
}
