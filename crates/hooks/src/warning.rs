//! The warning near a limit.

use jiff::Timestamp;
use switch_protocol::LauncherRecord;
use switch_registry::{Account, Registry, StateDir};
use switch_types::Env;
use switch_types::text::span;
use switch_usage::{
    Crowd, LimitKind, Resend, Situation, Verdict, claim_warning, decide, most_room_beside,
};

/// The warning that `account` has earned since the last one, if any. Asking counts as giving it.
pub fn due(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    account: &Account,
    conversation: &str,
    now: Timestamp,
) -> Option<String> {
    if registry.accounts().len() < 2 {
        return None;
    }
    let (limit, window) = claim_warning(state, &account.id, conversation, now)?;
    let (model, which) = match &limit {
        LimitKind::FiveHour => (None, String::new()),
        LimitKind::SevenDay => (None, " (weekly limit)".to_owned()),
        LimitKind::Model(name) => (Some(name.as_str()), format!(" ({name} limit)")),
        LimitKind::Other(key) => (None, format!(" ({})", key.replace('_', " "))),
    };
    let launcher = LauncherRecord::of_launcher(state, env).filter(|it| it.account == account.id);
    let model = model.or_else(|| launcher.as_ref()?.report.model.as_deref());
    let launcher = launcher.as_ref().filter(|it| it.is_managed());
    if let Some(plan) = launcher.and_then(|it| what_will_happen(state, registry, it, now)) {
        return Some(format!("{} at {}: {plan}{which}", account.name, window.percent));
    }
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

/// What the usage manager of `launcher` is going to do, as things stand.
fn what_will_happen(
    state: &StateDir,
    registry: &Registry,
    launcher: &LauncherRecord,
    now: Timestamp,
) -> Option<String> {
    let mut situation = Situation::load(state, registry, &launcher.account, now)?;
    situation.model.clone_from(&launcher.report.model);
    situation.resend = launcher.report.tokens_to_resend.map(|it| Resend::new(it, false));
    situation.refreshed = true;
    Crowd::look(state, LauncherRecord::accounts(state), now).count(&mut situation, launcher.pid);
    let auto = state.config().auto;
    let moves_to = |situation: &Situation| match decide(situation, &auto, now).verdict {
        Verdict::Move { to, .. } => registry.get(&to).map(|account| &account.name),
        _ => None,
    };
    if let Some(to) = moves_to(&situation).filter(|_| !launcher.status.stays_until_limit) {
        return Some(format!("moving to {to} after this turn"));
    }
    // With its own account barred, the rule says where it goes once it cannot stay.
    situation.at_limit = true;
    situation.barred.push(launcher.account.clone());
    Some(match moves_to(&situation) {
        Some(to) => format!("moving to {to} by the time it runs out"),
        None => "no other account has room, so at the limit it waits for a reset".to_owned(),
    })
}
