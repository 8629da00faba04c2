//! The pipes host: what stands between the machine and `claude -p`, the Agent SDKs and editors.
//!
//! Claude always writes `stream-json` to us, and [`relay`] decides what the client gets of it.

mod checkpoints;
mod claude;
mod leaving;
mod relay;
mod session_end;
mod slash;
mod spare;
mod spending;
mod streams;
mod turns;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use camino::Utf8PathBuf;
use serde_json::Value;
use switch_claude::args::{Args, Piped};
use switch_claude::claude_mod::{FromMod, Wakeup};
use switch_claude::state_file::StateFile;
use switch_claude::stream::{Renderer, lines};
use switch_machine::{
    Abilities, Activity, Command, JobId, Move, Notice, Observation, Obstacle, Refusal, RequestId,
    Start,
};
use switch_protocol::{LauncherRecord, Link, Origin, Reply, Request, Route, words};
use switch_terminal::Exit;
use switch_terminal::piped::{self, Signal};

use self::claude::PipedClaude;
use self::relay::{Caps, Ending, Gate, Relay};
use self::slash::Slash;
use self::streams::{Batch, Permit, Writer};
use self::turns::Ledger;
use crate::Error;
use crate::host::Host;
use crate::jobs::leaving::Leaving;
use crate::jobs::limit;

type Services = crate::host::Services<Event>;

/// Beyond this many waiting bytes the client is not read. Its answers may be behind a few images.
const LONGEST_BACKLOG: usize = 32 << 20;

/// How long a client that does not read can keep us after it has sent a signal.
const LAST_WRITES_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) enum Event {
    /// The client's lines, or their end.
    Client(Option<Batch>),
    /// Claude's lines, or their end.
    Claude(Option<Batch>),
    Exited(Exit),
    /// Nothing more will be written to the client.
    Written,
    Signal(Signal),
    /// What `/switch` has to say.
    Said(String),
}

/// Whether the machine has the client's input.
#[derive(Clone, Copy, PartialEq)]
enum InputHold {
    Free,
    /// It is kept back, and the machine is told so once no request is open.
    Asked,
    Held,
}

/// What the host is told of the run.
pub(crate) struct Run {
    pub(crate) kind: Piped,
    /// The user has named the account.
    pub(crate) is_named: bool,
    /// A budget, a cap or the usage manager may have to stop it.
    pub(crate) has_ceiling: bool,
    /// The config dir that the client takes to be Claude's.
    pub(crate) clients_dir: Utf8PathBuf,
}

pub(crate) struct PipesHost<'a> {
    /// Writes a line to standard error.
    on_line: &'a mut dyn FnMut(&str),
    claude: PipedClaude,
    ledger: Ledger,
    relay: Relay,
    client: Client,
    is_named: bool,
    has_ceiling: bool,
    /// The models that the conversation's subagents have asked.
    agents_models: BTreeSet<String>,
    /// The next round of a self-paced loop: the running Claude's, and one that it has yet to be given.
    wakeup: Option<Wakeup>,
    carried_wakeup: Option<Wakeup>,
    /// Why the usage manager last paused.
    pause_reason: Option<String>,
    hold: InputHold,
    slash: Option<Slash>,
    /// Why the last move that nobody asked for was refused, which is said once.
    refused: String,
    /// We have been told to end, so no other Claude is started.
    signal: Option<Signal>,
    /// The last Claude has not run the user's SessionEnd hooks, and no other is up.
    owes_session_end: bool,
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

/// The settings that a client sends in place of a `--settings`, with what its account needs.
fn with_our_settings(clients: Value, services: &mut Services) -> Value {
    let Some(context) = services.context.passing(&clients) else { return clients };
    services.context = context.into();
    services.context.clients_settings(&services.account, services.context.args.resumes())
}

