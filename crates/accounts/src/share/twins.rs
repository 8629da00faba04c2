//! Keeping a shared file the same where it is a [twin](switch_linker::twin) and no symlink.

use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::{Entry, twin};
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, StateDir};
use switch_select::sharing::Shares;

use super::links::source;
use super::merge::append_lines;
use super::shared::is_twin;
use super::three_way::{Side, join};
use crate::free_name::free_name;

/// What follows the name of a version that gave way to another.
const CONFLICT: &str = "conflict";

/// The plan that gives each twin of the account `name` and its target the changes of the other.
pub fn even_twins(state: &StateDir, name: &str) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |builder| {
        let account = builder.registry().named(&name)?.clone();
        even_all(builder, &account)
    })
}

pub(crate) fn even_all(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some(from) = partner(builder, account) else { return Ok(()) };
    for name in twin::names(&builder.path_in(account, "")) {
        even(builder, &builder.path_in(account, &name), &builder.path_in(&from, &name))?;
    }
    Ok(())
}

/// The source of `account`, if changes may pass between the two.
fn partner(builder: &PlanBuilder, account: &Account) -> Option<Account> {
    let is_apart = Shares::new(builder.state(), builder.registry()).crossing(account).is_some();
    let (from, _) = source(builder, account)?;
    (!is_apart && builder.path_in(&from, "").is_dir()).then_some(from)
}

/// Makes a twin of a hard link that has no record.
pub(super) fn adopt(builder: &mut PlanBuilder, own: &Utf8Path) -> Result<(), PlanError> {
    if twin::is_log(own) {
        return builder.write_own(&twin::record(own), "");
    }
    let common = builder.read(own)?.unwrap_or_default();
    builder.write_own(&twin::record(own), common.clone())?;
    builder.remove_after("unlink", own, "", || Ok(()))?;
    builder.write_own(own, common)
}

pub(super) fn forget(builder: &mut PlanBuilder, own: &Utf8Path) -> Result<(), PlanError> {
    let record = twin::record(own);
    builder.remove_own(&record)?;
    record.parent().map_or(Ok(()), |dir| builder.remove_dir_if_empty(dir))
}

/// Keeps a twin that is missing shared. It has nothing in common with whatever takes its place.
fn await_return(builder: &mut PlanBuilder, own: &Utf8Path) -> Result<(), PlanError> {
    builder.write_own(&twin::record(own), "")
}

/// Makes a twin that is missing again, if its target is there.
fn put_back(builder: &mut PlanBuilder, own: &Utf8Path, theirs: &Utf8Path) -> Result<(), PlanError> {
    if !theirs.exists() {
        return await_return(builder, own);
    } else if twin::is_log(own) {
        return builder.link(own, theirs);
    }
    let common = builder.read(theirs)?.unwrap_or_default();
    builder.write_own(own, common.clone())?;
    builder.write_own(&twin::record(own), common)
}

fn even(builder: &mut PlanBuilder, own: &Utf8Path, theirs: &Utf8Path) -> Result<(), PlanError> {
    if builder.entry(own)? == Entry::Missing {
        return put_back(builder, own, theirs);
    } else if !is_twin(builder, own) {
        return forget(builder, own);
    } else if !twin::has_changed(own, theirs) {
        return Ok(());
    } else if builder.lead_to_one(own, theirs) {
        return adopt(builder, own);
    } else if twin::is_log(own) {
        return even_log(builder, own, theirs);
    }
    let common = builder.read(&twin::record(own))?.unwrap_or_default();
    let ours = builder.read(own)?.unwrap_or_default();
    // This may be a backup that is wanted, or a copy that was only set aside for a while.
    if ours != common && !common.is_empty() && modified(own) < modified(&twin::record(own)) {
        let kept = free_name(builder, theirs, CONFLICT, |_| false)?;
        builder.write_own(&kept, common.clone())?;
        builder
            .warn(format!("{own} was replaced by an older file; the newer one is kept as {kept}"));
    }
    let joined = match builder.read(theirs)? {
        Some(other) => join_files(builder, &common, [(own, &ours), (theirs, &other)])?,
        None if ours == common => {
            return builder.remove(own).and_then(|()| await_return(builder, own));
        }
        None => ours,
    };
    // Each of the two has only lost what the other's user took out, or what has been kept beside it.
    for path in [theirs, own, &twin::record(own)] {
        builder.write_own(path, joined.clone())?;
    }
    Ok(())
}

