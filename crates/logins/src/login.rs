//! Signing accounts in and out. Claude Code does it; we never touch the login itself.

mod browser;

use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub use browser::serve_as_browser;
use jiff::Timestamp;
use switch_claude::auth;
use switch_registry::{Account, Login, Registry, Standing, StateDir};
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_select::sharing::Shares;
use switch_terminal::{Event, Hosting, Key, Terminal};
use switch_types::text::{printable, quoted};
use switch_types::{AccountName, Env, Hint, vars};

use crate::identity;

/// How long a cancelled sign-in has to end by itself.
const GRACE: Duration = Duration::from_secs(3);

/// Why an account was not signed in or out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Claude(#[from] switch_claude::Error),
    #[error(transparent)]
    State(#[from] switch_registry::Error),
    #[error(transparent)]
    Terminal(#[from] switch_terminal::Error),
    #[error("the sign-in of `{name}` was cancelled")]
    Cancelled { name: AccountName },
    #[error("the sign-in of `{name}` failed")]
    Failed { name: AccountName },
    #[error("`{name}` is not signed in")]
    SignedOut { name: AccountName },
    #[error("the login of `{name}` has expired")]
    Expired { name: AccountName },
    #[error("Claude Code says that `{name}` is still signed in")]
    StillSignedIn { name: AccountName },
}

impl From<identity::Error> for Error {
    fn from(error: identity::Error) -> Self {
        match error {
            identity::Error::Claude(error) => error.into(),
            identity::Error::State(error) => error.into(),
        }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Claude(error) => error.hint(),
            Self::State(error) => error.hint(),
            Self::Terminal(_) => Some("run `switchctl doctor`".to_owned()),
            Self::Cancelled { name }
            | Self::Failed { name }
            | Self::SignedOut { name }
            | Self::Expired { name } => Some(format!("to sign in, run `switchctl login {name}`")),
            Self::StillSignedIn { .. } => {
                Some("`switchctl doctor` names what overrides a login".to_owned())
            }
        }
    }
}

/// How to sign in.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The address to fill in on the sign-in page.
    pub email: Option<String>,
    /// Go straight to single sign-on.
    pub sso: bool,
    /// A program that calls [`serve_as_browser`] first thing, through which the browser is signed
    /// out of claude.ai on its way to the sign-in page. With none it stays as it is.
    pub stand_in: Option<PathBuf>,
}

impl Options {
    /// Whether a sign-in in `env` signs the browser out. Over SSH the browser is out of our reach,
    /// unless `BROWSER` leads back to it.
    pub fn signs_browser_out(&self, env: &Env) -> bool {
        let remote = env.get(vars::SSH_CONNECTION).is_some() && env.get(vars::BROWSER).is_none();
        self.stand_in.is_some() && !remote
    }
}

/// An account's login, once it has been taken as the right one. Its text is safe to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignedIn {
    /// Who it is.
    pub login: Login,
    /// A sentence with the account's name, email and plan.
    pub summary: String,
    /// What the user may not have meant.
    pub warnings: Vec<String>,
}

/// Runs Claude's own sign-in for `account` on this process's terminal, and waits for it.
///
/// Ctrl+C, or a signal that would end this process, ends all of the sign-in's processes.
pub fn sign_in(
    state: &StateDir,
    env: &Env,
    account: &Account,
    options: &Options,
) -> Result<SignedIn, Error> {
    let claude = find_claude(state, env)?;
    let mut inner = Environment::of(state, env, &state.registry()?, account).env;
    vars::CLAUDE_SESSION.iter().for_each(|name| inner.remove(name));
    if let Some(program) = options.stand_in.as_ref().filter(|_| options.signs_browser_out(env)) {
        browser::stand_in(&mut inner, program);
    }
    let mut command = claude.command(&inner);
    // Here no project has settings.
    command.args(auth::login_args(options.email.as_deref(), options.sso)).current_dir(state.root());

    let name = account.name.clone();
    match host(command)? {
        Some(0) => {}
        Some(_) => return Err(Error::Failed { name }),
        None => return Err(Error::Cancelled { name }),
    }
    take_as_owner(state, env, account)
}

