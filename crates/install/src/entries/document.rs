//! A settings file of Claude's, read as strictly as Claude reads it.

use std::ops::{Deref, DerefMut};

use serde_json::Map;
use switch_files::JsonText;

#[derive(Clone, Debug)]
pub(super) struct Document(JsonText);

impl Document {
    /// A blank file is an empty object.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not UTF-8 text")?;
        let json = text.strip_prefix('\u{feff}').unwrap_or(text);
        if !json.trim_ascii().is_empty() {
            serde_json::from_str::<Map<_, _>>(json).map_err(|why| cause(json, &why))?;
        }
        Ok(Self(JsonText::new(text)))
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        self.0.as_str().into()
    }
}

fn cause(json: &str, why: &serde_json::Error) -> String {
    let line = json.lines().nth(why.line().saturating_sub(1)).unwrap_or_default();
    match line.as_bytes().get(why.column().saturating_sub(1)..) {
        Some([b'/', b'/' | b'*', ..]) => format!(
            "a comment at line {} column {} makes Claude ignore the whole file",
            why.line(),
            why.column()
        ),
        _ => format!("it is not a JSON object ({why})"),
    }
}

impl Deref for Document {
    type Target = JsonText;

    fn deref(&self) -> &JsonText {
        &self.0
    }
}

impl DerefMut for Document {
    fn deref_mut(&mut self) -> &mut JsonText {
        &mut self.0
    }
}

#[test]
fn what_claude_cannot_read_is_refused_with_its_place() {
    for broken in ["{\n  \"a\": 1,\n}", "{\n\n// note\n}", "{\n\n\"a\": tru", "\n\n[]"] {
        let cause = Document::parse(broken.as_bytes()).unwrap_err();
        assert!(cause.contains("line 3 column"), "{broken}");
    }
    assert_eq!(Document::parse(b"\xff\xfe{\0}\0").unwrap_err(), "it is not UTF-8 text");
}
