//! The job host: a background session, which Claude's daemon runs and we only follow.
//!
//! Its launcher is not its parent. It is started by the job's first hook, and ends with the job. It
//! is asked before each request, as the pipes host is, and reads the rest from Claude's files.

mod claude;
mod moving;
mod opening;
mod preflight;

use std::collections::BTreeSet;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::claude_mod::{self, Chip, ChipKind, FromMod, Order, Outcome, Question, Sender};
use switch_claude::hook::Kind;
use switch_claude::job::Job;
use switch_claude::session::Session;
use switch_claude::transcript::{self, Ending};
use switch_files::Lock;
use switch_logins::identity;
use switch_machine::{
    Abilities, Activity, AutoStatus, Command, ContextSize, JobId, Move, Notice, Observation,
    Obstacle, Queue, Refusal, RequestId, Resume, Start,
};
use switch_protocol::{LauncherRecord, Link, Origin, Reply, Report, Request, Route, words};
use switch_types::{AccountId, describe};

use self::claude::Followed;
use self::moving::{Arrival, warn};
pub(crate) use self::opening::{FOLLOW, follow, start_launcher};
use self::preflight::Source;
use crate::Error;
use crate::context::job::ResumingSettings;
use crate::host::Host;
use crate::jobs::leaving::Leaving;
use crate::jobs::limit;
use crate::jobs::restrictions::Restrictions;
use crate::shell_folder::ShellFolder;

type Services = crate::host::Services<Event>;

/// How often Claude's files are read while it works or moves, and while it rests.
const BUSY_INTERVAL: Duration = Duration::from_millis(250);
const IDLE_INTERVAL: Duration = Duration::from_secs(2);

/// How a command of Claude's has ended, with what it said.
pub(crate) enum Event {
    Stopped(Result<String, String>),
    Started(Result<(), String>),
}

enum Life {
    /// The machine has yet to be told that Claude is up.
    Found,
    Running,
    /// Claude has been told to stop the job, and `is_stopped` once it has said that it has.
    Leaving {
        is_stopped: bool,
    },
    /// The machine has been told that there is no Claude.
    Gone,
    Arriving(Arrival),
}

pub(crate) struct JobHost {
    id: String,
    /// The config dir that it is on.
    dir: Utf8PathBuf,
    /// What Claude had recorded of it when it was found, or last stopped.
    record: Job,
    knows_options: bool,
    life: Life,
    claude: Followed,
    conversation: Resume,
    report: Report,
    /// The model of its last request.
    asked_model: Option<String>,
    /// The models that its subagents have asked.
    agents_models: BTreeSet<String>,
    /// What the machine has been told.
    is_attached: bool,
    /// Somebody may have typed in this Claude.
    was_attached: bool,
    /// The mod has been asked what Claude holds, in the order with this id.
    collecting: Option<(u64, JobId)>,
    /// What it answered.
    held: Option<claude_mod::Session>,
    resuming: Option<ResumingSettings>,
    /// Where the mod said that the shell was, as the last Claude left.
    reported_folder: Option<Utf8PathBuf>,
    shell_folder: ShellFolder,
    /// What the model is told as the next Claude comes up.
    for_the_model: Vec<String>,
    /// It was resumed with a prompt, and no request has come of that. A hook may have blocked it.
    is_prompt_untaken: bool,
    refusals: Vec<(AccountId, String)>,
    /// Keeps a second launcher from starting, until this one can be seen.
    lock: Option<Lock>,
    /// When Claude's files were last read.
    looked_at: Duration,
}

impl JobHost {
    fn new(dir: &Utf8Path, job: &Job, session: Session, knows_options: bool, lock: Lock) -> Self {
        let id = session.session_id.clone().unwrap_or_else(|| job.conversation().to_owned());
        Self {
            id: job.id.clone(),
            dir: dir.to_owned(),
            record: job.clone(),
            knows_options,
            life: Life::Found,
            claude: Followed::new(session),
            conversation: Resume { id, ..Resume::default() },
            report: Report::default(),
            asked_model: None,
            agents_models: BTreeSet::new(),
            is_attached: false,
            was_attached: false,
            collecting: None,
            held: None,
            resuming: None,
            reported_folder: None,
            shell_folder: ShellFolder::default(),
            for_the_model: Vec::new(),
            is_prompt_untaken: false,
            refusals: Vec::new(),
            lock: Some(lock),
            looked_at: Duration::ZERO,
        }
    }