fn modified(path: &Utf8Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// Joins a twin and its target, and keeps beside the target a version that has to give way.
fn join_files(
    builder: &mut PlanBuilder,
    common: &[u8],
    mut versions: [(&Utf8Path, &[u8]); 2],
) -> Result<Vec<u8>, PlanError> {
    let [(own, _), (theirs, _)] = versions;
    versions.sort_by_key(|(path, _)| modified(path));
    let [(_, older), (_, newer)] = versions;
    let joined = join(common, older, newer);
    if let Some(loser) = joined.loser {
        let kept = free_name(builder, theirs, CONFLICT, |_| false)?;
        builder.write_own(&kept, if loser == Side::Older { older } else { newer })?;
        builder.warn(format!(
            "{own} and {theirs} were both changed; the version that gave way is kept as {kept}"
        ));
    }
    Ok(joined.bytes)
}

/// Moves the twin's own lines to the target, which a running Claude may be appending to.
fn even_log(builder: &mut PlanBuilder, own: &Utf8Path, theirs: &Utf8Path) -> Result<(), PlanError> {
    if builder.entry(theirs)? == Entry::Missing {
        builder.write_own(theirs, "")?;
    }
    let (from, to) = (own.to_owned(), theirs.to_owned());
    builder.remove_after("append", own, format!("to {to}"), move || append_lines(&from, &to))?;
    builder.link(own, theirs)
}

/// Gives the source of `account` the last changes in the twin `name`, and removes the twin. One
/// whose changes cannot be passed on is kept under another name.
pub(super) fn remove(
    builder: &mut PlanBuilder,
    account: &Account,
    name: &str,
) -> Result<(), PlanError> {
    let own = builder.path_in(account, name);
    let theirs = source(builder, account).map(|(from, _)| builder.path_in(&from, name));
    let is_one = theirs.as_ref().is_some_and(|theirs| builder.lead_to_one(&own, theirs));
    match theirs.filter(|_| partner(builder, account).is_some()) {
        Some(theirs) => even(builder, &own, &theirs)?,
        None if is_one || builder.read(&own)? == builder.read(&twin::record(&own))? => {}
        None => {
            let kept = free_name(builder, &own, CONFLICT, |_| false)?;
            builder.rename(&own, &kept)?;
            builder.note(format!("{own} had changes of its own, and is kept as {kept}"));
        }
    }
    if builder.entry(&own)? == Entry::File {
        builder.remove_after("unlink", &own, "", || Ok(()))?;
    }
    builder.unlink(&own)?;
    forget(builder, &own)
}

/// Passes on the last changes of an account that is being removed. Its twins become plain files.
pub(crate) fn release(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let from = partner(builder, account);
    for name in twin::names(&builder.path_in(account, "")) {
        let own = builder.path_in(account, &name);
        if let Some(from) = &from {
            even(builder, &own, &builder.path_in(from, &name))?;
        }
        forget(builder, &own)?;
    }
    Ok(())
}

/// The versions in the dir of `account` that gave way to another.
pub(crate) fn conflicts(builder: &PlanBuilder, account: &Account) -> Vec<Utf8PathBuf> {
    let mut files = builder.children(&builder.path_in(account, "")).unwrap_or_default();
    files.retain(|it| it.extension().is_some_and(|it| it.split('-').next() == Some(CONFLICT)));
    files
}
