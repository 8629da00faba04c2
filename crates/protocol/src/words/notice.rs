//! A notice as a line of the log.

use camino::Utf8Path;
use switch_machine::{CallOff, Cause, HandoffFailure, MOST_HANDOFF_FAILURES, Notice, StopReason};
use switch_types::AccountName;
use switch_types::text::{printable, short_path};

use super::answer::waiting_for;
use super::moves::{between, rolled_back, switch_to, with_reason};
use super::refusal::refusal;

/// Whether the user should hear of this even when they are away from the terminal.
pub fn is_alert(notice: &Notice) -> bool {
    match notice {
        Notice::Switched { reason: cause, .. } | Notice::RolledBack { cause, .. } => {
            *cause != Cause::SlashCommand
        }
        Notice::SwitchWaiting { stuck, .. } => *stuck,
        Notice::SwitchRefused { unattended, .. } => *unattended,
        Notice::Paused { .. } | Notice::Question | Notice::BudgetSpent => true,
        _ => false,
    }
}

/// One line that says what has happened, with paths shortened from `home`. A move that is wanted
/// is for the account `to`.
pub fn notice(notice: &Notice, to: Option<&AccountName>, home: &Utf8Path) -> String {
    let line = match notice {
        Notice::Switched { from, to, reason, standing } => {
            with_reason(between(from.as_str(), to.as_str()), *reason, standing.as_deref())
        }
        Notice::RolledBack { from, to, reason, .. } => {
            rolled_back(from.as_str(), to.as_str(), *reason)
        }
        Notice::SwitchWaiting { obstacle, .. } => {
            format!("{}: {}", switch_to(to), waiting_for(*obstacle))
        }
        Notice::SwitchRefused { refusal: why, .. } => {
            format!("no switch: {}", refusal(why).lines().next().unwrap_or_default())
        }
        Notice::SwitchAbandoned => "no switch: the command did not wait for the answer".into(),
        Notice::SwitchCancelled => format!("no {}: you called it off", switch_to(to)),
        Notice::SwitchOvertaken => {
            "no switch: the conversation went on, and a draft could be lost unseen".into()
        }
        Notice::Stranded => "no Claude could resume the conversation".into(),
        Notice::Question => "Claude is asking something after the switch".into(),
        Notice::Killed => "Claude did not end when told to, and was killed".into(),
        Notice::Decided { reason, passed_over } => {
            let others = passed_over.iter().map(|(name, why)| format!("; not {name}: {why}"));
            format!("auto: {reason}{}", others.collect::<String>())
        }
        Notice::Paused { reason, .. } => format!("paused: {reason}"),
        Notice::LimitReached { limit: Some(limit) } => {
            // The notice's word for it is promised to programs.
            let limit = if limit == "five-hour" { "session" } else { limit };
            format!("a request failed at a usage limit ({limit})")
        }
        Notice::LimitReached { limit: None } => "Claude came up at a usage limit".into(),
        Notice::BudgetSpent => {
            "the budget is spent, so work stops; `/switch budget AMOUNT` or `off` lets it go on"
                .into()
        }
        Notice::TurnStopped { reason: StopReason::Budget } => "budget: stopping the turn".into(),
        Notice::FirstTurnFailed => {
            "auto: the first turn on this account failed, so it is passed over".into()
        }
        Notice::TurnStopped { reason: StopReason::ExtraUsage } => {
            "auto: pausing the turn, since its next request would be refused or paid for".into()
        }
        Notice::TurnStopped { reason: StopReason::Handoff } => "handoff: pausing the turn".into(),
        Notice::TurnStopped { reason: StopReason::Switch } => "switch: pausing the turn".into(),
        Notice::LineUnconfirmed => "Claude did not confirm the line".into(),
        Notice::HandoffWaiting { obstacle } => format!("handoff: {}", waiting_for(*obstacle)),
        Notice::HandoffSaved { path } => {
            format!("handoff: saved the brief as {}", short_path(path, home))
        }
        Notice::HandedOff => "handoff: the new conversation has begun".into(),
        Notice::HandoffRestarted => {
            "handoff: a background task started a turn, so the brief will be asked for again".into()
        }
        Notice::HandoffCalledOff { reason } => {
            format!("handoff: called off, because {}", call_off(*reason))
        }
        Notice::HandoffFailed { reason, failures } => format!(
            "handoff: failure {failures} of {MOST_HANDOFF_FAILURES}, because {}",
            failure(reason)
        ),
        Notice::StartsAboveMark => {
            "handoff: the new conversation starts above the mark, and is left alone".into()
        }
    };
    printable(&line).into_owned()
}

fn call_off(reason: CallOff) -> &'static str {
    match reason {
        CallOff::TurnedOff => "the context manager was turned off",
        CallOff::CannotSubmit => "this Claude cannot be sent a line",
        CallOff::OtherPrompt => "another prompt came",
        CallOff::KeptGoing => "a Stop hook keeps the turn going",
        CallOff::Compacted => "Claude compacted the conversation",
        CallOff::UserActed => "the user pressed a key",
    }
}

fn failure(reason: &HandoffFailure) -> String {
    match reason {
        HandoffFailure::Blocked => "the request was blocked",
        HandoffFailure::Unconfirmed => "a line was not confirmed",
        HandoffFailure::WrongTurn => "the reply belonged to another turn",
        HandoffFailure::TurnFailed => "the brief's turn failed",
        HandoffFailure::Interrupted => "the brief was interrupted",
        HandoffFailure::Empty => "the brief was empty",
        HandoffFailure::TooLong => "the brief was too long to deliver whole",
        HandoffFailure::NotSaved(cause) => return format!("the brief could not be saved: {cause}"),
    }
    .to_owned()
}
