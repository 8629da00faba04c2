//! Reading Claude's settings, and writing the ones that the launcher adds.

mod anchor;
mod policy;
mod respell;
mod restrictions;

use std::ffi::OsStr;
use std::path::Path;

pub(crate) use anchor::anchored_rule;
use camino::{Utf8Path, Utf8PathBuf};
pub use policy::Policy;
pub use respell::Respelling;
pub use restrictions::{InForce, deny_rules};
use serde_json::{Value, json};
use switch_types::{Env, vars};

use crate::args::Args;
use crate::entries::{self, direct_hook};
use crate::hook::{self, Kind};
use crate::lenient::without_bom;
use crate::{Error, overrides, platform, project};

/// The list of folders in the setting `permissions`.
pub(crate) const FOLDERS: &str = "additionalDirectories";

/// The option that passes settings to Claude.
pub const OPTION: &str = "--settings";

/// The argument that makes `cc-guard` fetch one part of a handoff brief.
pub const BRIEF_PART: &str = "--brief-part";

/// How many hooks stand ready to carry a part of a brief each.
pub const BRIEF_PARTS: usize = 8;

/// The setting by which Claude deletes old conversations from the whole history.
pub const RETENTION: &str = "cleanupPeriodDays";

/// What [`RETENTION`] is when it is not set.
pub const DEFAULT_RETENTION: u64 = 30;

const MEMORY: &str = "autoMemoryDirectory";

/// One source of settings. It is only read here; setup edits files as syntax trees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(Value);

impl From<Settings> for Value {
    fn from(settings: Settings) -> Self {
        settings.0
    }
}

impl Settings {
    /// The file at `path`. A missing or blank one is empty, and an unparsable one is an error.
    pub fn read(path: &Utf8Path) -> Result<Self, Error> {
        Self::parse(&switch_files::read_optional(path)?.unwrap_or_default(), path)
    }

    /// What the user gave to `--settings`: JSON, or the path of a file that must exist. Paths that
    /// are relative to that file are made absolute, so they keep their meaning in any other.
    pub fn from_argument(argument: &OsStr, env: &Env) -> Result<Self, Error> {
        let text = argument.to_string_lossy();
        let (mut settings, dir) = if text.trim_start().starts_with('{') {
            (Self::parse(text.as_bytes(), OPTION.into())?, platform::temporary_dir(env))
        } else {
            let settings = Self::parse(&fs_err::read(argument)?, text.as_ref().into())?;
            // Claude goes by where a link leads. A pipe leads nowhere.
            let path = std::path::absolute(Path::new(argument))?;
            let path = Utf8PathBuf::from(path.to_string_lossy().as_ref());
            let real = switch_files::resolve(&path).unwrap_or(path);
            (settings, real.parent().unwrap_or(&real).to_owned())
        };
        anchor::anchor(&mut settings.0, &dir);
        Ok(settings)
    }

    pub(crate) fn parse(bytes: &[u8], path: &Utf8Path) -> Result<Self, Error> {
        let json = without_bom(bytes);
        if json.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        match serde_json::from_slice(json) {
            Ok(members) => Ok(Self(Value::Object(members))),
            Err(why) => Err(Error::Invalid { path: path.to_owned(), cause: why.to_string() }),
        }
    }

    /// What Claude loads by itself on the config dir `dir` in `cwd`, from the sources that it
    /// `loads`. It skips a broken file too.
    pub fn loaded(dir: &Utf8Path, cwd: Option<&Utf8Path>, loads: impl Fn(&str) -> bool) -> Self {
        let mut loaded = Self::default();
        Source::all(dir, cwd, loads).into_iter().for_each(|it| loaded.overlay(it.settings));
        loaded
    }

    /// Sets in `env` the variables that these have under `env`.
    pub(crate) fn apply_to(&self, env: &mut Env) {
        for (name, value) in self.get("env").and_then(Value::as_object).into_iter().flatten() {
            match value {
                Value::Null => {}
                Value::String(text) => env.set(name, text),
                other => env.set(name, other.to_string()),
            }
        }
    }

    /// A top-level setting. Null is no setting.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    /// Lays `stronger` over these as Claude does: objects merge, lists join, the rest is replaced.
    pub fn overlay(&mut self, stronger: Self) {
        merge(&mut self.0, stronger.0);
    }

    /// These, a launcher's, laid over those of a wrapper, whose statusline runs inside `statusline`.
    #[must_use]
    pub fn over_wrappers(self, mut theirs: Self, statusline: &Utf8Path, home: &Utf8Path) -> Self {
        let shown =
            theirs.get("statusLine").map(|it| statusline_around(statusline, home, Some(it)));
        theirs.overlay(self);
        merge(&mut theirs.0, shown.map(|it| json!({"statusLine": it})).unwrap_or_default());
        theirs
    }

