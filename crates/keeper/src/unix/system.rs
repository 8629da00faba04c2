//! What the keeper needs of the operating system.
#![expect(unsafe_code, reason = "the standard library has no fork and no setsid")]

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use camino::Utf8PathBuf;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

/// Which of the three processes [`detach`] has returned in.
pub(super) enum Side {
    Original,
    /// It has only to exit.
    Between,
    /// It has a session of its own, and is no descendant of the original's parent.
    Detached,
}

pub(super) fn detach() -> io::Result<Side> {
    // SAFETY: the process has one thread, so a copy of it holds no lock that nobody will release.
    let fork = || unsafe { libc::fork() };
    match fork() {
        -1 => Err(io::Error::last_os_error()),
        0 if process::setsid().is_ok() && fork() == 0 => Ok(Side::Detached),
        0 => Ok(Side::Between),
        child => {
            let _ = process::waitpid(Pid::from_raw(child), WaitOptions::empty());
            Ok(Side::Original)
        }
    }
}

/// Makes `command` lead a session, as Claude does with its shells.
pub(super) fn in_own_session(command: &mut Command) -> &mut Command {
    // SAFETY: setsid is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(|| Ok(process::setsid().map(drop)?)) }
}

pub(super) type Signals = SignalDelivery<UnixStream, SignalOnly>;

/// Catches the signals that one process sends another, and those in `more`.
pub(super) fn catch_signals(more: &[i32]) -> io::Result<Signals> {
    let (read, write) = UnixStream::pair()?;
    let usual = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    SignalDelivery::with_pipe(read, write, SignalOnly, usual.iter().chain(more))
}

/// Waits until one of `fds` can be read, and says for each whether it can.
pub(super) fn readable<const N: usize>(
    fds: [Option<BorrowedFd<'_>>; N],
    timeout: Option<Duration>,
) -> [bool; N] {
    let mut watched: Vec<_> =
        fds.iter().flatten().map(|fd| PollFd::from_borrowed_fd(*fd, PollFlags::IN)).collect();
    // After an interruption none is readable, and the caller comes round again.
    let _ = poll(&mut watched, timeout.and_then(|time| time.try_into().ok()).as_ref());
    let mut ready = watched.iter().map(|fd| !fd.revents().is_empty());
    fds.map(|fd| fd.is_some() && ready.next() == Some(true))
}

/// The most that is read of a stream after the shell's end. What it started may write for ever.
pub(super) const LAST_READS: usize = 64;

/// A monitor's stdout and stderr, while they are open. A command that writes to a file has neither.
pub(super) struct Streams([Option<UnixStream>; 2]);

impl Streams {
    pub(super) fn new(streams: Vec<UnixStream>) -> Self {
        let mut streams = streams.into_iter();
        Self([streams.next(), streams.next()])
    }

    pub(super) fn fds(&self) -> [Option<BorrowedFd<'_>>; 2] {
        self.0.each_ref().map(|stream| stream.as_ref().map(AsFd::as_fd))
    }

    /// One piece of what each has, without waiting for more.
    pub(super) fn read(&mut self) -> [Vec<u8>; 2] {
        self.0.each_mut().map(|slot| {
            let Some(stream) = slot else { return Vec::new() };
            let mut piece = [0; 1 << 16];
            match recv(&*stream, &mut piece[..], RecvFlags::DONTWAIT) {
                Ok((size @ 1.., _)) => return piece[..size].to_vec(),
                Err(Errno::AGAIN | Errno::INTR) => {}
                _ => *slot = None,
            }
            Vec::new()
        })
    }
}

/// The path of our stdout, if that is a file.
pub(super) fn output_file() -> Option<Utf8PathBuf> {
    #[cfg(target_vendor = "apple")]
    let path = rustix::fs::getpath(rustix::stdio::stdout()).ok()?.into_string().ok()?.into();
    #[cfg(not(target_vendor = "apple"))]
    let path = camino::Utf8Path::new("/proc/self/fd/1").read_link_utf8().ok()?;
    Some(path).filter(|path: &Utf8PathBuf| path.is_absolute() && path.is_file())
}

/// Sends `signal` to the session that `shell` leads and to its descendants, and returns their pids.
pub(super) fn signal_all(shell: u32, signal: i32) -> Vec<u32> {
    let mut all = vec![shell];
    all.extend(switch_process::descendants(shell, Some(shell), &|_| false));
    all.retain(|&pid| send(pid, signal));
    all
}

/// Returns true if the process was there to be signalled.
pub(super) fn send(pid: u32, signal: i32) -> bool {
    let target = Pid::from_raw(pid.cast_signed()).zip(Signal::from_named_raw(signal));
    target.is_some_and(|(pid, signal)| process::kill_process(pid, signal).is_ok())
}

pub(super) fn exists(pid: u32) -> bool {
    Pid::from_raw(pid.cast_signed()).is_some_and(|pid| process::test_kill_process(pid).is_ok())
}

/// Ends this process by `signal`, without a core file. Returns the code to exit with if that fails.
pub(super) fn die_by(signal: i32) -> u8 {
    let none = process::Rlimit { current: Some(0), maximum: Some(0) };
    let _ = process::setrlimit(process::Resource::Core, none);
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    let _ = signal_hook::low_level::raise(signal);
    u8::try_from(128 + signal).unwrap_or(u8::MAX)
}
