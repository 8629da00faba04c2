//! One object or array in JSON text, taken apart into its members and put together again.

use std::ops::Range;

use super::tokens::Tokens;

pub(super) struct Container {
    /// With its brackets.
    pub(super) range: Range<usize>,
    pub(super) members: Vec<Member>,
    pub(super) is_object: bool,
}

pub(super) struct Member {
    /// Its key, or its index.
    pub(super) key: String,
    pub(super) start: usize,
    pub(super) value: Range<usize>,
    /// The place of the comma after it.
    comma: Option<usize>,
}

/// What becomes of a member.
#[derive(Clone)]
pub(super) enum Change {
    Keep,
    /// Its value becomes this text.
    Replace(String),
    Remove,
}

impl Container {
    /// The object or array that is the first thing in `text` from `offset` on, if it is whole.
    pub(super) fn at(text: &str, offset: usize) -> Option<Self> {
        let mut tokens = Tokens::from(text, offset);
        let open = tokens.next().filter(|it| matches!(&text[it.clone()], "{" | "["))?;
        let is_object = &text[open.clone()] == "{";
        let mut members: Vec<Member> = Vec::new();
        loop {
            let first = tokens.next()?;
            match &text[first.clone()] {
                "}" | "]" => {
                    return Some(Self { range: open.start..first.end, members, is_object });
                }
                "," => members.last_mut()?.comma = Some(first.start),
                word => {
                    let (key, value) = if is_object {
                        (decoded(word), tokens.nth(1)?)
                    } else {
                        (members.len().to_string(), first.clone())
                    };
                    let value = value.start..end_of_value(text, value, &mut tokens)?;
                    members.push(Member { key, start: first.start, value, comma: None });
                }
            }
        }
    }

    pub(super) fn position(&self, key: &str) -> Option<usize> {
        self.members.iter().rposition(|member| member.key == key)
    }

    /// Its text after `changes`, with the members `added`. Comments between members all stay.
    /// `outer` is what goes before the closing bracket of one that was empty.
    pub(super) fn rebuilt(
        &self,
        text: &str,
        changes: Vec<Change>,
        added: Vec<String>,
        outer: &str,
    ) -> String {
        let mut kept: Vec<String> = Vec::new();
        let mut end = self.range.start + 1;
        // What stood before the members that have just been removed, as far as it is to stay.
        let mut left = String::new();
        let mut first_lead = None;
        for (member, change) in self.members.iter().zip(changes) {
            let lead = &text[end..member.start];
            let first_lead = *first_lead.get_or_insert(lead);
            let tail = &text[member.value.end..member.comma.unwrap_or(member.value.end)];
            end = member.comma.map_or(member.value.end, |comma| comma + 1);
            let value = match &change {
                Change::Keep => &text[member.value.clone()],
                Change::Replace(value) => value,
                Change::Remove => {
                    keep_comments(&mut left, lead);
                    keep_comments(&mut left, tail);
                    continue;
                }
            };
            let takes_first_place = kept.is_empty() && is_blank(first_lead) && is_blank(lead);
            let lead = joined(
                std::mem::take(&mut left),
                if takes_first_place { first_lead } else { lead },
            );
            kept.push([&lead, &text[member.start..member.value.start], value, tail].concat());
        }

        let mut closing = joined(left, &text[end..self.range.end - 1]);
        if self.members.is_empty() && !added.is_empty() {
            closing = closing.trim_end().to_owned() + outer;
        } else if kept.is_empty()
            && added.is_empty()
            && !self.members.is_empty()
            && is_blank(&closing)
        {
            closing.clear();
        }
        for member in added {
            // Comments after the last member are about that one.
            let comments = closing.trim_end().to_owned();
            closing.drain(..comments.len());
            kept.push(joined(comments, &member));
        }
        let has_last_comma = self.members.last().is_some_and(|last| last.comma.is_some());
        let comma = if has_last_comma && !kept.is_empty() { "," } else { "" };
        let (open, close) = if self.is_object { ("{", "}") } else { ("[", "]") };
        [open, &kept.join(","), comma, &closing, close].concat()
    }
}

fn is_blank(gap: &str) -> bool {
    gap.trim().is_empty()
}

fn keep_comments(left: &mut String, gap: &str) {
    if !is_blank(gap) {
        *left = joined(std::mem::take(left), gap.trim_end());
    }
}

/// `comments` and then `next`, which must not end up inside the last of them.
fn joined(comments: String, next: &str) -> String {
    let is_open = comments.rsplit('\n').next().is_some_and(|line| line.contains("//"));
    let starts_a_line = next.trim_start_matches([' ', '\t', '\r']).starts_with('\n');
    comments + if is_open && !starts_a_line { "\n" } else { "" } + next
}

fn decoded(key: &str) -> String {
    serde_json::from_str(key).unwrap_or_else(|_| key.trim_matches(['"', '\'']).to_owned())
}

/// Takes the rest of the value that begins with the token `first`, and says where it ends.
fn end_of_value(text: &str, first: Range<usize>, tokens: &mut Tokens<'_>) -> Option<usize> {
    let (mut token, mut depth) = (first, 0_usize);
    loop {
        match &text[token.clone()] {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(token.end);
        }
        token = tokens.next()?;
    }
}
