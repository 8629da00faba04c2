//! The mod, whose source is in `mod/`: its files, and what it and the launcher say to each other.

mod draft;
mod messages;
mod session;

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Serialize;

pub use self::draft::{Chip, ChipKind, Draft};
pub use self::messages::{
    Answer, CommandLine, FromMod, Order, Outcome, Piece, Question, Row, Sender, ShellCall, ToMod,
    Wakeup, WantedKey, Window,
};
pub use self::session::{Permissions, Server, Session, Teammate};
use crate::statusline::RateLimit;
use crate::transcript::{Limit, LimitKind};

macro_rules! files {
    ($($path:literal),+) => { &[$(($path, include_str!(concat!("../mod/", $path)))),+] };
}

/// Each file of the mod, by its path below the folder that holds the skill or the plugin. Claude
/// loads none until the last is there.
pub const FILES: &[(&str, &str)] = files![
    "hooks/agents.ts",
    "hooks/checks.ts",
    "hooks/commands.ts",
    "hooks/drawing.ts",
    "hooks/folder.ts",
    "hooks/input.ts",
    "hooks/link.ts",
    "hooks/messages.ts",
    "hooks/orders.ts",
    "hooks/picker.ts",
    "hooks/piped.ts",
    "hooks/requests.ts",
    "hooks/showing.ts",
    "hooks/slash.ts",
    "hooks/work.ts",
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

/// The variable that names `cc-guard` for the mod. Without it the mod does nothing. Its name changes
/// with the messages, so that a mod and a launcher of different releases leave each other alone.
pub const RELAY_VARIABLE: &str = "CLAUDE_SWITCH_RELAY";

/// The same for the mod of a Claude on pipes, which only asks before each request.
pub const PIPES_RELAY_VARIABLE: &str = "CLAUDE_SWITCH_PIPES_RELAY";

/// The variable that names a file for the mod. If that exists as Claude ends, the conversation is
/// moving, and the mod keeps the user's SessionEnd hooks for its real end.
pub const LEAVING_VARIABLE: &str = "CLAUDE_SWITCH_LEAVING";

/// The variable that names a file for the mod of a Claude on pipes. While that exists, the mod also
/// keeps those hooks back after a turn that failed at a limit. It writes to it whenever it has.
pub const END_NOTE_VARIABLE: &str = "CLAUDE_SWITCH_END_NOTE";

/// The argument that makes `cc-guard` relay lines between the mod and the launcher.
pub const RELAY: &str = "--relay";

/// The argument that makes `cc-guard` answer the words of a `/switch` line that follow it.
pub const SLASH: &str = "--slash";

/// The argument that makes `cc-guard` print the statusline again, from Claude's last input.
pub const STATUSLINE: &str = "--statusline";

/// The limit at which a request was refused, going by the `headers` of the reply.
pub fn limit_in(headers: &BTreeMap<String, String>) -> Limit {
    let resets_at = limit_header(headers, "reset").and_then(|it| it.parse().ok());
    Limit::new(limit_header(headers, "representative-claim"), resets_at)
}

/// How Fable's own limit stands, if the `headers` of a reply say.
pub fn fable_in(headers: &BTreeMap<String, String>) -> Option<(LimitKind, RateLimit)> {
    let number = |name| limit_header(headers, name)?.parse::<f64>().ok();
    let used_percentage = number("7d_oi-utilization")? * 100.0;
    let limit = RateLimit { used_percentage, resets_at: number("7d_oi-reset") };
    Some((LimitKind::Model("fable".to_owned()), limit))
}

fn limit_header<'a>(headers: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
    headers.get(&format!("anthropic-ratelimit-unified-{name}")).map(String::as_str)
}

/// A key as the mod's API names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KeyMatcher {
    key: String,
    ctrl: bool,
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

    /// The two letters of a chord such as `ctrl+x s`.
    pub fn chord(&self) -> Option<[char; 2]> {
        let (first, second) = self.key.strip_prefix("ctrl+")?.split_once(' ')?;
        Some([first.parse().ok()?, second.parse().ok()?])
    }
}
