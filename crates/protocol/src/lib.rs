//! How hooks and commands talk to a launcher.
//!
//! Each launcher keeps a [`LauncherRecord`] in `requests/` and listens on a local socket beside it. A
//! connection carries one line of JSON each way. Setup replaces the binaries under running
//! launchers, so both ends ignore fields that they do not know, and a request that a launcher does
//! not know is refused with that reason.
//!
//! This crate is internal. A type here is stable only where the API of another crate exposes it.

mod address;
mod client;
mod message;
mod record;
mod server;

pub use client::{Connection, Error, ask, refresh_all, report};
pub use message::{Control, Origin, Reply, Report, Request, SignIn, SlashOutcome, Switch};
pub use record::{LauncherRecord, launcher_file, launcher_pid, leftovers};
pub use server::{Call, Server};
