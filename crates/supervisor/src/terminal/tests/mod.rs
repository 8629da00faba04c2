//! Moves on the mod's route, with no process and no real time.

mod bench;
mod scripted;

use proptest::prelude::*;
use switch_claude::claude_mod::{Draft, FromMod, Wakeup};
use switch_claude::queue::Item;
use switch_machine::Notice;

use self::bench::Bench;
use self::scripted::Fault;

const DRAFT: &str = "half a thought";

/// A conversation in mid-turn with a subagent, a draft, a wake-up and these `lines` in its queue.
fn busy(steps: [usize; 2], lines: &[String]) -> Bench {
    let mut bench = Bench::new();
    bench.record.steps = steps;
    let claude = bench.claude.as_mut().unwrap();
    claude.begin_turn(&mut bench.record);
    claude.request(1);
    claude.draft = DRAFT.to_owned();
    claude.say(FromMod::Input { draft: Draft { text: DRAFT.to_owned(), cursor: 0 } });
    claude.wakeup = Some(Wakeup { prompt: "again".into(), at: i64::MAX });
    claude.say(FromMod::Wakeup { wakeup: claude.wakeup.clone() });
    for line in lines {
        claude.enqueue(Item::new(
            line.clone(),
            &Vec::from_iter(line.starts_with('!').then(|| line.clone())),
        ));
    }
    bench.wait(40);
    bench
}

fn lines(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|&line| line.to_owned()).collect()
}

fn moves(bench: &Bench) -> usize {
    bench.notices.iter().filter(|it| matches!(it, Notice::Switched { .. })).count()
}

fn is_named(bench: &Bench, words: &str) -> bool {
    bench.named.iter().any(|text| text.contains(words))
}

#[test]
fn with_no_fault_everything_crosses_and_nothing_has_to_be_named() {
    let queued = lines(&["one", "/two", "/three"]);
    let mut bench = busy([3, 3], &queued);
    bench.wait(500);
    bench.ask(true, false);
    bench.wait(20_000);
    let claude = bench.claude.as_ref().unwrap();
    assert_eq!((bench.on, &bench.named, &bench.record.taken), (1, &vec![], &queued));
    assert!(claude.draft == DRAFT && claude.wakeup.is_some() && bench.record.subagent_is_done);
    assert_eq!(bench.record.tool_runs.len(), 6);
}

#[test]
fn a_shell_line_that_is_next_is_given_back_and_not_run() {
    let mut bench = busy([2, 0], &lines(&["one", "!two"]));
    bench.ask(true, false);
    bench.wait(20_000);
    assert_eq!((&bench.record.taken, &bench.named), (&lines(&["one"]), &lines(&["!two"])));
}

#[test]
fn a_prompt_does_not_overtake_a_command_that_is_carried() {
    let mut bench = busy([2, 0], &lines(&["/clear", "new topic"]));
    bench.ask(true, false);
    bench.wait(20_000);
    assert_eq!((&bench.record.taken, &bench.named), (&lines(&["/clear"]), &lines(&["new topic"])));
}

#[test]
fn a_collect_that_fails_calls_the_move_off_and_lets_the_requests_go() {
    for fault in [Fault::Failed, Fault::Garbled] {
        let mut bench = busy([2, 2], &[]);
        bench.faults.push_back(fault);
        bench.ask(true, false);
        bench.wait(20_000);
        assert!(matches!(bench.notices.last(), Some(Notice::SwitchRefused { .. })), "{fault:?}");
        assert!(bench.on == 0 && !bench.record.is_unanswered && !bench.holds_keys, "{fault:?}");
    }
}

#[test]
fn a_collect_whose_answer_is_lost_is_asked_again() {
    let mut bench = busy([2, 2], &[]);
    bench.faults.push_back(Fault::Lost);
    bench.ask(true, false);
    bench.wait(20_000);
    assert_eq!((bench.on, &bench.named), (1, &vec![]));
}

#[test]
fn a_second_move_before_anything_is_back_takes_it_all_along() {
    let mut bench = busy([0, 3], &[]);
    bench.ask(true, false);
    while bench.on == 0 {
        bench.wait(20);
    }
    while bench.claude.is_none() {
        bench.wait(20);
        bench.faults.clear();
    }
    bench.claude.as_mut().unwrap().has_dialog = true;
    bench.ask(false, true);
    bench.wait(20_000);
    let claude = bench.claude.as_ref().unwrap();
    assert_eq!((moves(&bench), &bench.named), (2, &vec![]));
    assert!(claude.draft == DRAFT && claude.wakeup.is_some() && bench.record.subagent_is_done);
}

fn fault() -> impl Strategy<Value = Fault> {
    prop_oneof![
        8 => Just(Fault::None),
        3 => (0..3000u64).prop_map(Fault::Late),
        1 => Just(Fault::Late(12_000)),
        1 => Just(Fault::Lost),
        1 => Just(Fault::Garbled),
        1 => Just(Fault::Failed),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    /// Each move is asked for at any moment of the one before: from inside or outside, forced or
    /// not, and perhaps under a dialog.
    #[test]
    fn whatever_the_mod_replies_everything_arrives_once_and_in_order_or_is_named(
        steps in [0..4usize, 0..4usize],
        kinds in prop::collection::vec(prop::sample::select(vec!["", "", "/", "!"]), 0..5),
        asks in prop::collection::vec((0..2500u64, any::<[bool; 3]>()), 1..=3),
        faults in prop::collection::vec(fault(), 0..20),
    ) {
        let queued: Vec<_> = kinds.iter().enumerate().map(|(at, kind)| format!("{kind}line{at}")).collect();
        let mut bench = busy(steps, &queued);
        bench.faults = faults.into();
        for (delay, [inside, now, dialog]) in asks {
            bench.wait(delay);
            let is_inside = inside && !bench.holds_keys && !dialog;
            if let Some(claude) = &mut bench.claude {
                claude.has_dialog = dialog;
            }
            bench.ask(is_inside, now);
        }
        bench.wait(3000);
        if let Some(claude) = &mut bench.claude {
            claude.has_dialog = false;
        }
        bench.wait(90_000);

        let (claude, record) = (bench.claude.as_ref().unwrap(), &bench.record);
        prop_assert!(!bench.holds_keys, "the keys never came back");
        for line in &queued {
            let times = record.taken.iter().filter(|it| *it == line).count();
            prop_assert!(times == 1 || (times == 0 && is_named(&bench, line)), "{line} came {times} times");
        }
        let was_refused = bench.notices.iter().any(|it| matches!(it, Notice::SwitchRefused { .. }));
        // A command that was put off for a move which then fails goes to the back of the queue.
        let has_place = |it: &&String| it.contains("line") && !(was_refused && it.starts_with('/'));
        let places = record.taken.iter().filter(has_place).map(|it| it.chars().last());
        prop_assert!(places.is_sorted(), "{:?}", record.taken);
        let mut runs = record.tool_runs.clone();
        runs.sort();
        runs.dedup();
        prop_assert_eq!(runs.len(), record.tool_runs.len(), "a tool ran twice");
        prop_assert!(claude.draft == DRAFT || (claude.draft.is_empty() && is_named(&bench, DRAFT)), "{}", claude.draft);
        prop_assert!(claude.wakeup.is_some() || is_named(&bench, "loop"));
        prop_assert!(record.subagent_is_done || is_named(&bench, "the-agent"));
        // A move that is called off leaves the turn to a prompt, which the user's typing may delay.
        prop_assert!(was_refused || !(record.is_unanswered || record.ran_a_line_early));
        prop_assert!(was_refused || moves(&bench) > 0);
    }
}
