//! What is left when no subscription has room: the fallback model, and then a billed account. Each is
//! given up again as soon as something better has room.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_registry::config::Auto;
use switch_registry::{Account, Amount, Role};

use super::targets::{Target, Targets, what_it_bills};
use super::{Decision, Figures, RuleInput, Urgency, Verdict};
use crate::Situation;
use crate::room::is_same_login;

/// A change of the conversation's model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelChange {
    /// The model to go on with.
    pub to: String,
    /// The user's own model, if `to` is the fallback for it.
    pub users: Option<String>,
}

/// The `usual` decision, unless a last resort is to be taken or given up.
pub(super) fn revise(
    usual: Decision,
    situation: &Situation,
    auto: &Auto,
    now: Timestamp,
) -> Decision {
    let here = &situation.current.account;
    let is_paying = is_paying_unasked(situation);
    let is_paused = matches!(usual.verdict, Verdict::Pause { .. });
    if !(is_paying || is_paused || situation.users_model.is_some()) {
        return usual;
    }
    let room_for = |model: Option<&String>| subscription_with_room(situation, model, auto, now);
    let go = |to: &Account, model, why| moving(usual.clone(), situation, to, model, why);

    if let Some(users) = &situation.users_model
        && let Some(to) = room_for(Some(users))
    {
        let change = ModelChange { to: users.clone(), users: None };
        return go(&to, Some(change), format!("{users} has room again"));
    }
    if !(is_paying || is_paused) {
        return usual;
    }
    let own = room_for(situation.model.as_ref());
    if let Some(to) = own.as_ref().filter(|_| is_paying) {
        return go(to, None, format!("{} has room again, so billing ends", to.name));
    }
    if let (None, None, Some(model)) = (&own, &situation.users_model, &situation.model)
        && let Some(fallback) = &auto.fallback_model
        && let Some(to) = room_for(Some(fallback))
    {
        let change = ModelChange { to: fallback.clone(), users: Some(model.clone()) };
        let why = format!("{model} is spent in the whole pool, so {fallback} stands in for it");
        return go(&to, Some(change), why);
    }

    let targets = Targets::of(situation, auto, now);
    // A wait that has been preferred to a subscription is not ended by paying.
    if let (Verdict::Pause { until }, [], [target, ..]) =
        (&usual.verdict, &targets.ranked[..], &targets.billed[..])
        && is_every_subscription_spent(situation, now)
        && until.is_none_or(|at| now.duration_until(at).unsigned_abs() > auto.near_reset_seconds)
    {
        let to = &target.candidate.account;
        let why = format!("every subscription is spent, so {} is now BILLED{}", to.name, up_to(to));
        return go(to, None, why);
    }
    let lacks_cap = here.auto.cap.is_none().then_some("has no cap");
    let is_needless = || {
        (!is_every_subscription_spent(situation, now)).then_some("not every subscription is spent")
    };
    if is_paying && let Some(why) = situation.billing_is_barred.or(lacks_cap).or_else(is_needless) {
        let until = targets.spent.iter().filter_map(|(_, at)| *at).min();
        let reason = format!("wait for a subscription: {} is billed, and {why}", here.name);
        return Decision { verdict: Verdict::Pause { until }, reason, ..usual };
    }
    usual
}

/// Whether no subscription has room for the conversation's own model. One that is only signed out,
/// unknown or unfit in some other way is no reason to pay.
fn is_every_subscription_spent(situation: &Situation, now: Timestamp) -> bool {
    let situation = &Situation { at_limit: false, ..situation.clone() };
    let here = &situation.current.account;
    let may_be_chosen = |it: &Account| {
        it.pool() == here.pool() && it.auto.role != Role::Never && !is_same_login(it, here)
    };
    let others = situation.others.iter().filter(|it| may_be_chosen(&it.account));
    let mut subscriptions = others.chain([&situation.current]).filter(|it| !it.account.billed);
    subscriptions.all(|it| Figures::of(it, situation, now).spent().is_some())
}

/// Whether the conversation is on a billed account that the user did not choose for it: the rule
/// did, or its pool has subscriptions.
fn is_paying_unasked(situation: &Situation) -> bool {
    let here = &situation.current.account;
    let is_subscription = |it: &Account| !it.billed && it.pool() == here.pool();
    here.billed
        && !situation.chosen_over_threshold
        && (situation.was_moved_to_billed
            || situation.others.iter().any(|other| is_subscription(&other.account)))
}

/// The subscription on which the conversation could go on with `model`, its own first.
fn subscription_with_room(
    situation: &Situation,
    model: Option<&String>,
    auto: &Auto,
    now: Timestamp,
) -> Option<Account> {
    let situation = &Situation { model: model.cloned(), at_limit: false, ..situation.clone() };
    let current = &situation.current;
    let input = RuleInput { situation, auto, now, here: Figures::of(current, situation, now) };
    let can_stay = !current.account.billed
        && !input.is_barred()
        && input.here.spent().is_none()
        && what_it_bills(current, situation, auto, now).is_none();
    if can_stay {
        return Some(current.account.clone());
    }
    // Nothing is asked for here, so figures that are missing stay so.
    let situation = &Situation { refreshed: true, ..situation.clone() };
    Targets::of(situation, auto, now).ranked.first().map(|it| it.candidate.account.clone())
}

fn moving(
    mut decision: Decision,
    situation: &Situation,
    to: &Account,
    model: Option<ModelChange>,
    why: String,
) -> Decision {
    let urgency = if situation.at_limit { Urgency::Limit } else { Urgency::ExtraUsage };
    let action = if to.id == situation.current.account.id { "go on on" } else { "move to" };
    decision.losers.retain(|(name, _)| *name != to.name);
    Decision {
        verdict: Verdict::Move { to: to.id.clone(), urgency },
        reason: format!("{action} {}: {why}", to.name),
        standing: why,
        cost: None,
        hand_off_first: false,
        model,
        ..decision
    }
}

fn up_to(account: &Account) -> String {
    match account.auto.cap {
        Some(cap @ Amount::Dollars(_)) => format!(", up to {cap} a day"),
        Some(cap) => format!(", up to {cap} of its week"),
        None => String::new(),
    }
}

/// What the conversation would try, in turn.
pub(super) fn order(targets: &Targets<'_>, auto: &Auto) -> Vec<String> {
    let line = |target: &Target<'_>| {
        let account = &target.candidate.account;
        let kind = match target {
            _ if account.billed => ", which is billed",
            _ if target.is_reserve() => ", a reserve",
            _ => "",
        };
        format!("{}{kind}{}", account.name, up_to(account))
    };
    let fallback = auto.fallback_model.iter();
    let fallback =
        fallback.map(|it| format!("the model {it}, if only a model's own limit is spent"));
    let mut order = Vec::from_iter(targets.ranked.iter().map(line).chain(fallback));
    order.extend(targets.billed.iter().map(line));
    order.push("a pause until the first reset".to_owned());
    order
}
