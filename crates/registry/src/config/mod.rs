//! `config.json`: the settings that people edit.

mod edit;
mod keys;
mod last_good;
mod read;
mod value;

pub use keys::{Auto, Budget, Config, Context, KEYS, Key, Launcher, Notify, Statusline, Usage};
pub use read::Reading;

pub use crate::problem::Problem;

/// The format that this release writes. A file with no `version` is in this format.
const VERSION: u64 = 1;
