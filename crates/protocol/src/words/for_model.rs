//! What the model is told of a move.

/// What a subagent is told.
pub const GO_ON: &str = "The conversation has moved to another account. Carry on with your task.";

/// The model reads this later, so it must not sound like an order to stop.
pub const PAUSED: &str = "switchctl paused this turn between steps; it will be carried on.";

/// The result of a call that a move has ended, which `only_waited` for subagents or did work itself.
pub fn tool_ended(only_waited: bool) -> &'static str {
    if only_waited {
        return "This call stopped waiting because the conversation moved to another account. Any \
                subagent that it started goes on in the background and will report, so do not start \
                it again.";
    }
    "The user ended this call to move the conversation to another account. It may have partly run, \
     so check before you repeat it."
}

/// This `work` was running when Claude was ended.
pub fn cut_short(work: &str) -> String {
    format!("A move to another account ended {work}. It may have partly run.")
}

/// This `prompt`, which nobody typed, began no turn.
pub fn held_back(prompt: &str) -> String {
    format!("This arrived while the conversation was paused:\n{prompt}")
}
