//! The terminal host: Claude on the user's terminal, heard through its hooks, its mod and its keys.
//!
//! The I/O is here and in the three files that continue this one: `hooks`, `starting` and
//! `leaving`. What a message or a key means is for the [`Route`](route::Route), which does none.

mod carried;
mod claude;
mod conversation;
mod delivery;
mod effects;
mod hooks;
mod kept;
mod keyboard;
mod leaving;
mod note;
mod picker;
mod preflight;
mod route;
mod starting;
#[cfg(test)]
mod tests;
mod with_keys;
mod with_mod;

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::claude_mod::{self, Answer, FromMod, KeyMatcher, Question, Sender, ToMod};
use switch_claude::skills::Turn;
use switch_claude::{Version, process, screen};
use switch_machine::{
    Abilities, Activity, AutoStatus, Cause, Command, Inability, InputBox, JobId, Line, Move,
    Notice, Observation, Obstacle, RequestId, Resume, Source, Start,
};
use switch_protocol::{LauncherRecord, Link, Origin, Request, words};
use switch_terminal::{Hosting, Key, Terminal};
use switch_types::vars;
use switch_usage::Resend;

use self::carried::Carried;
use self::claude::Supervised;
use self::delivery::Delivery;
use self::effects::{Effect, Step};
use self::kept::KeptCommands;
use self::keyboard::Keyboard;
use self::route::Route;
use self::starting::Between;
pub(crate) use self::starting::Opening;
use crate::Error;
use crate::host::Host;
use crate::jobs::limit::{self, Failure};
use crate::jobs::preflight::Leaving;

type Services = crate::host::Services<Event>;

pub(crate) enum Event {
    Terminal(switch_terminal::Event),
    /// There are keys to take, or a kept command has news.
    Wake,
    /// The sign-in that is running has asked for its code.
    SignInAsks,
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
        use switch_terminal::Event::{Closed, Exited, KeyHeld};
        match event {
            Event::Terminal(KeyHeld) => self.on_key_held(services),
            Event::Terminal(Closed(_)) => services.observe(Observation::Closed),
            Event::Terminal(Exited(exit)) => self.on_exit(exit, services),
            Event::SignInAsks => self.give_keys_to_sign_in(services),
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
        let Services { context, config, account, .. } = &*services;
        if context.may_keep_commands(account)
            && let Err(cause) = self.kept.enable(|| context.create_jobs())
        {
            services.log(&format!("background commands cannot be kept: {cause}"));
        }
        let picker_key = KeyMatcher::new(&config.launcher.picker_key);
        link.send(ToMod::Welcome { pid, picker_key, commands: self.kept.welcome() });
        self.claude.link = Some(link);
        self.route(services, Route::on_link);
    }

