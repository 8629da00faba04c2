//! The first phase of a move: no further request leaves, and what is running comes to rest.

use std::time::Duration;

use super::Machine;
use crate::command::Command;
use crate::observation::{Activity, Queue};
use crate::requests::PendingSwitch;
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{Cause, Obstacle, RequestId};

/// The size of the context that a turn has left is reported within this time of its end.
const CONTEXT_TIMEOUT: Duration = Duration::from_secs(1);

impl Machine {
    /// Whether a move has been accepted that lets no further request leave on this account.
    pub(super) fn is_draining(&self) -> bool {
        self.claude.requests.has(Cause::drains)
    }

    /// Ends the tools that `pending` is not going to wait for.
    pub(super) fn end_tools_for(&mut self, pending: &PendingSwitch, step: &mut Step<'_>) {
        let claude = &mut self.claude;
        if pending.switch.now {
            self.has_deferred |= claude.drain.end_tools(step);
        } else if pending.cause.drains() && claude.checkpoints.has_subagent() {
            self.has_deferred |= claude.drain.end_waiting_tools(step);
        }
    }

    /// What to tell whoever has asked for `pending` that it waits for.
    pub(super) fn obstacle_to_announce(
        &self,
        pending: &PendingSwitch,
        step: &mut Step<'_>,
    ) -> Option<Obstacle> {
        let obstacle = self.move_obstacle(pending, step)?;
        // Claude is busy with the very command that asks.
        let is_the_asker = obstacle == Obstacle::Turn
            && pending.cause == Cause::SlashCommand
            && !self.claude.turn.is_running();
        (!is_the_asker).then_some(obstacle)
    }

