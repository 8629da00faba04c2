//! Signing accounts in and out. Claude Code does it; we never touch the login itself.

mod browser;

use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub use browser::serve_as_browser;
use jiff::Timestamp;
use switch_claude::auth;
pub use switch_logins::owner::SignedIn;
use switch_logins::{identity, owner};
use switch_registry::{Account, Standing, StateDir};
use switch_select::billed::own_credential;
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_terminal::{Event, Hosting, Key, Terminal};
use switch_types::{AccountName, Env, Hint, vars};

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
    #[error("`{name}` is billed, but holds a subscription's login")]
    Subscription { name: AccountName },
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
            Self::Subscription { name } => Some(format!(
                "run `switchctl logout {name}`, and give the subscription an account of its own"
            )),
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

/// Runs Claude's own sign-in for `account` on this process's terminal, and waits for it. A billed
/// account signs in to the Console, unless its settings have a credential, which is then accepted.
///
/// Ctrl+C, or a signal that would end this process, ends all of the sign-in's processes.
pub fn sign_in(
    state: &StateDir,
    env: &Env,
    account: &Account,
    options: &Options,
) -> Result<SignedIn, Error> {
    if own_credential(state, account).is_some() {
        return take_as_owner(state, env, account);
    }
    let claude = find_claude(state, env)?;
    let mut inner = Environment::of(state, env, &state.registry()?, account).env;
    vars::CLAUDE_SESSION.iter().for_each(|name| inner.remove(name));
    if let Some(program) = options.stand_in.as_ref().filter(|_| options.signs_browser_out(env)) {
        browser::stand_in(&mut inner, program);
    }
    let mut command = claude.command(&inner);
    // Here no project has settings.
    command
        .args(auth::login_args(account.billed, options.email.as_deref(), options.sso))
        .current_dir(state.root());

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

fn take_as_owner(state: &StateDir, env: &Env, account: &Account) -> Result<SignedIn, Error> {
    let name = account.name.clone();
    match owner::take_as_owner(state, env, account)? {
        Some(signed_in) if account.can_have(&signed_in.login) => Ok(signed_in),
        Some(_) => Err(Error::Subscription { name }),
        None => Err(Error::SignedOut { name }),
    }
}

/// Signs `account` out, and makes sure that it is. A credential in its settings stays.
pub fn sign_out(state: &StateDir, env: &Env, account: &Account) -> Result<(), Error> {
    identity::ask(state, env, account, |claude| claude.logout())?;
    match identity::refresh(state, env, account, Timestamp::now())?.login {
        Some(login) if login.setting().is_none() => {
            Err(Error::StillSignedIn { name: account.name.clone() })
        }
        _ => Ok(()),
    }
}
