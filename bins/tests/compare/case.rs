//! The moves that can be put into a script.

use std::fmt;

use crate::hosts::Host;
use crate::model::Position;
use crate::script::{Play, Script, Step};

/// One move, from `work` to `personal`.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    /// What the two accounts share.
    pub(crate) share: &'static str,
    pub(crate) when: When,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    /// `/switch` is sent before the step with this number.
    SwitchBefore(usize),
    /// `/switch` is typed while the model writes the call that comes here.
    SwitchDuring(Position),
    /// The request that is made here meets a limit.
    LimitAt(Position),
}

impl Case {
    pub(crate) fn all(script: &Script, host: Host) -> Vec<Self> {
        let steps = script.steps_in(host);
        let mut moments = Vec::new();
        if host != Host::Print {
            // Before such a step the script itself keeps the reply that the move waits for from ending.
            let would_wait = |step: &usize| matches!(steps[*step], Step::Finish(name, _) if script.awaited.contains(&name));
            moments.extend((0..steps.len()).filter(|it| !would_wait(it)).map(When::SwitchBefore));
        }
        let calls = |play: &Play| {
            let name = play.name;
            (0..play.calls.len()).map(move |calls| (name, calls))
        };
        for play in steps.iter().filter_map(Step::play).chain(&script.errands) {
            // No request follows that tool.
            let ends_turn = play.calls.last().is_some_and(|(tool, _)| *tool == "StructuredOutput");
            let last = (!ends_turn).then_some((play.name, play.calls.len()));
            moments.extend(calls(play).chain(last).map(When::LimitAt));
        }
        // Over pipes a `/switch` waits for the end of the turn, and so comes before the next step.
        if host == Host::Terminal {
            for play in steps.iter().filter_map(Step::play) {
                // That tool's dialog opens before the reply has ended, and would get the keys.
                let takes_keys = |&(_, at): &Position| play.calls[at].0 == "AskUserQuestion";
                moments.extend(calls(play).filter(|it| !takes_keys(it)).map(When::SwitchDuring));
            }
        }
        let at_both_levels = |when| ["all", "config"].map(|share| Self { share, when });
        moments.into_iter().flat_map(at_both_levels).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.when {
            When::SwitchBefore(step) => write!(f, "switch-before-{step}")?,
            When::SwitchDuring((play, calls)) => write!(f, "switch-during-{play}-{calls}")?,
            When::LimitAt((play, calls)) => write!(f, "limit-at-{play}-{calls}")?,
        }
        write!(f, "-{}", self.share)
    }
}
