//! What stands between the launcher's loop and one kind of Claude: in a terminal, on pipes, or in the
//! background.
//!
//! A [`Host`] turns its own events into the machine's observations, and the machine's commands into
//! what Claude understands. It reaches everything else through [`Services`].

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use switch_claude::claude_mod::{FromMod, fable_in};
use switch_claude::statusline::RateLimits;
use switch_machine::{
    Abilities, Activity, Command, Move, Notice, Observation, Obstacle, RequestId, Resume, Start,
    Status,
};
use switch_protocol::{Call, LauncherRecord, Link, Origin, Reply, Request};
use switch_registry::{Account, Config};
use switch_types::AccountName;
use switch_usage::{LastReply, Resend};

use crate::Error;
use crate::context::LaunchContext;
use crate::jobs::leaving::Leaving;
use crate::jobs::notices;
use crate::spending::Spending;

pub(crate) trait Host: Sized {
    /// What the host's own threads tell it.
    type Event: Send + 'static;

    fn on_event(&mut self, event: Self::Event, services: &mut Services<Self::Event>);

    /// Why a request from the Claude `origin` is none of this host's business, if it is not.
    fn objection(&mut self, origin: Origin, request: &Request) -> Option<&'static str>;

    /// Takes in a hook or a statusline's report. It waits until `id` is given a reply.
    fn on_request(&mut self, id: RequestId, _: Request, services: &mut Services<Self::Event>) {
        services.reply(id, Reply::Done);
    }

    /// The mod of the Claude `pid` has connected.
    fn on_link(&mut self, _pid: u32, _: Link, _: &mut Services<Self::Event>) {}

    /// The mod has said something, or has gone.
    fn on_mod(&mut self, _: Option<FromMod>, _: &mut Services<Self::Event>) {}

    /// Reports what has happened before the message that the loop has just been woken for.
    fn before_message(&mut self, _: &mut Services<Self::Event>) {}

    /// Does what is due. It is called again for as long as it has something to report.
    fn catch_up(&mut self, services: &mut Services<Self::Event>);

    /// When it has to catch up, whatever else happens.
    fn wake_at(&self, now: Duration) -> Option<Duration>;

    /// Carries out a command that is about Claude itself.
    fn carry_out(&mut self, command: Command, services: &mut Services<Self::Event>);

    /// Starts the next Claude, on the account of `services`.
    fn start(&mut self, start: Box<Start>, services: &mut Services<Self::Event>);

    /// What the checks before a move need to know.
    fn leaving(&mut self, services: &mut Services<Self::Event>) -> Box<dyn Leaving + Send>;

    /// What to tell whoever asked for a move that has been accepted.
    fn announce(
        &mut self,
        planned: &Move,
        waiting_for: Option<Obstacle>,
        services: &Services<Self::Event>,
    ) -> String;

    /// Shows `notice`, which is `line` in words, as far as this host has a way to.
    fn show(&mut self, notice: &Notice, line: &str, services: &mut Services<Self::Event>);

    /// A job has ended in a result, which the machine is told next.
    fn on_result(&mut self, _: &Observation, _: &mut Services<Self::Event>) {}

    fn activity(&self) -> Activity;

    fn abilities(&self, services: &Services<Self::Event>) -> Abilities;

    /// The model that the conversation uses.
    fn model(&self) -> Option<&str>;

    /// The models that the conversation's subagents are known to have run.
    fn agents_models(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether it would turn fast mode on in the next Claude, whatever the settings files say.
    fn sets_fast_mode(&self) -> bool {
        false
    }

    /// What a move would send again, if that is known.
    fn resend(&self) -> Option<Resend> {
        None
    }

    /// The conversation, if the host knows where its transcript is.
    fn conversation(&self) -> Option<&Resume> {
        None
    }

    /// The id of the conversation, once there is one.
    fn conversation_id(&self) -> Option<&str> {
        self.conversation().map(|it| it.id.as_str())
    }

    /// At which point a budget stops the work, if not before its next request.
    fn late_budget_stop(&self, services: &Services<Self::Event>) -> Option<&'static str> {
        (!self.abilities(services).holds_requests)
            .then_some(switch_protocol::words::BUDGET_STOPS_LATE)
    }

    /// Whether it hears what each step of a turn has cost before the next begins.
    fn hears_each_cost(&self, _: &Services<Self::Event>) -> bool {
        true
    }

