//! A run whose settings and environment have been checked, and the three ways to start it.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use camino::Utf8PathBuf;
use switch_claude::args::{Args, Piped};
use switch_claude::settings::Settings;
use switch_claude::sources::Sources;
use switch_claude::{claude_mod, job, overrides};
use switch_logins::identity;
use switch_machine::Notice;
use switch_registry::Account;
use switch_select::choose::{Choice, Rule};
use switch_select::environment::Environment;
use switch_types::text::printable;

use super::chosen::Chosen;
use crate::Error;
use crate::context::{LaunchContext, arguments, program};
use crate::launcher::Preparing;
use crate::pipes::{PipesHost, Run};
use crate::terminal::{Opening, TerminalHost};

pub(super) struct Ready<'a> {
    chosen: Chosen<'a>,
    /// The account, if the run is a conversation in a terminal.
    supervised: Option<Account>,
    piped: Option<Piped>,
    /// What the user gave to `--settings`, unless we could not read it.
    passed: Option<Settings>,
    sources: Sources,
    environment: Environment,
    /// The config dir that our caller takes to be Claude's.
    clients_dir: Utf8PathBuf,
}

impl<'a> Ready<'a> {
    pub(super) fn new(mut chosen: Chosen<'a>, clients_dir: Utf8PathBuf) -> Result<Self, Error> {
        let supervised = chosen.choice.account.clone().filter(|_| chosen.is_in_a_terminal());
        let piped = chosen.followed_pipes();
        if supervised.is_some() || piped.is_some() || arguments::has_piped_settings(&chosen.args) {
            let args = std::mem::take(&mut chosen.args);
            chosen.args =
                arguments::keep_pipes(&chosen.state, args).map_err(switch_claude::Error::from)?;
        }
        let Chosen { state, env, registry, choice, args, .. } = &chosen;
        let passed = match arguments::passed_settings(state, env, args) {
            Ok(None) if choice.is_explicit => {
                return Err(Error::UncheckedSettings { dir: state.requests() });
            }
            Err(error) if supervised.is_some() || choice.is_explicit => return Err(error.into()),
            // Where nothing of ours depends on them, Claude is their judge.
            passed => passed.ok().flatten(),
        };

        supervised.iter().for_each(|account| identity::fetch_first_policy(state, env, account));
        let mut sources =
            Sources::read(&choice.dir.path(state.home()), Some(chosen.project()), args)
                .passing(passed.clone().unwrap_or_default());
        let mut environment = Environment::of_choice(state, env, registry, choice);
        if overrides::matter_to(args) {
            sources = match &choice.account {
                Some(it) if choice.is_explicit => identity::with_overrides(state, env, it, sources),
                Some(it) => identity::with_known_overrides(state, it, sources),
                None => sources,
            };
            environment = environment.checked(&sources)?;
        }
        let account = choice.account.as_ref().filter(|_| overrides::matter_to(args));
        let stray = account.and_then(|it| identity::stray_subscription(state, env, it));
        let notices = [environment.notice(), overruled_notice(choice), stray];
        chosen.notices.extend(notices.into_iter().flatten());
        Ok(Self { chosen, supervised, piped, passed, sources, environment, clients_dir })
    }

