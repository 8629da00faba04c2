//! Where a billed account's login differs from a subscription's.

use switch_claude::billed::OwnCredential;
use switch_claude::fingerprint::Fingerprint;
use switch_registry::{Account, StateDir};

/// The credential in the settings of `account` that is its login. Only a billed account has one.
pub fn own_credential(state: &StateDir, account: &Account) -> Option<OwnCredential> {
    if !account.billed {
        return None;
    }
    OwnCredential::of(&account.config_dir.path(state.home()))
}

/// The marks that change whenever the login of `account` does.
pub fn fingerprint(state: &StateDir, account: &Account) -> Fingerprint {
    let of = if account.billed { Fingerprint::of_billed } else { Fingerprint::of };
    of(&account.config_dir, state.home())
}
