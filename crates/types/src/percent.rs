//! A share of a limit.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Claude multiplies a fraction by 100, which can land this far below the whole number.
const HAIR: f64 = 1e-9;

/// A figure from 0 to 100. It displays rounded down, so `100%` always means spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percent(f64);

/// A number that is not a [`Percent`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{0} is not a percentage from 0 to 100")]
pub struct InvalidPercent(f64);

impl Percent {
    /// Nothing used.
    pub const ZERO: Self = Self(0.0);
    /// All used.
    pub const FULL: Self = Self(100.0);
    /// From here a limit counts as near.
    pub const NEAR: Self = Self(75.0);
    /// From here it counts as about to be reached.
    pub const VERY_NEAR: Self = Self(90.0);

    /// `value`, if it lies from 0 to 100.
    pub fn new(value: f64) -> Option<Self> {
        (0.0..=100.0).contains(&value).then_some(Self(value.abs()))
    }

    /// A whole percentage; anything above 100 is 100.
    pub const fn whole(value: u8) -> Self {
        if value > 100 { Self::FULL } else { Self(value as f64) }
    }

    /// Whether it is at `mark` or past it, as it would be displayed.
    pub fn reaches(self, mark: Self) -> bool {
        self.0 + HAIR >= mark.0
    }

    /// The figure as a number.
    pub fn get(self) -> f64 {
        self.0
    }
}

// NaN and negative zero cannot be built, so the order is total and agrees with `==`.
impl Eq for Percent {}

impl Ord for Percent {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Percent {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TryFrom<f64> for Percent {
    type Error = InvalidPercent;

    fn try_from(value: f64) -> Result<Self, InvalidPercent> {
        Self::new(value).ok_or(InvalidPercent(value))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}%", (self.0 + HAIR) as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absurd_values_are_refused_not_clamped() {
        for absurd in [-1.0, 100.1, 1_798_222_212.0, f64::NAN] {
            assert_eq!(Percent::new(absurd), None);
        }
    }

    #[test]
    fn only_a_spent_limit_shows_as_full() {
        assert_eq!(Percent::new(99.9).unwrap().to_string(), "99%");
        assert_eq!(Percent::new(0.57 * 100.0).unwrap().to_string(), "57%");
    }
}
