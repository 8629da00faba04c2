//! Hosting on Windows, where the child always inherits the console.

mod console;
mod job;
pub(crate) mod piped;

use std::io;
use std::os::windows::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};

use switch_process::Spare;

use self::console::Console;
use self::job::Job;
use crate::inherited::Inherited;
use crate::{Error, Event, Exit, Hosting, lock};

/// For the thread that delivers events.
enum Message {
    Event(Event),
    Ended(Exit),
    Quit,
}

struct Shared {
    console: Console,
    screen: Inherited,
    /// The child, from its start until the console is tidy again.
    job: Mutex<Option<Arc<Job>>>,
}

pub(crate) struct Host {
    shared: Arc<Shared>,
    messages: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Host {
    pub(crate) fn open(_: Hosting, on_event: Box<dyn Fn(Event) + Send + Sync>) -> io::Result<Self> {
        let (messages, inbox) = mpsc::channel();
        let closing = messages.clone();
        let on_close = move || drop(closing.send(Message::Event(Event::Closed(1))));
        let console = Console::open(Box::new(on_close))?;
        let screen = Inherited::new(console.takes_sequences());
        let shared = Arc::new(Shared { console, screen, job: Mutex::default() });

        let delivering = Arc::clone(&shared);
        let thread = thread::Builder::new().name("terminal".to_owned()).spawn(move || {
            let mut quitting = false;
            for message in inbox {
                match message {
                    Message::Event(event) => on_event(event),
                    Message::Ended(exit) => {
                        delivering.finish(exit);
                        on_event(Event::Exited(exit));
                    }
                    Message::Quit => quitting = true,
                }
                if quitting && lock(&delivering.job).is_none() {
                    break;
                }
            }
        })?;
        Ok(Self { shared, messages, thread: Some(thread) })
    }

    pub(crate) fn hosting(&self) -> Hosting {
        Hosting::Inherit
    }

    pub(crate) fn spawn(
        &self,
        mut command: Command,
        title_prefix: Option<&str>,
    ) -> Result<Process, Error> {
        let mut running = lock(&self.shared.job);
        if running.is_some() {
            return Err(Error::Busy);
        }
        title_prefix.inspect(|prefix| self.set_title_prefix(prefix));
        let (job, pid) = self.start(&mut command).map_err(|e| Error::starting(&command, e))?;
        let process = Process { job: Arc::downgrade(&job), pid };
        *running = Some(job);
        Ok(process)
    }

    fn start(&self, command: &mut Command) -> io::Result<(Arc<Job>, u32)> {
        let (job, mut child) = Job::start(command)?;
        let pid = child.id();
        let messages = self.messages.clone();
        thread::Builder::new().name("terminal-child".to_owned()).spawn(move || {
            let status = child.wait().unwrap_or(ExitStatus::from_raw(1));
            let _ = messages.send(Message::Ended(status.into()));
        })?;
        Ok((Arc::new(job), pid))
    }

    pub(crate) fn print(&self, text: &str) {
        self.shared.screen.print(text);
    }

    pub(crate) fn notify(&self, text: &str) {
        self.shared.screen.notify(text);
    }

    pub(crate) fn set_title_prefix(&self, text: &str) {
        self.shared.screen.set_title(text);
    }

    /// Keys go straight to the child, so none is ever seen.
    pub(crate) fn hold_keys(&self) -> u64 {
        0
    }

    pub(crate) fn held_keys(&self) -> Vec<crate::Key> {
        Vec::new()
    }

    pub(crate) fn take_held_keys(&self) -> Vec<crate::Key> {
        Vec::new()
    }

    pub(crate) fn when_shown(&self, _: &str, _: Box<dyn FnOnce() + Send>) {}

    pub(crate) fn hide_output_from(&self, _: &str) {}

    pub(crate) fn release_keys(&self) {}
}

impl Shared {
    fn finish(&self, exit: Exit) {
        let mut running = lock(&self.job);
        running.take().inspect(|job| job.let_go());
        self.console.reset();
        // Being killed looks like any other failure here.
        if exit.code() != 0 {
            self.screen.reset_modes();
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        lock(&self.shared.job).iter().for_each(|job| job.terminate());
        let _ = self.messages.send(Message::Quit);
        // The callback may be what drops us, and a thread cannot wait for itself.
        let thread = self.thread.take().filter(|it| it.thread().id() != thread::current().id());
        let _ = thread.map(JoinHandle::join);
        self.shared.screen.restore_title();
    }
}

pub(crate) struct Process {
    /// The job keeps the process id from being reused.
    job: Weak<Job>,
    pid: u32,
}

impl Process {
    pub(crate) fn pid(&self) -> u32 {
        self.pid
    }

    /// There is no pseudo-terminal to type into.
    pub(crate) fn write(&self, _: &[u8]) {}

    pub(crate) fn terminate(&self) {
        self.job.upgrade().inspect(|job| job.terminate());
    }

    pub(crate) fn kill_tree(&self, spare: Spare<'_>) {
        let Some(_job) = self.job.upgrade() else { return };
        let descendants = switch_process::descendants(self.pid, None, spare);
        [self.pid].into_iter().chain(descendants).for_each(job::kill);
    }
}
