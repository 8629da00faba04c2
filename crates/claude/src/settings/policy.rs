//! What an organisation or a machine's administrator sets, and no user can override.

use camino::Utf8Path;
use serde_json::Value;

use super::{Settings, Source};
use crate::platform;

/// Where Claude keeps the settings that it fetched from an account's organisation.
const FROM_SERVER: &str = "remote-settings.json";

const MACHINE_DIR: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Every source of policy for one account.
///
/// Claude passes over the weaker sources when a stronger one applies, but whether the server's
/// applies depends on how that Claude connects. So here a key counts from whichever source sets it.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Weakest first.
    sources: Vec<Source>,
}

impl Policy {
    /// The policy for the account in the config dir `dir`. A source that is unreadable is empty.
    pub fn read(dir: &Utf8Path) -> Self {
        Self::read_from(dir, MACHINE_DIR.into())
    }

    fn read_from(dir: &Utf8Path, machine: &Utf8Path) -> Self {
        let entries = machine.join("managed-settings.d").read_dir_utf8().into_iter().flatten();
        let mut drop_ins: Vec<_> = entries
            .flatten()
            .filter(|it| it.file_name().ends_with(".json") && !it.file_name().starts_with('.'))
            .map(|it| it.into_path())
            .collect();
        drop_ins.sort_unstable();
        let files = [machine.join("managed-settings.json")].into_iter().chain(drop_ins);
        let parsed = |(name, json): (String, String)| {
            Some(Source { settings: Settings::parse(json.as_bytes(), name.as_ref()).ok()?, name })
        };
        let mut sources: Vec<_> = files.filter_map(Source::read).collect();
        sources.extend(platform::device_policies().into_iter().filter_map(parsed));
        sources.extend(Source::read(dir.join(FROM_SERVER)));
        if sources.is_empty() {
            sources.extend(platform::user_policy().and_then(parsed));
        }
        Self { sources }
    }

    /// Whether Claude has ever fetched the server's policy for the account in `dir`.
    pub fn is_fetched(dir: &Utf8Path) -> bool {
        dir.join(FROM_SERVER).exists()
    }

    /// A top-level key, from the strongest source that sets it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.sources.iter().rev().find_map(|source| source.settings.get(key))
    }

    /// The setting that names a program whose output is policy too. Only Claude runs it.
    pub fn helper(&self) -> Option<&Value> {
        self.get("policyHelper").or_else(|| self.get("policyHelpers"))
    }

    /// The file or registry key that [`Policy::get`] takes `key` from.
    pub fn source_of(&self, key: &str) -> Option<&str> {
        Some(&self.sources.iter().rfind(|source| source.settings.get(key).is_some())?.name)
    }

    pub(crate) fn sources(&self) -> &[Source] {
        &self.sources
    }
}

#[test]
fn the_server_outranks_the_drop_ins_and_they_the_main_file() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = Utf8Path::from_path(scratch.path()).unwrap();
    for (name, json) in [
        ("managed-settings.json", "\u{feff}{\"a\": 1,\r\n\"b\": 1, \"c\": 1, \"d\": 1}"),
        ("managed-settings.d/20.json", r#"{"c": 3, "d": 3}"#),
        ("managed-settings.d/10.json", r#"{"b": 2, "c": 2}"#),
        ("managed-settings.d/30.json", "{ cut off"),
        ("managed-settings.d/.hidden.json", r#"{"a": 9}"#),
        ("managed-settings.d/40.json.bak", r#"{"a": 9}"#),
        (FROM_SERVER, r#"{"d": 4}"#),
    ] {
        switch_files::write_cache(&dir.join(name), json.as_bytes()).unwrap();
    }
    let policy = Policy::read_from(dir, dir);
    let values = ["a", "b", "c", "d"].map(|key| policy.get(key).and_then(Value::as_u64));
    assert_eq!(values, [1, 2, 3, 4].map(Some));
    assert!(policy.source_of("b").unwrap().ends_with("10.json"));
}
