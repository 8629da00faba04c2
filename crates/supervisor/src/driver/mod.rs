//! The terminal host: the loop that tells the machine what Claude does, and carries out its commands.
//!
//! It sleeps on one channel. The terminal, the socket, the mod and our own jobs each send to it from
//! other threads, so nothing here waits for long, and an idle launcher wakes only to poll for usage.

mod briefs;
mod calls;
mod carried;
mod claude;
mod commands;
mod conversation;
mod hooks;
mod input;
mod kept;
mod keys;
mod menu;
mod module;
mod note;
mod notices;
mod picker;
mod preflight;
mod starting;
mod typed;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use switch_claude::Claude;
use switch_claude::module::FromMod;
use switch_machine::{Machine, Notice, Observation, RequestId, Snapshot, Status};
use switch_protocol::{Call, LauncherRecord, Server};
use switch_registry::{Account, Config, Registry, StateDir};
use switch_select::choose::Rule;
use switch_select::environment::Environment;
use switch_terminal::{Event, Hosting, Terminal};

use self::carried::Carried;
use self::claude::RunningClaude;
use self::kept::KeptCommands;
use self::keys::Keyboard;
use crate::Error;
use crate::context::LaunchContext;
use crate::host::jobs;
use crate::host::poll::Poll;

enum Message {
    Terminal(Event),
    /// The keyboard has keys to report.
    Keys,
    /// A kept command has printed something, or has ended.
    Kept,
    Call(Call),
    /// What the mod of the Claude `run` says, or that it has gone.
    Mod {
        run: u64,
        message: Option<FromMod>,
    },
    /// The result of a job, which is of no use once the Claude `run` is gone.
    Job {
        run: u64,
        result: Box<Observation>,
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

pub(crate) struct Driver<'a> {
    context: Arc<LaunchContext>,
    machine: Machine,
    status: Status,
    terminal: Terminal,
    keyboard: Keyboard,
    server: Server,
    sender: mpsc::Sender<Message>,
    on_notice: &'a mut dyn FnMut(&Notice),
    started: Instant,
    config: Config,
    account: Account,
    claude: RunningClaude,
    carried: Carried,
    kept: KeptCommands,
    /// What the machine has yet to be told, in order.
    observations: VecDeque<Observation>,
    /// When the machine wants a tick.
    wake_at: Option<Duration>,
    /// The calls that wait for the machine's answer.
    calls: HashMap<RequestId, Call>,
    last_request: u64,
    poll: Poll,
    /// Writes that must be over before we exit.
    background_writes: Vec<JoinHandle<()>>,
    outcome: Option<Result<i32, Error>>,
}

impl<'a> Driver<'a> {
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
        on_notice: &'a mut dyn FnMut(&Notice),
    ) -> Result<i32, Error> {
        let Listening { server, sender, messages } = listening;
        let (started, events) = (Instant::now(), sender.clone());
        let keyboard = Keyboard::new(started);
        let keys = keyboard.recorder();
        let hosting = if config.launcher.pty { Hosting::Pty } else { Hosting::Inherit };
        let terminal = Terminal::open(hosting, move |event| match event {
            Event::Key(key) => {
                if keys.record(key) {
                    drop(events.send(Message::Keys));
                }
            }
            event => drop(events.send(Message::Terminal(event))),
        })?;
        let kept = sender.clone();
        let mut driver = Self {
            context: Arc::new(context),
            machine: Machine::new(
                opening.account.id.clone(),
                opening.environment.overrides_login(),
            ),
            status: Status::default(),
            terminal,
            keyboard,
            server,
            sender,
            on_notice,
            started,
            config,
            account: opening.account.clone(),
            claude: RunningClaude::default(),
            carried: Carried::default(),
            kept: KeptCommands::new(move || drop(kept.send(Message::Kept))),
            observations: VecDeque::from([Observation::Tick]),
            wake_at: None,
            calls: HashMap::new(),
            last_request: 0,
            poll: Poll::NEW,
            background_writes: Vec::new(),
            outcome: None,
        };
        driver.open(opening)?;
        loop {
            driver.settle();
            if let Some(outcome) = driver.outcome.take() {
                driver.background_writes.drain(..).for_each(|write| drop(write.join()));
                return outcome;
            }
            let message = driver.wait(&messages);
            // Claude had these keys before whatever it is about to tell us of.
            driver.take_keys();
            match message {
                Some(message) => driver.receive(message),
                None => driver.on_time(),
            }
        }
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    /// The next message, or none once something is due. What has already happened comes first.
    fn wait(&self, messages: &mpsc::Receiver<Message>) -> Option<Message> {
        let poll_at = self.poll.wake_at();
        match [self.wake_at, poll_at, self.claude.wake_at(self.now())].into_iter().flatten().min() {
            Some(at) => messages.recv_timeout(at.saturating_sub(self.now())).ok(),
            None => messages.recv().ok(),
        }
    }

    fn on_time(&mut self) {
        let (now, sender) = (self.now(), self.sender.clone());
        self.poll
            .run_when_due(&self.context, now, move |next| drop(sender.send(Message::Polled(next))));
        self.terminate_when_due();
        self.observe(Observation::Tick);
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Terminal(Event::KeyHeld) => self.on_key_held(),
            Message::Terminal(Event::Closed(_)) => self.observe(Observation::Closed),
            Message::Terminal(Event::Exited(exit)) => self.on_exit(exit),
            Message::Call(call) => self.on_call(call),
            Message::Mod { run, message } if run == self.claude.number => self.on_mod(message),
            Message::Job { run, result } if run == self.claude.number => self.on_result(*result),
            Message::Polled(next) => self.poll = Poll::after(next, self.now()),
            Message::Terminal(_)
            | Message::Keys
            | Message::Kept
            | Message::Mod { .. }
            | Message::Job { .. } => {}
        }
    }

