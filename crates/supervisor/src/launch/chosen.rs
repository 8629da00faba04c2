//! A run whose account has been chosen.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::args::{Args, Piped};
use switch_claude::{Claude, overrides};
use switch_logins::best::Search;
use switch_logins::gate::{Gate, Stop};
use switch_protocol::LauncherRecord;
use switch_registry::{Config, Registry, StateDir};
use switch_select::choose::{Choice, Rule};
use switch_select::remember;
use switch_terminal::piped;
use switch_types::{Env, describe};
use switch_usage::Budget;

use super::Caller;
use crate::Error;
use crate::review::{self, Audience};

pub(super) struct Chosen<'a> {
    pub(super) state: StateDir,
    pub(super) env: &'a Env,
    pub(super) config: Config,
    pub(super) registry: Registry,
    pub(super) cwd: Option<Utf8PathBuf>,
    pub(super) choice: Choice,
    pub(super) claude: Claude,
    pub(super) args: Args,
    pub(super) caller: Caller,
    /// What the user should see first.
    pub(super) notices: Vec<String>,
}

impl Chosen<'_> {
    /// The folder whose project settings Claude loads.
    pub(super) fn project(&self) -> &Utf8Path {
        self.cwd.as_deref().unwrap_or(".".into())
    }

    /// Whether the run talks to the model in a conversation, with or without a terminal.
    pub(super) fn converses(&self) -> bool {
        !self.args.is_subcommand() && overrides::matter_to(&self.args)
    }

    pub(super) fn is_in_a_terminal(&self) -> bool {
        switch_terminal::is_attended() && self.args.is_conversation() && self.caller == Caller::User
    }

    pub(super) fn is_named(&self) -> bool {
        self.choice.is_explicit && matches!(self.choice.rule, Rule::Named | Rule::Exported)
    }

    /// Whether the usage manager or a budget may have to stop the run, or its dollars be counted.
    pub(super) fn has_ceiling(&self) -> bool {
        let Self { config, choice, state, .. } = self;
        let Some(account) = &choice.account else { return false };
        let has_budget = |id| !matches!(Budget::load(state, id), Ok(None | Some(None)));
        (config.auto.enabled && (!self.is_named() || account.auto.cap.is_some()))
            || account.billed
            || config.budget.default.is_some()
            || choice.conversation.as_deref().is_some_and(has_budget)
    }

    /// How the run uses its pipes, if it is to be followed: a client may ask for a move at any time.
    pub(super) fn followed_pipes(&self) -> Option<Piped> {
        let piped = self.args.piped(piped::prints_to_terminal());
        piped.filter(|kind| (*kind == Piped::Stream && self.args.is_saved()) || self.has_ceiling())
    }

    /// Lets the usage manager put another account in the place of one that is over a threshold.
    pub(super) fn seek_room(&mut self) {
        if !self.converses() || self.caller != Caller::User {
            return;
        }
        let search = Search {
            state: &self.state,
            registry: &self.registry,
            auto: &self.config.auto,
            cwd: self.cwd.as_deref(),
            args: &self.args,
            model: None,
            running: LauncherRecord::accounts,
            pid: std::process::id(),
            claims: true,
        };
        search.redirect(self.env, &mut self.choice);
        if let (Some(account), rule @ Rule::Room { .. }) = (&self.choice.account, &self.choice.rule)
        {
            let line = format!("starting on {}, because {rule}", account.name);
            if piped::errors_go_to_terminal() {
                self.notices.push(line);
            } else {
                self.state.log(Timestamp::now(), &line);
            }
        }
    }

    /// Refuses to open a conversation, or a bound folder, for a login in another pool. Once Claude
    /// has it open, some commands send it with no hook that could hold them back.
    pub(super) fn pass_gate(&self) -> Result<(), Error> {
        let Self { state, env, registry, choice, .. } = self;
        let Some(account) = &choice.account else { return Ok(()) };
        let conversation = choice.conversation.as_deref();
        if !self.converses() || (conversation.is_none() && !matches!(choice.rule, Rule::Bound(_))) {
            return Ok(());
        }
        let verdict =
            Gate { state, env, registry, account, cwd: self.project(), conversation }.check();
        let bound =
            choice.overruled.as_ref().and_then(|(_, name)| registry.named(name.as_str()).ok());
        let has_consent = self.is_named() && bound.is_none_or(|it| it.pool() == account.pool());
        match verdict.stop {
            None => Ok(()),
            Some(Stop::OtherPool { .. }) if has_consent => {
                // In a terminal the guard still says who gets it, since `--continue` names nothing.
                if let Some(id) = conversation
                    && !self.is_in_a_terminal()
                    && !self.args.has("--fork-session")
                {
                    state.record_recipient(id, &verdict.recipient)?;
                }
                Ok(())
            }
            Some(stop) => Err(Error::Stopped(stop.into())),
        }
    }

    /// Keeps the project in the pool of an account that a person has named.
    pub(super) fn remember_project(&mut self) {
        if let (Some(account), Some(cwd)) = (&self.choice.account, &self.cwd)
            && self.choice.rule == Rule::Named
            && self.is_in_a_terminal()
            && let Err(error) = remember::started_by_name(&self.state, &self.registry, account, cwd)
        {
            self.notices
                .push(format!("plain `claude` may start elsewhere here: {}", describe(&error)));
        }
    }

    /// Gives `notice` what the user should see first, unless it would get into Claude's output.
    pub(super) fn tell(&self, notice: &mut dyn FnMut(&str)) {
        for line in &self.notices {
            if piped::errors_join_output() {
                self.state.log(Timestamp::now(), line);
            } else {
                notice(line);
            }
        }
    }

    pub(super) fn review_sharing(&mut self) -> Result<(), Error> {
        let audience = if self.is_in_a_terminal() {
            Audience::Person
        } else if piped::errors_join_output() {
            Audience::Nobody
        } else {
            Audience::Log
        };
        if let Some(account) =
            self.choice.account.as_mut().filter(|_| overrides::matter_to(&self.args))
            && review::run_if_due(&self.state, self.env, &self.registry, account, audience)?
                .is_some()
        {
            self.registry = self.state.readable_registry();
            *account = self.registry.get(&account.id).unwrap_or(account).clone();
        }
        Ok(())
    }
}
