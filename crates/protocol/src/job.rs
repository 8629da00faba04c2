//! Reaching the launcher of a background session.
//!
//! Claude's daemon starts these sessions, in many ways and with no launcher above them. So the first
//! hook, statusline or mod that runs in one starts a launcher beside it.

use std::process::{Command, Stdio};

use switch_claude::job;
use switch_registry::StateDir;
use switch_types::{Env, vars};

use crate::LauncherRecord;

/// The launcher's option for that, with the pid of the job's Claude. The command ends once the job
/// has a launcher, or cannot have one.
pub const START: &str = "--start-for-job";

/// `env`, which came from the Claude `pid`, naming the launcher of that Claude if it is a job. What
/// a job has inherited is the launcher of whoever started the daemon.
pub fn with_own_launcher(state: &StateDir, env: &Env, pid: Option<u32>) -> Env {
    let mut env = env.clone();
    let Some((dir, session)) = pid.and_then(|pid| job::running_as(&env, pid)) else { return env };
    let find = || LauncherRecord::of_job(state, dir, &session);
    let launcher = find().or_else(|| {
        start(&env, session.pid)?;
        find()
    });
    match launcher {
        Some(launcher) => env.set(vars::CLAUDE_SWITCH_LAUNCHER, launcher.pid.to_string()),
        None => env.remove(vars::CLAUDE_SWITCH_LAUNCHER),
    }
    env
}

fn start(env: &Env, pid: u32) -> Option<()> {
    // There it would inherit the hook's output, and Claude would wait for that to close.
    if cfg!(windows) {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().ok()?.with_file_name("launch"));
    command.args([START, &pid.to_string()]).env_clear().envs(env.iter());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.status().ok().map(drop)
}
