//! What a command printed, and the filters that make it the same on every run.

use std::fmt;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::Must;

static PATTERNS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[UUID]"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d([:-]\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?", "[TIME]"),
        (r"\d{8}[T-]\d{6}(\.\d+)?Z?", "[TIME]"),
        (r#"(?i)(\b(?:pid|launcher)"?[:=]? ?|requests/)\d+"#, "${1}[PID]"),
        (r"\b(switchctl|launch|cc-guard|cc-statusline|claude)\.exe\b", "$1"),
    ]
    .map(|(pattern, with)| (Regex::new(pattern).must(), with))
});

/// Texts that differ from run to run, each with what stands for it.
#[derive(Clone, Debug)]
pub(crate) struct Filters(pub(crate) Vec<(String, String)>);

impl Filters {
    pub(crate) fn apply(&self, text: &str) -> String {
        let mut text =
            self.0.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        if cfg!(windows) {
            text = text.replace(r"\\", "/").replace('\\', "/");
        }
        PATTERNS.iter().fold(text, |text, (from, to)| from.replace_all(&text, *to).into())
    }
}

/// A finished command. It displays as one normalised snapshot; the fields are untouched.
#[derive(Clone, Debug)]
pub struct Output {
    /// The exit code, or 128 + N after signal N.
    pub code: i32,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    pub(crate) filters: Filters,
}

impl Output {
    /// Asserts that the command succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit code {code}\n{self}");
        self
    }

    /// Asserts that stdout or stderr has `text`, as printed or as normalised.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let has = |stream: &str| stream.contains(text) || self.filters.apply(stream).contains(text);
        assert!(has(&self.stdout) || has(&self.stderr), "expected {text:?}\n{self}");
        self
    }

    /// Stdout as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).map_err(|error| format!("{error}\n{self}")).must()
    }

    /// Also shows `from` as `to` in the snapshot.
    pub fn filter(mut self, from: impl ToString, to: &str) -> Self {
        self.filters.0.insert(0, (from.to_string(), to.into()));
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit code: {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                let text = self.filters.apply(text);
                writeln!(f, "--- {name}\n{}", text.strip_suffix('\n').unwrap_or(&text))?;
            }
        }
        Ok(())
    }
}
