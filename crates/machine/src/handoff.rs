//! The context manager: ask for a brief, save it, begin a new conversation with it.

use std::time::Duration;

use switch_registry::Config;

use crate::command::Command;
use crate::notice::Notice;
use crate::observation::{ContextSize, Snapshot, Source};
use crate::status::HandoffStatus;
use crate::step::Step;
use crate::values::{
    Brief, CallOff, HandoffFailure, Inability, JobId, Line, MOST_HANDOFF_FAILURES, NoHandoff,
    Obstacle,
};

#[derive(Debug, Default)]
pub(crate) struct ContextManager {
    /// `/switch context on|off`, which outranks the config.
    here: Option<bool>,
    stage: Stage,
    failures: u8,
    origin: Origin,
    /// When a handoff was last given up because the user was at the keyboard.
    yielded_at: Option<Duration>,
    waiting_for: Option<Obstacle>,
    /// A move is due, and would cost more than a handoff before it.
    precedes_a_move: bool,
    /// A Stop hook has kept a turn of this conversation going, as `/goal` and loop plugins do.
    is_kept_going: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    None,
    /// To begin as soon as it is safe, however short a time the prompt has been idle.
    Wanted,
    Requested,
    Writing {
        turn: Option<String>,
    },
    Saving(JobId),
    ToClear(Brief),
    Clearing,
    ToColour(String),
}

/// Where the conversation came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Ordinary,
    /// From a handoff, and it has not yet said how large it starts.
    Handoff,
    /// From a handoff, and it started above the mark.
    TooLarge,
}

fn is_past_the_mark(size: ContextSize, config: &Config) -> bool {
    let context = &config.context;
    size.share >= context.mark || context.mark_tokens.is_some_and(|mark| size.tokens >= Some(mark))
}

impl ContextManager {
    pub(crate) fn is_on(&self, snapshot: &Snapshot<'_>) -> bool {
        snapshot.abilities.can_hand_off && self.here.unwrap_or(snapshot.config.context.enabled)
    }

    pub(crate) fn turn(&mut self, on: bool, step: &mut Step<'_>) {
        self.here = Some(on);
        if !on {
            self.call_off(CallOff::TurnedOff, step);
        }
    }

    pub(crate) fn is_under_way(&self) -> bool {
        !matches!(self.stage, Stage::None | Stage::Wanted)
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.stage == Stage::Wanted
    }

    pub(crate) fn is_writing(&self) -> bool {
        matches!(self.stage, Stage::Writing { .. })
    }

    pub(crate) fn want(&mut self) {
        if self.stage == Stage::None {
            self.stage = Stage::Wanted;
        }
    }

    pub(crate) fn reset(&mut self) {
        (self.failures, self.origin) = (0, Origin::Ordinary);
    }

    /// Why the conversation is not handed off by itself, if it is not.
    fn objection(&self, snapshot: &Snapshot<'_>) -> Option<NoHandoff> {
        let unable = snapshot.abilities.cannot_submit.filter(|&it| it != Inability::NotYet);
        let failed = (self.failures >= MOST_HANDOFF_FAILURES).then_some(NoHandoff::FailedTooOften);
        let large = (self.origin == Origin::TooLarge).then_some(NoHandoff::StartsAboveMark);
        unable.map(NoHandoff::Unable).or(failed).or(large)
    }

    /// Whether the conversation may be handed off by itself.
    pub(crate) fn may_begin(&self, snapshot: &Snapshot<'_>) -> bool {
        self.is_on(snapshot) && self.objection(snapshot).is_none()
    }

    pub(crate) fn precede_a_move(&mut self, precedes: bool) {
        self.precedes_a_move = precedes;
    }

    pub(crate) fn is_due(&self, context: Option<ContextSize>, snapshot: &Snapshot<'_>) -> bool {
        let is_large = |size| self.precedes_a_move || is_past_the_mark(size, snapshot.config);
        self.is_wanted() || (self.may_begin(snapshot) && context.is_some_and(is_large))
    }

    /// A Stop hook's loop belongs to its conversation and would end with it, so it is left to finish.
    pub(crate) fn may_stop_a_turn(&self) -> bool {
        self.is_wanted() || !self.is_kept_going
    }

    pub(crate) fn on_kept_going(&mut self, step: &mut Step<'_>) {
        self.is_kept_going = true;
        if self.is_under_way() {
            self.call_off(CallOff::KeptGoing, step);
        }
    }

    /// Whether a handoff was given up so lately that the user may still be at the keyboard.
    pub(crate) fn has_just_yielded(&self, snapshot: &Snapshot<'_>) -> bool {
        self.yielded_at.is_some_and(|at| snapshot.now < at + snapshot.config.context.idle_seconds)
    }

