//! The mod inside Claude: what it has told us, and what each of its messages means.

mod contents;

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::module::{FromMod, KeyMatcher, Session, ToMod, Wakeup, Window};
use switch_claude::screen;
use switch_machine::{AutoStatus, Checkpoint, InputBox, JobId, Observation, RequestId};
use switch_protocol::{Call, Link, Route};
use switch_terminal::Key;

pub(super) use self::contents::BoxContents;
use super::{Driver, Message, note, picker};
use crate::host::jobs::Failure;

/// The mod says hello about when Claude's first hook runs. After this long it is not coming.
const HELLO_FOLLOWS: Duration = Duration::from_secs(3);

const READ_EVERY: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(super) struct Module {
    state: State,
    /// The checkpoints at which the mod waits, each with the mod's own number for it.
    waiting: Vec<(RequestId, u64)>,
    collecting: Option<JobId>,
    awaits_command: bool,
    pub(super) contents: BoxContents,
    /// The last answer to [`ToMod::Collect`].
    pub(super) session: Option<Session>,
    pub(super) wakeup: Option<Wakeup>,
    /// The last failed request, with the figures that came with it.
    pub(super) failure: Failure,
    /// The conversation has changed in a way that its transcript does not show.
    pub(super) is_unsaved: bool,
    /// When the host gives up waiting for something of the mod's.
    pub(super) deadline: Option<Duration>,
    /// For a carried line that is on its way: how long the transcript was before, and when the line
    /// should be in it.
    pub(super) joining: Option<(u64, Duration)>,
    /// When to ask what the box holds again, while Claude may be too young to say by itself.
    read_at: Option<Duration>,
}

#[derive(Default)]
enum State {
    #[default]
    TurnedOff,
    /// Claude has been told of us, and has been up since this time if it is.
    Expected(Option<Duration>),
    Linked {
        link: Link,
        holds_requests: bool,
    },
}

impl Module {
    pub(super) fn expect(&mut self) {
        self.state = State::Expected(None);
    }

    pub(super) fn note_claude_is_up(&mut self, now: Duration) {
        if let State::Expected(since) = &mut self.state {
            *since = Some(now);
        }
    }

    pub(super) fn route(&self, now: Duration) -> Route {
        match self.state {
            State::TurnedOff => Route::ModTurnedOff,
            State::Expected(Some(since)) if now >= since + HELLO_FOLLOWS => Route::ModNotLoaded,
            State::Expected(_) => Route::Starting,
            State::Linked { .. } => Route::Mod,
        }
    }

    pub(super) fn wake_at(&self, now: Duration) -> Option<Duration> {
        let hello = match self.state {
            State::Expected(Some(since)) => Some(since + HELLO_FOLLOWS),
            _ => None,
        };
        hello.into_iter().chain(self.deadline).chain(self.read_at).filter(|&at| at > now).min()
    }

    pub(super) fn is_linked(&self) -> bool {
        matches!(self.state, State::Linked { .. })
    }

    pub(super) fn holds_requests(&self) -> bool {
        matches!(self.state, State::Linked { holds_requests: true, .. })
    }

    pub(super) fn send(&self, message: ToMod) {
        if let State::Linked { link, .. } = &self.state {
            link.send(message);
        }
    }

    /// What the input box holds, if the mod is there to say.
    pub(super) fn input(&self) -> Option<InputBox> {
        self.is_linked().then(|| self.contents.kind())
    }

    /// Asks what the box holds, at most every [`READ_EVERY`], and has the host come by again.
    pub(super) fn keep_reading(&mut self, now: Duration) {
        if self.read_at.is_none_or(|at| at <= now) {
            self.read_at = Some(now + READ_EVERY);
            self.send(ToMod::Read);
        }
    }

    pub(super) fn note_pastes(&mut self, keys: &[Key]) {
        self.contents.note_pastes(keys);
    }

    /// The next command that the mod reports is one whose end the machine waits for.
    pub(super) fn await_command(&mut self) {
        self.awaits_command = true;
    }

    pub(super) fn collect(&mut self, job: JobId) {
        self.collecting = Some(job);
        self.send(ToMod::Collect);
    }

    /// Lets the request that waits as `checkpoint` go on, if one does.
    pub(super) fn release(&mut self, checkpoint: RequestId, retry: bool) {
        if let Some(at) = self.waiting.iter().position(|&(id, _)| id == checkpoint) {
            let (_, id) = self.waiting.remove(at);
            self.send(ToMod::Answer { id, retry });
        }
    }
}

