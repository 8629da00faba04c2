//! Starting a command under a keeper, and following one that has been kept.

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

use self::holder::Holder;
use self::system::Side;
use self::wire::Message;
use crate::{FOLLOW, Jobs, Shim};

pub(crate) fn run(env: &Env, args: &[OsString]) -> Option<io::Result<u8>> {
    let (program, args) = args.split_first()?;
    if let [flag, folder, id, run] = args
        && flag == FOLLOW
    {
        let (id, run) = (id.to_str()?.parse().ok()?, run.to_str()?.parse().ok()?);
        return Some(Holder::follow(Jobs::at(folder.to_str()?), id, run).and_then(Holder::hold));
    }
    let shim = Shim::at(program.to_str()?.into())?;
    let real_shell = || {
        let mut command = shim.real_shell(env);
        command.args(args);
        command
    };
    let script = args.last().and_then(|script| script.to_str()).unwrap_or_default();
    let is_for_us =
        shell::is_command(script) && !script.contains(FOLLOW) && !shell::is_sandboxed(env);
    let jobs = env.text(vars::CLAUDE_SWITCH_KEEPER).filter(|_| is_for_us);
    let kept = jobs.and_then(|jobs| start(Jobs::at(jobs), real_shell(), script));
    Some(kept.unwrap_or_else(|| Err(real_shell().exec())))
}

/// Runs `command` under a keeper. Returns none if it has not been started.
fn start(jobs: Jobs, command: Command, script: &str) -> Option<io::Result<u8>> {
    let (ours, theirs) = UnixStream::pair().ok()?;
    match system::detach().ok()? {
        Side::Between => Some(Ok(0)),
        Side::Detached => {
            drop(ours);
            // Its stderr is the command's, so it fails in silence. The holder notices.
            Some(Ok(keeper::keep(&jobs, command, script, theirs).is_err().into()))
        }
        Side::Original => {
            drop(theirs);
            let Ok((Message::Keeper(id), _)) = wire::receive(&ours) else { return None };
            match Holder::greeted(jobs, id, 0, ours) {
                Ok(Some(holder)) => Some(holder.hold()),
                Ok(None) => None,
                // It may have begun, and must not run twice.
                Err(error) => Some(Err(error)),
            }
        }
    }
}
