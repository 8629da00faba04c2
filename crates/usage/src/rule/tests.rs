mod choices;
mod plans;
mod resorts;

use proptest::prelude::*;
use switch_registry::{ConfigDir, Login, Percent, Registry, Standing};

use super::*;
use crate::situation::Candidate;
use crate::track::{Reading, Refusal, Source};
use crate::{LimitKind, Usage};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn after(minutes: i64) -> Timestamp {
    NOW + SignedDuration::from_mins(minutes)
}

fn unknown(name: &str) -> Candidate {
    let mut registry = Registry::default();
    let account = registry.add(name.parse().unwrap(), ConfigDir::Default).unwrap();
    account.owner = Some(Login::new(Some(format!("{name}@example.com")), None, None, None));
    Candidate::new(account.clone(), Standing::SignedIn, Usage::default())
}

/// Its five hours end in two, and its week in four days.
fn account(name: &str, five_hour: u8, week: u8) -> Candidate {
    unknown(name).with(LimitKind::FiveHour, five_hour, 120).with(LimitKind::SevenDay, week, 5760)
}

fn fable() -> LimitKind {
    LimitKind::Model("Fable".into())
}

impl Candidate {
    fn with(mut self, kind: LimitKind, used: u8, resets_in: i64) -> Self {
        let track = self.usage.track_mut(&kind).unwrap();
        *track = Default::default();
        track.add(Source::Poll, Reading(NOW, Percent::whole(used)), Some(after(resets_in)));
        self
    }

    fn refused(mut self, kind: LimitKind, resets_in: i64) -> Self {
        self.usage.track_mut(&kind).unwrap().refuse(Refusal { at: NOW, until: after(resets_in) });
        self
    }
}

fn on<const N: usize>(current: Candidate, others: [Candidate; N]) -> Situation {
    Situation::new(current, others.into())
}

fn stopped<const N: usize>(others: [Candidate; N]) -> Situation {
    let current = account("a", 95, 10).refused(LimitKind::FiveHour, 120);
    Situation { at_limit: true, ..on(current, others) }
}

fn verdict_at(situation: &Situation, auto: &Auto, now: Timestamp) -> String {
    match decide(situation, auto, now).verdict {
        Verdict::Move { to, urgency } => {
            let target = situation.others.iter().find(|it| it.account.id == to).unwrap();
            format!("{} {urgency:?}", target.account.name)
        }
        Verdict::Pause { until: Some(at) } => format!("Pause {}", at.duration_since(now).as_mins()),
        Verdict::Refresh(stale) => format!("Refresh {}", stale.len()),
        other => format!("{other:?}"),
    }
}

fn verdict(situation: &Situation) -> String {
    verdict_at(situation, &Auto::default(), NOW)
}

#[test]
fn it_leaves_at_either_threshold_and_not_before() {
    let from = |five_hour, week| verdict(&on(account("a", five_hour, week), [account("b", 0, 0)]));
    assert_eq!([from(89, 97), from(90, 0), from(0, 98)], ["Stay", "b Threshold", "b Threshold"]);
    assert_eq!(verdict(&on(unknown("a"), [account("b", 0, 0)])), "Stay");
}

#[test]
fn only_the_limit_of_the_conversations_model_counts_on_either_side() {
    let others =
        [account("b", 0, 0).with(fable(), 99, 5760), account("c", 50, 0).with(fable(), 0, 5760)];
    let mut situation = on(account("a", 10, 10).with(fable(), 98, 5760), others);
    situation.model = Some("claude-opus-5-6".into());
    assert_eq!(verdict(&situation), "Stay");
    situation.model = Some("claude-fable-2[1m]".into());
    assert_eq!(verdict(&situation), "c Threshold");
}

#[test]
fn the_most_room_goes_first_and_nobody_who_is_over_a_threshold_or_unknown() {
    let to = |others| verdict(&on(account("a", 96, 0), others));
    assert_eq!(to([account("b", 60, 0), account("c", 10, 50)]), "c Threshold");
    assert_eq!(to([account("b", 60, 0), account("c", 10, 97)]), "b Threshold");
    assert_eq!(to([account("b", 90, 0), account("c", 0, 98)]), "Stay");
    assert_eq!(to([unknown("b"), unknown("c")]), "Stay");
}

