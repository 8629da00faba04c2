//! Telling the machine what the relay has seen, and acting when the machine has come to rest.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::args::{Args, RESUME};
use switch_claude::transcript;
use switch_logins::identity;
use switch_machine::{AutoStatus, Caveat, GoOn, Observation, Resume, Start};
use switch_protocol::words;
use switch_registry::Config;
use switch_types::text::printable_lines;

use super::relay::{Ending, Event};
use super::{InputHold, LAST_WRITES_TIMEOUT, PipesHost, Services, spare};
use crate::jobs::limit;

/// An idle Claude that has begun no turn for a message for this long is not going to.
const TURN_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a script's background work may hold up the move at a limit, unless this variable says
/// otherwise in milliseconds. Claude gives its subagents as long. A server would never end.
const TASKS_TIMEOUT: Duration = Duration::from_mins(10);
const TASKS_TIMEOUT_VARIABLE: &str = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";

/// What the host remembers of the conversation, from one Claude to the next.
#[derive(Default)]
pub(super) struct Ledger {
    /// The machine has been told of a turn that began then or later, and not that it has ended.
    turn: Option<Timestamp>,
    last_turn_ended_at: Timestamp,
    /// The transcript must have a message from this time or later.
    pub(super) saved_since: Option<Timestamp>,
    /// Where the transcript is, if we or the user named it.
    known: Option<Resume>,
    /// What it had cost before this run, once that has been looked up.
    cost_before: Option<f64>,
    cost: f64,
    /// A script waits for a reset if that is set. An editor must not seem to hang.
    pub(super) is_script: bool,
    turn_due: Option<Duration>,
    end_due: Option<Duration>,
    /// Until when background work is waited for, at a limit.
    tasks_due: Option<Duration>,
    /// Something has run in the background since the last Claude came up.
    has_had_tasks: bool,
}

impl Ledger {
    pub(super) fn new(args: &Args, has_prompt: bool) -> Self {
        let path =
            args.text(RESUME).map(Utf8Path::new).filter(|it| it.extension() == Some("jsonl"));
        let known =
            path.and_then(|it| Some(Resume { id: it.file_stem()?.into(), transcript: it.into() }));
        Self { known, is_script: has_prompt || args.has("--print"), ..Self::default() }
    }

    pub(super) fn is_in_turn(&self) -> bool {
        self.turn.is_some()
    }

    pub(super) fn wake_at(&self) -> Option<Duration> {
        [self.turn_due, self.end_due, self.tasks_due].into_iter().flatten().min()
    }

    /// What this run has cost, in dollars.
    pub(super) fn spent(&self) -> f64 {
        (self.cost - self.cost_before.unwrap_or_default()).max(0.0)
    }

    pub(super) fn on_start(&mut self, resume: Option<Resume>) {
        self.known = resume;
        self.turn = None;
        self.tasks_due = None;
    }

    pub(super) fn end_soon(&mut self, now: Duration) {
        self.end_due.get_or_insert(now + LAST_WRITES_TIMEOUT);
    }
}

