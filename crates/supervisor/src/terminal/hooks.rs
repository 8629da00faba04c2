//! What each of Claude's hooks, and its statusline, mean.

use jiff::Timestamp;
use switch_claude::hook::{Answer, Input, Kind};
use switch_claude::screen;
use switch_logins::identity;
use switch_machine::{Checkpoint, ContextSize, Observation, RequestId, Source};
use switch_protocol::{Reply, Report, Request, words};
use switch_types::text::short_path;

use super::claude::Life;
use super::{Services, TerminalHost};
use crate::jobs::limit;

impl TerminalHost {
    /// Takes in a request from Claude, which waits for the reply to `id`.
    pub(super) fn hear(&mut self, id: RequestId, request: Request, services: &mut Services) {
        let reply = match request {
            Request::Hook { input, blocked, .. } => self.on_hook(id, &input, blocked, services),
            Request::BriefPart { part, .. } => {
                services.observe(Observation::Tick);
                let text = self.claude.delivery.as_mut().and_then(|it| it.fetch(part));
                Some(text.map_or(Reply::Done, |text| Reply::Answer(Answer::Context(text))))
            }
            Request::Report(report) if report.session_id.is_empty() => return,
            Request::Report(report) => return self.on_report(report, services),
            Request::Show { text, .. } if self.place(&text, services) => {
                Some(Reply::Accepted(String::new()))
            }
            _ => Some(Reply::Done),
        };
        if let Some(reply) = reply {
            services.reply(id, reply);
        }
    }

    fn on_report(&mut self, report: Report, services: &mut Services) {
        let context = report.context.map(|share| ContextSize { share, tokens: report.tokens });
        let cost = report.cost;
        let Some(has_replied) = self.claude.conversation.take_report(report) else { return };
        // The mod's figures come sooner, so these would often be a step back.
        if let (Some(cost), None) = (cost, self.claude.route.with_mod()) {
            services.note_cost(cost.get());
        }
        services.observe(Observation::ContextChanged(context));
        let is_free =
            self.claude.conversation.take_free_moment() && services.config.auto.move_early;
        if has_replied || is_free {
            services.observe(Observation::UsageChanged);
        }
    }

    /// Returns the reply, unless the hook is to wait for the machine. A prompt that is `blocked`
    /// starts no turn.
    fn on_hook(
        &mut self,
        id: RequestId,
        input: &Input,
        blocked: bool,
        services: &mut Services,
    ) -> Option<Reply> {
        note_login(input, services);
        if self.claude.conversation.is_kept_going(input) {
            self.claude.was_kept_going = true;
            services.observe(Observation::KeptGoing);
        }
        self.claude.conversation.hear(input);
        self.claude.reported.1 = self.claude.tasks();
        services.observe(Observation::TasksChanged(self.claude.tasks()));
        let subagent = input.agent_id.is_some();
        if input.chosen_model().is_some() && !subagent {
            services.observe(Observation::ModelChosen);
        }
        match input.kind {
            Kind::PostToolBatch => {
                self.claude.hooks.push((id, None));
                let checkpoint = Checkpoint::AfterTools { subagent };
                services.observe(Observation::Reached { id, checkpoint });
                return None;
            }
            Kind::PreCompact
                if self.claude.route.with_mod().is_some_and(|it| !it.sees_everything()) =>
            {
                self.claude.hooks.push((id, None));
                match &input.agent_id {
                    Some(agent) => self.claude.compacting.push((id, agent.clone())),
                    None => services.observe(Observation::Compacted),
                }
                let checkpoint = Checkpoint::BeforeCompaction { subagent };
                services.observe(Observation::Reached { id, checkpoint });
                return None;
            }
            // A compaction fails as a subagent does. If its turn fails with it, no hook says so.
            Kind::StopFailure if subagent && self.claude.conversation.is_compacting() => {
                if let Some(limit) = input.named_limit()
                    && !services.outlook.login_is_overridden
                {
                    let kind = limit::record(&services.context.state, &services.account.id, limit);
                    services.observe(Observation::CompactionRefused(kind));
                }
            }
            _ if subagent => {}
            _ if input.is_compaction() => {
                self.claude.compacted_at = Some(services.now());
                services.observe(Observation::Compacted);
            }
            Kind::SessionStart => {
                let reply = self.on_session_start(input, services);
                if let Some(report) = self.claude.conversation.take_early_report() {
                    self.on_report(report, services);
                }
                return Some(reply);
            }
            Kind::UserPromptSubmit => {
                self.arrive_unannounced(Some(input), services);
                return self.on_prompt(id, input, blocked, services);
            }
            Kind::Stop => return Some(self.on_stop(input, services)),
            Kind::StopFailure => self.on_failure(input, services),
            _ => {}
        }
        Some(Reply::Done)
    }

