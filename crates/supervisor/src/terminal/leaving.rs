//! Ending a Claude for a move, and taking over what it leaves.

use switch_claude::args::Mode;
use switch_claude::claude_mod::{Order, Teammate};
use switch_claude::queue::{Item, Queue};
use switch_claude::{screen, transcript};
use switch_logins::trust;
use switch_machine::{Activity, Cause, JobId, Move, Observation, Refusal, Resume};
use switch_protocol::words;
use switch_terminal::Exit;

use super::carried::Belongings;
use super::claude::Life;
use super::effects::Effect;
use super::preflight::Source;
use super::with_mod::{Departure, WithMod};
use super::{Services, TerminalHost, note};
use crate::drafts::save_text;
use crate::jobs;
use crate::jobs::leaving::Problem;
use crate::jobs::restrictions::Restrictions;
use crate::shell_folder::ShellFolder;

/// How a program ends at Ctrl+C: by SIGINT as a shell reports it, and on Windows.
const INTERRUPTED: [i32; 2] = [130, 0xC000_013A_u32.cast_signed()];

/// How Claude ends when it does not find the conversation that it is to resume.
const NOT_FOUND: i32 = 1;

/// How Claude ends when the user does not trust the folder.
const DECLINED: i32 = 1;

impl TerminalHost {
    pub(super) fn describe_leaving(&mut self, services: &mut Services) -> Source {
        let claude = &mut self.claude;
        if claude.activity() == Activity::Idle {
            claude.conversation.forget_tasks();
        }
        claude.conversation.follow_cd();
        // A fork is written down only with the conversation's next line.
        if claude.conversation.has_messages() && claude.conversation.size().is_none() {
            self.route(services, |route, step| {
                Some(route.with_mod_mut()?.order(Order::Mark, step))
            });
        }
        Source {
            conversation: self.claude.conversation.clone(),
            claude_pid: self.claude.pid.unwrap_or_default(),
            restrictions: Restrictions {
                started_at: self.claude.started_at,
                unrepeatable: None,
                has_rules: self.claude.route.with_mod().is_some_and(WithMod::has_restrictions),
                // The machine knows whether it will, and drops the caveat if not.
                is_in_turn: true,
                carries_turns_settings: false,
            },
            has_mod: self.claude.route.with_mod().is_some(),
            mod_sees_hooks: self.claude.route.with_mod().is_some_and(WithMod::sees_everything),
            commands: self.kept.outcomes(self.claude.conversation.tasks()),
        }
    }

    /// Finds out what is queued, once the transcript has all that came before the row `mark`.
    pub(super) fn read_queue(&self, job: JobId, mark: String, services: &Services) {
        let conversation = &self.claude.conversation;
        let transcript = conversation.current().cloned().unwrap_or_default().transcript;
        let offset = conversation.size_at_opening();
        let shell_lines = self.claude.route.with_mod().map(|it| it.shell_lines().to_vec());
        services.job(move |_| {
            let shell_lines = shell_lines.unwrap_or_default();
            let read = || Queue::at_mark(&transcript, offset, &shell_lines, &mark).ok()?;
            let outcome = match jobs::await_write(read) {
                Some(queue) if queue.is_empty() => Ok(switch_machine::Queue::Empty),
                Some(queue) if queue.has_shell_line_next() => {
                    Ok(switch_machine::Queue::ShellLineNext)
                }
                Some(queue) if queue.has_prompt_behind_command() => {
                    Ok(switch_machine::Queue::PromptBehindCommand)
                }
                Some(_) => Ok(switch_machine::Queue::Waiting),
                None => Err(Refusal::CannotLeave(switch_types::describe(&Problem::PartlySaved))),
            };
            Some(Observation::Collected { job, outcome })
        });
    }

