//! Whether an account is in use.

use switch_claude::job::Job;
use switch_claude::layout;
use switch_claude::session::Session;
use switch_plan::{PlanBuilder, Refusal};
use switch_protocol::LauncherRecord;
use switch_registry::{Account, StateDir};
use switch_types::text::printable;

/// Fails if a Claude is running on `account`, with a launcher or without, or a background session
/// is unfinished there.
pub(crate) fn refuse_if_in_use(state: &StateDir, account: &Account) -> Result<(), Refusal> {
    let launcher = LauncherRecord::all(state).into_iter().find(|it| it.account == account.id);
    // Claude's daemon ends the process of a job that waits for long, and keeps the job.
    let jobs = Job::all(&account.config_dir.path(state.home()));
    let unfinished = jobs.into_iter().find(Job::is_unfinished).map(|job| job.id);
    if let Some(id) = launcher.as_ref().and_then(|it| it.job.clone()).or(unfinished) {
        return Err(Refusal::HasJob { name: account.name.clone(), id: printable(&id).into() });
    }
    let Some(launcher) = launcher else { return refuse_if_claude_runs(state, account) };
    let place = match launcher.cwd {
        Some(cwd) => format!("in {cwd} (launcher {})", launcher.pid),
        None => format!("by the launcher {}", launcher.pid),
    };
    Err(Refusal::InUse { name: account.name.clone(), place })
}

/// As [`refuse_if_in_use`], but a launcher that is between two Claudes does not count.
pub(crate) fn refuse_if_claude_runs(state: &StateDir, account: &Account) -> Result<(), Refusal> {
    let live = Session::live(&account.config_dir.path(state.home()));
    let place = live.first().map(|it| format!("by the Claude with pid {}", it.pid));
    place.map_or(Ok(()), |place| Err(Refusal::InUse { name: account.name.clone(), place }))
}

/// Fails if a conversation in the history of `account` is open on an account with another history.
/// That Claude writes to the transcript by its path, which may lead through the dir of `account`.
pub(crate) fn refuse_if_history_is_open(
    builder: &PlanBuilder,
    account: &Account,
) -> Result<(), Refusal> {
    let (state, history) = (builder.state(), builder.path_in(account, layout::PROJECTS));
    let launchers = LauncherRecord::all(state);
    let is_here = |id: &String| {
        let mut projects = history.read_dir_utf8().into_iter().flatten().flatten();
        projects.any(|project| project.path().join(format!("{id}.jsonl")).exists())
    };
    for other in builder.registry().accounts() {
        if switch_linker::is_same(&history, &builder.path_in(other, layout::PROJECTS)) {
            continue;
        }
        let launched =
            launchers.iter().filter(|it| it.account == other.id).map(|it| it.conversation.clone());
        let running =
            Session::live(&other.config_dir.path(state.home())).into_iter().map(|it| it.session_id);
        if let Some(id) = launched.chain(running).flatten().find(is_here) {
            return Err(Refusal::OpenElsewhere {
                name: account.name.clone(),
                id,
                on: other.name.clone(),
            });
        }
    }
    Ok(())
}
