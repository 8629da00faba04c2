//! The fake on a terminal: its start, its prompt and its end.

use std::io;

use serde_json::{Value, json};
use switch_testkit::fake::{Config, Fake, edit_json, read_json};

use crate::args::Args;
use crate::hooks::{Settings, Verdict};
use crate::keys::Key;
use crate::session::Session;
use crate::terminal::{self, Event, Terminal};

/// Why the fake stops.
#[derive(Debug)]
pub(crate) enum End {
    /// In good order, with this code and this reason for SessionEnd.
    Exit(u8, &'static str),
    /// With no hook and nothing restored.
    Abrupt(u8),
    Failed(io::Error),
}

impl From<io::Error> for End {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Debug)]
pub(crate) struct Claude {
    pub(crate) session: Session,
    pub(crate) settings: Settings,
    pub(crate) terminal: Terminal,
    pub(crate) ignore_sigterm: bool,
}

pub(crate) fn run(config: Config, args: &Args, cwd: &str) -> io::Result<u8> {
    let fake = Fake::load(&config.dir);
    if let Some(code) = fake.die_at_start {
        terminal::write("fake claude died at start\n")?;
        return Ok(code);
    }
    let mut claude = Claude {
        terminal: Terminal::open()?,
        settings: Settings::load(&config.dir, cwd, args)?,
        session: Session::new(config, args, cwd),
        ignore_sigterm: false,
    };
    let resumed = args.has(&["--resume", "-r", "--continue", "-c"]);
    let mut history = Vec::new();
    if resumed {
        let which = args.value(&["--resume", "-r"]).map(str::to_owned);
        let which = which.or_else(|| claude.session.newest()).unwrap_or_default();
        let Some(messages) = claude.session.resume(&which).filter(|_| !fake.refuse_resume) else {
            claude.end("other");
            return Err(io::Error::other(format!(
                "No conversation found with session ID: {which}"
            )));
        };
        history = messages;
    }
    terminal::enter()?;
    let source = if resumed { "resume" } else { "startup" };
    let Err(end) = claude.converse(&fake, source, &history, args.words.first());
    let (code, reason) = match end {
        End::Abrupt(code) => return Ok(code),
        End::Exit(code, reason) => (Ok(code), reason),
        End::Failed(error) => (Err(error), "other"),
    };
    // After a hangup there is no terminal to restore.
    _ = terminal::leave();
    claude.end(reason);
    _ = fs_err::remove_file(claude.session.status_file());
    code
}

pub(crate) fn say(text: &str) -> io::Result<()> {
    terminal::write(&format!("{}\r\n", text.trim_end().replace('\n', "\r\n")))
}

impl Claude {
    fn converse(
        &mut self,
        fake: &Fake,
        source: &str,
        history: &[Value],
        opening: Option<&String>,
    ) -> Result<std::convert::Infallible, End> {
        if fake.ask_trust {
            self.ask_trust()?;
        }
        if std::env::var_os("CLAUDE_CODE_DISABLE_TERMINAL_TITLE").is_none() {
            terminal::write("\x1b]0;✳ Claude Code\x07")?;
        }
        let account = self.session.config.login().map(|login| login.name);
        say(&format!("Claude Code (fake) on {}", account.as_deref().unwrap_or("no login")))?;
        for content in history.iter().map(|line| &line["message"]["content"]) {
            match (content.as_str(), content[0]["text"].as_str()) {
                (Some(prompt), _) => say(&format!("> {prompt}"))?,
                (_, reply) => say(&format!("● {}", reply.unwrap_or_default()))?,
            }
        }
        self.start(source)?;
        if let Some(prompt) = opening {
            say(&format!("> {prompt}"))?;
            self.submit(prompt)?;
        } else if std::env::var_os("CLAUDE_CODE_RESUME_INTERRUPTED_TURN").is_some() {
            self.submit("Continue from where you left off.")?;
        }
        let mut line = String::new();
        loop {
            self.session.set_status("idle")?;
            // Under wine, a program that is ended while it starts another can hang.
            if !(cfg!(windows) && line.starts_with("/switch")) {
                self.show_statusline()?;
            }
            line = self.read_line()?;
            self.submit(line.trim())?;
        }
    }

