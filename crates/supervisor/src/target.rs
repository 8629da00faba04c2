//! Whether an account could take a conversation, going by its login and its settings.

use jiff::Timestamp;
use switch_claude::Cause;
use switch_logins::identity;
use switch_protocol::LauncherRecord;
use switch_registry::{Account, Standing};
use switch_select::billed;
use switch_select::environment::Environment;
use switch_types::{AccountName, Hint};
use switch_usage::Candidate;

use crate::context::LaunchContext;

/// Why a conversation cannot move to an account.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Objection {
    #[error("hooks are off for {0}, so a resume there could not be confirmed: {1}")]
    NoHooks(AccountName, Cause),
    #[error("{0} would not use its own login: {1}")]
    Overridden(AccountName, switch_claude::Error),
    #[error("Claude has not been told that it may use the API key of {0}")]
    UnapprovedKey(AccountName),
    #[error("{0} lacks hooks that may forbid things here: {names}", names = .1.join(", "))]
    LacksGuards(AccountName, Vec<String>),
    #[error("{0} is at its cap")]
    AtCap(AccountName),
    #[error("the settings for a Claude on {0} cannot be saved: {1}")]
    Unwritable(AccountName, std::io::Error),
}

impl Hint for Objection {
    fn hint(&self) -> Option<String> {
        match self {
            Self::NoHooks(_, cause)
            | Self::Overridden(_, switch_claude::Error::Overridden { cause }) => Some(cause.hint()),
            Self::Overridden(_, error) => error.hint(),
            Self::UnapprovedKey(name) => Some(format!(
                "run `claude-{name}` once, and say yes to its key there or in `/config`"
            )),
            Self::LacksGuards(name, _) => {
                Some(format!("add them to its settings, or go without them by `/switch {name}`"))
            }
            Self::AtCap(_) => None,
            Self::Unwritable(_, error) => error.hint(),
        }
    }
}

/// Fails if a move from `from` to `to` must not be made without the user's word.
pub(crate) fn check_unattended(
    context: &LaunchContext,
    from: &Account,
    to: &Account,
) -> Result<(), Objection> {
    let (state, name) = (&context.state, to.name.clone());
    if !context.is_piped && billed::key_lacks_approval(state, to) {
        return Err(Objection::UnapprovedKey(name));
    }
    let guards = context.guards_left_behind(from, to);
    if !guards.is_empty() && !context.has_been_on(to) {
        return Err(Objection::LacksGuards(name, guards));
    }
    if to.billed && to.id != from.id {
        // A run that was killed has not reported its last request. `list` says if this fails.
        let _ = switch_report::count_billed(state);
        let now = Timestamp::now();
        if Candidate::load(state, to, now).is_capped(now) {
            return Err(Objection::AtCap(name));
        }
    }
    Ok(())
}

/// Fails if a Claude on `account` could not be supervised, or would not run on its login. This may
/// ask Claude.
pub(crate) fn check_settings(context: &LaunchContext, account: &Account) -> Result<(), Objection> {
    let LaunchContext { state, env, .. } = context;
    let name = || account.name.clone();
    identity::fetch_unknown_policy(state, env, account);
    let sources = identity::with_checked_overrides(state, env, account, context.sources(account));
    let registry = context.registry();
    if let Some(cause) = sources.hooks_off().filter(|_| !context.is_piped) {
        return Err(Objection::NoHooks(name(), cause));
    }
    let environment = Environment::of(state, env, &registry, account).checked(&sources);
    let environment = environment.map_err(|error| Objection::Overridden(name(), error))?;
    if context.is_piped {
        return Ok(());
    }
    let written = context.write_files(&environment.env, &registry, account);
    written.map(drop).map_err(|error| Objection::Unwritable(name(), error))
}

/// How the login of `account` stands, for a move that the user asked for. This may ask Claude.
pub(crate) fn standing(context: &LaunchContext, account: &Account) -> Standing {
    let now = Timestamp::now();
    account
        .standing(identity::current(&context.state, &context.env, account, now).ok().as_ref(), now)
}

/// How the login of `account` stands, for a move that nobody watches. This may ask Claude.
pub(crate) fn standing_unattended(context: &LaunchContext, account: &Account) -> Standing {
    let LaunchContext { state, env, .. } = context;
    let is_ours = |it: &LauncherRecord| it.pid == std::process::id() && it.account == account.id;
    // Claude applies settings as they change, so this terminal may have left its login since it
    // started. For a target, `check_settings` names the cause.
    let sources = identity::with_known_overrides(state, account, context.sources(account));
    let is_overridden = !sources.overrides(env).is_empty();
    if is_overridden && LauncherRecord::all(state).iter().any(is_ours) {
        return Standing::Unknown;
    }
    let now = Timestamp::now();
    account.standing(identity::certain(state, env, account, now).ok().as_ref(), now)
}
