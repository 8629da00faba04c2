//! The host: it carries commands out, runs jobs, and stands between the keyboard and Claude.

use std::time::Duration;

use switch_machine::{
    Answer, Brief, Checkpoint, Command, HandoffFailure, InputBox, Observation, Queue, Refusal,
    Resume, Source,
};
use switch_usage::LimitKind;

use super::claude::{Dialog, Process};
use super::{Due, InputAccess, Key, Simulation};

#[derive(Debug, Default)]
pub(super) struct Keyboard {
    /// Since when keys are kept from Claude.
    pub(super) held_since: Option<Duration>,
    held: Vec<Key>,
    /// When Claude was last sent a key.
    pub(super) last_key: Option<Duration>,
    is_unreported: bool,
    /// Claude was sent a key after the last Enter, and after the last confirmed prompt.
    typed_since_enter: bool,
    typed_since_prompt: bool,
    reported: InputBox,
    /// A key that reaches Claude just as the next hold is asked for.
    pub(super) racing: Option<Key>,
}

impl Keyboard {
    pub(super) fn confirm_prompt(&mut self) {
        self.typed_since_prompt = self.typed_since_enter;
    }

    pub(super) fn forget_claude(&mut self) {
        let held = std::mem::take(&mut self.held);
        *self = Self { held_since: self.held_since, held, racing: self.racing, ..Self::default() };
    }
}

/// Whether `due` happens even if Claude exits first.
pub(super) fn outlives(due: &Due) -> bool {
    matches!(due, Due::Result(Observation::HungUp { .. }))
}

