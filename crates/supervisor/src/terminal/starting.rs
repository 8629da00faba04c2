//! Starting the children of a launcher, and what each Claude is told as it comes up.

use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use switch_claude::claude_mod::{self, Draft};
use switch_claude::hook::{Answer, Arrival};
use switch_claude::{Claude, args, editor, screen};
use switch_logins::owner::SignedIn;
use switch_machine::{Caveat, GoOn, Move, Start};
use switch_protocol::{Reply, words};
use switch_registry::Registry;
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_terminal::{Hosting, Key, Terminal};
use switch_types::text::{printable_lines, short_path};
use switch_types::{AccountId, describe, vars};

use super::carried::{Belongings, CarriedDraft};
use super::claude::Life;
use super::kept::KeptCommands;
use super::keyboard::{self, Keyboard};
use super::route::Route;
use super::servers::Servers;
use super::{Event, Services, TerminalHost, wants_colour, with_keys};
use crate::Error;
use crate::context::program;
use crate::shell_folder::ShellFolder;

/// How long a sign-in has to ask for its code, before it is given the keys all the same.
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(5);

/// The first start, as it was chosen.
pub(crate) struct Opening {
    pub(crate) registry: Registry,
    pub(crate) claude: Claude,
    pub(crate) environment: Environment,
    pub(crate) notices: Vec<String>,
}

/// What the host remembers from one child to the next, beside what the user typed.
#[derive(Default)]
pub(super) struct Between {
    /// What to tell the user wherever the conversation next comes up.
    pub(super) for_the_user: Vec<String>,
    /// What is said of the last move, until the mod has connected and can say it.
    arrival: Option<String>,
    /// The Claude that was last ended for a move had the mod.
    pub(super) had_mod: bool,
    /// What to tell the model there.
    pub(super) for_the_model: Vec<String>,
    /// What the user has been told before the first Claude, which that Claude's screen hides.
    opening_notices: Vec<String>,
    pub(super) shell_folder: ShellFolder,
    pub(super) servers: Servers,
    /// The first prompt that any Claude of this launcher was given.
    pub(super) first_prompt: Option<String>,
    /// The draft that is being put back, until the user has the keys again.
    pub(super) returned_draft: Option<String>,
    /// The account whose sign-in has run since the last Claude.
    signed_in: Option<AccountId>,
    /// Until this time at most, a sign-in is starting and the keys are still meant for Claude.
    sign_in_starts_by: Option<Duration>,
}

impl Between {
    pub(super) fn holds_keys(&self) -> bool {
        self.sign_in_starts_by.is_some()
    }

    pub(super) fn wake_at(&self) -> Option<Duration> {
        self.sign_in_starts_by
    }

    pub(super) fn take_for_the_model(&mut self) -> Option<String> {
        let texts = std::mem::take(&mut self.for_the_model);
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }
}

impl TerminalHost {
    /// Takes over the terminal, and starts the first Claude.
    pub(crate) fn open(opening: Opening, services: &mut Services) -> Result<Self, Error> {
        let keyboard = Keyboard::new(services.started());
        let (keys, send, wake) = (keyboard.recorder(), services.events(), services.events());
        let hosting = if services.config.launcher.pty { Hosting::Pty } else { Hosting::Inherit };
        let terminal = Terminal::open(hosting, move |event| match event {
            switch_terminal::Event::Key(key) => {
                if keys.record(key) {
                    send(Event::Wake);
                }
            }
            event => _ = send(Event::Terminal(event)),
        })?;
        let Opening { registry, claude, environment, notices } = opening;
        let context = &services.context;
        let mut host = Self {
            terminal,
            keyboard,
            claude: Default::default(),
            carried: Default::default(),
            kept: KeptCommands::new(move || _ = wake(Event::Wake)),
            between: Between { opening_notices: notices, ..Between::default() },
            pane: context.env.text(vars::TMUX_PANE).map(str::to_owned),
        };
        let (mut command, settings) = context
            .command(&claude, environment.env, &registry, &services.account)
            .map_err(switch_claude::Error::from)?;
        command.args(context.args.for_first_start(&settings));
        host.spawn_claude(command, services)?;
        Ok(host)
    }

    pub(super) fn start_next(&mut self, start: Box<Start>, services: &mut Services) {
        match self.resume(&start, services) {
            Ok(()) => {
                self.claude.owes_a_request = start.go_on.is_some();
                self.claude.life = Life::Arriving(start);
            }
            Err(error) => self.report_failed_start(&error, services),
        }
    }

