//! What each of Claude's hooks means.

use jiff::Timestamp;
use switch_claude::hook::{Answer, Input, Kind};
use switch_claude::screen;
use switch_logins::identity;
use switch_machine::{Checkpoint, Observation, RequestId, Source};
use switch_protocol::{Call, Reply, Request};
use switch_terminal::Key;

use super::Driver;
use super::conversation::OnDisk;

/// The model reads this later, so it must not sound like an order to stop.
const PAUSED: &str = "switchctl paused this turn between steps; it will be carried on.";

const HELD: &str = "switchctl holds this back, since its request would be paid extra usage.";

impl Driver<'_> {
    /// Takes in a hook. A prompt that is `blocked` starts no turn.
    pub(super) fn on_hook(&mut self, input: &Input, blocked: bool, call: Call) {
        self.note_login(input);
        self.claude.conversation.hear(input);
        self.observe(Observation::TasksChanged(self.claude.conversation.count_tasks()));
        let subagent = input.agent_id.is_some();
        let observation = match input.kind {
            Kind::PostToolBatch => Observation::Reached {
                id: self.park(call),
                checkpoint: Checkpoint::AfterTools { subagent },
            },
            _ if subagent => return,
            _ if input.is_compaction() => Observation::Compacted,
            Kind::SessionStart => return self.on_session_start(input, call),
            Kind::UserPromptSubmit => self.on_prompt(input, blocked, call),
            Kind::Stop => Observation::TurnEnded {
                turn: input.prompt_id.clone(),
                reply: input.last_assistant_message.clone().unwrap_or_default(),
            },
            Kind::StopFailure => {
                self.claude.conversation.note_request();
                self.claude.conversation.note_end();
                if input.was_rate_limited() && !self.claude.module.is_linked() {
                    self.claude.menu.expect(self.now());
                    self.update_hold();
                }
                Observation::TurnFailed { may_be_limit: input.was_rate_limited() }
            }
            _ => return,
        };
        self.observe(observation);
    }

    fn on_session_start(&mut self, input: &Input, call: Call) {
        let before = self.claude.conversation.current().map(|it| it.id.clone());
        if before.as_ref() == Some(&input.session_id) {
            return;
        }
        let handed_off = self.begin_delivery(input.is_clear());
        let resumed = self.claude.start.as_ref().and_then(|start| start.planned.resume.as_ref());
        self.claude.conversation.open(input, resumed, handed_off.is_some());
        let has_messages = self.claude.conversation.on_disk() != OnDisk::Nothing;
        if before.is_none() {
            self.claude.module.note_claude_is_up(self.now());
            self.observe(Observation::Ready { has_messages });
            return call.reply(self.greeting());
        }
        if handed_off.is_none() {
            // The user has entered `/clear` or `/resume`.
            self.claude.typed.confirm();
            self.report_input();
        }
        self.observe(Observation::ConversationChanged {
            has_messages,
            briefed: handed_off.is_some(),
        });
        call.reply(handed_off.map_or(Reply::Done, |text| Reply::Answer(Answer::Show(text))));
    }

    fn on_prompt(&mut self, input: &Input, blocked: bool, call: Call) -> Observation {
        let prompt = input.prompt.as_deref().unwrap_or_default();
        let is_ours = |line: &mut String| screen::is_pasted_line(prompt, line);
        let is_first = self.claude.conversation.on_disk() == OnDisk::Nothing;
        let source = if self.claude.submitted.take_if(is_ours).is_some() {
            Source::Submitted
        } else if input.is_task_notification() {
            Source::Task
        } else if self.claude.typed.has(&Key::Enter) || !self.has_pty() || is_first {
            Source::User
        } else {
            Source::Schedule
        };
        if source == Source::User {
            self.claude.typed.confirm();
        }
        if source != Source::Task {
            self.claude.delivery.take_if(|delivery| !delivery.is_under_way());
        }
        // A blocked `/switch` leaves the box empty. Any other prompt comes back to it.
        if blocked && input.switch_line().is_none() {
            self.claude.typed.note_returned();
        }
        self.report_input();
        if blocked {
            return Observation::PromptBlocked { source };
        }
        self.carried.note_prompt(prompt);
        let checkpoint = Checkpoint::BeforeTurn { source, turn: input.prompt_id.clone() };
        Observation::Reached { id: self.park(call), checkpoint }
    }

    /// Lets the hook that waits as `id` return, if one does.
    pub(super) fn release_hook(&mut self, id: RequestId) {
        let Some(call) = self.calls.remove(&id).filter(|call| prompt_of(call).is_some()) else {
            return;
        };
        self.claude.conversation.note_prompt();
        let held_back = std::mem::take(&mut self.carried.for_the_model);
        if !held_back.is_empty() {
            call.reply(Reply::Answer(Answer::WithPrompt(held_back.join("\n\n"))));
        }
    }

    pub(super) fn end_turn(&mut self, id: RequestId) {
        let Some(call) = self.calls.remove(&id) else { return };
        let answer = match prompt_of(&call) {
            Some(prompt) => {
                self.carried.hold_back(prompt);
                Answer::Block(HELD.to_owned())
            }
            None => {
                self.claude.conversation.note_end();
                Answer::Pause(PAUSED.to_owned())
            }
        };
        call.reply(Reply::Answer(answer));
    }

    /// The prompts whose hooks are still waiting, oldest first.
    pub(super) fn waiting_prompts(&self) -> Vec<String> {
        let mut calls: Vec<_> = self.calls.iter().collect();
        calls.sort_by_key(|(id, _)| id.0);
        calls.into_iter().filter_map(|(_, call)| prompt_of(call)).map(str::to_owned).collect()
    }

    fn note_login(&self, input: &Input) {
        if self.machine.login_is_overridden() {
            return;
        }
        // The cache is only a cache: without it, Claude is asked.
        if input.failed_to_authenticate() {
            let _ = identity::note_rejected(&self.context.state, &self.account, Timestamp::now());
        } else if input.kind == Kind::Stop {
            let _ = identity::note_working(&self.context.state, &self.account);
        }
    }
}

fn prompt_of(call: &Call) -> Option<&str> {
    let Request::Hook { input, .. } = &call.request else { return None };
    input.prompt.as_deref().filter(|_| input.kind == Kind::UserPromptSubmit)
}