impl Simulation {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::Answer { id, answer: Answer::Switching { .. } } => {
                let heard = !std::mem::take(&mut self.ledger.asker_gives_up);
                self.within(200, Due::Result(Observation::HungUp { id, heard }));
            }
            Command::NoteChoice if self.accounts.get(self.on).billed => {
                self.report_next(Observation::ChosenOverThreshold);
            }
            Command::Answer { .. }
            | Command::NoteChoice
            | Command::ResumeDeferred
            | Command::GiveUpRestoring => {}
            Command::Restore(job) => self.within(500, Due::Result(Observation::Restored { job })),
            Command::Decline(id) => {
                self.reached.insert("a prompt that is told of the budget");
                self.claude.waiting.retain(|it| it.0 != id);
            }
            Command::StopAgents => self.stop_subagent(),
            Command::EndTool(id) => {
                self.reached.insert("a tool that is ended");
                if let Some(subagent) = self.worker_of(id) {
                    self.claude.dialog.take_if(|it| !subagent && *it == Dialog::Permission);
                    self.agenda.retain(|(_, due)| !matches!(due, Due::StageEnds { subagent: it } if *it == subagent));
                    self.within(100, Due::StageEnds { subagent });
                }
            }
            Command::Proceed(id) | Command::Retry(id) | Command::EndTurn(id) => {
                let at = self.claude.waiting.iter().position(|it| it.0 == id);
                let Some((_, checkpoint, _)) = at.map(|at| self.claude.waiting.remove(at)) else {
                    return;
                };
                match (command, &checkpoint) {
                    (Command::EndTurn(_), Checkpoint::AfterTools { subagent }) => {
                        if !subagent {
                            self.note_cut_short();
                        }
                        self.end_work(*subagent);
                    }
                    (
                        Command::EndTurn(_),
                        Checkpoint::BeforeRequest { .. } | Checkpoint::AfterFailure { .. },
                    ) => {
                        self.reached.insert("a turn ended at its request");
                        if !self.claude.turn().unwrap().writes_brief {
                            self.note_cut_short();
                        }
                        self.end_work(false);
                    }
                    (Command::EndTurn(_), _) => {}
                    (command, _) => self.proceed(id, &checkpoint, command == Command::Retry(id)),
                }
            }
            Command::HoldInput => {
                if let Some(key) = self.keyboard.racing.take() {
                    self.reached.insert("a key that beats the hold");
                    self.press(key);
                }
                self.within(100, Due::HoldBegins);
            }
            Command::ReleaseInput => {
                self.keyboard.held_since = None;
                for key in std::mem::take(&mut self.keyboard.held) {
                    self.press(key);
                }
            }
            Command::Submit(line) => self.within(200, Due::Line(line)),
            // It has crashed already.
            Command::Stop(_) if self.claude.process != Process::Up => {}
            Command::Stop(_) => {
                self.claude.process = Process::Ending;
                self.after(self.exit_takes, Due::Exit { code: 143, interrupted: false });
            }
            Command::Kill => self.within(10, Due::Exit { code: 137, interrupted: false }),
            Command::SignIn(planned) => {
                self.claude.process = Process::SigningIn;
                let truth = &mut self.accounts.truth[self.accounts.index(&planned.to.id)];
                // The user gives up on an account that is broken anyway.
                truth.signed_out &= truth.cannot_resume;
                let code = truth.signed_out.into();
                self.after(Duration::from_secs(20), Due::Exit { code, interrupted: false });
            }
            Command::Start(start) => {
                self.on = self.accounts.index(&start.account().id);
                self.start = Some(*start);
                self.after(self.start_takes, Due::Ready);
            }
            Command::Strand { .. } | Command::Exit(_) => self.claude.process = Process::Gone,
            // The machine gives up on a slow answer and asks again, so not every one can be slow.
            Command::Collect(job) => {
                let may_be_slow = self.count(|it| matches!(it, Command::Collect(_))) % 2 == 1;
                let longest = if may_be_slow { 3_000 } else { 1_000 };
                let outcome = match std::mem::take(&mut self.ledger.collect_fails) {
                    true => Err(Refusal::CannotLeave("the mod has failed".to_owned())),
                    false => Ok(Queue::Empty),
                };
                self.within(longest, Due::Result(Observation::Collected { job, outcome }));
            }
            job => {
                let result = self.run_job(job);
                self.within(3_000, Due::Result(result));
            }
        }
    }

    /// A job sees things as they are when it begins, however late its result comes.
    fn run_job(&mut self, command: Command) -> Observation {
        match command {
            Command::Preflight { job, request } => {
                let resume = self.claude.has_messages.then(Resume::default);
                Observation::Checked { job, outcome: self.accounts.preflight(&request, resume) }
            }
            Command::Evaluate { job, input } => {
                let now = self.clock();
                let decision = self.accounts.evaluate(self.on, input, &self.config.auto, now);
                let over_threshold = self.accounts.get(self.on).billed;
                Observation::Evaluated { job, decision: Some(decision), over_threshold }
            }
            Command::FindLimit { job, .. } => {
                self.accounts.hear(self.on);
                let limit = self.claude.failed_at_limit.then_some(LimitKind::FiveHour);
                Observation::LimitFound { job, limit }
            }
            Command::SaveBrief { job, text } if text.is_empty() => {
                Observation::BriefSaved { job, outcome: Err(HandoffFailure::Empty) }
            }
            Command::SaveBrief { job, text } => {
                let (path, colour) = ("brief.md".into(), Some("red".to_owned()));
                let brief = Brief { text, path, continues: true, colour };
                Observation::BriefSaved { job, outcome: Ok(brief) }
            }
            other => panic!("{other:?} is no job"),
        }
    }

    pub(super) fn deliver(&mut self, result: Observation) {
        if matches!(result, Observation::Collected { .. }) {
            self.ledger.collected_at = Some(self.now);
        }
        self.observe(result);
    }

    pub(super) fn begin_hold(&mut self) {
        self.keyboard.held_since = Some(self.now);
        self.observe(Observation::InputHeld);
    }

    pub(super) fn press(&mut self, key: Key) {
        let sees_keys = self.host.input != InputAccess::None;
        if sees_keys && self.keyboard.held_since.is_some() {
            self.keyboard.held.push(key);
            let acted = Observation::UserActed { at: self.now };
            return self.report_next(acted);
        }
        if self.claude.process != Process::Up {
            return;
        }
        let keyboard = &mut self.keyboard;
        (keyboard.last_key, keyboard.is_unreported) = (Some(self.now), sees_keys);
        (keyboard.typed_since_prompt, keyboard.typed_since_enter) = (true, true);
        self.within(400, Due::KeysReported);
        match (key, self.claude.dialog.take()) {
            (_, Some(Dialog::Permission)) => self.within(500, Due::StageEnds { subagent: false }),
            (_, Some(_)) => {}
            (Key::Letter, None) => self.claude.has_draft = true,
            (Key::Erase, None) => self.claude.has_draft = false,
            (Key::Send { tools }, None) => {
                (self.claude.has_draft, self.claude.next_tools) = (false, tools);
                self.keyboard.typed_since_enter = false;
                self.within(100, Due::Prompt(Source::User));
            }
            (Key::Escape, None) if self.claude.turn().is_some() => self.interrupt(),
            (Key::OpenSettings, None) if self.is_at_the_prompt() => {
                self.claude.dialog = Some(Dialog::Settings);
            }
            (Key::Escape | Key::OpenSettings, None) => {}
        }
    }

    fn is_at_the_prompt(&self) -> bool {
        self.claude.turn().is_none() && !self.agenda.iter().any(|it| matches!(it.1, Due::Prompt(_)))
    }

    pub(super) fn report_keys(&mut self) {
        if std::mem::take(&mut self.keyboard.is_unreported) {
            self.tell(Observation::UserActed { at: self.keyboard.last_key.unwrap() });
            self.report_input();
        }
    }

    pub(super) fn report_input(&mut self) {
        let input = match self.host.input {
            InputAccess::Read if self.claude.has_draft => InputBox::Known,
            InputAccess::Watch if self.keyboard.typed_since_prompt => InputBox::Unknown,
            InputAccess::None => InputBox::Unknown,
            InputAccess::Read | InputAccess::Watch => InputBox::Empty,
        };
        if std::mem::replace(&mut self.keyboard.reported, input) != input {
            self.tell(Observation::InputChanged(input));
        }
    }

    /// The user enters a command that begins no turn. Returns false if Claude cannot take one now.
    pub(super) fn enter_command(&mut self) -> bool {
        let is_free = self.claude.process == Process::Up
            && self.claude.dialog.is_none()
            && self.keyboard.held_since.is_none();
        if is_free {
            self.press(Key::Erase);
            self.keyboard.typed_since_enter = false;
            self.keyboard.confirm_prompt();
        }
        is_free
    }
}
