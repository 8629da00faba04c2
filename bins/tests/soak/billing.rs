//! A task that never ends, on accounts that would bill it past their limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use switch_testkit::{Plan, Reply, seed};

use crate::rig::{Route, Seat, add_hook, auto, configure, real, start, wait_log};
use crate::steps::amount;

const ACCOUNTS: [&str; 2] = ["work", "personal"];

/// What the model does with one request.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// Runs a command that prints this many words.
    Command(usize),
    /// Starts a background command, or where there are none waits for a subagent. Two agents at once
    /// could both be past their checkpoints as the first uses the account up.
    Delegate,
    /// Ends the turn, which a Stop hook sends round again.
    Finish,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        3 => (1..300_usize).prop_map(Step::Command),
        2 => Just(Step::Delegate),
    ];
    (prop::collection::vec(step, 1..6), any::<bool>()).prop_map(|(steps, finishes)| {
        steps.into_iter().chain(finishes.then_some(Step::Finish)).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: amount(3, 40) as u32,
        rng_seed: RngSeed::Fixed(seed()),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_uses_every_session_up_and_nothing_is_billed(
        seat in prop_oneof![Just(Seat::Individual), Just(Seat::Team)],
        sessions in [100_000.0..160_000.0, 100_000.0..160_000.0],
        has_background_tasks in any::<bool>(),
        steps in steps(),
    ) {
        run_until_paused(seat, sessions, has_background_tasks, steps);
    }
}

fn run_until_paused(seat: Seat, sessions: [f64; 2], has_background_tasks: bool, steps: Vec<Step>) {
    let Some(mut home) = real(Route::Mod, &ACCOUNTS[1..]) else { return };
    if !has_background_tasks {
        home.set_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    }
    seat.give_to(&home, &ACCOUNTS);
    configure(&home, auto());
    add_hook(&home, "Stop", "", "exit 2");
    for (name, session) in ACCOUNTS.into_iter().zip(sessions) {
        home.mock().account(name, |account| {
            account.subscribe(Plan { session: Some(session), ..Plan::pro() });
            account.extra_usage = true;
        });
    }
    let mut steps = steps.into_iter().cycle();
    home.mock().script(move |request, _| {
        if !request.mentions("work for ever") {
            return None;
        }
        Some(match steps.next()? {
            Step::Command(words) => {
                Reply::tool("Bash", json!({"command": format!("echo {}", "word ".repeat(words))}))
            }
            Step::Delegate if has_background_tasks => {
                Reply::tool("Bash", json!({"command": "echo later", "run_in_background": true}))
            }
            Step::Delegate => {
                let prompt = r#"@tool Bash {"command": "echo dug"}"#;
                let agent = json!({"description": "Dig", "prompt": prompt});
                Reply::tool("Agent", agent)
            }
            Step::Finish => Reply::text("that is all"),
        })
    });
    let screen = start(&home, "claude");
    screen.type_line("work for ever");
    let is_spent = |name| home.mock().account(name, |it| it.usage.five_hour >= Some(100.0));
    wait_log(&home, "paused:", 1);
    assert!(ACCOUNTS.into_iter().all(is_spent), "it paused beside an account with room");
    screen.wait_gone("esc to interrupt");
    assert!(home.mock().billed().is_empty(), "{:?}", home.mock().billed());
    println!("{} requests until the pause, and none billed", home.mock().turns().len());
}
