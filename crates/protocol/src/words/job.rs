//! What the user is told about a background session.

use switch_machine::Move;
use switch_types::AccountName;
use switch_types::text::printable;

use super::moves::headline;

/// What a move names when no mod can read the input box of a job that somebody has had open.
pub const UNSEEN_DRAFT: &str = "text that was left unsent in the input box";

/// How the job `id` is called beside terminals.
pub fn label(id: &str) -> String {
    format!("job {}", printable(id))
}

/// The job `id` has met a limit, and the usage manager is off.
pub fn stays_at_limit(id: &str, account: &AccountName) -> String {
    format!(
        "stopped at a limit of {account}; `switchctl switch NAME --job {}` moves it",
        printable(id)
    )
}

/// Claude has `said` this in place of resuming a job on `account`.
pub fn not_resumed(account: &AccountName, said: &str) -> String {
    format!("Claude did not resume it on {account}: {}", printable(said))
}

/// Claude has `said` this in place of stopping a job for a move.
pub fn not_stopped(said: &str) -> String {
    format!("no switch: Claude did not stop it: {}", printable(said))
}

/// Why the job `id` is not stopped.
pub fn holds_a_paste(id: &str) -> String {
    format!(
        "its input box has a paste that would be lost; send or delete it in `claude attach {id}`"
    )
}

/// What is said of a move that has been accepted while the job works.
pub fn switching_between_steps(planned: &Move) -> String {
    format!("{}, once its running step has finished", headline(planned, false))
}
