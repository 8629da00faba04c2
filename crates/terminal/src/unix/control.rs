//! The thread that handles keys, signals and the child's stops, and delivers every event.

use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use libc::{SIGCONT, SIGHUP, SIGSTOP, SIGTSTP, SIGTTOU, SIGWINCH};
use rustix::io::Errno;
use rustix::stdio::stdin;

use super::display::Order;
use super::job::Job;
use super::pty::SAFE_LINE;
use super::signals::{self, Received, Signals};
use super::wait::{self, Until};
use super::{Screen, Shared, State, tty};
use crate::{Event, Exit, lock};

/// How long a new child may take to leave line mode, when a long paste is waiting for it.
const START_UP: Duration = Duration::from_secs(2);
/// No event tells of a change of mode, so during that time we look this often.
const START_UP_CHECK: Duration = Duration::from_millis(10);
/// `kill %1` continues a stopped job so that it can die. This lets the signal arrive first.
const BACKGROUND_GRACE: Duration = Duration::from_millis(100);

pub(super) struct Control {
    shared: Arc<Shared>,
    signals: Signals,
    on_event: Box<dyn Fn(Event) + Send + Sync>,
    /// The shell has the terminal.
    away: bool,
    /// The terminal has hung up.
    gone: bool,
    /// The owner has been told to end.
    closing: bool,
    /// The signal that the child is stopped by.
    stopped_by: Option<i32>,
    last_input: Instant,
}

/// What to wait for next.
struct Plan {
    job: Option<Arc<Job>>,
    read: bool,
    write: bool,
    timeout: Option<Duration>,
}

