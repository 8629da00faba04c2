//! A model of Claude, the user and the driver. It panics when the machine does harm.

mod promises;

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use switch_claude::hook::{Answer, Input, Kind, Task};
use switch_claude::session::Status;
use switch_claude::settings::BRIEF_PARTS;
use switch_claude::transcript::{Limit, LimitKind};
use switch_protocol::{Control, Reply, Report, Switch};
use switch_registry::Config;
use switch_terminal::Key;
use switch_types::{AccountId, Percent};
use switch_usage::{Urgency, Verdict};

use crate::machine::{Action, Brief, Event, Machine, Move, OnDisk, Start, World};

pub(super) const BRIEF: &str = "the plan\nSTATUS: continue";

/// What the user types.
pub(super) const TYPED: char = '§';

/// Something that can happen next. What cannot happen as things stand is passed over.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Press(Key),
    /// Claude comes up, ends when it was told to, or takes the lines that were entered.
    Proceed,
    DieAtStart,
    /// Claude comes up behind a dialog: its limit menu, or a question.
    StartAsking {
        spent: bool,
    },
    ToolBatch,
    Permission,
    Answer(&'static str),
    Fail {
        limit: bool,
        menu: bool,
    },
    StartSubagent,
    FinishSubagent,
    Compact,
    Statusline(u8),
    /// One of the driver's jobs ends, with one of its outcomes.
    Finish {
        job: usize,
        outcome: usize,
    },
    Wait(Duration),
    Ask {
        inside: bool,
    },
    Control(Control),
}

#[derive(Debug, Default)]
pub(super) struct Claude {
    up: bool,
    told_to_end: bool,
    /// It is waiting for the hook's answer to `/switch`.
    in_hook: bool,
    pub(super) input_box: String,
    entered: Vec<String>,
    pub(super) turn: Option<Turn>,
    dialog: bool,
    subagent: bool,
    pub(super) at_limit: bool,
}

#[derive(Debug)]
pub(super) struct Turn {
    pub(super) prompt: String,
    has_output: bool,
}

pub(super) struct Simulation {
    pub(super) machine: Machine,
    pub(super) config: Config,
    pub(super) claude: Claude,
    pub(super) version: &'static str,
    /// Every action so far.
    pub(super) actions: Vec<Action>,
    pub(super) conversation: u32,
    pub(super) account: AccountId,
    pub(super) held: Option<Vec<Key>>,
    pub(super) over: bool,
    has_pty: bool,
    now: Duration,
    turns: u64,
    jobs: Vec<Action>,
    events: VecDeque<Event>,
    /// The move that the last Claude was ended for, and how often Claude has been started since.
    leaving: Option<(Move, usize)>,
    /// The last reply answered our request, and has been saved.
    brief: Option<bool>,
}

pub(super) fn account(number: usize) -> AccountId {
    format!("account{}", number % 3).parse().expect("an id")
}

impl Simulation {
    pub(super) fn new(has_pty: bool, config: Config) -> Self {
        Self {
            machine: Machine::new(account(0), has_pty, false),
            config,
            claude: Claude::default(),
            version: "2.1.358",
            actions: Vec::new(),
            conversation: 0,
            account: account(0),
            held: None,
            over: false,
            has_pty,
            now: Duration::ZERO,
            turns: 0,
            jobs: Vec::new(),
            events: VecDeque::new(),
            leaving: None,
            brief: None,
        }
    }

