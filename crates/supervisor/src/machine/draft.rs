//! What is in Claude's input box, judged from keystrokes. In doubt there is a draft.

use std::time::Duration;

use switch_claude::session::Status;
use switch_terminal::Key;

use super::World;

/// More typed text than this is not kept, though it still counts as a draft.
const LONGEST: usize = 1 << 20;

/// How `/rewind` and its other names begin. Enter completes the rest.
const REWINDS: [&str; 3] = ["/rew", "/und", "/che"];

#[derive(Debug, Default)]
pub(super) struct Draft {
    text: String,
    /// The box may hold something else than `text`: history was recalled, the cursor moved...
    unsure: bool,
    /// Lines that Enter was pressed on. They may be queued, or Enter may only have completed a word.
    unconfirmed: Vec<Entered>,
    /// Claude may have put the last prompt back, as it does when that is interrupted or blocked.
    pub(super) returned: bool,
    /// What Ctrl+S has put aside. Claude puts it back after the next line.
    stash: Option<Stash>,
    /// Commands entered in a turn. Some run at once and others are queued, and nothing says which.
    maybe_queued: Vec<String>,
    /// Ctrl+O has put the transcript in the place of the box.
    viewing: bool,
    /// The dialog that is open, or about to be, may be the one that puts an old prompt in the box.
    rewinding: bool,
    pub(super) last_key: Option<Duration>,
}

#[derive(Debug)]
struct Stash {
    text: String,
    unsure: bool,
}

#[derive(Debug)]
struct Entered {
    text: String,
    transcript_size: u64,
}

impl Draft {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_typing() && !self.returned && !self.viewing
    }

    /// Whether the user has typed something that Claude has not taken.
    pub(super) fn has_typing(&self) -> bool {
        !self.text.is_empty() || self.unsure || !self.unconfirmed.is_empty() || self.stash.is_some()
    }

    /// As much of that as we know.
    pub(super) fn typed(&self) -> String {
        let entered = self.maybe_queued.iter().chain(self.unconfirmed.iter().map(|it| &it.text));
        let lines = entered.chain([&self.text]).chain(self.stash.iter().map(|it| &it.text));
        lines.map(String::as_str).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn key(&mut self, key: Key, in_turn: bool, world: &World<'_>) {
        self.last_key = Some(world.now);
        // Claude is slow to say that a dialog has closed, and a paste could pass whole meanwhile.
        let in_dialog = world.status == Status::Waiting && !matches!(key, Key::Paste(_));
        self.returned |= self.rewinding && (key == Key::Enter || (in_dialog && key != Key::Escape));
        if in_dialog {
            self.unconfirmed.retain(|line| !line.is_command());
        } else if self.viewing {
            self.key_in_the_transcript(&key);
        } else {
            self.key_in_the_box(key, in_turn, world);
        }
    }

    fn key_in_the_transcript(&mut self, key: &Key) {
        match key {
            Key::Ctrl('o' | 'c') | Key::Escape | Key::Char('q') => self.viewing = false,
            Key::Up | Key::Down | Key::Ctrl(_) | Key::Other => {}
            // It may begin a search, in which the keys above mean something else.
            _ => self.unsure = true,
        }
    }

    fn key_in_the_box(&mut self, key: Key, in_turn: bool, world: &World<'_>) {
        self.rewinding = match key {
            Key::Escape => !in_turn,
            Key::Enter => REWINDS.iter().any(|start| self.text.starts_with(start)),
            _ => false,
        };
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
                self.unstash();
            }
            Key::Ctrl('s') if self.text.is_empty() && !self.unsure && !self.returned => {
                self.unstash()
            }
            Key::Ctrl('s') => {
                let unsure = std::mem::take(&mut self.unsure) | std::mem::take(&mut self.returned);
                self.stash = Some(Stash { text: std::mem::take(&mut self.text), unsure });
            }
            Key::Ctrl('o') => self.viewing = true,
            Key::Escape | Key::Ctrl('c') if in_turn => self.returned = true,
            Key::Ctrl('c') => {
                *self =
                    Self { last_key: self.last_key, stash: self.stash.take(), ..Self::default() }
            }
            Key::Ctrl('u') if !self.unsure && !self.text.contains('\n') => self.text.clear(),
            Key::Escape | Key::BackTab | Key::Ctrl('b' | 'l' | 't' | 'z')
                if self.text.is_empty() => {}
            // Scrolling, mostly. On an empty box such keys insert nothing.
            Key::Other if self.text.is_empty() => {}
            _ => self.unsure = true,
        }
    }

    fn unstash(&mut self) {
        if let Some(Stash { text, unsure }) = self.stash.take() {
            (self.text, self.unsure) = (text, unsure);
        }
    }

    /// Whether Enter would now run one of Claude's own commands.
    pub(super) fn holds_a_command(&self) -> bool {
        self.text.starts_with('/')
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
        self.maybe_queued.clear();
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
    /// So does being queued, which lasts while the turn is `unfinished`.
    pub(super) fn settle(&mut self, unfinished: bool, world: &World<'_>) {
        let is_taken =
            |line: &mut Entered| line.is_command() && line.transcript_size != world.transcript_size;
        self.maybe_queued.extend(self.unconfirmed.extract_if(.., is_taken).map(|line| line.text));
        if !unfinished {
            self.maybe_queued.clear();
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_entered_in_a_turn_is_kept_until_the_turn_is_over() {
        let config = switch_registry::Config::default();
        let (now, clock, status) = (Duration::ZERO, Default::default(), Status::Busy);
        let world =
            |transcript_size| World { now, clock, config: &config, status, transcript_size };
        let mut draft = Draft::default();
        for key in [Key::Paste("/review".into()), Key::Enter] {
            draft.key(key, true, &world(1));
        }
        draft.settle(true, &world(2));
        assert_eq!((draft.is_empty(), draft.typed().as_str()), (true, "/review"));
        draft.settle(false, &world(3));
        assert_eq!(draft.typed(), "");
    }
}
