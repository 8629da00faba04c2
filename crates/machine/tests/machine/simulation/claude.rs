//! What Claude really does, and what a host hears of it.

use std::time::Duration;

use switch_machine::{Activity, Checkpoint, GoOn, Line, Observation, RequestId, Source, Tasks};

use super::{Due, InputAccess, Simulation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Process {
    #[default]
    Starting,
    Up,
    Ending,
    SigningIn,
    /// The host has exited too.
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialog {
    /// A tool waits for the user's permission.
    Permission,
    /// The user has opened it.
    Settings,
    LimitMenu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Requesting,
    RunningTools,
    AtCheckpoint,
}

/// The conversation's turn, or a background subagent's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Worker {
    pub(super) stage: Stage,
    tools_left: u8,
    /// The user has asked for its next request.
    pub(super) attended: bool,
    pub(super) writes_brief: bool,
    id: u64,
    /// The checkpoint of the tool that it is running, or is about to.
    pub(super) tool: Option<RequestId>,
}

#[derive(Debug, Default)]
pub(super) struct Claude {
    pub(super) process: Process,
    /// The turn, then the subagent.
    pub(super) workers: [Option<Worker>; 2],
    pub(super) waiting: Vec<(RequestId, Checkpoint, Duration)>,
    pub(super) dialog: Option<Dialog>,
    pub(super) has_draft: bool,
    pub(super) has_command: bool,
    pub(super) has_messages: bool,
    pub(super) looks_for_a_turn: bool,
    /// How many tool steps the next turn takes.
    pub(super) next_tools: u8,
    pub(super) blocks_next_prompt: bool,
    pub(super) fails_next_request: bool,
    pub(super) limit_opens_menu: bool,
    pub(super) was_asked_for_brief: bool,
    /// The last failure was at a limit, and the turn has finished no tool since.
    pub(super) failed_at_limit: bool,
    /// It has asked for a permission in this step.
    pub(super) has_asked: bool,
    pub(super) reported: Activity,
}

impl Claude {
    pub(super) fn turn(&self) -> Option<Worker> {
        self.workers[0]
    }

    pub(super) fn has_subagent(&self) -> bool {
        self.workers[1].is_some()
    }

    pub(super) fn activity(&self) -> Activity {
        match self.process {
            Process::Starting | Process::SigningIn | Process::Gone => Activity::Starting,
            _ if self.dialog.is_some() => Activity::Asking,
            _ if self.turn().is_some() || self.has_subagent() => Activity::Busy,
            _ if self.looks_for_a_turn => Activity::Busy,
            _ if self.has_command => Activity::RunningCommand,
            _ => Activity::Idle,
        }
    }
}

impl Simulation {
    pub(crate) fn is_in_a_turn(&self) -> bool {
        self.claude.turn().is_some()
    }

    pub(super) fn come_up(&mut self) {
        if self.accounts.truth[self.on].cannot_resume {
            self.reached.insert("a failed resume");
            return self.exit(1, false);
        }
        self.claude.process = Process::Up;
        let start = self.start.clone();
        self.claude.has_messages = start.as_ref().is_some_and(|it| it.planned.resume.is_some());
        self.observe(Observation::Ready { has_messages: self.claude.has_messages });
        self.report_input();
        let Some(start) = start else { return };
        let attended = start.planned.cause.is_by_hand();
        match start.go_on {
            Some(GoOn::ResumeTurn) if self.finds_the_turn => self.begin_work(false, attended, 0),
            Some(GoOn::ResumeTurn) => {
                self.claude.looks_for_a_turn = true;
                self.after(Duration::from_secs(1), Due::StopsLooking);
            }
            Some(GoOn::Prompt(_)) => self.within(200, Due::Prompt(Source::User)),
            None => {}
        }
    }

    pub(super) fn exit(&mut self, code: i32, interrupted: bool) {
        self.agenda.retain(|(_, due)| matches!(due, Due::HoldBegins) || super::host::outlives(due));
        self.note_exit();
        self.claude = Claude { has_messages: self.claude.has_messages, ..Claude::default() };
        self.keyboard.forget_claude();
        self.tell(Observation::Exited { code, interrupted });
    }

    pub(super) fn prompt(&mut self, source: Source) {
        if self.claude.process != Process::Up {
            return;
        }
        if source == Source::User {
            self.keyboard.confirm_prompt();
        }
        if std::mem::take(&mut self.claude.blocks_next_prompt) {
            self.reached.insert("a blocked prompt");
            self.claude.was_asked_for_brief = false;
            self.ledger.excuse();
            self.report_input();
            return self.observe(Observation::PromptBlocked { source });
        }
        self.report_input();
        let turn = Some((self.last_id + 1).to_string());
        self.reach(Checkpoint::BeforeTurn { source, turn });
    }

    pub(super) fn take_line(&mut self, line: Line) {
        match line {
            Line::BriefRequest(_) | Line::CarryOn(_) => {
                self.claude.was_asked_for_brief = matches!(line, Line::BriefRequest(_));
                self.prompt(Source::Submitted);
            }
            // A command waits in Claude's queue until the turn is over.
            Line::Clear(_) if self.claude.turn().is_some() => {
                self.after(Duration::from_secs(1), Due::Line(line));
            }
            Line::Clear(_) => self.clear(true),
            Line::Colour(_) => self.observe(Observation::LineTaken),
        }
    }

    pub(super) fn clear(&mut self, briefed: bool) {
        self.claude.has_messages = briefed;
        self.observe(Observation::ConversationChanged { has_messages: briefed, briefed });
    }

    fn reach(&mut self, checkpoint: Checkpoint) {
        let id = self.next_id();
        self.claude.waiting.push((id, checkpoint.clone(), self.now));
        self.observe(Observation::Reached { id, checkpoint });
    }

    fn set_stage(&mut self, subagent: bool, stage: Stage) {
        self.claude.workers[usize::from(subagent)].as_mut().unwrap().stage = stage;
    }

    pub(super) fn begin_work(&mut self, subagent: bool, attended: bool, id: u64) {
        let writes_brief = !subagent && std::mem::take(&mut self.claude.was_asked_for_brief);
        let tools_left = if writes_brief { 0 } else { std::mem::take(&mut self.claude.next_tools) };
        let worker = Worker {
            stage: Stage::AtCheckpoint,
            tools_left,
            attended,
            writes_brief,
            id,
            tool: None,
        };
        self.claude.workers[usize::from(subagent)] = Some(worker);
        self.claude.has_messages = true;
        self.next_request(subagent);
    }

    fn next_request(&mut self, subagent: bool) {
        if self.host.holds_requests {
            self.within(20, Due::StageEnds { subagent });
        } else {
            self.send_request(subagent);
        }
    }

    fn send_request(&mut self, subagent: bool) {
        let worker = self.claude.workers[usize::from(subagent)].as_mut().unwrap();
        worker.stage = Stage::Requesting;
        let attended = std::mem::take(&mut worker.attended);
        self.judge_request(attended);
        self.after(Duration::from_secs(1), Due::StageEnds { subagent });
    }

    /// Lets Claude go on from a checkpoint.
    pub(super) fn proceed(&mut self, id: RequestId, checkpoint: &Checkpoint, retry: bool) {
        match *checkpoint {
            Checkpoint::BeforeTurn { source, .. } => {
                if source == Source::User {
                    self.ledger.excuse();
                    self.ledger.overrules_budget = self.ledger.is_over_budget();
                }
                // A prompt that comes in mid-turn is folded into that turn.
                if self.claude.turn().is_none() {
                    self.begin_work(false, source == Source::User, id.0);
                } else if let Some(turn) = &mut self.claude.workers[0] {
                    turn.attended |= source == Source::User;
                }
            }
            Checkpoint::BeforeTool { .. } => {
                if let Some(subagent) = self.worker_of(id) {
                    self.run_tools(subagent);
                }
            }
            Checkpoint::BeforeAside
            | Checkpoint::BeforeCommand { .. }
            | Checkpoint::BeforeCompaction { .. }
            | Checkpoint::BeforePaidTool => {}
            Checkpoint::AfterTools { subagent } => self.next_request(subagent),
            Checkpoint::BeforeRequest { subagent } => self.send_request(subagent),
            Checkpoint::AfterFailure { subagent } if retry => self.send_request(subagent),
            Checkpoint::AfterFailure { subagent } => {
                self.set_stage(subagent, Stage::Requesting);
                self.show_failure(subagent);
            }
        }
    }

    pub(super) fn end_stage(&mut self, subagent: bool) {
        let worker = self.claude.workers[usize::from(subagent)];
        let Some(worker) = worker.filter(|_| self.claude.process == Process::Up) else { return };
        match worker.stage {
            Stage::AtCheckpoint => self.reach(Checkpoint::BeforeRequest { subagent }),
            Stage::Requesting => self.reply(subagent, worker),
            Stage::RunningTools if !subagent && self.claude.dialog == Some(Dialog::Permission) => {}
            Stage::RunningTools => {
                self.claude.failed_at_limit &= subagent;
                self.claude.has_asked &= subagent;
                self.end_tool(subagent);
                self.set_stage(subagent, Stage::AtCheckpoint);
                self.reach(Checkpoint::AfterTools { subagent });
            }
        }
    }

    fn reply(&mut self, subagent: bool, worker: Worker) {
        let account = self.accounts.truth[self.on];
        let at_limit = account.used == 100 && !account.pays;
        if at_limit || std::mem::take(&mut self.claude.fails_next_request) {
            self.claude.failed_at_limit = at_limit;
            match (at_limit, subagent) {
                (true, false) if !worker.writes_brief => self.note_cut_short(),
                (true, _) => {}
                (false, _) => self.ledger.excuse(),
            }
            self.set_stage(subagent, Stage::AtCheckpoint);
            return match self.host.holds_requests {
                true => self.reach(Checkpoint::AfterFailure { subagent }),
                false => self.show_failure(subagent),
            };
        }
        self.ledger.budget = self.ledger.budget.map(|left| left.saturating_sub(1));
        if self.accounts.hear(self.on) {
            self.within(100, Due::Result(Observation::UsageChanged));
        }
        if worker.tools_left > 0 {
            let tool = self.host.holds_requests.then_some(RequestId(self.last_id + 1));
            let next = Worker {
                stage: Stage::AtCheckpoint,
                tools_left: worker.tools_left - 1,
                tool,
                ..worker
            };
            self.claude.workers[usize::from(subagent)] = Some(next);
            return match tool {
                Some(_) => self.reach(Checkpoint::BeforeTool { awaits_agents: false }),
                None => self.run_tools(subagent),
            };
        }
        self.end_work(subagent);
        if subagent {
            return self.within(50, Due::Prompt(Source::Task));
        }
        self.ledger.overrules_budget = false;
        if !worker.writes_brief {
            self.ledger.excuse();
        }
        let reply = if worker.writes_brief { self.brief } else { "done" }.to_owned();
        self.observe(Observation::TurnEnded { turn: Some(worker.id.to_string()), reply });
    }

    fn run_tools(&mut self, subagent: bool) {
        self.set_stage(subagent, Stage::RunningTools);
        self.after(Duration::from_secs(3), Due::StageEnds { subagent });
    }

    /// Whether the tool `id` is a subagent's, if it is anybody's.
    pub(super) fn worker_of(&self, id: RequestId) -> Option<bool> {
        let at =
            self.claude.workers.iter().position(|it| it.is_some_and(|it| it.tool == Some(id)))?;
        Some(at == 1)
    }

    fn end_tool(&mut self, subagent: bool) {
        let worker = self.claude.workers[usize::from(subagent)].as_mut();
        if let Some(id) = worker.and_then(|worker| worker.tool.take()) {
            self.claude.waiting.retain(|it| it.0 != id);
            self.ledger.left.push(id);
            self.report_next(Observation::Left { id });
        }
    }

    fn show_failure(&mut self, subagent: bool) {
        self.end_work(subagent);
        if subagent {
            return self.within(50, Due::Prompt(Source::Task));
        }
        let may_be_limit = self.claude.failed_at_limit;
        if may_be_limit && self.claude.limit_opens_menu && self.host.input != InputAccess::Read {
            self.claude.dialog.get_or_insert(Dialog::LimitMenu);
        }
        self.report_next(Observation::TurnFailed { may_be_limit });
    }

    pub(super) fn end_work(&mut self, of_subagent: bool) {
        self.end_tool(of_subagent);
        self.claude.workers[usize::from(of_subagent)] = None;
        let is_its =
            |due: &Due| matches!(due, Due::StageEnds { subagent } if *subagent == of_subagent);
        self.agenda.retain(|(_, due)| !is_its(due));
        if of_subagent {
            self.report_next(self.tasks());
        }
    }

    /// Ends the subagent, whose request no longer waits.
    pub(super) fn stop_subagent(&mut self) {
        self.reached.insert("a subagent that is stopped for a pause");
        assert!(
            self.claude.workers[1].is_none_or(|it| it.stage != Stage::RunningTools),
            "a pause ended a subagent's tool"
        );
        let is_its = |checkpoint: &Checkpoint| {
            use Checkpoint::{AfterFailure, BeforeRequest};
            matches!(checkpoint, BeforeRequest { subagent: true } | AfterFailure { subagent: true })
        };
        self.stop_waiting_at(is_its);
        self.end_work(true);
    }

    fn stop_waiting_at(&mut self, which: impl Fn(&Checkpoint) -> bool) {
        let left: Vec<_> = self.claude.waiting.extract_if(.., |it| which(&it.1)).collect();
        for (id, ..) in left {
            self.ledger.left.push(id);
            self.report_next(Observation::Left { id });
        }
    }

    pub(super) fn interrupt(&mut self) {
        self.end_work(false);
        self.ledger.excuse();
        let is_the_turns = |checkpoint: &Checkpoint| match *checkpoint {
            Checkpoint::AfterTools { subagent }
            | Checkpoint::BeforeRequest { subagent }
            | Checkpoint::AfterFailure { subagent } => !subagent,
            _ => false,
        };
        self.stop_waiting_at(is_the_turns);
        // No hook tells of an interruption.
        if self.host.input == InputAccess::Read {
            self.report_next(Observation::TurnInterrupted);
        }
    }

    /// With the mod commands are kept, except on one account, which has a sandbox.
    pub(super) fn keeps_commands(&self) -> bool {
        self.host.input == InputAccess::Read && self.on != super::B
    }

    pub(super) fn tasks(&self) -> Observation {
        let (subagents, commands) = (self.claude.has_subagent(), self.claude.has_command);
        Observation::TasksChanged(Tasks {
            subagents: subagents.into(),
            commands: commands.into(),
            ..Tasks::default()
        })
    }
}
