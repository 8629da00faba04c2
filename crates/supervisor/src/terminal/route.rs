//! How the host sees one Claude. This is the only place that asks whether it has the mod.

use std::time::Duration;

use switch_claude::claude_mod::{Answer, CommandLine, FromMod, Order};
use switch_machine::{
    Abilities, Command, Inability, InputBox, JobId, Observation, Refusal, Source,
};
use switch_protocol::words;
use switch_terminal::Key;

use super::effects::{Effect, Step};
use super::with_keys::WithKeys;
use super::with_mod::{Departure, WithMod};

/// The mod connects about when Claude's first hook runs. After this long it is not coming.
const LINK_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
pub(super) enum Route {
    /// The mod may yet connect.
    Waiting(Waiting),
    Mod(Box<WithMod>),
    Keys(WithKeys),
    /// There is no mod and no PTY.
    #[default]
    HooksOnly,
}

#[derive(Debug, Default)]
pub(super) struct Waiting {
    keys: WithKeys,
    /// When to stop waiting. That is known once Claude is up.
    until: Option<Duration>,
    /// The state of a mod that has gone, and may be being loaded again.
    earlier: Option<Box<WithMod>>,
    /// What the machine has asked for meanwhile.
    restore: Option<JobId>,
    resumes_deferred: bool,
}

impl Route {
    pub(super) fn new(expects_mod: bool, has_pty: bool) -> Self {
        if expects_mod {
            Self::Waiting(Waiting::default())
        } else {
            Self::without_mod(WithKeys::default(), has_pty)
        }
    }

    fn without_mod(keys: WithKeys, has_pty: bool) -> Self {
        if has_pty { Self::Keys(keys) } else { Self::HooksOnly }
    }

    pub(super) fn with_mod(&self) -> Option<&WithMod> {
        match self {
            Self::Mod(with_mod) => Some(with_mod),
            _ => None,
        }
    }

    /// The mod's route, for what can be done only there.
    pub(super) fn with_mod_mut(&mut self) -> Option<&mut WithMod> {
        match self {
            Self::Mod(with_mod) => Some(with_mod),
            _ => None,
        }
    }

    /// The keys' route, for what matters only there.
    pub(super) fn with_keys(&mut self) -> Option<&mut WithKeys> {
        match self {
            Self::Keys(keys) | Self::Waiting(Waiting { keys, .. }) => Some(keys),
            Self::Mod(_) | Self::HooksOnly => None,
        }
    }

    /// What others are told of the route.
    pub(super) fn name(&self, expects_mod: bool) -> switch_protocol::Route {
        match self {
            Self::Waiting(_) => switch_protocol::Route::Starting,
            Self::Mod(_) => switch_protocol::Route::Mod,
            Self::Keys(_) | Self::HooksOnly if expects_mod => switch_protocol::Route::ModNotLoaded,
            Self::Keys(_) | Self::HooksOnly => switch_protocol::Route::ModTurnedOff,
        }
    }

    /// Whether it is known that this Claude has no mod.
    pub(super) fn lacks_mod(&self) -> bool {
        matches!(self, Self::Keys(_) | Self::HooksOnly)
    }

    pub(super) fn abilities(&self, has_pty: bool) -> Abilities {
        match self {
            // Nothing is typed while the mod may yet come.
            Self::Waiting(_) if has_pty => {
                Abilities { cannot_submit: Some(Inability::NotYet), ..Abilities::KEYS }
            }
            Self::Waiting(_) | Self::HooksOnly => Abilities::HOOKS_ONLY,
            Self::Mod(with_mod) => with_mod.abilities(has_pty),
            Self::Keys(_) => Abilities::KEYS,
        }
    }

    pub(super) fn input(&self, has_pty: bool) -> InputBox {
        match self {
            Self::Mod(with_mod) => with_mod.input(has_pty),
            Self::Keys(keys) | Self::Waiting(Waiting { keys, .. }) if has_pty => keys.input(),
            _ => InputBox::Unknown,
        }
    }

