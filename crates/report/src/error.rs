//! What can go wrong.

use std::io;

use switch_types::Hint;

/// Why the ledger could not be read or brought up to date.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The list of accounts cannot be read.
    #[error(transparent)]
    Registry(#[from] switch_registry::Error),
    /// One of the ledger's own files cannot be read, written or locked.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Registry(error) => error.hint(),
            Self::Io(error) => error.hint(),
        }
    }
}
