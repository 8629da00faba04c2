//! What Claude tells a hook, and what a hook may answer.

mod calls;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

pub use self::calls::{ToolCall, ToolInput};
use crate::holds;
use crate::lenient::or_default;
use crate::transcript::Limit;

/// The most that one hook may add to a new conversation, in UTF-16 units. Of anything longer the
/// model gets only a preview.
pub const LONGEST_CONTEXT: usize = 10_000;

/// How the prompt begins that tells the model of a background task's end.
pub(crate) const TASK_NOTIFICATION: &str = "<task-notification>";

/// The events that the launcher listens to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "these are Claude's own names")]
pub enum Kind {
    SessionStart,
    UserPromptSubmit,
    PostToolBatch,
    Stop,
    StopFailure,
    SubagentStart,
    SubagentStop,
    PreCompact,
    PostModelSwitch,
    #[default]
    #[serde(other)]
    Other,
}

/// The events after which Claude sends its conversation, and at which a hook can stop it. Setup
/// installs our hook for these, so that a Claude with no launcher is held back too.
pub const GUARDED: [Kind; 3] = [Kind::UserPromptSubmit, Kind::PostToolBatch, Kind::PreCompact];

/// A hook's input, less everything that we have no use for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// What happened.
    #[serde(rename = "hook_event_name", deserialize_with = "or_default")]
    pub kind: Kind,
    /// The conversation.
    #[serde(deserialize_with = "or_default")]
    pub session_id: String,
    /// Its transcript. SessionStart has it wrong after a resume by path.
    #[serde(deserialize_with = "or_default")]
    pub transcript_path: Utf8PathBuf,
    /// Where Claude's shell is, which is not always where Claude started.
    #[serde(deserialize_with = "or_default")]
    pub cwd: Utf8PathBuf,
    /// The turn.
    #[serde(deserialize_with = "or_default")]
    pub prompt_id: Option<String>,
    /// UserPromptSubmit: the line, which nobody may have typed.
    #[serde(deserialize_with = "or_default")]
    pub prompt: Option<String>,
    /// SessionStart: `startup`, `resume`, `clear`, `compact` or `fork`. PostModelSwitch: who made it.
    #[serde(deserialize_with = "or_default")]
    pub source: Option<String>,
    /// SessionStart, after a resume or a fork: the age of the model's last reply.
    #[serde(deserialize_with = "or_default")]
    pub seconds_since_last_response: Option<u64>,
    /// StopFailure: `rate_limit`, `authentication_failed` and others.
    #[serde(deserialize_with = "or_default")]
    pub error: Option<String>,
    /// Stop: the last text block of the reply.
    #[serde(deserialize_with = "or_default")]
    pub last_assistant_message: Option<String>,
    /// Set when the event is a subagent's.
    #[serde(deserialize_with = "or_default")]
    pub agent_id: Option<String>,
    /// The kind of that subagent.
    #[serde(deserialize_with = "or_default")]
    pub agent_type: Option<String>,
    /// The permission mode.
    #[serde(deserialize_with = "or_default")]
    pub permission_mode: Option<String>,
    /// The effort.
    #[serde(deserialize_with = "or_default")]
    pub effort: Option<Effort>,
    /// Stop and SubagentStop: the background work, finished or not.
    #[serde(deserialize_with = "tasks_but_chores")]
    pub background_tasks: Option<Vec<Task>>,
    /// PostToolBatch: the calls that left a command running.
    #[serde(deserialize_with = "calls::that_left_tasks")]
    pub tool_calls: Vec<ToolCall>,
    /// Stop: the prompts that are scheduled.
    #[serde(deserialize_with = "or_default")]
    pub session_crons: Option<Vec<Cron>>,
    /// PostModelSwitch: the model as the user named it, unless that is the default.
    #[serde(deserialize_with = "or_default")]
    pub requested_model: Option<String>,
}

/// How hard the model thinks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// The value for `--effort`.
    pub level: String,
}

/// A scheduled prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cron {
    /// It is the next round of a self-paced `/loop`, which is the one kind that a resume drops.
    #[serde(rename = "loop", deserialize_with = "or_default")]
    pub is_loop: bool,
}

/// A subagent, a background command or other work beside the conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// Claude's id for it.
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    /// Its kind, such as `subagent` or `shell`.
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub kind: String,
    /// `running` until it ends.
    #[serde(deserialize_with = "or_default")]
    pub status: String,
    /// What Claude called it.
    #[serde(deserialize_with = "or_default")]
    pub description: String,
    /// The kind of subagent.
    #[serde(deserialize_with = "or_default")]
    pub agent_type: Option<String>,
    /// The command.
    #[serde(deserialize_with = "or_default")]
    pub command: Option<String>,
    /// Where the command was started, if we saw that.
    #[serde(skip)]
    pub folder: Option<Utf8PathBuf>,
    /// The file that the command writes to, if we saw it start.
    #[serde(skip)]
    pub output: Option<Utf8PathBuf>,
    /// We saw a subagent start it.
    #[serde(skip)]
    pub is_an_agents: bool,
    /// When a monitor's time is up, if we saw it start.
    #[serde(skip)]
    pub expires_at: Option<Timestamp>,
}

