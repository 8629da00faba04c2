//! The context manager: ask for a brief, save it, `/clear`, deliver it, carry on.

use std::time::Duration;

use switch_claude::hook::{Answer, Input};
use switch_claude::settings::BRIEF_PARTS;
use switch_protocol::Reply;
use switch_registry::Config;

use super::typing::Line;
use super::{Action, Brief, Machine, Obstacle, OnDisk, World, brief};

/// After this many failures a conversation is left alone.
const TRIES: u8 = 3;

#[derive(Debug, Default)]
pub(super) struct Handoff {
    /// `/switch context on|off`, which outranks the config.
    here: Option<bool>,
    step: Step,
    failures: u8,
    /// This conversation came from a handoff, and has not yet said how large it starts.
    newborn: bool,
    /// It started above the mark, so handing it off would only make another like it.
    too_large: bool,
    stood_back_at: Option<Duration>,
    waiting_for: Option<Obstacle>,
    /// The brief that the next `/clear` is to get. It outlives a handoff that is called off, since
    /// a line that has been typed cannot be taken back.
    delivery: Option<Delivery>,
    /// The last prompt was our request for a brief.
    pub(super) request_was_last: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Step {
    #[default]
    None,
    /// To begin as soon as it is safe, however short a time the prompt has been idle.
    Wanted,
    Requested,
    Writing {
        turn: Option<String>,
    },
    Saving,
    ToClear(Brief),
    Clearing,
    ToColour(String),
}

#[derive(Debug)]
struct Delivery {
    brief: Brief,
    parts: Vec<String>,
    asked_for: usize,
    cleared: bool,
}

impl Handoff {
    pub(super) fn is_under_way(&self) -> bool {
        !matches!(self.step, Step::None | Step::Wanted)
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.step == Step::Wanted
    }

    /// What was half done is begun again on the next Claude.
    pub(super) fn lose_claude(&mut self) {
        self.step = if matches!(self.step, Step::None | Step::ToColour(_)) {
            Step::None
        } else {
            Step::Wanted
        };
        (self.delivery, self.request_was_last) = (None, false);
    }
}

impl Machine {
    pub(super) fn context_is_on(&self, config: &Config) -> bool {
        self.handoff.here.unwrap_or(config.context.enabled)
    }

    /// Why this conversation is not handed off by itself, if it is not.
    fn why_not(&self, config: &Config) -> Option<&'static str> {
        let failed =
            (self.handoff.failures >= TRIES).then_some("failed 3 times, see switchctl log");
        let too_large = self.handoff.too_large.then_some("starts above the mark");
        self.cannot_type(config).or(failed).or(too_large)
    }

    pub(crate) fn handoff_mark(&self, config: &Config) -> Option<String> {
        Some(match (&self.handoff.step, self.handoff.waiting_for, self.why_not(config)) {
            (Step::None, ..) if !self.context_is_on(config) => return None,
            (Step::None, _, Some(reason)) => format!("no handoff: {reason}"),
            (_, Some(obstacle), _) => format!("handoff waiting for {}", obstacle.words()),
            (Step::None, ..) => "handoff".to_owned(),
            _ => "handing off".to_owned(),
        })
    }

    pub(super) fn set_context(&mut self, on: bool, world: &World<'_>) -> Reply {
        if let (true, Some(refusal)) = (on, self.refusal(world)) {
            return refusal;
        }
        self.handoff.here = Some(on);
        if !on {
            self.call_off("the context manager was turned off");
        }
        Reply::Accepted(format!(
            "the context manager is {} in this terminal",
            if on { "on" } else { "off" }
        ))
    }

    fn refusal(&self, world: &World<'_>) -> Option<Reply> {
        let hint = if self.has_pty {
            "run `switchctl config set context.allow_untested true` to try anyway"
        } else {
            "a PTY needs Linux or macOS, and `launcher.pty` on"
        };
        let reason = self.cannot_type(world.config)?;
        Some(Reply::Refused(format!("this launcher cannot hand off: {reason}\nhint: {hint}")))
    }

    pub(super) fn ask_for_handoff(&mut self, world: &World<'_>) -> Reply {
        if let Some(refusal) = self.refusal(world) {
            return refusal;
        }
        if self.conversation.on_disk == OnDisk::Nothing {
            return Reply::Refused(
                "this conversation is empty, so there is nothing to hand off".to_owned(),
            );
        }
        if self.handoff.step == Step::None {
            self.handoff.step = Step::Wanted;
        }
        Reply::Accepted("handing off as soon as the prompt is idle and empty".to_owned())
    }

    pub(super) fn reset_handoff(&mut self) -> Reply {
        (self.handoff.failures, self.handoff.too_large) = (0, false);
        Reply::Accepted("this conversation can be handed off again".to_owned())
    }

    fn is_past_the_mark(&self, world: &World<'_>) -> bool {
        self.conversation.report.context.is_some_and(|used| used >= world.config.context.mark)
    }

