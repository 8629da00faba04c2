//! What the environment that we were started with says about accounts.

use camino::Utf8Path;
use switch_claude::args::Args;
use switch_claude::process;
use switch_registry::{Account, Registry};
use switch_types::{ConfigDir, Env, vars};

/// The config dir that Claude would use in `env`.
pub fn config_dir(env: &Env) -> ConfigDir {
    env.text(vars::CLAUDE_CONFIG_DIR)
        .map_or(ConfigDir::Default, |dir| ConfigDir::Explicit(dir.into()))
}

/// The account of the Claude that started this process, which may have left its tree since, as a
/// script in the background does.
///
/// Once that Claude has ended it counts only for print mode. A person's terminal, as under a tmux
/// server, is then their own.
pub(crate) fn starter<'a>(
    env: &Env,
    registry: &'a Registry,
    home: &Utf8Path,
    args: &Args,
) -> Option<&'a Account> {
    let pid = env.text(vars::CLAUDE_PID)?.parse().ok()?;
    if !args.has("--print") && switch_process::start_time(pid).is_none() {
        return None;
    }
    registry.at(&config_dir(env), home)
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
