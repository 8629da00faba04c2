//! What one account's settings forbid, and what another account needs in order to forbid it too.

use camino::Utf8Path;
use serde_json::{Map, Value, json};

use super::anchor::anchor;
use super::{Policy, Settings, Source, merge};
use crate::args::Args;
use crate::{entries, layout};

const RULES: [&str; 2] = ["deny", "ask"];

/// Lists whose every item forbids something. Claude joins those of all sources.
const LISTS: &[&str] = &[
    "/permissions/deny",
    "/permissions/ask",
    "/deniedMcpServers",
    "/disabledMcpjsonServers",
    "/sandbox/credentials/envVars",
    "/sandbox/credentials/files",
    "/sandbox/filesystem/ask",
    "/sandbox/filesystem/deny",
    "/sandbox/filesystem/denyRead",
    "/sandbox/filesystem/denyWrite",
    "/sandbox/network/ask",
    "/sandbox/network/deniedDomains",
    "/sandbox/network/deny",
];

/// Such lists that replace rules of Claude's own, unless they hold [`BUILT_IN`].
const REPLACING_LISTS: &[&str] = &["/autoMode/hard_deny", "/autoMode/soft_deny"];
const BUILT_IN: &str = "$defaults";

/// Lists that forbid all that they do not name, once they are there.
const ALLOW_LISTS: &[&str] = &["/allowedHttpHookUrls", "/allowedMcpServers"];

/// Settings that forbid something when any source has them as `true` or `"disable"`.
const LOCKS: &[&str] = &[
    "/autoMode/classifyAllShell",
    "/disableAutoMode",
    "/disableClaudeAiConnectors",
    "/disableRemoteControl",
    "/disableSkillShellExecution",
    "/disableWorkflows",
    "/permissions/blockReadsOutsideWorkingDirectories",
    "/permissions/blockWritesOutsideWorkingDirectories",
    "/permissions/denyInsteadOfPrompting",
    "/permissions/disableAutoMode",
    "/permissions/disableBypassPermissionsMode",
];

/// The switches of a sandbox that is on: each with its strict value, and its value when unset.
const SANDBOX_SWITCHES: &[(&str, bool, bool)] = &[
    ("/sandbox/allowAppleEvents", false, false),
    ("/sandbox/allowNestedUserNamespaces", false, false),
    ("/sandbox/allowUnsandboxedCommands", false, true),
    ("/sandbox/autoAllowBashIfSandboxed", false, false),
    ("/sandbox/enableWeakerNestedSandbox", false, false),
    ("/sandbox/enableWeakerNetworkIsolation", false, false),
    ("/sandbox/failIfUnavailable", true, false),
    ("/sandbox/filesystem/disabled", false, false),
    ("/sandbox/network/allowAllUnixSockets", false, false),
    ("/sandbox/network/allowLocalBinding", false, false),
    ("/sandbox/network/strictAllowlist", true, false),
];

/// The settings that are in force for one start of Claude, with every path made absolute.
#[derive(Clone, Debug)]
pub struct InForce {
    /// Weakest first.
    sources: Vec<Value>,
    merged: Value,
}

impl InForce {
    /// Those of a Claude on the config dir `dir`, in `cwd`, with `args` and the settings `passed`.
    pub fn on(dir: &Utf8Path, cwd: &Utf8Path, args: &Args, passed: &Settings) -> Self {
        let anchored = |source: &Source, at: &Utf8Path| {
            let mut settings = source.settings.0.clone();
            if at.is_absolute() {
                anchor(&mut settings, at);
            }
            settings
        };
        let mut sources = Vec::new();
        for user in Source::all(dir, None, |source| args.loads(source)) {
            // In a linked file a path means a place in both dirs, as `Respelling` sees to.
            if let Ok(real) = switch_files::resolve(&dir.join(layout::SETTINGS)) {
                sources.extend(real.parent().map(|holder| anchored(&user, holder)));
            }
            sources.push(anchored(&user, dir));
        }
        let project = Source::all(dir, Some(cwd), |source| source != "user" && args.loads(source));
        sources.extend(project.iter().map(|source| anchored(source, cwd)));
        sources.push(passed.0.clone());

        let policy = Policy::read(dir);
        if policy.get("allowManagedPermissionRulesOnly").is_some_and(|it| it == true) {
            for permissions in sources.iter_mut().filter_map(|it| it.get_mut("permissions")) {
                if let Some(permissions) = permissions.as_object_mut() {
                    permissions.retain(|kind, _| !RULES.contains(&kind.as_str()));
                }
            }
        }
        sources.extend(policy.sources().iter().map(|source| anchored(source, cwd)));
        Self::of(sources)
    }

