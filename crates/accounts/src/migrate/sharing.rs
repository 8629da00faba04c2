//! What imported accounts already share, through links that another tool or their user made.

use switch_linker::Entry;
use switch_registry::{Account, ShareLevel, Sharing};

use crate::plan::Draft;
use crate::share::{items, lead_to_one, path_in};

/// Records the sharing of each account after the first `known`. No link is made or changed.
pub(super) fn record(draft: &mut Draft, known: usize) {
    for account in draft.registry().accounts().iter().skip(known).cloned().collect::<Vec<_>>() {
        let sharing =
            draft.registry().accounts().iter().find_map(|it| between(draft, &account, it));
        if let Some(account) = draft.registry_mut().get_mut(&account.id) {
            account.sharing = account.sharing.take().or(sharing);
        }
    }
}

fn between(draft: &Draft, account: &Account, from: &Account) -> Option<Sharing> {
    let is_link = |it: &Account, name| {
        matches!(draft.entry(&path_in(draft, it, name)), Ok(Entry::Link { .. }))
    };
    let is_one =
        |name| lead_to_one(draft, &path_in(draft, account, name), &path_in(draft, from, name));
    // Two links into one dotfiles repo make neither account the other's source.
    let linked = items(ShareLevel::All)
        .filter(|it| is_link(account, it.name) && !is_link(from, it.name) && is_one(it.name));
    let level = linked.map(|item| item.level).max()?;
    // Sharing only `ide` would put the account in a pool of its own, which nobody asked for.
    let in_a_circle = from.sharing.as_ref().is_some_and(|it| it.from == account.id);
    if level == ShareLevel::None || in_a_circle {
        return None;
    }
    let mut sharing = Sharing::new(level, from.id.clone());
    sharing.own = items(level).filter(|it| !is_one(it.name)).map(|it| it.name.to_owned()).collect();
    Some(sharing)
}
