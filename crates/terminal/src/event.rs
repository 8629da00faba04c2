//! What a terminal tells its owner.

use std::process::ExitStatus;

/// Something that happened in the terminal.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The child is gone. Its output has been shown and the modes that it left on are off.
    Exited(Exit),
    /// The user pressed a key, which goes to the child next. Only on a pseudo-terminal.
    ///
    /// One key reaches the child first: a lone ESC byte, which may yet turn out to begin a reply
    /// from the terminal. It is reported 50 ms later, or as soon as keys are held.
    Key(Key),
    /// The user pressed a key while keys are held. Its [`Event::Key`] follows on release.
    KeyHeld,
    /// The child gets the chord of [`Terminal::wait_after`](crate::Terminal::wait_after), and later
    /// keys wait.
    Chord,
    /// The child gets the Enter or Esc that
    /// [`Terminal::go_on_after_chord`](crate::Terminal::go_on_after_chord) expects, and later keys wait.
    Answered,
    /// This signal told the process to end, or the terminal went away (SIGHUP, which is 1).
    ///
    /// The owner should end the child. After SIGHUP it is ended in any case.
    Closed(i32),
    /// The process runs again after a suspension.
    Continued,
}

/// How a child ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(ExitStatus);

impl Exit {
    /// The exit code as a shell reports it: the child's own, or 128 plus the signal that ended it.
    pub fn code(self) -> i32 {
        self.0.code().unwrap_or_else(|| 128 + self.signal().unwrap_or_default())
    }

    /// The signal that ended the child, if one did.
    pub fn signal(self) -> Option<i32> {
        #[cfg(unix)]
        return std::os::unix::process::ExitStatusExt::signal(&self.0);
        #[cfg(windows)]
        return None;
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        Self(status)
    }
}

/// A keystroke, whichever way the terminal encoded it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// A character of text.
    Char(char),
    /// A bracketed paste, with the line ends that the terminal sent. One of more than about
    /// 64 KiB comes in several parts.
    Paste(String),
    /// Enter alone.
    Enter,
    /// Shift+Enter, Alt+Enter or Ctrl+J.
    NewLine,
    /// Backspace.
    Backspace,
    /// Escape.
    Escape,
    /// Tab.
    Tab,
    /// Shift+Tab.
    BackTab,
    /// Ctrl and a character; letters are in lower case.
    Ctrl(char),
    /// The up arrow alone.
    Up,
    /// The down arrow alone.
    Down,
    /// The left arrow alone.
    Left,
    /// The right arrow alone.
    Right,
    /// Any other key or combination.
    Other,
}

/// A signal that would have ended this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    pub(crate) number: i32,
    /// It came from the terminal, which has sent it to the child too.
    pub(crate) reached_child: bool,
}
