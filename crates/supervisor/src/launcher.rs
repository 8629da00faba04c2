//! The launcher's only loop: it tells the machine what the host has seen, and has its commands
//! carried out.
//!
//! It sleeps on one channel. The host, the socket, the mod and our own jobs each send to it from
//! other threads, so nothing here waits for long, and an idle launcher wakes only to poll for usage.

mod budget;
mod calls;
mod commands;
mod terms;

use std::collections::BTreeSet;
use std::io;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use switch_claude::claude_mod::FromMod;
use switch_claude::session::Session;
use switch_machine::{AutoStatus, Machine, Notice, Observation, Snapshot, Terms};
use switch_protocol::{Call, LauncherRecord, Reply, Server, words};
use switch_registry::{Account, Config};
use switch_select::choose::{Choice, Rule};
use switch_types::AccountId;

use crate::Error;
use crate::context::LaunchContext;
use crate::context::folder::OwnFolder;
use crate::host::{Host, Message, News, Outlook, Services};
use crate::jobs::ledger::Journal;
use crate::jobs::poll::Poll;
use crate::jobs::{evaluate, notices};

/// A launcher whose host has yet to start Claude.
pub(crate) struct Preparing<E> {
    pub(crate) services: Services<E>,
    machine: Machine,
    server: Option<Server>,
    messages: mpsc::Receiver<Message<E>>,
}

impl<E: Send + 'static> Preparing<E> {
    pub(crate) fn new(
        context: LaunchContext,
        config: Config,
        account: Account,
        login_is_overridden: bool,
    ) -> Self {
        let (sender, messages) = mpsc::channel();
        let machine = Machine::new(account.id.clone(), login_is_overridden);
        let mut services = Services::new(context, config, account, sender);
        services.outlook.login_is_overridden = login_is_overridden;
        Self { services, machine, server: None, messages }
    }

    /// Opens the socket, through which hooks and commands reach the launcher.
    pub(crate) fn listen(&mut self) -> io::Result<()> {
        let calls = self.services.sender();
        let on_call = move |call| drop(calls.send(Message::Call(call)));
        self.server = Some(Server::start(&self.services.context.state, on_call)?);
        Ok(())
    }

    /// Keeps the usage manager off for this conversation, whatever the config says.
    pub(crate) fn leave_unmanaged(&mut self) {
        self.machine.leave_unmanaged();
    }

    /// Takes note of how the account was chosen, and of the conversation that the run goes on with.
    pub(crate) fn note_start(&mut self, choice: &Choice) {
        let Services { context, spending, .. } = &mut self.services;
        if let Some(id) =
            choice.conversation.as_deref().filter(|_| context.args.has("--fork-session"))
        {
            spending.fork_from(id, &context.state);
        }
        if matches!(choice.rule, Rule::Named | Rule::Exported | Rule::Bound(_)) {
            self.note_chosen_account();
        }
        choice.conversation.iter().for_each(|id| self.take_up_fallback(id));
    }

    /// The user has named the account or bound the folder to it, and so accepts what it bills.
    pub(crate) fn note_chosen_account(&mut self) {
        self.services.is_on_chosen_account = true;
        if self.services.account.billed {
            self.services.observe(Observation::ChosenOverThreshold);
        }
    }

    /// The user has chosen the account, `by_name` or by leaving the choice to us.
    pub(crate) fn note_choice(&mut self, by_name: bool) {
        commands::note_choice(&mut self.services, by_name);
    }

    /// Supervises the Claude that `host` has started, to the end of the run.
    pub(crate) fn run(
        self,
        host: impl Host<Event = E>,
        on_notice: &mut dyn FnMut(&Notice),
    ) -> Result<i32, Error> {
        let Self { mut services, machine, server, messages } = self;
        services.observe(Observation::Tick);
        let launcher = Launcher {
            host,
            services,
            machine,
            server,
            on_notice,
            wake_at: None,
            target: None,
            poll: Poll::NEW,
            journal: Journal::default(),
            statuslines: Vec::new(),
            folder: OwnFolder::default(),
            copied_from: BTreeSet::new(),
            first_conversation: None,
            stored_terms: None,
        };
        launcher.run(&messages)
    }
}