    pub(super) fn handoff_is_due(&self, world: &World<'_>) -> bool {
        self.handoff.is_wanted()
            || (self.context_is_on(world.config)
                && self.is_past_the_mark(world)
                && self.why_not(world.config).is_none())
    }

    pub(super) fn check_for_a_loop(&mut self, world: &World<'_>) {
        if self.conversation.report.context.is_some()
            && std::mem::take(&mut self.handoff.newborn)
            && self.is_past_the_mark(world)
        {
            self.handoff.too_large = true;
            self.log("handoff: the new conversation starts above the mark, and is left alone");
        }
    }

    /// Whether the turn should stop here, to be handed off.
    pub(super) fn pause_for_handoff(&mut self, world: &World<'_>) -> bool {
        let user_is_about = self
            .handoff
            .stood_back_at
            .is_some_and(|at| world.now < at + world.config.context.idle_seconds);
        let pause = self.handoff_is_due(world) && !user_is_about;
        if pause {
            self.handoff.step = Step::Wanted;
            self.log("handoff: pausing the turn");
        }
        pause
    }

    /// Takes the next step of a handoff that is due. Says whether that has the floor.
    pub(super) fn advance_handoff(&mut self, world: &World<'_>) -> bool {
        let beginning = !self.handoff.is_under_way();
        if beginning && (!self.handoff_is_due(world) || self.auto.at_limit || self.auto.is_paused())
        {
            self.handoff.waiting_for = None;
            return false;
        }
        if self.handoff.step == Step::None && self.typist.owed.is_some() {
            // The last try failed or stood back, and the turn that it paused comes first.
            return false;
        }
        let waiting_for = self.obstacle(world).filter(|&it| beginning && it != Obstacle::Turn);
        if let Some(obstacle) = waiting_for.filter(|_| waiting_for != self.handoff.waiting_for) {
            self.log(format!("handoff: waiting for {}", obstacle.words()));
        }
        self.handoff.waiting_for = waiting_for;
        match self.handoff.step.clone() {
            // The end of the turn is an event, so there is no need to look meanwhile.
            Step::None if self.conversation.in_turn() => {}
            Step::None
                if !self
                    .has_come(self.last_activity + world.config.context.idle_seconds, world) => {}
            // The statusline has not yet said which version this is.
            Step::Wanted if self.conversation.report.version.is_none() => {}
            Step::Wanted if self.cannot_type(world.config).is_some() => {
                self.call_off("this Claude cannot be typed to")
            }
            Step::None | Step::Wanted => {
                if self.type_line(Line::Request, &world.config.context.request, world) {
                    self.handoff.step = Step::Requested;
                }
            }
            Step::Writing { .. } => self.wait_for(Obstacle::Turn, world),
            Step::ToClear(brief) => {
                if self.type_line(Line::Clear, "/clear", world) {
                    let parts = brief::parts(&brief.text).unwrap_or_default();
                    self.handoff.delivery =
                        Some(Delivery { brief, parts, asked_for: 0, cleared: false });
                    self.handoff.step = Step::Clearing;
                }
            }
            Step::ToColour(colour) => {
                if self.type_line(Line::Colour, &format!("/color {colour}"), world) {
                    let transcript =
                        self.conversation.current.clone().unwrap_or_default().transcript;
                    self.act(Action::AwaitColour { colour, transcript });
                }
            }
            Step::Requested | Step::Saving | Step::Clearing => {}
        }
        self.handoff.step != Step::None
    }

    pub(super) fn on_turn_begun(&mut self, ours: Option<Line>, input: &Input) {
        self.on_turn_after_move();
        self.handoff.request_was_last = ours == Some(Line::Request);
        self.handoff
            .delivery
            .take_if(|delivery| !delivery.cleared && !input.is_task_notification());
        if self.handoff.request_was_last {
            if self.handoff.step == Step::Requested {
                self.handoff.step = Step::Writing { turn: input.prompt_id.clone() };
            }
        } else if !input.is_task_notification() {
            self.typist.owed = None;
            if self.handoff.is_under_way() {
                self.call_off("another prompt came");
            }
        } else if matches!(
            self.handoff.step,
            Step::Writing { .. } | Step::Saving | Step::ToClear(_)
        ) {
            // The brief would not know what this turn is about to do.
            self.log(
                "handoff: a background task started a turn, so the brief will be asked for again",
            );
            self.handoff.step = Step::Wanted;
        }
    }

    pub(super) fn on_prompt_blocked(&mut self, ours: Option<Line>) {
        if ours == Some(Line::Request) {
            self.fail_handoff("the request was blocked");
        }
    }

