//! Making the links through which an account shares, and telling them from the user's own.

use camino::{Utf8Path, Utf8PathBuf};
use switch_install::entries;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};

use super::display;
use super::items::{ITEMS, Item, KEY_BINDINGS, SETTINGS, SKILLS, items};

/// The account that `account` shares from, while that is registered, and how much.
pub(super) fn source(builder: &PlanBuilder, account: &Account) -> Option<(Account, ShareLevel)> {
    let sharing = account.sharing.as_ref()?;
    Some((builder.registry().get(&sharing.from)?.clone(), sharing.level))
}

/// What the dir of a removed account shared, and with whom. `ide` is linked last, so a dir without
/// that link is new, or was left half-made.
pub(crate) fn as_linked<'a>(
    builder: &'a PlanBuilder,
    dir: &Utf8Path,
) -> Option<(ShareLevel, &'a Account)> {
    let is_link = |path: &Utf8Path| matches!(builder.entry(path), Ok(Entry::Link { .. }));
    let leads_to = |from: &Account, name| {
        is_link(&dir.join(name))
            && builder.lead_to_one(&dir.join(name), &builder.path_in(from, name))
    };
    let sources = builder.registry().accounts().iter().filter(|it| leads_to(it, "ide"));
    let levels = sources.filter_map(|from| {
        Some((ITEMS.iter().filter(|it| leads_to(from, it.name)).map(|it| it.level).max()?, from))
    });
    // Of equals `max` gives the last, and the first account is the usual source.
    levels.rev().max_by_key(|(level, _)| *level)
}

/// Whether the item is a link that shares, as against one into the user's dotfiles.
pub(super) fn is_our_link(
    builder: &PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<bool, PlanError> {
    let own = builder.path_in(account, item.name);
    let Entry::Link { target } = builder.entry(&own)? else { return Ok(false) };
    let recorded = account.sharing.as_ref().is_some_and(|it| item.level <= it.level);
    let Some(target) = target else { return Ok(recorded) };
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    let holds_it = |it: &Account| {
        builder.resolve(&builder.path_in(it, "")).is_ok_and(|dir| target.starts_with(dir))
    };
    let is_the_sources = |(from, _)| builder.lead_to_one(&own, &builder.path_in(&from, item.name));
    Ok(others.any(holds_it) || (recorded && source(builder, account).is_none_or(is_the_sources)))
}

/// Whether the item is a second name for its source's file, which is how Windows may share it.
pub(super) fn is_hard_link(
    builder: &PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<bool, PlanError> {
    let Some((from, _)) = source(builder, account) else { return Ok(false) };
    let (own, theirs) = (builder.path_in(account, item.name), builder.path_in(&from, item.name));
    Ok(builder.entry(&own)? == Entry::File
        && builder.lead_to_one(&own, &theirs)
        && builder.resolve(&own)? != builder.resolve(&theirs)?)
}

/// Clears the item's place if nothing of the user's is in it.
pub(super) fn make_room(
    builder: &mut PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    let own = builder.path_in(account, item.name);
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    if others.any(|it| builder.lead_to_one(&own, &builder.path_in(it, item.name))) {
        return Ok(());
    }
    match (item.name, builder.entry(&own)?) {
        (SETTINGS, Entry::File) if display::has_no_settings_of_its_own(builder, account) => {
            entries::uninstall_settings(builder, &own)?;
            builder.remove(&own)?;
        }
        (KEY_BINDINGS, Entry::File) if display::has_copied_key_bindings(builder, account) => {
            builder.remove_own(&own)?;
        }
        (SKILLS, Entry::Dir) => {
            let ours = entries::skill_files(builder, &builder.path_in(account, ""))?;
            remove_if_only(builder, &own, &ours)?;
        }
        _ => {}
    }
    builder.remove_dir_if_empty(&own)
}

/// Removes the real dir `dir` if it holds nothing but `files` and empty dirs.
fn remove_if_only(
    builder: &mut PlanBuilder,
    dir: &Utf8Path,
    files: &[Utf8PathBuf],
) -> Result<(), PlanError> {
    let (mut dirs, mut unread) = (Vec::new(), vec![dir.to_owned()]);
    while let Some(path) = unread.pop() {
        match builder.entry(&path)? {
            Entry::File if files.contains(&path) => {}
            Entry::Dir => {
                let children = builder.children(&path)?;
                unread.extend(children.iter().filter_map(|it| Some(path.join(it.file_name()?))));
                dirs.push(path);
            }
            _ => return Ok(()),
        }
    }
    files.iter().try_for_each(|file| builder.remove_own(file))?;
    dirs.iter().rev().try_for_each(|dir| builder.remove_dir_if_empty(dir))
}

/// Links each item that `account` should share and does not have, first creating a missing one in
/// the account that it shares from. Whatever is there already stays.
pub(crate) fn link_missing(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some((from, level)) = source(builder, account) else { return Ok(()) };
    for item in items(level) {
        let (own, theirs) =
            (builder.path_in(account, item.name), builder.path_in(&from, item.name));
        let exists = match (builder.entry(&own)?, builder.entry(&theirs)?) {
            (Entry::Missing, Entry::Link { target: None }) => {
                builder.warn(format!("{theirs} is a broken link, so it is not shared"));
                continue;
            }
            (Entry::Missing, entry) => entry != Entry::Missing,
            (Entry::Link { .. }, Entry::Missing) if builder.lead_to_one(&own, &theirs) => false,
            _ => continue,
        };
        if !exists && !switch_files::is_writable(&builder.resolve(&theirs)?) {
            builder.warn(format!("{theirs} is missing and cannot be created, so it is not shared"));
            continue;
        }
        match item.empty {
            _ if exists => {}
            Some(empty) => builder.write_own(&theirs, empty)?,
            None => builder.create_dir(&theirs)?,
        }
        builder.link(&own, &theirs)?;
    }
    Ok(())
}
