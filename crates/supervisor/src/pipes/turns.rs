//! Telling the machine what the relay has seen, and acting when the machine has come to rest.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::args::{Args, RESUME};
use switch_claude::transcript;
use switch_machine::{Activity, AutoStatus, GoOn, Observation, Resume};
use switch_types::text::printable_lines;

use super::relay::{Ending, Event};
use super::{Hold, Host, LAST_WRITES};

/// An idle Claude that has begun no turn for a message for this long is not going to.
const TURN_FOLLOWS: Duration = Duration::from_secs(10);

/// What the host remembers of the conversation, from one Claude to the next.
#[derive(Default)]
pub(super) struct Conversation {
    /// The machine has been told that a turn began then, and not that it has ended.
    turn: Option<Timestamp>,
    /// The transcript must have a message from this time or later.
    pub(super) saved_since: Option<Timestamp>,
    /// Where the transcript is, if we or the user named it.
    known: Option<Resume>,
    /// What it had cost before this run, once that has been looked up.
    cost_before: Option<f64>,
    cost: f64,
    /// A script waits for a reset if that is set. An editor must not seem to hang.
    is_script: bool,
    turn_due: Option<Duration>,
    end_due: Option<Duration>,
}

impl Conversation {
    pub(super) fn new(args: &Args, has_prompt: bool) -> Self {
        let path =
            args.text(RESUME).map(Utf8Path::new).filter(|it| it.extension() == Some("jsonl"));
        let known =
            path.and_then(|it| Some(Resume { id: it.file_stem()?.into(), transcript: it.into() }));
        Self { known, is_script: has_prompt || args.has("--print"), ..Self::default() }
    }

    pub(super) fn wake_at(&self) -> Option<Duration> {
        self.turn_due.into_iter().chain(self.end_due).min()
    }

    /// What this run has cost, in dollars.
    pub(super) fn spent(&self) -> f64 {
        (self.cost - self.cost_before.unwrap_or_default()).max(0.0)
    }

    pub(super) fn on_start(&mut self, resume: Option<Resume>) {
        (self.known, self.turn) = (resume, None);
    }

    pub(super) fn end_soon(&mut self, now: Duration) {
        self.end_due.get_or_insert(now + LAST_WRITES);
    }
}

