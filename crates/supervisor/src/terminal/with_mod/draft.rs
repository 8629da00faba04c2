//! Putting a draft back. Each paste and image is pasted again, and the draft is then filled in with
//! the labels that the new Claude gave them.

use std::collections::BTreeMap;
use std::time::Duration;

use switch_claude::claude_mod::{Draft, Order};
use switch_claude::screen;

use super::input::Input;
use super::orders::{Orders, Purpose};
use crate::terminal::carried::{CarriedDraft, Content};
use crate::terminal::effects::{Effect, Step};

/// In its first moments Claude reports no change of the box, so it is asked this often.
const READ_INTERVAL: Duration = Duration::from_millis(25);

/// How long Claude has to show what we have typed or pasted.
const ECHO_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct DraftReturn {
    carried: CarriedDraft,
    to_paste: Vec<(u32, Content)>,
    /// The new label of each old chip that has one.
    labels: BTreeMap<u32, String>,
    stage: Stage,
    /// When to ask what the box holds, unless that has been asked.
    read_at: Option<Duration>,
}

#[derive(Debug)]
enum Stage {
    /// Nothing has been done to the box.
    Untouched,
    /// We have typed the key that begins a shell line.
    EnteringShell {
        until: Duration,
    },
    /// We have pasted that line. Filling the box would make it a prompt again.
    PastedShellLine {
        until: Duration,
    },
    /// The content of this old chip has been pasted into a box that held `before`.
    Pasted {
        chip: u32,
        before: Draft,
        until: Duration,
    },
    Filling,
}

/// How it stands after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    UnderWay,
    Done,
    /// Claude cannot be given it as it was.
    Failed,
}

impl DraftReturn {
    pub(super) fn new(carried: CarriedDraft, step: &Step<'_>) -> Self {
        let to_paste = carried.contents.clone().into_iter().rev().collect();
        let read_at = Some(step.now);
        Self { carried, to_paste, labels: BTreeMap::new(), stage: Stage::Untouched, read_at }
    }

    pub(super) fn wake_at(&self) -> Option<Duration> {
        self.read_at
    }

    /// Whether the box may hold some of the draft already.
    pub(super) fn has_begun(&self) -> bool {
        !matches!(self.stage, Stage::Untouched)
    }

    pub(super) fn on_time(&mut self, orders: &mut Orders, step: &mut Step<'_>) {
        if self.read_at.take_if(|at| *at <= step.now).is_some() {
            orders.give(Order::Read, Purpose::Draft, step);
        }
    }

    /// The mod has answered our last order, and `input` has what it said.
    pub(super) fn on_answer(
        &mut self,
        input: &Input,
        orders: &mut Orders,
        step: &mut Step<'_>,
    ) -> Progress {
        let shown = input.draft();
        match &self.stage {
            Stage::Filling => return Progress::Done,
            Stage::Untouched if self.carried.is_shell_line || input.is_shell_line() => {
                // As a prompt a shell line would go to the model, and a prompt would be run.
                if input.is_shell_line() || !step.has_pty || !shown.text.is_empty() {
                    return Progress::Failed;
                }
                step.push(Effect::Type(screen::SHELL_KEY.to_string()));
                self.stage = Stage::EnteringShell { until: step.now + ECHO_TIMEOUT };
                return self.read_again(step);
            }
            // The user may be typing, and a key that came before our next order must not be lost.
            Stage::Untouched if !step.has_pty => {
                self.stage = Stage::Filling;
                let draft = self.carried.relabelled(&self.labels);
                orders.give(Order::Prepend { draft }, Purpose::Draft, step);
                return Progress::UnderWay;
            }
            // Whatever reached this Claude first stays, after the draft.
            Stage::Untouched => self.carried.draft.text.push_str(&shown.text),
            Stage::EnteringShell { .. } if input.is_shell_line() => {
                let line = self.carried.relabelled(&self.labels).text;
                step.push(Effect::Type(screen::paste(&line)));
                self.stage = Stage::PastedShellLine { until: step.now + ECHO_TIMEOUT };
                return self.read_again(step);
            }
            Stage::PastedShellLine { .. } if !shown.text.is_empty() => return Progress::Done,
            Stage::EnteringShell { until } | Stage::PastedShellLine { until } => {
                return if step.now < *until { self.read_again(step) } else { Progress::Failed };
            }
            Stage::Pasted { before, until, .. } if shown.text == before.text => {
                if step.now < *until {
                    return self.read_again(step);
                }
                // The rest goes in as text.
                self.to_paste.clear();
            }
            Stage::Pasted { chip, before, .. } => {
                if let Some(new) = shown.chips().find(|new| before.chips().all(|old| old != *new)) {
                    self.labels.insert(*chip, new.label.to_owned());
                }
            }
        }
        let Some((chip, content)) = self.to_paste.pop() else {
            self.stage = Stage::Filling;
            let draft = self.carried.relabelled(&self.labels);
            orders.give(Order::Fill { draft }, Purpose::Draft, step);
            return Progress::UnderWay;
        };
        step.push(Effect::Type(screen::paste(match &content {
            Content::Image(path) => path.as_str(),
            Content::Text(text) => text,
        })));
        self.stage = Stage::Pasted { chip, before: shown.clone(), until: step.now + ECHO_TIMEOUT };
        self.read_again(step)
    }

    fn read_again(&mut self, step: &Step<'_>) -> Progress {
        self.read_at = Some(step.now + READ_INTERVAL);
        Progress::UnderWay
    }
}
