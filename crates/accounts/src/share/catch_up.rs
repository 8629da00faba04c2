//! Giving an account what its source has gained or moved since the links were made.

use switch_claude::config_dir::AGENT_MEMORY;
use switch_linker::Entry;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel, StateDir};
use switch_select::sharing::Shares;

use super::items::{ITEMS, Item, Kind, Readings, all_items};
use super::links::{
    is_hard_link, is_our_link, leads_to_a_link, link, make_room, note_link, source, unlink,
};
use super::record::{self, is_left_behind};
use super::{answers, shared, twins};

/// The plan that brings the links and copies of the account `name` up to date with its source.
/// Across pools it adds nothing that the user has not agreed to.
pub fn catch_up(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |builder| {
        let account = builder.registry().named(&name)?.clone();
        let Some((from, level)) = source(builder, &account) else { return Ok(()) };
        if ![&account, &from].iter().all(|it| builder.path_in(it, "").is_dir()) {
            return Ok(());
        }
        let shares = Shares::new(builder.state(), builder.registry());
        let (may_link, is_apart) =
            (shares.may_link_more(&account), shares.keeps_memory_apart(&account));
        for item in all_items(builder, &account, Some(&from)).iter().filter(|it| it.level <= level)
        {
            if is_apart && item.name == AGENT_MEMORY && is_our_link(builder, &account, item)? {
                unlink(builder, &account, item)?;
            } else if may_link {
                follow(builder, &account, &from, item)?;
            }
        }
        if may_link {
            answers::follow(builder, &account)?;
        }
        builder.save_registry(format!("what {name} shares"));
        Ok(())
    })
}

fn follow(
    builder: &mut PlanBuilder,
    account: &Account,
    from: &Account,
    item: &Item,
) -> Result<(), PlanError> {
    let (own, theirs) = (builder.path_in(account, &item.name), builder.path_in(from, &item.name));
    let is_kept = account.sharing.as_ref().is_some_and(|it| it.own.contains(&*item.name));
    // What an imported account does not link is its user's choice, even if it has none itself.
    if is_kept && account.sharing_basis().is_none() {
        return Ok(());
    }
    let is_one = builder.lead_to_one(&own, &theirs);
    if is_hard_link(builder, account, item)? {
        twins::adopt(builder, &own)?;
    }
    let was_ours = record::noted(builder, account, &item.name).is_some();
    match builder.entry(&own)? {
        // Claude follows only one link when it saves a file.
        Entry::Link { .. } if is_one && own.is_file() && leads_to_a_link(&own) => {
            builder.unlink(&own)?;
        }
        Entry::Link { .. } if is_one && theirs.exists() => note_link(builder, account, from, item)?,
        Entry::Link { .. } if !is_kept && is_left_behind(builder, account, from, item)? => {
            builder.unlink(&own)?;
        }
        Entry::Dir if !is_one && item.kind != Kind::Core => make_room(builder, account, item)?,
        _ => {}
    }
    let was_missing = builder.entry(&own)? == Entry::Missing;
    link(builder, account, from, item)?;
    let (name, is_shared) = (&account.name, shared::is_shared(builder, &own, &theirs));
    if builder.entry(&own)? == Entry::Missing {
        return record::note(builder, account, &item.name, None);
    }
    if was_missing && item.kind == Kind::Referred {
        builder.note(format!("`{name}` now shares {} with `{}`", item.name, from.name));
    }
    // One that we linked and that has split off is for `doctor` to put right.
    let has_its_own =
        !is_shared && !was_ours && matches!(item.kind, Kind::Optional | Kind::Referred);
    if has_its_own && !is_kept {
        builder.note(format!(
            "`{name}` keeps its own {}; to share that of `{}`, move {own} away",
            item.name, from.name
        ));
    }
    builder.change_account(name.as_str(), |account| {
        for sharing in account.sharing.iter_mut() {
            if is_shared {
                sharing.own.remove(&*item.name);
            } else if has_its_own {
                sharing.own.insert(item.name.to_string());
            }
        }
    })?;
    Ok(())
}

/// Records that the account `name` has been looked at, so that no start does so again until
/// something changes.
pub fn stamp(state: &StateDir, name: &str) -> Result<(), PlanError> {
    let mut builder = PlanBuilder::new(state, true)?;
    *builder.registry_mut() = state.readable_registry();
    let account = builder.registry().named(name)?;
    let Some((from, level)) = source(&builder, account) else { return Ok(()) };
    let found =
        (level > ShareLevel::None).then(|| Readings::default().of(&builder, account, &from));
    let mut found = found.unwrap_or_default();
    let items = ITEMS.iter().filter(|it| it.level <= level);
    found.names.extend(items.map(|it| it.name.to_lowercase()));
    let names = found.names.iter().map(String::as_str);
    let stamp = Shares::new(state, builder.registry()).stamp(account, names, &found.read);

    Ok(switch_files::write_cache(&state.stamp(&account.id), stamp.as_bytes())?)
}
