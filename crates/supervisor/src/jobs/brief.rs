//! Saving a handoff brief, and what else a handoff reads from disk.

use camino::Utf8Path;
use jiff::Timestamp;
use switch_claude::{brief, transcript};
use switch_machine::{Brief, HandoffFailure, Observation, Resume};
use switch_registry::StateDir;
use switch_types::AccountId;

use super::{await_write, keep_newest};

const KEPT: usize = 500;

/// Saves a brief for good. The conversation that it stands for is cleared next.
pub(crate) fn save(
    state: &StateDir,
    account: &AccountId,
    conversation: &Resume,
    text: String,
) -> Result<Brief, HandoffFailure> {
    if !brief::says_something(&text) {
        return Err(HandoffFailure::Empty);
    }
    brief::parts(&text).ok_or(HandoffFailure::TooLong)?;
    let id: String =
        conversation.id.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-').collect();
    let path =
        state.briefs().join(format!("{}-{id}.md", Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
    let file = format!("<!-- conversation: {id} -->\n<!-- account: {account} -->\n{text}\n");
    switch_files::create_private_dir(&state.briefs())
        .and_then(|()| switch_files::write(&path, file.as_bytes()))
        .map_err(|cause| HandoffFailure::NotSaved(cause.to_string()))?;
    keep_newest(&state.briefs(), ".md", KEPT);
    let colour = transcript::colour(&conversation.transcript);
    Ok(Brief { continues: brief::wants_to_continue(&text), text, path, colour })
}

/// Waits until the conversation has been given this `colour`.
pub(crate) fn await_colour(transcript: &Utf8Path, colour: &str) -> Option<Observation> {
    await_write(|| (transcript::colour(transcript)? == colour).then_some(Observation::LineTaken))
}
