//! Whether an account is in use.

use switch_claude::session::Session;
use switch_plan::Refusal;
use switch_protocol::LauncherRecord;
use switch_registry::{Account, StateDir};

/// Fails if a Claude is running on `account`, with a launcher or without.
pub(crate) fn refuse_if_in_use(state: &StateDir, account: &Account) -> Result<(), Refusal> {
    let launcher = LauncherRecord::all(state).into_iter().find(|it| it.account == account.id);
    let place = launcher.map(|it| match it.cwd {
        Some(cwd) => format!("in {cwd} (launcher {})", it.pid),
        None => format!("by the launcher {}", it.pid),
    });
    let place = place.or_else(|| {
        let live = Session::live(&account.config_dir.path(state.home()));
        live.first().map(|it| format!("by the Claude with pid {}", it.pid))
    });
    place.map_or(Ok(()), |place| Err(Refusal::InUse { name: account.name.clone(), place }))
}
