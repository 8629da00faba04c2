//! Whether background commands can be kept through a move.

use std::io;

use switch_keeper::Jobs;
use switch_registry::Account;

use super::{LaunchContext, program};

impl LaunchContext {
    /// Whether a command may be kept for or from a Claude on `account`.
    pub(crate) fn may_keep_commands(&self, account: &Account) -> bool {
        let launcher = self.state.config().launcher;
        if !(cfg!(unix) && launcher.keep_commands && launcher.r#mod) {
            return false;
        }
        let sources = self.sources(account);
        self.registry().accounts().len() > 1
            && !sources.has_sandbox()
            && sources.mods_forbidden().is_none()
            && sources.hooks_off().is_none()
    }

    /// Makes the folder in which this launcher meets its keepers.
    pub(crate) fn create_jobs(&self) -> io::Result<Jobs> {
        Jobs::create(self.file("kept"), &program(&self.state, "cc-guard"))
    }
}
