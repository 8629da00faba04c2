//! Saving a handoff brief, and giving it to the conversation that `/clear` begins.

use jiff::Timestamp;
use switch_claude::hook::Answer;
use switch_claude::settings::BRIEF_PARTS;
use switch_claude::{brief, transcript};
use switch_machine::{Brief, HandoffFailure, Resume};
use switch_protocol::Reply;
use switch_registry::StateDir;
use switch_types::AccountId;
use switch_types::text::short_path;

use super::{Driver, jobs};

const KEPT: usize = 500;

/// Saves a brief for good. The conversation that it stands for is cleared next.
pub(super) fn save(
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
    jobs::keep_newest(&state.briefs(), ".md", KEPT);
    let colour = transcript::colour(&conversation.transcript);
    Ok(Brief { continues: brief::wants_to_continue(&text), text, path, colour })
}

/// A brief on its way to the new conversation. Its hooks fetch a part each, in any order.
pub(super) struct Delivery {
    brief: Brief,
    parts: Vec<String>,
    fetched: usize,
    has_begun: bool,
}

impl Delivery {
    pub(super) fn new(brief: &Brief) -> Self {
        let parts = brief::parts(&brief.text).unwrap_or_default();
        Self { brief: brief.clone(), parts, fetched: 0, has_begun: false }
    }

    /// Whether the new conversation has begun, and some of its hooks have yet to come.
    pub(super) fn is_under_way(&self) -> bool {
        self.has_begun && self.fetched < BRIEF_PARTS
    }
}

impl Driver<'_> {
    /// Another conversation has begun. If it gets a brief, this returns what to tell the user.
    pub(super) fn begin_delivery(&mut self, cleared: bool) -> Option<String> {
        self.claude.delivery.take_if(|delivery| !cleared || delivery.has_begun);
        let delivery = self.claude.delivery.as_mut()?;
        delivery.has_begun = true;
        Some(format!(
            "handed off; the old conversation is still under /resume, and its brief is {}",
            short_path(&delivery.brief.path, self.context.state.home())
        ))
    }

    pub(super) fn brief_part(&mut self, part: usize) -> Reply {
        self.observe(switch_machine::Observation::Tick);
        let delivery = self.claude.delivery.as_mut().filter(|it| it.fetched < BRIEF_PARTS);
        let text = delivery.and_then(|delivery| {
            delivery.fetched += 1;
            delivery.parts.get(part).cloned()
        });
        text.map_or(Reply::Done, |text| Reply::Answer(Answer::Context(text)))
    }
}