impl Control {
    pub(super) fn new(
        shared: Arc<Shared>,
        signals: Signals,
        on_event: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Self {
        Self {
            shared,
            signals,
            on_event,
            away: false,
            gone: false,
            closing: false,
            stopped_by: None,
            last_input: Instant::now(),
        }
    }

    pub(super) fn run(mut self) {
        while let Some(Plan { job, read, write, timeout }) = self.settle() {
            let terminal = if read { Until::Readable(stdin()) } else { Until::HungUp(stdin()) };
            let pty = job.as_ref().and_then(|job| job.pty.as_ref());
            let wanted = [
                Some(Until::Readable(self.shared.bell.listener.as_fd())),
                job.as_ref().map(|job| Until::Readable(job.link())),
                (self.shared.tty.is_some() && !self.gone).then_some(terminal),
                pty.filter(|_| write).map(|pty| Until::Writable(pty.as_fd())),
            ];
            // One at a time, since each can make the others out of date.
            match (wait::any(wanted, timeout), job) {
                ([true, ..], _) => self.take_signals(),
                ([_, true, ..], Some(job)) => self.child_changed(&job),
                ([_, _, true, _], _) if read => self.read_input(),
                ([_, _, true, _], _) => self.lose_terminal(),
                _ if read => self.end_silence(),
                _ => {}
            }
            self.wait_for_foreground();
        }
    }

    /// Delivers the events, then forwards the input that they announced. `None` means quit.
    fn settle(&self) -> Option<Plan> {
        let mut state = lock(&self.shared.state);
        while !state.gate.events().is_empty() {
            let events = mem::take(state.gate.events());
            drop(state);
            events.into_iter().for_each(&self.on_event);
            state = lock(&self.shared.state);
        }
        if state.quitting && !state.busy {
            return None;
        }
        let put_off = forward(&mut state);
        let job = state.job.clone();
        // With no child to take it, input stays in the terminal: for the next child, or the shell.
        let hosting = job.as_ref().is_some_and(|job| job.pty.is_some());
        let read = hosting && !self.away && !self.gone && !state.gate.is_full();
        let patience = state.gate.patience().filter(|_| read);
        let timeout = match put_off {
            true => Some(START_UP_CHECK),
            false => patience.map(|time| time.saturating_sub(self.last_input.elapsed())),
        };
        Some(Plan { job, read, write: !put_off && !state.gate.outgoing().is_empty(), timeout })
    }

    fn read_input(&mut self) {
        let mut buffer = [0; 4096];
        match rustix::io::read(stdin(), &mut buffer) {
            Ok(count @ 1..) => {
                self.last_input = Instant::now();
                lock(&self.shared.state).gate.feed(&buffer[..count]);
            }
            Err(Errno::INTR | Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.lose_terminal(),
        }
    }

    fn end_silence(&self) {
        let gate = &mut lock(&self.shared.state).gate;
        if gate.patience().is_some_and(|time| self.last_input.elapsed() >= time) {
            gate.give_up();
        }
    }

    fn take_signals(&mut self) {
        for Received { signal, reached_child } in self.signals.take() {
            match signal {
                SIGWINCH => self.follow_size(),
                SIGCONT => {
                    self.come_back(true);
                    self.shared.emit(Event::Continued);
                }
                SIGHUP => self.hang_up(),
                // The child decides what it means.
                _ if reached_child => {}
                _ => {
                    self.closing = true;
                    self.shared.emit(Event::Closed(signal));
                }
            }
        }
    }

    fn lose_terminal(&mut self) {
        self.gone = true;
        self.hang_up();
    }

    fn hang_up(&mut self) {
        self.closing = true;
        let mut state = lock(&self.shared.state);
        // A closing terminal says so in up to three ways.
        if !mem::replace(&mut state.hung_up, true) {
            state.gate.events().push(Event::Closed(SIGHUP));
            state.job.iter().for_each(|job| job.hang_up());
        }
    }

    fn follow_size(&self) {
        if let Some(pty) = self.shared.job().as_ref().and_then(|job| job.pty.as_ref()) {
            pty.follow_size();
        }
    }

    fn child_changed(&mut self, job: &Job) {
        let status = job.next_status();
        self.stopped_by = status.stopped_signal();
        if self.stopped_by.is_some() {
            return self.suspend();
        }
        let exit = Exit::from(status);
        let mut state = lock(&self.shared.state);
        state.job = None;
        state.gate.detach();
        drop(state);
        match &self.shared.screen {
            Screen::Relayed(display) => {
                let shared = Arc::clone(&self.shared);
                display.send(Order::Finish(Box::new(move || shared.finish(exit))));
            }
            Screen::Inherited(screen) => {
                job.reap();
                // By the code, since that is how a wrapper script passes on a signal.
                if exit.code() > 128 {
                    screen.reset_modes();
                }
                self.shared.tty.iter().for_each(tty::Tty::stop_echo);
                self.shared.finish(exit);
            }
        }
    }

    /// The child has stopped, so we do too, and the shell takes over.
    fn suspend(&mut self) {
        let (Screen::Relayed(display), Some(tty)) = (&self.shared.screen, &self.shared.tty) else {
            return;
        };
        if !self.closing {
            display.catch_up();
            tty.restore();
            signals::stop_job(SIGTSTP);
        }
        self.come_back(false);
    }

    /// Takes the terminal again if it is ours. `continued` says that SIGCONT has been seen.
    fn come_back(&mut self, continued: bool) {
        let (Screen::Relayed(_), Some(tty)) = (&self.shared.screen, &self.shared.tty) else {
            return;
        };
        self.away = !tty::is_foreground();
        if self.away {
            return;
        }
        tty.make_raw();
        self.follow_size();
        // With no shell to stop for, SIGTSTP would have done nothing, but SIGSTOP would have held.
        if self.stopped_by.take_if(|signal| continued || *signal != SIGSTOP).is_some() {
            self.shared.job().iter().for_each(|job| job.resume());
        }
    }

    /// After `bg` we stop again, as any program does that needs the terminal.
    fn wait_for_foreground(&mut self) {
        while self.away && !self.closing && !lock(&self.shared.state).quitting {
            thread::sleep(BACKGROUND_GRACE);
            self.take_signals();
            if self.away && !self.closing && !tty::is_foreground() {
                signals::stop_job(SIGTTOU);
            }
            self.come_back(true);
        }
    }
}

/// Writes as much as the child's terminal takes. Returns true if the writing is put off instead.
fn forward(State { job, gate, .. }: &mut State) -> bool {
    let Some(job) = job else { return false };
    let Some(pty) = &job.pty else { return false };
    let outgoing = gate.outgoing();
    // Every terminal starts in line mode, where it would cut a long line short.
    if outgoing.len() > SAFE_LINE && job.started.elapsed() < START_UP && pty.is_in_line_mode() {
        return true;
    }
    if !outgoing.is_empty() {
        match rustix::io::write(pty, outgoing.make_contiguous()) {
            Ok(count) => drop(outgoing.drain(..count)),
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(_) => outgoing.clear(),
        }
    }
    false
}
