//! What Claude's tools, commands and prompts are, as far as a move has to know.

use crate::hook::TASK_NOTIFICATION;

/// Whether a call of the tool `name` may last until a subagent has finished.
pub fn awaits_agents(name: &str) -> bool {
    matches!(name, "Agent" | "Task" | "TaskOutput" | "Skill" | "Workflow")
}

/// Whether the command `name` sends the conversation to the model without beginning a turn.
pub fn sends_conversation(name: &str) -> bool {
    matches!(name, "compact" | "btw" | "recap" | "rename")
}

/// Whether a prompt of this `origin`, as a mod is told it, is one that the user has entered.
pub fn is_typed(origin: &str) -> bool {
    matches!(origin, "composer" | "bridge")
}

/// Whether `text` is the news of a background task.
pub fn is_task_notice(text: &str) -> bool {
    text.starts_with(TASK_NOTIFICATION)
}
