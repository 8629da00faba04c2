//! How a command ends when it does not succeed.

use std::fmt::Display;

use switch_types::text::printable_lines;
use switch_types::{Hint, describe};

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The exit code of a pick that needs a yes. Its question is the last message.
pub(crate) const NEEDS_YES: u8 = 3;

/// The exit code, and what is left to say. The text is safe to print.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) code: u8,
    pub(crate) text: Option<String>,
}

impl Error {
    /// The command failed or was refused.
    pub(crate) fn new(cause: impl Display, hint: impl Display) -> Self {
        Self { code: 1, text: Some(printable_lines(&format!("{cause}\nhint: {hint}"))) }
    }

    /// The command line was wrong in a way that the grammar cannot see.
    pub(crate) fn usage(cause: impl Display, hint: impl Display) -> Self {
        Self { code: 2, ..Self::new(cause, hint) }
    }

    /// A failure whose message has been printed already.
    pub(crate) fn silent(code: u8) -> Self {
        Self { code, text: None }
    }
}

impl<E: Hint> From<E> for Error {
    fn from(error: E) -> Self {
        Self { code: 1, text: Some(describe(&error)) }
    }
}