    /// Fills in its part of what the launcher says of itself.
    fn describe(&self, record: &mut LauncherRecord);

    /// Ends the run. `next_event` waits for one of the host's events, for at most the time given.
    fn finish(
        self,
        outcome: Result<i32, Error>,
        services: &mut Services<Self::Event>,
        next_event: impl FnMut(Duration) -> Option<Self::Event>,
    ) -> Result<i32, Error>;
}

/// What wakes the loop.
pub(crate) enum Message<E> {
    Host(E),
    Call(Call),
    /// Something that concerns the Claude `run`, and is of no use once that has gone.
    About {
        run: u64,
        news: Box<News>,
    },
    /// When to poll for usage next.
    Polled(Option<Timestamp>),
}

pub(crate) enum News {
    /// The result of a job.
    Observed(Observation),
    Mod(Option<FromMod>),
}

/// Numbers the things that wait for an answer.
#[derive(Debug, Default)]
pub(crate) struct RequestIds(u64);

impl RequestIds {
    pub(crate) fn next(&mut self) -> RequestId {
        self.0 += 1;
        RequestId(self.0)
    }
}

/// What the machine has last said of the conversation.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outlook {
    pub(crate) status: Status,
    /// Something overrides the login, so the account's limits are not this Claude's.
    pub(crate) login_is_overridden: bool,
    /// A move is being made, or the machine is finding out whether to make one.
    pub(crate) is_deciding: bool,
    /// A turn that has failed at a limit is going to be carried on, with no pause first.
    pub(crate) will_carry_on: bool,
}

/// What the loop does for a host whose events are `E`.
pub(crate) struct Services<E> {
    pub(crate) context: Arc<LaunchContext>,
    pub(crate) config: Config,
    /// The account that Claude runs on.
    pub(crate) account: Account,
    /// The user has named that account, or bound the folder to it.
    pub(crate) is_on_chosen_account: bool,
    pub(crate) outlook: Outlook,
    /// The account that a wanted move is for.
    pub(crate) switch_to: Option<AccountName>,
    pub(crate) spending: Spending,
    /// When the mod last asked about a request to the model.
    pub(crate) asked_at: Option<Timestamp>,
    pub(crate) ids: RequestIds,
    started: Instant,
    sender: mpsc::Sender<Message<E>>,
    /// Counts the children of this launcher.
    run: u64,
    /// What the machine has yet to be told, in order.
    observations: VecDeque<Observation>,
    /// The calls that wait for a reply.
    calls: HashMap<RequestId, Call>,
    /// The last of the writes that must be over before we exit.
    last_write: Option<JoinHandle<()>>,
    outcome: Option<Result<i32, Error>>,
}

