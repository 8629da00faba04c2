//! Everything that is made sure of before a Claude is ended.

use switch_claude::session::Session;
use switch_claude::transcript::{self, Ending};
use switch_logins::trust;
use switch_protocol::{LauncherRecord, SignIn};
use switch_registry::{Account, Registry, Standing};
use switch_select::find_claude;
use switch_types::{AccountId, AccountName, Hint};

use super::{LaunchContext, jobs, words};
use crate::machine::{Move, OnDisk, Order, Resume};
use crate::target;

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("that account is no longer registered")]
    Unregistered,
    #[error("there is no other account")]
    Alone,
    #[error("which account?")]
    Ambiguous(Vec<String>),
    #[error("this conversation is already on {0}")]
    AlreadyThere(AccountName),
    #[error(
        "the folder that Claude was started in is gone, so the conversation could not be resumed in it"
    )]
    NoFolder,
    #[error("this conversation is not on disk, so it could not be resumed")]
    NotSaved,
    #[error("this conversation is also open under the launcher with pid {0}")]
    OpenElsewhere(u32),
    #[error("the login of {0} is not the one that it was thought to be")]
    Unfit(AccountName),
    #[error("{0} is signed in as someone else now, so it is chosen only by name")]
    Changed(AccountName),
    #[error(transparent)]
    Target(#[from] target::Objection),
    #[error(transparent)]
    Claude(#[from] switch_claude::Error),
}

impl Hint for Refusal {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unregistered | Self::AlreadyThere(_) => {
                "`/switch list` shows the accounts".to_owned()
            }
            Self::Alone => "add one with `/switch add NAME`".to_owned(),
            Self::Ambiguous(names) => {
                format!("type `/switch NAME`, with one of {}", names.join(", "))
            }
            Self::NoFolder => {
                "leave Claude, and run `claude-NAME --resume` in another folder".to_owned()
            }
            Self::NotSaved => "a fork is saved with its first prompt; otherwise, is \
                CLAUDE_CODE_CHILD_SESSION set, or the disk full?"
                .to_owned(),
            Self::OpenElsewhere(_) => "close it there first".to_owned(),
            Self::Unfit(name) => format!("run `switchctl login {name}`"),
            Self::Changed(name) => {
                format!("sign it in again, or type `/switch login {name} --accept`")
            }
            Self::Target(objection) => return objection.hint(),
            Self::Claude(error) => return error.hint(),
        })
    }
}