impl PipesHost<'_> {
    pub(super) fn may_move(&self, services: &Services) -> bool {
        services.outlook.status.auto != AutoStatus::Off
            && self.signal.is_none()
            && services.context.args.is_saved()
    }

    pub(super) fn transcript(&self, id: &str, services: &Services) -> Option<Utf8PathBuf> {
        let known = self.ledger.known.as_ref().filter(|it| it.id == id && it.transcript.exists());
        let cwd = services.context.cwd.as_deref().unwrap_or(".".into());
        let find = || transcript::find(&services.context.dir(&services.account), cwd, id);
        known.map(|it| it.transcript.clone()).or_else(find)
    }

    /// Does the first thing that is due. Returns false if nothing was.
    pub(super) fn advance(&mut self, services: &mut Services) -> bool {
        for event in std::mem::take(&mut self.relay.events) {
            self.on_relay_event(event, services);
        }
        self.follow_turn(services);
        self.settle_stop(services);
        if services.has_observations() || self.report_exit(services) {
            return true;
        }
        if let Some(exit) = self.claude.exit
            && self.ledger.end_due.is_some_and(|at| at <= services.now())
        {
            services.end(Ok(exit.code()));
        }
        if self.hold == InputHold::Asked && !self.relay.has_open_requests() {
            self.hold = InputHold::Held;
            services.observe(Observation::InputHeld);
            return true;
        }
        let is_paused = matches!(services.outlook.status.auto, AutoStatus::Paused(_));
        let waits = is_paused
            && self.ledger.is_script
            && services.config.auto.wait_in_print
            && !services.outlook.status.is_over_budget;
        if self.relay.is_withholding()
            && self.ledger.turn.is_none()
            && !(waits || services.outlook.will_carry_on)
        {
            self.relay.give_up();
            services.observe(Observation::TurnGivenUp);
            return true;
        }
        self.answer_slash(services);
        self.refuse_messages(services);
        let was_withholding = self.relay.is_withholding();
        self.write_to_claude(services);
        if was_withholding && !self.relay.is_withholding() {
            services.observe(Observation::TurnGivenUp);
        }
        self.follow_turn(services);
        services.has_observations() || !self.relay.events.is_empty()
    }

    fn on_relay_event(&mut self, event: Event, services: &mut Services) {
        match event {
            Event::Up => self.on_up(services),
            Event::Unfit(words) => {
                (self.on_line)(&printable_lines(&words));
                self.claude.stop();
            }
            Event::RulesListed => self.claude.stop(),
            Event::Complaint(words) => (self.on_line)(&printable_lines(&words)),
            Event::Session(id) => {
                // One that has a record is recorded anew by the gate, once that has let a prompt go.
                let state = &services.context.state;
                if state.recipient(&id).is_none() {
                    let _ = state.record_conversation(&id, &services.account.id);
                }
                if self.ledger.cost_before.is_none() && services.context.args.max_budget().is_some()
                {
                    let before =
                        self.transcript(&id, services).and_then(|path| transcript::cost(&path));
                    self.ledger.cost_before = Some(before.unwrap_or_default());
                }
                self.ledger.saved_since = None;
                self.claude.meter.follow(&id);
                services.observe(Observation::Tick);
            }
            Event::Claimed(claim) => spare::on_claimed(&claim, services),
            Event::ModelChosen => services.observe(Observation::ModelChosen),
            Event::Figures(_) if services.outlook.login_is_overridden => {}
            Event::Figures(figures) => {
                self.record_figures(figures.limits, services);
                // Under policy the mod sees no reply, and this is the only word of it.
                if let Some(spent) = figures.paid_past {
                    limit::record(&services.context.state, &services.account.id, spent);
                }
                // The limit that follows is reported as one.
                if !figures.is_rejected {
                    services.observe(Observation::UsageChanged);
                }
            }
            Event::Tasks(tasks) => {
                self.ledger.has_had_tasks = true;
                services.observe(Observation::TasksChanged(tasks));
            }
            Event::Result(outcome) => {
                self.claude.meter.note_result(&outcome, services);
                let ledger = &mut self.ledger;
                ledger.cost = ledger.cost.max(outcome.cost);
                if outcome.has_asked_model
                    && outcome.is_complete
                    && !services.outlook.login_is_overridden
                {
                    let _ = identity::note_working(&services.context.state, &services.account);
                }
                if outcome.has_asked_model || outcome.was_stopped {
                    ledger.saved_since = ledger.turn;
                }
            }
            Event::Switch { words, message } => self.begin_slash(words, message, services),
        }
    }

    fn on_up(&mut self, services: &mut Services) {
        let Some(mut start) = self.claude.start.take() else { return };
        if std::mem::take(&mut self.owes_session_end) {
            start.planned.caveats.retain(|it| *it != Caveat::SessionEndRuns);
        }
        if start.rollback.is_some() {
            start.planned.caveats.retain(|caveat| !caveat.is_about_the_target());
        }
        services.observe(Observation::Ready { has_messages: start.planned.resume.is_some() });
        if let Some(Resume { id, .. }) = &start.planned.resume {
            self.claude.meter.follow(id);
        }
        let is_last_resort = self.changes_model(&start) || start.account().billed;
        if is_last_resort && start.rollback.is_none() && start.standing.is_some() {
            (self.on_line)(&words::arrival(&start, false));
        }
        if let Some(model) = &start.model {
            self.relay.set_model(model.clone());
        }
        self.wake_again(services);
        let has_had_tasks = std::mem::take(&mut self.ledger.has_had_tasks);
        if let Some(go_on) = &start.go_on {
            let plan =
                self.claude.moved_plan.take().map(|it| words::for_model::plan_moved(it.as_str()));
            // Only after a failure does an empty message not reach the model as "(no content)".
            let needs_prompt =
                has_had_tasks || plan.is_some() || !self.relay.has_withheld_a_failure();
            let prompt = match go_on {
                GoOn::ResumeTurn => needs_prompt.then_some(&services.config.auto.prompt),
                GoOn::Prompt(prompt) => {
                    (needs_prompt || *prompt != Config::default().auto.prompt).then_some(prompt)
                }
            };
            let text = Vec::from_iter(plan.into_iter().chain(prompt.cloned())).join("\n");
            self.relay.carry_on(Some(text.as_str()).filter(|it| !it.is_empty()));
        }
        words::caveats(&start.planned).iter().for_each(|line| services.log(line));
        match &mut self.slash {
            Some(slash) => slash.on_arrival(&start),
            None => self.name_ended_work(&start),
        }
    }

    /// Claude tells the model of it, and this tells whoever reads standard error.
    fn name_ended_work(&mut self, start: &Start) {
        let mut planned = start.planned.clone();
        planned
            .caveats
            .retain(|it| matches!(it, Caveat::CommandsEnd(_) | Caveat::SubagentsPause(_)));
        for line in words::caveats(&planned) {
            (self.on_line)(&format!("at the move to {}, {line}", planned.to.name));
        }
    }

    /// Whether a turn has met a limit, and the work that it left in the background is to finish
    /// first. A Claude whose input is closed exits once it has written down how that ended.
    fn awaits_tasks(&mut self, services: &Services) -> bool {
        if !self.relay.is_withholding() || self.claude.input.is_some() || self.claude.is_gone() {
            self.ledger.tasks_due = None;
            return false;
        }
        if self.ledger.tasks_due.is_none() && self.ledger.has_had_tasks {
            let set = services.context.env.text(TASKS_TIMEOUT_VARIABLE);
            let timeout = match set.and_then(|it| it.parse().ok()) {
                // To Claude that means no end.
                Some(0) => Duration::from_secs(u32::MAX.into()),
                Some(set) => Duration::from_millis(set),
                None => TASKS_TIMEOUT,
            };
            self.ledger.tasks_due = Some(services.now() + timeout);
            services.log("at a limit, waiting for background work to end");
        }
        self.ledger.tasks_due.take_if(|at| *at <= services.now());
        self.ledger.tasks_due.is_some()
    }

    /// To the machine, all that Claude does without coming to rest is one turn.
    fn follow_turn(&mut self, services: &mut Services) {
        if self.ledger.is_in_turn() && self.awaits_tasks(services) {
            return;
        }
        let (now, relay, ledger) = (services.now(), &mut self.relay, &mut self.ledger);
        let due = ledger.turn_due.unwrap_or(now + TURN_TIMEOUT);
        if due <= now {
            relay.forget_messages();
        }
        ledger.turn_due = relay.is_between_turns().then_some(due);
        if self.claude.is_in_transit() || relay.is_busy() == ledger.turn.is_some() {
            return;
        }
        if relay.is_busy() {
            // On a busy machine Claude may have written all of the turn down by now.
            ledger.turn = Some(ledger.last_turn_ended_at.max(self.claude.started_at));
            return services.observe(Observation::TurnStarted);
        }
        let is_last = self.claude.input.is_none() && !relay.is_withholding();
        let observation = match relay.ending() {
            _ if relay.is_asking() => return,
            Ending::AtLimit(_) => Observation::TurnFailed { may_be_limit: true },
            Ending::LoginRejected => {
                if !services.outlook.login_is_overridden {
                    // The cache is only a cache: without it, Claude is asked.
                    let (state, account) = (&services.context.state, &services.account);
                    let _ = identity::note_rejected(state, account, Timestamp::now());
                }
                Observation::LoginRejected
            }
            _ if is_last => return,
            Ending::Unanswered => Observation::TurnFailed { may_be_limit: false },
            Ending::WrappedUp if relay.is_withholding() => {
                services.observe(Observation::WrappingUp);
                Observation::TurnEnded { turn: None, reply: String::new() }
            }
            Ending::Normally | Ending::WrappedUp | Ending::Stopped => {
                Observation::TurnEnded { turn: None, reply: String::new() }
            }
        };
        let is_shown = matches!(relay.ending(), Ending::Unanswered | Ending::LoginRejected)
            && !relay.is_withholding();
        ledger.turn = None;
        ledger.last_turn_ended_at = Timestamp::now();
        services.observe(observation);
        if is_shown {
            services.observe(Observation::TurnGivenUp);
        }
    }
}
