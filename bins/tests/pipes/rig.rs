//! A home with two accounts, and a client that writes and reads lines of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;

use serde_json::{Value, json};
use switch_testkit::{Cmd, DEADLINE, Home, Login, Request, client, eventually, home, tool};

pub(crate) const STREAM: [&str; 3] =
    ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];

/// A prompt with one step, which leaves a line in `ran`.
pub(crate) const TASK: &str = r#"the task @tool Bash {"command": "echo step >> ran"}"#;

/// `home` with `work`, on which Claude starts, and `personal`, and with the usage manager on.
pub(crate) fn managed(home: Home) -> Home {
    let home = home.allowing(&["Bash(echo:*)", "Edit(ran)"]).set_up(&["personal"]);
    home.switchctl(["default", "work"]).ok();
    let config = json!({"auto": {"enabled": true}, "usage": {"poll": false}});
    home.write(".claude-switch/config.json", config.to_string());
    home
}

pub(crate) fn real() -> Option<Home> {
    Some(managed(home!().with_real_claude()?))
}

/// `account` meets the limit `claim` when it next brings a tool's result.
pub(crate) fn limit_after_a_step(home: &Home, account: &'static str, claim: &'static str) {
    home.mock().script(move |request, login| {
        if request.account == account && request.tool_result().is_some() {
            login.reject(claim);
        }
        None
    });
}

/// Adds `acme`, which is in a pool of its own, and binds `folder` to it.
pub(crate) fn bind_to_a_client(home: &Home, folder: &str) {
    home.switchctl(["add", "acme", "--no-login", "--isolated"]).ok();
    home.sign_in(".claude-acme", Login::new("acme"));
    home.switchctl(["bind", "acme", home.mkdir(folder).as_str()]).ok();
}

/// Runs `code` as a module that has the TypeScript SDK as `sdk`, `options` that name our `claude`,
/// and `results`, which reads a query to its end. It gives what `code` prints.
pub(crate) fn with_sdk(home: &Home, before: &[&str], code: &str) -> Option<Value> {
    let (node, prefix) = tool("node").zip(client("npm-claude-agent-sdk"))?;
    let sdk = prefix.join("node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs");
    let program = format!(
        r#"const sdk = await import({sdk:?});
        const home = process.env.HOME;
        const options = {{ pathToClaudeCodeExecutable: `${{home}}/.claude-switch/bin/claude` }};
        async function results(query, onResult) {{
          const all = [];
          for await (const it of query) if (it.type === "result") {{ all.push(it); onResult?.(); }}
          return all;
        }}
        {code}"#
    );
    let program = home.write("program.mjs", program);
    Some(home.command("env").args(before).arg(node).arg(program).run().ok().json())
}

pub(crate) fn last_turn(home: &Home) -> Request {
    home.mock().turns().pop().expect("a turn")
}

pub(crate) fn steps(home: &Home) -> usize {
    home.read(home.project().join("ran")).lines().count()
}

pub(crate) fn log(home: &Home) -> String {
    fs_err::read_to_string(home.join(".claude-switch/log")).unwrap_or_default()
}

/// The only launcher's entry in `sessions --json`, or null.
pub(crate) fn session(home: &Home) -> Value {
    home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0].clone()
}

pub(crate) fn wait_exit(child: &mut Child) -> ExitStatus {
    eventually("the exit", || child.try_wait().unwrap().is_some());
    child.wait().unwrap()
}

pub(crate) struct Client {
    pub(crate) child: Child,
    input: Option<ChildStdin>,
    lines: mpsc::Receiver<String>,
    /// Every frame that has been read.
    pub(crate) frames: Vec<Value>,
}

impl Client {
    pub(crate) fn start(command: Cmd<'_>) -> Self {
        let mut child =
            command.into_std().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { input: child.stdin.take(), child, lines, frames: Vec::new() }
    }

    pub(crate) fn send(&mut self, frame: Value) {
        writeln!(self.input.as_ref().unwrap(), "{frame}").unwrap();
    }

    /// The next frame that `matches`.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, matches: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = match self.lines.recv_timeout(DEADLINE) {
                Ok(line) => line,
                Err(why) => panic!("{why}, after {}", Value::from(self.frames.clone())),
            };
            let frame: Value = serde_json::from_str(&line).expect(&line);
            self.frames.push(frame.clone());
            if matches(&frame) {
                return frame;
            }
        }
    }

    pub(crate) fn say(&mut self, content: impl Into<Value>) {
        self.send(json!({"type": "user", "message": {"role": "user", "content": content.into()}}));
    }

    /// The text of the next result.
    #[track_caller]
    pub(crate) fn result(&mut self) -> String {
        self.wait_for(|it| it["type"] == "result")["result"].as_str().unwrap_or_default().to_owned()
    }

    /// Makes a control request, which Claude has to accept.
    #[track_caller]
    pub(crate) fn request(&mut self, request: Value) -> Value {
        let id = self.frames.len().to_string();
        self.send(json!({"type": "control_request", "request_id": id, "request": request}));
        let answer = self.wait_for(|it| it["type"] == "control_response")["response"].take();
        assert_eq!(
            (&answer["request_id"], &answer["subtype"]),
            (&json!(id), &json!("success")),
            "{answer}"
        );
        answer["response"].clone()
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    /// Closes the input, reads all that is left, and gives the exit code.
    pub(crate) fn close(&mut self) -> Option<i32> {
        self.close_input();
        while let Ok(line) = self.lines.recv_timeout(DEADLINE) {
            self.frames.push(serde_json::from_str(&line).expect(&line));
        }
        wait_exit(&mut self.child).code()
    }
}
