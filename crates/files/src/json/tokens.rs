//! Where the tokens of JSON text are. None is decoded, so half a surrogate pair does no harm.

use std::ops::Range;

/// The places of the strings, words and punctuation of a text, less its comments.
pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn from(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl Iterator for Tokens<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let rest = self.text[self.at..].trim_start_matches(is_blank);
            let start = self.text.len() - rest.len();
            let (length, is_comment) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => (rest.find('\n'), true),
                [b'/', b'*', ..] => (rest[2..].find("*/").map(|at| at + 4), true),
                [b'"' | b'\'', ..] => (string_length(rest.as_bytes()), false),
                [b'{' | b'}' | b'[' | b']' | b',' | b':' | b'/', ..] => (Some(1), false),
                _ => (rest.find(|c| is_blank(c) || "{}[],:/\"'".contains(c)), false),
            };
            self.at = start + length.unwrap_or(rest.len());
            if !is_comment {
                return Some(start..self.at);
            }
        }
    }
}

/// The length of the string that `bytes` begin with, with its quotes.
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
