//! When the two managers act, and the lines that are submitted for them.

use std::time::Duration;

use switch_registry::Config;
use switch_usage::{Decision, Urgency, Verdict};

use super::Machine;
use crate::auto::Pause;
use crate::command::{Answer, Command, Obeyed, RuleInput};
use crate::notice::Notice;
use crate::observation::{ContextSize, Order};
use crate::refusal::Refusal;
use crate::running::{AwaitedFigures, Progress};
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{CallOff, Cause, HandoffFailure, Inability, JobId, Line, Obstacle, RequestId};

impl Machine {
    pub(super) fn auto_is_on(&self, config: &Config) -> bool {
        self.auto.is_on(config) && !self.login_overridden
    }

    /// Whether the next request would be paid for or pass a cap, although the user has not allowed that.
    pub(super) fn would_pay(&self, step: &Step<'_>) -> bool {
        let is_spent = step.spent && !step.config.auto.allow_extra_usage;
        let is_to_leave = self.claude.evaluation.pause().is_some()
            || self.claude.requests.has(|cause| cause == Cause::ExtraUsage);
        self.auto_is_on(step.config)
            && (is_spent || step.capped || (is_to_leave && self.is_on_last_resort(step)))
    }

    /// Whether a request that the user has not just asked for must not go.
    pub(super) fn must_hold(&self, step: &Step<'_>) -> bool {
        self.budget.holds() || self.would_pay(step)
    }

    /// Whether the rule is asked before each request, since something better may have room again.
    pub(super) fn is_on_last_resort(&self, step: &Step<'_>) -> bool {
        self.auto_is_on(step.config) && self.auto.is_on_last_resort(step.billed)
    }

    pub(super) fn on_order(&mut self, id: RequestId, order: Order, step: &mut Step<'_>) {
        let answer = self.obey(order, step).unwrap_or_else(Answer::Refused);
        step.command(Command::Answer { id, answer });
    }

    fn obey(&mut self, order: Order, step: &mut Step<'_>) -> Result<Answer, Refusal> {
        let unable = step.abilities.cannot_submit.filter(|&it| it != Inability::NotYet);
        let is_stuck = self.claude.limit.is_reached() || self.claude.evaluation.pause().is_some();
        if let (Order::Context(true) | Order::HandOff, Some(inability)) = (order, unable) {
            return Err(Refusal::CannotHandOff(inability));
        }
        let answer = match order {
            Order::Auto(true) if self.login_overridden => return Err(Refusal::LoginOverridden),
            Order::Auto(on) => {
                self.auto.turn(on);
                Answer::Obeyed(Obeyed::Auto { on, only_at_limit: !step.abilities.notices_drafts })
            }
            Order::Context(on) => {
                self.handoff.turn(on, step);
                Answer::Obeyed(Obeyed::Context { on })
            }
            Order::HandOff if !self.claude.conversation.is_some_and(|it| it.has_messages) => {
                return Err(Refusal::EmptyConversation);
            }
            Order::HandOff => {
                self.handoff.want();
                Answer::Obeyed(Obeyed::HandingOff)
            }
            Order::Reset => {
                self.handoff.reset();
                Answer::Obeyed(Obeyed::HandoffReset)
            }
            Order::Cancel if self.on_cancelled(step) => Answer::Obeyed(Obeyed::Cancelled),
            Order::Cancel => return Err(Refusal::NothingToCancel),
            Order::Explain => {
                // Claude is busy with the very command that asks.
                let in_turn = self.claude.turn.is_running();
                let obstacle = self.threshold_obstacle(step);
                Answer::Explain {
                    input: self.rule_input(step),
                    waiting_for: obstacle.filter(|&it| in_turn || it != Obstacle::Turn),
                }
            }
            Order::Refresh => Answer::Done,
        };
        if is_stuck && matches!(order, Order::Auto(_) | Order::Refresh) {
            self.evaluate(step);
        }
        Ok(answer)
    }

    pub(super) fn on_usage_changed(&mut self, step: &mut Step<'_>) {
        self.claude.awaited_figures = AwaitedFigures::None;
        // In mid-turn only spending money is a reason to act.
        if !self.claude.turn.is_running() {
            self.evaluate_at_rest(step);
        } else if step.spent || step.capped {
            self.evaluate(step);
        }
    }

