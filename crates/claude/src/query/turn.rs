//! One query at a time for each account, so that no two refresh its token at once.
//!
//! The turn belongs to the running Claude, whose pid is on record, and not to the process that
//! started it. That one may be suspended or killed while its Claude goes on to the end.

use std::io;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use switch_files::Lock;

/// The lock is held only while a Claude is being started.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// The record of a running query, which is removed on drop.
pub(super) struct Turn {
    lock: Utf8PathBuf,
    record: String,
    /// The lock itself, if the record could not be written.
    held: Option<Lock>,
}

impl Turn {
    /// Starts `command` once no other query under `lock` runs, waiting no longer than `patience`.
    pub(super) fn spawn(
        lock: &Utf8Path,
        command: &mut Command,
        patience: Duration,
    ) -> io::Result<(Self, Child)> {
        let (path, started) = (record_path(lock), Instant::now());
        loop {
            let held = Lock::acquire_within(lock, LOCK_PATIENCE)?;
            let Some(pid) = running(&path) else {
                let child = command.spawn()?;
                let since = switch_process::start_time(child.id()).unwrap_or_default();
                let record = format!("{} {since}", child.id());
                let is_recorded = switch_files::write_cache(&path, record.as_bytes()).is_ok();
                let held = (!is_recorded).then_some(held);
                return Ok((Self { lock: lock.to_owned(), record, held }, child));
            };
            drop(held);
            let (state, patience) = match switch_process::is_stopped(pid) {
                true => ("suspended", LOCK_PATIENCE),
                false => ("still running", patience),
            };
            if started.elapsed() >= patience {
                let cause = format!("an earlier question to Claude (pid {pid}) is {state}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let path = record_path(&self.lock);
        let held = self.held.take().or_else(|| Lock::try_acquire(&self.lock).ok()?);
        // A record that stays behind names a process that has ended, and holds up nobody.
        if held.is_some() && fs_err::read_to_string(&path).is_ok_and(|it| it == self.record) {
            let _ = fs_err::remove_file(path);
        }
    }
}

fn record_path(lock: &Utf8Path) -> Utf8PathBuf {
    lock.with_extension("running")
}

/// The process on record at `path`, unless it has ended.
fn running(path: &Utf8Path) -> Option<u32> {
    let record = fs_err::read_to_string(path).ok()?;
    let (pid, since) = record.split_once(' ')?;
    let pid = pid.parse().ok()?;
    (since.parse::<u64>().ok()? == switch_process::start_time(pid)?).then_some(pid)
}
