//! The picker's chord. Claude drops one whose keys it reads at once, and gives the picker the
//! keyboard only a moment later. So what is typed next waits, or it would be sent as a prompt.
//! What follows the picker's Enter waits too, or the closing picker would swallow it.

use std::time::Duration;

use switch_claude::claude_mod::{KeyMatcher, Order, WantedKey};
use switch_machine::Activity;
use switch_protocol::words;
use switch_terminal::Key;

use super::effects::Effect;
use super::{Services, TerminalHost};
use crate::host::Host;

/// How long keys wait for the picker. None opens while Claude shows its editor, for one.
const PICKER_TIMEOUT: Duration = Duration::from_secs(2);

/// How long they wait for the checks before the move that was picked.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// What has become of the last chord.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Chord {
    #[default]
    Settled,
    /// Keys wait for the picker, until this time at most.
    AwaitsPicker(Duration),
    /// Keys wait for the picker to close after its answer, until this time at most.
    AwaitsClosing(Duration),
    /// Keys go to Claude again. The picker may still open, until there has been one.
    Overdue,
}

impl Chord {
    pub(super) fn wake_at(self) -> Option<Duration> {
        match self {
            Self::AwaitsPicker(until) | Self::AwaitsClosing(until) => Some(until),
            Self::Settled | Self::Overdue => None,
        }
    }

    /// Claude has been given keys, so the chord was meant for whatever took those.
    pub(super) fn on_keys(&mut self) {
        if *self == Self::Overdue {
            *self = Self::Settled;
        }
    }
}

impl TerminalHost {
    pub(super) fn watch_for_chord(&self, picker_key: &KeyMatcher) {
        let keys = picker_key.chord().map(|[first, second]| [Key::Ctrl(first), Key::Char(second)]);
        self.terminal.wait_after(keys);
    }

    pub(super) fn on_chord(&mut self, services: &mut Services) {
        if self.claude.route.with_mod().is_none() {
            return self.settle_chord(false);
        }
        self.claude.chord = Chord::AwaitsPicker(services.now() + PICKER_TIMEOUT);
        self.route(services, |route, step| {
            route.with_mod_mut().map(|it| it.order(Order::OpenPicker, step))
        });
    }

    pub(super) fn on_picker_answered(&mut self, services: &Services) {
        self.claude.chord = Chord::AwaitsClosing(services.now() + ANSWER_TIMEOUT);
    }

    pub(super) fn note_picker(&mut self, has_keys: bool, services: &mut Services) {
        self.claude.is_picking = has_keys;
        self.settle_chord(has_keys);
        self.report_changes(services);
    }

    fn settle_chord(&mut self, picker_has_keys: bool) {
        self.claude.chord = Chord::Settled;
        self.terminal.go_on_after_chord(picker_has_keys);
    }

    pub(super) fn update_chord(&mut self, services: &Services) {
        match self.claude.chord {
            Chord::AwaitsPicker(until) if services.now() >= until => self.give_up_picker(services),
            Chord::AwaitsClosing(until) if services.now() >= until => self.settle_chord(false),
            _ => {}
        }
    }

    fn give_up_picker(&mut self, services: &Services) {
        // No picker opens under a dialog, and keys that were meant for one must not answer it.
        if self.activity() == Activity::Asking && !self.keyboard.is_held {
            self.terminal.take_held_keys();
            self.terminal.notify(&format!("switchctl: {}", words::NO_PICKER_UNDER_DIALOG));
            services.log(words::NO_PICKER_UNDER_DIALOG);
        }
        self.claude.chord = Chord::Overdue;
        self.terminal.go_on_after_chord(false);
    }

    /// No key of ours may reach a dialog, or a Claude that is being ended or restored.
    pub(super) fn press_for_mod(&mut self, key: WantedKey, services: &mut Services) {
        let is_stale = key == WantedKey::OpenPicker && self.claude.chord == Chord::Settled;
        if !is_stale && self.activity() != Activity::Asking && !self.keyboard.is_held {
            self.apply(Effect::Type(key.bytes().to_owned()), services);
        }
    }
}
