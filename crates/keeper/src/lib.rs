//! Keeps Claude's commands alive from one Claude to the next. Internal to switchctl.
//!
//! Claude ends every descendant as it exits, so a command that is to outlive it must not be one.
//! Claude is given a [`Shim`] as its shell, which starts each command like this:
//!
//! ```text
//! Claude -> holder <-socket-> keeper -> the real shell
//! ```
//!
//! The holder is the process that Claude knows. It passes signals on, and ends as the command did.
//! The keeper has left Claude's tree. It ends the command when the holder dies, unless the launcher
//! has marked it in its [`Jobs`]. Then it waits for a follower, which is the next Claude's holder.
//!
//! On Windows nothing is kept.

mod jobs;
mod shim;
#[cfg(unix)]
mod unix;

use std::ffi::OsString;

pub use jobs::{Job, JobId, Jobs};
pub use shim::Shim;
use switch_types::Env;

/// The argument that makes `cc-guard` a follower. The folder, the job and the run come after it.
pub const FOLLOW: &str = "--follow-kept-command";

/// Acts as a shim or a follower, if `args` and the program's name in front of them ask for that.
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
