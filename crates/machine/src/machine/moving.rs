//! A move, from the moment that it is wanted until Claude is ended for it.

use std::time::Duration;

use super::{Machine, Phase};
use crate::command::{Answer, Command, PreflightRequest};
use crate::notice::Notice;
use crate::observation::{Activity, InputAccess};
use crate::refusal::Refusal;
use crate::requests::{PendingSwitch, Stage};
use crate::step::Step;
use crate::switch::Switch;
use crate::values::{Cause, JobId, Move, Obstacle, RequestId};

/// The size of the context that a turn has left is reported a moment after its end.
const CONTEXT_FOLLOWS: Duration = Duration::from_secs(1);

/// For how long the user's keys are held while Claude is asked what is to cross.
const COLLECTING: Duration = Duration::from_secs(2);

impl Machine {
    pub(super) fn on_requested(
        &mut self,
        asker: RequestId,
        switch: Switch,
        inside: bool,
        step: &mut Step<'_>,
    ) {
        let is_answering = self.claude.requests.first().is_some_and(PendingSwitch::has_asker);
        let refusal = if self.claude.conversation.is_none() {
            Refusal::NotUp
        } else if self.phase != Phase::Running || is_answering {
            Refusal::Busy
        } else if !inside && self.is_blind(step) {
            Refusal::CannotSeeInput
        } else {
            let cause = if inside { Cause::SlashCommand } else { Cause::Cli };
            let job = self.preflight(&switch, cause, step);
            let pending = PendingSwitch::new(switch, cause, Stage::Asked { asker, job });
            self.claude.requests.put_first(pending);
            if self.is_about_to_leave() {
                self.hold.claim(step);
            }
            return;
        };
        step.command(Command::Answer { id: asker, answer: Answer::Refused(refusal) });
    }

    /// Whether a move could lose a draft unseen, although the conversation is able to go on here.
    fn is_blind(&self, step: &Step<'_>) -> bool {
        step.abilities.input == InputAccess::None && !self.claude.limit.is_reached()
    }

    /// Whether a move is so near that what the user types now belongs to the next Claude.
    pub(super) fn is_about_to_leave(&self) -> bool {
        self.claude.requests.first().is_some_and(|pending| match pending.stage {
            Stage::Collecting { .. } | Stage::Collected(_) => true,
            Stage::Unanswered(_) => false,
            _ => pending.cause == Cause::SlashCommand && !self.claude.turn.is_running(),
        })
    }

    fn preflight(&self, switch: &Switch, cause: Cause, step: &mut Step<'_>) -> JobId {
        let (from, came_from) = (self.account.clone(), self.came_from.clone());
        let request = PreflightRequest { from, came_from, switch: switch.clone(), cause };
        step.job(|job| Command::Preflight { job, request })
    }

    pub(super) fn on_checked(
        &mut self,
        job: JobId,
        outcome: Result<Box<Move>, Refusal>,
        step: &mut Step<'_>,
    ) {
        let Some(mut pending) = self.claude.requests.awaiting(job).cloned() else { return };
        let outcome = outcome.and_then(|planned| match self.phase {
            Phase::Running => Ok(planned),
            _ => Err(Refusal::Busy),
        });
        let asker = if let Stage::Asked { asker, .. } = pending.stage { Some(asker) } else { None };
        pending.stage = match (outcome, asker) {
            (Ok(planned), Some(asker)) => {
                // What was agreed to is not asked about or chosen again.
                (pending.switch.to, pending.switch.confirmed) = (Some(planned.to.id.clone()), true);
                let waiting_for = self.move_obstacle(pending.cause, step);
                let answer = Answer::Switching { planned: planned.clone(), waiting_for };
                step.command(Command::Answer { id: asker, answer });
                Stage::Answered { asker, planned }
            }
            (Ok(planned), None) => Stage::Ready(planned),
            (Err(refusal), _) => {
                self.claude.requests.remove_awaiting(job);
                return self.on_refused(pending, refusal, asker, step);
            }
        };
        if let Some(stored) = self.claude.requests.awaiting(job) {
            *stored = pending;
        }
    }

