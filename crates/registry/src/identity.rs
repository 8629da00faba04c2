//! What Claude last reported of each login.

use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Account, AccountId, Error, Login, StateDir};

/// What Claude last said about an account's login. It is a cache, and may be missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// Who is signed in, if anybody.
    pub login: Option<Login>,
    /// When the login runs out, if Claude knows.
    pub expires_at: Option<Timestamp>,
    /// When Claude was asked.
    pub checked_at: Timestamp,
    /// When a turn last failed to authenticate, if none has succeeded since.
    pub rejected_at: Option<Timestamp>,
    /// An opaque mark that changes whenever the stored login does. It holds no secret.
    pub fingerprint: Option<String>,
    /// How many times a Pro plan's limits it has, if Claude has said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_size: Option<u8>,
}

impl Identity {
    /// The answer that Claude gave at `checked_at`, with no known expiry.
    pub fn new(login: Option<Login>, checked_at: Timestamp) -> Self {
        Self {
            login,
            expires_at: None,
            checked_at,
            rejected_at: None,
            fingerprint: None,
            plan_size: None,
        }
    }

    /// The time until the login runs out, once that is under three days: a weekend away.
    pub fn expires_soon(&self, now: Timestamp) -> Option<Duration> {
        let left = Duration::try_from(now.duration_until(self.expires_at?)).ok()?;
        let is_alive = self.login.is_some() && self.rejected_at.is_none();
        (is_alive && left < Duration::from_hours(3 * 24)).then_some(left)
    }
}

/// Whether an account's login can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// Claude has not been asked, or did not answer.
    Unknown,
    /// Signed in as the accepted owner. Only such an account is ever chosen automatically.
    SignedIn,
    /// Nobody is signed in.
    SignedOut,
    /// There is a login, but it ran out or was refused.
    Expired,
    /// Signed in as another person or organisation than the one that the user accepted. On a billed
    /// account, any subscription is that.
    Changed,
}

impl Account {
    /// Whether `login` is of a kind that can be its owner: a billed account takes no subscription.
    pub fn can_have(&self, login: &Login) -> bool {
        !self.billed || login.credential.is_some()
    }

    /// What `identity` means for this account at the time `now`.
    pub fn standing(&self, identity: Option<&Identity>, now: Timestamp) -> Standing {
        let Some(identity) = identity else { return Standing::Unknown };
        let dead =
            identity.rejected_at.is_some() || identity.expires_at.is_some_and(|at| at <= now);
        match (&identity.login, &self.owner) {
            _ if dead => Standing::Expired,
            (None, _) => Standing::SignedOut,
            (Some(login), _) if !self.can_have(login) => Standing::Changed,
            (Some(login), Some(owner)) if !login.is_same_seat(owner) => Standing::Changed,
            (Some(_), _) => Standing::SignedIn,
        }
    }
}

impl StateDir {
    fn identity_path(&self, account: &AccountId) -> Utf8PathBuf {
        self.identities().join(format!("{account}.json"))
    }

    /// The cached identity of an account. A damaged cache is no cache.
    pub fn identity(&self, account: &AccountId) -> Option<Identity> {
        serde_json::from_slice(&fs_err::read(self.identity_path(account)).ok()?).ok()
    }

    /// Replaces the cached identity of an account.
    pub fn save_identity(&self, account: &AccountId, identity: &Identity) -> Result<(), Error> {
        let json = serde_json::to_vec(identity).map_err(std::io::Error::from)?;
        Ok(switch_files::write_cache(&self.identity_path(account), &json)?)
    }
}
