//! The thread of the launcher that hears from one keeper, and reads a monitor's output.

use std::io;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use signal_hook::consts::SIGKILL;
use switch_claude::shell;

use super::system::{self, Streams};
use super::wire::{self, Message};
use crate::{Ending, Event, Job, Jobs};

/// How long a keeper has to hand its command over. It may have been suspended.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);

/// Each event may start a turn, so a monitor's lines are reported at most this often.
const EVENT_INTERVAL: Duration = Duration::from_secs(2);

/// A monitor is stopped once it has printed this much that is not yet reported.
const MOST_UNREPORTED: usize = 1 << 20;

/// How much of a monitor's stderr is remembered.
const MOST_ERRORS: usize = 1000;

const OUTPUT_SIZE_INTERVAL: Duration = Duration::from_secs(5);

/// The socket to a keeper, which stops its command when this is dropped.
#[derive(Debug)]
pub(crate) struct Connection(UnixStream);

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

struct Following {
    keeper: Connection,
    shell: u32,
    job: Job,
    expires_at: Option<Instant>,
    streams: Streams,
    unreported: Vec<u8>,
    errors: Vec<u8>,
    next_report: Instant,
}

/// Takes the place of the holder of `job`, and gives `report` each event from another thread.
pub(crate) fn follow(
    jobs: &Jobs,
    job: &Job,
    lifetime: Option<Duration>,
    report: impl Fn(Event) + Send + 'static,
) -> io::Result<Connection> {
    let keeper = switch_files::with_short_path(&jobs.socket(job.id), |it| UnixStream::connect(it))?;
    keeper.set_read_timeout(Some(HANDOVER_TIMEOUT))?;
    let (Message::Running(shell), streams) = wire::receive(&keeper)? else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let now = Instant::now();
    let mut following = Following {
        keeper: Connection(keeper.try_clone()?),
        shell,
        job: job.clone(),
        expires_at: lifetime.map(|lifetime| now + lifetime),
        streams: Streams::new(streams),
        unreported: Vec::new(),
        errors: Vec::new(),
        next_report: now,
    };
    std::thread::Builder::new().spawn(move || {
        let Some(ending) = following.wait(&report) else { return };
        if !following.unreported.is_empty() {
            report(printed(&following.unreported));
        }
        report(Event::Ended(ending));
    })?;
    Ok(Connection(keeper))
}

fn printed(lines: &[u8]) -> Event {
    Event::Printed(String::from_utf8_lossy(lines).trim_end().to_owned())
}

impl Following {
    /// Returns why the command is over, or none if the launcher has stopped it.
    fn wait(&mut self, report: &impl Fn(Event)) -> Option<Ending> {
        loop {
            let now = Instant::now();
            if self.expires_at.is_some_and(|at| at <= now) {
                return Some(Ending::Expired);
            }
            if self.has_written_too_much() {
                return Some(Ending::TooMuchOutput);
            }
            let mut wake_at = self.expires_at.unwrap_or(now + OUTPUT_SIZE_INTERVAL);
            if let Some(last) = self.unreported.iter().rposition(|&byte| byte == b'\n') {
                if self.next_report <= now {
                    report(printed(self.unreported.drain(..=last).as_slice()));
                    self.next_report = now + EVENT_INTERVAL;
                } else {
                    wake_at = wake_at.min(self.next_report);
                }
            }
            let [out, err] = self.streams.fds();
            let [_, _, keeper_speaks] =
                system::readable([out, err, Some(self.keeper.0.as_fd())], Some(wake_at - now));
            if keeper_speaks {
                return self.hear_keeper();
            }
            self.read_streams();
        }
    }

    fn hear_keeper(&mut self) -> Option<Ending> {
        let status = match wire::receive(&self.keeper.0) {
            Ok((Message::Released, _)) => return None,
            Ok((Message::Ended(status), _)) => ExitStatus::from_raw(status),
            // The keeper was killed, and nobody else would ever end the command.
            _ => {
                system::signal_all(self.shell, SIGKILL);
                ExitStatus::from_raw(SIGKILL)
            }
        };
        for _ in 0..system::LAST_READS {
            if !self.read_streams() {
                break;
            }
        }
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
        let errors = String::from_utf8_lossy(&self.errors).trim().to_owned();
        Some(Ending::Exited { code, errors })
    }

    /// Returns true if a stream had anything.
    fn read_streams(&mut self) -> bool {
        let [out, err] = self.streams.read();
        self.unreported.extend(&out);
        self.errors.extend(&err);
        self.errors.drain(..self.errors.len().saturating_sub(MOST_ERRORS));
        !out.is_empty() || !err.is_empty()
    }

    fn has_written_too_much(&self) -> bool {
        match &self.job.output {
            Some(path) => path.metadata().is_ok_and(|file| file.len() > shell::MOST_OUTPUT),
            None => self.unreported.len() > MOST_UNREPORTED,
        }
    }
}