    fn on_refused(
        &mut self,
        pending: PendingSwitch,
        refusal: Refusal,
        asker: Option<RequestId>,
        step: &mut Step<'_>,
    ) {
        step.notice(Notice::SwitchRefused {
            refusal: refusal.clone(),
            unattended: asker.is_none(),
        });
        match (asker, pending.cause, pending.switch.to) {
            (Some(id), ..) => {
                step.command(Command::Answer { id, answer: Answer::Refused(refusal) })
            }
            (None, Cause::Restart, _) => self.pending_prompt = None,
            (None, cause, Some(target)) if !cause.is_by_hand() => {
                self.auto.bar(target, step.now);
                self.evaluate(step);
            }
            _ => {}
        }
    }

    pub(super) fn on_hung_up(&mut self, id: RequestId, heard: bool, step: &mut Step<'_>) {
        let Some(mut pending) = self.claude.requests.take_first() else { return };
        match pending.stage {
            // The asker gave up waiting, and told the user that nothing would happen.
            Stage::Answered { asker, .. } if asker == id && !heard => {
                return step.notice(Notice::SwitchAbandoned);
            }
            Stage::Answered { asker, planned } if asker == id => {
                self.claude.requests.withdraw(Cause::is_by_hand);
                let at_once =
                    pending.cause == Cause::SlashCommand && !self.claude.turn.is_running();
                pending.stage = if at_once { Stage::Ready(planned) } else { Stage::Waiting };
            }
            _ => {}
        }
        self.claude.requests.put_first(pending);
    }

    pub(super) fn on_collected(&mut self, job: JobId) {
        if let Some(pending) = self.claude.requests.awaiting(job) {
            pending.stage = match &pending.stage {
                Stage::Collecting { planned, .. } => Stage::Collected(planned.clone()),
                _ => Stage::Waiting,
            };
        }
    }

    /// Takes the next step of the first move. Returns true if it is in progress, so that nothing
    /// else may start.
    pub(super) fn advance_move(&mut self, step: &mut Step<'_>) -> bool {
        if self.is_blind(step) && self.claude.requests.withdraw(|cause| cause == Cause::Cli) {
            step.notice(Notice::SwitchOvertaken);
        }
        let Some(mut pending) = self.claude.requests.take_first() else { return false };
        let obstacle = match pending.stage {
            Stage::Asked { .. } | Stage::Answered { .. } => None,
            Stage::Unanswered(_) => Some(Obstacle::Draft),
            _ => self.move_obstacle(pending.cause, step),
        };
        match obstacle {
            Some(obstacle) => self.wait_for(obstacle, &mut pending, step),
            None => pending.stage = self.next_stage(&pending, step),
        }
        pending.waiting_for = obstacle;
        self.claude.requests.put_first(pending);
        obstacle.is_none()
    }

    fn wait_for(&self, obstacle: Obstacle, pending: &mut PendingSwitch, step: &mut Step<'_>) {
        pending.check_again();
        // A change to the input box is announced. Claude's other doings are not.
        if obstacle != Obstacle::Draft {
            step.look_again();
        }
        if pending.waiting_for != Some(obstacle) && obstacle != Obstacle::Turn {
            let stuck = matches!(pending.cause, Cause::Limit | Cause::ExtraUsage);
            step.notice(Notice::SwitchWaiting { obstacle, stuck });
        }
    }

