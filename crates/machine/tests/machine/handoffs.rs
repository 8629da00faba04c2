//! The context manager.

use switch_machine::{HandoffStatus, Inability, NoHandoff, Obstacle, Order};

use crate::simulation::Step::{Context, Press, Wait};
use crate::simulation::{B, Key, Simulation, Step, WITH_MOD, WITHOUT_MOD};

const WHOLE: [&str; 4] = ["request", "clear", "colour", "carry on"];
const LONG_TURN: Step = Press(Key::Send { tools: 3 });

#[test]
fn a_handoff_waits_until_the_answer_has_been_read() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, false, true);
        it.play([Context(85), Wait(55_000)]);
        assert!(it.submitted().is_empty());
        it.play([Wait(15_000)]);
        assert_eq!(it.submitted(), WHOLE);
    }
}

#[test]
fn a_handoff_waits_for_a_draft_however_old() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, false, true);
        it.play([Press(Key::Letter), Context(85), Wait(3_600_000)]);
        assert_eq!(it.status().handoff, HandoffStatus::Waiting(Obstacle::Draft));
        assert!(it.submitted().is_empty());
    }
}

#[test]
fn three_empty_briefs_leave_the_conversation_alone_until_it_is_reset() {
    let mut it = Simulation::talking(WITH_MOD, false, true);
    it.brief = "";
    it.play([Context(85), Wait(3_600_000)]);
    assert_eq!(it.submitted(), ["request"; 3]);
    assert_eq!(it.status().handoff, HandoffStatus::LeftAlone(NoHandoff::FailedTooOften));
    it.play([Step::Order(Order::Reset), Wait(5_000)]);
    assert_eq!(it.submitted(), ["request"; 4]);
}

#[test]
fn a_stopped_turn_goes_on_when_its_brief_fails() {
    let mut it = Simulation::talking(WITH_MOD, false, true);
    it.brief = "";
    it.play([Context(85), LONG_TURN, Wait(15_000)]);
    assert_eq!(it.submitted(), ["request", "carry on"]);
}

#[test]
fn a_conversation_that_starts_above_the_mark_is_left_alone() {
    let mut it = Simulation::talking(WITH_MOD, false, true);
    it.play([Context(85), LONG_TURN, Wait(15_000), Context(85), Wait(600_000)]);
    assert_eq!(it.submitted(), WHOLE);
    assert_eq!(it.status().handoff, HandoffStatus::LeftAlone(NoHandoff::StartsAboveMark));
}

#[test]
fn a_brief_that_a_background_task_overtakes_is_asked_for_again() {
    let mut it = Simulation::talking(WITH_MOD, false, true);
    it.play([Context(85), LONG_TURN, Wait(2_000), Step::StartCommand]);
    it.until(|it| !it.submitted().is_empty());
    it.play([Wait(500), Step::EndCommand, Wait(15_000)]);
    assert_eq!(it.submitted()[..3], ["request", "request", "clear"]);
}

#[test]
fn nothing_follows_a_compaction() {
    let mut it = Simulation::talking(WITH_MOD, false, true);
    it.play([Context(85), Step::Compact, LONG_TURN, Wait(600_000)]);
    assert!(it.submitted().is_empty());
}

#[test]
fn nothing_is_submitted_while_the_host_is_unable_to() {
    let mut it = Simulation::talking(WITHOUT_MOD, false, true);
    it.cannot_submit = Some(Inability::UntestedVersion);
    it.play([Context(85), LONG_TURN, Wait(600_000)]);
    let unable = NoHandoff::Unable(Inability::UntestedVersion);
    assert_eq!(it.status().handoff, HandoffStatus::LeftAlone(unable));
    it.cannot_submit = None;
    it.play([Step::Order(Order::Refresh), Wait(15_000)]);
    assert_eq!(it.submitted(), WHOLE);
}

#[test]
fn a_limit_in_a_handoff_moves_the_conversation_and_then_finishes_it() {
    for host in [WITH_MOD, WITHOUT_MOD] {
        let mut it = Simulation::talking(host, true, true);
        it.play([Context(85), LONG_TURN]);
        it.until(|it| !it.submitted().is_empty());
        it.play([Step::Use(100), Wait(30_000)]);
        assert_eq!((it.on, &it.submitted()[1..]), (B, &WHOLE[..]), "{host:?}");
    }
}