    /// Follows `session` from now on, if it is the job's next Claude. The daemon also starts one by
    /// itself: after an update or a crash, and when somebody attaches to a job that has none.
    fn adopt(&mut self, session: Session) {
        let is_ours = session.job_id.as_ref() == Some(&self.id);
        if is_ours && matches!(self.life, Life::Running | Life::Arriving(_)) {
            self.claude = Followed::new(session);
        }
    }

    fn watch(&mut self, services: &mut Services) {
        self.follow_conversation(services);
        if std::mem::replace(&mut self.is_attached, self.claude.is_attached()) != self.is_attached {
            services.observe(Observation::Attached(self.is_attached));
        }
        // A Claude that is starting has yet to say that nobody watches it.
        self.was_attached |= self.is_attached && self.claude.activity() != Activity::Starting;
        if let Some(ending) = self.claude.take_ending(&self.conversation.transcript) {
            self.resuming = None;
            services.observe(self.turn_ending(&ending, services));
        }
        if self.claude.has_ended() && !self.waits_for_room(services) {
            self.life = Life::Gone;
            services.end(Ok(0));
        }
    }

    /// Whether the job has work to go on with. The daemon ends a Claude that has been idle for about
    /// an hour, which is sooner than most resets.
    fn waits_for_room(&self, services: &Services) -> bool {
        let outlook = &services.outlook;
        let is_waiting = matches!(outlook.status.auto, AutoStatus::Paused(_));
        (is_waiting || outlook.will_carry_on || services.has_observations())
            && Job::of(&self.dir, &self.id).is_some_and(|job| !job.is_stopped())
    }

    fn follow_conversation(&mut self, services: &mut Services) {
        let Session { session_id, cwd, .. } = self.claude.session();
        if let Some(id) = session_id.as_ref().filter(|id| **id != self.conversation.id) {
            self.conversation = Resume { id: id.clone(), ..Resume::default() };
            services
                .observe(Observation::ConversationChanged { has_messages: true, briefed: false });
        }
        // Entering a worktree moves it.
        if !self.conversation.transcript.exists()
            && let Some(cwd) = cwd
            && let Some(path) = transcript::find(&self.dir, cwd, &self.conversation.id)
        {
            self.conversation.transcript = path;
        }
    }

    /// Until a job has a name, its session has its id for one.
    fn title(&self) -> Option<String> {
        let name = self.claude.session().name.clone().filter(|name| *name != self.id);
        self.report.title.clone().or(name)
    }

    fn turn_ending(&self, ending: &Ending, services: &Services) -> Observation {
        let (state, account) = (&services.context.state, &services.account);
        let is_own_login = !services.outlook.login_is_overridden;
        // The cache of logins is only a cache: without it, Claude is asked.
        match ending {
            Ending::Limit(_) => Observation::TurnFailed { may_be_limit: is_own_login },
            Ending::Failure
                if is_own_login && transcript::was_login_refused(&self.conversation.transcript) =>
            {
                let _ = identity::note_rejected(state, account, Timestamp::now());
                Observation::LoginRejected
            }
            Ending::Failure => Observation::TurnFailed { may_be_limit: false },
            Ending::Reply | Ending::Unanswered => {
                if is_own_login {
                    let _ = identity::note_working(state, account);
                }
                Observation::TurnEnded { turn: None, reply: String::new() }
            }
        }
    }

    fn on_report(&mut self, report: Report, services: &mut Services) {
        if report.session_id != self.conversation.id {
            return;
        }
        // The mod's figures come sooner, so these would often be a step back.
        if let Some(cost) = report.cost.filter(|_| !self.claude.checkpoints.has_mod()) {
            services.note_cost(cost.get());
        }
        let context = report.context.map(|share| ContextSize { share, tokens: report.tokens });
        services.observe(Observation::ContextChanged(context));
        if report.api_time != self.report.api_time {
            services.observe(Observation::UsageChanged);
        }
        self.report = report;
    }

    /// Answers the machine's question about what Claude holds.
    fn on_collected(&mut self, held: Option<claude_mod::Session>, services: &mut Services) {
        let Some((_, job)) = self.collecting.take() else { return };
        let had_rules = self.has_rules();
        self.held = held;
        if self.has_rules() && !had_rules {
            return services.observe(Observation::Restricted);
        }
        let is_paste = |chip: Chip<'_>| chip.kind != ChipKind::Image;
        // Only a key has Claude say what is behind a paste's label.
        let outcome = if self.held.as_ref().is_some_and(|it| it.draft.chips().any(is_paste)) {
            Err(Refusal::CannotLeave(words::job::holds_a_paste(&self.id)))
        } else {
            Ok(Queue::Empty)
        };
        services.observe(Observation::Collected { job, outcome });
    }

