//! The launcher's side of a command that has outlived its Claude.

use std::io;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Event, Job, Jobs};

/// Keeps one command running. The command is stopped when this is dropped or the process dies.
#[derive(Debug)]
pub struct Follower {
    #[cfg(unix)]
    _connection: crate::unix::Connection,
    events: mpsc::Receiver<Event>,
}

impl Follower {
    /// Takes `job` away from Claude, for at most `lifetime`. Another thread calls `wake` after each
    /// event.
    pub fn start(
        jobs: &Jobs,
        job: &Job,
        lifetime: Option<Duration>,
        wake: impl Fn() + Send + 'static,
    ) -> io::Result<Self> {
        #[cfg(unix)]
        {
            let (sender, events) = mpsc::channel();
            let report = move |event| {
                if sender.send(event).is_ok() {
                    wake();
                }
            };
            Ok(Self { _connection: crate::unix::follow(jobs, job, lifetime, report)?, events })
        }
        #[cfg(not(unix))]
        {
            let _ = (jobs, job, lifetime, wake);
            Err(io::ErrorKind::Unsupported.into())
        }
    }

    /// The oldest event that has not been taken, if there is one.
    pub fn next_event(&self) -> Option<Event> {
        self.events.try_recv().ok()
    }
}
