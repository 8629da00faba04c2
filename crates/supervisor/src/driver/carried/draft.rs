//! A draft between two Claudes, with what its chips stand for.
//!
//! A chip's label means something only to the Claude that made it. So each paste and image is
//! pasted again, and the draft is then filled in with the labels that the new Claude gave them.

use std::collections::{HashMap, VecDeque};

use camino::Utf8PathBuf;
use switch_claude::module::{Chip, ChipKind, Draft, Session};
use switch_claude::screen;

use crate::driver::module::BoxContents;

#[derive(Clone, Debug)]
enum Content {
    Text(String),
    Image(Utf8PathBuf),
}

#[derive(Debug)]
pub(super) struct CarriedDraft {
    draft: Draft,
    /// By the numbers of the old chips.
    contents: HashMap<u32, Content>,
    to_paste: VecDeque<u32>,
    /// The new label of each old chip that has one.
    labels: HashMap<u32, String>,
    stage: Stage,
}

#[derive(Clone, Debug)]
enum Stage {
    Packed,
    /// The content of this old chip has been pasted into a box that held this text.
    Pasted {
        chip: u32,
        before: Draft,
    },
    /// The box has been told to hold the draft, in the place of this text.
    Filled {
        before: String,
    },
}

/// What to do next about a draft.
pub(super) enum Step {
    Wait,
    /// Send these bytes to the terminal.
    Paste(String),
    Fill(Draft),
    Done,
    /// Claude does not take it.
    GiveUp,
}

impl CarriedDraft {
    /// What `contents` hold, if anything.
    pub(super) fn of(contents: &BoxContents, session: &Session) -> Option<Self> {
        let draft = Some(contents.whole()).filter(|draft| !draft.text.is_empty())?;
        let content = |chip: Chip<'_>| match chip.kind {
            ChipKind::Image => Some((chip.number, Content::Image(session.image(chip.number)?))),
            _ => Some((chip.number, Content::Text(contents.paste(chip)?.to_owned()))),
        };
        let known: Vec<_> = draft.chips().filter_map(content).collect();
        let to_paste = known.iter().map(|&(number, _)| number).collect();
        let contents = known.into_iter().collect();
        Some(Self { draft, contents, to_paste, labels: HashMap::new(), stage: Stage::Packed })
    }

    /// The labels of the chips whose contents are not known.
    pub(super) fn lost(&self) -> impl Iterator<Item = &str> {
        self.draft.chips().filter(|it| !self.contents.contains_key(&it.number)).map(|it| it.label)
    }

    pub(super) fn has_begun(&self) -> bool {
        !matches!(self.stage, Stage::Packed)
    }

    /// The draft, with the content of each chip that has no new label written out.
    pub(super) fn as_text(&self) -> Draft {
        self.draft.replacing(|chip| {
            match (self.labels.get(&chip.number), self.contents.get(&chip.number)) {
                (Some(label), _) => Some(label.clone()),
                (None, Some(Content::Text(text))) => {
                    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
                }
                (None, Some(Content::Image(path))) => Some(format!("@\"{path}\"")),
                // Its number may be that of another chip in the new Claude.
                (None, None) => Some(chip.label.replace('#', "")),
            }
        })
    }

    /// Looks at the new Claude's box. Where we cannot paste, or Claude is late, chips go in as text.
    pub(super) fn next_step(
        &mut self,
        now: &mut BoxContents,
        may_paste: bool,
        is_late: bool,
    ) -> Step {
        let shown = now.whole();
        match &self.stage {
            Stage::Filled { before } if shown.text != *before => return Step::Done,
            Stage::Filled { .. } if is_late => {
                self.labels.clear();
                return Step::GiveUp;
            }
            Stage::Filled { .. } => return Step::Wait,
            Stage::Pasted { before, .. } if shown.text == before.text && !is_late => {
                return Step::Wait;
            }
            Stage::Pasted { chip, before } => {
                let new = shown.chips().find(|new| before.chips().all(|old| old != *new));
                self.labels.extend(new.map(|new| (*chip, new.label.to_owned())));
            }
            // Whatever reached this Claude first stays, after the draft.
            Stage::Packed => self.draft.text.push_str(&shown.text),
        }
        let next = self.to_paste.pop_front().filter(|_| may_paste && !is_late);
        if let Some((chip, content)) = next.and_then(|it| Some((it, self.contents.get(&it)?))) {
            self.stage = Stage::Pasted { chip, before: shown };
            return Step::Paste(screen::paste(match content {
                Content::Image(path) => path.as_str(),
                Content::Text(text) => {
                    now.note_paste(text);
                    text
                }
            }));
        }
        let draft = self.as_text();
        if draft.text == shown.text {
            return Step::Done;
        }
        self.stage = Stage::Filled { before: shown.text };
        Step::Fill(draft)
    }
}
