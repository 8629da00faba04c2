//! Keeping the user's SessionEnd hooks for the conversation's real end.
//!
//! The mod holds them back, as in a terminal. But a Claude whose input is closed exits at a limit by
//! itself, before we know whether another will follow. If none does, one is started only to end.

use std::process::{Command, Stdio};

use camino::Utf8PathBuf;
use switch_claude::claude_mod;
use switch_machine::Resume;

use super::{PipesHost, Services};

fn note(services: &Services) -> Utf8PathBuf {
    services.context.file("end-note")
}

/// Lets the mod of the Claude that `command` starts know of a move.
pub(super) fn prepare(command: &mut Command, services: &Services) {
    command.env(claude_mod::LEAVING_VARIABLE, services.context.leaving_mark());
    command.env(claude_mod::END_NOTE_VARIABLE, note(services));
}

/// Whether the Claude that has just exited has left its hooks for later.
pub(super) fn take_note(services: &Services) -> bool {
    let is_written = fs_err::read(note(services)).is_ok_and(|it| !it.is_empty());
    let _ = fs_err::remove_file(note(services));
    is_written
}

impl PipesHost<'_> {
    /// Claude has no more input, and so will exit when its turn ends, at a limit too.
    pub(super) fn expect_exit(&self, services: &Services) {
        let context = &services.context;
        // Hooks that come with a client's first request could not be run without that client.
        if self.may_move(services)
            && (self.relay.is_busy() || self.relay.is_withholding())
            && !context.args.has("--await-initialize")
            && context.has_session_end_hook(&services.account)
        {
            // Without it they run at the move, which names them.
            let _ = switch_files::write_cache(&note(services), b"");
        }
    }

    /// Runs the hooks that were left for later, in a Claude that resumes and has nothing to do.
    pub(super) fn end_session(&self, services: &Services) -> Option<()> {
        let id = self.relay.session()?.to_owned();
        let resume = Resume { transcript: self.transcript(&id, services)?, id };
        let args = self.next_arguments(Some(&resume), services);
        let mut command = services.context.piped_command(&services.account, &args).ok()?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).status().ok().map(drop)
    }
}
