//! How much may be used: a sum of dollars, or a share of a week.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Percent;

/// A sum to the nearest cent. It displays as `$20` or `$1.50`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dollars {
    cents: u64,
}

impl Dollars {
    /// The nearest sum to `value`, and nothing for less than nothing.
    pub fn new(value: f64) -> Self {
        Self { cents: (value * 100.0).round() as u64 }
    }

    /// The sum as a number of dollars.
    pub fn get(self) -> f64 {
        self.cents as f64 / 100.0
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.cents / 100, self.cents % 100) {
            (whole, 0) => f.pad(&format!("${whole}")),
            (whole, cents) => f.pad(&format!("${whole}.{cents:02}")),
        }
    }
}

/// A ceiling, which is never nothing. It is written as `$20` or `15%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Amount {
    /// Dollars at API prices.
    Dollars(Dollars),
    /// A share of a weekly limit.
    Share(Percent),
}

/// Text that is no [`Amount`]. A shell makes `0` of `$20`, and nothing of `$5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it must be dollars such as '$20', which a shell needs in single quotes, or a share such as 15%"
)]
pub struct InvalidAmount;

impl FromStr for Amount {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        let number = |digits: &str| {
            let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
            digits.parse::<f64>().ok().filter(|&number| is_plain && number >= 0.01)
        };
        let amount = match (text.trim().strip_prefix('$'), text.trim().strip_suffix('%')) {
            (Some(digits), _) => number(digits).map(|it| Self::Dollars(Dollars::new(it))),
            (None, Some(digits)) => number(digits).and_then(Percent::new).map(Self::Share),
            (None, None) => None,
        };
        amount.ok_or(InvalidAmount)
    }
}

impl TryFrom<String> for Amount {
    type Error = InvalidAmount;

    fn try_from(text: String) -> Result<Self, InvalidAmount> {
        text.parse()
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.to_string()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dollars(dollars) => dollars.fmt(f),
            Self::Share(share) => f.pad(&format!("{}%", share.get())),
        }
    }
}

#[test]
fn an_amount_needs_its_unit_and_is_written_as_it_is_read() {
    for text in ["$20", "$1.50", "$0.01", "15%", "2.5%", "100%"] {
        assert_eq!(text.parse::<Amount>().unwrap().to_string(), text);
    }
    for text in ["", "20", "0", "$", "$0", "0%", "101%", "$-1", "$1e3", "$inf", "$1,5", "$5%"] {
        assert_eq!(text.parse::<Amount>(), Err(InvalidAmount), "{text}");
    }
}
