//! Where Claude Code keeps one login.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

/// The value of `CLAUDE_CONFIG_DIR` for an account, stored as that string or as null.
///
/// macOS keys the login on the exact string, so two spellings of one folder are two logins, and
/// "unset" is a third. Equality here therefore compares spellings, not folders.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ConfigDir {
    /// The variable is unset, and Claude uses `~/.claude`.
    Default,
    /// The variable holds exactly this.
    Explicit(Utf8PathBuf),
}

impl PartialEq for ConfigDir {
    fn eq(&self, other: &Self) -> bool {
        self.spelling() == other.spelling()
    }
}

impl ConfigDir {
    /// The variable's value, if it is set.
    pub fn spelling(&self) -> Option<&str> {
        match self {
            Self::Default => None,
            Self::Explicit(dir) => Some(dir.as_str()),
        }
    }

    /// The folder, for a user whose home is `home`.
    pub fn path(&self, home: &Utf8Path) -> Utf8PathBuf {
        match self {
            Self::Default => home.join(".claude"),
            Self::Explicit(dir) => dir.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_is_kept_exactly_and_unset_is_null() {
        let json = r#"[null,"/a//b/"]"#;
        let dirs: Vec<ConfigDir> = serde_json::from_str(json).unwrap();
        assert_eq!(dirs[0], ConfigDir::Default);
        assert_ne!(dirs[1], ConfigDir::Explicit("/a/b".into()));
        assert_eq!(serde_json::to_string(&dirs).unwrap(), json);
    }
}
