//! What we know of the conversation, from its hooks and its statusline.

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::args::{Changes, Mode};
use switch_claude::hook::{Input, Kind, Task};
use switch_claude::session::Status;
use switch_protocol::Report;

use super::{OnDisk, Resume, World};

/// Claude still says `idle` for a moment after it has taken a prompt.
const SLOW_TO_SAY_BUSY: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Turn {
    #[default]
    None,
    /// With the time of its last hook.
    Running { heard: Duration },
    /// It failed with a 429, and the transcript is yet to say of which kind.
    Failing,
}

#[derive(Debug, Default)]
pub(super) struct Conversation {
    /// Known from the moment that this Claude has sent SessionStart.
    pub(super) current: Option<Resume>,
    pub(super) on_disk: OnDisk,
    pub(super) turn: Turn,
    pub(super) turn_began: Timestamp,
    /// The subagents and background commands that are running.
    pub(super) tasks: Vec<Task>,
    pub(super) report: Report,
    pub(super) changes: Changes,
}

impl Conversation {
    pub(super) fn in_turn(&self) -> bool {
        self.turn != Turn::None
    }

    /// Its Claude is gone. What the user changed in it goes on to the next.
    pub(super) fn lose_claude(&mut self) {
        *self = Self { changes: std::mem::take(&mut self.changes), ..Self::default() };
    }

    /// Takes in what any hook may tell.
    pub(super) fn hear(&mut self, input: &Input, world: &World<'_>) {
        if let Some(tasks) = &input.background_tasks {
            self.tasks = tasks.iter().filter(|task| task.status == "running").cloned().collect();
        }
        if let Some(id) = &input.agent_id {
            return self.hear_subagent(id, input);
        }
        let same = self.current.as_ref().is_some_and(|current| current.id == input.session_id);
        if input.kind == Kind::SessionStart && !same {
            let new = matches!(input.source.as_deref(), Some("startup" | "clear"));
            self.on_disk = if new { OnDisk::Nothing } else { OnDisk::Messages };
            self.turn = Turn::None;
            self.report.context = None;
        }
        // After a resume by path, SessionStart names a transcript that does not exist.
        if !(input.kind == Kind::SessionStart && same) {
            self.current = Some(Resume {
                id: input.session_id.clone(),
                transcript: input.transcript_path.clone(),
            });
        }
        if let Some(mode) = &input.permission_mode {
            self.changes.mode = Mode::Reported(mode.clone());
        }
        if let Turn::Running { heard } = &mut self.turn {
            *heard = world.now;
        }
    }

    fn hear_subagent(&mut self, id: &str, input: &Input) {
        match input.kind {
            Kind::SubagentStart if self.tasks.iter().all(|task| task.id != id) => {
                self.tasks.push(Task {
                    id: id.to_owned(),
                    kind: "subagent".to_owned(),
                    agent_type: input.agent_type.clone(),
                    ..Task::default()
                })
            }
            Kind::SubagentStop => self.tasks.retain(|task| task.id != id),
            _ => {}
        }
    }

    pub(super) fn begin_turn(&mut self, world: &World<'_>) {
        self.turn = Turn::Running { heard: world.now };
        self.turn_began = world.clock;
        self.on_disk = OnDisk::Messages;
    }

    /// Takes in the statusline's news, and says whether a reply has come since its last.
    pub(super) fn take_report(&mut self, report: Report) -> bool {
        if self.current.as_ref().is_none_or(|current| current.id != report.session_id) {
            return false;
        }
        let changed = |old: &Option<String>, new: &Option<String>| {
            new.clone().filter(|_| old.is_some() && old != new)
        };
        self.changes.model =
            changed(&self.report.model, &report.model).or(self.changes.model.take());
        self.changes.effort =
            changed(&self.report.effort, &report.effort).or(self.changes.effort.take());
        let replied =
            report.api_time != self.report.api_time && self.turn_began != Timestamp::default();
        self.report = report;
        replied
    }

    /// Catches up with what fires no hook. Says whether a turn has been interrupted.
    pub(super) fn observe(&mut self, world: &World<'_>) -> bool {
        let at_prompt = matches!(world.status, Status::Idle | Status::Shell);
        let interrupted = at_prompt
            && matches!(self.turn, Turn::Running { heard } if world.now >= heard + SLOW_TO_SAY_BUSY);
        if interrupted {
            self.turn = Turn::None;
        }
        if world.status == Status::Idle && !self.in_turn() {
            self.tasks.clear();
        }
        interrupted
    }
}