impl Host<'_> {
    pub(super) fn may_move(&self) -> bool {
        self.status.auto != AutoStatus::Off && self.signal.is_none()
    }

    pub(super) fn activity(&self) -> Activity {
        // A Claude whose input has been closed is about to exit, and not worth moving.
        let is_ending = self.claude.input.is_none();
        match () {
            () if self.claude.start.is_some() => Activity::Starting,
            () if self.relay.is_asking() => Activity::Asking,
            () if self.conversation.turn.is_some() || is_ending => Activity::Busy,
            () if self.relay.tasks().subagents > 0 => Activity::Busy,
            () if self.relay.tasks().commands > 0 => Activity::RunningCommand,
            () => Activity::Idle,
        }
    }

    pub(super) fn transcript(&self, id: &str) -> Option<Utf8PathBuf> {
        let known =
            self.conversation.known.as_ref().filter(|it| it.id == id && it.transcript.exists());
        let cwd = self.context.cwd.as_deref().unwrap_or(".".into());
        let find = || transcript::find(&self.context.dir(&self.account), cwd, id);
        known.map(|it| it.transcript.clone()).or_else(find)
    }

    /// Does the first thing that is due. Returns false if nothing was.
    pub(super) fn catch_up(&mut self) -> bool {
        std::mem::take(&mut self.relay.events).into_iter().for_each(|event| self.on_event(event));
        self.follow_turn();
        if !self.observations.is_empty() || self.report_exit() {
            return true;
        }
        if self.conversation.end_due.is_some_and(|at| at <= self.now()) {
            self.outcome = self.claude.exit.map(|exit| Ok(exit.code()));
        }
        if self.hold == Hold::Asked && !self.relay.has_open_requests() {
            self.hold = Hold::Held;
            self.observe(Observation::InputHeld);
            return true;
        }
        let may_wait = self.conversation.is_script && self.config.auto.wait_in_print;
        if self.relay.is_withholding()
            && self.conversation.turn.is_none()
            && !self.machine.will_carry_on(may_wait)
        {
            self.relay.give_up();
            self.observe(Observation::TurnGivenUp);
            return true;
        }
        self.answer_slash();
        let was_withholding = self.relay.is_withholding();
        self.write_to_claude();
        if was_withholding && !self.relay.is_withholding() {
            self.observe(Observation::TurnGivenUp);
        }
        self.follow_turn();
        !self.observations.is_empty() || !self.relay.events.is_empty()
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::Up => self.on_up(),
            Event::Unfit(words) => {
                (self.on_line)(&printable_lines(&words));
                self.claude.stop();
            }
            Event::Complaint(words) => (self.on_line)(&printable_lines(&words)),
            Event::Session(id) => {
                let _ = self.context.state.record_conversation(&id, &self.account.id);
                if self.conversation.cost_before.is_none()
                    && self.context.args.max_budget().is_some()
                {
                    let before = self.transcript(&id).and_then(|path| transcript::cost(&path));
                    self.conversation.cost_before = Some(before.unwrap_or_default());
                }
                self.conversation.saved_since = None;
                self.observe(Observation::Tick);
            }
            Event::Figures(_) if self.machine.login_is_overridden() => {}
            Event::Figures(figures) => {
                let (state, session) =
                    (&self.context.state, self.relay.session().unwrap_or_default());
                switch_usage::record_figures(
                    state,
                    &self.account.id,
                    session,
                    figures.limits,
                    Timestamp::now(),
                );
                // The limit that follows is reported as one.
                if !figures.is_rejected {
                    self.observe(Observation::UsageChanged);
                }
            }
            Event::Tasks(tasks) => self.observe(Observation::TasksChanged(tasks)),
            Event::Result(outcome) => {
                let conversation = &mut self.conversation;
                conversation.cost = conversation.cost.max(outcome.cost);
                if outcome.has_asked_model {
                    conversation.saved_since = conversation.turn;
                }
            }
            Event::Switch { words, message } => self.begin_slash(words, message),
        }
    }

    fn on_up(&mut self) {
        let Some(start) = self.claude.start.take() else { return };
        self.observe(Observation::Ready { has_messages: start.planned.resume.is_some() });
        match &start.go_on {
            Some(GoOn::ResumeTurn) => self.relay.carry_on(None),
            Some(GoOn::Prompt(prompt)) => self.relay.carry_on(Some(prompt)),
            None => {}
        }
        self.slash.iter_mut().for_each(|slash| slash.on_arrival(&start));
    }

    /// To the machine, all that Claude does without coming to rest is one turn.
    fn follow_turn(&mut self) {
        let (now, relay, conversation) = (self.now(), &mut self.relay, &mut self.conversation);
        let due = conversation.turn_due.unwrap_or(now + TURN_FOLLOWS);
        if due <= now {
            relay.forget_messages();
        }
        conversation.turn_due = relay.is_between_turns().then_some(due);
        if self.claude.is_in_transit() || relay.is_busy() == conversation.turn.is_some() {
            return;
        }
        if relay.is_busy() {
            conversation.turn = Some(Timestamp::now());
            return self.observe(Observation::TurnStarted);
        }
        let is_last = self.claude.input.is_none() && !relay.is_withholding();
        let observation = match relay.ending() {
            _ if relay.is_asking() => return,
            Ending::AtLimit(_) => Observation::TurnFailed { may_be_limit: true },
            _ if is_last => return,
            Ending::Unanswered => Observation::TurnFailed { may_be_limit: false },
            Ending::Normally => Observation::TurnEnded { turn: None, reply: String::new() },
        };
        let is_shown = matches!(relay.ending(), Ending::Unanswered) && !relay.is_withholding();
        conversation.turn = None;
        self.observe(observation);
        self.observations.extend(is_shown.then_some(Observation::TurnGivenUp));
    }
}
