//! The account that each conversation last used, and those that it used before.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::journal::Event;
use crate::{AccountId, Error, Login, StateDir};

/// Where a conversation's requests go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipient {
    /// The account.
    pub account: AccountId,
    /// Who was signed in to it, if that is known.
    pub login: Option<Login>,
    /// A key or a gateway outranked that login.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_overridden: bool,
}

impl Recipient {
    /// `account`, of whose login nothing is known.
    pub fn new(account: AccountId) -> Self {
        Self { account, login: None, is_overridden: false }
    }
}

/// The extension of the file that lists a conversation's earlier accounts, one to a line.
const EARLIER: &str = "earlier";

impl StateDir {
    /// The cache of the account that each conversation last used, a file per conversation.
    pub fn conversations(&self) -> Utf8PathBuf {
        self.root().join("conversations")
    }

    /// An id comes from the command line or a hook, so it must not be able to name another file.
    fn conversation_path(&self, id: &str) -> Option<Utf8PathBuf> {
        let plain = !id.is_empty() && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
        plain.then(|| self.conversations().join(id))
    }

    /// The file that holds the budget of the conversation `id`, unless that is no id.
    pub fn budget_path(&self, id: &str) -> Option<Utf8PathBuf> {
        Some(self.conversation_path(id)?.with_extension("budget"))
    }

    /// The file that holds the usage manager's terms for the conversation `id`, unless that is no id.
    pub fn terms_path(&self, id: &str) -> Option<Utf8PathBuf> {
        Some(self.conversation_path(id)?.with_extension("terms"))
    }

    /// The account that the conversation `id` last used, if that is known.
    pub fn conversation_account(&self, id: &str) -> Option<AccountId> {
        Some(self.recipient(id)?.account)
    }

    /// Where the conversation `id` was last sent, if that is known.
    pub fn recipient(&self, id: &str) -> Option<Recipient> {
        let text = fs_err::read_to_string(self.conversation_path(id)?).ok()?;
        // Up to version 0.2.0 the file held only the account's id.
        serde_json::from_str(&text).ok().or_else(|| Some(Recipient::new(text.parse().ok()?)))
    }

    /// Every account that the conversation `id` is known to have used.
    pub fn conversation_past(&self, id: &str) -> Vec<AccountId> {
        let Some(path) = self.conversation_path(id) else { return Vec::new() };
        let earlier = fs_err::read_to_string(path.with_extension(EARLIER)).unwrap_or_default();
        let earlier = earlier.lines().filter_map(|line| line.parse().ok());
        let mut all: Vec<_> = earlier.chain(self.conversation_account(id)).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Notes that the conversation `id` is on `account`. If it was there already, the login that it
    /// had stays on record.
    pub fn record_conversation(&self, id: &str, account: &AccountId) -> Result<(), Error> {
        if self.conversation_account(id).as_ref() == Some(account) {
            return Ok(());
        }
        self.record_recipient(id, &Recipient::new(account.clone()))
    }

    /// Notes that the conversation `id` is sent to `recipient`.
    pub fn record_recipient(&self, id: &str, recipient: &Recipient) -> Result<(), Error> {
        let Some(path) = self.conversation_path(id) else { return Ok(()) };
        let last = self.recipient(id);
        if last.as_ref().is_some_and(|last| last.account != recipient.account) {
            write_earlier(&path, &self.conversation_past(id))?;
        }
        let (account, overridden) = (recipient.account.clone(), recipient.is_overridden);
        let is_news =
            last.as_ref().is_none_or(|it| it.account != account || it.is_overridden != overridden);
        // The guard keeps notes of its own here, under keys that are no conversation's id.
        if is_news && id.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-') {
            let before = last.map(|it| it.account);
            self.note(jiff::Timestamp::now(), id, Event::On { account, before, overridden });
        }
        let json = serde_json::to_vec(recipient).map_err(std::io::Error::from)?;
        Ok(switch_files::write_cache(&path, &json)?)
    }

    /// Notes that the conversation `id` has also been under the restrictions of `accounts`.
    pub fn record_past(&self, id: &str, accounts: &[AccountId]) -> Result<(), Error> {
        let Some(path) = self.conversation_path(id) else { return Ok(()) };
        let mut past = self.conversation_past(id);
        let known = past.len();
        for account in accounts {
            if !past.contains(account) {
                past.push(account.clone());
            }
        }
        if past.len() == known { Ok(()) } else { write_earlier(&path, &past) }
    }

    /// Gives the conversation `to` the recipient and the past of `from`, in place of its own.
    pub fn copy_conversation_record(&self, from: &str, to: &str) -> Result<(), Error> {
        let Some(path) = self.conversation_path(to) else { return Ok(()) };
        let Some(recipient) = self.recipient(from) else { return Ok(()) };
        self.record_recipient(to, &recipient)?;
        write_earlier(&path, &self.conversation_past(from))
    }
}

fn write_earlier(record: &Utf8Path, accounts: &[AccountId]) -> Result<(), Error> {
    let lines: String = accounts.iter().map(|it| format!("{it}\n")).collect();
    Ok(switch_files::write_cache(&record.with_extension(EARLIER), lines.as_bytes())?)
}

#[test]
fn a_record_of_an_earlier_release_names_its_account() {
    let (_home, state) = crate::state_dir::scratch();
    switch_files::write_cache(&state.conversations().join("c"), b"d5gez0hl").unwrap();
    assert_eq!(state.recipient("c"), Some(Recipient::new("d5gez0hl".parse().unwrap())));
}
