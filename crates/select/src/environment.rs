//! The environment that puts a program on an account.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::Args;
use switch_claude::sources::Sources;
use switch_claude::state_file::StateFile;
use switch_claude::{Error, overrides, transcript};
use switch_registry::{Account, Registry, ShareLevel, StateDir};
use switch_types::{ConfigDir, Env, vars};

use crate::billed::own_credential;
use crate::choose::{Choice, Rule};
use crate::inherited::{config_dir, without_stale_session};

/// The variables to start a program with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// All of them.
    pub env: Env,
    /// Those that were taken out: what outranks the account's login, and what belongs with that.
    pub removed: Vec<&'static str>,
    /// Their values.
    withheld: Env,
    /// Whether the account's own login is the only one that will do.
    is_strict: bool,
}

impl Environment {
    /// `original`, changed so that Claude runs on `account` and on its stored login. Settings can
    /// still outrank that, which [`Environment::checked`] finds out.
    pub fn of(state: &StateDir, original: &Env, registry: &Registry, account: &Account) -> Self {
        let mut this = Self::inherited(state, original, registry, true);
        this.withhold(state, registry, account);
        select(&mut this.env, state.home(), registry, account, &account.config_dir);
        this
    }

    /// The environment for a start of Claude.
    ///
    /// A plain `claude` keeps a gateway or a cloud provider wherever it lands, and any other
    /// credential that Claude would have used without us.
    pub fn of_choice(
        state: &StateDir,
        original: &Env,
        registry: &Registry,
        choice: &Choice,
    ) -> Self {
        let home = state.home();
        let mut this = Self::inherited(state, original, registry, choice.is_explicit);
        let Some(account) = &choice.account else { return this };
        let is_as_without_us = matches!(choice.rule, Rule::Exported | Rule::Enclosing)
            || choice.dir.path(home) == ConfigDir::Default.path(home);
        let keeps_credential = this.overrides_login()
            && (overrides::names_a_server(&this.env) || would_be_used(state, &this.env, choice));
        if choice.is_explicit || !(is_as_without_us || keeps_credential) {
            this.withhold(state, registry, account);
        }
        select(&mut this.env, home, registry, account, &choice.dir);
        this
    }

    fn inherited(state: &StateDir, original: &Env, registry: &Registry, is_strict: bool) -> Self {
        let mut env = without_stale_session(original, registry, state.home());
        // A Claude on a billed account passes on its key, which is for no other account. On that
        // one, the next Claude reads it from the settings again.
        if original.get(vars::CLAUDE_PID).is_some()
            && let Some(parent) = registry.at(&config_dir(original), state.home())
            && let Some(own) = own_credential(state, parent)
        {
            own.variables.iter().for_each(|name| env.remove(name));
        }
        env.remove(vars::CLAUDE_SWITCH_OVERRIDE);
        env.remove(vars::CLAUDE_SWITCH_RESTRICTED_BY);
        Self { env, removed: Vec::new(), withheld: Env::default(), is_strict }
    }

    /// Takes out each credential with its address. An address with no credential stays, as a proxy
    /// that the user chose for their login, unless its credential is in another account's settings.
    fn withhold(&mut self, state: &StateDir, registry: &Registry, account: &Account) {
        let env = &self.env;
        let holds_the_credential = |account: &Account| {
            let dir = account.config_dir.path(state.home());
            let sources = Sources::read(&dir, None, &Args::default());
            sources.address().is_none() && !sources.overrides(env).is_empty()
        };
        let is_anothers = || {
            overrides::names_a_server(env)
                && !holds_the_credential(account)
                && registry.accounts().iter().any(holds_the_credential)
        };
        if self.overrides_login() || is_anothers() {
            self.removed = overrides::with_companions(env);
            self.withheld = self.removed.iter().filter_map(|it| Some((it, env.get(it)?))).collect();
            self.removed.iter().for_each(|name| self.env.remove(name));
        }
    }

