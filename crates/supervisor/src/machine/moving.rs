//! A move: checked, accepted, the old Claude ended, the new one started, and back if that fails.

use std::time::Duration;

use switch_claude::session::Status;
use switch_protocol::{Reply, Switch};
use switch_types::AccountId;

use super::draft::Draft;
use super::question::Watch;
use super::{Action, Cause, Machine, Move, Obstacle, Order, Setback, Start, World};

/// How long Claude has to end by itself. Killing it can lose the last reply.
const GRACE: Duration = Duration::from_secs(10);

/// The statusline runs a moment after a turn's last hook, with the context that the turn has left.
const STATUSLINE_FOLLOWS: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phase {
    Running,
    /// The hook has been told, and is finishing its answer to Claude.
    Accepted(Move),
    Ending {
        then: Move,
        kill_at: Option<Duration>,
    },
    SigningIn(Move),
    Closing {
        kill_at: Option<Duration>,
    },
}

impl Phase {
    /// Whether Claude still runs, but is about to be replaced.
    pub(super) fn is_leaving(&self) -> bool {
        matches!(self, Self::Accepted(_) | Self::Ending { .. })
    }
}

/// A move that is waiting for its moment.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Wish {
    pub(super) to: AccountId,
    pub(super) cause: Cause,
}

#[derive(Debug, Default)]
pub(super) struct Mover {
    came_from: Option<AccountId>,
    /// Somebody is waiting to hear whether their move is accepted.
    asked: bool,
    /// What the user ordered from outside, or a restart. It goes before the usage manager's wish.
    ordered: Option<Wish>,
    /// The sender of that order may have given up before the answer came.
    unheard: bool,
    checking: bool,
    checked: Option<Move>,
    pub(super) waiting_for: Option<Obstacle>,
    /// The start that has not yet sent SessionStart.
    pub(super) arriving: Option<Start>,
    pub(super) watch: Watch,
    /// No turn has begun since a move.
    pub(super) untried: bool,
    /// The prompt that Claude was started with, until it has submitted it.
    pub(super) opening: Option<String>,
}

impl Machine {
    pub(super) fn on_switch(&mut self, switch: Switch, inside: bool) {
        let refusal = if self.phase != Phase::Running || self.mover.asked {
            "a switch is already under way in that terminal"
        } else if self.conversation.current.is_none() {
            "Claude is still starting in that terminal, or is asking something"
        } else if !inside && !self.has_pty && !self.auto.at_limit {
            "that launcher has no PTY, so it cannot tell whether a draft would be lost\nhint: type /switch there"
        } else {
            self.mover.asked = true;
            return self.check(switch, if inside { Cause::Asked } else { Cause::Ordered });
        };
        self.act(Action::Reply(Reply::Refused(refusal.to_owned())));
    }

    fn check(&mut self, switch: Switch, cause: Cause) {
        self.act(Action::Check(Order {
            switch,
            cause,
            came_from: self.mover.came_from.clone(),
            conversation: self.conversation.current.clone().unwrap_or_default(),
            on_disk: self.conversation.on_disk,
            tasks: self.conversation.tasks.clone(),
        }));
    }

    pub(super) fn on_checked(
        &mut self,
        cause: Cause,
        outcome: Result<Move, String>,
        world: &World<'_>,
    ) {
        if matches!(cause, Cause::Asked | Cause::Ordered) {
            self.mover.asked = false;
            let reply = match outcome {
                Ok(checked) if self.phase == Phase::Running => self.accept(checked, world),
                Ok(_) => Reply::Refused("that terminal is closing".to_owned()),
                Err(reason) => Reply::Refused(reason),
            };
            return self.act(Action::ReplyToSwitch(reply));
        }
        self.mover.checking = false;
        match outcome {
            Ok(checked) => self.mover.checked = Some(checked),
            Err(reason) => {
                let reason = reason.lines().next().unwrap_or_default();
                self.act(Action::Notify(format!("could not switch: {reason}")));
                match self.mover.ordered.take().or(self.auto.wish.take()) {
                    Some(Wish { cause: Cause::Restart, .. }) => self.typist.owed = None,
                    Some(Wish { to, cause }) if !cause.is_by_hand() => self.bar(to, world),
                    _ => {}
                }
            }
        }
    }

    fn accept(&mut self, checked: Move, world: &World<'_>) -> Reply {
        let headline = checked.headline.clone();
        if checked.cause == Cause::Asked {
            let text =
                [headline].iter().chain(&checked.notes).cloned().collect::<Vec<_>>().join("\n");
            self.hold_keys();
            self.phase = Phase::Accepted(checked);
            return Reply::Accepted(text);
        }
        let wish = Wish { to: checked.to, cause: Cause::OrderDue };
        let waiting =
            self.move_obstacle(&wish, world).map(|it| format!(", waiting for {}", it.words()));
        (self.mover.ordered, self.mover.unheard) = (Some(wish), true);
        Reply::Accepted(headline + &waiting.unwrap_or_default())
    }

