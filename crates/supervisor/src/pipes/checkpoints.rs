//! The checkpoints of a Claude on pipes. A turn that has been stopped at one is withheld, and carried
//! on as one that has met a limit.

use std::process::Command;

use switch_claude::claude_mod::{self, FromMod, Order, Question, Sender};
use switch_claude::hook::Input;
use switch_claude::statusline::RateLimits;
use switch_machine::{Observation, RequestId};
use switch_protocol::{Link, words};

use super::{PipesHost, Services};
use crate::checkpoints::{self, Whose};
use crate::context::program;

/// Where one Claude waits for the machine.
#[derive(Default)]
pub(super) struct Checkpoints {
    /// The Claude that hooks and the mod speak for, which may be below a wrapper script.
    pid: Option<u32>,
    requests: checkpoints::Checkpoints,
    /// The machine has stopped something, and so means to carry a turn on.
    has_stopped: bool,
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
        self.requests.on_link(pid, link, false, Vec::new());
    }

    /// Whether a hook or the mod of this Claude has ever reached us.
    pub(super) fn has_heard_claude(&self) -> bool {
        self.pid.is_some()
    }

    pub(super) fn stopped_agents(&self) -> usize {
        self.requests.stopped_agents
    }

    pub(super) fn mod_asks(&self) -> bool {
        self.requests.mod_asks()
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
        self.claude.checkpoints.requests.hear_mod(message.as_ref(), self.relay.model(), services);
        match message {
            Some(FromMod::Cost { usd }) => self.claude.meter.note_total(usd, services),
            Some(FromMod::Permissions { permissions }) => self.relay.note_permissions(permissions),
            Some(FromMod::Wakeup { wakeup }) => self.wakeup = wakeup,
            // The stream has them too, but a slow client can hold that up.
            Some(FromMod::Figures { limits }) => {
                self.record_figures(limits.as_slice().into(), services);
            }
            Some(FromMod::Ask { question: Question::CheckLost { model, headers }, .. })
                if services
                    .note_lost_check(&model, headers.as_ref(), self.relay.model())
                    .is_some() =>
            {
                self.explain_stop(services);
                self.relay.expect_early_end(headers.is_none());
            }
            Some(FromMod::Ask {
                question: Question::Request { sender: Sender::Subagent, model, .. },
                ..
            }) => _ = self.agents_models.insert(model),
            _ => {}
        }
    }

    /// Has a Claude that is up, and has its mod, set the wake-up that the last one had.
    pub(super) fn wake_again(&mut self, services: &mut Services) {
        let requests = &self.claude.checkpoints.requests;
        if requests.has_mod()
            && !self.claude.is_in_transit()
            && let Some(wakeup) = self.carried_wakeup.take()
        {
            requests.order(services.ids.next().0, Order::Wake { wakeup });
            services.log(words::WAKEUP_SET_AGAIN);
        }
    }

    pub(super) fn record_figures(&self, limits: RateLimits, services: &Services) {
        services.record_figures(self.relay.session().unwrap_or_default(), limits);
    }

    /// Takes in a hook that waits as `id`.
    pub(super) fn hear_hook(&mut self, id: RequestId, input: &Input, services: &mut Services) {
        // A prompt's hook runs before the stream has named the conversation.
        self.claude.meter.follow(&input.session_id);
        self.claude.checkpoints.requests.hear_hook(id, input, services);
    }

    pub(super) fn proceed(&mut self, id: RequestId, services: &mut Services) {
        if self.is_named_and_capped(services) {
            return self.stop(id, services);
        }
        self.claude.checkpoints.requests.proceed(id, services);
    }

    pub(super) fn stop(&mut self, id: RequestId, services: &mut Services) {
        self.explain_stop(services);
        let Some(whose) = self.claude.checkpoints.requests.stop(id, services) else { return };
        self.claude.checkpoints.has_stopped = true;
        if whose == Whose::Turn {
            self.relay.expect_stop();
        }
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