    /// What `pending` has to wait for. The more urgent its cause, the less that is.
    pub(super) fn move_obstacle(
        &self,
        pending: &PendingSwitch,
        step: &mut Step<'_>,
    ) -> Option<Obstacle> {
        let (claude, cause) = (&self.claude, pending.cause);
        if claude.restoration.is_active(step.activity) {
            return Some(Obstacle::Starting);
        }
        if step.abilities.is_job
            && let Some(obstacle) = self.job_obstacle(cause, step)
        {
            return Some(obstacle);
        }
        if cause == Cause::Threshold {
            return self.threshold_obstacle(step);
        }
        let is_forced = pending.switch.now && step.abilities.holds_requests;
        let work = if is_forced { self.ending_work(step) } else { self.running_work(step) };
        if cause == Cause::SlashCommand {
            let would_drop_keys =
                step.abilities.lets_keys_through && claude.input.is_being_typed_in(step);
            return work.or(would_drop_keys.then_some(Obstacle::Draft));
        }
        // At a limit nothing can go on here, and a dialog is Claude's limit menu.
        let at_limit = claude.limit.is_reached();
        // The user's move takes on the urgency of one that waits behind it.
        let is_costly = |cause| cause == Cause::ExtraUsage;
        let is_stuck = at_limit
            || claude.evaluation.pause().is_some()
            || claude.checkpoints.hold_a_request()
            || claude.drain.is_set_aside();
        let is_urgent =
            is_stuck || pending.switch.now || is_costly(cause) || claude.requests.has(is_costly);
        if step.activity == Activity::Asking && !at_limit && !is_forced {
            return Some(Obstacle::Dialog);
        }
        let is_busy = step.activity == Activity::Busy && claude.tasks.subagents == 0;
        let awaits_subagents = !at_limit
            && !pending.switch.now
            && !step.abilities.collects
            && claude.tasks.subagents > 0;
        // A server never ends, so it cannot be waited for while nothing else can go on.
        let awaits_command =
            self.would_end_a_command(step) && !is_urgent && self.pending_prompt.is_none();
        let obstacles = [
            (is_busy && !is_urgent, Obstacle::Turn),
            (!claude.input.may_be_taken(step), Obstacle::Draft),
            (awaits_subagents, Obstacle::Subagent),
            (step.activity == Activity::Starting && !at_limit, Obstacle::Starting),
            (awaits_command, Obstacle::Command),
            (self.handoff.is_under_way() && !is_urgent, Obstacle::Handoff),
        ];
        work.or(obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle)))
    }

    /// What a background session waits for even at a limit. Its host sees no tool or subagent, so
    /// only a Claude at rest is known to have none running.
    fn job_obstacle(&self, cause: Cause, step: &Step<'_>) -> Option<Obstacle> {
        match step.activity {
            Activity::Starting => Some(Obstacle::Starting),
            Activity::Busy => Some(Obstacle::Turn),
            Activity::Asking => Some(Obstacle::Dialog),
            _ if self.claude.is_attached && !cause.is_by_hand() => Some(Obstacle::Attached),
            Activity::Idle | Activity::RunningCommand => None,
        }
    }

    /// The work that ending Claude now would cut short.
    fn running_work(&self, step: &Step<'_>) -> Option<Obstacle> {
        let claude = &self.claude;
        if claude.drain.has_tools() {
            return Some(Obstacle::Tool);
        }
        if claude.is_mid_step() {
            return Some(Obstacle::Turn);
        }
        if !step.abilities.holds_requests || claude.turn.is_running() {
            return None;
        }
        if claude.tasks.has_shell_line && !claude.drain.is_set_aside() {
            return Some(Obstacle::ShellLine);
        }
        // Nothing that we know of accounts for it, so it may be anything.
        let is_busy = step.activity == Activity::Busy
            && claude.tasks.subagents == 0
            && !claude.checkpoints.hold_a_request();
        is_busy.then_some(Obstacle::Turn)
    }

    /// What even a forced move waits for: the results of the tools that it has ended, which keep
    /// the model from taking them for never run.
    fn ending_work(&self, step: &mut Step<'_>) -> Option<Obstacle> {
        let claude = &self.claude;
        let is_unsettled = claude.drain.has_tools() || claude.is_mid_step();
        (is_unsettled && claude.drain.is_ending_tools(step)).then_some(Obstacle::Turn)
    }

    fn would_end_a_command(&self, step: &Step<'_>) -> bool {
        (self.claude.tasks.commands > 0 || step.activity == Activity::RunningCommand)
            && !step.abilities.keeps_commands
    }

    /// Before a limit there is time to wait until nothing at all would be disturbed.
    pub(super) fn threshold_obstacle(&self, step: &Step<'_>) -> Option<Obstacle> {
        let claude = &self.claude;
        let context_is_unreported = self.handoff.is_on(step)
            && self.pending_prompt.is_none()
            && step.now < claude.last_activity + CONTEXT_TIMEOUT;
        // Handing off first makes the context that is sent again small.
        let handoff = self.handoff.is_under_way() || self.handoff.is_due(claude.context(), step);
        claude
            .obstacle(step.activity)
            .or(context_is_unreported.then_some(Obstacle::Turn))
            .or(self.would_end_a_command(step).then_some(Obstacle::Command))
            .or(handoff.then_some(Obstacle::Handoff))
    }

    /// Lets Claude write the next items of its `queue` into the conversation. Returns false if
    /// that is over: the queue is empty, or the rest has to be given back to the user.
    pub(super) fn empty_the_queue(&mut self, queue: Queue, step: &mut Step<'_>) -> bool {
        let request = self.claude.checkpoints.turns_request();
        let is_unfinished = self.claude.turn.is_running() || self.claude.drain.is_set_aside();
        self.claude.drain.has_prompt_behind_command |= queue == Queue::PromptBehindCommand;
        match queue {
            Queue::Empty => return false,
            Queue::ShellLineNext if is_unfinished => return false,
            Queue::ShellLineNext | Queue::PromptBehindCommand | Queue::Waiting => {}
        }
        // Claude takes nothing from its queue under a dialog, in a reply, or while a command waits.
        let is_occupied = self.claude.is_mid_step() || self.claude.checkpoints.has_command();
        if step.activity == Activity::Asking || is_occupied {
            return false;
        }
        let Some(request) = request else { return !self.claude.drain.queue_is_stuck(step.now) };
        self.claude.checkpoints.remove(request);
        self.claude.drain.set_aside();
        let command = self.end_turn_at_request(request, step);
        step.command(command);
        true
    }

    /// Ends the turn at a request that waits, in such a way that it is carried on later.
    pub(super) fn end_turn_at_request(&mut self, id: RequestId, step: &Step<'_>) -> Command {
        self.claude.turn.end();
        if self.handoff.is_writing() {
            self.handoff.postpone();
        } else {
            self.pending_prompt.get_or_insert((PendingPrompt::SetAside, step.now));
        }
        Command::EndTurn(id)
    }

    /// Only the model can resume a workflow, so it needs a turn once one has been stopped.
    pub(super) fn plan_to_resume_workflows(&mut self, step: &mut Step<'_>) {
        if std::mem::take(&mut self.claude.has_stopped_workflow) && !self.claude.turn.is_running() {
            self.pending_prompt.get_or_insert((PendingPrompt::Stop, step.now));
            step.wake_at(step.now);
        }
    }

    /// Sets going what was put off for a move, once that move is over or off.
    pub(super) fn resume_deferred(&mut self, step: &mut Step<'_>) {
        if self.is_draining() {
            return;
        }
        self.claude.drain.call_off();
        if !self.must_not_prompt(step) {
            self.has_deferred |= std::mem::take(&mut self.claude.has_stalled_subagent);
            self.plan_to_resume_workflows(step);
        }
        // The turn that was running goes first, as it would have.
        let turn_is_due = self.pending_prompt.is_some() || self.claude.turn.is_expected();
        if self.has_deferred && self.claude.restoration.is_over() && !turn_is_due {
            self.has_deferred = false;
            step.command(Command::ResumeDeferred);
        }
    }
}