    /// Whether it keeps the user's keys from Claude, beside any hold of the machine's.
    pub(super) fn holds_keys(&self) -> bool {
        match self {
            Self::Keys(keys) | Self::Waiting(Waiting { keys, .. }) => keys.holds_keys(),
            Self::Mod(_) | Self::HooksOnly => false,
        }
    }

    pub(super) fn wake_at(&self, now: Duration) -> Option<Duration> {
        match self {
            Self::Waiting(waiting) => {
                waiting.until.into_iter().chain(waiting.keys.wake_at(now)).min()
            }
            Self::Mod(with_mod) => with_mod.wake_at(),
            Self::Keys(keys) => keys.wake_at(now),
            Self::HooksOnly => None,
        }
    }

    pub(super) fn on_claude_up(&mut self, now: Duration) {
        if let Self::Waiting(waiting) = self {
            waiting.until = Some(now + LINK_TIMEOUT);
        }
    }

    pub(super) fn on_time(&mut self, step: &mut Step<'_>) {
        match self {
            Self::Mod(with_mod) => with_mod.on_time(step),
            Self::Waiting(waiting) if waiting.until.is_some_and(|at| at <= step.now) => {
                let mut waiting = std::mem::take(waiting);
                if let Some(mut earlier) = waiting.earlier.take() {
                    let lost = earlier.take_deferred();
                    step.give_back(&lost);
                }
                *self = Self::without_mod(std::mem::take(&mut waiting.keys), step.has_pty);
                self.do_what_waited(&waiting, step);
            }
            _ => {}
        }
    }

    pub(super) fn on_link(&mut self, step: &mut Step<'_>) {
        let mut waiting = Waiting::default();
        let mut with_mod = match std::mem::take(self) {
            Self::Mod(mut with_mod) => {
                with_mod.on_unlink(step);
                with_mod
            }
            Self::Waiting(was) => {
                waiting = was;
                waiting.earlier.take().unwrap_or_default()
            }
            Self::Keys(_) | Self::HooksOnly => Box::default(),
        };
        with_mod.on_link(step);
        *self = Self::Mod(with_mod);
        self.do_what_waited(&waiting, step);
    }

    fn do_what_waited(&mut self, waiting: &Waiting, step: &mut Step<'_>) {
        if let Some(job) = waiting.restore {
            self.restore(job, step);
        }
        if waiting.resumes_deferred {
            self.resume_deferred(step);
        }
        step.observe(Observation::Tick);
    }

    /// The mod has said something, or has gone: it is being loaded again, or has failed, or Claude
    /// is exiting.
    pub(super) fn on_mod(&mut self, message: Option<FromMod>, step: &mut Step<'_>) {
        let Self::Mod(with_mod) = self else { return };
        if let Some(message) = message {
            return with_mod.on_message(message, step);
        }
        with_mod.on_unlink(step);
        if with_mod.is_leaving() {
            return;
        }
        let mut waiting = Waiting { until: Some(step.now + LINK_TIMEOUT), ..Waiting::default() };
        if with_mod.input(step.has_pty) != InputBox::Empty {
            waiting.keys.suspect_draft();
        }
        waiting.earlier = Some(std::mem::take(with_mod));
        *self = Self::Waiting(waiting);
    }

    pub(super) fn on_keys(&mut self, keys: Vec<Key>) {
        match self {
            Self::Mod(with_mod) => {
                for key in &keys {
                    if let Key::Paste(text) = key {
                        with_mod.note_paste(text);
                    }
                }
            }
            Self::Keys(seen) | Self::Waiting(Waiting { keys: seen, .. }) => seen.on_keys(keys),
            Self::HooksOnly => {}
        }
    }

    /// Who submitted the prompt whose hook is running, which `is_first` in its conversation.
    pub(super) fn take_source(&mut self, is_first: bool, has_pty: bool) -> Source {
        match self {
            Self::Mod(with_mod) => with_mod.take_source(),
            Self::Keys(keys) | Self::Waiting(Waiting { keys, .. }) if has_pty => {
                keys.take_source(is_first)
            }
            _ => Source::User,
        }
    }

    /// Shows the user a line, where there is a way to.
    pub(super) fn show(&mut self, text: String, step: &mut Step<'_>) {
        if let Self::Mod(with_mod) = self {
            with_mod.show(text, step);
        }
    }

