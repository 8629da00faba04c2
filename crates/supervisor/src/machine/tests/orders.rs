//! Events in random orders.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use switch_protocol::Control;
use switch_registry::Config;
use switch_terminal::Key;

use super::simulation::{BRIEF, Simulation, Step, TYPED};
use crate::machine::Action;

/// A few steps at a time, since single ones seldom get far into a handoff.
fn steps() -> impl Strategy<Value = Vec<Step>> {
    let wait = |millis| Step::Wait(Duration::from_millis(millis));
    let finish = || (0..3usize, 0..8usize).prop_map(|(job, outcome)| Step::Finish { job, outcome });
    let keys = [Key::Char(TYPED), Key::Enter, Key::Escape, Key::Backspace, Key::Ctrl('c'), Key::Up];
    let controls = [
        Control::HandOff,
        Control::Reset,
        Control::Refresh,
        Control::Auto(false),
        Control::Auto(true),
        Control::Context(false),
        Control::Context(true),
    ];
    let rare = [
        Step::DieAtStart,
        Step::StartAsking { spent: true },
        Step::StartAsking { spent: false },
        Step::Permission,
        Step::StartSubagent,
        Step::FinishSubagent,
        Step::Compact,
        Step::Answer(""),
        Step::Statusline(20),
    ];
    let one = prop_oneof![
        4 => select(keys.to_vec()).prop_map(Step::Press),
        8 => Just(Step::Proceed),
        8 => finish(),
        6 => select(vec![10, 600, 3_000, 20_000, 70_000, 700_000]).prop_map(wait),
        6 => select(vec![Step::ToolBatch, Step::Answer(BRIEF), Step::Statusline(90)]),
        4 => select(rare.to_vec()),
        1 => any::<(bool, bool)>().prop_map(|(limit, menu)| Step::Fail { limit, menu }),
        1 => any::<bool>().prop_map(|inside| Step::Ask { inside }),
        1 => select(controls.to_vec()).prop_map(Step::Control),
    ];
    let prompt = vec![Step::Press(Key::Char(TYPED)), Step::Press(Key::Enter), Step::Proceed];
    let reply = finish()
        .prop_map(move |finish| vec![Step::Proceed, Step::Answer(BRIEF), finish, wait(600)]);
    let few = prop_oneof![12 => one.prop_map(|step| vec![step]), 1 => Just(prompt), 2 => reply];
    prop::collection::vec(few, 0..120).prop_map(|steps| steps.concat())
}

fn play(has_pty: bool, steps: Vec<Step>) -> Simulation {
    let mut config = Config::default();
    (config.auto.enabled, config.context.enabled) = (true, true);
    let mut simulation = Simulation::new(has_pty, config);
    [Step::Proceed].into_iter().chain(steps).for_each(|step| simulation.take(step));
    simulation
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, max_shrink_iters: 20_000, ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_events_does_harm_or_keeps_the_users_keys(has_pty in prop::bool::weighted(0.9), steps in steps()) {
        let mut simulation = play(has_pty, steps);
        for step in [Step::Control(Control::Auto(false)), Step::Control(Control::Context(false))] {
            simulation.take(step);
        }
        for _ in 0..12 {
            simulation.take(Step::Finish { job: 0, outcome: 0 });
            simulation.take(Step::Proceed);
            simulation.take(Step::Wait(Duration::from_secs(20)));
        }
        prop_assert!(simulation.over || simulation.held.is_none());
    }
}

#[test]
fn the_random_orders_reach_every_dangerous_action() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let mut all = Vec::new();
    for _ in 0..256 {
        all.extend(play(true, steps().new_tree(&mut runner).unwrap().current()).actions);
    }
    let times = |which: fn(&Action) -> bool| all.iter().filter(|action| which(action)).count();
    assert!(times(|it| matches!(it, Action::Type(line) if line == "/clear")) > 10);
    assert!(times(|it| matches!(it, Action::Type(line) if line == "/color red")) > 0);
    assert!(times(|it| matches!(it, Action::Start(start) if start.prompt.is_some())) > 0);
    assert!(times(|it| matches!(it, Action::Start(start) if start.setback.is_some())) > 0);
    assert!(times(|it| matches!(it, Action::Kill)) > 0);
}
