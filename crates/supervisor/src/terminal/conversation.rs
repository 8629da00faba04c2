//! What Claude's hooks and statusline have said of the conversation.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::args::{Changes, Mode};
use switch_claude::hook::{Input, Kind, Task};
use switch_claude::transcript;
use switch_machine::{Resume, Tasks};
use switch_protocol::Report;
use switch_usage::Resend;

/// What the transcript must hold before Claude may be ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum OnDisk {
    /// Nothing: as far as we know, nothing has been said.
    #[default]
    Nothing,
    /// Any message.
    Messages,
    /// The prompt that was accepted `at` this time, when the transcript had this `size`.
    Prompt { at: Timestamp, size: u64 },
    /// A reply of the model's from this time or later.
    ReplySince(Timestamp),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Conversation {
    /// Known from the moment that Claude has sent SessionStart.
    current: Option<Resume>,
    on_disk: OnDisk,
    /// How long the transcript was when this Claude opened it.
    size_at_opening: u64,
    opened_at: Timestamp,
    /// When the model was last asked, as far as a hook has said.
    asked_at: Option<Timestamp>,
    /// The turn's prompt, until it is known to have joined the conversation.
    prompt: Option<OnDisk>,
    /// The turn that has last run its Stop hooks, unless a prompt has come since.
    stopped_turn: Option<String>,
    is_compacting: bool,
    tasks: Vec<Task>,
    /// The next round of a self-paced loop is scheduled.
    is_looping: bool,
    shell_folder: Option<Utf8PathBuf>,
    report: Report,
    /// A report that came before its conversation's SessionStart. The next may be a minute away.
    early_report: Option<Report>,
    /// The model of the last request, for when the statusline has yet to run.
    asked_model: Option<String>,
    /// The models that its subagents have asked, in this Claude or an earlier one.
    agents_models: BTreeSet<String>,
    move_price: MovePrice,
    changes: Changes,
}

/// Whether a move would send anything again that staying would not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum MovePrice {
    #[default]
    Full,
    /// It has just become free, and the usage manager has not been told.
    NewlyFree,
    /// The conversation was cleared or its cache has expired, and there has been no prompt since.
    Free,
}

impl Conversation {
    /// That of the next Claude, which starts with what the user changed in this one.
    pub(super) fn successor(&self) -> Self {
        let agents_models = self.agents_models.clone();
        Self { changes: self.changes.clone(), agents_models, ..Self::default() }
    }

    pub(super) fn current(&self) -> Option<&Resume> {
        self.current.as_ref()
    }

    pub(super) fn on_disk(&self) -> OnDisk {
        self.on_disk
    }

    /// Whether anything has been said in it.
    pub(super) fn has_messages(&self) -> bool {
        self.on_disk != OnDisk::Nothing
    }

    /// Whether the model has been asked, and has not finished.
    pub(super) fn is_in_turn(&self) -> bool {
        self.asked_at.is_some()
    }

    /// How long the transcript is, if there is one.
    pub(super) fn size(&self) -> Option<u64> {
        Some(self.current.as_ref()?.transcript.metadata().ok()?.len())
    }

    /// Finds the transcript again after `/cd`, which moves it and of which no hook tells.
    pub(super) fn follow_cd(&mut self) {
        if let Some(current) = &mut self.current
            && let Some(moved) = transcript::moved(&current.transcript)
        {
            (current.transcript, self.shell_folder) = (moved, None);
        }
    }

    pub(super) fn size_at_opening(&self) -> u64 {
        self.size_at_opening
    }

    /// The time from which a failure in the transcript can be that of the last turn.
    pub(super) fn failed_since(&self) -> Timestamp {
        match self.on_disk {
            OnDisk::Prompt { at, .. } | OnDisk::ReplySince(at) => at,
            OnDisk::Nothing | OnDisk::Messages => self.opened_at,
        }
    }

    /// The subagents and background commands that are running.
    pub(super) fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub(super) fn count_tasks(&self) -> Tasks {
        let subagents = self.tasks.iter().filter(|task| task.is_subagent()).count();
        let workflows = self.tasks.iter().filter(|task| task.is_workflow()).count();
        let commands = self.tasks.len() - subagents;
        Tasks { subagents, commands, workflows, has_shell_line: false }
    }

    /// Forgets the subagents and the workflows, which we are stopping. Returns those workflows, and
    /// the commands that end with their agents.
    pub(super) fn stop_agents(&mut self) -> Vec<Task> {
        self.tasks.retain(|task| !task.is_subagent());
        self.tasks.extract_if(.., |task| task.is_workflow() || task.is_an_agents).collect()
    }

