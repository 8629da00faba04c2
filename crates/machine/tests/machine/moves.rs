//! Moves that the user asks for.

use std::time::Duration;

use switch_machine::{Answer, AutoStatus, Command, Notice, Obstacle, Order, Refusal};

use crate::simulation::Step::{Ask, Press, Wait};
use crate::simulation::{A, B, BLIND, C, Key, Simulation, Step, WITH_MOD, WITHOUT_MOD};

fn was_refused(it: &Simulation, why: &Refusal) -> bool {
    it.count(|it| matches!(it, Command::Answer { answer: Answer::Refused(it), .. } if it == why))
        == 1
}

#[test]
fn an_idle_machine_asks_for_no_tick() {
    for host in [WITH_MOD, WITHOUT_MOD, BLIND] {
        assert_eq!(Simulation::talking(host, true, true).wake_at, None);
    }
}

#[test]
fn a_claude_that_will_not_end_is_killed_only_after_ten_seconds() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.exit_takes = Duration::from_secs(3600);
    it.play([Ask { to: B, inside: true }]);
    it.until(|it| it.stops() == 1);
    it.play([Wait(9_999)]);
    assert!(!it.commands.contains(&Command::Kill));
    it.play([Wait(5_000)]);
    assert!(it.commands.contains(&Command::Kill));
    assert_eq!(it.on, B);
}

#[test]
fn a_move_whose_asker_never_heard_the_answer_is_not_made() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Step::GiveUpAsking, Ask { to: B, inside: false }, Wait(60_000)]);
    assert_eq!((it.on, it.notices.last()), (A, Some(&Notice::SwitchAbandoned)));
}

#[test]
fn no_timer_ends_a_claude_that_is_slow_to_come_up() {
    let mut it = Simulation::talking(WITH_MOD, true, false);
    it.start_takes = Duration::from_secs(7200);
    it.play([Ask { to: B, inside: true }, Wait(3_600_000)]);
    assert_eq!((it.stops(), it.starts()), (1, 1));
    assert_eq!(it.notices.iter().filter(|it| **it == Notice::Question).count(), 1);
}

#[test]
fn where_keys_cannot_be_held_even_a_typed_switch_waits_for_the_typing_to_stop() {
    for lets_keys_through in [false, true] {
        let mut it = Simulation::talking(WITH_MOD, false, false);
        it.lets_keys_through = lets_keys_through;
        it.play([Ask { to: B, inside: true }, Press(Key::Letter), Wait(1_500)]);
        assert_eq!(it.stops(), usize::from(!lets_keys_through));
        it.play([Wait(5_000)]);
        assert_eq!(it.on, B);
    }
}

#[test]
fn a_promised_move_outlives_a_crash() {
    let mut it = Simulation::talking(WITHOUT_MOD, false, false);
    it.play([Ask { to: B, inside: true }]);
    it.until(|it| it.count(|it| matches!(it, Command::Answer { .. })) == 1);
    it.play([Step::Crash, Wait(5_000)]);
    assert!(matches!(it.notices.last(), Some(Notice::Switched { .. })) && it.on == B);
}

#[test]
fn a_failed_resume_goes_back() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Step::BreakResume(B), Ask { to: B, inside: true }, Wait(10_000)]);
    assert!(matches!(it.notices.last(), Some(Notice::RolledBack { .. })) && it.on == A);
}

#[test]
fn a_signed_out_target_is_signed_in_first() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Step::SignOut(B), Ask { to: B, inside: true }, Wait(30_000)]);
    assert_eq!((it.count(|it| matches!(it, Command::SignIn(_))), it.on), (1, B));
}

#[test]
fn a_move_in_mid_turn_waits_for_the_tool_and_the_turn_goes_on() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, false, false);
        it.play([Press(Key::Send { tools: 3 }), Wait(1_500), Ask { to: B, inside: true }]);
        it.play([Wait(2_000)]);
        assert_eq!(it.stops(), 0);
        it.until(Simulation::is_cut_short);
        it.until(|it| !it.is_cut_short());
        assert_eq!(it.on, B);
    }
}

#[test]
fn a_refused_request_leaves_an_earlier_one_waiting() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Press(Key::Send { tools: 2 }), Wait(500), Ask { to: B, inside: false }, Wait(500)]);
    it.play([Step::BreakChecks(C), Ask { to: C, inside: false }, Wait(30_000)]);
    assert_eq!(it.on, B);
}

#[test]
fn a_waiting_order_does_not_say_that_auto_is_on() {
    let mut it = Simulation::talking(WITHOUT_MOD, false, false);
    it.play([Press(Key::Letter), Wait(100), Ask { to: B, inside: false }, Wait(5_000)]);
    it.play([Step::Order(Order::Explain)]);
    let status = it.status();
    assert_eq!((status.auto, status.switch_waiting_for), (AutoStatus::Off, Some(Obstacle::Draft)));
}

#[test]
fn a_key_that_beats_the_hold_keeps_a_move_from_outside_waiting() {
    let mut it = Simulation::talking(WITHOUT_MOD, false, false);
    it.play([Step::PressAtNextHold(Key::Letter), Ask { to: B, inside: false }, Wait(60_000)]);
    assert!(it.commands.contains(&Command::ReleaseInput));
    assert_eq!(it.stops(), 0);
}

#[test]
fn a_host_that_sees_no_input_takes_no_move_from_outside() {
    let mut it = Simulation::talking(BLIND, false, false);
    it.play([Ask { to: B, inside: false }]);
    assert!(was_refused(&it, &Refusal::CannotSeeInput));
}

#[test]
fn a_second_asker_is_told_that_a_move_is_under_way() {
    let mut it = Simulation::talking(WITH_MOD, false, false);
    it.play([Ask { to: B, inside: false }, Ask { to: C, inside: false }, Wait(10_000)]);
    assert!(was_refused(&it, &Refusal::Busy) && it.on == B);
}
