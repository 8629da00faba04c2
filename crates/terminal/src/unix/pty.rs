//! The pseudo-terminal that one child runs on.
//!
//! portable-pty opens and sizes it. Its writer and its way of spawning are not used: the first
//! types a newline when dropped, and the second closes inherited descriptors.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Mutex;

use portable_pty::{MasterPty, PtySize, native_pty_system};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

use super::{tty, wait};
use crate::lock;

/// The longest line that every system's terminal takes while it is in line mode.
pub(super) const SAFE_LINE: usize = 1000;

/// The master side, which never blocks.
pub(super) struct Pty {
    master: Mutex<Box<dyn MasterPty + Send>>,
    fd: OwnedFd,
}

impl Pty {
    /// Whether the system has one to give. A container may have none, and a host may run out.
    pub(super) fn is_available() -> bool {
        native_pty_system().openpty(PtySize::default()).is_ok()
    }

    /// Opens one like the user's terminal, with `typed_ahead` waiting in it, and returns the slave too.
    pub(super) fn open(settings: &Termios, typed_ahead: &[u8]) -> io::Result<(Self, OwnedFd)> {
        let pair = native_pty_system().openpty(outer_size()).map_err(io::Error::other)?;
        let (Some(raw), Some(name)) = (pair.master.as_raw_fd(), pair.master.tty_name()) else {
            return Err(io::Error::other("it has no device"));
        };
        #[expect(unsafe_code)]
        // SAFETY: `pair.master` owns the descriptor and outlives this borrow.
        let fd = unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned()?;
        rustix::io::ioctl_fionbio(&fd, true)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(name, flags, Mode::empty())?;

        if !typed_ahead.is_empty() {
            // The user's terminal has echoed it once already.
            let mut silent = settings.clone();
            silent.local_modes.remove(LocalModes::ECHO);
            termios::tcsetattr(&slave, OptionalActions::Now, &silent)?;
            rustix::io::write(&fd, typed_ahead)?;
            // Linux takes input in later, under the settings of that time, unless someone looks for it.
            wait::is_readable(&slave);
        }
        termios::tcsetattr(&slave, OptionalActions::Now, settings)?;
        Ok((Self { master: Mutex::new(pair.master), fd }, slave))
    }

    /// Takes the size of the user's terminal. The system signals the child if that is a change.
    pub(super) fn follow_size(&self) {
        let _ = lock(&self.master).resize(outer_size());
    }

    pub(super) fn is_in_line_mode(&self) -> bool {
        termios::tcgetattr(&self.fd).is_ok_and(|now| now.local_modes.contains(LocalModes::ICANON))
    }
}

impl AsFd for Pty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

fn outer_size() -> PtySize {
    let size = tty::size();
    PtySize {
        rows: size.ws_row,
        cols: size.ws_col,
        pixel_width: size.ws_xpixel,
        pixel_height: size.ws_ypixel,
    }
}
