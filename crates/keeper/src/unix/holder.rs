//! The holder: the process that Claude takes for the command.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use signal_hook::consts::{SIGKILL, SIGTERM};

use super::system::{self, Streams};
use super::wire::{self, Message};
use crate::Jobs;

/// How long a released holder waits for its Claude to end it.
const LEAVING_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Holder {
    jobs: Jobs,
    id: u32,
    keeper: UnixStream,
    shell: u32,
    streams: Streams,
}

impl Holder {
    /// Waits for the keeper `id` to say whether the command runs.
    pub(super) fn greeted(jobs: Jobs, id: u32, keeper: UnixStream) -> io::Result<Option<Self>> {
        let (Message::Running(shell), streams) = wire::receive(&keeper)? else { return Ok(None) };
        Ok(Some(Self { jobs, id, keeper, shell, streams: Streams::new(streams) }))
    }

    /// Stands in for the command until it ends or is released, and returns the exit code.
    pub(super) fn hold(mut self) -> io::Result<u8> {
        let mut signals = system::catch_signals(&[])?;
        let mut was_signalled = false;
        loop {
            let [out, err] = self.streams.fds();
            let fds = [out, err, Some(self.keeper.as_fd()), Some(signals.get_read().as_fd())];
            let [_, _, keeper_speaks, _] = system::readable(fds, None);
            for signal in signals.pending() {
                was_signalled = true;
                let _ = wire::send(&self.keeper, Message::Signal(signal), &[]);
            }
            if !keeper_speaks {
                self.copy_output();
                continue;
            }
            match wire::receive(&self.keeper) {
                Ok((Message::Ended(status), _)) => {
                    return Ok(self.end_as(ExitStatus::from_raw(status)));
                }
                Ok((Message::Released, _)) => {
                    // To exit unasked would tell the Claude that is leaving that the command failed.
                    if !was_signalled {
                        system::readable([Some(signals.get_read().as_fd())], Some(LEAVING_TIMEOUT));
                    }
                    return Ok(system::die_by(SIGTERM));
                }
                // The keeper was killed, and nobody else would ever end the command.
                _ => {
                    self.jobs.remove(self.id);
                    system::signal_all(self.shell, SIGKILL);
                    return Ok(system::die_by(SIGKILL));
                }
            }
        }
    }

    fn end_as(&mut self, status: ExitStatus) -> u8 {
        for _ in 0..system::LAST_READS {
            if !self.copy_output() {
                break;
            }
        }
        match status.signal() {
            Some(signal) => system::die_by(signal),
            None => status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX),
        }
    }

    /// Passes on what is there without waiting for more. Returns true if a stream had anything.
    fn copy_output(&mut self) -> bool {
        let [out, err] = self.streams.read();
        let _ = Unbuffered(rustix::stdio::stdout()).write_all(&out);
        let _ = Unbuffered(rustix::stdio::stderr()).write_all(&err);
        !out.is_empty() || !err.is_empty()
    }
}

/// One of our own streams, which Claude may have made non-blocking.
struct Unbuffered(BorrowedFd<'static>);

impl Write for Unbuffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, poll};
        loop {
            match rustix::io::write(self.0, bytes) {
                Err(rustix::io::Errno::AGAIN) => {
                    poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)?;
                }
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
