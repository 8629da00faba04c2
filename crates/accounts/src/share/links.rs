//! Making the links through which an account shares, and telling them from the user's own.

use camino::{Utf8Path, Utf8PathBuf};
use switch_install::entries;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};
use switch_select::sharing::Shares;

use super::items::{ITEMS, Item, KEY_BINDINGS, Kind, SETTINGS, SKILLS, THEMES, all_items};
use super::record::is_left_behind;
use super::{display, record, shared};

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
    let leads_to = |from: &Account, name: &str| {
        is_link(&dir.join(name))
            && builder.lead_to_one(&dir.join(name), &builder.path_in(from, name))
    };
    let sources = builder.registry().accounts().iter().filter(|it| leads_to(it, "ide"));
    let levels = sources.filter_map(|from| {
        Some((ITEMS.iter().filter(|it| leads_to(from, &it.name)).map(|it| it.level).max()?, from))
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
    let own = builder.path_in(account, &item.name);
    let Entry::Link { target } = builder.entry(&own)? else { return Ok(false) };
    let is_claudes = matches!(item.kind, Kind::Core | Kind::Optional);
    let is_due = account.sharing.as_ref().is_some_and(|it| item.level <= it.level);
    if is_claudes && target.is_none() {
        return Ok(is_due);
    }
    let Ok(target) = builder.resolve(&own) else { return Ok(false) };
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    let holds_it = |it: &Account| {
        builder.resolve(&builder.path_in(it, "")).is_ok_and(|dir| target.starts_with(dir))
    };
    if others.any(holds_it) || record::noted(builder, account, &item.name) == Some(target) {
        return Ok(true);
    }
    Ok(match source(builder, account).filter(|_| is_due) {
        Some((from, _)) => {
            builder.lead_to_one(&own, &builder.path_in(&from, &item.name))
                || is_left_behind(builder, account, &from, item)?
        }
        None => is_due && is_claudes,
    })
}

/// Removes the item's link.
pub(super) fn unlink(
    builder: &mut PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    builder.unlink(&builder.path_in(account, &item.name))?;
    record::note(builder, account, &item.name, None)
}

/// Whether the item is a second name for its source's file, which is how Windows may share it.
pub(super) fn is_hard_link(
    builder: &PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<bool, PlanError> {
    let Some((from, _)) = source(builder, account) else { return Ok(false) };
    let (own, theirs) = (builder.path_in(account, &item.name), builder.path_in(&from, &item.name));
    Ok(builder.entry(&own)? == Entry::File
        && builder.lead_to_one(&own, &theirs)
        && switch_linker::is_hard_link(&own, &theirs))
}

/// Clears the item's place if nothing of the user's is in it.
pub(super) fn make_room(
    builder: &mut PlanBuilder,
    account: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    let own = builder.path_in(account, &item.name);
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    let is_used = others.any(|it| builder.lead_to_one(&own, &builder.path_in(it, &item.name)));
    if is_used || shared::is_twin(builder, &own) {
        return Ok(());
    }
    match (&*item.name, builder.entry(&own)?) {
        (SETTINGS, Entry::File) if display::has_no_settings_of_its_own(builder, account) => {
            entries::uninstall_settings(builder, &own)?;
            builder.remove(&own)?;
        }
        (KEY_BINDINGS, Entry::File) if display::has_copied_key_bindings(builder, account) => {
            builder.remove_own(&own)?;
        }
        (THEMES, Entry::Dir) => {
            remove_if_only(builder, &own, &display::copied_themes(builder, account))?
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

/// Links each item that `account` should share and does not have. Whatever is there already stays.
pub(super) fn link_all(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    link_each(builder, account, |_| true)
}

/// As [`link_all`], but across pools that the user has not joined it only puts back the core.
pub(crate) fn link_missing(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let may_link = Shares::new(builder.state(), builder.registry()).may_link_more(account);
    link_each(builder, account, |item| may_link || item.kind == Kind::Core)
}

fn link_each(
    builder: &mut PlanBuilder,
    account: &Account,
    wanted: impl Fn(&Item) -> bool,
) -> Result<(), PlanError> {
    let Some((from, level)) = source(builder, account) else { return Ok(()) };
    let items = all_items(builder, account, Some(&from));
    let mut due = items.iter().filter(|it| it.level <= level && wanted(it));
    due.try_for_each(|item| link(builder, account, &from, item))
}

/// Links the item if `account` lacks it, first creating one of Claude's own that `from` lacks too.
pub(super) fn link(
    builder: &mut PlanBuilder,
    account: &Account,
    from: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    let (own, theirs) = (builder.path_in(account, &item.name), builder.path_in(from, &item.name));
    let is_claudes = matches!(item.kind, Kind::Core | Kind::Optional);
    let exists = match (builder.entry(&own)?, builder.entry(&theirs)?) {
        (Entry::Missing, Entry::Link { target: None }) => {
            builder.warn(format!("{theirs} is a broken link, so it is not shared"));
            return Ok(());
        }
        (_, Entry::Missing) if !is_claudes => return Ok(()),
        (Entry::Missing, entry) => entry != Entry::Missing,
        (Entry::Link { .. }, Entry::Missing) if builder.lead_to_one(&own, &theirs) => false,
        _ => return Ok(()),
    };
    if !can_link(item, &own, &theirs) {
        builder.warn(format!(
            "`{}` shares no folders, such as its skills, rules and history, since Windows cannot \
             link them here; that takes a local NTFS drive",
            account.name
        ));
        return Ok(());
    }
    if !exists && !switch_files::is_writable(&builder.resolve(&theirs)?) {
        if item.kind == Kind::Core {
            builder.warn(format!("{theirs} is missing and cannot be created, so it is not shared"));
        }
        return Ok(());
    }
    match item.empty {
        _ if exists => {}
        Some(empty) => builder.write_own(&theirs, empty)?,
        None => builder.create_dir(&theirs)?,
    }
    note_link(builder, account, from, item)?;
    builder.link(&own, &theirs)
}

/// Whether the system can make `own` a link to `theirs`.
pub(crate) fn can_link(item: &Item, own: &Utf8Path, theirs: &Utf8Path) -> bool {
    item.empty.is_some() || theirs.is_file() || switch_linker::can_link_dir(own, theirs)
}

/// Notes where the item's link leads, unless that is plainly to the same item of `from`.
pub(super) fn note_link(
    builder: &mut PlanBuilder,
    account: &Account,
    from: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    let theirs = builder.path_in(from, &item.name);
    let target = builder.resolve(&theirs)?;
    let is_needed = matches!(item.kind, Kind::Referred | Kind::Linked) || target != theirs;
    record::note(builder, account, &item.name, is_needed.then_some(&target))
}

/// Whether `link` names another link.
pub(crate) fn leads_to_a_link(link: &Utf8Path) -> bool {
    let target = link.read_link_utf8().ok().zip(link.parent());
    target.is_some_and(|(target, dir)| dir.join(target).is_symlink())
}
