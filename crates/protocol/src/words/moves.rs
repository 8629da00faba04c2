//! What the user is told about a move.

use switch_machine::{Cause, Caveat, Move, Obstacle, RollbackReason, Start, target};
use switch_registry::Account;
use switch_types::AccountName;
use switch_types::text::{count, printable};

use super::answer::waiting_for;

/// `work -> personal`, each in its colour if that is wanted.
pub fn headline(planned: &Move, in_colour: bool) -> String {
    let paint = |account: &Account| match in_colour {
        true => account.colour.paint(&account.name),
        false => account.name.to_string(),
    };
    between(&paint(&planned.from), &paint(&planned.to))
}

pub(super) fn between(from: &str, to: &str) -> String {
    if from == to { format!("still on {to}") } else { format!("{from} -> {to}") }
}

/// `switch to personal`, or `switch` while the account has yet to be chosen.
pub(super) fn switch_to(to: Option<&AccountName>) -> String {
    to.map_or("switch".to_owned(), |to| format!("switch to {to}"))
}

pub(super) fn with_reason(headline: String, cause: Cause, standing: Option<&str>) -> String {
    match (cause, standing) {
        (Cause::Restart, _) => format!("{headline}: carrying on"),
        (_, Some(standing)) => format!("{headline}: {standing}"),
        _ => headline,
    }
}

pub(super) fn rolled_back(from: &str, to: &str, reason: RollbackReason) -> String {
    match reason {
        RollbackReason::SignInCancelled => {
            format!("back on {from}: the sign-in to {to} did not finish")
        }
        RollbackReason::NotTrusted => {
            format!("back on {from}: you did not trust this folder on {to}")
        }
        RollbackReason::CouldNotResume(code) => {
            format!("back on {from}: Claude could not resume on {to} (exit code {code})")
        }
    }
}

/// The line that the user sees first when the Claude of `start` is up.
pub fn arrival(start: &Start, in_colour: bool) -> String {
    let planned = &start.planned;
    match start.rollback {
        Some(reason) => rolled_back(planned.from.name.as_str(), planned.to.name.as_str(), reason),
        None => with_reason(headline(planned, in_colour), planned.cause, start.standing.as_deref()),
    }
}

/// What is said of a move that has been accepted.
pub fn switching(planned: &Move, obstacle: Option<Obstacle>, in_colour: bool) -> String {
    if planned.sign_in.is_some() {
        return format!("{}: sign in first", planned.to.name);
    }
    let headline = headline(planned, in_colour);
    match (planned.cause, obstacle) {
        (_, None) => headline,
        (Cause::SlashCommand, Some(_)) => format!("{headline}, before the next request"),
        (_, Some(obstacle)) => format!("{headline}, {}", waiting_for(obstacle)),
    }
}

/// `text`, and after it any warning that goes with the move.
pub fn with_warning(text: String, planned: &Move) -> String {
    let lines: Vec<_> = [text].into_iter().chain(warning(planned)).collect();
    lines.join("\n").trim_start().to_owned()
}

/// What the user is told before a move that ends background commands.
pub fn warning(planned: &Move) -> Option<String> {
    planned.caveats.iter().find_map(|caveat| match caveat {
        Caveat::CommandsEnd(number) => {
            Some(format!("{} cannot be kept, and will end", count(*number, "background command")))
        }
        _ => None,
    })
}

/// A line for each thing that the user should know of a move.
pub fn caveats(planned: &Move) -> Vec<String> {
    let Move { from, to, .. } = planned;
    let line = |caveat: &Caveat| match caveat {
        Caveat::SubagentsPause(number) => {
            format!("{} paused; to go on, ask Claude to resume each", count(*number, "subagent"))
        }
        Caveat::SubagentsEnd(number) => {
            format!("{} ended; ask Claude to start again", count(*number, "Explore or Plan agent"))
        }
        Caveat::CommandsEnd(number) => {
            format!("{} ended; ask Claude to run each again", count(*number, "background command"))
        }
        Caveat::WorkflowsPause(number) => format!(
            "{} paused, for Claude to resume; agents that were at work in it start over",
            count(*number, "workflow")
        ),
        Caveat::TasksEnd(tasks) => format!("the switch ended {}", printable(&tasks.join(", "))),
        Caveat::PeersStay => format!(
            "this session and the other sessions on {} can no longer message each other",
            from.name
        ),
        Caveat::SessionEndRuns => {
            "your SessionEnd hooks ran at this switch, as if the conversation were over".to_owned()
        }
        Caveat::AsyncHooksEnd => {
            "if one of your async hooks was running, its result is lost".to_owned()
        }
        Caveat::LoopEnds => "the self-paced loop ended; /loop starts it again".to_owned(),
        Caveat::RemoteControlEnds => {
            "Remote Control ended; /remote-control starts it on this account".to_owned()
        }
        Caveat::OtherPool => format!(
            "this leaves the pool {} for {}: {} receives the whole conversation",
            from.pool(),
            to.pool(),
            printable(target::receiver(to).unwrap_or("the organisation that it is signed in to"))
        ),
        Caveat::LoginChanged => {
            format!("{} is signed in as somebody else than before; see `/switch list`", to.name)
        }
        Caveat::HooksStay(hooks) => {
            format!(
                "these hooks of {} do not run on {}: {}",
                from.name,
                to.name,
                printable(&hooks.join(", "))
            )
        }
        Caveat::WorkStays(tools) => {
            format!("what was set up with {} stays behind on {}", tools.join(", "), from.name)
        }
        Caveat::ServersRestart(servers) => format!(
            "MCP servers were restarted, and lost what they had in memory: {}",
            printable(&servers.join(", "))
        ),
        Caveat::HooksRunAgain(events) => {
            format!("the restart ran your hooks for {}", events.join(", "))
        }
        Caveat::NotShared(things) => {
            format!(
                "{} does not share these with {}: {}",
                to.name,
                from.name,
                printable(&things.join(", "))
            )
        }
        Caveat::NotebooksUnread => {
            "Claude has to read a notebook again before it edits it".to_owned()
        }
        Caveat::ShellLeaves { folder, returns: true } => {
            format!("Claude's shell returns to {}", printable(folder))
        }
        Caveat::ShellLeaves { folder, returns: false } => {
            format!("Claude's shell is no longer in {}", printable(folder))
        }
        Caveat::OtherVariables(names) => format!(
            "Claude's daemon on {} was started from another shell, so these variables differ: {}",
            to.name,
            printable(&names.join(", "))
        ),
        Caveat::SubagentsFailed(number) => {
            format!("{} failed at the limit, and Claude was told", count(*number, "subagent"))
        }
        Caveat::Unknown(things) => format!(
            "switchctl does not know these, so they may not have come along: {}",
            printable(&things.join(", "))
        ),
        Caveat::FoldersNotCopied(cause) => format!(
            "the task list, the shell's variables or /rewind's files may be missing: {}",
            printable(cause)
        ),
        Caveat::SharedFile(warning) => printable(warning).to_string(),
        Caveat::TurnRestricted(what) => turn_not_carried_on(what),
        Caveat::AnswersNotCopied(cause) => {
            format!("Claude may ask about this folder again: {}", printable(cause))
        }
    };
    planned.caveats.iter().map(line).collect()
}

/// A turn has been left unfinished, because it would have gone on without `what`.
pub fn turn_not_carried_on(what: &str) -> String {
    format!(
        "the turn was not carried on, since it would lose {}; run the command again, or say \"continue\"",
        printable(what)
    )
}