    /// Whether a compaction has begun, and nothing has shown since that it is over.
    pub(super) fn is_compacting(&self) -> bool {
        self.is_compacting
    }

    /// Whether `input` comes from a turn that has already run its Stop hooks.
    pub(super) fn is_kept_going(&self, input: &Input) -> bool {
        matches!(input.kind, Kind::PostToolBatch | Kind::Stop)
            && input.agent_id.is_none()
            && input.prompt_id.is_some()
            && input.prompt_id == self.stopped_turn
    }

    /// Claude says that nothing is running, which no hook does after the user has stopped a task.
    pub(super) fn forget_tasks(&mut self) {
        self.tasks.clear();
    }

    /// Whether the model has answered in the turn that is running.
    pub(super) fn is_between_steps(&self) -> bool {
        self.asked_at.is_some()
            && matches!(self.on_disk, OnDisk::ReplySince(_))
            && self.prompt.is_none()
    }

    pub(super) fn is_looping(&self) -> bool {
        self.is_looping
    }

    /// Where Claude's shell is.
    pub(super) fn shell_folder(&self) -> Option<&Utf8Path> {
        self.shell_folder.as_deref()
    }

    pub(super) fn report(&self) -> &Report {
        &self.report
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.report.model.as_deref().or(self.asked_model.as_deref())
    }

    pub(super) fn take_early_report(&mut self) -> Option<Report> {
        self.early_report.take()
    }

    pub(super) fn note_model(&mut self, model: String) {
        self.asked_model = Some(model);
    }

    pub(super) fn agents_models(&self) -> &BTreeSet<String> {
        &self.agents_models
    }

    pub(super) fn note_agents_model(&mut self, model: String) {
        self.agents_models.insert(model);
    }

    /// What a move would send again, if that is known.
    pub(super) fn resend(&self) -> Option<Resend> {
        let is_free = self.move_price != MovePrice::Full;
        let tokens = self.report.tokens_to_resend.or(is_free.then_some(0))?;
        Some(Resend::new(tokens, is_free))
    }

    /// Returns true once for each time that a move has become free.
    pub(super) fn take_free_moment(&mut self) -> bool {
        let is_new = self.move_price == MovePrice::NewlyFree;
        if is_new {
            self.move_price = MovePrice::Free;
        }
        is_new
    }

    pub(super) fn changes(&self) -> &Changes {
        &self.changes
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        self.changes.mode = mode;
    }

    /// Claude has opened a conversation, whose transcript is at `known` if we named that.
    pub(super) fn open(&mut self, input: &Input, known: Option<&Resume>, briefed: bool) {
        // After a resume by path, SessionStart names a transcript that does not exist.
        let named =
            Resume { id: input.session_id.clone(), transcript: input.transcript_path.clone() };
        let current = known.filter(|it| it.id == named.id).cloned().unwrap_or(named);
        let is_empty = input.is_new_conversation() && !briefed;
        self.on_disk = if is_empty { OnDisk::Nothing } else { OnDisk::Messages };
        self.opened_at = Timestamp::now();
        if input.is_clear() {
            self.agents_models.clear();
        }
        let is_cleared = is_empty && self.current.is_some();
        self.move_price = if is_cleared { MovePrice::NewlyFree } else { MovePrice::Full };
        self.report.tokens_to_resend = None;
        (self.current, self.report.context, self.asked_at) = (Some(current), None, None);
        self.size_at_opening = self.size().unwrap_or_default();
    }