    pub(super) fn run(
        mut self,
        notice: &mut dyn FnMut(&str),
        event: &mut dyn FnMut(&Notice),
    ) -> Result<i32, Error> {
        if let Some(account) =
            self.chosen.choice.account.as_ref().filter(|_| self.chosen.converses())
        {
            self.context().check_restrictions(account)?;
        }
        let has_unread_pipe = self.chosen.args.words().iter().any(|word| arguments::is_pipe(word));
        let piped = self.piped.take().filter(|_| self.passed.is_some() && !has_unread_pipe);
        self.prepare_ceilings(piped)?;
        self.chosen.remember_project();
        self.chosen.tell(notice);
        let mut command = self.chosen.claude.command(&self.environment.env);
        if let Some((kind, account)) = piped.zip(self.chosen.choice.account.clone()) {
            let mut context = self.context();
            context.editors_claude = self.chosen.caller.editors_claude().cloned();
            context.is_piped = true;
            let (args, has_ceiling) =
                (Args::parse(self.words(&context)), self.chosen.has_ceiling());
            let (is_named, overrides_login) =
                (self.chosen.is_named(), self.environment.overrides_login());
            let mut launcher =
                Preparing::new(context, self.chosen.config, account, overrides_login);
            launcher.note_start(&self.chosen.choice);
            let run = Run { kind, is_named, has_ceiling, clients_dir: self.clients_dir };
            // Without a socket the run cannot be seen or ordered about, but it still rides through limits.
            if let Err(cause) = launcher.listen() {
                launcher.services.log(&cause.to_string());
            }
            let host = PipesHost::open(run, command, args, notice, &mut launcher.services)?;
            if is_named {
                launcher.leave_unmanaged();
            }
            return launcher.run(host, event);
        }

        let Some(account) = self.supervised.take() else {
            let Chosen { state, config, args, .. } = &self.chosen;
            if config.launcher.r#mod && job::may_start_daemon(args) {
                command.env(claude_mod::RELAY_VARIABLE, program(state, "cc-guard"));
            }
            let mut context = self.context();
            context.for_the_job = self.chosen.notes_for_a_job();
            return run_unsupervised(command, &self.words(&context));
        };
        let context = self.context();
        self.chosen.claude.remember(&context.state.bin());
        let written = match self.sources.hooks_off() {
            Some(cause) => Err(io::Error::other(cause.to_string())),
            None if has_unread_pipe => {
                Err(io::Error::other("what `<(...)` gives could not be saved"))
            }
            None => context.write_files(&self.environment.env, &self.chosen.registry, &account),
        };
        let (config, overrides_login) =
            (self.chosen.config.clone(), self.environment.overrides_login());
        let mut launcher = Preparing::new(context, config, account, overrides_login);
        launcher.note_start(&self.chosen.choice);
        match written.and_then(|_| launcher.listen()) {
            Ok(()) => {
                let Chosen { registry, choice, claude, notices, .. } = self.chosen;
                let opening = Opening { registry, claude, environment: self.environment, notices };
                let host = TerminalHost::open(opening, &mut launcher.services)?;
                if choice.rule == Rule::Named || choice.rule.is_habit() {
                    launcher.note_choice(choice.rule == Rule::Named);
                }
                launcher.run(host, event)
            }
            Err(cause) => {
                notice(&format!(
                    "{}, so /switch will not work here",
                    printable(&cause.to_string())
                ));
                run_unsupervised(command, &self.words(&self.context()))
            }
        }
    }

    fn prepare_ceilings(&mut self, piped: Option<Piped>) -> Result<(), Error> {
        let Self { chosen, sources, .. } = self;
        if !chosen.converses() {
            return Ok(());
        }
        if chosen.choice.account.as_ref().is_some_and(|it| it.billed && it.auto.cap.is_some()) {
            // A run that was killed has not reported its last request. `list` says if this fails.
            let _ = switch_report::count_billed(&chosen.state);
        }
        let has_mod = chosen.config.launcher.r#mod && sources.allow_mods();
        match piped {
            Some(Piped::Prompt) if !has_mod => {
                chosen.leave_ceilings_to_claude(sources.hooks_off().is_none())
            }
            None if chosen.args.has("--print") => chosen.leave_ceilings_to_claude(false),
            _ => Ok(()),
        }
    }

    /// The arguments for a Claude with no terminal host, with the settings that its sharing needs.
    fn words(&self, context: &LaunchContext) -> Vec<OsString> {
        let Chosen { registry, choice, args, .. } = &self.chosen;
        // Ours would take the place of settings that we could not read.
        if let Some(account) = &choice.account
            && self.passed.is_some()
            && self.chosen.converses()
            && !self.chosen.wakes_job()
        {
            return context.words_without_hooks(registry, account, args, args.resumes());
        }
        args.words()
    }

    fn context(&self) -> LaunchContext {
        let Chosen { state, env, cwd, args, choice, .. } = &self.chosen;
        let passed = self.passed.clone().unwrap_or_default();
        LaunchContext::new(
            state.clone(),
            (*env).clone(),
            cwd.clone(),
            args.clone(),
            passed,
            &self.environment,
        )
        .resuming(choice.conversation.as_deref())
    }
}

fn overruled_notice(choice: &Choice) -> Option<String> {
    let (dir, bound) = choice.overruled.as_ref()?;
    let chosen = choice.account.as_ref().map_or("another dir", |account| account.name.as_str());
    let dir = printable(dir.as_str());
    Some(format!("{dir} is bound to {bound}, but this starts on {chosen}: {}", choice.rule))
}

pub(super) fn run_unsupervised(mut command: Command, args: &[OsString]) -> Result<i32, Error> {
    command.args(args);
    switch_terminal::hand_over(command).map_err(|error| match error {
        switch_terminal::Error::Spawn { program, source, .. } => {
            Error::Exec { program: program.display().to_string(), source }
        }
        error => error.into(),
    })
}
