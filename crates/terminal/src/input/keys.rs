//! What a whole sequence means: legacy keys, the kitty protocol and modifyOtherKeys.

use crate::Key;

const SHIFT: u32 = 1;
const ALT: u32 = 2;
const CTRL: u32 = 4;
/// Caps Lock and Num Lock, which kitty reports among the modifiers.
const LOCKS: u32 = 64 | 128;
const RELEASE: u32 = 3;

/// The meaning of some input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Meaning {
    Key(Key),
    /// Not typing: a reply, a focus or mouse report, a key's release or a bare modifier.
    Report,
}

pub(super) fn ascii(byte: u8) -> Key {
    match byte {
        b'\r' => Key::Enter,
        b'\n' => Key::NewLine,
        b'\t' => Key::Tab,
        0x08 | 0x7f => Key::Backspace,
        0x1b => Key::Escape,
        0 => Key::Ctrl(' '),
        1..0x20 => Key::Ctrl(char::from(byte | 0x40).to_ascii_lowercase()),
        _ => Key::Char(char::from(byte)),
    }
}

/// The key of `ESC O last`, or of `CSI last`.
pub(super) fn cursor(last: u8) -> Key {
    match last {
        b'A' => Key::Up,
        b'B' => Key::Down,
        b'C' => Key::Right,
        b'D' => Key::Left,
        b'M' => Key::Enter,
        b'Z' => Key::BackTab,
        _ => Key::Other,
    }
}

/// The meaning of `CSI parameters last`.
pub(super) fn control_sequence(parameters: &[u8], last: u8) -> Meaning {
    // No key has a private marker or an intermediate byte.
    if !parameters.iter().all(|byte| matches!(byte, b'0'..=b';')) {
        return Meaning::Report;
    }
    let number = |field: usize, part: usize| -> Option<u32> {
        let field = parameters.split(|&byte| byte == b';').nth(field)?;
        str::from_utf8(field.split(|&byte| byte == b':').nth(part)?).ok()?.parse().ok()
    };
    if number(1, 1) == Some(RELEASE) {
        return Meaning::Report;
    }
    let modifiers = number(1, 0).unwrap_or(1).saturating_sub(1) & !LOCKS;
    match (last, number(0, 0), number(2, 0)) {
        (b'I' | b'O' | b'M' | b'R' | b'n' | b't' | b'x', ..) => Meaning::Report,
        // Without parameters this is rxvt's Shift+Right.
        (b'c', Some(_), _) => Meaning::Report,
        // kitty's lock keys and modifier keys.
        (b'u', Some(57358..=57360 | 57441..=57454), _) => Meaning::Report,
        (b'u', Some(code), text) => {
            let shifted = number(0, 1).filter(|_| modifiers == SHIFT);
            // Shortcuts go by the key's place on a US keyboard when the layout is not Latin.
            let code = number(0, 2).filter(|_| modifiers == CTRL && code > 0x7f).unwrap_or(code);
            let code = without_keypad(code);
            Meaning::Key(modified(code, modifiers, text.or(shifted)))
        }
        (b'~', Some(27), Some(code)) => Meaning::Key(modified(code, modifiers, None)),
        (b'Z', ..) => Meaning::Key(Key::BackTab),
        _ if modifiers == 0 => Meaning::Key(cursor(last)),
        _ => Meaning::Key(Key::Other),
    }
}

/// A key given as a code point and modifiers, with the text that it makes if the terminal said.
fn modified(code: u32, modifiers: u32, text: Option<u32>) -> Key {
    // kitty numbers its function keys from the private use area.
    let printable = |code| {
        char::from_u32(code).filter(|c| !c.is_control() && !('\u{e000}'..='\u{f8ff}').contains(c))
    };
    match (code, modifiers) {
        (13, 0) => Key::Enter,
        (13, SHIFT | ALT) | (0x6a, CTRL) => Key::NewLine,
        (9, 0) => Key::Tab,
        (9, SHIFT) => Key::BackTab,
        (27, 0) => Key::Escape,
        (8 | 127, 0 | SHIFT) => Key::Backspace,
        (_, 0) => printable(text.unwrap_or(code)).map_or(Key::Other, Key::Char),
        (_, SHIFT) => text
            .map_or_else(|| printable(code).map(|c| c.to_ascii_uppercase()), printable)
            .map_or(Key::Other, Key::Char),
        (_, CTRL) => printable(code).map_or(Key::Other, |c| Key::Ctrl(c.to_ascii_lowercase())),
        _ => Key::Other,
    }
}

/// kitty gives the keypad codes of its own, for keys that type the same as others.
fn without_keypad(code: u32) -> u32 {
    const FIRST: u32 = 57399;
    let typed = code.checked_sub(FIRST).and_then(|at| b"0123456789./*-+\r=".get(at as usize));
    typed.map_or(code, |&byte| byte.into())
}
