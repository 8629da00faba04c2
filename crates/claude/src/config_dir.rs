//! What the files and dirs at the top of a config dir are, as far as their names tell.

mod mentions;
mod plugins;
mod references;

use camino::{Utf8Path, Utf8PathBuf};
pub use references::References;

use crate::project;
use crate::settings::Settings;

/// Where agents keep the memory that is for all projects.
pub const AGENT_MEMORY: &str = "agent-memory";

/// Whether a new conversation in the project at `root` may be given memory or instructions from `dir`.
pub fn has_memory_or_instructions(dir: &Utf8Path, root: &Utf8Path) -> bool {
    let has_files =
        |folder: &Utf8PathBuf| folder.read_dir().is_ok_and(|mut it| it.next().is_some());
    let folders =
        [project::memory(&dir.join("projects"), root), dir.join(AGENT_MEMORY), dir.join("rules")];
    folders.iter().any(has_files)
        || dir.join("CLAUDE.md").metadata().is_ok_and(|file| file.len() > 0)
        || Settings::read(&dir.join("settings.json")).is_ok_and(|it| it.names_memory())
}

/// How the names of a login, a policy, or one process's or one checkout's files begin.
const PRIVATE_STARTS: &[&str] = &[
    ".claude.json",
    ".config.json",
    ".credentials",
    ".git",
    ".last-",
    "daemon",
    "managed-",
    "policy-limits",
    "remote-settings",
    "switchctl-",
];

/// What Claude, or we, keep for one account or one process.
const PRIVATE_NAMES: &[&str] = &[
    "backups",
    "chrome",
    "debug",
    "downloads",
    "feedback-bundles",
    "jobs",
    "local",
    "memory-apart",
    "plans",
    "rm-guard",
    "session-env",
    "sessions",
    "shell-snapshots",
    "spares",
    "statsig",
    "teams",
    "telemetry",
    "tmp",
    "todos",
    "uploads",
];

/// Words by which other tools name a login, or what they know of one account or process.
const PRIVATE_WORDS: &[&str] = &[
    "auth",
    "cache",
    "credential",
    "credentials",
    "lock",
    "login",
    "oauth",
    "pid",
    "sock",
    "state",
    "tmp",
    "token",
    "tokens",
    "usage",
];

/// Words by which tools name what they keep of conversations.
const HISTORY_WORDS: &[&str] = &[
    "db",
    "handoff",
    "handoffs",
    "history",
    "jsonl",
    "log",
    "logs",
    "memories",
    "memory",
    "session",
    "sqlite",
    "transcript",
    "transcripts",
];

/// The endings of programs.
const PROGRAMS: &[&str] =
    &["bash", "bat", "cjs", "cmd", "fish", "js", "mjs", "pl", "ps1", "py", "rb", "sh", "ts", "zsh"];

fn is_program(name: &str) -> bool {
    Utf8Path::new(name).extension().is_some_and(|ending| PROGRAMS.contains(&ending))
}

fn children(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(camino::Utf8DirEntry::into_path).collect();
    paths.sort_unstable();
    paths.into_iter()
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

/// Whether `name` is a login, a policy or one process's state, and so must never be linked.
pub fn is_private(name: &str) -> bool {
    let name = name.to_lowercase();
    PRIVATE_STARTS.iter().any(|start| name.starts_with(start))
        || PRIVATE_NAMES.contains(&name.as_str())
        || (has_word(&name, PRIVATE_WORDS) && !is_program(&name) && !name.ends_with(".md"))
}

/// Whether `name` holds what was said in conversations, or remembered from them.
pub fn is_history(name: &str) -> bool {
    let name = name.to_lowercase();
    has_word(&name, HISTORY_WORDS) && !is_program(&name)
}

#[test]
fn a_program_is_not_what_it_is_named_after() {
    for name in [".credentials.json.bak", "Remote-Settings.json", ".usage_cache", "x.pid", ".git"] {
        assert!(is_private(name), "{name}");
    }
    for name in ["hooks", "token-count.sh", "auth.md", "statusline.json", "logs"] {
        assert!(!is_private(name), "{name}");
    }
    let names = ["MEMORY.md", "prompts.jsonl", "log-prompt.py", "catalog"];
    assert_eq!(names.map(is_history), [true, true, false, false]);
}