    fn on_stop(&mut self, input: &Input, services: &mut Services) -> Reply {
        services.observe(Observation::TurnEnded {
            turn: input.prompt_id.clone(),
            reply: input.last_assistant_message.clone().unwrap_or_default(),
        });
        // The loop has been left to finish, and another round would put the brief out of date.
        if std::mem::take(&mut self.claude.writes_brief) && self.claude.was_kept_going {
            return Reply::Answer(Answer::Pause(words::BRIEF_IS_WRITTEN.to_owned()));
        }
        Reply::Done
    }

    fn on_failure(&mut self, input: &Input, services: &mut Services) {
        self.claude.conversation.note_request();
        self.claude.conversation.note_end();
        if input.failed_to_authenticate() {
            return services.observe(Observation::LoginRejected);
        }
        let may_be_limit = input.was_rate_limited();
        if let Some(keys) = self.claude.route.with_keys()
            && may_be_limit
        {
            keys.expect_menu(services.now());
            self.update_hold();
        }
        services.observe(Observation::TurnFailed { may_be_limit });
    }

    /// Takes a Claude that is arriving to be up, since it has begun to work. Our SessionStart hook
    /// must have failed, and `later` is another, if one has run.
    pub(super) fn arrive_unannounced(&mut self, later: Option<&Input>, services: &mut Services) {
        let Life::Arriving(start) = &self.claude.life else { return };
        let resumed = start.planned.resume.as_ref().map(|it| Input {
            session_id: it.id.clone(),
            transcript_path: it.transcript.clone(),
            ..Input::default()
        });
        if let Some(input) = later.or(resumed.as_ref())
            && let Reply::Answer(Answer::Arrival(unsaid)) = self.on_session_start(input, services)
        {
            self.between.for_the_model.extend(unsaid.context);
        }
    }

    fn on_session_start(&mut self, input: &Input, services: &mut Services) -> Reply {
        let claude = &mut self.claude;
        let before = claude.conversation.current().map(|it| it.id.clone());
        if before.as_ref() == Some(&input.session_id) {
            return Reply::Done;
        }
        claude.delivery.take_if(|delivery| !input.is_clear() || delivery.has_begun());
        let brief = claude.delivery.as_mut().map(|delivery| delivery.begin().to_owned());
        let resumed = match &claude.life {
            Life::Arriving(start) => start.planned.resume.as_ref(),
            Life::Running | Life::Leaving(_) => None,
        };
        claude.conversation.open(input, resumed, brief.is_some());
        let has_messages = claude.conversation.has_messages();
        if before.is_none() {
            claude.route.on_claude_up(services.now());
            services.observe(Observation::Ready { has_messages });
            return self.greeting(services);
        }
        services.spending.forget_total();
        if input.is_fork() {
            services.spending.hand_on();
        }
        if let Some(keys) = claude.route.with_keys()
            && brief.is_none()
        {
            // The user has entered `/clear` or `/resume`.
            keys.on_command();
            self.report_changes(services);
        }
        services
            .observe(Observation::ConversationChanged { has_messages, briefed: brief.is_some() });
        let Some(brief) = brief else { return Reply::Done };
        let path = short_path(&brief, services.context.state.home());
        self.show_from_hook(words::handed_off(&path), services)
    }

