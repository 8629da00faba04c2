//! How hooks and commands talk to a launcher.
//!
//! Each launcher keeps a [`LauncherRecord`] in `requests/` and listens on a local socket beside it. A
//! connection carries one line of JSON each way, except for the mod's [`Link`]. Setup replaces the binaries under running
//! launchers, so both ends ignore fields that they do not know, and a request that a launcher does
//! not know is refused with that reason.
//!
//! This crate is internal. A type here is stable only where the API of another crate exposes it.

mod address;
mod client;
pub mod events;
pub mod job;
mod link;
mod message;
mod record;
mod report;
mod server;
mod slash;
pub mod words;

pub use client::{Connection, Error, ask, refresh_all, relay, report};
pub use link::Link;
pub use message::{BudgetOrder, Origin, Reply, Request, SlashOutcome};
pub use record::{LauncherRecord, Route, launcher_file, launcher_pid, leftovers};
pub use report::Report;
pub use server::{Call, Server};
pub use slash::{SlashLine, UnclosedQuote};
pub use switch_machine::{Order, Refusal, SignIn, Switch};
