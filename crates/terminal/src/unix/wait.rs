//! Sleeping until a descriptor is ready.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

// Its `poll` is built on `select` on macOS, where the system's own does not work on terminals.
use filedescriptor::{POLLIN, POLLOUT, poll, pollfd};

/// What to wait for. A hang-up or an error always counts.
#[derive(Clone, Copy)]
pub(super) enum Until<'a> {
    Readable(BorrowedFd<'a>),
    Writable(BorrowedFd<'a>),
    HungUp(BorrowedFd<'a>),
}

/// Says which of `wanted` are ready: none of them, after the timeout or a signal.
pub(super) fn any<const N: usize>(
    wanted: [Option<Until<'_>>; N],
    timeout: Option<Duration>,
) -> [bool; N] {
    let mut polled = [pollfd { fd: 0, events: 0, revents: 0 }; N];
    let mut count = 0;
    for until in wanted.into_iter().flatten() {
        let (fd, events) = match until {
            Until::Readable(fd) => (fd, POLLIN),
            Until::Writable(fd) => (fd, POLLOUT),
            Until::HungUp(fd) => (fd, 0),
        };
        polled[count] = pollfd { fd: fd.as_raw_fd(), events, revents: 0 };
        count += 1;
    }
    // `poll` counts whole milliseconds, and rounding down would make callers spin.
    let timeout = timeout.map(|time| time + Duration::from_nanos(999_999));
    let timeout =
        timeout.map(|time| Duration::new(time.as_secs(), time.subsec_millis() * 1_000_000));
    let _ = poll(&mut polled[..count], timeout);
    let mut results = polled.iter().map(|entry| entry.revents != 0);
    wanted.map(|until| until.is_some() && results.next() == Some(true))
}

pub(super) fn is_readable(fd: impl AsFd) -> bool {
    any([Some(Until::Readable(fd.as_fd()))], Some(Duration::ZERO)) == [true]
}

/// Wakes a thread that waits on it, among other descriptors.
pub(super) struct Bell {
    pub(super) listener: UnixStream,
    pub(super) ringer: UnixStream,
}

impl Bell {
    pub(super) fn new() -> io::Result<Self> {
        let (listener, ringer) = UnixStream::pair()?;
        listener.set_nonblocking(true)?;
        ringer.set_nonblocking(true)?;
        Ok(Self { listener, ringer })
    }

    pub(super) fn ring(&self) {
        // If the socket is full, the bell is ringing already.
        let _ = (&self.ringer).write(&[0]);
    }

    pub(super) fn silence(&self) {
        let _ = (&self.listener).read(&mut [0; 256]);
    }
}
