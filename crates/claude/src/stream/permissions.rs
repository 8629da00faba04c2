//! The rules and folders that a client gives a session in its answers to permission requests.
//!
//! No request sets these, so a resumed Claude gets them as the setting `permissions`.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::claude_mod::Permissions;
use crate::settings::{FOLDERS, anchored_rule};

/// The lists of the setting `permissions` that a session has gained.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionPermissions(BTreeMap<String, BTreeSet<String>>);

/// A change of permissions that cannot be made again, by its type.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the permission update `{0}`")]
pub struct Unrepeatable(String);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Update {
    #[serde(rename = "type")]
    kind: String,
    destination: String,
    behavior: String,
    rules: Vec<Rule>,
    directories: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    tool_name: String,
    rule_content: Option<String>,
}

impl Rule {
    fn text(&self) -> String {
        let Some(content) = self.rule_content.as_deref().filter(|it| !it.is_empty()) else {
            return self.tool_name.clone();
        };
        let escaped = content.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)");
        format!("{}({escaped})", self.tool_name)
    }
}

impl SessionPermissions {
    /// Follows one item of `updatedPermissions`.
    pub fn update(&mut self, update: &Value) -> Result<(), Unrepeatable> {
        // Claude ignores what it cannot read.
        let Ok(update) = Update::deserialize(update) else { return Ok(()) };
        // A file keeps the first, and Claude reports the second.
        if update.destination.ends_with("Settings") || update.kind == "setMode" {
            return Ok(());
        }
        let rules = BTreeSet::from_iter(update.rules.iter().map(Rule::text));
        let list = if update.kind.ends_with("Rules") { &update.behavior } else { FOLDERS };
        // What Claude was started with would be granted again by the next start.
        let may_revoke_option = list == "allow" && update.destination != "session";
        let items = self.0.entry(list.to_owned()).or_default();
        match update.kind.as_str() {
            "addRules" => items.extend(rules),
            "addDirectories" => items.extend(update.directories),
            "replaceRules" | "removeRules" if may_revoke_option => {
                return Err(Unrepeatable(update.kind));
            }
            "replaceRules" => *items = rules,
            "removeRules" => items.retain(|it| !rules.contains(it)),
            "removeDirectories" if update.directories.iter().all(|it| items.contains(it)) => {
                items.retain(|it| !update.directories.contains(it));
            }
            _ => return Err(Unrepeatable(update.kind)),
        }
        Ok(())
    }

    /// Adds the session's own rules and folders in Claude's answer to a request to list them.
    pub fn add_listed(&mut self, answer: &[u8]) {
        let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
        let state = &answer["response"]["response"]["state"];
        self.add(&Permissions::deserialize(state).unwrap_or_default());
    }

    /// Adds the session's own rules and folders among those `in_force`.
    pub fn add(&mut self, in_force: &Permissions) {
        for (list, item) in in_force.for_the_session() {
            self.0.entry(list.to_owned()).or_default().insert(item.to_owned());
        }
    }

    /// These, and the deny rules `denied`.
    pub fn denying(mut self, denied: &BTreeSet<String>) -> Self {
        self.0.entry("deny".to_owned()).or_default().extend(denied.iter().cloned());
        self
    }

    /// A value of the setting `permissions`, with these added. In a session's rule `/path` begins
    /// at `cwd`, where in a setting it would begin at the settings file.
    pub fn added_to(&self, mut permissions: Value, cwd: &Utf8Path) -> Value {
        for (list, items) in self.0.iter().filter(|(_, items)| !items.is_empty()) {
            if !permissions.is_object() {
                permissions = json!({});
            }
            let mut all = permissions[list].as_array().cloned().unwrap_or_default();
            let anchored = |it: &String| anchored_rule(it, cwd).unwrap_or_else(|| it.clone());
            all.extend(items.iter().map(|it| Value::from(anchored(it))));
            permissions[list] = all.into();
        }
        permissions
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn rules(kind: &str, behavior: &str, destination: &str, content: &str) -> Value {
        let rules = json!([{"toolName": "Read", "ruleContent": content}]);
        json!({"type": kind, "behavior": behavior, "destination": destination, "rules": rules})
    }

    #[test]
    fn what_stays_in_the_session_is_added_to_the_clients_own_setting() {
        let mut session = SessionPermissions::default();
        let updates = [
            rules("addRules", "deny", "session", "/a(1)"),
            rules("addRules", "deny", "cliArg", "gone"),
            rules("removeRules", "deny", "cliArg", "gone"),
            rules("addRules", "ask", "session", "old"),
            rules("replaceRules", "ask", "session", "new"),
            rules("addRules", "allow", "localSettings", "saved"),
            json!({"type": "addDirectories", "destination": "session", "directories": ["/d"]}),
        ];
        for update in &updates {
            session.update(update).unwrap();
        }
        let expected =
            json!({"deny": ["Edit", r"Read(//p/a\(1\))"], "ask": ["Read(new)"], FOLDERS: ["/d"]});
        assert_eq!(session.added_to(json!({"deny": ["Edit"]}), "/p".into()), expected);
    }

    #[test]
    fn what_is_unknown_or_takes_back_an_option_cannot_be_repeated() {
        for update in [
            rules("removeRules", "allow", "cliArg", "a"),
            rules("narrowRules", "deny", "session", "a"),
            json!({"type": "removeDirectories", "destination": "session", "directories": ["/d"]}),
        ] {
            assert!(SessionPermissions::default().update(&update).is_err(), "{update}");
        }
    }
}