impl Host for PipesHost<'_> {
    type Event = Event;

    fn on_event(&mut self, event: Event, services: &mut Services) {
        match event {
            Event::Client(Some(Batch { bytes, permit })) => {
                lines::split(bytes).into_iter().for_each(|line| self.relay.hear_client(line));
                if services.context.args.awaits_settings() {
                    self.relay.amend_settings(|clients| with_our_settings(clients, services));
                }
                if !self.is_named {
                    self.relay.refuse_claims(|claim| spare::objection(claim, services));
                }
                self.client.permit = Some(permit);
            }
            Event::Client(None) => self.client.has_ended = true,
            Event::Claude(Some(Batch { bytes, permit })) => {
                let may_move = self.may_move(services);
                for line in lines::split(bytes) {
                    self.relay.hear_claude(line, may_move);
                }
                self.write_to_client(Some(permit));
            }
            Event::Claude(None) => self.on_output_ended(services),
            Event::Exited(exit) => self.on_exit(exit, services),
            Event::Signal(signal) => self.on_signal(signal, services),
            Event::Said(text) => self.on_said(text),
            Event::Written => {}
        }
    }

    fn objection(&mut self, origin: Origin, request: &Request) -> Option<&'static str> {
        if let Request::Hook { .. } | Request::Link { .. } = request {
            let child = self.claude.pid();
            let is_ours = self.claude.checkpoints.is_our_claude(origin.claude_pid, child);
            return (!is_ours).then_some(words::ANOTHER_CLAUDE);
        }
        let is_our_slash =
            self.slash.is_some() && origin.attended && origin.claude_pid == std::process::id();
        (!is_our_slash).then_some(words::DRIVEN_BY_A_PROGRAM)
    }

    fn on_request(&mut self, id: RequestId, request: Request, services: &mut Services) {
        match request {
            Request::Hook { input, blocked: false, .. } => self.hear_hook(id, &input, services),
            _ => services.reply(id, Reply::Done),
        }
    }

    fn on_link(&mut self, pid: u32, link: Link, services: &mut Services) {
        self.claude.checkpoints.on_link(pid, link);
        self.wake_again(services);
    }

    fn on_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        self.hear_mod(message, services);
    }

    fn catch_up(&mut self, services: &mut Services) {
        while !services.has_observations() && !services.has_ended() && self.advance(services) {}
        self.write_to_client(None);
    }

    fn wake_at(&self, _: Duration) -> Option<Duration> {
        self.ledger.wake_at()
    }

    fn carry_out(&mut self, command: Command, services: &mut Services) {
        match command {
            Command::HoldInput => self.hold = InputHold::Asked,
            Command::ReleaseInput => self.hold = InputHold::Free,
            Command::Stop(_) => {
                self.relay.leave();
                if self.claude.input.is_some()
                    && services.context.has_permission_hook(&services.account)
                {
                    self.relay.ask_for_rules();
                } else {
                    self.claude.stop();
                }
            }
            Command::Kill => self.claude.kill(),
            Command::FindLimit { job, .. } => self.find_limit(job, services),
            Command::Proceed(id) => self.proceed(id, services),
            Command::EndTurn(id) => self.stop(id, services),
            // This host has no ability for the rest, and refuses sign-ins.
            _ => {}
        }
    }

    fn start(&mut self, start: Box<Start>, services: &mut Services) {
        self.start_next(start, services);
    }

    fn leaving(&mut self, services: &mut Services) -> Box<dyn Leaving + Send> {
        Box::new(self.describe_leaving(services))
    }

    fn announce(&mut self, planned: &Move, waiting_for: Option<Obstacle>, _: &Services) -> String {
        let text = words::with_warning(words::switching(planned, waiting_for, false), planned);
        if let Some(slash) = &mut self.slash {
            slash.on_announced(&text);
        }
        text
    }

    fn show(&mut self, notice: &Notice, _: &str, services: &mut Services) {
        if let Notice::Paused { reason, .. } = notice {
            self.pause_reason = Some(reason.clone());
            self.explain_stop(services);
        }
        if let Notice::SwitchRefused { refusal, unattended: true } = notice
            && let Refusal::Host(why) | Refusal::CannotLeave(why) = refusal
            && *why != self.refused
        {
            (self.on_line)(why);
            self.refused.clone_from(why);
        }
    }

    fn activity(&self) -> Activity {
        // A Claude whose input has been closed is about to exit, and not worth moving.
        let is_ending = self.claude.input.is_none() && !self.relay.is_withholding();
        if self.claude.start.is_some() {
            Activity::Starting
        } else if self.relay.is_asking() {
            Activity::Asking
        } else if self.ledger.is_in_turn() || is_ending || self.relay.tasks().subagents > 0 {
            Activity::Busy
        } else if self.relay.tasks().commands > 0 {
            Activity::RunningCommand
        } else {
            Activity::Idle
        }
    }

    fn abilities(&self, _: &Services) -> Abilities {
        Abilities::PIPES
    }

    fn sets_fast_mode(&self) -> bool {
        self.relay.sets_fast_mode()
    }

    fn model(&self) -> Option<&str> {
        self.relay.model()
    }

    fn conversation_id(&self) -> Option<&str> {
        self.claude.meter.conversation()
    }

    fn agents_models(&self) -> Vec<String> {
        self.agents_models.iter().cloned().collect()
    }

    fn hears_each_cost(&self, services: &Services) -> bool {
        self.is_mod_allowed(services)
    }

    fn late_budget_stop(&self, services: &Services) -> Option<&'static str> {
        (!self.expects_mod(services)).then_some(words::pipes::BUDGET_STOPS_LATE)
    }

    fn describe(&self, record: &mut LauncherRecord) {
        record.claude_pid = self.claude.pid();
        record.conversation = self.relay.session().map(str::to_owned);
        record.report.session_id = record.conversation.clone().unwrap_or_default();
        record.report.model = self.model().map(str::to_owned);
        record.route = Route::Pipes;
    }

    /// Writes what is left, and ends as Claude did.
    fn finish(
        mut self,
        outcome: Result<i32, Error>,
        services: &mut Services,
        mut next_event: impl FnMut(Duration) -> Option<Event>,
    ) -> Result<i32, Error> {
        // A turn that was being carried on has then ended at the signal, not at its limit.
        if self.signal.is_none() || self.relay.is_withholding() {
            self.relay.give_up();
        }
        self.write_to_client(None);
        let last = self.client.renderer.take().map(Renderer::finish);
        self.client.output.send(last.unwrap_or_default(), None);
        if self.owes_session_end {
            self.end_session(services);
        }
        let Client { output, is_deaf, .. } = self.client;
        drop(output);
        while !is_deaf.load(Ordering::Relaxed) {
            let timeout = if self.signal.is_some() { LAST_WRITES_TIMEOUT } else { Duration::MAX };
            match next_event(timeout) {
                Some(Event::Signal(signal)) => self.signal = Some(signal),
                Some(_) => {}
                None => break,
            }
        }
        let code = outcome?;
        if let Some(exit) = self.claude.exit {
            piped::end_like(exit);
        }
        // A Claude that was only started again, and given nothing, exits with 0.
        Ok(if code == 0 && self.relay.ends_in_failure() { 1 } else { code })
    }
}

