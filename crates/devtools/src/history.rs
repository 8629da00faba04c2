//! Made-up histories, in the layout and with the lines of Claude Code 2.1.

use std::io::{self, BufWriter, Write};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use switch_testkit::Login;

/// What a history's bytes are spent on.
#[derive(Debug)]
pub struct Shape {
    /// What the command line calls it.
    pub name: &'static str,
    /// The mean sizes of a transcript, a tool's result and a reply, in bytes.
    transcript: u64,
    result: usize,
    reply: usize,
}

/// The shapes that reports are measured on.
pub const SHAPES: [Shape; 4] = [
    Shape { name: "usual", transcript: 1_000_000, result: 6000, reply: 600 },
    Shape { name: "short", transcript: 150_000, result: 6000, reply: 600 },
    Shape { name: "long", transcript: 50_000_000, result: 40_000, reply: 600 },
    Shape { name: "dense", transcript: 1_000_000, result: 300, reply: 1500 },
];

/// Many conversations in little room.
pub const BRIEF: Shape = Shape { name: "brief", transcript: 40_000, result: 2000, reply: 600 };

/// It is in one prompt of every 500.
pub const RARE_WORD: &str = "walrus";

const MODEL: &str = "claude-opus-5-6";

/// Writes a history, and counts what is in it.
#[derive(Debug)]
pub struct Writer<'a> {
    shape: &'a Shape,
    random: fastrand::Rng,
    /// Code and prose, escaped for JSON, in lines of which any run is valid.
    text: String,
    /// The input, output, cache reads and cache writes of all requests.
    pub tokens: [u64; 4],
    /// How many requests there are.
    pub requests: u64,
    /// How many transcripts there are.
    pub files: u64,
}

/// One conversation, as far as it has been written.
#[derive(Debug)]
pub struct Conversation {
    path: Utf8PathBuf,
    id: String,
    cwd: String,
    began: Timestamp,
    at: Timestamp,
    tokens: [u64; 4],
}

impl<'a> Writer<'a> {
    /// A writer that writes the same each time, but for the dates.
    pub fn new(shape: &'a Shape) -> Self {
        const WORDS: &str = r#"the let type user fn return if self value \"name\": { } ( ) ; = of usage and message to test"#;
        let (mut random, words) = (fastrand::Rng::with_seed(1), Vec::from_iter(WORDS.split(' ')));
        let mut text = String::new();
        while text.len() < 1 << 20 {
            text += words[random.usize(..words.len())];
            text += if random.u8(..12) == 0 { r"\n " } else { " " };
        }
        Self { shape, random, text, tokens: [0; 4], requests: 0, files: 0 }
    }

    /// Fills `projects` with `size` bytes over the last 30 days. Returns the last conversation.
    pub fn fill(&mut self, projects: &Utf8Path, size: u64) -> io::Result<Conversation> {
        let mut written = 0;
        loop {
            let (id, cwd) = (self.uuid(), format!("/home/sam/src/project{}", self.random.u8(..20)));
            let folder = projects.join(switch_testkit::project_name(&cwd));
            let at = Timestamp::now() - SignedDuration::from_mins(self.random.i64(600..30 * 1440));
            let path = folder.join(format!("{id}.jsonl"));
            let mut one =
                Conversation { path: path.clone(), id, cwd, began: at, at, tokens: [0; 4] };
            let length = self.random.u64(self.shape.transcript / 5..self.shape.transcript * 9 / 5);
            self.files += 1;
            if self.random.u8(..4) == 0 {
                one.path = path.with_extension("").join("subagents/agent-a1.jsonl");
                written += self.grow(&mut one, length / 2)?;
                one.path = path;
                self.files += 1;
            }
            written += self.grow(&mut one, length)?;
            if written >= size {
                return Ok(one);
            }
        }
    }

    /// Adds about `length` bytes to the transcript at `path`, with times from now on.
    pub fn go_on(&mut self, path: &Utf8Path, length: u64) -> io::Result<u64> {
        let (id, at) = (path.file_stem().unwrap_or_default().to_owned(), Timestamp::now());
        let (path, cwd) = (path.to_owned(), "/home/sam/src/project".to_owned());
        self.grow(&mut Conversation { path, id, cwd, began: at, at, tokens: [0; 4] }, length)
    }

