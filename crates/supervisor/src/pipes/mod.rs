//! The pipes host: what stands between the machine and `claude -p`, the Agent SDKs and editors.
//!
//! Claude always writes `stream-json` to us, and [`relay`] decides what the client gets of it. This
//! loop sleeps on one channel, which the streams, the socket, signals and jobs send to.

mod calls;
mod claude;
mod commands;
mod leaving;
mod relay;
mod restrictions;
mod streams;
mod turns;

use std::collections::{HashMap, VecDeque};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use switch_claude::args::Piped;
use switch_claude::stream::Renderer;
use switch_machine::{
    Abilities, Inability, InputAccess, Machine, Notice, Observation, Order, RequestId, Snapshot,
    Status,
};
use switch_protocol::{Call, LauncherRecord, Report, Route, Server};
use switch_registry::{Account, Config};
use switch_terminal::Exit;
use switch_terminal::piped::{self, Signal};

use self::calls::Slash;
use self::claude::RunningClaude;
use self::relay::{Caps, Gate, Relay};
use self::streams::{Batch, Permit, Writer};
use self::turns::Conversation;
use crate::Error;
use crate::context::LaunchContext;
use crate::host::poll::Poll;
use crate::host::{jobs, notices};

const ABILITIES: Abilities = Abilities {
    // A client keeps its own drafts.
    input: InputAccess::Watch,
    cannot_submit: Some(Inability::Piped),
    holds_requests: false,
    keeps_commands: false,
};

/// Beyond this many waiting bytes the client is not read. Its answers may be behind a few images.
const LONGEST_BACKLOG: usize = 32 << 20;

/// How long a client that does not read can keep us after it has sent a signal.
const LAST_WRITES: Duration = Duration::from_secs(2);

enum Message {
    /// The client's lines, or their end.
    Client(Option<Batch>),
    /// Claude's lines, or their end.
    Claude(Option<Batch>),
    Exited(Exit),
    /// Nothing more will be written to the client.
    Written,
    Signal(Signal),
    Call(Call),
    /// What `/switch` has to say.
    Said(String),
    /// The result of a job, which is of no use once the Claude `run` is gone.
    Job {
        run: u64,
        result: Box<Observation>,
    },
    Polled(Option<Timestamp>),
}

/// The first start, as it was chosen.
pub(crate) struct Opening {
    pub(crate) kind: Piped,
    pub(crate) account: Account,
    /// The user named the account, so the usage manager leaves this run alone.
    pub(crate) is_named: bool,
    pub(crate) overrides_login: bool,
    pub(crate) command: Command,
}

/// Whether the machine has the client's input.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    Free,
    /// It is kept back, and the machine is told so once no request is open.
    Asked,
    Held,
}

pub(crate) struct Host<'a> {
    context: Arc<LaunchContext>,
    config: Config,
    machine: Machine,
    status: Status,
    server: Option<Server>,
    sender: mpsc::Sender<Message>,
    on_line: &'a mut dyn FnMut(&str),
    on_notice: &'a mut dyn FnMut(&Notice),
    started: Instant,
    account: Account,
    claude: RunningClaude,
    conversation: Conversation,
    relay: Relay,
    client: Client,
    hold: Hold,
    slash: Option<Slash>,
    /// Why the last move that nobody asked for was refused, which is said once.
    refused: String,
    observations: VecDeque<Observation>,
    wake_at: Option<Duration>,
    calls: HashMap<RequestId, Call>,
    last_request: u64,
    poll: Poll,
    /// The write that must be over before we exit.
    background_write: Option<JoinHandle<()>>,
    /// We have been told to end, so no other Claude is started.
    signal: Option<Signal>,
    outcome: Option<Result<i32, Error>>,
}

struct Client {
    output: Writer,
    renderer: Option<Renderer>,
    /// It has closed our output.
    is_deaf: Arc<AtomicBool>,
    /// It has nothing more to say.
    has_ended: bool,
    /// This keeps its reader from reading on.
    permit: Option<Permit>,
}