impl<'a> PipesHost<'a> {
    /// Takes over the standard streams, and starts the first Claude with `command` and `first_args`.
    pub(crate) fn open(
        Run { kind, is_named, has_ceiling, clients_dir }: Run,
        mut command: std::process::Command,
        first_args: Args,
        on_line: &'a mut dyn FnMut(&str),
        services: &mut Services,
    ) -> Result<Self, Error> {
        let (signals, written, lines) = (services.events(), services.events(), services.events());
        piped::catch_signals(move |signal| _ = signals(Event::Signal(signal)))?;
        let (args, is_deaf) = (&services.context.args, Arc::new(AtomicBool::new(false)));
        let deafness = Arc::clone(&is_deaf);
        let output = Writer::new(piped::standard_output(), move || {
            deafness.store(true, Ordering::Relaxed);
            written(Event::Written);
        });
        let caps = Caps {
            turns: args.max_turns().map(|it| it.to_string()),
            budget: args.max_budget().map(|it| it.to_string()),
        };
        let has_prompt = kind == Piped::Prompt;
        let renderer = Renderer::of(args, |name| {
            let Services { context, account, .. } = &*services;
            let saved = || StateFile::of(&account.config_dir, context.state.home()).get(&[name]);
            let by_policy = context.sources(account).policy().get(name).cloned();
            let set = by_policy.or_else(|| context.settings_on(account).get(name).cloned());
            set.or_else(|| saved().ok()?)
        });
        let mut host = Self {
            on_line,
            claude: PipedClaude::default(),
            ledger: Ledger::new(args, has_prompt),
            relay: Relay::new(has_prompt, caps, clients_dir),
            is_named,
            has_ceiling,
            agents_models: BTreeSet::new(),
            wakeup: None,
            carried_wakeup: None,
            pause_reason: None,
            client: Client { output, renderer, is_deaf, has_ended: has_prompt, permit: None },
            hold: InputHold::Free,
            slash: None,
            refused: String::new(),
            signal: None,
            owes_session_end: false,
        };
        // A prompt's hook runs before the stream has named the model, which may be the one that is spent.
        if !args.resumes() {
            host.relay.expect_model(host.starting_model(services));
        }
        command.args(host.with_mod(first_args, services).streaming().words());
        host.spawn(command, !has_prompt, services)?;
        if !has_prompt {
            streams::read(piped::standard_input(), move |batch| lines(Event::Client(batch)));
        }
        services.observe(Observation::Ready { has_messages: false });
        Ok(host)
    }

