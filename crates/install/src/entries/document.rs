//! A JSON file that is edited through its syntax tree, leaving every other byte as it is.
//!
//! Edits are spliced in at the tree's ranges. `jsonc-parser`'s own editing would also reflow the
//! object around them.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

const BOM: &str = "\u{feff}";

/// A JSON object as someone saved it. Places in it are JSON pointers, such as `/hooks/Stop/0`.
#[derive(Clone, Debug)]
pub(super) struct Document {
    bom: &'static str,
    text: String,
}

/// An object or array: its brackets, and each member with its key.
struct Container {
    range: Range<usize>,
    members: Vec<Member>,
    is_object: bool,
}

struct Member {
    key: String,
    whole: Range<usize>,
    value: Range<usize>,
}

impl Document {
    /// Reads strict JSON, as Claude does. A blank file is an empty object.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not UTF-8 text")?;
        let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let text = if text.trim_ascii().is_empty() { "{}\n" } else { text };
        serde_json::from_str::<Map<_, _>>(text).map_err(|why| {
            let line = text.lines().nth(why.line().saturating_sub(1)).unwrap_or_default();
            match line.as_bytes().get(why.column().saturating_sub(1)..) {
                Some([b'/', b'/' | b'*', ..]) => format!(
                    "a comment at line {} column {} makes Claude ignore the whole file",
                    why.line(),
                    why.column()
                ),
                _ => format!("it is not a JSON object ({why})"),
            }
        })?;
        jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .map_err(|why| why.to_string())?;
        Ok(Self { bom, text: text.to_owned() })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [self.bom, &self.text].concat().into_bytes()
    }

    /// What is at `pointer`, or null.
    pub(super) fn get(&self, pointer: &str) -> Value {
        let mut all: Value = serde_json::from_str(&self.text).unwrap_or_default();
        all.pointer_mut(pointer).map(Value::take).unwrap_or_default()
    }

    fn container(&self, pointer: &str) -> Option<Container> {
        let tree = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Default::default());
        let root = tree.ok()?.value?;
        // Of a repeated key the last counts.
        let node = pointer.split('/').skip(1).try_fold(&root, |node, key| match node {
            Node::Object(it) => {
                it.properties.iter().rfind(|it| it.name.as_str() == key).map(|it| &it.value)
            }
            Node::Array(it) => it.elements.get(key.parse::<usize>().ok()?),
            _ => None,
        })?;
        let member = |key: String, start, value: &Node<'_>| Member {
            key,
            whole: start..value.end(),
            value: value.start()..value.end(),
        };
        let members = match node {
            Node::Object(it) => it
                .properties
                .iter()
                .map(|it| member(it.name.as_str().into(), it.start(), &it.value))
                .collect(),
            Node::Array(it) => it
                .elements
                .iter()
                .enumerate()
                .map(|(at, it)| member(at.to_string(), it.start(), it))
                .collect(),
            _ => return None,
        };
        Some(Container {
            range: node.start()..node.end(),
            members,
            is_object: node.as_object().is_some(),
        })
    }

    /// Puts `value` at `pointer`. A new key or index goes last, and missing objects above it are made.
    pub(super) fn set(&mut self, pointer: &str, value: Value) {
        let Some((above, key)) = pointer.rsplit_once('/').filter(|_| self.get(pointer) != value)
        else {
            return;
        };
        let Some(container) = self.container(above) else {
            return self.set(above, if key == "0" { json!([value]) } else { json!({key: value}) });
        };
        let Some(member) = container.members.iter().rfind(|member| member.key == key) else {
            return self.append(&container, key, &value);
        };
        let text = self.render(&value, self.break_before(member.whole.start));
        self.text.replace_range(member.value.clone(), &text);
    }

    fn append(&mut self, container: &Container, key: &str, value: &Value) {
        let member = |lead: Option<&str>| {
            let label = format!("{}:{}", json!(key), if lead.is_some() { " " } else { "" });
            let label = if container.is_object { &label } else { "" };
            format!("{}{label}{}", lead.unwrap_or_default(), self.render(value, lead))
        };
        let inside = container.range.start + 1..container.range.end - 1;
        let (place, text) = match container.members.last() {
            Some(last) => {
                let end = last.whole.end;
                (end..end, format!(",{}", member(self.break_before(last.whole.start))))
            }
            None => {
                let line = self.text[..inside.start].rsplit('\n').next().unwrap_or_default();
                let indent = &line[..line.len() - line.trim_start().len()];
                let outer = format!("{}{indent}", self.line_end());
                let inner = member(Some(&format!("{outer}{}", self.indent_unit())));
                (inside, inner + &outer)
            }
        };
        self.text.replace_range(place, &text);
    }

    /// Takes out what is at `pointer`, with its comma and its line.
    pub(super) fn remove(&mut self, pointer: &str) {
        let Some((above, key)) = pointer.rsplit_once('/') else { return };
        let Some(Container { range, members, .. }) = self.container(above) else { return };
        let place = match members.iter().rposition(|member| member.key == key) {
            None => return,
            Some(_) if members.len() == 1 => range.start + 1..range.end - 1,
            Some(0) => members[0].whole.start..members[1].whole.start,
            Some(at) => members[at - 1].whole.end..members[at].whole.end,
        };
        self.text.replace_range(place, "");
    }

    /// The line end and indentation before `offset`, if a line starts there.
    fn break_before(&self, offset: usize) -> Option<&str> {
        let before = self.text[..offset].trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        Some(&self.text[before.strip_suffix('\r').unwrap_or(before).len()..offset])
    }

    fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn indent_unit(&self) -> &str {
        let first = self.container("").and_then(|root| Some(root.members.first()?.whole.start));
        first
            .and_then(|at| self.break_before(at))
            .map_or("  ", |it| it.trim_start_matches(['\r', '\n']))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn with(text: &str, pointer: &str) -> String {
        let mut document = Document::parse(text.as_bytes()).unwrap();
        document.set(pointer, json!(1));
        String::from_utf8(document.to_bytes()).unwrap()
    }

    #[test]
    fn an_addition_follows_the_layout_around_it() {
        assert_eq!(with(r#"{"a":1.50}"#, "/b/0"), r#"{"a":1.50,"b":[1]}"#);
        assert_eq!(with("", "/b"), "{\n  \"b\": 1\n}\n");
        assert_eq!(
            with("\u{feff}{\r\n\t\"é\": {}\r\n\r\n}", "/é/b/0"),
            "\u{feff}{\r\n\t\"é\": {\r\n\t\t\"b\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n\r\n}"
        );
    }

    #[test]
    fn of_a_repeated_key_the_one_that_counts_is_changed() {
        assert_eq!(with(r#"{"a":2,"a":3}"#, "/a"), r#"{"a":2,"a":1}"#);
    }

    #[test]
    fn what_claude_cannot_read_is_refused_with_its_place() {
        for broken in ["{\n  \"a\": 1,\n}", "{\n\n// note\n}", "{\n\n\"a\": tru", "\n\n[]"] {
            assert!(
                Document::parse(broken.as_bytes()).unwrap_err().contains("line 3 column"),
                "{broken}"
            );
        }
        assert_eq!(Document::parse(b"\xff\xfe{\0}\0").unwrap_err(), "it is not UTF-8 text");
    }
}
