//! What has to come to rest before Claude may be ended: its tools, and its queue.

use std::time::Duration;

use crate::command::Command;
use crate::step::Step;
use crate::values::RequestId;

/// How long a tool has to end, and its turn to come to rest, once it has been told to.
const ENDING_TIMEOUT: Duration = Duration::from_secs(3);

/// How long Claude has to take the next item of its queue.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

/// A call that only starts a subagent returns well within this time, and is left to do so.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Tool {
    id: RequestId,
    since: Duration,
    /// It waits for subagents, and so cannot end while their requests are held.
    awaits_agents: bool,
    is_told_to_end: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Drain {
    tools: Vec<Tool>,
    /// When a tool was last told to end.
    ended_at: Option<Duration>,
    /// The newest of the subagents' requests for which they have been stopped.
    agents_stopped_for: Option<RequestId>,
    /// We have ended the turn, so that Claude writes its queue into the conversation.
    is_set_aside: bool,
    /// A prompt has been seen to wait behind the command that Claude asks about next.
    pub(crate) has_prompt_behind_command: bool,
    /// Since when Claude has taken nothing from its queue.
    queue_still_since: Option<Duration>,
}

impl Drain {
    pub(crate) fn on_tool_started(&mut self, id: RequestId, awaits_agents: bool, now: Duration) {
        self.tools.push(Tool { id, since: now, awaits_agents, is_told_to_end: false });
    }

    pub(crate) fn on_tool_ended(&mut self, id: RequestId) {
        self.tools.retain(|tool| tool.id != id);
    }

    pub(crate) fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    /// Ends the calls that wait for subagents, once no other tool runs. Returns true if it ended any.
    pub(crate) fn end_waiting_tools(&mut self, step: &mut Step<'_>) -> bool {
        let only_waits =
            |tool: &Tool| tool.awaits_agents && step.has_come(tool.since + LAUNCH_TIMEOUT);
        self.tools.iter().all(only_waits) && self.end_tools(step)
    }

    /// Stops the subagents, one of which waits at the checkpoint `id`, once their tools have finished.
    /// Returns true if it has ended anything.
    pub(crate) fn stop_agents(&mut self, id: RequestId, step: &mut Step<'_>) -> bool {
        if self.has_tools() {
            return self.end_waiting_tools(step);
        }
        if self.agents_stopped_for.is_some_and(|newest| id.0 <= newest.0) {
            return false;
        }
        self.agents_stopped_for = Some(id);
        step.command(Command::StopAgents);
        true
    }

    /// Ends every tool. Returns true if there was one to end.
    pub(crate) fn end_tools(&mut self, step: &mut Step<'_>) -> bool {
        let mut has_ended_any = false;
        for tool in self.tools.iter_mut().filter(|tool| !tool.is_told_to_end) {
            tool.is_told_to_end = true;
            has_ended_any = true;
            self.ended_at = Some(step.now);
            step.command(Command::EndTool(tool.id));
        }
        has_ended_any
    }

    /// Whether the result of a tool that we ended may still be on its way into the conversation.
    pub(crate) fn is_ending_tools(&self, step: &mut Step<'_>) -> bool {
        self.ended_at.is_some_and(|at| !step.has_come(at + ENDING_TIMEOUT))
    }

    pub(crate) fn is_set_aside(&self) -> bool {
        self.is_set_aside
    }

    pub(crate) fn set_aside(&mut self) {
        self.is_set_aside = true;
        self.queue_still_since = None;
    }

    /// Notes that the queue is not empty. Returns true if Claude has left it so for too long.
    pub(crate) fn queue_is_stuck(&mut self, now: Duration) -> bool {
        now >= *self.queue_still_since.get_or_insert(now) + QUEUE_TIMEOUT
    }

    /// Claude is at work, so its queue is not expected to move.
    pub(crate) fn on_busy(&mut self) {
        self.queue_still_since = None;
    }

    /// No move is wanted any more.
    pub(crate) fn call_off(&mut self) {
        let tools = std::mem::take(&mut self.tools);
        *self = Self { tools, agents_stopped_for: self.agents_stopped_for, ..Self::default() };
    }
}
