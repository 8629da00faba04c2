//! Asking the machine before each request, and stopping the turn there if it says so.
//!
//! The mod asks where it has loaded, and setup's hooks do elsewhere. A turn that has been stopped is
//! then withheld and carried on as one that has met a limit.

use std::process::Command;

use switch_claude::claude_mod::{self, FromMod, KeyMatcher, Question, Sender, ToMod};
use switch_claude::hook::{self, Input, Kind};
use switch_claude::statusline::RateLimits;
use switch_machine::{Checkpoint, Observation, RequestId, Source};
use switch_protocol::{Link, Reply, words};

use super::{PipesHost, Services};
use crate::context::program;
use crate::jobs::limit;

/// Where one Claude waits for the machine.
#[derive(Default)]
pub(super) struct Checkpoints {
    /// The Claude that hooks and the mod speak for, which may be below a wrapper script.
    pid: Option<u32>,
    link: Option<Link>,
    /// The mod sees no request, so the hooks have to ask.
    are_requests_hidden: bool,
    waiting: Vec<Waiting>,
    /// The machine has stopped something, and so means to carry a turn on.
    has_stopped: bool,
}

struct Waiting {
    id: RequestId,
    asker: Asker,
    /// It is the conversation's own turn that waits.
    is_turn: bool,
}

enum Asker {
    Mod { question: u64 },
    Hook(Kind),
}

impl Checkpoints {
    /// Whether `pid` is the Claude that runs as `child`. It is heard before any that it starts.
    pub(super) fn is_our_claude(&mut self, pid: u32, child: Option<u32>) -> bool {
        if self.pid.is_none() && child.is_some_and(|child| switch_process::is_within(pid, child)) {
            self.pid = Some(pid);
        }
        self.pid == Some(pid)
    }

    pub(super) fn on_link(&mut self, pid: u32, link: Link) {
        let (picker_key, commands) = (KeyMatcher::default(), Default::default());
        link.send(ToMod::Welcome { pid, picker_key, commands, enter: None });
        self.link = Some(link);
    }

    /// Whether a hook or the mod of this Claude has ever reached us.
    pub(super) fn has_heard_claude(&self) -> bool {
        self.pid.is_some()
    }

    pub(super) fn mod_asks(&self) -> bool {
        self.link.is_some() && !self.are_requests_hidden
    }

    fn answer_mod(&self, id: u64, answer: claude_mod::Answer) {
        if let Some(link) = &self.link {
            link.send(ToMod::Answer { id, answer });
        }
    }

    fn take(&mut self, id: RequestId) -> Option<Waiting> {
        let at = self.waiting.iter().position(|it| it.id == id)?;
        Some(self.waiting.remove(at))
    }
}

/// Lets the mod of the Claude that `command` starts reach us.
pub(super) fn prepare(command: &mut Command, services: &Services) {
    command.env_remove(claude_mod::RELAY_VARIABLE);
    if services.config.launcher.r#mod {
        command.env(claude_mod::PIPES_RELAY_VARIABLE, program(&services.context.state, "cc-guard"));
    }
}