/// Checks a move away from the account `from`, whose Claude is `claude_pid`. This may ask Claude
/// about a login, so it runs on a thread of its own.
pub(super) fn check(
    context: &LaunchContext,
    from: &AccountId,
    claude_pid: u32,
    order: Order,
) -> Result<Move, Refusal> {
    let registry = context.registry();
    let to = target(&registry, from, &order)?.id.clone();
    let session = registry.get(from).and_then(|it| Session::of(&context.dir(it), claude_pid));
    let Session { cwd: folder, bridge_session_id, .. } = session.unwrap_or_default();
    let moved = context.following(folder.as_deref());
    let context = moved.as_ref().unwrap_or(context);
    if !context.is_in_place() {
        return Err(Refusal::NoFolder);
    }
    find_claude(&context.state, &context.env)?;
    let resume = saved(&order)?;
    let holds_it = |other: &LauncherRecord| {
        other.pid != std::process::id()
            && other.conversation.as_ref() == Some(&order.conversation.id)
    };
    if let Some(other) = LauncherRecord::all(&context.state).into_iter().find(holds_it) {
        return Err(Refusal::OpenElsewhere(other.pid));
    }

    let by_hand = order.cause.is_by_hand();
    let standing = if by_hand { target::standing } else { target::standing_unattended };
    let standing = |id| Some(standing(context, registry.get(id)?));
    let target_standing = standing(&to);
    let source_is_known =
        by_hand || !matches!(standing(from), None | Some(Standing::Changed | Standing::Unknown));
    // Asking Claude may have put an account in its organisation's pool.
    let registry = context.registry();
    let (source, target) =
        registry.get(from).zip(registry.get(&to)).ok_or(Refusal::Unregistered)?;
    let signed_out = matches!(target_standing, Some(Standing::SignedOut | Standing::Expired));
    let sign_in = order.switch.sign_in.or_else(|| (signed_out && by_hand).then(SignIn::default));

    if to == *from && sign_in.is_none() && by_hand {
        return Err(Refusal::AlreadyThere(target.name.clone()));
    }
    if order.switch.to.is_none() && target_standing == Some(Standing::Changed) {
        return Err(Refusal::Changed(target.name.clone()));
    }
    if !by_hand && to != *from {
        if !source_is_known {
            return Err(Refusal::Unfit(source.name.clone()));
        }
        if target_standing != Some(Standing::SignedIn) || target.pool() != source.pool() {
            return Err(Refusal::Unfit(target.name.clone()));
        }
    }
    target::check_settings(context, target)?;

    let mut notes = words::what_ends(&order.tasks, bridge_session_id.is_some(), &context.args);
    if sign_in.is_none() {
        notes.extend(words::other_pool(source, target));
    }
    if target_standing == Some(Standing::Changed) {
        notes.push(format!(
            "{0} is signed in as somebody else than before; see `/switch list`",
            target.name
        ));
    }
    if let (true, Some(cwd)) = (to != *from, &context.cwd)
        && let Err(cause) = trust::repeat_answers(context.state.home(), cwd, source, target)
    {
        notes.push(format!(
            "Claude may ask about this folder again: {}",
            switch_types::text::printable(&cause.to_string())
        ));
    }
    let headline = words::headline(&context.env, source, target);
    Ok(Move {
        from: from.clone(),
        to,
        cause: order.cause,
        sign_in,
        resume,
        folder: folder.or_else(|| context.cwd.clone()),
        tasks: order.tasks,
        headline,
        notes,
    })
}

/// With no name: where this terminal came from, else the latest used in the pool, else the only one.
fn target<'a>(
    registry: &'a Registry,
    from: &AccountId,
    order: &Order,
) -> Result<&'a Account, Refusal> {
    if let Some(to) = &order.switch.to {
        return registry.get(to).ok_or(Refusal::Unregistered);
    }
    let pool = registry.get(from).map(Account::pool);
    let others: Vec<_> = registry.accounts().iter().filter(|account| account.id != *from).collect();
    let in_pool: Vec<_> =
        others.iter().copied().filter(|account| Some(account.pool()) == pool).collect();
    let only = |accounts: &[&'a Account]| accounts.first().copied().filter(|_| accounts.len() == 1);
    let came_from =
        others.iter().copied().find(|account| Some(&account.id) == order.came_from.as_ref());
    let latest =
        in_pool.iter().copied().filter(|it| it.last_used.is_some()).max_by_key(|it| it.last_used);
    came_from.or(latest).or(only(&in_pool)).or(only(&others)).ok_or_else(|| {
        match others.as_slice() {
            [] => Refusal::Alone,
            _ => {
                Refusal::Ambiguous(others.iter().map(|account| account.name.to_string()).collect())
            }
        }
    })
}

/// The conversation to resume, once it is on disk, or none if it is empty.
fn saved(order: &Order) -> Result<Option<Resume>, Refusal> {
    let path = &order.conversation.transcript;
    let ending = || transcript::ending(path).ok().flatten();
    let complete = || match (order.on_disk, ending()) {
        (OnDisk::Nothing, _) => Some(()),
        // Elsewhere Claude writes out what it has when it is told to end. Windows cannot tell it.
        (OnDisk::Reply(began), Some((ending, at))) if cfg!(windows) => {
            (ending != Ending::Unanswered && jobs::is_since(at, began)).then_some(())
        }
        (_, ending) => ending.map(drop),
    };
    jobs::await_write(complete).ok_or(Refusal::NotSaved)?;
    Ok(ending().map(|_| order.conversation.clone()))
}
