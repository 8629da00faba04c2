//! The usage manager: thresholds, limits, pauses and extra usage.

use switch_machine::{AutoStatus, Command, Doing, GoOn, Notice};
use switch_registry::AccountId;

use crate::simulation::Step::{Ask, Poll, Press, Use, Wait};
use crate::simulation::{
    A, B, BLIND, C, Host, Key, OUTSIDER, Simulation, Step, WITH_MOD, WITHOUT_MOD,
};

const HOSTS: [Host; 3] = [WITH_MOD, WITHOUT_MOD, BLIND];
const PROMPT: Step = Press(Key::Send { tools: 0 });
const POOL_IS_SPENT: [Step; 2] = [Poll { account: B, used: 100 }, Poll { account: C, used: 100 }];

/// The accounts that the rule was last told to pass over.
fn barred(it: &Simulation) -> Vec<AccountId> {
    let barred = |command: &Command| match command {
        Command::Evaluate { input, .. } => Some(input.barred.clone()),
        _ => None,
    };
    it.commands.iter().rev().find_map(barred).unwrap()
}

#[test]
fn at_a_limit_the_conversation_moves_and_its_turn_is_resumed() {
    for host in HOSTS {
        let mut it = Simulation::talking(host, true, false);
        it.play([Step::LimitOpensMenu, Use(100), PROMPT, Wait(10_000)]);
        let resumes =
            |it: &Command| matches!(it, Command::Start(it) if it.go_on == Some(GoOn::ResumeTurn));
        assert_eq!((it.on, it.count(resumes), it.is_cut_short()), (B, 1, false), "{host:?}");
    }
}

#[test]
fn a_turn_that_the_next_claude_does_not_find_is_carried_on_by_a_prompt() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, true, false);
        it.finds_the_turn = false;
        it.play([Use(100), PROMPT, Wait(30_000)]);
        assert_eq!(
            (it.on, it.submitted(), it.is_cut_short()),
            (B, vec!["carry on"], false),
            "{host:?}"
        );
    }
}

#[test]
fn with_the_mod_a_key_is_not_taken_for_the_end_of_that_turn() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.finds_the_turn = false;
    it.play([Use(100), PROMPT]);
    it.until(|it| it.on == B);
    it.play([Wait(2000), Press(Key::Letter), Wait(3_600_000)]);
    assert_eq!((it.submitted(), it.is_cut_short()), (vec!["carry on"], false));
}

#[test]
fn a_resumed_turn_that_the_user_stops_stays_stopped() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, true, false);
        it.play([Use(100), PROMPT]);
        it.until(|it| it.on == B && it.is_in_a_turn());
        it.play([Wait(400), Press(Key::Escape), Wait(3_600_000)]);
        assert_eq!((it.submitted(), it.stops()), (vec![], 1), "{host:?}");
    }
}

#[test]
fn with_auto_off_a_limit_is_only_shown() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Use(100), PROMPT, Wait(3_600_000)]);
    assert_eq!((it.stops(), it.status().doing), (0, Some(Doing::AtLimit)));
}

#[test]
fn a_threshold_move_waits_for_a_draft_however_old() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play([Use(93), PROMPT, Wait(500), Press(Key::Letter), Wait(3_600_000)]);
    assert_eq!(it.on, A);
    it.play([Press(Key::Erase), Wait(5_000)]);
    assert_eq!(it.on, B);
}

#[test]
fn at_a_limit_a_draft_that_cannot_cross_holds_the_move_for_ten_minutes() {
    let mut it = Simulation::talking(WITHOUT_MOD, true, false);
    it.play([Use(100), PROMPT, Wait(500), Press(Key::Letter), Wait(599_000)]);
    assert_eq!(it.on, A);
    it.play([Wait(5_000)]);
    assert_eq!(it.on, B);
}