impl PipesHost<'_> {
    pub(super) fn hear_mod(&mut self, message: Option<FromMod>, services: &mut Services) {
        let checkpoints = &mut self.claude.checkpoints;
        match message {
            None => checkpoints.link = None,
            Some(FromMod::RequestsHidden) => checkpoints.are_requests_hidden = true,
            Some(FromMod::Cost { usd }) => self.claude.meter.note_total(usd, services),
            // The stream has them too, but a slow client can hold that up.
            Some(FromMod::Figures { limits }) => {
                self.record_figures(limits.as_slice().into(), services);
            }
            Some(FromMod::Ask { id, question: Question::CheckRefused { headers } }) => {
                if !services.outlook.login_is_overridden {
                    let (state, account) = (&services.context.state, &services.account.id);
                    limit::record(state, account, claude_mod::limit_in(&headers));
                    self.relay.expect_early_end();
                }
                checkpoints.answer_mod(id, claude_mod::Answer::Proceed);
            }
            Some(FromMod::Ask { id, question: Question::Request { sender, model, .. } }) => {
                if sender == Sender::Subagent {
                    self.agents_models.insert(model);
                }
                let (asker, is_turn) = (Asker::Mod { question: id }, sender == Sender::Turn);
                self.reach(Waiting { id: services.ids.next(), asker, is_turn }, services);
            }
            Some(FromMod::Ask { id, .. } | FromMod::Garbled { question: Some(id) }) => {
                checkpoints.answer_mod(id, claude_mod::Answer::Proceed);
            }
            Some(_) => {}
        }
    }

    pub(super) fn record_figures(&self, limits: RateLimits, services: &Services) {
        if !services.outlook.login_is_overridden {
            let (state, account) = (&services.context.state, &services.account.id);
            let session = self.relay.session().unwrap_or_default();
            switch_usage::record_figures(state, account, session, limits, jiff::Timestamp::now());
        }
    }

    /// Takes in a hook that waits as `id`.
    pub(super) fn hear_hook(&mut self, id: RequestId, input: &Input, services: &mut Services) {
        // A prompt's hook runs before the stream has named the conversation.
        self.claude.meter.follow(&input.session_id);
        let is_turn = match input.kind {
            // Under an organisation's policy the mod does not see this request.
            Kind::PreCompact => false,
            Kind::UserPromptSubmit | Kind::PostToolBatch if !self.claude.checkpoints.mod_asks() => {
                input.agent_id.is_none()
            }
            _ => return services.reply(id, Reply::Done),
        };
        self.reach(Waiting { id, asker: Asker::Hook(input.kind), is_turn }, services);
    }

    /// Nobody is known to have asked for a program's requests. The machine answers both of these
    /// checkpoints at once, and waits for the end of a turn that it stops at either.
    fn reach(&mut self, waiting: Waiting, services: &mut Services) {
        let checkpoint = if waiting.is_turn {
            Checkpoint::BeforeTurn { source: Source::Schedule, turn: None }
        } else {
            Checkpoint::AfterTools { subagent: true }
        };
        let id = waiting.id;
        self.claude.checkpoints.waiting.push(waiting);
        services.observe(Observation::Reached { id, checkpoint });
    }

    pub(super) fn proceed(&mut self, id: RequestId, services: &mut Services) {
        if self.is_named_and_capped(services) {
            return self.stop(id, services);
        }
        let checkpoints = &mut self.claude.checkpoints;
        match checkpoints.take(id).map(|it| it.asker) {
            Some(Asker::Mod { question }) => {
                checkpoints.answer_mod(question, claude_mod::Answer::Proceed);
            }
            Some(Asker::Hook(_)) => services.reply(id, Reply::Done),
            None => {}
        }
    }

    pub(super) fn stop(&mut self, id: RequestId, services: &mut Services) {
        self.explain_stop(services);
        let checkpoints = &mut self.claude.checkpoints;
        let Some(Waiting { asker, is_turn, .. }) = checkpoints.take(id) else { return };
        checkpoints.has_stopped = true;
        if is_turn {
            self.relay.expect_stop();
        }
        let answer = match asker {
            Asker::Mod { question } => {
                return checkpoints.answer_mod(question, claude_mod::Answer::Skip);
            }
            Asker::Hook(Kind::PreCompact) => {
                hook::Answer::BlockCompaction(words::NOT_COMPACTED.to_owned())
            }
            // Unlike a block, this leaves a prompt in the conversation, with its images.
            Asker::Hook(_) => hook::Answer::Pause(words::pipes::STOPPED_FOR_MODEL.to_owned()),
        };
        services.reply(id, Reply::Answer(answer));
    }

    /// Tells the machine that it has no turn to carry on, if what it stopped has left none.
    pub(super) fn settle_stop(&mut self, services: &mut Services) {
        if !self.ledger.is_in_turn()
            && !self.relay.is_withholding()
            && std::mem::take(&mut self.claude.checkpoints.has_stopped)
        {
            services.observe(Observation::TurnGivenUp);
        }
    }
}
