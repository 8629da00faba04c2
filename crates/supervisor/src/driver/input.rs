//! The user's input: what the machine is told of it, who holds it, and the lines that we submit.

use switch_claude::module::ToMod;
use switch_claude::{Version, screen};
use switch_machine::{Abilities, Activity, Inability, InputAccess, InputBox, Line, Observation};
use switch_protocol::Route;
use switch_terminal::Hosting;

use super::briefs::Delivery;
use super::menu::Advice;
use super::{Driver, jobs};

impl Driver<'_> {
    pub(super) fn has_pty(&self) -> bool {
        self.terminal.hosting() == Hosting::Pty
    }

    pub(super) fn abilities(&self) -> Abilities {
        let input = match self.claude.module.is_linked() {
            true => InputAccess::Read,
            false if self.has_pty() => InputAccess::Watch,
            false => InputAccess::None,
        };
        let version = self.claude.conversation.report().version.as_deref();
        let is_untested = version.and_then(Version::parse).is_some_and(|it| !it.is_tested());
        let cannot_submit = match version {
            _ if input == InputAccess::None => Some(Inability::NoChannel),
            None => Some(Inability::NotYet),
            // Nothing is typed while the mod may yet come.
            _ if self.claude.module.route(self.now()) == Route::Starting => Some(Inability::NotYet),
            _ if is_untested && !self.config.context.allow_untested => {
                Some(Inability::UntestedVersion)
            }
            Some(_) => None,
        };
        let holds_requests = self.claude.module.holds_requests();
        Abilities {
            input,
            cannot_submit,
            holds_requests,
            keeps_commands: self.kept.outcomes(self.claude.conversation.tasks()).are_all_kept(),
        }
    }

    pub(super) fn take_keys(&mut self) {
        if let Some((keys, at)) = self.keyboard.take() {
            self.claude.module.note_pastes(&keys);
            self.claude.typed.extend(keys);
            self.observe(Observation::UserActed { at });
        }
        self.report_input();
        if self.keyboard.confirm_hold() {
            self.observe(Observation::InputHeld);
        }
    }

    /// Tells the machine what the input box holds, if that has changed.
    pub(super) fn report_input(&mut self) {
        let input = self.claude.module.input().unwrap_or(match self.claude.typed.is_empty() {
            true if self.has_pty() => InputBox::Empty,
            _ => InputBox::Unknown,
        });
        // A draft that is on its way back counts as being in the box.
        let is_returning = input == InputBox::Empty && self.carried.has_draft();
        let input = if is_returning { InputBox::Known } else { input };
        if std::mem::replace(&mut self.claude.input, input) != input {
            self.observe(Observation::InputChanged(input));
        }
    }

    pub(super) fn on_key_held(&mut self) {
        self.observe(Observation::UserActed { at: self.now() });
    }

    pub(super) fn hold_input(&mut self) {
        self.keyboard.hold_after(self.terminal.hold_keys());
        self.take_keys();
    }

    pub(super) fn release_input(&mut self) {
        self.keyboard.end_hold();
        self.update_hold();
    }

    /// Does what is due about the limit menu and about what was carried here.
    pub(super) fn tend_input(&mut self) {
        if self.claude.menu.holds_keys() {
            let (asking, now) = (self.claude.activity() == Activity::Asking, self.now());
            let (held, mid_line) = (self.terminal.held_keys(), self.claude.typed.has_text());
            match self.claude.menu.look(asking, &held, mid_line, now) {
                _ if self.keyboard.is_held_by_machine() => {}
                Advice::Nothing => {}
                Advice::SendEscape => self.type_bytes("\x1b"),
                Advice::Pass => {
                    self.terminal.release_keys();
                    self.terminal.hold_keys();
                }
            }
        }
        self.unpack();
        self.report_input();
        self.update_hold();
    }

    pub(super) fn update_hold(&mut self) {
        let is_wanted = self.keyboard.is_held_by_machine()
            || self.claude.menu.holds_keys()
            || self.is_unpacking();
        match (std::mem::replace(&mut self.keyboard.is_held, is_wanted), is_wanted) {
            (false, true) => drop(self.terminal.hold_keys()),
            (true, false) => self.terminal.release_keys(),
            _ => {}
        }
    }

    pub(super) fn type_bytes(&self, bytes: &str) {
        self.claude.child.iter().for_each(|child| child.write(bytes.as_bytes()));
    }

    pub(super) fn submit(&mut self, line: Line) {
        let is_linked = self.claude.module.is_linked();
        let (text, is_prompt) = match line {
            Line::BriefRequest(text) | Line::CarryOn(text) => (text, true),
            Line::Clear(brief) => {
                self.claude.delivery = Some(Delivery::new(&brief));
                (screen::CLEAR.to_owned(), false)
            }
            Line::Colour(colour) => {
                let line = format!("{} {colour}", screen::COLOR);
                let transcript = self.claude.conversation.current().map(|it| it.transcript.clone());
                match is_linked {
                    true => self.claude.module.await_command(),
                    false => self.job(move |_| jobs::await_colour(&transcript?, &colour)),
                }
                (line, false)
            }
        };
        let words = text.split(|c: char| c.is_control() || c.is_whitespace());
        let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if is_linked {
            self.log(&format!("sent: {text}"));
            self.claude.module.send(ToMod::entering(&text));
        } else {
            self.log(&format!("typed: {text}"));
            self.type_bytes(&format!("{}\r", screen::paste(&text)));
        }
        self.claude.submitted = is_prompt.then_some(text);
    }
}
