//! A note of those of an account's links that could not be told from the user's own later: the
//! ones to an item that its source keeps elsewhere, as in a dotfiles repo, or that may go away.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Account;

use super::items::{Item, Kind};

const FILE: &str = "switchctl-links.json";

/// Where each noted link led when we made it.
type Record = BTreeMap<String, Utf8PathBuf>;

fn read(builder: &PlanBuilder, account: &Account) -> Record {
    let bytes = builder.read(&builder.path_in(account, FILE)).ok().flatten();
    bytes.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default()
}

/// Where the link `name` of `account` led when we made it, if that was noted.
pub(crate) fn noted(builder: &PlanBuilder, account: &Account, name: &str) -> Option<Utf8PathBuf> {
    read(builder, account).remove(name)
}

/// Notes the `target` of the link `name`, or with none forgets the link.
pub(super) fn note(
    builder: &mut PlanBuilder,
    account: &Account,
    name: &str,
    target: Option<&Utf8Path>,
) -> Result<(), PlanError> {
    let (mut record, path) = (read(builder, account), builder.path_in(account, FILE));
    let old = match target {
        Some(target) => record.insert(name.to_owned(), target.to_owned()),
        None => record.remove(name),
    };
    if old.as_deref() == target {
        Ok(())
    } else if record.is_empty() {
        builder.remove_own(&path)
    } else {
        builder.write_own(&path, serde_json::to_vec(&record).map_err(std::io::Error::from)?)
    }
}

/// Whether the item is a link of ours to where that of `from` no longer is.
pub(crate) fn is_left_behind(
    builder: &PlanBuilder,
    account: &Account,
    from: &Account,
    item: &Item,
) -> Result<bool, PlanError> {
    let (own, theirs) = (builder.path_in(account, &item.name), builder.path_in(from, &item.name));
    let is_gone = builder.entry(&own)? == Entry::Link { target: None };
    let is_one = builder.lead_to_one(&own, &theirs);
    Ok(match (item.kind, noted(builder, account, &item.name)) {
        // Claude's own items are created again in the source, under the link that is there.
        (Kind::Core | Kind::Optional, _) if is_one || is_gone => !is_one,
        _ if is_one => is_gone,
        (_, Some(noted)) => builder.resolve(&own).is_ok_and(|target| target == noted),
        // Version 0.1.0 kept no note. A link that is older than the source's was made for what
        // that used to lead to.
        (Kind::Core, None) => {
            let made = |link: &Utf8Path| {
                link.symlink_metadata().ok().filter(|it| it.is_symlink())?.modified().ok()
            };
            let sharing = account.sharing.as_ref().filter(|it| it.basis.is_none());
            sharing.is_some_and(|it| !it.own.contains(&*item.name))
                && made(&own).zip(made(&theirs)).is_some_and(|(own, theirs)| own < theirs)
        }
        (_, None) => false,
    })
}
