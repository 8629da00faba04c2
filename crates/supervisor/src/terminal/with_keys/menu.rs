//! Keeping what the user types out of Claude's limit menu, where there is no mod to keep it shut.
//!
//! The menu opens by itself, over a draft too, and takes any digit for a choice, one of which is
//! paid. So keys are held from the failure on. Those that are meant for the menu pass. For text, the
//! menu is first closed with Esc, which chooses nothing.

use std::time::Duration;

use switch_terminal::Key;

/// The menu opens or closes within this time, if it does.
const MENU_TIMEOUT: Duration = Duration::from_secs(3);

/// Nothing announces that it has.
const LOOK_INTERVAL: Duration = Duration::from_millis(30);

/// The menu ignores keys for a moment after it has opened.
const DEAF_FOR: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LimitMenu(State);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Closed,
    /// A turn failed at this time, perhaps at a limit.
    Expected(Duration),
    /// It opened at this time.
    Opening(Duration),
    Open,
    /// Esc was sent at this time.
    Closing(Duration),
}

/// What to do about the keys that are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Advice {
    Nothing,
    /// Pass them on, and hold the next.
    Pass,
    SendEscape,
}

impl LimitMenu {
    pub(super) fn expect(&mut self, now: Duration) {
        self.0 = State::Expected(now);
    }

    /// The failure was not one that opens the menu.
    pub(super) fn expect_none(&mut self) {
        if matches!(self.0, State::Expected(_)) {
            self.0 = State::Closed;
        }
    }

    pub(super) fn holds_keys(self) -> bool {
        self.0 != State::Closed
    }

    pub(super) fn wake_at(self, now: Duration) -> Option<Duration> {
        (!matches!(self.0, State::Closed | State::Open)).then_some(now + LOOK_INTERVAL)
    }

    /// Looks at Claude, which may be `asking`, and at the keys that are `held`. The user was
    /// `mid_line` if text had gone to the box before them.
    pub(super) fn look(
        &mut self,
        asking: bool,
        held: &[Key],
        mid_line: bool,
        now: Duration,
    ) -> Advice {
        let is_text = |key: &Key| match key {
            Key::Char(c) => mid_line || !c.is_ascii_digit(),
            Key::Enter | Key::Backspace => mid_line,
            key => matches!(key, Key::Paste(_)),
        };
        let (state, advice) = match (self.0, held.first()) {
            (State::Expected(_), _) if asking => (State::Opening(now), Advice::Nothing),
            (State::Expected(since) | State::Closing(since), _) if now >= since + MENU_TIMEOUT => {
                (State::Closed, Advice::Nothing)
            }
            (State::Opening(since), _) if now >= since + DEAF_FOR => {
                self.0 = State::Open;
                return self.look(asking, held, mid_line, now);
            }
            (State::Open | State::Closing(_), _) if !asking => (State::Closed, Advice::Nothing),
            (State::Open, Some(key)) if is_text(key) => (State::Closing(now), Advice::SendEscape),
            (State::Open, Some(_)) if held.iter().all(|key| matches!(key, Key::Up | Key::Down)) => {
                (State::Open, Advice::Pass)
            }
            // The user has answered or closed it.
            (State::Open, Some(_)) => (State::Closed, Advice::Nothing),
            (state, _) => (state, Advice::Nothing),
        };
        self.0 = state;
        advice
    }
}
