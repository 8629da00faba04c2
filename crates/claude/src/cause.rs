//! Naming the setting behind a refusal.

use std::fmt;

use switch_types::text::printable;

/// A setting that is in the way, and where it is. It never holds the value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The key, such as `apiKeyHelper` or `env.ANTHROPIC_API_KEY`.
    pub key: String,
    /// The file, option or registry key that sets it.
    pub source: String,
    /// Whether only an administrator can change it.
    pub is_policy: bool,
}

impl Cause {
    /// What the user can do about it.
    pub fn hint(&self) -> String {
        if self.is_policy {
            format!("ask whoever manages that policy about `{}`", self.key)
        } else {
            format!("take `{}` out of {}", self.key, printable(&self.source))
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sets `{}`", printable(&self.source), self.key)
    }
}
