//! What an account links into another's dir. No real file is ever overwritten or deleted.

mod answers;
mod items;
mod retention;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use switch_claude::entries::{
    SKILL_PATH, earlier_statusline, is_our_guard, is_our_skill, is_our_statusline,
};
use switch_linker::Entry;
use switch_registry::{Account, ShareLevel, Sharing, StateDir};

pub(crate) use answers::copy_answers;
pub(crate) use items::items;
use items::{HISTORY, ITEMS, Item, SETTINGS, SKILLS};
pub(crate) use retention::uneven_retention;

use crate::plan::{Draft, Plan, PlanError};
use crate::{Refusal, entries, manage, remove};

/// The plan that makes the account `name` share `level` with `from`. By default that is the
/// account that it shares with now, else the first.
pub fn plan(
    state: &StateDir,
    name: &str,
    level: ShareLevel,
    from: Option<&str>,
) -> Result<Plan, PlanError> {
    let (name, from) = (name.to_owned(), from.map(str::to_owned));
    Plan::new(state, move |draft| {
        let before = draft.registry().named(&name)?.clone();
        let from = choose_source(draft, &before, from.as_deref())?;
        let history = path_in(draft, &before, HISTORY);
        let history_was = draft.resolve(&history).ok();

        for item in ITEMS {
            let (own, theirs) =
                (path_in(draft, &before, item.name), path_in(draft, &from, item.name));
            let wanted = item.level <= level;
            if wanted && lead_to_one(draft, &own, &theirs) {
                continue;
            } else if is_our_link(draft, &before, item)? {
                draft.unlink(&own)?;
            } else if is_hard_link(draft, &before, item)? {
                draft.remove_own(&own)?;
            } else if wanted {
                make_room(draft, &before, item)?;
            }
        }
        let account = manage::change(draft, &name, |account| match &mut account.sharing {
            Some(sharing) => (sharing.level, sharing.from) = (level, from.id.clone()),
            none => *none = Some(Sharing::new(level, from.id.clone())),
        })?;
        draft.create_dir(&account.config_dir.path(draft.state().home()))?;
        link_missing(draft, &account)?;
        // Claude appends to its transcript by path, so the conversation would be cut in two.
        if draft.resolve(&history).ok() != history_was {
            remove::refuse_if_in_use(draft.state(), &account)?;
        }
        if level > ShareLevel::None {
            copy_answers(draft, &account)?;
        }
        describe(draft, &account)?;
        manage::note_pool_change(draft, &before, &account);
        let before_entries = draft.position();
        entries::install(draft, &account)?;
        draft.save_registry_at(before_entries, format!("what {} shares", account.name));
        Ok(())
    })
}

fn choose_source(
    draft: &Draft,
    account: &Account,
    typed: Option<&str>,
) -> Result<Account, PlanError> {
    let (registry, name) = (draft.registry(), account.name.clone());
    let source_of = |it: &Account| registry.get(&it.sharing.as_ref()?.from);
    let from = match typed {
        Some(typed) => registry.named(typed)?,
        None => source_of(account)
            .or_else(|| registry.accounts().iter().find(|it| it.id != account.id))
            .ok_or(Refusal::NoSource)?,
    };
    if from.id == account.id {
        return Err(Refusal::SharesFromItself { name }.into());
    }
    let chain = std::iter::successors(Some(from), |it| source_of(it));
    if chain.take(registry.accounts().len()).any(|it| it.id == account.id) {
        return Err(Refusal::SharesInACircle { name, from: from.name.clone() }.into());
    }
    Ok(from.clone())
}

/// The account that `account` shares from, while that is registered, and how much.
fn source(draft: &Draft, account: &Account) -> Option<(Account, ShareLevel)> {
    let sharing = account.sharing.as_ref()?;
    Some((draft.registry().get(&sharing.from)?.clone(), sharing.level))
}

/// What the dir of a removed account shared, and with whom. `ide` is linked last, so a dir without
/// that link is new, or was left half-made.
pub(crate) fn as_linked<'a>(draft: &'a Draft, dir: &Utf8Path) -> Option<(ShareLevel, &'a Account)> {
    let is_link = |path: &Utf8Path| matches!(draft.entry(path), Ok(Entry::Link { .. }));
    let leads_to = |from: &Account, name| {
        is_link(&dir.join(name)) && lead_to_one(draft, &dir.join(name), &path_in(draft, from, name))
    };
    let sources = draft.registry().accounts().iter().filter(|it| leads_to(it, "ide"));
    let levels = sources.filter_map(|from| {
        Some((ITEMS.iter().filter(|it| leads_to(from, it.name)).map(|it| it.level).max()?, from))
    });
    // Of equals `max` gives the last, and the first account is the usual source.
    levels.rev().max_by_key(|(level, _)| *level)
}