#[test]
fn the_margin_stops_a_pointless_move_but_not_one_from_99_to_89() {
    let from = |used| verdict(&on(account("a", used, 0), [account("b", 89, 0)]));
    assert_eq!([from(90), from(99)], ["Stay", "b Threshold"]);
}

#[test]
fn each_brake_holds_at_a_threshold_and_none_at_a_limit() {
    let brakes: [fn(&mut Situation); 3] = [
        |it| it.last_switch = Some(after(-4)),
        |it| it.chosen_over_threshold = true,
        |it| it.current = it.current.clone().with(LimitKind::FiveHour, 95, 9),
    ];
    for brake in brakes {
        let mut situation = on(account("a", 95, 0), [account("b", 0, 0)]);
        brake(&mut situation);
        assert_eq!(verdict(&situation), "Stay");
        situation.current = situation.current.refused(LimitKind::FiveHour, 9);
        situation.at_limit = true;
        assert_eq!(verdict(&situation), "b Limit");
    }
}

#[test]
fn at_a_limit_any_room_will_do_and_unknown_usage_comes_last() {
    assert_eq!(verdict(&stopped([unknown("b"), account("c", 99, 99)])), "c Limit");
    assert_eq!(verdict(&stopped([account("b", 100, 0), unknown("c")])), "c Limit");
}

#[test]
fn with_all_spent_it_pauses_until_the_first_has_room_and_then_goes_on() {
    let both_spent = account("b", 0, 100).with(LimitKind::FiveHour, 100, 10);
    let situation = stopped([both_spent, account("c", 0, 0).refused(LimitKind::FiveHour, 60)]);
    let at = |minute| verdict_at(&situation, &Auto::default(), after(minute));
    assert_eq!([at(0), at(60), at(120)], ["Pause 60", "c Limit", "Continue"]);
}

#[test]
fn a_limit_of_another_model_is_not_taken_for_room() {
    let current = account("a", 10, 10).refused(fable(), 600);
    let others = [account("b", 0, 0).with(fable(), 100, 900)];
    let model = Some("claude-opus-5-6".into());
    assert_eq!(verdict(&Situation { at_limit: true, model, ..on(current, others) }), "Pause 600");
}

#[test]
fn a_limit_that_could_not_be_recorded_is_not_retried_in_a_loop() {
    let last_switch = Some(NOW);
    let situation = Situation { at_limit: true, last_switch, ..on(account("a", 10, 10), []) };
    assert_eq!(verdict(&situation), "Pause { until: None }");
    assert_eq!(verdict_at(&situation, &Auto::default(), after(5)), "Continue");
}

#[test]
fn extra_usage_moves_or_pauses_unless_it_is_allowed() {
    let situation = on(account("a", 100, 0), [account("b", 95, 0)]);
    assert_eq!(verdict(&situation), "b ExtraUsage");
    assert_eq!(verdict(&on(account("a", 100, 0), [])), "Pause 120");
    let mut auto = Auto::default();
    auto.allow_extra_usage = true;
    assert_eq!(verdict_at(&situation, &auto, NOW), "Stay");
}

#[test]
fn old_figures_are_refreshed_once_and_only_for_a_move() {
    let pollable = Candidate { may_poll: true, ..account("b", 0, 0) };
    let mut situation = on(account("a", 95, 0), [pollable.clone()]);
    let later = |situation: &Situation| verdict_at(situation, &Auto::default(), after(4));
    assert_eq!([verdict(&situation), later(&situation)], ["b Threshold", "Refresh 1"]);
    situation.refreshed = true;
    assert_eq!(later(&situation), "b Threshold");
    assert_eq!(later(&on(account("a", 5, 0), [pollable])), "Stay");
}

