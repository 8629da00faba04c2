//! What is in Claude's input box, judged from keystrokes. In doubt there is a draft.

use std::time::Duration;

use switch_claude::session::Status;
use switch_terminal::Key;

use super::World;

/// More typed text than this is not kept, though it still counts as a draft.
const LONGEST: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Draft {
    text: String,
    /// The box may hold something else than `text`: history was recalled, the cursor moved...
    unsure: bool,
    /// Lines that Enter was pressed on. They may be queued, or Enter may only have completed a word.
    unconfirmed: Vec<Entered>,
    /// Claude may have put the last prompt back, as it does when that is interrupted or blocked.
    pub(super) returned: bool,
    pub(super) last_key: Option<Duration>,
}

#[derive(Debug)]
struct Entered {
    text: String,
    transcript_size: u64,
}

impl Draft {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_typing() && !self.returned
    }

    /// Whether the user has typed something that Claude has not taken.
    pub(super) fn has_typing(&self) -> bool {
        !self.text.is_empty() || self.unsure || !self.unconfirmed.is_empty()
    }

    /// As much of that as we know.
    pub(super) fn typed(&self) -> String {
        let lines =
            self.unconfirmed.iter().map(|line| line.text.as_str()).chain([self.text.as_str()]);
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn key(&mut self, key: Key, in_turn: bool, world: &World<'_>) {
        self.last_key = Some(world.now);
        // Claude is slow to say that a dialog has closed, and a paste could pass whole meanwhile.
        if world.status == Status::Waiting && !matches!(key, Key::Paste(_)) {
            self.unconfirmed.retain(|line| !line.is_command());
            return;
        }
        match key {
            Key::Char(c) => self.add(c.encode_utf8(&mut [0; 4])),
            Key::Paste(text) => self.add(&text.replace("\r\n", "\n").replace('\r', "\n")),
            Key::NewLine => self.add("\n"),
            Key::Backspace => self.unsure |= self.text.pop().is_none() && self.returned,
            Key::Enter if self.text.ends_with('\\') => {
                self.text.pop();
                self.add("\n");
            }
            Key::Enter if self.text.trim().is_empty() && !self.unsure && !self.returned => {}
            Key::Enter => {
                let text = std::mem::take(&mut self.text);
                self.unconfirmed.push(Entered { text, transcript_size: world.transcript_size });
                (self.unsure, self.returned) = (false, false);
            }
            Key::Escape | Key::Ctrl('c') if in_turn => self.returned = true,
            Key::Ctrl('c') => *self = Self { last_key: self.last_key, ..Self::default() },
            Key::Ctrl('u') if !self.unsure && !self.text.contains('\n') => self.text.clear(),
            Key::Escape | Key::BackTab | Key::Ctrl('b' | 'l' | 't' | 'z')
                if self.text.is_empty() => {}
            // Scrolling, mostly. On an empty box such keys insert nothing.
            Key::Other if self.text.is_empty() => {}
            _ => self.unsure = true,
        }
    }

    fn add(&mut self, text: &str) {
        if self.text.len() < LONGEST {
            self.text.push_str(text);
        } else {
            self.unsure = true;
        }
    }

    /// Claude has taken what was entered.
    pub(super) fn confirm(&mut self) {
        self.unconfirmed.clear();
    }

    /// A conversation has begun, so any command has run. A prompt may have been typed ahead.
    pub(super) fn begin_conversation(&mut self) {
        self.unconfirmed.retain(|line| !line.is_command());
    }

    /// A line of ours may be stuck in the box.
    pub(super) fn doubt(&mut self) {
        self.unsure = true;
    }

    /// Claude's own commands fire no hook, but they leave a line in the transcript.
    pub(super) fn settle(&mut self, world: &World<'_>) {
        self.unconfirmed
            .retain(|line| !line.is_command() || line.transcript_size == world.transcript_size);
    }

    /// Whether only a command stands between this and an empty box. No event says when it has run.
    pub(super) fn awaits_command(&self) -> bool {
        self.unconfirmed.iter().any(Entered::is_command)
    }
}

impl Entered {
    fn is_command(&self) -> bool {
        self.text.starts_with(['/', '!'])
    }
}