    pub(super) fn on_reply(&mut self, input: &Input) {
        let Step::Writing { turn } = &self.handoff.step else { return };
        let text = input.last_assistant_message.clone().unwrap_or_default();
        if turn.is_none() || *turn != input.prompt_id {
            self.fail_handoff("the reply belonged to another turn");
        } else if !brief::says_something(&text) {
            self.fail_handoff("the brief was empty");
        } else if brief::parts(&text).is_none() {
            self.fail_handoff("the brief was too long to deliver whole");
        } else {
            self.handoff.step = Step::Saving;
            let (conversation, transcript) =
                (input.session_id.clone(), input.transcript_path.clone());
            self.act(Action::SaveBrief { text, conversation, transcript });
        }
    }

    pub(super) fn on_brief_saved(&mut self, saved: Result<Brief, String>) {
        match saved {
            _ if self.handoff.step != Step::Saving => {}
            Ok(brief) => {
                self.log(format!("handoff: saved the brief as {}", brief.path));
                self.handoff.step = Step::ToClear(brief);
            }
            Err(cause) => self.fail_handoff(&format!("the brief could not be saved: {cause}")),
        }
    }

    /// Says whether the turn was the brief's. If the account is `stuck`, that is no fault of the
    /// handoff, which goes on wherever the conversation does.
    pub(super) fn on_turn_failed(&mut self, stuck: bool) -> bool {
        if matches!(self.handoff.step, Step::Writing { .. }) {
            if stuck {
                self.handoff.step = Step::Wanted;
            } else {
                self.fail_handoff("the brief's turn failed");
            }
        }
        self.handoff.request_was_last
    }

    pub(super) fn on_interruption(&mut self) {
        if matches!(self.handoff.step, Step::Writing { .. }) {
            self.fail_handoff("the brief was interrupted");
        }
    }

    pub(super) fn on_compaction(&mut self) {
        self.conversation.report.context = None;
        self.call_off("Claude compacted the conversation");
    }

    pub(super) fn stand_back(&mut self, world: &World<'_>) {
        // A turn that we paused must not wait on a handoff that waits on the user.
        let paused_for_it =
            self.handoff.is_wanted() && self.typist.owed.is_some() && !self.auto.at_limit;
        if self.handoff.is_under_way() || paused_for_it {
            self.handoff.stood_back_at = Some(world.now);
            self.call_off("the user pressed a key");
        }
    }

    /// `/clear` or `/resume` has put another conversation in the same Claude.
    pub(super) fn on_other_conversation(&mut self, cleared: bool, world: &World<'_>) {
        self.typist.confirm(Line::Clear);
        self.typist.owed = None;
        self.leave_limit();
        let undisturbed = std::mem::take(&mut self.handoff.step) == Step::Clearing;
        let delivery = self.handoff.delivery.take().filter(|delivery| cleared && !delivery.cleared);
        self.handoff =
            Handoff { here: self.handoff.here, newborn: delivery.is_some(), ..Handoff::default() };
        let Some(delivery) = delivery else { return };

        let Brief { text, path, colour } = &delivery.brief;
        self.conversation.on_disk = OnDisk::Messages;
        self.log("handoff: the new conversation has begun");
        self.act(Action::Reply(Reply::Answer(Answer::Show(format!(
            "handed off; the old conversation is still under /resume, and its brief is {path}"
        )))));
        if brief::wants_to_continue(text) {
            self.owe(world.config.context.prompt.clone(), world);
        }
        if let Some(colour) = colour.clone().filter(|_| undisturbed) {
            self.handoff.step = Step::ToColour(colour);
        }
        self.handoff.delivery =
            (delivery.asked_for < BRIEF_PARTS).then_some(Delivery { cleared: true, ..delivery });
    }

    pub(super) fn on_brief_part(&mut self, part: usize) {
        let Some(delivery) = &mut self.handoff.delivery else { return };
        delivery.asked_for += 1;
        let text = delivery.parts.get(part).cloned();
        self.handoff
            .delivery
            .take_if(|delivery| delivery.cleared && delivery.asked_for >= BRIEF_PARTS);
        if let Some(text) = text {
            self.act(Action::Reply(Reply::Answer(Answer::Context(text))));
        }
    }

    /// Whether hooks of the new conversation are still to fetch their parts.
    pub(super) fn is_delivering(&self) -> bool {
        self.handoff.delivery.as_ref().is_some_and(|delivery| delivery.cleared)
    }

    pub(super) fn on_coloured(&mut self) {
        if self.typist.confirm(Line::Colour) {
            self.handoff.step = Step::None;
        }
    }

    fn call_off(&mut self, reason: &str) {
        if std::mem::take(&mut self.handoff.step) != Step::None {
            self.log(format!("handoff: called off, because {reason}"));
        }
    }

    pub(super) fn fail_handoff(&mut self, reason: &str) {
        if std::mem::take(&mut self.handoff.step) != Step::None {
            self.handoff.failures = self.handoff.failures.saturating_add(1);
            self.log(format!(
                "handoff: failure {} of {TRIES}, because {reason}",
                self.handoff.failures
            ));
        }
    }
}
