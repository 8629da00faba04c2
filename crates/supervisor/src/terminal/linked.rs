//! What the host itself does about the mod's messages: whatever takes files, jobs or other processes.

use std::time::Duration;

use jiff::Timestamp;
use switch_claude::claude_mod::{
    self, Answer, FromMod, KeyMatcher, Question, Sender, Server, ToMod,
};
use switch_claude::hook::Task;
use switch_claude::{background, work};
use switch_machine::{JobId, Observation, Resume};
use switch_protocol::{Link, words};

use super::route::Route;
use super::{Services, TerminalHost, note, picker};
use crate::host::Host;
use crate::jobs::evaluate;
use crate::jobs::limit::{self, Failure};

/// For how long the figures that a compaction brought count as news.
const FIGURES_MAX_AGE: Duration = Duration::from_secs(5);

/// Whether `question` shows that Claude is up, and would wait for us to know that.
fn begins_work(question: &Question) -> bool {
    match question {
        Question::Prompt { origin } => work::is_typed(origin),
        Question::Command { .. } => true,
        _ => matches!(question, Question::Request { sender: Sender::Turn, .. }),
    }
}

impl TerminalHost {
    pub(super) fn welcome_mod(&mut self, pid: u32, link: Link, services: &mut Services) {
        let Services { context, config, account, .. } = &*services;
        if context.may_keep_commands(account)
            && let Err(cause) = self.kept.enable(|| context.create_jobs())
        {
            services.log(&format!("background commands cannot be kept: {cause}"));
        }
        let picker_key = KeyMatcher::new(&config.launcher.picker_key);
        self.watch_for_chord(&picker_key);
        let enter = self.between.shell_folder.take_calls();
        link.send(ToMod::Welcome {
            pid,
            picker_key,
            commands: self.kept.welcome(),
            enter,
            is_job: false,
        });
        self.claude.link = Some(link);
        self.route(services, Route::on_link);
        self.show_arrival(services);
    }

