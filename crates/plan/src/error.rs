//! Why a plan could not be made or applied.

use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::Hint;

/// Why a plan could not be made or applied. After any of these each file is old or new.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum PlanError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Registry(#[from] switch_registry::Error),
    #[error(transparent)]
    Link(#[from] switch_linker::Error),
    #[error(transparent)]
    Refused(#[from] crate::Refusal),
    #[error("{} changed after the plan was made", path.as_ref().map_or("something", |it| it.as_str()))]
    Stale { path: Option<Utf8PathBuf> },
    #[error("cannot use {path}: {cause}")]
    Unusable { path: Utf8PathBuf, cause: String, hint: String },
}

impl PlanError {
    /// `path` cannot be used because of `cause`. `hint` says what the user can do.
    pub fn unusable(path: &Utf8Path, cause: impl ToString, hint: impl ToString) -> Self {
        Self::Unusable { path: path.to_owned(), cause: cause.to_string(), hint: hint.to_string() }
    }
}

impl Hint for PlanError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Registry(error) => error.hint(),
            Self::Refused(refusal) => refusal.hint(),
            Self::Link(switch_linker::Error::Occupied(_) | switch_linker::Error::NotALink(_)) => {
                Some("move it out of the way, then run the command again".to_owned())
            }
            Self::Io(error) if error.kind() == ErrorKind::FileTooLarge => {
                Some("make it smaller or move it away, then run the command again".to_owned())
            }
            Self::Io(error)
                if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::NotADirectory) =>
            {
                Some("move what is in the way, then run the command again".to_owned())
            }
            Self::Io(_) | Self::Link(_) => Some(
                "check the permissions and free space there; the same command then finishes the job"
                    .to_owned(),
            ),
            Self::Stale { .. } => Some("run the command again to see the new plan".to_owned()),
            Self::Unusable { hint, .. } => Some(hint.clone()),
        }
    }
}
