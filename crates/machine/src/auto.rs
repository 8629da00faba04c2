//! The usage manager's memory: when the rule was asked, and what it said.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_registry::Config;
use switch_types::AccountId;
use switch_usage::{Decision, ModelChange};

use crate::command::{Command, RuleInput};
use crate::notice::Notice;
use crate::step::Step;
use crate::values::JobId;

/// A move that has waited for longer than this is evaluated again before it is made.
const VERDICT_MAX_AGE: Duration = Duration::from_secs(30);

/// Our timers stand still while the computer sleeps, so a pause looks at the clock this often.
const PAUSE_INTERVAL: Duration = Duration::from_secs(30);

/// How long after a reset a pause ends, in case our clock is ahead of the service's.
const SKEW: Duration = Duration::from_secs(10);

/// How long an account that failed us is passed over.
const BAR_MAX_AGE: Duration = Duration::from_secs(30 * 60);

/// What the usage manager remembers from one Claude to the next.
#[derive(Debug, Default)]
pub(crate) struct UsageManager {
    /// `/switch auto on|off`, which outranks the config.
    here: Option<bool>,
    last_switch: Option<Timestamp>,
    barred: Vec<(AccountId, Duration)>,
    arrival: Arrival,
    /// The rule has moved the conversation to the billed account that it is on.
    is_paying: bool,
    last_decision: Option<Decision>,
    /// The last change of model that the rule has made, unless the user has chosen one since.
    model: Option<ModelChange>,
}

/// What has been settled for one conversation, and still holds when it goes on in the background.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// `/switch auto on|off`.
    auto: Option<bool>,
    /// The billed account that the rule has moved it to.
    paying_on: Option<AccountId>,
    /// The account that the user chose while that was over a threshold.
    chosen: Option<AccountId>,
    model: Option<ModelChange>,
    /// Its work has been stopped, and is to go on without the user.
    pub(crate) is_cut_short: bool,
}

impl Terms {
    /// These terms for a later run, in which only the fallback model is left of them.
    #[must_use]
    pub fn only_fallback(self) -> Self {
        Self { model: self.model.filter(|change| change.users.is_some()), ..Self::default() }
    }
}

/// How the conversation came to be on its account.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Arrival {
    #[default]
    Ordinary,
    /// The rule chose the account, and no request has succeeded on it yet.
    OnTrial,
    /// The user chose it while it was over a threshold.
    ChosenOverThreshold,
}

impl UsageManager {
    /// Turned off while it is paying, it stays on to end that. Otherwise the cap would go with it.
    pub(crate) fn is_on(&self, config: &Config) -> bool {
        self.is_wanted(config) || self.is_paying
    }

    fn is_wanted(&self, config: &Config) -> bool {
        self.here.unwrap_or(config.auto.enabled)
    }

    /// Those of a conversation that is on `account`.
    pub(crate) fn terms(&self, account: &AccountId, is_cut_short: bool) -> Terms {
        Terms {
            auto: self.here,
            paying_on: self.is_paying.then(|| account.clone()),
            chosen: (self.arrival == Arrival::ChosenOverThreshold).then(|| account.clone()),
            model: self.model.clone(),
            is_cut_short,
        }
    }

    pub(crate) fn take_up(&mut self, terms: Terms, account: &AccountId) {
        self.here = terms.auto;
        self.is_paying = terms.paying_on.as_ref() == Some(account);
        self.model = terms.model;
        if terms.chosen.as_ref() == Some(account) {
            self.arrival = Arrival::ChosenOverThreshold;
        }
    }

    pub(crate) fn turn(&mut self, on: bool) {
        self.here = Some(on);
    }

    /// Whether the user's choice, or a switch a moment ago, keeps the conversation where it is.
    pub(crate) fn is_held_back(&self, config: &Config, clock: Timestamp) -> bool {
        let is_recent = |at| clock.duration_since(at).unsigned_abs() < config.auto.cooldown_seconds;
        self.arrival == Arrival::ChosenOverThreshold || self.last_switch.is_some_and(is_recent)
    }

    /// The model that stands in for the user's, while one does.
    pub(crate) fn fallback_model(&self) -> Option<&str> {
        self.model.as_ref().filter(|change| change.users.is_some()).map(|change| &*change.to)
    }

    /// Whether the conversation is on something that is to be given up as soon as there is room.
    pub(crate) fn is_on_last_resort(&self, is_billed: bool) -> bool {
        self.fallback_model().is_some()
            || (is_billed && self.arrival != Arrival::ChosenOverThreshold)
    }

    /// The model that the next Claude is given, after a move that is `by_rule` or is not.
    pub(crate) fn next_model(&self, by_rule: bool) -> Option<ModelChange> {
        let decided = self.last_decision.as_ref().filter(|_| by_rule);
        decided.and_then(|it| it.model.clone()).or_else(|| self.model.clone())
    }

    pub(crate) fn set_model(&mut self, change: Option<ModelChange>) {
        self.model = change;
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.arrival == Arrival::OnTrial
    }

    pub(crate) fn on_moved(&mut self, by_hand: bool, clock: Timestamp) {
        self.last_switch = Some(clock);
        self.arrival = if by_hand { Arrival::Ordinary } else { Arrival::OnTrial };
    }

