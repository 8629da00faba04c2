//! The colours that tell accounts apart.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Percent;
use crate::text::{nearest, printable};

/// An account's colour: one of the six that every terminal theme keeps readable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Colour {
    Cyan,
    Magenta,
    Yellow,
    Green,
    Blue,
    Red,
}

/// Text that names no [`Colour`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a colour; {}", printable(.0), choices(.0))]
pub struct UnknownColour(String);

fn choices(typed: &str) -> String {
    let names = || Colour::ALL.iter().map(|colour| colour.name());
    match nearest(typed, names()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("choose from {}", names().collect::<Vec<_>>().join(", ")),
    }
}

impl Colour {
    /// Every colour, in the order that they are handed out.
    pub const ALL: &[Self] =
        &[Self::Cyan, Self::Magenta, Self::Yellow, Self::Green, Self::Blue, Self::Red];

    /// Green, then yellow, then red as more of a limit is `used`.
    pub fn heat(used: Percent) -> Self {
        match used {
            _ if used >= Percent::VERY_NEAR => Self::Red,
            _ if used >= Percent::NEAR => Self::Yellow,
            _ => Self::Green,
        }
    }

    /// The colour's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cyan => "cyan",
            Self::Magenta => "magenta",
            Self::Yellow => "yellow",
            Self::Green => "green",
            Self::Blue => "blue",
            Self::Red => "red",
        }
    }

    /// The colour's index in a terminal's palette.
    pub fn ansi_index(self) -> u8 {
        match self {
            Self::Red => 1,
            Self::Green => 2,
            Self::Yellow => 3,
            Self::Blue => 4,
            Self::Magenta => 5,
            Self::Cyan => 6,
        }
    }

    /// `text` between the escape sequences that show it in this colour.
    pub fn paint(self, text: impl fmt::Display) -> String {
        format!("\x1b[3{}m{text}\x1b[39m", self.ansi_index())
    }
}

impl FromStr for Colour {
    type Err = UnknownColour;

    fn from_str(text: &str) -> Result<Self, UnknownColour> {
        let found = Self::ALL.iter().find(|colour| colour.name().eq_ignore_ascii_case(text));
        found.copied().ok_or_else(|| UnknownColour(text.to_owned()))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