/// Runs `command` to its end, and gives its exit code unless the user cancelled it.
fn host(command: Command) -> Result<Option<i32>, Error> {
    let (sender, events) = mpsc::channel();
    let terminal = Terminal::open(Hosting::Pty, move |event| drop(sender.send(event)))?;
    let child = terminal.spawn(command, None)?;
    let mut cancelled = false;
    loop {
        match events.recv_timeout(if cancelled { GRACE } else { Duration::MAX }) {
            Ok(Event::Exited(exit)) => {
                let interrupted = cancelled || exit.signal().is_some() || exit.code() == 130;
                // Claude's prompt for the code may have left its line open.
                terminal.print("");
                return Ok((!interrupted).then(|| exit.code()));
            }
            Ok(Event::Key(Key::Ctrl('c')) | Event::Closed(_)) if !cancelled => {
                cancelled = true;
                match terminal.hosting() {
                    Hosting::Pty => child.terminate(),
                    // Its process group is then ours too.
                    Hosting::Inherit => child.kill_tree(|_| false),
                }
            }
            Ok(_) => {}
            Err(RecvTimeoutError::Timeout) => child.kill_tree(|_| false),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
        }
    }
}

/// Takes whoever is signed in to `account` now as its rightful owner.
pub fn accept(state: &StateDir, env: &Env, account: &Account) -> Result<SignedIn, Error> {
    let now = Timestamp::now();
    // Accepting forgets that the login was refused, which only a new sign-in may do.
    let known = identity::current(state, env, account, now)?;
    if account.standing(Some(&known), now) == Standing::Expired {
        return Err(Error::Expired { name: account.name.clone() });
    }
    take_as_owner(state, env, account)
}

fn take_as_owner(state: &StateDir, env: &Env, before: &Account) -> Result<SignedIn, Error> {
    let (name, now) = (&before.name, Timestamp::now());
    let login = identity::accept(state, env, before, now)?.login;
    let login = login.ok_or_else(|| Error::SignedOut { name: name.clone() })?;
    // The others' logins decide whether this one is a duplicate, and which pools they are in.
    let registry = state.registry()?;
    std::thread::scope(|scope| {
        for other in registry.accounts().iter().filter(|it| it.id != before.id) {
            scope.spawn(move || identity::current(state, env, other, now));
        }
    });
    let mut signed_in = SignedIn::new(state, &state.registry()?, before, login);
    if let Some(owner) = before.owner.as_ref().filter(|it| !it.is_same_seat(&signed_in.login)) {
        signed_in.warnings.insert(0, format!("until now `{name}` was {}", describe(owner)));
    }
    Ok(signed_in)
}

impl SignedIn {
    /// What the last sign-in of `account` reported, for a program that did not run it itself.
    /// Claude is not asked.
    pub fn last(state: &StateDir, registry: &Registry, account: &Account) -> Option<Self> {
        Some(Self::new(state, registry, account, state.identity(&account.id)?.login?))
    }

    fn new(state: &StateDir, registry: &Registry, account: &Account, login: Login) -> Self {
        let account = registry.get(&account.id).unwrap_or(account);
        let warnings = [
            duplicate(state, registry, account, &login),
            sharing_across_pools(state, registry, account),
        ];
        Self {
            summary: format!("`{}` is signed in as {}", account.name, describe(&login)),
            warnings: warnings.into_iter().flatten().collect(),
            login,
        }
    }
}

fn duplicate(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
    login: &Login,
) -> Option<String> {
    let is_twin = |other: &&Account| {
        let theirs = state.identity(&other.id).and_then(|it| it.login);
        other.id != account.id && theirs.is_some_and(|theirs| theirs.is_same_seat(login))
    };
    let twins = registry.accounts().iter().filter(is_twin);
    let (name, twins) = (&account.name, quoted(twins.map(|it| &it.name)));
    (!twins.is_empty()).then(|| {
        format!(
            "`{name}` has the same login as {twins}, and so the same limits; \
             to be someone else there, run `switchctl login {name}`"
        )
    })
}

fn sharing_across_pools(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
) -> Option<String> {
    let crossing = *Shares::new(state, registry).questions(account).first()?;
    let (name, holder) = (&crossing.account.name, &crossing.holder.name);
    Some(format!(
        "`{name}` shares with `{holder}`, which is in another pool; \
         the next start of either asks whether to part them"
    ))
}

/// A login as people know it: `sam@example.com (team, Acme)`.
fn describe(login: &Login) -> String {
    let organisation = login.org_name.as_deref().filter(|_| login.is_organisational());
    let details: Vec<_> = [login.plan.as_deref(), organisation].into_iter().flatten().collect();
    let email = login.email.as_deref().unwrap_or("someone whom Claude does not name");
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    printable(&format!("{email}{details}")).into_owned()
}

/// Signs `account` out, and makes sure that it is.
pub fn sign_out(state: &StateDir, env: &Env, account: &Account) -> Result<(), Error> {
    identity::ask(state, env, account, |claude| claude.logout())?;
    match identity::refresh(state, env, account, Timestamp::now())?.login {
        Some(_) => Err(Error::StillSignedIn { name: account.name.clone() }),
        None => Ok(()),
    }
}