    fn report_failed_start(&mut self, error: &Error, services: &mut Services) {
        self.terminal.print(&describe(error));
        services.on_exit(error.exit_code(), false);
    }

    fn resume(&mut self, start: &Start, services: &mut Services) -> Result<(), Error> {
        let (context, account) = (&services.context, &services.account);
        match context.carry_plan(&start.planned, account) {
            Ok(None) => {}
            Ok(Some(path)) => {
                self.between.for_the_model.push(words::for_model::plan_moved(path.as_str()))
            }
            Err(cause) => self.between.for_the_user.push(words::plan_stays(&cause.to_string())),
        }
        let registry = context.registry();
        let claude = find_claude(&context.state, &context.env)?;
        let environment = Environment::of(&context.state, &context.env, &registry, account);
        if services.outlook.login_is_overridden {
            self.between.for_the_user.extend(environment.notice());
        }
        let (mut command, settings) = context
            .command(&claude, environment.env, &registry, account)
            .map_err(switch_claude::Error::from)?;
        match &start.planned.resume {
            Some(resume) => command.args([args::RESUME, context.selector(account, resume)]),
            None => command.args(context.for_fresh_start(start.planned.folder.as_deref())),
        };
        if let Some(name) = context.worktree_to_name(account, &start.planned) {
            command.arg(format!("{}={name}", args::WORKTREE));
        }
        let mut changes = self.claude.conversation.changes().clone();
        changes.model.take_if(|model| context.alternates_with(model, account));
        changes.named_model = start.model.clone().or(changes.named_model);
        let first_prompt = self.between.first_prompt.as_deref();
        command.args(context.args.for_resume(&changes, first_prompt, &settings));
        if self.between.servers.has_editor() && context.env.get(editor::PORT_VARIABLE).is_none() {
            command.arg(editor::OPTION);
            if !editor::is_alone_in(&context.dir(account)) {
                self.between.for_the_user.push(words::EDITOR_DISCONNECTED.to_owned());
            }
        }
        match &start.go_on {
            Some(GoOn::Prompt(prompt)) => drop(command.args(["--", prompt])),
            Some(GoOn::ResumeTurn) => drop(command.env(screen::RESUME_TURN_VARIABLE, "1")),
            None => {}
        }
        self.spawn_claude(command, services)
    }

    fn spawn_claude(&mut self, mut command: Command, services: &Services) -> Result<(), Error> {
        if !self.has_pty() {
            command.env(vars::CLAUDE_CODE_DISABLE_TERMINAL_TITLE, "1");
        }
        self.claude.started_at = jiff::Timestamp::now();
        self.claude.expects_mod = services.config.launcher.r#mod;
        if self.claude.expects_mod {
            command.env(claude_mod::RELAY_VARIABLE, program(&services.context.state, "cc-guard"));
            command.env(claude_mod::LEAVING_VARIABLE, services.context.leaving_mark());
        } else {
            command.env_remove(claude_mod::RELAY_VARIABLE).env_remove(claude_mod::LEAVING_VARIABLE);
        }
        self.claude.route = Route::new(self.claude.expects_mod, self.has_pty());
        let title = self.title(services);
        self.claude.child = Some(self.terminal.spawn(command, Some(&title))?);
        self.claude.title = Some(title);
        Ok(())
    }

    pub(super) fn sign_in(&mut self, planned: &Move, services: &mut Services) {
        let context = &services.context;
        let mut command = Command::new(program(&context.state, "switchctl"));
        command.env_clear().envs(context.env.iter()).args(["login", planned.to.name.as_str()]);
        command.args(planned.sign_in.iter().flat_map(|sign_in| &sign_in.flags));
        self.between.signed_in = Some(planned.to.id.clone());
        match self.terminal.spawn(command, None) {
            Ok(child) => {
                let send = services.events();
                self.terminal.when_shown(screen::CODE_PROMPT, move || {
                    // An answer that came before the keys were given would be taken for a draft.
                    let (unshown, given) = mpsc::channel();
                    _ = send(Event::SignInAsks(unshown));
                    _ = given.recv_timeout(SIGN_IN_TIMEOUT);
                });
                self.between.sign_in_starts_by = Some(services.now() + SIGN_IN_TIMEOUT);
                self.claude.child = Some(child);
            }
            Err(error) => self.report_failed_start(&error.into(), services),
        }
    }

    pub(super) fn watch_sign_in(&mut self, services: &mut Services) {
        let Some(deadline) = self.between.sign_in_starts_by else { return };
        if services.now() >= deadline || self.terminal.held_keys().contains(&Key::Ctrl('c')) {
            self.give_keys_to_sign_in(services);
        }
    }

