//! Who is signed in to an account. Claude is asked only when what we know may be out of date.

use std::io::ErrorKind;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use switch_claude::args::Args;
use switch_claude::fingerprint::{Fingerprint, plan_size};
use switch_claude::query::{AuthStatus, Query};
use switch_claude::settings::Policy;
use switch_claude::sources::Sources;
use switch_files::Lock;
use switch_registry::{Account, Identity, Login, Registry, Standing, StateDir};
use switch_select::billed::{fingerprint, own_credential};
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_types::{Env, Hint};

use crate::credential::Answer;
use crate::parallel::side_by_side;
use crate::shared;

const GOOD_FOR: SignedDuration = SignedDuration::from_hours(24);

/// A holder needs the lock for microseconds, unless it was suspended with its terminal.
const LOCK_PATIENCE: std::time::Duration = std::time::Duration::from_secs(3);

/// Why Claude could not be asked, or its answer could not be kept.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Claude is missing or did not answer.
    #[error(transparent)]
    Claude(#[from] switch_claude::Error),
    /// The state dir could not be read or written.
    #[error(transparent)]
    State(#[from] switch_registry::Error),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Claude(error) => error.hint(),
            Self::State(error) => error.hint(),
        }
    }
}

/// Asks Claude something about `account`, in its environment and one question at a time.
pub fn ask<T>(
    state: &StateDir,
    env: &Env,
    account: &Account,
    question: impl FnOnce(Query<'_>) -> Result<T, switch_claude::Error>,
) -> Result<T, switch_claude::Error> {
    let claude = find_claude(state, env)?;
    let env = Environment::of(state, env, &Registry::default(), account).env;
    let lock = state.identities().join(format!("{}.lock", account.id));
    let answer = question(Query { claude: &claude, env: &env, lock: &lock });
    if let Err(switch_claude::Error::Overridden { cause }) = &answer
        && cause.is_reported()
    {
        Answer { other: Some(cause.key.clone()), accepted: None }.save(state, account);
    }
    answer
}

/// The settings `sources` of a start on `account`, with all else that may outrank its login: its
/// `.claude.json`, and what Claude last said. Claude is not asked.
pub fn with_known_overrides(state: &StateDir, account: &Account, sources: Sources) -> Sources {
    let sources = sources.with_state_file(&account.config_dir, state.home());
    sources.owning(own_credential(state, account)).reporting(Answer::load(state, account).cause())
}

/// As [`with_known_overrides`], for an account that was named or bound. Claude is asked first if it
/// last named another credential, or if a policy helper could supply one.
pub fn with_overrides(state: &StateDir, env: &Env, account: &Account, sources: Sources) -> Sources {
    if Answer::load(state, account).is_in_doubt(sources.policy()) {
        // With no new answer, the last one stands.
        let _ = refresh(state, env, account, Timestamp::now());
    }
    with_known_overrides(state, account, sources)
}

/// As [`with_overrides`], for the target of a move. Claude knows of more that outranks a login than
/// we do, so it is also asked if the login, the settings or the policy are not those that it last saw.
pub fn with_checked_overrides(
    state: &StateDir,
    env: &Env,
    account: &Account,
    sources: Sources,
) -> Sources {
    let now = Timestamp::now();
    let is_accepted =
        |_: &Identity| Answer::load(state, account).accepted == Some(digest(state, account));
    if cached(state, account, now).as_ref().is_some_and(is_accepted) {
        return with_overrides(state, env, account, sources);
    }
    // With no new answer, the last one stands.
    let _ = cached_if(state, env, account, now, is_accepted);
    with_known_overrides(state, account, sources)
}

/// The digest of the settings under which Claude answers questions about `account`.
fn digest(state: &StateDir, account: &Account) -> u64 {
    let sources = Sources::read(&account.config_dir.path(state.home()), None, &Args::default());
    sources.with_state_file(&account.config_dir, state.home()).digest()
}

/// Whether `account` belongs to an organisation whose policy Claude has never fetched.
pub fn may_have_unknown_policy(state: &StateDir, account: &Account) -> bool {
    account.owner.as_ref().is_some_and(Login::is_organisational)
        && !Policy::is_fetched(&account.config_dir.path(state.home()))
}

/// Has Claude fetch that policy, if it may have one.
pub fn fetch_unknown_policy(state: &StateDir, env: &Env, account: &Account) {
    let known = || (!may_have_unknown_policy(state, account)).then_some(());
    let fetch = || drop(ask(state, env, account, |claude| claude.fetch_policy()));
    // If this fails, the Claude that needs the policy is unlikely to get one either.
    let _ = shared::answer(&asking_lock(state, account), known, fetch);
}

/// Has Claude fetch that policy before the account's first conversation. It is tried only once, so
/// that no later start waits for a server.
pub fn fetch_first_policy(state: &StateDir, env: &Env, account: &Account) {
    let tried = state.identities().join(format!("{}.policy", account.id));
    if may_have_unknown_policy(state, account)
        && !tried.exists()
        && switch_files::write_cache(&tried, b"").is_ok()
    {
        // A failure must not stop the start, in which Claude tries for itself.
        let _ = ask(state, env, account, |claude| claude.fetch_policy());
    }
}

pub(crate) fn is_about(identity: &Identity, login: Fingerprint) -> bool {
    identity.fingerprint == Some(login.to_string())
}

/// What Claude last said, unless the stored login has changed, a turn has failed to authenticate
/// or a day has passed since.
pub fn cached(state: &StateDir, account: &Account, now: Timestamp) -> Option<Identity> {
    state.identity(&account.id).filter(|identity| {
        now.duration_since(identity.checked_at).abs() < GOOD_FOR
            && identity.rejected_at.is_none_or(|rejected| rejected <= identity.checked_at)
            && is_about(identity, fingerprint(state, account))
    })
}

/// What is [`cached`], or else what Claude says now.
pub fn current(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
) -> Result<Identity, Error> {
    cached_if(state, env, account, now, |_| true)
}

/// What is [`current`] of each of `accounts`, in any order. Claude is asked about several at once.
pub fn update_all<'a>(
    state: &StateDir,
    env: &Env,
    accounts: impl IntoIterator<Item = &'a Account>,
    now: Timestamp,
) -> Vec<(&'a Account, Result<Identity, Error>)> {
    let (mut answers, mut unknown) = (Vec::new(), Vec::new());
    for account in accounts {
        match cached(state, account, now) {
            Some(identity) => answers.push((account, Ok(identity))),
            None => unknown.push(account),
        }
    }
    let ask = |account: &Account| current(state, env, account, now);
    side_by_side(&unknown, ask, |account, answer| answers.push((account, answer)));
    answers
}

