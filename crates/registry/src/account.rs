//! One account.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_types::{AccountId, AccountName, Colour, ConfigDir};

use crate::{Login, UnknownKeys};

/// A Claude Code config dir with a name. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Account {
    /// What all other state knows the account by.
    pub id: AccountId,
    /// What people know it by.
    pub name: AccountName,
    /// The `CLAUDE_CONFIG_DIR` that selects it.
    // Required, so that a lost key cannot turn the account into `~/.claude`.
    #[serde(deserialize_with = "Deserialize::deserialize")]
    pub config_dir: ConfigDir,
    /// The colour of its name.
    pub colour: Colour,
    /// The Claude theme to start it with.
    pub theme: Option<String>,
    /// The pool that the user put it in. [`Account::pool`] says which one it is in.
    #[serde(rename = "pool")]
    pub chosen_pool: Option<String>,
    /// What we linked into it. Nothing, for a dir that was registered as it stood.
    pub sharing: Option<Sharing>,
    /// The login that the user accepted as this account's.
    pub owner: Option<Login>,
    /// When the user last chose it.
    pub last_used: Option<Timestamp>,
    /// Another tool uses the dir too, so it must never be deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Account {
    pub(crate) fn new(name: AccountName, config_dir: ConfigDir, colour: Colour) -> Self {
        Self {
            id: AccountId::random(),
            name,
            config_dir,
            colour,
            theme: None,
            chosen_pool: None,
            sharing: None,
            owner: None,
            last_used: None,
            borrowed: false,
            unknown: UnknownKeys::new(),
        }
    }
}

/// What an account links into another's dir.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sharing {
    /// How much is linked.
    pub level: ShareLevel,
    /// The account that holds the real files.
    pub from: AccountId,
    /// The items of that level that were left unlinked, since the account had its own.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub own: BTreeSet<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Sharing {
    /// Sharing `level` with the account `from`.
    #[doc(hidden)]
    pub fn new(level: ShareLevel, from: AccountId) -> Self {
        Self { level, from, own: BTreeSet::new(), unknown: UnknownKeys::new() }
    }
}

/// How much an account shares. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ShareLevel {
    /// Only the editors' lock files.
    None,
    /// Settings, skills, agents, plugins and the like.
    Config,
    /// History too.
    All,
}
