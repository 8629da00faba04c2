//! What Claude writes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::holds;
use crate::lenient::{or_default, start_of};
use crate::statusline::{RateLimit, RateLimits};
use crate::transcript::{self, Limit, Quota};

pub(super) const AT_LIMIT: &str = "usage_limit_reached";
const DENIED_BY_A_MOD: &str = "hook_denied";

/// One frame of Claude's.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum FromClaude {
    /// A turn begins.
    Init { session: String, model: Option<String>, mode: Option<String> },
    /// The permission mode has changed.
    Mode(String),
    /// The session is now running, idle, or waiting for the client. Not every client asks for these.
    State { is_idle: bool },
    /// These run in the background.
    Tasks { subagents: usize, commands: usize },
    /// A hook has started, printed or ended.
    Hook,
    /// The client's message `id` has come this far.
    Lifecycle { id: String, stage: Stage },
    /// The client's message `id` is sent back to it.
    Echo { id: String },
    /// The model has added to the conversation's own turn.
    Progress,
    /// A request of the conversation's own turn has failed, at this limit or for another reason.
    Failure(Option<Limit>),
    /// A request of the conversation's own turn has failed because the login was refused.
    LoginRejected,
    /// A mod has denied a request of the conversation's own turn, or a hook has stopped its prompt.
    Stopped,
    /// A tool of the conversation's own turn has finished, so another request follows.
    ToolResult,
    /// The account's usage has changed.
    Figures(Figures),
    /// A turn has ended.
    Result(Outcome),
    /// Claude asks the client something, perhaps as the MCP `server` that the client runs.
    Request { id: String, server: Option<String> },
    /// Claude no longer wants the answer.
    Cancel { id: String },
    /// Claude answers a request, with this error if it refuses.
    Response { id: String, error: Option<String> },
    /// These lines have been added to a transcript, for the client's own store.
    Mirror,
    /// Anything else.
    Other,
}

/// How far a message has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It waits, or its turn is running.
    Open,
    /// Its turn did not finish.
    Cancelled,
    /// It is over in another way.
    Done,
}

/// What a reply said of the account's usage.
#[derive(Clone, Debug)]
pub struct Figures {
    /// The limits.
    pub limits: RateLimits,
    /// The request was turned away.
    pub is_rejected: bool,
    /// The allowance for wrapping up at a limit paid for it.
    pub is_in_grace: bool,
    /// Usage credits paid for it, because this model's own limit is spent.
    pub paid_past: Option<transcript::Limit>,
}