    /// Whether Claude, with these and `args`, goes to `model` by itself: `opusplan` plans with Opus
    /// and works with Sonnet.
    pub fn alternates_with(&self, args: &Args, model: &str) -> bool {
        let named = args.value("--model").and_then(OsStr::to_str);
        named.or_else(|| self.get("model")?.as_str()).is_some_and(|it| it.starts_with("opusplan"))
            && (model.contains("opus") || model.contains("sonnet"))
    }

    /// Adds what the user granted for one session, as [`Session::grants`] gives it.
    ///
    /// [`Session::grants`]: crate::claude_mod::Session::grants
    pub fn grant(&mut self, grants: Value) {
        merge(&mut self.0, grants);
    }

    /// Makes Claude keep conversations for this many `days`.
    pub fn keep_history_for(&mut self, days: u64) {
        merge(&mut self.0, json!({RETENTION: days}));
    }

    /// Makes Claude keep the project's memory in `folder`.
    pub fn keep_memory_in(&mut self, folder: &Utf8Path) {
        merge(&mut self.0, json!({MEMORY: folder}));
    }

    /// Whether these say where the project's memory is.
    pub fn names_memory(&self) -> bool {
        self.get(MEMORY).is_some()
    }

    /// Makes agents use the memory in the config dir `dir`. No rule lets them write through a link.
    pub fn keep_agent_memory_in(&mut self, dir: &Utf8Path) {
        merge(&mut self.0, json!({"env": {vars::CLAUDE_CODE_REMOTE_MEMORY_DIR: dir}}));
    }

    /// Tells Claude's hooks that these hold the restrictions of the accounts with these `ids`.
    pub fn note_restricted_by(&mut self, ids: &[&str]) {
        merge(&mut self.0, json!({"env": {vars::CLAUDE_SWITCH_RESTRICTED_BY: ids.join(",")}}));
    }

    /// Lets Claude read what it has saved for any conversation in the history at `projects`.
    pub fn allow_saved_files_in(&mut self, projects: &Utf8Path) {
        self.allow_saved_files(&format!("{}/*/*", anchor::pattern(projects)));
    }

    /// Lets Claude read what it has saved for the conversation whose transcript is at `path`.
    pub fn allow_saved_files_of(&mut self, path: &Utf8Path) {
        self.allow_saved_files(&anchor::pattern(&path.with_extension("")));
    }

    /// Those are long tool results, and the scripts and journals of workflows.
    fn allow_saved_files(&mut self, conversations: &str) {
        let folders = ["tool-results", "workflows", "subagents/workflows"];
        let rules = folders.map(|folder| format!("Read({conversations}/{folder}/**)"));
        merge(&mut self.0, json!({"permissions": {"allow": rules}}));
    }

    /// Gives Claude the variable `name`, also where it does not inherit our environment.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        merge(&mut self.0, json!({"env": {name: value}}));
    }

    /// Cancels the address that a weaker source sends model requests to.
    pub fn clear_address(&mut self) {
        merge(&mut self.0, json!({"env": {overrides::ADDRESS: ""}}));
    }

    /// Whether these have our hook for every event that setup installs it for.
    pub fn has_our_guard(&self) -> bool {
        hook::GUARDED.into_iter().all(|kind| self.guards(kind))
    }

    fn guards(&self, kind: Kind) -> bool {
        let groups = self.0["hooks"][format!("{kind:?}")].as_array().into_iter().flatten();
        let mut hooks = groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten());
        hooks.any(|hook| hook["command"].as_str().is_some_and(entries::is_our_guard))
    }

    /// These as a file.
    pub fn to_json(&self) -> String {
        if self.0.is_null() { "{}".to_owned() } else { self.0.to_string() }
    }
}

/// Settings with the name of the place that they come from.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) settings: Settings,
}

impl Source {
    /// The file at `path`, unless it is missing, blank or broken.
    pub(crate) fn read(path: Utf8PathBuf) -> Option<Self> {
        let settings = Settings::read(&path).ok().filter(|it| !it.0.is_null())?;
        Some(Self { name: path.into(), settings })
    }

    /// The user's and the project's files that Claude `loads`, weakest first.
    pub(crate) fn all(
        dir: &Utf8Path,
        cwd: Option<&Utf8Path>,
        loads: impl Fn(&str) -> bool,
    ) -> Vec<Self> {
        const LOCAL: &str = ".claude/settings.local.json";
        let mut paths = vec![("user", dir.join("settings.json"))];
        if let Some(cwd) = cwd {
            paths.push(("project", cwd.join(".claude").join("settings.json")));
            paths.extend([cwd, &project::root(cwd)].map(|dir| ("local", dir.join(LOCAL))));
            paths.dedup();
        }
        paths.retain(|(source, _)| loads(source));
        paths.into_iter().filter_map(|(_, path)| Self::read(path)).collect()
    }
}