    pub(crate) fn status(&self, snapshot: &Snapshot<'_>) -> HandoffStatus {
        match (&self.stage, self.waiting_for, self.objection(snapshot)) {
            (Stage::None, ..) if !self.is_on(snapshot) => HandoffStatus::Off,
            (Stage::None, _, Some(reason)) => HandoffStatus::LeftAlone(reason),
            (_, Some(obstacle), _) => HandoffStatus::Waiting(obstacle),
            (Stage::None, ..) => HandoffStatus::On,
            _ => HandoffStatus::UnderWay,
        }
    }

    pub(crate) fn wait_for(&mut self, obstacle: Option<Obstacle>, step: &mut Step<'_>) {
        if let Some(obstacle) = obstacle.filter(|_| obstacle != self.waiting_for) {
            step.notice(Notice::HandoffWaiting { obstacle });
        }
        self.waiting_for = obstacle;
    }

    /// The line that the handoff needs next, unless it is waiting for something else.
    pub(crate) fn next_line(&self, config: &Config) -> Option<Line> {
        match &self.stage {
            Stage::None | Stage::Wanted => Some(Line::BriefRequest(config.context.request.clone())),
            Stage::ToClear(brief) => Some(Line::Clear(brief.clone())),
            Stage::ToColour(colour) => Some(Line::Colour(colour.clone())),
            Stage::Requested | Stage::Writing { .. } | Stage::Saving(_) | Stage::Clearing => None,
        }
    }

    /// The line of [`ContextManager::next_line`] has been submitted.
    pub(crate) fn on_submitted(&mut self) {
        self.stage = match self.stage {
            Stage::ToClear(_) => Stage::Clearing,
            Stage::ToColour(_) => Stage::None,
            _ => Stage::Requested,
        };
    }

    pub(crate) fn on_turn_begun(&mut self, by: Source, turn: Option<String>, step: &mut Step<'_>) {
        match (&self.stage, by) {
            (Stage::Requested, Source::Submitted) => self.stage = Stage::Writing { turn },
            // The brief would not know what this turn is about to do.
            (Stage::Writing { .. } | Stage::Saving(_) | Stage::ToClear(_), Source::Task) => {
                step.notice(Notice::HandoffRestarted);
                self.stage = Stage::Wanted;
            }
            (_, Source::User | Source::Schedule) if self.is_under_way() => {
                self.call_off(CallOff::OtherPrompt, step);
            }
            _ => {}
        }
    }

    pub(crate) fn on_reply(&mut self, id: Option<String>, text: String, step: &mut Step<'_>) {
        match &self.stage {
            Stage::Writing { turn } if turn.is_some() && *turn == id => {
                self.stage = Stage::Saving(step.job(|job| Command::SaveBrief { job, text }));
            }
            Stage::Writing { .. } => self.fail(HandoffFailure::WrongTurn, step),
            _ => {}
        }
    }

    pub(crate) fn on_saved(
        &mut self,
        job: JobId,
        outcome: Result<Brief, HandoffFailure>,
        step: &mut Step<'_>,
    ) {
        match outcome {
            _ if self.stage != Stage::Saving(job) => {}
            Ok(brief) => {
                step.notice(Notice::HandoffSaved { path: brief.path.clone() });
                self.stage = Stage::ToClear(brief);
            }
            Err(failure) => self.fail(failure, step),
        }
    }

    /// Claude has another conversation, which was begun with `brief` if there is one.
    pub(crate) fn on_other_conversation(&mut self, brief: Option<&Brief>) {
        let colour =
            brief.and_then(|it| it.colour.clone()).filter(|_| self.stage == Stage::Clearing);
        *self = Self {
            here: self.here,
            stage: colour.map_or(Stage::None, Stage::ToColour),
            origin: if brief.is_some() { Origin::Handoff } else { Origin::Ordinary },
            ..Self::default()
        };
    }

    pub(crate) fn on_context(&mut self, context: ContextSize, step: &mut Step<'_>) {
        if self.origin == Origin::Handoff && is_past_the_mark(context, step.config) {
            self.origin = Origin::TooLarge;
            step.notice(Notice::StartsAboveMark);
        } else if self.origin == Origin::Handoff {
            self.origin = Origin::Ordinary;
        }
    }

    /// What was half done is begun again, once the conversation can go on.
    pub(crate) fn postpone(&mut self) {
        self.stage = match self.stage {
            Stage::None | Stage::ToColour(_) => Stage::None,
            _ => Stage::Wanted,
        };
    }

    pub(crate) fn yield_to_user(&mut self, step: &mut Step<'_>) {
        self.yielded_at = Some(step.now);
        self.call_off(CallOff::UserActed, step);
    }

    pub(crate) fn call_off(&mut self, reason: CallOff, step: &mut Step<'_>) {
        if std::mem::take(&mut self.stage) != Stage::None {
            step.notice(Notice::HandoffCalledOff { reason });
        }
    }

    pub(crate) fn fail(&mut self, reason: HandoffFailure, step: &mut Step<'_>) {
        if std::mem::take(&mut self.stage) != Stage::None {
            self.failures = self.failures.saturating_add(1);
            step.notice(Notice::HandoffFailed { reason, failures: self.failures });
        }
    }
}
