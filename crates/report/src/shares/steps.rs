//! An account's marks, each with what it sent since the mark before.

use std::ops::Range;

use switch_claude::records::Tokens;
use switch_usage::{Mark, Window};

use crate::store::{Request, Time};

/// A reply's figures can be heard this long before it has a line.
const LEAD: Time = 2000;

/// For each model, the tokens of input, cache writes, cache reads and output.
#[derive(Clone, Debug, Default)]
pub(crate) struct Load(pub(super) Vec<(u32, [f64; 4])>);

impl Load {
    pub(crate) fn add(&mut self, model: u32, tokens: Tokens) {
        let kinds = [tokens.input, tokens.cache_write, tokens.cache_read, tokens.output];
        let own = match self.0.iter().position(|(it, _)| *it == model) {
            Some(index) => &mut self.0[index],
            None => self.0.push_mut((model, [0.0; 4])),
        };
        own.1.iter_mut().zip(kinds).for_each(|(sum, tokens)| *sum += tokens as f64);
    }
}

pub(super) struct Step {
    /// The requests up to this time are in the figures.
    pub(super) at: Time,
    /// The five-hour and the weekly limit.
    pub(super) windows: [Option<Window>; 2],
    pub(super) load: Load,
}

impl Step {
    pub(super) fn is_spent(&self) -> bool {
        self.windows.iter().flatten().any(|window| window.is_spent())
    }
}

/// Sorts requests, which come in no order, among the marks.
pub(super) struct Gathering {
    steps: Vec<Step>,
    /// The requests so near a mark that it may be from their own reply.
    near: Vec<Request>,
}

impl Gathering {
    /// There is at least one mark.
    pub(super) fn new(marks: Vec<Mark>) -> Self {
        let step = |mark: Mark| Step {
            at: mark.at.as_millisecond(),
            windows: [mark.five_hour, mark.week],
            load: Load::default(),
        };
        Self { steps: marks.into_iter().map(step).collect(), near: Vec::new() }
    }

    /// From the first mark to the last.
    pub(super) fn times(&self) -> Range<Time> {
        self.steps[0].at..self.steps[self.steps.len() - 1].at
    }

    pub(super) fn add(&mut self, request: &Request) {
        let next = self.steps.partition_point(|step| step.at < request.at - LEAD);
        match self.steps.get_mut(next) {
            Some(step) if step.at <= request.at + LEAD => self.near.push(*request),
            Some(step) => step.load.add(request.model, request.tokens),
            None => {}
        }
    }

    pub(super) fn finish(self) -> Vec<Step> {
        let Self { mut steps, mut near } = self;
        near.sort_by_key(|request| request.at);
        for step in &mut steps {
            let (before, after) = near.split_at(near.partition_point(|it| it.at <= step.at));
            let since_last = before.last().map_or(LEAD, |it| LEAD.min(step.at - it.at));
            if let Some(next) = after.first().filter(|it| it.at - step.at < since_last) {
                step.at = next.at;
            }
        }
        for request in near {
            let next = steps.partition_point(|step| step.at < request.at);
            if let Some(step) = steps.get_mut(next) {
                step.load.add(request.model, request.tokens);
            }
        }
        steps
    }
}

/// The times in which a limit was spent.
pub(super) fn spent(steps: &[Step]) -> impl Iterator<Item = Range<Time>> {
    steps.iter().enumerate().filter_map(|(index, step)| {
        let spent = step.windows.iter().flatten().filter(|window| window.is_spent());
        let reset = spent.filter_map(|window| window.resets_at).max()?.as_millisecond();
        Some(step.at + 1..steps.get(index + 1).map_or(reset, |next| next.at.min(reset)))
    })
}
