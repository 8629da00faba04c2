//! The mod: its files, and the lines of JSON that it and the launcher exchange.
//!
//! Its source is in `mod/`, and `mod/hooks/messages.ts` has the same messages in TypeScript.

mod draft;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::draft::{Chip, ChipKind, Draft};
use crate::background;

macro_rules! files {
    ($($path:literal),+) => { &[$(($path, include_str!(concat!("../mod/", $path)))),+] };
}

/// Each file of the mod, by its path below the folder that holds the skill or the plugin. Claude
/// loads none until the last is there.
pub const FILES: &[(&str, &str)] = files![
    "hooks/commands.ts",
    "hooks/messages.ts",
    "hooks/register.ts",
    "hooks/hooks.json",
    ".claude-plugin/plugin.json"
];

/// The one of them that makes a folder a plugin.
pub const MANIFEST: &str = ".claude-plugin/plugin.json";

/// Whether the config dir `dir` has this release's mod.
pub fn is_installed(dir: &Utf8Path) -> bool {
    let folder = dir.join(crate::entries::SKILL_DIR);
    FILES
        .iter()
        .all(|(path, text)| fs_err::read(folder.join(path)).is_ok_and(|it| it == text.as_bytes()))
}

/// The variable that names `cc-guard` for the mod. Without it the mod does nothing.
pub const GUARD_VARIABLE: &str = "CLAUDE_SWITCH_GUARD";

/// The argument that makes `cc-guard` relay lines between the mod and the launcher.
pub const RELAY: &str = "--relay";

/// The argument that makes `cc-guard` answer the words of a `/switch` line that follow it.
pub const SLASH: &str = "--slash";

/// What the mod says.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum FromMod {
    /// The input box has changed.
    Input(Draft),
    /// The user has entered this command in a turn, so it may be queued.
    Command(Draft),
    /// The user has pressed the key that puts the draft aside, or brings it back.
    Stash,
    /// The user has interrupted the turn.
    Interrupted,
    /// The user has rewound the conversation, which writes nothing to its transcript.
    Rewound,
    /// The model has scheduled the next round of a self-paced loop, or ended the loop.
    Wakeup { wakeup: Option<Wakeup> },
    /// A request is about to be sent, and waits for the answer to `id`.
    Request { id: u64, subagent: bool, model: String, limits: Vec<Window> },
    /// A request has failed, or is `retrying` by itself, and waits for the answer to `id`.
    Failed { id: u64, subagent: bool, limits: Vec<Window>, retrying: bool },
    /// The request `id` waits no longer.
    Left { id: u64 },
    /// The picker or the completion of a name wants the accounts.
    Accounts { id: u64 },
    /// Claude was about to open its limit menu by itself.
    LimitMenu,
    /// A command that the launcher asked for has run.
    Ran,
    /// News of the commands that earlier Claudes started.
    Commands(background::Report),
    /// The answer to [`ToMod::Collect`].
    Collected(Session),
}

/// One usage limit, as Claude last heard of it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// `five_hour` or `seven_day`.
    pub kind: String,
    /// How much is used.
    pub percent_used: f64,
    /// When it resets.
    pub resets_at: Option<Timestamp>,
}

impl From<&[Window]> for crate::statusline::RateLimits {
    fn from(windows: &[Window]) -> Self {
        let limit = |kind| {
            let window = windows.iter().find(|window| window.kind == kind)?;
            let resets_at = window.resets_at.map(|at| at.as_second() as f64);
            Some(crate::statusline::RateLimit { used_percentage: window.percent_used, resets_at })
        };
        Self { five_hour: limit("five_hour"), seven_day: limit("seven_day") }
    }
}

/// The next round of a self-paced loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wakeup {
    /// What the model is to be told.
    pub prompt: String,
    /// When, in milliseconds since 1970.
    pub at: i64,
}

/// What only a running Claude knows of its conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Session {
    /// What the input box holds.
    pub draft: Draft,
    /// The ids of the subagents that are at work.
    pub agents: Vec<String>,
    /// The permission rules in force.
    pub rules: Vec<Rule>,
    /// The folders that Claude may work in besides its own.
    pub directories: Vec<Directory>,
    /// The permission mode.
    pub mode: Option<String>,
    /// The conversation's scratch folder.
    pub scratchpad: Option<Utf8PathBuf>,
}

