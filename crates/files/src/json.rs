//! Editing the text of a JSON file, and leaving every other byte as it is.
//!
//! Comments and trailing commas may be there. Nothing here validates, since each file's owner knows
//! what its reader accepts, and no tree is built, since a file can be tens of megabytes.

mod container;
mod tokens;

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use self::container::{Change, Container, Member};
use self::tokens::Tokens;

/// A JSON object as someone saved it. Places in it are JSON pointers, such as `/hooks/Stop/0`.
/// Of a repeated key the last counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonText(String);

impl JsonText {
    /// `text`, which is an empty object if it has no value.
    pub fn new(text: impl Into<String>) -> Self {
        let mut text = text.into();
        if Tokens::from(&text, 0).next().is_none() {
            text.truncate(text.trim_end().len());
            let has_comment = text.contains('/');
            text += if has_comment { "\n{}\n" } else { "{}\n" };
        }
        Self(text)
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What is at `pointer`, if that part is strict JSON, or else null.
    pub fn get(&self, pointer: &str) -> Value {
        let text = self.find(pointer).map(|range| &self.0[range]);
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Whether anything is at `pointer`.
    pub fn has(&self, pointer: &str) -> bool {
        self.find(pointer).is_some()
    }

    /// Puts `value` at `pointer`. A new key or index goes last, and missing objects above it are made.
    pub fn set(&mut self, pointer: &str, value: Value) {
        let Some((above, key)) = split(pointer) else { return };
        let Some(container) = self.container(above) else {
            return self.set(above, if key == "0" { json!([value]) } else { json!({key: value}) });
        };
        let mut changes = vec![Change::Keep; container.members.len()];
        let mut added = Vec::new();
        match container.position(&key) {
            Some(_) if self.get(pointer) == value && !value.is_null() => return,
            Some(at) => changes[at] = self.replacing(&container.members[at], &value),
            None => added.push((key.as_str(), &value)),
        }
        let text = self.rebuilt(&container, changes, &added);
        self.0.replace_range(container.range, &text);
    }

    /// Takes out what is at `pointer`, with its comma and its line.
    pub fn remove(&mut self, pointer: &str) {
        let Some((above, key)) = split(pointer) else { return };
        let Some(container) = self.container(above) else { return };
        let change = |it: &Member| if it.key == key { Change::Remove } else { Change::Keep };
        let text = self.rebuilt(&container, container.members.iter().map(change).collect(), &[]);
        self.0.replace_range(container.range, &text);
    }

    /// Merges `patch` in. Objects merge, a null removes its key, and any other value replaces what
    /// is there. An inner object that loses its last key goes too.
    pub fn merge(&mut self, patch: &Value) {
        let Some((root, patch)) = self.container("").zip(patch.as_object()) else { return };
        let text = self.merged(&root, patch);
        self.0.replace_range(root.range, &text);
    }

    fn merged(&self, object: &Container, patch: &Map<String, Value>) -> String {
        let change = |member: &Member| match patch.get(&member.key) {
            None => Change::Keep,
            Some(Value::Null) => Change::Remove,
            Some(value) => {
                let inner = Container::at(&self.0, member.value.start).filter(|it| it.is_object);
                match inner.zip(value.as_object()) {
                    Some((inner, patch)) => match self.merged(&inner, patch) {
                        text if text == "{}" && !inner.members.is_empty() => Change::Remove,
                        text => Change::Replace(text),
                    },
                    None => self.replacing(member, value),
                }
            }
        };
        let is_new = |key: &str, value: &Value| !value.is_null() && object.position(key).is_none();
        let members = patch.iter().map(|(key, value)| (key.as_str(), value));
        let added: Vec<_> = members.filter(|(key, value)| is_new(key, value)).collect();
        self.rebuilt(object, object.members.iter().map(change).collect(), &added)
    }

    fn find(&self, pointer: &str) -> Option<Range<usize>> {
        let Some((above, key)) = split(pointer) else { return Some(self.container("")?.range) };
        let container = self.container(above)?;
        Some(container.members[container.position(&key)?].value.clone())
    }

    fn container(&self, pointer: &str) -> Option<Container> {
        let start = if pointer.is_empty() { 0 } else { self.find(pointer)?.start };
        Container::at(&self.0, start)
    }

    fn replacing(&self, member: &Member, value: &Value) -> Change {
        Change::Replace(self.render(value, self.break_before(member.start)))
    }

    /// The text of `container` with one change for each member, and `added` laid out like the rest.
    fn rebuilt(
        &self,
        container: &Container,
        changes: Vec<Change>,
        added: &[(&str, &Value)],
    ) -> String {
        let line = self.0[..container.range.start].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let line_end = if added.is_empty() || !self.0.contains("\r\n") { "\n" } else { "\r\n" };
        let outer = format!("{line_end}{indent}");
        let lead = match container.members.last() {
            Some(last) => self.break_before(last.start).map(str::to_owned),
            None => Some(format!("{outer}{}", self.indent_unit())),
        };
        let member = |(key, value): &(&str, &Value)| {
            let label = format!("{}:{}", json!(key), if lead.is_some() { " " } else { "" });
            let label = if container.is_object { &label } else { "" };
            let value = self.render(value, lead.as_deref());
            format!("{}{label}{value}", lead.as_deref().unwrap_or_default())
        };
        container.rebuilt(&self.0, changes, added.iter().map(member).collect(), &outer)
    }

    /// The line end and indentation before `offset`, if a line starts there.
    fn break_before(&self, offset: usize) -> Option<&str> {
        let before = self.0[..offset].trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        Some(&self.0[before.strip_suffix('\r').unwrap_or(before).len()..offset])
    }

    fn indent_unit(&self) -> &str {
        let first_key = Tokens::from(&self.0, 0).nth(1).filter(|it| &self.0[it.clone()] != "}");
        let lead = first_key.and_then(|key| self.break_before(key.start));
        lead.map_or("  ", |it| it.trim_start_matches(['\r', '\n']))
    }

    /// `value` on one line, or laid out for a member whose lines start with `lead`.
    fn render(&self, value: &Value, lead: Option<&str>) -> String {
        let Some(lead) = lead else { return value.to_string() };
        let layout = PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        let mut json = Vec::new();
        match value.serialize(&mut Serializer::with_formatter(&mut json, layout)) {
            Ok(()) => String::from_utf8_lossy(&json).replace('\n', lead),
            Err(_) => value.to_string(),
        }
    }
}

impl fmt::Display for JsonText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The pointer to what holds the place `pointer`, and that place's key.
fn split(pointer: &str) -> Option<(&str, String)> {
    let (above, key) = pointer.rsplit_once('/')?;
    Some((above, key.replace("~1", "/").replace("~0", "~")))
}

#[cfg(test)]
mod tests;
