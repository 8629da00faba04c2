//! When a launcher next asks for every account's usage.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use switch_registry::{Config, StateDir};

use super::{is_due, keep_newest, ledger};
use crate::context::LaunchContext;

/// Claude's start has the computer to itself before anything is polled.
const FIRST: Duration = Duration::from_secs(20);

/// Its times count from the launcher's start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Poll {
    At(Duration),
    Running,
    Off,
}

impl Poll {
    pub(crate) const NEW: Self = Self::At(FIRST);

    /// What follows a poll which said that the `next` is due then.
    pub(crate) fn after(next: Option<Timestamp>, now: Duration) -> Self {
        let wait = |at| Timestamp::now().duration_until(at).try_into().unwrap_or_default();
        let (least, most) = (Duration::from_secs(1), Duration::from_secs(3600));
        next.map_or(Self::Off, |next| Self::At(now + Duration::clamp(wait(next), least, most)))
    }

    pub(crate) fn wake_at(self) -> Option<Duration> {
        if let Self::At(at) = self { Some(at) } else { None }
    }

    /// Begins again if polling has been turned on.
    pub(crate) fn follow(&mut self, config: &Config, now: Duration) {
        if *self == Self::Off && config.usage.poll {
            *self = Self::At(now + FIRST);
        }
    }

    /// Polls on a thread if it is time to. `done` is told when the next poll is due.
    pub(crate) fn run_when_due(
        &mut self,
        context: &Arc<LaunchContext>,
        now: Duration,
        done: impl FnOnce(Option<Timestamp>) + Send + 'static,
    ) {
        if self.wake_at().is_some_and(|at| at <= now) {
            *self = Self::Running;
            let context = Arc::clone(context);
            std::thread::spawn(move || {
                prune_conversations(&context.state);
                // The next poll tries again, and `list` says what is wrong.
                let _ = switch_report::count_billed(&context.state);
                done(switch_logins::poll::poll_due(&context.state, &context.env, Timestamp::now()));
                ledger::update_when_due(&context);
            });
        }
    }
}

/// Bounds the cache of which account each conversation used, at most once a day.
fn prune_conversations(state: &StateDir) {
    const KEPT: usize = 20_000;
    const DAY: Duration = Duration::from_secs(86_400);
    if is_due(&state.conversations().join(".pruned"), DAY) {
        keep_newest(&state.conversations(), "", KEPT);
    }
}