    /// Takes in what any hook may tell.
    pub(super) fn hear(&mut self, input: &Input) {
        if let Some(tasks) = &input.background_tasks {
            let with_details = |task: &Task| {
                let known = self.tasks.iter().find(|it| it.id == task.id && !it.is_subagent());
                known.unwrap_or(task).clone()
            };
            self.tasks = tasks.iter().filter(|task| task.is_running()).map(with_details).collect();
        }
        // Claude lists its tasks only as a turn ends, and a move may come before that.
        self.tasks.retain(|task| task.is_subagent() || !input.tells_end_of(task));
        for task in input.started_tasks(Timestamp::now()) {
            self.tasks.retain(|known| known.id != task.id);
            self.tasks.push(task);
        }
        if let Some(id) = &input.agent_id {
            match input.kind {
                Kind::SubagentStart if self.tasks.iter().all(|task| task.id != *id) => {
                    self.tasks.push(Task::subagent(id, input.agent_type.clone()));
                }
                Kind::SubagentStop => self.tasks.retain(|task| task.id != *id),
                _ => {}
            }
            return;
        }
        if let Some(current) = self.current.as_mut().filter(|it| it.id == input.session_id)
            && input.kind != Kind::SessionStart
            && input.transcript_path != current.transcript
            && !input.transcript_path.as_str().is_empty()
        {
            (current.transcript, self.shell_folder) = (input.transcript_path.clone(), None);
        }
        match input.kind {
            Kind::Stop => self.stopped_turn.clone_from(&input.prompt_id),
            Kind::UserPromptSubmit => self.stopped_turn = None,
            _ => {}
        }
        self.is_compacting = input.kind == Kind::PreCompact;
        if let Some(mode) = &input.permission_mode {
            self.changes.mode = Mode::Reported(mode.clone());
        }
        if let Some(crons) = &input.session_crons {
            self.is_looping = crons.iter().any(|cron| cron.is_loop);
        }
        if let Some(model) = input.chosen_model() {
            self.changes.named_model = Some(model.to_owned());
        }
        if matches!(input.kind, Kind::PostToolBatch | Kind::Stop) {
            (self.shell_folder, self.prompt) = (Some(input.cwd.clone()), None);
            self.on_disk = self.asked_at.map_or(OnDisk::Messages, OnDisk::ReplySince);
            self.asked_at = (input.kind == Kind::PostToolBatch).then(Timestamp::now);
        }
    }

    /// A prompt has been accepted. One of the user's own hooks may still block it.
    pub(super) fn note_prompt(&mut self) {
        self.move_price = MovePrice::Full;
        if self.asked_at.is_none() {
            let at = *self.asked_at.insert(Timestamp::now());
            self.prompt = Some(OnDisk::Prompt { at, size: self.size().unwrap_or_default() });
        }
        if self.on_disk == OnDisk::Nothing {
            self.on_disk = OnDisk::Messages;
        }
    }

    /// The turn has got as far as a request, so its prompt has joined the conversation.
    pub(super) fn note_request(&mut self) {
        self.on_disk = self.prompt.take().unwrap_or(self.on_disk);
        // A turn from the queue, a resumed one and a shell line's run no hook as they begin.
        self.asked_at.get_or_insert_with(Timestamp::now);
        if self.on_disk == OnDisk::Nothing {
            self.on_disk = OnDisk::Messages;
        }
    }

    /// The turn is over without a reply.
    pub(super) fn note_end(&mut self) {
        (self.asked_at, self.prompt) = (None, None);
    }

    /// Takes in the statusline's news. Returns whether a reply has come since its last, unless the
    /// news is of another conversation.
    pub(super) fn take_report(&mut self, report: Report) -> Option<bool> {
        if self.current.as_ref().is_none_or(|current| current.id != report.session_id) {
            self.early_report = Some(report);
            return None;
        }
        let changed = |old: &Option<String>, new: &Option<String>| {
            new.clone().filter(|_| old.is_some() && old != new)
        };
        let changes = &mut self.changes;
        changes.model = changed(&self.report.model, &report.model).or(changes.model.take());
        changes.effort = changed(&self.report.effort, &report.effort).or(changes.effort.take());
        let was_asked = self.asked_at.is_some() || matches!(self.on_disk, OnDisk::ReplySince(_));
        let replied = report.api_time != self.report.api_time && was_asked;
        if report.is_cold && !self.report.is_cold && self.asked_at.is_none() {
            self.move_price = MovePrice::NewlyFree;
        } else if !report.is_cold && report.tokens.is_some() {
            self.move_price = MovePrice::Full;
        }
        self.report = report;
        Some(replied)
    }
}

#[test]
fn a_report_that_comes_before_its_session_start_is_taken_afterwards() {
    let report =
        Report { session_id: "a".into(), version: Some("2.1".into()), ..Report::default() };
    let mut conversation = Conversation::default();
    assert_eq!(conversation.take_report(report), None);
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "a", "transcript_path": "/a", "cwd": "/"}"#;
    conversation.open(&serde_json::from_str(start).unwrap(), None, false);
    let early = conversation.take_early_report().unwrap();
    assert_eq!(conversation.take_report(early), Some(false));
    assert_eq!(conversation.report().version.as_deref(), Some("2.1"));
}
