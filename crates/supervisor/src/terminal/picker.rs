//! What the picker says, which the mod draws inside Claude.

mod lines;

use jiff::Timestamp;
use switch_claude::claude_mod::Row;
use switch_machine::target::{Facts, Need, Party, need_of_pick};
use switch_protocol::words;
use switch_registry::Account;
use switch_select::choose;
use switch_types::AccountId;
use switch_usage::{Usage, most_room_beside};

use self::lines::Entry;
use crate::context::LaunchContext;
use crate::jobs::evaluate;
use crate::target;

/// A row for each account, pool by pool and with the conversation's own pool first. The picker
/// opens on the account with the most room in that pool.
pub(super) fn rows(context: &LaunchContext, from: &Account, model: Option<&str>) -> Vec<Row> {
    let (state, now) = (&context.state, Timestamp::now());
    let registry = context.registry();
    let from = registry.get(&from.id).unwrap_or(from);
    let best = most_room_beside(state, &registry, from, model, now);
    let first_choice = best.map_or(&from.id, |room| &room.account.id);

    let mut accounts = Vec::from_iter(registry.accounts());
    accounts.sort_by_cached_key(|it| (it.pool() != from.pool(), it.pool().to_string()));
    let entry = |account: &&Account| {
        let standing = account.standing(state.identity(&account.id).as_ref(), now);
        let usage = Usage::load(state, &account.id);
        Entry::new(account, account.id == from.id, standing, &usage, model, now)
    };
    let entries = Vec::from_iter(accounts.iter().map(entry));
    let row = |(account, entry): (&&Account, &Entry)| Row {
        name: account.name.to_string(),
        group: format!("pool {}", account.pool()),
        forms: entry.forms(&entries),
        description: format!("{}  {}", entry.summary(), account.pool()),
        is_first_choice: account.id == *first_choice,
    };
    accounts.iter().zip(&entries).map(row).collect()
}

/// What the user has to say yes to, having picked the account `name`. This may ask Claude.
pub(super) fn question(
    context: &LaunchContext,
    from: &AccountId,
    name: &str,
    model: Option<&str>,
) -> Option<String> {
    let registry = context.registry();
    let (from, to) = (registry.get(from)?, registry.named(name).ok()?);
    let standings = [from, to].map(|account| target::standing(context, account));
    // Asking Claude may have put an account in its organisation's pool.
    let registry = context.registry();
    let binding = context.cwd.as_deref().and_then(|cwd| choose::binding(&registry, cwd));
    let facts = Facts {
        from: Party { account: registry.get(&from.id)?, standing: standings[0] },
        to: Party { account: registry.get(&to.id)?, standing: standings[1] },
        bound: binding.and_then(|binding| registry.get(&binding.account)),
        target_is_spent: evaluate::is_spent(&context.state, &to.id, model),
    };
    match need_of_pick(facts) {
        Need::Yes(question) => Some(words::question(&question)),
        Need::Nothing | Need::SignIn => None,
    }
}
