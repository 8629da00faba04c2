//! Random orders of events. The simulation checks the promises as it goes.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use switch_machine::Order;

use crate::simulation::{A, B, C, Host, InputAccess, JOB, Key, Simulation, Step};

#[derive(Clone, Debug)]
struct Run {
    host: Host,
    auto: bool,
    context: bool,
    /// Which of the pool's three accounts have a cap.
    caps: [bool; 3],
    /// The third is billed.
    is_billed: bool,
    dice: Vec<u8>,
    steps: Vec<Step>,
}

impl Run {
    fn play(self) -> Simulation {
        let mut it = Simulation::new(self.host, self.auto, self.context, self.dice);
        if self.is_billed {
            it.accounts.bill(C);
        }
        for account in [A, B, C].into_iter().filter(|&account| self.caps[account]) {
            it.accounts.cap(account);
        }
        it.play(self.steps);
        it.check_progress();
        it
    }
}

fn key() -> impl Strategy<Value = Key> {
    let others = [Key::Letter, Key::Letter, Key::Erase, Key::Escape, Key::OpenSettings];
    prop_oneof![
        (0..4u8).prop_map(|tools| Key::Send { tools }),
        prop::sample::select(others.to_vec())
    ]
}

fn step() -> impl Strategy<Value = Step> {
    use prop::sample::select;
    let (account, used) = (|| 0..4usize, || select(vec![10, 93, 100, 100]));
    let orders = [Order::Auto(true), Order::Auto(false), Order::Context(true), Order::HandOff];
    let faults = [Step::Pays, Step::Pays, Step::SignOut, Step::BreakResume, Step::BreakChecks];
    let rare = [
        Step::GiveUpAsking,
        Step::Clear,
        Step::Compact,
        Step::MisleadRule,
        Step::EndCommand,
        Step::ScheduledPrompt,
        Step::BlockNextPrompt,
        Step::FailNextRequest,
        Step::LimitOpensMenu,
        Step::InterruptStart,
        Step::Cancel,
        Step::FailNextCollect,
    ];
    let in_tools = [Step::AskPermission, Step::StartCommand, Step::StartSubagent { tools: 2 }];
    prop_oneof![
        60 => prop_oneof![0..300u64, 0..2_000u64, 1_000..5_000u64].prop_map(Step::Wait),
        4 => select(vec![30_000, 70_000, 700_000]).prop_map(Step::Wait),
        30 => key().prop_map(Step::Press),
        4 => key().prop_map(Step::PressAtNextHold),
        8 => (account(), any::<bool>()).prop_map(|(to, inside)| Step::Ask { to, inside }),
        2 => account().prop_map(|to| Step::Force { to }),
        4 => select(orders.to_vec()).prop_map(Step::Order),
        4 => select(vec![20, 85]).prop_map(Step::Context),
        2 => select(vec![Some(1), Some(3), None]).prop_map(Step::Budget),
        8 => used().prop_map(Step::Use),
        6 => (account(), used()).prop_map(|(account, used)| Step::Poll { account, used }),
        6 => (select(faults.to_vec()), account()).prop_map(|(fault, account)| fault(account)),
        12 => select(in_tools.to_vec()),
        12 => select(rare.to_vec()),
        1 => select(vec![Step::Crash, Step::Order(Order::Explain), Step::Order(Order::Reset)]),
    ]
}

fn run() -> impl Strategy<Value = Run> {
    let input =
        prop::sample::select(vec![InputAccess::Read, InputAccess::Watch, InputAccess::None]);
    let host = (input, any::<bool>()).prop_map(|(input, holds_requests)| Host {
        input,
        holds_requests: holds_requests && input == InputAccess::Read,
        is_job: false,
    });
    let host = prop_oneof![6 => host, 1 => Just(JOB)];
    let dice = prop::collection::vec(prop_oneof![0..16u8, any::<u8>()], 1..8);
    let steps = prop::collection::vec(step(), 0..80);
    let rarely = || prop::bool::weighted(0.2);
    let ceilings = ([rarely(), rarely(), prop::bool::weighted(0.5)], prop::bool::weighted(0.3));
    (host, prop::bool::weighted(0.85), any::<bool>(), ceilings, dice, steps).prop_map(
        |(host, auto, context, (caps, is_billed), dice, steps)| Run {
            host,
            auto,
            context,
            caps,
            is_billed,
            dice,
            steps,
        },
    )
}

/// The sample is fixed. `PROPTEST_RNG_SEED` draws another, and `PROPTEST_CASES` a larger one.
#[test]
fn no_order_of_events_breaks_a_promise_and_every_hard_situation_is_reached() {
    let mut config = ProptestConfig { failure_persistence: None, ..Default::default() };
    config.cases = config.cases.max(2_000);
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let reached = RefCell::new(BTreeSet::new());
    let play = |run: Run| {
        let mut played = run.play();
        reached.borrow_mut().append(&mut played.reached);
        Ok(())
    };
    TestRunner::new(config).run(&run(), play).unwrap_or_else(|why| panic!("{why}"));
    let reached = reached.into_inner();
    let wanted = [
        "Ctrl+C at a start",
        "a background command",
        "a billed request",
        "a blocked prompt",
        "a prompt past the budget",
        "a prompt that is told of the budget",
        "a subagent that is stopped for a pause",
        "a failed resume",
        "a tool that is ended",
        "a turn ended at its request",
        "a handoff",
        "a key that beats the hold",
        "a move at a limit",
        "a move at a threshold",
        "a move between two steps",
        "a move by hand",
        "a move from extra usage",
        "a restart",
        "a sign-in",
        "a stop",
        "a subagent",
        "a turn carried on",
        "the end of a pause",
    ];
    let missed: Vec<_> = wanted.iter().filter(|it| !reached.contains(*it)).collect();
    assert!(missed.is_empty(), "{missed:?}");
}
