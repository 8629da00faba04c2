//! What has been done, and why something is not done yet.

use switch_machine::{Inability, Obeyed, Obstacle};

/// Such as `waiting for your draft`.
pub fn waiting_for(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Starting => "waiting for Claude to start",
        Obstacle::Turn => "waiting for the turn to end",
        Obstacle::Tool => "waiting for a running tool",
        Obstacle::ShellLine => "waiting for your `!` line",
        Obstacle::Dialog => "waiting for a dialog",
        Obstacle::Draft => "waiting for your draft",
        Obstacle::Subagent => "waiting for a subagent",
        Obstacle::Command => "waiting for a background command",
        Obstacle::Attached => "waiting for you to detach",
        Obstacle::Handoff => "waiting for the handoff",
    }
}

pub(super) fn inability(inability: Inability) -> &'static str {
    match inability {
        Inability::NoChannel => "no mod and no PTY",
        Inability::Job => "this Claude runs in the background",
        Inability::Piped => "a program drives this Claude",
        Inability::UntestedVersion | Inability::NotYet => "untested Claude Code version",
    }
}

/// What has come of an order to the managers.
pub fn obeyed(obeyed: Obeyed) -> String {
    let on_or_off = |on| if on { "on" } else { "off" };
    match obeyed {
        Obeyed::Auto { on, only_at_limit } => {
            let limited = "; with no mod and no PTY it moves only at a hard limit";
            let limited = if on && only_at_limit { limited } else { "" };
            format!("the usage manager is {} in this terminal{limited}", on_or_off(on))
        }
        Obeyed::Context { on } => {
            format!("the context manager is {} in this terminal", on_or_off(on))
        }
        Obeyed::HandingOff => "handing off as soon as the prompt is idle and empty".to_owned(),
        Obeyed::Cancelled => "the move is called off".to_owned(),
        Obeyed::HandoffReset => "this conversation can be handed off again".to_owned(),
    }
}