/// How a turn ended.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Its conversation.
    pub session: String,
    /// The messages that it answers.
    pub messages: Vec<String>,
    /// It was a `/model` that Claude accepted.
    pub has_set_model: bool,
    /// It was more than a local command.
    pub has_asked_model: bool,
    /// It wrote down the end of a background task, and sent nothing.
    pub only_notes_a_task: bool,
    /// The model ended it, and neither an error nor the client did.
    pub is_complete: bool,
    /// A mod, a hook or an interruption ended it.
    pub was_stopped: bool,
    /// It met a usage limit.
    pub is_limit: bool,
    /// What went wrong, unless it succeeded or the client interrupted it.
    pub error: Option<String>,
    /// The conversation's cost so far in dollars, that of earlier runs included.
    pub cost: f64,
    /// The part of that which has come about since this Claude's last result.
    pub own_cost: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Frame<'a> {
    #[serde(rename = "type")]
    pub(super) kind: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) subtype: String,
    #[serde(deserialize_with = "or_default")]
    uuid: String,
    #[serde(deserialize_with = "or_default")]
    session_id: String,
    pub(super) parent_tool_use_id: Option<Value>,
    #[serde(deserialize_with = "or_default")]
    pub(super) tool_use_id: String,
    #[serde(deserialize_with = "or_default")]
    pub(super) is_backgrounded: bool,
    #[serde(deserialize_with = "or_default")]
    origin: Kind,
    #[serde(deserialize_with = "or_default")]
    prompt_ending: Kind,
    #[serde(deserialize_with = "or_default")]
    prevent_continuation: bool,
    #[serde(deserialize_with = "or_default")]
    model: Option<String>,
    #[serde(rename = "permissionMode", deserialize_with = "or_default")]
    mode: Option<String>,
    #[serde(deserialize_with = "or_default")]
    state: String,
    #[serde(deserialize_with = "or_default")]
    tasks: Vec<Task>,
    #[serde(deserialize_with = "or_default")]
    command_uuid: String,
    #[serde(rename = "isReplay", deserialize_with = "or_default")]
    is_replay: bool,
    #[serde(deserialize_with = "or_default")]
    is_api_error_message: bool,
    #[serde(deserialize_with = "or_default")]
    api_error: String,
    #[serde(deserialize_with = "or_default")]
    error: String,
    #[serde(deserialize_with = "or_default")]
    api_error_params: ErrorParams,
    #[serde(deserialize_with = "or_default")]
    rate_limit_info: LimitInfo,
    #[serde(deserialize_with = "or_default")]
    is_error: bool,
    #[serde(deserialize_with = "or_default")]
    terminal_reason: String,
    #[serde(borrow)]
    pub(super) result: Option<&'a RawValue>,
    #[serde(deserialize_with = "or_default")]
    pub(super) errors: Vec<String>,
    pub(super) startup_failure_reason: Option<IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    total_cost_usd: f64,
    #[serde(deserialize_with = "or_default")]
    model_usage_since_last_result: BTreeMap<String, ModelUsage>,
    #[serde(deserialize_with = "or_default")]
    num_turns: u64,
    #[serde(deserialize_with = "or_default")]
    user_message_uuids: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    request_id: String,
    #[serde(deserialize_with = "or_default")]
    response: Response,
    #[serde(deserialize_with = "or_default")]
    request: Request,
}

