//! A Claude, a host and four accounts around one machine, on a simulated clock.
//!
//! Nothing here asks the machine what it believes. Claude works by itself as time passes, a test
//! adds what the user and the outside do as [`Step`]s, and `promises` judges every command.

mod accounts;
mod claude;
mod host;
mod promises;
mod steps;

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use switch_machine::{
    Abilities, Command, Inability, Line, Machine, Notice, Observation, RequestId, Snapshot, Source,
    Start, Status,
};
use switch_registry::Config;

pub(crate) use self::accounts::{A, Accounts, B, C, OUTSIDER};
use self::claude::{Claude, Process};
use self::host::Keyboard;
use self::promises::Ledger;
pub(crate) use self::steps::{Key, Step};

/// How much a host learns of Claude's input box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputAccess {
    None,
    /// That the user has typed, but not what came of it.
    Watch,
    /// All of it, from the mod.
    Read,
}

/// What the host can do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Host {
    pub(crate) input: InputAccess,
    pub(crate) holds_requests: bool,
    pub(crate) is_job: bool,
}

pub(crate) const WITH_MOD: Host =
    Host { input: InputAccess::Read, holds_requests: true, is_job: false };
pub(crate) const WITHOUT_MOD: Host =
    Host { input: InputAccess::Watch, holds_requests: false, is_job: false };
pub(crate) const JOB: Host = Host { is_job: true, ..WITHOUT_MOD };
pub(crate) const BLIND: Host = Host { input: InputAccess::None, ..WITHOUT_MOD };

/// Something that happens by itself, later. All but the host's own are lost when Claude exits.
#[derive(Clone, Debug)]
enum Due {
    Result(Observation),
    HoldBegins,
    KeysReported,
    ActivityReported,
    Ready,
    StopsLooking,
    Exit { code: i32, interrupted: bool },
    Prompt(Source),
    Line(Line),
    StageEnds { subagent: bool },
}

pub(crate) struct Simulation {
    pub(crate) config: Config,
    pub(crate) accounts: Accounts,
    pub(crate) cannot_submit: Option<Inability>,
    /// How long Claude takes to end, and to come up.
    pub(crate) exit_takes: Duration,
    pub(crate) start_takes: Duration,
    pub(crate) lets_keys_through: bool,
    /// A new Claude that is asked to resume a turn finds it.
    pub(crate) finds_the_turn: bool,
    /// What the model replies when it is asked for a brief.
    pub(crate) brief: &'static str,
    pub(crate) commands: Vec<Command>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) wake_at: Option<Duration>,
    /// The kinds of situation that this run has been in.
    pub(crate) reached: BTreeSet<&'static str>,
    /// The account that Claude runs on.
    pub(crate) on: usize,
    machine: Machine,
    host: Host,
    now: Duration,
    agenda: Vec<(Duration, Due)>,
    /// Each delay takes the next of these, as a share of its longest.
    dice: Vec<u8>,
    rolls: usize,
    last_id: u64,
    claude: Claude,
    keyboard: Keyboard,
    ledger: Ledger,
    /// The start that the running Claude came of.
    start: Option<Start>,
    /// Everything that has happened, for the report of a failure.
    trace: Vec<String>,
}

impl Simulation {
    /// A Claude that has come up on `A`.
    pub(crate) fn new(host: Host, auto: bool, context: bool, dice: Vec<u8>) -> Self {
        let (accounts, mut config) = (Accounts::new(), Config::default());
        (config.auto.enabled, config.context.enabled) = (auto, context);
        let mut it = Self {
            machine: Machine::new(accounts.id(A), false),
            config,
            accounts,
            cannot_submit: match host {
                Host { is_job: true, .. } => Some(Inability::Job),
                Host { input: InputAccess::None, .. } => Some(Inability::NoChannel),
                _ => None,
            },
            exit_takes: Duration::from_millis(200),
            lets_keys_through: false,
            start_takes: Duration::from_secs(1),
            finds_the_turn: true,
            brief: "the brief",
            commands: Vec::new(),
            notices: Vec::new(),
            wake_at: None,
            reached: BTreeSet::new(),
            on: A,
            host,
            now: Duration::ZERO,
            agenda: vec![(Duration::ZERO, Due::Ready)],
            dice,
            rolls: 0,
            last_id: 0,
            claude: Claude::default(),
            keyboard: Keyboard::default(),
            ledger: Ledger::default(),
            start: None,
            trace: Vec::new(),
        };
        it.wait(Duration::from_secs(1));
        it
    }

    /// As [`Simulation::new`] with short, even delays, and after one finished turn.
    pub(crate) fn talking(host: Host, auto: bool, context: bool) -> Self {
        let mut it = Self::new(host, auto, context, vec![5]);
        it.play([Step::Press(Key::Send { tools: 0 }), Step::Wait(5_000)]);
        it
    }

