//! The terminal host: Claude on the user's terminal, heard through its hooks, its mod and its keys.
//!
//! [`TerminalHost`] does the I/O. What a message of the mod's or a key means is for the
//! [`Route`], which owns its state, does no I/O and returns effects.

mod carried;
mod chord;
mod claude;
mod conversation;
mod delivery;
mod effects;
mod hooks;
mod input;
mod kept;
mod keyboard;
mod leaving;
mod linked;
mod note;
mod picker;
mod preflight;
mod route;
mod servers;
mod showing;
mod starting;
#[cfg(test)]
mod tests;
mod with_keys;
mod with_mod;

use std::time::Duration;

use switch_claude::claude_mod::{FromMod, ToMod};
use switch_claude::{Version, process};
use switch_machine::{
    Abilities, Activity, Cause, Command, Inability, Move, Notice, Observation, Obstacle, RequestId,
    Resume, Start,
};
use switch_protocol::{LauncherRecord, Link, Origin, Request, words};
use switch_terminal::{Hosting, Terminal};
use switch_types::vars;
use switch_usage::Resend;

use self::carried::Carried;
use self::claude::{Life, Supervised};
use self::effects::{Effect, Step};
use self::kept::KeptCommands;
use self::keyboard::Keyboard;
use self::route::Route;
use self::starting::Between;
pub(crate) use self::starting::Opening;
use crate::Error;
use crate::host::Host;
use crate::jobs::leaving::Leaving;

type Services = crate::host::Services<Event>;

pub(crate) enum Event {
    Terminal(switch_terminal::Event),
    /// There are keys to take, or a kept command has news.
    Wake,
    /// The sign-in that is running has asked for its code. The question is shown once this is dropped.
    SignInAsks(std::sync::mpsc::Sender<()>),
}

pub(crate) struct TerminalHost {
    terminal: Terminal,
    keyboard: Keyboard,
    claude: Supervised,
    carried: Carried,
    kept: KeptCommands,
    between: Between,
    /// The `tmux` pane that the launcher runs in.
    pane: Option<String>,
}

impl Host for TerminalHost {
    type Event = Event;

    fn on_event(&mut self, event: Event, services: &mut Services) {
        use switch_terminal::Event::{Answered, Chord, Closed, Exited, KeyHeld};
        match event {
            Event::Terminal(KeyHeld) => self.on_key_held(services),
            Event::Terminal(Answered) => self.on_picker_answered(services),
            Event::Terminal(Chord) => self.on_chord(services),
            Event::Terminal(Closed(_)) => services.observe(Observation::Closed),
            Event::Terminal(Exited(exit)) => self.on_exit(exit, services),
            Event::SignInAsks(_unshown) => self.give_keys_to_sign_in(services),
            Event::Terminal(_) | Event::Wake => {}
        }
    }

