//! A task that never ends, on accounts that would bill it past their limits.

use fastrand::Rng;
use serde_json::json;
use switch_testkit::{Plan, Reply};

use crate::rig::{Route, auto, configure, real, start, wait_log};
use crate::steps::{amount, rng};

const ACCOUNTS: [&str; 2] = ["work", "personal"];

#[test]
fn it_uses_every_session_up_and_nothing_is_billed() {
    let mut rng = rng();
    for _ in 0..amount(1, 20) {
        run_until_paused(rng.fork());
    }
}

fn run_until_paused(mut rng: Rng) {
    let Some(home) = real(Route::Mod, &ACCOUNTS[1..]) else { return };
    configure(&home, auto());
    for name in ACCOUNTS {
        let plan = Plan { session: Some(f64::from(rng.u32(150_000..250_000))), ..Plan::pro() };
        home.mock().account(name, |account| {
            account.subscribe(plan);
            account.extra_usage = true;
        });
    }
    home.mock().script(move |request, _| {
        let command = format!("echo {}", "word ".repeat(rng.usize(1..300)));
        request.is_turn().then(|| Reply::tool("Bash", json!({"command": command})))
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
