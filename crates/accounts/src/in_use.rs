//! Whether an account is in use.

use switch_claude::session::Session;
use switch_plan::Refusal;
use switch_protocol::LauncherRecord;
use switch_registry::{Account, StateDir};

/// Fails if a Claude is running on `account`, with a launcher or without.
pub(crate) fn refuse_if_in_use(state: &StateDir, account: &Account) -> Result<(), Refusal> {
    let launcher = LauncherRecord::all(state).into_iter().find(|it| it.account == account.id);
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
