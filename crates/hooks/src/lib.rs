//! What the statusline shows and what the guard answers.
//!
//! This crate is internal.

pub mod guard;
mod hold;
#[cfg(unix)]
mod script;
pub mod statusline;
pub mod warning;
