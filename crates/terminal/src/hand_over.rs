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
fn run(command: Command) -> Result<i32, Error> {
    use crate::{Event, Hosting, Terminal};

    let (sender, events) = std::sync::mpsc::channel();
    let terminal = Terminal::open(Hosting::Inherit, move |event| drop(sender.send(event)))?;
    let child = terminal.spawn(command, None)?;
    for event in events {
        match event {
            Event::Exited(exit) => return Ok(exit.code()),
            Event::Closed(_) => child.terminate(),
            _ => {}
        }
    }
    Ok(1)
}
