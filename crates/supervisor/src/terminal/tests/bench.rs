//! The real machine and the real route around a scripted Claude, on a simulated clock.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use switch_claude::claude_mod::ToMod;
use switch_claude::queue::Item;
use switch_machine::{
    Activity, Answer, Command, GoOn, InputBox, Machine, Move, Notice, Observation, Resume,
    Snapshot, Switch, Tasks,
};
use switch_registry::{Config, ConfigDir, Registry};

use super::scripted::{Fault, Record, Scripted};
use crate::host::RequestIds;
use crate::terminal::carried::Carried;
use crate::terminal::effects::{Effect, Step};
use crate::terminal::route::Route;

const TICK: Duration = Duration::from_millis(20);
const START_TAKES: Duration = Duration::from_millis(400);

pub(super) struct Bench {
    /// There is none between two Claudes.
    pub(super) claude: Option<Scripted>,
    pub(super) record: Record,
    /// All that the user has been told or has had saved.
    pub(super) named: Vec<String>,
    pub(super) notices: Vec<Notice>,
    pub(super) holds_keys: bool,
    /// The account that Claude runs on.
    pub(super) on: usize,
    /// What becomes of each of the next orders.
    pub(super) faults: VecDeque<Fault>,
    /// How many requests had been sent when the move that is under way was accepted.
    accepted_at: Option<usize>,
    /// When the next Claude is up, and how it goes on.
    starting: Option<(Duration, Option<GoOn>)>,
    is_ending: bool,
    now: Duration,
    registry: Registry,
    machine: Machine,
    route: Route,
    carried: Carried,
    ids: RequestIds,
    observations: VecDeque<Observation>,
    reported: (InputBox, Tasks),
}

impl Bench {
    pub(super) fn new() -> Self {
        let mut registry = Registry::default();
        for name in ["a", "b", "c", "d"] {
            registry.add(name.parse().unwrap(), ConfigDir::Explicit(name.into())).unwrap();
        }
        let mut bench = Self {
            claude: None,
            record: Record::default(),
            named: Vec::new(),
            notices: Vec::new(),
            holds_keys: false,
            on: 0,
            faults: VecDeque::new(),
            accepted_at: None,
            starting: Some((Duration::ZERO, None)),
            is_ending: false,
            now: Duration::ZERO,
            machine: Machine::new(registry.accounts()[0].id.clone(), false),
            registry,
            route: Route::new(true, true),
            carried: Carried::default(),
            ids: RequestIds::default(),
            observations: VecDeque::new(),
            reported: Default::default(),
        };
        bench.wait(100);
        bench
    }

    /// The user asks for a move to the next account, from `inside` Claude or from a shell.
    pub(super) fn ask(&mut self, inside: bool, now: bool) {
        let to = Some(self.registry.accounts()[(self.on + 1) % 4].id.clone());
        let switch = Switch { to, now, ..Switch::default() };
        self.observations.push_back(Observation::Requested { id: self.ids.next(), switch, inside });
    }

    pub(super) fn wait(&mut self, milliseconds: u64) {
        let end = self.now + Duration::from_millis(milliseconds);
        while self.now < end {
            self.now += TICK;
            self.tick();
        }
    }

    fn tick(&mut self) {
        if std::mem::take(&mut self.is_ending) {
            self.exit();
        }
        if let Some((_, go_on)) = self.starting.take_if(|(at, _)| *at <= self.now) {
            self.come_up(go_on);
        }
        if let Some(claude) = &mut self.claude {
            claude.pass_time(self.now, &mut self.record);
            if std::mem::take(&mut claude.has_stopped) {
                let ended = Observation::TurnEnded { turn: None, reply: String::new() };
                self.observations.push_back(ended);
            }
            for message in claude.take_said() {
                self.route(|route, step| route.on_mod(Some(message), step));
            }
        }
        self.route(Route::on_time);
        self.observations.push_back(Observation::Tick);
        while let Some(observation) = self.observations.pop_front() {
            self.step(observation);
        }
    }

    fn come_up(&mut self, go_on: Option<GoOn>) {
        let mut claude = Scripted::new(self.on, self.now);
        if go_on.is_some() && self.record.is_unanswered {
            claude.begin_turn(&mut self.record);
        }
        self.claude = Some(claude);
        self.route(Route::on_link);
        self.observations.push_back(Observation::Ready { has_messages: true });
    }

    fn exit(&mut self) {
        let claude = self.claude.take().expect("a Claude is ended once");
        self.route(|route, step| route.on_mod(None, step));
        let departure = self.route(|route, step| std::mem::take(route).depart(step));
        let mut carried_commands = departure.carried_commands;
        for item in claude.into_queue() {
            match item {
                Item::Command(line) if carried_commands > 0 && self.is_carried(&line) => {
                    carried_commands -= 1;
                }
                Item::Prompt(text) | Item::Command(text) | Item::ShellLine(text) => {
                    self.named.push(text)
                }
                Item::Notice(_) => {}
            }
        }
        self.route = Route::new(true, true);
        self.reported = Default::default();
        self.observations.push_back(Observation::Exited { code: 143, interrupted: false });
    }

