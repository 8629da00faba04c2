//! Where a task goes on when its account cannot, on the real Claude Code and accounts with plans.

use serde_json::json;
use switch_testkit::{Home, Login, Payer, Plan, Reply, Screen, eventually, home};

use crate::rig::*;

const PRINT: [&str; 2] = ["-p", "--allowedTools=Bash(echo:*)"];

/// `work` and `others`, all on Max, with the usage manager on.
fn managed(others: &[&str]) -> Option<Home> {
    let home = home!().with_real_claude()?.allowing(&["Bash(echo:*)"]).set_up(others);
    for name in others.iter().chain(&["work"]) {
        home.mock().account(name, |account| account.subscribe(Plan::max()));
    }
    set(&home, "auto.enabled", "true");
    Some(home)
}

fn talking(home: &Home) -> Screen {
    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("[work] heard: hello");
    screen
}

fn spend(home: &Home, name: &str) {
    home.mock().account(name, |account| account.usage.seven_day = Some(100.0));
}

#[test]
fn neither_fable_nor_fast_mode_is_taken_to_where_credits_pay() {
    let Some(home) = managed(&["small", "credits", "plain"]) else { return };
    home.sign_in(dir("small"), Login::new("small").plan("pro"));
    home.mock().account("small", |account| {
        account.subscribe(Plan::pro());
        account.extra_usage = true;
    });
    home.mock().account("credits", |account| account.extra_usage = true);
    home.mock().account("plain", |account| account.usage.five_hour = Some(85.0));
    home.mock().account("credits", |account| account.usage.five_hour = Some(82.0));
    home.switchctl(["list", "--refresh"]).ok();
    spend(&home, "work");
    let run = |args: &[&str]| home.command("claude").args(PRINT).args(args).stdin("").run().ok();

    // The first meets the limit, and the others start elsewhere.
    let fast = ["--model=claude-opus-5-5", r#"--settings={"fastMode": true}"#, "fast"];
    run(&fast).says("[plain] heard: fast");
    run(&fast).says("[plain] heard: fast");
    run(&["--model=fable", "hard"]).says("[credits] heard: hard");
    run(&["easy"]).says("[small] heard: easy");
    assert!(home.mock().billed().is_empty(), "{:?}", home.mock().billed());
}

#[test]
fn an_expired_login_is_left_and_named() {
    let Some(home) = managed(&["personal"]) else { return };
    let screen = talking(&home);
    home.mock().account("work", |account| account.status = Some(401));
    screen.type_line("the next step");
    screen.wait_for("[personal] heard");
    assert!(home.mock().turns().pop().unwrap().mentions("the next step"));
    screen.wait_for("the login of work has expired");
}

#[test]
fn a_script_goes_on_past_an_expired_login_or_fails_as_it_would() {
    let Some(home) = managed(&["personal"]) else { return };
    let run = || home.command("claude").args(PRINT).arg("task").stdin("").run();
    home.mock().account("work", |account| account.status = Some(401));
    assert_eq!(run().ok().stdout.trim(), "[personal] heard: task");
    home.switchctl(["log"]).ok().says("work -> personal: the login of work has expired");
    home.mock().account("personal", |account| account.status = Some(401));
    let failed = run();
    assert!(
        failed.to_string().starts_with("exit code: 1") && !failed.stdout.is_empty(),
        "{failed}"
    );
}

/// The first request of a task on `work` uses its week up, and it then makes `calls` tool calls.
fn wrap_up_after(home: &Home, calls: usize) {
    let mut made = 0;
    home.mock().script(move |request, account| {
        if request.account != "work" || !request.mentions("task") {
            return None;
        }
        account.plan = Some(Plan { wrap_up: 1e6, ..Plan::max() });
        if request.tool_result().is_some() {
            account.usage.seven_day = Some(100.0);
        }
        made += 1;
        let call = Reply::tool("Bash", json!({"command": "echo step"}));
        Some(if made <= calls { call } else { Reply::text("that is all") })
    });
}

fn wrapped_up(home: &Home) -> usize {
    let charges = home.mock().account("work", |account| account.charges.clone());
    charges.iter().filter(|charge| charge.payer == Payer::WrapUp).count()
}

#[test]
fn a_script_that_is_wrapped_up_at_a_limit_goes_on_and_one_that_was_done_does_not() {
    let Some(home) = managed(&["personal"]) else { return };
    let run = || home.command("claude").args(PRINT).arg("task").stdin("").run().ok().stdout;
    wrap_up_after(&home, 1);
    assert_eq!((run().trim(), wrapped_up(&home)), ("that is all", 1));

    home.mock().account("work", |account| account.reset_early());
    crate::plans::refresh(&home, &["work"]);
    wrap_up_after(&home, 2);
    assert_eq!(run().trim(), "[personal] tool finished");
    assert_eq!(wrapped_up(&home), 2);

    // Now it is not stopped before a request that is known to be over the limit.
    set(&home, "auto.allow_extra_usage", "true");
    home.mock().account("work", |account| account.reset_early());
    crate::plans::refresh(&home, &["work"]);
    wrap_up_after(&home, 2);
    assert!(run().starts_with("[personal] heard: Your last turn was interrupted"));
    assert_eq!(wrapped_up(&home), 4);
}

#[test]
fn a_turn_that_is_wrapped_up_at_a_limit_goes_on() {
    let Some(home) = managed(&["personal"]) else { return };
    // Otherwise it moves before the first request that it knows to be over the limit.
    set(&home, "auto.allow_extra_usage", "true");
    let screen = talking(&home);
    wrap_up_after(&home, 2);
    screen.type_line("task");
    screen.wait_for("[personal] heard: Your last turn was interrupted");
    assert_eq!(wrapped_up(&home), 2);
}

#[test]
fn a_pause_ends_when_a_poll_shows_that_the_limit_was_lifted() {
    let Some(home) = managed(&["personal"]) else { return };
    let screen = talking(&home);
    spend(&home, "work");
    spend(&home, "personal");
    screen.type_line("the next step");
    screen.wait_for("paused");
    home.mock().account("work", |account| account.reset_early());
    crate::plans::refresh(&home, &["work"]);
    home.mock()
        .wait_for_request(|it| it.status == 200 && it.mentions("the next step") && it.is_turn());
    assert!(home.mock().turns().iter().all(|turn| turn.account == "work"));
}

#[test]
fn at_a_limit_a_bare_switch_goes_where_there_is_room() {
    let home = home!().set_up(&["spent", "roomy"]);
    home.fake(dir("spent"), |fake| fake.usage.seven_day = Some(100.0));
    home.switchctl(["list", "--refresh"]).ok();
    let spent = id(&home, "spent");
    let used_last = state(&home).update(|registry| {
        registry.get_mut(&spent).unwrap().last_used = Some(jiff::Timestamp::now());
        Ok::<_, switch_registry::Error>(())
    });
    used_last.unwrap();
    let screen = home.command("claude-work").screen();
    screen.wait_for_prompt();
    screen.type_line("@limit");
    screen.wait_for("You've hit your 5-hour limit");
    eventually("the limit is recorded", || five_hour(&home, "work") == Some(100.0));
    screen.type_line("/switch");
    screen.wait_for("work -> roomy");
}
