//! The warning near a limit.

use jiff::Timestamp;
use switch_registry::{Account, Registry, StateDir};
use switch_types::text::span;
use switch_usage::{LimitKind, claim_warning, most_room_beside};

/// The warning that `account` has earned since the last one, if any. Asking counts as giving it.
pub fn due(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
    now: Timestamp,
) -> Option<String> {
    if registry.accounts().len() < 2 {
        return None;
    }
    let (limit, window) = claim_warning(state, &account.id, now)?;
    let (model, which) = match &limit {
        LimitKind::FiveHour => (None, String::new()),
        LimitKind::SevenDay => (None, " (weekly limit)".to_owned()),
        LimitKind::Model(name) => (Some(name.as_str()), format!(" ({name} limit)")),
    };
    let best = most_room_beside(state, registry, account, model, now)
        .filter(|room| room.used < Some(window.percent));
    let advice = match (best, window.left(now)) {
        (Some(room), _) => format!("run /switch {}", room.account.name),
        (None, Some(left)) => {
            format!("no other account has more room; resets in {}", span(left, 2))
        }
        (None, None) => "no other account has more room".to_owned(),
    };
    Some(format!("{} at {}: {advice}{which}", account.name, window.percent))
}
