//! Writing a command's results and messages.

mod progress;

use std::fmt::Display;
use std::io::{self, IsTerminal, Stderr, Stdin, Stdout, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use switch_registry::Account;
use switch_types::text::{printable, printable_lines};
use switch_types::{Env, vars};

use self::progress::{ProgressLine, TICK_INTERVAL};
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

/// The streams that a command reads and writes. Only a binary opens them.
#[derive(Debug)]
pub struct Streams {
    /// Where answers come from.
    pub input: Stdin,
    /// Where results go. The panel's panic hook keeps a share of it, to restore the terminal.
    pub output: Arc<Stdout>,
    /// Where messages go.
    pub messages: Stderr,
}

enum Sink {
    Streams(Streams),
    Captured(Mutex<String>),
}

/// The caller's streams, or one text that Claude will show.
///
/// Writing cannot fail, so that a closed pipe never stops a change half way. Callers pass text
/// from outside through `printable`.
pub(crate) struct Console {
    sink: Sink,
    columns: Option<usize>,
    failure: OnceLock<io::Error>,
    warnings: Mutex<String>,
    /// There is one only on a terminal that can erase a line, and that no reader of a pipe shares.
    progress: Option<Mutex<ProgressLine>>,
}

impl Console {
    pub(crate) fn on(streams: Streams, env: &Env) -> Self {
        let is_ours = streams.messages.is_terminal() && streams.output.is_terminal();
        let can_erase = is_ours && env.text(vars::TERM) != Some("dumb");
        let progress = can_erase.then(|| Mutex::new(ProgressLine::new()));
        Self { progress, ..Self::new(Sink::Streams(streams), env) }
    }

    pub(crate) fn capturing(env: &Env) -> Self {
        Self::new(Sink::Captured(Mutex::default()), env)
    }

    fn new(sink: Sink, env: &Env) -> Self {
        let columns = env.text(vars::COLUMNS).and_then(|columns| columns.parse().ok());
        Self { sink, columns, failure: OnceLock::new(), warnings: Mutex::default(), progress: None }
    }

    fn streams(&self) -> Option<&Streams> {
        if let Sink::Streams(streams) = &self.sink { Some(streams) } else { None }
    }

    fn buffer(&self) -> Option<MutexGuard<'_, String>> {
        let Sink::Captured(text) = &self.sink else { return None };
        Some(text.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// All that a capturing console was given.
    pub(crate) fn captured(&self) -> String {
        self.buffer().map(|text| text.clone()).unwrap_or_default()
    }

    /// A result, with a line break after it.
    pub(crate) fn print(&self, text: impl Display) {
        self.write(|it| AutoStream::auto(it.output.lock()), format!("{text}\n"));
    }

    /// A result for programs. A pipe gets it exactly; a terminal would obey its control characters.
    pub(crate) fn print_raw(&self, text: impl Display) {
        let text = format!("{text}\n");
        let is_shown = self.streams().is_none_or(|it| it.output.is_terminal());
        self.write(|it| it.output.lock(), if is_shown { printable_lines(&text) } else { text });
    }

    pub(crate) fn json(&self, value: &impl Serialize) {
        self.print_json(serde_json::to_string_pretty(value));
    }

    /// JSON on a single line.
    pub(crate) fn json_line(&self, value: &impl Serialize) {
        self.print_json(serde_json::to_string(value));
    }

    fn print_json(&self, json: serde_json::Result<String>) {
        match json {
            Ok(json) => self.print_raw(escape_controls(&json)),
            Err(error) => drop(self.failure.set(error.into())),
        }
    }

    /// A message, with a line break after it.
    pub(crate) fn say(&self, text: impl Display) {
        self.write_message(format!("{text}\n"));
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

    /// Writes the notes and warnings of a plan as messages.
    pub(crate) fn remark(&self, notes: &[String], warnings: &[String]) {
        notes.iter().for_each(|note| self.say(printable_lines(note)));
        warnings.iter().for_each(|warning| self.warn(printable_lines(warning)));
    }

    /// Replaces the line of progress, where there is a terminal to show one. An empty text clears it.
    pub(crate) fn progress(&self, text: impl Display) {
        let Some((mut line, terminal)) = self.progress_line() else { return };
        match text.to_string().as_str() {
            "" => line.clear(terminal),
            text => line.show(terminal, text),
        }
    }

    /// Does `work`, and counts the seconds on the terminal whenever it has been silent for one.
    pub(crate) fn ticking<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.progress.is_none() {
            return work();
        }
        let outcome = std::thread::scope(|threads| {
            let (_at_work, ended) = mpsc::channel::<()>();
            let tick = move || {
                while ended.recv_timeout(TICK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    match self.progress_line() {
                        Some((mut line, terminal)) if line.may_tick() => line.tick(terminal),
                        _ => break,
                    }
                }
            };
            // With no thread to spare, the work is only not shown.
            let _ = std::thread::Builder::new().spawn_scoped(threads, tick);
            work()
        });
        self.stop_ticking();
        outcome
    }

    /// For a command that stays open, or gives the terminal to another program.
    pub(crate) fn stop_ticking(&self) {
        if let Some((mut line, terminal)) = self.progress_line() {
            line.stop_ticking(terminal);
        }
    }

    fn progress_line(&self) -> Option<(MutexGuard<'_, ProgressLine>, &Stderr)> {
        let line = self.progress.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        Some((line, &self.streams()?.messages))
    }

    /// Does `work`, which uses the terminal, with no line of progress in its way.
    fn undisturbed<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some((mut line, terminal)) = self.progress_line() else { return work() };
        line.clear(terminal);
        let outcome = work();
        // The wait for a reader or for an answer was no work.
        line.clear(terminal);
        outcome
    }

    fn write_message(&self, text: String) {
        self.write(|it| AutoStream::auto(it.messages.lock()), text);
    }

    fn write<W: Write>(&self, pick: impl FnOnce(&Streams) -> W, text: String) {
        let Some(streams) = self.streams() else {
            return self.buffer().into_iter().for_each(|mut buffer| buffer.push_str(&text));
        };
        let written = self.undisturbed(|| {
            let mut stream = pick(streams);
            stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        });
        if let Err(error) = written {
            let _ = self.failure.set(error);
        }
    }

    /// Whether nobody is reading any more.
    pub(crate) fn is_closed(&self) -> bool {
        self.failure.get().is_some() || self.streams().is_some_and(|it| is_hung_up(&it.output))
    }

    /// The terminal and whether it takes colour, if a person is there to see it and press keys.
    pub(crate) fn terminal(&self) -> Option<(&Arc<Stdout>, bool)> {
        let output = &self.with_keyboard().filter(|it| it.output.is_terminal())?.output;
        Some((output, AutoStream::choice(&output.lock()) != ColorChoice::Never))
    }

    fn with_keyboard(&self) -> Option<&Streams> {
        self.streams().filter(|it| it.input.is_terminal())
    }

    /// How many columns a result may take, if that is limited.
    pub(crate) fn width(&self) -> Option<usize> {
        /// What Claude indents a hook's text by.
        const MARGIN: usize = 6;
        let Some(streams) = self.streams() else {
            return self.columns.map(|columns| columns.saturating_sub(MARGIN));
        };
        let measured = || Some(terminal_size::terminal_size_of(&*streams.output)?.0.0.into());
        self.columns.or_else(measured)
    }

    /// Asks a question whose default answer is no. Without a terminal there is no answer.
    pub(crate) fn ask(&self, question: &str) -> Result<Option<bool>> {
        Ok(self.answer(question, "[y/N]")?.map(|answer| matches!(answer.as_str(), "y" | "yes")))
    }

    /// What is typed after `question` and its `choices`, in lower case. Nothing is without a terminal.
    pub(crate) fn answer(&self, question: &str, choices: &str) -> Result<Option<String>> {
        let Some(streams) = self.with_keyboard() else { return Ok(None) };
        self.write_message(format!("{} {choices} ", styled(BOLD, question)));
        let mut answer = String::new();
        self.undisturbed(|| streams.input.read_line(&mut answer))?;
        Ok(Some(answer.trim().to_ascii_lowercase()))
    }

    /// Asks a question that has no default, until the answer is yes or no. There is none without a
    /// terminal, or once its input ends.
    pub(crate) fn insist(&self, question: &str) -> Result<Option<bool>> {
        while let Some(streams) = self.with_keyboard() {
            self.write_message(format!("{} [y/n] ", styled(BOLD, question)));
            let mut answer = String::new();
            if self.undisturbed(|| streams.input.read_line(&mut answer))? == 0 {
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

/// Whether the other end has gone, which a write would show only once there is something to write.
#[cfg(unix)]
fn is_hung_up(output: &Stdout) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let mut watched = [PollFd::new(output, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(windows)]
fn is_hung_up(_: &Stdout) -> bool {
    false
}
