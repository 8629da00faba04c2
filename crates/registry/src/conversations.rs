//! The account that each conversation last used.

use camino::Utf8PathBuf;

use crate::{AccountId, Error, StateDir};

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

    /// Notes that the conversation `id` is on `account`.
    pub fn record_conversation(&self, id: &str, account: &AccountId) -> Result<(), Error> {
        let Some(path) = self.conversation_path(id) else { return Ok(()) };
        Ok(switch_files::write_cache(&path, account.as_str().as_bytes())?)
    }
}
