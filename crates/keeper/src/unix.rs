//! The shell prefix. It gives a keeper to the commands that the mod has announced, and runs
//! whatever else Claude starts at that moment as Claude would have.

mod following;
mod holder;
mod keeper;
mod system;
mod wire;

use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use switch_claude::shell;
use switch_types::{Env, vars};

pub(crate) use self::following::{Connection, follow};
use self::holder::Holder;
use self::system::Side;
use self::wire::Message;
use crate::Jobs;

pub(crate) fn run(env: &Env, args: &[OsString]) -> Option<io::Result<u8>> {
    let (program, args) = args.split_first()?;
    let jobs = Jobs::of_prefix(program.to_str()?.into())?;
    if let Some(script) = args.first() {
        return Some(Err(first_step(env, &jobs, &script.to_string_lossy())));
    }
    // With no script at all, the mod is making sure that the prefix can still be run.
    let Some(script) = env.text(vars::CLAUDE_SWITCH_KEEPER) else { return Some(Ok(0)) };
    let kept = announced(env, script).and_then(|command| start(env, jobs, command, script));
    Some(kept.unwrap_or_else(|| Err(as_claude_would(env, script).exec())))
}

/// Replaces this process, whose arguments hold `script`: a `pkill -f` in the script would match them.
fn first_step(env: &Env, jobs: &Jobs, script: &str) -> io::Error {
    if announced(env, script).is_some() && !shell::is_sandboxed(env) {
        // If this fails, the command still runs.
        let _ = Command::new(jobs.prefix()).env(vars::CLAUDE_SWITCH_KEEPER, script).exec();
    }
    as_claude_would(env, script).exec()
}

/// The background command that `script` runs, if the mod has announced it.
fn announced(env: &Env, script: &str) -> Option<String> {
    let all: Vec<String> = serde_json::from_str(env.text(vars::CLAUDE_SWITCH_ANNOUNCED)?).ok()?;
    all.into_iter().find(|command| shell::runs(script, command))
}

/// What runs `script` when the user's own prefix, or none, stands in place of ours.
fn as_claude_would(env: &Env, script: &str) -> Command {
    let mut env = env.clone();
    match env.get(vars::CLAUDE_SWITCH_PREFIX).map(ToOwned::to_owned) {
        Some(own) => env.set(vars::CLAUDE_CODE_SHELL_PREFIX, own),
        None => env.remove(vars::CLAUDE_CODE_SHELL_PREFIX),
    }
    env.remove(vars::CLAUDE_SWITCH_PREFIX);
    env.remove(vars::CLAUDE_SWITCH_ANNOUNCED);
    env.remove(vars::CLAUDE_SWITCH_KEEPER);
    shell::command(&env, script)
}

/// Runs `script` under a keeper. Returns none if it has not been started.
fn start(env: &Env, jobs: Jobs, command: String, script: &str) -> Option<io::Result<u8>> {
    let (ours, theirs) = UnixStream::pair().ok()?;
    match system::detach().ok()? {
        Side::Between => Some(Ok(0)),
        Side::Detached => {
            drop(ours);
            // Its stderr is the command's, so it fails in silence. The holder notices.
            let kept = keeper::keep(&jobs, command, as_claude_would(env, script), theirs);
            Some(Ok(kept.is_err().into()))
        }
        Side::Original => {
            drop(theirs);
            let Ok((Message::Keeper(id), _)) = wire::receive(&ours) else { return None };
            match Holder::greeted(jobs, id, ours) {
                Ok(Some(holder)) => Some(holder.hold()),
                Ok(None) => None,
                // It may have begun, and must not run twice.
                Err(error) => Some(Err(error)),
            }
        }
    }
}
