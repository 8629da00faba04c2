//! What a terminal shows and remembers.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU16;

use vt100::Color;

use super::wire::Wire;

pub(super) const BRACKETED_PASTE: u16 = 2004;

/// A flood must not fill the memory.
const RAW_LIMIT: usize = 64 << 20;

/// The state of a [`Screen`](super::Screen)'s terminal.
pub struct View {
    grid: vt100::Parser,
    parser: vte::Parser,
    /// The start of a character whose end is still to come.
    unfinished: Vec<u8>,
    wire: Wire,
    raw: Vec<u8>,
    pub(super) closed: bool,
    pub(super) code: Option<i32>,
}

fn nonzero(n: u16) -> NonZeroU16 {
    NonZeroU16::new(n).expect("a terminal has rows and columns")
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl View {
    pub(super) fn new(columns: u16, rows: u16) -> Self {
        Self {
            grid: vt100::Parser::new(nonzero(rows), nonzero(columns), 0),
            parser: vte::Parser::new(),
            unfinished: Vec::new(),
            wire: Wire::default(),
            raw: Vec::new(),
            closed: false,
            code: None,
        }
    }

    /// Takes in output, and returns the answers to the queries in it.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.raw.len() > RAW_LIMIT {
            self.raw.drain(..RAW_LIMIT / 2);
        }
        self.raw.extend(bytes);
        // vte can lose the byte after a character that came in two reads, so it gets whole ones.
        let mut bytes = [&self.unfinished, bytes].concat();
        let tail = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.unfinished = bytes.split_off(bytes.len() - tail);
        self.grid.process(&bytes);
        let (rows, columns) = self.grid().size();
        (self.wire.cursor, self.wire.size) =
            (self.grid().cursor_position(), (rows.get(), columns.get()));
        self.parser.advance(&mut self.wire, &bytes);
        std::mem::take(&mut self.wire.answers).into()
    }

    pub(super) fn resize(&mut self, columns: u16, rows: u16) {
        self.grid.set_size(nonzero(rows), nonzero(columns));
    }

    /// The cells, the cursor and the rest of what `vt100` knows.
    pub fn grid(&self) -> &vt100::Screen {
        self.grid.screen()
    }

    /// The text on the screen. A line that the terminal wrapped is one line.
    pub fn text(&self) -> String {
        self.grid().contents()
    }

    /// Whether `text` is on the screen, however the program spaced it or broke it into lines.
    pub fn shows(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    /// How many times the screen [`shows`](Self::shows) `text`.
    pub fn count(&self, text: &str) -> usize {
        squeezed(&self.text()).matches(&squeezed(text)).count()
    }

    /// Whether `text` ends at the cursor, as what has just been typed does.
    pub(super) fn cursor_follows(&self, text: &str) -> bool {
        let joined = |text: &str| text.split_whitespace().collect::<String>();
        joined(&self.before_cursor()).ends_with(&joined(text))
    }

    /// Whether the label that Claude shows for a long paste ends at the cursor.
    pub(super) fn cursor_follows_a_long_paste(&self) -> bool {
        let before = self.before_cursor();
        before.rsplit_once('[').is_some_and(|(_, it)| it.starts_with("Pasted") && it.ends_with(']'))
    }

    fn before_cursor(&self) -> String {
        let (row, column) = self.grid().cursor_position();
        self.grid().contents_between(0, 0, row, column)
    }

    /// Whether Claude's input box is there and takes keys. The real one also does so in a turn.
    pub fn at_prompt(&self) -> bool {
        let (row, _) = self.grid().cursor_position();
        let line = self.grid().rows(0, self.wire.size.1).nth(row.into());
        self.mode(BRACKETED_PASTE) && line.is_some_and(|line| line.starts_with('❯'))
    }

    /// The colour of the first character of `text`, where a row first has it.
    pub fn colour_of(&self, text: &str) -> Option<Color> {
        let (rows, columns) = self.wire.size;
        let mut places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
        places.find_map(|(row, column)| {
            let cell = self.grid().cell(row, column)?;
            let rest = || self.grid().contents_between(row, column, row, columns);
            (cell.has_contents() && text.starts_with(cell.contents()) && rest().starts_with(text))
                .then(|| cell.fgcolor())
        })
    }

    /// The tab's title.
    pub fn title(&self) -> &str {
        self.wire.titles.last().map_or("", String::as_str)
    }

    /// Every title that the tab has had.
    pub fn titles(&self) -> &[String] {
        &self.wire.titles
    }

    /// How often the bell rang.
    pub fn bells(&self) -> usize {
        self.wire.bells
    }

    /// The desktop notifications (OSC 9, 99 and 777), each without its number.
    pub fn notifications(&self) -> &[String] {
        &self.wire.notifications
    }

    /// All output so far, or the last 32 MB or more of a flood.
    pub fn raw(&self) -> &[u8] {
        &self.raw
    }

    /// Whether `text` was ever written in one piece, even if it is no longer on the screen.
    pub fn printed(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.raw).contains(text)
    }

    /// Whether the alternate screen is showing.
    pub fn alternate_screen(&self) -> bool {
        self.grid().alternate_screen()
    }

    /// Whether a private mode, such as 2004 for bracketed paste, is on.
    pub fn mode(&self, mode: u16) -> bool {
        self.wire.mode(mode)
    }

    /// All that differs from a fresh terminal: `?1049` for a mode that is on, `?25 off` for one
    /// that is off, `kitty keyboard`, `modifyOtherKeys` and `scroll region`.
    pub fn modes(&self) -> BTreeSet<String> {
        self.wire.changes()
    }

    /// The program's exit code, once it has ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.code
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.code.map_or("running".into(), |code| format!("exited with {code}"));
        writeln!(f, "┌── {state}, title {:?}", self.title())?;
        for line in self.text().trim_end().lines() {
            writeln!(f, "│{}", line.trim_end())?;
        }
        write!(f, "└──")
    }
}

#[test]
fn text_shows_whole_wherever_the_reads_end() {
    let text = "é é é.";
    for at in 0..text.len() {
        let (mut view, (first, second)) = (View::new(20, 2), text.as_bytes().split_at(at));
        view.feed(first);
        view.feed(second);
        assert!(view.shows(text), "{view:?}");
    }
}