    fn objection(&mut self, origin: Origin, request: &Request) -> Option<&'static str> {
        self.claude.objection(origin, request)
    }

    fn on_request(&mut self, id: RequestId, request: Request, services: &mut Services) {
        self.hear(id, request, services);
    }

    fn on_link(&mut self, pid: u32, link: Link, services: &mut Services) {
        self.welcome_mod(pid, link, services);
    }

    fn on_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        self.hear_mod(message, services);
    }

    fn before_message(&mut self, services: &mut Services) {
        // Claude had these keys before whatever it is about to tell us of.
        self.take_keys(services);
    }

    fn catch_up(&mut self, services: &mut Services) {
        self.claude.look(&services.context.dir(&services.account));
        self.route(services, Route::on_time);
        self.update_kept_commands(services);
        self.update_input(services);
        self.update_chord(services);
        self.retitle(services);
        self.update_statusline(services);
    }

    fn wake_at(&self, now: Duration) -> Option<Duration> {
        let times =
            [self.claude.route.wake_at(now), self.claude.chord.wake_at(), self.between.wake_at()];
        times.into_iter().flatten().min()
    }

    fn carry_out(&mut self, command: Command, services: &mut Services) {
        if let Command::Restore(_) = command {
            self.between.returned_draft =
                self.carried.items().draft.as_ref().map(ToString::to_string);
        }
        self.route(services, |route, step| route.obey(&command, step));
        match command {
            Command::Proceed(id) => self.release_hook(id, services),
            Command::Decline(id) => self.decline_prompt(id, services),
            Command::Withhold(id) => self.withhold_hook(id, services),
            Command::EndTurn(id) => {
                self.stop_hook(id, services);
                self.claude.conversation.note_end();
            }
            Command::EndTool(id) => {
                let ended =
                    self.route(services, |route, step| route.with_mod_mut()?.end_tool(id, step));
                self.between.for_the_user.extend(ended.as_deref().map(words::tool_ended));
            }
            Command::StopAgents => self.stop_agents(services),
            Command::HoldInput => {
                self.keyboard.hold_after(self.terminal.hold_keys());
                self.take_keys(services);
            }
            Command::ReleaseInput => self.release_input(services),
            Command::Submit(line) => self.submit(line, services),
            Command::Collect(job) => {
                let has_messages = self.claude.conversation.has_messages();
                self.route(services, |route, step| route.collect(job, has_messages, step));
            }
            Command::Stop(planned) => self.stop(planned, services),
            Command::Kill => {
                if let Some(child) = &self.claude.child {
                    child.kill_tree(process::is_daemon);
                }
            }
            Command::SignIn(planned) => self.sign_in(&planned, services),
            Command::FindLimit { job, shown } => self.find_limit(job, shown, services),
            // The others are the route's alone, or the launcher's.
            _ => {}
        }
    }

    fn start(&mut self, start: Box<Start>, services: &mut Services) {
        self.start_next(start, services);
    }

    fn leaving(&mut self, services: &mut Services) -> Box<dyn Leaving + Send> {
        Box::new(self.describe_leaving(services))
    }

    fn announce(
        &mut self,
        planned: &Move,
        waiting_for: Option<Obstacle>,
        services: &Services,
    ) -> String {
        let with_mod = self.claude.route.with_mod();
        let is_for_the_mod = planned.cause == Cause::SlashCommand && with_mod.is_some();
        let tools = with_mod.map(|it| it.running_tools()).unwrap_or_default();
        let text = match waiting_for {
            // The next Claude says it all in a moment.
            None if is_for_the_mod && planned.sign_in.is_none() => String::new(),
            Some(obstacle) if is_for_the_mod => words::draining(planned, obstacle, &tools),
            _ => words::switching(planned, waiting_for, wants_colour(services) && !is_for_the_mod),
        };
        words::with_warning(text, planned)
    }

    fn show(&mut self, notice: &Notice, line: &str, services: &mut Services) {
        self.show_notice(notice, line, services);
    }

    fn on_result(&mut self, result: &Observation, services: &mut Services) {
        match result {
            // Whoever asks for a move is warned in the answer.
            Observation::Checked { outcome: Ok(planned), .. } if !planned.cause.is_by_hand() => {
                if let Some(text) = words::warning(planned) {
                    services.log(&text);
                    self.route(services, |route, step| route.show(text, step));
                }
            }
            Observation::LimitFound { limit, .. } => {
                if let Some(keys) = self.claude.route.with_keys()
                    && !limit.as_ref().is_some_and(|kind| kind.opens_a_menu())
                {
                    keys.expect_no_menu();
                }
            }
            _ => {}
        }
    }

    fn activity(&self) -> Activity {
        self.claude.activity()
    }

    fn abilities(&self, services: &Services) -> Abilities {
        let mut abilities = self.claude.route.abilities(self.has_pty());
        abilities.keeps_commands =
            self.kept.outcomes(self.claude.conversation.tasks()).are_all_kept();
        let version = self.claude.conversation.report().version.as_deref();
        let is_untested = version.and_then(Version::parse).is_some_and(|it| !it.is_tested());
        if abilities.cannot_submit.is_none() {
            if version.is_none() {
                abilities.cannot_submit = Some(Inability::NotYet);
            } else if is_untested && !services.config.context.allow_untested {
                abilities.cannot_submit = Some(Inability::UntestedVersion);
            }
        }
        abilities
    }

    fn model(&self) -> Option<&str> {
        self.claude.conversation.model()
    }

    fn agents_models(&self) -> Vec<String> {
        self.claude.conversation.agents_models().iter().cloned().collect()
    }

    fn resend(&self) -> Option<Resend> {
        self.claude.conversation.resend()
    }

    fn conversation(&self) -> Option<&Resume> {
        self.claude.conversation.current()
    }

    fn describe(&self, record: &mut LauncherRecord) {
        record.cwd = self.claude.folder().or(record.cwd.take());
        record.pane.clone_from(&self.pane);
        record.claude_pid = self.claude.pid;
        record.conversation = self.conversation().map(|it| it.id.clone());
        record.route = self.claude.route.name(self.claude.expects_mod);
        record.report = self.claude.conversation.report().clone();
    }

    fn finish(
        mut self,
        outcome: Result<i32, Error>,
        services: &mut Services,
        _: impl FnMut(Duration) -> Option<Event>,
    ) -> Result<i32, Error> {
        self.print_what_is_left(services);
        outcome
    }
}

fn wants_colour(services: &Services) -> bool {
    services.context.env.get(vars::NO_COLOR).is_none()
}

impl TerminalHost {
    fn has_pty(&self) -> bool {
        self.terminal.hosting() == Hosting::Pty
    }

    /// Lets the route take a step, and carries out its effects.
    fn route<T>(
        &mut self,
        services: &mut Services,
        act: impl FnOnce(&mut Route, &mut Step<'_>) -> T,
    ) -> T {
        let (now, has_pty) = (services.now(), self.has_pty());
        let (carried, ids) = (&mut self.carried, &mut services.ids);
        let mut step = Step { now, has_pty, carried, ids, effects: Vec::new() };
        let result = act(&mut self.claude.route, &mut step);
        let effects = step.effects;
        // The machine has to know of the box before it hears that Claude has been asked about it.
        self.report_changes(services);
        for effect in effects {
            self.apply(effect, services);
        }
        result
    }

    fn apply(&mut self, effect: Effect, services: &mut Services) {
        match effect {
            Effect::Observe(observation) => services.observe(observation),
            Effect::Send(message) => self.send(message),
            Effect::Type(text) => {
                if let Some(child) = &self.claude.child {
                    child.write(text.as_bytes());
                }
            }
            Effect::PressSubmit => self.press_submit(services),
            Effect::StopHook(id) => self.answer_hook_with_stop(id, services),
            Effect::PassKeys => {
                self.terminal.release_keys();
                self.terminal.hold_keys();
            }
            Effect::Save(text) => self.warn(crate::drafts::save_text(&text, services), services),
            Effect::Warn(text) => self.warn(text, services),
            Effect::ReadQueue { job, mark } => self.read_queue(job, mark, services),
            Effect::Terminate => {
                if let Some(child) = &self.claude.child {
                    // As it exits, the classic renderer may draw everything again over its input box.
                    if matches!(self.claude.life, Life::Leaving(_)) {
                        self.terminal.freeze_output();
                    }
                    child.terminate();
                }
            }
        }
    }

    fn send(&self, message: ToMod) {
        if let Some(link) = &self.claude.link {
            link.send(message);
        }
    }
}
