//! What each level of sharing links.

use std::borrow::Cow;
use std::collections::HashMap;

use switch_claude::config_dir::{self, AGENT_MEMORY, References};
use switch_claude::state_file::StateFile;
use switch_linker::Entry;
use switch_plan::PlanBuilder;
use switch_registry::{Account, AccountId, ShareLevel};

use super::shared;

/// A file or dir at the top of a config dir.
#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) name: Cow<'static, str>,
    /// The lowest level that links it.
    pub(crate) level: ShareLevel,
    pub(crate) kind: Kind,
    /// What a file holds when it says nothing. A dir has none.
    pub(super) empty: Option<&'static str>,
}

/// Why an item is linked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Claude reads it, and every sharing account has had it from its start.
    Core,
    /// Claude reads it, and an account may have one of its own from before it was linked.
    Optional,
    /// The user's configuration or a plugin refers to it. It is never created.
    Referred,
    /// It is linked already, and nothing refers to it.
    Linked,
}

const fn dir(name: &'static str, level: ShareLevel) -> Item {
    Item { name: Cow::Borrowed(name), level, kind: Kind::Core, empty: None }
}

const fn file(name: &'static str, level: ShareLevel, empty: &'static str) -> Item {
    Item { name: Cow::Borrowed(name), level, kind: Kind::Core, empty: Some(empty) }
}

const fn optional(name: &'static str, level: ShareLevel) -> Item {
    Item { name: Cow::Borrowed(name), level, kind: Kind::Optional, empty: None }
}

pub(super) const SETTINGS: &str = "settings.json";
pub(super) const KEY_BINDINGS: &str = switch_claude::keybindings::FILE;
pub(super) const SKILLS: &str = "skills";
pub(super) const THEMES: &str = "themes";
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
    optional("workflows", ShareLevel::Config),
    optional(THEMES, ShareLevel::Config),
    dir(HISTORY, ShareLevel::All),
    dir("file-history", ShareLevel::All),
    dir("tasks", ShareLevel::All),
    dir("paste-cache", ShareLevel::All),
    file("history.jsonl", ShareLevel::All, ""),
    optional(AGENT_MEMORY, ShareLevel::All),
    dir("ide", ShareLevel::None),
];

/// Those of Claude's own items that are linked at `level`.
pub(crate) fn items(level: ShareLevel) -> impl Iterator<Item = &'static Item> {
    ITEMS.iter().filter(move |item| item.level <= level)
}

/// Whether the two keep a `settings.json` each at any level, as that may hold a billed one's key.
pub(super) fn keep_settings_apart(account: &Account, from: &Account) -> bool {
    account.billed || from.billed
}

/// Another account that has the very `settings.json` of `account`, although one of them is billed.
pub(crate) fn with_billed_settings<'a>(
    builder: &'a PlanBuilder,
    account: &Account,
) -> Option<&'a Account> {
    let own = builder.path_in(account, SETTINGS);
    let is_source = |it: &Account| account.sharing.iter().any(|sharing| sharing.from == it.id);
    let has_them = |other: &Account| {
        builder.lead_to_one(&own, &builder.path_in(other, SETTINGS))
            || (is_source(other) && shared::is_twin(builder, &own))
    };
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    others.find(|other| keep_settings_apart(account, other) && has_them(other))
}

/// What the sources' configurations refer to, read once for all the accounts that share one alike.
#[derive(Default)]
pub(crate) struct Readings(HashMap<(AccountId, Vec<&'static str>), References>);

impl Readings {
    /// What the configuration of `from` refers to, as far as `account` has or will have that too.
    pub(super) fn of(
        &mut self,
        builder: &PlanBuilder,
        account: &Account,
        from: &Account,
    ) -> References {
        let is_shared = |name: &&str| {
            if *name == SETTINGS && keep_settings_apart(account, from) {
                return false;
            }
            let own = builder.path_in(account, name);
            shared::is_shared(builder, &own, &builder.path_in(from, name))
                || builder.entry(&own).is_ok_and(|it| it == Entry::Missing)
        };
        let shared = items(ShareLevel::Config).map(|it| &*it.name).filter(is_shared).collect();
        let read = |(_, shared): &(AccountId, Vec<&str>)| {
            let (dir, home) = (&from.config_dir, builder.state().home());
            References::of(&dir.path(home), &StateFile::of(dir, home), |it| shared.contains(&it))
        };
        self.0.entry((from.id.clone(), shared)).or_insert_with_key(read).clone()
    }
}

/// Every item between `account` and `from`, at any level: what the configuration of `from` refers
/// to, the other links that `account` has, and last Claude's own.
pub(crate) fn all_items(
    builder: &PlanBuilder,
    account: &Account,
    from: Option<&Account>,
) -> Vec<Item> {
    all_items_with(&mut Readings::default(), builder, account, from)
}

/// The same, for one of many accounts.
pub(crate) fn all_items_with(
    readings: &mut Readings,
    builder: &PlanBuilder,
    account: &Account,
    from: Option<&Account>,
) -> Vec<Item> {
    let giver = from.filter(|_| account.share_level() > ShareLevel::None);
    let References { entries, of_plugins, .. } =
        giver.map(|from| readings.of(builder, account, from)).unwrap_or_default();
    let referred = [entries, of_plugins.clone()].concat();
    let is_linked = |name: &String| {
        let own = builder.path_in(account, name);
        matches!(builder.entry(&own), Ok(Entry::Link { .. }))
            || from
                .is_some_and(|from| shared::is_shared(builder, &own, &builder.path_in(from, name)))
    };
    let present = builder.children(&builder.path_in(account, "")).unwrap_or_default();
    let linked = present.iter().filter_map(|it| it.file_name().map(str::to_owned));
    let linked: Vec<_> = linked
        .filter(|name| !referred.contains(name) && !config_dir::is_private(name) && is_linked(name))
        .collect();
    let named = [(Kind::Referred, referred), (Kind::Linked, linked)].into_iter();
    let others = named.flat_map(|(kind, names)| names.into_iter().map(move |name| (kind, name)));
    let others = others.filter(|(_, name)| ITEMS.iter().all(|it| it.name != *name));
    let item = |(kind, name): (Kind, String)| {
        let may_be_history = config_dir::is_history(&name) || of_plugins.contains(&name);
        let level = if may_be_history { ShareLevel::All } else { ShareLevel::Config };
        Item { name: name.into(), level, kind, empty: None }
    };
    let is_apart = account.billed || from.is_some_and(|from| keep_settings_apart(account, from));
    let claudes = ITEMS.iter().filter(|it| !(is_apart && it.name == SETTINGS));
    others.map(item).chain(claudes.cloned()).collect()
}
