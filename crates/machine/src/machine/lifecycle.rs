//! Leaving one Claude, arriving in the next and restoring it, or going back if that fails.

use std::time::Duration;

use super::Machine;
use crate::command::{Command, GoOn, Start};
use crate::notice::Notice;
use crate::observation::Activity;
use crate::requests::Stage;
use crate::restore::Restoration;
use crate::running::Progress;
use crate::step::Step;
use crate::turn::PendingPrompt;
use crate::values::{Cause, Caveat, Move, RollbackReason};
use crate::watch::StartWatch;

/// How long Claude has to end by itself. Killing it can lose the last reply.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phase {
    Running,
    Leaving {
        departure: Departure,
        kill_at: Option<Duration>,
    },
    SigningIn(Departure),
    /// The next Claude has been started, and is not up yet.
    Arriving(Box<Start>, Departure),
    Closing {
        kill_at: Option<Duration>,
    },
}

/// A move, and how the Claude stood that was ended for it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Departure {
    planned: Box<Move>,
    at_limit: bool,
    /// Its turn was waiting at a checkpoint.
    mid_turn: bool,
}

impl Machine {
    fn departure(&self, planned: Box<Move>) -> Departure {
        let (at_limit, mid_turn) = (self.claude.limit.is_reached(), self.claude.turn.is_running());
        Departure { planned, at_limit, mid_turn }
    }

    pub(super) fn leave(&mut self, planned: Box<Move>, step: &mut Step<'_>) {
        self.claude.has_stopped_workflow |= self.claude.tasks.workflows > 0;
        self.plan_to_resume_workflows(step);
        step.command(Command::Stop(Some(planned.clone())));
        step.wake_at(step.now + EXIT_TIMEOUT);
        self.phase = Phase::Leaving {
            departure: self.departure(planned),
            kill_at: Some(step.now + EXIT_TIMEOUT),
        };
    }

    /// A turn that begins while Claude is being ended gets no request out, so the next takes it up.
    pub(super) fn carry_turn_if_leaving(&mut self) {
        if let Phase::Leaving { departure, .. } = &mut self.phase {
            departure.mid_turn = true;
        }
    }

    /// Only a command of the user's makes Claude restart itself, so one that keeps failing stays down.
    pub(super) fn on_lost(&mut self, planned: Box<Move>, step: &mut Step<'_>) {
        if self.phase == Phase::Running && self.claude.input.was_touched_since(Duration::ZERO) {
            self.leave(planned, step);
        }
    }

    pub(super) fn on_closed(&mut self, step: &mut Step<'_>) {
        if !matches!(self.phase, Phase::Closing { .. }) {
            step.command(Command::Stop(None));
            self.phase = Phase::Closing { kill_at: Some(step.now + EXIT_TIMEOUT) };
        }
    }

    pub(super) fn kill_when_due(&mut self, step: &mut Step<'_>) {
        if let Phase::Leaving { kill_at, .. } | Phase::Closing { kill_at } = &mut self.phase
            && kill_at.take_if(|at| step.has_come(*at)).is_some()
        {
            step.notice(Notice::Killed);
            step.command(Command::Kill);
        }
    }

    pub(super) fn on_exit(&mut self, code: i32, interrupted: bool, step: &mut Step<'_>) {
        // The user was told that the move would be made, so a crash does not call it off.
        if let (Phase::Running, Some(pending)) = (&self.phase, self.claude.requests.first())
            && let (Cause::SlashCommand, Stage::Answered { planned, .. }) =
                (pending.cause, &pending.stage)
        {
            self.leave(planned.clone(), step);
        }
        let lacks_trust = std::mem::take(&mut self.claude).lacks_trust;
        self.handoff.postpone();
        match std::mem::replace(&mut self.phase, Phase::Running) {
            Phase::Leaving { departure, .. } if departure.planned.sign_in.is_some() => {
                step.command(Command::SignIn(departure.planned.clone()));
                self.phase = Phase::SigningIn(departure);
            }
            Phase::Leaving { departure, .. } => self.start(departure, None, step),
            Phase::SigningIn(departure) if code != 0 => {
                self.start(departure, Some(RollbackReason::SignInCancelled), step);
            }
            Phase::SigningIn(mut departure) => {
                let planned = &mut departure.planned;
                if planned.sign_in.as_ref().is_some_and(|sign_in| sign_in.stay) {
                    planned.to = planned.from.clone();
                }
                self.start(departure, None, step);
            }
            Phase::Arriving(start, departure) if code != 0 => {
                // Ctrl+C says nothing against the account: the user wants to stop.
                if interrupted || start.account().id == start.planned.from.id {
                    step.notice(Notice::Stranded);
                    step.command(Command::Strand { resume: start.planned.resume, code });
                } else if lacks_trust {
                    self.start(departure, Some(RollbackReason::NotTrusted), step);
                } else {
                    self.start(departure, Some(RollbackReason::CouldNotResume(code)), step);
                }
            }
            Phase::Running | Phase::Arriving(..) | Phase::Closing { .. } => {
                step.command(Command::Exit(code));
            }
        }
    }

