use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::Scanner;

/// What a child wrote, and what must follow when it dies there.
const ENDINGS: &[(&str, &str)] = &[
    ("plain é\r\n", ""),
    ("\x1b[?1049h", "\x1b[?1049l"),
    ("\x1b[?47h", "\x1b[?47l"),
    ("\x1b[?1000;1002;1003h", "\x1b[?1000l\x1b[?1002l\x1b[?1003l"),
    ("\x1b[?1006h\x1b[?1016h\x1b[?1004h", "\x1b[?1004l\x1b[?1006l\x1b[?1016l"),
    ("\x1b[?2004h\x1b[?2031h\x1b[?2026h", "\x1b[?2026l\x1b[?2004l\x1b[?2031l"),
    ("\x1b[?2004h\x1b[?2004l\x1b[?2026$p\x1b[?u\x1b[>0q", ""),
    ("\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h"),
    ("\x1b[1;31m", "\x1b[0m"),
    ("\x1b[1m\x1b[m", ""),
    ("\x1b[>4;2m", "\x1b[>4m"),
    ("\x1b[>4;2m\x1b[>4m", ""),
    ("\x1b[2;20r", "\x1b7\x1b[r\x1b8"),
    ("\x1b[2;20r\x1b[r\x1b[?1000r", ""),
    ("\x1b[>1u\x1b[>5u\x1b[>1u\x1b[<u", "\x1b[<2u"),
    ("\x1b[<u\x1b[>1u", "\x1b[<1u"),
    ("\x1b[=1u", "\x1b[=0u"),
    ("\x1b[>1u\x1b[?1049h\x1b[>1u\x1b[>1u", "\x1b[<2u\x1b[?1049l\x1b[<1u"),
    ("\x1b[?1049h\x1b[>1u\x1b[?1049l", "\x1b[?1049h\x1b[<1u\x1b[?1049l"),
    ("\x1b[5 q\x1b[4h\x1b=\x1b(0", "\x1b[0 q\x1b[4l\x1b>\x1b(B"),
    ("\x1b]8;id=1;file:///a\x07", "\x1b]8;;\x1b\\"),
    ("\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\", ""),
    ("\x1b]9;4;3;\x07", "\x1b]9;4;0\x1b\\"),
    ("\x1b[?1049h\x1b[1m\x1bc", ""),
    ("\x1bPtmux;\x1b\x1b[?1049h\x1b\\", ""),
    ("\x1b[?1049\x18h", ""),
    ("\x1b", "\x18"),
    ("\x1b[?10", "\x18"),
    ("\x1b]0;ti", "\x18\x1b\\"),
    ("\x1bP+q", "\x18\x1b\\"),
];

/// Returns what is passed on, and what is added at the end.
fn scan<'a>(prefix: &str, reads: impl IntoIterator<Item = &'a [u8]>) -> (Vec<u8>, Vec<u8>) {
    let (mut scanner, mut out, mut end) = (Scanner::default(), Vec::new(), Vec::new());
    scanner.set_prefix(prefix, &mut Vec::new());
    reads.into_iter().for_each(|read| scanner.feed(read, &mut out));
    scanner.end_child(&mut end);
    (out, end)
}

#[test]
fn exactly_what_was_left_on_is_switched_off() {
    for (written, undo) in ENDINGS {
        let (_, end) = scan("", [written.as_bytes()]);
        assert_eq!(String::from_utf8(end).unwrap(), *undo, "after {written:?}");
    }
}

#[test]
fn only_titles_get_the_prefix() {
    let written = "\x1b]0;a\x07\x1b]1;b\x07\x1b]2;0;c\x1b\\\x1b]10;?\x07 ]0;";
    let shown = "\x1b]0;w: a\x07\x1b]1;b\x07\x1b]2;w: 0;c\x1b\\\x1b]10;?\x07 ]0;";
    assert_eq!(scan("w\x07: ", written.as_bytes().chunks(1)).0, shown.as_bytes());
}

#[test]
fn our_output_never_splits_a_character_or_a_sequence() {
    for whole in ["🦀", "\x1b[38;5;1m", "\x1b]0;é\x1b\\", "\x1bP+q\x1b\\", "\x1b(B"] {
        for at in 1..whole.len() {
            let (mut scanner, mut out) = (Scanner::default(), Vec::new());
            scanner.feed(&whole.as_bytes()[..at], &mut out);
            scanner.interject("!", &mut out);
            whole.as_bytes()[at..].chunks(1).for_each(|byte| scanner.feed(byte, &mut out));
            assert_eq!(out, format!("{whole}!").as_bytes(), "{whole:?} at {at}");
        }
    }
}

fn noise() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        select(ENDINGS).prop_map(|(written, _)| written.as_bytes().to_vec()),
        vec(select(&b"\x1b\x1b\x1b[[]P\\;?<>=0249 hlmru\x07\x18\xf0\x9f"[..]), 0..8),
        vec(any::<u8>(), 0..6),
    ];
    vec(piece, 0..20).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn splitting_changes_nothing(bytes in noise(), size in 1..9_usize) {
        prop_assert_eq!(scan("w: ", bytes.chunks(size)), scan("w: ", [bytes.as_slice()]));
    }

    #[test]
    fn output_passes_untouched_and_the_ending_leaves_nothing_to_undo(bytes in noise()) {
        let (out, end) = scan("", [bytes.as_slice()]);
        prop_assert_eq!(&out, &bytes);
        prop_assert_eq!(scan("", [out.as_slice(), &end]).1, b"");
    }
}
