//! Cuts terminal input into keys and reports, keeping every byte.

use super::keys::{self, Meaning};
use crate::Key;

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// Pastes and replies longer than this are passed on in parts.
const PART: usize = 64 * 1024;
const LONGEST_CONTROL_SEQUENCE: usize = 256;

/// Receives each finished piece of input, with its bytes.
pub(super) trait Sink: FnMut(Meaning, &[u8]) {}
impl<F: FnMut(Meaning, &[u8])> Sink for F {}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    Escape,
    /// Inside a UTF-8 character, which may follow an ESC for Alt.
    Character {
        missing: u32,
    },
    Control,
    /// After `ESC O`, or the Linux console's `ESC [ [`.
    Function,
    /// Inside the three raw bytes of an X10 mouse report.
    Mouse {
        missing: u8,
    },
    /// Inside a DCS, OSC, APC, PM or SOS string.
    Text,
    TextEscape,
    Paste,
}

#[derive(Debug, Default)]
pub(super) struct Decoder {
    state: State,
    pending: Vec<u8>,
}

impl Decoder {
    pub(super) fn feed(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        for &byte in bytes {
            self.step(byte, sink);
        }
    }

    pub(super) fn is_midway(&self) -> bool {
        self.state != State::Ground
    }

    /// Whether all that is pending is an ESC, which may be the Escape key.
    pub(super) fn is_at_escape(&self) -> bool {
        self.state == State::Escape
    }

    /// Stops waiting for the rest. Terminals finish their replies, so what is pending was typed.
    pub(super) fn give_up(&mut self, sink: &mut impl Sink) {
        let key = match self.state {
            State::Ground => return,
            State::Escape => Key::Escape,
            State::Paste => self.paste(),
            _ => Key::Other,
        };
        self.finish(Meaning::Key(key), sink);
    }

    fn step(&mut self, byte: u8, sink: &mut impl Sink) {
        if self.state == State::TextEscape && byte != b'\\' {
            // The ESC did not end the string, so it begins something else.
            self.pending.pop();
            self.give_up(sink);
            self.step(ESC, sink);
        }
        if !self.accepts(byte) {
            self.give_up(sink);
        }
        self.pending.push(byte);
        let meaning = match (self.state, byte) {
            (State::Ground, ESC) => return self.state = State::Escape,
            (State::Ground | State::Escape, 0xc2..=0xf4) => {
                return self.state = State::Character { missing: byte.leading_ones() - 1 };
            }
            (State::Ground, ..0x80) => Meaning::Key(keys::ascii(byte)),
            (State::Escape, b'[') => return self.state = State::Control,
            (State::Escape, b'O') => return self.state = State::Function,
            (State::Escape, b'P' | b']' | b'_' | b'^' | b'X') => return self.state = State::Text,
            (State::Escape, b'\r' | b'\n') => Meaning::Key(Key::NewLine),
            (State::Ground | State::Escape, _) => Meaning::Key(Key::Other),

            (State::Character { missing: 1 }, _) => {
                let first = str::from_utf8(&self.pending).ok().and_then(|text| text.chars().next());
                Meaning::Key(first.filter(|c| !c.is_control()).map_or(Key::Other, Key::Char))
            }
            (State::Character { missing }, _) => {
                return self.state = State::Character { missing: missing - 1 };
            }

            (State::Control | State::Function, ..0x40) => return,
            (State::Control, _) => match self.pending.as_slice() {
                PASTE_START => return self.state = State::Paste,
                b"\x1b[M" => return self.state = State::Mouse { missing: 3 },
                b"\x1b[[" => return self.state = State::Function,
                whole => keys::control_sequence(&whole[2..whole.len() - 1], byte),
            },
            (State::Function, _) => match self.pending.as_slice() {
                [_, b'O', _] => Meaning::Key(keys::cursor(byte)),
                _ => Meaning::Key(Key::Other),
            },

            (State::Mouse { missing: 1 }, _) | (State::Text, 0x07) | (State::TextEscape, _) => {
                Meaning::Report
            }
            (State::Mouse { missing }, _) => {
                return self.state = State::Mouse { missing: missing - 1 };
            }
            (State::Text, ESC) => return self.state = State::TextEscape,
            (State::Text, _) if self.pending.len() > PART => {
                sink(Meaning::Report, &self.pending[..PART]);
                self.pending.drain(..PART);
                return;
            }
            (State::Text, _) => return,

            (State::Paste, _) if self.pending.ends_with(PASTE_END) => Meaning::Key(self.paste()),
            (State::Paste, _) => return self.split_long_paste(sink),
        };
        self.finish(meaning, sink);
    }

    /// Whether `byte` can go on with what is pending.
    fn accepts(&self, byte: u8) -> bool {
        match self.state {
            State::Escape => byte != ESC,
            State::Character { .. } => is_continuation(byte),
            State::Control | State::Function => {
                (0x20..0x7f).contains(&byte) && self.pending.len() < LONGEST_CONTROL_SEQUENCE
            }
            // Alt+] looks like the start of a reply, and must not swallow Enter or Ctrl+C.
            State::Text => byte >= 0x20 || byte == ESC || byte == 0x07,
            State::Ground | State::Mouse { .. } | State::TextEscape | State::Paste => true,
        }
    }

    fn paste(&self) -> Key {
        pasted(self.pending.strip_suffix(PASTE_END).unwrap_or(&self.pending))
    }

    /// Cuts between two characters, and far enough back to leave the end marker whole.
    fn split_long_paste(&mut self, sink: &mut impl Sink) {
        if self.pending.len() >= PART + PASTE_END.len() {
            let cut = (PART - 3..=PART).rfind(|&at| !is_continuation(self.pending[at]));
            let part = &self.pending[..cut.unwrap_or(PART)];
            sink(Meaning::Key(pasted(part)), part);
            self.pending.drain(..part.len());
        }
    }

    fn finish(&mut self, meaning: Meaning, sink: &mut impl Sink) {
        sink(meaning, &self.pending);
        self.pending.clear();
        self.pending.shrink_to(LONGEST_CONTROL_SEQUENCE);
        self.state = State::Ground;
    }
}

fn pasted(bytes: &[u8]) -> Key {
    Key::Paste(String::from_utf8_lossy(bytes.strip_prefix(PASTE_START).unwrap_or(bytes)).into())
}

fn is_continuation(byte: u8) -> bool {
    byte.leading_ones() == 1
}
