//! What can go wrong between us and Claude Code.

use camino::Utf8PathBuf;
use switch_types::{Hint, vars};

use crate::cause::Cause;

/// Why Claude Code could not be found or asked, or one of its files could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("there is no `claude` on PATH")]
    NotOnPath,
    #[error("{setting} names `{program}`, which is not a program that can be run")]
    NotAProgram { setting: &'static str, program: String },
    #[error("the `claude` on PATH is a wrapper that calls switchctl back")]
    Loop,
    #[error("the only `claude` is {script}, which chooses an account itself")]
    ChoosesAccount { script: String },
    #[error("`claude {question}` gave no answer within a minute")]
    Timeout { question: &'static str },
    #[error("`claude {question}` gave an answer that we cannot read: {cause}")]
    Unreadable { question: &'static str, cause: String },
    #[error("Claude Code reports no usage: {cause}")]
    NoUsage { cause: String },
    #[error("{path} is not valid: {cause}")]
    Invalid { path: Utf8PathBuf, cause: String },
    #[error("{cause}, which outranks the account's login")]
    Overridden { cause: Cause },
    #[error("{cause}, which would get the account's login in place of {token}")]
    OtherServer { cause: Cause, token: &'static str },
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let variable = vars::CLAUDE_SWITCH_CLAUDE;
        Some(match self {
            Self::NotOnPath => format!("install Claude Code, or set {variable} to its path"),
            Self::NotAProgram { setting, .. } => format!("correct {setting}, or clear it"),
            Self::Loop => format!("set {variable} to the path of the real Claude Code"),
            Self::ChoosesAccount { .. } => {
                r#"run `switchctl config set launcher.command '["/path/to/the/real/claude"]'`"#
                    .to_owned()
            }
            Self::Invalid { path, .. } => format!("fix {path}, then try again"),
            Self::Timeout { .. } | Self::Unreadable { .. } | Self::NoUsage { .. } => {
                "run `switchctl doctor`".to_owned()
            }
            Self::Overridden { cause } if cause.is_policy => cause.hint(),
            Self::Overridden { cause } => format!(
                "{}; to use it, run plain `claude` outside a bound folder, or with {} set",
                cause.hint(),
                vars::CLAUDE_CONFIG_DIR
            ),
            Self::OtherServer { cause, token } => format!(
                "{}; if that address is a proxy for your login, unset {token}",
                cause.hint()
            ),
            Self::Io(_) => return None,
        })
    }
}
