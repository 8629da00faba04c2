//! Everything that is made sure of before a Claude is ended.

use switch_claude::hook::Task;
use switch_claude::session::Session;
use switch_claude::transcript::{self, Ending};
use switch_logins::trust;
use switch_machine::target::{self as rule, Facts, Party};
use switch_machine::{Caveat, Move, PreflightRequest, Refusal, Resume};
use switch_protocol::LauncherRecord;
use switch_select::{choose, find_claude};
use switch_types::{Hint, describe};

use super::conversation::{Conversation, OnDisk};
use super::jobs;
use super::kept::Fates;
use crate::context::LaunchContext;
use crate::review::{self, Audience};
use crate::target;

/// What is wrong with the Claude that would be ended.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(
        "the folder that Claude was started in is gone, so the conversation could not be resumed in it"
    )]
    NoFolder,
    #[error("this conversation is not on disk, so it could not be resumed")]
    NotSaved,
    #[error("the last turns of this conversation are not on disk, so a switch would lose them")]
    PartlySaved,
    #[error("this conversation is also open under the launcher with pid {0}")]
    OpenElsewhere(u32),
}

impl Hint for Problem {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoFolder => "leave Claude, and run `claude-NAME --resume` in another folder",
            Self::NotSaved => {
                "send a prompt first; is CLAUDE_CODE_CHILD_SESSION set, or the disk full?"
            }
            Self::PartlySaved => "free some disk space and send a prompt; `/export` saves the text",
            Self::OpenElsewhere(_) => "close it there first",
        };
        Some(hint.to_owned())
    }
}

fn refuse(error: impl Hint) -> Refusal {
    Refusal::Host(describe(&error))
}

/// The Claude that would be ended.
pub(super) struct Source {
    pub(super) conversation: Conversation,
    /// Claude has been asked to add to the transcript, which was this long.
    pub(super) longer_than: Option<u64>,
    pub(super) claude_pid: u32,
    pub(super) has_mod: bool,
    pub(super) commands: Fates,
}

/// Checks a move. This may ask Claude about a login, so it runs on a thread of its own.
pub(super) fn check(
    context: &LaunchContext,
    request: &PreflightRequest,
    source: &Source,
) -> Result<Move, Refusal> {
    let registry = context.registry();
    let to = rule::choose(&registry, request)?;
    let from = registry.get(&request.from).ok_or(Refusal::Unregistered)?;
    let session = Session::of(&context.dir(from), source.claude_pid).unwrap_or_default();
    let moved = context.following(session.cwd.as_deref());
    let context = moved.as_ref().unwrap_or(context);
    if !context.is_in_place() {
        return Err(refuse(Problem::NoFolder));
    }
    find_claude(&context.state, &context.env).map_err(refuse)?;

    let (from_standing, to_standing) = match request.cause.is_by_hand() {
        true => (switch_registry::Standing::Unknown, target::standing(context, to)),
        false => {
            (target::standing_unattended(context, from), target::standing_unattended(context, to))
        }
    };
    let LaunchContext { state, env, .. } = context;
    review::run_if_due(state, env, &context.registry(), to, Audience::Nobody).map_err(refuse)?;
    // Asking Claude may have put an account in its organisation's pool.
    let now = context.registry();
    let (from, to) = now.get(&from.id).zip(now.get(&to.id)).ok_or(Refusal::Unregistered)?;
    let cwd = context.cwd.as_deref();
    let binding = cwd.and_then(|cwd| choose::binding(&now, cwd));
    let facts = Facts {
        from: Party { account: from, standing: from_standing },
        to: Party { account: to, standing: to_standing },
        bound: binding.and_then(|binding| now.get(&binding.account)),
        target_is_spent: jobs::is_spent(&context.state, &to.id, source.conversation.model()),
    };
    let approval = rule::approve(request, facts)?;
    target::check_settings(context, to).map_err(refuse)?;
    let resume = saved(source).map_err(refuse)?;
    refuse_if_open_elsewhere(context, source)?;

    let commands = source.commands.number_ending(context.may_keep_commands(to));
    let mut caveats = what_ends(source, commands, session.bridge_session_id.is_some());
    caveats.extend(approval.caveats);
    let home = context.state.home();
    if let Some(cwd) = cwd.filter(|_| to.id != from.id)
        && let Err(cause) = trust::repeat_answers(home, cwd, from, to)
    {
        caveats.push(Caveat::AnswersNotCopied(cause.to_string()));
    }
    Ok(Move {
        from: from.clone(),
        to: to.clone(),
        cause: request.cause,
        sign_in: approval.sign_in,
        resume,
        folder: session.cwd.or_else(|| context.cwd.clone()),
        expects_question: cwd.is_some_and(|cwd| trust::would_ask(home, cwd, to, to)),
        caveats,
    })
}

fn refuse_if_open_elsewhere(context: &LaunchContext, source: &Source) -> Result<(), Refusal> {
    let id = source.conversation.current().map(|it| &it.id);
    let holds_it =
        |it: &LauncherRecord| it.pid != std::process::id() && it.conversation.as_ref() == id;
    let other = LauncherRecord::all(&context.state).into_iter().find(holds_it);
    other.map_or(Ok(()), |other| Err(refuse(Problem::OpenElsewhere(other.pid))))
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
    let always = [
        (commands > 0).then_some(Caveat::CommandsEnd(commands)),
        remote_control.then_some(Caveat::RemoteControlEnds),
    ];
    with_no_mod.into_iter().filter(|_| !source.has_mod).chain(always).flatten().collect()
}

/// The conversation to resume, once all of it is on disk, or none if it is empty.
fn saved(source: &Source) -> Result<Option<Resume>, Problem> {
    let Some(current) = source.conversation.current() else { return Ok(None) };
    let path = &current.transcript;
    let last_message = || transcript::ending(path).ok().flatten();
    let is_since =
        |last: Option<(Ending, _)>, time| last.is_some_and(|(_, at)| jobs::is_since(at, time));
    let has_grown = |size| path.metadata().is_ok_and(|file| file.len() > size);
    let is_complete = || match source.conversation.on_disk() {
        OnDisk::Nothing => true,
        OnDisk::Messages => last_message().is_some(),
        // A prompt has the time at which it was entered, which is before its hook ran.
        OnDisk::Prompt { at, size } => match last_message() {
            Some((Ending::Unanswered, _)) => has_grown(size),
            last => is_since(last, at),
        },
        OnDisk::ReplySince(time) => is_since(transcript::last_answer(path).ok().flatten(), time),
    };
    let complete = jobs::await_write(|| {
        (source.longer_than.is_none_or(has_grown) && is_complete()).then_some(())
    });
    match (complete, last_message()) {
        (Some(()), last) => Ok(last.map(|_| current.clone())),
        (None, Some(_)) => Err(Problem::PartlySaved),
        (None, None) => Err(Problem::NotSaved),
    }
}