/// What is [`cached`] if it `will_do`, or else what Claude says now. Processes that want that at the
/// same time share one answer.
fn cached_if(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
    will_do: impl Fn(&Identity) -> bool,
) -> Result<Identity, Error> {
    let known = || cached(state, account, now).filter(&will_do).map(Ok);
    let ask = || refresh(state, env, account, now);
    match shared::answer(&asking_lock(state, account), known, ask) {
        Ok(answer) => answer,
        Err(why) if why.kind() == ErrorKind::TimedOut => Err(Error::Claude(why.into())),
        // Whatever is wrong with the state dir, asking says it better.
        Err(_) => ask(),
    }
}

fn asking_lock(state: &StateDir, account: &Account) -> Utf8PathBuf {
    state.identities().join(format!("{}.asking", account.id))
}

/// As [`current`], for a move that nobody watches: where the login is not in a file whose changes
/// we can see, as with the Keychain, Claude is asked every time.
pub fn certain(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
) -> Result<Identity, Error> {
    if fingerprint(state, account).covers_the_login() {
        return current(state, env, account, now);
    }
    let before = state.identity(&account.id).map(|it| it.checked_at);
    cached_if(state, env, account, now, |it| before != Some(it.checked_at))
}

/// Asks Claude. An account's first login becomes its owner; another one later is only noted, and
/// leaves the account [`Changed`](switch_registry::Standing::Changed).
pub fn refresh(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
) -> Result<Identity, Error> {
    check(state, env, account, now, false)
}

/// Asks Claude, and takes whoever is signed in as the account's owner. It is for after a sign-in.
pub(crate) fn accept(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
) -> Result<Identity, Error> {
    check(state, env, account, now, true)
}

fn check(
    state: &StateDir,
    env: &Env,
    account: &Account,
    now: Timestamp,
    accept: bool,
) -> Result<Identity, Error> {
    let stored = fingerprint(state, account);
    let accepted = Some(digest(state, account));
    let status = ask(state, env, account, |query| query.auth_status())?;
    Answer { other: None, accepted }.save(state, account);
    let expires_at = status.expires_at();
    let login = login_of(state, account, status);

    let mut identity = Identity::new(login, now);
    identity.expires_at = expires_at;
    identity.plan_size = plan_size(&account.config_dir, state.home());
    // Asking may have refreshed the token. After a sign-in meanwhile, the answer is already old.
    let after = Some(fingerprint(state, account)).filter(|it| it.is_same_sign_in(stored));
    identity.fingerprint = Some(after.unwrap_or(stored).to_string());

    if let Some(login) = identity.login.as_ref().filter(|it| account.can_have(it)) {
        let previous = state.identity(&account.id).and_then(|before| before.login);
        let previous = previous.or_else(|| account.owner.clone());
        // What a billed account has spent today still counts against its cap.
        if !account.billed && previous.is_some_and(|previous| !previous.is_same_seat(login)) {
            let _ = switch_usage::start_afresh(state, &account.id);
        }
        let saved = state.update(|registry| {
            let owner = registry.get_mut(&account.id).map(|account| &mut account.owner);
            if let Some(owner) =
                owner.filter(|it| accept || it.as_ref().is_none_or(|it| it.is_same_seat(login)))
            {
                *owner = Some(login.clone());
            }
            Ok::<_, Error>(())
        });
        // A start goes on through a damaged registry, and needs the answer to keep pools apart.
        if accept || state.registry().is_ok() {
            saved?;
        }
    }
    revise(state, account, |before| {
        // Claude goes on calling a revoked login good, so a refusal stands until it is replaced.
        let same_login = before.filter(|before| !accept && is_about(before, stored));
        identity.rejected_at = same_login.and_then(|it| it.rejected_at).map(|at| at.min(now));
        Some(identity.clone())
    })?;
    Ok(identity)
}

