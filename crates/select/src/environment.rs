//! The environment that puts a program on an account.

use camino::{Utf8Path, Utf8PathBuf};
use switch_registry::{Account, Registry, ShareLevel, StateDir};
use switch_types::{ConfigDir, Env, vars};

use crate::choose::{Choice, Rule};
use crate::inherited::without_stale_session;

/// The variables to start a program with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// All of them.
    pub env: Env,
    /// Those that were taken out because they outrank the account's login.
    pub removed: Vec<&'static str>,
}

impl Environment {
    /// `original`, changed so that Claude runs on `account` and on its stored login.
    pub fn of(state: &StateDir, original: &Env, registry: &Registry, account: &Account) -> Self {
        let mut env = without_stale_session(original, registry, state.home());
        let removed: Vec<_> = overrides(&env).collect();
        removed.iter().for_each(|name| env.remove(name));
        select(&mut env, state.home(), registry, account, &account.config_dir);
        Self { env, removed }
    }

    /// The environment for a start of Claude.
    ///
    /// A plain `claude` that lands on `~/.claude`, or on a dir that is no account, is what it would
    /// be without us, and keeps the variables that outrank a login.
    pub fn of_choice(
        state: &StateDir,
        original: &Env,
        registry: &Registry,
        choice: &Choice,
    ) -> Self {
        let home = state.home();
        let mut env = without_stale_session(original, registry, home);
        let Some(account) = &choice.account else { return Self { env, removed: Vec::new() } };
        let plain =
            choice.rule != Rule::Named && choice.dir.path(home) == ConfigDir::Default.path(home);
        let removed: Vec<_> = overrides(&env).filter(|_| !plain).collect();
        removed.iter().for_each(|name| env.remove(name));
        select(&mut env, home, registry, account, &choice.dir);
        Self { env, removed }
    }

    /// Whether a variable is left that outranks the account's login.
    pub fn overrides_login(&self) -> bool {
        overrides(&self.env).next().is_some()
    }

    /// The variables to set or unset in `original` for it to become this environment. Those that
    /// choose a login are always among them, so that the list can be kept and used elsewhere.
    pub fn changes_from(&self, original: &Env) -> Vec<(&'static str, Option<&str>)> {
        let always = [vars::CLAUDE_CONFIG_DIR, vars::CLAUDE_SWITCH_ACCOUNT];
        let cache = vars::CLAUDE_CODE_PLUGIN_CACHE_DIR;
        let cache = Some(&cache).filter(|it| self.env.get(it).or(original.get(it)).is_some());
        let stale = vars::CLAUDE_SESSION.iter().chain(&[vars::CLAUDE_SWITCH_LAUNCHER]);
        let stale = stale.filter(|name| self.env.get(name) != original.get(name));
        let names = always.iter().chain(cache).chain(stale).chain(vars::LOGIN_OVERRIDES);
        names.map(|&name| (name, self.env.text(name))).collect()
    }

    /// The line that tells the user what was taken out, if anything was.
    pub fn notice(&self) -> Option<String> {
        let names = self.removed.join(", ");
        (!names.is_empty())
            .then(|| format!("ignoring {names}, which would override the account's login"))
    }
}

fn overrides(env: &Env) -> impl Iterator<Item = &'static str> {
    vars::LOGIN_OVERRIDES.iter().copied().filter(|name| env.get(name).is_some())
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
    fn only_a_plain_start_on_the_default_dir_keeps_a_token() {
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
        let back = Environment::of(&state, &work.env, &registry, &registry.accounts()[0]);
        assert_eq!(back.env.get(vars::CLAUDE_CONFIG_DIR), None);
        assert_eq!(back.env.get(vars::HOME), Some(home.as_os_str()));
    }
}