    pub(super) fn hear_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        if let Some(FromMod::Ask { question, .. }) = &message
            && begins_work(question)
        {
            self.arrive_unannounced(None, services);
        }
        match &message {
            None => (self.claude.link, self.claude.is_picking) = (None, false),
            Some(FromMod::Ask { id, question: Question::Accounts }) => {
                let rows = picker::rows(&services.context, &services.account, self.model());
                return self.send(ToMod::Answer { id: *id, answer: Answer::Rows { rows } });
            }
            Some(FromMod::Ask { id, question: Question::Pick { name } }) => {
                return self.answer_pick(*id, name.clone(), services);
            }
            Some(FromMod::Ask { id, question: Question::Prompt { origin } })
                if work::is_typed(origin) && self.has_overtaken_draft() =>
            {
                let answer = Answer::Deny { reason: words::SENT_BEFORE_DRAFT.to_owned() };
                return self.send(ToMod::Answer { id: *id, answer });
            }
            // The user has chosen to pay for this turn.
            Some(FromMod::Ask { question: Question::Check { .. }, .. })
                if self.claude.was_spent => {}
            Some(FromMod::Ask { id, question })
                if let Some(answer) = services.deny(question, self.model()) =>
            {
                return self.send(ToMod::Answer { id: *id, answer });
            }
            Some(FromMod::Ask { id, question }) => {
                if let Some(reason) = self.why_not_send(question, services) {
                    self.send(ToMod::Answer { id: *id, answer: Answer::Skip });
                    return self.route(services, |route, step| route.show(reason, step));
                }
                self.note_question(question, services);
            }
            Some(FromMod::Press { key }) => return self.press_for_mod(*key, services),
            Some(FromMod::PickerReady) => return self.note_picker(true, services),
            Some(FromMod::PickerLeft) => return self.note_picker(false, services),
            Some(FromMod::Figures { limits }) => self.note_figures(limits, services),
            Some(FromMod::Servers { servers }) => self.note_servers(servers, services),
            Some(FromMod::Cost { usd }) => services.note_cost(*usd),
            Some(FromMod::Interrupted) => self.claude.conversation.note_end(),
            Some(FromMod::StopCommand { task }) => self.kept.stop(task),
            Some(FromMod::Report { agent, text }) => {
                self.kept.notify(background::report_notice(agent, text));
            }
            Some(FromMod::Done { id, .. } | FromMod::Failed { id, .. }) => self.kept.on_answer(*id),
            Some(_) => {}
        }
        self.route(services, |route, step| route.on_mod(message, step));
    }

    /// Whether a typed prompt that comes now lacks the draft that the user had begun it with. With no
    /// PTY an Enter cannot be held during a restart, and Claude submits its line once it is up.
    fn has_overtaken_draft(&self) -> bool {
        let is_unseen = self.carried.items().draft.is_some()
            || self.claude.route.with_mod().is_some_and(|it| it.is_draft_unseen());
        is_unseen && self.claude.is_up() && !self.has_pty() && !self.claude.owes_a_request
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
            Question::Command { command, .. } => work::sends_conversation(&command.name),
            _ => false,
        };
        if !is_unchecked {
            return None;
        }
        let stop = services.context.stop_for(&services.account, &self.conversation()?.id)?;
        Some(words::not_sent(&switch_types::describe(&stop)))
    }

    /// Takes in what a question of the mod's says of the conversation and its account.
    fn note_question(&mut self, question: &Question, services: &mut Services) {
        let conversation = &mut self.claude.conversation;
        match question {
            Question::Request { sender: Sender::Turn, model, limits } => {
                // Before a turn's first request they are as old as the last turn or compaction.
                let is_recent = |at| services.now() < at + FIGURES_MAX_AGE;
                let are_news = conversation.is_between_steps()
                    || self.claude.compacted_at.is_some_and(is_recent);
                conversation.note_model(model.clone());
                conversation.note_request();
                self.claude.owes_a_request = false;
                if are_news {
                    self.note_figures(limits, services);
                }
            }
            Question::Request { sender: Sender::Subagent, model, limits } => {
                conversation.note_agents_model(model.clone());
                self.note_figures(limits, services);
            }
            Question::Refused { headers, .. } => {
                self.claude.failure = Some(Failure::Refused(claude_mod::limit_in(headers)));
            }
            Question::CheckLost { model, headers } => {
                if let Some(observation) =
                    services.note_lost_check(model, headers.as_ref(), self.model())
                {
                    services.observe(observation);
                }
            }
            // Paid usage goes on at 100%, so Claude is left to say what the failure was.
            Question::Failed { retrying: false, .. } if self.claude.was_spent => {
                self.claude.failure = None;
            }
            Question::Failed { limits, retrying, .. } => {
                // Claude repeats these until the next reply, and by then they must not be news.
                self.note_figures(limits, services);
                let limits = limits.as_slice().into();
                self.claude.failure = Some(Failure::Unseen { limits, is_doubtful: *retrying });
            }
            _ => {}
        }
        if let Question::Request { model, .. } = question {
            services.asked_at = Some(Timestamp::now());
            let (state, account) = (&services.context.state, &services.account.id);
            self.claude.was_spent = evaluate::is_spent(state, account, Some(model));
        }
    }

    /// The statusline runs only in a pause, so in a busy turn the mod is the first to have figures.
    fn note_figures(&self, limits: &[claude_mod::Window], services: &Services) {
        if let Some(Resume { id, .. }) = self.conversation() {
            services.record_figures(id, limits.into());
        }
    }

    pub(super) fn find_limit(&self, job: JobId, shown: bool, services: &Services) {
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

    /// Stops the subagents and the workflows for a pause, and notes what the model has to know of it.
    pub(super) fn stop_agents(&mut self, services: &mut Services) {
        if self.claude.tasks().subagents > 0 {
            self.between.for_the_model.push(words::for_model::AGENTS_PAUSED.to_owned());
        }
        let mut ended = self.claude.conversation.stop_agents();
        ended.retain(|task| !task.has_ended());
        self.between.for_the_model.extend(note::ended_tasks(&ended, true));
        let (workflows, commands): (Vec<_>, Vec<_>) =
            ended.into_iter().partition(Task::is_workflow);
        for command in commands {
            self.warn(words::ended_with_its_agent(&command.description), services);
        }
        let ids = workflows.into_iter().map(|workflow| workflow.id).collect();
        self.route(services, |route, step| {
            route.with_mod_mut().map(|it| it.stop_agents(ids, step))
        });
    }

    /// Names each MCP server that a move has left without its login.
    fn note_servers(&mut self, servers: &[Server], services: &mut Services) {
        for server in self.between.servers.update(servers) {
            self.warn(words::server_needs_sign_in(&server, &services.account.name), services);
        }
    }

    /// Passes on the news of the kept commands, or stops them if this Claude has no mod to hear it.
    pub(super) fn update_kept_commands(&mut self, services: &mut Services) {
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
}
