//! One account.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_types::{AccountId, AccountName, Colour, ConfigDir};

use crate::{AutoRule, Login, UnknownKeys};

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
    /// Each request is paid for, by a Console login or by a key or provider in its own settings.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub billed: bool,
    /// How the usage manager treats it.
    #[serde(default, skip_serializing_if = "AutoRule::is_default")]
    pub auto: AutoRule,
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
            billed: false,
            auto: AutoRule::default(),
            unknown: UnknownKeys::new(),
        }
    }

    /// Whether the user wanted it to share nothing.
    pub fn is_isolated(&self) -> bool {
        self.sharing.as_ref().is_some_and(Sharing::is_isolated)
    }

    /// Why it shares what it does, if that is known.
    pub fn sharing_basis(&self) -> Option<Basis> {
        self.sharing.as_ref()?.basis
    }

    /// How much it links into another account's dir.
    pub fn share_level(&self) -> ShareLevel {
        self.sharing.as_ref().map_or(ShareLevel::None, |sharing| sharing.level)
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
    /// Why it is so. It is unknown for links that were imported or made by version 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// At [`ShareLevel::None`]: it was given display preferences, and is not isolated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub display: bool,
    /// All that was copied into its `.claude.json` is on record, so that the rest is its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub copies_recorded: bool,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Sharing {
    /// The record of sharing `level` with the account `from`. It makes no links; the plans of
    /// `switch-accounts` make both.
    pub fn new(level: ShareLevel, from: AccountId) -> Self {
        Self {
            level,
            from,
            own: BTreeSet::new(),
            basis: None,
            display: false,
            copies_recorded: false,
            unknown: UnknownKeys::new(),
        }
    }

    /// Whether the user wanted the account to share nothing.
    pub fn is_isolated(&self) -> bool {
        self.level == ShareLevel::None && !self.display
    }
}

/// Why an account shares what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// By default, until its login shows which pool it is in.
    Provisional,
    /// The user chose the level. The source is a default until its login shows its pool.
    ProvisionalSource,
    /// By default, for as long as it is in the pool of its source.
    Pool,
    /// The user asked for it, by an option or an answer.
    Chosen,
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
