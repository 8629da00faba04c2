//! The part of a terminal that `vt100` leaves out: modes, titles, bells and answers to queries.

use std::collections::BTreeSet;

/// Auto-wrap and the visible cursor.
const ON_AT_FIRST: [u16; 2] = [7, 25];

#[derive(Debug, Default)]
pub(super) struct Wire {
    /// Row and column, from 0.
    pub(super) cursor: (u16, u16),
    /// Rows and columns.
    pub(super) size: (u16, u16),
    pub(super) answers: String,
    pub(super) titles: Vec<String>,
    pub(super) notifications: Vec<String>,
    pub(super) bells: usize,
    saved_titles: Vec<String>,
    flipped: BTreeSet<u16>,
    /// The main and the alternate screen each have a stack of keyboard flags.
    kitty: [Vec<u16>; 2],
    modify_other_keys: bool,
    scroll_region: bool,
}

impl Wire {
    pub(super) fn mode(&self, mode: u16) -> bool {
        ON_AT_FIRST.contains(&mode) != self.flipped.contains(&mode)
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        if on == ON_AT_FIRST.contains(&mode) {
            self.flipped.remove(&mode);
        } else {
            self.flipped.insert(mode);
        }
    }

    fn kitty_flags(&self) -> u16 {
        self.kitty[usize::from(self.mode(1049))].last().copied().unwrap_or(0)
    }

    pub(super) fn changes(&self) -> BTreeSet<String> {
        let name = |&mode| format!("?{mode}{}", if self.mode(mode) { "" } else { " off" });
        let others = [
            (self.kitty_flags() != 0, "kitty keyboard"),
            (self.modify_other_keys, "modifyOtherKeys"),
            (self.scroll_region, "scroll region"),
        ];
        let others = others.into_iter().filter(|(on, _)| *on).map(|(_, name)| name.to_owned());
        self.flipped.iter().map(name).chain(others).collect()
    }

    fn answer(&self, marks: &[u8], first: u16, action: char) -> Option<String> {
        let (row, column) = (self.cursor.0 + 1, self.cursor.1 + 1);
        Some(match (marks, first, action) {
            (b"", 0, 'c') => "\x1b[?62;22c".into(),
            (b">", 0, 'c') => "\x1b[>1;10;0c".into(),
            (b">", 0, 'q') => "\x1bP>|testkit(1)\x1b\\".into(),
            (b"", 5, 'n') => "\x1b[0n".into(),
            (b"", 6, 'n') => format!("\x1b[{row};{column}R"),
            (b"?", 6, 'n') => format!("\x1b[?{row};{column}R"),
            (b"?", 996, 'n') => "\x1b[?997;1n".into(),
            (b"?", _, 'u') => format!("\x1b[?{}u", self.kitty_flags()),
            (b"?$", mode, 'p') => format!("\x1b[?{mode};{}$y", if self.mode(mode) { 1 } else { 2 }),
            (b"", 16, 't') => "\x1b[6;16;8t".into(),
            (b"", 18, 't') => format!("\x1b[8;{};{}t", self.size.0, self.size.1),
            _ => return None,
        })
    }
}

impl vte::Perform for Wire {
    fn execute(&mut self, byte: u8) {
        self.bells += usize::from(byte == 0x07);
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], _bell_terminated: bool) {
        let [number, rest @ ..] = params else { return };
        let text = String::from_utf8_lossy(&rest.join(&b';')).into_owned();
        match (*number, text.as_str()) {
            (b"0" | b"2", _) => self.titles.push(text),
            (b"10", "?") => self.answers += "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
            (b"11", "?") => self.answers += "\x1b]11;rgb:0000/0000/0000\x1b\\",
            // `9;4` is a progress bar.
            (b"9" | b"99" | b"777", _) if !text.starts_with("4;") => self.notifications.push(text),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, marks: &[u8], _ignore: bool, action: char) {
        let params: Vec<u16> = params.iter().map(|param| param[0]).collect();
        let param = |index: usize| params.get(index).copied().unwrap_or(0);
        let kitty = &mut self.kitty[usize::from(self.flipped.contains(&1049))];
        match (marks, param(0), action) {
            (b"?", _, 'h' | 'l') => {
                params.iter().for_each(|&mode| self.set_mode(mode, action == 'h'))
            }
            (b">", flags, 'u') => kitty.push(flags),
            (b"<", count, 'u') => kitty.truncate(kitty.len().saturating_sub(count.max(1).into())),
            (b"=", flags, 'u') => {
                kitty.pop();
                kitty.push(flags);
            }
            (b">", 0 | 4, 'm') => self.modify_other_keys = param(1) != 0,
            (b"", top, 'r') => self.scroll_region = top > 1 || (1..self.size.0).contains(&param(1)),
            (b"", 22, 't') => {
                self.saved_titles.push(self.titles.last().cloned().unwrap_or_default())
            }
            (b"", 23, 't') => self.titles.extend(self.saved_titles.pop()),
            (_, first, _) => self.answers += &self.answer(marks, first, action).unwrap_or_default(),
        }
    }
}
