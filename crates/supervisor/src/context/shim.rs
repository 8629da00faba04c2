//! Whether a Claude's commands can have keepers, and the shim that gives them one.

use std::io;

use switch_claude::shell;
use switch_keeper::Shim;
use switch_registry::Account;

use super::{LaunchContext, handed, program};

impl LaunchContext {
    /// Whether a command may be handed to a Claude on `account`.
    pub(crate) fn may_keep_commands(&self, account: &Account) -> bool {
        let launcher = self.state.config().launcher;
        cfg!(unix) && launcher.keep_commands && launcher.r#mod && {
            let sources = self.sources(account);
            !sources.has_sandbox() && sources.mods_forbidden().or(sources.hooks_off()).is_none()
        }
    }

    /// The shim for a Claude on `account`, unless nothing could be kept for or from it.
    pub(crate) fn shim(&self, account: &Account) -> io::Result<Option<Shim>> {
        if self.registry().accounts().len() < 2 || !self.may_keep_commands(account) {
            return Ok(None);
        }
        let Some(env) = self.sources(account).leaving_the_shell_to(&self.env) else {
            return Ok(None);
        };
        let Some(shell) = shell::chosen(&env) else { return Ok(None) };
        // A launcher that was started by a hook of another's Claude has inherited that one's.
        if let Some(inherited) = Shim::at(&shell) {
            return Ok(Some(inherited));
        }
        let guard = program(&self.state, "cc-guard");
        let file = fs_err::metadata(&guard)?;
        let build = format!("{} {:?}", file.len(), file.modified()?);
        let folder = handed::keep(&self.state, &[Shim::file(&shell), ("build", build.as_bytes())])?;
        Shim::install(&folder, &guard, &shell).map(Some)
    }
}
