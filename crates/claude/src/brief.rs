//! A handoff brief, and how it is cut up for the hooks that carry it.

use crate::hook::LONGEST_CONTEXT;
use crate::settings::BRIEF_PARTS;

/// Room in each part for its heading.
const HEADING: usize = 200;

/// Whether the brief leaves work to do. Only its own last line can say that it does not.
pub fn wants_to_continue(text: &str) -> bool {
    let last = text
        .lines()
        .map(|line| line.trim_matches(|c: char| !c.is_alphanumeric()))
        .rfind(|line| !line.is_empty());
    let last = last.unwrap_or_default().to_ascii_lowercase();
    let mut words = last.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    !(words.next() == Some("status") && matches!(words.next(), Some("done" | "waiting")))
}

/// Whether there is anything in it but the status line.
pub fn says_something(text: &str) -> bool {
    let is_status =
        |line: &str| line.trim_matches(|c: char| !c.is_alphanumeric()).starts_with("STATUS");
    // Claude Code's stand-in for a reply with no text.
    text.lines().any(|line| !is_status(line) && !matches!(line.trim(), "" | "(no content)"))
}

/// The brief in parts that each fit a hook, if there are hooks enough. They arrive in any order.
pub fn parts(text: &str) -> Option<Vec<String>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let mut units = 0;
        let overflow = rest.find(|c: char| {
            units += c.len_utf16();
            units > LONGEST_CONTEXT - HEADING
        });
        let at_a_line =
            |end: usize| rest[..end].rfind('\n').map(|at| at + 1).filter(|&at| at > end - end / 10);
        let (piece, after) =
            rest.split_at(overflow.map_or(rest.len(), |end| at_a_line(end).unwrap_or(end)));
        pieces.push(piece);
        rest = after;
    }
    let count = pieces.len();
    let headed = |(index, piece): (usize, &str)| {
        format!(
            "Handoff brief from the conversation before this one, part {} of {count}:\n{piece}",
            index + 1
        )
    };
    (count <= BRIEF_PARTS).then(|| pieces.into_iter().enumerate().map(headed).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_last_line_of_done_or_waiting_stops_the_work() {
        for stops in ["x\nSTATUS: done", "x\n**Status:** Waiting (for you)\n```\n"] {
            assert!(!wants_to_continue(stops), "{stops}");
        }
        for goes_on in ["x\nSTATUS: continue", "STATUS: done\nbut not really", "done", ""] {
            assert!(wants_to_continue(goes_on), "{goes_on}");
        }
        assert!(!says_something(" \nSTATUS: continue"));
    }

    proptest::proptest! {
        #[test]
        fn the_parts_fit_their_hooks_and_add_up_to_the_brief(unit in "[a😀é\n]{1,6}", times in 1..5000usize) {
            let text = unit.repeat(times);
            let parts = parts(&text).unwrap();
            assert!(parts.iter().all(|part| part.encode_utf16().count() <= LONGEST_CONTEXT));
            assert_eq!(parts.iter().map(|part| part.split_once('\n').unwrap().1).collect::<String>(), text);
        }
    }

    #[test]
    fn a_brief_too_long_to_deliver_is_refused() {
        assert_eq!(parts(&"x".repeat(LONGEST_CONTEXT * BRIEF_PARTS)), None);
    }
}
