//! What is left to know of the Python `/switch` skill, once its registry has been taken over.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use switch_types::AccountId;

/// The skill's script. Its `SKILL.md` and its shims name it.
pub const SCRIPT: &str = "claude_switch.py";

/// The argument by which the skill knew its own commands.
const MARK: &str = "--claude-switch";

/// Whether a hook or statusline in a settings file is the skill's.
pub fn is_pythons(entry: &Value) -> bool {
    [&entry["command"], &entry["args"]].iter().any(|it| it.to_string().contains(MARK))
}

/// What the rest of a takeover needs of the old registry, which by then has been replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Inheritance {
    /// Each account by its old name.
    pub accounts: BTreeMap<String, AccountId>,
    /// The user's own statusline, by the settings file that it was taken out of.
    pub statuslines: BTreeMap<Utf8PathBuf, Value>,
}

impl Inheritance {
    pub(crate) fn statusline(&self, settings: &Utf8Path) -> Option<&Value> {
        let mut all = self.statuslines.iter();
        all.find(|(path, _)| switch_linker::is_same(path, settings)).map(|(_, original)| original)
    }
}
