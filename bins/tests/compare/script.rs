//! What a scripted conversation is made of.

use serde_json::Value;

use crate::hosts::Host;

pub(crate) const EARLIER: &str = "7b1e9c52-3a4f-4d68-8c27-5e0f6a9d4b13";

/// The id that an SDK gives to the prompt of the step with this `number`.
pub(crate) fn prompt_id(number: usize) -> String {
    format!("{number:08}-0000-4000-8000-000000000000")
}

/// A conversation. In its texts `{home}` is the home dir, and [`crate::model`] fills in the rest.
#[derive(Clone, Default)]
pub(crate) struct Script {
    pub(crate) name: &'static str,
    /// It begins with a conversation behind it, whose id is [`EARLIER`].
    pub(crate) has_past: bool,
    /// Claude's options, each with its values, and the hosts that are given it.
    pub(crate) options: Vec<(&'static [Host], Vec<&'static str>)>,
    pub(crate) steps: Vec<Step>,
    /// The prompts that the model gives to agents.
    pub(crate) errands: Vec<Play>,
    /// The errands whose running reply a move waits for: those of teammates and workflows.
    pub(crate) awaited: &'static [&'static str],
    /// More options for the SDK, of which `prewarm` and `sessionStore` are true or absent.
    pub(crate) sdk: Value,
    /// The kinds of task and the folders that it makes Claude use, and what those make the SDK send.
    pub(crate) uses: &'static [&'static str],
}

/// One thing that the user or the client does.
#[derive(Clone)]
pub(crate) enum Step {
    /// Sends a prompt, and waits for the end of its turn.
    Say(Play),
    /// Lets the job or errand of this name end, and waits for the turn that its news begins.
    Finish(&'static str, Play),
    /// In a terminal, runs a command and waits for the screen to show the second text.
    Command(&'static str, &'static str),
    /// Under an SDK, makes a control request.
    Request(Value),
}

/// What the model does when it reads the `cue`: these calls, one in each reply, and then it stops.
#[derive(Clone)]
pub(crate) struct Play {
    pub(crate) name: &'static str,
    pub(crate) cue: String,
    pub(crate) calls: Vec<(&'static str, Value)>,
}

impl Play {
    /// A play whose cue is `<<NAME>>`.
    pub(crate) fn new(name: &'static str, calls: Vec<(&'static str, Value)>) -> Self {
        Self { name, cue: format!("<<{name}>>"), calls }
    }

    pub(crate) fn last_words(&self) -> String {
        format!("done with {}.", self.name)
    }
}

impl Step {
    pub(crate) fn play(&self) -> Option<&Play> {
        match self {
            Self::Say(play) | Self::Finish(_, play) => Some(play),
            Self::Command(..) | Self::Request(_) => None,
        }
    }
}

impl Script {
    /// The steps that `host` can take. With `-p` there is one prompt, which has all the calls.
    pub(crate) fn steps_in(&self, host: Host) -> Vec<Step> {
        if host == Host::Print {
            let (mut calls, mut steps) = (Vec::new(), Vec::new());
            for step in &self.steps {
                match step {
                    Step::Say(play) => calls.extend(play.calls.clone()),
                    Step::Finish(..) => steps.push(step.clone()),
                    Step::Command(..) | Step::Request(_) => {}
                }
            }
            steps.insert(0, Step::Say(Play::new("everything", calls)));
            return steps;
        }
        let is_possible = |step: &&Step| match step {
            Step::Say(_) | Step::Finish(..) => true,
            Step::Command(..) => host == Host::Terminal,
            Step::Request(_) => host == Host::Sdk,
        };
        self.steps.iter().filter(is_possible).cloned().collect()
    }

    pub(crate) fn options_in(&self, host: Host) -> impl Iterator<Item = &Vec<&'static str>> {
        self.options.iter().filter(move |(hosts, _)| hosts.contains(&host)).map(|(_, words)| words)
    }
}