fn merge(weaker: &mut Value, stronger: Value) {
    match (weaker, stronger) {
        (_, Value::Null) => {}
        (Value::Object(weaker), Value::Object(stronger)) => {
            for (key, value) in stronger {
                merge(weaker.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(weaker), Value::Array(stronger)) => weaker.extend(stronger),
        (weaker, stronger) => *weaker = stronger,
    }
}

/// What the launcher adds to one start of Claude.
#[derive(Debug)]
pub struct Additions<'a> {
    /// `cc-guard`.
    pub guard: &'a Utf8Path,
    /// `cc-statusline`.
    pub statusline: &'a Utf8Path,
    /// The user's home.
    pub home: &'a Utf8Path,
    /// The account's theme.
    pub theme: Option<&'a str>,
}

impl Additions<'_> {
    /// The settings to pass, given those that Claude will load and those that the user passed.
    pub fn settings(&self, loaded: &Settings, passed: Settings) -> Settings {
        let mut ours =
            json!({"hooks": self.hooks(|kind| loaded.guards(kind) || passed.guards(kind))});
        if let Some(theme) = self.theme {
            ours["theme"] = theme.into();
        }
        let shown = passed.get("statusLine").or(loaded.get("statusLine"));
        let statusline = statusline_around(self.statusline, self.home, shown);
        merge(&mut ours, passed.0);
        ours["statusLine"] = statusline;
        Settings(ours)
    }

    fn hooks(&self, is_installed: impl Fn(Kind) -> bool) -> Value {
        use Kind::*;
        let group = json!({"hooks": [direct_hook(self.guard, &[])]});
        let mut hooks = json!({});
        for kind in [
            SessionStart,
            UserPromptSubmit,
            PostToolBatch,
            Stop,
            StopFailure,
            SubagentStart,
            SubagentStop,
            PreCompact,
            PostModelSwitch,
        ] {
            if !(hook::GUARDED.contains(&kind) && is_installed(kind)) {
                hooks[format!("{kind:?}")] = json!([group]);
            }
        }
        let carrier = |part: usize| direct_hook(self.guard, &[BRIEF_PART, &part.to_string()]);
        let carriers: Vec<_> = (0..BRIEF_PARTS).map(carrier).collect();
        merge(&mut hooks, json!({"SessionStart": [{"matcher": "clear", "hooks": carriers}]}));
        hooks
    }
}

fn statusline_around(binary: &Utf8Path, home: &Utf8Path, shown: Option<&Value>) -> Value {
    let earlier = shown.and_then(|it| it["command"].as_str()).and_then(|command| {
        if entries::is_our_statusline(command) {
            entries::earlier_statusline(command)
        } else {
            Some(command.to_owned())
        }
    });
    let mut statusline = json!({"refreshInterval": entries::REFRESH_INTERVAL});
    merge(&mut statusline, shown.filter(|it| it.is_object()).cloned().unwrap_or_default());
    statusline["type"] = "command".into();
    statusline["command"] = entries::statusline_command(binary, home, earlier.as_deref()).into();
    statusline
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn settings(loaded: Value, passed: Value) -> Value {
        let additions = Additions {
            guard: "/h/libexec/cc-guard".into(),
            statusline: "/h/libexec/cc-statusline".into(),
            home: "/h".into(),
            theme: Some("light"),
        };
        additions.settings(&Settings(loaded), Settings(passed)).0
    }

    #[test]
    fn the_users_own_settings_win_and_their_lists_join_ours() {
        let mine = json!({"hooks": [{"type": "command", "command": "mine"}]});
        let all = settings(json!({}), json!({"theme": "dark", "hooks": {"Stop": [mine]}}));
        assert_eq!(all["theme"], "dark");
        assert_eq!(all["hooks"]["Stop"][1], mine);
    }

    #[test]
    fn a_statusline_is_wrapped_once_and_keeps_its_padding() {
        let once = settings(json!({"statusLine": {"command": "mine", "padding": 2}}), json!({}));
        assert_eq!(once["statusLine"]["padding"], 2);
        assert_eq!(
            entries::earlier_statusline(once["statusLine"]["command"].as_str().unwrap()).unwrap(),
            "mine"
        );
        assert_eq!(settings(once.clone(), json!({}))["statusLine"], once["statusLine"]);
    }

    #[test]
    fn a_hook_that_setup_installs_is_added_only_where_it_is_missing() {
        let group = json!([{"hooks": [direct_hook("/h/libexec/cc-guard".into(), &[])]}]);
        let added = settings(json!({"hooks": {"UserPromptSubmit": group}}), json!({}));
        assert_eq!(hook::GUARDED.map(|it| Settings(added.clone()).guards(it)), [false, true, true]);

        let supplied = settings(json!({}), json!({}));
        assert!(Settings(supplied.clone()).has_our_guard());
        assert!(!Settings(settings(supplied, json!({}))).has_our_guard());
    }
}
