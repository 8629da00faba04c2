//! Fitting text into columns. All text from outside passes through here, and comes out printable.

use ratatui::layout::Constraint;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use switch_types::text::printable;
use switch_types::{Colour, Percent};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(super) fn height(lines: &[Line<'_>]) -> Constraint {
    Constraint::Length(lines.len().try_into().unwrap_or(u16::MAX))
}

pub(super) fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// The length in bytes of as many `chars` as fit in `room` columns.
fn fitting(chars: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or_default();
        used <= room
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// `text`, less its end if it is wider than `room`.
pub fn clip(text: &str, room: usize) -> String {
    let text = printable(text);
    match room {
        _ if text.width() <= room => text.into_owned(),
        0 => String::new(),
        _ => format!("{}…", &text[..fitting(text.chars(), room - 1)]),
    }
}

/// `path`, less its start if it is wider than `room`.
pub fn clip_start(path: &str, room: usize) -> String {
    let path = printable(path);
    if path.width() <= room {
        return path.into_owned();
    }
    format!("…{}", &path[path.len() - fitting(path.chars().rev(), room.saturating_sub(1))..])
}

/// `text` in exactly `room` columns.
pub(super) fn column(text: &str, room: usize) -> String {
    let text = clip(text, room);
    let gap = " ".repeat(room.saturating_sub(text.width()));
    text + &gap
}

/// The width of the widest of `texts`, as they will be shown.
pub(super) fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(|text| printable(text).width()).max().unwrap_or_default()
}

/// `left`, and `right` at the far end of `room` columns if both fit.
pub(super) fn spread(
    mut left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    room: usize,
) -> Line<'static> {
    if let Some(gap @ 1..) = room.checked_sub(width(&left) + width(&right)) {
        left.push(" ".repeat(gap).into());
        left.extend(right);
    }
    left.into()
}

/// The lines of `text`, broken to `room` columns: at a space where there is one.
pub(super) fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.trim_end().lines().map(printable) {
        let mut rest = &*line;
        while rest.width() > room {
            let most = rest.ceil_char_boundary(fitting(rest.chars(), room).max(1));
            let at_space = rest[most..].starts_with(' ');
            let end = rest[..most].rfind(' ').filter(|&at| at > 0 && !at_space).unwrap_or(most);
            lines.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
        }
        lines.push(rest.to_owned());
    }
    lines
}

pub(super) fn paint(colour: Colour) -> Style {
    Style::new().fg(Color::Indexed(colour.ansi_index()))
}

pub(super) fn heat(used: Percent) -> Style {
    paint(Colour::heat(used))
}
