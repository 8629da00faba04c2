//! What each level of sharing links.

use switch_registry::ShareLevel;

/// A file or dir at the top of a config dir.
pub(crate) struct Item {
    pub(crate) name: &'static str,
    /// The lowest level that links it.
    pub(crate) level: ShareLevel,
    /// What a file holds when it says nothing. A dir has none.
    pub(super) empty: Option<&'static str>,
}

const fn dir(name: &'static str, level: ShareLevel) -> Item {
    Item { name, level, empty: None }
}

const fn file(name: &'static str, level: ShareLevel, empty: &'static str) -> Item {
    Item { name, level, empty: Some(empty) }
}

pub(super) const SETTINGS: &str = "settings.json";
pub(super) const KEY_BINDINGS: &str = "keybindings.json";
pub(super) const SKILLS: &str = "skills";
pub(super) const HISTORY: &str = "projects";

/// `plans/` is not among them, because Claude would then ask before every write to a plan.
pub(crate) const ITEMS: &[Item] = &[
    file(SETTINGS, ShareLevel::Config, "{}\n"),
    file("CLAUDE.md", ShareLevel::Config, ""),
    file(KEY_BINDINGS, ShareLevel::Config, "{\"bindings\": []}\n"),
    dir(SKILLS, ShareLevel::Config),
    dir("agents", ShareLevel::Config),
    dir("commands", ShareLevel::Config),
    dir("rules", ShareLevel::Config),
    dir("output-styles", ShareLevel::Config),
    dir("plugins", ShareLevel::Config),
    dir(HISTORY, ShareLevel::All),
    dir("file-history", ShareLevel::All),
    dir("tasks", ShareLevel::All),
    dir("paste-cache", ShareLevel::All),
    file("history.jsonl", ShareLevel::All, ""),
    dir("ide", ShareLevel::None),
];

/// The items that are linked at `level`.
pub(crate) fn items(level: ShareLevel) -> impl Iterator<Item = &'static Item> {
    ITEMS.iter().filter(move |item| item.level <= level)
}
