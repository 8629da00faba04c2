//! What happened to each conversation that its transcript does not say. Reports read it.

use std::io::{self, BufRead, BufReader};

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{AccountId, StateDir};

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// When it happened.
    pub at: Timestamp,
    /// The id of the conversation.
    pub conversation: String,
    /// What happened.
    pub event: Event,
}

/// What can happen to a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Event {
    /// Its requests go to `account` from now on, and went to `before`. It is `overridden` if a key
    /// or a gateway outranks the account's login.
    On { account: AccountId, before: Option<AccountId>, overridden: bool },
    /// A launcher moved it `to` another account, `by_hand` or for the usage manager.
    Moved { to: AccountId, by_hand: bool },
    /// It waits `on` an account for room, `until` a time if that is known.
    Paused { on: AccountId, until: Option<Timestamp> },
    /// It has stopped waiting.
    Unpaused,
    /// It was handed off `to` a new conversation, `on` an account.
    HandedOff { to: String, on: AccountId },
}

impl StateDir {
    fn journal_path(&self) -> Utf8PathBuf {
        self.root().join("journal")
    }

    /// Adds to the journal. Like the log, it must not stop the work that it describes.
    pub fn note(&self, at: Timestamp, conversation: &str, event: Event) {
        let entry = Entry { at, conversation: conversation.to_owned(), event };
        if let Ok(line) = serde_json::to_string(&entry) {
            let _ = switch_files::append_lines(&self.journal_path(), &(line + "\n"));
        }
    }

    /// When a conversation last came to be on `account`.
    pub fn last_arrival(&self, account: &AccountId) -> Option<Timestamp> {
        let bytes = fs_err::read(self.journal_path()).ok()?;
        let (text, wanted) = (String::from_utf8_lossy(&bytes), format!(r#""account":"{account}""#));
        let line = text.lines().rfind(|line| line.contains(&wanted))?;
        Some(serde_json::from_str::<Entry>(line).ok()?.at)
    }

    /// The journal, oldest first. Lines that are damaged, or of a later release, are left out.
    pub fn journal(&self) -> io::Result<impl Iterator<Item = Entry> + use<>> {
        let file = switch_files::if_present(fs_err::File::open(self.journal_path()))?;
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        Ok(lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok()))
    }
}