pub(crate) fn path_in(draft: &Draft, account: &Account, name: &str) -> Utf8PathBuf {
    account.config_dir.path(draft.state().home()).join(name)
}

/// Whether two paths will be one file or dir, through links of any kind.
pub(crate) fn lead_to_one(draft: &Draft, one: &Utf8Path, other: &Utf8Path) -> bool {
    let (Ok(one), Ok(other)) = (draft.resolve(one), draft.resolve(other)) else { return false };
    let is_file = |path: &Utf8Path| draft.entry(path).is_ok_and(|it| it == Entry::File);
    // A link that the draft replaces by a file is still on disk, and is no hard link.
    let on_disk = |path: &Utf8Path| is_file(path) && !path.is_symlink();
    one == other || (on_disk(&one) && on_disk(&other) && switch_linker::is_same(&one, &other))
}

/// Whether the item is a link that shares, as against one into the user's dotfiles.
fn is_our_link(draft: &Draft, account: &Account, item: &Item) -> Result<bool, PlanError> {
    let own = path_in(draft, account, item.name);
    let Entry::Link { target } = draft.entry(&own)? else { return Ok(false) };
    let recorded = account.sharing.as_ref().is_some_and(|it| item.level <= it.level);
    let Some(target) = target else { return Ok(recorded) };
    let mut others = draft.registry().accounts().iter().filter(|it| it.id != account.id);
    let holds_it = |it: &Account| {
        draft.resolve(&path_in(draft, it, "")).is_ok_and(|dir| target.starts_with(dir))
    };
    let is_the_sources = |(from, _)| lead_to_one(draft, &own, &path_in(draft, &from, item.name));
    Ok(others.any(holds_it) || (recorded && source(draft, account).is_none_or(is_the_sources)))
}

/// Whether the item is a second name for its source's file, which is how Windows may share it.
fn is_hard_link(draft: &Draft, account: &Account, item: &Item) -> Result<bool, PlanError> {
    let Some((from, _)) = source(draft, account) else { return Ok(false) };
    let (own, theirs) = (path_in(draft, account, item.name), path_in(draft, &from, item.name));
    Ok(draft.entry(&own)? == Entry::File
        && lead_to_one(draft, &own, &theirs)
        && draft.resolve(&own)? != draft.resolve(&theirs)?)
}

/// Clears the item's place if nothing of the user's is in it.
fn make_room(draft: &mut Draft, account: &Account, item: &Item) -> Result<(), PlanError> {
    let own = path_in(draft, account, item.name);
    let mut others = draft.registry().accounts().iter().filter(|it| it.id != account.id);
    if others.any(|it| lead_to_one(draft, &own, &path_in(draft, it, item.name))) {
        return Ok(());
    }
    match (item.name, draft.entry(&own)?) {
        (SETTINGS, Entry::File) if is_only_our_entries(&draft.read(&own)?.unwrap_or_default()) => {
            entries::uninstall_settings(draft, &own)?;
        }
        (SKILLS, Entry::Dir) if is_only_our_skill(draft, &path_in(draft, account, SKILL_PATH)) => {
            let skill = path_in(draft, account, SKILL_PATH);
            draft.remove_own(&skill)?;
            draft.remove_dir_if_empty(skill.parent().unwrap_or(&own))?;
        }
        _ => {}
    }
    draft.remove_dir_if_empty(&own)
}

fn is_only_our_entries(settings: &[u8]) -> bool {
    let Ok(settings) = serde_json::from_slice::<Value>(settings) else { return false };
    let size = |pointer| match settings.pointer(pointer) {
        Some(Value::Object(members)) => members.len(),
        Some(Value::Array(items)) => items.len(),
        _ => 0,
    };
    let text = |pointer| settings.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let statusline = text("/statusLine/command");
    ["", "/hooks", "/hooks/UserPromptSubmit", "/hooks/UserPromptSubmit/0/hooks"].map(size)
        == [2, 1, 1, 1]
        && is_our_guard(text("/hooks/UserPromptSubmit/0/hooks/0/command"))
        && is_our_statusline(statusline)
        && earlier_statusline(statusline).is_none()
}