    fn ask_trust(&mut self) -> Result<(), End> {
        let (state, cwd) = (self.session.config.state.clone(), self.session.cwd.clone());
        let cwd = if cfg!(windows) { cwd.replace('\\', "/") } else { cwd };
        if read_json(&state)["projects"][&cwd]["hasTrustDialogAccepted"] == true {
            return Ok(());
        }
        say("Trust this folder?")?;
        loop {
            match self.key()? {
                Key::Text(text) if text == b"y" => break,
                Key::Enter | Key::Escape => return Err(terminal::leave().map(|()| End::Abrupt(1))?),
                _ => {}
            }
        }
        Ok(edit_json(&state, |file| {
            file["projects"][&cwd]["hasTrustDialogAccepted"] = json!(true)
        })?)
    }

    pub(crate) fn start(&mut self, source: &str) -> io::Result<()> {
        self.session.set_status("idle")?;
        let mut fields = json!({"source": source});
        if matches!(source, "startup" | "compact") {
            fields["model"] = json!(self.session.model);
        }
        for context in self.fire("SessionStart", source, fields)?.context {
            self.session.note(json!({"type": "attachment", "attachment": {
                "type": "hook_additional_context", "content": [context],
            }}))?;
        }
        Ok(())
    }

    pub(crate) fn end(&self, reason: &str) {
        let input = self.session.hook_input("SessionEnd", json!({"reason": reason}));
        self.settings.fire(&self.session, "SessionEnd", reason, &input);
    }

    /// Runs an event's hooks and shows what they have to say.
    pub(crate) fn fire(&self, event: &str, subject: &str, fields: Value) -> io::Result<Verdict> {
        let input = self.session.hook_input(event, fields);
        let verdict = self.settings.fire(&self.session, event, subject, &input);
        for text in verdict.messages.iter().chain(&verdict.stop) {
            say(&format!("  ⎿ {text}"))?;
        }
        Ok(verdict)
    }

    pub(crate) fn show_statusline(&self) -> io::Result<()> {
        let line = self.settings.statusline(&self.session, &self.session.statusline_input());
        line.map_or(Ok(()), |line| say(&line))
    }

    /// Deals with everything but a key.
    pub(crate) fn handle(&mut self, event: Event) -> Result<Option<Key>, End> {
        let stubborn =
            || self.ignore_sigterm || Fake::load(&self.session.config.dir).ignore_sigterm;
        match event {
            Event::Key(key) => return Ok(Some(key)),
            Event::Resized => {
                let (columns, rows) = terminal::size();
                say(&format!("\nsize {columns}x{rows}"))?;
            }
            Event::End(_) if stubborn() => {}
            Event::Closed if stubborn() => self.terminal.reading = false,
            Event::End(code) => return Err(End::Exit(code, "other")),
            Event::Closed => return Err(End::Exit(129, "other")),
        }
        Ok(None)
    }

    pub(crate) fn key(&mut self) -> Result<Key, End> {
        loop {
            let event = self.terminal.wait();
            if let Some(key) = self.handle(event)? {
                return Ok(key);
            }
        }
    }

    fn read_line(&mut self) -> Result<String, End> {
        let mut draft = Vec::new();
        let mut warned = false;
        loop {
            let shown = String::from_utf8_lossy(&draft).replace(['\r', '\n'], " ");
            terminal::write(&format!("\r\x1b[K❯ {shown}"))?;
            match self.key()? {
                Key::Text(text) => draft.extend(text),
                Key::Enter if !draft.is_empty() => {
                    // Only the live prompt has the mark, so a test can wait for it.
                    terminal::write(&format!("\r\x1b[K> {shown}\r\n"))?;
                    return Ok(String::from_utf8_lossy(&draft).replace('\r', "\n"));
                }
                Key::Backspace => while draft.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
                Key::Ctrl(b'c' | b'u') if !draft.is_empty() => draft.clear(),
                Key::Ctrl(b'c' | b'd') if warned => return Err(End::Exit(0, "prompt_input_exit")),
                Key::Ctrl(b'c' | b'd') => {
                    warned = true;
                    say("\r\x1b[KPress Ctrl-C again to exit")?;
                }
                Key::Ctrl(b'z') => {
                    terminal::suspend()?;
                    say("continued")?;
                }
                _ => {}
            }
        }
    }
}
