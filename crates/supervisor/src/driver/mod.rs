//! The loop that feeds the machine and carries out what it decides.
//!
//! It sleeps on one channel. The terminal, the socket and our own jobs each send to it from other
//! threads, so nothing here waits for long, and an idle launcher wakes only to poll for usage.

mod calls;
mod check;
mod effects;
mod jobs;
mod note;
mod starting;
mod words;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use jiff::Timestamp;
use switch_claude::Claude;
use switch_claude::session::{Session, Status};
use switch_logins::poll;
use switch_protocol::{Call, LauncherRecord, Server};
use switch_registry::{Account, Config, Registry, StateDir};
use switch_select::choose::Rule;
use switch_select::environment::Environment;
use switch_terminal::{Child, Hosting, Terminal};
use switch_types::AccountId;

use crate::Error;
use crate::context::LaunchContext;
use crate::machine::{Event, Machine, World};

/// Claude's start has the machine to itself before anything is polled.
const FIRST_POLL: Duration = Duration::from_secs(20);

enum Message {
    Terminal(switch_terminal::Event),
    Call(Call),
    /// The outcome of a job, which is of no use once the Claude that it was for is gone.
    Job {
        run: u64,
        event: Event,
    },
    /// When to poll for usage next.
    Polled(Option<Timestamp>),
}

/// A launcher that can be reached, and has not yet started Claude.
pub(crate) struct Listening {
    server: Server,
    sender: mpsc::Sender<Message>,
    messages: mpsc::Receiver<Message>,
}

/// The first start, as it was chosen.
pub(crate) struct Opening {
    pub(crate) account: Account,
    pub(crate) rule: Rule,
    pub(crate) registry: Registry,
    pub(crate) claude: Claude,
    pub(crate) environment: Environment,
    pub(crate) notices: Vec<String>,
}

pub(crate) struct Driver {
    context: Arc<LaunchContext>,
    machine: Machine,
    terminal: Terminal,
    server: Server,
    sender: mpsc::Sender<Message>,
    started: Instant,
    config: Config,
    account: Account,
    run: Run,
    /// How many of the terminal's key events the machine has been given.
    keys_seen: u64,
    /// Events that our own actions gave rise to. They go before any other.
    consequences: VecDeque<Event>,
    /// The request that the current event came from.
    call: Option<Call>,
    /// The request for a move that is being checked.
    switch_call: Option<Call>,
    /// What to tell the user wherever the conversation next comes up.
    untold: Vec<String>,
    /// How the account stood at the rule's last verdict.
    standing: String,
    /// The account whose sign-in is running, or has just ended.
    signing_in: Option<AccountId>,
    chosen_over_threshold: bool,
    poll: Poll,
    /// Writes that must be over before we exit.
    chores: Vec<JoinHandle<()>>,
    outcome: Option<Result<i32, Error>>,
}

/// One child in the terminal.
#[derive(Default)]
struct Run {
    number: u64,
    child: Option<Child>,
    /// The only Claude whose hooks we listen to. A wrapper script may stand between it and the child.
    claude_pid: Option<u32>,
    /// Where that Claude is working.
    folder: Option<Utf8PathBuf>,
    /// What to show once it is up. Anything printed before that is hidden by its screen.
    greeting: Vec<String>,
    /// What to log on arrival.
    news: String,
    /// The user did not watch the move being made, so it is announced too.
    unwatched: bool,
    /// What is in front of its title, if it is a Claude.
    title: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Poll {
    At(Duration),
    Running,
    Off,
}

impl Driver {
    pub(crate) fn listen(state: &StateDir) -> io::Result<Listening> {
        let (sender, messages) = mpsc::channel();
        let calls = sender.clone();
        let server = Server::start(state, move |call| drop(calls.send(Message::Call(call))))?;
        Ok(Listening { server, sender, messages })
    }

    pub(crate) fn run(
        listening: Listening,
        context: LaunchContext,
        config: Config,
        opening: Opening,
    ) -> Result<i32, Error> {
        let Listening { server, sender, messages } = listening;
        let hosting = if config.launcher.pty { Hosting::Pty } else { Hosting::Inherit };
        let events = sender.clone();
        let terminal =
            Terminal::open(hosting, move |event| drop(events.send(Message::Terminal(event))))?;
        let has_pty = terminal.hosting() == Hosting::Pty;
        let mut driver = Self {
            context: Arc::new(context),
            machine: Machine::new(
                opening.account.id.clone(),
                has_pty,
                opening.environment.overrides_login(),
            ),
            terminal,
            server,
            sender,
            started: Instant::now(),
            config,
            account: opening.account.clone(),
            run: Run::default(),
            keys_seen: 0,
            consequences: VecDeque::new(),
            call: None,
            switch_call: None,
            untold: Vec::new(),
            standing: String::new(),
            signing_in: None,
            chosen_over_threshold: false,
            poll: Poll::At(FIRST_POLL),
            chores: Vec::new(),
            outcome: None,
        };
        driver.open(opening)?;
        driver.feed(Event::Tick);
        loop {
            if let Some(outcome) = driver.outcome.take() {
                driver.chores.drain(..).for_each(|chore| drop(chore.join()));
                return outcome;
            }
            driver.wait(&messages);
        }
    }

