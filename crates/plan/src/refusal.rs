//! Why a command about accounts was turned down.

use camino::Utf8PathBuf;
use switch_claude::theme::THEMES;
use switch_types::{AccountName, Hint};

/// A request that cannot be met as it stands. Nothing has been changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Refusal {
    #[error("there is no account to share with yet")]
    NoSource,
    #[error("`{name}` cannot share from itself")]
    SharesFromItself { name: AccountName },
    #[error("`{name}` cannot share from `{from}`, which shares from `{name}`")]
    SharesInACircle { name: AccountName, from: AccountName },
    #[error("`{name}` is in use {place}")]
    InUse { name: AccountName, place: String },
    #[error("`{name}` has the background session {id}")]
    HasJob { name: AccountName, id: String },
    #[error(
        "`{name}` is no longer in the pool of `{from}`, whose files its running Claude has read"
    )]
    OtherPool { name: AccountName, from: AccountName },
    #[error("the conversation {id} is in the history of `{name}`, and is open on `{on}`")]
    OpenElsewhere { name: AccountName, id: String, on: AccountName },
    #[error("`{name}` is the only account")]
    LastAccount { name: AccountName },
    #[error("{dir} is not deleted, because {reason}")]
    Precious { name: AccountName, dir: Utf8PathBuf, reason: String },
    #[error("`{name}` is billed, so its cap is in dollars a day")]
    CapInDollars { name: AccountName },
    #[error("`{name}` is a subscription, so its cap is a share of its week")]
    CapAsShare { name: AccountName },
    #[error("`{typed}` cannot name a pool")]
    PoolName { typed: String },
    #[error("`{typed}` is not a theme")]
    Theme { typed: String, nearest: Option<&'static str> },
    #[error("{dir} is not a folder")]
    NotAFolder { dir: Utf8PathBuf },
    #[error("{dir} is not bound")]
    NotBound { dir: Utf8PathBuf, above: Option<Utf8PathBuf> },
    #[error("there is no `{name}` command to install the VS Code extension with")]
    NoEditor { name: String },
    #[error("{cause}")]
    Editor { cause: String },
    #[error("this copy of switchctl came without the VS Code extension")]
    NoExtension,
}

impl Hint for Refusal {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoSource => {
                "run `switchctl setup` for the first account, and `switchctl add NAME` for the next"
                    .to_owned()
            }
            Self::SharesFromItself { .. } => "name another account with `--from`".to_owned(),
            Self::SharesInACircle { from, .. } => {
                format!("to change what the two share, run `switchctl share {from} LEVEL`")
            }
            Self::InUse { .. } => "`/switch` to another account there, or exit Claude".to_owned(),
            Self::HasJob { id, .. } => {
                format!(
                    "move it with `switchctl switch NAME --job {id}`, or run `claude stop {id}`"
                )
            }
            Self::OpenElsewhere { .. } => "exit that Claude first".to_owned(),
            Self::OtherPool { name, .. } => format!(
                "exit that Claude and start `claude-{name}` again, which parts the two; \
                 to go on sharing, run `switchctl share {name} all`"
            ),
            Self::LastAccount { .. } => {
                "add another first, or take switchctl out with `switchctl setup --uninstall`"
                    .to_owned()
            }
            Self::Precious { name, .. } => {
                format!("`switchctl remove {name}` removes the account and keeps its dir")
            }
            Self::CapInDollars { .. } => "write `--cap '$20'`, with the quotes".to_owned(),
            Self::CapAsShare { .. } => "write `--cap 60`".to_owned(),
            Self::PoolName { .. } => {
                "use up to 32 letters, digits, `-` and `_`, or an organisation's name".to_owned()
            }
            Self::Theme { typed, nearest: Some(theme) } => {
                format!("did you mean `{theme}`? A custom theme of that name is `custom:{typed}`")
            }
            Self::Theme { .. } => {
                format!("choose from {}, or name a custom one", THEMES.join(", "))
            }
            Self::NotAFolder { .. } => "name a folder that exists".to_owned(),
            Self::NotBound { above: Some(above), .. } => {
                format!("it follows {above}; run `switchctl unbind` there")
            }
            Self::NotBound { .. } => "`switchctl which` lists the bound folders".to_owned(),
            Self::NoEditor { .. } | Self::Editor { .. } => {
                "run this in VS Code's own terminal, or name its command with `--vscode=COMMAND`"
                    .to_owned()
            }
            Self::NoExtension => {
                "install a release, or run `cargo xtask install --vscode` in a clone".to_owned()
            }
        })
    }
}