    fn on_prompt(
        &mut self,
        id: RequestId,
        input: &Input,
        blocked: bool,
        services: &mut Services,
    ) -> Option<Reply> {
        let has_pty = self.has_pty();
        let (claude, prompt) = (&mut self.claude, input.prompt.as_deref().unwrap_or_default());
        let source = if claude.submitted.take_if(|it| screen::is_pasted_line(prompt, it)).is_some()
        {
            Source::Submitted
        } else if input.is_task_notification() {
            Source::Task
        } else {
            claude.route.take_source(!claude.conversation.has_messages(), has_pty)
        };
        claude.writes_brief = source == Source::Submitted
            && screen::is_pasted_line(prompt, &services.config.context.request);
        if source != Source::Task {
            claude.delivery.take_if(|delivery| !delivery.is_under_way());
        }
        // A blocked `/switch` leaves the box empty. Any other prompt comes back to it.
        if let Some(keys) = claude.route.with_keys()
            && blocked
            && input.switch_line().is_none()
        {
            keys.suspect_draft();
        }
        self.report_changes(services);
        if blocked {
            services.observe(Observation::PromptBlocked { source });
            return Some(Reply::Done);
        }
        self.between.first_prompt.get_or_insert_with(|| prompt.to_owned());
        self.claude.hooks.push((id, Some(prompt.to_owned())));
        let checkpoint = Checkpoint::BeforeTurn { source, turn: input.prompt_id.clone() };
        services.observe(Observation::Reached { id, checkpoint });
        None
    }

    /// The prompt, if any, of the hook that waits as `id`, if one does.
    fn take_hook(&mut self, id: RequestId) -> Option<Option<String>> {
        self.claude.compacting.retain(|(waiting, _)| *waiting != id);
        let at = self.claude.hooks.iter().position(|(waiting, _)| *waiting == id)?;
        Some(self.claude.hooks.remove(at).1)
    }

    /// Lets the hook that waits as `id` return, if one does.
    pub(super) fn release_hook(&mut self, id: RequestId, services: &mut Services) {
        let Some(prompt) = self.take_hook(id) else { return };
        let mut reply = Reply::Done;
        if prompt.is_some() {
            self.claude.conversation.note_prompt();
            if let Some(text) = self.between.take_for_the_model() {
                reply = Reply::Answer(Answer::WithPrompt(text));
            } else if let Some(text) = self.take_unshown_arrival() {
                reply = Reply::Answer(Answer::Show(text));
            }
        }
        services.reply(id, reply);
    }

    /// Has the hook that waits as `id` block its compaction, if one does.
    pub(super) fn withhold_hook(&mut self, id: RequestId, services: &mut Services) {
        if let Some((_, agent)) = self.claude.compacting.iter().find(|(waiting, _)| *waiting == id)
            && let Some(with_mod) = self.claude.route.with_mod_mut()
        {
            with_mod.note_ended_agent(agent);
        }
        if self.take_hook(id).is_some() {
            let answer = Answer::BlockCompaction(words::NOT_COMPACTED.to_owned());
            services.reply(id, Reply::Answer(answer));
        }
    }

    /// Has the hook that waits as `id` give its prompt back to the user.
    pub(super) fn decline_prompt(&mut self, id: RequestId, services: &mut Services) {
        self.take_hook(id);
        if let Some(keys) = self.claude.route.with_keys() {
            keys.suspect_draft();
        }
        services.reply(id, Reply::Answer(Answer::Block(words::PROMPT_OVER_BUDGET.to_owned())));
    }

    /// Ends the turn whose hook waits as `id`, if one does.
    pub(super) fn stop_hook(&mut self, id: RequestId, services: &mut Services) {
        let is_after_tools = self.claude.hooks.contains(&(id, None));
        // Where requests are hidden, the hook may be a subagent's, whose turn the mod cannot end.
        let holds_requests = self
            .claude
            .route
            .with_mod()
            .is_some_and(|it| it.abilities(self.has_pty()).holds_requests);
        if is_after_tools && holds_requests {
            self.route(services, |route, step| {
                route.with_mod_mut().map(|it| it.end_turn(id, step))
            });
        } else {
            self.answer_hook_with_stop(id, services);
        }
    }

    pub(super) fn answer_hook_with_stop(&mut self, id: RequestId, services: &mut Services) {
        let answer = match self.take_hook(id) {
            None => return,
            Some(None) => Answer::Pause(words::for_model::PAUSED.to_owned()),
            Some(Some(prompt)) => {
                self.between.for_the_model.push(words::for_model::held_back(&prompt));
                Answer::Block(words::HELD_BACK.to_owned())
            }
        };
        services.reply(id, Reply::Answer(answer));
    }
}

fn note_login(input: &Input, services: &Services) {
    let (state, account) = (&services.context.state, &services.account);
    if services.outlook.login_is_overridden {
        return;
    }
    // The cache is only a cache: without it, Claude is asked.
    if input.failed_to_authenticate() {
        let _ = identity::note_rejected(state, account, Timestamp::now());
    } else if input.kind == Kind::Stop {
        let _ = identity::note_working(state, account);
    }
}