    fn has_rules(&self) -> bool {
        self.held.as_ref().is_some_and(claude_mod::Session::has_restrictions)
    }
}

impl Host for JobHost {
    type Event = Event;

    fn on_event(&mut self, event: Event, services: &mut Services) {
        match event {
            Event::Stopped(outcome) => self.on_stopped(outcome, services),
            Event::Started(outcome) => self.on_started(outcome, services),
        }
    }

    fn objection(&mut self, origin: Origin, _: &Request) -> Option<&'static str> {
        if self.claude.session().pid != origin.claude_pid
            && let Some(session) = Session::of(&self.dir, origin.claude_pid)
        {
            self.adopt(session);
        }
        (self.claude.session().pid != origin.claude_pid).then_some(words::ANOTHER_CLAUDE)
    }

    fn on_request(&mut self, id: RequestId, request: Request, services: &mut Services) {
        match request {
            Request::Hook { input, .. } if input.kind == Kind::SessionStart => {
                services.reply(id, self.greeting());
            }
            Request::Hook { input, blocked: false, .. } => {
                self.claude.checkpoints.hear_hook(id, &input, services);
            }
            Request::Report(report) => self.on_report(report, services),
            _ => services.reply(id, Reply::Done),
        }
    }

    fn on_link(&mut self, pid: u32, link: Link, services: &mut Services) {
        let enter = self.shell_folder.take_calls();
        self.claude.checkpoints.on_link(pid, link, true, enter);
        // Claude saves the copy only with its next row, and until then it could not be moved.
        if self.record.was_moved_at_rest() {
            self.claude.checkpoints.order(services.ids.next().0, Order::Mark);
        }
    }

    fn on_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        let model = self.model().map(str::to_owned);
        self.claude.checkpoints.hear_mod(message.as_ref(), model.as_deref(), services);
        let is_awaited = |id| self.collecting.is_some_and(|(order, _)| order == id);
        match message {
            Some(FromMod::Cost { usd }) => services.note_cost(usd),
            Some(FromMod::Figures { limits }) => {
                services.record_figures(&self.conversation.id, limits.as_slice().into());
            }
            Some(FromMod::Ask {
                question: Question::Request { sender: Sender::Turn, model, .. },
                ..
            }) => self.asked_model = Some(model),
            Some(FromMod::Ask {
                question: Question::Request { sender: Sender::Subagent, model, .. },
                ..
            }) => _ = self.agents_models.insert(model),
            Some(FromMod::Ask { question: Question::CheckLost { model, headers }, .. }) => {
                if let Some(observation) =
                    services.note_lost_check(&model, headers.as_ref(), self.model())
                {
                    services.observe(observation);
                }
            }
            Some(FromMod::Done { id, outcome: Outcome::Collected { session, .. } })
                if is_awaited(id) =>
            {
                self.on_collected(Some(*session), services);
            }
            Some(FromMod::Failed { id, .. }) if is_awaited(id) => self.on_collected(None, services),
            None => self.on_collected(None, services),
            Some(_) => {}
        }
    }

    fn before_message(&mut self, _: &mut Services) {
        self.lock = None;
    }

    fn catch_up(&mut self, services: &mut Services) {
        self.looked_at = services.now();
        self.claude.look(&self.dir, self.looked_at);
        if self.claude.has_ended() {
            Session::live(&self.dir).into_iter().for_each(|session| self.adopt(session));
        }
        match self.life {
            Life::Found => {
                self.life = Life::Running;
                services.observe(Observation::Ready { has_messages: true });
            }
            Life::Running => self.watch(services),
            Life::Leaving { is_stopped: true } if self.claude.has_ended() => {
                self.life = Life::Gone;
                self.is_attached = false;
                services.on_exit(0, false);
            }
            Life::Arriving(_) => self.watch_arrival(services),
            Life::Leaving { .. } | Life::Gone => {}
        }
    }

    fn wake_at(&self, now: Duration) -> Option<Duration> {
        if self.lock.is_some() {
            return Some(now);
        }
        let is_at_rest = matches!(self.life, Life::Running)
            && !matches!(self.activity(), Activity::Busy | Activity::Starting);
        Some(self.looked_at + if is_at_rest { IDLE_INTERVAL } else { BUSY_INTERVAL })
    }

    fn carry_out(&mut self, command: Command, services: &mut Services) {
        self.is_prompt_untaken &= !matches!(command, Command::Proceed(_) | Command::EndTurn(_));
        match command {
            Command::Proceed(id) => self.claude.proceed(id, services),
            Command::EndTurn(id) => self.claude.stop(id, services),
            // No key passes through this host.
            Command::HoldInput => services.observe(Observation::InputHeld),
            Command::Collect(job) => {
                let id = services.ids.next().0;
                self.collecting = Some((id, job));
                self.claude.checkpoints.order(id, Order::Collect { has_messages: false });
            }
            Command::FindLimit { job, .. } => {
                let (account, since) = (services.account.id.clone(), self.claude.last_ending());
                let path = self.conversation.transcript.clone();
                services.job(move |context| {
                    let limit = limit::in_transcript(&context.state, &account, &path, since);
                    Some(Observation::LimitFound { job, limit })
                });
            }
            Command::Stop(_) => self.leave(services),
            // Until it has been told to stop, the daemon would start it again.
            Command::Kill if matches!(self.life, Life::Leaving { is_stopped: true }) => {
                switch_process::kill_tree(self.claude.session().pid);
            }
            // This host has no ability for the rest, and refuses sign-ins.
            _ => {}
        }
    }

    fn start(&mut self, start: Box<Start>, services: &mut Services) {
        self.resume(start, services);
    }

    fn leaving(&mut self, _: &mut Services) -> Box<dyn Leaving + Send> {
        let ending = transcript::ending(&self.conversation.transcript);
        let has_replied = matches!(ending, Ok(Some((Ending::Reply, _))));
        Box::new(Source {
            claude_pid: self.claude.session().pid,
            conversation: self.conversation.clone(),
            dir: self.dir.clone(),
            model: self.model().map(str::to_owned),
            restrictions: Restrictions {
                started_at: self.claude.session().started_at(),
                unrepeatable: None,
                has_rules: self.has_rules(),
                is_in_turn: self.claude.is_turn_stopped() || !has_replied,
                carries_turns_settings: false,
            },
            stopped_agents: self.claude.checkpoints.stopped_agents,
            knows_options: self.knows_options,
            is_prompt_untaken: self.is_prompt_untaken,
            record: Job::of(&self.dir, &self.id).unwrap_or_default(),
            may_hide_draft: self.was_attached && !self.claude.checkpoints.has_mod(),
            refusals: self.refusals.clone(),
        })
    }

    fn announce(&mut self, planned: &Move, waiting_for: Option<Obstacle>, _: &Services) -> String {
        let text = match waiting_for {
            Some(Obstacle::Turn) => words::job::switching_between_steps(planned),
            _ => words::switching(planned, waiting_for, false),
        };
        words::with_warning(text, planned)
    }

    fn show(&mut self, notice: &Notice, _: &str, services: &mut Services) {
        if matches!(notice, Notice::LimitReached { .. })
            && services.outlook.status.auto == AutoStatus::Off
        {
            warn(&words::job::stays_at_limit(&self.id, &services.account.name), services);
        }
    }

    fn activity(&self) -> Activity {
        self.claude.activity()
    }

    fn abilities(&self, _: &Services) -> Abilities {
        let checkpoints = &self.claude.checkpoints;
        Abilities {
            collects: checkpoints.has_mod(),
            reports_usage_late: !checkpoints.mod_asks(),
            ..Abilities::JOB
        }
    }

    fn model(&self) -> Option<&str> {
        self.asked_model.as_deref().or(self.report.model.as_deref())
    }

    fn agents_models(&self) -> Vec<String> {
        self.agents_models.iter().cloned().collect()
    }

    fn conversation(&self) -> Option<&Resume> {
        Some(&self.conversation)
    }

    fn late_budget_stop(&self, _: &Services) -> Option<&'static str> {
        (!self.claude.checkpoints.mod_asks()).then_some(words::BUDGET_STOPS_LATE)
    }

    fn describe(&self, record: &mut LauncherRecord) {
        let session = self.claude.session();
        record.job = Some(self.id.clone());
        record.cwd = session.cwd.clone().or(record.cwd.take());
        record.claude_pid = (!self.claude.has_ended()).then_some(session.pid);
        record.conversation = Some(self.conversation.id.clone());
        record.route = Route::Background;
        record.report = self.report.clone();
        record.report.title = self.title();
    }

    fn finish(
        self,
        outcome: Result<i32, Error>,
        services: &mut Services,
        _: impl FnMut(Duration) -> Option<Event>,
    ) -> Result<i32, Error> {
        outcome.inspect_err(|error| warn(&describe(error).replace('\n', "; "), services))
    }
}
