//! Text with styles, whose width is known.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use switch_types::{Colour, Percent};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// From here a limit counts as near.
pub const NEAR: Percent = Percent::NEAR;
/// From here it counts as about to be reached.
pub const VERY_NEAR: Percent = Percent::VERY_NEAR;

pub(super) const PLAIN: Style = Style::new();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default();
pub(super) const ALARM: Style = AnsiColor::Red.on_default();

/// The style of a figure: yellow near its limit, and then red.
pub fn heat(used: Percent) -> Style {
    match used {
        _ if used >= VERY_NEAR => ALARM,
        _ if used >= NEAR => WARNING,
        _ => PLAIN,
    }
}

pub(super) fn style_of(colour: Colour) -> Style {
    anstyle::Ansi256Color(colour.ansi_index()).into_ansi().map_or(PLAIN, AnsiColor::on_default)
}

/// How many columns `text` takes, whatever escape sequences it holds.
pub(super) fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// One form of the statusline.
#[derive(Clone, Debug, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub(super) fn push(&mut self, style: Style, text: impl Into<String>) {
        self.0.push((style, text.into()));
    }

    pub(super) fn prepend(&mut self, style: Style, text: &str) {
        self.0.insert(0, (style, text.to_owned()));
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    /// For Claude, which greys the whole line: what we dimmed as well could hardly be read.
    pub(super) fn undimmed(mut self) -> Self {
        self.0.iter_mut().filter(|(style, _)| *style == DIM).for_each(|(style, _)| *style = PLAIN);
        self
    }

    /// The first of `forms` that takes no more than `room` columns, or else the last, cut short.
    pub fn fitting(forms: Vec<Self>, room: Option<usize>) -> Self {
        let room = room.unwrap_or(usize::MAX);
        let mut forms = forms.into_iter().peekable();
        while let Some(form) = forms.next() {
            if form.width() <= room {
                return form;
            } else if forms.peek().is_none() {
                return form.cut(room);
            }
        }
        Self::default()
    }

    /// Cuts each row that is too long, and ends it with `…`.
    fn cut(self, room: usize) -> Self {
        let whole: String = self.0.iter().map(|(_, text)| text.as_str()).collect();
        let mut too_long = whole.split('\n').map(|row| row.width() > room);
        let (mut cutting, mut used) = (too_long.next() == Some(true), 0);
        let mut keep = |c: char| {
            let before = used;
            used += c.width().unwrap_or_default();
            if c == '\n' {
                (cutting, used) = (too_long.next() == Some(true), 0);
            }
            if !cutting || used < room || c == '\n' {
                Some(c)
            } else {
                (before < room).then_some('…')
            }
        };
        let spans = self.0.into_iter();
        Self(
            spans
                .map(|(style, text)| (style, text.chars().filter_map(&mut keep).collect()))
                .collect(),
        )
    }

    /// The text, with escape sequences for its styles if they are wanted.
    pub fn paint(&self, in_colour: bool) -> String {
        let mut painted = String::with_capacity(128);
        for (style, text) in self.0.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if in_colour { *style } else { PLAIN };
            let _ = write!(painted, "{style}{text}{style:#}");
        }
        painted
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn no_row_is_wider_than_its_room(texts in proptest::collection::vec("[a 日é\n]{0,9}", 0..5), room in 1..20usize) {
        let line = Line(texts.iter().map(|text| (DIM, text.clone())).collect());
        let fitted = Line::fitting(vec![line], Some(room)).paint(false);
        let whole = texts.concat();
        assert_eq!(fitted.split('\n').count(), whole.split('\n').count());
        for (row, was) in fitted.split('\n').zip(whole.split('\n')) {
            assert!(row.width() <= room && (row == was) == (was.width() <= room), "{row:?}");
        }
    }
}
