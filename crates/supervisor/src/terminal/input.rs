//! The user's input: what the machine is told of it, who holds it, and the lines that we submit.

use switch_claude::keybindings::Keybindings;
use switch_claude::screen;
use switch_claude::skills::Turn;
use switch_machine::{Activity, InputBox, Line, Observation, Resume, Source};
use switch_protocol::words;
use switch_terminal::Key;

use super::delivery::Delivery;
use super::effects::Effect;
use super::{Services, TerminalHost, keyboard, with_keys};
use crate::host::Host;

/// Claude follows changes to them while it runs.
fn keybindings(services: &Services) -> Keybindings {
    Keybindings::of(&services.context.dir(&services.account))
}

impl TerminalHost {
    pub(super) fn press_submit(&mut self, services: &mut Services) {
        if let Some(key) = keybindings(services).submit_key() {
            self.apply(Effect::Type(key), services);
        }
    }

    pub(super) fn take_keys(&mut self, services: &mut Services) {
        if let Some((mut keys, at)) = self.keyboard.take() {
            // Without the mod the key cannot be kept from Claude, so it stops the turn as well.
            let can_cancel = services.outlook.status.switch_can_be_cancelled;
            if can_cancel && self.claude.route.lacks_mod() && keys.contains(&Key::Escape) {
                services.observe(Observation::Cancelled);
            }
            if self.claude.route.with_keys().is_some() {
                let bindings = keybindings(services);
                keys = keys.into_iter().map(|it| with_keys::as_by_default(it, &bindings)).collect();
            }
            self.claude.route.on_keys(keys);
            self.claude.chord.on_keys();
            services.observe(Observation::UserActed { at });
        }
        self.report_changes(services);
        if self.keyboard.confirm_hold() {
            services.observe(Observation::InputHeld);
        }
    }

    pub(super) fn on_key_held(&mut self, services: &mut Services) {
        services.observe(Observation::UserActed { at: services.now() });
        if self.terminal.held_keys().iter().any(keyboard::stops_a_turn) {
            services.observe(Observation::StopPressed);
        }
    }

    /// Tells the machine what the input box holds and which tasks run, if that has changed.
    pub(super) fn report_changes(&mut self, services: &mut Services) {
        let mut input = self.claude.route.input(self.has_pty());
        // A draft that is on its way back counts as being in the box.
        if input == InputBox::Empty && self.carried.items().draft.is_some() {
            input = InputBox::Known;
        }
        // No move carries an open picker, and the name that is being typed would go to the model.
        if self.claude.is_picking {
            input = InputBox::Unknown;
        }
        let tasks = self.claude.tasks();
        let (old_input, old_tasks) = std::mem::replace(&mut self.claude.reported, (input, tasks));
        if input != old_input {
            services.observe(Observation::InputChanged(input));
        }
        if tasks != old_tasks {
            services.observe(Observation::TasksChanged(tasks));
        }
    }

    /// Does what is due about the keys: Claude's limit menu, a sign-in, and what Esc means.
    pub(super) fn update_input(&mut self, services: &mut Services) {
        if self.claude.route.holds_keys() && !self.keyboard.is_held_by_machine() {
            let (is_asking, held) =
                (self.activity() == Activity::Asking, self.terminal.held_keys());
            self.route(services, |route, step| {
                route.with_keys().map(|keys| keys.watch_menu(is_asking, &held, step))
            });
        }
        self.watch_sign_in(services);
        let can_cancel = services.outlook.status.switch_can_be_cancelled;
        self.route(services, |route, step| {
            route.with_mod_mut().map(|with_mod| with_mod.take_escape(can_cancel, step))
        });
        self.update_hold();
    }

    pub(super) fn release_input(&mut self, services: &mut Services) {
        // A key that was meant for the move is about to reach a draft that the user has not seen.
        if let Some(draft) = self.between.returned_draft.take()
            && self.terminal.held_keys().iter().any(keyboard::may_erase)
        {
            self.apply(Effect::Save(draft), services);
        }
        self.keyboard.end_hold();
        self.update_hold();
    }

    pub(super) fn update_hold(&mut self) {
        let is_wanted = self.keyboard.is_held_by_machine()
            || self.claude.route.holds_keys()
            || self.between.holds_keys();
        match (std::mem::replace(&mut self.keyboard.is_held, is_wanted), is_wanted) {
            (false, true) => drop(self.terminal.hold_keys()),
            (true, false) => self.terminal.release_keys(),
            _ => {}
        }
    }

    pub(super) fn submit(&mut self, line: Line, services: &mut Services) {
        // A prompt begins a new turn, in which a command's restrictions no longer hold.
        if let (Line::CarryOn(_), Some(resume)) = (&line, self.conversation())
            && let Some(lost) = Turn::last_in(&resume.transcript).ok().and_then(|it| it.describe())
        {
            services.observe(Observation::PromptBlocked { source: Source::Submitted });
            return self.warn(words::turn_not_carried_on(&lost), services);
        }
        let (command, colour) = match line {
            Line::BriefRequest(text) | Line::CarryOn(text) => {
                let words = text.split(|c: char| c.is_control() || c.is_whitespace());
                let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
                let how = self.route(services, |route, step| route.submit(text.clone(), step));
                services.log(&format!("{how}: {text}"));
                self.claude.submitted = Some(text);
                return;
            }
            Line::Clear(brief) => {
                self.claude.delivery = Some(Delivery::new(&brief));
                (screen::clear_command(), None)
            }
            Line::Colour(colour) => (screen::colour_command(&colour), Some(colour)),
        };
        let is_awaited = colour.is_some();
        let how = self.route(services, |route, step| route.run(command.clone(), is_awaited, step));
        services.log(&format!("{how}: {command}"));
        self.claude.submitted = None;
        // Without the mod, only the transcript tells that the colour has been set.
        if let (Some(colour), Some(Resume { transcript, .. })) =
            (colour, self.conversation().cloned())
            && self.claude.route.lacks_mod()
        {
            services.job(move |_| crate::jobs::brief::await_colour(&transcript, &colour));
        }
    }
}
