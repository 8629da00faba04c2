//! What the launcher needs of a run over pipes to keep it within a budget or a cap: its conversation,
//! its cost, and a mod that asks before each request.

use switch_claude::args::Args;
use switch_claude::claude_mod;
use switch_claude::stream::Outcome;
use switch_machine::{AutoStatus, Notice};
use switch_protocol::words;

use super::{PipesHost, Services};
use crate::jobs::evaluate;

/// What one Claude has said of its conversation. Its hooks, its mod and its stream all do, in any order.
#[derive(Default)]
pub(super) struct Meter {
    conversation: Option<String>,
    /// The highest cost that it has given for that conversation, in dollars.
    total: Option<f64>,
}

impl Meter {
    pub(super) fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    pub(super) fn follow(&mut self, id: &str) {
        if self.conversation.replace(id.to_owned()).is_some_and(|before| before != id) {
            self.total = None;
        }
    }

    pub(super) fn note_total(&mut self, total: f64, services: &mut Services) {
        if self.total.is_none() {
            services.spending.forget_total();
        }
        if self.total.is_none_or(|before| total > before) {
            self.total = Some(total);
            services.note_cost(total);
        }
    }

    pub(super) fn note_result(&mut self, outcome: &Outcome, services: &mut Services) {
        if self.conversation() != Some(&outcome.session) {
            return;
        }
        // With no mod, nothing has said where this Claude began.
        if self.total.is_none() {
            self.note_total(outcome.cost - outcome.own_cost, services);
        }
        self.note_total(outcome.cost, services);
    }
}

impl PipesHost<'_> {
    /// `args` with our mod, if there is a ceiling to keep and this account would not load it.
    pub(super) fn with_mod(&mut self, args: Args, services: &Services) -> Args {
        if !self.has_ceiling && services.spending.budget().is_none() {
            return args;
        }
        match services.context.plugin(&services.account, false) {
            Ok(None) => args,
            Ok(Some(dir)) => {
                let args = args.adding("--plugin-dir", &dir);
                self.relay.hide_plugin(dir);
                args
            }
            Err(cause) => {
                services.log(&format!("the mod could not be given to Claude: {cause}"));
                args
            }
        }
    }

    /// Whether the mod asks before each request. Until the first turn it may have yet to connect.
    pub(super) fn expects_mod(&self, services: &Services) -> bool {
        self.claude.checkpoints.mod_asks()
            || (!self.relay.has_ended_a_turn() && self.is_mod_allowed(services))
    }

    /// Whether Claude has the mod, and no setting keeps it from loading.
    pub(super) fn is_mod_allowed(&self, services: &Services) -> bool {
        let Services { context, account, config, .. } = services;
        let is_installed =
            context.args.loads("user") && claude_mod::is_installed(&context.dir(account));
        config.launcher.r#mod
            && (is_installed || self.relay.hides_a_plugin())
            && context.sources(account).allow_mods()
    }

    /// A run whose account was named has no usage manager, since it is not to move. A cap still holds.
    pub(super) fn is_named_and_capped(&self, services: &Services) -> bool {
        let Services { context, account, config, outlook, .. } = services;
        self.is_named
            && config.auto.enabled
            && outlook.status.auto == AutoStatus::Off
            && !outlook.login_is_overridden
            && evaluate::is_capped(&context.state, account)
    }

    /// Where neither the mod nor a hook asks, a turn can only be kept from beginning.
    pub(super) fn refuse_messages(&mut self, services: &Services) {
        if self.claude.checkpoints.has_heard_claude()
            || !self.relay.has_a_message_waiting()
            || services.outlook.is_deciding
            || self.expects_mod(services)
        {
            return;
        }
        let Services { context, account, outlook, .. } = services;
        let has_no_room = matches!(outlook.status.auto, AutoStatus::Paused(_))
            && (evaluate::is_spent(&context.state, &account.id, self.relay.model())
                || evaluate::is_capped(&context.state, account));
        if outlook.status.is_over_budget || has_no_room || self.is_named_and_capped(services) {
            let why = self.why_stopped(services);
            while let Some(message) = self.relay.take_message() {
                self.answer_in_claudes_place(&message, &why, true, services);
            }
        }
    }

    /// Keeps the words with which a stopped turn fails, if it is not carried on.
    pub(super) fn explain_stop(&mut self, services: &Services) {
        self.relay.explain_stop(self.why_stopped(services));
    }

    fn why_stopped(&self, services: &Services) -> String {
        let status = services.outlook.status;
        let reason = match &self.pause_reason {
            _ if status.is_over_budget => {
                words::notice(&Notice::BudgetSpent, None, services.context.state.home())
            }
            Some(reason) if matches!(status.auto, AutoStatus::Paused(_)) => reason.clone(),
            _ => words::pipes::no_room(services.account.name.as_str()),
        };
        words::pipes::turn_stopped(&reason)
    }
}
