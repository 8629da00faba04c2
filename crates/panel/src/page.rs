//! The second page, whose text the host writes.

use switch_types::Colour;

/// Its lines.
pub type Page = Vec<Vec<Piece>>;

/// A part of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// How it looks.
    pub ink: Ink,
    /// What it says.
    pub text: String,
}

impl Piece {
    /// `text` in `ink`.
    pub fn new(ink: Ink, text: impl Into<String>) -> Self {
        Self { ink, text: text.into() }
    }
}

/// How a piece looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Ink {
    Plain,
    Bold,
    Dim,
    Account(Colour),
}
