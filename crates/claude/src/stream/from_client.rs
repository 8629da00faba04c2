//! What a client writes.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Setting;
use crate::hook;
use crate::lenient::or_default;

/// One frame of a client's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum FromClient {
    /// A message for the model, or a `command`.
    Message { id: Option<String>, command: Option<Command> },
    /// The client asks something of Claude, which may change a `setting`.
    Request { id: String, setting: Option<Setting> },
    /// The client asks Claude to stop the turn.
    Interrupt { id: String },
    /// The client no longer wants the answer.
    Cancel { id: String },
    /// The client answers a request, perhaps with `updates` of the permissions.
    Response { id: String, updates: Vec<Value> },
    /// Anything else.
    Other,
}

/// A slash command, with the words after it if we have to know them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Ours.
    Switch(String),
    /// Claude's `/model`.
    Model(String),
    /// Any other, or what looks like one.
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    #[serde(rename = "type")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    uuid: Option<String>,
    parent_tool_use_id: Option<IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    message: Message,
    #[serde(deserialize_with = "or_default")]
    request_id: String,
    #[serde(deserialize_with = "or_default")]
    request: Value,
    #[serde(deserialize_with = "or_default")]
    response: Value,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<Box<serde_json::value::RawValue>>,
}

#[derive(Deserialize)]
struct Block {
    text: Option<String>,
}

impl FromClient {
    /// What `line` says.
    pub fn read(line: &[u8]) -> Self {
        let parsed =
            line.trim_ascii_start().starts_with(b"{").then(|| serde_json::from_slice(line));
        let frame: Frame = parsed.and_then(Result::ok).unwrap_or_default();
        let id = frame.request_id;
        match frame.kind.as_str() {
            "user" if frame.parent_tool_use_id.is_none() => {
                Self::Message { id: frame.uuid, command: frame.message.command() }
            }
            "control_request" if frame.request["subtype"] == "interrupt" => Self::Interrupt { id },
            "control_request" => Self::Request { id, setting: Setting::of(&frame.request) },
            "control_cancel_request" => Self::Cancel { id },
            "control_response" => Self::Response {
                id: frame.response["request_id"].as_str().unwrap_or_default().to_owned(),
                updates: permission_updates(&frame.response["response"]),
            },
            _ => Self::Other,
        }
    }
}

impl Message {
    /// An editor puts its context in blocks of their own, before or after what the user typed.
    fn command(&self) -> Option<Command> {
        let content = self.content.as_ref()?.get();
        let texts = match serde_json::from_str::<Vec<Block>>(content) {
            Ok(blocks) => blocks.into_iter().filter_map(|block| block.text).collect(),
            Err(_) => vec![serde_json::from_str::<String>(content).ok()?],
        };
        // An attached file may begin with anything, but it is not one line.
        let is_typed = |text: &&String| texts.len() == 1 || !text.trim().contains('\n');
        let known = texts.iter().filter(is_typed).find_map(|text| {
            let model = || Some(Command::Model(text.strip_prefix("/model ")?.trim().to_owned()));
            hook::switch_words(text).map(|words| Command::Switch(words.to_owned())).or_else(model)
        });
        known.or_else(|| texts.iter().any(|it| it.starts_with('/')).then_some(Command::Other))
    }
}

/// The updates in an answer to a permission request, or in a PermissionRequest hook's.
fn permission_updates(answer: &Value) -> Vec<Value> {
    let decision = answer.pointer("/hookSpecificOutput/decision").unwrap_or(answer);
    if decision["behavior"] != "allow" {
        return Vec::new();
    }
    decision["updatedPermissions"].as_array().cloned().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(content: Value) -> Option<String> {
        let line = json!({"type": "user", "message": {"content": content}}).to_string();
        match FromClient::read(line.as_bytes()) {
            FromClient::Message { command: Some(Command::Switch(words)), .. } => Some(words),
            _ => None,
        }
    }

    #[test]
    fn a_switch_line_is_found_beside_an_editors_context_and_not_inside_it() {
        let blocks = |texts: &[&str]| texts.iter().map(|text| json!({"text": text})).collect();
        assert_eq!(words(json!("/switch work")).as_deref(), Some("work"));
        assert_eq!(words(blocks(&["<file>a</file>", "/switch work"])).as_deref(), Some("work"));
        assert_eq!(words(blocks(&["/switch work\nis in this file", "explain it"])), None);
        assert_eq!(words(json!("what does /switch do?")), None);
    }
}
