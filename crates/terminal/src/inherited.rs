//! Writing to a terminal that the child writes to directly.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::sequences;

pub(crate) struct Inherited {
    takes_sequences: bool,
    title_saved: AtomicBool,
}

impl Inherited {
    /// `understood` is false for an old Windows console, which would show sequences as text.
    pub(crate) fn new(understood: bool) -> Self {
        let takes_sequences = understood && io::stdout().is_terminal();
        Self { takes_sequences, title_saved: AtomicBool::new(false) }
    }

    pub(crate) fn print(&self, text: &str) {
        let lines: String = text.lines().flat_map(|line| [line, "\n"]).collect();
        // Redirected output is the child's alone.
        if io::stdout().is_terminal() {
            write(io::stdout(), &lines);
        } else {
            write(io::stderr(), &lines);
        }
    }

    pub(crate) fn notify(&self, text: &str) {
        self.send(&sequences::notification(text));
    }

    pub(crate) fn set_title(&self, text: &str) {
        if !self.title_saved.swap(true, Ordering::Relaxed) {
            self.send(sequences::SAVE_TITLE);
        }
        self.send(&sequences::title(text));
    }

    /// Tidies up after a child that had no chance to.
    pub(crate) fn reset_modes(&self) {
        self.send(sequences::RESET_UNSEEN);
    }

    pub(crate) fn restore_title(&self) {
        if self.title_saved.swap(false, Ordering::Relaxed) {
            self.send(sequences::RESTORE_TITLE);
        }
    }

    fn send(&self, sequence: &str) {
        if self.takes_sequences {
            write(io::stdout(), sequence);
        }
    }
}

/// A failure means that the terminal is gone, which is reported elsewhere.
fn write(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
}
