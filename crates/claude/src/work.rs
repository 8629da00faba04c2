//! What Claude's tools, commands and prompts are, as far as a move has to know.

use crate::holds::Tool;
use crate::hook::TASK_NOTIFICATION;

/// Whether a call of the tool `name` may last until a subagent has finished.
pub fn awaits_agents(name: &str) -> bool {
    Tool::of(name) == Tool::Delegating
}

/// Whether the command `name` sends the conversation or its memory without beginning a turn, or
/// hands them to another Claude.
pub fn sends_conversation(name: &str) -> bool {
    let to_the_model = ["btw", "compact", "context", "recap", "rename", "subtask"];
    let elsewhere = ["autofix-pr", "background", "fork", "remote-control"];
    to_the_model.contains(&name) || elsewhere.contains(&name)
}

/// Whether a prompt of this `origin`, as a mod is told it, is one that the user has entered.
pub fn is_typed(origin: &str) -> bool {
    matches!(origin, "composer" | "bridge")
}

/// Whether `text` is the news of a background task.
pub fn is_task_notice(text: &str) -> bool {
    text.starts_with(TASK_NOTIFICATION)
}
