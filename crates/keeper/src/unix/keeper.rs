//! The keeper: the parent of one command, outside Claude's tree.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGCHLD, SIGKILL, SIGTERM};
use switch_claude::shell;

use super::system;
use super::wire::{self, Message};
use crate::{Job, Jobs};

struct Keeper<'a> {
    jobs: &'a Jobs,
    id: u32,
    shell: Child,
    /// Our ends of a monitor's stdout and stderr, which the owner reads.
    streams: Vec<UnixStream>,
    /// The holder, or the launcher's follower once that has taken its place.
    owner: UnixStream,
    /// Where the follower comes, until it has.
    listener: Option<UnixListener>,
    /// The processes that have been told to end, and when.
    ending: Option<(Vec<u32>, Instant)>,
}

/// Starts `shell`, which runs `command`, and stays until it is over or its owner has gone.
pub(super) fn keep(
    jobs: &Jobs,
    command: String,
    shell: Command,
    holder: UnixStream,
) -> io::Result<()> {
    let job = Job { id: std::process::id(), command, output: system::output_file() };
    wire::send(&holder, Message::Keeper(job.id), &[])?;
    let started = register(jobs, &job).and_then(|it| Ok((it, spawn(shell, job.output.is_none())?)));
    let Ok((listener, (shell, streams))) = started else {
        jobs.remove(job.id);
        return wire::send(&holder, Message::NotStarted, &[]);
    };
    let _ = wire::send(&holder, Message::Running(shell.id()), &streams);
    let listener = Some(listener);
    let mut keeper =
        Keeper { jobs, id: job.id, shell, streams, owner: holder, listener, ending: None };
    let served = keeper.serve();
    jobs.remove(job.id);
    if served.is_err() {
        keeper.end(SIGKILL);
    }
    keeper.kill_survivors();
    served
}

fn register(jobs: &Jobs, job: &Job) -> io::Result<UnixListener> {
    let listener =
        switch_files::with_short_path(&jobs.socket(job.id), |it| UnixListener::bind(it))?;
    jobs.add(job)?;
    Ok(listener)
}

fn spawn(mut command: Command, is_streamed: bool) -> io::Result<(Child, Vec<UnixStream>)> {
    let mut streams = Vec::new();
    if is_streamed {
        let ((out, their_out), (err, their_err)) = (UnixStream::pair()?, UnixStream::pair()?);
        command.stdout(OwnedFd::from(their_out)).stderr(OwnedFd::from(their_err));
        streams = vec![out, err];
    }
    Ok((system::in_own_session(&mut command).spawn()?, streams))
}

impl Keeper<'_> {
    fn serve(&mut self) -> io::Result<()> {
        // A signal that ended us would leave the command with nobody to end it.
        let mut signals = system::catch_signals(&[SIGCHLD])?;
        let_go_of_streams();
        loop {
            if let Some(status) = self.shell.try_wait()? {
                // The launcher must not find the record once Claude knows of the end.
                self.jobs.remove(self.id);
                let _ = wire::send(&self.owner, Message::Ended(status.into_raw()), &[]);
                return Ok(());
            }
            let fds = [
                Some(signals.get_read().as_fd()),
                Some(self.owner.as_fd()),
                self.listener.as_ref().map(AsFd::as_fd),
            ];
            let [_, owner_speaks, follower_comes] = system::readable(fds, None);
            signals.pending().for_each(drop);
            if owner_speaks {
                let Ok((Message::Signal(signal), _)) = wire::receive(&self.owner) else {
                    self.end(SIGTERM);
                    let _ = wire::send(&self.owner, Message::Released, &[]);
                    return Ok(());
                };
                self.pass_on(signal);
            } else if follower_comes {
                let _ = self.hand_over();
            }
        }
    }

    fn pass_on(&mut self, signal: i32) {
        if signal == SIGTERM {
            self.end(signal);
        } else {
            system::signal_all(self.shell.id(), signal);
        }
    }

    /// Gives the command to the follower that has connected, unless Claude is already ending it.
    fn hand_over(&mut self) -> io::Result<()> {
        let Some(listener) = self.listener.take() else { return Ok(()) };
        self.jobs.remove(self.id);
        let (follower, _) = listener.accept()?;
        if self.ending.is_none() {
            wire::send(&follower, Message::Running(self.shell.id()), &self.streams)?;
            let holder = std::mem::replace(&mut self.owner, follower);
            wire::send(&holder, Message::Released, &[])?;
        }
        Ok(())
    }

    fn end(&mut self, signal: i32) {
        let told = system::signal_all(self.shell.id(), signal);
        self.ending.get_or_insert_with(|| (Vec::new(), Instant::now())).0.extend(told);
    }

    /// Claude kills what has outlived its SIGTERM, but can only see the holder.
    fn kill_survivors(&mut self) {
        let Some((mut told, since)) = self.ending.take() else { return };
        while !told.is_empty() && since.elapsed() < shell::KILL_TIMEOUT {
            std::thread::sleep(Duration::from_millis(20));
            let _ = self.shell.try_wait();
            told.retain(|&pid| system::exists(pid));
        }
        system::signal_all(self.shell.id(), SIGKILL);
        for pid in told {
            system::send(pid, SIGKILL);
        }
    }
}

/// Claude waits for its ends of our streams to close.
fn let_go_of_streams() {
    use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
    if let Ok(null) = std::fs::File::options().read(true).write(true).open("/dev/null") {
        let _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null));
    }
}
