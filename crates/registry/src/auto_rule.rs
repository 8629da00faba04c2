//! How the usage manager treats one account.

use std::fmt;

use serde::{Deserialize, Serialize};
use switch_types::{Amount, Percent};

use crate::UnknownKeys;

/// When an account is chosen automatically.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Whenever it is the best of its pool.
    #[default]
    Normal,
    /// Only while all the others are spent.
    Reserve,
    /// Not at all.
    Never,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Normal => "normal",
            Self::Reserve => "reserve",
            Self::Never => "never",
        })
    }
}

/// An account's role, and its own thresholds. It displays as `reserve, session 80%`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AutoRule {
    /// When it is chosen.
    pub role: Role,
    /// In place of `auto.five_hour_threshold`.
    pub five_hour: Option<Percent>,
    /// In place of `auto.weekly_threshold`.
    pub weekly: Option<Percent>,
    /// What nothing unattended may pass: a share of its week, or if it is billed, dollars a day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap: Option<Amount>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl AutoRule {
    /// Whether the account is treated like any other.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for AutoRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.role)?;
        self.five_hour.iter().try_for_each(|at| write!(f, ", session {at}"))?;
        self.weekly.iter().try_for_each(|at| write!(f, ", week {at}"))?;
        match self.cap {
            Some(cap @ Amount::Dollars(_)) => write!(f, ", cap {cap} a day"),
            Some(cap) => write!(f, ", cap {cap}"),
            None => Ok(()),
        }
    }
}