    /// Asks the rule between two turns, unless no further turn is to be expected.
    pub(super) fn evaluate_at_rest(&mut self, step: &mut Step<'_>) {
        if step.abilities.is_job && self.pending_prompt.is_none() {
            self.drop_verdict();
        } else {
            self.evaluate(step);
        }
    }

    fn rule_input(&self, step: &Step<'_>) -> RuleInput {
        let may_hand_off = self.handoff.may_begin(step);
        self.auto.rule_input(self.claude.limit.is_reached(), may_hand_off, step)
    }

    /// Asks the rule what to do, if the usage manager is on.
    pub(super) fn evaluate(&mut self, step: &mut Step<'_>) {
        if self.auto_is_on(step.config) {
            let input = self.rule_input(step);
            self.claude.evaluation.ask(input, step);
        }
    }

    /// Asks the rule about a request that would be paid for, unless it has said what to do.
    pub(super) fn ensure_verdict(&mut self, step: &mut Step<'_>) {
        let evaluation = &self.claude.evaluation;
        let is_urgent = |cause| matches!(cause, Cause::ExtraUsage | Cause::Limit);
        if self.would_pay(step)
            && !evaluation.is_asking()
            && evaluation.pause().is_none()
            && !self.claude.requests.has(is_urgent)
        {
            self.evaluate(step);
        }
    }

    /// Forgets what the rule has said, which no longer holds.
    pub(super) fn drop_verdict(&mut self) {
        self.claude.evaluation.outdate();
        self.handoff.precede_a_move(false);
        self.claude.requests.withdraw(|cause| !cause.is_by_hand());
    }

    pub(super) fn on_evaluated(
        &mut self,
        job: JobId,
        decision: Option<Decision>,
        over_threshold: bool,
        step: &mut Step<'_>,
    ) {
        if !self.claude.evaluation.accept(job, step.now) {
            let is_at_work = self.claude.turn.is_running();
            return if is_at_work { self.evaluate(step) } else { self.evaluate_at_rest(step) };
        }
        let Some(decision) = decision else { return self.drop_verdict() };
        // The limit is that of a subagent's model alone. A pause would hold up all that has room.
        if matches!(decision.verdict, Verdict::Pause { .. })
            && !(step.spent || step.capped)
            && self.claude.checkpoints.have_only_subagents_failed()
        {
            return self.release_failures(Command::Proceed, step);
        }
        self.auto.note(&decision, over_threshold, step);
        self.handoff.precede_a_move(decision.hand_off_first);
        let pause = match decision.verdict {
            Verdict::Pause { until } => Some(Pause { until }),
            _ => None,
        };
        let has_paused = self.claude.evaluation.set_pause(pause);
        if let (true, Some(Pause { until })) = (has_paused, pause) {
            step.notice(Notice::Paused { until, reason: decision.reason });
        }
        let is_blind = !step.abilities.notices_drafts;
        let (to, cause) = match decision.verdict {
            Verdict::Move { to, urgency: Urgency::Limit } => (to, Cause::Limit),
            Verdict::Move { to, urgency: Urgency::ExtraUsage } => (to, Cause::ExtraUsage),
            Verdict::Move { to, .. } if !is_blind => (to, Cause::Threshold),
            Verdict::Continue if self.claude.limit.is_reached() => return self.go_on_here(step),
            _ => {
                self.claude.requests.withdraw(|cause| !cause.is_by_hand());
                return;
            }
        };
        self.claude.requests.want(to, cause);
    }

    /// The account that was at its limit has room again.
    fn go_on_here(&mut self, step: &mut Step<'_>) {
        if !step.abilities.keeps_limit_menu_shut {
            // Claude may be showing its limit menu or have its own retry armed. A new Claude has
            // neither, so the task goes on exactly once.
            return self.claude.requests.want(self.account.clone(), Cause::Restart);
        }
        self.release_failures(Command::Retry, step);
        // A limit that could not be recorded would otherwise be tried in a tight loop.
        self.auto.on_moved(true, step.clock);
    }

