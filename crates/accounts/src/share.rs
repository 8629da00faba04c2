//! What an account links into another's dir. No real file is ever overwritten or deleted.

mod answers;
mod items;
mod retention;

pub(crate) use answers::copy_answers;
use camino::Utf8Path;
pub(crate) use items::items;
use items::{HISTORY, ITEMS, Item, SETTINGS, SKILLS};
pub(crate) use retention::uneven_retention;
use serde_json::Value;
use switch_claude::entries::{
    SKILL_PATH, earlier_statusline, is_our_guard, is_our_skill, is_our_statusline,
};
use switch_install::entries;
use switch_linker::Entry;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel, Sharing, StateDir};

use crate::in_use::refuse_if_in_use;
use crate::{Refusal, manage};

/// The plan that makes the account `name` share `level` with `from`. By default that is the
/// account that it shares with now, else the first.
pub fn plan(
    state: &StateDir,
    name: &str,
    level: ShareLevel,
    from: Option<&str>,
) -> Result<Plan, PlanError> {
    let (name, from) = (name.to_owned(), from.map(str::to_owned));
    Plan::new(state, move |builder| {
        let before = builder.registry().named(&name)?.clone();
        let from = choose_source(builder, &before, from.as_deref())?;
        let history = builder.path_in(&before, HISTORY);
        let history_was = builder.resolve(&history).ok();

        for item in ITEMS {
            let (own, theirs) =
                (builder.path_in(&before, item.name), builder.path_in(&from, item.name));
            let wanted = item.level <= level;
            if wanted && builder.lead_to_one(&own, &theirs) {
                continue;
            } else if is_our_link(builder, &before, item)? {
                builder.unlink(&own)?;
            } else if is_hard_link(builder, &before, item)? {
                builder.remove_own(&own)?;
            } else if wanted {
                make_room(builder, &before, item)?;
            }
        }
        let account = builder.change_account(&name, |account| match &mut account.sharing {
            Some(sharing) => (sharing.level, sharing.from) = (level, from.id.clone()),
            none => *none = Some(Sharing::new(level, from.id.clone())),
        })?;
        builder.create_dir(&account.config_dir.path(builder.state().home()))?;
        link_missing(builder, &account)?;
        // Claude appends to its transcript by path, so the conversation would be cut in two.
        if builder.resolve(&history).ok() != history_was {
            refuse_if_in_use(builder.state(), &account)?;
        }
        if level > ShareLevel::None {
            copy_answers(builder, &account)?;
        }
        describe(builder, &account)?;
        manage::note_pool_change(builder, &before, &account);
        let before_entries = builder.position();
        entries::install(builder, &account)?;
        builder.save_registry_at(before_entries, format!("what {} shares", account.name));
        Ok(())
    })
}

fn choose_source(
    builder: &PlanBuilder,
    account: &Account,
    typed: Option<&str>,
) -> Result<Account, PlanError> {
    let (registry, name) = (builder.registry(), account.name.clone());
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
fn source(builder: &PlanBuilder, account: &Account) -> Option<(Account, ShareLevel)> {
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
fn is_our_link(builder: &PlanBuilder, account: &Account, item: &Item) -> Result<bool, PlanError> {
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
fn is_hard_link(builder: &PlanBuilder, account: &Account, item: &Item) -> Result<bool, PlanError> {
    let Some((from, _)) = source(builder, account) else { return Ok(false) };
    let (own, theirs) = (builder.path_in(account, item.name), builder.path_in(&from, item.name));
    Ok(builder.entry(&own)? == Entry::File
        && builder.lead_to_one(&own, &theirs)
        && builder.resolve(&own)? != builder.resolve(&theirs)?)
}

/// Clears the item's place if nothing of the user's is in it.
fn make_room(builder: &mut PlanBuilder, account: &Account, item: &Item) -> Result<(), PlanError> {
    let own = builder.path_in(account, item.name);
    let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
    if others.any(|it| builder.lead_to_one(&own, &builder.path_in(it, item.name))) {
        return Ok(());
    }
    match (item.name, builder.entry(&own)?) {
        (SETTINGS, Entry::File)
            if is_only_our_entries(&builder.read(&own)?.unwrap_or_default()) =>
        {
            entries::uninstall_settings(builder, &own)?;
        }
        (SKILLS, Entry::Dir)
            if is_only_our_skill(builder, &builder.path_in(account, SKILL_PATH)) =>
        {
            let skill = builder.path_in(account, SKILL_PATH);
            builder.remove_own(&skill)?;
            builder.remove_dir_if_empty(skill.parent().unwrap_or(&own))?;
        }
        _ => {}
    }
    builder.remove_dir_if_empty(&own)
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

fn is_only_our_skill(builder: &PlanBuilder, skill: &Utf8Path) -> bool {
    let is_alone = |dir: &Utf8Path| {
        builder.entry(dir).is_ok_and(|it| it == Entry::Dir)
            && builder.children(dir).is_ok_and(|it| it.len() == 1)
    };
    skill.ancestors().skip(1).take(2).all(is_alone)
        && builder.entry(skill).is_ok_and(|it| it == Entry::File)
        && builder
            .read(skill)
            .ok()
            .flatten()
            .is_some_and(|it| is_our_skill(&switch_profile::internal::text(&it)))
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

/// Says what `account` will share, and records where that is not what was asked for.
pub(crate) fn describe(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some((from, level)) = source(builder, account) else { return Ok(()) };
    let (mut shared, mut own, mut unasked) = (Vec::new(), Vec::new(), Vec::new());
    for item in ITEMS {
        let path = builder.path_in(account, item.name);
        let is_shared = builder.lead_to_one(&path, &builder.path_in(&from, item.name));
        match (item.level <= level, is_shared) {
            (true, true) => shared.push(item.name),
            (true, false) if builder.entry(&path)? != Entry::Missing => own.push(item.name),
            (false, true) => unasked.push(item.name),
            _ => {}
        }
    }
    if let Some(Account { sharing: Some(sharing), .. }) =
        builder.registry_mut().get_mut(&account.id)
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
        [] => builder.note(format!("`{name}` shares nothing with `{source}`")),
        ["ide"] => builder.note(format!("`{name}` shares only `ide` with `{source}`, for editors")),
        _ => builder.note(format!("`{name}` shares with `{source}`: {}", shared.join(", "))),
    }
    if !own.is_empty() {
        builder.note(format!(
            "`{name}` keeps its own {}; to share one, move it away and run `{again}`",
            own.join(", ")
        ));
    }
    if !unasked.is_empty() {
        let is_link =
            |name| matches!(builder.entry(&builder.path_in(&from, name)), Ok(Entry::Link { .. }));
        let links_are_theirs = from.sharing.is_some() && unasked.iter().all(|name| is_link(name));
        let unasked = unasked.join(", ");
        let hint =
            if links_are_theirs { format!("switchctl share {source} {word}") } else { again };
        builder.warn(format!("`{name}` still shares {unasked} with `{source}`; `{hint}` unlinks"));
    }
    if let Some(warning) = uneven_retention(builder, account) {
        builder.warn(warning);
    }
    Ok(())
}
