//! Running a program in place of this one.

use std::process::Command;

use crate::Error;

/// Becomes `command`, so that signals and the exit code are its own. On Unix this returns only if
/// that fails.
///
/// Windows cannot replace a process. There it waits, deaf to Ctrl+C, and returns the exit code; the
/// child is ended if this process dies.
pub fn hand_over(command: Command) -> Result<i32, Error> {
    run(command)
}

#[cfg(unix)]
fn run(mut command: Command) -> Result<i32, Error> {
    let source = std::os::unix::process::CommandExt::exec(&mut command);
    Err(Error::starting(&command, source))
}

#[cfg(windows)]
fn run(mut command: Command) -> Result<i32, Error> {
    let exit = crate::platform::run(&mut command);
    exit.map(crate::Exit::code).map_err(|source| Error::starting(&command, source))
}
