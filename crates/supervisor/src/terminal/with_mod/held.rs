//! What Claude holds beside its input box, as far as it has told us.

use switch_claude::claude_mod::{CommandLine, Question, Session, Wakeup};
use switch_claude::work;

/// More lines than anybody queues.
const MOST_LINES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Held {
    /// Its last answer to the order to collect.
    pub(super) session: Option<Session>,
    pub(super) wakeup: Option<Wakeup>,
    /// The commands that were put off for a move.
    pub(super) deferred: Vec<CommandLine>,
    /// The subagents that we may have ended, with the call that waited for them or a compaction.
    pub(super) ended_agents: Vec<String>,
    /// What has joined the queue, and not as a prompt.
    pub(super) shell_lines: Vec<String>,
    pub(super) has_shell_line: bool,
    /// What was entered while Claude was at work, and has not been heard of since. It is only ever
    /// saved for the user, and never sent.
    pub(super) entered: Vec<String>,
}

impl Held {
    pub(super) fn note_queued(&mut self, text: String) {
        if !work::is_task_notice(&text) {
            push_recent(&mut self.shell_lines, text);
        }
    }

    pub(super) fn note_entered(&mut self, text: String) {
        push_recent(&mut self.entered, text);
    }

    /// Claude has taken up the line that it asks `question` about.
    pub(super) fn forget_entered(&mut self, question: &Question) {
        let is_it = |text: &String| match question {
            Question::Command { command, .. } => text.trim() == command.to_string(),
            Question::Prompt { origin } => work::is_typed(origin) && !text.starts_with('/'),
            _ => false,
        };
        if let Some(at) = self.entered.iter().position(is_it) {
            self.entered.remove(at);
        }
    }
}

fn push_recent(lines: &mut Vec<String>, line: String) {
    lines.push(line);
    lines.drain(..lines.len().saturating_sub(MOST_LINES));
}
