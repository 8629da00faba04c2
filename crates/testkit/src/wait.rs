//! Waiting, with one deadline for everything.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long any one wait may take. Only a failing test gets there, so it allows for a machine that
/// is badly overloaded.
pub const DEADLINE: Duration = Duration::from_secs(90);

/// Polls until `holds`, for what announces itself in no other way, such as a file appearing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        thread::sleep(
            (start.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)),
        );
    }
}

/// A value whose changes can be waited for. It outlives a panic, so that clean-up still runs.
#[derive(Debug, Default)]
pub(crate) struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self { value: Mutex::new(value), changed: Condvar::new() }
    }

    pub(crate) fn get(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.get());
        self.changed.notify_all();
        result
    }

    /// The first answer that `probe` gives within `limit`.
    pub(crate) fn wait<R>(
        &self,
        limit: Duration,
        mut probe: impl FnMut(&mut T) -> Option<R>,
    ) -> Option<R> {
        let mut found = None;
        drop(self.changed.wait_timeout_while(self.get(), limit, |value| {
            found = probe(value);
            found.is_none()
        }));
        found
    }
}
