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

/// How often a keeper with no holder makes sure that one is still to come.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// A command that is over within this time costs no files.
const BRIEF: Duration = Duration::from_millis(10);

/// How long a follower has to say who it is.
const GREETING: Duration = Duration::from_secs(10);

struct Keeper<'a> {
    jobs: &'a Jobs,
    job: Job,
    shell: Child,
    /// Our ends of a monitor's stdout and stderr. While no holder reads them they fill up, and the
    /// monitor waits.
    streams: Vec<UnixStream>,
    holder: Option<UnixStream>,
    /// The number of the last holder's Claude, or 0 for the one that started the command.
    run: u64,
    /// The processes that have been told to end, and when.
    ending: Option<(Vec<u32>, Instant)>,
}

/// Starts `command` and stays until it is over and a holder has heard so, or none is going to.
pub(super) fn keep(
    jobs: &Jobs,
    command: Command,
    script: &str,
    holder: UnixStream,
) -> io::Result<()> {
    let (id, output) = (std::process::id(), system::output_file());
    wire::send(&holder, Message::Keeper(id), &[])?;
    let Ok((shell, streams)) = spawn(command, output.is_none()) else {
        return wire::send(&holder, Message::NotStarted, &[]);
    };
    let _ = wire::send(&holder, Message::Running(shell.id()), &streams);
    let job = Job { id, script: output.is_none().then(|| script.to_owned()), output };
    let mut keeper =
        Keeper { jobs, job, shell, streams, holder: Some(holder), run: 0, ending: None };
    let served = keeper.serve();
    jobs.remove(id);
    if served.is_err() {
        keeper.end(SIGKILL);
    }
    keeper.holder = None;
    keeper.kill_survivors();
    served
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
        // A `pkill -f` that is meant for the command matches us too, so no signal ends us.
        let mut signals = system::catch_signals(&[SIGCHLD])?;
        let_go_of_streams();
        if self.shell.try_wait()?.is_none() {
            system::readable([Some(signals.get_read().as_fd())], Some(BRIEF));
        }
        // Without it the command runs all the same, and the launcher knows that it is not kept.
        let listener = self.shell.try_wait()?.is_none().then(|| self.register().ok()).flatten();
        loop {
            let status = self.shell.try_wait()?;
            match (&self.holder, status) {
                (Some(_), Some(_)) if self.is_marked() => self.release(),
                (Some(holder), Some(status)) => {
                    // The launcher must not find the record once Claude knows of the end.
                    self.jobs.remove(self.job.id);
                    let _ = wire::send(holder, Message::Ended(status.into_raw()), &[]);
                    return Ok(());
                }
                (None, _) if !self.is_marked() || self.has_written_too_much() => {
                    self.end(SIGTERM);
                    return Ok(());
                }
                _ => {}
            }
            let fds = [
                Some(signals.get_read().as_fd()),
                self.holder.as_ref().map(AsFd::as_fd),
                listener.as_ref().map(AsFd::as_fd),
            ];
            let [_, holder_speaks, follower_comes] =
                system::readable(fds, self.holder.is_none().then_some(LOOK_EVERY));
            signals.pending().for_each(drop);
            if holder_speaks {
                self.hear_holder();
            }
            if let Some(listener) = listener.as_ref().filter(|_| follower_comes) {
                let _ = self.welcome(listener);
            }
        }
    }

    fn register(&self) -> io::Result<UnixListener> {
        let socket = self.jobs.enter(self.job.id)?;
        let listener = UnixListener::bind(socket)?;
        self.jobs.add(&self.job).map(|()| listener)
    }

    fn is_marked(&self) -> bool {
        self.ending.is_none() && self.jobs.is_marked(self.job.id, self.run)
    }

    fn has_written_too_much(&self) -> bool {
        let file = self.job.output.as_ref().and_then(|path| path.metadata().ok());
        file.is_some_and(|file| file.len() > shell::MOST_OUTPUT)
    }

    fn hear_holder(&mut self) {
        let Some(holder) = &self.holder else { return };
        match wire::receive(holder) {
            _ if self.is_marked() => self.release(),
            Ok((Message::Signal(SIGTERM), _)) => self.end(SIGTERM),
            Ok((Message::Signal(signal), _)) => drop(system::signal_all(self.shell.id(), signal)),
            // A holder passes on every signal that it can, so it has been killed.
            _ => {
                self.holder = None;
                self.end(SIGKILL);
            }
        }
    }

    fn release(&mut self) {
        if let Some(holder) = self.holder.take() {
            let _ = wire::send(&holder, Message::Released, &[]);
        }
    }

    fn welcome(&mut self, listener: &UnixListener) -> io::Result<()> {
        let (follower, _) = listener.accept()?;
        follower.set_read_timeout(Some(GREETING))?;
        if let (Message::Follow(run), _) = wire::receive(&follower)?
            && run > self.run
        {
            self.release();
            let _ = wire::send(&follower, Message::Running(self.shell.id()), &self.streams);
            (self.holder, self.run) = (Some(follower), run);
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
        while !told.is_empty() && since.elapsed() < shell::KILL_FOLLOWS {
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
