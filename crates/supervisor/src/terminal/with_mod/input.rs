//! What the input box holds, as the mod reports it.
//!
//! Claude shows a long paste as a chip. What is behind one is known only by having Claude spell the
//! draft out, which takes a key press, and so a PTY.

use std::collections::VecDeque;

use switch_claude::claude_mod::{Chip, ChipKind, Draft, Session};
use switch_machine::InputBox;

use crate::terminal::carried::{CarriedDraft, Content};

/// How many of the latest pastes are kept, to be saved if Claude cannot be asked for one.
const MOST_PASTES: usize = 8;

/// A paste that is this long may go on in the next event.
const LONGEST_PART: usize = 60 << 10;

#[derive(Debug, Default)]
pub(super) struct Input {
    draft: Draft,
    is_shell_line: bool,
    /// What the user has put aside, and whether that was a shell line.
    stash: Option<(Draft, bool)>,
    /// The draft with its pastes written out, once Claude has said.
    spelled: Option<String>,
    pastes: VecDeque<String>,
}

/// What becomes of the box in a move.
#[derive(Default)]
pub(super) struct Packed {
    pub(super) draft: Option<CarriedDraft>,
    /// The labels of the chips whose contents are not known.
    pub(super) unknown: Vec<String>,
    /// The pastes that we saw pass, and that may be what those stand for.
    pub(super) candidates: Vec<String>,
}

fn has_paste(draft: &Draft) -> bool {
    draft.chips().any(|chip| chip.kind != ChipKind::Image)
}

impl Input {
    pub(super) fn kind(&self, has_pty: bool) -> InputBox {
        let stash_has_paste = self.stash.as_ref().is_some_and(|(stash, _)| has_paste(stash));
        if self.draft.text.is_empty() && self.stash.is_none() {
            InputBox::Empty
        } else if stash_has_paste || (has_paste(&self.draft) && !self.needs_spelling(has_pty)) {
            InputBox::Unknown
        } else {
            InputBox::Known
        }
    }

    pub(super) fn draft(&self) -> &Draft {
        &self.draft
    }

    pub(super) fn is_shell_line(&self) -> bool {
        self.is_shell_line
    }

    /// Whether the draft has a paste that Claude could spell out.
    pub(super) fn needs_spelling(&self, has_pty: bool) -> bool {
        has_pty && !self.is_shell_line && has_paste(&self.draft)
    }

    pub(super) fn set(&mut self, draft: Draft) {
        // Claude has put it back.
        self.stash.take_if(|(stash, _)| stash.text == draft.text && self.draft.text.is_empty());
        self.draft = draft;
    }

    pub(super) fn set_shell_mode(&mut self, is_on: bool) {
        self.is_shell_line = is_on;
    }

    pub(super) fn set_spelled(&mut self, text: String) {
        self.spelled = Some(text);
    }

    pub(super) fn toggle_stash(&mut self) {
        self.stash =
            (!self.draft.text.is_empty()).then(|| (self.draft.clone(), self.is_shell_line));
    }

    pub(super) fn note_paste(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match self.pastes.back_mut() {
            Some(last) if last.len() >= LONGEST_PART => last.push_str(&text),
            _ => self.pastes.push_back(text),
        }
        if self.pastes.len() > MOST_PASTES {
            self.pastes.pop_front();
        }
    }

    /// The draft, and after it whatever was put aside.
    pub(super) fn pack(mut self, session: &Session) -> Packed {
        let mut packed = Packed::default();
        let in_box = (std::mem::take(&mut self.draft), self.is_shell_line, self.spelled.take());
        let stash = self.stash.take().map(|(draft, is_shell_line)| (draft, is_shell_line, None));
        for (draft, is_shell_line, spelled) in [in_box].into_iter().chain(stash) {
            if draft.text.is_empty() {
                continue;
            }
            let mut carried = CarriedDraft { is_shell_line, ..with_pastes(draft, spelled) };
            for chip in carried.draft.chips() {
                if chip.kind == ChipKind::Image
                    && let Some(path) = session.image(chip.number)
                {
                    carried.contents.insert(chip.number, Content::Image(path));
                }
                if !carried.contents.contains_key(&chip.number) {
                    packed.unknown.push(chip.label.to_owned());
                    packed.candidates.extend(self.take_pastes_like(chip));
                }
            }
            packed.draft = Some(match packed.draft {
                Some(first) => first.followed_by(&carried),
                None => carried,
            });
        }
        packed
    }

    /// A `line` that has left the box, followed by what its chips may stand for.
    pub(super) fn with_contents(&self, line: String, session: &Session) -> String {
        let draft = Draft { text: line, cursor: 0 };
        let mut parts = vec![draft.text.clone()];
        for chip in draft.chips() {
            if chip.kind == ChipKind::Image {
                parts.extend(session.image(chip.number).map(String::from));
            } else {
                parts.extend(self.pastes.iter().filter(|text| chip.could_stand_for(text)).cloned());
            }
        }
        parts.join("\n")
    }

    fn take_pastes_like(&mut self, chip: Chip<'_>) -> Vec<String> {
        let (alike, others) = self.pastes.drain(..).partition(|text| chip.could_stand_for(text));
        self.pastes = others;
        alike.into()
    }
}

/// `draft` with what its pastes stand for, going by how Claude has `spelled` it.
fn with_pastes(draft: Draft, spelled: Option<String>) -> CarriedDraft {
    let Some(spelled) = spelled else { return CarriedDraft { draft, ..CarriedDraft::default() } };
    let Some(pastes) = draft.pastes_in(&spelled) else {
        let draft = Draft { cursor: spelled.encode_utf16().count(), text: spelled };
        return CarriedDraft { draft, ..CarriedDraft::default() };
    };
    // Claude shortens a long text again by itself. Pasted, it would reach the model as a paste.
    let typed = |chip: Chip<'_>| match chip.kind {
        ChipKind::Truncated => pastes.get(&chip.number).map(|&text| text.to_owned()),
        ChipKind::Text(_) | ChipKind::Image => None,
    };
    let draft = draft.replacing(typed);
    let content = |chip: Chip<'_>| {
        Some((chip.number, Content::Text((*pastes.get(&chip.number)?).to_owned())))
    };
    let contents = draft.chips().filter_map(content).collect();
    CarriedDraft { draft, contents, is_shell_line: false }
}
