use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::Gate;
use crate::{Event, Key};

const REPORTS: &[&[u8]] = &[
    b"\x1b[?62;22c",
    b"\x1b[>1;4000;0c",
    b"\x1b[?2026;2$y",
    b"\x1b[4;1$y",
    b"\x1b[?1u",
    b"\x1b[?997;1n",
    b"\x1b[0n",
    b"\x1b[12;40R",
    b"\x1b[48;24;80;0;0t",
    b"\x1b[I",
    b"\x1b[O",
    b"\x1b[<35;10;5M",
    b"\x1b[<0;10;5m",
    b"\x1b[32;10;5M",
    b"\x1b[M \xff!",
    b"\x1bP>|kitty(0.40)\x1b\\",
    b"\x1b]11;rgb:00/00/00\x07",
    b"\x1b]11;rgb:00/00/00\x1b\\",
    b"\x1b_Gi=31;OK\x1b\\",
    b"\x1b[97;1:3u",
    b"\x1b[1;1:3A",
    b"\x1b[57441;2u",
];

fn keys() -> Vec<(&'static [u8], Key)> {
    vec![
        (b"a", Key::Char('a')),
        ("é".as_bytes(), Key::Char('é')),
        ("🦀".as_bytes(), Key::Char('🦀')),
        (b"\r", Key::Enter),
        (b"\n", Key::NewLine),
        (b"\x1b\r", Key::NewLine),
        (b"\t", Key::Tab),
        (b"\x7f", Key::Backspace),
        (b"\x15", Key::Ctrl('u')),
        (b"\x1f", Key::Ctrl('_')),
        (b"\x1b[A", Key::Up),
        (b"\x1bOB", Key::Down),
        (b"\x1b[1;129C", Key::Right),
        (b"\x1b[D", Key::Left),
        (b"\x1b[1;5D", Key::Other),
        (b"\x1b[Z", Key::BackTab),
        (b"\x1b[3~", Key::Other),
        (b"\x1bOP", Key::Other),
        (b"\x1b[[A", Key::Other),
        (b"\x1bb", Key::Other),
        ("\x1bé".as_bytes(), Key::Other),
        (b"\xff", Key::Other),
        (b"\x1b[27u", Key::Escape),
        (b"\x1b[13u", Key::Enter),
        (b"\x1b[57414u", Key::Enter),
        (b"\x1b[13;2u", Key::NewLine),
        (b"\x1b[106;5u", Key::NewLine),
        (b"\x1b[9;2u", Key::BackTab),
        (b"\x1b[127u", Key::Backspace),
        (b"\x1b[127;3u", Key::Other),
        (b"\x1b[99;5u", Key::Ctrl('c')),
        (b"\x1b[99;133:2u", Key::Ctrl('c')),
        (b"\x1b[1089::99;5u", Key::Ctrl('c')),
        (b"\x1b[97;2u", Key::Char('A')),
        (b"\x1b[49:33;2u", Key::Char('!')),
        (b"\x1b[97;;229u", Key::Char('å')),
        (b"\x1b[57399;129u", Key::Char('0')),
        (b"\x1b[57376u", Key::Other),
        (b"\x1b[27;2;13~", Key::NewLine),
        (b"\x1b[27;5;99~", Key::Ctrl('c')),
        (b"\x1b[27;2;65~", Key::Char('A')),
        (b"\x1b[200~a\r\x1b[A\x1b[201~", Key::Paste("a\r\x1b[A".into())),
    ]
}

fn attached() -> Gate {
    let mut gate = Gate::default();
    gate.attach();
    gate
}

fn take(gate: &mut Gate) -> (Vec<Event>, Vec<u8>) {
    (gate.events().drain(..).collect(), gate.outgoing().drain(..).collect())
}

fn decode<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Event>, Vec<u8>) {
    let mut gate = attached();
    reads.into_iter().for_each(|read| gate.feed(read));
    gate.give_up();
    take(&mut gate)
}

fn events(keys: impl IntoIterator<Item = Key>) -> Vec<Event> {
    keys.into_iter().map(Event::Key).collect()
}

#[test]
fn each_encoding_gives_its_key() {
    for (bytes, key) in keys() {
        assert_eq!(decode([bytes]), (events([key]), bytes.to_vec()), "{}", bytes.escape_ascii());
    }
}

