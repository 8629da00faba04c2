//! The best account of a pool for a new conversation, going by the caches alone.

use camino::Utf8Path;
use jiff::Timestamp;
use switch_claude::args::{Args, CONTINUE, RESUME};
use switch_claude::fingerprint;
use switch_claude::settings::Settings;
use switch_claude::sources::Sources;
use switch_registry::config::Auto;
use switch_registry::{Account, AccountId, Registry, Role, StateDir};
use switch_select::choose::{Choice, Rule};
use switch_select::environment::Environment;
use switch_types::Env;
use switch_usage::{Candidate, Crowd, Situation, best};

use crate::identity;

/// A search for the best account. It never starts Claude.
#[derive(Debug)]
pub struct Search<'a> {
    /// Where the caches are.
    pub state: &'a StateDir,
    /// All accounts.
    pub registry: &'a Registry,
    /// The thresholds.
    pub auto: &'a Auto,
    /// The folder that Claude is to run in.
    pub cwd: Option<&'a Utf8Path>,
    /// Claude's arguments.
    pub args: &'a Args,
    /// The model, unless the arguments name it.
    pub model: Option<&'a str>,
    /// Lists the pid and account of each launcher.
    pub running: fn(&StateDir) -> Vec<(u32, AccountId)>,
    /// The process that the conversation is known by. It is not counted.
    pub pid: u32,
    /// The answer will be acted on, so that others should count it from now on.
    pub claims: bool,
}

impl Search<'_> {
    /// The best account in the pool of `usual`, which may be that one. None if all are spent. It
    /// is never a billed one.
    pub fn in_pool_of(&self, env: &Env, usual: &Account) -> Option<Account> {
        let (state, now) = (self.state, Timestamp::now());
        let mut registry = self.registry.clone();
        for billed in self.registry.accounts().iter().filter(|it| it.billed) {
            registry.get_mut(&billed.id)?.auto.role = Role::Never;
        }
        let mut situation = Situation::load(state, &registry, &usual.id, now)?;
        situation.model = self.model(env, usual);
        let open = if self.claims { Crowd::lock } else { Crowd::look };
        let crowd = open(state, (self.running)(state), now);
        crowd.count(&mut situation, self.pid);
        loop {
            let found = best(&situation, self.auto, now)?.clone();
            if !situation.fast_on.contains(&found.id)
                && self.sources(env, &found).asks_for_fast_mode()
            {
                situation.fast_on.push(found.id);
                continue;
            }
            // After a sign-in that we have not looked into, an account's pool is a guess.
            let is_known = |account| self.has_its_owner(account);
            if found.id == usual.id
                || (is_known(usual) && is_known(&found) && self.is_fit(env, &found))
            {
                crowd.claim(self.pid, Some(&found.id), now);
                return Some(found);
            }
            situation.barred.push(found.id);
        }
    }

    /// With the usage manager on, takes a new conversation that nothing ties to its account off
    /// one that is over a threshold.
    pub fn redirect(&self, env: &Env, choice: &mut Choice) {
        // A conversation that is resumed may not be in another account's history.
        let resumes = [RESUME, CONTINUE, "--from-pr"].iter().any(|option| self.args.has(option));
        let is_free = self.auto.enabled && choice.rule.is_habit();
        let Some(usual) = choice.account.as_ref().filter(|_| is_free && !resumes) else { return };
        // It has no limits, and only a default that the user set starts there.
        if usual.billed {
            return;
        }
        let now = Timestamp::now();
        let mut alone = Situation::new(Candidate::load(self.state, usual, now), Vec::new());
        alone.model = self.model(env, usual);
        if !alone.is_over_threshold(self.auto, now) {
            return;
        }
        // On a key or a gateway, the account's limits do not apply.
        let environment = Environment::of_choice(self.state, env, self.registry, choice);
        if environment.overrides_login() || !self.is_fit(env, usual) {
            return;
        }
        if let Some(found) = self.in_pool_of(env, usual).filter(|found| found.id != usual.id) {
            let is_reserve = usual.auto.role == Role::Reserve;
            choice.rule = Rule::Room { usual: usual.name.clone(), is_reserve };
            (choice.dir, choice.account) = (found.config_dir.clone(), Some(found));
        }
    }

    /// The model that the conversation runs, or would on `usual`.
    fn model(&self, env: &Env, usual: &Account) -> Option<String> {
        let named = self.args.text("--model").or(self.model).map(str::to_owned);
        named.or_else(|| self.sources(env, usual).model(env))
    }

    fn sources(&self, env: &Env, account: &Account) -> Sources {
        let dir = account.config_dir.path(self.state.home());
        // Settings that cannot be read stop the start later, with their cause.
        let passed =
            self.args.value("--settings").and_then(|it| Settings::from_argument(it, env).ok());
        let sources = Sources::read(&dir, self.cwd, self.args).passing(passed.unwrap_or_default());
        identity::with_known_overrides(self.state, account, sources)
    }

    fn has_its_owner(&self, account: &Account) -> bool {
        // Its pool does not follow from its login.
        if account.billed {
            return true;
        }
        let owner = account.owner.clone().map(|owner| [owner.email, owner.org_id]);
        owner.is_some() && owner == fingerprint::seat(&account.config_dir, self.state.home())
    }

    /// Whether a Claude on `account` would run on its login.
    fn is_fit(&self, env: &Env, account: &Account) -> bool {
        self.sources(env, account).overrides(&Env::default()).is_empty()
    }
}
