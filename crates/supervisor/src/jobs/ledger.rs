//! What a launcher does for `switchctl report`: it notes what the managers did, and has the
//! transcripts counted before Claude can delete them.

use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use switch_machine::{Doing, Notice, Status};
use switch_registry::StateDir;
use switch_registry::journal::Event;
use switch_types::AccountId;

use super::is_due;
use crate::context::{LaunchContext, program};

const UPDATE_INTERVAL: Duration = Duration::from_mins(30);

/// Brings the ledger up to date, unless some launcher has lately. Another process does it, since a
/// launcher would not give the memory back.
pub(crate) fn update_when_due(context: &LaunchContext) {
    if !is_due(&context.state.ledger().join("updated"), UPDATE_INTERVAL) {
        return;
    }
    let mut command = Command::new(program(&context.state, "switchctl"));
    command.env_clear().envs(context.env.iter()).arg("tally");
    // Suspended with this terminal, it would keep every report waiting for its lock.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // If it fails, the next report does the work and says what is wrong.
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
}

/// Follows one launcher's conversation for the journal.
#[derive(Default)]
pub(crate) struct Journal {
    /// When the last Claude was being ended for a move.
    left_at: Option<Timestamp>,
    /// The conversation whose brief was saved last.
    briefed: Option<String>,
    /// The conversation that is waiting for room.
    paused: Option<String>,
    /// The last notice was of a pause.
    is_pause_last: bool,
}

impl Journal {
    /// Takes in one step of the machine, after which `conversation` is on `account`.
    pub(crate) fn follow(
        &mut self,
        state: &StateDir,
        (account, conversation): (&AccountId, Option<&str>),
        notices: &[Notice],
        status: Status,
    ) {
        let note = |conversation: &str, event| state.note(Timestamp::now(), conversation, event);
        let id = conversation.unwrap_or_default();
        for notice in notices {
            self.is_pause_last = matches!(notice, Notice::Paused { .. });
            match notice {
                Notice::Switched { from, to, reason, .. } if from != to => {
                    // The next Claude may have had a reply before it is known to be up.
                    let at = self.left_at.take().unwrap_or_else(Timestamp::now);
                    state.note(
                        at,
                        id,
                        Event::Moved { to: account.clone(), by_hand: reason.is_by_hand() },
                    );
                }
                Notice::HandoffSaved { .. } => self.briefed = Some(id.to_owned()),
                Notice::HandedOff => {
                    let event = Event::HandedOff { to: id.to_owned(), on: account.clone() };
                    note(&self.briefed.take().unwrap_or_default(), event);
                }
                Notice::Paused { until, .. } => {
                    self.unpause(state);
                    note(id, Event::Paused { on: account.clone(), until: *until });
                    self.paused = Some(id.to_owned());
                }
                _ => {}
            }
        }
        if status.doing == Some(Doing::Switching) {
            self.left_at = Some(Timestamp::now());
        }
        if !matches!(status.doing, Some(Doing::Paused | Doing::Closing)) {
            self.unpause(state);
        }
    }

    /// The launcher is about to exit. Returns a line for the log, which must not end with a pause.
    pub(crate) fn finish(&mut self, state: &StateDir) -> Option<&'static str> {
        self.unpause(state);
        self.is_pause_last.then_some("Claude has exited, and nothing is carried on")
    }

    fn unpause(&mut self, state: &StateDir) {
        if let Some(conversation) = self.paused.take() {
            state.note(Timestamp::now(), &conversation, Event::Unpaused);
        }
    }
}
