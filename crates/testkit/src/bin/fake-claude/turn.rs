//! What the fake does with a line.

use serde_json::{Value, json};
use switch_testkit::fake::{Fake, Usage};

use crate::interactive::{Claude, End, say};
use crate::keys::Key;
use crate::session::{merged, new_id};
use crate::{hooks, terminal};

impl Claude {
    pub(crate) fn submit(&mut self, line: &str) -> Result<(), End> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "/exit" => return Err(End::Exit(0, "prompt_input_exit")),
            "/clear" => {
                self.end("clear");
                self.session.begin(new_id());
                terminal::write("\x1b[2J\x1b[H")?;
                self.start("clear")?;
            }
            "/compact" => self.start("compact")?,
            "/color" => self.session.note(json!({"type": "agent-color", "agentColor": rest}))?,
            "/model" => self.session.model = rest.into(),
            "/effort" => self.session.effort = rest.into(),
            "@mode" => self.session.mode = rest.into(),
            "@title" => terminal::write(&format!("\x1b]0;{rest}\x07"))?,
            "@exit" => return Err(End::Exit(rest.parse().unwrap_or(0), "other")),
            "@ignore-sigterm" => {
                self.ignore_sigterm = true;
                say("ignoring SIGTERM")?;
            }
            "@stop-reading" => {
                self.terminal.reading = false;
                say("not reading")?;
            }
            "@die-mid-escape" => {
                terminal::write("\x1b[?2026h\x1b[?25l\x1b[2;9r\x1b[38;2;1")?;
                #[cfg(unix)]
                signal_hook::low_level::raise(signal_hook::consts::SIGKILL)?;
                return Err(End::Abrupt(137));
            }
            "@flood" => self.flood(rest.parse().unwrap_or(usize::MAX))?,
            _ => match word.strip_prefix('/').and_then(|name| name.rsplit(':').next()) {
                Some(name) if !self.settings.has_skill(name) => {
                    say(&format!("Unknown command: {word}"))?;
                }
                _ => self.turn(line, word, rest)?,
            },
        }
        Ok(())
    }

    fn flood(&mut self, bytes: usize) -> Result<(), End> {
        let block = format!("\x1b[32mflood\x1b[0m {}\r\n", "x".repeat(111)).repeat(128);
        for _ in 0..bytes.div_ceil(block.len()) {
            terminal::write(&block)?;
            if let Some(event) = self.terminal.poll() {
                self.handle(event)?;
            }
        }
        Ok(say("flood over")?)
    }

    fn turn(&mut self, line: &str, word: &str, rest: &str) -> Result<(), End> {
        self.session.prompt_id = Some(new_id());
        if self.fire("UserPromptSubmit", "", json!({"prompt": line}))?.stop.is_some() {
            return Ok(());
        }
        self.session.set_status("busy")?;
        self.session.record(json!({
            "type": "user", "message": {"role": "user", "content": line},
            "promptId": self.session.prompt_id, "permissionMode": self.session.mode,
        }))?;
        let mut fake = Fake::load(&self.session.config.dir);
        let login = self.session.config.login();
        let Some(login) = login.filter(|_| !fake.dead_login && word != "@auth-fail") else {
            return self.fail(
                "authentication_failed",
                "Login expired · Please run /login",
                json!({}),
            );
        };
        match word {
            "@limit" => {
                fake.usage.reject = Some(if rest.is_empty() { "five_hour" } else { rest }.into())
            }
            "@429" => {
                return self.fail("rate_limit", "API Error: 429", json!({"apiErrorStatus": 429}));
            }
            _ => {}
        }
        self.session.replies += 1;
        self.session.usage = Some(fake.usage.clone());
        if let Some(claim) = &fake.usage.reject {
            return self.hit_limit(claim, &fake.usage);
        }
        let finished = match word {
            "@hold" => self.hold()?,
            "@run" => self.run_tool(rest)?,
            _ => true,
        };
        if finished {
            let text = format!("[{}] heard: {line}", login.name);
            self.reply(&text, &self.session.model.clone(), json!({}))?;
            let fields = json!({
                "stop_hook_active": false, "last_assistant_message": text,
                "background_tasks": [], "session_crons": [],
            });
            self.fire("Stop", "", fields)?;
        }
        Ok(())
    }

    /// Stays busy until Enter finishes the turn or Esc interrupts it.
    fn hold(&mut self) -> Result<bool, End> {
        say("working (esc to interrupt)")?;
        loop {
            match self.key()? {
                Key::Enter => return Ok(true),
                Key::Escape => return Ok(say("Interrupted").map(|()| false)?),
                _ => {}
            }
        }
    }

    /// Runs `line` as the Bash tool would. A hook may end the turn after it.
    fn run_tool(&mut self, line: &str) -> Result<bool, End> {
        let output = hooks::shell(line).envs(self.session.variables()).output()?;
        say(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))?;
        self.show_statusline()?;
        let calls = json!([{"tool_name": "Bash", "tool_input": {"command": line}}]);
        Ok(self.fire("PostToolBatch", "", json!({"tool_calls": calls}))?.stop.is_none())
    }

    fn reply(&mut self, text: &str, model: &str, more: Value) -> Result<(), End> {
        let line = json!({"type": "assistant", "message": {
            "id": new_id(), "type": "message", "role": "assistant", "model": model,
            "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
        }});
        self.session.record(merged(line, more))?;
        Ok(say(&format!("● {text}"))?)
    }

    /// The transcript's line comes only after the hook has started, as with the real Claude.
    fn fail(&mut self, error: &str, text: &str, more: Value) -> Result<(), End> {
        let fields = json!({"error": error, "last_assistant_message": text});
        let input = self.session.hook_input("StopFailure", fields);
        let (settings, before) = (self.settings.clone(), self.session.clone());
        let line = merged(json!({"error": error, "isApiErrorMessage": true}), more);
        std::thread::scope(|scope| {
            scope.spawn(|| settings.fire(&before, "StopFailure", error, &input));
            std::thread::sleep(std::time::Duration::from_millis(40));
            self.reply(text, "<synthetic>", line)
        })
    }

    fn hit_limit(&mut self, claim: &str, usage: &Usage) -> Result<(), End> {
        let limit = if claim == "five_hour" { "5-hour" } else { "weekly" };
        let line = json!({
            "apiError": "usage_limit_reached", "apiErrorStatus": 429,
            "quotaLimits": {
                "status": "rejected", "rateLimitType": claim, "resetsAt": usage.reset_of(claim),
                "overageStatus": "rejected", "isUsingOverage": false,
            },
        });
        self.fail("rate_limit", &format!("You've hit your {limit} limit"), line)?;
        if claim == "five_hour" {
            return Ok(());
        }
        self.session.set_status("waiting")?;
        self.show_statusline()?;
        say("What do you want to do? (enter to confirm · esc to cancel)")?;
        loop {
            match self.key()? {
                Key::Escape => return Ok(()),
                Key::Enter => return Ok(say("limit menu answered")?),
                Key::Text(text) if text.iter().any(u8::is_ascii_digit) => {
                    return Ok(say("limit menu answered")?);
                }
                _ => {}
            }
        }
    }
}