    fn on_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        match &message {
            None => self.claude.link = None,
            Some(FromMod::Ask { id, question: Question::Accounts }) => {
                let rows = picker::rows(&services.context, &services.account, self.model());
                return self.send(ToMod::Answer { id: *id, answer: Answer::Rows { rows } });
            }
            Some(FromMod::Ask { id, question: Question::Pick { name } }) => {
                return self.answer_pick(*id, name.clone(), services);
            }
            Some(FromMod::Ask { id, question }) => {
                if let Some(reason) = self.why_not_send(question, services) {
                    self.send(ToMod::Answer { id: *id, answer: Answer::Skip });
                    return self.route(services, |route, step| route.show(reason, step));
                }
                self.note_question(question, services);
            }
            Some(FromMod::Interrupted) => self.claude.conversation.note_end(),
            Some(FromMod::StopCommand { task }) => self.kept.stop(task),
            Some(FromMod::Done { id, .. } | FromMod::Failed { id, .. }) => self.kept.on_answer(*id),
            Some(_) => {}
        }
        self.route(services, |route, step| route.on_mod(message, step));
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
        self.retitle(services);
    }

    fn wake_at(&self, now: Duration) -> Option<Duration> {
        self.claude.route.wake_at(now).into_iter().chain(self.between.wake_at()).min()
    }

    fn carry_out(&mut self, command: Command, services: &mut Services) {
        match command {
            Command::Proceed(id) => {
                self.release_hook(id, services);
                self.route(services, |route, step| route.answer(id, Answer::Proceed, step));
            }
            Command::Retry(id) => {
                self.route(services, |route, step| route.answer(id, Answer::Retry, step));
            }
            Command::EndTurn(id) => {
                self.stop_hook(id, services);
                self.claude.conversation.note_end();
                self.route(services, |route, step| route.answer(id, Answer::Skip, step));
            }
            Command::Defer(id) | Command::Withhold(id) => {
                self.route(services, |route, step| route.answer(id, Answer::Skip, step));
            }
            Command::EndTool(id) => {
                let ended =
                    self.route(services, |route, step| route.with_mod_mut()?.end_tool(id, step));
                self.between.for_the_user.extend(ended.as_deref().map(words::tool_ended));
            }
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
            Command::Restore(job) => {
                self.between.returned_draft =
                    self.carried.items().draft.as_ref().map(ToString::to_string);
                self.route(services, |route, step| route.restore(job, step));
            }
            Command::GiveUpRestoring => self.route(services, Route::give_up_restoring),
            Command::ResumeDeferred => self.route(services, Route::resume_deferred),
            Command::Stop(planned) => self.stop(planned, services),
            Command::Kill => {
                if let Some(child) = &self.claude.child {
                    child.kill_tree(process::is_daemon);
                }
            }
            Command::SignIn(planned) => self.sign_in(&planned, services),
            Command::FindLimit { job, shown } => self.find_limit(job, shown, services),
            // The others are the launcher's own.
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
        if words::is_alert(notice) {
            self.terminal.notify(&format!("switchctl: {line}"));
        }
        let can_cancel = services.outlook.status.switch_can_be_cancelled;
        self.route(services, |route, step| {
            let Some(with_mod) = route.with_mod_mut() else { return };
            match notice {
                Notice::SwitchWaiting { obstacle: Obstacle::Draft, .. }
                | Notice::HandoffWaiting { obstacle: Obstacle::Draft } => with_mod.read(step),
                _ => {}
            }
            // A held request shows only Claude's spinner, and no statusline is drawn meanwhile.
            match notice {
                Notice::SwitchWaiting {
                    obstacle: it @ (Obstacle::Tool | Obstacle::ShellLine),
                    ..
                } => {
                    let tools = with_mod.running_tools();
                    with_mod.show(words::waiting_for_work(*it, &tools, can_cancel), step);
                }
                Notice::Paused { .. }
                | Notice::SwitchCancelled
                | Notice::SwitchWaiting { stuck: true, .. }
                | Notice::SwitchRefused { unattended: true, .. } => {
                    with_mod.show(line.into(), step)
                }
                _ => {}
            }
        });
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
            Effect::PassKeys => {
                self.terminal.release_keys();
                self.terminal.hold_keys();
            }
            Effect::Save(text) => self.warn(leaving::save_text(&text, services), services),
            Effect::Warn(text) => self.warn(text, services),
            Effect::ReadQueue { job, mark } => self.read_queue(job, mark, services),
            Effect::Terminate => {
                if let Some(child) = &self.claude.child {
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

    /// Tells the user now if a Claude is up, and else when the next one is.
    fn warn(&mut self, text: String, services: &mut Services) {
        if !self.claude.is_up() {
            return self.between.for_the_user.push(text);
        }
        services.log(&text);
        services.notify(&text);
        self.terminal.notify(&format!("switchctl: {text}"));
        self.route(services, |route, step| route.show(text, step));
    }

    fn answer_pick(&self, id: u64, name: String, services: &Services) {
        let (link, from) = (self.claude.link.clone(), services.account.id.clone());
        let model = self.model().map(str::to_owned);
        services.job(move |context| {
            let question = picker::question(context, &from, &name, model.as_deref());
            let answer = question.map_or(Answer::Proceed, |text| Answer::Confirm { text });
            link?.send(ToMod::Answer { id, answer });
            None
        });
    }

    /// Passes what would send the conversation, and has run no prompt's hook, through the gate
    /// between pools. Returns why it must not go, if it must not.
    fn why_not_send(&self, question: &Question, services: &Services) -> Option<String> {
        let is_unchecked = match question {
            Question::Request { sender: Sender::Turn, .. } => {
                !self.claude.conversation.is_in_turn()
            }
            Question::Request { sender: Sender::Aside | Sender::Subagent, .. } => true,
            Question::Command { command } => switch_claude::work::sends_conversation(&command.name),
            _ => false,
        };
        if !is_unchecked {
            return None;
        }
        let stop = services.context.stop_for(&services.account, &self.conversation()?.id)?;
        Some(words::not_sent(&switch_types::describe(&stop)))
    }

    /// Takes in what a question of the mod's says of the conversation and its account.
    fn note_question(&mut self, question: &Question, services: &Services) {
        let conversation = &mut self.claude.conversation;
        match question {
            Question::Request { sender: Sender::Turn, model, limits } => {
                // Before a turn's first request they are as old as the last turn.
                let are_news = conversation.is_between_steps();
                conversation.note_model(model.clone());
                conversation.note_request();
                if are_news {
                    self.note_figures(limits, services);
                }
            }
            Question::Request { sender: Sender::Subagent, limits, .. } => {
                self.note_figures(limits, services);
            }
            Question::Refused { headers, .. } => {
                self.claude.failure = Some(Failure::Refused(claude_mod::limit_in(headers)));
            }
            Question::Failed { limits, retrying, .. } => {
                let limits = limits.as_slice().into();
                self.claude.failure = Some(Failure::Unseen { limits, is_doubtful: *retrying });
            }
            _ => {}
        }
    }

    /// The statusline runs only in a pause, so in a busy turn the mod is the first to have figures.
    fn note_figures(&self, limits: &[claude_mod::Window], services: &Services) {
        if let Some(Resume { id, .. }) = self.conversation()
            && !services.outlook.login_is_overridden
        {
            let (state, account) = (&services.context.state, &services.account.id);
            switch_usage::record_figures(state, account, id, limits.into(), Timestamp::now());
        }
    }

    fn find_limit(&self, job: JobId, shown: bool, services: &Services) {
        let (conversation, failure) = (&self.claude.conversation, self.claude.failure.clone());
        let (account, model) = (services.account.id.clone(), self.model().map(str::to_owned));
        let transcript = conversation.current().cloned().unwrap_or_default().transcript;
        let since = conversation.failed_since();
        services.job(move |context| {
            let limit = if shown {
                limit::in_transcript(&context.state, &account, &transcript, since)
            } else {
                failure.and_then(|it| limit::of_failure(context, &account, model.as_deref(), it))
            };
            Some(Observation::LimitFound { job, limit })
        });
    }

    fn take_keys(&mut self, services: &mut Services) {
        if let Some((keys, at)) = self.keyboard.take() {
            // Without the mod the key cannot be kept from Claude, so it stops the turn as well.
            let can_cancel = services.outlook.status.switch_can_be_cancelled;
            if can_cancel && self.claude.route.lacks_mod() && keys.contains(&Key::Escape) {
                services.observe(Observation::Cancelled);
            }
            self.claude.route.on_keys(keys);
            services.observe(Observation::UserActed { at });
        }
        self.report_changes(services);
        if self.keyboard.confirm_hold() {
            services.observe(Observation::InputHeld);
        }
    }

    fn on_key_held(&mut self, services: &mut Services) {
        services.observe(Observation::UserActed { at: services.now() });
        if self.terminal.held_keys().iter().any(keyboard::stops_a_turn) {
            services.observe(Observation::StopPressed);
        }
    }

    /// Tells the machine what the input box holds and which tasks run, if that has changed.
    fn report_changes(&mut self, services: &mut Services) {
        let mut input = self.claude.route.input(self.has_pty());
        // A draft that is on its way back counts as being in the box.
        if input == InputBox::Empty && self.carried.items().draft.is_some() {
            input = InputBox::Known;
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
    fn update_input(&mut self, services: &mut Services) {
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

    fn release_input(&mut self, services: &mut Services) {
        // A key that was meant for the move is about to reach a draft that the user has not seen.
        if let Some(draft) = self.between.returned_draft.take()
            && self.terminal.held_keys().iter().any(keyboard::may_erase)
        {
            self.apply(Effect::Save(draft), services);
        }
        self.keyboard.end_hold();
        self.update_hold();
    }

    fn update_hold(&mut self) {
        let is_wanted = self.keyboard.is_held_by_machine()
            || self.claude.route.holds_keys()
            || self.between.holds_keys();
        match (std::mem::replace(&mut self.keyboard.is_held, is_wanted), is_wanted) {
            (false, true) => drop(self.terminal.hold_keys()),
            (true, false) => self.terminal.release_keys(),
            _ => {}
        }
    }

    fn submit(&mut self, line: Line, services: &mut Services) {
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

    /// Passes on the news of the kept commands, or stops them if this Claude has no mod to hear it.
    fn update_kept_commands(&mut self, services: &mut Services) {
        if !self.claude.is_up() {
            return;
        }
        if self.claude.route.lacks_mod() {
            if let Some(text) = note::ended_tasks(&self.kept.stop_all(), false) {
                self.between.for_the_model.push(text);
                self.warn(words::COMMANDS_NOT_KEPT.to_owned(), services);
            }
        } else if self.claude.route.with_mod().is_some() {
            for order in self.kept.orders() {
                let is_notice = matches!(order, claude_mod::Order::Notify { .. });
                let id = self
                    .route(services, |route, step| Some(route.with_mod_mut()?.order(order, step)));
                if is_notice {
                    self.kept.await_answer(id);
                }
            }
        }
    }

    /// On a PTY this goes in front of Claude's own title. Elsewhere it is the whole title.
    ///
    /// It has what cannot wait for Claude to run the statusline again.
    fn title(&self, services: &Services) -> String {
        let (name, status) = (&services.account.name, services.outlook.status);
        let text = match (status.auto, status.switch_waiting_for) {
            (_, Some(obstacle)) if obstacle != Obstacle::Turn => {
                format!("{name} (switch {})", words::waiting_for(obstacle))
            }
            (AutoStatus::Paused(until), _) => {
                format!("{name} ({})", words::pause(until, Timestamp::now()))
            }
            _ => name.to_string(),
        };
        if self.has_pty() { format!("{text}: ") } else { format!("claude: {text}") }
    }

    fn retitle(&mut self, services: &Services) {
        let title = self.title(services);
        if let Some(shown) = self.claude.title.as_mut().filter(|shown| **shown != title) {
            self.terminal.set_title_prefix(&title);
            *shown = title;
        }
    }
}