    /// The stream has named the limit already.
    fn find_limit(&mut self, job: JobId, services: &mut Services) {
        let limit = match self.relay.ending().clone() {
            Ending::AtLimit(limit) if services.outlook.login_is_overridden => Some(limit.kind),
            Ending::AtLimit(limit) => {
                Some(limit::record(&services.context.state, &services.account.id, limit))
            }
            _ => None,
        };
        services.observe(Observation::LimitFound { job, limit });
        if !self.relay.is_withholding() {
            services.observe(Observation::TurnGivenUp);
        }
    }

    fn write_to_claude(&mut self, services: &Services) {
        self.relay.pump(match self.hold {
            InputHold::Held => Gate::Shut,
            InputHold::Asked => Gate::Requests,
            InputHold::Free if self.slash.is_some() || services.outlook.is_deciding => {
                Gate::Requests
            }
            InputHold::Free => Gate::Open,
        });
        let backlog = self.relay.backlog();
        let permit = self.client.permit.take_if(|_| backlog < LONGEST_BACKLOG);
        let bytes = std::mem::take(&mut self.relay.to_claude);
        if let Some(input) = &self.claude.input {
            input.send(bytes, permit);
        }
        let is_answering = self.slash.is_some() || !self.relay.events.is_empty();
        if self.client.has_ended && backlog == 0 && self.hold == InputHold::Free && !is_answering {
            if !std::mem::replace(&mut self.claude.is_ending, true) {
                self.expect_exit(services);
            }
            self.claude.input = None;
        }
    }

    fn write_to_client(&mut self, permit: Option<Permit>) {
        let mut bytes = std::mem::take(&mut self.relay.to_client);
        if let Some(renderer) = &mut self.client.renderer {
            for line in lines::split(std::mem::take(&mut bytes)) {
                lines::append(&mut bytes, renderer.take(line));
            }
        }
        self.client.output.send(bytes, permit);
    }
}
