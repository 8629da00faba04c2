//! What the host knows of one child in the terminal. It is dropped when that child exits.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::session::{Session, Status};
use switch_machine::{Activity, InputBox, Move, Start};
use switch_protocol::Call;
use switch_terminal::Child;

use super::briefs::Delivery;
use super::conversation::Conversation;
use super::menu::LimitMenu;
use super::module::Module;
use super::typed::Typed;

#[derive(Default)]
pub(super) struct RunningClaude {
    /// Counts the children of this launcher.
    pub(super) number: u64,
    pub(super) child: Option<Child>,
    /// The only Claude that we listen to. A wrapper script may stand between it and the child.
    pub(super) pid: Option<u32>,
    /// What it last said of itself.
    pub(super) session: Option<Session>,
    /// The start that it came from, until it is up. The first Claude has none.
    pub(super) start: Option<Box<Start>>,
    /// The move that it is being ended for.
    pub(super) leaving: Option<Box<Move>>,
    pub(super) conversation: Conversation,
    pub(super) module: Module,
    pub(super) typed: Typed,
    pub(super) menu: LimitMenu,
    /// What the machine was last told of the input box.
    pub(super) input: InputBox,
    /// The prompt that we submitted, until Claude has taken it.
    pub(super) submitted: Option<String>,
    /// The brief that the next `/clear` is to get.
    pub(super) delivery: Option<Delivery>,
    /// The statuslines that wait for the record with their news taken in.
    pub(super) reports: Vec<Call>,
    /// What is in front of its title, if it is a Claude.
    pub(super) title: Option<String>,
}

impl RunningClaude {
    /// Reads what Claude says of itself in the config dir `dir`.
    pub(super) fn look(&mut self, dir: &Utf8Path) {
        let pid = self.pid.or(self.child.as_ref().map(Child::pid));
        self.session = pid.and_then(|pid| Session::of(dir, pid));
    }

    pub(super) fn activity(&self) -> Activity {
        let Some(session) = &self.session else { return Activity::Starting };
        match session.status {
            // With its conversation sent to the background, Claude shows a list of agents.
            _ if session.parked_job_id.is_some() => Activity::Asking,
            _ if self.delivery.as_ref().is_some_and(Delivery::is_under_way) => Activity::Starting,
            Status::Idle => Activity::Idle,
            Status::Shell => Activity::RunningCommand,
            Status::Busy => Activity::Busy,
            Status::Waiting => Activity::Asking,
            Status::Unknown => Activity::Starting,
        }
    }

    /// Where Claude is working.
    pub(super) fn folder(&self) -> Option<Utf8PathBuf> {
        self.session.as_ref()?.cwd.clone()
    }

    /// When the host has to look at it again, apart from the machine's own times.
    pub(super) fn wake_at(&self, now: Duration) -> Option<Duration> {
        self.menu.wake_at(now).into_iter().chain(self.module.wake_at(now)).min()
    }
}