impl Task {
    /// A subagent that has just started.
    pub fn subagent(id: &str, agent_type: Option<String>) -> Self {
        Self { id: id.to_owned(), kind: "subagent".to_owned(), agent_type, ..Self::default() }
    }

    /// Whether it is still at work.
    pub fn is_running(&self) -> bool {
        self.status == "running"
    }

    /// Whether it is a subagent.
    pub fn is_subagent(&self) -> bool {
        self.rule() == holds::Task::Subagent
    }

    /// Whether it is a workflow.
    pub fn is_workflow(&self) -> bool {
        self.rule() == holds::Task::Workflow
    }

    /// What a move does with it.
    pub fn rule(&self) -> holds::Task {
        holds::Task::of(&self.kind)
    }

    /// Whether the command is over, which no hook says before the turn ends.
    pub fn has_ended(&self) -> bool {
        self.output.as_ref().is_some_and(|path| calls::is_closed(path).unwrap_or(false))
    }

    /// Whether `notice` is Claude's news of having killed it.
    pub fn is_called_killed_by(&self, notice: &str) -> bool {
        notice.contains(&format!("<task-id>{}<", self.id)) && notice.contains("<status>killed<")
    }

    /// Whether each line that it prints is an event for the model.
    pub fn is_monitor(&self) -> bool {
        self.kind == "monitor"
    }

    /// Whether Claude can pick it up again after a resume.
    pub fn can_resume(&self) -> bool {
        self.is_subagent() && !matches!(self.agent_type.as_deref(), Some("Explore" | "Plan"))
    }
}

/// Reads a list of tasks, less Claude's own upkeep.
fn tasks_but_chores<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<Task>>, D::Error> {
    let mut tasks: Option<Vec<Task>> = or_default(from)?;
    if let Some(tasks) = &mut tasks {
        tasks.retain(|task| task.rule() != holds::Task::Chore);
    }
    Ok(tasks)
}

/// The words after `/switch`, if `prompt` is that command. Through a plugin the skill is
/// `/plugin:switch` too.
pub fn switch_words(prompt: &str) -> Option<&str> {
    let line = prompt.trim();
    let (command, words) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let ours = command == "/switch"
        || command.strip_suffix(":switch").and_then(|it| it.strip_prefix('/'))
            == Some(crate::entries::PLUGIN);
    ours.then(|| words.trim_start())
}

impl Input {
    /// The tasks that this batch of tool calls has left running, as of `now`.
    pub fn started_tasks(&self, now: Timestamp) -> impl Iterator<Item = Task> {
        self.tool_calls.iter().filter_map(move |call| {
            let ((kind, id), input) = (call.task()?, call.input.clone());
            let lasts = input.timeout_ms.map(|ms| SignedDuration::from_millis(ms.into()));
            Some(Task {
                id: id.to_owned(),
                kind: kind.to_owned(),
                description: call.description().unwrap_or(id).to_owned(),
                command: input.command,
                folder: Some(self.cwd.clone()),
                is_an_agents: self.agent_id.is_some(),
                output: call.output().map(Into::into),
                expires_at: lasts.and_then(|lasts| now.checked_add(lasts).ok()),
                ..Task::default()
            })
        })
    }

    /// Whether this prompt is the news that `task` is over.
    pub fn tells_end_of(&self, task: &Task) -> bool {
        let says = |text: &str| self.prompt.as_ref().is_some_and(|prompt| prompt.contains(text));
        self.is_task_notification() && says(&format!("<task-id>{}<", task.id)) && says("<status>")
    }

    /// The words after `/switch`, if this is that line being submitted.
    pub fn switch_line(&self) -> Option<&str> {
        switch_words(self.prompt.as_deref().filter(|_| self.kind == Kind::UserPromptSubmit)?)
    }

    /// SessionStart: whether the conversation is new, and so has no message.
    pub fn is_new_conversation(&self) -> bool {
        self.source.as_deref() == Some("startup") || self.is_clear()
    }

    /// SessionStart: whether `/clear` began the conversation.
    pub fn is_clear(&self) -> bool {
        self.source.as_deref() == Some("clear")
    }

    /// SessionStart: whether the conversation has been resumed.
    pub fn is_resume(&self) -> bool {
        self.source.as_deref() == Some("resume")
    }

