//! What each of Claude's hooks means.

use switch_claude::hook::{Answer, Input, Kind};
use switch_protocol::Reply;

use super::conversation::Turn;
use super::moving::Phase;
use super::{Action, Machine, OnDisk, World};

/// The model reads this later, so it must not sound like an order to stop.
const PAUSED: &str = "switchctl paused this turn between steps; it will be carried on.";

impl Machine {
    pub(super) fn on_hook(&mut self, input: &Input, blocked: bool, world: &World<'_>) {
        let before = self.conversation.current.clone();
        self.conversation.hear(input, world);
        if input.agent_id.is_some() {
            return;
        }
        match input.kind {
            Kind::SessionStart if input.source.as_deref() == Some("compact") => {
                self.on_compaction()
            }
            Kind::PreCompact => self.on_compaction(),
            Kind::SessionStart => {
                self.draft.begin_conversation();
                if before.is_some_and(|before| before.id != input.session_id) {
                    self.on_other_conversation(input.source.as_deref() == Some("clear"), world);
                }
                self.on_arrival(world);
            }
            Kind::UserPromptSubmit => self.on_prompt(input, blocked, world),
            Kind::PostToolBatch => self.on_tool_batch(world),
            Kind::Stop => {
                self.on_progress(world);
                self.conversation.turn = Turn::None;
                self.conversation.on_disk = OnDisk::Reply(self.conversation.turn_began);
                self.on_reply(input);
                self.judge(world);
            }
            Kind::StopFailure => {
                self.conversation.turn = Turn::Failing;
                if input.was_rate_limited() {
                    let (transcript, began) =
                        (input.transcript_path.clone(), self.conversation.turn_began);
                    self.act(Action::FindLimit { transcript, began });
                } else {
                    self.on_failure(None, world);
                }
            }
            Kind::SubagentStart | Kind::SubagentStop | Kind::Other => {}
        }
    }

    fn on_prompt(&mut self, input: &Input, blocked: bool, world: &World<'_>) {
        let ours = self.confirm_typed(input.prompt.as_deref().unwrap_or_default());
        // A Claude that is being ended may never write the prompt down.
        if ours.is_none() && !input.is_task_notification() && self.phase == Phase::Running {
            self.draft.confirm();
        }
        if blocked {
            // A blocked `/switch` leaves the box empty. Any other prompt comes back to it.
            self.draft.returned |= input.switch_line().is_none();
            return self.on_prompt_blocked(ours);
        }
        self.conversation.begin_turn(world);
        self.auto.on_turn(world);
        self.leave_limit();
        self.on_turn_begun(ours, input);
    }

    /// The model has answered, so the account works and the prompt did not go back to the box.
    fn on_progress(&mut self, world: &World<'_>) {
        if self.conversation.turn == Turn::None {
            // What we took for an interruption was a slow start.
            self.draft.returned = false;
            self.conversation.turn = Turn::Running { heard: world.now };
        }
        if self.auto.turn_is_held {
            self.typist.owed = None;
            self.leave_limit();
        }
        (self.auto.on_trial, self.auto.refusal) = (false, None);
    }

    fn on_tool_batch(&mut self, world: &World<'_>) {
        self.on_progress(world);
        let nothing_in_the_way = self.has_pty
            && self.draft.is_empty()
            && !self.handoff.is_under_way()
            && !self.conversation.tasks.iter().any(|task| task.is_subagent());
        if nothing_in_the_way
            && (self.pause_for_handoff(world) || self.pause_for_extra_usage(world))
        {
            // No Stop follows.
            self.conversation.turn = Turn::None;
            self.owe(world.config.auto.prompt.clone(), world);
            self.act(Action::Reply(Reply::Answer(Answer::Pause(PAUSED.to_owned()))));
        }
    }
}