    /// Ends the limit, and gives each failed request that waits its `answer`.
    fn release_failures(&mut self, answer: fn(RequestId) -> Command, step: &mut Step<'_>) {
        self.claude.limit.clear();
        self.drop_verdict();
        for id in self.claude.checkpoints.failures() {
            self.claude.checkpoints.remove(id);
            step.command(answer(id));
        }
        if self.claude.turn.is_running() {
            self.pending_prompt.take_if(|(prompt, _)| *prompt == PendingPrompt::Limit);
        }
    }

    pub(super) fn watch_the_pause(&mut self, step: &mut Step<'_>) {
        if !self.auto_is_on(step.config) {
            self.claude.evaluation.outdate();
            self.handoff.precede_a_move(false);
            self.claude.requests.withdraw(|cause| !cause.is_by_hand() && cause != Cause::Restart);
        } else if self.claude.evaluation.pause_is_due(step) {
            self.evaluate(step);
        }
    }

    pub(super) fn on_context(&mut self, context: Option<ContextSize>, step: &mut Step<'_>) {
        if self.claude.awaited_figures == AwaitedFigures::First {
            self.claude.awaited_figures = AwaitedFigures::None;
        }
        self.claude.set_context(context);
        if let Some(context) = context {
            self.handoff.on_context(context, step);
        }
    }

    pub(super) fn on_compacted(&mut self, step: &mut Step<'_>) {
        self.claude.set_context(None);
        self.handoff.call_off(CallOff::Compacted, step);
    }

    pub(super) fn on_user_acted(&mut self, at: Duration, step: &mut Step<'_>) {
        self.claude.input.note_key(at);
        self.claude.last_activity = self.claude.last_activity.max(at);
        // A turn that we stopped must not wait on a handoff that waits on the user.
        let stopped_for_it = self.handoff.is_wanted()
            && self.pending_prompt.is_some()
            && !self.claude.limit.is_reached();
        if self.handoff.is_under_way() || stopped_for_it {
            self.handoff.yield_to_user(step);
        }
    }

    pub(super) fn on_other_conversation(
        &mut self,
        has_messages: bool,
        briefed: bool,
        step: &mut Step<'_>,
    ) {
        let brief = match self.claude.input.confirm() {
            Some(Line::Clear(brief)) if briefed => Some(brief),
            _ => None,
        };
        self.claude.conversation = Some(Progress { has_messages, context: None });
        self.claude.turn.end();
        self.claude.requests.check_again();
        if self.claude.limit.is_reached() {
            self.drop_verdict();
        }
        self.claude.limit.clear();
        self.handoff.on_other_conversation(brief.as_ref());
        let continues = brief.as_ref().is_some_and(|brief| brief.continues);
        self.pending_prompt = continues.then_some((PendingPrompt::Handoff, step.now));
        if briefed {
            step.notice(Notice::HandedOff);
        }
    }

    pub(super) fn should_stop_for_handoff(&self, step: &Step<'_>) -> bool {
        let claude = &self.claude;
        step.abilities.cannot_submit.is_none()
            && claude.input.is_empty()
            && claude.tasks.subagents == 0
            && !self.must_hold(step)
            && !self.handoff.is_under_way()
            && !self.handoff.has_just_yielded(step)
            && self.handoff.may_stop_a_turn()
            && self.handoff.is_due(claude.context(), step)
    }

    /// Whether a turn that we began now could not, or should not, be answered.
    pub(super) fn must_not_prompt(&self, step: &Step<'_>) -> bool {
        self.claude.limit.is_reached()
            || self.claude.evaluation.pause().is_some()
            || self.must_hold(step)
    }

