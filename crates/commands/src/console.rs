//! Where a command's words go.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use switch_registry::Account;
use switch_types::text::{printable, printable_lines};
use switch_types::{Env, vars};

use crate::error::{Error, Result};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

/// `text` in `style`. The console takes styles out again where they are not wanted.
pub(crate) fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// An account's name in its colour.
pub(crate) fn name(account: &Account) -> String {
    account.colour.paint(&account.name)
}

/// The same JSON, safe to show. serde_json escapes only the control characters that JSON forbids.
fn escape_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && printable(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8() {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The standard streams, or one text that Claude will show.
///
/// Writing cannot fail, so that a closed pipe never stops a change half way. Callers pass text
/// from outside through `printable`.
pub(crate) struct Console {
    captured: Option<Mutex<String>>,
    columns: Option<usize>,
    failure: OnceLock<io::Error>,
    warnings: Mutex<String>,
}

impl Console {
    pub(crate) fn standard(env: &Env) -> Self {
        let columns = env.text(vars::COLUMNS).and_then(|columns| columns.parse().ok());
        Self { captured: None, columns, failure: OnceLock::new(), warnings: Mutex::default() }
    }

    pub(crate) fn capturing(env: &Env) -> Self {
        Self { captured: Some(Mutex::default()), ..Self::standard(env) }
    }

    fn buffer(&self) -> Option<MutexGuard<'_, String>> {
        Some(self.captured.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// All that a capturing console was given.
    pub(crate) fn captured(&self) -> String {
        self.buffer().map(|text| text.clone()).unwrap_or_default()
    }

    /// A result, with a line break after it.
    pub(crate) fn print(&self, text: impl Display) {
        self.write(anstream::stdout(), format!("{text}\n"));
    }

    /// A result for programs. A pipe gets it exactly; a terminal would obey its control characters.
    pub(crate) fn print_raw(&self, text: impl Display) {
        let text = format!("{text}\n");
        let is_shown = self.captured.is_some() || io::stdout().is_terminal();
        self.write(io::stdout(), if is_shown { printable_lines(&text) } else { text });
    }

    pub(crate) fn json(&self, value: &impl Serialize) {
        match serde_json::to_string_pretty(value) {
            Ok(json) => self.print_raw(escape_controls(&json)),
            Err(error) => drop(self.failure.set(error.into())),
        }
    }

    /// A message, with a line break after it.
    pub(crate) fn say(&self, text: impl Display) {
        self.write(anstream::stderr(), format!("{text}\n"));
    }

    pub(crate) fn warn(&self, text: impl Display) {
        let line = format!("{} {text}", styled(WARNING.bold(), "warning:"));
        self.say(&line);
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push_str(&(line + "\n"));
    }

    /// The warnings since the last call, a line each.
    pub(crate) fn take_warnings(&self) -> String {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Says the notes and warnings of a plan.
    pub(crate) fn remark(&self, notes: &[String], warnings: &[String]) {
        notes.iter().for_each(|note| self.say(printable_lines(note)));
        warnings.iter().for_each(|warning| self.warn(printable_lines(warning)));
    }

    /// Replaces the line of progress, where there is a terminal to show one. An empty text clears it.
    pub(crate) fn progress(&self, text: impl Display) {
        if self.captured.is_none() && io::stderr().is_terminal() {
            self.write(io::stderr(), format!("\r\x1b[K{text}"));
        }
    }

    fn write(&self, mut stream: impl Write, text: String) {
        if let Some(mut buffer) = self.buffer() {
            buffer.push_str(&text);
        } else if let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
            let _ = self.failure.set(error);
        }
    }

    /// Whether nobody is reading any more.
    pub(crate) fn is_closed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Whether a person is there to see results and press keys.
    pub(crate) fn is_interactive(&self) -> bool {
        self.captured.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    /// How many columns a result may take, if that is limited.
    pub(crate) fn width(&self) -> Option<usize> {
        /// What Claude indents a hook's text by.
        const MARGIN: usize = 6;
        if self.captured.is_some() {
            return self.columns.map(|columns| columns.saturating_sub(MARGIN));
        }
        let measured = || Some(terminal_size::terminal_size_of(io::stdout())?.0.0.into());
        self.columns.or_else(measured)
    }

    /// Asks a question whose default answer is no. Without a terminal there is no answer.
    pub(crate) fn ask(&self, question: &str) -> Result<Option<bool>> {
        if self.captured.is_some() || !io::stdin().is_terminal() {
            return Ok(None);
        }
        self.write(anstream::stderr(), format!("{} [y/N] ", styled(BOLD, question)));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(Some(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes")))
    }

    /// Asks a question that has no default, until the answer is yes or no. There is none without a
    /// terminal, or once its input ends.
    pub(crate) fn insist(&self, question: &str) -> Result<Option<bool>> {
        while self.captured.is_none() && io::stdin().is_terminal() {
            self.write(anstream::stderr(), format!("{} [y/n] ", styled(BOLD, question)));
            let mut answer = String::new();
            if io::stdin().read_line(&mut answer)? == 0 {
                break;
            }
            match answer.trim().to_ascii_lowercase().as_str() {
                "y" | "yes" => return Ok(Some(true)),
                "n" | "no" => return Ok(Some(false)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Reports how the command ended, and returns the exit code.
    pub(crate) fn finish(&self, outcome: Result) -> u8 {
        let unwritten = self.failure.get().filter(|it| it.kind() != io::ErrorKind::BrokenPipe);
        let unwritten = unwritten.map(|error| {
            Error::new(format_args!("cannot write the output: {error}"), "check where it goes")
        });
        let Some(Error { code, text }) = outcome.err().or(unwritten) else { return 0 };
        if let Some(text) = text {
            self.say(format_args!("{} {text}", styled(BAD.bold(), "error:")));
        }
        code
    }
}
