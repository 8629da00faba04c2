//! The picker's chord. Claude drops one whose keys it reads at once, and gives the picker the
//! keyboard only a moment later. So what is typed next waits, or it would be sent as a prompt.

use std::time::Duration;

use switch_claude::claude_mod::{KeyMatcher, Order, WantedKey};
use switch_machine::Activity;
use switch_terminal::Key;

use super::effects::Effect;
use super::{Services, TerminalHost};
use crate::host::Host;

/// How long keys wait for the picker. None opens while Claude shows its editor, for one.
const PICKER_TIMEOUT: Duration = Duration::from_secs(2);

/// What has become of the last chord.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Chord {
    #[default]
    Settled,
    /// Keys wait for the picker, until this time at most.
    KeysWait(Duration),
    /// Keys go to Claude again. The picker may still open, until there has been one.
    Overdue,
}

impl Chord {
    pub(super) fn wake_at(self) -> Option<Duration> {
        match self {
            Self::KeysWait(until) => Some(until),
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
        if self.claude.route.with_mod().is_none() || self.activity() == Activity::Asking {
            return self.settle_chord();
        }
        self.claude.chord = Chord::KeysWait(services.now() + PICKER_TIMEOUT);
        self.route(services, |route, step| {
            route.with_mod_mut().map(|it| it.order(Order::OpenPicker, step))
        });
    }

    pub(super) fn settle_chord(&mut self) {
        self.claude.chord = Chord::Settled;
        self.terminal.go_on_after_chord();
    }

    pub(super) fn update_chord(&mut self, services: &Services) {
        if self.claude.chord.wake_at().is_some_and(|until| services.now() >= until) {
            self.claude.chord = Chord::Overdue;
            self.terminal.go_on_after_chord();
        }
    }

    /// No key of ours may reach a dialog, or a Claude that is being ended or restored.
    pub(super) fn press_for_mod(&mut self, key: WantedKey, services: &mut Services) {
        let is_stale = key == WantedKey::OpenPicker && self.claude.chord == Chord::Settled;
        if !is_stale && self.activity() != Activity::Asking && !self.keyboard.is_held {
            self.apply(Effect::Type(key.bytes().to_owned()), services);
        }
    }
}
