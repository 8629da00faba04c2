//! A child on pipes, on Unix.

use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, WaitId, WaitIdOptions};

use super::helpers::Watchdog;
use super::signals::{ENDING, Signals};
use super::wait::Bell;
use crate::event::Signal;
use crate::lock;

pub(crate) fn catch_signals(on_signal: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    let bell = Bell::new()?;
    let has_terminal =
        io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal();
    let mut signals = Signals::catch(&bell, has_terminal)?;
    let watch = move || {
        while retry_on_intr(|| poll(&mut [PollFd::new(&bell.listener, PollFlags::IN)], None))
            .is_ok()
        {
            for it in signals.take().into_iter().filter(|it| ENDING.contains(&it.signal)) {
                on_signal(Signal { number: it.signal, reached_child: it.reached_child });
            }
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

pub(crate) fn end_by(signal: i32) {
    // If this fails, the exit code still names the signal.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// The child's pid, until the system may give that to another process.
#[derive(Clone)]
pub(crate) struct Process(Arc<Mutex<Option<Pid>>>);

impl Process {
    pub(crate) fn signal(&self, number: i32) {
        if let Some((pid, signal)) = lock(&self.0).zip(process::Signal::from_named_raw(number)) {
            let _ = process::kill_process(pid, signal);
        }
    }

    pub(crate) fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    pub(crate) fn kill(&self) {
        self.signal(libc::SIGKILL);
    }
}

pub(crate) struct Waiter {
    process: Process,
    watchdog: Watchdog,
    /// Closing it tells the output that the child has gone.
    _alive: PipeWriter,
}

impl Waiter {
    pub(crate) fn wait(self, mut child: Child) -> ExitStatus {
        let (pid, without_reaping) =
            (Pid::from_child(&child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let _ = retry_on_intr(|| process::waitid(WaitId::Pid(pid), without_reaping));
        *lock(&self.process.0) = None;
        drop(self.watchdog);
        child.wait().unwrap_or(ExitStatus::from_raw(1 << 8))
    }
}

pub(crate) struct Output {
    pipe: ChildStdout,
    alive: PipeReader,
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // In this order, a child that is seen to be gone has already written all that it will.
        let mut both =
            [PollFd::new(&self.alive, PollFlags::IN), PollFd::new(&self.pipe, PollFlags::IN)];
        retry_on_intr(|| poll(&mut both, None))?;
        if both[1].revents().is_empty() { Ok(0) } else { self.pipe.read(buffer) }
    }
}

pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Process, Output, Waiter)> {
    // Whoever kills the owner means to end the child, which they take it for.
    let mut watchdog = Watchdog::start()?;
    let (alive, _alive) = io::pipe()?;
    let mut child = command.spawn()?;
    watchdog.watch(child.id());
    let pipe = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let process = Process(Arc::new(Mutex::new(Some(Pid::from_child(&child)))));
    Ok((child, process.clone(), Output { pipe, alive }, Waiter { process, watchdog, _alive }))
}