    pub(crate) fn set_paying(&mut self, is_paying: bool) {
        self.is_paying = is_paying;
    }

    pub(crate) fn on_chosen_over_threshold(&mut self) {
        self.arrival = Arrival::ChosenOverThreshold;
    }

    pub(crate) fn on_model_answered(&mut self) {
        if self.is_on_trial() {
            self.arrival = Arrival::Ordinary;
        }
    }

    pub(crate) fn bar(&mut self, account: AccountId, now: Duration) {
        self.barred.retain(|&(_, since)| now < since + BAR_MAX_AGE);
        self.barred.push((account, now));
    }

    pub(crate) fn rule_input(
        &self,
        at_limit: bool,
        may_hand_off: bool,
        step: &Step<'_>,
    ) -> RuleInput {
        let barred = self.barred.iter().filter(|&&(_, since)| step.now < since + BAR_MAX_AGE);
        RuleInput {
            at_limit,
            may_hand_off,
            was_moved_to_billed: self.is_paying,
            is_turned_off: self.is_paying && !self.is_wanted(step.config),
            users_model: self.model.as_ref().and_then(|change| change.users.clone()),
            last_switch: self.last_switch,
            barred: barred.map(|(account, _)| account.clone()).collect(),
            chosen_over_threshold: self.arrival == Arrival::ChosenOverThreshold,
        }
    }

    /// Takes in a decision, and makes it known if its reason is new.
    pub(crate) fn note(&mut self, decision: &Decision, over_threshold: bool, step: &mut Step<'_>) {
        // The user's choice stands only until the window that it was made in has reset.
        if self.arrival == Arrival::ChosenOverThreshold && !over_threshold {
            self.arrival = Arrival::Ordinary;
        }
        if self.last_decision.as_ref().is_none_or(|last| last.reason != decision.reason) {
            let (reason, passed_over) = (decision.reason.clone(), decision.losers.clone());
            step.notice(Notice::Decided { reason, passed_over });
        }
        self.last_decision = Some(decision.clone());
    }

    /// How the account stood at the last decision, in the rule's words.
    pub(crate) fn standing(&self) -> Option<String> {
        self.last_decision.as_ref().map(|decision| decision.standing.clone())
    }
}

/// The question to the rule about one Claude, and the pause that came of it.
#[derive(Debug, Default)]
pub(crate) struct Evaluation {
    asking: Asking,
    answered_at: Duration,
    pause: Option<Pause>,
    /// The user has been told of a pause, and has sent no prompt since.
    is_announced: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Asking {
    #[default]
    No,
    Yes(JobId),
    /// Something has happened since this job was asked for, so its answer is of no use.
    Again(JobId),
}

/// No account has room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pause {
    pub(crate) until: Option<Timestamp>,
}

impl Evaluation {
    pub(crate) fn is_asking(&self) -> bool {
        self.asking != Asking::No
    }

    pub(crate) fn pause(&self) -> Option<Pause> {
        self.pause
    }

    /// Sets or ends the pause. Returns true if there is one that the user has yet to be told of.
    pub(crate) fn set_pause(&mut self, pause: Option<Pause>) -> bool {
        self.pause = pause;
        !std::mem::replace(&mut self.is_announced, pause.is_some()) && pause.is_some()
    }

    /// The user has sent a prompt. If that undoes the pause and meets the limit, they are told again.
    pub(crate) fn on_prompt(&mut self) {
        self.is_announced &= self.pause.is_some();
    }

    pub(crate) fn ask(&mut self, input: RuleInput, step: &mut Step<'_>) {
        self.asking = match self.asking {
            Asking::No => Asking::Yes(step.job(|job| Command::Evaluate { job, input })),
            Asking::Yes(job) | Asking::Again(job) => Asking::Again(job),
        };
    }

    /// What the rule has said, or is about to say, no longer holds.
    pub(crate) fn outdate(&mut self) {
        self.pause = None;
        if let Asking::Yes(job) = self.asking {
            self.asking = Asking::Again(job);
        }
    }

    /// Notes that `job` has ended. Returns true if its answer can be used.
    pub(crate) fn accept(&mut self, job: JobId, now: Duration) -> bool {
        let usable = self.asking == Asking::Yes(job);
        if usable || self.asking == Asking::Again(job) {
            self.asking = Asking::No;
            self.answered_at = now;
        }
        usable
    }

    pub(crate) fn is_stale(&self, now: Duration) -> bool {
        now >= self.answered_at + VERDICT_MAX_AGE
    }

    /// Whether it is time for a pause to ask the rule again.
    pub(crate) fn pause_is_due(&self, step: &mut Step<'_>) -> bool {
        let Some(Pause { until }) = self.pause.filter(|_| !self.is_asking()) else { return false };
        let left = |until| Duration::try_from(step.clock.duration_until(until + SKEW));
        let at = match until.map(|until| left(until).unwrap_or_default()) {
            Some(left) if left < 2 * PAUSE_INTERVAL => {
                (step.now + left).max(self.answered_at + Duration::from_secs(1))
            }
            _ => self.answered_at + PAUSE_INTERVAL,
        };
        step.has_come(at)
    }
}
