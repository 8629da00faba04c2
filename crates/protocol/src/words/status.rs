//! The marks in the statusline and the title.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use switch_machine::{AutoStatus, Doing, HandoffStatus, MOST_HANDOFF_FAILURES, NoHandoff, Status};
use switch_types::AccountName;

use super::answer::{inability, waiting_for};
use super::moves::switch_to;

/// What a launcher is busy with, in a word or two.
pub fn doing(doing: Doing) -> &'static str {
    match doing {
        Doing::Switching => "switching",
        Doing::SigningIn => "signing in",
        Doing::Closing => "closing",
        Doing::Paused => "paused",
        Doing::AtLimit => "at its limit",
        Doing::HandingOff => "handing off",
    }
}

/// Such as `paused until 14:00`.
pub fn pause(until: Option<Timestamp>, now: Timestamp) -> String {
    let Some(until) = until else { return "paused".to_owned() };
    let format = if now.duration_until(until).as_hours() < 20 { "%H:%M" } else { "%a %H:%M" };
    format!("paused until {}", TimeZone::system().to_datetime(until).strftime(format))
}

/// What the user is told as a pause begins.
pub fn paused(until: Option<Timestamp>, now: Timestamp) -> String {
    format!("{}: no account has room", pause(until, now))
}

/// The same, where it is the cap of `account` that stops the work.
pub fn paused_at_cap(account: &AccountName, until: Option<Timestamp>, now: Timestamp) -> String {
    format!("{}: {account} is at its cap", pause(until, now))
}

/// What the two managers have to say. There is nothing while both are off.
pub fn marks(status: &Status, to: Option<&AccountName>, now: Timestamp) -> Vec<String> {
    moves_mark(status, to, now).into_iter().chain(handoff_mark(status.handoff)).collect()
}

/// What a move `to` an account waits for, or else what the usage manager is doing if it is on.
pub fn moves_mark(status: &Status, to: Option<&AccountName>, now: Timestamp) -> Option<String> {
    match (status.switch_waiting_for, status.auto) {
        (Some(obstacle), _) => Some(format!("{} {}", switch_to(to), waiting_for(obstacle))),
        (None, AutoStatus::Paused(until)) => Some(pause(until, now)),
        (None, AutoStatus::On) => Some("auto".to_owned()),
        (None, AutoStatus::Off) => None,
    }
}

/// What the context manager is doing, if it is on.
pub fn handoff_mark(handoff: HandoffStatus) -> Option<String> {
    match handoff {
        HandoffStatus::Off => None,
        HandoffStatus::On => Some("handoff".to_owned()),
        HandoffStatus::UnderWay => Some("handing off".to_owned()),
        HandoffStatus::Waiting(obstacle) => Some(format!("handoff {}", waiting_for(obstacle))),
        HandoffStatus::LeftAlone(reason) => Some(format!("no handoff: {}", no_handoff(reason))),
    }
}

fn no_handoff(reason: NoHandoff) -> String {
    match reason {
        NoHandoff::Unable(why) => inability(why).to_owned(),
        NoHandoff::FailedTooOften => {
            format!("failed {MOST_HANDOFF_FAILURES} times, see switchctl log")
        }
        NoHandoff::StartsAboveMark => "starts above the mark".to_owned(),
    }
}
