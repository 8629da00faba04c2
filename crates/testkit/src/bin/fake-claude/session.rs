//! One conversation: its transcript, its session file and the JSON that describes it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use jiff::Timestamp;
use serde_json::{Value, json};
use switch_testkit::fake::{CLAUDE_VERSION, Config, Fake, Usage, edit_json, project_name};

use crate::args::Args;

/// The statusline measures the context against this, not against the model's whole window.
const COMPACT_WINDOW: u64 = 400_000;

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(crate) config: Config,
    pub(crate) cwd: String,
    pub(crate) model: String,
    pub(crate) mode: String,
    pub(crate) effort: String,
    /// The figures that came with the last reply.
    pub(crate) usage: Option<Usage>,
    pub(crate) replies: u64,
    pub(crate) prompt_id: Option<String>,
    pub(crate) id: String,
    transcript: PathBuf,
    /// Where SessionStart says that the transcript is, which is wrong after a resume by path.
    expected: PathBuf,
    last_line: Option<String>,
    version: String,
    started: Timestamp,
}

pub(crate) fn new_id() -> String {
    switch_testkit::fake::uuid(&mut fastrand::Rng::new())
}

/// `base` with the keys of `more`.
pub(crate) fn merged(mut base: Value, more: Value) -> Value {
    if let (Some(base), Value::Object(more)) = (base.as_object_mut(), more) {
        base.extend(more);
    }
    base
}

impl Session {
    pub(crate) fn new(config: Config, args: &Args, cwd: &str) -> Self {
        let option = |name, default: &str| args.value(&[name]).unwrap_or(default).to_owned();
        let mut session = Self {
            version: Fake::load(&config.dir).version.unwrap_or_else(|| CLAUDE_VERSION.into()),
            config,
            cwd: cwd.into(),
            model: option("--model", "claude-opus-5-6"),
            mode: option("--permission-mode", "default"),
            effort: option("--effort", "medium"),
            usage: None,
            replies: 0,
            prompt_id: None,
            id: String::new(),
            transcript: PathBuf::new(),
            expected: PathBuf::new(),
            last_line: None,
            started: Timestamp::now(),
        };
        session.begin(option("--session-id", &new_id()));
        session
    }

    fn project(&self) -> PathBuf {
        self.config.dir.join("projects").join(project_name(&self.cwd))
    }

    pub(crate) fn begin(&mut self, id: String) {
        self.transcript = self.project().join(format!("{id}.jsonl"));
        self.expected = self.transcript.clone();
        (self.id, self.last_line, self.prompt_id, self.usage) = (id, None, None, None);
    }

    /// The conversation that `--continue` means.
    pub(crate) fn newest(&self) -> Option<String> {
        let files = fs_err::read_dir(self.project()).ok()?.flatten();
        let newest = files
            .filter(|file| file.path().extension().is_some_and(|end| end == "jsonl"))
            .max_by_key(|file| file.metadata().and_then(|data| data.modified()).ok())?;
        Some(newest.path().file_stem()?.to_str()?.into())
    }

    /// Takes up the conversation with this id or path, and returns its messages.
    pub(crate) fn resume(&mut self, which: &str) -> Option<Vec<Value>> {
        let path = if Path::new(which).is_absolute() {
            PathBuf::from(which)
        } else {
            let others = fs_err::read_dir(self.config.dir.join("projects")).ok()?.flatten();
            let dirs = std::iter::once(self.project()).chain(others.map(|entry| entry.path()));
            dirs.map(|dir| dir.join(format!("{which}.jsonl"))).find(|path| path.exists())?
        };
        let text = fs_err::read_to_string(&path).ok()?;
        let lines = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let messages: Vec<_> = lines.filter(|line| line["message"].is_object()).collect();
        let last = messages.last()?["uuid"].as_str().map(str::to_owned);
        self.begin(path.file_stem()?.to_str()?.into());
        (self.transcript, self.last_line) = (path, last);
        Some(messages)
    }

    /// Appends a line that is no part of the chain of messages.
    pub(crate) fn note(&self, line: Value) -> io::Result<()> {
        if let Some(dir) = self.transcript.parent() {
            fs_err::create_dir_all(dir)?;
        }
        let line = format!("{}\n", merged(line, json!({"sessionId": self.id})));
        let mut file =
            fs_err::OpenOptions::new().create(true).append(true).open(&self.transcript)?;
        file.write_all(line.as_bytes())
    }

