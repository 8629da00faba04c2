//! The parts of `.claude.json` that the user, and not Claude, decided.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Value, json};

use super::members::members;

const ONBOARDED: &str = "hasCompletedOnboarding";
pub(super) const SERVERS: &str = "mcpServers";
pub(super) const INSTALL_METHOD: &str = "installMethod";
const INCLUDES_APPROVED: &str = "hasClaudeMdExternalIncludesApproved";
const INCLUDES_ASKED: &str = "hasClaudeMdExternalIncludesWarningShown";

/// The top-level keys that are `false` once the user has switched a feature off.
const SWITCHES: &[&str] = &[
    "autoConnectIde",
    "autoInstallIdeExtension",
    "claudeInChromeDefaultEnabled",
    "copyFullResponse",
    "copyOnSelect",
    "defaultToAgentsView",
    "externalEditorContext",
    "leftArrowOpensAgents",
    "prStatusFooterEnabled",
    "respectGitignore",
    // These may be set in `settings.json` as well, which then wins.
    "autoCompactEnabled",
    "autoScrollEnabled",
    "autoUpdates",
    "fileCheckpointingEnabled",
    "remoteControlAtStartup",
    "showTurnDuration",
    "terminalProgressBarEnabled",
];

/// The top-level keys that describe this machine's Claude and terminal, whoever is signed in.
const ABOUT_THE_MACHINE: &[&str] = &[
    INSTALL_METHOD,
    "autoUpdatesProtectedForNative",
    "optionAsMetaKeyInstalled",
    "shiftEnterKeyBindingInstalled",
];

/// The top-level keys that hold a choice from `/config`, besides the [`SWITCHES`].
const PREFERENCES: &[&str] =
    &["diffTool", "editorMode", "preferredNotifChannel", "teammateMode", "theme", "verbose"];

/// The keys of a project that hold `true` or a list.
const ABOUT_A_PROJECT: &[(&str, Kind)] = &[
    ("hasTrustDialogAccepted", Kind::Trust),
    (INCLUDES_APPROVED, Kind::Approval),
    (INCLUDES_ASKED, Kind::Approval),
    ("enabledMcpjsonServers", Kind::Approval),
    ("allowedTools", Kind::Approval),
    ("disabledMcpjsonServers", Kind::Off),
    ("disabledMcpServers", Kind::Off),
];

/// What sort of thing an [`Answer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The first-run screens are done with.
    Onboarding,
    /// A notice has been seen.
    Seen,
    /// How Claude is installed on this machine.
    Machine,
    /// A choice from `/config` that switches nothing off.
    Preference,
    /// Something is switched off or was declined.
    Off,
    /// A folder is trusted.
    Trust,
    /// Something else is allowed in a project.
    Approval,
    /// An MCP server, whose definition may hold secrets.
    Server,
}

/// One thing that the user told Claude: a flag, a server, or one item of a list.
#[derive(Clone, PartialEq, Eq)]
pub struct Answer {
    /// What sort it is.
    pub kind: Kind,
    path: Vec<String>,
    value: Value,
    in_list: bool,
}

impl Answer {
    fn new(kind: Kind, above: &[&str], key: &str, mut value: Value) -> Self {
        value.sort_all_objects();
        let path = above.iter().chain([&key]).map(ToString::to_string).collect();
        Self { kind, path, value, in_list: false }
    }

    /// The answer that skips Claude's onboarding.
    pub fn onboarded() -> Self {
        Self::new(Kind::Onboarding, &[], ONBOARDED, json!(true))
    }

    /// The key of the project that it is about, if it is about one.
    pub fn project(&self) -> Option<&str> {
        self.path.get(1).filter(|_| self.path[0] == "projects").map(String::as_str)
    }

    /// Its own key, which for a server is the server's name.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// A mark that is the same only for equal answers, in every release, and shows no secret.
    pub fn digest(&self) -> String {
        // FNV-1a, since the standard library's hasher may change.
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let text = json!([self.path, self.value]).to_string();
        format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }

    /// Two answers with one slot cannot both be in a file.
    fn slot(&self) -> (&[String], Option<String>) {
        (&self.path, self.in_list.then(|| self.value.to_string()))
    }

    fn place_in<'a>(&self, patch: &'a mut Value) -> &'a mut Value {
        self.path.iter().fold(patch, |value, key| &mut value[key])
    }
}

/// The value is left out, since it may be secret.
impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}", self.kind, self.path)
    }
}