    /// Ends Claude by a signal, at which it cleans nothing up and opens no dialog.
    pub(super) fn stop(&mut self, planned: Option<Box<Move>>, services: &mut Services) {
        let Some(planned) = planned.filter(|_| self.claude.child.is_some()) else {
            return self.apply(Effect::Terminate, services);
        };
        let (mut tasks, commands): (Vec<_>, Vec<_>) =
            self.claude.conversation.tasks().iter().cloned().partition(|it| it.is_subagent());
        tasks.extend(
            self.kept.take_over(&commands, services.context.may_keep_commands(&planned.to)),
        );
        let with_mod = self.claude.route.with_mod();
        self.between.for_the_model.extend(note::ended_tasks(&tasks, with_mod.is_some()));
        if let Some(with_mod) = with_mod {
            let mut cut_short = with_mod.running_tools();
            if with_mod.has_shell_line() && !self.claude.conversation.is_in_turn() {
                cut_short.push(words::SHELL_LINE.to_owned());
            }
            self.between.for_the_user.extend(cut_short.iter().map(|it| words::tool_ended(it)));
            self.between
                .for_the_model
                .extend(cut_short.iter().map(|it| words::for_model::cut_short(it)));
        }
        self.terminal.hide_output_from(screen::RESUME_ADVICE);
        self.claude.life = Life::Leaving(planned.clone());
        let at_prompt = self.claude.activity() != Activity::Asking;
        self.route(services, |route, step| route.leave(at_prompt, step));
        services.write_later(move |context| note::write(context, &planned, &tasks));
    }

    pub(super) fn on_exit(&mut self, exit: Exit, services: &mut Services) {
        match &self.claude.life {
            Life::Leaving(planned) => {
                let planned = planned.clone();
                // A wrapper script dies at the signal, while its Claude is still writing the
                // transcript and putting the terminal back.
                if let Some(pid) = self.claude.pid {
                    jobs::await_write(|| switch_process::start_time(pid).is_none().then_some(()));
                }
                self.collect_remains(&planned, services);
                self.between.for_the_model.extend(self.kept.on_exit());
            }
            Life::Arriving(start) => {
                let (home, to) = (services.context.state.home(), &services.account);
                let is_untrusted = |folder| trust::would_ask(home, folder, to, to);
                if exit.code() == DECLINED
                    && start.planned.folder.as_deref().is_some_and(is_untrusted)
                {
                    services.observe(Observation::TrustDeclined);
                }
                self.depart(services);
            }
            Life::Running if exit.code() == NOT_FOUND => self.report_if_lost(services),
            Life::Running => {}
        }
        self.claude = self.claude.successor();
        self.give_keys_to_sign_in(services);
        services.on_exit(exit.code(), INTERRUPTED.contains(&exit.code()));
    }

    /// For `/tui` and the like Claude restarts itself, and looks for the conversation by its id. It
    /// does not find one that is in another account's history.
    fn report_if_lost(&mut self, services: &mut Services) {
        let account = &services.account;
        let Some(resume) = self.claude.conversation.current().cloned() else { return };
        if transcript::is_in_history(&resume.transcript, &services.context.dir(account)) {
            return;
        }
        let planned = Box::new(Move {
            from: account.clone(),
            to: account.clone(),
            cause: Cause::Restart,
            sign_in: None,
            resume: Some(resume),
            folder: self.claude.folder(),
            expects_question: false,
            caveats: Vec::new(),
        });
        services.observe(Observation::Lost(planned));
    }

    fn depart(&mut self, services: &mut Services) -> Departure {
        self.route(services, |route, step| std::mem::take(route).depart(step))
    }

