//! Plans that differ in their limits and in what they bill, and limits that end early.

use super::*;

const FABLE: Option<&str> = Some("claude-fable-2");

fn ultra(name: &str, week: u8) -> Candidate {
    let it = unknown(name).with(LimitKind::SevenDay, week, 5760);
    Candidate { size: 20.0, week_size: Some(10.0), ..it }
}

fn on_plan(plan: &str, mut candidate: Candidate) -> Candidate {
    // Whatever its plan, it stays in the pool of the others.
    candidate.account.chosen_pool = Some(candidate.account.pool().key().to_owned());
    candidate.account.owner.as_mut().unwrap().plan = Some(plan.to_owned());
    candidate
}

fn running(model: Option<&str>, situation: Situation) -> Situation {
    Situation { model: model.map(str::to_owned), ..situation }
}

#[test]
fn an_account_with_no_session_limit_is_chosen_before_a_limit() {
    let others = [account("b", 80, 0), ultra("u", 5)];
    assert_eq!(verdict(&on(account("a", 95, 0), others)), "u Threshold");
    assert_eq!(verdict(&on(ultra("u", 98), [account("b", 0, 0)])), "b Threshold");
}

#[test]
fn a_week_is_sized_apart_from_a_session() {
    // 40 points of a tenfold week are fewer than 90 of a fivefold one; of a twentyfold, more.
    let max = Candidate { size: 5.0, ..unknown("m").with(LimitKind::SevenDay, 10, 5760) };
    assert_eq!(verdict(&stopped([ultra("u", 60), max])), "m Limit");
}

#[test]
fn a_limit_of_a_new_kind_is_obeyed_on_either_side() {
    let spend =
        |name, used| account(name, 0, 0).with(LimitKind::Other("spend_limit".into()), used, 900);
    let situation = on(spend("a", 98), [spend("b", 100), account("c", 50, 50)]);
    assert_eq!(verdict(&situation), "c Threshold");
    let said = decide(&situation, &Auto::default(), NOW).to_string();
    assert!(said.contains("b: spent: spend limit 100%"), "{said}");
}

#[test]
fn a_pause_asks_after_spent_accounts_and_ends_when_a_limit_is_lifted() {
    let pollable = |it| Candidate { may_poll: true, ..it };
    let mut situation = stopped([pollable(account("b", 0, 100))]);
    situation.current.may_poll = true;
    situation.last_switch = Some(NOW);
    let at = |it: &Situation, minute| verdict_at(it, &Auto::default(), after(minute));
    assert_eq!([at(&situation, 4), at(&situation, 6)], ["Pause 116", "Refresh 2"]);

    let lift = |it: &mut Candidate, kind, resets_in| {
        let track = it.usage.track_mut(&kind).unwrap();
        track.add(Source::Poll, Reading(after(1), Percent::ZERO), Some(after(resets_in)));
    };
    lift(&mut situation.others[0], LimitKind::SevenDay, 5760);
    assert_eq!(at(&situation, 2), "b Limit");
    lift(&mut situation.current, LimitKind::FiveHour, 120);
    assert_eq!(at(&situation, 2), "Continue");
}

#[test]
fn it_says_extra_usage_only_of_an_account_that_has_credits() {
    let standing = |has_credits| {
        let mut situation = on(account("a", 100, 0), []);
        situation.current.usage.has_credits = has_credits;
        decide(&situation, &Auto::default(), NOW).standing
    };
    assert!(standing(Some(true)).starts_with("a is on extra usage"));
    assert!([None, Some(false)].into_iter().all(|it| standing(it).starts_with("a is spent")));
}

#[test]
fn an_expired_login_is_left_and_named_and_never_tried_again() {
    let expired = Candidate { standing: Standing::Expired, ..account("a", 0, 0) };
    let situation = Situation { at_limit: true, ..on(expired.clone(), [account("b", 0, 0)]) };
    assert_eq!(verdict(&situation), "b Limit");
    let standing = decide(&situation, &Auto::default(), NOW).standing;
    assert_eq!(standing, "the login of a has expired; run `switchctl login a`");
    assert_eq!(verdict(&Situation { at_limit: true, ..on(expired, []) }), "Pause { until: None }");
}

