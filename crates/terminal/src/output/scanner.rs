//! Follows the child's output closely enough to know its modes, its title and where a sequence ends.
//!
//! General parsers such as `vte` decode all the text and do not tell when they are between
//! sequences. This one skips from ESC to ESC, and holds no byte back.

use std::mem;

use super::modes::Modes;
use crate::sequences;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
/// How much of a sequence is remembered. All of it is passed on.
const REMEMBERED: usize = 1024;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    Escape,
    Control,
    /// Inside an OSC.
    Command,
    /// Inside a DCS, APC, PM or SOS string.
    Text,
    TextEscape,
}

#[derive(Debug, Default)]
pub(crate) struct Scanner {
    state: State,
    /// The current sequence, after its introducer.
    sequence: Vec<u8>,
    /// Bytes that the last UTF-8 character still lacks.
    missing: u32,
    /// The last text on the main screen did not end its line.
    mid_line: bool,
    modes: Modes,
    prefix: String,
    title: String,
    title_saved: bool,
    title_due: bool,
    /// Our own output, waiting for a gap in the child's.
    waiting: Vec<u8>,
}

impl Scanner {
    /// Appends to `out` what the terminal should get for `input` from the child.
    pub(crate) fn feed(&mut self, mut input: &[u8], out: &mut Vec<u8>) {
        while !input.is_empty() {
            let taken = match self.state {
                State::Ground => self.text(input, out),
                _ => self.sequence(input, out),
            };
            input = &input[taken..];
        }
        self.use_gap(out);
    }

    /// Adds output of our own, now or at the next gap.
    pub(crate) fn interject(&mut self, text: &str, out: &mut Vec<u8>) {
        self.waiting.extend(text.as_bytes());
        self.use_gap(out);
    }

    /// As [`Self::interject`], for lines of text. The first gets a line of its own too.
    pub(crate) fn print(&mut self, text: &str, out: &mut Vec<u8>) {
        let fresh = mem::take(&mut self.mid_line).then_some("");
        let lines: String =
            fresh.into_iter().chain(text.lines()).flat_map(|line| [line, "\r\n"]).collect();
        self.interject(&lines, out);
    }

    pub(crate) fn set_prefix(&mut self, prefix: &str, out: &mut Vec<u8>) {
        self.prefix = sequences::inert(prefix);
        self.title_due = true;
        self.use_gap(out);
    }

    /// The child is gone: cancels what it left half written and undoes its modes.
    pub(crate) fn end_child(&mut self, out: &mut Vec<u8>) {
        match mem::take(&mut self.state) {
            State::Ground if self.missing == 0 => {}
            State::Ground | State::Escape | State::Control => out.push(CAN),
            // tmux lets nothing but a terminator end a DCS.
            State::Command | State::Text | State::TextEscape => out.extend([CAN, ESC, b'\\']),
        }
        self.missing = 0;
        out.extend(mem::take(&mut self.modes).undo().as_bytes());
        self.use_gap(out);
        self.prefix.clear();
        self.title.clear();
    }

    #[cfg(unix)]
    pub(crate) fn is_on_alternate_screen(&self) -> bool {
        self.modes.is_on_alternate_screen()
    }

    /// Gives the terminal back the title that it had before our first.
    pub(crate) fn restore_title(&mut self, out: &mut Vec<u8>) {
        if mem::take(&mut self.title_saved) {
            out.extend(sequences::RESTORE_TITLE.as_bytes());
        }
    }

    fn use_gap(&mut self, out: &mut Vec<u8>) {
        if self.state != State::Ground || self.missing > 0 {
            return;
        }
        out.append(&mut self.waiting);
        if mem::take(&mut self.title_due) {
            if !mem::replace(&mut self.title_saved, true) {
                out.extend(sequences::SAVE_TITLE.as_bytes());
            }
            out.extend(sequences::title(&format!("{}{}", self.prefix, self.title)).as_bytes());
        }
    }

    /// Passes text up to and including the next ESC, and returns its length.
    fn text(&mut self, input: &[u8], out: &mut Vec<u8>) -> usize {
        let escape = memchr::memchr(ESC, input);
        let text = &input[..escape.unwrap_or(input.len())];
        out.extend_from_slice(text);
        if let Some(&last) = text.last().filter(|_| !self.modes.is_on_alternate_screen()) {
            self.mid_line = !matches!(last, b'\n' | b'\r');
        }
        let Some(length) = escape else {
            for byte in &input[input.len().saturating_sub(4)..] {
                self.missing = match byte.leading_ones() {
                    1 => self.missing.saturating_sub(1),
                    length @ 2..=4 => length - 1,
                    _ => 0,
                };
            }
            return input.len();
        };
        self.missing = 0;
        if self.title_due || !self.waiting.is_empty() {
            self.use_gap(out);
        }
        out.push(ESC);
        self.enter(State::Escape);
        length + 1
    }

    /// Passes bytes up to the end of the current sequence, and returns how many.
    fn sequence(&mut self, input: &[u8], out: &mut Vec<u8>) -> usize {
        for (index, &byte) in input.iter().enumerate() {
            out.push(byte);
            self.step(byte, out);
            if self.state == State::Ground {
                return index + 1;
            }
        }
        input.len()
    }

    fn step(&mut self, byte: u8, out: &mut Vec<u8>) {
        match (self.state, byte) {
            (State::Control, 0x20..0x40) | (State::Escape, 0x20..0x30) => self.remember(byte),
            (State::Control, 0x40..0x7f) => {
                self.modes.control(&self.sequence, byte);
                self.state = State::Ground;
            }
            (_, CAN | SUB) => self.state = State::Ground,

            (State::Command, BEL | ESC) => {
                match self.sequence.as_slice() {
                    [b'0' | b'2', b';', title @ ..] => {
                        self.title = String::from_utf8_lossy(title).into();
                    }
                    other => self.modes.command(other),
                }
                self.enter(if byte == ESC { State::Escape } else { State::Ground });
            }
            (State::Command, _) => {
                self.remember(byte);
                if matches!(self.sequence.as_slice(), b"0;" | b"2;") {
                    out.extend(self.prefix.as_bytes());
                }
            }

            (State::Text, ESC) => self.state = State::TextEscape,
            // A doubled ESC is how tmux carries one sequence inside another.
            (State::TextEscape, ESC) | (State::Text, _) => self.state = State::Text,
            (State::TextEscape, _) => {
                self.enter(State::Escape);
                self.step(byte, out);
            }

            (_, ESC) => self.enter(State::Escape),
            (State::Escape, 0x30..0x7f) => match (self.sequence.is_empty(), byte) {
                (true, b'[') => self.state = State::Control,
                (true, b']') => self.state = State::Command,
                (true, b'P' | b'_' | b'^' | b'X') => self.state = State::Text,
                _ => {
                    self.modes.escape(&self.sequence, byte);
                    self.state = State::Ground;
                }
            },
            // Other control characters act without disturbing the sequence.
            _ => {}
        }
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.sequence.clear();
    }

    fn remember(&mut self, byte: u8) {
        if self.sequence.len() < REMEMBERED {
            self.sequence.push(byte);
        }
    }
}
