//! Made-up transcripts, in the shapes that Claude Code writes.

use std::io::Write;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{Home, Login, Must, project_name};

/// The model that a transcript begins with.
pub const OPUS: &str = "claude-opus-5-6";
/// A cheaper one.
pub const HAIKU: &str = "claude-haiku-5-5";

/// The id of the conversation `number`.
pub fn id(number: u32) -> String {
    format!("{number:08x}-0000-4000-8000-000000000000")
}

/// A conversation's file. Each line is a second after the one before.
#[derive(Clone, Debug)]
pub struct Transcript {
    /// Where it is.
    pub path: Utf8PathBuf,
    /// The conversation's id.
    pub id: String,
    /// The folder that it works in.
    pub cwd: Utf8PathBuf,
    /// The time of its last line.
    pub at: Timestamp,
    /// The model of its next reply.
    pub model: &'static str,
    /// When Claude began to count its totals.
    pub began: i64,
}

impl Transcript {
    /// The conversation `number` in the project, on `~/.claude`.
    pub fn new(home: &Home, number: u32, at: Timestamp) -> Self {
        Self::in_folder(home, (".claude", home.project().as_str()), number, at)
    }

    /// The conversation `number` in the folder `cwd`, on the config dir `dir`.
    pub fn in_folder(home: &Home, (dir, cwd): (&str, &str), number: u32, at: Timestamp) -> Self {
        let (cwd, id) = (home.join(cwd), id(number));
        let path = home.join(format!("{dir}/projects/{}/{id}.jsonl", project_name(cwd.as_ref())));
        Self { path, id, cwd, at, model: OPUS, began: at.as_millisecond() }
    }

    /// The file of this name among its subagents'.
    pub fn beside(&self, name: &str) -> Self {
        Self { path: self.path.with_extension("").join("subagents").join(name), ..self.clone() }
    }

    /// Appends these bytes.
    pub fn raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        fs_err::create_dir_all(self.path.parent().expect("it is in a project")).must();
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&self.path);
        file.must().write_all(bytes.as_ref()).must();
        self
    }

    /// A line with no time.
    pub fn note(&mut self, mut line: Value) -> &mut Self {
        line["sessionId"] = json!(self.id);
        self.raw(format!("{line}\n"))
    }

    /// `line` as the next one, with its time, folder and ids.
    pub fn stamped(&mut self, mut line: Value) -> Value {
        self.at += SignedDuration::from_secs(1);
        line["timestamp"] = json!(self.at);
        line["cwd"] = json!(self.cwd);
        line["uuid"] = json!(format!("{:032x}", fastrand::u128(..)));
        line["sessionId"] = json!(self.id);
        line
    }

    /// Appends `line` as the next one.
    pub fn line(&mut self, line: Value) -> &mut Self {
        let line = self.stamped(line);
        self.note(line)
    }

    /// The requests that follow are for the organisation of `login`.
    pub fn on(&mut self, login: impl Into<Login>) -> &mut Self {
        let attachment =
            json!({"type": "credential_org", "organizationUuid": login.into().org_id()});
        self.line(json!({"type": "attachment", "attachment": attachment}))
    }

    /// Says who began the conversation.
    pub fn owner(&mut self, login: &Login) -> &mut Self {
        self.note(json!({"type": "session-owner", "accountUuid": login.account_id()}))
    }

    /// Gives it a title.
    pub fn title(&mut self, title: &str) -> &mut Self {
        self.note(json!({"type": "ai-title", "aiTitle": title}))
    }

    /// Appends a prompt of the user's.
    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    /// The line of a new reply with these tokens of input, output, cache reads and cache writes.
    pub fn reply_line(&mut self, tokens: [u64; 4]) -> Value {
        let id = format!("msg_{:024x}", fastrand::u64(..));
        let content = json!([{"type": "text", "text": "a secret reply"}]);
        let message =
            json!({"id": id, "model": self.model, "content": content, "usage": usage(tokens)});
        self.stamped(json!({"type": "assistant", "requestId": "req_1", "message": message}))
    }

    /// Appends a reply with these tokens, as for [`Transcript::reply_line`].
    pub fn using(&mut self, tokens: [u64; 4]) -> &mut Self {
        let line = self.reply_line(tokens);
        self.note(line)
    }

    /// Appends a reply that took only `input` tokens.
    pub fn reply(&mut self, input: u64) -> &mut Self {
        self.using([input, 0, 0, 0])
    }

    /// Claude leaves, with these running totals of input tokens and dollars.
    pub fn exit(&mut self, models: &[(&str, u64, f64)]) -> &mut Self {
        let each = |&(model, input, dollars): &(&str, u64, f64)| {
            (model.to_owned(), json!({"inputTokens": input, "costUSD": dollars}))
        };
        let models: Value = models.iter().map(each).collect();
        let line = json!({"type": "cost-state", "startTime": self.began, "modelUsage": models});
        self.note(line.clone()).note(line)
    }

    /// A copy as `--fork-session` makes it.
    pub fn fork(&self, number: u32) -> Self {
        let id = id(number);
        let mut fork =
            Self { path: self.path.with_file_name(format!("{id}.jsonl")), id, ..self.clone() };
        for line in fs_err::read_to_string(&self.path).must().lines() {
            let mut line: Value = serde_json::from_str(line).must();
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

/// A reply's `usage`, from its tokens of input, output, cache reads and cache writes.
pub fn usage([input, output, read, write]: [u64; 4]) -> Value {
    json!({
        "input_tokens": input, "output_tokens": output,
        "cache_read_input_tokens": read, "cache_creation_input_tokens": write,
    })
}
