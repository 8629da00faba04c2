//! The text in Claude's input box, in which a paste or an image stands as a chip.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What the input box holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Draft {
    /// The text, with its chips as they are shown.
    pub text: String,
    /// Where the cursor is, in UTF-16 units.
    pub cursor: usize,
}

/// The label that stands for something pasted, such as `[Pasted text #1 +29 lines]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip<'a> {
    /// The label.
    pub label: &'a str,
    /// Claude's number for it.
    pub number: u32,
    /// What it stands for.
    pub kind: ChipKind,
}

/// What a chip stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChipKind {
    /// Pasted text with this many line breaks.
    Text(usize),
    /// The middle of a very long text.
    Truncated,
    /// An image.
    Image,
}

impl<'a> Chip<'a> {
    /// Whether Claude would have made this chip of the paste `text`.
    pub fn could_stand_for(self, text: &str) -> bool {
        /// Claude shows a paste of one or two lines as it is, unless it is longer than this.
        const LONGEST_PLAIN: usize = 800;
        let breaks = text.matches('\n').count();
        self.kind == ChipKind::Text(breaks) && (breaks > 1 || text.len() > LONGEST_PLAIN)
    }

    /// The chip that `text` begins with.
    fn at(text: &'a str) -> Option<Self> {
        let label = &text[..=text.find(']')?];
        let (name, rest) = label[1..label.len() - 1].split_once(" #")?;
        let (number, rest) = rest.split_once(" +").unwrap_or((rest, "0"));
        let kind = match name {
            "Pasted text" => ChipKind::Text(rest.split(' ').next()?.parse().ok()?),
            "...Truncated text" => ChipKind::Truncated,
            "Image" => ChipKind::Image,
            _ => return None,
        };
        Some(Self { label, number: number.parse().ok()?, kind })
    }
}

impl Draft {
    /// Its chips, in order.
    pub fn chips(&self) -> impl Iterator<Item = Chip<'_>> {
        self.text.match_indices('[').filter_map(|(at, _)| Chip::at(&self.text[at..]))
    }

    /// What each chip of text stands for, by its number, in this draft as Claude has `spelled` it.
    /// Where a paste ends within its last line may be a guess, but together they are `spelled`.
    pub fn pastes_in<'a>(&self, spelled: &'a str) -> Option<BTreeMap<u32, &'a str>> {
        let mut chips = self.chips().filter(|chip| chip.kind != ChipKind::Image).peekable();
        let (mut pastes, mut shown, mut rest) = (BTreeMap::new(), self.text.as_str(), spelled);
        while let Some(chip) = chips.next() {
            let before;
            (before, shown) = shown.split_once(chip.label)?;
            rest = rest.strip_prefix(before)?;
            let length = match chips.peek() {
                None => rest.strip_suffix(shown)?.len(),
                Some(next) => {
                    let breaks = if let ChipKind::Text(breaks) = chip.kind { breaks } else { 0 };
                    let lines: usize = rest.split_inclusive('\n').take(breaks).map(str::len).sum();
                    lines + rest[lines..].find(shown.split_once(next.label)?.0)?
                }
            };
            let paste;
            (paste, rest) = rest.split_at(length);
            if paste == chip.label || pastes.insert(chip.number, paste).is_some() {
                return None;
            }
        }
        (rest == shown).then_some(pastes)
    }

    /// This draft with each chip that `replace` has another text for replaced. The cursor keeps its
    /// place in the text around them.
    #[must_use]
    pub fn replacing(&self, mut replace: impl FnMut(Chip<'_>) -> Option<String>) -> Self {
        let units = |text: &str| text.encode_utf16().count();
        let (mut new, mut done) = (Self { text: String::new(), cursor: self.cursor }, 0);
        for (at, _) in self.text.match_indices('[') {
            let chip = Chip::at(&self.text[at..]);
            let Some((chip, text)) = chip.and_then(|chip| Some((chip, replace(chip)?))) else {
                continue;
            };
            new.text.extend([&self.text[done..at], &text]);
            done = at + chip.label.len();
            if units(&self.text[..done]) <= self.cursor {
                new.cursor = new.cursor + units(&text) - units(chip.label);
            }
        }
        new.text.push_str(&self.text[done..]);
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pastes_are_found_in_the_spelled_draft_although_they_hold_the_text_around_them() {
        let text = "a [Pasted text #1 +2 lines] and [Image #2] [Pasted text #3] and";
        let draft = Draft { text: text.into(), cursor: 0 };
        let pastes = draft.pastes_in("a x and [Image #2] \n\ny and [Image #2] z and and").unwrap();
        assert_eq!(Vec::from_iter(pastes), [(1, "x and [Image #2] \n\ny"), (3, "z and")]);
        assert_eq!(draft.pastes_in("something else"), None);
    }

    #[test]
    fn chips_are_found_and_replaced_around_the_cursor() {
        let text = "a[0] [Image #12]😀[Pasted text #3 +29 lines] [Pasted text #4] [Image #]";
        let draft = Draft { text: text.into(), cursor: 18 };
        let kinds: Vec<_> = draft.chips().map(|chip| (chip.number, chip.kind)).collect();
        assert_eq!(kinds, [(12, ChipKind::Image), (3, ChipKind::Text(29)), (4, ChipKind::Text(0))]);
        let new = draft.replacing(|chip| (chip.number != 4).then(|| format!("<{}>", chip.number)));
        assert_eq!(
            (new.text.as_str(), new.cursor),
            ("a[0] <12>😀<3> [Pasted text #4] [Image #]", 11)
        );
    }
}
