//! The thread that writes to the user's terminal when children run on a pseudo-terminal.
//!
//! It is the only one that does, so a flood of output or a slow terminal holds up nothing else.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::job::Job;
use super::wait::{self, Bell, Until};
use super::{spawn_thread, tty};
use crate::output::Scanner;

const ERASE_FROM_THIS_LINE: &[u8] = b"\r\x1b[J";
const BUFFER: usize = 16 * 1024;
/// More than a pseudo-terminal holds, so whatever comes after it was written after the exit.
const BACKLOG: usize = 256 * 1024;
/// How long to wait for other processes that still have the child's terminal open.
const LINGER: Duration = Duration::from_millis(100);

/// Carried out in the order sent.
pub(super) enum Order {
    Follow(Arc<Job>),
    Print(String),
    Interject(String),
    Prefix(String),
    /// Show nothing of this child's output from this text on.
    HideFrom(String),
    /// Show no more of this child's output if it is on the main screen, and erase its last lines.
    Freeze,
    /// Call back when this child has written this text.
    WatchFor(String, Box<dyn FnOnce() + Send>),
    /// Show what the child has written so far, then drop the sender.
    CatchUp(Sender<()>),
    /// Show the rest of the child's output, tidy up after it, then call back.
    Finish(Box<dyn FnOnce() + Send>),
    Quit,
}

pub(super) struct Display {
    orders: Sender<Order>,
    bell: Arc<Bell>,
}

impl Display {
    pub(super) fn start() -> io::Result<(Self, JoinHandle<()>)> {
        let (orders, inbox) = mpsc::channel();
        let bell = Arc::new(Bell::new()?);
        let listener = Arc::clone(&bell);
        let thread =
            spawn_thread("terminal-output", move || Relay::default().run(&inbox, &listener))?;
        Ok((Self { orders, bell }, thread))
    }

    pub(super) fn send(&self, order: Order) {
        let _ = self.orders.send(order);
        self.bell.ring();
    }

    pub(super) fn catch_up(&self) {
        let (done, wait) = mpsc::channel();
        self.send(Order::CatchUp(done));
        let _ = wait.recv();
    }
}

/// How much of a child's output is shown.
#[derive(Default)]
enum Shown {
    #[default]
    All,
    Until(String),
    Nothing,
}

impl Shown {
    fn part_of<'a>(&mut self, output: &'a [u8]) -> &'a [u8] {
        let end = match self {
            Self::All => None,
            Self::Until(text) => memchr::memmem::find(output, text.as_bytes()),
            Self::Nothing => Some(0),
        };
        let Some(end) = end else { return output };
        *self = Self::Nothing;
        &output[..end]
    }
}

#[derive(Default)]
struct Relay {
    job: Option<Arc<Job>>,
    /// The child's terminal may still have output.
    open: bool,
    shown: Shown,
    is_frozen: bool,
    watched: Option<(String, Box<dyn FnOnce() + Send>)>,
    scanner: Scanner,
    input: Vec<u8>,
    out: Vec<u8>,
}

impl Relay {
    fn run(mut self, inbox: &Receiver<Order>, bell: &Bell) {
        self.input.resize(BUFFER, 0);
        loop {
            let ordered = Some(Until::Readable(bell.listener.as_fd()));
            let [ordered, output] = wait::any([ordered, self.output()], None);
            if ordered {
                bell.silence();
                if !inbox.try_iter().all(|order| self.obey(order)) {
                    return;
                }
            } else if output {
                self.pass_on();
            }
        }
    }

    /// Returns whether to go on.
    fn obey(&mut self, order: Order) -> bool {
        let go_on = !matches!(order, Order::Quit);
        match order {
            Order::Follow(job) => {
                self.job = Some(job);
                self.open = true;
                self.shown = Shown::All;
                self.watched = None;
            }
            Order::WatchFor(text, then) => self.watched = Some((text, then)),
            Order::HideFrom(text) => self.shown = Shown::Until(text),
            Order::Freeze if self.scanner.is_on_alternate_screen() => {}
            Order::Freeze => (self.shown, self.is_frozen) = (Shown::Nothing, true),
            Order::Print(text) => self.scanner.print(&text, &mut self.out),
            Order::Interject(text) => self.scanner.interject(&text, &mut self.out),
            Order::Prefix(text) => self.scanner.set_prefix(&text, &mut self.out),
            Order::CatchUp(_done) => self.drain(Duration::ZERO),
            Order::Finish(then) => {
                self.drain(LINGER);
                self.scanner.end_child(&mut self.out);
                if std::mem::take(&mut self.is_frozen) {
                    self.out.extend(ERASE_FROM_THIS_LINE);
                }
                self.flush();
                if let Some(job) = self.job.take() {
                    job.reap();
                }
                then();
            }
            Order::Quit => self.scanner.restore_title(&mut self.out),
        }
        self.flush();
        go_on
    }

    fn output(&self) -> Option<Until<'_>> {
        let pty = self.job.as_ref()?.pty.as_ref()?;
        self.open.then(|| Until::Readable(pty.as_fd()))
    }

    /// Shows all that has been written, however slow the terminal, and what comes within `linger`.
    fn drain(&mut self, linger: Duration) {
        let deadline = Instant::now() + linger;
        let mut total = 0;
        while self.output().is_some() {
            let count = self.pass_on();
            total += count;
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() && (count == 0 || total > BACKLOG) {
                return;
            }
            if count == 0 && self.open {
                wait::any([self.output()], Some(left));
            }
        }
    }

    /// Passes on one read's worth, and returns its size.
    fn pass_on(&mut self) -> usize {
        let Some(pty) = self.job.as_ref().and_then(|job| job.pty.as_ref()) else { return 0 };
        match rustix::io::retry_on_intr(|| rustix::io::read(pty, &mut self.input[..])) {
            Ok(count @ 1..) => {
                let output = &self.input[..count];
                if let Some((_, then)) = self
                    .watched
                    .take_if(|(text, _)| memchr::memmem::find(output, text.as_bytes()).is_some())
                {
                    then();
                }
                self.scanner.feed(self.shown.part_of(output), &mut self.out);
                self.flush();
                return count;
            }
            Err(Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.open = false,
        }
        0
    }

    fn flush(&mut self) {
        tty::write(&self.out);
        self.out.clear();
    }
}
