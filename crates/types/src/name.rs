//! What an account is called, by people and by our files.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Hint;
use crate::text::printable;

/// Words that `/switch WORD` reads as a command.
///
/// This list never grows, or a later release would outlaw a name that somebody uses.
/// `/switch to NAME` is the way to an account whose name a later command shares.
#[rustfmt::skip]
pub const RESERVED_NAMES: &[&str] = &[
    "add", "auto", "bind", "color", "colour", "completions", "config", "context", "default",
    "doctor", "env", "exec", "help", "list", "log", "login", "logout", "migrate", "pool", "remove",
    "rename", "sessions", "setup", "share", "status", "switch", "theme", "to", "unbind", "which",
    "yes",
];

const LONGEST_NAME: usize = 32;

/// An account's name: `[a-z0-9][a-z0-9_-]{0,31}`, parsed from any letter case.
///
/// It is safe in a file name, a shell word and a terminal without quoting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct AccountName(String);

/// Why some text cannot name an account.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidName {
    /// It is empty or too long, or has a character outside the allowed ones.
    #[error("`{}` cannot name an account", printable(.0))]
    Malformed(String),
    /// It is one of [`RESERVED_NAMES`].
    #[error("`{0}` is a switchctl command, so it cannot name an account")]
    Reserved(String),
}

impl Hint for InvalidName {
    fn hint(&self) -> Option<String> {
        let (Self::Malformed(typed) | Self::Reserved(typed)) = self;
        Some(format!(
            "use up to {LONGEST_NAME} letters, digits, `-` and `_`, such as `{}`",
            AccountName::nearest_valid(typed)
        ))
    }
}

fn allowed(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')
}

impl AccountName {
    /// The name, in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The valid name that is most like `text`.
    pub fn nearest_valid(text: &str) -> Self {
        let tidy: String =
            text.to_ascii_lowercase().chars().map(|c| if allowed(c) { c } else { '-' }).collect();
        let tidy = tidy.trim_matches(['-', '_']);
        match &tidy[..tidy.len().min(LONGEST_NAME)] {
            "" => Self("work".to_owned()),
            word if RESERVED_NAMES.contains(&word) => Self(format!("my-{word}")),
            word => Self(word.to_owned()),
        }
    }
}

impl FromStr for AccountName {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let name = text.to_ascii_lowercase();
        let well_formed = name.len() <= LONGEST_NAME
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(allowed);
        if !well_formed {
            Err(InvalidName::Malformed(text.to_owned()))
        } else if RESERVED_NAMES.contains(&name.as_str()) {
            Err(InvalidName::Reserved(name))
        } else {
            Ok(Self(name))
        }
    }
}

impl TryFrom<String> for AccountName {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl fmt::Display for AccountName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// An account's identity in our files. It outlives a rename and is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct AccountId(String);

/// Text that is not an [`AccountId`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not an account id (lower-case letters and digits)", printable(.0))]
pub struct InvalidId(String);

impl AccountId {
    /// A new id.
    pub fn random() -> Self {
        Self((0..8).map(|_| fastrand::digit(36)).collect())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for AccountId {
    type Error = InvalidId;

    fn try_from(text: String) -> Result<Self, InvalidId> {
        let well_formed = (1..=64).contains(&text.len())
            && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
        if well_formed { Ok(Self(text)) } else { Err(InvalidId(text)) }
    }
}

impl FromStr for AccountId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_typed_in_any_case() {
        assert_eq!("Work_2".parse::<AccountName>().unwrap().as_str(), "work_2");
    }

    #[test]
    fn malformed_and_reserved_names_are_told_apart() {
        for bad in ["", "-a", "a b", "é", "../x", &"a".repeat(33)] {
            assert_eq!(bad.parse::<AccountName>(), Err(InvalidName::Malformed(bad.to_owned())));
        }
        assert_eq!("LIST".parse::<AccountName>(), Err(InvalidName::Reserved("list".to_owned())));
    }

    #[test]
    fn an_id_cannot_leave_its_folder() {
        assert!("../log".parse::<AccountId>().is_err());
        assert!(AccountId::random().as_str().parse::<AccountId>().is_ok());
    }

    proptest::proptest! {
        #[test]
        fn the_suggested_name_is_valid(text in ".*|list|To") {
            let name = AccountName::nearest_valid(&text);
            assert_eq!(name.as_str().parse(), Ok(name.clone()));
        }
    }
}
