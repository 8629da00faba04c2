//! Turns the terminal's bytes into keys.

#[derive(Debug, PartialEq)]
pub(crate) enum Key {
    Text(Vec<u8>),
    Enter,
    Backspace,
    Escape,
    /// Ctrl with this lower-case letter.
    Ctrl(u8),
    /// Any other sequence: a report from the terminal, or a key that means nothing here.
    Other,
}

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// The first key of `bytes` and its length, or `None` when it is not whole yet.
pub(crate) fn next(bytes: &[u8]) -> Option<(Key, usize)> {
    let find = |needle: &[u8]| bytes.windows(needle.len()).position(|window| window == needle);
    Some(match bytes {
        [] => return None,
        _ if bytes.starts_with(PASTE_START) => {
            let end = find(PASTE_END)?;
            (Key::Text(bytes[PASTE_START.len()..end].into()), end + PASTE_END.len())
        }
        _ if bytes.starts_with(b"\x1b[27u") => (Key::Escape, 5),
        [ESC, b'[', rest @ ..] => {
            (Key::Other, 3 + rest.iter().position(|byte| (0x40..0x7f).contains(byte))?)
        }
        [ESC, b']' | b'P', ..] => {
            let ends = [find(b"\x07").map(|at| at + 1), find(b"\x1b\\").map(|at| at + 2)];
            (Key::Other, ends.into_iter().flatten().min()?)
        }
        [ESC, ..] => (Key::Escape, 1),
        [b'\r' | b'\n', ..] => (Key::Enter, 1),
        [0x7f | 0x08, ..] => (Key::Backspace, 1),
        [control @ ..0x20, ..] => (Key::Ctrl(control | 0x60), 1),
        _ => {
            let length = bytes.iter().take_while(|byte| !byte.is_ascii_control()).count();
            (Key::Text(bytes[..length].into()), length)
        }
    })
}
