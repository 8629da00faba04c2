//! The machine itself: which part hears of each observation, and which acts first.
//!
//! An observation first updates what is known. Then the machine takes the one next step that is due
//! and safe: a move, else a step of a handoff, else carrying a turn on.

mod answering;
mod draining;
mod lifecycle;
mod managers;
mod moving;
mod turns;

use std::time::Duration;

use switch_types::AccountId;

use self::lifecycle::Phase;
use crate::auto::{Terms, UsageManager};
use crate::budget::BudgetGuard;
use crate::handoff::ContextManager;
use crate::input::KeyHold;
use crate::observation::{Observation, Snapshot, Source};
use crate::running::ClaudeState;
use crate::status::{AutoStatus, Doing, Status};
use crate::step::{Counters, Output, Step};
use crate::turn::PendingPrompt;

/// Decides what becomes of one conversation, through any number of Claudes.
#[derive(Debug)]
pub struct Machine {
    account: AccountId,
    came_from: Option<AccountId>,
    /// Something overrides the account's login, so its limits are not this Claude's.
    login_overridden: bool,
    phase: Phase,
    claude: ClaudeState,
    auto: UsageManager,
    handoff: ContextManager,
    budget: BudgetGuard,
    /// With the time since which it is pending.
    pending_prompt: Option<(PendingPrompt, Duration)>,
    hold: KeyHold,
    /// Commands or subagents have been put off for a move, and wait to be set going.
    has_deferred: bool,
    counters: Counters,
}

impl Machine {
    /// The machine of a host that has just started Claude on `account`.
    pub fn new(account: AccountId, login_overridden: bool) -> Self {
        Self {
            account,
            came_from: None,
            login_overridden,
            phase: Phase::Running,
            claude: ClaudeState::default(),
            auto: UsageManager::default(),
            handoff: ContextManager::default(),
            budget: BudgetGuard::default(),
            pending_prompt: None,
            hold: KeyHold::default(),
            has_deferred: false,
            counters: Counters::default(),
        }
    }

    /// Takes in `observation`, and says what is to be done about it.
    pub fn observe(&mut self, observation: Observation, snapshot: &Snapshot<'_>) -> Output {
        let is_tick = matches!(observation, Observation::Tick | Observation::InputHeld);
        let mut step = Step::new(snapshot, self.counters, is_tick);
        if self.budget.update(&mut step)
            && let Some((_, since)) = &mut self.pending_prompt
        {
            // Whoever has typed a new budget does not mean to take over.
            *since = snapshot.now;
        }
        self.take_in(observation, &mut step);
        self.advance(&mut step);
        let (output, counters) = step.finish();
        self.counters = counters;
        output
    }

    /// Keeps the usage manager off for this conversation, whatever the config says.
    pub fn leave_unmanaged(&mut self) {
        self.auto.turn(false);
    }

    /// What has been settled for this conversation.
    pub fn terms(&self) -> Terms {
        self.auto.terms(&self.account, self.pending_prompt.is_some())
    }

    /// Goes on with the `terms` of an earlier machine, and if it `takes_its_place`, with its work.
    pub fn take_up(&mut self, terms: Terms, takes_its_place: bool) {
        if terms.is_cut_short && takes_its_place {
            self.pending_prompt = Some((PendingPrompt::Stop, Duration::ZERO));
        }
        self.auto.take_up(terms, &self.account);
    }

    /// Whether something overrides the login of the Claude that is running.
    pub fn login_is_overridden(&self) -> bool {
        self.login_overridden
    }

    /// The model that stands in for the user's, while one does.
    pub fn fallback_model(&self) -> Option<&str> {
        self.auto.fallback_model()
    }

    /// Whether the machine is making a move, or finding out whether to. A host that can keep a
    /// prompt waiting does so meanwhile, since a busy client leaves no other gap between turns.
    pub fn is_deciding(&self) -> bool {
        self.phase != Phase::Running
            || self.claude.limit.is_suspected()
            || self.claude.evaluation.is_asking()
            || self.claude.requests.first().is_some_and(|it| it.waiting_for.is_none())
    }

    /// Whether a turn that has failed at a limit may still be carried on by a move.
    pub fn will_carry_on(&self) -> bool {
        self.is_deciding() || self.claude.requests.first().is_some()
    }

    /// How the conversation stands.
    pub fn status(&self, snapshot: &Snapshot<'_>) -> Status {
        let pause = self.claude.evaluation.pause();
        Status {
            doing: match self.phase {
                Phase::Leaving { .. } => Some(Doing::Switching),
                Phase::SigningIn(_) => Some(Doing::SigningIn),
                Phase::Closing { .. } => Some(Doing::Closing),
                Phase::Arriving(..) => None,
                Phase::Running if pause.is_some() => Some(Doing::Paused),
                Phase::Running if self.claude.limit.is_reached() => Some(Doing::AtLimit),
                Phase::Running => self.handoff.is_under_way().then_some(Doing::HandingOff),
            },
            switch_waiting_for: self.claude.requests.first().and_then(|it| it.waiting_for),
            switch_can_be_cancelled: self.can_be_cancelled(),
            auto: match pause {
                Some(pause) => AutoStatus::Paused(pause.until),
                None if self.auto_is_on(snapshot.config) => AutoStatus::On,
                None => AutoStatus::Off,
            },
            stays_until_limit: self.auto.is_held_back(snapshot.config, snapshot.clock)
                || !snapshot.abilities.notices_drafts,
            is_over_budget: self.budget.holds(),
            handoff: self.handoff.status(snapshot),
        }
    }

