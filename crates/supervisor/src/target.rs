//! Whether an account could take a conversation, going by its login and its settings.

use jiff::Timestamp;
use switch_logins::identity;
use switch_registry::{Account, Standing};
use switch_types::{AccountName, Hint};

use crate::context::LaunchContext;

/// Why a conversation cannot move to an account.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Objection {
    #[error("hooks are off for {0}, so a resume there could not be confirmed")]
    NoHooks(AccountName),
}

impl Hint for Objection {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoHooks(_) => "take `disableAllHooks` out of its settings".to_owned(),
        })
    }
}

/// Fails if a Claude on `account` could not be supervised.
pub(crate) fn check_settings(context: &LaunchContext, account: &Account) -> Result<(), Objection> {
    if context.loaded_settings(account).disables_hooks() {
        return Err(Objection::NoHooks(account.name.clone()));
    }
    Ok(())
}

/// How the login of `account` stands, for a move that the user asked for. This may ask Claude.
pub(crate) fn standing(context: &LaunchContext, account: &Account) -> Standing {
    let now = Timestamp::now();
    account
        .standing(identity::current(&context.state, &context.env, account, now).ok().as_ref(), now)
}

/// How the login of `account` stands, for a move that nobody watches. This may ask Claude.
pub(crate) fn standing_unattended(context: &LaunchContext, account: &Account) -> Standing {
    standing(context, account)
}