    /// SessionStart: whether the conversation is a copy of the one that was open.
    pub fn is_fork(&self) -> bool {
        self.source.as_deref() == Some("fork")
    }

    /// Whether Claude is compacting the conversation, or has just done so.
    pub fn is_compaction(&self) -> bool {
        self.kind == Kind::PreCompact || self.source.as_deref() == Some("compact")
    }

    /// The model that the user has chosen, as `--model` takes it. Claude also switches by itself, as
    /// when plan mode begins.
    pub fn chosen_model(&self) -> Option<&str> {
        let by_itself = matches!(self.source.as_deref(), Some("auto" | "resume"));
        (self.kind == Kind::PostModelSwitch && !by_itself)
            .then(|| self.requested_model.as_deref().unwrap_or("default"))
    }

    /// Whether a finished background task, and not the user, started this turn.
    pub fn is_task_notification(&self) -> bool {
        self.prompt.as_deref().is_some_and(|prompt| prompt.starts_with(TASK_NOTIFICATION))
    }

    /// Whether the turn failed because the login was refused.
    pub fn failed_to_authenticate(&self) -> bool {
        self.kind == Kind::StopFailure && self.error.as_deref() == Some("authentication_failed")
    }

    /// The limit that this failure's message names. Of a refused compaction there is no other record.
    pub fn named_limit(&self) -> Option<Limit> {
        Limit::in_words(self.last_assistant_message.as_deref().filter(|_| self.was_rate_limited())?)
    }

    /// Whether the turn failed with a 429. Only the transcript tells a limit from a passing one.
    pub fn was_rate_limited(&self) -> bool {
        self.kind == Kind::StopFailure && self.error.as_deref() == Some("rate_limit")
    }
}

/// What a hook tells Claude to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Show this to the user, and not to the model.
    Show(String),
    /// UserPromptSubmit: drop the prompt, make no model call, and show this.
    Block(String),
    /// PreCompact: do not compact, and show this.
    BlockCompaction(String),
    /// PostToolBatch and Stop: end the turn here. The model sees the reason later.
    Pause(String),
    /// SessionStart: give this to the model.
    Context(String),
    /// UserPromptSubmit: give this to the model with the prompt.
    WithPrompt(String),
    /// SessionStart, after a switch.
    Arrival(Arrival),
}

/// What a conversation is given as it comes up after a switch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    /// For the user.
    pub show: String,
    /// For the model.
    pub context: Option<String>,
}

impl Answer {
    /// What the hook prints.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Show(text) => json!({"systemMessage": text}),
            Self::Arrival(Arrival { show, context }) => {
                let mut json = context.clone().map_or(json!({}), |it| Self::Context(it).to_json());
                if !show.is_empty() {
                    json["systemMessage"] = show.as_str().into();
                }
                json
            }
            Self::Block(reason) => json!({
                "decision": "block",
                "reason": reason,
                "hookSpecificOutput": {"hookEventName": Kind::UserPromptSubmit, "suppressOriginalPrompt": true},
            }),
            Self::BlockCompaction(reason) => json!({"decision": "block", "reason": reason}),
            Self::Pause(reason) => json!({"continue": false, "stopReason": reason}),
            Self::WithPrompt(text) => json!({
                "hookSpecificOutput": {"hookEventName": Kind::UserPromptSubmit, "additionalContext": text},
            }),
            Self::Context(text) => json!({
                "hookSpecificOutput": {"hookEventName": Kind::SessionStart, "additionalContext": text},
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_command_is_a_switch_line() {
        let words = |prompt: &str| {
            let input = Input {
                kind: Kind::UserPromptSubmit,
                prompt: Some(prompt.into()),
                ..Input::default()
            };
            input.switch_line().map(str::to_owned)
        };
        assert_eq!(words("/switch").as_deref(), Some(""));
        assert_eq!(words(" /switchctl:switch \t to work\n").as_deref(), Some("to work"));
        for other in ["/switcher", "/git:switch main", "please /switch", "switch"] {
            assert_eq!(words(other), None);
        }
    }

    #[test]
    fn a_field_of_another_shape_costs_only_itself() {
        let whole = Input {
            kind: Kind::UserPromptSubmit,
            prompt: Some("/switch a".into()),
            ..Input::default()
        };
        let json = serde_json::to_value(&whole).unwrap();
        let others = json.as_object().unwrap().keys();
        for key in others.filter(|key| !["prompt", "hook_event_name"].contains(&key.as_str())) {
            let mut changed = json.clone();
            changed[key] = json!({"a": [1]});
            assert_eq!(
                serde_json::from_str::<Input>(&changed.to_string()).unwrap(),
                whole,
                "{key}"
            );
        }
    }
}