impl<'a> Host<'a> {
    pub(crate) fn run(
        context: LaunchContext,
        config: Config,
        opening: Opening,
        on_line: &'a mut dyn FnMut(&str),
        on_notice: &'a mut dyn FnMut(&Notice),
    ) -> Result<i32, Error> {
        let Opening { kind, account, is_named, overrides_login, command } = opening;
        let (sender, messages) = mpsc::channel();
        let (signals, written) = (sender.clone(), sender.clone());
        piped::catch_signals(move |signal| drop(signals.send(Message::Signal(signal))))?;
        let (args, is_deaf) = (&context.args, Arc::new(AtomicBool::new(false)));
        let deafness = Arc::clone(&is_deaf);
        let output = Writer::new(piped::standard_output(), move || {
            deafness.store(true, Ordering::Relaxed);
            drop(written.send(Message::Written));
        });
        let caps = Caps {
            turns: args.max_turns().map(|it| it.to_string()),
            budget: args.max_budget().map(|it| it.to_string()),
        };
        let has_prompt = kind == Piped::Prompt;
        let renderer = Renderer::of(args);
        let mut host = Self {
            config,
            machine: Machine::new(account.id.clone(), overrides_login),
            status: Status::default(),
            server: None,
            sender,
            on_line,
            on_notice,
            started: Instant::now(),
            account,
            claude: RunningClaude::default(),
            conversation: Conversation::new(args, has_prompt),
            relay: Relay::new(has_prompt, caps),
            client: Client { output, renderer, is_deaf, has_ended: has_prompt, permit: None },
            hold: Hold::Free,
            slash: None,
            refused: String::new(),
            observations: VecDeque::from([Observation::Ready { has_messages: false }]),
            wake_at: None,
            calls: HashMap::new(),
            last_request: 0,
            poll: Poll::NEW,
            background_write: None,
            signal: None,
            outcome: None,
            context: Arc::new(context),
        };
        host.spawn(command, !has_prompt)?;
        host.listen(!has_prompt);
        if is_named {
            host.observe(Observation::Ordered { id: RequestId(0), order: Order::Auto(false) });
        }
        loop {
            host.settle();
            if let Some(outcome) = host.outcome.take() {
                return host.finish(outcome, &messages);
            }
            let times = [host.wake_at, host.poll.wake_at(), host.conversation.wake_at()];
            let message = match times.into_iter().flatten().min() {
                Some(at) if at <= host.now() => None,
                Some(at) => messages.recv_timeout(at.saturating_sub(host.now())).ok(),
                None => messages.recv().ok(),
            };
            match message {
                Some(message) => host.receive(message),
                None => host.on_time(),
            }
        }
    }

    /// Without a socket the run cannot be seen or ordered about, but it still rides through limits.
    fn listen(&mut self, to_client: bool) {
        let (lines, calls) = (self.sender.clone(), self.sender.clone());
        if to_client {
            streams::read(piped::standard_input(), move |it| {
                lines.send(Message::Client(it)).is_ok()
            });
        }
        match Server::start(&self.context.state, move |it| drop(calls.send(Message::Call(it)))) {
            Ok(server) => self.server = Some(server),
            Err(cause) => notices::log(&self.context, &self.account, &cause.to_string()),
        }
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn observe(&mut self, observation: Observation) {
        self.observations.push_back(observation);
    }

    fn on_time(&mut self) {
        let (now, sender) = (self.now(), self.sender.clone());
        self.poll
            .run_when_due(&self.context, now, move |it| drop(sender.send(Message::Polled(it))));
        self.observe(Observation::Tick);
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Client(Some(Batch { bytes, permit })) => {
                streams::lines(&bytes).for_each(|line| self.relay.hear_client(line));
                self.client.permit = Some(permit);
            }
            Message::Client(None) => self.client.has_ended = true,
            Message::Claude(Some(Batch { bytes, permit })) => {
                let may_move = self.may_move();
                streams::lines(&bytes).for_each(|line| self.relay.hear_claude(line, may_move));
                self.write_to_client(Some(permit));
            }
            Message::Claude(None) => self.on_output_ended(),
            Message::Exited(exit) => self.on_exit(exit),
            Message::Signal(signal) => self.on_signal(signal),
            Message::Call(call) => self.on_call(call),
            Message::Said(text) => self.on_said(text),
            Message::Job { run, result } if run == self.claude.number => self.observe(*result),
            Message::Polled(next) => self.poll = Poll::after(next, self.now()),
            Message::Job { .. } | Message::Written => {}
        }
    }

