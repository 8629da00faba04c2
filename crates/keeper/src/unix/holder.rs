//! The holder: the process that Claude takes for the command.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::net::{RecvFlags, recv};
use signal_hook::consts::{SIGKILL, SIGTERM};

use super::system;
use super::wire::{self, Message};
use crate::{JobId, Jobs};

/// How much of a command's earlier output a follower repeats.
const REPEATED: u64 = 64 << 10;

const COPY_EVERY: Duration = Duration::from_millis(200);

/// How long a released holder waits for its Claude to end it.
const LEAVING: Duration = Duration::from_secs(10);

/// The most that is read of a stream after the shell's end. What it started may write for ever.
const LAST_READS: usize = 64;

pub(super) struct Holder {
    jobs: Jobs,
    id: JobId,
    run: u64,
    keeper: UnixStream,
    shell: u32,
    /// A monitor's stdout and stderr, while they are open.
    streams: [Option<UnixStream>; 2],
    /// The file that the command goes on writing to, which a follower copies to its own.
    output: Option<File>,
}

impl Holder {
    /// Takes over the job `id` for the Claude number `run`.
    pub(super) fn follow(jobs: Jobs, id: JobId, run: u64) -> io::Result<Self> {
        let gone = || io::Error::other("the command is no longer running");
        let job = jobs.get(id).ok_or_else(gone)?;
        let keeper = UnixStream::connect(jobs.enter(id)?).map_err(|_| gone())?;
        wire::send(&keeper, Message::Follow(run), &[])?;
        let mut holder = Self::greeted(jobs, id, run, keeper)?.ok_or_else(gone)?;
        if let Some(mut file) = job.output.and_then(|path| File::open(path).ok()) {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(REPEATED)))?;
            holder.output = Some(file);
        }
        Ok(holder)
    }

    /// Waits for the keeper to say whether the command runs.
    pub(super) fn greeted(
        jobs: Jobs,
        id: JobId,
        run: u64,
        keeper: UnixStream,
    ) -> io::Result<Option<Self>> {
        let (Message::Running(shell), streams) = wire::receive(&keeper)? else { return Ok(None) };
        let mut streams = streams.into_iter();
        let streams = [streams.next(), streams.next()];
        Ok(Some(Self { jobs, id, run, keeper, shell, streams, output: None }))
    }

    /// Stands in for the command until it ends or is released, and returns the exit code.
    pub(super) fn hold(mut self) -> io::Result<u8> {
        let mut signals = system::catch_signals(&[])?;
        let mut was_signalled = false;
        loop {
            let [out, err] = self.streams.each_ref().map(|it| it.as_ref().map(AsFd::as_fd));
            let fds = [out, err, Some(self.keeper.as_fd()), Some(signals.get_read().as_fd())];
            let [out, err, keeper_speaks, _] =
                system::readable(fds, self.output.is_some().then_some(COPY_EVERY));
            for signal in signals.pending() {
                was_signalled = true;
                let _ = wire::send(&self.keeper, Message::Signal(signal), &[]);
            }
            // What a Claude that is leaving would drop stays in the streams for the next one.
            if (out || err) && self.jobs.is_marked(self.id, self.run) {
                self.streams = [None, None];
            }
            self.copy_output();
            if !keeper_speaks {
                continue;
            }
            match wire::receive(&self.keeper) {
                Ok((Message::Ended(status), _)) => {
                    return Ok(self.end_as(ExitStatus::from_raw(status)));
                }
                Ok((Message::Released, _)) => {
                    // To exit unasked would tell the Claude that is leaving that the command failed.
                    if !was_signalled {
                        system::readable([Some(signals.get_read().as_fd())], Some(LEAVING));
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
        for _ in 0..LAST_READS {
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
        let ours = [rustix::stdio::stdout(), rustix::stdio::stderr()];
        if let Some(file) = &mut self.output {
            let _ = io::copy(file, &mut Unbuffered(ours[0]));
        }
        let mut has_copied = false;
        for (slot, ours) in self.streams.iter_mut().zip(ours) {
            let Some(stream) = slot else { continue };
            let mut piece = [0; 1 << 16];
            match recv(&*stream, &mut piece[..], RecvFlags::DONTWAIT) {
                Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => {}
                Ok((size @ 1.., _)) if Unbuffered(ours).write_all(&piece[..size]).is_ok() => {
                    has_copied = true;
                }
                _ => *slot = None,
            }
        }
        has_copied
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
