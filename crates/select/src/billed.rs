//! Where a billed account's login differs from a subscription's.

use switch_claude::billed::OwnCredential;
use switch_claude::fingerprint::Fingerprint;
use switch_claude::state_file::StateFile;
use switch_registry::{Account, StateDir};

/// The credential in the settings of `account` that is its login. Only a billed account has one.
pub fn own_credential(state: &StateDir, account: &Account) -> Option<OwnCredential> {
    if !account.billed {
        return None;
    }
    OwnCredential::of(&account.config_dir.path(state.home()))
}

/// Whether a Claude on `account` and on a terminal would ask about its API key, or not use it.
pub fn key_lacks_approval(state: &StateDir, account: &Account) -> bool {
    let file = || StateFile::of(&account.config_dir, state.home());
    own_credential(state, account).is_some_and(|own| own.lacks_approval(&file()))
}

/// The marks that change whenever the login of `account` does.
pub fn fingerprint(state: &StateDir, account: &Account) -> Fingerprint {
    let of = if account.billed { Fingerprint::of_billed } else { Fingerprint::of };
    of(&account.config_dir, state.home())
}
