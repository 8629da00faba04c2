//! Naming the setting behind a refusal.

use std::fmt;

use switch_types::text::printable;

const UNSEEN: &str = "a policy helper or a setting unknown to switchctl";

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
    /// A credential that Claude says it would use, by Claude's name for it.
    pub fn reported(credential: String) -> Self {
        Self { key: credential, source: UNSEEN.to_owned(), is_policy: true }
    }

    /// Whether we know of it only from Claude.
    pub fn is_reported(&self) -> bool {
        self.source == UNSEEN
    }

    /// What the user can do about it.
    pub fn hint(&self) -> String {
        if self.is_reported() {
            "`/status` in Claude shows the credential; ask whoever manages this machine".to_owned()
        } else if self.is_policy {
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
