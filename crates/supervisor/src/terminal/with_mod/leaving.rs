//! Ending a Claude, and packing what it held.

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::claude_mod::{Order, Session};
use switch_protocol::words;

use super::held::Held;
use super::input::Input;
use super::orders::Purpose;
use super::{Phase, WithMod, questions};
use crate::terminal::carried::Belongings;
use crate::terminal::effects::{Effect, Step};

/// How long Claude has to spell a draft out.
const SPELLING_TIMEOUT: Duration = Duration::from_secs(3);

/// What a Claude that has exited leaves behind.
#[derive(Default)]
pub(in crate::terminal) struct Departure {
    pub(in crate::terminal) session: Option<Session>,
    /// Which lines of its queue were no prompts.
    pub(in crate::terminal) shell_lines: Vec<String>,
    /// The lines that may be those of its queue which the transcript does not spell out.
    pub(in crate::terminal) entered: Vec<String>,
    /// How many of the commands in its queue are carried, and so not lost with it.
    pub(in crate::terminal) carried_commands: usize,
}

impl WithMod {
    /// Prepares for Claude's end, which [`Effect::Terminate`] asks for. Keys can be typed if it
    /// `is_at_prompt`.
    pub(in crate::terminal) fn leave(&mut self, is_at_prompt: bool, step: &mut Step<'_>) {
        // Keys have been held since, so the box has only a part of what is carried anyway.
        if matches!(&self.phase, Phase::Restoring { draft: Some(draft), .. } if draft.has_begun()) {
            self.input = Input::default();
        }
        self.phase = Phase::Spelling(step.now + SPELLING_TIMEOUT);
        if is_at_prompt && self.input.needs_spelling(step.has_pty) {
            self.orders.give(Order::PrepareSpelling, Purpose::Spell, step);
        } else {
            self.terminate(step);
        }
    }

    pub(super) fn terminate(&mut self, step: &mut Step<'_>) {
        if matches!(self.phase, Phase::Spelling(_)) {
            self.phase = Phase::Leaving;
            step.push(Effect::Terminate);
        }
    }

    /// Claude has exited. All that it held is now carried, or else saved and named.
    pub(in crate::terminal) fn depart(self, step: &mut Step<'_>) -> Departure {
        let Held { session, wakeup, mut deferred, ended_agents, shell_lines, entered, .. } =
            self.held;
        let known = session.clone().unwrap_or_default();
        let with_contents = |line| self.input.with_contents(line, &known);
        let entered = entered.into_iter().map(with_contents).collect();
        deferred.extend(self.questions.commands());
        for command in deferred.extract_if(.., |command| questions::has_image(command)) {
            step.push(Effect::Warn(words::not_run(&command.to_string())));
            step.push(Effect::Save(with_contents(command.to_string())));
        }
        let packed = self.input.pack(&known);
        for label in &packed.unknown {
            step.push(Effect::Warn(words::chip_unknown(label)));
        }
        if !packed.candidates.is_empty() {
            step.push(Effect::Save(packed.candidates.join("\n\n")));
        }
        let mut agents = ended_agents;
        agents.extend(session.iter().flat_map(|session| session.agents.clone()));
        let wakeup = wakeup.filter(|wakeup| wakeup.at > Timestamp::now().as_millisecond());
        step.carried.absorb(Belongings {
            draft: packed.draft,
            commands: deferred,
            agents,
            wakeup,
            has_folder: false,
        });
        let carried_commands = self.orders.count(|it| matches!(it, Purpose::Deferred(_)));
        Departure { session, shell_lines, entered, carried_commands }
    }
}
