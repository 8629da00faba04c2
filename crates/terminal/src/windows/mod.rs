//! Hosting on Windows, where the child always inherits the console.
//!
//! The child leads a process group, so that it can be asked to end with a Ctrl+Break that does not
//! reach the user's shell. A program that reads keys gets Ctrl+C as a key. At any other time Windows
//! keeps that from the group, so it is passed on as Ctrl+Break.

mod console;
mod job;
pub(crate) mod piped;

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};

use switch_process::Spare;

use self::console::{Console, Notice};
use self::job::{Group, Job};
use crate::inherited::Inherited;
use crate::{Error, Event, Exit, Hosting, lock};

/// For the thread that delivers events.
enum Message {
    Console(Notice),
    Ended(Exit),
    Quit,
}

struct Shared {
    console: Console,
    screen: Inherited,
    /// The child with its id, from its start until the console is tidy again.
    job: Mutex<Option<(Arc<Job>, u32)>>,
}

pub(crate) struct Host {
    shared: Arc<Shared>,
    messages: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Host {
    pub(crate) fn open(_: Hosting, on_event: Box<dyn Fn(Event) + Send + Sync>) -> io::Result<Self> {
        let (messages, inbox) = mpsc::channel();
        let notices = messages.clone();
        let console = Console::open(Box::new(move |it| drop(notices.send(Message::Console(it)))))?;
        let screen = Inherited::new(console.takes_sequences());
        let shared = Arc::new(Shared { console, screen, job: Mutex::default() });

        let delivering = Arc::clone(&shared);
        let thread = thread::Builder::new().name("terminal".to_owned()).spawn(move || {
            let mut quitting = false;
            for message in inbox {
                match message {
                    Message::Console(Notice::Close) => on_event(Event::Closed(1)),
                    Message::Console(Notice::Interrupt) => {
                        if let Some((_, pid)) = &*lock(&delivering.job) {
                            console::send_break(*pid);
                        }
                    }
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
        let kind = Path::new(command.get_program()).extension().unwrap_or_default();
        let is_batch = kind.eq_ignore_ascii_case("cmd") || kind.eq_ignore_ascii_case("bat");
        let process = Process { job: Arc::downgrade(&job), pid, is_batch };
        *running = Some((job, pid));
        Ok(process)
    }

    fn start(&self, command: &mut Command) -> io::Result<(Arc<Job>, u32)> {
        let (job, mut child) = Job::start(command, Group::New)?;
        let (job, pid) = (Arc::new(job), child.id());
        let (waiting, messages) = (Arc::clone(&job), self.messages.clone());
        thread::Builder::new().name("terminal-child".to_owned()).spawn(move || {
            let status = waiting.wait(&mut child);
            drop(waiting);
            let _ = messages.send(Message::Ended(status.into()));
        })?;
        Ok((job, pid))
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

    pub(crate) fn wait_after(&self, _: Option<[crate::Key; 2]>) {}

    pub(crate) fn go_on_after_chord(&self, _: bool) {}

    pub(crate) fn held_keys(&self) -> Vec<crate::Key> {
        Vec::new()
    }

    pub(crate) fn take_held_keys(&self) -> Vec<crate::Key> {
        Vec::new()
    }

    pub(crate) fn when_shown(&self, _: &str, _: Box<dyn FnOnce() + Send>) {}

    pub(crate) fn hide_output_from(&self, _: &str) {}

    pub(crate) fn freeze_output(&self) {}

    pub(crate) fn release_keys(&self) {}
}

impl Shared {
    fn finish(&self, exit: Exit) {
        let mut running = lock(&self.job);
        *running = None;
        self.console.reset();
        // Being killed looks like any other failure here.
        if exit.code() != 0 {
            self.screen.reset_modes();
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        lock(&self.shared.job).iter().for_each(|(job, _)| job.terminate());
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
    is_batch: bool,
}

impl Process {
    pub(crate) fn pid(&self) -> u32 {
        self.pid
    }

    /// There is no pseudo-terminal to type into.
    pub(crate) fn write(&self, _: &[u8]) {}

    pub(crate) fn terminate(&self) {
        let Some(_job) = self.job.upgrade() else { return };
        console::send_break(self.pid);
        // Once its program had ended, cmd would ask whether to go on with the script.
        if self.is_batch {
            job::kill(self.pid);
        }
    }

    pub(crate) fn kill_tree(&self, spare: Spare<'_>) {
        let Some(_job) = self.job.upgrade() else { return };
        let descendants = switch_process::descendants(self.pid, None, spare);
        [self.pid].into_iter().chain(descendants).for_each(job::kill);
    }
}

/// Runs `command` to its end, and leaves Ctrl+C and a closing console to it.
pub(crate) fn run(command: &mut Command) -> io::Result<Exit> {
    console::catch(Box::new(drop))?;
    let (job, mut child) = Job::start(command, Group::Ours)?;
    Ok(job.wait(&mut child).into())
}
