//! The `text` and `json` output formats, made from the stream as Claude makes them.

use super::from_claude::Frame;
use crate::args::{Args, STREAM};

/// Turns a stream into what `claude -p` prints at its end.
#[derive(Debug)]
pub struct Renderer {
    format: Format,
    kept: Vec<Vec<u8>>,
}

#[derive(Debug)]
enum Format {
    Text { max_turns: String, max_budget: String },
    LastResult,
    AllMessages,
}

impl Renderer {
    /// The renderer for the format that `args` ask for, unless that is the stream itself.
    pub fn of(args: &Args) -> Option<Self> {
        let format = match args.text("--output-format") {
            Some(STREAM) => return None,
            Some("json") if args.has("--verbose") => Format::AllMessages,
            Some("json") => Format::LastResult,
            _ => Format::Text {
                max_turns: args.max_turns().unwrap_or_default().to_string(),
                max_budget: args.max_budget().unwrap_or_default().to_string(),
            },
        };
        Some(Self { format, kept: Vec::new() })
    }

    /// Takes in a line. Returns false if it is no frame, and so is to be printed as it is.
    pub fn take(&mut self, line: &[u8]) -> bool {
        let frame = Frame::read(line);
        let is_frame = !frame.kind.is_empty();
        match self.format {
            // Claude has said this on standard error, and adds nothing in these formats.
            _ if frame.startup_failure_reason.is_some() => {}
            Format::AllMessages if is_frame => self.kept.push(line.trim_ascii_end().to_vec()),
            _ if frame.kind == "result" => self.kept = vec![line.trim_ascii_end().to_vec()],
            _ => {}
        }
        is_frame
    }

    /// The output.
    pub fn finish(self) -> Vec<u8> {
        let Some(last) = self.kept.last() else { return Vec::new() };
        let (max_turns, max_budget) = match self.format {
            Format::LastResult => return [last, &b"\n"[..]].concat(),
            Format::AllMessages => return [b"[", &self.kept.join(&b',')[..], b"]\n"].concat(),
            Format::Text { max_turns, max_budget } => (max_turns, max_budget),
        };
        let Frame { subtype, result, errors, .. } = Frame::read(last);
        let text = match subtype.as_str() {
            "success" if result.ends_with('\n') => result,
            "success" => result + "\n",
            "error_during_execution" => "Execution error".to_owned(),
            "error_max_turns" => format!("Error: Reached max turns ({max_turns})"),
            "error_max_budget_usd" => format!("Error: Exceeded USD budget ({max_budget})"),
            _ => format!("Error: {}", errors.join("\n")),
        };
        text.into_bytes()
    }
}