    /// Does the route's part of the machine's `command`.
    pub(super) fn obey(&mut self, command: &Command, step: &mut Step<'_>) {
        let (id, answer) = match *command {
            Command::Restore(job) => return self.restore(job, step),
            Command::GiveUpRestoring => return self.give_up_restoring(step),
            Command::ResumeDeferred => return self.resume_deferred(step),
            Command::Proceed(id) => (id, Answer::Proceed),
            Command::Retry(id) => (id, Answer::Retry),
            Command::EndTurn(id) | Command::Defer(id) | Command::Withhold(id) => (id, Answer::Skip),
            _ => return,
        };
        if let Self::Mod(with_mod) = self {
            with_mod.answer(id, answer, step);
        }
    }

    /// Submits a prompt for the machine. Returns the word for how, for the log.
    pub(super) fn submit(&mut self, text: String, step: &mut Step<'_>) -> &'static str {
        let Self::Mod(with_mod) = self else {
            WithKeys::submit(&text, step);
            return "typed";
        };
        with_mod.order(Order::Submit { text }, step);
        "sent"
    }

    /// Runs a command for the machine, as [`Route::submit`] does a prompt. The mod reports its end
    /// if that is `awaited`.
    pub(super) fn run(
        &mut self,
        command: CommandLine,
        awaited: bool,
        step: &mut Step<'_>,
    ) -> &'static str {
        let Self::Mod(with_mod) = self else { return self.submit(command.to_string(), step) };
        with_mod.run(command, awaited, step);
        "sent"
    }

    pub(super) fn collect(&mut self, job: JobId, has_messages: bool, step: &mut Step<'_>) {
        let Self::Mod(with_mod) = self else {
            let refusal = Refusal::CannotLeave(words::cannot_collect("the mod has gone"));
            return step.observe(Observation::Collected { job, outcome: Err(refusal) });
        };
        with_mod.collect(job, has_messages, step);
    }

    fn restore(&mut self, job: JobId, step: &mut Step<'_>) {
        match self {
            _ if !step.carried.needs_restoring() => step.observe(Observation::Restored { job }),
            Self::Waiting(waiting) => waiting.restore = Some(job),
            Self::Mod(with_mod) => with_mod.restore(job, step),
            Self::Keys(_) | Self::HooksOnly => {
                self.give_up_restoring(step);
                step.observe(Observation::Restored { job });
            }
        }
    }

    fn give_up_restoring(&mut self, step: &mut Step<'_>) {
        match self {
            Self::Waiting(waiting) => waiting.restore = None,
            Self::Mod(with_mod) => with_mod.give_up_restoring(),
            Self::Keys(_) | Self::HooksOnly => {}
        }
        let lost = step.carried.give_up_restoring();
        step.give_back(&lost);
    }

    pub(super) fn resume_deferred(&mut self, step: &mut Step<'_>) {
        match self {
            Self::Waiting(waiting) => waiting.resumes_deferred = true,
            Self::Mod(with_mod) => with_mod.resume_deferred(step),
            Self::Keys(_) | Self::HooksOnly => {
                let lost = step.carried.give_up();
                step.give_back(&lost);
            }
        }
    }

    /// Prepares for the end of a Claude that may be `at_prompt`, and asks for that end.
    pub(super) fn leave(&mut self, at_prompt: bool, step: &mut Step<'_>) {
        match self {
            Self::Mod(with_mod) => with_mod.leave(at_prompt, step),
            _ => step.push(Effect::Terminate),
        }
    }

    /// Claude has exited in a move. All that it held is now carried, or else saved and named.
    pub(super) fn depart(self, step: &mut Step<'_>) -> Departure {
        match self {
            Self::Waiting(Waiting { keys, earlier, .. }) => {
                keys.depart(step);
                earlier.map(|earlier| earlier.depart(step)).unwrap_or_default()
            }
            Self::Mod(with_mod) => with_mod.depart(step),
            Self::Keys(keys) => {
                keys.depart(step);
                Departure::default()
            }
            Self::HooksOnly => Departure::default(),
        }
    }
}
