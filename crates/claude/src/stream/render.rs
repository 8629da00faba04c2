//! The `text` and `json` output formats, made from the stream as Claude makes them.

use serde_json::Value;

use super::from_claude::Frame;
use super::lines;
use crate::args::{Args, STREAM};

/// The frames that Claude writes only in the stream, by their type or their system subtype.
const ONLY_STREAMED: &[&str] = &[
    "background_tasks_changed",
    "command_lifecycle",
    "commands_changed",
    "hook_progress",
    "hook_response",
    "hook_started",
    "keep_alive",
    "permission_denied",
    "session_state_changed",
    "task_notification",
    "task_progress",
    "task_started",
    "task_updated",
    "ui_invalidate",
];

/// Turns a stream into what `claude -p` prints.
#[derive(Debug)]
pub struct Renderer(Format);

#[derive(Debug)]
enum Format {
    Text(Text),
    LastResult(Vec<u8>),
    AllMessages(Messages),
}

/// Each answer as it comes, with an empty line between two.
#[derive(Debug, Default)]
struct Text {
    max_turns: u64,
    max_budget: f64,
    /// What goes before the next answer, once one has been printed.
    separator: Option<&'static str>,
    /// The last answer that said nothing. It is printed if no other is.
    blank: Option<String>,
}

#[derive(Debug, Default)]
struct Messages {
    /// The JSON array of them, but for its end.
    list: Vec<u8>,
    /// The tool calls that work in the background, whose messages are left out.
    background: Vec<String>,
}

impl Renderer {
    /// The renderer for the format that `args` ask for, unless that is the stream itself. `setting`
    /// looks a name up in the settings, and then in `.claude.json`.
    pub fn of(args: &Args, setting: impl Fn(&str) -> Option<Value>) -> Option<Self> {
        let is_verbose = || match setting("viewMode") {
            Some(mode) => mode == "verbose",
            None => setting("verbose").is_some_and(|it| it == true),
        };
        Some(Self(match args.text("--output-format") {
            Some(STREAM) => return None,
            Some("json") if args.has("--verbose") || is_verbose() => {
                Format::AllMessages(Messages::default())
            }
            Some("json") => Format::LastResult(Vec::new()),
            _ => Format::Text(Text {
                max_turns: args.max_turns().unwrap_or_default(),
                max_budget: args.max_budget().unwrap_or_default(),
                ..Text::default()
            }),
        }))
    }

    /// Takes in a line, and gives what is to be printed now.
    pub fn take(&mut self, mut line: Vec<u8>) -> Vec<u8> {
        let frame = Frame::read(&line);
        if frame.kind.is_empty() {
            return line;
        }
        let end = line.trim_ascii_end().len();
        match &mut self.0 {
            // Claude has said this on standard error, and adds nothing in these formats.
            _ if frame.startup_failure_reason.is_some() => {}
            Format::AllMessages(messages) => {
                if messages.includes(frame) {
                    line.truncate(end);
                    messages.list.push(if messages.list.is_empty() { b'[' } else { b',' });
                    lines::append(&mut messages.list, line);
                }
            }
            _ if frame.kind != "result" || frame.only_notes_a_task() => {}
            Format::LastResult(last) => {
                line.truncate(end);
                line.push(b'\n');
                *last = line;
            }
            Format::Text(text) => return text.take(frame).into_bytes(),
        }
        Vec::new()
    }

    /// What is printed at the end.
    pub fn finish(self) -> Vec<u8> {
        match self.0 {
            Format::Text(Text { separator: None, blank: Some(blank), .. }) => blank.into_bytes(),
            Format::LastResult(last) => last,
            Format::AllMessages(Messages { mut list, .. }) if !list.is_empty() => {
                list.extend(b"]\n");
                list
            }
            _ => Vec::new(),
        }
    }
}

impl Text {
    fn take(&mut self, Frame { subtype, result, errors, .. }: Frame<'_>) -> String {
        let result: String =
            result.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default();
        let mut text = match subtype.as_str() {
            "success" if result.ends_with('\n') => result,
            "success" => result + "\n",
            "error_during_execution" => "Execution error".to_owned(),
            "error_max_turns" => format!("Error: Reached max turns ({})", self.max_turns),
            "error_max_budget_usd" => format!("Error: Exceeded USD budget ({})", self.max_budget),
            _ => format!("Error: {}", errors.join("\n")),
        };
        if text.trim().is_empty() {
            self.blank = Some(text);
            return String::new();
        }
        let next = if text.ends_with('\n') { "\n" } else { "\n\n" };
        text.insert_str(0, self.separator.replace(next).unwrap_or_default());
        text
    }
}

impl Messages {
    /// Whether `frame`, which is the next, belongs in the list.
    fn includes(&mut self, frame: Frame<'_>) -> bool {
        let name = if frame.kind == "system" { &frame.subtype } else { &frame.kind };
        if name == "task_started" && frame.is_backgrounded {
            self.background.push(frame.tool_use_id);
            return false;
        }
        let parent = frame.parent_tool_use_id.as_ref().and_then(Value::as_str);
        let is_background = parent.is_some_and(|id| self.background.iter().any(|it| it == id));
        !is_background && !ONLY_STREAMED.contains(&name.as_str())
    }
}
