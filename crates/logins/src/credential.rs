//! What Claude last said about which credential it would use on an account.
//!
//! Our list of what outranks a login will always trail Claude's. So each question to Claude also
//! finds that out, and a start reads the answer from here.

use camino::Utf8PathBuf;
use serde_json::{Value, json};
use switch_claude::Cause;
use switch_claude::settings::Policy;
use switch_registry::{Account, StateDir};

/// An answer of Claude's.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Answer {
    /// Claude's name for the credential, unless it is the stored login.
    pub(crate) other: Option<String>,
    /// The digest of the account's settings and policy, if Claude has accepted the login under them.
    pub(crate) accepted: Option<u64>,
}

impl Answer {
    pub(crate) fn load(state: &StateDir, account: &Account) -> Self {
        let bytes = switch_files::read_optional(&path(state, account)).ok().flatten();
        let json: Value = bytes.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
        Self {
            other: json["other"].as_str().map(str::to_owned),
            accepted: json["accepted"].as_u64(),
        }
    }

    pub(crate) fn save(&self, state: &StateDir, account: &Account) {
        if *self != Self::load(state, account) {
            let json = json!({"other": self.other, "accepted": self.accepted}).to_string();
            // It is a cache, and the next question tries again.
            let _ = switch_files::write_cache(&path(state, account), json.as_bytes());
        }
    }

    /// Whether a start under `policy` should ask again: the fault may have been put right, or there
    /// is a helper, whose output can change at any time.
    pub(crate) fn is_in_doubt(&self, policy: &Policy) -> bool {
        self.other.is_some() || policy.helper().is_some()
    }

    pub(crate) fn cause(self) -> Option<Cause> {
        self.other.map(Cause::reported)
    }
}

fn path(state: &StateDir, account: &Account) -> Utf8PathBuf {
    state.identities().join(format!("{}.credential", account.id))
}
