//! The line on a terminal that shows that a command is still at work.

use std::io::{Stderr, Write};
use std::time::{Duration, Instant};

/// A command that has been silent for this long says that it is working.
const SILENCE: Duration = Duration::from_secs(1);

pub(super) const TICK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct ProgressLine {
    shown: Shown,
    silent_since: Instant,
    may_tick: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shown {
    Nothing,
    /// The command's own words.
    Text,
    /// For how many seconds it has been silent.
    Seconds(u64),
}

impl ProgressLine {
    pub(super) fn new() -> Self {
        Self { shown: Shown::Nothing, silent_since: Instant::now(), may_tick: true }
    }

    pub(super) fn show(&mut self, terminal: &Stderr, text: &str) {
        draw(terminal, text);
        self.shown = Shown::Text;
    }

    /// Makes room for other output.
    pub(super) fn clear(&mut self, terminal: &Stderr) {
        if self.shown != Shown::Nothing {
            draw(terminal, "");
        }
        self.shown = Shown::Nothing;
        self.silent_since = Instant::now();
    }

    pub(super) fn may_tick(&self) -> bool {
        self.may_tick
    }

    pub(super) fn tick(&mut self, terminal: &Stderr) {
        let silence = self.silent_since.elapsed();
        let seconds = Shown::Seconds(silence.as_secs());
        if silence >= SILENCE && ![Shown::Text, seconds].contains(&self.shown) {
            draw(terminal, &format!("Working... {} s", silence.as_secs()));
            self.shown = seconds;
        }
    }

    pub(super) fn stop_ticking(&mut self, terminal: &Stderr) {
        self.clear(terminal);
        self.may_tick = false;
    }
}

fn draw(mut terminal: &Stderr, text: &str) {
    // In the background, the line is the shell's.
    #[cfg(unix)]
    if rustix::termios::tcgetpgrp(terminal).is_ok_and(|it| it != rustix::process::getpgrp()) {
        return;
    }
    // A terminal that has gone is noticed at the next message.
    let _ = terminal.write_all(format!("\r\x1b[K{text}").as_bytes());
}
