//! One Claude of a background session, as its session file and its transcript show it.

use std::time::Duration;

use camino::Utf8Path;
use jiff::Timestamp;
use switch_claude::session::{Session, Status};
use switch_claude::transcript::{self, Ending};
use switch_machine::{Activity, RequestId};

use super::Services;
use crate::checkpoints::{Checkpoints, Whose};

/// Claude writes the end of a turn into its transcript within this time of coming to rest.
const ENDING_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Followed {
    pub(super) checkpoints: Checkpoints,
    /// What it last said of itself.
    session: Session,
    has_ended: bool,
    /// It has come to rest, and until this time at most we wait to read how its turn ended.
    ending_due_by: Option<Duration>,
    /// The size of the transcript when it was last read.
    read_size: u64,
    /// The time of the last ending that has been taken.
    last_ending: Timestamp,
    /// We have stopped its turn, so the ending that follows is not news.
    is_turn_stopped: bool,
}

impl Followed {
    pub(super) fn new(session: Session) -> Self {
        Self {
            checkpoints: Checkpoints::default(),
            has_ended: false,
            ending_due_by: None,
            read_size: 0,
            last_ending: session.started_at(),
            is_turn_stopped: false,
            session,
        }
    }

    pub(super) fn session(&self) -> &Session {
        &self.session
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub(super) fn is_attached(&self) -> bool {
        !self.has_ended && self.session.is_attached()
    }

    pub(super) fn is_turn_stopped(&self) -> bool {
        self.is_turn_stopped
    }

    pub(super) fn last_ending(&self) -> Timestamp {
        self.last_ending
    }

    /// Lets the request that waits as `id` go.
    pub(super) fn proceed(&mut self, id: RequestId, services: &mut Services) {
        if self.checkpoints.proceed(id, services) == Some(Whose::Turn) {
            self.is_turn_stopped = false;
            self.ending_due_by = Some(services.now() + ENDING_TIMEOUT);
        }
    }

    /// Keeps the request that waits as `id` from going.
    pub(super) fn stop(&mut self, id: RequestId, services: &mut Services) {
        if self.checkpoints.stop(id, services) == Some(Whose::Turn) {
            self.is_turn_stopped = true;
            self.ending_due_by = Some(services.now() + ENDING_TIMEOUT);
        }
    }

    /// Reads what it says of itself on the config dir `dir`.
    pub(super) fn look(&mut self, dir: &Utf8Path, now: Duration) {
        self.has_ended = self.has_ended || !self.session.is_live();
        let was_at_rest = self.is_at_rest();
        if let Some(session) = Session::of(dir, self.session.pid).filter(|_| !self.has_ended) {
            self.session = session;
        }
        if self.is_at_rest() && !was_at_rest {
            self.ending_due_by = Some(now + ENDING_TIMEOUT);
        }
        self.ending_due_by.take_if(|due| now >= *due);
    }

    fn is_at_rest(&self) -> bool {
        matches!(self.session.status, Status::Idle | Status::Shell)
    }

    pub(super) fn activity(&self) -> Activity {
        match self.session.status {
            _ if self.has_ended => Activity::Idle,
            Status::Unknown => Activity::Starting,
            Status::Waiting => Activity::Asking,
            Status::Busy => Activity::Busy,
            _ if self.ending_due_by.is_some() => Activity::Busy,
            Status::Idle => Activity::Idle,
            Status::Shell => Activity::RunningCommand,
        }
    }

    /// How a turn has ended since the last call, if one has. Only a job that has been moved has our
    /// hooks for that, so the transcript at `path` is asked.
    pub(super) fn take_ending(&mut self, path: &Utf8Path) -> Option<Ending> {
        let size = path.metadata().ok()?.len();
        if !self.is_at_rest() || size == std::mem::replace(&mut self.read_size, size) {
            return None;
        }
        let (ending, at) = transcript::last_answer(path).ok()??;
        self.last_ending = at.filter(|&at| at > self.last_ending)?;
        // The reply before a tool is not the turn's last, which may be yet to be written.
        let is_last = || matches!(transcript::ending(path), Ok(Some((Ending::Reply, _))));
        if self.is_turn_stopped || (ending == Ending::Reply && !is_last()) {
            return None;
        }
        self.ending_due_by = None;
        Some(ending)
    }
}
