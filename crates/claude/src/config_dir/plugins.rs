//! What installed plugins look for at the top of the config dir, such as a folder of their own.
//!
//! A plugin that spells out `~/.claude` finds the same files on every account. So only the files
//! that name the variable count.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use switch_types::vars;

use super::mentions::Mentions;
use super::{children, is_program};

/// Claude's list of them, in a config dir.
pub(super) const INSTALLED: &str = "plugins/installed_plugins.json";

const MOST_PATHS_EACH: usize = 2000;

/// A plugin's server often comes as one bundle.
const LARGEST_FILE: u64 = 8 << 20;

#[derive(Deserialize)]
struct Installed {
    /// By `NAME@MARKETPLACE`.
    plugins: BTreeMap<String, Vec<Installation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installation {
    install_path: Utf8PathBuf,
}

/// In lower case, the names that the plugins in the config dir `dir` may look for there.
pub(super) fn names(dir: &Utf8Path) -> BTreeSet<String> {
    let read = || serde_json::from_slice(&fs_err::read(dir.join(INSTALLED)).ok()?).ok();
    let Some(Installed { plugins }) = read() else { return BTreeSet::new() };
    let mut mentions = Mentions::default();
    for (id, installations) in plugins {
        // Its program may be fetched when it runs, and then its name is all that we have.
        mentions.relative.extend(id.split('@').next().map(str::to_lowercase));
        installations.into_iter().for_each(|it| search(it.install_path, &mut mentions));
    }
    let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    mentions.relative.into_iter().filter(is_plain).collect()
}

fn search(plugin: Utf8PathBuf, mentions: &mut Mentions) {
    let mut unread = VecDeque::from([plugin]);
    for _ in 0..MOST_PATHS_EACH {
        let Some(path) = unread.pop_front() else { return };
        let name = path.file_name().unwrap_or_default();
        if path.is_symlink() || ["node_modules", ".git", ".venv"].contains(&name) {
            continue;
        }
        unread.extend(children(&path));
        let is_prose =
            name.ends_with(".md") || [".mcp.json", "hooks.json", "plugin.json"].contains(&name);
        let is_code = is_program(name) || path.parent().is_some_and(|it| it.ends_with("bin"));
        if !is_prose && !is_code {
            continue;
        }
        let Ok(Some(bytes)) = switch_files::read_at_most(&path, LARGEST_FILE) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        if text.contains(vars::CLAUDE_CONFIG_DIR) {
            mentions.find(&text, ".claude");
            if is_code {
                mentions.find_parts(&text);
            }
        }
    }
}
