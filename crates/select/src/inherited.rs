//! What the environment that we were started with says about accounts.

use camino::Utf8Path;
use switch_claude::process;
use switch_registry::Registry;
use switch_types::{ConfigDir, Env, vars};

/// The config dir that Claude would use in `env`.
pub fn config_dir(env: &Env) -> ConfigDir {
    env.text(vars::CLAUDE_CONFIG_DIR)
        .map_or(ConfigDir::Default, |dir| ConfigDir::Explicit(dir.into()))
}

/// `env` without what it inherited from a Claude that is no longer above us, as in a tmux server.
pub fn without_stale_session(env: &Env, registry: &Registry, home: &Utf8Path) -> Env {
    let mut env = env.clone();
    if env.get(vars::CLAUDE_PID).is_none() || process::enclosing_claude(&env).is_some() {
        return env;
    }
    // A dir that is not the named account's was exported by the user since.
    let named = env.text(vars::CLAUDE_SWITCH_ACCOUNT).map(|name| registry.named(name));
    let dir_is_ours = match named {
        Some(Ok(account)) => account.config_dir == config_dir(&env),
        Some(Err(_renamed)) => registry.at(&config_dir(&env), home).is_some(),
        None => false,
    };
    if dir_is_ours {
        env.remove(vars::CLAUDE_CONFIG_DIR);
    }
    let ours =
        [vars::CLAUDE_SWITCH_ACCOUNT, vars::CLAUDE_SWITCH_LAUNCHER, vars::CLAUDE_SWITCH_OVERRIDE];
    for name in vars::CLAUDE_SESSION.iter().chain(&ours) {
        env.remove(name);
    }
    env
}
