//! The links through which accounts share.

use camino::Utf8Path;
use switch_linker::Entry;
use switch_registry::{Account, ShareLevel};

use super::Finding;
use super::state::free_name;
use crate::plan::{Draft, PlanError};
use crate::share::{items, lead_to_one, link_missing, path_in};

pub(super) fn check(draft: &mut Draft, found: &mut Vec<Finding>) {
    let is_there = |it: &&Account| it.config_dir.path(draft.state().home()).is_dir();
    let accounts: Vec<_> = draft.registry().accounts().iter().filter(is_there).cloned().collect();
    for account in &accounts {
        let sharing = account.sharing.as_ref();
        let from = sharing.and_then(|it| accounts.iter().find(|from| from.id == it.from));
        if let Err(error) = mend_account(draft, account, from, found) {
            found.push(Finding::of_error(&error));
        }
    }
}

fn mend_account(
    draft: &mut Draft,
    account: &Account,
    from: Option<&Account>,
    found: &mut Vec<Finding>,
) -> Result<(), PlanError> {
    let mut mends = false;
    for item in items(ShareLevel::All) {
        let own = path_in(draft, account, item.name);
        let is_shared = account
            .sharing
            .as_ref()
            .is_some_and(|it| item.level <= it.level && !it.own.contains(item.name));
        let theirs = from.filter(|_| is_shared).map(|from| path_in(draft, from, item.name));
        let finding = match theirs.filter(|theirs| can_be_linked_to(draft, theirs)) {
            Some(theirs) => make_room(draft, &own, &theirs)?,
            None => (draft.entry(&own)? == Entry::Link { target: None }).then(|| {
                Finding::problem(
                    format!("the link {own} leads nowhere"),
                    "put back what it led to, or delete it",
                )
            }),
        };
        mends |= finding.as_ref().is_some_and(|it| it.fixable);
        found.extend(finding);
    }
    if mends { link_missing(draft, account) } else { Ok(()) }
}

fn can_be_linked_to(draft: &Draft, path: &Utf8Path) -> bool {
    match draft.entry(path) {
        Ok(Entry::Missing) => switch_files::is_writable(path),
        Ok(Entry::Link { target: None }) | Err(_) => false,
        Ok(_) => true,
    }
}

/// Says what is wrong with `own` as a link to `theirs`, and clears its place if that loses nothing.
fn make_room(
    draft: &mut Draft,
    own: &Utf8Path,
    theirs: &Utf8Path,
) -> Result<Option<Finding>, PlanError> {
    let relink = |problem: String| Finding::fixable(problem, format!("links it to {theirs}"));
    let split = format!("{own} has split from {theirs}");
    let is_one = lead_to_one(draft, own, theirs);
    Ok(Some(match draft.entry(own)? {
        Entry::Missing => relink(format!("{own} is not linked")),
        Entry::Link { target: None } => {
            if !is_one {
                draft.unlink(own)?;
            }
            relink(format!("the link {own} leads nowhere"))
        }
        Entry::Link { .. } if is_one && own.is_file() && leads_to_a_link(own) => {
            draft.unlink(own)?;
            relink(format!(
                "{own} leads through another link, which Claude would replace when it saves"
            ))
        }
        _ if is_one => return Ok(None),
        Entry::Link { target: Some(target) } => {
            let mend = "to share it again, delete that link and run `switchctl doctor --fix`";
            Finding::warning(format!("{own} leads to {target}, not to {theirs}"), mend)
        }
        // Between drives a copy is the best link that Windows allows.
        Entry::File
            if cfg!(windows)
                && draft.read(own).is_ok_and(|it| draft.read(theirs).ok() == Some(it)) =>
        {
            return Ok(None);
        }
        Entry::File => {
            let kept = free_name(draft, own, "split", |_| false)?;
            draft.rename(own, &kept)?;
            draft.note(format!("{kept} is the copy that had split off; merge it into {theirs}"));
            Finding::fixable(split, format!("links it again, and keeps this copy as {kept}"))
        }
        Entry::Dir if draft.children(own)?.is_empty() => {
            draft.remove_dir_if_empty(own)?;
            relink(split)
        }
        // Moved aside, the conversations or skills in it would seem to be lost.
        Entry::Dir => Finding::problem(
            split,
            "move what you want to keep into the second, empty the first, and run `switchctl doctor --fix`",
        ),
    }))
}

fn leads_to_a_link(link: &Utf8Path) -> bool {
    let target = link.read_link_utf8().ok().zip(link.parent());
    target.is_some_and(|(target, dir)| dir.join(target).is_symlink())
}