    pub(super) fn on_hung_up(&mut self, heard: bool, world: &World<'_>) {
        match std::mem::replace(&mut self.phase, Phase::Running) {
            Phase::Accepted(accepted) if heard => self.leave(accepted, world),
            // It gave up waiting, and told the user that nothing would happen.
            Phase::Accepted(_) => self.log("no switch: the hook did not wait for the answer"),
            other => self.phase = other,
        }
        self.mover.unheard = false;
        if !heard && self.mover.ordered.take_if(|wish| wish.cause == Cause::OrderDue).is_some() {
            self.log("no switch: the command did not wait for the answer");
        }
    }

    /// Resumes on the same account, so that the prompt that is owed can be given as an argument.
    pub(super) fn restart(&mut self, world: &World<'_>) {
        if self.mover.ordered.is_none() {
            self.mover.ordered = Some(Wish { to: self.account.clone(), cause: Cause::Restart });
            self.wake_at(world.now);
        }
    }

    /// A turn has begun, so there is nothing left to carry on.
    pub(super) fn on_turn_after_move(&mut self) {
        self.mover.untried = false;
        if self.mover.opening.take().is_some() && self.draft.last_key.is_none() {
            // What we may have taken for an interruption was a slow start.
            self.draft.returned = false;
        }
        self.mover.ordered.take_if(|wish| wish.cause == Cause::Restart);
    }

    /// Takes the next step of a move that is wished for. Says whether that has the floor.
    pub(super) fn advance_move(&mut self, world: &World<'_>) -> bool {
        if !self.has_pty && !self.auto.at_limit && self.mover.ordered.take().is_some() {
            self.log("no switch: the conversation went on, and with no PTY a draft could be lost");
        }
        let automatic = self.auto.wish.clone().filter(|_| self.auto_is_on(world.config));
        let wish = self.mover.ordered.clone().or(automatic);
        let waiting_for = wish.as_ref().and_then(|wish| self.move_obstacle(wish, world));
        if let Some(obstacle) = waiting_for {
            self.wait_for(obstacle, world);
            if self.mover.waiting_for != waiting_for && obstacle != Obstacle::Turn {
                let news = format!("switch: waiting for {}", obstacle.words());
                // At a limit Claude's menu may hide the statusline.
                self.act(if self.auto.at_limit { Action::Notify(news) } else { Action::Log(news) });
            }
        }
        self.mover.waiting_for = waiting_for;
        let checked = self.mover.checked.take();
        let Some(wish) = wish.filter(|_| waiting_for.is_none()) else { return self.mover.asked };
        if self.mover.asked
            || self.mover.unheard
            || self.mover.checking
            || (self.mover.ordered.is_none() && !self.verdict_is_fresh(world))
        {
            self.mover.checked = checked;
            return true;
        }
        let current = self.conversation.current.as_ref();
        let still_true =
            |it: &Move| it.to == wish.to && it.resume.as_ref().is_none_or(|it| Some(it) == current);
        match checked.filter(still_true) {
            Some(checked) if !self.has_pty || self.claim(world) => self.leave(checked, world),
            Some(checked) => self.mover.checked = Some(checked),
            None => {
                self.mover.checking = true;
                self.check(Switch { to: Some(wish.to), sign_in: None }, wish.cause);
            }
        }
        true
    }

    pub(super) fn move_obstacle(&mut self, wish: &Wish, world: &World<'_>) -> Option<Obstacle> {
        if self.auto.at_limit && self.conversation.current.is_some() && !self.conversation.in_turn()
        {
            // Nothing can go on here, and the dialog is Claude's limit menu. Only a draft counts.
            let patience = world.config.auto.draft_seconds;
            return (self.draft.has_typing() && !self.keys_have_rested(patience, world))
                .then_some(Obstacle::Draft);
        }
        let obstacle = self
            .obstacle(world)
            .filter(|&it| it != Obstacle::Draft || !self.only_our_line_is_in_the_box());
        // A server never ends, and meanwhile every turn would cost money.
        let tasks = &self.conversation.tasks;
        let command = match wish.cause {
            Cause::ExtraUsage => tasks.iter().any(|task| task.is_subagent()),
            _ => world.status == Status::Shell || !tasks.is_empty(),
        };
        // Hand off first, so that the small context is what gets sent again.
        let handoff = self.handoff.is_under_way()
            || (wish.cause == Cause::Threshold && self.handoff_is_due(world));
        let unreported = wish.cause == Cause::Threshold
            && self.context_is_on(world.config)
            && self.typist.owed.is_none()
            && world.now < self.last_activity + STATUSLINE_FOLLOWS;
        obstacle
            .or(unreported.then_some(Obstacle::Turn))
            .or(command.then_some(Obstacle::Command))
            .or(handoff.then_some(Obstacle::Handoff))
    }

    fn leave(&mut self, checked: Move, world: &World<'_>) {
        self.act(Action::Terminate);
        self.act(Action::WriteNote(checked.clone()));
        self.phase = Phase::Ending { then: checked, kill_at: Some(world.now + GRACE) };
        self.wake_at(world.now + GRACE);
    }

