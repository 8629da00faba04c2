//! All that switchctl assumes about Claude Code: its program, arguments, files and JSON.
//!
//! This crate is internal. A type here is stable only where the API of another crate exposes it.

pub mod args;
pub mod auth;
pub mod background;
pub mod billed;
pub mod brief;
mod cause;
pub mod claude_mod;
pub mod config_dir;
pub mod editor;
pub mod entries;
mod error;
pub mod fingerprint;
pub mod holds;
pub mod hook;
pub mod job;
pub mod keybindings;
pub mod layout;
mod lenient;
pub mod overrides;
mod platform;
pub mod process;
mod program;
pub mod project;
pub mod query;
pub mod queue;
pub mod records;
pub mod screen;
pub mod session;
pub mod settings;
pub mod shell;
pub mod skills;
pub mod sources;
pub mod state_file;
pub mod statusline;
pub mod stream;
pub mod theme;
pub mod transcript;
mod version;
pub mod work;

pub use cause::Cause;
pub use error::Error;
pub use program::{Claude, EXEC, Script};
pub use version::Version;