    /// What was typed before the sign-in asked for anything was meant for Claude, and is a draft.
    pub(super) fn give_keys_to_sign_in(&mut self, services: &mut Services) {
        if self.between.sign_in_starts_by.take().is_none() {
            return;
        }
        let mut keys = self.terminal.take_held_keys();
        if let Some(child) = &self.claude.child
            && keys.contains(&Key::Ctrl('c'))
        {
            child.write(b"\x03");
        }
        keys.retain(|key| !keyboard::stops_a_turn(key));
        if let Some(text) = with_keys::transcribe(&keys) {
            let draft = Draft { cursor: text.encode_utf16().count(), text };
            let draft = Some(CarriedDraft { draft, ..CarriedDraft::default() });
            self.carried.absorb(Belongings { draft, ..Belongings::default() });
        }
        services.observe(switch_machine::Observation::Tick);
        self.update_hold();
    }

    /// Whether the mod, which may connect a moment after the first hook, can be counted on.
    fn is_mod_coming(&self, services: &Services) -> bool {
        self.between.had_mod
            && !self.claude.route.lacks_mod()
            && services.context.may_load_mod(&services.account)
    }

    /// Has the mod say what there is to say of the last move, if it has connected.
    pub(super) fn show_arrival(&mut self, services: &mut Services) {
        let has_mod = self.claude.route.with_mod().is_some();
        let Some(text) = self.between.arrival.take_if(|_| has_mod) else { return };
        self.place(&text, services);
        // These may name what was lost or saved, and so have to outlast a further move.
        for text in std::mem::take(&mut self.between.for_the_user) {
            self.route(services, |route, step| route.show(text, step));
        }
    }

    /// The same for a hook to say, if the mod has not come after all.
    pub(super) fn take_unshown_arrival(&mut self) -> Option<String> {
        let first = self.between.arrival.take_if(|_| self.claude.route.lacks_mod())?;
        let lines = [first].into_iter().chain(self.between.for_the_user.drain(..));
        Some(Vec::from_iter(lines).join("\n"))
    }

    /// The answer to the first hook of a Claude. Anything printed before is hidden by its screen.
    pub(super) fn greeting(&mut self, services: &mut Services) -> Reply {
        let Life::Arriving(start) = &self.claude.life else {
            let text = std::mem::take(&mut self.between.opening_notices).join("\n");
            return if text.is_empty() { Reply::Done } else { self.show_from_hook(text, services) };
        };
        let mut lines = vec![words::arrival(start, wants_colour(services))];
        let (mut planned, is_rollback) = (start.planned.clone(), start.rollback.is_some());
        let signed_in = self.between.signed_in.take();
        if is_rollback {
            planned.caveats.retain(|caveat| !caveat.is_about_the_target());
        } else if let Some(id) = signed_in {
            lines.extend(about_sign_in(&id, &mut planned, services));
        }
        lines.extend(words::caveats(&planned));
        if self.claude.route.lacks_mod() {
            self.route(services, Route::resume_deferred);
        }
        self.claude.life = Life::Running;
        let has_mod = self.claude.route.with_mod().is_some() || self.is_mod_coming(services);
        self.between.for_the_model.extend(self.between.shell_folder.take_note(has_mod));
        let has_more = lines.len() > 1 || !self.between.for_the_user.is_empty();
        if has_more && !self.between.for_the_model.is_empty() {
            let note = short_path(&services.context.file("note.md"), services.context.state.home());
            lines.push(words::resume_note(&note));
        }
        if has_mod {
            self.between.arrival = Some(std::mem::take(&mut lines).join("\n"));
            self.show_arrival(services);
        } else {
            self.between.arrival = None;
            lines.append(&mut self.between.for_the_user);
        }
        let context = self.between.take_for_the_model();
        Reply::Answer(Answer::Arrival(Arrival { show: lines.join("\n"), context }))
    }
}

/// What came of the sign-in of `account`, which also decides the pool that it is in.
fn about_sign_in(account: &AccountId, planned: &mut Move, services: &Services) -> Vec<String> {
    let registry = services.context.registry();
    let Some(account) = registry.get(account) else { return Vec::new() };
    if planned.to.id == account.id && account.pool() != planned.from.pool() {
        planned.to = account.clone();
        planned.caveats.push(Caveat::OtherPool);
    }
    let signed_in = SignedIn::last(&services.context.state, &registry, account);
    let lines = signed_in.into_iter().flat_map(|it| [it.summary].into_iter().chain(it.warnings));
    lines.map(|line| printable_lines(&line)).collect()
}
