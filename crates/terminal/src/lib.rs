//! Host a program on a pseudo-terminal as if it had been started directly.
//!
//! A [`Terminal`] holds the user's terminal while one child after another runs in it. Keys, paste,
//! mouse, resizing, Ctrl+Z and exit codes work as they do without it. In return the owner learns
//! of every keystroke, can type for the user without mixing with them, and gets the terminal back
//! in order however the child dies.
//!
//! ```
//! use std::process::Command;
//! use std::sync::mpsc;
//! use switch_terminal::{Event, Hosting, Terminal};
//!
//! let (sender, events) = mpsc::channel();
//! let terminal = Terminal::open(Hosting::Pty, move |event| drop(sender.send(event)))?;
//!
//! let mut command = Command::new("cargo");
//! command.arg("--version");
//! let child = terminal.spawn(command, Some("build: "))?;
//!
//! let exit = loop {
//!     match events.recv()? {
//!         Event::Exited(exit) => break exit,
//!         Event::Closed(_) => child.terminate(),
//!         _ => {}
//!     }
//! };
//! assert_eq!(exit.code(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Processes and signals
//!
//! On Unix a small forked process stands between the owner and the child. It leads the session, so
//! that the child can be suspended, and ends the child if the owner is killed. On Windows a job
//! object does the latter.
//!
//! While a terminal is open, SIGHUP, SIGTERM, SIGINT and SIGQUIT arrive as [`Event::Closed`] and do
//! not end the process. Signals belong to the whole process, so open one terminal at a time.

mod attended;
mod error;
mod event;
mod first_process;
mod hand_over;
mod hosting;
mod inherited;
#[cfg(unix)]
mod input;
#[cfg(unix)]
mod output;
pub mod piped;
mod sequences;
mod terminal;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use attended::is_attended;
pub use error::Error;
pub use event::{Event, Exit, Key};
pub use first_process::serve_as_first_process;
pub use hand_over::hand_over;
pub use hosting::Hosting;
pub use terminal::{Child, Terminal};
#[cfg(unix)]
use unix as platform;
#[cfg(windows)]
use windows as platform;

/// Locks even after a panic, which is when the terminal most needs restoring.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