    fn of(sources: Vec<Value>) -> Self {
        let mut merged = Value::Null;
        for source in &sources {
            merge(&mut merged, source.clone());
        }
        Self { sources, merged }
    }

    /// The settings that `other` needs in order to forbid all that these do.
    pub fn restrictions_missing_from(&self, other: &Self) -> Settings {
        let mut settings = Value::Null;
        for (at, value) in self.missing_from(other) {
            *at.split('/').skip(1).fold(&mut settings, |above, key| &mut above[key]) = value;
        }
        Settings(settings)
    }

    /// The names of those settings, such as `permissions.deny`.
    pub fn names_missing_from(&self, other: &Self) -> Vec<String> {
        self.missing_from(other).iter().map(|(at, _)| at[1..].replace('/', ".")).collect()
    }

    fn missing_from(&self, other: &Self) -> Vec<(&'static str, Value)> {
        let mut missing = Vec::new();
        if self.has_sandbox() && !other.has_sandbox() {
            // With what it allows, or the commands that ran in it before would fail.
            missing.push(("/sandbox", self.merged["sandbox"].clone()));
        }
        for &(at, strict, unset) in SANDBOX_SWITCHES {
            let is_strict =
                |it: &Self| it.get(at).and_then(Value::as_bool).unwrap_or(unset) == strict;
            if self.has_sandbox() && is_strict(self) && !is_strict(other) {
                missing.push((at, strict.into()));
            }
        }
        for &at in LISTS.iter().chain(REPLACING_LISTS) {
            let mut known = other.list(at);
            let mut items = Vec::new();
            for item in self.list(at) {
                if !known.contains(&item) {
                    known.push(item.clone());
                    items.push(item);
                }
            }
            if items.is_empty() {
                continue;
            }
            if other.get(at).is_none() {
                items.extend(other.list(at));
            }
            missing.push((at, items.into()));
        }
        for &at in ALLOW_LISTS.iter().filter(|at| other.get(at).is_none()) {
            missing.extend(self.get(at).map(|list| (at, list.clone())));
        }
        for &at in LOCKS.iter().filter(|at| other.lock(at).is_none()) {
            missing.extend(self.lock(at).map(|lock| (at, lock.clone())));
        }
        missing
    }

    fn lock(&self, at: &str) -> Option<&Value> {
        let mut values = self.sources.iter().filter_map(|source| source.pointer(at));
        values.find(|&value| value == true || value == "disable")
    }

    fn get(&self, at: &str) -> Option<&Value> {
        self.merged.pointer(at).filter(|value| !value.is_null())
    }

    fn list(&self, at: &str) -> Vec<Value> {
        match self.get(at).and_then(Value::as_array) {
            Some(items) => items.clone(),
            None if REPLACING_LISTS.contains(&at) => vec![json!(BUILT_IN)],
            None => Vec::new(),
        }
    }

    fn has_sandbox(&self) -> bool {
        match self.get("/sandbox/enabled") {
            Some(enabled) => enabled == true,
            None => self.get("/sandbox/network/covers").is_some_and(|it| it == "everything"),
        }
    }

