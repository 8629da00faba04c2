//! Accounts with a plan, as the real Claude Code meets them.

use std::time::Duration;

use serde_json::{Value, json};
use switch_testkit::{Charge, Home, Login, Output, Payer, Plan, epoch};

use crate::mock::{signed_in, usage};

fn ask(home: &Home, args: &[&str]) -> Output {
    let command = home.command("claude").args(["-p", "--allowedTools=Bash(echo:*)"]);
    command.args(args).stdin("").run()
}

fn charges(home: &Home) -> Vec<Charge> {
    home.mock().account("work", |account| account.charges.clone())
}

#[test]
fn figures_move_with_tokens_and_a_session_starts_at_first_use() {
    let Some(home) = signed_in() else { return };
    let mut plan = Plan::pro();
    plan.weights.cache_read = 0.0;
    plan.weights.models.insert("opus".into(), 3.0);
    home.mock().account("work", |account| account.subscribe(plan));
    assert_eq!(usage(&home)["five_hour"], json!({"utilization": 0, "resets_at": null}));

    let first = ask(&home, &["--model=opus", "--output-format=json", "hello"]).ok().stdout;
    ask(&home, &["--model=opus", "--continue", "again"]).ok();
    home.mock().account("work", |account| {
        assert!((account.usage.five_hour_reset - epoch() - 5 * 3600).abs() < 300);
        let weight: f64 = account.charges.iter().map(|charge| charge.weight).sum();
        assert!((account.usage.five_hour.unwrap() - weight / 1e4).abs() < 1e-6);
        account.pass(Duration::from_secs(5 * 3600));
        assert_eq!(account.usage.five_hour, Some(0.0));
        assert!((account.usage.seven_day.unwrap() - weight / 1e5).abs() < 1e-6);
    });
    ask(&home, &["--model=opus", "--continue", "later"]).ok();

    let turns: Vec<_> = charges(&home).into_iter().filter(|it| it.request.is_turn()).collect();
    let [cold, warm, expired] = [0, 1, 2].map(|nth| turns[nth].tokens);
    let told: Value = serde_json::from_str(&first).unwrap();
    assert_eq!(told["usage"]["cache_creation_input_tokens"], cold.cache_write);
    assert!(cold.cache_read == 0 && cold.cache_write > 1000, "{cold:?}");
    assert_eq!(warm.cache_read, cold.cache_write);
    assert!(expired.cache_read == 0 && expired.cache_write > cold.cache_write, "{expired:?}");
    let plain = warm.input + 2 * warm.cache_write + 5 * warm.output;
    assert_eq!(turns[1].weight, 3.0 * plain as f64);
}

#[test]
fn a_limit_lets_a_turn_wrap_up_and_then_refuses_or_bills() {
    let Some(home) = signed_in() else { return };
    let plan = Plan { week: 100.0, wrap_up: 1e6, ..Plan::ultra() };
    home.mock().account("work", |account| account.subscribe(plan));
    ask(&home, &[r#"@tool Bash {"command": "echo hi"}"#]).ok().says("tool finished");
    let payers = || Vec::from_iter(charges(&home).iter().map(|charge| charge.payer));
    assert_eq!(payers(), [Payer::Plan, Payer::WrapUp]);
    let report = usage(&home);
    assert!(report["five_hour"].is_null() && report["seven_day"]["utilization"] == 100);
    ask(&home, &["more"]).says("You've hit your weekly limit");

    home.mock().account("work", |account| account.extra_usage = true);
    ask(&home, &["paid"]).ok();
    home.mock().account("work", |account| account.reset_early());
    ask(&home, &["free"]).ok();
    home.mock().account("work", |account| account.subscribe(Plan::pro()));
    ask(&home, &["--model=fable", "not included"]).ok();
    ask(&home, &["--model=claude-opus-5-5", r#"--settings={"fastMode": true}"#, "fast"]).ok();
    let billed = home.mock().billed();
    let prompts: Vec<_> = billed.iter().filter_map(|charge| charge.request.prompt()).collect();
    assert_eq!(prompts, ["paid", "not included", "fast"]);
}

#[test]
fn a_refresh_token_works_once() {
    let Some(home) = signed_in() else { return };
    home.mock().account("work", |account| account.subscribe(Plan::max()));
    // The second sign-in stores the same token again, as a copy of a login would.
    for _ in 0..2 {
        home.sign_in(".claude", Login::new("work").expired());
        usage(&home);
    }
    let refreshes = home.mock().requests().into_iter().filter(|it| it.path == "/v1/oauth/token");
    assert_eq!(Vec::from_iter(refreshes.map(|it| it.status).take(2)), [200, 400]);
}