#[test]
fn it_says_why_each_account_lost() {
    let [mut team, mut twin] = [account("team", 0, 0), account("twin", 0, 0)];
    team.account.chosen_pool = Some("acme".into());
    twin.account.owner = unknown("a").account.owner;
    let out = Candidate { standing: Standing::SignedOut, ..account("out", 0, 0) };
    let others =
        [team, twin, out, account("full", 100, 0), account("b", 80, 0), account("c", 5, 0)];
    let expected = "\
move to c (session 5% (2h left), week 0% (4d left)): a is at session 91% (2h left), week 7% (4d left)
  team: in another pool (acme)
  twin: has the same login as a
  out: signed out; run `switchctl login out`
  full: spent: session 100% (2h left)
  b: less room: session 80% (2h left), week 0% (4d left)";
    let decision = decide(&on(account("a", 91, 7), others), &Auto::default(), NOW);
    assert_eq!(decision.to_string(), expected);
}

/// A candidate, and whether it is barred.
fn any_candidate(name: &'static str) -> impl Strategy<Value = (Candidate, bool)> {
    use Standing::*;
    let standing = prop_oneof![4 => Just(SignedIn), 1 => prop::sample::select(&[Unknown, SignedOut, Expired, Changed][..])];
    let used = || prop_oneof![0..=100u8, 85..=100u8, Just(100)];
    let windows = [(); 3].map(|()| prop::option::weighted(0.8, (used(), -5..300i64)));
    let rare = || prop::bool::weighted(0.15);
    (standing, windows, rare(), rare()).prop_map(move |(standing, windows, elsewhere, barred)| {
        let mut candidate = Candidate { standing, ..unknown(name) };
        candidate.account.owner.as_mut().unwrap().plan = Some("max".into());
        candidate.account.chosen_pool = elsewhere.then(|| "elsewhere".into());
        for (kind, window) in
            [LimitKind::FiveHour, LimitKind::SevenDay, fable()].into_iter().zip(windows)
        {
            if let Some((used, resets_in)) = window {
                candidate = candidate.with(kind, used, resets_in);
            }
        }
        (candidate, barred)
    })
}

proptest! {
    #[test]
    fn every_verdict_is_safe(all in ["a", "b", "c", "d"].map(any_candidate), at_limit: bool) {
        let barred = all.iter().filter(|it| it.1).map(|it| it.0.account.id.clone()).collect();
        let [current, others @ ..] = all.map(|it| it.0);
        let situation = Situation { at_limit, barred, model: Some("fable".into()), ..on(current, others) };
        let (here, auto) = (&situation.current, Auto::default());
        let has_room = |it: &Candidate| {
            it.usage.tightest(Some("fable"), NOW) != Some(Percent::FULL) && !situation.barred.contains(&it.account.id)
                && !(at_limit && matches!(it.standing, Standing::Expired | Standing::SignedOut))
        };
        let is_open = |it: &&Candidate| {
            !matches!(here.standing, Standing::Changed | Standing::Unknown)
                && it.standing == Standing::SignedIn
                && it.account.pool() == here.account.pool()
                && has_room(it)
        };
        let decision = decide(&situation, &auto, NOW);
        let moves = matches!(decision.verdict, Verdict::Move { .. });
        prop_assert_eq!(decision.losers.len(), 3 - usize::from(moves));
        match decision.verdict {
            Verdict::Move { to, urgency } => {
                let target = situation.others.iter().filter(is_open).find(|it| it.account.id == to).unwrap();
                // With no brake on, it would still not come straight back.
                let there = Situation { model: situation.model.clone(), ..on(target.clone(), [here.clone()]) };
                prop_assert!(urgency != Urgency::Threshold || verdict(&there) == "Stay");
            }
            Verdict::Pause { until } => {
                prop_assert!(!has_room(here) && until.is_none_or(|at| at > NOW));
                let is_near = until.is_some_and(|at| at <= after(10));
                let is_poor = |it: &Candidate| Figures::of(it, &situation, NOW).over(&auto).next().is_some();
                prop_assert!(situation.others.iter().filter(is_open).all(|it| is_near && is_poor(it)));
            }
            Verdict::Continue => prop_assert!(at_limit && has_room(here)),
            _ => prop_assert!(!at_limit),
        }
    }
}
