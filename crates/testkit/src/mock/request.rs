//! A request as the mock recorded it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

/// One request to the mock.
#[derive(Clone)]
pub struct Request {
    /// `POST`, `GET`, or `CONNECT` for a tunnel that was refused.
    pub method: String,
    /// The host that it was meant for, without the port.
    pub host: String,
    /// The path, without the query.
    pub path: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// The login's name, from its token. Any other token or API key stands here whole.
    pub account: String,
    /// The JSON body, or null.
    pub body: Arc<Value>,
    /// The status that it was answered with. A script sees 0.
    pub status: u16,
}

impl Request {
    /// Whether it is a model call of a conversation, and not a side call such as for a title.
    pub fn is_turn(&self) -> bool {
        self.path == "/v1/messages" && self.body["tools"].get(0).is_some()
    }

    /// The model that it asks for.
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    fn newest(&self) -> Option<&Value> {
        let messages = self.body["messages"].as_array()?;
        Some(&messages.iter().rfind(|message| message["role"] == "user")?["content"])
    }

    /// What the user typed last. `None` when the newest thing is a tool's result.
    pub fn prompt(&self) -> Option<&str> {
        let content = self.newest()?;
        let Some(blocks) = content.as_array() else { return content.as_str() };
        let reminder = |text: &str| text.trim_start().starts_with("<system-reminder>");
        let last = blocks.iter().rfind(|block| !block["text"].as_str().is_some_and(reminder))?;
        last["text"].as_str()
    }

    /// The text of the newest tool result, when that is what the request brings.
    pub fn tool_result(&self) -> Option<String> {
        let block =
            self.newest()?.as_array()?.iter().rfind(|block| block["type"] == "tool_result")?;
        let parts = block["content"].as_array().into_iter().flatten();
        let parts = parts.filter_map(|part| part["text"].as_str());
        Some(parts.chain(block["content"].as_str()).collect())
    }

    /// Whether `text` is anywhere in the conversation that it carries.
    pub fn mentions(&self, text: &str) -> bool {
        fn has(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| has(item, text)),
                Value::Object(keys) => keys.values().any(|item| has(item, text)),
                _ => false,
            }
        }
        has(&self.body["messages"], text)
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, host, path, account, status, .. } = self;
        write!(f, "{status} {method} {host}{path} as {account:?}")?;
        match self.prompt().filter(|_| self.is_turn()) {
            Some(prompt) => write!(f, ": {prompt:.80}"),
            None => Ok(()),
        }
    }
}