    fn next_stage(&mut self, pending: &PendingSwitch, step: &mut Step<'_>) -> Stage {
        let by_rule = matches!(pending.cause, Cause::Threshold | Cause::ExtraUsage | Cause::Limit);
        match pending.stage.clone() {
            stage if by_rule && self.claude.evaluation.is_asking() => match stage {
                Stage::Collecting { .. } | Stage::Collected(_) => Stage::Waiting,
                stage => stage,
            },
            Stage::Waiting if by_rule && self.claude.evaluation.is_stale(step.now) => {
                self.evaluate(step);
                Stage::Waiting
            }
            Stage::Waiting => Stage::Checking(self.preflight(&pending.switch, pending.cause, step)),
            Stage::Ready(planned) => {
                let settled =
                    pending.cause == Cause::SlashCommand || self.claude.input.has_settled(step);
                if !(settled && self.hold.claim(step)) {
                    Stage::Ready(planned)
                } else if step.abilities.input == InputAccess::Read {
                    let (job, until) = (step.job(Command::Collect), step.now + COLLECTING);
                    step.wake_at(until);
                    Stage::Collecting { planned, job, until }
                } else {
                    self.leave(planned, step);
                    Stage::Waiting
                }
            }
            Stage::Collecting { job, until, .. } if step.has_come(until) => Stage::Unanswered(job),
            Stage::Collected(planned) => {
                self.leave(planned, step);
                Stage::Waiting
            }
            stage => stage,
        }
    }

    /// What a move for `cause` has to wait for. The more urgent the cause, the less that is.
    pub(super) fn move_obstacle(&self, cause: Cause, step: &mut Step<'_>) -> Option<Obstacle> {
        let claude = &self.claude;
        if cause == Cause::Threshold {
            return self.threshold_obstacle(step);
        }
        let mid_step = claude.is_mid_step(step);
        if cause == Cause::SlashCommand {
            return mid_step.then_some(Obstacle::Turn);
        }
        // At a limit nothing can go on here, and a dialog is Claude's limit menu.
        let at_limit = claude.limit.is_reached();
        // The user's move takes on the urgency of one that waits behind it.
        let is_costly = |cause| cause == Cause::ExtraUsage;
        let is_stuck = at_limit || claude.evaluation.pause().is_some();
        let is_urgent = is_stuck || is_costly(cause) || claude.requests.has(is_costly);
        // A subagent that we hold up would never end.
        let awaits_subagents = !at_limit
            && step.abilities.input != InputAccess::Read
            && claude.tasks.subagents > claude.checkpoints.subagents();
        let has_command = self.would_end_a_command(step);
        let is_busy = step.activity == Activity::Busy && claude.tasks.subagents == 0;
        let obstacles = [
            (step.activity == Activity::Asking && !at_limit, Obstacle::Dialog),
            (mid_step || (is_busy && !is_urgent), Obstacle::Turn),
            (!claude.input.may_be_taken(step), Obstacle::Draft),
            (awaits_subagents, Obstacle::Subagent),
            (step.activity == Activity::Starting && !at_limit, Obstacle::Starting),
            // A server never ends, so it cannot be waited for while nothing else can go on.
            (has_command && !is_urgent && self.pending_prompt.is_none(), Obstacle::Command),
            (self.handoff.is_under_way() && !is_urgent, Obstacle::Handoff),
        ];
        obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle))
    }

    fn would_end_a_command(&self, step: &Step<'_>) -> bool {
        (self.claude.tasks.commands > 0 || step.activity == Activity::RunningCommand)
            && !step.abilities.keeps_commands
    }

    /// Before a limit there is time to wait until nothing at all would be disturbed.
    fn threshold_obstacle(&self, step: &Step<'_>) -> Option<Obstacle> {
        let claude = &self.claude;
        let context_is_unreported = self.handoff.is_on(step.config)
            && self.pending_prompt.is_none()
            && step.now < claude.last_activity + CONTEXT_FOLLOWS;
        let has_command = self.would_end_a_command(step);
        // Handing off first makes the context that is sent again small.
        let handoff = self.handoff.is_under_way() || self.handoff.is_due(claude.context(), step);
        claude
            .obstacle(step.activity)
            .or(context_is_unreported.then_some(Obstacle::Turn))
            .or(has_command.then_some(Obstacle::Command))
            .or(handoff.then_some(Obstacle::Handoff))
    }
}