    fn wait(&mut self, messages: &mpsc::Receiver<Message>) {
        let now = self.started.elapsed();
        let poll_at = match self.poll {
            Poll::At(at) if at <= now => return self.poll_usage(),
            Poll::At(at) => Some(at),
            Poll::Running | Poll::Off => None,
        };
        let deadline = self.machine.deadline();
        if deadline.is_some_and(|at| at <= now) {
            // What has already happened comes before what is merely due.
            return match messages.try_recv() {
                Ok(message) => self.receive(message),
                Err(_) => self.feed(Event::Tick),
            };
        }
        let message = match deadline.into_iter().chain(poll_at).min() {
            Some(at) => messages.recv_timeout(at - now).ok(),
            None => messages.recv().ok(),
        };
        if let Some(message) = message {
            self.receive(message);
        }
    }

    fn receive(&mut self, message: Message) {
        use switch_terminal::Event as From;
        match message {
            Message::Terminal(From::Key(key)) => {
                self.keys_seen += 1;
                self.feed(Event::Key(key));
            }
            Message::Terminal(From::KeyHeld) => self.feed(Event::KeyHeld),
            Message::Terminal(From::Closed(_)) => self.feed(Event::Closed),
            Message::Terminal(From::Exited(exit)) => {
                self.run = Run { number: self.run.number + 1, ..Run::default() };
                self.switch_call = None;
                self.feed(Event::Exited(exit.code()));
            }
            Message::Terminal(_) => {}
            Message::Call(call) => self.answer(call),
            Message::Job { run, event } if run == self.run.number => self.feed(event),
            Message::Job { .. } => {}
            Message::Polled(next) => {
                let wait = next
                    .map(|at| Timestamp::now().duration_until(at).try_into().unwrap_or_default());
                let at = |wait: Duration| {
                    self.started.elapsed()
                        + wait.clamp(Duration::from_secs(1), Duration::from_secs(3600))
                };
                self.poll = wait.map_or(Poll::Off, |wait| Poll::At(at(wait)));
            }
        }
    }

    /// Gives `event` to the machine and does what it says, until nothing follows from that.
    fn feed(&mut self, event: Event) {
        // A key needs no setting, and should cost as little as it can.
        if !matches!(
            event,
            Event::Key(_) | Event::KeyHeld | Event::Exited(_) | Event::HungUp { .. }
        ) {
            self.config = self.context.state.config();
        }
        if self.poll == Poll::Off
            && self.config.usage.poll
            && matches!(event, Event::Control(_) | Event::Hook { .. })
        {
            self.poll = Poll::At(self.started.elapsed() + FIRST_POLL);
        }
        if let Event::Judged { standing, .. } = &event {
            self.standing.clone_from(standing);
        }
        self.consequences.push_back(event);
        while let Some(event) = self.consequences.pop_front() {
            let (status, transcript_size) = self.look_at_claude();
            let world = World {
                now: self.started.elapsed(),
                clock: Timestamp::now(),
                config: &self.config,
                status,
                transcript_size,
            };
            for action in self.machine.step(event, &world) {
                self.carry_out(action);
            }
        }
        self.retitle();
        // Others can do without the record. Claude must not be disturbed for it.
        let _ = self.server.publish(&self.record());
    }

    fn look_at_claude(&mut self) -> (Status, u64) {
        let pid = self.run.claude_pid.or(self.run.child.as_ref().map(Child::pid));
        let session = pid.and_then(|pid| Session::of(&self.context.dir(&self.account), pid));
        self.run.folder = session.as_ref().and_then(|it| it.cwd.clone());
        // With its conversation sent to the background, Claude shows a list of agents and no prompt.
        let status =
            session.map(|it| if it.parked_job_id.is_some() { Status::Waiting } else { it.status });
        let size = self.machine.conversation().and_then(|it| it.transcript.metadata().ok());
        (status.unwrap_or_default(), size.map_or(0, |file| file.len()))
    }

    fn record(&self) -> LauncherRecord {
        let auto = self.machine.auto_mark(&self.config);
        LauncherRecord {
            pid: std::process::id(),
            account: self.account.id.clone(),
            dir: self.context.dir(&self.account),
            cwd: self.run.folder.clone().or_else(|| self.context.cwd.clone()),
            added_dirs: self.context.added_dirs(),
            claude_pid: self.run.claude_pid,
            conversation: self.machine.conversation().map(|it| it.id.clone()),
            doing: self.machine.doing().map(str::to_owned),
            auto: auto.map(|mark| words::mark(mark, Timestamp::now())),
            handoff: self.machine.handoff_mark(&self.config),
            report: self.machine.report().clone(),
        }
    }

    fn poll_usage(&mut self) {
        self.poll = Poll::Running;
        let (context, sender) = (Arc::clone(&self.context), self.sender.clone());
        std::thread::spawn(move || {
            jobs::prune_conversations(&context.state);
            let next = poll::poll_due(&context.state, &context.env, Timestamp::now());
            drop(sender.send(Message::Polled(next)));
        });
    }

    /// Runs `work` on a thread, and gives the machine the event that it ends in.
    fn job(&self, work: impl FnOnce(&LaunchContext) -> Option<Event> + Send + 'static) {
        let (context, sender, run) =
            (Arc::clone(&self.context), self.sender.clone(), self.run.number);
        std::thread::spawn(move || {
            if let Some(event) = work(&context) {
                drop(sender.send(Message::Job { run, event }));
            }
        });
    }

    /// Runs a write on a thread, out of the way of a start. A failure is logged.
    fn chore<E: std::fmt::Display>(
        &mut self,
        work: impl FnOnce(&LaunchContext) -> Result<(), E> + Send + 'static,
    ) {
        let context = Arc::clone(&self.context);
        self.chores.retain(|chore| !chore.is_finished());
        self.chores.push(std::thread::spawn(move || {
            if let Err(error) = work(&context) {
                context.state.log(Timestamp::now(), &error.to_string());
            }
        }));
    }
}
