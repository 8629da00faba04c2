//! The keys on their way from the terminal's thread to the loop, and the hold on them.
//!
//! Waking the loop would delay each key's echo. So keys are only noted, and the loop takes them
//! before it does anything else.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use switch_terminal::Key;

/// While the user types on, the loop is woken at most this often.
const WAKE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) fn stops_a_turn(key: &Key) -> bool {
    matches!(key, Key::Escape | Key::Ctrl('c'))
}

/// Whether `key` may empty the input box.
pub(super) fn may_erase(key: &Key) -> bool {
    matches!(key, Key::Escape | Key::Ctrl(_))
}

#[derive(Default)]
struct Shared {
    keys: Vec<Key>,
    last_at: Duration,
    woken_at: Option<Duration>,
    count: u64,
    /// The loop waits for `count` to reach this.
    awaited: u64,
}

/// The terminal's end.
#[derive(Clone)]
pub(super) struct Recorder {
    shared: Arc<Mutex<Shared>>,
    started: Instant,
}

impl Recorder {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a key that is about to go to Claude. Returns true if the loop is to be woken.
    pub(super) fn record(&self, key: Key) -> bool {
        let (mut shared, now) = (self.lock(), self.started.elapsed());
        shared.keys.push(key);
        (shared.last_at, shared.count) = (now, shared.count + 1);
        let wake = shared.count == shared.awaited
            || shared.woken_at.is_none_or(|at| now >= at + WAKE_INTERVAL);
        if wake {
            shared.woken_at = Some(now);
        }
        wake
    }
}

/// The loop's end.
pub(super) struct Keyboard {
    recorder: Recorder,
    taken: u64,
    machines_hold: Hold,
    /// The terminal is holding keys, for the machine or for the host itself.
    pub(super) is_held: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    None,
    /// To be confirmed once this many keys have been taken.
    Pending(u64),
    Confirmed,
}

impl Keyboard {
    pub(super) fn new(started: Instant) -> Self {
        let recorder = Recorder { shared: Arc::default(), started };
        Self { recorder, taken: 0, machines_hold: Hold::None, is_held: false }
    }

    pub(super) fn recorder(&self) -> Recorder {
        self.recorder.clone()
    }

    /// The keys since the last call and the time of the last, if there are any.
    pub(super) fn take(&mut self) -> Option<(Vec<Key>, Duration)> {
        let mut shared = self.recorder.lock();
        self.taken = shared.count;
        (!shared.keys.is_empty()).then(|| (std::mem::take(&mut shared.keys), shared.last_at))
    }

    /// The machine's hold has begun, after Claude was sent `count` keys.
    pub(super) fn hold_after(&mut self, count: u64) {
        self.recorder.lock().awaited = count;
        (self.machines_hold, self.is_held) = (Hold::Pending(count), true);
    }

    /// Returns true once, when every key from before the machine's hold has been taken.
    pub(super) fn confirm_hold(&mut self) -> bool {
        let is_due = matches!(self.machines_hold, Hold::Pending(count) if self.taken >= count);
        if is_due {
            self.machines_hold = Hold::Confirmed;
        }
        is_due
    }

    pub(super) fn end_hold(&mut self) {
        self.machines_hold = Hold::None;
    }

    pub(super) fn is_held_by_machine(&self) -> bool {
        self.machines_hold != Hold::None
    }
}
