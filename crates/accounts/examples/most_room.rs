//! Starts a program on the account with the most room, within the pool that `claude` would start in.
//!
//! ```sh
//! cargo run -p switch-accounts --example most_room -- claude -p "hello"
//! ```
#![allow(clippy::print_stderr)]

use std::error::Error;
use std::process::{Command, ExitCode};

use jiff::Timestamp;
use switch_accounts::choose::{Wanted, choose};
use switch_accounts::environment::Environment;
use switch_accounts::poll;
use switch_registry::{Env, StateDir};
use switch_usage::{Schedule, most_room};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut words = std::env::args_os().skip(1);
    let program = words.next().ok_or("usage: most_room PROGRAM [ARGS...]")?;
    let env: Env = std::env::vars_os().collect();
    let (state, now) = (StateDir::locate(&env)?, Timestamp::now());

    // The usage service blocks those who ask too often, so the shared schedule has the last word.
    let ids = state.registry()?.accounts().iter().map(|it| it.id.clone()).collect::<Vec<_>>();
    let due = ids.into_iter().filter(|id| Schedule::load(&state, id).allows_poll(now));
    poll::refresh(&state, &env, &due.collect::<Vec<_>>(), |_| {});

    let registry = state.registry()?;
    let cwd = camino::Utf8PathBuf::try_from(std::env::current_dir()?)?;
    let usual = choose(&state, &env, &registry, Wanted::new(None, Some(&cwd), &[]))?;
    let pool = usual.account.ok_or("no account; run `switchctl setup`")?.pool();
    let accounts = registry.accounts().iter().filter(|account| account.pool() == pool);
    let room = most_room(&state, accounts, None, now).ok_or("no signed-in account has room")?;

    eprintln!("starting on {}", room.account.name);
    let env = Environment::of(&state, &env, &registry, room.account).env;
    let status = Command::new(program).args(words).env_clear().envs(env.iter()).status()?;
    Ok(ExitCode::from(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)))
}
