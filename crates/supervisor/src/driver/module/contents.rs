//! What the input box holds, as the mod reports it.
//!
//! Claude shows a long paste as a chip, and tells no mod what is behind it. So we keep the pastes
//! that pass through the terminal, and match each to the chip that appears for it.

use std::collections::HashMap;

use jiff::Timestamp;
use switch_claude::module::{Chip, ChipKind, Draft};
use switch_claude::queue::{By, Entered};
use switch_machine::InputBox;
use switch_terminal::Key;

/// A paste that is this long may go on in the next event.
const PART: usize = 60 << 10;

/// How many pastes are kept while no chip has appeared for them. A short one never gets a chip.
const MOST_UNMATCHED: usize = 8;

/// How many pastes are kept whose chips have left the box. Undo or the history may bring one back.
const MOST_UNUSED: usize = 16;

/// More commands than anybody queues.
const MOST_ENTERED: usize = 32;

#[derive(Debug, Default)]
pub(in crate::driver) struct BoxContents {
    draft: Draft,
    /// What the user has put aside.
    stash: Option<Draft>,
    unmatched: Vec<String>,
    /// By the number of their chips.
    pastes: HashMap<u32, String>,
    /// The last lines that were entered and that the transcript may not spell out.
    pub(in crate::driver) entered: Vec<Entered>,
}

impl BoxContents {
    pub(in crate::driver) fn kind(&self) -> InputBox {
        let draft = self.whole();
        let is_known = |chip: Chip<'_>| chip.kind == ChipKind::Image || self.paste(chip).is_some();
        match draft.text.as_str() {
            "" => InputBox::Empty,
            _ if draft.chips().all(is_known) => InputBox::Known,
            _ => InputBox::Unknown,
        }
    }

    pub(super) fn shows(&self, draft: &Draft) -> bool {
        self.draft == *draft
    }

    /// The draft, and after it whatever was put aside.
    pub(in crate::driver) fn whole(&self) -> Draft {
        match &self.stash {
            None => self.draft.clone(),
            Some(stash) if self.draft.text.is_empty() => stash.clone(),
            Some(stash) => {
                Draft { text: format!("{}\n{}", self.draft.text, stash.text), ..self.draft }
            }
        }
    }

    /// The text behind `chip`, if we saw it pass.
    pub(in crate::driver) fn paste(&self, chip: Chip<'_>) -> Option<&str> {
        self.pastes.get(&chip.number).map(String::as_str)
    }

    pub(super) fn note_pastes(&mut self, keys: &[Key]) {
        for key in keys {
            if let Key::Paste(text) = key {
                self.note_paste(text);
            }
        }
    }

    pub(in crate::driver) fn note_paste(&mut self, text: &str) {
        match self.unmatched.last_mut() {
            Some(last) if last.len() >= PART => last.push_str(text),
            _ => self.unmatched.push(text.to_owned()),
        }
        self.unmatched.drain(..self.unmatched.len().saturating_sub(MOST_UNMATCHED));
    }

    /// This line is about to join Claude's queue.
    pub(in crate::driver) fn note_entered(&mut self, text: String, by: By) {
        self.entered.drain(..self.entered.len().saturating_sub(MOST_ENTERED));
        self.entered.push(Entered { at: Timestamp::now(), text, by });
    }

    pub(super) fn note_command(&mut self, line: &Draft) {
        let whole = line.replacing(|chip| self.paste(chip).map(str::to_owned));
        self.note_entered(whole.text, By::User);
    }

    pub(super) fn toggle_stash(&mut self) {
        self.stash = Some(self.draft.clone()).filter(|draft| !draft.text.is_empty());
    }

    pub(super) fn set(&mut self, draft: Draft) {
        // Claude has put it back.
        self.stash.take_if(|stash| stash.text == draft.text && self.draft.text.is_empty());
        for chip in draft.chips().collect::<Vec<_>>().into_iter().rev() {
            let ChipKind::Text(breaks) = chip.kind else { continue };
            let fits =
                |text: &String| text.replace("\r\n", "\n").matches(['\r', '\n']).count() == breaks;
            if !self.pastes.contains_key(&chip.number)
                && let Some(at) = self.unmatched.iter().rposition(fits)
            {
                self.pastes.insert(chip.number, self.unmatched.remove(at));
            }
        }
        self.draft = draft;
        let whole = self.whole();
        let newest = self.pastes.keys().copied().max().unwrap_or_default() as usize;
        self.pastes.retain(|&number, _| {
            number as usize + MOST_UNUSED > newest || whole.chips().any(|it| it.number == number)
        });
    }
}
