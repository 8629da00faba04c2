//! Locks between processes, which the system releases when their holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use camino::Utf8Path;

use crate::{create_private_dir, failed, if_present, parent, platform};

const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_LOOK: Duration = Duration::from_secs(2);
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(10);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// An exclusive lock on a sidecar file, released on drop.
///
/// The file and its dir are created if missing. Its holder may delete it.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct Lock(File);

impl Lock {
    /// Waits for the lock, for as long as a holder that is not suspended could need it.
    pub fn acquire(path: &Utf8Path) -> io::Result<Self> {
        Self::acquire_within(path, PATIENCE)
    }

    /// Waits for the lock, and fails with [`io::ErrorKind::TimedOut`] after `patience`.
    pub fn acquire_within(path: &Utf8Path, patience: Duration) -> io::Result<Self> {
        let started = Instant::now();
        loop {
            let file = open(path)?;
            match file.try_lock() {
                Ok(()) if is_deleted(&file) => {}
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                    std::thread::sleep((started.elapsed() / 16).clamp(SHORTEST_NAP, LONGEST_NAP));
                }
                Err(TryLockError::WouldBlock) => {
                    let cause =
                        "another switchctl holds it; if that one is suspended, resume or end it";
                    let cause = io::Error::new(io::ErrorKind::TimedOut, cause);
                    return Err(failed("lock", path, cause));
                }
                Err(TryLockError::Error(cause)) => return Err(failed("lock", path, cause)),
            }
        }
    }

    /// Waits for the lock for as long as its holder [shows progress](Lock::show_progress), and fails
    /// with [`io::ErrorKind::TimedOut`] once there has been none for `silence`, or once `patience`
    /// has passed.
    pub fn acquire_unless_stuck(
        path: &Utf8Path,
        silence: Duration,
        patience: Duration,
    ) -> io::Result<Self> {
        let started = Instant::now();
        // The file's creation is not to pass for progress.
        drop(open(path)?);
        loop {
            let before = Self::last_progress(path);
            match Self::acquire_within(path, silence) {
                Err(error)
                    if error.kind() == io::ErrorKind::TimedOut
                        && Self::last_progress(path) != before
                        && started.elapsed() < patience => {}
                outcome => return outcome,
            }
        }
    }

    /// Takes the lock, unless someone holds it.
    pub fn try_acquire(path: &Utf8Path) -> io::Result<Option<Self>> {
        let started = Instant::now();
        loop {
            let file = open(path)?;
            match file.try_lock() {
                Ok(()) if is_deleted(&file) => {}
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock)
                    if Self::is_held(path) || started.elapsed() > LONGEST_LOOK =>
                {
                    return Ok(None);
                }
                // Only an `is_held` was in the way.
                Err(TryLockError::WouldBlock) => std::thread::yield_now(),
                Err(TryLockError::Error(cause)) => return Err(failed("lock", path, cause)),
            }
        }
    }

    /// Shows others that the holder is still at work.
    pub fn show_progress(&self) {
        // If this fails, they take the holder for stuck, which they are ready for.
        let _ = self.0.set_modified(SystemTime::now());
    }

    /// Does `work`, which must have a deadline of its own, and shows progress for as long as this
    /// process is not suspended.
    pub fn showing_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|threads| {
            let (_at_work, ended) = mpsc::channel::<()>();
            threads.spawn(move || {
                while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.show_progress();
                }
            });
            work()
        })
    }

    /// When a holder last called [`Lock::show_progress`], or else when the file was created.
    pub fn last_progress(path: &Utf8Path) -> Option<SystemTime> {
        fs_err::metadata(path).and_then(|file| file.modified()).ok()
    }

    /// Whether someone holds the lock now. This creates nothing.
    pub fn is_held(path: &Utf8Path) -> bool {
        // A shared lock, so that two who only look do not see each other.
        File::open(path).is_ok_and(|file| {
            matches!(Self(file).0.try_lock_shared(), Err(TryLockError::WouldBlock))
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, not yet started, shares the file.
        let _ = self.0.unlock();
    }
}

fn open(path: &Utf8Path) -> io::Result<File> {
    let open = || {
        let file = platform::private_file().read(true).write(true).create(true).open(path);
        file.map_err(|cause| failed("open", path, cause))
    };
    if_present(open())?.map_or_else(|| create_private_dir(parent(path)).and_then(|()| open()), Ok)
}

/// A lock on a file that was deleted while we waited would exclude nobody.
fn is_deleted(file: &File) -> bool {
    platform::link_count(file).is_ok_and(|links| links == 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_lock_excludes_others_until_dropped() {
        let (_guard, dir) = scratch();
        let path = dir.join("new/lock");
        assert!(!Lock::is_held(&path) && !dir.join("new").exists());
        let lock = Lock::acquire(&path).unwrap();
        assert!(Lock::is_held(&path));
        assert!(Lock::try_acquire(&path).unwrap().is_none());
        let refused = Lock::acquire_within(&path, Duration::ZERO).unwrap_err();
        assert_eq!(refused.kind(), io::ErrorKind::TimedOut);
        assert!(refused.to_string().contains("suspended"), "{refused}");
        drop(lock);
        assert!(Lock::try_acquire(&path).unwrap().is_some());
    }

    #[test]
    fn looking_at_a_lock_is_not_holding_it() {
        let (_guard, dir) = scratch();
        let path = dir.join("lock");
        drop(Lock::acquire(&path).unwrap());
        let looker = File::open(&path).unwrap();
        looker.lock_shared().unwrap();
        assert!(!Lock::is_held(&path));
        std::thread::scope(|threads| {
            let taker = threads.spawn(|| Lock::try_acquire(&path).unwrap());
            drop(looker);
            assert!(taker.join().unwrap().is_some());
        });
    }
}