    fn take_in(&mut self, observation: Observation, step: &mut Step<'_>) {
        use Observation as Seen;
        match observation {
            Seen::Ready { has_messages } => self.on_ready(has_messages, step),
            Seen::ConversationChanged { has_messages, briefed } => {
                self.on_other_conversation(has_messages, briefed, step);
            }
            Seen::ChosenOverThreshold => self.auto.on_chosen_over_threshold(),
            Seen::Reached { id, checkpoint } => self.on_checkpoint(id, checkpoint, step),
            Seen::Left { id } => {
                self.claude.checkpoints.remove(id);
                self.claude.drain.on_tool_ended(id);
            }
            Seen::TurnStarted => self.begin_turn(Source::User, None, step),
            Seen::TurnGivenUp => self.pending_prompt = None,
            Seen::PromptBlocked { source } => self.on_prompt_blocked(source, step),
            Seen::TurnEnded { turn, reply } => self.on_turn_ended(turn, reply, step),
            Seen::KeptGoing => self.on_kept_going(step),
            Seen::TurnFailed { may_be_limit } => self.on_turn_failed(may_be_limit, step),
            Seen::LoginRejected => self.on_login_rejected(step),
            Seen::WrappingUp => self.claude.is_wrapping_up = true,
            Seen::TurnInterrupted => self.on_turn_interrupted(step),
            Seen::Compacted => self.on_compacted(step),
            Seen::CompactionRefused(limit) => self.on_compaction_refused(&limit, step),
            Seen::CheckLost(limit) => self.on_check_lost(limit, step),
            Seen::TasksChanged(tasks) => self.claude.tasks = tasks,
            Seen::UsageChanged => self.on_usage_changed(step),
            Seen::ModelChosen => self.auto.set_model(None),
            Seen::ContextChanged(context) => self.on_context(context, step),
            Seen::UserActed { at } => self.on_user_acted(at, step),
            Seen::StopPressed => self.hold.on_stop_pressed(),
            Seen::Cancelled => _ = self.on_cancelled(step),
            Seen::Attached(is_attached) => self.claude.is_attached = is_attached,
            Seen::InputChanged(content) => self.claude.input.set_content(content),
            Seen::InputHeld => self.hold.confirm(),
            Seen::LineTaken => self.claude.input.on_command_ran(step.now),
            Seen::Requested { id, switch, inside } => self.on_requested(id, switch, inside, step),
            Seen::HungUp { id, heard } => self.on_hung_up(id, heard, step),
            Seen::Ordered { id, order } => self.on_order(id, order, step),
            Seen::Lost(planned) => self.on_lost(planned, step),
            Seen::TrustDeclined => self.claude.lacks_trust = true,
            Seen::Exited { code, interrupted } => self.on_exit(code, interrupted, step),
            Seen::Closed => self.on_closed(step),
            Seen::Tick => {}
            Seen::Checked { job, outcome } => self.on_checked(job, outcome, step),
            Seen::Evaluated { job, decision, over_threshold } => {
                self.on_evaluated(job, decision, over_threshold, step);
            }
            Seen::LimitFound { job, limit } => self.on_limit_found(job, limit, step),
            Seen::Collected { job, outcome } => self.on_collected(job, outcome, step),
            Seen::LineEntered => self.claude.has_new_line = true,
            Seen::Restricted => self.claude.requests.check_again(),
            Seen::Restored { job } => {
                self.claude.restoration.on_restored(job);
                // A move that asked Claude before this has not been told of what is now back.
                self.claude.requests.check_again();
            }
            Seen::BriefSaved { job, outcome } => self.handoff.on_saved(job, outcome, step),
        }
    }

    fn advance(&mut self, step: &mut Step<'_>) {
        self.watch_the_start(step);
        self.kill_when_due(step);
        if self.phase == Phase::Running {
            self.catch_up(step);
            self.watch_the_pause(step);
            self.answer_checkpoints(step);
            self.advance_restoration(step);
            let _is_busy = self.await_confirmation(step)
                || self.advance_move(step)
                || self.claude.restoration.is_active(step.activity)
                || self.advance_handoff(step)
                || self.carry_on(step);
            // A move that has had to wait, or is off, lets go of what it held.
            if self.phase == Phase::Running {
                self.answer_checkpoints(step);
                self.resume_deferred(step);
            }
        }
        if !self.needs_the_keys(step) {
            self.hold.release(step);
        }
    }

    fn needs_the_keys(&self, step: &Step<'_>) -> bool {
        match &self.phase {
            Phase::Running => {
                self.claude.input.awaits_confirmation()
                    || self.is_about_to_leave()
                    || self.claude.restoration.is_active(step.activity)
            }
            Phase::Leaving { .. } => true,
            // A Claude that has yet to come up may exit, and take whatever it was sent with it.
            Phase::Arriving(start, _) => {
                !self.claude.watch.is_asking()
                    && (start.rollback.is_some() || !start.planned.expects_question)
            }
            Phase::SigningIn(_) | Phase::Closing { .. } => false,
        }
    }
}