#[test]
fn a_pause_ends_by_itself_and_the_turn_goes_on_once() {
    for host in HOSTS {
        let mut it = Simulation::talking(host, true, false);
        it.play(POOL_IS_SPENT.into_iter().chain([Use(100), PROMPT, Wait(600_000)]));
        assert!(matches!(it.status().auto, AutoStatus::Paused(Some(_))) && it.is_cut_short());
        (it.accounts.truth[A].used, it.accounts.truth[A].known) = (0, 0);
        it.play([Wait(3_600_000)]);
        let goes =
            it.starts() + it.submitted().len() + it.count(|it| matches!(it, Command::Retry(_)));
        assert_eq!((it.on, goes, it.is_cut_short(), it.wake_at), (A, 1, false, None), "{host:?}");
    }
}

#[test]
fn a_move_from_outside_ends_a_pause() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play(POOL_IS_SPENT);
    it.play([Step::Pays(A), Use(100), Press(Key::Send { tools: 3 }), Wait(60_000)]);
    it.play([Ask { to: OUTSIDER, inside: false }, Wait(10_000)]);
    assert_eq!((it.on, it.is_cut_short()), (OUTSIDER, false));
}

#[test]
fn extra_usage_is_left_between_two_steps() {
    for host in HOSTS {
        let mut it = Simulation::talking(host, true, false);
        it.play([Step::Pays(A), Use(100), Press(Key::Send { tools: 3 }), Wait(15_000)]);
        assert_eq!((it.on, it.is_cut_short()), (B, false), "{host:?}");
    }
}

#[test]
fn a_failed_check_bars_its_own_target_and_no_other() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play([Step::BreakChecks(B), Use(100), PROMPT, Wait(10_000)]);
    assert_eq!((it.on, barred(&it)), (C, vec![it.accounts.id(B)]));
}

#[test]
fn a_refused_order_neither_bars_nor_drops_the_managers_move() {
    let mut it = Simulation::talking(WITHOUT_MOD, true, false);
    it.play([Step::BreakChecks(C), Use(100), PROMPT, Wait(500), Press(Key::Letter), Wait(5_000)]);
    it.play([Ask { to: C, inside: false }, Wait(700_000)]);
    assert_eq!((it.on, barred(&it)), (B, vec![]));
}

#[test]
fn an_account_that_cannot_resume_is_passed_over_for_the_next() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play([Step::BreakResume(B), Use(100), PROMPT, Wait(20_000)]);
    assert_eq!((it.on, it.is_cut_short()), (C, false));
}

#[test]
fn ctrl_c_while_the_next_claude_starts_ends_it_and_blames_no_account() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play([Use(100), PROMPT]);
    it.until(|it| it.starts() == 1);
    it.play([Step::InterruptStart]);
    assert_eq!(it.count(|it| matches!(it, Command::Strand { resume: Some(_), code: 130 })), 1);
    assert_eq!((it.starts(), it.notices.last()), (1, Some(&Notice::Stranded)));
}

#[test]
fn a_verdict_that_names_another_pool_is_not_followed() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.play([Step::MisleadRule, Use(100), PROMPT, Wait(10_000)]);
    assert_eq!((it.on, it.starts()), (B, 1));
}

#[test]
fn a_dialog_after_a_move_is_left_alone_until_the_account_is_known_to_be_spent() {
    let mut it = Simulation::talking(WITHOUT_MOD, true, false);
    it.play([Ask { to: B, inside: true }]);
    it.until(|it| matches!(it.notices.last(), Some(Notice::Switched { .. })));
    it.play([Step::OpenLimitMenu, Wait(100_000)]);
    assert_eq!((it.on, it.notices.last()), (B, Some(&Notice::Question)));
    (it.accounts.truth[B].used, it.accounts.truth[B].known) = (100, 100);
    it.play([Wait(35_000)]);
    assert_eq!(it.on, A);
}

#[test]
fn a_turn_that_went_on_by_itself_after_a_limit_is_left_alone() {
    let mut it = Simulation::talking(BLIND, false, false);
    it.play([Use(100), PROMPT, Wait(60_000), Poll { account: A, used: 0 }]);
    it.play([Step::ScheduledPrompt, Wait(60_000)]);
    assert_eq!((it.stops(), it.status().doing, it.wake_at), (0, None, None));
}