    /// This environment, for a Claude that will load `sources`.
    ///
    /// For an account that was named or bound, it fails if they outrank its login, or would send it
    /// to the address of a token that was taken out. A plain `claude` gets that token back instead.
    pub fn checked(mut self, sources: &Sources) -> Result<Self, Error> {
        let cause = sources.overrides(&self.env).into_iter().next();
        let parted = overrides::in_env(&self.withheld).first().copied().zip(sources.address());
        match (&cause, parted) {
            (Some(cause), _) if self.is_strict => {
                return Err(Error::Overridden { cause: cause.clone() });
            }
            (_, Some((token, cause))) if self.is_strict => {
                return Err(Error::OtherServer { cause, token });
            }
            (Some(_), _) | (_, Some(_)) => {
                for name in std::mem::take(&mut self.removed) {
                    self.env.set(name, self.withheld.get(name).unwrap_or_default());
                }
            }
            (None, None) => {}
        }
        let by_variable = overrides::in_env(&self.env).first().map(|&name| name.to_owned());
        if let Some(name) = cause.map(|cause| cause.key).or(by_variable) {
            self.env.set(vars::CLAUDE_SWITCH_OVERRIDE, name);
        }
        Ok(self)
    }

    /// Whether something outranks the account's login: a variable that is left, or a setting that
    /// [`Environment::checked`] found.
    pub fn overrides_login(&self) -> bool {
        self.env.get(vars::CLAUDE_SWITCH_OVERRIDE).is_some()
            || !overrides::in_env(&self.env).is_empty()
    }

    /// The variables to set or unset in `original` for it to become this environment. Those that
    /// choose a login or its server are unset even if `original` lacks them, so that the list can
    /// be kept and used elsewhere.
    pub fn changes_from(&self, original: &Env) -> Vec<(&'static str, Option<&str>)> {
        let always = [vars::CLAUDE_CONFIG_DIR, vars::CLAUDE_SWITCH_ACCOUNT];
        let cache = vars::CLAUDE_CODE_PLUGIN_CACHE_DIR;
        let cache = Some(&cache).filter(|it| self.env.get(it).or(original.get(it)).is_some());
        let ours = [
            vars::CLAUDE_SWITCH_LAUNCHER,
            vars::CLAUDE_SWITCH_OVERRIDE,
            vars::CLAUDE_SWITCH_RESTRICTED_BY,
            vars::CLAUDE_CODE_REMOTE_MEMORY_DIR,
        ];
        let stale = vars::CLAUDE_SESSION.iter().chain(&ours);
        let stale = stale.filter(|name| self.env.get(name) != original.get(name));
        let logins = overrides::names().filter(|name| self.env.get(name).is_none());
        let others = self.removed.iter().filter(|&&it| overrides::names().all(|name| name != it));
        let names = always.iter().chain(cache).chain(stale).copied().chain(logins);
        names.chain(others.copied()).map(|name| (name, self.env.text(name))).collect()
    }

    /// The line that tells the user what was taken out, if anything was.
    pub fn notice(&self) -> Option<String> {
        let names = self.removed.join(", ");
        (!names.is_empty())
            .then(|| format!("ignoring {names}, so that the account uses its own login and server"))
    }
}

/// Whether Claude by itself, on `~/.claude`, would have made this start with the credential in `env`.
fn would_be_used(state: &StateDir, env: &Env, choice: &Choice) -> bool {
    let home = state.home();
    if matches!(choice.rule, Rule::Conversation | Rule::Unbilled(_)) {
        // It would not have found a conversation in another history, unless that credential made it.
        let history = |dir: &ConfigDir| transcript::history(&dir.path(home));
        let recipient = choice.conversation.as_ref().and_then(|id| state.recipient(id));
        if history(&choice.dir) != history(&ConfigDir::Default)
            && !recipient.is_some_and(|it| it.is_overridden)
        {
            return false;
        }
    }
    let was_declined = |key| StateFile::of(&ConfigDir::Default, home).has_declined_key(key);
    choice.prints
        || overrides::in_env(env) != [overrides::API_KEY]
        || !env.text(overrides::API_KEY).is_some_and(was_declined)
}

