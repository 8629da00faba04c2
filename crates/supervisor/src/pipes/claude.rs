//! Starting and ending the Claudes of a run over pipes.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde_json::Value;
use switch_claude::args::{Args, RESUME, STREAM, WORKTREE};
use switch_claude::claude_mod::Wakeup;
use switch_claude::skills::Turn;
use switch_claude::transcript;
use switch_machine::{Resume, Start};
use switch_protocol::words;
use switch_registry::Account;
use switch_select::resumed;
use switch_terminal::Exit;
use switch_terminal::piped::{Piped, Signal};
use switch_types::{describe, vars};

use super::checkpoints::{self, Checkpoints};
use super::relay::Arrival;
use super::spending::Meter;
use super::streams::{self, Writer};
use super::{Event, PipesHost, Services, session_end};
use crate::Error;
use crate::context::LaunchContext;
use crate::jobs::restrictions::Loosening;

#[derive(Default)]
pub(super) struct PipedClaude {
    pub(super) started_at: Timestamp,
    child: Option<Piped>,
    pub(super) input: Option<Writer>,
    /// The start that it came from, until it is up. The first Claude has none.
    pub(super) start: Option<Box<Start>>,
    /// Where the plan is now, if the model knows it by another path.
    pub(super) moved_plan: Option<Utf8PathBuf>,
    is_leaving: bool,
    /// It has been given all that it is going to get.
    pub(super) is_ending: bool,
    pub(super) exit: Option<Exit>,
    has_output_ended: bool,
    pub(super) checkpoints: Checkpoints,
    pub(super) meter: Meter,
}

impl PipedClaude {
    pub(super) fn pid(&self) -> Option<u32> {
        self.child.as_ref().map(Piped::pid)
    }

    /// Whether it has exited, and all that it wrote has been read.
    pub(super) fn is_gone(&self) -> bool {
        self.exit.is_some() && self.has_output_ended
    }

    /// Whether it is coming up or being ended, and so has no turns of the client's.
    pub(super) fn is_in_transit(&self) -> bool {
        self.start.is_some() || self.is_leaving
    }

    pub(super) fn stop(&mut self) {
        self.is_leaving = true;
        self.child.iter().for_each(Piped::terminate);
        // Elsewhere it stays open, for the answers that Claude's last hooks wait for.
        if cfg!(windows) {
            self.input = None;
        }
    }

    pub(super) fn kill(&self) {
        self.child.iter().for_each(Piped::kill);
    }
}