    fn start(
        &mut self,
        mut left: Departure,
        rollback: Option<RollbackReason>,
        step: &mut Step<'_>,
    ) {
        // Back where it was stuck, the turn would only fail again. A handoff has its own prompts.
        let stuck =
            rollback.is_some() && (left.at_limit || left.planned.cause == Cause::ExtraUsage);
        let can_go_on = !stuck && !self.handoff.is_wanted() && left.planned.resume.is_some();
        let pending = self.pending_prompt.map(|(prompt, _)| prompt.after_move(step.config));
        let go_on = pending.or(left.mid_turn.then_some(GoOn::ResumeTurn));
        let mut planned = (*left.planned).clone();
        if go_on.is_none() {
            planned.caveats.retain(|caveat| !caveat.restricts_turn());
        }
        // The user has stopped it, or it would go on with less than it was restricted by.
        let must_stop = self.hold.has_stop() || planned.caveats.iter().any(Caveat::restricts_turn);
        // An empty conversation would be restarted for ever, with no work to go on with.
        if must_stop || (planned.cause == Cause::Restart && planned.resume.is_none()) {
            self.pending_prompt = None;
            left.mid_turn = false;
        }
        let model = self.auto.next_model(planned.cause.is_by_rule() && rollback.is_none());
        let start = Box::new(Start {
            model: model.map(|change| change.to),
            planned,
            rollback,
            go_on: if can_go_on && !must_stop { go_on } else { None },
            standing: if left.planned.cause.is_by_rule() { self.auto.standing() } else { None },
        });
        self.account = start.account().id.clone();
        self.claude.watch = StartWatch::starting(step.now);
        self.hold.claim(step);
        step.command(Command::Start(start.clone()));
        self.phase = Phase::Arriving(start, left);
    }

    pub(super) fn on_ready(&mut self, has_messages: bool, step: &mut Step<'_>) {
        self.claude.conversation.get_or_insert(Progress { has_messages, context: None });
        let Phase::Arriving(start, left) = self.phase.clone() else { return };
        let Start { planned: Move { from, to, cause, .. }, rollback, go_on, standing, .. } = *start;
        self.phase = Phase::Running;
        // Only the first Claude can have kept what overrides its login.
        self.login_overridden = false;
        self.claude.watch = StartWatch::up(step.now);
        if step.abilities.restores {
            self.claude.restoration = Restoration::due(step.now);
            self.has_deferred = true;
        }
        if go_on.is_some() {
            self.pending_prompt = None;
            // Claude begins in a moment, and looks idle until then.
            self.claude.turn.expect(step.now);
        } else if self.hold.has_stop() {
            self.pending_prompt = None;
        } else if left.mid_turn && self.pending_prompt.is_none() {
            self.pending_prompt = Some((PendingPrompt::Stop, step.now));
        }

        if let Some(reason) = rollback {
            step.notice(Notice::RolledBack { from: from.name, to: to.name, reason, cause });
            if left.at_limit {
                self.claude.limit.reach(step.now);
            }
            if !cause.is_by_hand() {
                self.auto.bar(to.id, step.now);
            }
            if left.at_limit || !cause.is_by_hand() {
                self.evaluate(step);
            }
            return;
        }
        self.auto.set_model(self.auto.next_model(cause.is_by_rule()));
        if to.id != from.id {
            self.came_from = Some(from.id);
            self.auto.on_moved(cause.is_by_hand(), step.clock);
            self.auto.set_paying(to.billed && cause.is_by_rule());
            if cause.is_by_hand() {
                step.command(Command::NoteChoice);
            }
        }
        step.notice(Notice::Switched { from: from.name, to: to.name, reason: cause, standing });
    }

    pub(super) fn advance_restoration(&mut self, step: &mut Step<'_>) {
        let has_begun = if step.abilities.holds_requests {
            self.claude.has_requested
        } else {
            step.activity == Activity::Busy
        };
        self.claude.restoration.advance(self.claude.turn.is_running() && !has_begun, step);
    }

    pub(super) fn watch_the_start(&mut self, step: &mut Step<'_>) {
        let limit = self.claude.limit;
        if !step.abilities.shows_dialogs || limit.is_reached() || limit.is_suspected() {
            return self.claude.watch.stop();
        }
        let is_news = self.claude.watch.look(self.claude.turn.is_running(), step);
        let is_limit_menu = self.claude.watch.is_asking()
            && self.phase == Phase::Running
            && step.spent
            && self.auto_is_on(step.config);
        if is_limit_menu {
            self.claude.watch.stop();
            step.notice(Notice::LimitReached { limit: None });
            let was_in_turn = self.claude.turn.is_running();
            self.claude.turn.end();
            self.get_stuck(was_in_turn, step);
        } else if is_news {
            step.notice(Notice::Question);
        }
    }
}
