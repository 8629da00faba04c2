//! Spreading, prices and the rules of single accounts.

use super::*;
use crate::Resend;

fn max(name: &str, five_hour: u8) -> Candidate {
    Candidate { size: 5.0, ..account(name, five_hour, 10) }
}

fn with_role(mut candidate: Candidate, role: Role) -> Candidate {
    candidate.account.auto.role = role;
    candidate
}

fn sized(tokens: u64, is_free: bool, situation: Situation) -> Situation {
    Situation { resend: Some(Resend::new(tokens, is_free)), ..situation }
}

fn spent_for(minutes: i64, other: Candidate) -> Situation {
    let current = account("a", 95, 10).refused(LimitKind::FiveHour, minutes);
    Situation { at_limit: true, ..on(current, [other]) }
}

#[test]
fn six_conversations_spread_by_the_size_of_each_plan() {
    let spread = |others| {
        let mut situation = stopped::<2>(others);
        for _ in 0..6 {
            let to = usize::from(verdict(&situation) == "c Limit");
            situation.others[to].conversations += 1;
        }
        [0, 1].map(|index| situation.others[index].conversations)
    };
    assert_eq!(spread([max("b", 10), max("c", 10)]), [3, 3]);
    assert_eq!(spread([account("b", 10, 10), max("c", 10)]), [1, 5]);
}

#[test]
fn a_near_reset_is_waited_for_rather_than_landing_at_99() {
    assert_eq!(verdict(&spent_for(5, account("b", 99, 0))), "Pause 5");
    let tried_again = Situation { last_switch: Some(NOW), ..spent_for(1, account("b", 99, 0)) };
    assert_eq!(verdict(&tried_again), "b Limit");
    assert_eq!(verdict(&spent_for(11, account("b", 99, 0))), "b Limit");
}

#[test]
fn a_wait_has_to_cost_less_than_the_move_and_is_never_long() {
    let at = |minutes, tokens, is_free, other| {
        verdict(&sized(tokens, is_free, spent_for(minutes, other)))
    };
    assert_eq!(at(5, 150_000, false, max("b", 0)), "Pause 5");
    assert_eq!(at(5, 30_000, false, max("b", 0)), "b Limit");
    assert_eq!(at(5, 150_000, true, max("b", 0)), "b Limit");
    assert_eq!(at(40, 150_000, false, max("b", 0)), "b Limit");
    assert_eq!(at(40, 150_000, false, account("b", 60, 0)), "Pause 40");
    assert_eq!(at(60, 150_000, false, account("b", 60, 0)), "b Limit");
}

#[test]
fn before_a_limit_it_does_not_pay_much_for_little_room() {
    let to =
        |tokens| verdict(&sized(tokens, false, on(account("a", 95, 0), [account("b", 60, 0)])));
    assert_eq!([to(20_000), to(150_000)], ["b Threshold", "Stay"]);
}

#[test]
fn a_free_move_is_taken_early_only_on_the_way_to_a_threshold() {
    let from = |used, is_free, other| sized(80_000, is_free, on(max("a", used), [max("b", other)]));
    assert_eq!(verdict(&from(70, true, 0)), "b Threshold");
    for stays in [from(70, false, 0), from(40, true, 0), from(70, true, 75)] {
        assert_eq!(verdict(&stays), "Stay");
    }
    let mut auto = Auto::default();
    auto.move_early = false;
    assert_eq!(verdict_at(&from(70, true, 0), &auto, NOW), "Stay");
}

#[test]
fn it_names_the_cost_and_hands_a_large_context_off_first_if_it_may() {
    let cost = |tokens, may_hand_off| {
        let situation = sized(tokens, false, on(max("a", 95), [max("b", 0)]));
        let decision = decide(&Situation { may_hand_off, ..situation }, &Auto::default(), NOW);
        (decision.cost.unwrap(), decision.hand_off_first)
    };
    let said = "a move sends 150k tokens again, about 2.4% of a session on b";
    assert_eq!(cost(150_000, false), (said.to_owned(), false));
    assert_eq!(cost(150_000, true), (format!("{said}, so it hands off first"), true));
    assert!(!cost(50_000, true).1);
}

#[test]
fn a_reserve_comes_after_all_others_and_is_left_once_one_has_room() {
    let reserve = || with_role(account("r", 0, 0), Role::Reserve);
    assert_eq!(verdict(&on(account("a", 95, 0), [reserve()])), "Stay");
    assert_eq!(verdict(&stopped([reserve(), account("b", 99, 0)])), "b Limit");
    assert_eq!(verdict(&stopped([reserve(), account("b", 100, 0)])), "r Limit");
    assert_eq!(verdict(&on(reserve(), [account("b", 95, 0)])), "Stay");
    let mut situation = on(reserve(), [account("b", 80, 0)]);
    assert_eq!(verdict(&situation), "b Threshold");
    situation.chosen_over_threshold = true;
    assert_eq!(verdict(&situation), "Stay");
}

#[test]
fn an_account_may_be_never_chosen_or_have_thresholds_of_its_own() {
    assert_eq!(verdict(&stopped([with_role(account("b", 0, 0), Role::Never)])), "Pause 120");
    let careful = |name, five_hour, week| {
        let mut it = account(name, five_hour, week);
        (it.account.auto.five_hour, it.account.auto.weekly) =
            (Percent::new(50.0), Percent::new(60.0));
        it
    };
    let from = |five_hour, week| verdict(&on(careful("a", five_hour, week), [account("b", 0, 0)]));
    assert_eq!([from(49, 59), from(50, 0), from(0, 60)], ["Stay", "b Threshold", "b Threshold"]);
    assert_eq!(verdict(&on(account("a", 95, 0), [careful("b", 50, 0)])), "Stay");
}

#[test]
fn the_best_for_a_start_may_be_the_usual_one_and_is_in_its_pool() {
    let name = |usual, other| {
        best(&on(usual, [other]), &Auto::default(), NOW).map(|it| it.name.to_string())
    };
    let mut outsider = account("b", 0, 0);
    outsider.account.chosen_pool = Some("acme".into());
    assert_eq!(name(account("a", 95, 0), account("b", 10, 0)).unwrap(), "b");
    assert_eq!(name(account("a", 10, 0), account("b", 10, 0)).unwrap(), "a");
    assert_eq!(name(account("a", 95, 0), unknown("b")).unwrap(), "a");
    assert_eq!(name(account("a", 100, 0), unknown("b")).unwrap(), "b");
    assert_eq!(name(account("a", 100, 0), outsider), None);
}
