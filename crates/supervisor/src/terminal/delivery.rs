//! Giving a handoff brief to the conversation that `/clear` begins.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::brief;
use switch_claude::settings::BRIEF_PARTS;
use switch_machine::Brief;

/// A brief on its way to the new conversation. Its hooks fetch a part each, in any order.
pub(super) struct Delivery {
    path: Utf8PathBuf,
    parts: Vec<String>,
    fetched: usize,
    has_begun: bool,
}

impl Delivery {
    pub(super) fn new(brief: &Brief) -> Self {
        let parts = brief::parts(&brief.text).unwrap_or_default();
        Self { path: brief.path.clone(), parts, fetched: 0, has_begun: false }
    }

    /// The new conversation has begun. Returns where the brief is saved.
    pub(super) fn begin(&mut self) -> &Utf8Path {
        self.has_begun = true;
        &self.path
    }

    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Whether the new conversation has begun, and some of its hooks have yet to come.
    pub(super) fn is_under_way(&self) -> bool {
        self.has_begun && self.fetched < BRIEF_PARTS
    }

    /// What the hook for `part` is to give the model, if anything.
    pub(super) fn fetch(&mut self, part: usize) -> Option<String> {
        if self.fetched >= BRIEF_PARTS {
            return None;
        }
        self.fetched += 1;
        self.parts.get(part).cloned()
    }
}
