//! What crosses from one Claude to the next, beside the transcript.
//!
//! It gains only when a Claude departs, and an item leaves it only when the next Claude has
//! acknowledged it or it has been handed over to be saved and named.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use switch_claude::claude_mod::{CommandLine, Draft, Wakeup};

/// What a Claude held that its transcript does not.
#[derive(Debug, Default)]
pub(super) struct Belongings {
    pub(super) draft: Option<CarriedDraft>,
    /// The commands that were queued and have not run, in order.
    pub(super) commands: Vec<CommandLine>,
    /// The subagents that were at work.
    pub(super) agents: Vec<String>,
    pub(super) wakeup: Option<Wakeup>,
    /// Its shell was in another folder, for which a `!` line that is typed ahead is meant.
    pub(super) has_folder: bool,
}

/// What the next Claude has yet to be given.
#[derive(Debug, Default)]
pub(super) struct Carried(Belongings);

impl Carried {
    /// How many agents are to be resumed.
    pub(super) fn agent_count(&self) -> usize {
        self.0.agents.len()
    }

    pub(super) fn has_wakeup(&self) -> bool {
        self.0.wakeup.is_some()
    }

    /// Adds what a leaving Claude `held` to what was never delivered.
    pub(super) fn absorb(&mut self, held: Belongings) {
        let kept = &mut self.0;
        kept.draft = match (kept.draft.take(), held.draft) {
            (Some(older), Some(newer)) => Some(older.followed_by(&newer)),
            (older, newer) => older.or(newer),
        };
        // Claude had taken these from its queue, so they stood before any that it had not.
        kept.commands.splice(..0, held.commands);
        for agent in held.agents {
            if !kept.agents.contains(&agent) {
                kept.agents.push(agent);
            }
        }
        kept.wakeup = held.wakeup.or(kept.wakeup.take());
        kept.has_folder |= held.has_folder;
    }

    pub(super) fn items(&self) -> &Belongings {
        &self.0
    }

    pub(super) fn acknowledge_draft(&mut self) {
        self.0.draft = None;
    }

    pub(super) fn acknowledge_command(&mut self, command: &CommandLine) {
        if let Some(at) = self.0.commands.iter().position(|it| it == command) {
            self.0.commands.remove(at);
        }
    }

    pub(super) fn acknowledge_agent(&mut self, agent: &str) {
        self.0.agents.retain(|it| it != agent);
    }

    pub(super) fn acknowledge_wakeup(&mut self) {
        self.0.wakeup = None;
    }

    pub(super) fn acknowledge_folder(&mut self) {
        self.0.has_folder = false;
    }

    /// Whether anything waits to be restored. Commands wait for longer, until the turn has gone on.
    pub(super) fn needs_restoring(&self) -> bool {
        let Belongings { draft, agents, wakeup, has_folder, .. } = &self.0;
        draft.is_some() || !agents.is_empty() || wakeup.is_some() || *has_folder
    }

    /// Hands over what has not been restored, for the caller to save and name.
    pub(super) fn give_up_restoring(&mut self) -> Belongings {
        let commands = std::mem::take(&mut self.0.commands);
        std::mem::replace(&mut self.0, Belongings { commands, ..Belongings::default() })
    }

    /// Hands over everything, for the caller to save and name.
    pub(super) fn give_up(&mut self) -> Belongings {
        std::mem::take(&mut self.0)
    }
}

impl Belongings {
    /// The part of it that the user typed, unless there is none.
    pub(super) fn text(&self) -> Option<String> {
        let mut lines: Vec<_> = self.commands.iter().map(ToString::to_string).collect();
        lines.extend(self.draft.as_ref().map(CarriedDraft::to_string));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// A line for each part of it that is not text, and so cannot be saved.
    pub(super) fn losses(&self) -> Vec<String> {
        let agents = self.agents.iter().map(|agent| {
            format!("the subagent {agent} is paused; to go on, ask Claude to resume it")
        });
        let wakeup = self.wakeup.iter().map(|_| "the self-paced loop ended; /loop starts it again");
        agents.chain(wakeup.map(str::to_owned)).collect()
    }
}

/// What a chip in a draft stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Text(String),
    Image(Utf8PathBuf),
}

/// A draft between two Claudes. A chip's label means something only to the Claude that made it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct CarriedDraft {
    pub(super) draft: Draft,
    /// By the numbers of its chips.
    pub(super) contents: BTreeMap<u32, Content>,
    /// Enter would have run it in the shell.
    pub(super) is_shell_line: bool,
}

impl CarriedDraft {
    /// The draft with the chips that have new `labels` relabelled, and the others written out.
    pub(super) fn relabelled(&self, labels: &BTreeMap<u32, String>) -> Draft {
        self.draft.replacing(|chip| {
            Some(match (labels.get(&chip.number), self.contents.get(&chip.number)) {
                (Some(label), _) => label.clone(),
                (None, Some(Content::Text(text))) => text.clone(),
                (None, Some(Content::Image(path))) => format!("@\"{path}\""),
                // Its number may be that of another chip in the new Claude.
                (None, None) => chip.label.replace('#', ""),
            })
        })
    }

    /// Both drafts as one prompt. The numbers of their chips may clash, so those of `later` go.
    pub(super) fn followed_by(mut self, later: &Self) -> Self {
        if std::mem::take(&mut self.is_shell_line) {
            self.draft.text.insert(0, '!');
        }
        self.draft.text = format!("{}\n{later}", self.draft.text);
        self
    }
}

impl std::fmt::Display for CarriedDraft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mode = if self.is_shell_line { "!" } else { "" };
        write!(f, "{mode}{}", self.relabelled(&BTreeMap::new()).text)
    }
}
