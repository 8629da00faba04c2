//! The launcher's decisions, as a state machine: events in, actions out, time passed in.
//!
//! An event first updates what is known. Then [`Machine::advance`] takes the one next step that is
//! due and safe: a move, else a step of a handoff, else carrying an interrupted turn on.

mod auto;
mod brief;
mod conversation;
mod draft;
mod handoff;
mod hooks;
mod message;
mod moving;
mod question;
#[cfg(test)]
mod tests;
mod typing;

use std::time::Duration;

use switch_claude::args::Mode;
use switch_claude::session::Status;
use switch_protocol::{Control, Reply, Report};
use switch_terminal::Key;
use switch_types::AccountId;

use self::auto::Auto;
pub(crate) use self::auto::{ESC_FIRST, Mark};
pub(crate) use self::brief::Brief;
use self::conversation::Conversation;
use self::draft::Draft;
use self::handoff::Handoff;
pub(crate) use self::message::*;
use self::moving::{Mover, Phase};
use self::typing::Typist;

#[derive(Debug)]
pub(crate) struct Machine {
    account: AccountId,
    /// Without a pseudo-terminal we can neither see keys nor type.
    has_pty: bool,
    /// Plain `claude` kept a token variable, so the account's limits are not this Claude's.
    overrides_login: bool,
    phase: Phase,
    conversation: Conversation,
    draft: Draft,
    mover: Mover,
    auto: Auto,
    handoff: Handoff,
    typist: Typist,
    /// When something last happened, other than time passing.
    last_event: Duration,
    /// When the user or the model last did something.
    last_activity: Duration,
    deadline: Option<Duration>,
    actions: Vec<Action>,
}

/// What stands in the way of typing, or of a move that must lose nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Obstacle {
    Starting,
    Turn,
    Dialog,
    Draft,
    Subagent,
    Command,
    Handoff,
}

impl Obstacle {
    /// Completes "waiting for ...".
    fn words(self) -> &'static str {
        match self {
            Self::Starting => "Claude to start",
            Self::Turn => "the turn to end",
            Self::Dialog => "a dialog",
            Self::Draft => "your draft",
            Self::Subagent => "a subagent",
            Self::Command => "a background command",
            Self::Handoff => "the handoff",
        }
    }
}

impl Machine {
    /// The machine of a launcher that has just started Claude on `account`.
    pub(crate) fn new(account: AccountId, has_pty: bool, overrides_login: bool) -> Self {
        Self {
            account,
            has_pty,
            overrides_login,
            phase: Phase::Running,
            conversation: Conversation::default(),
            draft: Draft::default(),
            mover: Mover::default(),
            auto: Auto::default(),
            handoff: Handoff::default(),
            typist: Typist::default(),
            last_event: Duration::ZERO,
            last_activity: Duration::ZERO,
            deadline: None,
            actions: Vec::new(),
        }
    }

    pub(crate) fn step(&mut self, event: Event, world: &World<'_>) -> Vec<Action> {
        if !matches!(event, Event::Tick | Event::Claimed) {
            self.last_event = world.now;
        }
        if matches!(event, Event::Hook { .. } | Event::Key(_) | Event::KeyHeld) {
            self.last_activity = world.now;
        }
        self.deadline = None;
        self.take(event, world);
        self.advance(world);
        self.release_unless_needed();
        std::mem::take(&mut self.actions)
    }