/// A permission rule.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Rule {
    /// `allow`, `deny` or `ask`.
    pub behavior: String,
    /// Such as `Bash(ls:*)`.
    pub rule: String,
    source: String,
}

/// A folder that Claude may work in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Directory {
    /// Its path.
    pub path: Utf8PathBuf,
    source: String,
}

/// The source of what the user granted for as long as this Claude runs.
const FOR_THE_SESSION: &str = "session";

impl Session {
    /// The settings that repeat what the user granted for this session, and nothing else.
    pub fn grants(&self) -> serde_json::Value {
        let mut permissions = serde_json::Map::new();
        let mut add = |list: &str, item: &str| {
            let list = permissions.entry(list).or_insert_with(|| serde_json::json!([]));
            list.as_array_mut().into_iter().for_each(|list| list.push(item.into()));
        };
        for rule in self.rules.iter().filter(|rule| rule.source == FOR_THE_SESSION) {
            add(&rule.behavior, &rule.rule);
        }
        for dir in self.directories.iter().filter(|dir| dir.source == FOR_THE_SESSION) {
            add("additionalDirectories", dir.path.as_str());
        }
        serde_json::json!({"permissions": permissions})
    }

    /// The file behind the chip of the image `number`, which outlives Claude.
    pub fn image(&self, number: u32) -> Option<Utf8PathBuf> {
        let images = self.scratchpad.as_ref()?.with_file_name("images");
        let mut files = images.read_dir_utf8().ok()?.flatten().map(|file| file.into_path());
        files.find(|path| path.file_stem() == Some(&number.to_string()))
    }
}

/// One line of the picker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    /// The account.
    pub name: String,
    /// The whole line.
    pub label: String,
    /// What is shown beside the name where it is completed.
    pub description: String,
    /// The picker opens on this line.
    pub is_first_choice: bool,
}

/// A key as the mod's API names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct KeyMatcher {
    key: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ctrl: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    meta: bool,
}

impl KeyMatcher {
    /// Reads a key as Claude's key bindings spell it, such as `alt+s` or `ctrl+x s`.
    pub fn new(spelled: &str) -> Self {
        let spelled = spelled.trim().to_ascii_lowercase();
        // A chord is named whole.
        if spelled.contains(' ') {
            return Self { key: spelled, ..Self::default() };
        }
        let (modifiers, key) = spelled.rsplit_once('+').unwrap_or(("", &spelled));
        let has = |names: &[&str]| modifiers.split('+').any(|it| names.contains(&it));
        Self { key: key.to_owned(), ctrl: has(&["ctrl"]), meta: has(&["alt", "meta", "opt"]) }
    }
}

/// What the mod is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum ToMod {
    /// The first message: Claude's `pid`, the key of the picker, whether to report requests, and
    /// how background `commands` are kept.
    Welcome { pid: u32, picker_key: KeyMatcher, holds_requests: bool, commands: background::State },
    /// Something to do for the commands that earlier Claudes started.
    Commands(background::Order),
    /// The request `id` may go on. A failed one is sent again if `retry` is set.
    Answer { id: u64, retry: bool },
    /// The answer to [`FromMod::Accounts`].
    Rows { id: u64, rows: Vec<Row> },
    /// Show a line to the user, and not to the model.
    Show { text: String },
    /// Submit a prompt, as soon as Claude is idle.
    Submit { text: String },
    /// Run one of Claude's commands, as soon as it is idle.
    Run { command: String, args: String },
    /// Add a line to the transcript, so that it holds the conversation as it now stands.
    Save,
    /// Answer with [`FromMod::Collected`].
    Collect,
    /// Answer with [`FromMod::Input`]. In its first moments Claude reports no change by itself.
    Read,
    /// Put this draft in the input box.
    Fill(Draft),
    /// Tell a subagent to go on.
    Resume { agent: String, text: String },
    /// Schedule the next round of a self-paced loop.
    Wake(Wakeup),
    /// Stop the turn and these background tasks, and exit.
    Exit { tasks: Vec<String> },
}

impl ToMod {
    /// What makes Claude act as if the user had entered `line`.
    pub fn entering(line: &str) -> Self {
        let (word, args) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match word.strip_prefix('/').filter(|command| !command.contains('/')) {
            Some(command) => Self::Run { command: command.to_owned(), args: args.to_owned() },
            None => Self::Submit { text: line.to_owned() },
        }
    }
}
