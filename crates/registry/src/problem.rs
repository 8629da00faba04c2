//! A fault in the settings.

use std::fmt;

use switch_types::text::printable;

/// Something in the config that was passed over, or a change to it that was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The line of `config.json`, counted from 1.
    pub line: Option<usize>,
    /// What is wrong, and what would be right.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "config.json line {line}: ")?;
        }
        f.write_str(&printable(&self.message))
    }
}
