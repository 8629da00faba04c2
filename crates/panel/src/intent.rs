//! What the panel asks of the program around it.

use switch_types::AccountName;

use crate::{Page, Snapshot};

/// What a command said: `Ok` if it succeeded. The text is plain.
pub type Outcome = Result<String, String>;

/// How a piece of work ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// It is over.
    Done(Outcome),
    /// The move was not made, since the user has to be told this and say yes.
    NeedsYes(String),
    /// The report.
    Page(Page),
}

/// Where the panel gets its facts, and has its work done.
pub trait Host: Send + Sync + 'static {
    /// How things stand. It is called once a second between keys, so it must not wait for anything.
    fn look(&self) -> Result<Snapshot, String>;

    /// Does the work, on a thread of its own. It must leave the terminal alone.
    fn carry_out(&self, intent: &Intent) -> Response;
}

/// Work that goes on behind the panel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Intent {
    /// Ask Claude for whichever logins and figures are due. Nobody is told how it went.
    Poll,
    /// Ask Claude for fresh figures, at the user's request.
    Refresh,
    /// Write the report for the second page, in this many columns.
    Report { width: usize },
    /// Move the terminal `pid` to the account `to`. It is `confirmed` after a yes to its question.
    Move { pid: u32, to: AccountName, confirmed: bool },
    /// Have tmux show the pane of the terminal `pid`.
    GoTo { pid: u32 },
    /// Set or clear the default.
    Default(Option<AccountName>),
    /// Call the account `old` by the name `new`.
    Rename { old: AccountName, new: AccountName },
    /// Remove the account `name`, perhaps with its login and dir, or only say what that would do.
    Remove { name: AccountName, delete_dir: bool, dry_run: bool },
    /// Turn the usage manager on or off.
    Auto(bool),
    /// Turn the context manager on or off.
    Context(bool),
}

impl Intent {
    /// Whether it only asks. The panel does not stay for the end of such work.
    pub(crate) fn is_query(&self) -> bool {
        matches!(
            self,
            Self::Poll | Self::Refresh | Self::Report { .. } | Self::Remove { dry_run: true, .. }
        )
    }
}

/// Why the panel gave the terminal back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Foreground {
    /// The user is done.
    Quit,
    /// Start Claude on this account.
    Start(AccountName),
    /// Sign this account in.
    SignIn(AccountName),
    /// Add an account by this name, and sign it in.
    Add(AccountName),
    /// Run setup, since there is no account yet.
    SetUp,
}
