//! Many background sessions at one limit, on the real Claude Code.

use std::collections::BTreeSet;

use switch_testkit::{Gate, Reply, eventually, is_running};

use crate::job_rig::{Jobs, noting, steps_done};
use crate::rig::Route;
use crate::steps::amount;

#[test]
fn jobs_that_meet_one_limit_spread_over_the_pool_and_do_each_step_once() {
    let Some(home) = Jobs::new(Route::Mod, &["two", "three"]) else { return };
    home.switchctl(["list", "--refresh"]).ok();
    let (number, gate) = (amount(3, 10), Gate::new());
    let held = gate.clone();
    home.mock().script(move |request, _| {
        let job = (0..number)
            .find(|it| request.is_turn() && request.mentions(&format!("chore-{it}!")))?;
        Some(match steps_done(request) {
            0 => noting(format!("{job}a")).held_by(&held),
            1 => noting(format!("{job}b")),
            _ => Reply::text("All done."),
        })
    });
    let ids = Vec::from_iter((0..number).map(|it| home.start(&[&format!("chore-{it}!")])));
    eventually("every first request", || home.answered_on().len() == ids.len());
    home.mock().account("work", |account| account.reject("five_hour"));
    gate.open();

    eventually("every last request", || home.answered_on().len() >= 3 * ids.len());
    let mut accounts = BTreeSet::new();
    for id in &ids {
        eventually("the job's end", || home.shown(id)["state"] == "idle");
        let shown = home.shown(id);
        accounts.insert(shown["account"].as_str().unwrap().to_owned());
        home.command("claude").args(["stop", id]).run().ok();
        eventually("its launcher's end", || !is_running(shown["pid"].as_u64().unwrap() as u32));
    }
    assert_eq!(Vec::from_iter(accounts), ["three", "two"]);
    let steps = home.read("steps");
    assert_eq!(steps.lines().count(), 2 * ids.len(), "{steps}");
    assert_eq!(BTreeSet::from_iter(steps.lines()).len(), 2 * ids.len(), "{steps}");
    assert_eq!(home.answered_on().len(), 3 * ids.len());
}