fn select(env: &mut Env, home: &Utf8Path, registry: &Registry, account: &Account, dir: &ConfigDir) {
    let cache = vars::CLAUDE_CODE_PLUGIN_CACHE_DIR;
    let is_ours = |set: &str| {
        let mut accounts = registry.accounts().iter();
        accounts.any(|it| linked_plugins(home, registry, it).is_some_and(|dir| dir == set))
    };
    if env.text(cache).is_some_and(is_ours) {
        env.remove(cache);
    }
    if let (None, Some(plugins)) = (env.get(cache), linked_plugins(home, registry, account)) {
        env.set(cache, plugins);
    }
    // An enclosing Claude's settings may have named its memory, which need not be this account's.
    let memory = vars::CLAUDE_CODE_REMOTE_MEMORY_DIR;
    let is_anothers =
        |set: &str| registry.accounts().iter().any(|it| it.config_dir.path(home) == set);
    if env.text(memory).is_some_and(is_anothers) {
        env.remove(memory);
    }
    // An SDK leaves it empty, which would put every account on the login of `~/.claude`.
    if env.get(overrides::LOGIN_DIR).is_none() {
        env.remove(overrides::LOGIN_DIR);
    }
    match dir.spelling() {
        Some(dir) => env.set(vars::CLAUDE_CONFIG_DIR, dir),
        None => env.remove(vars::CLAUDE_CONFIG_DIR),
    }
    env.set(vars::CLAUDE_SWITCH_ACCOUNT, account.name.as_str());
    env.remove(vars::CLAUDE_SWITCH_LAUNCHER);
}

/// The plugins that `account` links to, spelled as the account that holds them spells them, since
/// Claude's records of its plugins must all use one spelling.
fn linked_plugins(home: &Utf8Path, registry: &Registry, account: &Account) -> Option<Utf8PathBuf> {
    let plugins = |account: &Account| account.config_dir.path(home).join("plugins");
    let own = Some(plugins(account)).filter(|own| own.is_symlink())?;
    let real = switch_files::resolve(&own).ok()?;
    let leads_there = |it: &&Account| switch_linker::is_same(&plugins(it), &real);
    let holders = registry.accounts().iter().filter(leads_there);
    // Where the first account's are a link into a dotfiles repo, nobody has a real dir.
    let made_by_us =
        |it: &Account| it.sharing.as_ref().is_some_and(|it| it.level > ShareLevel::None);
    match holders.min_by_key(|it| (plugins(it).is_symlink(), made_by_us(it))) {
        Some(holder) if made_by_us(holder) && plugins(holder).is_symlink() => Some(real),
        Some(holder) => (holder.id != account.id).then(|| plugins(holder)),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choose::{Wanted, choose};

    #[test]
    fn only_a_plain_start_keeps_a_token() {
        let home = std::env::temp_dir();
        let env = Env::default().with(vars::HOME, &home).with("ANTHROPIC_API_KEY", "key");
        let (state, mut registry) = (StateDir::locate(&env).unwrap(), Registry::default());
        registry.add("main".parse().unwrap(), ConfigDir::Default).unwrap();
        registry.add("work".parse().unwrap(), ConfigDir::Explicit("/a//b/".into())).unwrap();
        let start = |name| {
            let choice = choose(&state, &env, &registry, Wanted::new(name, None, &[])).unwrap();
            Environment::of_choice(&state, &env, &registry, &choice)
        };
        assert!(start(None).overrides_login());
        assert_eq!(start(Some("main")).removed, ["ANTHROPIC_API_KEY"]);
        let work = start(Some("work"));
        assert!(!work.overrides_login());
        assert_eq!(work.env.text(vars::CLAUDE_CONFIG_DIR), Some("/a//b/"));
        let emptied = Env::default().with(overrides::LOGIN_DIR, "");
        let own = Environment::of(&state, &emptied, &registry, &registry.accounts()[1]).env;
        assert!(own.iter().all(|(name, _)| name != overrides::LOGIN_DIR));
        let back = Environment::of(&state, &work.env, &registry, &registry.accounts()[0]);
        assert_eq!(back.env.get(vars::CLAUDE_CONFIG_DIR), None);
        assert_eq!(back.env.get(vars::HOME), Some(home.as_os_str()));
    }
}
