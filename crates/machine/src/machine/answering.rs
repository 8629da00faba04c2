//! What Claude is told at each checkpoint.

use super::Machine;
use crate::checkpoints::Held;
use crate::command::Command;
use crate::notice::{Notice, StopReason};
use crate::observation::{Activity, Checkpoint, Source};
use crate::requests::PendingSwitch;
use crate::running::AwaitedFigures;
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{Cause, RequestId};

/// Whether a request follows `checkpoint`, and the host reports no other in between.
fn is_last_before_request(checkpoint: &Checkpoint, step: &Step<'_>) -> bool {
    match checkpoint {
        Checkpoint::BeforeRequest { .. } => true,
        Checkpoint::BeforeTurn { .. } | Checkpoint::AfterTools { .. } => {
            !step.abilities.holds_requests
        }
        _ => false,
    }
}

/// Whether the turn's own request follows `checkpoint`, under a ceiling whose figures come late.
fn needs_late_figures(checkpoint: &Checkpoint, step: &Step<'_>) -> bool {
    step.has_ceiling
        && step.abilities.reports_usage_late
        && matches!(
            checkpoint,
            Checkpoint::BeforeTurn { .. } | Checkpoint::AfterTools { subagent: false }
        )
}

impl Machine {
    pub(super) fn on_checkpoint(&mut self, id: RequestId, at: Checkpoint, step: &mut Step<'_>) {
        if at != Checkpoint::BeforeAside {
            self.claude.last_activity = step.now;
        }
        match at {
            Checkpoint::AfterTools { subagent: false } => {
                self.on_model_answered();
                self.claude.turn.go_on(step.now);
                // A check that was made before this step did not see it on disk.
                self.claude.requests.check_again();
            }
            Checkpoint::BeforeRequest { subagent: false } => {
                self.claude.has_requested = true;
                self.claude.has_open_command = false;
                if std::mem::take(&mut self.claude.lacks_compaction) {
                    self.pending_prompt.take_if(|(prompt, _)| *prompt == PendingPrompt::Stop);
                }
                self.carry_turn_if_leaving();
                // A turn from the queue, a resumed one and a shell line's begin with no prompt.
                if !self.claude.turn.is_running() {
                    self.begin_turn(Source::Schedule, None, step);
                } else if self.claude.turn.is_expected() {
                    self.claude.turn.go_on(step.now);
                }
            }
            // A skill that forks runs the prompt's hook and then a subagent, and is no turn.
            Checkpoint::BeforeRequest { subagent: true } if self.claude.has_open_command => {
                self.claude.turn.end();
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
        if is_last_before_request(&at, step)
            && self.is_on_last_resort(step)
            && !self.claude.evaluation.is_asking()
        {
            self.evaluate(step);
        }
        self.claude.checkpoints.hold(id, at, step.now);
    }

    pub(super) fn answer_checkpoints(&mut self, step: &mut Step<'_>) {
        for held in self.claude.checkpoints.review() {
            if let Some(answer) = self.answer_to(&held, step) {
                if answer == Command::Proceed(held.id) && needs_late_figures(&held.checkpoint, step)
                {
                    self.claude.awaited_figures = AwaitedFigures::OfReply;
                }
                self.claude.checkpoints.remove(held.id);
                step.command(answer);
            }
        }
    }

    /// What Claude is to do at a checkpoint, unless it is to wait there.
    fn answer_to(&mut self, held: &Held, step: &mut Step<'_>) -> Option<Command> {
        let awaits_figures = needs_late_figures(&held.checkpoint, step)
            && self.claude.awaited_figures != AwaitedFigures::None;
        if awaits_figures && held.can_wait_for_figures(step) {
            return None;
        }
        let awaits_rule = is_last_before_request(&held.checkpoint, step)
            && self.is_on_last_resort(step)
            && self.claude.evaluation.is_asking();
        if awaits_rule && held.can_wait_longer(step) {
            return None;
        }
        match held.checkpoint.clone() {
            Checkpoint::BeforeTurn { source, turn } => self.before_turn(held, source, turn, step),
            Checkpoint::AfterTools { subagent } => self.after_tools(held, subagent, step),
            Checkpoint::BeforeRequest { subagent } => self.before_request(held, subagent, step),
            Checkpoint::AfterFailure { subagent } => self.after_failure(held.id, subagent, step),
            Checkpoint::BeforeAside => self.before_aside(held.id, step),
            Checkpoint::BeforeTool { awaits_agents } => self.before_tool(held, awaits_agents, step),
            Checkpoint::BeforeCommand { sends, is_prompt, has_image } => {
                self.before_command(held.id, sends, is_prompt, has_image)
            }
            Checkpoint::BeforeCompaction { subagent } => {
                Some(self.before_compaction(held.id, subagent, step))
            }
            Checkpoint::BeforePaidTool if self.is_draining() || self.must_hold(step) => {
                Some(Command::Withhold(held.id))
            }
            Checkpoint::BeforePaidTool => Some(Command::Proceed(held.id)),
        }
    }

    /// Whether a turn has to be ended before a paid request, since the host cannot hold that.
    fn must_stop(&self, step: &Step<'_>) -> bool {
        self.must_hold(step) && !step.abilities.holds_requests
    }

    fn reason_to_hold(&self) -> StopReason {
        if self.budget.holds() { StopReason::Budget } else { StopReason::ExtraUsage }
    }

    fn before_turn(
        &mut self,
        held: &Held,
        source: Source,
        turn: Option<String>,
        step: &mut Step<'_>,
    ) -> Option<Command> {
        // Where its request can be held, the prompt is safest in the conversation.
        if !step.abilities.holds_requests && self.is_about_to_leave() && held.can_wait_longer(step)
        {
            return None;
        }
        // A resumed Claude submits its own prompt as if the user had.
        let is_typed = source == Source::User && !self.claude.turn.is_expected();
        // With no sight of the input box, a scheduled prompt looks like the user's.
        if is_typed && step.abilities.notices_drafts && !self.budget.admit_prompt() {
            return Some(Command::Decline(held.id));
        }
        if self.must_stop(step) && (!is_typed || self.budget.holds()) {
            return Some(self.stop_turn(held.id, self.reason_to_hold(), step));
        }
        let is_accepted = |it: &PendingSwitch| it.cause.is_by_hand() && !it.has_asker();
        if step.abilities.is_job && self.claude.requests.first().is_some_and(is_accepted) {
            return Some(self.stop_turn(held.id, StopReason::Switch, step));
        }
        self.begin_turn(source, turn, step);
        Some(Command::Proceed(held.id))
    }

    fn after_tools(&mut self, held: &Held, subagent: bool, step: &mut Step<'_>) -> Option<Command> {
        let is_last_chance = !step.abilities.holds_requests
            && self.claude.requests.has(|cause| cause == Cause::SlashCommand);
        if !subagent && is_last_chance && held.can_wait_longer(step) {
            return None;
        }
        if self.must_stop(step) {
            if !subagent {
                self.claude.turn.end();
            }
            return Some(self.stop_turn(held.id, self.reason_to_hold(), step));
        }
        let is_leaving = step.abilities.holds_requests && self.is_draining();
        if !subagent && !is_leaving && self.should_stop_for_handoff(step) {
            self.handoff.want();
            self.claude.turn.end();
            return Some(self.stop_turn(held.id, StopReason::Handoff, step));
        }
        Some(Command::Proceed(held.id))
    }

    fn before_request(
        &mut self,
        held: &Held,
        subagent: bool,
        step: &mut Step<'_>,
    ) -> Option<Command> {
        // The user stopped this turn while it was between two Claudes.
        if !subagent && self.hold.has_stop() && !self.claude.restoration.is_over() {
            self.claude.turn.end();
            return Some(Command::EndTurn(held.id));
        }
        let is_wanted = !subagent && self.is_turn_wanted();
        let is_unwanted = self.must_hold(step) && !is_wanted;
        if is_unwanted && held.is_new && !self.claude.limit.is_reached() {
            step.notice(Notice::TurnStopped { reason: self.reason_to_hold() });
        }
        if self.is_draining() {
            return None;
        }
        if is_unwanted {
            self.ensure_verdict(step);
            return self.wait_out_pause(held.id, subagent, step);
        }
        if !subagent {
            self.claude.turn.note_request(step.now);
        }
        Some(Command::Proceed(held.id))
    }

    /// With nowhere else to go, what the user has just asked for is theirs to pay for.
    fn is_turn_wanted(&self) -> bool {
        self.claude.evaluation.pause().is_some()
            && self.claude.turn.is_attended()
            && !self.budget.holds()
    }

    /// Whether a request outside any turn is that of a command which the user has just entered.
    fn take_wanted_aside(&mut self) -> bool {
        std::mem::take(&mut self.claude.expects_aside)
            && std::mem::take(&mut self.claude.has_new_line)
    }

    fn after_failure(
        &mut self,
        id: RequestId,
        subagent: bool,
        step: &mut Step<'_>,
    ) -> Option<Command> {
        let limit = self.claude.limit;
        // A move that the user asked for takes the request along, whatever made it fail.
        if self.is_draining() {
            return None;
        }
        if self.auto_is_on(step.config) && limit.is_suspected() {
            return None;
        }
        if self.auto_is_on(step.config) && limit.is_reached() {
            return self.wait_out_pause(id, subagent, step);
        }
        Some(Command::Proceed(id))
    }

    /// Claude times a request out that is held for long, so a pause ends whatever has made it.
    fn wait_out_pause(
        &mut self,
        id: RequestId,
        subagent: bool,
        step: &mut Step<'_>,
    ) -> Option<Command> {
        if self.claude.evaluation.pause().is_none() && !self.budget.holds() {
            return None;
        }
        if !subagent {
            return Some(self.end_turn_at_request(id, step));
        }
        if self.claude.drain.stop_agents(id, step) {
            self.claude.has_stalled_subagent = true;
            self.claude.has_stopped_workflow |= self.claude.tasks.workflows > 0;
        }
        None
    }

    fn before_aside(&mut self, id: RequestId, step: &Step<'_>) -> Option<Command> {
        if self.is_draining() {
            return None;
        }
        let is_wanted = self.take_wanted_aside();
        if self.must_hold(step) && !is_wanted {
            return Some(Command::Withhold(id));
        }
        Some(Command::Proceed(id))
    }

    /// Without its compaction a turn goes on to its next request, and is held there.
    fn before_compaction(&mut self, id: RequestId, subagent: bool, step: &mut Step<'_>) -> Command {
        let is_asked_for = self.claude.expects_aside;
        let is_wanted = self.take_wanted_aside() || self.is_turn_wanted();
        let is_unwanted = self.must_hold(step) && !is_wanted;
        if !self.is_draining() && !is_unwanted {
            return Command::Proceed(id);
        }
        if is_unwanted {
            self.ensure_verdict(step);
        }
        self.claude.has_stalled_subagent |= subagent;
        if !subagent && !is_asked_for && step.activity == Activity::Busy {
            self.go_without_compaction(step);
        }
        Command::Withhold(id)
    }

    fn before_tool(
        &mut self,
        held: &Held,
        awaits_agents: bool,
        step: &Step<'_>,
    ) -> Option<Command> {
        // It would begin just as Claude is ended. Unbegun, the model can safely call it again.
        let is_imminent = |it: &PendingSwitch| it.is_collecting() || it.switch.now;
        if self.claude.requests.first().is_some_and(is_imminent) {
            return None;
        }
        self.claude.drain.on_tool_started(held.id, awaits_agents, step.now);
        Some(Command::Proceed(held.id))
    }

    fn before_command(
        &mut self,
        id: RequestId,
        sends: bool,
        is_prompt: bool,
        has_image: bool,
    ) -> Option<Command> {
        let (is_draining, drain) = (self.is_draining(), &self.claude.drain);
        // With the turn set aside, a queued command would run before that turn has finished.
        if is_draining && (sends || drain.is_set_aside()) {
            // Put off, it would be overtaken by the prompt behind it, or lose its image.
            let must_keep_place =
                has_image || (drain.is_set_aside() && drain.has_prompt_behind_command);
            let can_keep_place = is_prompt && !self.has_deferred;
            if must_keep_place && !can_keep_place {
                // It waits here to be carried or given back, and so does what is behind it.
                return None;
            }
            if !must_keep_place {
                self.has_deferred = true;
                return Some(Command::Defer(id));
            }
        }
        self.claude.drain.has_prompt_behind_command = false;
        self.claude.expects_aside = sends;
        self.claude.has_open_command = is_prompt && !self.claude.turn.is_running();
        Some(Command::Proceed(id))
    }

    fn stop_turn(&mut self, id: RequestId, reason: StopReason, step: &mut Step<'_>) -> Command {
        step.notice(Notice::TurnStopped { reason });
        self.pending_prompt = Some((PendingPrompt::Stop, step.now));
        self.ensure_verdict(step);
        Command::EndTurn(id)
    }
}
