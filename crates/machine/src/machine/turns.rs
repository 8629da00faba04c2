//! Following the turns of the conversation, and answering its checkpoints.

use switch_usage::LimitKind;

use super::{Machine, Phase};
use crate::checkpoints::Held;
use crate::command::Command;
use crate::notice::{Notice, StopReason};
use crate::observation::{Activity, Checkpoint, Source};
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{Cause, HandoffFailure, JobId, Line, RequestId};

impl Machine {
    pub(super) fn on_checkpoint(&mut self, id: RequestId, at: Checkpoint, step: &mut Step<'_>) {
        self.claude.last_activity = step.now;
        match at {
            Checkpoint::AfterTools { subagent: false } => {
                self.on_model_answered();
                self.claude.turn.go_on(step.now);
            }
            // A resumed turn and a shell command's turn begin with no prompt.
            Checkpoint::BeforeRequest { subagent: false } if !self.claude.turn.is_running() => {
                self.begin_turn(Source::Schedule, None, step);
            }
            Checkpoint::AfterFailure { .. }
                if self.auto_is_on(step.config)
                    && !self.claude.limit.is_reached()
                    && !self.claude.limit.is_suspected() =>
            {
                self.claude.limit.suspect(step.job(|job| Command::FindLimit { job, shown: false }));
            }
            _ => {}
        }
        // A check that was made before this step did not see it on disk.
        if matches!(at, Checkpoint::AfterTools { subagent: false }) {
            self.claude.requests.check_again();
        }
        self.claude.checkpoints.hold(id, at, step.now);
    }

    pub(super) fn answer_checkpoints(&mut self, step: &mut Step<'_>) {
        for held in self.claude.checkpoints.all() {
            if let Some(answer) = self.answer_to(&held, step) {
                self.claude.checkpoints.remove(held.id);
                step.command(answer);
            }
        }
    }

    /// What Claude is to do at a checkpoint, unless it is to wait there.
    fn answer_to(&mut self, held: &Held, step: &mut Step<'_>) -> Option<Command> {
        let for_switch = self.claude.requests.has(|cause| cause == Cause::SlashCommand)
            && held.can_wait_longer(step);
        let would_pay = self.would_pay(step);
        // A host that holds requests stops a paid one later, with nothing lost.
        let must_stop = would_pay && !step.abilities.holds_requests;
        match held.checkpoint.clone() {
            Checkpoint::BeforeTurn { .. }
                if self.is_about_to_leave() && held.can_wait_longer(step) =>
            {
                return None;
            }
            Checkpoint::BeforeTurn { source: Source::Schedule | Source::Task, .. } if must_stop => {
                return Some(self.stop_turn(held.id, StopReason::ExtraUsage, step));
            }
            Checkpoint::BeforeTurn { source, turn } => self.begin_turn(source, turn, step),
            Checkpoint::AfterTools { subagent: false }
            | Checkpoint::BeforeRequest { subagent: false }
                if for_switch =>
            {
                return None;
            }
            Checkpoint::AfterTools { subagent } if must_stop => {
                if !subagent {
                    self.claude.turn.end();
                }
                return Some(self.stop_turn(held.id, StopReason::ExtraUsage, step));
            }
            Checkpoint::AfterTools { subagent: false } if self.should_stop_for_handoff(step) => {
                self.handoff.want();
                self.claude.turn.end();
                return Some(self.stop_turn(held.id, StopReason::Handoff, step));
            }
            Checkpoint::AfterTools { .. } => {}
            Checkpoint::BeforeRequest { subagent } => {
                // With nowhere else to go, what the user has just asked for is theirs to pay for.
                let is_wanted = !subagent
                    && self.claude.turn.is_attended()
                    && self.claude.evaluation.pause().is_some();
                if would_pay && !is_wanted {
                    if held.is_new(step.now) {
                        step.notice(Notice::TurnStopped { reason: StopReason::ExtraUsage });
                    }
                    self.ensure_verdict(step);
                    return None;
                }
                if !subagent {
                    self.claude.turn.go_on(step.now);
                }
            }
            Checkpoint::AfterFailure { .. } => {
                let limit = self.claude.limit;
                if self.auto_is_on(step.config) && (limit.is_suspected() || limit.is_reached()) {
                    return None;
                }
            }
        }
        Some(Command::Proceed(held.id))
    }

    fn stop_turn(&mut self, id: RequestId, reason: StopReason, step: &mut Step<'_>) -> Command {
        step.notice(Notice::TurnStopped { reason });
        self.pending_prompt = Some((PendingPrompt::Stop, step.now));
        if reason == StopReason::ExtraUsage {
            self.ensure_verdict(step);
        }
        Command::EndTurn(id)
    }

    pub(super) fn begin_turn(&mut self, source: Source, turn: Option<String>, step: &mut Step<'_>) {
        let claude = &mut self.claude;
        match source {
            // The limit stands while a failed request waits. If that is a subagent's, the prompt
            // begins a turn all the same, which a move has to resume.
            _ if !claude.checkpoints.failures().is_empty() => return claude.turn.go_on(step.now),
            Source::User => claude.turn.begin_attended(step.now),
            _ => claude.turn.go_on(step.now),
        }
        if let Some(conversation) = &mut claude.conversation {
            conversation.has_messages = true;
        }
        let line = (source == Source::Submitted).then(|| claude.input.confirm()).flatten();
        // A brief takes the place of no work, even if its handoff has just been called off.
        if source != Source::Task && !matches!(line, Some(Line::BriefRequest(_))) {
            self.pending_prompt = None;
        }
        claude.requests.check_again();
        claude.requests.withdraw(|cause| cause == Cause::Restart);
        if claude.limit.is_reached() {
            self.drop_verdict();
        }
        self.claude.limit.on_turn_begun(step.now);
        self.handoff.on_turn_begun(source, turn, step);
    }