    fn observe(&mut self, observation: Observation) {
        self.observations.push_back(observation);
    }

    /// Gives the machine what has been observed and does what it says, until nothing follows.
    fn settle(&mut self) {
        self.config = self.context.state.config();
        self.poll.follow(&self.config, self.started.elapsed());
        self.claude.look(&self.context.dir(&self.account));
        self.update_kept_commands();
        self.tend_input();
        while let Some(observation) = self.observations.pop_front() {
            let snapshot = Snapshot {
                now: self.now(),
                clock: Timestamp::now(),
                config: &self.config,
                activity: self.claude.activity(),
                abilities: self.abilities(),
                spent: self.may_manage() && self.is_spent(),
            };
            let output = self.machine.observe(observation, &snapshot);
            (self.status, self.wake_at) = (self.machine.status(&snapshot), output.wake_at);
            output.notices.iter().for_each(|notice| self.make_known(notice));
            output.commands.into_iter().for_each(|command| self.carry_out(command));
        }
        self.answer_waiting_calls();
        self.retitle();
        // Others can do without the record. Claude must not be disturbed for it.
        let _ = self.server.publish(&self.record());
    }

    /// Whether the usage manager is on here, or is about to be.
    fn may_manage(&self) -> bool {
        self.config.auto.enabled || self.status.auto != switch_machine::AutoStatus::Off
    }

    fn is_spent(&self) -> bool {
        jobs::is_spent(&self.context.state, &self.account.id, self.claude.conversation.model())
    }

    fn record(&self) -> LauncherRecord {
        LauncherRecord {
            pid: std::process::id(),
            account: self.account.id.clone(),
            dir: self.context.dir(&self.account),
            cwd: self.claude.folder().or_else(|| self.context.cwd.clone()),
            added_dirs: self.context.added_dirs(),
            pane: self.context.env.text(switch_types::vars::TMUX_PANE).map(str::to_owned),
            claude_pid: self.claude.pid,
            conversation: self.claude.conversation.current().map(|it| it.id.clone()),
            status: self.status,
            route: self.claude.module.route(self.now()),
            report: self.claude.conversation.report().clone(),
        }
    }

    /// Runs `work` on a thread, and gives the machine the result that it ends in.
    fn job(&self, work: impl FnOnce(&LaunchContext) -> Option<Observation> + Send + 'static) {
        let (context, sender) = (Arc::clone(&self.context), self.sender.clone());
        let run = self.claude.number;
        std::thread::spawn(move || {
            if let Some(result) = work(&context) {
                drop(sender.send(Message::Job { run, result: Box::new(result) }));
            }
        });
    }

    /// Runs a write on a thread, out of the way of a start. A failure is logged.
    fn background_write<E: std::fmt::Display>(
        &mut self,
        work: impl FnOnce(&LaunchContext) -> Result<(), E> + Send + 'static,
    ) {
        let context = Arc::clone(&self.context);
        self.background_writes.retain(|write| !write.is_finished());
        self.background_writes.push(std::thread::spawn(move || {
            if let Err(error) = work(&context) {
                context.state.log(Timestamp::now(), &error.to_string());
            }
        }));
    }
}