    pub(super) fn take(&mut self, step: Step) {
        let in_turn = self.claude.turn.is_some() && !self.claude.dialog;
        match step {
            Step::Press(key) => self.press(key),
            Step::Proceed => self.proceed(),
            Step::DieAtStart if !self.claude.up => self.exit(1),
            Step::StartAsking { spent } if !self.claude.up && !self.claude.told_to_end => {
                self.proceed();
                (self.claude.dialog, self.claude.at_limit) = (true, spent);
            }
            Step::ToolBatch if in_turn => self.tool_batch(),
            Step::Permission if in_turn => self.claude.dialog = true,
            Step::Answer(text) if in_turn => self.answer(text),
            Step::Fail { limit, menu } if in_turn => {
                (self.claude.turn, self.claude.at_limit, self.claude.dialog) =
                    (None, limit, limit && menu);
                self.hook(Kind::StopFailure, |it| it.error = Some("rate_limit".into()));
            }
            Step::StartSubagent if in_turn && !self.claude.subagent => {
                self.claude.subagent = true;
                self.hook(Kind::SubagentStart, |it| it.agent_id = Some("helper".into()));
            }
            Step::FinishSubagent
                if self.claude.subagent && self.claude.turn.is_none() && !self.claude.dialog =>
            {
                self.hook(Kind::SubagentStop, |it| it.agent_id = Some("helper".into()));
                self.claude.subagent = false;
                self.begin_turn("<task-notification>".to_owned());
            }
            Step::Compact if in_turn => self.hook(Kind::PreCompact, |_| {}),
            Step::Statusline(context) if self.claude.up => self.feed(Event::Report(Report {
                session_id: self.conversation.to_string(),
                version: Some(self.version.to_owned()),
                context: Some(Percent::whole(context)),
                api_time: self.turns,
                ..Report::default()
            })),
            Step::Finish { job, outcome } if !self.jobs.is_empty() => {
                let job = self.jobs.remove(job % self.jobs.len());
                self.finish(job, outcome);
            }
            Step::Wait(time) => self.wait(time),
            Step::Ask { inside } if !inside || self.is_at_empty_prompt() => {
                self.claude.in_hook |= inside;
                self.feed(Event::Switch {
                    switch: Switch { to: Some(account(1)), sign_in: None },
                    inside,
                });
            }
            Step::Control(control) => self.feed(Event::Control(control)),
            _ => {}
        }
    }

    fn is_at_empty_prompt(&self) -> bool {
        let Claude { up, told_to_end, in_hook, dialog, turn, input_box, entered, .. } =
            &self.claude;
        let busy = *told_to_end || *in_hook || *dialog || turn.is_some() || self.held.is_some();
        *up && !busy && input_box.is_empty() && entered.is_empty()
    }

    fn press(&mut self, key: Key) {
        if let Some(held) = &mut self.held {
            held.push(key);
            return self.feed(Event::KeyHeld);
        }
        if self.has_pty {
            self.feed(Event::Key(key.clone()));
        }
        let claude = &mut self.claude;
        match key {
            Key::Enter if claude.dialog => claude.dialog = false,
            Key::Escape | Key::Ctrl('c') if claude.dialog => {
                (claude.dialog, claude.turn) = (false, None)
            }
            _ if claude.dialog => {}
            Key::Escape | Key::Ctrl('c') if claude.turn.is_some() => {
                let has_room = claude.input_box.is_empty();
                let unanswered = claude.turn.take().filter(|turn| !turn.has_output && has_room);
                // It is in Claude's history too, unlike a draft.
                claude.input_box.extend(unanswered.map(|turn| turn.prompt.replace(TYPED, "¶")));
            }
            Key::Ctrl('c') => (claude.input_box, claude.entered) = Default::default(),
            Key::Char(c) => claude.input_box.push(c),
            Key::Up => claude.input_box = "an old prompt".to_owned(),
            Key::Backspace => drop(claude.input_box.pop()),
            Key::Enter if !claude.input_box.is_empty() => {
                claude.entered.push(std::mem::take(&mut claude.input_box))
            }
            _ => {}
        }
    }