    /// When to send [`Event::Tick`]. There is none while nothing is being waited for.
    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.deadline
    }

    pub(crate) fn conversation(&self) -> Option<&Resume> {
        self.conversation.current.as_ref()
    }

    pub(crate) fn overrides_login(&self) -> bool {
        self.overrides_login
    }

    pub(crate) fn report(&self) -> &Report {
        &self.conversation.report
    }

    /// What the launcher is busy with, if it is not just watching Claude.
    pub(crate) fn doing(&self) -> Option<&'static str> {
        match self.phase {
            Phase::SigningIn(_) => Some("signing in"),
            Phase::Closing { .. } => Some("closing"),
            Phase::Accepted(_) | Phase::Ending { .. } => Some("switching"),
            Phase::Running if self.auto.is_paused() => Some("paused"),
            Phase::Running if self.auto.at_limit => Some("at its limit"),
            Phase::Running if self.handoff.is_under_way() => Some("handing off"),
            Phase::Running => None,
        }
    }

    fn take(&mut self, event: Event, world: &World<'_>) {
        match event {
            Event::Hook { input, blocked } => self.on_hook(&input, blocked, world),
            Event::BriefPart(part) => self.on_brief_part(part),
            Event::Report(report) => self.on_report(report, world),
            Event::Switch { switch, inside } => self.on_switch(switch, inside),
            Event::Control(control) => self.on_control(control, world),
            Event::HungUp { heard } => self.on_hung_up(heard, world),
            Event::Key(key) => self.on_key(key, world),
            Event::KeyHeld => {
                self.draft.last_key = Some(world.now);
                self.stand_back(world);
            }
            Event::Claimed => self.typist.holds_keys = true,
            Event::Exited(code) => self.on_exit(code, world),
            Event::Closed => self.on_closed(world),
            Event::Tick => {}
            Event::Checked { cause, outcome } => self.on_checked(cause, outcome, world),
            Event::Judged { verdict, reason, losers, .. } => {
                self.on_judged(verdict, &reason, &losers, world)
            }
            Event::Failed(limit) => self.on_failure(limit.as_ref(), world),
            Event::Spent(spent) => self.on_spent(spent, world),
            Event::Saved(brief) => self.on_brief_saved(brief),
            Event::Coloured => self.on_coloured(),
        }
    }

    fn on_report(&mut self, report: Report, world: &World<'_>) {
        if self.conversation.take_report(report) {
            self.judge(world);
        }
        self.check_for_a_loop(world);
    }

    fn on_key(&mut self, key: Key, world: &World<'_>) {
        // No hook tells of `/plan`. An empty conversation has no transcript to keep the mode in.
        let is_command = key == Key::Enter
            && self.draft.holds_a_command()
            && self.conversation.on_disk != OnDisk::Nothing;
        if key == Key::BackTab || is_command {
            self.conversation.changes.mode = Mode::Changed;
        }
        if matches!(key, Key::Escape | Key::Ctrl('c')) {
            self.on_interruption();
        }
        self.stand_back(world);
        let goes_on = self.auto.turn_is_held && world.status == Status::Busy;
        self.draft.key(key, self.conversation.in_turn() || goes_on, world);
    }

    fn on_control(&mut self, control: Control, world: &World<'_>) {
        let reply = match control {
            Control::Auto(on) => self.set_auto(on, world),
            Control::Context(on) => self.set_context(on, world),
            Control::HandOff => self.ask_for_handoff(world),
            Control::Reset => self.reset_handoff(),
            Control::Explain => return self.explain(world),
            Control::Refresh => {
                if self.auto.at_limit {
                    self.judge(world);
                }
                self.look_again_now(world);
                Reply::Done
            }
        };
        self.act(Action::Reply(reply));
    }

    fn advance(&mut self, world: &World<'_>) {
        if self.phase != Phase::Running {
            return self.kill_when_due(world);
        }
        self.draft.settle(self.conversation.in_turn() || self.auto.at_limit, world);
        if self.conversation.observe(world) {
            self.draft.returned = true;
            self.on_interruption();
        }
        self.watch_the_turn_after_a_limit(world);
        self.watch_for_a_question(world);
        self.wake_when_paused(world);
        let _took_a_step = self.await_confirmation(world)
            || self.advance_move(world)
            || self.advance_handoff(world)
            || self.carry_on(world);
    }

    /// What keeps Claude from being known to be idle at an empty prompt, if anything does.
    fn obstacle(&self, world: &World<'_>) -> Option<Obstacle> {
        let subagent = self.conversation.tasks.iter().any(|task| task.is_subagent());
        match world.status {
            _ if self.conversation.current.is_none() || self.is_delivering() => {
                Some(Obstacle::Starting)
            }
            Status::Waiting => Some(Obstacle::Dialog),
            _ if self.conversation.in_turn() => Some(Obstacle::Turn),
            _ if !self.draft.is_empty() => Some(Obstacle::Draft),
            _ if subagent => Some(Obstacle::Subagent),
            Status::Busy => Some(Obstacle::Turn),
            Status::Unknown => Some(Obstacle::Starting),
            Status::Idle | Status::Shell => None,
        }
    }

    /// Waits for `obstacle` to go. Keys are events, but nothing tells us when Claude's status
    /// changes, so for that we look again: soon after an event, and seldom later.
    fn wait_for(&mut self, obstacle: Obstacle, world: &World<'_>) {
        if obstacle != Obstacle::Draft || self.draft.awaits_command() {
            let quiet = world.now.saturating_sub(self.last_event);
            self.wake_at(
                world.now + (quiet / 2).clamp(Duration::from_millis(25), Duration::from_secs(5)),
            );
        }
    }

    /// Whether the time `at` has come. If it has not, a tick is asked for.
    fn has_come(&mut self, at: Duration, world: &World<'_>) -> bool {
        if world.now < at {
            self.wake_at(at);
        }
        world.now >= at
    }

    /// Whether the user has left the keyboard alone for `quiet`.
    fn keys_have_rested(&mut self, quiet: Duration, world: &World<'_>) -> bool {
        self.draft.last_key.is_none_or(|last| self.has_come(last + quiet, world))
    }

    fn wake_at(&mut self, at: Duration) {
        self.deadline = Some(self.deadline.map_or(at, |deadline| deadline.min(at)));
    }

    fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    fn log(&mut self, message: impl Into<String>) {
        self.act(Action::Log(message.into()));
    }
}
