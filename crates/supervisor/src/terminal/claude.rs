//! What the host knows of one child in the terminal. It is dropped when that child exits.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::hook::Kind;
use switch_claude::session::{Session, Status};
use switch_machine::{Activity, InputBox, Move, RequestId, Start, Tasks};
use switch_protocol::{Link, Origin, Request};
use switch_terminal::Child;

use super::chord::Chord;
use super::conversation::Conversation;
use super::delivery::Delivery;
use super::route::Route;
use crate::jobs::limit::Failure;

#[derive(Default)]
pub(super) struct Supervised {
    pub(super) child: Option<Child>,
    /// The only Claude that we listen to. A wrapper script may stand between it and the child.
    pub(super) pid: Option<u32>,
    /// What it last said of itself.
    session: Option<Session>,
    /// Where it last said that it was working.
    folder: Option<Utf8PathBuf>,
    pub(super) life: Life,
    pub(super) conversation: Conversation,
    pub(super) route: Route,
    pub(super) link: Option<Link>,
    pub(super) started_at: jiff::Timestamp,
    /// It was started to go on with a turn, and submits that turn's prompt as if the user had.
    pub(super) owes_a_request: bool,
    /// It was told of the mod.
    pub(super) expects_mod: bool,
    /// What the machine was last told.
    pub(super) reported: (InputBox, Tasks),
    /// The hooks that wait for the machine, each with its prompt if it has one.
    pub(super) hooks: Vec<(RequestId, Option<String>)>,
    /// The prompt that we submitted, until Claude has taken it.
    pub(super) submitted: Option<String>,
    /// The turn that is running was begun by our request for a brief.
    pub(super) writes_brief: bool,
    /// A Stop hook has kept one of its turns going.
    pub(super) was_kept_going: bool,
    /// The brief that the next `/clear` is to get.
    pub(super) delivery: Option<Delivery>,
    /// The subagents whose compactions wait at one of those hooks.
    pub(super) compacting: Vec<(RequestId, String)>,
    /// When it last compacted the conversation.
    pub(super) compacted_at: Option<std::time::Duration>,
    /// The account's figures left no room even before the last request.
    pub(super) was_spent: bool,
    /// The last failed request.
    pub(super) failure: Option<Failure>,
    /// What is in front of its title, if it is a Claude.
    pub(super) title: Option<String>,
    /// The marks that its statusline was last drawn with.
    pub(super) marks: Option<Vec<String>>,
    pub(super) chord: Chord,
    /// The picker is open, and has the keyboard.
    pub(super) is_picking: bool,
}

#[derive(Default)]
pub(super) enum Life {
    /// The first Claude of the run, or any that is up.
    #[default]
    Running,
    /// It came from this start, and is not up yet.
    Arriving(Box<Start>),
    /// It is being ended for this move.
    Leaving(Box<Move>),
}

impl Supervised {
    /// The next child, which starts with what the user changed in this one.
    pub(super) fn successor(&self) -> Self {
        Self { conversation: self.conversation.successor(), ..Self::default() }
    }

    /// Reads what Claude says of itself in the config dir `dir`.
    pub(super) fn look(&mut self, dir: &Utf8Path) {
        let pid = self.pid.or(self.child.as_ref().map(Child::pid));
        self.session = pid.and_then(|pid| Session::of(dir, pid));
        if let Some(session) = &self.session {
            self.folder.clone_from(&session.cwd);
        }
    }

    /// Whether it has its conversation, and is going to keep it for now.
    pub(super) fn is_up(&self) -> bool {
        self.conversation.current().is_some() && matches!(self.life, Life::Running)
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
        self.folder.clone()
    }

    pub(super) fn tasks(&self) -> Tasks {
        let has_shell_line = self.route.with_mod().is_some_and(|it| it.has_shell_line());
        Tasks { has_shell_line, ..self.conversation.count_tasks() }
    }

    /// Why `origin` is not this Claude, if it is not. Every process below our Claude has our pid in
    /// its environment, other Claudes included.
    pub(super) fn objection(&mut self, origin: Origin, request: &Request) -> Option<&'static str> {
        if !origin.attended {
            return Some(switch_protocol::words::IN_THE_BACKGROUND);
        }
        // On Windows a Claude that relaunches itself, as for `/tui`, has a new pid. Its mod says
        // hello once the old one has gone, and it resumes the same conversation.
        let has_relaunched = match request {
            Request::Link { .. } => self.link.is_none(),
            Request::Hook { input, .. }
                if input.kind == Kind::SessionStart && input.is_resume() =>
            {
                self.conversation.current().is_some_and(|it| it.id == input.session_id)
            }
            _ => false,
        };
        let is_below_us = |child: &Child| switch_process::is_within(origin.claude_pid, child.pid());
        if self.pid != Some(origin.claude_pid)
            && (self.pid.is_none() || has_relaunched)
            && self.child.as_ref().is_some_and(is_below_us)
        {
            self.pid = Some(origin.claude_pid);
        }
        (self.pid != Some(origin.claude_pid)).then_some(switch_protocol::words::ANOTHER_CLAUDE)
    }
}
