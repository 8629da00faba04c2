//! Which account a start of Claude lands on, and the environment that puts it there.
//!
//! This crate is internal. Other programs reach [`choose`] and [`environment`] through
//! `switch-accounts`.

pub mod billed;
pub mod choose;
pub mod environment;
pub mod inherited;
pub mod job;
pub mod remember;
pub mod resumed;
pub mod sharing;

use switch_claude::Claude;
use switch_registry::StateDir;
use switch_types::Env;

/// The real Claude Code, as the environment and the config name it.
pub fn find_claude(state: &StateDir, env: &Env) -> Result<Claude, switch_claude::Error> {
    Claude::find(env, &state.config().launcher.command, &state.bin())
}