    /// Appends a message.
    pub(crate) fn record(&mut self, line: Value) -> io::Result<()> {
        let uuid = new_id();
        let envelope = json!({
            "parentUuid": self.last_line.replace(uuid.clone()), "isSidechain": false, "uuid": uuid,
            "timestamp": format!("{:.3}", Timestamp::now()), "userType": "external",
            "entrypoint": "cli", "cwd": self.cwd, "version": self.version,
        });
        self.note(merged(envelope, line))
    }

    pub(crate) fn status_file(&self) -> PathBuf {
        self.config.dir.join("sessions").join(format!("{}.json", process::id()))
    }

    pub(crate) fn set_status(&self, status: &str) -> io::Result<()> {
        let now = Timestamp::now().as_millisecond();
        edit_json(&self.status_file(), |file| {
            *file = json!({
                "pid": process::id(), "sessionId": self.id, "cwd": self.cwd,
                "startedAt": self.started.as_millisecond(), "version": self.version,
                "kind": "interactive", "entrypoint": "cli",
                "status": status, "updatedAt": now, "statusUpdatedAt": now,
            });
        })
    }

    /// What hooks and tool calls get on top of the fake's own environment.
    pub(crate) fn variables(&self) -> [(&str, String); 7] {
        [
            ("CLAUDECODE", "1".into()),
            ("CLAUDE_CODE_ENTRYPOINT", "cli".into()),
            ("CLAUDE_CODE_SESSION_ATTENDED", "1".into()),
            ("CLAUDE_CODE_SESSION_ID", self.id.clone()),
            ("CLAUDE_PID", process::id().to_string()),
            ("CLAUDE_PROJECT_DIR", self.cwd.clone()),
            ("COLUMNS", crate::terminal::size().0.to_string()),
        ]
    }

    fn input(&self, transcript: &Path) -> Value {
        let mut input =
            json!({"session_id": self.id, "transcript_path": transcript, "cwd": self.cwd});
        if let Some(id) = &self.prompt_id {
            input["prompt_id"] = json!(id);
        }
        input
    }

    pub(crate) fn hook_input(&self, event: &str, fields: Value) -> Value {
        let mut input =
            self.input(if event == "SessionStart" { &self.expected } else { &self.transcript });
        input["hook_event_name"] = json!(event);
        if matches!(event, "UserPromptSubmit" | "PostToolBatch" | "Stop") {
            input["permission_mode"] = json!(self.mode);
        }
        if matches!(event, "PostToolBatch" | "Stop" | "StopFailure") {
            input["effort"] = json!({"level": self.effort});
            input["model"] = json!(self.model);
            input["context_window"] = json!({"context_window_size": 1_000_000});
        }
        merged(input, fields)
    }

    pub(crate) fn statusline_input(&self) -> Value {
        let tokens = self.usage.as_ref().map(|usage| usage.input_tokens);
        let used = tokens.map(|tokens| (tokens * 100 / COMPACT_WINDOW).min(100));
        let model = if self.model == "claude-opus-5-6" { "Opus 5.6" } else { &self.model };
        let mut input = json!({
            "effort": {"level": self.effort},
            "model": {"id": self.model, "display_name": model},
            "workspace": {"current_dir": self.cwd, "project_dir": self.cwd, "added_dirs": []},
            "version": self.version,
            "cost": {
                "total_duration_ms": Timestamp::now().as_millisecond() - self.started.as_millisecond(),
                "total_api_duration_ms": self.replies * 50,
            },
            "context_window": {
                "total_input_tokens": tokens.unwrap_or(0), "context_window_size": 1_000_000,
                "current_usage": tokens.map(|tokens| json!({"input_tokens": tokens})),
                "used_percentage": used, "remaining_percentage": used.map(|used| 100 - used),
            },
        });
        for (name, percent, reset) in self.usage.iter().flat_map(Usage::windows) {
            input["rate_limits"][name] = json!({"used_percentage": percent, "resets_at": reset});
        }
        merged(self.input(&self.transcript), input)
    }
}
