//! Versions of Claude Code.

use std::fmt;

/// A release of Claude Code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u32; 3]);

impl Version {
    /// The releases that what this crate assumes is held to be true of.
    pub const TESTED: std::ops::Range<Self> = Self([2, 1, 348])..Self([2, 2, 0]);

    /// Reads `2.1.358`, with anything after it.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim_start().split(|c: char| !c.is_ascii_digit());
        let mut next = || parts.next()?.parse().ok();
        Some(Self([next()?, next()?, next()?]))
    }

    /// Whether this release is one of [`Version::TESTED`].
    pub fn is_tested(self) -> bool {
        Self::TESTED.contains(&self)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

#[test]
fn the_tested_range_is_compared_by_number() {
    let tested = |text| Version::parse(text).map(Version::is_tested);
    assert_eq!(tested("2.1.358 (Claude Code)\n"), Some(true));
    assert_eq!(tested("2.1.1000"), Some(true));
    assert_eq!(tested("2.1.99"), Some(false));
    assert_eq!(tested("2.2.0"), Some(false));
    assert_eq!(tested("soon"), None);
}