/// The login of `account`, given the one that Claude has stored. On a billed account a stored
/// subscription comes first, since Claude falls back on it without a word when a key is declined.
fn login_of(state: &StateDir, account: &Account, status: AuthStatus) -> Option<Login> {
    let is_console = status.is_console();
    let mut stored = status.logged_in.then(|| {
        Login::new(status.email, status.org_id, status.org_name, status.subscription_type)
    });
    if !account.billed || (stored.is_some() && !is_console) {
        return stored;
    }
    if let Some(own) = own_credential(state, account) {
        return Some(Login::by_setting(own.name.to_owned()));
    }
    stored.as_mut()?.credential = Some(Login::CONSOLE.to_owned());
    stored
}

/// The warning for a start on a billed `account` that holds a subscription. This may ask Claude.
pub fn stray_subscription(state: &StateDir, env: &Env, account: &Account) -> Option<String> {
    if !account.billed || !fingerprint(state, account).shows_a_login() {
        return None;
    }
    let login = current(state, env, account, Timestamp::now()).ok()?.login?;
    let name = &account.name;
    (!account.can_have(&login)).then(|| {
        format!(
            "`{name}` is billed, but holds a subscription's login that Claude may use; \
             run `switchctl logout {name}`"
        )
    })
}

/// Replaces the cached identity, if `change` gives a new one. Launchers and commands both do this.
fn revise(
    state: &StateDir,
    account: &Account,
    change: impl FnOnce(Option<Identity>) -> Option<Identity>,
) -> Result<(), switch_registry::Error> {
    let _lock = Lock::acquire_within(&state.identities().join("write.lock"), LOCK_PATIENCE)?;
    change(state.identity(&account.id)).map_or(Ok(()), |it| state.save_identity(&account.id, &it))
}

/// Notes that a turn on `account` failed to authenticate.
pub fn note_rejected(state: &StateDir, account: &Account, now: Timestamp) -> Result<(), Error> {
    let unasked = || Identity::new(account.owner.clone(), Timestamp::UNIX_EPOCH);
    Ok(revise(state, account, |before| {
        let stored = fingerprint(state, account);
        // Where nobody was signed in, no login was refused.
        if before.as_ref().is_some_and(|it| it.login.is_none() && is_about(it, stored)) {
            return None;
        }
        let mut identity = before.unwrap_or_else(unasked);
        if !is_about(&identity, stored) {
            // What Claude said was about an earlier login, and must not pass for this one's.
            identity.checked_at = Timestamp::UNIX_EPOCH;
        }
        (identity.rejected_at, identity.fingerprint) = (Some(now), Some(stored.to_string()));
        Some(identity)
    })?)
}

/// Notes that a turn on `account` succeeded, which outweighs an earlier refusal.
pub fn note_working(state: &StateDir, account: &Account) -> Result<(), Error> {
    Ok(revise(state, account, |before| {
        let mut identity = before?;
        identity.rejected_at.take().map(|_| identity)
    })?)
}

/// What is wrong with an account in this `standing`, and the command that fixes it.
pub fn trouble(account: &Account, standing: Standing) -> Option<String> {
    let name = &account.name;
    Some(match standing {
        Standing::SignedOut => format!("`{name}` is signed out; run `switchctl login {name}`"),
        Standing::Expired => {
            format!("the login of `{name}` has expired; run `switchctl login {name}`")
        }
        Standing::Changed if account.billed => format!(
            "`{name}` is billed, and has a subscription's login or another credential now; \
             `switchctl doctor` says which"
        ),
        Standing::Changed => format!(
            "`{name}` is signed in as someone else now; run `switchctl login {name}`, \
             or keep the new login with `switchctl login {name} --accept`"
        ),
        _ => return None,
    })
}
