//! Why something is not done yet.

use switch_machine::{Inability, Obstacle};

/// Such as `waiting for your draft`.
pub fn waiting_for(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Starting => "waiting for Claude to start",
        Obstacle::Turn => "waiting for the turn to end",
        Obstacle::Dialog => "waiting for a dialog",
        Obstacle::Draft => "waiting for your draft",
        Obstacle::Subagent => "waiting for a subagent",
        Obstacle::Command => "waiting for a background command",
        Obstacle::Handoff => "waiting for the handoff",
    }
}

pub(crate) fn inability(inability: Inability) -> &'static str {
    match inability {
        Inability::NoChannel => "no mod and no PTY",
        Inability::Piped => "a program drives this Claude",
        Inability::UntestedVersion | Inability::NotYet => "untested Claude Code version",
    }
}
