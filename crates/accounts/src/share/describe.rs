//! Telling the user what an account shares.

use switch_claude::settings::RETENTION;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, Basis, ShareLevel};

use super::items::{HISTORY, Kind, SETTINGS, all_items, keep_settings_apart};
use super::links::source;
use super::shared;

/// Says what `account` will share, and records where that is not what was asked for.
pub(crate) fn describe(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some((from, level)) = source(builder, account) else { return Ok(()) };
    let (mut shared, mut own, mut unasked) = (Vec::new(), Vec::new(), Vec::new());
    let mut items = all_items(builder, account, Some(&from));
    items.sort_by_key(|it| matches!(it.kind, Kind::Referred | Kind::Linked));
    for item in &items {
        let path = builder.path_in(account, &item.name);
        let is_shared = shared::is_shared(builder, &path, &builder.path_in(&from, &item.name));
        match (item.level <= level, is_shared) {
            (true, true) => shared.push(&*item.name),
            (true, false) if item.kind == Kind::Linked => {}
            (true, false) if builder.entry(&path)? != Entry::Missing => own.push(&*item.name),
            (false, true) => unasked.push(&*item.name),
            _ => {}
        }
    }
    let is_apart = level > ShareLevel::None && keep_settings_apart(account, &from);
    if let Some(Account { sharing: Some(sharing), .. }) =
        builder.registry_mut().get_mut(&account.id)
    {
        sharing.own = own.iter().map(ToString::to_string).collect();
        sharing.own.extend(is_apart.then(|| SETTINGS.to_owned()));
    }
    let (name, source) = (&account.name, &from.name);
    let word = match level {
        ShareLevel::All => "all",
        ShareLevel::Config => "config",
        _ => "none",
    };
    let again = format!("switchctl share {name} {word}");
    match shared[..] {
        _ if account.sharing.as_ref().is_some_and(|it| it.display) => {
            let why = match account.sharing_basis() {
                Some(Basis::Provisional) => "until its login shows which pool it is in",
                _ if account.billed && account.chosen_pool.is_none() => {
                    "since a billed account is in a pool of its own"
                }
                _ => "since there is no account to share with inside its pool",
            };
            builder.note(format!(
                "`{name}` gets only copies of the statusline, theme, key bindings, deny rules and \
                 {RETENTION} of `{source}`, {why}"
            ));
        }
        [] => builder.note(format!("`{name}` shares nothing with `{source}`")),
        ["ide"] => builder.note(format!("`{name}` shares only `ide` with `{source}`, for editors")),
        _ if account.sharing_basis() == Some(Basis::Provisional) => builder.note(format!(
            "`{name}` shares with `{source}` only if it signs in to the same pool, and then: {}",
            shared.join(", ")
        )),
        _ => builder.note(format!("`{name}` shares with `{source}`: {}", shared.join(", "))),
    }
    if is_apart {
        builder.note(format!(
            "`{name}` and `{source}` keep a {SETTINGS} each, since a billed account's may hold its key"
        ));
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
    if own.contains(&HISTORY) {
        builder.note(format!("`switchctl share {name} all --merge` joins the two histories"));
    }
    Ok(())
}
