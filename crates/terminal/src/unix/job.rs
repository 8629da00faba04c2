//! One running child, as the owner's process sees it.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, ExitStatus};
use std::sync::Mutex;
use std::time::Instant;

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group};
use switch_process::Spare;

use super::pty::Pty;
use super::session_leader;
use crate::lock;

pub(super) struct Job {
    pub(super) pty: Option<Pty>,
    pub(super) started: Instant,
    pid: Pid,
    leader: Mutex<process::Child>,
    link: UnixStream,
}

impl Job {
    pub(super) fn start(command: &mut Command, pty: Option<(Pty, OwnedFd)>) -> io::Result<Self> {
        let (pty, slave) = pty.unzip();
        let (link, leaders_end) = UnixStream::pair()?;
        session_leader::interpose(
            command,
            leaders_end.as_raw_fd(),
            slave.as_ref().map(AsRawFd::as_raw_fd),
        );
        let mut leader = command.spawn()?;
        drop(leaders_end);
        let Some(pid) = read_number(&link).and_then(Pid::from_raw) else {
            leader.wait()?;
            return Err(io::Error::other("it was killed as it started"));
        };
        Ok(Self { pty, started: Instant::now(), pid, leader: Mutex::new(leader), link })
    }

    pub(super) fn pid(&self) -> u32 {
        self.pid.as_raw_pid().cast_unsigned()
    }

    /// Readable when there is a [`Self::next_status`].
    pub(super) fn link(&self) -> BorrowedFd<'_> {
        self.link.as_fd()
    }

    /// The child's next stop or its exit.
    pub(super) fn next_status(&self) -> ExitStatus {
        ExitStatus::from_raw(read_number(&self.link).unwrap_or_else(|| {
            // The session leader was killed, and a child that nobody can wait for must not go on.
            let _ = kill_process(self.pid, Signal::KILL);
            Signal::KILL.as_raw()
        }))
    }

    /// Collects the session leader, which exits right after the child.
    pub(super) fn reap(&self) {
        let _ = lock(&self.leader).wait();
    }

    /// Has the session leader send SIGHUP, and SIGKILL if that is ignored.
    pub(super) fn hang_up(&self) {
        let _ = (&self.link).write(&[0]);
    }

    pub(super) fn resume(&self) {
        let _ = kill_process_group(self.pid, Signal::CONT);
    }

    pub(super) fn terminate(&self) {
        // SIGTERM goes first, so that a stopped child does nothing else when it wakes.
        let signals = [Signal::TERM, Signal::CONT];
        if self.pty.is_some() && signals.iter().all(|&s| kill_process_group(self.pid, s).is_ok()) {
            return;
        }
        // The child shares our process group, so its part of the job is picked out by descent.
        let mut job = self.family(None, &|_| false);
        job.retain(|&pid| pid == self.pid || getpgid(Some(pid)) == Ok(getpgrp()));
        for signal in signals {
            for &pid in &job {
                let _ = kill_process(pid, signal);
            }
        }
    }

    pub(super) fn kill_tree(&self, spare: Spare<'_>) {
        let session = self.pty.as_ref().map(|_| lock(&self.leader).id());
        for pid in self.family(session, spare) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    /// Parents come first, so that none lives to replace a child that has been ended.
    fn family(&self, session: Option<u32>, spare: Spare<'_>) -> Vec<Pid> {
        let descendants = switch_process::descendants(self.pid(), session, spare).into_iter();
        let descendants = descendants.filter_map(|pid| Pid::from_raw(pid.cast_signed()));
        [self.pid].into_iter().chain(descendants).collect()
    }
}

fn read_number(mut link: &UnixStream) -> Option<i32> {
    let mut bytes = [0; size_of::<i32>()];
    link.read_exact(&mut bytes).ok().map(|()| i32::from_ne_bytes(bytes))
}
