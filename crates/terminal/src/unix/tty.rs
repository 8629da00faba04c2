//! The user's terminal device.

use std::io;

use rustix::io::Errno;
use rustix::process::getpgrp;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios, Winsize};

use super::wait::{self, Until};

/// More than a terminal's input queue holds.
const MOST_PENDING: usize = 64 * 1024;

/// The terminal on standard input. Dropping it restores the settings that it was found with.
///
/// Changes never flush, so that nothing typed is lost, and are left out in the background, where
/// the settings are another job's.
pub(super) struct Tty {
    found: Termios,
}

impl Tty {
    pub(super) fn open() -> io::Result<Self> {
        Ok(Self { found: termios::tcgetattr(stdin())? })
    }

    /// As [`Self::open`], but a background job stops here until it is brought forward, since it
    /// would otherwise find the settings of the shell's line editor.
    pub(super) fn open_in_foreground() -> io::Result<Self> {
        if !is_foreground() {
            rustix::io::retry_on_intr(|| termios::tcdrain(stdin()))?;
        }
        Self::open()
    }

    pub(super) fn found(&self) -> &Termios {
        &self.found
    }

    /// Goes raw for the first time, and returns what had been typed ahead.
    pub(super) fn take_over(&self) -> Vec<u8> {
        // Whole lines are read first, because Linux turns a pending end-of-file into a NUL.
        let mut typed = pending(Some(self.found.special_codes[SpecialCodeIndex::VEOF]));
        self.make_raw();
        typed.extend(pending(None));
        typed
    }

    pub(super) fn make_raw(&self) {
        self.change(Termios::make_raw);
    }

    pub(super) fn stop_echo(&self) {
        self.change(|settings| settings.local_modes.remove(LocalModes::ECHO));
    }

    pub(super) fn restore(&self) {
        self.change(|_| {});
    }

    fn change(&self, edit: impl FnOnce(&mut Termios)) {
        let mut settings = self.found.clone();
        edit(&mut settings);
        if is_foreground() {
            // This fails only when the terminal is gone, which reading it reports.
            let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &settings);
        }
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        self.restore();
    }
}

/// Also true of a terminal that does not control us, where there is no background.
pub(super) fn is_foreground() -> bool {
    termios::tcgetpgrp(stdin()).map_or(true, |group| group == getpgrp())
}

pub(super) fn size() -> Winsize {
    let unknown = Winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    termios::tcgetwinsize(stdin()).unwrap_or(unknown)
}

/// The input that can be read without waiting. It ends with `eof` if an end-of-file was typed.
pub(super) fn pending(eof: Option<u8>) -> Vec<u8> {
    let mut typed = Vec::new();
    let mut buffer = [0; 4096];
    while typed.len() < MOST_PENDING && is_foreground() && wait::is_readable(stdin()) {
        let Ok(count) = rustix::io::read(stdin(), &mut buffer) else { break };
        if count == 0 {
            typed.extend(eof);
            break;
        }
        typed.extend(&buffer[..count]);
    }
    typed
}

/// Writes all of `bytes`, or as many as the terminal takes before it goes away.
pub(super) fn write(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        match rustix::io::write(stdout(), bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::INTR) => {}
            // An earlier program may have left the terminal non-blocking.
            Err(Errno::AGAIN) => {
                wait::any([Some(Until::Writable(stdout()))], None);
            }
            Err(_) => return,
        }
    }
}
