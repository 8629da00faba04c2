//! The tool calls that leave a command or a workflow running.

use std::io::{Read, Seek, SeekFrom};

use camino::Utf8Path;
use serde::{Deserialize, Deserializer, Serialize};

use crate::lenient::or_default;

/// A call of Bash, Monitor or Workflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    /// What the model asked for.
    #[serde(rename = "tool_input", deserialize_with = "or_default")]
    pub input: ToolInput,
    #[serde(rename = "tool_response", deserialize_with = "or_default")]
    response: String,
}

/// The arguments of Bash or Monitor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    /// The command.
    pub command: Option<String>,
    /// What the model calls it.
    pub description: Option<String>,
    /// How long a monitor lasts.
    pub timeout_ms: Option<u32>,
}

impl ToolCall {
    /// The kind and the id of the task that the call left running, if it left one.
    pub fn task(&self) -> Option<(&'static str, &str)> {
        if self.input.command.is_none() {
            let rest = self.response.strip_prefix("Workflow launched in background. Task ID: ")?;
            return Some(("workflow", rest.lines().next()?));
        }
        if let Some(rest) = self.response.strip_prefix("Monitor started (task ") {
            return Some(("monitor", rest.split([',', ')']).next()?));
        }
        let id = self.output()?.file_stem()?;
        self.response.contains(&format!("ID: {id}")).then_some(("shell", id))
    }

    /// What that task is called.
    pub(super) fn description(&self) -> Option<&str> {
        match &self.input.command {
            Some(command) => Some(self.input.description.as_ref().unwrap_or(command)),
            None => self.response.lines().find_map(|line| line.strip_prefix("Summary: ")),
        }
    }

    /// The file that the command writes to. A monitor has none.
    pub(super) fn output(&self) -> Option<&Utf8Path> {
        const SUFFIX: &str = ".output";
        let (_, rest) = self.response.rsplit_once("Output is being written to: ")?;
        Some(rest[..rest.find(SUFFIX)? + SUFFIX.len()].into())
    }
}

/// Whether the output file at `path` ends in the line that Claude adds when a command is over.
pub(super) fn is_closed(path: &Utf8Path) -> std::io::Result<bool> {
    let (mut file, mut end) = (std::fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(64)))?;
    file.take(64).read_to_end(&mut end)?;
    let end = String::from_utf8_lossy(&end);
    let last = end.trim_end().lines().last().unwrap_or_default();
    Ok(last == "[killed]" || last.starts_with("[exited with code "))
}

/// Reads a batch of calls, and drops those that left nothing running: their results may be large.
pub(super) fn that_left_tasks<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<ToolCall>, D::Error> {
    let mut calls: Vec<ToolCall> = or_default(from)?;
    calls.retain(|call| call.task().is_some());
    Ok(calls)
}
