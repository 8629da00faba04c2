//! `config.json`: the settings that people edit.

mod edit;
mod keys;
mod last_good;
mod read;
mod value;

use std::fmt;

pub use keys::{Auto, Config, Context, KEYS, Key, Launcher, Notify, Statusline, Usage};
pub use read::Reading;
use switch_types::text::printable;

/// The format that this release writes. A file with no `version` is in this format.
const VERSION: u64 = 1;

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
