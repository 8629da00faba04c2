//! Giving a background session its launcher, which has to outlive that session's first Claude.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use switch_claude::args::Args;
use switch_claude::job::{self, Job};
use switch_claude::project;
use switch_claude::settings::{self, Settings};
use switch_claude::sources::override_in_use;
use switch_files::Lock;
use switch_machine::Notice;
use switch_protocol::LauncherRecord;
use switch_registry::StateDir;
use switch_select::billed::own_credential;
use switch_select::environment::Environment;
use switch_select::{choose, inherited};
use switch_types::{Env, vars};

use super::JobHost;
use crate::Error;
use crate::context::{LaunchContext, arguments};
use crate::launcher::Preparing;

/// The launcher's option for following a job, with the pid of that job's Claude.
pub(crate) const FOLLOW: &str = "--follow-job";

/// How long a hook waits for its job's launcher.
const START_TIMEOUT: Duration = Duration::from_secs(10);

const START_INTERVAL: Duration = Duration::from_millis(5);

/// Starts a launcher for the job whose Claude is `pid`, and returns an exit code once there is one.
/// That launcher is then an orphan, which ending the job's processes does not reach.
pub(crate) fn start_launcher(state: &StateDir, env: &Env, pid: u32) -> i32 {
    let start = || {
        let (dir, session) = job::running_as(env, pid)?;
        let mut command = Command::new(std::env::current_exe().ok()?);
        command.args([FOLLOW, &pid.to_string()]).env_clear().envs(env.iter());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut child, began) = (command.spawn().ok()?, Instant::now());
        while began.elapsed() < START_TIMEOUT && child.try_wait().ok()?.is_none() {
            if LauncherRecord::of_job(state, dir, &session).is_some() {
                return Some(());
            }
            std::thread::sleep(START_INTERVAL);
        }
        None
    };
    i32::from(start().is_none())
}

/// Is the launcher of the job whose Claude is `pid` for as long as that job lasts, unless it has one
/// or is on no account of ours. `env` is that of one of its hooks.
pub(crate) fn follow(
    state: StateDir,
    env: &Env,
    pid: u32,
    on_notice: &mut dyn FnMut(&Notice),
) -> Result<i32, Error> {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let registry = state.readable_registry();
    let account = registry.at(&inherited::config_dir(env), state.home());
    let Some(((dir, session), account)) = job::running_as(env, pid).zip(account) else {
        return Ok(0);
    };
    // A job's first hook, its statusline and its mod all come here at once.
    let lock = Lock::acquire_within(&state.requests().join("jobs.lock"), START_TIMEOUT)
        .map_err(switch_claude::Error::from)?;
    if LauncherRecord::of_job(&state, dir, &session).is_some() {
        return Ok(0);
    }
    let job = session.job_id.as_deref().and_then(|id| Job::of(dir, id));
    let outer = job::daemon_env(dir).or_else(|| job::outer_env(pid));
    let Some((job, outer)) = job.zip(outer) else { return Ok(0) };
    let outer = job.env_over(outer, env);

    let overriding = override_in_use(env, own_credential(&state, account));
    if let Some(cwd) = &job.cwd {
        // If it is gone, the checks before a move say so.
        let _ = std::env::set_current_dir(cwd);
    }
    let cwd = std::env::current_dir().ok().map(|cwd| project::as_text(&cwd));
    let options = job.options();
    let passed =
        options.as_ref().and_then(|it| arguments::passed_settings(&state, env, it).ok()?);
    let mut host = JobHost::new(dir, &job, session, passed.is_some(), lock);
    let environment = Environment::of(&state, &outer, &registry, account);
    let config = state.config();
    let (options, mut passed) = (options.unwrap_or_default(), passed.unwrap_or_default());
    let forked = note(&options, env, vars::CLAUDE_SWITCH_FORK_OF);
    let binding = cwd.as_deref().and_then(|cwd| choose::binding(&registry, cwd));
    let is_chosen = binding.is_some_and(|it| it.account == account.id)
        || note(&options, env, vars::CLAUDE_SWITCH_NAMED) == Some(account.id.to_string());
    passed.overlay(job.settings());
    let mut context = LaunchContext::new(state, outer, cwd, options, passed, &environment)
        .resuming(Some(job.conversation()));
    context.job = Some(job.id.clone());
    host.finish_last_move(&context, account);
    let is_overridden =
        overriding.is_some() || !context.sources(account).overrides(&environment.env).is_empty();
    let mut launcher = Preparing::new(context, config, account.clone(), is_overridden);
    launcher.take_up_job(&host.conversation.id, &job, job.original().or(forked.as_deref()));
    if is_chosen {
        launcher.note_chosen_account();
    }
    launcher.listen().map_err(switch_claude::Error::from)?;
    launcher.run(host, on_notice)
}

/// What the command that started a job with these `options` has noted in the variable `name`.
fn note(options: &Args, env: &Env, name: &str) -> Option<String> {
    let settings = Settings::from_argument(options.value(settings::OPTION)?, env).ok()?;
    settings.get("env")?[name].as_str().map(str::to_owned)
}