/// The answers in the file `text`, less those about projects that are not `wanted`.
pub(super) fn all(text: &str, wanted: impl Fn(&str) -> bool) -> serde_json::Result<Vec<Answer>> {
    let top = members(text)?;
    let raw = |key: &str| top.get(key).map_or("null", |it| it.get());
    let mut found = Vec::new();
    for (key, kind) in [(ONBOARDED, Kind::Onboarding), ("hasSeenAutoDefaultNudge", Kind::Seen)] {
        found.extend((raw(key) == "true").then(|| Answer::new(kind, &[], key, json!(true))));
    }
    let off = SWITCHES.iter().filter(|key| raw(key) == "false");
    found.extend(off.map(|key| Answer::new(Kind::Off, &[], key, json!(false))));
    let on = SWITCHES.iter().filter(|key| raw(key) == "true");
    let chosen = on.chain(PREFERENCES).map(|key| (key, Kind::Preference));
    for (key, kind) in chosen.chain(ABOUT_THE_MACHINE.iter().map(|key| (key, Kind::Machine))) {
        let value: Value = serde_json::from_str(raw(key))?;
        found.extend((!value.is_null()).then(|| Answer::new(kind, &[], key, value)));
    }
    found.extend(servers(&[SERVERS], serde_json::from_str(raw(SERVERS))?));
    if raw("projects").starts_with('{') {
        for (key, project) in members(raw("projects"))? {
            if wanted(&key) && project.get().starts_with('{') {
                about_project(&key, project.get(), &mut found)?;
            }
        }
    }
    // Stable, so that the items of a list keep their order.
    found.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(found)
}

fn servers(above: &[&str], defined: Value) -> Vec<Answer> {
    let Value::Object(defined) = defined else { return Vec::new() };
    defined.into_iter().map(|(name, it)| Answer::new(Kind::Server, above, &name, it)).collect()
}

fn about_project(project: &str, text: &str, found: &mut Vec<Answer>) -> serde_json::Result<()> {
    let (present, above) = (members(text)?, ["projects", project]);
    let get =
        |key: &str| serde_json::from_str::<Value>(present.get(key).map_or("null", |it| it.get()));
    for &(key, kind) in ABOUT_A_PROJECT {
        let answer = |value| Answer::new(kind, &above, key, value);
        match get(key)? {
            Value::Bool(true) => found.push(answer(json!(true))),
            Value::Array(items) => {
                found.extend(items.into_iter().map(|it| Answer { in_list: true, ..answer(it) }));
            }
            _ => {}
        }
    }
    // Before the question has been asked, `false` is only Claude's blank.
    if get(INCLUDES_ASKED)? == true && get(INCLUDES_APPROVED)? != true {
        found.push(Answer::new(Kind::Off, &above, INCLUDES_APPROVED, json!(false)));
    }
    found.extend(servers(&["projects", project, SERVERS], get(SERVERS)?));
    Ok(())
}

/// Those of `offered` that a file with the answers `present` lacks. An answer that is there stays,
/// unless the offered one switches it off or is about the machine.
pub(super) fn lacking<'a>(present: &[Answer], offered: &'a [Answer]) -> Vec<&'a Answer> {
    let taken: HashMap<_, _> = present.iter().map(|it| (it.slot(), it)).collect();
    let is_new = |it: &&Answer| {
        let replaces = |there: &&Answer| match it.kind {
            Kind::Off => there.kind != Kind::Off,
            Kind::Machine => there.value != it.value,
            _ => false,
        };
        taken.get(&it.slot()).is_none_or(replaces)
    };
    offered.iter().filter(is_new).collect()
}

/// The patch that takes `gone` out of a file and puts `new` in. `kept` is the rest of its answers.
pub(super) fn patch(kept: &[&Answer], gone: &[&Answer], new: &[&Answer]) -> Value {
    let mut patch = json!({});
    let mut lists = HashMap::new();
    for answer in gone.iter().chain(new) {
        *answer.place_in(&mut patch) = Value::Null;
        if answer.in_list {
            lists.insert(&answer.path, Vec::new());
        }
    }
    for answer in new.iter().filter(|it| !it.in_list) {
        *answer.place_in(&mut patch) = answer.value.clone();
    }
    for answer in kept.iter().chain(new).filter(|it| it.in_list) {
        if let Some(items) = lists.get_mut(&answer.path) {
            items.push(answer.value.clone());
            *answer.place_in(&mut patch) = items.clone().into();
        }
    }
    patch
}
