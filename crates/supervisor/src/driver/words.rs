//! What the user is told about a switch.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use switch_claude::args::Args;
use switch_claude::hook::Task;
use switch_registry::{Account, Registry};
use switch_types::text::{count, printable};
use switch_types::{Env, vars};

use crate::machine::{Cause, Mark, Setback, Start};

/// `work -> personal`, each in its colour.
pub(super) fn headline(env: &Env, from: &Account, to: &Account) -> String {
    let [from, to] = [from, to].map(|account| match env.get(vars::NO_COLOR) {
        Some(_) => account.name.to_string(),
        None => account.colour.paint(&account.name),
    });
    if from == to { format!("still on {to}") } else { format!("{from} -> {to}") }
}

/// What does not come along, and how to get it back.
pub(super) fn what_ends(tasks: &[Task], remote_control: bool, args: &Args) -> Vec<String> {
    let mut notes = Vec::new();
    let number = |which: fn(&Task) -> bool| {
        Some(tasks.iter().filter(|task| which(task)).count()).filter(|&it| it > 0)
    };
    if let Some(paused) = number(Task::can_resume) {
        notes.push(format!(
            "{} paused; to go on, ask Claude to resume each by its id in the note",
            count(paused, "subagent")
        ));
    }
    if let Some(ended) = number(|task| task.is_subagent() && !task.can_resume()) {
        notes.push(format!(
            "{} ended; ask Claude to start again",
            count(ended, "Explore or Plan agent")
        ));
    }
    if let Some(ended) = number(|task| !task.is_subagent()) {
        notes.push(format!(
            "{} ended; ask Claude to run again what the note lists",
            count(ended, "background command")
        ));
    }
    if remote_control {
        notes.push("Remote Control ended; /remote-control starts it on this account".to_owned());
    }
    let unknown = args.unknown().collect::<Vec<_>>().join(", ");
    if !unknown.is_empty() {
        notes.push(format!(
            "not carried over, because switchctl does not know it: {}",
            printable(&unknown)
        ));
    }
    notes
}

/// Who receives the conversation, if that is not the pool that it was in.
pub(super) fn other_pool(from: &Account, to: &Account) -> Option<String> {
    let (old, new) = (from.pool(), to.pool());
    let organisation =
        to.owner.as_ref().and_then(|login| login.org_name.as_deref().or(login.email.as_deref()));
    let receiver = printable(organisation.unwrap_or("the organisation that it is signed in to"));
    (old != new).then(|| {
        format!("this leaves the pool {old} for {new}: {receiver} receives the whole conversation")
    })
}

/// The first line that the user sees after `start`, without colour, and all the lines with it.
pub(super) fn greeting(
    env: &Env,
    registry: &Registry,
    start: &Start,
    standing: &str,
) -> (String, Vec<String>) {
    let of = &start.of;
    let accounts = registry.get(&of.from).zip(registry.get(&of.to));
    let first_line = |env: &Env| {
        let Some((from, to)) = accounts else { return of.headline.clone() };
        match (start.setback, of.cause) {
            (Some(Setback::SignInCancelled), _) => {
                format!("back on {}: the sign-in to {} did not finish", from.name, to.name)
            }
            (Some(Setback::CouldNotResume(code)), _) => {
                format!(
                    "back on {}: Claude could not resume on {} (exit code {code})",
                    from.name, to.name
                )
            }
            (None, Cause::Threshold | Cause::ExtraUsage | Cause::Limit) => {
                format!("{}: {standing}", headline(env, from, to))
            }
            (None, Cause::Restart) => format!("{}: carrying on", headline(env, from, to)),
            (None, _) => headline(env, from, to),
        }
    };
    let mut lines = vec![first_line(env)];
    lines.extend(of.notes.iter().cloned());
    if let (Some((from, to)), true) = (accounts, of.sign_in.is_some() && start.setback.is_none()) {
        lines.extend(other_pool(from, to));
    }
    (first_line(&Env::default().with(vars::NO_COLOR, "1")), lines)
}

/// The usage manager's mark in the statusline.
pub(super) fn mark(mark: Mark, now: Timestamp) -> String {
    match mark {
        Mark::On => "auto".to_owned(),
        Mark::Waiting(obstacle) => format!("switch waiting for {obstacle}"),
        Mark::Paused(None) => "paused".to_owned(),
        Mark::Paused(Some(until)) => {
            let format =
                if now.duration_until(until).as_hours() < 20 { "%H:%M" } else { "%a %H:%M" };
            format!("paused until {}", TimeZone::system().to_datetime(until).strftime(format))
        }
    }
}
