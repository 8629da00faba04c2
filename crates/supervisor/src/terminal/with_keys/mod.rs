//! The route without the mod, on a PTY: any key since the last confirmed prompt may be a draft.

mod menu;
mod typed;

use std::time::Duration;

use switch_claude::screen;
use switch_machine::{InputBox, Source};
use switch_terminal::Key;

use self::menu::{Advice, LimitMenu};
use self::typed::Typed;
pub(super) use self::typed::{as_by_default, transcribe};
use super::effects::{Effect, Step};

#[derive(Debug, Default)]
pub(super) struct WithKeys {
    typed: Typed,
    menu: LimitMenu,
}

impl WithKeys {
    pub(super) fn input(&self) -> InputBox {
        if self.typed.is_empty() { InputBox::Empty } else { InputBox::Unknown }
    }

    pub(super) fn on_keys(&mut self, keys: Vec<Key>) {
        self.typed.extend(keys);
    }

    /// Who submitted the prompt whose hook is running. The conversation's first may be an argument.
    pub(super) fn take_source(&mut self, is_first: bool) -> Source {
        if !self.typed.has(&Key::Enter) && !is_first {
            return Source::Schedule;
        }
        self.typed.confirm();
        Source::User
    }

    /// Claude has taken a line of the user's that is no prompt, such as `/clear`.
    pub(super) fn on_command(&mut self) {
        self.typed.confirm();
    }

    /// The box may hold text that was not typed since, such as a prompt that was blocked.
    pub(super) fn suspect_draft(&mut self) {
        self.typed.note_returned();
    }

    /// Whether a key may have changed the permission mode, of which no hook tells.
    pub(super) fn may_have_changed_mode(&self, has_messages: bool) -> bool {
        self.typed.has(&Key::BackTab) || (has_messages && self.typed.has(&Key::Enter))
    }

    /// A turn has failed in a way that may open Claude's limit menu.
    pub(super) fn expect_menu(&mut self, now: Duration) {
        self.menu.expect(now);
    }

    pub(super) fn expect_no_menu(&mut self) {
        self.menu.expect_none();
    }

    pub(super) fn holds_keys(&self) -> bool {
        self.menu.holds_keys()
    }

    pub(super) fn wake_at(&self, now: Duration) -> Option<Duration> {
        self.menu.wake_at(now)
    }

    /// Decides about the keys that are `held` for the limit menu, which is open if Claude `is_asking`.
    pub(super) fn watch_menu(&mut self, is_asking: bool, held: &[Key], step: &mut Step<'_>) {
        match self.menu.look(is_asking, held, self.typed.has_text(), step.now) {
            Advice::Nothing => {}
            Advice::SendEscape => step.push(Effect::Type(screen::ESCAPE_KEY.to_string())),
            Advice::Pass => step.push(Effect::PassKeys),
        }
    }

    pub(super) fn submit(line: &str, step: &mut Step<'_>) {
        step.push(Effect::Type(screen::paste(line)));
        step.push(Effect::PressSubmit);
    }

    /// Claude has exited, and taken with it the keys that it was sent.
    pub(super) fn depart(self, step: &mut Step<'_>) {
        if let Some(text) = self.typed.transcribe().filter(|text| !text.trim().is_empty()) {
            step.push(Effect::Save(text));
        }
    }
}