impl Driver<'_> {
    pub(super) fn link_mod(&mut self, pid: u32, call: Call) {
        let (sender, run) = (self.sender.clone(), self.claude.number);
        let link = call.into_link(move |message| drop(sender.send(Message::Mod { run, message })));
        let holds_requests = self.status.auto != AutoStatus::Off;
        let picker_key = KeyMatcher::new(&self.config.launcher.picker_key);
        if self.context.may_keep_commands(&self.account)
            && let Err(cause) = self.kept.enable(|| self.context.create_jobs())
        {
            self.log(&format!("background commands cannot be kept: {cause}"));
        }
        link.send(ToMod::Welcome {
            pid,
            picker_key,
            holds_requests,
            commands: self.kept.welcome(),
        });
        link.send(ToMod::Read);
        self.claude.module.state = State::Linked { link, holds_requests };
        self.observe(Observation::Tick);
    }

    /// Passes on the news of the kept commands, or stops them if this Claude has no mod to hear it.
    pub(super) fn update_kept_commands(&mut self) {
        if self.claude.conversation.current().is_none() || self.claude.leaving.is_some() {
            return;
        }
        match self.claude.module.route(self.now()) {
            Route::Starting => {}
            Route::Mod => {
                for order in self.kept.orders() {
                    self.claude.module.send(ToMod::Commands(order));
                }
            }
            Route::ModTurnedOff | Route::ModNotLoaded | Route::Pipes => {
                if let Some(text) = note::ended_tasks(&self.kept.stop_all(), false) {
                    self.carried.for_the_model.push(text);
                    self.alert(
                        "the background commands could not be kept after all, and have ended",
                    );
                }
            }
        }
    }

    pub(super) fn on_mod(&mut self, message: Option<FromMod>) {
        let module = &mut self.claude.module;
        let Some(message) = message else {
            // It is being loaded again, or has failed, or Claude is exiting.
            module.state = State::Expected(Some(self.started.elapsed()));
            let left = module.waiting.drain(..).map(|(id, _)| Observation::Left { id });
            return self.observations.extend(left);
        };
        match message {
            FromMod::Input(draft) => {
                let is_ours = self.is_unpacking() || self.claude.module.contents.shows(&draft);
                self.claude.module.contents.set(draft);
                // With a PTY the keys themselves say when the user acts.
                if !self.has_pty() && !is_ours {
                    self.observe(Observation::UserActed { at: self.now() });
                }
            }
            FromMod::Command(line) => module.contents.note_command(&line),
            FromMod::Stash => module.contents.toggle_stash(),
            FromMod::Interrupted => {
                self.claude.conversation.note_end();
                self.observe(Observation::TurnInterrupted);
            }
            FromMod::Rewound => module.is_unsaved = true,
            FromMod::Wakeup { wakeup } => module.wakeup = wakeup,
            FromMod::Request { id, subagent, model, limits } => {
                if !subagent {
                    self.claude.conversation.note_model(model);
                }
                // Before a turn's first request they are as old as the last turn.
                if subagent || self.claude.conversation.is_between_steps() {
                    self.note_figures(&limits);
                }
                self.wait_at(id, Checkpoint::BeforeRequest { subagent }, subagent);
            }
            FromMod::Failed { id, subagent, limits, retrying } => {
                module.failure =
                    Failure { limits: limits.as_slice().into(), is_doubtful: retrying };
                self.wait_at(id, Checkpoint::AfterFailure { subagent }, subagent);
            }
            FromMod::Left { id } => {
                let left = module.waiting.extract_if(.., |&mut (_, number)| number == id);
                self.observations.extend(left.map(|(id, _)| Observation::Left { id }));
            }
            FromMod::Accounts { id } => {
                let model = self.claude.conversation.model();
                let rows =
                    picker::rows(&self.context.state, &self.account.id, model, Timestamp::now());
                self.claude.module.send(ToMod::Rows { id, rows });
            }
            FromMod::LimitMenu => module.send(ToMod::Show {
                text: format!(
                    "/switch goes on with another account; {} has Claude's own choices",
                    screen::LIMIT_MENU
                ),
            }),
            FromMod::Commands(report) => self.kept.on_report(report),
            FromMod::Ran => {
                if std::mem::take(&mut module.awaits_command) {
                    self.observe(Observation::LineTaken);
                }
            }
            FromMod::Collected(session) => {
                module.contents.set(session.draft.clone());
                module.session = Some(session);
                let collected = module.collecting.take().map(|job| Observation::Collected { job });
                self.report_input();
                self.observations.extend(collected);
            }
        }
    }

    fn wait_at(&mut self, number: u64, checkpoint: Checkpoint, subagent: bool) {
        if !subagent {
            self.claude.conversation.note_request();
        }
        let id = self.next_request();
        self.claude.module.waiting.push((id, number));
        self.observe(Observation::Reached { id, checkpoint });
    }

    /// The statusline runs only in a pause, so in a busy turn the mod is the first to have figures.
    fn note_figures(&self, limits: &[Window]) {
        let conversation = self.claude.conversation.current().map(|it| it.id.as_str());
        if let (Some(conversation), false) = (conversation, self.machine.login_is_overridden()) {
            let (state, now) = (&self.context.state, Timestamp::now());
            switch_usage::record_figures(state, &self.account.id, conversation, limits.into(), now);
        }
    }
}