    /// The account works.
    fn on_model_answered(&mut self) {
        if self.claude.limit.is_reached() && self.claude.checkpoints.failures().is_empty() {
            // The turn that was held up by the limit menu has gone on.
            self.pending_prompt = None;
            self.drop_verdict();
        }
        if self.claude.checkpoints.failures().is_empty() {
            self.claude.limit.clear();
        }
        self.claude.watch.stop();
        self.auto.on_model_answered();
    }

    pub(super) fn on_prompt_blocked(&mut self, source: Source, step: &mut Step<'_>) {
        if source == Source::Submitted && self.claude.input.confirm().is_some() {
            self.pending_prompt.take_if(|_| !self.handoff.is_under_way());
            self.handoff.fail(HandoffFailure::Blocked, step);
        }
    }

    pub(super) fn on_turn_ended(
        &mut self,
        turn: Option<String>,
        reply: String,
        step: &mut Step<'_>,
    ) {
        self.claude.last_activity = step.now;
        self.on_model_answered();
        self.claude.turn.end();
        self.claude.requests.check_again();
        self.handoff.on_reply(turn, reply, step);
        self.evaluate(step);
    }

    pub(super) fn on_turn_failed(&mut self, may_be_limit: bool, step: &mut Step<'_>) {
        self.claude.turn.end();
        if may_be_limit {
            self.claude.limit.suspect(step.job(|job| Command::FindLimit { job, shown: true }));
        } else {
            self.on_other_failure(step);
        }
    }

    pub(super) fn on_limit_found(
        &mut self,
        job: JobId,
        limit: Option<LimitKind>,
        step: &mut Step<'_>,
    ) {
        if !self.claude.limit.awaits(job) {
            return;
        }
        let is_held = !self.claude.checkpoints.failures().is_empty();
        self.claude.limit.clear();
        match limit {
            Some(limit) => {
                step.notice(Notice::LimitReached { limit: Some(limit.to_string()) });
                // A subagent's failure leaves the conversation's own turn as it is.
                self.get_stuck(!is_held || self.claude.turn.is_running(), step);
            }
            // The failure is shown next, and the turn's end is reported then.
            None if is_held || self.claude.turn.is_running() => {}
            None => self.on_other_failure(step),
        }
    }

    fn on_other_failure(&mut self, step: &mut Step<'_>) {
        if self.auto.is_on_trial() && self.auto_is_on(step.config) {
            step.notice(Notice::FirstTurnFailed);
            self.auto.bar(self.account.clone(), step.now);
            return self.get_stuck(true, step);
        }
        self.claude.limit.clear();
        if self.handoff.is_writing() {
            self.handoff.fail(HandoffFailure::TurnFailed, step);
        }
        self.evaluate(step);
    }

    /// The conversation cannot go on on this account. It was `cut_short` if a turn was running.
    pub(super) fn get_stuck(&mut self, cut_short: bool, step: &mut Step<'_>) {
        self.claude.limit.reach(step.now);
        // That is no fault of a handoff, which goes on wherever the conversation does.
        if cut_short && !self.handoff.is_writing() {
            self.pending_prompt = Some((PendingPrompt::Limit, step.now));
        }
        if self.claude.checkpoints.failures().is_empty() {
            self.handoff.postpone();
        }
        self.evaluate(step);
    }

    pub(super) fn on_turn_interrupted(&mut self, step: &mut Step<'_>) {
        // Ending Claude interrupts its turn too, and that one is to go on.
        if self.phase != Phase::Running {
            return;
        }
        let was_running = self.claude.turn.is_running();
        self.claude.turn.end();
        if self.handoff.is_writing() {
            self.handoff.fail(HandoffFailure::Interrupted, step);
        } else if was_running {
            self.pending_prompt.take_if(|(prompt, _)| *prompt == PendingPrompt::Limit);
        }
    }

    /// Takes in what no observation reports.
    pub(super) fn catch_up(&mut self, step: &mut Step<'_>) {
        if self.claude.turn.has_vanished(step) {
            let never_began = self.claude.turn.never_began(&self.claude.input, step);
            self.on_turn_interrupted(step);
            // Claude takes a turn for finished if a command has run since.
            self.pending_prompt =
                self.pending_prompt.or(never_began.then_some((PendingPrompt::Stop, step.now)));
        } else if step.activity == Activity::Busy {
            self.claude.turn.note_busy();
        }
        if step.activity == Activity::Idle && !self.claude.turn.is_running() {
            self.claude.tasks = Default::default();
        }
        if self.claude.limit.is_retried() && self.claude.turn.is_running() {
            if step.activity == Activity::Asking {
                self.claude.turn.end();
                self.get_stuck(true, step);
            } else {
                step.look_again();
            }
        }
    }
}
