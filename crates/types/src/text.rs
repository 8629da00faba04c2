//! Small things that every message needs.

use std::borrow::Cow;
use std::fmt::Display;
use std::time::Duration;

use camino::Utf8Path;

/// `text` with its control characters spelled out, so that a terminal shows and never obeys them.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if obeyed(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// [`printable`] for text whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// `path` as people read it: from `~` if it is in `home`, and [`printable`].
pub fn short_path(path: &Utf8Path, home: &Utf8Path) -> String {
    let short = path.strip_prefix(home).map(|rest| Utf8Path::new("~").join(rest));
    printable(short.as_deref().map_or(path, |it| it.components().as_path()).as_str()).into_owned()
}

/// The choice that `typed` is most likely a typo for, if any is close.
pub fn nearest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let edits = |choice: &str| match strsim::osa_distance(&typed, &choice.to_lowercase()) {
        many if typed.len() > 1 && choice.starts_with(&typed) => many.min(1),
        edits => edits,
    };
    choices
        .into_iter()
        .map(|choice| (edits(choice), choice))
        .filter(|&(edits, choice)| edits <= choice.len().div_ceil(3))
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, choice)| choice)
}

/// A length of time in its largest `units` units, never seconds: `2h13m`, `4d`, `<1m`.
pub fn span(length: Duration, units: usize) -> String {
    let minutes = length.as_secs() / 60;
    if minutes == 0 {
        return "<1m".to_owned();
    }
    [(minutes / 1440, 'd'), (minutes / 60 % 24, 'h'), (minutes % 60, 'm')]
        .into_iter()
        .skip_while(|&(count, _)| count == 0)
        .take(units)
        .filter(|&(count, _)| count > 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect()
}

/// A count with its noun: `1 subagent`, `2 subagents`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Names for a sentence: "`a`, `b`".
pub fn quoted(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// A mark for each share, as high as that is, and `·` for an unknown one.
pub fn sparkline(shares: impl IntoIterator<Item = Option<crate::Percent>>) -> String {
    const MARKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let mark = |share: crate::Percent| MARKS[(share.get() / 100.0 * 7.0) as usize];
    shares.into_iter().map(|share| share.map_or('·', mark)).collect()
}

/// The used and the free part of a bar of `length` cells. It is empty only when nothing is spent,
/// and full only when all is.
pub fn bar(used: crate::Percent, length: usize) -> [String; 2] {
    let cells = (used.get() / 100.0 * length as f64) as usize;
    let filled = cells.max(usize::from(used.get() >= 1.0)).min(length);
    ["━".repeat(filled), "┄".repeat(length - filled)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("é\x1b]0;x\x07\n\u{9b}"), r"é\u{1b}]0;x\u{7}\n\u{9b}");
    }

    #[test]
    fn a_typo_finds_its_word_and_nonsense_finds_none() {
        let words = ["list", "personal", "work"];
        assert_eq!(nearest("lsit", words), Some("list"));
        assert_eq!(nearest("PERS", words), Some("personal"));
        assert_eq!(nearest("zebra", words), None);
    }

    #[test]
    fn spans_use_neighbouring_units() {
        let shown = |seconds, units| span(Duration::from_secs(seconds), units);
        assert_eq!(shown(59, 2), "<1m");
        assert_eq!(shown(2 * 3600 + 13 * 60 + 59, 2), "2h13m");
        assert_eq!(shown(4 * 86400 + 300, 2), "4d");
        assert_eq!(shown(4 * 86400 + 6 * 3600, 1), "4d");
    }
}
