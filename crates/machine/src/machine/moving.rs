//! A move, from the moment that it is wanted until Claude is ended for it.

use std::time::Duration;

use super::{Machine, Phase};
use crate::auto::Pause;
use crate::command::{Answer, Command, PreflightRequest};
use crate::notice::Notice;
use crate::observation::Queue;
use crate::refusal::Refusal;
use crate::requests::{PendingSwitch, Stage};
use crate::step::Step;
use crate::switch::Switch;
use crate::values::{Cause, JobId, Move, Obstacle, RequestId};

/// For how long the user's keys are held while Claude is asked what is to cross.
const COLLECT_TIMEOUT: Duration = Duration::from_secs(2);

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
        !step.abilities.notices_drafts && !self.claude.limit.is_reached()
    }

    /// Whether a move is so near that what the user types now belongs to the next Claude.
    pub(super) fn is_about_to_leave(&self) -> bool {
        self.claude.requests.first().is_some_and(|pending| match pending.stage {
            Stage::Collecting { .. } | Stage::Collected(..) => true,
            Stage::Unanswered { .. } => false,
            _ => {
                pending.cause == Cause::SlashCommand
                    && pending.waiting_for.is_none()
                    && !self.claude.turn.is_running()
            }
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
        mut outcome: Result<Box<Move>, Refusal>,
        step: &mut Step<'_>,
    ) {
        if let Ok(planned) = &mut outcome {
            self.claude.repeat_warnings(&mut planned.caveats);
        }
        let Some(mut pending) = self.claude.requests.awaiting(job).cloned() else { return };
        let outcome = outcome.and_then(|planned| match self.phase {
            Phase::Running => Ok(planned),
            _ => Err(Refusal::Busy),
        });
        let asker = if let Stage::Asked { asker, .. } = pending.stage { Some(asker) } else { None };
        pending.stage = match (outcome, asker) {
            (Ok(planned), Some(asker)) => {
                // What was agreed to is not asked about or chosen again.
                pending.switch.to = Some(planned.to.id.clone());
                pending.switch.confirmed = true;
                let waiting_for = self.obstacle_to_announce(&pending, step);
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
        let is_repeated =
            !pending.cause.is_by_hand() && self.claude.last_refusal.as_ref() == Some(&refusal);
        if !is_repeated {
            let unattended = asker.is_none();
            step.notice(Notice::SwitchRefused { refusal: refusal.clone(), unattended });
        }
        match (asker, pending.cause, pending.switch.to) {
            (Some(id), ..) => {
                step.command(Command::Answer { id, answer: Answer::Refused(refusal) })
            }
            (None, Cause::Restart, _) => self.pending_prompt = None,
            // No other target would do better. A conversation that cannot go on tries again later.
            (None, cause, _)
                if cause.is_by_rule() && matches!(refusal, Refusal::CannotLeave(_)) =>
            {
                self.claude.last_refusal = Some(refusal);
                if cause.drains() {
                    self.claude.evaluation.set_pause(Some(Pause { until: None }));
                }
            }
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

    /// Whether the user's own move is waiting for work to finish.
    pub(super) fn can_be_cancelled(&self) -> bool {
        let Some(pending) = self.claude.requests.first() else { return false };
        let waits_for_work = matches!(
            pending.waiting_for,
            Some(Obstacle::Turn | Obstacle::Tool | Obstacle::ShellLine)
        );
        self.phase == Phase::Running && pending.cause.is_by_hand() && waits_for_work
    }

    /// The account that the next move is for, if one is wanted and that has been chosen.
    pub fn wanted_target(&self) -> Option<&switch_types::AccountId> {
        self.claude.requests.first()?.switch.to.as_ref().filter(|to| **to != self.account)
    }

    /// Returns whether there was a move to call off.
    pub(super) fn on_cancelled(&mut self, step: &mut Step<'_>) -> bool {
        let was_waiting =
            self.phase == Phase::Running && self.claude.requests.withdraw(Cause::is_by_hand);
        if was_waiting {
            step.notice(Notice::SwitchCancelled);
        }
        was_waiting
    }

    pub(super) fn on_collected(
        &mut self,
        job: JobId,
        outcome: Result<Queue, Refusal>,
        step: &mut Step<'_>,
    ) {
        let Some(pending) = self.claude.requests.awaiting(job) else { return };
        match (outcome, &pending.stage) {
            (Ok(queue), Stage::Collecting { planned, .. }) => {
                pending.stage = Stage::Collected(planned.clone(), queue);
            }
            // The keys have been let go since, so the answer says only that Claude is back.
            (Ok(_), _) => pending.stage = Stage::Waiting,
            (Err(refusal), _) => {
                let pending = pending.clone();
                self.claude.requests.remove_awaiting(job);
                self.on_refused(pending, refusal, None, step);
            }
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
            Stage::Unanswered { since, again_at, .. } => {
                if step.has_come(again_at) {
                    let again_at = step.now + (step.now - since);
                    step.wake_at(again_at);
                    let job = step.job(Command::Collect);
                    pending.stage = Stage::Unanswered { job, since, again_at };
                }
                Some(Obstacle::Draft)
            }
            _ => {
                self.end_tools_for(&pending, step);
                self.move_obstacle(&pending, step)
            }
        };
        match obstacle {
            Some(obstacle) => self.wait_for(obstacle, &mut pending, step),
            None => pending.stage = self.next_stage(&pending, step),
        }
        pending.waiting_for = obstacle;
        self.claude.requests.put_first(pending);
        obstacle.is_none()
    }

    fn wait_for(&mut self, obstacle: Obstacle, pending: &mut PendingSwitch, step: &mut Step<'_>) {
        pending.check_again();
        self.claude.drain.on_busy();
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
        let by_rule = pending.cause.is_by_rule();
        match pending.stage.clone() {
            stage if by_rule && self.claude.evaluation.is_asking() => match stage {
                Stage::Collecting { .. } | Stage::Collected(..) => Stage::Waiting,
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
                } else if step.abilities.collects {
                    let (job, until) = (step.job(Command::Collect), step.now + COLLECT_TIMEOUT);
                    step.wake_at(until);
                    Stage::Collecting { planned, job, until }
                } else {
                    self.leave(planned, step);
                    Stage::Waiting
                }
            }
            Stage::Collecting { job, until, .. } if step.has_come(until) => {
                let again_at = step.now + COLLECT_TIMEOUT;
                step.wake_at(step.now);
                Stage::Unanswered { job, since: step.now, again_at }
            }
            Stage::Collected(planned, queue) => {
                if self.empty_the_queue(queue, step) {
                    step.look_again();
                } else {
                    self.leave(planned, step);
                }
                Stage::Waiting
            }
            stage => stage,
        }
    }
}