    /// Saves what a move takes from the box. That waits for the terminal's last word on Claude,
    /// because a key that Claude was sent can reach us after the hook's hang-up.
    fn save_draft(&mut self) {
        if !self.phase.is_leaving() {
            return;
        }
        let typed = self.draft.typed();
        if !typed.trim().is_empty() {
            self.act(Action::SaveDraft(typed));
        }
    }

    pub(super) fn on_closed(&mut self, world: &World<'_>) {
        self.save_draft();
        if !matches!(self.phase, Phase::Closing { .. }) {
            self.act(Action::Terminate);
            self.phase = Phase::Closing { kill_at: Some(world.now + GRACE) };
        }
    }

    pub(super) fn kill_when_due(&mut self, world: &World<'_>) {
        let (Phase::Ending { kill_at, .. } | Phase::Closing { kill_at }) = &mut self.phase else {
            return;
        };
        if kill_at.take_if(|at| *at <= world.now).is_some() {
            self.log("Claude did not end when told to, and was killed");
            self.act(Action::Kill);
        } else if let Some(at) = *kill_at {
            self.wake_at(at);
        }
    }

    pub(super) fn on_exit(&mut self, code: i32, world: &World<'_>) {
        self.save_draft();
        if let Phase::Accepted(of) = &self.phase {
            self.act(Action::WriteNote(of.clone()));
        }
        let arriving = self.mover.arriving.take();
        self.lose_claude();
        match (std::mem::replace(&mut self.phase, Phase::Running), arriving) {
            (Phase::Accepted(of) | Phase::Ending { then: of, .. }, _) => match &of.sign_in {
                Some(sign_in) => {
                    self.act(Action::SignIn {
                        account: of.to.clone(),
                        flags: sign_in.flags.clone(),
                    });
                    self.phase = Phase::SigningIn(of);
                }
                None => self.start(of, None, world),
            },
            (Phase::SigningIn(of), _) if code != 0 => {
                self.start(of, Some(Setback::SignInCancelled), world)
            }
            (Phase::SigningIn(mut of), _) => {
                if of.sign_in.as_ref().is_some_and(|sign_in| sign_in.stay) {
                    of.to = of.from.clone();
                }
                self.start(of, None, world);
            }
            (Phase::Running, Some(Start { of, setback: None, .. }))
                if code != 0 && of.to != of.from =>
            {
                self.start(of, Some(Setback::CouldNotResume(code)), world);
            }
            (Phase::Running, Some(Start { of, .. })) if code != 0 => {
                self.act(Action::Strand { resume: of.resume, code });
            }
            (Phase::Running | Phase::Closing { .. }, _) => self.act(Action::Exit(code)),
        }
    }

    fn lose_claude(&mut self) {
        self.mover = Mover { came_from: self.mover.came_from.take(), ..Mover::default() };
        self.draft = Draft::default();
        self.conversation.lose_claude();
        self.typist.lose_claude();
        self.handoff.lose_claude();
        self.auto.lose_claude();
    }

    fn start(&mut self, of: Move, setback: Option<Setback>, world: &World<'_>) {
        self.account = if setback.is_some() { of.from.clone() } else { of.to.clone() };
        // Back where it was stuck, the turn would only fail again. A handoff has its own prompts.
        let stuck = self.auto.at_limit && setback.is_some();
        let can_go_on = !stuck && !self.handoff.is_wanted() && of.resume.is_some();
        let start = Start {
            account: self.account.clone(),
            changes: self.conversation.changes.clone(),
            prompt: self.typist.owed.as_ref().filter(|_| can_go_on).map(|owed| owed.prompt.clone()),
            of,
            setback,
        };
        if start.of.cause != Cause::Asked {
            self.mover.watch = Watch::Since(world.now);
        }
        self.mover.arriving = Some(start.clone());
        self.act(Action::Start(start));
    }

    /// SessionStart is the only sign that a resume has worked.
    pub(super) fn on_arrival(&mut self, world: &World<'_>) {
        let Some(Start { of, setback, prompt, .. }) = self.mover.arriving.take() else { return };
        if let Some(resume) =
            of.resume.filter(|it| self.conversation().is_some_and(|now| now.id == it.id))
        {
            self.conversation.current = Some(resume);
        }
        if prompt.is_some() {
            self.typist.owed = None;
            // Claude submits it in a moment, and looks idle until then.
            self.conversation.begin_turn(world);
        }
        (self.mover.untried, self.mover.opening) = (true, prompt);
        if let Watch::Since(since) = &mut self.mover.watch {
            *since = world.now;
        }
        // Only the first Claude can have kept such a variable.
        self.overrides_login = false;
        let moved = setback.is_none() && of.to != of.from;
        if moved {
            self.mover.came_from = Some(of.from);
            self.auto.on_moved(of.cause, world);
        }
        if setback.is_none() {
            self.leave_limit();
        } else if !of.cause.is_by_hand() {
            self.bar(of.to, world);
        }
        self.act(Action::Arrived { by_hand: moved && of.cause.is_by_hand() });
    }
}
