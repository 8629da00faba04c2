//! Following the turns of the conversation.

use switch_usage::LimitKind;

use super::{Machine, Phase};
use crate::command::Command;
use crate::notice::{Notice, StopReason};
use crate::observation::{Activity, Source};
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{Cause, HandoffFailure, JobId, Line};

impl Machine {
    pub(super) fn begin_turn(&mut self, source: Source, turn: Option<String>, step: &mut Step<'_>) {
        let claude = &mut self.claude;
        claude.is_wrapping_up = false;
        // A resumed Claude submits the unanswered prompt again, as if the user had.
        let is_typed = source == Source::User && !claude.turn.is_expected();
        if std::mem::take(&mut claude.has_new_line) && is_typed {
            claude.turn.begin_attended(step.now);
        } else {
            claude.turn.go_on(step.now);
        }
        // The limit stands while a failed request waits, and while the queue is being emptied for a
        // move. The prompt begins a turn all the same, which the move has to resume.
        if !claude.checkpoints.failures().is_empty() || claude.drain.is_set_aside() {
            return claude.requests.check_again();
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
        if source == Source::User {
            self.claude.evaluation.on_prompt();
        }
        self.claude.limit.on_turn_begun(step.now);
        self.handoff.on_turn_begun(source, turn, step);
    }

    /// A Stop hook has kept the turn from ending.
    pub(super) fn on_kept_going(&mut self, step: &mut Step<'_>) {
        self.pending_prompt.take_if(|(prompt, _)| *prompt == PendingPrompt::Stop);
        self.handoff.on_kept_going(step);
    }

    /// The account works.
    pub(super) fn on_model_answered(&mut self) {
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
        let was_cut_short = std::mem::take(&mut self.claude.is_wrapping_up);
        if was_cut_short && self.auto_is_on(step.config) && !self.handoff.is_writing() {
            // The turn has an answer, so it cannot be resumed and needs a prompt.
            self.pending_prompt = Some((PendingPrompt::Stop, step.now));
            return self.get_stuck(false, step);
        }
        self.handoff.on_reply(turn, reply, step);
        self.evaluate_at_rest(step);
    }

    pub(super) fn on_turn_failed(&mut self, may_be_limit: bool, step: &mut Step<'_>) {
        self.claude.turn.end();
        if may_be_limit {
            self.claude.limit.suspect(step.job(|job| Command::FindLimit { job, shown: true }));
        } else {
            self.on_other_failure(step);
        }
    }

    pub(super) fn on_login_rejected(&mut self, step: &mut Step<'_>) {
        self.claude.turn.end();
        if self.auto_is_on(step.config) {
            self.get_stuck(true, step);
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

    pub(super) fn on_compaction_refused(&mut self, limit: &LimitKind, step: &mut Step<'_>) {
        step.notice(Notice::LimitReached { limit: Some(limit.to_string()) });
        if self.claude.turn.is_running() {
            self.go_without_compaction(step);
        }
        self.get_stuck(false, step);
    }

    /// The turn ends as if its work were done. That may have been reported already.
    pub(super) fn on_check_lost(&mut self, limit: Option<LimitKind>, step: &mut Step<'_>) {
        step.notice(match limit {
            Some(limit) => Notice::LimitReached { limit: Some(limit.to_string()) },
            None => Notice::TurnStopped { reason: StopReason::ExtraUsage },
        });
        if self.claude.turn.is_running() {
            self.claude.is_wrapping_up = true;
        } else if self.auto_is_on(step.config) && !self.handoff.is_under_way() {
            self.pending_prompt = Some((PendingPrompt::Stop, step.now));
            self.get_stuck(false, step);
        }
    }

    /// If the turn now fails for its length, only a prompt sets it going again.
    pub(super) fn go_without_compaction(&mut self, step: &Step<'_>) {
        self.claude.lacks_compaction = true;
        self.pending_prompt.get_or_insert((PendingPrompt::Stop, step.now));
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
        self.evaluate_at_rest(step);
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
            self.pending_prompt.take_if(|(prompt, _)| {
                matches!(prompt, PendingPrompt::Limit | PendingPrompt::SetAside)
            });
        }
    }

    /// Takes in what no observation reports.
    pub(super) fn catch_up(&mut self, step: &mut Step<'_>) {
        if self.claude.turn.has_vanished(step) {
            let never_began = self.claude.turn.never_began(&self.claude.input, step);
            self.on_turn_interrupted(step);
            // Claude takes a turn for finished if a command has run since.
            if never_began && !self.hold.has_stop() {
                self.pending_prompt.get_or_insert((PendingPrompt::Stop, step.now));
            }
        } else if step.activity == Activity::Busy {
            self.claude.turn.note_busy();
        }
        if !self.claude.turn.is_running() {
            self.budget.on_no_turn();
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