#[derive(Default, Deserialize)]
struct Request {
    server_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelUsage {
    #[serde(rename = "costUSD")]
    cost: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Task {
    task_type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kind {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorParams {
    rate_limit_info: Option<Quota>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LimitInfo {
    status: String,
    is_using_overage: bool,
    rate_limit_type: Option<String>,
    resets_at: Option<f64>,
    rate_limit_grace_active: bool,
    #[serde(deserialize_with = "or_default")]
    unified_windows: Windows,
}

#[derive(Default, Deserialize)]
struct Windows {
    five_hour: Option<Window>,
    seven_day: Option<Window>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    /// From 0 to 1.
    utilization: f64,
    resets_at: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    request_id: String,
    error: Option<String>,
}

impl<'a> Frame<'a> {
    pub(super) fn read(line: &'a [u8]) -> Self {
        // A struct would be read from an array too.
        let parsed =
            line.trim_ascii_start().starts_with(b"{").then(|| serde_json::from_slice(line));
        parsed.and_then(Result::ok).unwrap_or_default()
    }

    /// Whether this is the result of a turn that wrote down the end of a task, and sent nothing.
    pub(super) fn only_notes_a_task(&self) -> bool {
        self.origin.kind == "task-notification" && self.num_turns == 0
    }
}

impl FromClaude {
    /// What `line` says.
    pub fn read(line: &[u8]) -> Self {
        // Nearly all of a long reply is these. Inside a string the quotes would be escaped.
        if line.starts_with(br#"{"type":"stream_event","#)
            && memchr::memmem::rfind(line, br#""parent_tool_use_id":null"#).is_some()
        {
            return Self::Progress;
        }
        let frame = Frame::read(line);
        match (frame.kind.as_str(), frame.subtype.as_str()) {
            _ if frame.parent_tool_use_id.is_some() => Self::Other,
            ("system", "init") => {
                Self::Init { session: frame.session_id, model: frame.model, mode: frame.mode }
            }
            ("system", "status") => frame.mode.map_or(Self::Other, Self::Mode),
            ("system", "session_state_changed") => Self::State { is_idle: frame.state == "idle" },
            ("system", "background_tasks_changed") => {
                let kinds = frame.tasks.iter().map(|task| holds::Task::of(&task.task_type));
                let kinds = kinds.filter(|kind| *kind != holds::Task::Chore);
                let subagents = kinds.clone().filter(|kind| *kind == holds::Task::Subagent).count();
                Self::Tasks { subagents, commands: kinds.count() - subagents }
            }
            ("system", "hook_started" | "hook_progress" | "hook_response") => Self::Hook,
            ("command_lifecycle", _) => {
                let stage = match frame.state.as_str() {
                    "queued" | "started" => Stage::Open,
                    "cancelled" => Stage::Cancelled,
                    _ => Stage::Done,
                };
                Self::Lifecycle { id: frame.command_uuid, stage }
            }
            ("user", _) if frame.is_replay => Self::Echo { id: frame.uuid },
            ("user", _) => Self::ToolResult,
            ("assistant", _) if frame.error == "authentication_failed" => Self::LoginRejected,
            ("assistant", _) if frame.api_error == AT_LIMIT => {
                Self::Failure(Some(transcript::limit(frame.api_error_params.rate_limit_info)))
            }
            ("assistant", _) if frame.api_error == DENIED_BY_A_MOD => Self::Stopped,
            ("system", "informational") if frame.prevent_continuation => Self::Stopped,
            ("assistant", _) if frame.is_api_error_message => Self::Failure(None),
            ("assistant" | "stream_event", _) => Self::Progress,
            ("rate_limit_event", _) => Self::Figures(frame.rate_limit_info.into()),
            ("result", _) => Self::Result(frame.into()),
            ("transcript_mirror", _) => Self::Mirror,
            ("control_request", _) => {
                Self::Request { id: frame.request_id, server: frame.request.server_name }
            }
            ("control_cancel_request", _) => Self::Cancel { id: frame.request_id },
            ("control_response", _) => {
                Self::Response { id: frame.response.request_id, error: frame.response.error }
            }
            _ => Self::Other,
        }
    }
}

impl From<LimitInfo> for Figures {
    fn from(info: LimitInfo) -> Self {
        let limit = |it: Window| RateLimit {
            used_percentage: it.utilization * 100.0,
            resets_at: it.resets_at,
        };
        let Windows { five_hour, seven_day } = info.unified_windows;
        let named = transcript::Limit::new(info.rate_limit_type.as_deref(), info.resets_at);
        let is_models = matches!(named.kind, transcript::LimitKind::Model(_));
        Self {
            limits: RateLimits { five_hour: five_hour.map(limit), seven_day: seven_day.map(limit) },
            is_rejected: info.status == "rejected" && !info.is_using_overage,
            paid_past: Some(named)
                .filter(|_| is_models && info.status == "rejected" && info.is_using_overage),
            is_in_grace: info.rate_limit_grace_active && !info.is_using_overage,
        }
    }
}

impl From<Frame<'_>> for Outcome {
    fn from(frame: Frame<'_>) -> Self {
        let result = frame.result.and_then(start_of).unwrap_or_default();
        let has_failed = frame.is_error && !frame.terminal_reason.starts_with("aborted");
        let has_set_model = frame.num_turns == 0 && result.starts_with("Set model to");
        let only_notes_a_task = frame.only_notes_a_task();
        let was_stopped = frame.api_error == DENIED_BY_A_MOD
            || frame.prompt_ending.kind == "stopped_by_hook"
            || matches!(&*frame.terminal_reason, "aborted_streaming" | "hook_stopped");
        let words = || if frame.errors.is_empty() { result } else { frame.errors.join("\n") };
        Self {
            session: frame.session_id,
            messages: frame.user_message_uuids,
            has_set_model,
            only_notes_a_task,
            was_stopped,
            has_asked_model: frame.num_turns > 0,
            is_complete: !frame.is_error && frame.terminal_reason == "completed",
            is_limit: frame.api_error == AT_LIMIT,
            error: has_failed.then(words),
            cost: frame.total_cost_usd,
            own_cost: frame.model_usage_since_last_result.values().map(|it| it.cost).sum(),
        }
    }
}