    /// Takes the next step of a handoff that is due. Returns true if one is wanted or in progress,
    /// so that nothing else may start.
    pub(super) fn advance_handoff(&mut self, step: &mut Step<'_>) -> bool {
        let (beginning, wanted) = (!self.handoff.is_under_way(), self.handoff.is_wanted());
        // After a handoff that failed or stood back, the turn that it stopped comes first.
        let turn_first = !wanted && self.pending_prompt.is_some();
        let is_due = self.handoff.is_due(self.claude.context(), step);
        if beginning && (!is_due || turn_first || self.must_not_prompt(step)) {
            self.handoff.wait_for(None, step);
            return false;
        }
        let obstacle = self.claude.obstacle(step.activity);
        // Work that was cut short must not wait on a handoff that waits on the user.
        if wanted && self.pending_prompt.is_some() && obstacle == Some(Obstacle::Draft) {
            self.handoff.yield_to_user(step);
            return false;
        }
        self.handoff.wait_for(obstacle.filter(|&it| beginning && it != Obstacle::Turn), step);
        if beginning && !wanted {
            // The answer must not be swept away while it is being read.
            let read_by = self.claude.last_activity + step.config.context.idle_seconds;
            if self.claude.turn.is_running() || !step.has_come(read_by) {
                return false;
            }
        }
        match (self.handoff.next_line(step.config), step.abilities.cannot_submit) {
            (None, _) => step.look_again(),
            (Some(_), Some(Inability::NotYet)) => {}
            (Some(_), Some(_)) => self.handoff.call_off(CallOff::CannotSubmit, step),
            (Some(line), None) => {
                if self.submit(line, step) {
                    self.handoff.on_submitted();
                    return true;
                }
            }
        }
        self.handoff.is_wanted() || self.handoff.is_under_way()
    }

    /// Sends the pending prompt, once nothing else is going to. Returns true if it has.
    pub(super) fn carry_on(&mut self, step: &mut Step<'_>) -> bool {
        let Some((prompt, since)) = self.pending_prompt else { return false };
        if self.claude.turn.is_running() || self.claude.evaluation.is_asking() || self.is_draining()
        {
            return false;
        }
        if self.must_not_prompt(step) {
            if !self.claude.limit.is_reached() {
                self.ensure_verdict(step);
            }
            return false;
        }
        // Somebody who has touched the keyboard since may mean to take over.
        let input = &self.claude.input;
        if input.was_touched_since(since)
            && !input.has_rested(step.config.context.idle_seconds, step)
        {
            return false;
        }
        let is_in_the_way = !input.is_empty() && !step.abilities.submits_past_draft;
        match step.abilities.cannot_submit {
            Some(Inability::NotYet) => false,
            None if !is_in_the_way => self.submit(Line::CarryOn(prompt.text(step.config)), step),
            // A restart could lose a draft that this host cannot see.
            _ if !step.abilities.notices_drafts => {
                self.pending_prompt = None;
                false
            }
            _ => {
                // A move at a threshold would wait for the draft for ever.
                let carries_on = |cause: Cause| !cause.is_by_hand() && cause != Cause::Threshold;
                if !self.claude.requests.has(carries_on) {
                    self.claude.requests.want(self.account.clone(), Cause::Restart);
                    step.wake_at(step.now);
                }
                false
            }
        }
    }

    /// Submits `line` if Claude is known to be idle and the line cannot mix with the user's text.
    /// Returns true if it did. Nothing else ever submits.
    fn submit(&mut self, line: Line, step: &mut Step<'_>) -> bool {
        // A handoff clears the conversation that a draft was meant for, so it always waits for one.
        let ignores_draft = step.abilities.submits_past_draft && matches!(line, Line::CarryOn(_));
        let draft = !ignores_draft && !self.claude.input.is_empty();
        match self.claude.obstacle_with(draft, step.activity) {
            Some(Obstacle::Draft) => return false,
            None => {}
            Some(_) => {
                step.look_again();
                return false;
            }
        }
        let input = &self.claude.input;
        let may = !input.awaits_confirmation() && input.has_settled(step) && self.hold.claim(step);
        if may {
            self.claude.input.submit(line, step);
        }
        may
    }

    /// Returns true while a submitted line is waiting to be confirmed.
    pub(super) fn await_confirmation(&mut self, step: &mut Step<'_>) -> bool {
        if let Some(line) = self.claude.input.give_up_when_due(step) {
            step.notice(Notice::LineUnconfirmed);
            match line {
                Line::CarryOn(_) => self.pending_prompt = None,
                _ => self.handoff.fail(HandoffFailure::Unconfirmed, step),
            }
        }
        self.claude.input.awaits_confirmation()
    }
}