impl<E: Send + 'static> Services<E> {
    pub(crate) fn new(
        context: LaunchContext,
        config: Config,
        account: Account,
        sender: mpsc::Sender<Message<E>>,
    ) -> Self {
        Self {
            context: Arc::new(context),
            config,
            account,
            is_on_chosen_account: false,
            outlook: Outlook::default(),
            switch_to: None,
            spending: Spending::default(),
            asked_at: None,
            ids: RequestIds::default(),
            started: Instant::now(),
            sender,
            run: 0,
            observations: VecDeque::new(),
            calls: HashMap::new(),
            last_write: None,
            outcome: None,
        }
    }

    pub(crate) fn started(&self) -> Instant {
        self.started
    }

    pub(crate) fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn observe(&mut self, observation: Observation) {
        self.observations.push_back(observation);
    }

    pub(crate) fn has_observations(&self) -> bool {
        !self.observations.is_empty()
    }

    pub(crate) fn next_observation(&mut self) -> Option<Observation> {
        self.observations.pop_front()
    }

    /// A function that sends the host an event from any thread. It returns false once the loop is over.
    pub(crate) fn events(&self) -> impl Fn(E) -> bool + Clone + Send + Sync + use<E> {
        let sender = self.sender.clone();
        move |event| sender.send(Message::Host(event)).is_ok()
    }

    /// A function that sends news of the Claude that is running now.
    pub(crate) fn news(&self) -> impl Fn(News) + Send + use<E> {
        let (sender, run) = (self.sender.clone(), self.run);
        move |news| drop(sender.send(Message::About { run, news: Box::new(news) }))
    }

    pub(crate) fn sender(&self) -> mpsc::Sender<Message<E>> {
        self.sender.clone()
    }

    pub(crate) fn is_running(&self, run: u64) -> bool {
        self.run == run
    }

    /// The child has exited, and nobody waits any longer for what it asked.
    pub(crate) fn on_exit(&mut self, code: i32, interrupted: bool) {
        self.run += 1;
        self.calls.clear();
        self.spending.forget_total();
        self.observe(Observation::Exited { code, interrupted });
    }

    /// Takes in what the running Claude says that the conversation has cost, in dollars. Its first
    /// figure is where it began, so that has to come before any request.
    pub(crate) fn note_cost(&mut self, total: f64) {
        if let Err(cause) = self.spending.note_cost(total, &self.context.state, &self.account) {
            self.log(&format!("today's dollars could not be counted: {cause}"));
        }
        self.observe(Observation::Tick);
    }

    /// Takes in the account's figures, as the Claude of `conversation` has them.
    pub(crate) fn record_figures(&self, conversation: &str, limits: RateLimits) {
        if !self.outlook.login_is_overridden {
            let (state, account) = (&self.context.state, &self.account.id);
            let reply = LastReply { asked_at: self.asked_at, cost: self.spending.total() };
            switch_usage::record_figures(
                state,
                account,
                conversation,
                reply,
                limits,
                Timestamp::now(),
            );
        }
    }

    /// Takes in what the `headers` of a reply say of a model's own limit.
    pub(crate) fn record_model_figures(&self, headers: &BTreeMap<String, String>) {
        if let Some((figure, at)) = fable_in(headers).zip(self.asked_at)
            && !self.outlook.login_is_overridden
            && let Err(cause) =
                switch_usage::record_model_figure(&self.context.state, &self.account.id, figure, at)
        {
            self.log(&cause.to_string());
        }
    }

    /// Keeps `call` until the id that is returned is given a reply.
    pub(crate) fn park(&mut self, call: Call) -> RequestId {
        let id = self.ids.next();
        self.calls.insert(id, call);
        id
    }

    pub(crate) fn unpark(&mut self, id: RequestId) -> Option<Call> {
        self.calls.remove(&id)
    }

    pub(crate) fn reply(&mut self, id: RequestId, reply: Reply) {
        if let Some(call) = self.unpark(id) {
            call.reply(reply);
        }
    }

    /// Runs `work` on a thread, and gives the machine the result that it ends in.
    pub(crate) fn job(
        &self,
        work: impl FnOnce(&LaunchContext) -> Option<Observation> + Send + 'static,
    ) {
        let (context, tell) = (Arc::clone(&self.context), self.news());
        std::thread::spawn(move || {
            if let Some(result) = work(&context) {
                tell(News::Observed(result));
            }
        });
    }

    /// Runs a write on a thread, after any earlier one and out of the way of a start. A failure is
    /// logged.
    pub(crate) fn write_later<F: std::fmt::Display>(
        &mut self,
        work: impl FnOnce(&LaunchContext) -> Result<(), F> + Send + 'static,
    ) {
        let (context, earlier) = (Arc::clone(&self.context), self.last_write.take());
        self.last_write = Some(std::thread::spawn(move || {
            if let Some(earlier) = earlier {
                let _ = earlier.join();
            }
            if let Err(error) = work(&context) {
                context.state.log(Timestamp::now(), &error.to_string());
            }
        }));
    }

    pub(crate) fn await_writes(&mut self) {
        if let Some(last) = self.last_write.take() {
            let _ = last.join();
        }
    }

    pub(crate) fn log(&self, line: &str) {
        notices::log(&self.context, &self.account, &self.with_subject(line));
    }

    /// Runs `notify.command`.
    pub(crate) fn notify(&self, line: &str) {
        let text = format!("switchctl: {}", self.with_subject(line));
        notices::notify(&self.context, &self.config, &text);
    }

    /// `line`, saying which background session it is about, if it is about one.
    fn with_subject(&self, line: &str) -> String {
        match &self.context.job {
            Some(id) => format!("{}: {line}", switch_protocol::words::job::label(id)),
            None => line.to_owned(),
        }
    }

    /// The launcher is to exit so.
    pub(crate) fn end(&mut self, outcome: Result<i32, Error>) {
        self.outcome = Some(outcome);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.outcome.is_some()
    }

    pub(crate) fn take_outcome(&mut self) -> Option<Result<i32, Error>> {
        self.outcome.take()
    }
}