struct Launcher<'a, H: Host> {
    host: H,
    services: Services<H::Event>,
    machine: Machine,
    server: Option<Server>,
    on_notice: &'a mut dyn FnMut(&Notice),
    /// When the machine wants a tick.
    wake_at: Option<Duration>,
    /// The account that a wanted move is for.
    target: Option<AccountId>,
    poll: Poll,
    journal: Journal,
    /// The statuslines that wait for the record, with their own news taken in.
    statuslines: Vec<Call>,
    folder: OwnFolder,
    /// Each account whose folders for a conversation have been copied to another, with its id.
    copied_from: BTreeSet<(AccountId, String)>,
    /// The conversation that the running Claude began with.
    first_conversation: Option<String>,
    /// The terms that were last stored, with their conversation.
    stored_terms: Option<(String, Terms)>,
}

impl<H: Host> Launcher<'_, H> {
    fn run(mut self, messages: &mpsc::Receiver<Message<H::Event>>) -> Result<i32, Error> {
        let mut is_news = true;
        loop {
            self.settle(is_news);
            if let Some(outcome) = self.services.take_outcome() {
                return self.finish(outcome, messages);
            }
            let message = self.wait(messages);
            self.host.before_message(&mut self.services);
            // A stream of output changes nothing that others are told, and must cost little.
            is_news = !matches!(message, Some(Message::Host(_)));
            match message {
                Some(message) => self.receive(message),
                None => self.on_time(),
            }
        }
    }

    /// The next message, or none once something is due.
    fn wait(&self, messages: &mpsc::Receiver<Message<H::Event>>) -> Option<Message<H::Event>> {
        let now = self.services.now();
        let times = [self.wake_at, self.poll.wake_at(), self.host.wake_at(now)];
        match times.into_iter().flatten().min() {
            Some(at) => messages.recv_timeout(at.saturating_sub(now)).ok(),
            None => messages.recv().ok(),
        }
    }

    fn on_time(&mut self) {
        let sender = self.services.sender();
        let done = move |next| drop(sender.send(Message::Polled(next)));
        self.poll.run_when_due(&self.services.context, self.services.now(), done);
        self.services.observe(Observation::Tick);
    }

    fn receive(&mut self, message: Message<H::Event>) {
        match message {
            Message::Host(event) => self.host.on_event(event, &mut self.services),
            Message::Call(call) => self.on_call(call),
            Message::About { run, news } if self.services.is_running(run) => match *news {
                News::Observed(result) => {
                    if matches!(result, Observation::Checked { .. }) {
                        self.folder.release();
                    }
                    self.host.on_result(&result, &mut self.services);
                    self.services.observe(result);
                }
                News::Mod(Some(FromMod::ModelFigures { headers })) => {
                    self.services.record_model_figures(&headers);
                }
                News::Mod(message) => self.host.on_mod(message, &mut self.services),
            },
            Message::About { .. } => {}
            Message::Polled(next) => self.poll = Poll::after(next, self.services.now()),
        }
    }

    /// Gives the machine what has been observed and does what it says, until nothing follows.
    fn settle(&mut self, is_news: bool) {
        let mut has_observed = false;
        while !self.services.has_ended() {
            self.host.catch_up(&mut self.services);
            if !self.services.has_observations() {
                break;
            }
            if !has_observed {
                has_observed = true;
                self.services.config = self.services.context.state.config();
                self.poll.follow(&self.services.config, self.services.now());
            }
            while let Some(observation) = self.services.next_observation() {
                self.step(observation);
            }
        }
        if is_news || has_observed {
            self.publish_record();
        }
    }

    fn step(&mut self, observation: Observation) {
        if self.first_conversation.is_none() {
            self.first_conversation = self.host.conversation_id().map(str::to_owned);
        }
        let over_budget = self.update_budget();
        let Services { context, config, account, outlook, .. } = &self.services;
        let may_manage = config.auto.enabled || outlook.status.auto != AutoStatus::Off;
        let snapshot = Snapshot {
            now: self.services.now(),
            clock: Timestamp::now(),
            config,
            activity: self.host.activity(),
            abilities: self.host.abilities(&self.services),
            spent: may_manage && self.services.is_spent_for(self.host.model()),
            capped: may_manage && evaluate::is_capped(&context.state, account),
            billed: account.billed,
            over_budget,
            has_ceiling: self.services.spending.budget().is_some()
                || (may_manage && account.auto.cap.is_some()),
        };
        let output = self.machine.observe(observation, &snapshot);
        self.wake_at = output.wake_at;
        self.services.outlook = Outlook {
            status: self.machine.status(&snapshot),
            login_is_overridden: self.machine.login_is_overridden(),
            is_deciding: self.machine.is_deciding(),
            will_carry_on: self.machine.will_carry_on(),
        };
        self.store_terms();
        let conversation =
            if output.notices.is_empty() { None } else { self.record().conversation };
        let Services { context, account, outlook, .. } = &self.services;
        let place = (&account.id, conversation.as_deref());
        self.journal.follow(&context.state, place, &output.notices, outlook.status);
        // A move that has just been called off is still named.
        if self.machine.wanted_target().is_some() {
            self.follow_target();
        }
        for notice in &output.notices {
            self.publish_notice(notice);
        }
        self.follow_target();
        for command in output.commands {
            self.carry_out(command);
        }
    }

    fn follow_target(&mut self) {
        let wanted = self.machine.wanted_target();
        if wanted != self.target.as_ref() {
            self.target = wanted.cloned();
            let name = |id| Some(self.services.context.registry().get(id)?.name.clone());
            self.services.switch_to = wanted.and_then(name);
        }
    }

    fn publish_notice(&mut self, notice: &Notice) {
        (self.on_notice)(notice);
        let home = self.services.context.state.home();
        let line = words::notice(notice, self.services.switch_to.as_ref(), home);
        self.services.log(&line);
        // The log has the rule's whole reason.
        let Services { context, account, .. } = &self.services;
        let line = match notice {
            Notice::Paused { until, .. } if evaluate::is_capped(&context.state, account) => {
                words::paused_at_cap(&account.name, *until, Timestamp::now())
            }
            Notice::Paused { until, .. } => words::paused(*until, Timestamp::now()),
            _ => line,
        };
        notices::publish(&self.services.context, notice, &line);
        if words::is_alert(notice) {
            self.services.notify(&line);
        }
        self.host.show(notice, &line, &mut self.services);
    }

    fn record(&self) -> LauncherRecord {
        let Services { context, account, outlook, .. } = &self.services;
        let mut record = LauncherRecord {
            pid: std::process::id(),
            account: account.id.clone(),
            dir: context.dir(account),
            cwd: context.cwd.clone(),
            added_dirs: context.added_dirs(),
            pane: None,
            job: None,
            claude_pid: None,
            conversation: None,
            status: outlook.status,
            switch_to: self.services.switch_to.clone(),
            route: Default::default(),
            report: Default::default(),
            budget: self.services.spending.budget().copied(),
            fallback_model: self.machine.fallback_model().map(str::to_owned),
        };
        self.host.describe(&mut record);
        record
    }

    fn publish_record(&mut self) {
        let record = self.record();
        let claude = record.claude_pid.filter(|_| !self.services.context.is_piped);
        if let Some(folder) = claude.and_then(|pid| Session::of(&record.dir, pid)?.cwd) {
            self.folder.follow(&folder);
        }
        for statusline in self.statuslines.drain(..) {
            statusline.reply(Reply::Record(Box::new(record.clone())));
        }
        if let Some(server) = &mut self.server {
            // Others can do without the record. Claude must not be disturbed for it.
            let _ = server.publish(&record);
        }
    }

    fn finish(
        mut self,
        outcome: Result<i32, Error>,
        messages: &mpsc::Receiver<Message<H::Event>>,
    ) -> Result<i32, Error> {
        if let Some(line) = self.journal.finish(&self.services.context.state) {
            self.services.log(line);
        }
        self.services.await_writes();
        drop(self.server);
        let next_event = |timeout: Duration| {
            let started = Instant::now();
            loop {
                let left = timeout.saturating_sub(started.elapsed());
                if let Message::Host(event) = messages.recv_timeout(left).ok()? {
                    return Some(event);
                }
            }
        };
        self.host.finish(outcome, &mut self.services, next_event)
    }
}
