//! Keeps Claude's background commands alive from one Claude to the next. Internal to switchctl.
//!
//! Claude ends every descendant as it exits, so a command that is to outlive it must not be one.
//! While Claude starts a background command, the mod makes [`Jobs::prefix`] its shell prefix. That
//! program starts the command like this:
//!
//! ```text
//! Claude -> holder <-socket-> keeper -> the shell
//! ```
//!
//! The holder is the process that Claude knows. It passes signals on, and ends as the command did.
//! The keeper has left Claude's tree. Before a move the launcher takes the holder's place, as a
//! [`Follower`]. A keeper ends its command when whichever of the two it is connected to has gone.
//!
//! On Windows nothing is kept.

mod event;
mod follower;
mod jobs;
#[cfg(unix)]
mod unix;

use std::ffi::OsString;

pub use event::{Ending, Event};
pub use follower::Follower;
pub use jobs::{Job, Jobs};
use switch_types::Env;

/// Acts as the shell prefix, if the program's name in front of `args` is that of one.
///
/// Returns the exit code. The process must have one thread: this may fork, and then returns in
/// each copy. It may also replace the process, or end it with the signal that ended the command.
pub fn run(env: &Env, args: &[OsString]) -> Option<std::io::Result<u8>> {
    #[cfg(unix)]
    return unix::run(env, args);
    #[cfg(not(unix))]
    {
        let _ = (env, args);
        None
    }
}
