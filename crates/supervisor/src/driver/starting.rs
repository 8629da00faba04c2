//! Starting the children of a launcher, and what each Claude is told as it comes up.

use std::process::Command;

use camino::Utf8Path;
use switch_claude::hook::{Answer, Arrival};
use switch_claude::{args, module, screen, transcript};
use switch_logins::login::SignedIn;
use switch_machine::{Caveat, GoOn, Move, Observation, Resume, Start};
use switch_protocol::Reply;
use switch_registry::Registry;
use switch_select::choose::Rule;
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_terminal::Exit;
use switch_types::text::{printable_lines, short_path};
use switch_types::{describe, vars};

use super::claude::RunningClaude;
use super::{Driver, Opening, jobs};
use crate::Error;
use crate::context::program;

/// How a program ends at Ctrl+C: by SIGINT as a shell reports it, and on Windows.
const INTERRUPTED: [i32; 2] = [130, 0xC000_013A_u32.cast_signed()];

impl Driver<'_> {
    pub(super) fn open(&mut self, opening: Opening) -> Result<(), Error> {
        let Opening { account, rule, registry, claude, environment, notices } = opening;
        let (mut command, settings) = self
            .context
            .command(&claude, environment.env, &registry, &account)
            .map_err(switch_claude::Error::from)?;
        command.args(self.context.args.for_first_start(&settings));
        self.spawn_claude(command)?;
        self.carried.pending_notices = notices;
        if rule == Rule::Named || rule.is_habit() {
            self.note_choice(rule == Rule::Named);
        }
        Ok(())
    }

    pub(super) fn on_exit(&mut self, exit: Exit) {
        if let Some(planned) = self.claude.leaving.clone() {
            self.pack(&planned);
            self.carried.for_the_model.extend(self.kept.on_exit());
        } else if self.claude.start.is_some() {
            self.save_typed();
        }
        self.calls.clear();
        self.claude = RunningClaude {
            number: self.claude.number + 1,
            conversation: self.claude.conversation.successor(),
            ..RunningClaude::default()
        };
        let code = exit.code();
        self.observe(Observation::Exited { code, interrupted: INTERRUPTED.contains(&code) });
    }

    pub(super) fn start(&mut self, start: Box<Start>) {
        let conversation = start.planned.resume.as_ref().map(|it| it.id.as_str());
        self.context = self.context.leaving(&start.planned.from, conversation).into();
        if let Some(context) = self.context.following(start.planned.folder.as_deref()) {
            self.context = context.into();
        }
        match self.resume(&self.context.registry(), &start) {
            Ok(()) => self.claude.start = Some(start),
            Err(error) => self.report_failed_start(&error),
        }
    }

    fn report_failed_start(&mut self, error: &Error) {
        self.terminal.print(&describe(error));
        self.observe(Observation::Exited { code: error.exit_code(), interrupted: false });
    }

    fn resume(&mut self, registry: &Registry, start: &Start) -> Result<(), Error> {
        let account = registry.get(&start.account().id).unwrap_or(start.account()).clone();
        self.copy_plan(&start.planned, &account);
        let context = &self.context;
        let claude = find_claude(&context.state, &context.env)?;
        let environment = Environment::of(&context.state, &context.env, registry, &account);
        let notice = environment.notice().filter(|_| self.machine.login_is_overridden());
        let (mut command, settings) = context
            .command(&claude, environment.env, registry, &account)
            .map_err(switch_claude::Error::from)?;
        if let Some(Resume { id, transcript }) = &start.planned.resume {
            let by_id = transcript::is_in_history(transcript, &context.dir(&account));
            command.args([args::RESUME, if by_id { id } else { transcript.as_str() }]);
            // Before Claude is up, or its first prompt could be held as another pool's.
            let _ = context.state.record_conversation(id, &account.id);
        } else {
            command.args(context.for_fresh_start(start.planned.folder.as_deref()));
        }
        let mut changes = self.claude.conversation.changes().clone();
        changes.model.take_if(|model| context.alternates_with(model, &account));
        let first_prompt = self.carried.first_prompt.as_deref();
        command.args(context.args.for_resume(&changes, first_prompt, &settings));
        match &start.go_on {
            Some(GoOn::Prompt(prompt)) => drop(command.args(["--", prompt])),
            Some(GoOn::ResumeTurn) => drop(command.env(screen::RESUME_TURN_VARIABLE, "1")),
            None => {}
        }
        self.account = account;
        self.carried.pending_notices.extend(notice);
        self.spawn_claude(command)
    }

    fn spawn_claude(&mut self, mut command: Command) -> Result<(), Error> {
        if !self.has_pty() {
            command.env(vars::CLAUDE_CODE_DISABLE_TERMINAL_TITLE, "1");
        }
        command.env_remove(module::GUARD_VARIABLE);
        if self.config.launcher.r#mod {
            command.env(module::GUARD_VARIABLE, program(&self.context.state, "cc-guard"));
            self.claude.module.expect();
        }
        let title = self.title();
        self.claude.child = Some(self.terminal.spawn(command, Some(&title))?);
        self.claude.title = Some(title);
        Ok(())
    }

    pub(super) fn sign_in(&mut self, planned: &Move) {
        let mut command = Command::new(program(&self.context.state, "switchctl"));
        command.env_clear().envs(self.context.env.iter()).args(["login", planned.to.name.as_str()]);
        command.args(planned.sign_in.iter().flat_map(|sign_in| &sign_in.flags));
        self.carried.signed_in = Some(planned.to.id.clone());
        match self.terminal.spawn(command, None) {
            Ok(child) => self.claude.child = Some(child),
            Err(error) => self.report_failed_start(&error.into()),
        }
    }

    /// The answer to the first hook of a Claude. Anything printed before is hidden by its screen.
    pub(super) fn greeting(&mut self) -> Reply {
        let Some(start) = self.claude.start.take() else {
            let text = std::mem::take(&mut self.carried.pending_notices).join("\n");
            return if text.is_empty() { Reply::Done } else { Reply::Answer(Answer::Show(text)) };
        };
        let mut lines = vec![switch_words::arrival(&start, self.wants_colour())];
        let mut planned = start.planned;
        let signed_in = self.carried.signed_in.take().filter(|_| start.rollback.is_none());
        if let Some(id) = signed_in {
            lines.extend(self.about_sign_in(&id, &mut planned));
        }
        if start.rollback.is_some() {
            planned.caveats.retain(|it| {
                !matches!(it, Caveat::OtherPool | Caveat::LoginChanged | Caveat::HooksStay(_))
            });
        }
        lines.extend(switch_words::caveats(&planned));
        if !self.config.launcher.r#mod {
            lines.extend(self.save_carried());
        }
        lines.append(&mut self.carried.pending_notices);
        let context = std::mem::take(&mut self.carried.for_the_model).join("\n\n");
        if !context.is_empty() && lines.len() > 1 {
            let note = self.context.file("note.md");
            lines.push(format!("note: {}", short_path(&note, self.context.state.home())));
        }
        let shell_folder = self.carried.shell_folder.clone();
        Reply::Answer(Answer::Arrival(Arrival {
            show: lines.join("\n"),
            context: Some(context).filter(|text| !text.is_empty()),
            shell_code: shell_folder.and_then(|folder| self.enter_once(&folder)),
        }))
    }

    /// What came of the sign-in of `account`, which also decides the pool that it is in.
    fn about_sign_in(&self, account: &switch_types::AccountId, planned: &mut Move) -> Vec<String> {
        let registry = self.context.registry();
        let Some(account) = registry.get(account) else { return Vec::new() };
        if planned.to.id == account.id && account.pool() != planned.from.pool() {
            planned.to = account.clone();
            planned.caveats.push(Caveat::OtherPool);
        }
        let signed_in = SignedIn::last(&self.context.state, &registry, account);
        let lines =
            signed_in.into_iter().flat_map(|it| [it.summary].into_iter().chain(it.warnings));
        lines.map(|line| printable_lines(&line)).collect()
    }

    /// Shell code that changes to `folder` before Claude's next command, and before no other.
    fn enter_once(&self, folder: &Utf8Path) -> Option<String> {
        let mark = self.context.file("cd");
        switch_files::write_cache(&mark, b"").ok()?;
        let [mark, folder] = [&*mark, folder].map(|path| shlex::try_quote(path.as_str()).ok());
        Some(format!("if command rm {} 2>/dev/null; then cd {}; fi", mark?, folder?))
    }

    /// The user has chosen the account that Claude is on, `by_name` or by leaving the choice to us.
    pub(super) fn note_choice(&mut self, by_name: bool) {
        let id = self.account.id.clone();
        if by_name && jobs::is_over_threshold(&self.context, &self.config.auto, &id) {
            self.observe(Observation::ChosenOverThreshold);
        }
        self.background_write(move |context| jobs::note_chosen(context, &id));
    }

    /// Tells the user of what was to cross to a Claude that never came up.
    pub(super) fn print_what_is_left(&mut self) {
        let saved = self.save_carried();
        if self.claude.number > 1 {
            let lines = self.carried.pending_notices.iter().chain(&saved);
            lines.for_each(|line| self.terminal.print(line));
        }
    }

    pub(super) fn strand(&mut self, resume: Option<&Resume>, code: i32) {
        self.print_what_is_left();
        let selector = resume.map(|Resume { id, transcript }| {
            let by_id = transcript::is_in_history(transcript, &self.context.dir(&self.account));
            if by_id { id } else { transcript.as_str() }
        });
        self.outcome = Some(Err(Error::stranded(&self.account.name, selector, code)));
    }
}
