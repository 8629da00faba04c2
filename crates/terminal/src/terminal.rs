//! The public handles, which are the same on every platform.

use std::ffi::OsString;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use crate::{Error, Event, Hosting, Key, platform};

/// The user's terminal, held across successive children.
///
/// Dropping it, also in a panic, hangs up on a child that still runs, waits for it, and restores
/// the terminal's settings, modes and title.
pub struct Terminal(platform::Host);

impl Terminal {
    /// Takes over the terminal on standard input and output.
    ///
    /// On Windows, when either stream is not a terminal, or when no pseudo-terminal can be opened,
    /// the hosting is [`Hosting::Inherit`] whatever was asked for. `on_event` is called on a background thread, in order. Keys wait
    /// while it runs, so it should only pass the event on.
    pub fn open(
        hosting: Hosting,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        // A panic would take with it the thread that has to put the terminal back.
        let on_event = move |event| drop(catch_unwind(AssertUnwindSafe(|| on_event(event))));
        platform::Host::open(hosting, Box::new(on_event)).map(Self).map_err(Error::Open)
    }

    /// The hosting in effect.
    pub fn hosting(&self) -> Hosting {
        self.0.hosting()
    }

    /// Starts a child. The one before must have sent [`Event::Exited`].
    ///
    /// Keys typed since then go to this child. Titles that it sets get `title_prefix` in front;
    /// until it sets one, and with [`Hosting::Inherit`], the title is the prefix alone.
    ///
    /// A redirected stream stays redirected. On Windows the command's creation flags are replaced.
    pub fn spawn(&self, command: Command, title_prefix: Option<&str>) -> Result<Child, Error> {
        self.0.spawn(command, title_prefix).map(Child)
    }

    /// Shows lines of text between two children, ending the last line if need be.
    ///
    /// Escape sequences pass, so that the text can have colour. Clean untrusted text first.
    pub fn print(&self, text: &str) {
        self.0.print(text);
    }

    /// Rings the bell and sends a desktop notification (OSC 9), between two of the child's escape
    /// sequences. Control characters are left out.
    pub fn notify(&self, text: &str) {
        self.0.notify(text);
    }

    /// Changes the running child's title prefix, and shows the new title at once.
    pub fn set_title_prefix(&self, text: &str) {
        self.0.set_title_prefix(text);
    }

    /// Keeps keystrokes from the child, and from later children, until [`Self::release_keys`].
    /// The terminal's replies still pass.
    ///
    /// Returns the number of [`Event::Key`]s so far, counting any that are on their way. An owner
    /// that has received as many knows all that the user typed, and can safely [`Child::write`].
    pub fn hold_keys(&self) -> u64 {
        self.0.hold_keys()
    }

    /// Each time that the running child gets these two keys in a row, sends [`Event::Chord`] and
    /// keeps later keys from it until [`Self::go_on_after_chord`]. Does nothing with
    /// [`Hosting::Inherit`].
    pub fn wait_after(&self, chord: Option<[Key; 2]>) {
        self.0.wait_after(chord);
    }

    /// Forwards the keys that have waited since the chord, unless keys are held. With
    /// `until_answer` they wait again after the next Enter or Esc, at [`Event::Answered`].
    pub fn go_on_after_chord(&self, until_answer: bool) {
        self.0.go_on_after_chord(until_answer);
    }

    /// The keys that are being held, oldest first.
    pub fn held_keys(&self) -> Vec<Key> {
        self.0.held_keys()
    }

    /// Takes the keys that are being held, so that no child gets them. The hold goes on.
    pub fn take_held_keys(&self) -> Vec<Key> {
        self.0.take_held_keys()
    }

    /// Calls `then` on a background thread when the running child has written `text`, which is
    /// found only within one write, and shows it once `then` has returned. Does nothing with
    /// [`Hosting::Inherit`].
    pub fn when_shown(&self, text: &str, then: impl FnOnce() + Send + 'static) {
        self.0.when_shown(text, Box::new(then));
    }

    /// Shows nothing of the running child's output from `text` on, such as a parting message. That
    /// text is found only within one write. Does nothing with [`Hosting::Inherit`].
    pub fn hide_output_from(&self, text: &str) {
        self.0.hide_output_from(text);
    }

    /// For a child that is about to be ended while it draws in place on the main screen: shows no
    /// more of its output, and at its exit erases from the cursor's line down. Does nothing on the
    /// alternate screen, or with [`Hosting::Inherit`].
    pub fn freeze_output(&self) {
        self.0.freeze_output();
    }

    /// Forwards the held keys in order, after anything already written, and ends the hold.
    pub fn release_keys(&self) {
        self.0.release_keys();
    }
}

impl fmt::Debug for Terminal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terminal").field("hosting", &self.hosting()).finish_non_exhaustive()
    }
}

/// A program started by [`Terminal::spawn`]. Once it has exited, these methods do nothing.
///
/// Dropping the handle leaves the program running.
pub struct Child(platform::Process);

impl Child {
    /// The program's process id.
    pub fn pid(&self) -> u32 {
        self.0.pid()
    }

    /// Types `bytes` for the user. Never blocks: what the child does not read yet is queued.
    /// Does nothing with [`Hosting::Inherit`].
    pub fn write(&self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    /// Asks the child to end, with SIGTERM and SIGCONT. Like a shell's `kill %1` they go to the
    /// whole job, and so reach a program behind a wrapper script. On Windows it gets Ctrl+Break.
    pub fn terminate(&self) {
        self.0.terminate();
    }

    /// Kills the child and its descendants, also those with sessions of their own.
    /// A descendant whose command line `spare` accepts lives on, with all below it.
    pub fn kill_tree(&self, spare: impl Fn(&[OsString]) -> bool) {
        self.0.kill_tree(&spare);
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").field("pid", &self.pid()).finish_non_exhaustive()
    }
}
