//! What a user's configuration refers to in its own config dir, such as a hook's script.

use std::collections::{BTreeSet, VecDeque};

use camino::{Utf8Path, Utf8PathBuf};

use super::mentions::Mentions;
use super::{children, is_history, is_private, is_program, plugins};
use crate::state_file::StateFile;

/// Where Claude starts reading.
const ROOTS: &[&str] = &[
    "settings.json",
    "CLAUDE.md",
    "agents",
    "commands",
    "output-styles",
    "rules",
    "skills",
    "workflows",
];

/// What Claude reads only if it is there, and what a project's settings commonly refer to.
const IMPLIED: &[&str] = &["agents.md", "hooks", "loop.md"];

const MOST_PATHS: usize = 5000;
const LARGEST_FILE: u64 = 1 << 20;

/// What the configuration in one config dir refers to there.
#[derive(Clone, Debug, Default)]
pub struct References {
    /// The entries at the top of the dir that another account needs too. None is private.
    pub entries: Vec<String>,
    /// The other entries that its plugins look for. Nobody knows what a plugin keeps in them.
    pub of_plugins: Vec<String>,
    /// In lower case, each name that would be among those if the dir had it.
    pub names: BTreeSet<String>,
    /// What was read to find that out, the most important first.
    pub read: Vec<Utf8PathBuf>,
}

impl References {
    /// Follows the configuration in `dir` from file to file. It starts from the MCP servers in
    /// `state`, and from those of Claude's own files and dirs that are `shared`.
    pub fn of(dir: &Utf8Path, state: &StateFile, shared: impl Fn(&str) -> bool) -> Self {
        let dir_name = dir.file_name().unwrap_or(".claude");
        let mut mentions = Mentions::default();
        mentions.relative.extend(IMPLIED.iter().map(ToString::to_string));
        if let Ok(Some(servers)) = state.get(&["mcpServers"]) {
            mentions.find(&servers.to_string(), dir_name);
        }
        let mut unmentioned: Vec<_> = children(dir)
            .filter_map(|it| it.file_name().map(str::to_owned))
            .filter(|name| !is_private(name) && !ROOTS.contains(&name.as_str()))
            .collect();
        let roots = ROOTS.iter().filter(|name| shared(name));
        let mut unread: VecDeque<_> = roots.map(|name| dir.join(name)).collect();
        let (mut reached, mut read, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        loop {
            let is_mentioned = |name: &mut String| {
                let name = name.to_lowercase();
                mentions.relative.contains(&name) || mentions.absolute.contains(&name)
            };
            for name in unmentioned.extract_if(.., is_mentioned) {
                let path = dir.join(&name);
                if is_safe(dir, &path) {
                    // Plugins are other people's code, and find their files by a variable.
                    if !is_history(&name) && !["plugins", "projects"].contains(&name.as_str()) {
                        unread.push_front(path);
                    }
                    reached.push(name);
                }
            }
            let Some(path) = unread.pop_front().filter(|_| seen.len() < MOST_PATHS) else { break };
            if !seen.insert(switch_files::resolve(&path).unwrap_or_else(|_| path.clone())) {
                continue;
            }
            let is_root = ROOTS.iter().any(|name| dir.join(name) == path);
            let text = text(&path, is_root);
            if let Some(text) = &text {
                mentions.find(text, dir_name);
                match path.extension() {
                    Some("md") if path.parent() == Some(dir) => mentions.find_paths(text),
                    Some("md" | "json") => {}
                    _ => mentions.find_parts(text),
                }
            }
            unread.extend(children(&path).filter(|it| !is_foreign(it)));
            read.extend((is_root || text.is_some()).then_some(path));
        }
        let mut names = mentions.relative;
        names.retain(|name| !is_private(name));
        reached.retain(|name| names.contains(&name.to_lowercase()));
        reached.sort_unstable();
        let mut found = Self { entries: reached, of_plugins: Vec::new(), names, read };
        if shared("plugins") {
            found.add_plugins(dir);
        }
        found
    }

    fn add_plugins(&mut self, dir: &Utf8Path) {
        let mut names = plugins::names(dir);
        names.retain(|name| !is_private(name) && !self.names.contains(name));
        for path in children(dir) {
            let name = path.file_name().unwrap_or_default();
            if names.contains(&name.to_lowercase()) && is_safe(dir, &path) {
                self.of_plugins.push(name.to_owned());
            }
        }
        self.names.append(&mut names);
        self.read.insert(0, dir.join(plugins::INSTALLED));
    }
}

/// Whether `path` is a tool's own, or ours, and so none of the user's configuration.
fn is_foreign(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.starts_with('.')
        || ["node_modules", "__pycache__", "venv"].contains(&name)
        || path.ends_with(crate::entries::SKILL_DIR)
}

/// The text of a file that can refer to others: instructions or a program.
fn text(path: &Utf8Path, is_root: bool) -> Option<String> {
    let name = path.file_name()?;
    let has_no_ending = path.extension().is_none() && !is_private(name);
    (is_root || has_no_ending || is_program(name) || name.ends_with(".md")).then_some(())?;
    let real = switch_files::resolve(path).ok()?;
    real.file_name().filter(|name| !is_login(name))?;
    let bytes = switch_files::read_at_most(path, LARGEST_FILE).ok()??;
    (is_root || !has_no_ending || bytes.starts_with(b"#!"))
        .then(|| String::from_utf8_lossy(&bytes).into_owned())
}

fn is_login(name: &str) -> bool {
    name.ends_with("credentials.json") || name.starts_with(".credentials") || name == ".claude.json"
}

/// Whether a link to `path` in the config dir `dir` would lead to nothing private. It may be a link
/// itself, or a dir in which another tool keeps saved logins.
fn is_safe(dir: &Utf8Path, path: &Utf8Path) -> bool {
    let (Ok(dir), Ok(real)) = (switch_files::resolve(dir), switch_files::resolve(path)) else {
        return false;
    };
    let top = real.strip_prefix(&dir).ok().and_then(|inside| inside.iter().next());
    if !(real.is_file() || real.is_dir()) || dir.starts_with(&real) || top.is_some_and(is_private) {
        return false;
    }
    let mut level = vec![real];
    for _ in 0..4 {
        if level.iter().any(|it| it.file_name().is_some_and(is_login)) {
            return false;
        }
        let dirs = level.iter().filter(|it| !it.ends_with("node_modules"));
        level = dirs.flat_map(|it| children(it)).take(MOST_PATHS).collect();
    }
    true
}