#[test]
fn reports_are_not_keys_even_byte_by_byte() {
    for bytes in REPORTS {
        assert_eq!(decode(bytes.chunks(1)), (vec![], bytes.to_vec()), "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_lone_escape_goes_at_once_and_a_hold_counts_it() {
    let mut gate = attached();
    gate.feed(b"\x1b");
    assert_eq!(take(&mut gate), (vec![], vec![0x1b]));
    assert_eq!(gate.hold(), 1);
    assert_eq!(take(&mut gate), (events([Key::Escape]), vec![]));
    assert_eq!(gate.patience(), None);
}

#[test]
fn keys_after_the_chord_wait_even_when_a_hold_lets_them_go_together() {
    let chord = [Key::Ctrl('x'), Key::Char('s')];
    let mut gate = attached();
    gate.wait_after(Some(chord.clone()));
    gate.hold();
    gate.feed(b"\x18s\x1b[B\ra");
    take(&mut gate);
    gate.release();
    assert_eq!(take(&mut gate), ([events(chord), vec![Event::Chord]].concat(), b"\x18s".to_vec()));
    gate.go_on_after_chord(true);
    let answer = [events([Key::Down, Key::Enter]), vec![Event::Answered]].concat();
    assert_eq!(take(&mut gate), (answer, b"\x1b[B\r".to_vec()));
    gate.go_on_after_chord(false);
    assert_eq!(take(&mut gate), (events([Key::Char('a')]), b"a".to_vec()));
}

#[test]
fn keys_that_look_like_the_start_of_a_reply_swallow_nothing() {
    let expected = [Key::Other, Key::Enter, Key::Other, Key::Up, Key::Escape, Key::Escape];
    assert_eq!(decode([&b"\x1b]\r\x1bP\x1b[A\x1b\x1b"[..]]).0, events(expected));
}

#[test]
fn a_reply_begun_for_one_child_does_not_reach_the_next() {
    let mut gate = attached();
    gate.feed(b"\x1b[?6");
    gate.detach();
    gate.attach();
    gate.feed(b"2cx\x1b[I");
    assert_eq!(take(&mut gate), (events([Key::Char('x')]), b"x\x1b[I".to_vec()));
}

#[test]
fn a_long_paste_comes_in_whole_parts_and_a_long_reply_is_no_key() {
    let text = "añ€🦀".repeat(30_000);
    let bytes = format!("\x1b]52;c;{text}\x07\x1b[200~{text}\x1b[201~").into_bytes();
    let (events, forwarded) = decode(bytes.chunks(4096));
    let parts = events.iter().map(|event| match event {
        Event::Key(Key::Paste(part)) if part.len() <= 64 * 1024 => part.as_str(),
        _ => panic!("not a bounded paste"),
    });
    assert!(parts.collect::<String>() == text && forwarded == bytes);
}

/// Whole keys and reports, mixed with the bytes that sequences are made of, and any others.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        select(REPORTS).prop_map(<[u8]>::to_vec),
        select(keys()).prop_map(|(bytes, _)| bytes.to_vec()),
        vec(select(&b"\x1b\x1b\x1b[[]OP\\;:?019~uM\x07\xe2\x82"[..]), 0..8),
        vec(any::<u8>(), 0..4),
    ];
    vec(piece, 0..20).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn splitting_changes_nothing_and_every_byte_is_forwarded(bytes in noise(), size in 1..9_usize) {
        let whole = decode([bytes.as_slice()]);
        prop_assert_eq!(&whole.1, &bytes);
        prop_assert_eq!(decode(bytes.chunks(size)), whole);
    }

    #[test]
    fn holds_lose_no_key_and_count_every_one(
        typed in vec(select(keys()), 0..20),
        holds in vec(any::<bool>(), 1..20),
        size in 2..9_usize,
    ) {
        let bytes: Vec<u8> = typed.iter().flat_map(|key| key.0).copied().collect();
        let mut gate = attached();
        for (read, &hold) in bytes.chunks(size).zip(holds.iter().cycle()) {
            if hold {
                let count = gate.hold();
                let reported = gate.events().iter().filter(|it| matches!(it, Event::Key(_)));
                prop_assert_eq!(count, reported.count() as u64);
            } else {
                gate.release();
            }
            let sent = gate.outgoing().len();
            gate.feed(read);
            prop_assert!(!hold || gate.outgoing().len() == sent);
        }
        gate.give_up();
        gate.release();
        prop_assert_eq!(take(&mut gate).1, bytes);
    }
}