    /// Adds a run of about `length` bytes, and returns its size.
    pub fn grow(&mut self, one: &mut Conversation, length: u64) -> io::Result<u64> {
        fs_err::create_dir_all(one.path.parent().unwrap_or(&one.path))?;
        let mut file =
            BufWriter::new(fs_err::OpenOptions::new().create(true).append(true).open(&one.path)?);
        let organisation =
            Login::new(if self.random.bool() { "work" } else { "personal" }).org_id();
        let mut lines = self.line(one, &format!(r#""attachment":{{"type":"credential_org","organizationUuid":"{organisation}"}},"type":"attachment""#));
        let mut written = 0;
        for step in 0.. {
            self.step(one, step % 8 == 0, &mut lines);
            file.write_all(lines.as_bytes())?;
            written += std::mem::take(&mut lines).len() as u64;
            if written >= length {
                break;
            }
        }
        if !one.path.as_str().contains("subagents") {
            let (id, began, [input, output, read, write]) =
                (&one.id, one.began.as_millisecond(), one.tokens);
            let dollars = (input * 40 + output * 200 + read * 4 + write * 80) as f64 / 1e7;
            writeln!(
                file,
                r#"{{"type":"ai-title","aiTitle":"A title for {id}","sessionId":"{id}"}}"#
            )?;
            writeln!(
                file,
                r#"{{"type":"cost-state","sessionId":"{id}","totalCostUSD":{dollars},"startTime":{began},"modelUsage":{{"{MODEL}":{{"inputTokens":{input},"outputTokens":{output},"cacheReadInputTokens":{read},"cacheCreationInputTokens":{write},"cacheCreationEphemeral1hInputTokens":{write},"costUSD":{dollars}}}}}}}"#
            )?;
        }
        file.flush()?;
        Ok(written)
    }

    /// A prompt or a tool's result, and a reply in one or two lines.
    fn step(&mut self, one: &mut Conversation, is_prompt: bool, lines: &mut String) {
        let content = if is_prompt {
            format!(
                r#""{}{}""#,
                self.text(150),
                if self.random.u16(..500) == 0 { RARE_WORD } else { "" }
            )
        } else {
            format!(
                r#"[{{"tool_use_id":"toolu_01","type":"tool_result","content":"{}"}}]"#,
                self.text(self.shape.result)
            )
        };
        *lines += &self.line(
            one,
            &format!(r#""type":"user","message":{{"role":"user","content":{content}}}"#),
        );
        let tokens = [50, 2000, 200_000, 9000].map(|most| self.random.u64(1..most));
        for (kind, count) in tokens.into_iter().enumerate() {
            self.tokens[kind] += count;
            one.tokens[kind] += count;
        }
        self.requests += 1;
        let (id, [input, output, read, write]) = (self.random.u128(..) >> 32, tokens);
        for _ in 0..self.random.u8(1..3) {
            let text = self.text(self.shape.reply);
            let reply = format!(
                r#""message":{{"id":"msg_{id:024x}","type":"message","role":"assistant","model":"{MODEL}","content":[{{"type":"text","text":"{text}"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{{"input_tokens":{input},"cache_creation_input_tokens":{write},"cache_read_input_tokens":{read},"output_tokens":{output},"server_tool_use":{{"web_search_requests":0,"web_fetch_requests":0}},"service_tier":"standard","cache_creation":{{"ephemeral_1h_input_tokens":{write},"ephemeral_5m_input_tokens":0}},"speed":"standard"}}}},"requestId":"req_{id:024x}","type":"assistant""#
            );
            *lines += &self.line(one, &reply);
        }
    }

    fn line(&mut self, one: &mut Conversation, middle: &str) -> String {
        one.at += SignedDuration::from_millis(self.random.i64(100..3000));
        let (parent, uuid, Conversation { at, cwd, id, .. }) = (self.uuid(), self.uuid(), one);
        format!(
            r#"{{"parentUuid":"{parent}","isSidechain":false,{middle},"uuid":"{uuid}","timestamp":"{at:.3}","userType":"external","entrypoint":"cli","cwd":"{cwd}","sessionId":"{id}","version":"2.1.358","gitBranch":"main"}}"#
        ) + "\n"
    }

    /// Whole words, of about `mean` bytes on average.
    fn text(&mut self, mean: usize) -> String {
        let length = self.random.usize(..2 * mean);
        let start = self.random.usize(..self.text.len() - length - 100);
        let word_at = |at: usize| at + self.text[at..].find(' ').unwrap_or(0);
        self.text[word_at(start)..word_at(start + length)].to_owned()
    }

    fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }
}