    fn is_carried(&self, line: &str) -> bool {
        self.carried.items().commands.iter().any(|command| command.to_string() == line)
    }

    fn route<T>(&mut self, act: impl FnOnce(&mut Route, &mut Step<'_>) -> T) -> T {
        let (carried, ids) = (&mut self.carried, &mut self.ids);
        let mut step = Step { now: self.now, has_pty: true, carried, ids, effects: Vec::new() };
        let result = act(&mut self.route, &mut step);
        let effects = step.effects;
        let subagents = self.claude.as_ref().is_some_and(Scripted::has_subagent).into();
        let state = (self.route.input(true), Tasks { subagents, ..Tasks::default() });
        if std::mem::replace(&mut self.reported, state) != state {
            self.observations.push_back(Observation::InputChanged(state.0));
            self.observations.push_back(Observation::TasksChanged(state.1));
        }
        for effect in effects {
            self.apply(effect);
        }
        result
    }

    fn apply(&mut self, effect: Effect) {
        match (effect, &mut self.claude) {
            (Effect::Observe(observation), _) => self.observations.push_back(observation),
            (Effect::Save(text) | Effect::Warn(text), _) => self.named.push(text),
            (Effect::Send(message), Some(claude)) => {
                let is_order = matches!(message, ToMod::Order { .. });
                let fault = if is_order { self.faults.pop_front() } else { None };
                claude.hear(message, fault.unwrap_or(Fault::None), &mut self.record);
            }
            (Effect::ReadQueue { job, .. }, Some(claude)) => {
                self.observations
                    .push_back(Observation::Collected { job, outcome: Ok(claude.queue()) });
            }
            (Effect::Terminate, _) => self.is_ending = true,
            _ => {}
        }
    }

    fn step(&mut self, observation: Observation) {
        let snapshot = Snapshot {
            now: self.now,
            clock: Timestamp::UNIX_EPOCH + self.now,
            config: &Config::default(),
            activity: self.claude.as_ref().map_or(Activity::Starting, Scripted::activity),
            abilities: self.route.abilities(true),
            spent: false,
            capped: false,
            has_ceiling: false,
            billed: false,
            over_budget: false,
        };
        let output = self.machine.observe(observation, &snapshot);
        for notice in output.notices {
            if matches!(notice, Notice::SwitchRefused { unattended: true, .. }) {
                self.accepted_at = None;
            }
            self.notices.push(notice);
        }
        for command in output.commands {
            self.carry_out(command);
        }
    }

    fn carry_out(&mut self, command: Command) {
        self.route(|route, step| route.obey(&command, step));
        match command {
            Command::Answer { id, answer: Answer::Switching { .. } } => {
                self.accepted_at.get_or_insert(self.record.requests.len());
                self.observations.push_back(Observation::HungUp { id, heard: true });
            }
            Command::Preflight { job, request } => {
                let account = |id| self.registry.get(id).unwrap().clone();
                let planned = Move {
                    from: account(&request.from),
                    to: account(request.switch.to.as_ref().unwrap()),
                    cause: request.cause,
                    sign_in: None,
                    resume: Some(Resume::default()),
                    folder: None,
                    expects_question: false,
                    caveats: Vec::new(),
                };
                self.observations
                    .push_back(Observation::Checked { job, outcome: Ok(planned.into()) });
            }
            Command::HoldInput => {
                self.holds_keys = true;
                self.observations.push_back(Observation::InputHeld);
            }
            Command::ReleaseInput => self.holds_keys = false,
            Command::Collect(job) => self.route(|route, step| route.collect(job, true, step)),
            Command::EndTool(id) => {
                let ended = self.route(|route, step| route.with_mod_mut()?.end_tool(id, step));
                self.named.extend(ended);
            }
            Command::Submit(_) => drop(self.route(|route, step| route.submit(String::new(), step))),
            Command::Stop(_) => self.stop(),
            Command::Start(start) => {
                let is_it = |it: &switch_registry::Account| it.id == start.account().id;
                self.on = self.registry.accounts().iter().position(is_it).unwrap();
                self.starting = Some((self.now + START_TAKES, start.go_on));
            }
            _ => {}
        }
    }

    fn stop(&mut self) {
        let sent = self.accepted_at.take().expect("a move that was never accepted");
        assert_eq!(self.record.requests.len(), sent, "a request left on the old account");
        assert!(self.holds_keys, "keys could go to a Claude that is ending");
        // Only a forced move whose order to end a tool has failed may find one running.
        let tools = self.route.with_mod().map(|it| it.running_tools()).unwrap_or_default();
        assert_eq!(self.claude.as_ref().is_some_and(Scripted::runs_a_tool), !tools.is_empty());
        for tool in tools {
            assert!(self.named.contains(&tool), "{tool} was cut short unasked");
            self.record.tool_results.push(tool.trim_start_matches("Bash: ").to_owned());
        }
        self.route(|route, step| route.leave(true, step));
    }
}
