//! Hosting on Unix.
//!
//! ```text
//! terminal -> control thread -> pseudo-terminal -> child
//! terminal <- display thread <- pseudo-terminal <- child
//!             control thread <- session leader  <- the child's stops and exit
//! ```
//!
//! Both threads sleep until a descriptor is ready. The owner's calls change the shared state or
//! queue an order, and ring a bell.

mod control;
mod display;
mod helpers;
mod job;
pub(crate) mod piped;
mod pty;
mod session_leader;
mod signals;
mod tty;
mod wait;

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};

use switch_process::Spare;

use self::control::Control;
use self::display::{Display, Order};
use self::job::Job;
use self::pty::{Pty, SAFE_LINE};
use self::signals::Signals;
use self::tty::Tty;
use self::wait::Bell;
use crate::attended::is_attended;
use crate::inherited::Inherited;
use crate::input::Gate;
use crate::{Error, Event, Exit, Hosting, Key, lock, sequences};

/// Only the pages that are touched cost memory; the rest is room for the owner's callback.
const STACK: usize = 256 * 1024;

enum Screen {
    Relayed(Display),
    Inherited(Inherited),
}

struct Shared {
    state: Mutex<State>,
    /// Wakes the control thread.
    bell: Bell,
    screen: Screen,
    tty: Option<Tty>,
}

#[derive(Default)]
struct State {
    gate: Gate,
    /// The child, while it lives.
    job: Option<Arc<Job>>,
    /// From a child's start until the terminal is tidy again.
    busy: bool,
    /// The waiting keys were typed before the terminal went raw.
    echoed: bool,
    hung_up: bool,
    quitting: bool,
}

impl Shared {
    /// Changes the state, and has the control thread act on it.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.state));
        self.bell.ring();
        result
    }

    fn emit(&self, event: Event) {
        lock(&self.state).gate.events().push(event);
    }

    fn finish(&self, exit: Exit) {
        self.update(|state| {
            state.busy = false;
            state.gate.events().push(Event::Exited(exit));
        });
    }

    fn job(&self) -> Option<Arc<Job>> {
        lock(&self.state).job.clone()
    }
}

pub(crate) struct Host {
    shared: Arc<Shared>,
    control: Option<JoinHandle<()>>,
    display: Option<JoinHandle<()>>,
}

impl Host {
    pub(crate) fn open(
        hosting: Hosting,
        on_event: Box<dyn Fn(Event) + Send + Sync>,
    ) -> io::Result<Self> {
        let bell = Bell::new()?;
        let relayed = hosting == Hosting::Pty && is_attended() && Pty::is_available();
        let tty = if relayed { Some(Tty::open_in_foreground()?) } else { Tty::open().ok() };
        let signals = Signals::catch(&bell, !relayed && tty.is_some())?;

        let mut state = State::default();
        let (screen, display) = match tty.as_ref().filter(|_| relayed) {
            Some(tty) => {
                state.gate.feed(&tty.take_over());
                state.echoed = true;
                let (display, thread) = Display::start()?;
                (Screen::Relayed(display), Some(thread))
            }
            None => (Screen::Inherited(Inherited::new(true)), None),
        };
        let shared = Arc::new(Shared { state: Mutex::new(state), bell, screen, tty });
        let control = Control::new(Arc::clone(&shared), signals, on_event);
        let mut host = Self { shared, control: None, display };
        host.control = Some(spawn_thread("terminal", || control.run())?);
        Ok(host)
    }

    pub(crate) fn hosting(&self) -> Hosting {
        match self.shared.screen {
            Screen::Relayed(_) => Hosting::Pty,
            Screen::Inherited(_) => Hosting::Inherit,
        }
    }

    pub(crate) fn spawn(
        &self,
        mut command: Command,
        title_prefix: Option<&str>,
    ) -> Result<Process, Error> {
        self.shared.update(|state| {
            if state.busy {
                return Err(Error::Busy);
            }
            let job = match (&self.shared.screen, &self.shared.tty) {
                (Screen::Relayed(display), Some(tty)) => {
                    let job = start_on_pty(&mut command, tty, state)?;
                    title_prefix.inspect(|prefix| self.set_title_prefix(prefix));
                    display.send(Order::Follow(Arc::clone(&job)));
                    job
                }
                (_, tty) => {
                    tty.iter().for_each(Tty::restore);
                    title_prefix.inspect(|prefix| self.set_title_prefix(prefix));
                    start(&mut command, None)?
                }
            };
            if state.hung_up {
                job.hang_up();
            }
            let (shared, pid) = (Arc::downgrade(&self.shared), job.pid());
            let process = Process { shared, job: Arc::downgrade(&job), pid };
            (state.job, state.busy) = (Some(job), true);
            Ok(process)
        })
    }

