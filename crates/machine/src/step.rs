//! One step of the machine: what it can see, and what it has decided so far.

use std::ops::Deref;
use std::time::Duration;

use crate::command::Command;
use crate::notice::Notice;
use crate::observation::Snapshot;
use crate::values::JobId;

/// What the machine makes of one observation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// What to do, in order.
    pub commands: Vec<Command>,
    /// What to make known.
    pub notices: Vec<Notice>,
    /// When to send a tick, in place of any earlier time. There is none while nothing is awaited.
    pub wake_at: Option<Duration>,
}

/// What outlasts a step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counters {
    jobs: u64,
    /// When something last happened, other than time passing.
    last_event: Duration,
}

/// Collects the output of one step. It dereferences to the snapshot.
pub(crate) struct Step<'a> {
    snapshot: &'a Snapshot<'a>,
    counters: Counters,
    output: Output,
}

impl<'a> Deref for Step<'a> {
    type Target = Snapshot<'a>;

    fn deref(&self) -> &Self::Target {
        self.snapshot
    }
}

impl<'a> Step<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot<'a>, mut counters: Counters, is_tick: bool) -> Self {
        if !is_tick {
            counters.last_event = snapshot.now;
        }
        Self { snapshot, counters, output: Output::default() }
    }

    pub(crate) fn finish(self) -> (Output, Counters) {
        (self.output, self.counters)
    }

    pub(crate) fn command(&mut self, command: Command) {
        self.output.commands.push(command);
    }

    pub(crate) fn notice(&mut self, notice: Notice) {
        self.output.notices.push(notice);
    }

    /// Asks for the job that `command` describes, and returns the id that its result will have.
    pub(crate) fn job(&mut self, command: impl FnOnce(JobId) -> Command) -> JobId {
        self.counters.jobs += 1;
        let job = JobId(self.counters.jobs);
        self.command(command(job));
        job
    }

    pub(crate) fn wake_at(&mut self, at: Duration) {
        self.output.wake_at = Some(self.output.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    /// Whether the time `at` has come. If it has not, a tick is asked for.
    pub(crate) fn has_come(&mut self, at: Duration) -> bool {
        if self.now < at {
            self.wake_at(at);
        }
        self.now >= at
    }

    /// Asks for a tick, to see a change that nothing announces: soon after an event, seldom later.
    pub(crate) fn look_again(&mut self) {
        let quiet = self.now.saturating_sub(self.counters.last_event);
        self.wake_at(
            self.now + (quiet / 2).clamp(Duration::from_millis(25), Duration::from_secs(5)),
        );
    }
}
