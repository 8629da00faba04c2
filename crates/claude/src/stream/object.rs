//! Changing a few fields of a frame.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::from_claude::AT_LIMIT;
use super::lines;

/// A frame whose values stay the text that they came as.
pub(super) struct Object<'a>(BTreeMap<String, Cow<'a, RawValue>>);

impl Object<'_> {
    /// `line` after `change`, or as it is if it is no object. Its longest value, which may be
    /// hundreds of megabytes, is not copied if `line` is owned.
    pub(super) fn edit(line: impl Into<Vec<u8>>, change: impl FnOnce(&mut Object<'_>)) -> Vec<u8> {
        let mut line = line.into();
        let Ok(fields) = serde_json::from_slice::<BTreeMap<String, &RawValue>>(&line) else {
            return line;
        };
        let mut object =
            Object(fields.into_iter().map(|(key, it)| (key, Cow::Borrowed(it))).collect());
        change(&mut object);
        let (before, kept, after) = object.around_longest(&line);
        line.truncate(kept.end);
        line.extend_from_slice(after.as_bytes());
        lines::replace_start(&mut line, kept.start, before.as_bytes());
        line
    }

    /// Its text in three parts, of which the second is where its longest value is in `line`.
    fn around_longest(&self, line: &[u8]) -> (String, Range<usize>, String) {
        let unchanged = self.0.iter().filter(|(_, value)| matches!(value, Cow::Borrowed(_)));
        let longest = unchanged.max_by_key(|(_, value)| value.get().len()).map(|(key, _)| key);
        let (mut before, mut kept, mut text) = (String::new(), 0..0, "{".to_owned());
        for (index, (key, value)) in self.0.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            text += &format!("{comma}{}:", Value::from(key.as_str()));
            if Some(key) == longest {
                let start = value.get().as_ptr().addr() - line.as_ptr().addr();
                kept = start..start + value.get().len();
                before = std::mem::take(&mut text);
            } else {
                text += value.get();
            }
        }
        (before, kept, text + "}\n")
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    /// Gives `key` this value, or removes it.
    pub(super) fn set(&mut self, key: &str, value: Option<impl Serialize>) {
        match value.and_then(|value| to_raw_value(&value).ok()) {
            Some(value) => self.0.insert(key.to_owned(), Cow::Owned(value)),
            None => self.0.remove(key),
        };
    }
}

/// A client's message with this id. Claude reports the lifecycle only of messages that have one.
pub fn with_uuid(line: Vec<u8>, id: &str) -> Vec<u8> {
    Object::edit(line, |frame| frame.set("uuid", Some(id)))
}

/// The `result` of a turn that was stopped, as that of one which has met a limit with these `words`.
pub fn as_failure(result: &[u8], words: &str) -> Vec<u8> {
    Object::edit(result, |frame| {
        frame.set("subtype", Some("success"));
        frame.set("is_error", Some(true));
        frame.set("result", Some(words));
        frame.set("terminal_reason", Some("api_error"));
        frame.set("api_error", Some(AT_LIMIT));
        frame.set("api_error_status", Some(Value::Null));
        for key in ["api_error_type", "errors", "prompt_ending"] {
            frame.0.remove(key);
        }
    })
}

/// What a `result` says of the whole conversation, without the answer, which may be long.
pub fn totals(result: &[u8]) -> Vec<u8> {
    let mut fields: BTreeMap<String, &RawValue> =
        serde_json::from_slice(result).unwrap_or_default();
    fields.retain(|key, _| !matches!(key.as_str(), "result" | "structured_output"));
    serde_json::to_vec(&fields).unwrap_or_default()
}

/// The first frame of a turn, without the plugin that is in `dir`.
pub fn without_plugin(init: Vec<u8>, dir: &camino::Utf8Path) -> Vec<u8> {
    Object::edit(init, |frame| {
        if let Some(mut plugins) = frame.get::<Vec<Value>>("plugins") {
            plugins.retain(|plugin| plugin["path"] != dir.as_str());
            frame.set("plugins", Some(plugins));
        }
    })
}

/// A request under another id.
pub fn with_request_id(line: &[u8], id: &str) -> Vec<u8> {
    Object::edit(line, |frame| frame.set("request_id", Some(id)))
}

/// A request to apply settings, with this value for the setting `key`.
pub fn with_flag(line: &[u8], key: &str, value: &Value) -> Vec<u8> {
    with_settings(line, |mut settings| {
        if let Some(settings) = settings.as_object_mut() {
            settings.insert(key.to_owned(), value.clone());
        }
        settings
    })
}

/// A request. If it is a rewind, the last message that the client has seen is the one that `newest`
/// gives for it. Claude refuses to rewind past a message that the client does not know of.
pub fn with_last_seen(line: Vec<u8>, newest: impl FnOnce(&str) -> Option<String>) -> Vec<u8> {
    const LAST_SEEN: &str = "last_seen_user_message_uuid";
    if memchr::memmem::find(&line, b"rewind_conversation").is_none() {
        return line;
    }
    Object::edit(line, |frame| {
        let Some(mut request) = frame.get::<Value>("request") else { return };
        let seen = request[LAST_SEEN].as_str().or(request["target_message_uuid"].as_str());
        if let Some(id) = seen.and_then(newest) {
            request[LAST_SEEN] = id.into();
            frame.set("request", Some(request));
        }
    })
}

/// A request, with what `change` makes of its `settings` in their place, if it has any.
pub fn with_settings(line: &[u8], change: impl FnOnce(Value) -> Value) -> Vec<u8> {
    Object::edit(line, |frame| {
        let Some(mut request) = frame.get::<Value>("request") else { return };
        if let Some(settings) = request.get_mut("settings") {
            *settings = change(settings.take());
            frame.set("request", Some(request));
        }
    })
}

/// A frame of Claude's, with `theirs` in place of `ours` among the messages that it answers.
pub fn with_messages(line: Vec<u8>, ours: &str, theirs: &[String]) -> Vec<u8> {
    Object::edit(line, |frame| {
        if frame.get::<String>("user_message_uuid").as_deref() == Some(ours) {
            frame.set("user_message_uuid", theirs.last());
        }
        if let Some(ids) = frame.get::<Vec<String>>("user_message_uuids") {
            let ids =
                ids.into_iter().flat_map(|id| if id == ours { theirs.to_vec() } else { vec![id] });
            frame.set("user_message_uuids", Some(Vec::from_iter(ids)).filter(|it| !it.is_empty()));
        }
        // It names limit messages that the client never got.
        frame.0.remove("supersedes_limit_refusals");
    })
}
