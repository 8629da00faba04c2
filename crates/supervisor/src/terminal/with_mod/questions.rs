//! The checkpoints at which the mod waits for the machine, and the tools that have passed theirs.

use switch_claude::claude_mod::{Answer, ChipKind, CommandLine, Draft, Question, Sender, ToMod};
use switch_claude::work;
use switch_machine::{Checkpoint, Observation, RequestId};
use switch_types::text::printable;

use crate::terminal::effects::{Effect, Step};

#[derive(Debug)]
struct Open {
    id: RequestId,
    /// The mod's own number for it.
    number: u64,
    question: Question,
    /// It has been answered, and is a tool that is running.
    is_running: bool,
}

#[derive(Debug, Default)]
pub(super) struct Questions(Vec<Open>);

fn checkpoint(question: &Question) -> Option<Checkpoint> {
    Some(match question {
        Question::Request { sender: Sender::Aside, .. } => Checkpoint::BeforeAside,
        Question::Request { sender, .. } => {
            Checkpoint::BeforeRequest { subagent: *sender == Sender::Subagent }
        }
        Question::Refused { subagent, .. } | Question::Failed { subagent, .. } => {
            Checkpoint::AfterFailure { subagent: *subagent }
        }
        Question::Tool { name, .. } => {
            Checkpoint::BeforeTool { awaits_agents: work::awaits_agents(name) }
        }
        Question::Command { command, is_builtin } => Checkpoint::BeforeCommand {
            sends: work::sends_conversation(&command.name),
            is_prompt: !is_builtin,
            has_image: has_image(command),
        },
        Question::PaidTool => Checkpoint::BeforePaidTool,
        Question::Check { .. }
        | Question::CheckLost { .. }
        | Question::Prompt { .. }
        | Question::Accounts
        | Question::Pick { .. } => return None,
    })
}

/// Only the text of a command can be carried.
pub(super) fn has_image(command: &CommandLine) -> bool {
    Draft { text: command.args.clone(), cursor: 0 }.chips().any(|chip| chip.kind == ChipKind::Image)
}

impl Questions {
    /// Passes a question on to the machine, or lets Claude go on if it is none of the machine's.
    pub(super) fn open(&mut self, number: u64, question: Question, step: &mut Step<'_>) {
        let Some(checkpoint) = checkpoint(&question) else {
            return step.push(Effect::Send(ToMod::Answer { id: number, answer: Answer::Proceed }));
        };
        let id = step.ids.next();
        self.0.push(Open { id, number, question, is_running: false });
        step.observe(Observation::Reached { id, checkpoint });
    }

    /// Gives the machine's `answer` to `id`, and returns the question, if it was the mod's.
    pub(super) fn answer(
        &mut self,
        id: RequestId,
        answer: Answer,
        step: &mut Step<'_>,
    ) -> Option<Question> {
        let at = self.0.iter().position(|it| it.id == id)?;
        step.push(Effect::Send(ToMod::Answer { id: self.0[at].number, answer }));
        if matches!(self.0[at].question, Question::Tool { .. }) {
            self.0[at].is_running = true;
            return Some(self.0[at].question.clone());
        }
        Some(self.0.remove(at).question)
    }

    /// What asked the question `number` is over, or with none, all that has asked.
    pub(super) fn close(&mut self, number: Option<u64>, step: &mut Step<'_>) {
        for open in self.0.extract_if(.., |it| number.is_none_or(|number| it.number == number)) {
            step.observe(Observation::Left { id: open.id });
        }
    }

    /// The mod's number for the running tool `id`, and that tool in words.
    pub(super) fn tool(&self, id: RequestId) -> Option<(u64, &str, String)> {
        let open = self.0.iter().find(|it| it.id == id)?;
        let Question::Tool { name, .. } = &open.question else { return None };
        Some((open.number, name, describe(open)?))
    }

    /// Each running tool, in words.
    pub(super) fn running_tools(&self) -> Vec<String> {
        self.0.iter().filter(|it| it.is_running).filter_map(describe).collect()
    }

    /// The commands that Claude has taken from its queue, and that wait to run.
    pub(super) fn commands(&self) -> impl Iterator<Item = CommandLine> {
        self.0.iter().filter_map(|open| match &open.question {
            Question::Command { command, .. } => Some(command.clone()),
            _ => None,
        })
    }
}

fn describe(open: &Open) -> Option<String> {
    const LONGEST: usize = 60;
    let Question::Tool { name, detail } = &open.question else { return None };
    let detail = detail.lines().next().unwrap_or_default();
    let detail = printable(&detail[..detail.floor_char_boundary(LONGEST)]);
    Some(if detail.is_empty() { name.clone() } else { format!("{name}: {detail}") })
}
