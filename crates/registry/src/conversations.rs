//! The account that each conversation last used, and those that it used before.

use camino::Utf8PathBuf;

use crate::{AccountId, Error, StateDir};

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

    /// The account that the conversation `id` last used, if that is known.
    pub fn conversation_account(&self, id: &str) -> Option<AccountId> {
        fs_err::read_to_string(self.conversation_path(id)?).ok()?.parse().ok()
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

    /// Notes that the conversation `id` is on `account`.
    pub fn record_conversation(&self, id: &str, account: &AccountId) -> Result<(), Error> {
        let Some(path) = self.conversation_path(id) else { return Ok(()) };
        let past = self.conversation_past(id);
        if past.iter().any(|it| it != account) {
            let lines: String = past.iter().map(|it| format!("{it}\n")).collect();
            switch_files::write_cache(&path.with_extension(EARLIER), lines.as_bytes())?;
        }
        Ok(switch_files::write_cache(&path, account.as_str().as_bytes())?)
    }
}