fn is_only_our_skill(draft: &Draft, skill: &Utf8Path) -> bool {
    let is_alone = |dir: &Utf8Path| {
        draft.entry(dir).is_ok_and(|it| it == Entry::Dir)
            && draft.children(dir).is_ok_and(|it| it.len() == 1)
    };
    skill.ancestors().skip(1).take(2).all(is_alone)
        && draft.entry(skill).is_ok_and(|it| it == Entry::File)
        && draft
            .read(skill)
            .ok()
            .flatten()
            .is_some_and(|it| is_our_skill(&switch_profile::internal::text(&it)))
}

/// Links each item that `account` should share and does not have, first creating a missing one in
/// the account that it shares from. Whatever is there already stays.
pub(crate) fn link_missing(draft: &mut Draft, account: &Account) -> Result<(), PlanError> {
    let Some((from, level)) = source(draft, account) else { return Ok(()) };
    for item in items(level) {
        let (own, theirs) = (path_in(draft, account, item.name), path_in(draft, &from, item.name));
        let exists = match (draft.entry(&own)?, draft.entry(&theirs)?) {
            (Entry::Missing, Entry::Link { target: None }) => {
                draft.warn(format!("{theirs} is a broken link, so it is not shared"));
                continue;
            }
            (Entry::Missing, entry) => entry != Entry::Missing,
            (Entry::Link { .. }, Entry::Missing) if lead_to_one(draft, &own, &theirs) => false,
            _ => continue,
        };
        if !exists && !switch_files::is_writable(&draft.resolve(&theirs)?) {
            draft.warn(format!("{theirs} is missing and cannot be created, so it is not shared"));
            continue;
        }
        match item.empty {
            _ if exists => {}
            Some(empty) => draft.write_own(&theirs, empty)?,
            None => draft.create_dir(&theirs)?,
        }
        draft.link(&own, &theirs)?;
    }
    Ok(())
}

/// Says what `account` will share, and records where that is not what was asked for.
pub(crate) fn describe(draft: &mut Draft, account: &Account) -> Result<(), PlanError> {
    let Some((from, level)) = source(draft, account) else { return Ok(()) };
    let (mut shared, mut own, mut unasked) = (Vec::new(), Vec::new(), Vec::new());
    for item in ITEMS {
        let path = path_in(draft, account, item.name);
        let is_shared = lead_to_one(draft, &path, &path_in(draft, &from, item.name));
        match (item.level <= level, is_shared) {
            (true, true) => shared.push(item.name),
            (true, false) if draft.entry(&path)? != Entry::Missing => own.push(item.name),
            (false, true) => unasked.push(item.name),
            _ => {}
        }
    }
    if let Some(Account { sharing: Some(sharing), .. }) = draft.registry_mut().get_mut(&account.id)
    {
        sharing.own = own.iter().map(ToString::to_string).collect();
    }
    let (name, source) = (&account.name, &from.name);
    let word = match level {
        ShareLevel::All => "all",
        ShareLevel::Config => "config",
        _ => "none",
    };
    let again = format!("switchctl share {name} {word}");
    match shared[..] {
        [] => draft.note(format!("`{name}` shares nothing with `{source}`")),
        ["ide"] => draft.note(format!("`{name}` shares only `ide` with `{source}`, for editors")),
        _ => draft.note(format!("`{name}` shares with `{source}`: {}", shared.join(", "))),
    }
    if !own.is_empty() {
        draft.note(format!(
            "`{name}` keeps its own {}; to share one, move it away and run `{again}`",
            own.join(", ")
        ));
    }
    if !unasked.is_empty() {
        let is_link =
            |name| matches!(draft.entry(&path_in(draft, &from, name)), Ok(Entry::Link { .. }));
        let links_are_theirs = from.sharing.is_some() && unasked.iter().all(|name| is_link(name));
        let unasked = unasked.join(", ");
        let mend =
            if links_are_theirs { format!("switchctl share {source} {word}") } else { again };
        draft.warn(format!("`{name}` still shares {unasked} with `{source}`; `{mend}` unlinks"));
    }
    if let Some(warning) = uneven_retention(draft, account) {
        draft.warn(warning);
    }
    Ok(())
}
