//! The links through which accounts share.

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Account;
use switch_select::sharing::Shares;

use super::Finding;
use crate::free_name::free_name;
use crate::share::{
    Kind, Readings, all_items_with, can_link, is_left_behind, leads_to_a_link, link_missing, noted,
    shared, twins, with_billed_settings,
};

pub(super) fn check(builder: &mut PlanBuilder, found: &mut Vec<Finding>) {
    let is_there = |it: &&Account| it.config_dir.path(builder.state().home()).is_dir();
    let accounts: Vec<_> = builder.registry().accounts().iter().filter(is_there).cloned().collect();
    let mut readings = Readings::default();
    for account in &accounts {
        let sharing = account.sharing.as_ref();
        let from = sharing.and_then(|it| accounts.iter().find(|from| from.id == it.from));
        if let Err(error) = fix_account(builder, &mut readings, account, from, found) {
            found.push(Finding::of_error(&error));
        }
        if let Some(other) = with_billed_settings(builder, account).filter(|_| account.billed) {
            let (name, other) = (&account.name, &other.name);
            found.push(Finding::problem(
                format!("`{name}` is billed and has one settings.json with `{other}`, which would get its key"),
                "replace the link with a file of that account's own",
            ));
        }
        for kept in twins::conflicts(builder, account) {
            let problem = format!("{kept} has changes that gave way to another account's");
            found.push(Finding::warning(problem, "copy over what you want of them, and delete it"));
        }
    }
}

fn fix_account(
    builder: &mut PlanBuilder,
    readings: &mut Readings,
    account: &Account,
    from: Option<&Account>,
    found: &mut Vec<Finding>,
) -> Result<(), PlanError> {
    let mut fixes = false;
    let may_link = Shares::new(builder.state(), builder.registry()).may_link_more(account);
    for item in &all_items_with(readings, builder, account, from) {
        let own = builder.path_in(account, &item.name);
        let is_shared = account
            .sharing
            .as_ref()
            .is_some_and(|it| item.level <= it.level && !it.own.contains(&*item.name));
        let theirs = from.filter(|_| is_shared).map(|from| builder.path_in(from, &item.name));
        let theirs = theirs.filter(|theirs| can_link(item, &own, theirs));
        let entry = builder.entry(&own)?;
        let is_behind = match from.filter(|_| is_shared && matches!(entry, Entry::Link { .. })) {
            Some(from) => is_left_behind(builder, account, from, item)?,
            None => false,
        };
        // Beyond the core, an account may have its own, and needs none that its source lacks.
        let is_due = |theirs: &Utf8PathBuf| match (item.kind, &entry) {
            (Kind::Core, _) => true,
            (_, Entry::Missing) => may_link && theirs.exists(),
            _ => theirs.exists() && (is_behind || noted(builder, account, &item.name).is_some()),
        };
        let finding = match theirs.filter(|it| can_be_linked_to(builder, it) && is_due(it)) {
            Some(theirs) if is_behind && own.exists() => {
                builder.unlink(&own)?;
                let problem = format!("{own} leads to where {theirs} used to");
                Some(Finding::fixable(problem, "links it again"))
            }
            Some(theirs) => make_room(builder, &own, &theirs)?,
            None => (entry == Entry::Link { target: None }).then(|| {
                Finding::problem(
                    format!("the link {own} leads nowhere"),
                    "put back what it led to, or delete it",
                )
            }),
        };
        fixes |= finding.as_ref().is_some_and(|it| it.fixable);
        found.extend(finding);
    }
    if fixes { link_missing(builder, account) } else { Ok(()) }
}

fn can_be_linked_to(builder: &PlanBuilder, path: &Utf8Path) -> bool {
    match builder.entry(path) {
        Ok(Entry::Missing) => switch_files::is_writable(path),
        Ok(Entry::Link { target: None }) | Err(_) => false,
        Ok(_) => true,
    }
}

/// Says what is wrong with `own` as a link to `theirs`, and clears its place if that loses nothing.
fn make_room(
    builder: &mut PlanBuilder,
    own: &Utf8Path,
    theirs: &Utf8Path,
) -> Result<Option<Finding>, PlanError> {
    let relink = |problem: String| Finding::fixable(problem, format!("links it to {theirs}"));
    let split = format!("{own} has split from {theirs}");
    let is_one = builder.lead_to_one(own, theirs);
    Ok(Some(match builder.entry(own)? {
        Entry::Missing => relink(format!("{own} is not linked")),
        Entry::Link { target: None } => {
            if !is_one {
                builder.unlink(own)?;
            }
            relink(format!("the link {own} leads nowhere"))
        }
        Entry::Link { .. } if is_one && own.is_file() && leads_to_a_link(own) => {
            builder.unlink(own)?;
            relink(format!(
                "{own} leads through another link, which Claude would replace when it saves"
            ))
        }
        _ if is_one => return Ok(None),
        Entry::Link { target: Some(target) } => {
            let hint = "to share it again, delete that link and run `switchctl doctor --fix`";
            Finding::warning(format!("{own} leads to {target}, not to {theirs}"), hint)
        }
        Entry::File if shared::is_twin(builder, own) => return Ok(None),
        Entry::File => {
            let kept = free_name(builder, own, "split", |_| false)?;
            builder.rename(own, &kept)?;
            builder.note(format!("{kept} is the copy that had split off; merge it into {theirs}"));
            Finding::fixable(split, format!("links it again, and keeps this copy as {kept}"))
        }
        Entry::Dir if builder.children(own)?.is_empty() => {
            builder.remove_dir_if_empty(own)?;
            relink(split)
        }
        // Moved aside, the conversations or skills in it would seem to be lost.
        Entry::Dir => Finding::problem(
            split,
            "move what you want to keep into the second, empty the first, and run `switchctl doctor --fix`",
        ),
    }))
}
