//! The usage manager: when to ask the rule, and what to do about its verdict.

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::session::Status;
use switch_claude::transcript::{Limit, LimitKind};
use switch_protocol::Reply;
use switch_registry::Config;
use switch_types::AccountId;
use switch_usage::{Urgency, Verdict};

use super::conversation::Turn;
use super::moving::Wish;
use super::{Action, Case, Cause, Machine, Obstacle, World};

/// A move that has waited for longer than this is judged again before it is made.
const VERDICT_KEEPS: Duration = Duration::from_secs(30);

/// Our timers stand still while the machine sleeps, so a pause looks at the clock this often.
const GLANCE: Duration = Duration::from_secs(30);

/// How long after a reset a pause ends, in case our clock is ahead of the service's.
const SKEW: Duration = Duration::from_secs(10);

/// How long an account that failed us is passed over.
const BARRED_FOR: Duration = Duration::from_secs(30 * 60);

pub(crate) const ESC_FIRST: &str = "limit reached: press Esc, then /switch";

/// Claude takes a queued prompt within this time of a failure.
const QUEUE_FOLLOWS: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Auto {
    /// `/switch auto on|off`, which outranks the config.
    here: Option<bool>,
    /// The last turn failed, and cannot go on on this account as things stand.
    pub(super) at_limit: bool,
    /// No turn has yet succeeded on the account that we moved to.
    pub(super) on_trial: bool,
    pub(super) wish: Option<Wish>,
    judging: Judging,
    judged_at: Duration,
    last_reason: String,
    pause: Option<Pause>,
    last_switch: Option<Timestamp>,
    barred: Vec<(AccountId, Duration)>,
    /// Claude's limit menu may be open, and would swallow a `/switch`.
    menu_in_the_way: bool,
    /// The limit that the model last answered with, and when, until it answers with something else.
    pub(super) refusal: Option<(Limit, Duration)>,
    /// A turn behind the limit menu counts as failed, but goes on with no hook if the menu closes.
    pub(super) turn_is_held: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Judging {
    #[default]
    No,
    Yes,
    /// Something has happened since the rule was asked, so its answer is of no use.
    Again,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pause {
    until: Option<Timestamp>,
}

/// What the statusline says of the usage manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    On,
    Waiting(&'static str),
    Paused(Option<Timestamp>),
}

impl Auto {
    pub(super) fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    pub(super) fn is_judging(&self) -> bool {
        self.judging != Judging::No
    }

    /// A turn has begun. Long after a limit it was not queued, and its dialogs are the user's.
    pub(super) fn on_turn(&mut self, world: &World<'_>) {
        self.refusal.take_if(|(_, at)| world.now > *at + QUEUE_FOLLOWS);
    }

    pub(super) fn lose_claude(&mut self) {
        (self.refusal, self.turn_is_held) = (None, false);
        (self.wish, self.pause, self.judging, self.menu_in_the_way) =
            (None, None, Judging::No, false);
    }

    pub(super) fn on_moved(&mut self, cause: Cause, world: &World<'_>) {
        self.last_switch = Some(world.clock);
        self.on_trial = !cause.is_by_hand();
    }
}

impl Machine {
    pub(super) fn auto_is_on(&self, config: &Config) -> bool {
        self.auto.here.unwrap_or(config.auto.enabled) && !self.overrides_login
    }

    pub(crate) fn auto_mark(&self, config: &Config) -> Option<Mark> {
        match (self.mover.waiting_for, self.auto.pause) {
            (Some(obstacle), _) => Some(Mark::Waiting(obstacle.words())),
            (None, Some(pause)) => Some(Mark::Paused(pause.until)),
            (None, None) => self.auto_is_on(config).then_some(Mark::On),
        }
    }

    pub(crate) fn menu_is_in_the_way(&self) -> bool {
        self.auto.menu_in_the_way
    }

    pub(super) fn set_auto(&mut self, on: bool, world: &World<'_>) -> Reply {
        if on && self.overrides_login {
            return Reply::Refused(
                "a variable such as ANTHROPIC_API_KEY overrides the login here, so this terminal is \
                 never switched automatically\nhint: start Claude with `claude-NAME`"
                    .to_owned(),
            );
        }
        self.auto.here = Some(on);
        if self.auto.at_limit {
            self.judge(world);
        }
        Reply::Accepted(match (on, self.has_pty) {
            (false, _) => "the usage manager is off in this terminal",
            (true, true) => "the usage manager is on in this terminal",
            (true, false) => "the usage manager is on in this terminal; with no PTY it moves only at a hard limit",
        }.to_owned())
    }

    fn case(&mut self, world: &World<'_>) -> Case {
        self.auto.barred.retain(|&(_, since)| world.now < since + BARRED_FOR);
        Case {
            model: self.conversation.report.model.clone(),
            at_limit: self.auto.at_limit,
            mid_turn: self.conversation.in_turn(),
            last_switch: self.auto.last_switch,
            barred: self.auto.barred.iter().map(|(account, _)| account.clone()).collect(),
        }
    }

    pub(super) fn explain(&mut self, world: &World<'_>) {
        let wish = Wish { to: self.account.clone(), cause: Cause::Threshold };
        // Claude is busy with the very hook that asks.
        let in_turn = self.conversation.in_turn();
        let waiting_for = self.move_obstacle(&wish, world);
        let waiting_for =
            waiting_for.filter(|&it| in_turn || it != Obstacle::Turn).map(|it| it.words());
        let case = Case { mid_turn: false, ..self.case(world) };
        self.act(Action::Explain { case, waiting_for });
    }

    pub(super) fn judge(&mut self, world: &World<'_>) {
        if !self.auto_is_on(world.config) || !(self.has_pty || self.auto.at_limit) {
            (self.auto.wish, self.auto.pause) = (None, None);
        } else if self.auto.is_judging() {
            self.auto.judging = Judging::Again;
        } else {
            self.auto.judging = Judging::Yes;
            let case = self.case(world);
            self.act(Action::Judge(case));
        }
    }

    /// Whether the wish can be acted on as it is. If it is old, the rule is asked again.
    pub(super) fn verdict_is_fresh(&mut self, world: &World<'_>) -> bool {
        if !self.auto.is_judging() && world.now >= self.auto.judged_at + VERDICT_KEEPS {
            self.judge(world);
            return false;
        }
        !self.auto.is_judging()
    }

    pub(super) fn on_judged(
        &mut self,
        verdict: Verdict,
        reason: &str,
        losers: &[String],
        world: &World<'_>,
    ) {
        if std::mem::take(&mut self.auto.judging) != Judging::Yes || !self.auto_is_on(world.config)
        {
            return self.judge(world);
        }
        self.auto.judged_at = world.now;
        if !reason.is_empty() && self.auto.last_reason != reason {
            self.log(format!("auto: {}", [&[reason.to_owned()], losers].concat().join("; ")));
            self.auto.last_reason = reason.to_owned();
        }
        let was_paused = self.auto.pause.take().is_some();
        self.auto.wish = None;
        match verdict {
            Verdict::Move { to, urgency } => {
                let cause = match urgency {
                    Urgency::Limit => Cause::Limit,
                    Urgency::ExtraUsage => Cause::ExtraUsage,
                    _ => Cause::Threshold,
                };
                self.auto.wish = Some(Wish { to, cause });
            }
            Verdict::Pause { until } => {
                self.auto.pause = Some(Pause { until });
                if !was_paused {
                    self.act(Action::Notify(format!(
                        "paused: {}",
                        reason.lines().next().unwrap_or_default()
                    )));
                }
            }
            // Claude may be showing its limit menu or have its own auto-continue armed. A new
            // Claude has neither, so the task goes on exactly once.
            Verdict::Continue if self.auto.at_limit => {
                self.auto.wish = Some(Wish { to: self.account.clone(), cause: Cause::Restart });
            }
            _ => {}
        }
    }

    pub(super) fn wake_when_paused(&mut self, world: &World<'_>) {
        let Some(Pause { until }) = self.auto.pause.filter(|_| !self.auto.is_judging()) else {
            return;
        };
        let left = |until| {
            Duration::try_from(world.clock.duration_until(until + SKEW)).unwrap_or_default()
        };
        let at = match until.map(left) {
            Some(left) if left < 2 * GLANCE => {
                (world.now + left).max(self.auto.judged_at + Duration::from_secs(1))
            }
            _ => self.auto.judged_at + GLANCE,
        };
        if !self.auto_is_on(world.config) || self.has_come(at, world) {
            self.judge(world);
        }
    }

    /// A prompt that was queued when a limit came begins a turn, which the limit menu then holds up.
    /// No hook tells of that.
    pub(super) fn watch_the_turn_after_a_limit(&mut self, world: &World<'_>) {
        let Some((limit, _)) = self.auto.refusal.clone() else { return };
        match self.conversation.turn {
            Turn::Running { .. } if world.status == Status::Waiting => {
                (self.conversation.turn, self.auto.turn_is_held) = (Turn::Failing, true);
                self.on_failure(Some(&limit), world);
            }
            Turn::Running { .. } => self.wait_for(Obstacle::Turn, world),
            Turn::None | Turn::Failing => {}
        }
    }

    pub(super) fn on_failure(&mut self, limit: Option<&Limit>, world: &World<'_>) {
        self.auto.refusal = limit.map(|limit| (limit.clone(), world.now));
        if self.conversation.turn != Turn::Failing {
            return;
        }
        self.conversation.turn = Turn::None;
        let stuck = limit.is_some() || (self.auto.on_trial && self.auto_is_on(world.config));
        let was_the_brief = self.on_turn_failed(stuck);
        if !stuck {
            return self.judge(world);
        }
        self.auto.at_limit = true;
        if !was_the_brief {
            self.owe(world.config.auto.prompt.clone(), world);
        }
        match limit {
            None => {
                self.log("auto: the first turn on this account failed, so it is passed over");
                self.bar(self.account.clone(), world);
            }
            Some(limit) => {
                self.log(format!("the turn ended at a usage limit ({})", limit.kind));
                self.judge(world);
                // For these Claude opens a menu that swallows the line and takes a digit for a choice.
                if limit.kind != LimitKind::FiveHour && !self.auto_is_on(world.config) {
                    self.auto.menu_in_the_way = true;
                    self.act(Action::Notify(ESC_FIRST.to_owned()));
                }
            }
        }
    }

    pub(super) fn bar(&mut self, account: AccountId, world: &World<'_>) {
        self.auto.barred.push((account, world.now));
        self.judge(world);
    }

    /// A turn has begun, or a new Claude has.
    pub(super) fn leave_limit(&mut self) {
        if std::mem::take(&mut self.auto.at_limit) {
            (self.auto.wish, self.auto.pause) = (None, None);
            if self.auto.is_judging() {
                self.auto.judging = Judging::Again;
            }
        }
        (self.auto.menu_in_the_way, self.auto.turn_is_held) = (false, false);
    }

    /// Whether the turn should stop here because it is spending money.
    pub(super) fn pause_for_extra_usage(&mut self, world: &World<'_>) -> bool {
        let wished = self.auto.wish.as_ref().is_some_and(|wish| wish.cause == Cause::ExtraUsage);
        let pause = self.auto_is_on(world.config) && (wished || self.auto.is_paused());
        if pause {
            self.log("auto: pausing the turn, which is spending extra usage");
        }
        pause
    }
}
