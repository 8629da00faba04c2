//! The keys that the user has chosen for sending a prompt and for putting a draft aside.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;

/// The file in a config dir.
pub const FILE: &str = "keybindings.json";

/// The action that sends a prompt.
pub const SUBMIT: &str = "chat:submit";

/// The action that puts a draft aside. Claude puts it back after the next prompt.
pub const STASH: &str = "chat:stash";

const DEFAULTS: [(&str, &str); 2] = [("enter", SUBMIT), ("ctrl+s", STASH)];

#[derive(Default, Deserialize)]
struct File {
    bindings: Vec<Block>,
}

#[derive(Deserialize)]
struct Block {
    context: String,
    bindings: BTreeMap<String, Option<String>>,
}

/// What keys do in the input box.
#[derive(Clone, Debug)]
pub struct Keybindings(BTreeMap<String, Option<String>>);

impl Default for Keybindings {
    fn default() -> Self {
        Self(DEFAULTS.map(|(key, action)| (key.to_owned(), Some(action.to_owned()))).into())
    }
}

impl Keybindings {
    /// Those of the config dir `dir`. A file that cannot be read changes nothing, as in Claude.
    pub fn of(dir: &Utf8Path) -> Self {
        Self::parse(&fs_err::read(dir.join(FILE)).unwrap_or_default())
    }

    fn parse(json: &[u8]) -> Self {
        let file: File = serde_json::from_slice(json).unwrap_or_default();
        let mut all = Self::default();
        for block in file.bindings.into_iter().filter(|block| block.context == "Chat") {
            for (key, action) in block.bindings {
                let key = key.to_lowercase().replace("return", "enter").replace("control", "ctrl");
                all.0.insert(key, action);
            }
        }
        all
    }

    /// Whether `key`, such as `enter` or `ctrl+s`, is bound to `action`.
    pub fn binds(&self, key: &str, action: &str) -> bool {
        self.0.get(key).is_some_and(|bound| bound.as_deref() == Some(action))
    }

    /// A key that sends a prompt, as a terminal sends it, unless there is none that we can type.
    pub fn submit_key(&self) -> Option<String> {
        let keys = ["enter"].into_iter().chain(self.0.keys().map(String::as_str));
        keys.filter(|key| self.binds(key, SUBMIT))
            .find_map(|it| it.split(' ').map(encode).collect())
    }
}

/// One keystroke, with any modifiers in kitty's encoding, which Claude reads on every terminal.
fn encode(spelled: &str) -> Option<String> {
    if spelled == "enter" {
        return Some("\r".to_owned());
    }
    let mut parts = spelled.rsplit('+');
    let code = match parts.next()? {
        "enter" => '\r',
        "tab" => '\t',
        "space" => ' ',
        key => key.parse().ok()?,
    };
    let bit = |modifier| match modifier {
        "shift" => Some(1),
        "alt" | "opt" | "option" | "meta" => Some(2),
        "ctrl" => Some(4),
        "cmd" | "command" | "super" | "win" => Some(8),
        _ => None,
    };
    let modifiers: u8 = parts.try_fold(0, |all, it| Some(all | bit(it)?))?;
    Some(format!("\x1b[{};{}u", u32::from(code), modifiers + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_that_sends_follows_the_file() {
        let key = |chat: &str| {
            let json = format!(r#"{{"bindings": [{{"context": "Chat", "bindings": {chat}}}]}}"#);
            Keybindings::parse(json.as_bytes()).submit_key()
        };
        assert_eq!(key("broken").unwrap(), "\r");
        assert_eq!(key(r#"{"alt+j": "chat:submit"}"#).unwrap(), "\r");
        assert_eq!(key(r#"{"Return": null, "ctrl+enter": "chat:submit"}"#).unwrap(), "\x1b[13;5u");
        assert_eq!(key(r#"{"enter": "chat:newline"}"#), None);
    }
}
