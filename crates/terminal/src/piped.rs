//! A child that is spoken to over pipes, and gets the signals that its owner gets.

use std::io::{Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::{fmt, thread};

pub use crate::event::Signal;
use crate::platform::piped as platform;
use crate::{Error, Exit};

/// From now on, calls `on_signal` on another thread where a signal would end this process.
pub fn catch_signals(on_signal: impl Fn(Signal) + Clone + Send + 'static) -> Result<(), Error> {
    platform::catch_signals(on_signal).map_err(Error::Open)
}

/// If a signal ended the child, lets the same one end this process, so that its parent sees what
/// it would have seen of the child.
pub fn end_like(exit: Exit) {
    exit.signal().into_iter().for_each(platform::end_by);
}

/// This process's standard input.
pub fn standard_input() -> impl Read + Send {
    std::io::stdin()
}

/// This process's standard output.
pub fn standard_output() -> impl Write + Send {
    std::io::stdout()
}

/// Whether this process's standard output is a terminal.
pub fn prints_to_terminal() -> bool {
    std::io::IsTerminal::is_terminal(&std::io::stdout())
}

/// Whether this process's standard error is a terminal.
pub fn errors_go_to_terminal() -> bool {
    std::io::IsTerminal::is_terminal(&std::io::stderr())
}

/// Whether standard error goes into the file or pipe of standard output, as after `2>&1`. Windows
/// does not tell, and there it is false.
pub fn errors_join_output() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) =
        (rustix::fs::fstat(std::io::stdout()), rustix::fs::fstat(std::io::stderr()))
    {
        return !errors_go_to_terminal() && (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    false
}

/// A running child. It is ended if its owner dies.
pub struct Piped {
    /// Its standard input, if its command asked for a pipe there.
    pub input: Option<ChildStdin>,
    process: platform::Process,
    pid: u32,
}

impl Piped {
    /// Starts `command`, and gives its standard output. On Unix that ends with the child, even if
    /// the child's own children keep the pipe open. `on_exit` is called on another thread.
    pub fn spawn(
        mut command: Command,
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> Result<(Self, impl Read + Send + 'static), Error> {
        command.stdout(Stdio::piped());
        let (mut child, process, output, waiter) =
            platform::spawn(&mut command).map_err(|source| Error::starting(&command, source))?;
        let piped = Self { input: child.stdin.take(), process, pid: child.id() };
        thread::spawn(move || on_exit(waiter.wait(child).into()));
        Ok((piped, output))
    }

    /// Its pid.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Gives it a signal that its owner got.
    pub fn pass_on(&self, signal: Signal) {
        if !signal.reached_child {
            self.process.signal(signal.number);
        }
    }

    /// Asks it to end. Windows has no way to, and there only closing its input does that.
    pub fn terminate(&self) {
        self.process.terminate();
    }

    /// Ends it by force.
    pub fn kill(&self) {
        self.process.kill();
    }
}

impl fmt::Debug for Piped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Piped({})", self.pid)
    }
}
