//! Caps, the fallback model and billed accounts.

use super::*;

fn capped(mut candidate: Candidate, cap: &str) -> Candidate {
    candidate.account.auto.cap = Some(cap.parse().unwrap());
    candidate
}

fn billed(dollars: f64) -> Candidate {
    let mut api = unknown("api");
    api.account.billed = true;
    api.account.chosen_pool = Some("individual".into());
    api.usage = api.usage.with_dollars(dollars, NOW);
    api
}

fn with_fallback() -> Auto {
    let mut auto = Auto::default();
    auto.fallback_model = Some("opus".into());
    auto
}

/// On Max, with its limit for Fable this far used.
fn max(name: &str, fable_used: u8) -> Candidate {
    let mut candidate = account(name, 10, 10).with(fable(), fable_used, 600);
    candidate.account.owner.as_mut().unwrap().plan = Some("max".into());
    candidate
}

/// The account and the model that the conversation moves to, if it moves.
fn step(situation: &Situation, auto: &Auto) -> Option<(String, Option<String>)> {
    let decision = decide(situation, auto, NOW);
    let Verdict::Move { to, .. } = decision.verdict else { return None };
    let mut all = situation.others.iter().chain([&situation.current]);
    let name = all.find(|it| it.account.id == to).unwrap().account.name.to_string();
    Some((name, decision.model.map(|change| change.to)))
}

fn goes_to(situation: &Situation) -> Option<String> {
    step(situation, &Auto::default()).map(|(name, _)| name)
}

#[test]
fn a_cap_closes_an_account_even_when_extra_usage_is_allowed_or_all_else_is_spent() {
    let mut auto = Auto::default();
    auto.allow_extra_usage = true;
    let at_cap = on(capped(account("a", 10, 60), "60%"), []);
    assert_eq!(decide(&at_cap, &auto, NOW).verdict, Verdict::Pause { until: Some(after(5760)) });
    assert_eq!(goes_to(&stopped([capped(account("b", 0, 60), "60%")])), None);
    assert_eq!(goes_to(&stopped([capped(account("b", 0, 59), "60%")])).unwrap(), "b");
    assert_eq!(goes_to(&stopped([capped(unknown("b"), "60%")])), None);
}

#[test]
fn a_billed_account_needs_a_cap_and_every_subscription_spent() {
    let allowed = || capped(billed(19.0), "$20");
    assert_eq!(goes_to(&stopped([billed(0.0)])), None);
    assert_eq!(goes_to(&stopped([capped(billed(20.0), "$20")])), None);
    assert_eq!(goes_to(&stopped([allowed(), account("b", 99, 99)])).unwrap(), "b");
    assert_eq!(goes_to(&on(account("a", 95, 0), [allowed()])), None);
    let all_spent = stopped([allowed(), account("b", 100, 0)]);
    assert!(
        decide(&all_spent, &Auto::default(), NOW).standing.ends_with("BILLED, up to $20 a day")
    );
    assert_eq!(best(&all_spent, &Auto::default(), NOW), None);
    let resets_soon = unknown("b").with(LimitKind::FiveHour, 100, 5);
    assert_eq!(goes_to(&stopped([allowed(), resets_soon])), None);
}

#[test]
fn a_subscription_that_is_unfit_but_not_spent_is_no_reason_to_pay() {
    let api = || capped(billed(0.0), "$20");
    let mut expired = account("b", 5, 5);
    expired.standing = Standing::Expired;
    assert_eq!(goes_to(&stopped([api(), expired.clone()])), None);
    assert_eq!(goes_to(&stopped([api(), capped(unknown("b"), "60%")])), None);
    let mut fast = stopped([api(), account("b", 5, 5)]);
    fast.fast_on.push(fast.others[1].account.id.clone());
    assert_eq!(goes_to(&fast), None);
    let paying = decide(&on(api(), [expired.clone()]), &Auto::default(), NOW);
    assert_eq!(paying.verdict, Verdict::Pause { until: None });
    expired.account.auto.role = Role::Never;
    assert_eq!(goes_to(&stopped([api(), expired])).unwrap(), "api");
}

#[test]
fn billing_that_is_barred_neither_begins_nor_goes_on_whatever_the_pool() {
    let barred = |it| Situation { billing_is_barred: Some("it may not"), ..it };
    assert_eq!(goes_to(&barred(stopped([capped(billed(0.0), "$20")]))), None);
    let moved = |api| Situation { was_moved_to_billed: true, ..on(api, []) };
    for situation in [barred(moved(capped(billed(0.0), "$20"))), moved(billed(0.0))] {
        let verdict = decide(&situation, &Auto::default(), NOW).verdict;
        assert_eq!(verdict, Verdict::Pause { until: None });
    }
}

#[test]
fn a_billed_account_is_left_at_its_cap_or_for_any_room_unless_the_user_chose_it() {
    let paused =
        |it: &Situation| matches!(decide(it, &Auto::default(), NOW).verdict, Verdict::Pause { .. });
    let spent = || account("a", 100, 0);
    assert!(!paused(&on(capped(billed(19.0), "$20"), [spent()])));
    assert!(paused(&on(capped(billed(20.0), "$20"), [spent()])));
    assert!(paused(&on(billed(0.0), [spent()])));
    assert!(!paused(&on(billed(0.0), [])));
    let mut beside_room = on(capped(billed(0.0), "$20"), [account("a", 95, 0)]);
    assert_eq!(goes_to(&beside_room).unwrap(), "a");
    beside_room.chosen_over_threshold = true;
    assert_eq!(goes_to(&beside_room), None);
}

#[test]
fn the_fallback_comes_after_the_pools_own_model_and_before_a_bill_and_gives_way_again() {
    let (auto, api) = (with_fallback(), || capped(billed(0.0), "$20"));
    let on_fable = |b| Situation { model: Some("fable".into()), ..on(max("a", 100), [b, api()]) };
    assert_eq!(step(&on_fable(max("b", 99)), &auto).unwrap(), ("b".into(), None));
    let spent = on_fable(max("b", 100));
    assert_eq!(step(&spent, &auto).unwrap(), ("a".into(), Some("opus".into())));
    assert_eq!(step(&spent, &Auto::default()).unwrap(), ("api".into(), None));
    let order = decide(&on_fable(max("b", 0)), &auto, NOW).order;
    let wanted = [
        "b",
        "the model opus, if only a model's own limit is spent",
        "api, which is billed, up to $20 a day",
        "a pause until the first reset",
    ];
    assert_eq!(order, wanted);

    let standing_in = |a, b| Situation {
        model: Some("opus".into()),
        users_model: Some("fable".into()),
        ..on(max("a", a), [max("b", b)])
    };
    assert_eq!(step(&standing_in(100, 100), &auto), None);
    assert_eq!(step(&standing_in(0, 0), &auto).unwrap(), ("a".into(), Some("fable".into())));
    assert_eq!(step(&standing_in(100, 0), &auto).unwrap(), ("b".into(), Some("fable".into())));
}

#[test]
fn a_subagents_fable_is_not_taken_to_a_plan_that_bills_it() {
    let mut situation = stopped([account("pro", 0, 0)]);
    assert_eq!(goes_to(&situation).unwrap(), "pro");
    situation.agents_models.push("claude-fable-5".into());
    assert_eq!(goes_to(&situation), None);
}
