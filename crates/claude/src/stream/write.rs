//! The frames that we write, to Claude and in its place.

use serde_json::{Map, Value, json};

use super::from_claude::AT_LIMIT;

fn line(frame: &Value) -> Vec<u8> {
    format!("{frame}\n").into_bytes()
}

/// A new id for a message or a request.
pub fn new_id() -> String {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid().to_string()
}

fn request(id: &str, request: &Value) -> Vec<u8> {
    line(&json!({"type": "control_request", "request_id": id, "request": request}))
}

/// A request that changes nothing. Its answer shows that Claude is up.
pub fn probe(id: &str) -> Vec<u8> {
    request(id, &json!({"subtype": "mcp_status"}))
}

/// The first request of a client that has nothing to set up.
pub fn initialize(id: &str) -> Vec<u8> {
    request(id, &json!({"subtype": "initialize"}))
}

/// A request for the permission rules and added folders, each with its source.
pub fn list_rules(id: &str) -> Vec<u8> {
    request(id, &json!({"subtype": "list_permission_rules"}))
}

/// A request for this permission mode.
pub fn set_mode(id: &str, mode: &str) -> Vec<u8> {
    request(id, &json!({"subtype": "set_permission_mode", "mode": mode}))
}

/// A request for this model.
pub fn set_model(id: &str, model: &str) -> Vec<u8> {
    request(id, &json!({"subtype": "set_model", "model": model}))
}

/// A request for these settings, each in place of the last that was requested for its key.
pub fn apply_flags(id: &str, settings: &Map<String, Value>) -> Vec<u8> {
    request(id, &json!({"subtype": "apply_flag_settings", "settings": settings}))
}

/// An answer in Claude's place, which turns the request `id` down.
pub fn refusal(id: &str, why: &str) -> Vec<u8> {
    let response = json!({"subtype": "error", "request_id": id, "error": why});
    line(&json!({"type": "control_response", "response": response}))
}

/// A message that carries a failed turn on. With no `prompt` the model is sent nothing new.
pub fn carry_on(id: &str, prompt: Option<&str>) -> Vec<u8> {
    let message = json!({"role": "user", "content": prompt.map_or(json!([]), Value::from)});
    line(&json!({"type": "user", "uuid": id, "parent_tool_use_id": null, "message": message}))
}

/// The report that the client's message `id` has reached `state`.
pub fn lifecycle(session: &str, id: &str, state: &str) -> Vec<u8> {
    line(&json!({
        "type": "command_lifecycle", "command_uuid": id, "state": state,
        "uuid": new_id(), "session_id": session,
    }))
}

fn no_usage() -> Value {
    json!({
        "input_tokens": 0, "output_tokens": 0,
        "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
    })
}

fn reply(text: &str) -> Value {
    json!({"type": "assistant", "parent_tool_use_id": null, "message": {
        "id": new_id(), "type": "message", "role": "assistant", "model": "<synthetic>",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn", "stop_sequence": null, "usage": no_usage(),
    }})
}

/// The message with which a turn of `session` fails as at a limit, in these `words`.
pub fn failure(session: &str, words: &str) -> Vec<u8> {
    let mut frame = reply(words);
    frame["session_id"] = session.into();
    frame["uuid"] = new_id().into();
    frame["error"] = "rate_limit".into();
    frame["api_error"] = AT_LIMIT.into();
    frame["is_api_error_message"] = true.into();
    line(&frame)
}

/// A turn that we answer ourselves, as Claude answers its own local commands.
#[derive(Clone, Copy, Debug)]
pub struct LocalTurn<'a> {
    /// The conversation.
    pub session: &'a str,
    /// The client's message.
    pub message: &'a [u8],
    /// The answer.
    pub text: &'a str,
    /// The client's last result, which has the conversation's totals.
    pub last_result: &'a [u8],
    /// How many results the client has had.
    pub index: u64,
    /// The client wants its messages back.
    pub echoes: bool,
    /// The client wants to hear when the session runs and rests.
    pub reports_state: bool,
    /// It fails as at a limit, and the answer says why.
    pub fails: bool,
}

impl LocalTurn<'_> {
    /// Its frames, in order.
    pub fn lines(self) -> Vec<Vec<u8>> {
        let Self { session, text, .. } = self;
        let [message, last] = [self.message, self.last_result]
            .map(|line| serde_json::from_slice::<Value>(line).unwrap_or_default());
        let id = message["uuid"].as_str();
        let frame = |mut frame: Value| {
            (frame["session_id"], frame["uuid"]) = (session.into(), new_id().into());
            frame
        };
        let answer = |mut answer: Value| {
            if let Some(id) = id {
                answer["user_message_uuid"] = id.into();
                answer["user_message_uuids"] = json!([id]);
            }
            Some(line(&frame(answer)))
        };
        let state = |state: &str| {
            let change =
                json!({"type": "system", "subtype": "session_state_changed", "state": state});
            self.reports_state.then(|| line(&frame(change)))
        };
        let stage = |state| id.map(|id| lifecycle(session, id, state));
        let total = |key: &str, zero: Value| last.get(key).cloned().unwrap_or(zero);
        let echo = json!({
            "type": "user", "message": message["message"], "parent_tool_use_id": null,
            "session_id": session, "uuid": id.map_or_else(new_id, str::to_owned), "isReplay": true,
        });
        let result = json!({
            "type": "result", "subtype": "success", "is_error": false, "result": text,
            "num_turns": 0, "duration_ms": 0, "duration_api_ms": 0, "stop_reason": null,
            "total_cost_usd": total("total_cost_usd", json!(0)), "usage": no_usage(),
            "modelUsage": total("modelUsage", json!({})), "permission_denials": [],
            "result_index": self.index,
        });
        let lines = [
            state("running"),
            stage("queued"),
            stage("started"),
            self.echoes.then(|| line(&echo)),
            if self.fails { Some(failure(session, text)) } else { answer(reply(text)) },
            answer(result).map(|it| if self.fails { super::as_failure(&it, text) } else { it }),
            stage(if self.fails { "cancelled" } else { "completed" }),
            state("idle"),
        ];
        lines.into_iter().flatten().collect()
    }
}
