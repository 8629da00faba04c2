//! What the checks before a move need to know of a Claude in a terminal.

use switch_claude::holds;
use switch_claude::hook::Task;
use switch_claude::session::Session;
use switch_claude::transcript::{self, Ending};
use switch_machine::{Caveat, Resume};
use switch_registry::Account;

use super::conversation::{Conversation, OnDisk};
use super::kept::CommandOutcomes;
use crate::context::LaunchContext;
use crate::jobs;
use crate::jobs::leaving::{Leaving, Problem};
use crate::jobs::restrictions::Restrictions;

/// The Claude that would be ended.
pub(super) struct Source {
    pub(super) conversation: Conversation,
    pub(super) restrictions: Restrictions,
    pub(super) claude_pid: u32,
    pub(super) has_mod: bool,
    /// The mod is told of Claude's hooks, which an organisation's policy can prevent.
    pub(super) mod_sees_hooks: bool,
    pub(super) commands: CommandOutcomes,
}

impl Leaving for Source {
    fn claude_pid(&self) -> u32 {
        self.claude_pid
    }

    fn conversation(&self) -> Option<&str> {
        Some(&self.conversation.current()?.id)
    }

    fn model(&self) -> Option<&str> {
        self.conversation.model()
    }

    fn saved(&self) -> Result<Option<Resume>, Problem> {
        saved(self)
    }

    fn restrictions(&self) -> &Restrictions {
        &self.restrictions
    }

    fn defers_session_end(&self) -> bool {
        self.mod_sees_hooks
    }

    fn what_ends(&self, context: &LaunchContext, to: &Account, session: &Session) -> Vec<Caveat> {
        let commands = self.commands.number_ending(context.may_keep_commands(to));
        what_ends(self, commands, session.bridge_session_id.is_some())
    }
}

fn what_ends(source: &Source, commands: usize, remote_control: bool) -> Vec<Caveat> {
    let count = |caveat: fn(usize) -> Caveat, which: fn(&Task) -> bool| {
        let number = source.conversation.tasks().iter().filter(|task| which(task)).count();
        (number > 0).then(|| caveat(number))
    };
    let with_no_mod = [
        count(Caveat::SubagentsPause, Task::can_resume),
        count(Caveat::SubagentsEnd, |task| task.is_subagent() && !task.can_resume()),
        source.conversation.is_looping().then_some(Caveat::LoopEnds),
    ];
    // The mod tells teammates apart only as Claude is ended.
    let is_lost = |task: &&Task| match task.rule() {
        holds::Task::Remote | holds::Task::Unknown => true,
        holds::Task::Teammate => !source.has_mod,
        _ => false,
    };
    let lost = source.conversation.tasks().iter().filter(is_lost);
    let lost =
        Vec::from_iter(lost.map(|task| format!("the {} \"{}\"", task.kind, task.description)));
    let always = [
        count(Caveat::WorkflowsPause, Task::is_workflow),
        (!lost.is_empty()).then_some(Caveat::TasksEnd(lost)),
        (commands > 0).then_some(Caveat::CommandsEnd(commands)),
        remote_control.then_some(Caveat::RemoteControlEnds),
    ];
    with_no_mod.into_iter().filter(|_| !source.has_mod).chain(always).flatten().collect()
}

/// The conversation to resume, once all of it is on disk, or none if it is empty.
fn saved(source: &Source) -> Result<Option<Resume>, Problem> {
    let Some(current) = source.conversation.current() else { return Ok(None) };
    // A tool that is running may enter or leave a worktree, which moves it.
    let path =
        || transcript::moved(&current.transcript).unwrap_or_else(|| current.transcript.clone());
    let last_message = || transcript::ending(&path()).ok().flatten();
    let is_since =
        |last: Option<(Ending, _)>, time| last.is_some_and(|(_, at)| jobs::is_since(at, time));
    let has_grown = |size| path().metadata().is_ok_and(|file| file.len() > size);
    let is_complete = || match source.conversation.on_disk() {
        OnDisk::Nothing => true,
        OnDisk::Messages => last_message().is_some(),
        // A prompt has the time at which it was entered, which is before its hook ran.
        OnDisk::Prompt { at, size } => match last_message() {
            Some((Ending::Unanswered, _)) => has_grown(size),
            last => is_since(last, at),
        },
        OnDisk::ReplySince(time) => is_since(transcript::last_answer(&path()).ok().flatten(), time),
    };
    let complete = jobs::await_write(|| is_complete().then_some(()));
    match (complete, last_message()) {
        (Some(()), last) => Ok(last.map(|_| Resume { id: current.id.clone(), transcript: path() })),
        (None, Some(_)) => Err(Problem::PartlySaved),
        (None, None) => Err(Problem::NotSaved),
    }
}
