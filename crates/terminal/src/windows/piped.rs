//! A child on pipes, on Windows.

use std::io;
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::sync::Arc;

use super::console;
use super::job::{Group, Job};
use crate::event::Signal;

pub(crate) fn catch_signals(on_signal: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    console::catch(Box::new(move |_| on_signal(Signal { number: 1, reached_child: true })))
}

pub(crate) fn end_by(_: i32) {}

pub(crate) struct Process(Arc<Job>);

impl Process {
    pub(crate) fn signal(&self, _: i32) {
        self.kill();
    }

    pub(crate) fn terminate(&self) {}

    pub(crate) fn kill(&self) {
        self.0.terminate();
    }
}

pub(crate) struct Waiter(Arc<Job>);

impl Waiter {
    pub(crate) fn wait(self, mut child: Child) -> ExitStatus {
        self.0.wait(&mut child)
    }
}

pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Process, ChildStdout, Waiter)> {
    let (job, mut child) = Job::start(command, Group::Ours)?;
    let (job, output) = (Arc::new(job), child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
    Ok((child, Process(Arc::clone(&job)), output, Waiter(job)))
}