#[test]
fn fable_goes_only_where_it_is_known_to_be_included() {
    let to = |model, other| verdict(&running(model, stopped([other])));
    for plan in ["pro", "team", "enterprise", "new"] {
        let other = || on_plan(plan, account("b", 0, 0));
        assert_eq!([FABLE, Some("best")].map(|model| to(model, other())), ["Pause 120"; 2]);
        assert_eq!(to(Some("claude-opus-5-6"), other()), "b Limit");
        assert_eq!(to(FABLE, other().with(fable(), 10, 5760)), "b Limit");
    }
    assert_eq!(to(FABLE, on_plan("max", account("b", 0, 0))), "b Limit");
    let by_a_subagent = on(account("a", 0, 0).refused(fable(), 600), [account("b", 0, 0)]);
    assert_eq!(verdict(&Situation { at_limit: true, ..by_a_subagent }), "Pause 600");
}

#[test]
fn fast_mode_goes_only_where_there_are_no_credits_unless_spending_is_allowed() {
    let to = |has_credits, allow_extra_usage| {
        let mut situation = stopped([account("b", 0, 0)]);
        situation.others[0].usage.has_credits = has_credits;
        situation.fast_on.push(situation.others[0].account.id.clone());
        let mut auto = Auto::default();
        auto.allow_extra_usage = allow_extra_usage;
        verdict_at(&situation, &auto, NOW)
    };
    assert_eq!([to(None, false), to(Some(true), false)], ["Pause 120"; 2]);
    assert_eq!([to(Some(false), false), to(Some(true), true)], ["b Limit"; 2]);
}

/// A subscription as the service has it. The rule sees only what [`Truth::as_known`] gives.
#[derive(Clone, Debug)]
struct Truth {
    plan: &'static str,
    includes_fable: bool,
    has_credits: bool,
    /// The session, if the plan has one, and the week.
    used: (Option<u8>, u8),
    was_polled: bool,
}

impl Truth {
    fn as_known(&self, name: &str) -> Candidate {
        let mut it = on_plan(self.plan, unknown(name)).with(LimitKind::SevenDay, self.used.1, 5760);
        if let Some(session) = self.used.0 {
            it = it.with(LimitKind::FiveHour, session, 120);
        }
        if self.was_polled {
            it.usage.has_credits = Some(self.has_credits);
        }
        if self.was_polled && self.includes_fable { it.with(fable(), 0, 5760) } else { it }
    }

    fn is_spent(&self) -> bool {
        self.used.0 == Some(100) || self.used.1 == 100
    }

    fn bills(&self, is_fable: bool, is_fast: bool) -> bool {
        self.has_credits && (self.is_spent() || is_fast || (is_fable && !self.includes_fable))
    }
}

fn any_truth() -> impl Strategy<Value = Truth> {
    let plans =
        prop::sample::select(&[("pro", false), ("max", true), ("team", false), ("team", true)][..]);
    let used = || prop_oneof![0..=100u8, Just(100)];
    (plans, any::<[bool; 2]>(), (prop::option::of(used()), used())).prop_map(
        |((plan, includes_fable), [has_credits, was_polled], used)| Truth {
            plan,
            includes_fable,
            has_credits,
            used,
            was_polled,
        },
    )
}

proptest! {
    #[test]
    fn under_defaults_no_verdict_or_start_leads_to_a_bill(
        truths in [(); 4].map(|()| any_truth()), at_limit: bool, is_fable: bool, is_fast: bool,
    ) {
        let all = [0, 1, 2, 3].map(|nth| truths[nth].as_known(&format!("a{nth}")));
        let bills = |id: &AccountId| {
            let nth = all.iter().position(|it| it.account.id == *id).unwrap();
            truths[nth].bills(is_fable, is_fast)
        };
        let [current, others @ ..] = all.clone();
        let mut situation = running(FABLE.filter(|_| is_fable), on(current, others));
        situation.at_limit = at_limit;
        situation.fast_on.extend(all.iter().filter(|_| is_fast).map(|it| it.account.id.clone()));
        match decide(&situation, &Auto::default(), NOW).verdict {
            Verdict::Move { to, .. } => prop_assert!(!bills(&to)),
            Verdict::Stay | Verdict::Continue => prop_assert!(!truths[0].is_spent()),
            _ => {}
        }
        let start = best(&situation, &Auto::default(), NOW).map(|account| &account.id);
        prop_assert!(start.is_none_or(|id| *id == all[0].account.id || !bills(id)));
    }
}
