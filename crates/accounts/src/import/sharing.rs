//! What imported accounts already share, through links that another tool or their user made.

use switch_linker::Entry;
use switch_plan::PlanBuilder;
use switch_registry::{Account, ShareLevel, Sharing};

use crate::share::items;

/// Records the sharing of each account after the first `known`. No link is made or changed.
pub(crate) fn record(builder: &mut PlanBuilder, known: usize) {
    for account in builder.registry().accounts().iter().skip(known).cloned().collect::<Vec<_>>() {
        let sharing =
            builder.registry().accounts().iter().find_map(|it| between(builder, &account, it));
        if let Some(account) = builder.registry_mut().get_mut(&account.id) {
            account.sharing = account.sharing.take().or(sharing);
        }
    }
}

fn between(builder: &PlanBuilder, account: &Account, from: &Account) -> Option<Sharing> {
    let is_link = |it: &Account, name| {
        matches!(builder.entry(&builder.path_in(it, name)), Ok(Entry::Link { .. }))
    };
    let is_one =
        |name| builder.lead_to_one(&builder.path_in(account, name), &builder.path_in(from, name));
    // Two links into one dotfiles repo make neither account the other's source.
    let linked = items(ShareLevel::All)
        .filter(|it| is_link(account, &it.name) && !is_link(from, &it.name) && is_one(&it.name));
    let level = linked.map(|item| item.level).max()?;
    // Sharing only `ide` would put the account in a pool of its own, which nobody asked for.
    let in_a_circle = from.sharing.as_ref().is_some_and(|it| it.from == account.id);
    if level == ShareLevel::None || in_a_circle {
        return None;
    }
    let mut sharing = Sharing::new(level, from.id.clone());
    sharing.own =
        items(level).filter(|it| !is_one(&it.name)).map(|it| it.name.to_string()).collect();
    Some(sharing)
}
