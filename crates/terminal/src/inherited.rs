//! Writing to a terminal that the child writes to directly.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::sequences;

/// Failed writes are ignored throughout: the terminal is then gone, which is reported elsewhere.
#[derive(Default)]
pub(crate) struct Inherited {
    title_saved: AtomicBool,
}

impl Inherited {
    pub(crate) fn print(&self, text: &str) {
        let lines: String = text.lines().flat_map(|line| [line, "\n"]).collect();
        // Redirected output is the child's alone.
        if !self.send(&lines) {
            let _ = io::stderr().write_all(lines.as_bytes());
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

    /// Returns whether standard output is a terminal; if not, nothing is sent.
    fn send(&self, text: &str) -> bool {
        let mut out = io::stdout().lock();
        let is_terminal = out.is_terminal();
        if is_terminal {
            let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
        }
        is_terminal
    }
}