    /// The hooks of these that `other` lacks, by event and matcher, since a command may hold a
    /// secret. `dir` is the config dir of these, in which their plugins are installed.
    pub fn hooks_missing_from(&self, other: &Self, dir: &Utf8Path) -> Vec<String> {
        let theirs = other.hooks();
        let missing = self.hooks().into_iter().filter(|hook| !theirs.contains(hook));
        let mut names: Vec<_> = missing.map(|(name, _)| name).collect();
        for plugin in self.plugins().filter(|it| other.merged["enabledPlugins"][it] != true) {
            if !plugin_hooks(dir, plugin).is_empty() {
                names.push(format!("{OF_PLUGIN}{plugin}"));
            }
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Those of [`Self::hooks_missing_from`] that can forbid a tool call or a prompt.
    pub fn guards_missing_from(&self, other: &Self, dir: &Utf8Path) -> Vec<String> {
        const EVENTS: [&str; 3] = ["PreToolUse", "PermissionRequest", "UserPromptSubmit"];
        let is_guard = |name: &String| {
            EVENTS.iter().any(|event| match name.strip_prefix(OF_PLUGIN) {
                Some(plugin) => has_plugin_hook(dir, plugin, event),
                None => name.starts_with(event),
            })
        };
        self.hooks_missing_from(other, dir).into_iter().filter(is_guard).collect()
    }

    /// Whether the user or a plugin in the config dir `dir` has a hook for `event`.
    pub fn has_hook(&self, event: &str, dir: &Utf8Path) -> bool {
        self.hooks().iter().any(|(name, _)| name.starts_with(event))
            || self.plugins().any(|plugin| has_plugin_hook(dir, plugin, event))
    }

    /// Whether the settings have a hook that Claude does not wait for.
    pub fn has_async_hook(&self) -> bool {
        self.hooks().iter().any(|(_, hook)| hook["async"] == true || hook["asyncRewake"] == true)
    }

    /// The events at which a resume runs hooks of the user's, in the settings or in a plugin. A turn
    /// that `has_failed` and is carried on runs more.
    pub fn hooks_at_a_resume(&self, dir: &Utf8Path, has_failed: bool) -> Vec<&'static str> {
        let mut events = vec!["SessionStart", "InstructionsLoaded"];
        if has_failed {
            events.extend(["StopFailure", "UserPromptSubmit"]);
        }
        let own = self.hooks();
        let of_plugins =
            Vec::from_iter(self.plugins().flat_map(|plugin| plugin_hooks(dir, plugin)));
        events.retain(|event| {
            let runs = |name: &str| {
                name == *event
                    || (name.starts_with(&format!("{event} "))
                        && (*event != "SessionStart" || name.contains("resume")))
            };
            own.iter().any(|(name, _)| runs(name))
                || of_plugins.iter().any(|it| it.get(event).is_some())
        });
        events
    }

    fn plugins(&self) -> impl Iterator<Item = &String> {
        let plugins = self.merged["enabledPlugins"].as_object().into_iter().flatten();
        plugins.filter(|(_, is_on)| **is_on == true).map(|(plugin, _)| plugin)
    }

    /// Each hook but ours, with its name.
    fn hooks(&self) -> Vec<(String, &Value)> {
        let mut hooks = Vec::new();
        for (event, groups) in self.merged["hooks"].as_object().into_iter().flatten() {
            for group in groups.as_array().into_iter().flatten() {
                let name = match group["matcher"].as_str() {
                    None | Some("" | "*") => event.clone(),
                    Some(matcher) => format!("{event} ({matcher})"),
                };
                for hook in group["hooks"].as_array().into_iter().flatten() {
                    if !hook["command"].as_str().is_some_and(entries::is_our_guard) {
                        hooks.push((name.clone(), hook));
                    }
                }
            }
        }
        hooks
    }
}

/// The deny rules in `settings`, a file in the folder `dir`, spelled for a file in any other.
pub fn deny_rules(settings: &Map<String, Value>, dir: &Utf8Path) -> Vec<Value> {
    let mut settings = json!({"permissions": settings.get("permissions")});
    anchor(&mut settings, dir);
    settings["permissions"]["deny"].as_array().cloned().unwrap_or_default()
}

/// How the name of a plugin's hooks begins.
const OF_PLUGIN: &str = "those of the plugin ";

fn has_plugin_hook(dir: &Utf8Path, plugin: &str, event: &str) -> bool {
    // Hooks that a manifest only points to may be for any event.
    plugin_hooks(dir, plugin).iter().any(|hooks| !hooks.is_object() || hooks.get(event).is_some())
}

/// What each file of a plugin's has under `hooks`.
fn plugin_hooks(dir: &Utf8Path, plugin: &str) -> Vec<Value> {
    let read = |path: &Utf8Path| Settings::read(path).unwrap_or_default().0;
    let installed = read(&dir.join("plugins/installed_plugins.json"));
    let installs = installed["plugins"][plugin].as_array().into_iter().flatten();
    let mut found = Vec::new();
    for folder in installs.filter_map(|it| it["installPath"].as_str()).map(Utf8Path::new) {
        let file = folder.join("hooks/hooks.json");
        if file.exists() {
            found.push(read(&file).get("hooks").cloned().unwrap_or(json!({})));
        }
        found.extend(read(&folder.join(".claude-plugin/plugin.json")).get("hooks").cloned());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is added to `to`, which must then lack nothing.
    fn added(from: &[Value], to: Value) -> Value {
        let from = InForce::of(from.to_vec());
        let Settings(added) = from.restrictions_missing_from(&InForce::of(vec![to.clone()]));
        assert_eq!(from.names_missing_from(&InForce::of(vec![to, added.clone()])), [""; 0]);
        added
    }

    #[test]
    fn only_what_forbids_is_added_and_only_where_it_is_missing() {
        let from = json!({
            "permissions": {
                "allow": ["Bash"],
                "ask": ["Edit"],
                "deny": ["A", "B"],
                "disableBypassPermissionsMode": "disable",
            },
            "allowedMcpServers": [],
            "env": {"TOKEN": "secret"},
        });
        let permissions =
            json!({"ask": ["Edit"], "deny": ["B"], "disableBypassPermissionsMode": "disable"});
        assert_eq!(
            added(std::slice::from_ref(&from), json!({"permissions": {"deny": ["A"]}})),
            json!({"permissions": permissions, "allowedMcpServers": []})
        );
        assert_eq!(added(std::slice::from_ref(&from), from.clone()), Value::Null);
    }

    #[test]
    fn a_sandbox_comes_whole_or_tightens_the_one_that_is_there() {
        let from = [json!({"sandbox": {
            "enabled": true,
            "allowUnsandboxedCommands": false,
            "network": {"allowedDomains": ["a.example"], "deniedDomains": ["b.example"]},
        }})];
        assert_eq!(added(&from, json!({})), from[0]);
        let weak = json!({"sandbox": {"enabled": true, "enableWeakerNestedSandbox": true}});
        let tightened = json!({"sandbox": {
            "allowUnsandboxedCommands": false,
            "enableWeakerNestedSandbox": false,
            "network": {"deniedDomains": ["b.example"]},
        }});
        assert_eq!(added(&from, weak), tightened);
        let switched_off = [true, false].map(|enabled| json!({"sandbox": {"enabled": enabled}}));
        assert_eq!(added(&switched_off, json!({})), Value::Null);
    }

    #[test]
    fn rules_for_auto_mode_never_displace_the_built_in_ones() {
        let own = json!({"autoMode": {"soft_deny": ["no deploys"]}});
        let both = json!(["no deploys", BUILT_IN]);
        assert_eq!(added(std::slice::from_ref(&own), json!({}))["autoMode"]["soft_deny"], both);
        assert_eq!(added(&[], own)["autoMode"]["soft_deny"], json!([BUILT_IN]));
    }

    #[test]
    fn hooks_are_named_without_their_commands() {
        let scratch = tempfile::tempdir().unwrap();
        let dir = Utf8Path::from_path(scratch.path()).unwrap();
        let plugins = json!({"plugins": {"lint@m": [{"installPath": dir}]}}).to_string();
        for (name, text) in
            [("plugins/installed_plugins.json", &*plugins), ("hooks/hooks.json", "")]
        {
            switch_files::write_cache(&dir.join(name), text.as_bytes()).unwrap();
        }
        let group = |command| json!([{"matcher": "Bash", "hooks": [{"command": command}]}]);
        let from = json!({
            "hooks": {
                "PreToolUse": group("check --token secret"),
                "PostToolUse": group("on both"),
                "UserPromptSubmit": group("/h/libexec/cc-guard"),
            },
            "enabledPlugins": {"lint@m": true, "plain@m": true},
        });
        let to = json!({"hooks": {"PostToolUse": group("on both")}});
        let names = InForce::of(vec![from]).hooks_missing_from(&InForce::of(vec![to]), dir);
        assert_eq!(names, ["PreToolUse (Bash)", "those of the plugin lint@m"]);
    }
}
