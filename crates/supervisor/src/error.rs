//! Why Claude did not start, or did not come back.

use switch_types::{AccountName, Hint};

use crate::context::restrictions::Loosened;

/// Why a launch failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The launcher's own arguments are wrong.
    #[error("usage: launch [--account NAME] -- CLAUDE_ARGS...")]
    Usage,
    /// The account that was asked for cannot be found.
    #[error(transparent)]
    Registry(#[from] switch_registry::Error),
    /// Claude is missing, or the settings that were passed to it are not valid.
    #[error(transparent)]
    Claude(#[from] switch_claude::Error),
    /// The terminal could not be taken over, or Claude could not be started in it.
    #[error(transparent)]
    Terminal(#[from] switch_terminal::Error),
    /// Claude could not be started.
    #[error("cannot run {program}")]
    #[non_exhaustive]
    Exec {
        /// Its path.
        program: String,
        /// What the system said.
        source: std::io::Error,
    },
    /// Settings came through a pipe, and could not be read without taking them from Claude.
    #[error("cannot check the settings from `<(...)`, because nothing can be saved in {dir}")]
    #[non_exhaustive]
    UncheckedSettings {
        /// Where the copy would go.
        dir: camino::Utf8PathBuf,
    },
    /// An account still has another pool's files by default, and they could not be taken back.
    #[error("{account} may have files of another pool's, which must not reach its login")]
    #[non_exhaustive]
    SharesAcrossPools {
        /// The account.
        account: AccountName,
    },
    /// A script that nothing could stop would begin on an account that is at its cap.
    #[error("{account} is at its cap")]
    #[non_exhaustive]
    AtCap {
        /// The account.
        account: AccountName,
    },
    /// The conversation to resume has restrictions that would not hold on the account.
    #[error(transparent)]
    Loosened(#[from] Loosened),
    /// The conversation would go to another pool, which the user has not asked for.
    #[error(transparent)]
    Stopped(Box<switch_logins::gate::Stop>),
    /// The command names a background session by a word that fits several.
    #[error(transparent)]
    AmbiguousJob(#[from] switch_select::job::Ambiguous),
    /// After a switch, neither account could resume the conversation.
    #[error("the conversation could not be resumed, but it is saved")]
    #[non_exhaustive]
    Stranded {
        /// The command that resumes it.
        command: String,
        /// The last Claude's exit code.
        code: i32,
    },
}

impl Error {
    /// No Claude has the conversation, which `account` would resume as `selector`.
    pub(crate) fn stranded(account: &AccountName, selector: Option<&str>, code: i32) -> Self {
        let resume =
            selector.map(|it| format!(" --resume {}", shlex::try_quote(it).unwrap_or_default()));
        Self::Stranded { command: format!("claude-{account}{}", resume.unwrap_or_default()), code }
    }

    /// The code that a `claude` command should exit with.
    pub fn exit_code(&self) -> i32 {
        use switch_claude::Error::{NotAProgram, NotOnPath};
        match self {
            Self::Usage => 2,
            Self::Claude(NotOnPath | NotAProgram { .. }) | Self::Exec { .. } => 127,
            Self::Terminal(switch_terminal::Error::Spawn { .. }) => 127,
            Self::Stranded { code, .. } => *code,
            _ => 1,
        }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Usage => None,
            Self::Registry(error) => error.hint(),
            Self::Claude(error) => error.hint(),
            Self::Stopped(stop) => stop.hint(),
            Self::AmbiguousJob(error) => error.hint(),
            Self::Loosened(error) => error.hint(),
            Self::Terminal(_) | Self::Exec { .. } => Some("run `switchctl doctor`".to_owned()),
            Self::UncheckedSettings { .. } => {
                Some("free some space there, or pass the settings as a file".to_owned())
            }
            Self::SharesAcrossPools { account } => Some(format!(
                "close its other terminals and run `switchctl doctor --fix`, or choose with `switchctl share {account} LEVEL`"
            )),
            Self::AtCap { account } => Some(format!(
                "use another account, or raise the cap with `switchctl auto account {account}`"
            )),
            Self::Stranded { command, .. } => Some(format!("in this folder, run `{command}`")),
        }
    }
}