    pub(crate) fn play(&mut self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.take(step));
    }

    /// Lets time pass until `happened` holds, which must take less than an hour.
    pub(crate) fn until(&mut self, happened: impl Fn(&Self) -> bool) {
        let end = self.now + Duration::from_secs(3600);
        while !happened(self) {
            assert!(self.next_event(end), "it never happened");
        }
    }

    pub(crate) fn count(&self, wanted: impl Fn(&Command) -> bool) -> usize {
        self.commands.iter().filter(|command| wanted(command)).count()
    }

    pub(crate) fn stops(&self) -> usize {
        self.count(|command| matches!(command, Command::Stop(_)))
    }

    pub(crate) fn starts(&self) -> usize {
        self.count(|command| matches!(command, Command::Start(_)))
    }

    /// What kind of line each submitted one was.
    pub(crate) fn submitted(&self) -> Vec<&'static str> {
        let kind = |command: &Command| match command {
            Command::Submit(Line::BriefRequest(_)) => Some("request"),
            Command::Submit(Line::Clear(_)) => Some("clear"),
            Command::Submit(Line::Colour(_)) => Some("colour"),
            Command::Submit(Line::CarryOn(_)) => Some("carry on"),
            _ => None,
        };
        self.commands.iter().filter_map(kind).collect()
    }

    /// What the machine would show. No promise reads it.
    pub(crate) fn status(&self) -> Status {
        self.machine.status(&self.snapshot(&self.config))
    }

    fn clock(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + self.now
    }

    fn snapshot<'a>(&self, config: &'a Config) -> Snapshot<'a> {
        let Host { input, holds_requests, is_job } = self.host;
        let route = match input {
            InputAccess::None => Abilities::HOOKS_ONLY,
            InputAccess::Watch => Abilities::KEYS,
            InputAccess::Read => Abilities::MOD,
        };
        Snapshot {
            now: self.now,
            clock: self.clock(),
            config,
            activity: self.claude.reported,
            abilities: Abilities {
                cannot_submit: self.cannot_submit,
                holds_requests,
                is_job,
                lets_keys_through: self.lets_keys_through,
                keeps_commands: self.keeps_commands(),
                ..route
            },
            spent: self.accounts.seems_spent(self.on),
            capped: self.accounts.seems_capped(self.on),
            billed: self.accounts.get(self.on).billed,
            over_budget: self.ledger.is_over_budget(),
            has_ceiling: self.accounts.get(self.on).billed,
        }
    }

    /// Tells the machine of `observation`, after the keys that came before it.
    fn observe(&mut self, observation: Observation) {
        self.report_keys();
        self.tell(observation);
    }

    fn tell(&mut self, observation: Observation) {
        if self.claude.process == Process::Gone {
            return;
        }
        if !matches!(observation, Observation::Tick) {
            self.note(&observation);
        }
        let snapshot = self.snapshot(&self.config);
        let output = self.machine.observe(observation, &snapshot);
        self.wake_at = output.wake_at;
        self.notices.extend(output.notices);
        for command in output.commands {
            self.note(format_args!("    {command:?}"));
            self.judge(&command);
            self.commands.push(command.clone());
            self.carry_out(command);
        }
    }

    fn note(&mut self, what: impl std::fmt::Debug) {
        let line: String = format!("{:?} {what:?}", self.now).chars().take(150).collect();
        // A run that goes round in circles shows that soon enough.
        if self.trace.len() < 500 {
            self.trace.push(line);
        }
    }

    fn next_id(&mut self) -> RequestId {
        self.last_id += 1;
        RequestId(self.last_id)
    }

    /// Plans `due` for within `longest` milliseconds.
    fn within(&mut self, longest: u64, due: Due) {
        self.rolls += 1;
        let share = u64::from(self.dice[self.rolls % self.dice.len()]);
        self.after(Duration::from_millis(1 + longest * share / 256), due);
    }

    fn after(&mut self, delay: Duration, due: Due) {
        self.agenda.push((self.now + delay, due));
    }

    /// Reports `observation` before anything else happens, though after the commands at hand.
    fn report_next(&mut self, observation: Observation) {
        self.agenda.push((Duration::ZERO, Due::Result(observation)));
    }

    fn wait(&mut self, time: Duration) {
        let (end, mut events) = (self.now + time, 0);
        while self.next_event(end) {
            events += 1;
            assert!(events < 200 + 50 * time.as_secs(), "the machine spins");
        }
        self.now = end;
        self.check_waits();
    }

    /// Lets the next thing happen. Returns false if nothing does by `end`.
    fn next_event(&mut self, end: Duration) -> bool {
        let first = (0..self.agenda.len()).min_by_key(|&index| self.agenda[index].0);
        let due_at = first.map(|index| self.agenda[index].0);
        let next = due_at.into_iter().chain(self.wake_at).min();
        let Some(at) = next.filter(|&at| at <= end && self.claude.process != Process::Gone) else {
            return false;
        };
        self.now = self.now.max(at);
        self.check_waits();
        match first.filter(|_| due_at == Some(at)).map(|index| self.agenda.remove(index).1) {
            None => self.observe(Observation::Tick),
            Some(Due::Result(result)) => self.deliver(result),
            Some(Due::HoldBegins) => self.begin_hold(),
            Some(Due::KeysReported) => self.report_keys(),
            Some(Due::ActivityReported) => self.claude.reported = self.claude.activity(),
            Some(Due::Ready) => self.come_up(),
            Some(Due::StopsLooking) => self.claude.looks_for_a_turn = false,
            Some(Due::Exit { code, interrupted }) => self.exit(code, interrupted),
            Some(Due::Prompt(source)) => self.prompt(source),
            Some(Due::Line(line)) => self.take_line(line),
            Some(Due::StageEnds { subagent }) => self.end_stage(subagent),
        }
        self.report_activity_soon();
        true
    }

    /// Claude says what it is doing a moment late, and tells nobody that it has.
    fn report_activity_soon(&mut self) {
        let is_planned = self.agenda.iter().any(|(_, due)| matches!(due, Due::ActivityReported));
        if self.claude.reported != self.claude.activity() && !is_planned {
            self.within(200, Due::ActivityReported);
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.trace.join("\n"));
        }
    }
}
