//! Decides which input goes to the child now, which waits, and what the owner is told.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use super::decoder::Decoder;
use super::keys::Meaning;
use crate::{Event, Key};

/// How long a lone ESC may still turn out to begin a sequence.
const ESCAPE_PATIENCE: Duration = Duration::from_millis(50);
/// How long the rest of a sequence may take, over a bad connection.
const SEQUENCE_PATIENCE: Duration = Duration::from_millis(500);
/// With this many bytes queued, further input is better left in the terminal.
const FULL: usize = 256 * 1024;

/// Its driver must deliver the events before it writes the outgoing bytes.
#[derive(Debug, Default)]
pub(crate) struct Gate {
    decoder: Decoder,
    routes: Routes,
}

#[derive(Debug, Default)]
struct Routes {
    attached: bool,
    holding: bool,
    /// The two keys after which the others wait.
    chord: Option<[Key; 2]>,
    /// The last key that the child got was the first of those.
    chord_has_begun: bool,
    is_after_chord: bool,
    /// Keys also wait after an Enter or Esc.
    awaits_answer: bool,
    /// The unfinished piece's ESC has gone ahead to the child.
    escape_sent: bool,
    /// The unfinished piece began before this child did.
    stale: bool,
    waiting_keys: Vec<Key>,
    waiting_bytes: Vec<u8>,
    /// How many of those bytes each of those keys has.
    waiting_lengths: Vec<usize>,
    keys_reported: u64,
    events: Vec<Event>,
    outgoing: VecDeque<u8>,
}

impl Gate {
    /// Takes input from the terminal.
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        let Self { decoder, routes } = self;
        decoder.feed(bytes, &mut |meaning, bytes| routes.route(meaning, bytes));
        if decoder.is_at_escape() && routes.is_open() && !routes.escape_sent {
            routes.outgoing.push_back(0x1b);
            routes.escape_sent = true;
        }
    }

    /// The silence after which the driver should call [`Self::give_up`], if anything is unfinished.
    pub(crate) fn patience(&self) -> Option<Duration> {
        let at_escape = self.decoder.is_at_escape();
        let patience = if at_escape { ESCAPE_PATIENCE } else { SEQUENCE_PATIENCE };
        self.decoder.is_midway().then_some(patience)
    }

    /// Takes an unfinished sequence for a key.
    pub(crate) fn give_up(&mut self) {
        self.decoder.give_up(&mut |meaning, bytes| self.routes.route(meaning, bytes));
    }

    pub(crate) fn hold(&mut self) -> u64 {
        self.account_for_escape();
        self.routes.holding = true;
        self.routes.keys_reported
    }

    pub(crate) fn release(&mut self) {
        self.routes.holding = false;
        self.routes.forward_waiting();
    }

    pub(crate) fn wait_after(&mut self, chord: Option<[Key; 2]>) {
        self.routes.chord = chord;
    }

    pub(crate) fn go_on_after_chord(&mut self, until_answer: bool) {
        self.routes.awaits_answer = until_answer;
        self.routes.is_after_chord = false;
        self.routes.forward_waiting();
    }

    pub(crate) fn held(&self) -> &[Key] {
        &self.routes.waiting_keys
    }

    pub(crate) fn take_held(&mut self) -> Vec<Key> {
        self.routes.waiting_bytes.clear();
        self.routes.waiting_lengths.clear();
        mem::take(&mut self.routes.waiting_keys)
    }

    /// A child has started.
    pub(crate) fn attach(&mut self) {
        self.routes.attached = true;
        self.routes.stale = self.decoder.is_midway();
        self.routes.forward_waiting();
    }

    /// The child has exited. What was already bound for it goes with it.
    pub(crate) fn detach(&mut self) {
        self.account_for_escape();
        self.routes.attached = false;
        self.routes.outgoing.clear();
        self.routes.chord = None;
        self.routes.chord_has_begun = false;
        self.routes.awaits_answer = false;
        self.routes.is_after_chord = false;
    }

    /// The bytes that the next child will get at once.
    pub(crate) fn due_on_attach(&self) -> &[u8] {
        if self.routes.holding { &[] } else { &self.routes.waiting_bytes }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.routes.outgoing.len() + self.routes.waiting_bytes.len() >= FULL
    }

    /// The events that the owner has yet to get.
    pub(crate) fn events(&mut self) -> &mut Vec<Event> {
        &mut self.routes.events
    }

    /// The bytes that the child has yet to get.
    pub(crate) fn outgoing(&mut self) -> &mut VecDeque<u8> {
        &mut self.routes.outgoing
    }

    /// Reports an ESC that the child already has, so that the count of keys covers it.
    fn account_for_escape(&mut self) {
        if self.routes.escape_sent {
            self.give_up();
        }
    }
}

impl Routes {
    fn is_open(&self) -> bool {
        self.attached && !self.holding && !self.is_after_chord
    }

    fn route(&mut self, meaning: Meaning, bytes: &[u8]) {
        let unsent = &bytes[usize::from(mem::take(&mut self.escape_sent))..];
        let stale = mem::take(&mut self.stale);
        match meaning {
            Meaning::Report if self.attached && !stale => self.outgoing.extend(unsent),
            Meaning::Report => {}
            Meaning::Key(key) => {
                self.waiting_keys.push(key);
                self.waiting_bytes.extend(unsent);
                self.waiting_lengths.push(unsent.len());
                if self.holding {
                    self.events.push(Event::KeyHeld);
                }
                self.forward_waiting();
            }
        }
    }

    fn forward_waiting(&mut self) {
        if !self.is_open() {
            return;
        }
        let stop = self.next_stop();
        let count = stop.as_ref().map_or(self.waiting_keys.len(), |(count, _)| *count);
        let length: usize = self.waiting_lengths.drain(..count).sum();
        self.keys_reported += count as u64;
        self.events.extend(self.waiting_keys.drain(..count).map(Event::Key));
        self.outgoing.extend(self.waiting_bytes.drain(..length));
        self.is_after_chord = stop.is_some();
        self.events.extend(stop.map(|(_, event)| event));
    }

    /// How many of the waiting keys may go before the rest have to wait, and why they do.
    fn next_stop(&mut self) -> Option<(usize, Event)> {
        for (index, key) in self.waiting_keys.iter().enumerate() {
            if let Some([first, second]) = &self.chord
                && mem::replace(&mut self.chord_has_begun, key == first)
                && key == second
            {
                return Some((index + 1, Event::Chord));
            }
            if self.awaits_answer && matches!(key, Key::Enter | Key::Escape) {
                return Some((index + 1, Event::Answered));
            }
        }
        None
    }
}
