//! Made-up transcripts, in the shapes that Claude Code writes.

use std::io::Write;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use switch_testkit::{Cmd, Home, Login, home, project_name};

pub(crate) const OPUS: &str = "claude-opus-5-6";
pub(crate) const HAIKU: &str = "claude-haiku-5-5";

/// `work` and `personal`, which share their history.
pub(crate) fn two_accounts() -> Home {
    let home = home!().set_up(&["personal"]);
    home.switchctl(["list"]).ok();
    home
}

/// Adds an account with a history of its own.
pub(crate) fn add_client(home: &Home) {
    home.add_account("client", &["--isolated"]);
    home.switchctl(["list"]).ok();
}

pub(crate) fn ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

pub(crate) fn id(number: u32) -> String {
    format!("{number:08x}-0000-4000-8000-000000000000")
}

/// A conversation's file. Each line is a second after the one before.
#[derive(Clone)]
pub(crate) struct Transcript {
    pub(crate) path: Utf8PathBuf,
    pub(crate) id: String,
    pub(crate) cwd: Utf8PathBuf,
    pub(crate) at: Timestamp,
    pub(crate) model: &'static str,
    /// When Claude began to count its totals.
    pub(crate) began: i64,
}

impl Transcript {
    /// The conversation `number` in the project, on `~/.claude`.
    pub(crate) fn new(home: &Home, number: u32, at: Timestamp) -> Self {
        Self::in_folder(home, (".claude", home.project().as_str()), number, at)
    }

    pub(crate) fn in_folder(
        home: &Home,
        (dir, cwd): (&str, &str),
        number: u32,
        at: Timestamp,
    ) -> Self {
        let (cwd, id) = (home.join(cwd), id(number));
        let path = home.join(format!("{dir}/projects/{}/{id}.jsonl", project_name(cwd.as_ref())));
        Self { path, id, cwd, at, model: OPUS, began: at.as_millisecond() }
    }

    /// The file of this name among its subagents'.
    pub(crate) fn beside(&self, name: &str) -> Self {
        Self { path: self.path.with_extension("").join("subagents").join(name), ..self.clone() }
    }

    pub(crate) fn raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        fs_err::create_dir_all(self.path.parent().unwrap()).unwrap();
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&self.path);
        file.unwrap().write_all(bytes.as_ref()).unwrap();
        self
    }

    /// A line with no time.
    pub(crate) fn note(&mut self, mut line: Value) -> &mut Self {
        line["sessionId"] = json!(self.id);
        self.raw(format!("{line}\n"))
    }

    pub(crate) fn stamped(&mut self, mut line: Value) -> Value {
        self.at += SignedDuration::from_secs(1);
        line["timestamp"] = json!(self.at);
        line["cwd"] = json!(self.cwd);
        line["uuid"] = json!(format!("{:032x}", fastrand::u128(..)));
        line["sessionId"] = json!(self.id);
        line
    }

    pub(crate) fn line(&mut self, line: Value) -> &mut Self {
        let line = self.stamped(line);
        self.note(line)
    }

    pub(crate) fn on(&mut self, login: impl Into<Login>) -> &mut Self {
        let attachment =
            json!({"type": "credential_org", "organizationUuid": login.into().org_id()});
        self.line(json!({"type": "attachment", "attachment": attachment}))
    }

    pub(crate) fn owner(&mut self, login: &Login) -> &mut Self {
        self.note(json!({"type": "session-owner", "accountUuid": login.account_id()}))
    }

    pub(crate) fn title(&mut self, title: &str) -> &mut Self {
        self.note(json!({"type": "ai-title", "aiTitle": title}))
    }

    pub(crate) fn prompt(&mut self, text: &str) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// The line of a new reply with these tokens of input, output, cache reads and cache writes.
    pub(crate) fn reply_line(&mut self, tokens: [u64; 4]) -> Value {
        let id = format!("msg_{:024x}", fastrand::u64(..));
        let content = json!([{"type": "text", "text": "a secret reply"}]);
        let message =
            json!({"id": id, "model": self.model, "content": content, "usage": usage(tokens)});
        self.stamped(json!({"type": "assistant", "requestId": "req_1", "message": message}))
    }

    pub(crate) fn using(&mut self, tokens: [u64; 4]) -> &mut Self {
        let line = self.reply_line(tokens);
        self.note(line)
    }

    pub(crate) fn reply(&mut self, input: u64) -> &mut Self {
        self.using([input, 0, 0, 0])
    }

    /// Claude leaves, with these running totals of input tokens and dollars.
    pub(crate) fn exit(&mut self, models: &[(&str, u64, f64)]) -> &mut Self {
        let each = |&(model, input, dollars): &(&str, u64, f64)| {
            (model.to_owned(), json!({"inputTokens": input, "costUSD": dollars}))
        };
        let models: Value = models.iter().map(each).collect();
        let line = json!({"type": "cost-state", "startTime": self.began, "modelUsage": models});
        self.note(line.clone()).note(line)
    }

    /// A copy as `--fork-session` makes it.
    pub(crate) fn fork(&self, number: u32) -> Self {
        let id = id(number);
        let mut fork =
            Self { path: self.path.with_file_name(format!("{id}.jsonl")), id, ..self.clone() };
        for line in fs_err::read_to_string(&self.path).unwrap().lines() {
            let mut line: Value = serde_json::from_str(line).unwrap();
            if line["type"] == "assistant" && line["requestSessionId"].is_null() {
                line["requestSessionId"] = json!(self.id);
            }
            if line["type"] != "cost-state" {
                fork.note(line);
            }
        }
        fork
    }
}

pub(crate) fn usage([input, output, read, write]: [u64; 4]) -> Value {
    json!({
        "input_tokens": input, "output_tokens": output,
        "cache_read_input_tokens": read, "cache_creation_input_tokens": write,
    })
}

/// `report --json` with these options.
#[track_caller]
pub(crate) fn report(home: &Home, options: &str) -> Value {
    home.switchctl(["report", "--json"].into_iter().chain(options.split_whitespace())).ok().json()
}

/// The `figure` of each value of `key`, over all time. An unknown value is `null`.
#[track_caller]
pub(crate) fn by(home: &Home, key: &str, figure: &str) -> Value {
    let report = report(home, &format!("--since all --by {key}"));
    let name = |row: &Value| row[key].as_str().unwrap_or("null").replace(home.path().as_str(), "~");
    report["rows"].as_array().unwrap().iter().map(|row| (name(row), row[figure].clone())).collect()
}

#[track_caller]
pub(crate) fn input_by(home: &Home, key: &str) -> Value {
    by(home, key, "input_tokens")
}

#[track_caller]
pub(crate) fn total(home: &Home, figure: &str) -> Value {
    report(home, "--since all")["total"][figure].clone()
}

pub(crate) fn state(home: &Home) -> switch_registry::StateDir {
    switch_registry::StateDir::locate(&home.vars().clone().into_iter().collect()).unwrap()
}

pub(crate) fn account_id(home: &Home, name: &str) -> switch_registry::AccountId {
    state(home).registry().unwrap().named(name).unwrap().id.clone()
}

/// `switchctl`, as a tool of a Claude on `~/.claude` would run it.
pub(crate) fn under_a_tool_call(home: &Home) -> Cmd<'_> {
    home.command("switchctl").env("CLAUDE_PID", std::process::id().to_string())
}
