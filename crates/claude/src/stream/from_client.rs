//! What a client writes.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Setting;
use crate::lenient::{or_default, start_of};
use crate::{holds, hook};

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
struct Frame<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    uuid: Option<String>,
    parent_tool_use_id: Option<IgnoredAny>,
    #[serde(borrow, deserialize_with = "or_default")]
    message: Message<'a>,
    #[serde(deserialize_with = "or_default")]
    request_id: String,
    #[serde(borrow)]
    request: Option<&'a RawValue>,
    #[serde(borrow, deserialize_with = "or_default")]
    response: Response<'a>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    subtype: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response<'a> {
    #[serde(deserialize_with = "or_default")]
    request_id: String,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
}

/// An answer to a permission request, or that of a hook.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    hook_specific_output: HookOutput<'a>,
    #[serde(deserialize_with = "or_default")]
    behavior: String,
    #[serde(deserialize_with = "or_default")]
    updated_permissions: Vec<Value>,
}

#[derive(Default, Deserialize)]
struct HookOutput<'a> {
    #[serde(borrow)]
    decision: Option<&'a RawValue>,
}

/// Only the fields that `T` names are copied, so the rest may be of any size.
fn parse<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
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
            "control_request" => match parse::<Request>(frame.request).subtype.as_str() {
                "interrupt" => Self::Interrupt { id },
                name if matches!(holds::Request::of(name), holds::Request::Passing) => {
                    Self::Request { id, setting: None }
                }
                _ => Self::Request { id, setting: Setting::of(&parse(frame.request)) },
            },
            "control_cancel_request" => Self::Cancel { id },
            "control_response" => Self::Response {
                id: frame.response.request_id,
                updates: permission_updates(parse(frame.response.response)),
            },
            _ => Self::Other,
        }
    }
}

impl Message<'_> {
    /// An editor puts its context in blocks of their own, before or after what the user typed.
    fn command(&self) -> Option<Command> {
        let content = self.content?;
        // An error would quote the whole of a text that is no list.
        let texts: Vec<_> = if content.get().starts_with('[') {
            let blocks: Vec<Block<'_>> = parse(Some(content));
            blocks.into_iter().filter_map(|block| start_of(block.text?)).collect()
        } else {
            vec![start_of(content)?]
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
fn permission_updates(answer: Answer<'_>) -> Vec<Value> {
    let decision = match answer.hook_specific_output.decision {
        Some(decision) => parse(Some(decision)),
        None => answer,
    };
    if decision.behavior == "allow" { decision.updated_permissions } else { Vec::new() }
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