    fn proceed(&mut self) {
        if self.claude.told_to_end {
            return self.exit(143);
        }
        if self.claude.in_hook {
            return;
        }
        if !self.claude.up {
            self.claude.up = true;
            let source = if self.turns == 0 { "startup" } else { "resume" };
            return self.hook(Kind::SessionStart, |it| it.source = Some(source.into()));
        }
        if self.claude.turn.is_some() || self.claude.dialog || self.claude.entered.is_empty() {
            return;
        }
        match std::mem::take(&mut self.claude.entered).join("\n").as_str() {
            "/clear" => {
                self.conversation += 1;
                self.hook(Kind::SessionStart, |it| it.source = Some("clear".into()));
                (0..BRIEF_PARTS).for_each(|part| self.feed(Event::BriefPart(part)));
            }
            line if line.starts_with("/color") => {}
            line => self.begin_turn(line.to_owned()),
        }
    }

    pub(super) fn begin_turn(&mut self, prompt: String) {
        (self.turns, self.brief, self.claude.at_limit) = (self.turns + 1, None, false);
        // Claude still says that it is idle while this hook runs.
        self.hook(Kind::UserPromptSubmit, |it| it.prompt = Some(prompt.clone()));
        self.claude.turn = Some(Turn { prompt, has_output: false });
    }

    fn tool_batch(&mut self) {
        self.claude.turn.iter_mut().for_each(|turn| turn.has_output = true);
        let before = self.actions.len();
        self.hook(Kind::PostToolBatch, |_| {});
        if self.actions[before..]
            .iter()
            .any(|it| matches!(it, Action::Reply(Reply::Answer(Answer::Pause(_)))))
        {
            assert!(
                self.has_pty && !self.claude.subagent,
                "paused a turn that cannot be carried on"
            );
            self.claude.turn = None;
        }
    }

    fn answer(&mut self, text: &str) {
        let asked = self
            .claude
            .turn
            .as_ref()
            .is_some_and(|turn| turn.prompt.contains(&self.config.context.request));
        self.brief = (asked && !text.is_empty()).then_some(false);
        let running = Task {
            id: "helper".into(),
            kind: "subagent".into(),
            status: "running".into(),
            ..Task::default()
        };
        let tasks = Vec::from_iter(self.claude.subagent.then_some(running));
        self.hook(Kind::Stop, |it| {
            (it.last_assistant_message, it.background_tasks) = (Some(text.into()), Some(tasks))
        });
        self.claude.turn = None;
    }

    fn hook(&mut self, kind: Kind, fill: impl FnOnce(&mut Input)) {
        let session_id = self.conversation.to_string();
        let mut input =
            Input { kind, session_id, prompt_id: Some(self.turns.to_string()), ..Input::default() };
        fill(&mut input);
        self.feed(Event::Hook { input: Box::new(input), blocked: false });
    }

    pub(super) fn exit(&mut self, code: i32) {
        let (ended, before) = (std::mem::take(&mut self.claude), self.actions.len());
        (self.jobs, self.brief) = Default::default();
        self.feed(Event::Exited(code));
        self.check_exit(&ended, &self.actions[before..]);
    }

    fn finish(&mut self, job: Action, outcome: usize) {
        let works = outcome % 8 != 7;
        let event = match job {
            Action::Check(order) => {
                let resume = Some(order.conversation).filter(|_| order.on_disk != OnDisk::Nothing);
                let (from, to) = (self.account.clone(), order.switch.to.expect("a target"));
                let (cause, tasks, headline, notes) =
                    (order.cause, order.tasks, String::new(), Vec::new());
                let checked = Move {
                    from,
                    to,
                    cause,
                    sign_in: None,
                    resume,
                    folder: None,
                    tasks,
                    headline,
                    notes,
                };
                Event::Checked {
                    cause,
                    outcome: if works { Ok(checked) } else { Err("no".into()) },
                }
            }
            Action::Judge(case) => {
                let to =
                    (1..).map(account).find(|it| *it != self.account).expect("another account");
                let verdict = match (outcome % 4, case.at_limit) {
                    (0, false) => Verdict::Stay,
                    (1 | 0, true) => Verdict::Move { to, urgency: Urgency::Limit },
                    (1, false) => Verdict::Move { to, urgency: Urgency::Threshold },
                    (2, true) => Verdict::Continue,
                    (2, false) => Verdict::Move { to, urgency: Urgency::ExtraUsage },
                    _ => Verdict::Pause { until: None },
                };
                Event::Judged {
                    verdict,
                    reason: String::new(),
                    standing: String::new(),
                    losers: Vec::new(),
                }
            }
            Action::FindLimit { .. } => Event::Failed(
                self.claude
                    .at_limit
                    .then_some(Limit { kind: LimitKind::SevenDay, resets_at: None }),
            ),
            Action::FindSpent { .. } => Event::Spent(self.claude.at_limit),
            Action::SaveBrief { text, .. } if works => {
                self.brief = self.brief.map(|_| true);
                Event::Saved(Ok(Brief {
                    text,
                    path: "brief.md".into(),
                    colour: (outcome % 2 == 1).then(|| "red".into()),
                }))
            }
            Action::SaveBrief { .. } => Event::Saved(Err("disk full".into())),
            Action::AwaitColour { .. } if self.claude.entered.is_empty() => Event::Coloured,
            Action::AwaitColour { .. } => return self.jobs.push(job),
            _ => {
                self.claude.in_hook = false;
                Event::HungUp { heard: works }
            }
        };
        self.feed(event);
    }

    fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        let mut at_once = 0;
        while let Some(due) = self.machine.deadline().filter(|&due| due <= end && !self.over) {
            at_once = if due <= self.now { at_once + 1 } else { 0 };
            assert!(at_once < 10, "the machine spins");
            self.now = self.now.max(due);
            self.feed(Event::Tick);
        }
        self.now = end;
    }

    pub(super) fn feed(&mut self, event: Event) {
        self.events.push_back(event);
        let mut released = Vec::new();
        while let Some(event) = self.events.pop_front().filter(|_| !self.over) {
            let status = match &self.claude {
                Claude { up: false, .. } => Status::Unknown,
                Claude { dialog: true, .. } => Status::Waiting,
                Claude { turn: None, subagent: false, .. } => Status::Idle,
                _ => Status::Busy,
            };
            let clock = Timestamp::UNIX_EPOCH + self.now + Duration::from_secs(1);
            let world = World {
                now: self.now,
                clock,
                config: &self.config,
                status,
                transcript_size: self.turns,
            };
            for action in self.machine.step(event, &world) {
                self.check(&action);
                self.carry_out(action, &mut released);
            }
        }
        released.into_iter().for_each(|key| self.press(key));
    }

    fn carry_out(&mut self, action: Action, released: &mut Vec<Key>) {
        match &action {
            Action::Claim | Action::Hold => {
                self.held.get_or_insert_default();
                self.events.extend((action == Action::Claim).then_some(Event::Claimed));
            }
            Action::Release => released.extend(self.held.take().into_iter().flatten()),
            Action::Type(line) => self.claude.entered.push(line.clone()),
            Action::Reply(Reply::Refused(_)) | Action::ReplyToSwitch(Reply::Refused(_)) => {
                self.claude.in_hook &= self
                    .jobs
                    .iter()
                    .any(|job| matches!(job, Action::Check(_) | Action::ReplyToSwitch(_)));
            }
            Action::Terminate => self.claude.told_to_end = true,
            Action::WriteNote(of) => self.leaving = Some((of.clone(), 0)),
            Action::Start(Start { account, prompt, of, .. }) => {
                self.account = account.clone();
                self.claude.entered.extend(prompt.clone());
                self.conversation += u32::from(of.resume.is_none());
                self.leaving.iter_mut().for_each(|(_, starts)| *starts += 1);
            }
            Action::Exit(_) | Action::Strand { .. } => self.over = true,
            Action::Check(_)
            | Action::Judge(_)
            | Action::FindLimit { .. }
            | Action::FindSpent { .. }
            | Action::SaveBrief { .. }
            | Action::AwaitColour { .. } => self.jobs.push(action.clone()),
            Action::ReplyToSwitch(Reply::Accepted(_)) => self.jobs.push(action.clone()),
            _ => {}
        }
        self.actions.push(action);
    }
}
