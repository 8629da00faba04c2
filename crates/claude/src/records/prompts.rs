//! Telling what the user typed from all else that a transcript files under their name.

use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;

use super::lines;

/// How the texts begin that Claude writes in the user's place.
const NOT_TYPED: [&str; 7] = [
    "<task-notification>",
    "<local-command-",
    "<system-reminder>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<ide_",
    "[Request interrupted",
];

/// A prompt that the user, or their program, sent.
#[derive(Debug)]
pub struct Said {
    /// Its words.
    pub text: String,
    /// When it was sent.
    pub at: Option<Timestamp>,
    /// Claude's folder at the time.
    pub cwd: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    is_meta: bool,
    is_sidechain: bool,
    is_compact_summary: bool,
    prompt_source: Option<String>,
    timestamp: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "attachment")]
    message: Option<Message>,
}

#[derive(Deserialize)]
struct Message {
    /// A prompt that was typed during a turn is an attachment.
    #[serde(alias = "prompt")]
    content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
struct Block {
    text: Option<String>,
}

/// Whether a line with this after a `"type":"` can be a prompt. Most of the user's lines are tools'
/// results, which say so at once.
pub fn may_be_said(kind: &[u8]) -> bool {
    const RESULT: &[u8] = br#"user","message":{"role":"user","content":[{"tool_use_id""#;
    if kind.starts_with(b"user\"") {
        let start = &kind[..kind.len().min(100)];
        let start = &start[..memchr::memchr(b'\n', start).unwrap_or(start.len())];
        return !kind.starts_with(RESULT) && memmem::find(start, b"\"tool_result\"").is_none();
    }
    kind.starts_with(b"queued_command\"")
}

/// The prompt in `line`, if it has one.
pub fn said(line: &[u8]) -> Option<Said> {
    let line: Line = lines::parse(line)?;
    let is_claudes = line.is_meta
        || line.is_sidechain
        || line.is_compact_summary
        || line.prompt_source.as_deref() == Some("system");
    if is_claudes || !matches!(line.kind.as_str(), "user" | "attachment") {
        return None;
    }
    let mut parts = match line.message?.content {
        Content::Text(text) => vec![text],
        Content::Blocks(blocks) => blocks.into_iter().filter_map(|it| it.text).collect(),
    };
    parts.retain(|part| !NOT_TYPED.iter().any(|start| part.starts_with(start)));
    let text = parts.into_iter().map(as_typed).reduce(|all, part| all + "\n" + &part)?;
    Some(Said { text, at: line.timestamp.and_then(|it| it.parse().ok()), cwd: line.cwd })
}

/// Claude wraps a slash command and a shell line in tags.
fn as_typed(text: String) -> String {
    let inside = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    };
    if text.starts_with("<command-")
        && let Some(name) = inside("command-name")
    {
        return format!("{name} {}", inside("command-args").unwrap_or_default());
    }
    if text.starts_with("<bash-input>")
        && let Some(line) = inside("bash-input")
    {
        return format!("!{line}");
    }
    text
}