    /// Takes all that the Claude which was ended for `planned` still held.
    fn collect_remains(&mut self, planned: &Move, services: &mut Services) {
        let has_messages = self.claude.conversation.has_messages();
        // No hook tells of Shift+Tab or `/plan`, but the transcript has the mode.
        if self.claude.route.with_keys().is_some_and(|it| it.may_have_changed_mode(has_messages)) {
            self.claude.conversation.set_mode(Mode::Changed);
        }
        let departure = self.depart(services);
        self.between.had_mod = departure.session.is_some();
        if let Some(session) = &departure.session {
            if let Some(mode) = &session.mode {
                self.claude.conversation.set_mode(Mode::Reported(mode.clone()));
            }
            services.context = services.context.granting(session).into();
            self.name_teammates(&session.teammates);
        }
        if self.carried.agent_count() > 0 {
            self.between.for_the_user.push(words::agents_go_on(self.carried.agent_count()));
        }
        if self.carried.has_wakeup() {
            self.between.for_the_user.push(words::WAKEUP_SET_AGAIN.to_owned());
        }
        self.between.servers.on_move();
        // The last hook may have run before the mod entered the folder.
        let reported = departure.session.as_ref().and_then(|it| it.cwd.as_deref());
        if let Some(dir) = reported.or(self.claude.conversation.shell_folder())
            && planned.folder.as_deref() != Some(dir)
            && dir.is_dir()
        {
            self.between.shell_folder = ShellFolder::left(dir);
            self.carried.absorb(Belongings { has_folder: self.has_pty(), ..Belongings::default() });
        }
        self.give_back_queue(&departure, services);
    }

    /// Tells the user and the model of the `teammates` that are not resumed.
    fn name_teammates(&mut self, teammates: &[Teammate]) {
        for Teammate { id, name, has_pane } in teammates {
            let (for_the_user, for_the_model) = if *has_pane {
                (words::teammate_ended(name), words::for_model::teammate_ended(name))
            } else {
                (words::teammate_rests(name), words::for_model::teammate_rests(name, id))
            };
            self.between.for_the_user.push(for_the_user);
            self.between.for_the_model.push(for_the_model);
        }
    }

    /// Saves and names what is left of the queue, and the prompts whose hooks were still waiting.
    fn give_back_queue(&mut self, departure: &Departure, services: &mut Services) {
        let conversation = &self.claude.conversation;
        let read = |Resume { transcript, .. }: &Resume| {
            Queue::at_end(transcript, conversation.size_at_opening(), &departure.shell_lines).ok()
        };
        let mut items = conversation.current().and_then(read).unwrap_or_default().into_items();
        // A queued prompt runs its hook too.
        for prompt in self.claude.hooks.drain(..).rev().filter_map(|(_, prompt)| prompt) {
            let item = Item::new(prompt, &[]);
            if !items.contains(&item) {
                items.insert(0, item);
            }
        }
        let has_prompt = items.iter().any(|item| matches!(item, Item::Prompt(_)));
        let (mut lines, mut unnamed) = (Vec::new(), 0);
        for item in items {
            match item {
                Item::Notice(text) if self.kept.is_false_news(&text) => {}
                Item::Notice(text) => {
                    self.between.for_the_model.push(words::for_model::held_back(&text));
                }
                Item::ShellLine(text) => {
                    self.between.for_the_user.push(words::not_run(&format!("!{text}")));
                    lines.push(format!("!{text}"));
                }
                Item::Command(text) if text.is_empty() => unnamed += 1,
                Item::Command(text) if switch_claude::hook::switch_words(&text).is_some() => {}
                Item::Prompt(text) | Item::Command(text) => lines.push(text),
            }
        }
        // Neither the transcript nor Claude's history has the text of those.
        if unnamed > departure.carried_commands {
            // A shell line may have been entered before the mod heard of its `!`.
            let is_new =
                |text: &&String| !lines.contains(text) && !lines.contains(&format!("!{text}"));
            lines = departure.entered.iter().filter(is_new).chain(&lines).cloned().collect();
        }
        if unnamed > departure.carried_commands || has_prompt {
            self.between.for_the_user.push(words::QUEUE_NOT_SENT.to_owned());
        }
        if !lines.is_empty() {
            self.between.for_the_user.push(save_text(&lines.join("\n"), services));
        }
    }

    /// Tells the user of what was to cross to a Claude that never came up.
    pub(super) fn print_what_is_left(&mut self, services: &mut Services) {
        self.route(services, |_, step| {
            let lost = step.carried.give_up();
            step.give_back(&lost);
        });
        for line in &self.between.for_the_user {
            self.terminal.print(line);
        }
    }
}