    /// Passes lines on, tells the machine and does what it says, until nothing follows.
    fn settle(&mut self) {
        let mut is_news = false;
        while self.outcome.is_none() {
            if let Some(observation) = self.observations.pop_front() {
                if !std::mem::replace(&mut is_news, true) {
                    self.config = self.context.state.config();
                }
                self.step(observation);
            } else if !self.catch_up() {
                break;
            }
        }
        self.write_to_client(None);
        if is_news {
            self.poll.follow(&self.config, self.started.elapsed());
            let record = self.record();
            // Others can do without the record. Claude must not be disturbed for it.
            let _ = self.server.as_mut().map(|server| server.publish(&record));
        }
    }

    fn step(&mut self, observation: Observation) {
        // Otherwise the machine would wait for a figure of the context that never comes.
        self.config.context.enabled = false;
        let (state, model) = (&self.context.state, self.relay.model());
        let snapshot = Snapshot {
            now: self.now(),
            clock: Timestamp::now(),
            config: &self.config,
            activity: self.activity(),
            abilities: ABILITIES,
            spent: self.may_move() && jobs::is_spent(state, &self.account.id, model),
        };
        let output = self.machine.observe(observation, &snapshot);
        (self.status, self.wake_at) = (self.machine.status(&snapshot), output.wake_at);
        output.notices.iter().for_each(|notice| self.make_known(notice));
        output.commands.into_iter().for_each(|command| self.carry_out(command));
    }

    fn gate(&self) -> Gate {
        match self.hold {
            Hold::Held => Gate::Shut,
            Hold::Asked => Gate::Requests,
            Hold::Free if self.slash.is_some() || self.machine.is_deciding() => Gate::Requests,
            Hold::Free => Gate::Open,
        }
    }

    fn write_to_claude(&mut self) {
        let gate = self.gate();
        self.relay.pump(gate);
        let backlog = self.relay.backlog();
        let permit = self.client.permit.take_if(|_| backlog < LONGEST_BACKLOG);
        let bytes = std::mem::take(&mut self.relay.to_claude);
        if let Some(input) = &self.claude.input {
            input.send(bytes, permit);
        }
        let is_answering = self.slash.is_some() || !self.relay.events.is_empty();
        if self.client.has_ended && backlog == 0 && self.hold == Hold::Free && !is_answering {
            self.claude.input = None;
        }
    }

    fn write_to_client(&mut self, permit: Option<Permit>) {
        let mut bytes = std::mem::take(&mut self.relay.to_client);
        if let Some(renderer) = &mut self.client.renderer {
            bytes = Vec::from_iter(streams::lines(&bytes).filter(|it| !renderer.take(it))).concat();
        }
        self.client.output.send(bytes, permit);
    }

    fn record(&self) -> LauncherRecord {
        let conversation = self.relay.session().map(str::to_owned);
        LauncherRecord {
            pid: std::process::id(),
            account: self.account.id.clone(),
            dir: self.context.dir(&self.account),
            cwd: self.context.cwd.clone(),
            added_dirs: self.context.added_dirs(),
            pane: None,
            claude_pid: self.claude.pid(),
            report: Report {
                session_id: conversation.clone().unwrap_or_default(),
                model: self.relay.model().map(str::to_owned),
                ..Report::default()
            },
            conversation,
            status: self.status,
            route: Route::Pipes,
        }
    }

    /// Writes what is left, and ends as Claude did.
    fn finish(
        mut self,
        outcome: Result<i32, Error>,
        messages: &mpsc::Receiver<Message>,
    ) -> Result<i32, Error> {
        // A turn that was being carried on has then ended at the signal, not at its limit.
        if self.signal.is_none() || self.relay.is_withholding() {
            self.relay.give_up();
        }
        self.write_to_client(None);
        let Client { output, renderer, is_deaf, .. } = self.client;
        output.send(renderer.map(Renderer::finish).unwrap_or_default(), None);
        drop((output, self.server));
        while !is_deaf.load(Ordering::Relaxed) {
            let patience = if self.signal.is_some() { LAST_WRITES } else { Duration::MAX };
            match messages.recv_timeout(patience) {
                Ok(Message::Signal(signal)) => self.signal = Some(signal),
                Ok(_) => {}
                Err(_) => break,
            }
        }
        self.background_write.into_iter().for_each(|write| drop(write.join()));
        self.claude.exit.into_iter().for_each(piped::end_like);
        // A Claude that was only started again, and given nothing, exits with 0.
        outcome.map(|code| if code == 0 && self.relay.ends_in_failure() { 1 } else { code })
    }
}