    pub(crate) fn print(&self, text: &str) {
        match &self.shared.screen {
            Screen::Relayed(display) => display.send(Order::Print(text.to_owned())),
            Screen::Inherited(screen) => screen.print(text),
        }
    }

    pub(crate) fn notify(&self, text: &str) {
        match &self.shared.screen {
            Screen::Relayed(display) => {
                display.send(Order::Interject(sequences::notification(text)))
            }
            Screen::Inherited(screen) => screen.notify(text),
        }
    }

    pub(crate) fn set_title_prefix(&self, text: &str) {
        match &self.shared.screen {
            Screen::Relayed(display) => display.send(Order::Prefix(text.to_owned())),
            Screen::Inherited(screen) => screen.set_title(text),
        }
    }

    pub(crate) fn hold_keys(&self) -> u64 {
        self.shared.update(|state| state.gate.hold())
    }

    pub(crate) fn wait_after(&self, chord: Option<[Key; 2]>) {
        lock(&self.shared.state).gate.wait_after(chord);
    }

    pub(crate) fn go_on_after_chord(&self, until_answer: bool) {
        self.shared.update(|state| state.gate.go_on_after_chord(until_answer));
    }

    pub(crate) fn held_keys(&self) -> Vec<Key> {
        lock(&self.shared.state).gate.held().to_vec()
    }

    pub(crate) fn take_held_keys(&self) -> Vec<Key> {
        self.shared.update(|state| state.gate.take_held())
    }

    pub(crate) fn when_shown(&self, text: &str, then: Box<dyn FnOnce() + Send>) {
        if let Screen::Relayed(display) = &self.shared.screen {
            display.send(Order::WatchFor(text.to_owned(), then));
        }
    }

    pub(crate) fn hide_output_from(&self, text: &str) {
        if let Screen::Relayed(display) = &self.shared.screen {
            display.send(Order::HideFrom(text.to_owned()));
        }
    }

    pub(crate) fn freeze_output(&self) {
        if let Screen::Relayed(display) = &self.shared.screen {
            display.send(Order::Freeze);
        }
    }

    pub(crate) fn release_keys(&self) {
        self.shared.update(|state| state.gate.release());
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shared.update(|state| {
            state.quitting = true;
            state.job.iter().for_each(|job| job.hang_up());
        });
        // The callback may be what drops us, and a thread cannot wait for itself.
        let control = self.control.take().filter(|it| it.thread().id() != thread::current().id());
        let _ = control.map(JoinHandle::join);
        match &self.shared.screen {
            Screen::Relayed(display) => display.send(Order::Quit),
            Screen::Inherited(screen) => screen.restore_title(),
        }
        let _ = self.display.take().map(JoinHandle::join);
        // Another thread may be using a child's handle, and so put off the drop of the `Tty`.
        self.shared.tty.iter().for_each(Tty::restore);
    }
}

fn start_on_pty(command: &mut Command, tty: &Tty, state: &mut State) -> Result<Arc<Job>, Error> {
    let due = state.gate.due_on_attach();
    let typed_ahead = if state.echoed && due.len() <= SAFE_LINE { due } else { &[] };
    let pty = Pty::open(tty.found(), typed_ahead).map_err(Error::Pty)?;
    let sent = typed_ahead.len();
    // Any reply that is here before the child starts was meant for the one before.
    state.gate.feed(&tty::pending(None));
    state.echoed = false;
    let job = start(command, Some(pty))?;
    state.gate.attach();
    state.gate.outgoing().drain(..sent);
    Ok(job)
}

fn start(command: &mut Command, pty: Option<(Pty, OwnedFd)>) -> Result<Arc<Job>, Error> {
    Job::start(command, pty).map(Arc::new).map_err(|source| Error::starting(command, source))
}

fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.to_owned()).stack_size(STACK).spawn(work)
}

/// Holds nothing open, so that keeping it costs no descriptor.
pub(crate) struct Process {
    shared: Weak<Shared>,
    job: Weak<Job>,
    pid: u32,
}

impl Process {
    pub(crate) fn pid(&self) -> u32 {
        self.pid
    }

    pub(crate) fn write(&self, bytes: &[u8]) {
        let Some(shared) = self.shared.upgrade() else { return };
        shared.update(|state| {
            if state.job.as_ref().is_some_and(|job| self.is(job) && job.pty.is_some()) {
                state.gate.outgoing().extend(bytes);
            }
        });
    }

    pub(crate) fn terminate(&self) {
        self.running().inspect(|job| job.terminate());
    }

    pub(crate) fn kill_tree(&self, spare: Spare<'_>) {
        self.running().inspect(|job| job.kill_tree(spare));
    }

    /// After the exit its pid may be another process's.
    fn running(&self) -> Option<Arc<Job>> {
        self.shared.upgrade()?.job().filter(|job| self.is(job))
    }

    fn is(&self, job: &Arc<Job>) -> bool {
        self.job.as_ptr() == Arc::as_ptr(job)
    }
}
