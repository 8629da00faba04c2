//! What the panel shows. Any text here may hold control characters; the view spells them out.

use std::time::Duration;

use switch_types::{AccountName, Colour, Dollars, Percent};

/// How things stand at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// Every account.
    pub accounts: Vec<Account>,
    /// Every running launcher.
    pub terminals: Vec<Terminal>,
    /// Whether the usage manager is on in the config.
    pub auto: bool,
    /// The share of the session limit at which it leaves an account.
    pub auto_mark: Percent,
    /// Whether the context manager is on in the config.
    pub context: bool,
    /// The share of the context at which it hands off.
    pub context_mark: Percent,
}

/// One account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// Its name.
    pub name: AccountName,
    /// The colour of its name.
    pub colour: Colour,
    /// Whether it can be used.
    pub login: Login,
    /// The time until its login runs out, if that is near.
    pub expires_in: Option<Duration>,
    /// Who is signed in.
    pub email: Option<String>,
    /// Their plan.
    pub plan: Option<String>,
    /// Its pool, when the accounts are not all in one.
    pub pool: Option<String>,
    /// Whether the user made it the default.
    pub is_default: bool,
    /// Whether a plain `claude` would start on it here. The cursor begins there.
    pub is_current: bool,
    /// Its limits: those on all its work, then each model's.
    pub limits: Vec<Limit>,
    /// What it has cost today, if it is billed. Then it has no limits.
    pub dollars_today: Option<Dollars>,
    /// How the usage manager treats it, unless that is like any other.
    pub rule: Option<String>,
    /// Its weekly use over the last days, oldest first.
    pub history: Vec<Option<Percent>>,
    /// How old those figures are.
    pub age: Option<Duration>,
}

/// The state of an account's login.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Login {
    /// Claude has not said.
    Unknown,
    /// As the account's owner.
    SignedIn,
    /// Nobody is signed in.
    SignedOut,
    /// It ran out or was refused.
    Expired,
    /// As somebody other than the account's owner.
    Changed,
}

/// One usage limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    /// Such as `session`, `week` or a model.
    pub label: String,
    /// How much is spent, if that is known.
    pub used: Option<Percent>,
    /// The time until it resets.
    pub resets_in: Option<Duration>,
}

/// One running launcher.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminal {
    /// The launcher's pid.
    pub pid: u32,
    /// Its account, unless that has been removed.
    pub account: Option<AccountName>,
    /// Where Claude was started.
    pub folder: String,
    /// Its conversation's title.
    pub title: Option<String>,
    /// Its tmux pane.
    pub pane: Option<String>,
    /// What it is doing, in a word or two.
    pub state: String,
    /// How full its context is.
    pub context: Option<Percent>,
    /// The status of its usage and context managers.
    pub marks: String,
}

impl Snapshot {
    pub(crate) fn account(&self, name: &AccountName) -> Option<&Account> {
        self.accounts.iter().find(|account| account.name == *name)
    }

    pub(crate) fn terminal(&self, pid: u32) -> Option<&Terminal> {
        self.terminals.iter().find(|terminal| terminal.pid == pid)
    }
}

impl Account {
    /// Whether Claude would only ask for a login there.
    pub(crate) fn needs_sign_in(&self) -> bool {
        matches!(self.login, Login::SignedOut | Login::Expired)
    }
}