impl PipesHost<'_> {
    /// Unless it `reads_frames`, Claude has our standard input to itself.
    pub(super) fn spawn(
        &mut self,
        mut command: Command,
        reads_frames: bool,
        services: &Services,
    ) -> Result<(), Error> {
        command.env(vars::CLAUDE_SWITCH_LAUNCHER, std::process::id().to_string());
        checkpoints::prepare(&mut command, services);
        session_end::prepare(&mut command, services);
        command.stdin(if reads_frames { Stdio::piped() } else { Stdio::inherit() });
        self.claude.started_at = Timestamp::now();
        let (exits, lines) = (services.events(), services.events());
        let (mut child, output) =
            Piped::spawn(command, move |exit| _ = exits(Event::Exited(exit)))?;
        let is_deaf = Arc::clone(&self.client.is_deaf);
        streams::read(output, move |batch| {
            lines(Event::Claude(batch)) && !is_deaf.load(Ordering::Relaxed)
        });
        self.claude.input = child.input.take().map(|input| Writer::new(input, || {}));
        self.claude.child = Some(child);
        Ok(())
    }

    pub(super) fn on_exit(&mut self, exit: Exit, services: &Services) {
        self.claude.exit = Some(exit);
        // What it wrote as it went is read, unless a client that does not read holds that up.
        if self.signal.is_some() {
            self.ledger.end_soon(services.now());
        }
        self.on_either_end(services);
    }

    pub(super) fn on_output_ended(&mut self, services: &Services) {
        self.claude.has_output_ended = true;
        self.on_either_end(services);
    }

    fn on_either_end(&mut self, services: &Services) {
        if self.claude.is_gone() {
            (self.claude.child, self.claude.input) = (None, None);
            self.relay.lose_claude();
            self.owes_session_end |= session_end::take_note(services);
        }
    }

    /// Tells the machine of Claude's exit, if it is time to. Returns true if it was.
    ///
    /// With its input closed, Claude exits at a limit. For the machine it is then still there, until
    /// it is to be ended or the failure has been shown.
    pub(super) fn report_exit(&mut self, services: &mut Services) -> bool {
        let Some(exit) = self.claude.exit.filter(|_| self.claude.is_gone()) else { return false };
        if self.signal.is_some() {
            services.end(Ok(exit.code()));
        } else if self.claude.is_in_transit() || !self.relay.is_withholding() {
            // Only Windows ends a Claude that is unfit by closing its input, which gives 0.
            let least = i32::from(self.claude.start.is_some());
            let code = if exit.code() == 0 { least } else { exit.code() };
            services.on_exit(code, false);
        } else {
            return false;
        }
        true
    }

    pub(super) fn on_signal(&mut self, signal: Signal, services: &Services) {
        self.signal = Some(signal);
        self.claude.child.iter().for_each(|child| child.pass_on(signal));
        if self.claude.exit.is_some() {
            self.ledger.end_soon(services.now());
        }
    }

    pub(super) fn start_next(&mut self, start: Box<Start>, services: &mut Services) {
        self.claude = PipedClaude::default();
        // A script's Claude would have exited before it came.
        let is_ahead = |it: &Wakeup| it.at > Timestamp::now().as_millisecond();
        if let Some(wakeup) = self.wakeup.take().filter(|it| is_ahead(it) && !self.ledger.is_script)
        {
            self.carried_wakeup = Some(wakeup);
        }
        self.ledger.on_start(start.planned.resume.clone());
        let arrival = match self.arrival(&start, services) {
            Ok(arrival) => arrival,
            Err(why) => {
                (self.on_line)(&describe(&why));
                return services.on_exit(1, false);
            }
        };
        let mut args = self.next_arguments(start.planned.resume.as_ref(), services);
        // Before its first turn a fork is made anew, from a conversation that an id may not find here.
        if start.planned.resume.is_none()
            && args.resumes()
            && let Some(transcript) = original(&start.planned.from, services)
        {
            args = args.resuming(transcript.as_os_str());
        }
        if let Some(model) = arrival.turn.model.as_ref().or(start.model.as_ref()) {
            args = args.with("--model", model);
        }
        if let Some(name) = services.context.worktree_to_name(&services.account, &start.planned) {
            args = args.with(WORKTREE, name);
        }
        match services.context.carry_plan(&start.planned, &services.account) {
            Ok(path) => self.claude.moved_plan = path,
            Err(cause) => (self.on_line)(&words::plan_stays(&cause.to_string())),
        }
        let args = self.with_mod(args, services);
        let command = services.context.piped_command(&services.account, &args).map_err(Error::from);
        match command.and_then(|command| self.spawn(command, true, services)) {
            Ok(()) => {
                self.claude.start = Some(start);
                self.relay.arrive(arrival);
            }
            Err(error) => {
                (self.on_line)(&describe(&error));
                services.on_exit(error.exit_code(), false);
            }
        }
    }

    fn arrival(&self, start: &Start, services: &Services) -> Result<Arrival, Loosening> {
        let mut turn = match &start.planned.resume {
            Some(resume) if self.relay.is_withholding() => Turn::last_in(&resume.transcript)?,
            _ => Turn::default(),
        };
        // The model that a command has set for this turn may be the very one that is spent.
        if self.changes_model(start) {
            turn.model = None;
        }
        let own_model = turn.model.is_some().then(|| self.starting_model(services));
        let Services { context, account, .. } = services;
        let settings =
            context.args.awaits_settings().then(|| context.clients_settings(account, true));
        Ok(Arrival { cwd: context.cwd.clone().unwrap_or_default(), turn, own_model, settings })
    }

    /// Whether the usage manager has the conversation go on with another model from `start` on.
    pub(super) fn changes_model(&self, start: &Start) -> bool {
        start.model.is_some() && start.model.as_deref() != self.relay.changed_model()
    }

    /// The model that a Claude on this account would be started with.
    pub(super) fn starting_model(&self, services: &Services) -> String {
        let LaunchContext { args, env, .. } = &*services.context;
        let settings = services.context.settings_on(&services.account);
        let named = args.text("--model").or(env.text("ANTHROPIC_MODEL"));
        named.or(settings.get("model").and_then(Value::as_str)).unwrap_or("default").to_owned()
    }

    pub(super) fn next_arguments(&self, resume: Option<&Resume>, services: &Services) -> Args {
        let given = &services.context.args;
        let mut args = given.clone().streaming().with("--input-format", STREAM);
        args = match (resume, self.relay.session()) {
            (Some(resume), _) => args
                .without_beginning()
                .with(RESUME, services.context.selector(&services.account, resume)),
            (None, Some(id)) if self.transcript(id, services).is_none() => {
                args.without_beginning().with("--session-id", id)
            }
            (None, Some(_)) => args.without_beginning(),
            (None, None) => args,
        };
        let is_chosen = |model: &&str| !services.context.alternates_with(model, &services.account);
        if let Some(model) = self.relay.changed_model().filter(is_chosen) {
            args = args.with("--model", model);
        }
        // It counts for each message, so what is left of it suits only the last.
        if let Some(turns) = given.max_turns().filter(|_| self.client.has_ended) {
            let left = turns.saturating_sub(self.relay.withheld_turns()).max(1);
            args = args.with("--max-turns", left.to_string());
        }
        if let Some(budget) = given.max_budget() {
            args = args.with_max_budget(budget - self.ledger.spent());
        }
        args
    }
}

/// The transcript that the run's options open on `from`, unless the present account has it too.
fn original(from: &Account, services: &Services) -> Option<Utf8PathBuf> {
    let Services { context, account, .. } = services;
    let path = resumed::transcript_in(context.dir(from), context.cwd.as_deref()?, &context.args)?;
    (!transcript::is_in_history(&path, &context.dir(account))).then_some(path)
}
