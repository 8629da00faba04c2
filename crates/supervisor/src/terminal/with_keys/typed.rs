//! What the user has typed since Claude last confirmed a prompt.
//!
//! Without the mod nobody can say what these keys made of the input box, and this does not try to.

use std::fmt::Write;

use switch_claude::keybindings::{Keybindings, STASH, SUBMIT};
use switch_terminal::Key;

/// More keys than this are not kept, though they still count as a draft.
const MOST_KEYS: usize = 200_000;

const STASH_KEY: Key = Key::Ctrl('s');

#[derive(Debug, Default)]
pub(super) struct Typed {
    keys: Vec<Key>,
    /// Claude may have put a prompt back in the box by itself.
    returned: bool,
}

impl Typed {
    /// Whether the box is known to be empty. Enter alone, as in answer to a dialog, puts nothing in it.
    pub(super) fn is_empty(&self) -> bool {
        self.keys.iter().all(|key| *key == Key::Enter) && !self.returned
    }

    pub(super) fn extend(&mut self, keys: Vec<Key>) {
        self.keys.extend(keys.into_iter().take(MOST_KEYS.saturating_sub(self.keys.len())));
    }

    pub(super) fn has(&self, key: &Key) -> bool {
        self.keys.contains(key)
    }

    pub(super) fn has_text(&self) -> bool {
        self.keys.iter().any(is_text)
    }

    /// Claude has taken a prompt of the user's, which accounts for the keys up to the last Enter.
    pub(super) fn confirm(&mut self) {
        let Some(enter) = self.keys.iter().rposition(|key| *key == Key::Enter) else { return };
        // What was put aside comes back to the box now.
        let stash = self.keys[..enter].iter().rposition(|key| *key == STASH_KEY);
        self.keys.drain(stash.unwrap_or(0)..=enter);
        self.returned = false;
    }

    /// A prompt was blocked, and is back in the box.
    pub(super) fn note_returned(&mut self) {
        self.returned = true;
    }

    pub(super) fn transcribe(&self) -> Option<String> {
        transcribe(&self.keys)
    }
}

/// The key that does by default what `key` does under the user's `bindings`, as far as sending and
/// putting aside go.
pub(in crate::terminal) fn as_by_default(key: Key, bindings: &Keybindings) -> Key {
    let spelled = match key {
        Key::Enter => "enter".to_owned(),
        Key::Ctrl(letter) => format!("ctrl+{letter}"),
        _ => return key,
    };
    match key {
        _ if bindings.binds(&spelled, SUBMIT) => Key::Enter,
        _ if bindings.binds(&spelled, STASH) => STASH_KEY,
        Key::Enter => Key::NewLine,
        STASH_KEY => Key::Other,
        _ => key,
    }
}

fn is_text(key: &Key) -> bool {
    matches!(key, Key::Char(_) | Key::Paste(_))
}

/// `keys` as text, with each that is not text named in its place, such as `[Left x3]`.
pub(in crate::terminal) fn transcribe(keys: &[Key]) -> Option<String> {
    let mut text = String::new();
    for run in keys.chunk_by(|one, next| one == next) {
        let _ = match (&run[0], run.len()) {
            (Key::Char(c), times) => write!(text, "{}", c.to_string().repeat(times)),
            (Key::Paste(pasted), times) => {
                write!(text, "{}", pasted.replace("\r\n", "\n").replace('\r', "\n").repeat(times))
            }
            (Key::Enter | Key::NewLine, times) => write!(text, "{}", "\n".repeat(times)),
            (key, 1) => write!(text, "[{}]", name(key)),
            (key, times) => write!(text, "[{} x{times}]", name(key)),
        };
    }
    keys.iter().any(is_text).then_some(text)
}

fn name(key: &Key) -> String {
    match key {
        Key::Ctrl(letter) => format!("Ctrl+{}", letter.to_ascii_uppercase()),
        Key::BackTab => "Shift+Tab".to_owned(),
        Key::Other => "another key".to_owned(),
        key => format!("{key:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typing(parts: &[Result<&str, Key>]) -> Typed {
        let keys = parts.iter().flat_map(|part| match part {
            Ok(text) => text.chars().map(Key::Char).collect(),
            Err(key) => vec![key.clone()],
        });
        Typed { keys: keys.collect(), returned: false }
    }

    #[test]
    fn an_edit_is_written_down_and_not_guessed_at() {
        let typed =
            typing(&[Ok("do it"), Err(Key::Left), Err(Key::Left), Ok("not "), Err(Key::Ctrl('u'))]);
        assert_eq!(typed.transcribe().unwrap(), "do it[Left x2]not [Ctrl+U]");
    }

    #[test]
    fn a_prompt_accounts_neither_for_later_keys_nor_for_a_stash() {
        let mut typed =
            typing(&[Ok("kept"), Err(Key::Ctrl('s')), Ok("sent"), Err(Key::Enter), Ok("!")]);
        typed.confirm();
        assert_eq!(typed.transcribe().unwrap(), "kept!");
        typed.extend(vec![Key::Enter]);
        typed.confirm();
        assert!(typed.is_empty());
    }
}
