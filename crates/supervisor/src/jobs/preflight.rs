//! Everything that is made sure of before a Claude is ended.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::session::Session;
use switch_claude::transcript;
use switch_logins::trust;
use switch_machine::target::{self as rule, Facts, Party};
use switch_machine::{Caveat, Move, PreflightRequest, Refusal};
use switch_protocol::{LauncherRecord, words};
use switch_registry::{Account, Registry, StateDir};
use switch_select::{billed, choose};
use switch_types::{Hint, describe};
use switch_usage::{most_room, most_room_beside};

use super::leaving::{Leaving, Problem};
use super::{evaluate, left_behind};
use crate::context::LaunchContext;
use crate::review::{self, Audience};
use crate::target;

fn refuse(error: impl Hint) -> Refusal {
    Refusal::Host(describe(&error))
}

/// A refusal that holds whatever the target.
fn stay(error: impl Hint) -> Refusal {
    Refusal::CannotLeave(describe(&error))
}

/// The account that `request` names or implies. At a limit, one that names none goes where the
/// conversation can go on, if its pool has such an account.
fn destination<'a>(
    state: &StateDir,
    registry: &'a Registry,
    request: &PreflightRequest,
    from: &Account,
    model: Option<&str>,
) -> Result<&'a Account, Refusal> {
    let usual = rule::choose(registry, request);
    if request.switch.to.is_some() || !evaluate::is_spent(state, &from.id, model) {
        return usual;
    }
    let now = Timestamp::now();
    let in_pool = usual.iter().copied().filter(|to| rule::is_same_pool(from, to));
    let room = most_room(state, in_pool, model, now)
        .or_else(|| most_room_beside(state, registry, from, model, now));
    room.map_or(usual, |room| Ok(room.account))
}

/// Checks a move. This may ask Claude about a login, so it runs on a thread of its own.
pub(crate) fn check(
    context: &LaunchContext,
    request: &PreflightRequest,
    source: &dyn Leaving,
) -> Result<Move, Refusal> {
    let registry = context.registry();
    let from = registry.get(&request.from).ok_or(Refusal::Unregistered)?;
    let to = destination(&context.state, &registry, request, from, source.model())?;
    let session = Session::of(&context.dir(from), source.claude_pid()).unwrap_or_default();
    let moved = context.following(session.cwd.as_deref());
    let context = moved.as_ref().unwrap_or(context);
    if !context.is_in_place() {
        return Err(stay(Problem::NoFolder));
    }
    context.claude().map_err(stay)?;

    let (from_standing, to_standing) = if !request.cause.is_by_hand() {
        (target::standing_unattended(context, from), target::standing_unattended(context, to))
    } else if request.switch.is_typed() {
        (switch_registry::Standing::Unknown, target::standing(context, to))
    } else {
        (target::standing(context, from), target::standing(context, to))
    };
    let LaunchContext { state, env, .. } = context;
    let reviewed = review::run_if_due(state, env, &context.registry(), to, Audience::Nobody);
    let warnings = reviewed.map_err(refuse)?.unwrap_or_default();
    // Asking Claude may have put an account in its organisation's pool.
    let now = context.registry();
    let (from, to) = now.get(&from.id).zip(now.get(&to.id)).ok_or(Refusal::Unregistered)?;
    let cwd = context.cwd.as_deref();
    let binding = cwd.and_then(|cwd| choose::binding(&now, cwd));
    let facts = Facts {
        from: Party { account: from, standing: from_standing },
        to: Party { account: to, standing: to_standing },
        bound: binding.and_then(|binding| now.get(&binding.account)),
        target_is_spent: evaluate::is_spent(&context.state, &to.id, source.model()),
    };
    let approval = rule::approve(request, facts)?;
    if (context.is_piped || context.job.is_some()) && approval.sign_in.is_some() {
        return Err(Refusal::Host(words::no_terminal_to_sign_in(&to.name)));
    }
    target::check_settings(context, to).map_err(refuse)?;
    if !request.cause.is_by_hand() {
        target::check_unattended(context, from, to).map_err(refuse)?;
    }
    context.leaving(from, source.conversation()).check_restrictions(to).map_err(refuse)?;
    let resume = source.saved().map_err(stay)?;
    refuse_if_open_elsewhere(context, source)?;

    let mut caveats = source.what_ends(context, to, &session);
    caveats.extend(approval.caveats);
    caveats.extend(warnings.into_iter().map(Caveat::SharedFile));
    let hooks = context.hooks_left_behind(from, to);
    if !hooks.is_empty() {
        caveats.push(Caveat::HooksStay(hooks));
    }
    if !source.defers_session_end() && context.has_session_end_hook(from) {
        caveats.push(Caveat::SessionEndRuns);
    }
    let home = context.state.home();
    // Claude asks about each folder of `--add-dir` as it does about its own.
    let folders =
        Vec::from_iter(cwd.map(Utf8Path::to_owned).into_iter().chain(context.added_dirs()));
    let repeat = |folder: &Utf8PathBuf| trust::repeat_answers(home, folder, from, to);
    if to.id != from.id
        && let Err(cause) = folders.iter().try_for_each(repeat)
    {
        caveats.push(Caveat::AnswersNotCopied(cause.to_string()));
    }
    // A script's Claude has exited at its limit, and no longer says where it is.
    let worktree = || transcript::worktree(&resume.as_ref()?.transcript).filter(|it| it.is_dir());
    let folder = session.cwd.clone().or_else(worktree).or_else(|| context.cwd.clone());
    let mut planned = Move {
        from: from.clone(),
        to: to.clone(),
        cause: request.cause,
        sign_in: approval.sign_in,
        resume,
        folder,
        expects_question: (!context.is_piped && billed::key_lacks_approval(state, to))
            || cwd.is_some_and(|cwd| trust::would_ask(home, cwd, to, to)),
        caveats,
    };
    source.check(context, &planned)?;
    source.restrictions().check(context, &mut planned)?;
    let left = left_behind::caveats(context, &planned, &session, source);
    planned.caveats.extend(left);
    Ok(planned)
}

fn refuse_if_open_elsewhere(context: &LaunchContext, source: &dyn Leaving) -> Result<(), Refusal> {
    let id = source.conversation();
    let holds_it = |it: &LauncherRecord| {
        it.pid != std::process::id() && id.is_some() && it.conversation.as_deref() == id
    };
    let other = LauncherRecord::all(&context.state).into_iter().find(holds_it);
    other.map_or(Ok(()), |other| Err(stay(Problem::OpenElsewhere(other.pid))))
}
