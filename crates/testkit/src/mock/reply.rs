//! What the model says.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::http::Response;
use super::{Account, Payer, Request, Tokens};
use crate::wait::Watched;

/// Keeps replies unfinished until the test opens it. Clones are the same gate.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<Watched<bool>>);

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the replies that it holds finish, and all later ones.
    pub fn open(&self) {
        self.0.change(|open| *open = true);
    }

    pub(super) fn opens_within(&self, limit: Duration) -> bool {
        self.0.wait(limit, |open| open.then_some(())).is_some()
    }
}

/// An answer to a turn.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reply {
    blocks: Vec<Value>,
    error: Option<u16>,
    gate: Option<Gate>,
    word_by_word: bool,
    pace: Duration,
}

fn id(prefix: &str) -> String {
    format!("{prefix}_{:024x}", fastrand::u128(..) >> 32)
}

impl Reply {
    /// Text that ends the turn.
    pub fn text(text: impl Into<String>) -> Self {
        Self { blocks: vec![json!({"type": "text", "text": text.into()})], ..Self::default() }
    }

    /// A tool call.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::default().and_tool(name, input)
    }

    /// An HTTP error without limit headers. For a limit, [`reject`](Account::reject) instead.
    pub fn error(status: u16) -> Self {
        Self { error: Some(status), ..Self::default() }
    }

    /// Adds a tool call to the same batch.
    pub fn and_tool(mut self, name: &str, input: Value) -> Self {
        self.blocks
            .push(json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": input}));
        self
    }

    /// Starts with a signed thinking block.
    pub fn thinking(mut self) -> Self {
        let block = json!({"type": "thinking", "thinking": "Thinking.", "signature": id("sig")});
        self.blocks.insert(0, block);
        self
    }

    /// Streams the content, but ends the message only once `gate` is open.
    pub fn held_by(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Streams its text in a chunk for each word.
    pub fn word_by_word(self) -> Self {
        Self { word_by_word: true, ..self }
    }

    /// Leaves `pace` between two chunks, as a model does. This is for benchmarks.
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    pub(super) fn usual(request: &Request, gate: &Gate) -> Self {
        if !request.is_turn() {
            return Self::text(r#"{"title": "Mock title"}"#);
        }
        let Some(prompt) = request.prompt() else {
            return Self::text(format!("[{}] tool finished", request.account));
        };
        // Directives inside a tool's input are for the subagent that it starts.
        let (own, call) = prompt.split_once("@tool ").unwrap_or((prompt, ""));
        let call = call.split_once(' ').and_then(|(name, input)| {
            let input = serde_json::Deserializer::from_str(input).into_iter().next()?.ok()?;
            Some(Self::tool(name, input))
        });
        let heard = || Self::text(format!("[{}] heard: {:.200}", request.account, prompt.trim()));
        let reply = call.unwrap_or_else(heard);
        let reply = if own.contains("@think") { reply.thinking() } else { reply };
        if own.contains("@hold") { reply.held_by(gate) } else { reply }
    }

    pub(super) fn into_response(self, request: &Request, account: &mut Account) -> Response {
        if let Some(status) = self.error {
            return Response::error(status);
        }
        let calls_tool = self.blocks.iter().any(|block| block["type"] == "tool_use");
        let stop = if calls_tool { "tool_use" } else { "end_turn" };
        let charge = account.charge(request, &self.blocks);
        let (input, cache_write) = (account.usage.input_tokens, account.usage.cached_tokens);
        let as_set = Tokens { input, cache_write, cache_read: 0, output: 10 };
        let (tokens, payer) = charge.map_or((as_set, Payer::Plan), |it| (it.tokens, it.payer));
        let usage = json!({
            "input_tokens": tokens.input, "output_tokens": tokens.output,
            "cache_creation_input_tokens": tokens.cache_write, "cache_read_input_tokens": tokens.cache_read,
        });
        let message = |content: &[Value], stop: Option<&str>| {
            json!({
                "id": id("msg"), "type": "message", "role": "assistant", "model": request.model(),
                "content": content, "stop_reason": stop, "stop_sequence": null, "usage": usage,
            })
        };
        let mut response = if request.body["stream"] == true {
            let mut events = vec![json!({"type": "message_start", "message": message(&[], None)})];
            events.extend(
                self.blocks.iter().enumerate().flat_map(|it| block_events(it, self.word_by_word)),
            );
            let delta = json!({"stop_reason": stop, "stop_sequence": null});
            let last = [
                json!({"type": "message_delta", "delta": delta, "usage": usage}),
                json!({"type": "message_stop"}),
            ];
            Response::events(&events, self.pace, self.gate, &last)
        } else {
            Response::json(200, &message(&self.blocks, Some(stop)))
        };
        response.headers = account.limit_headers(request, Some(payer));
        response
    }
}

/// A block as it is streamed: empty at first, then filled by deltas.
fn block_events((index, block): (usize, &Value), word_by_word: bool) -> Vec<Value> {
    let mut empty = block.clone();
    let mut deltas = Vec::new();
    for field in ["text", "thinking", "signature"] {
        if let Some(text) = block.get(field).and_then(Value::as_str) {
            empty[field] = json!("");
            let parts = text.split_inclusive(|c| word_by_word && c == ' ');
            deltas.extend(parts.map(|part| json!({"type": format!("{field}_delta"), field: part})));
        }
    }
    if let Some(input) = block.get("input") {
        empty["input"] = json!({});
        deltas.push(json!({"type": "input_json_delta", "partial_json": input.to_string()}));
    }
    let fill = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": empty})];
    events.extend(deltas.into_iter().map(fill));
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}
