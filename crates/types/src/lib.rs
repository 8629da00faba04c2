//! The plain values that all of switchctl's crates share. None of them does I/O.
//!
//! This crate is internal. A type here is stable only where the API of another crate exposes it.

mod amount;
mod colour;
mod config_dir;
mod env;
mod hint;
mod name;
mod percent;
pub mod text;
pub mod vars;

pub use amount::{Amount, Dollars, InvalidAmount};
pub use colour::{Colour, UnknownColour};
pub use config_dir::ConfigDir;
pub use env::Env;
pub use hint::{Hint, describe};
pub use name::{AccountId, AccountName, InvalidId, InvalidName, RESERVED_NAMES};
pub use percent::{InvalidPercent, Percent};
