//! Budgets, caps and last resorts over pipes, on the real Claude Code.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use switch_testkit::{Home, Output, Plan, Reply};
use test_case::test_case;

use crate::ceilings::{Asker, STOPPED, accounts, asking, next_step, step};
use crate::rig::{Client, STREAM, log, real, steps};

const OVER_BUDGET: &str = "the budget is spent";

fn set(home: &Home, key: &str, value: &str) {
    home.switchctl(["config", "set", key, value]).ok();
}

/// Each request costs 40 cents, and the model takes `count` steps in a conversation.
fn at_40_cents(home: &Home, count: usize) {
    home.mock().script(move |request, account| {
        account.usage.input_tokens = 100_000;
        Some(next_step(request, count))
    });
}

#[track_caller]
fn assert_stopped(output: &Output, reason: &str) {
    assert_eq!(output.code, 1, "{output}");
    assert!(output.stdout.starts_with(STOPPED) && output.stdout.contains(reason), "{output}");
}

#[test_case(Asker::Mod)]
#[test_case(Asker::ModUnderPolicy)]
fn a_scripts_budget_counts_across_a_move_and_holds_after_a_resume(asker: Asker) {
    let Some(home) = asking(asker) else { return };
    set(&home, "budget.default", "$1.50");
    set(&home, "auto.wait_in_print", "true");
    let mut sent = 0;
    home.mock().script(move |_, account| {
        account.usage.input_tokens = 100_000;
        sent += 1;
        account.usage.reject = (sent == 3).then(|| "five_hour".into());
        (sent != 3).then(step)
    });
    let run = |args: &[&str]| home.command("claude").arg("-p").args(args).stdin("").run();
    assert_stopped(&run(&["work for ever"]), OVER_BUDGET);
    assert_eq!(accounts(&home), ["work", "work", "work", "personal", "personal"]);
    assert_eq!(steps(&home), 4);

    // Nothing but the conversation's own budget has this run followed.
    home.write(".claude-switch/config.json", r#"{"usage": {"poll": false}}"#);
    assert_stopped(&run(&["--continue", "more"]), OVER_BUDGET);
    assert_eq!(accounts(&home).len(), 5, "{}", log(&home));
}

#[test]
fn a_client_sets_a_budget_which_stops_every_turn_until_it_is_raised() {
    let Some(home) = real() else { return };
    set(&home, "auto.enabled", "false");
    at_40_cents(&home, 4);
    let mut client = Client::start(home.command("claude").args(STREAM));
    let mut ask = |text: &str| {
        client.say(text);
        client.result()
    };
    assert_eq!(ask("/switch budget $1"), "budget: $0 of $1 used, at API prices");
    for _ in 0..2 {
        let result = ask("the task");
        assert!(result.starts_with(STOPPED) && result.contains(OVER_BUDGET), "{result}");
        assert_eq!((accounts(&home).len(), steps(&home)), (3, 3));
    }
    assert!(ask("/switch budget").starts_with("budget: $1.20 of $1 used"));
    ask("/switch budget $5");
    assert_eq!(ask("go on"), "[work] done");
    assert!(ask("/switch budget").starts_with("budget: $0.80 of $5 used"));
}

#[test_case("--setting-sources=user"; "with hooks alone")]
#[test_case(r#"--settings={"disableAllHooks":true}"#; "with no hooks either")]
fn without_the_mod_a_budget_says_that_it_stops_after_the_turn_and_does(option: &str) {
    let Some(home) = real() else { return };
    set(&home, "launcher.mod", &option.contains("disableAllHooks").to_string());
    at_40_cents(&home, 1);
    let mut client = Client::start(home.command("claude").args(STREAM).arg(option));
    client.say("/switch budget $0.30");
    assert!(client.result().contains("when the turn ends"));
    client.say("the task");
    assert_eq!(client.result(), "[work] done");
    client.say("more");
    assert!(client.result().contains(OVER_BUDGET), "{}", log(&home));
    assert_eq!((client.close(), accounts(&home).len()), (Some(1), 2));
}

#[test]
fn a_run_with_no_settings_and_no_transcript_is_stopped_and_sees_no_plugin_of_ours() {
    let Some(home) = real() else { return };
    set(&home, "budget.default", "$0.50");
    at_40_cents(&home, 5);
    let options = ["--setting-sources=", "--no-session-persistence", "--allowed-tools=Bash"];
    let mut client = Client::start(home.command("claude").args(STREAM).args(options));
    client.say("the task");
    let plugins = client.wait_for(|it| it["subtype"] == "init")["plugins"].take();
    assert!(plugins.as_array().unwrap().iter().all(|it| it["path"] == "builtin"), "{plugins}");
    assert!(client.result().contains(OVER_BUDGET));
    assert_eq!((accounts(&home).len(), steps(&home)), (2, 2));
}

#[test]
fn runs_at_once_pass_a_cap_by_one_request_each_whoever_chose_the_account() {
    let Some(home) = real() else { return };
    set(&home, "auto.allow_extra_usage", "true");
    for (name, used, cap) in [("work", 10.0, "25"), ("personal", 70.0, "60")] {
        home.mock().account(name, |account| {
            account.subscribe(Plan { session: None, week: 1_000_000.0, ..Plan::max() });
            account.usage.seven_day = Some(used);
        });
        home.switchctl(["auto", "account", name, "normal", "--cap", cap]).ok();
    }
    home.switchctl(["list", "--refresh"]).ok();
    let past_the_cap = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&past_the_cap);
    home.mock().script(move |_, account| {
        counted.fetch_add((account.usage.seven_day >= Some(25.0)).into(), Ordering::SeqCst);
        Some(step())
    });
    let print = |program| home.command(program).args(["-p", "--output-format=json", "go"]);
    let mut runs = [print("claude"), print("claude-work"), home.command("claude").args(STREAM)]
        .map(Client::start);
    runs[2].say("go");
    runs.iter_mut().for_each(Client::close_input);
    for run in &mut runs {
        let result = run.result();
        assert!(result.starts_with(STOPPED) && result.contains("its cap"), "{result}");
        assert_eq!(run.close(), Some(1));
    }
    assert!(past_the_cap.load(Ordering::SeqCst) <= runs.len());
    let sent = accounts(&home);
    assert!(sent.iter().all(|it| it == "work"), "{}", log(&home));
    assert!(home.mock().account("work", |it| it.usage.seven_day >= Some(25.0)));

    assert_stopped(&home.command("claude-work").args(["-p", "late"]).stdin("").run(), "its cap");
    assert_eq!(accounts(&home), sent);
}

/// A home with one account, which refuses Fable when it brings a tool's result.
fn with_a_fallback() -> Option<Home> {
    let home = real()?;
    home.switchctl(["remove", "personal", "--yes"]).ok();
    set(&home, "auto.fallback_model", "sonnet");
    home.mock().script(|request, account| {
        let is_refused = request.model().contains("fable") && request.tool_result().is_some();
        account.usage.reject = is_refused.then(|| "seven_day_overage_included".into());
        (!is_refused && request.prompt() == Some("the task")).then(step)
    });
    Some(home)
}

fn families(home: &Home) -> Vec<String> {
    let answered = home.mock().turns().into_iter().filter(|it| it.status == 200);
    answered.map(|it| it.model().split('-').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_script_goes_on_with_the_fallback_model_and_says_so() {
    let Some(home) = with_a_fallback() else { return };
    let output =
        home.command("claude").args(["-p", "the task", "--model=fable"]).stdin("").run().ok();
    assert_eq!((&*output.stdout, steps(&home)), ("[work] tool finished\n", 1));
    assert!(output.stderr.contains("sonnet stands in"), "{output}");
    assert_eq!(families(&home), ["fable", "sonnet"]);

    // A hook asks before the stream has named the model.
    set(&home, "launcher.mod", "false");
    home.command("claude").args(["-p", "hello", "--model=fable"]).stdin("").run().ok();
    assert_eq!(families(&home), ["fable", "sonnet", "sonnet"], "{}", log(&home));
}

#[test]
fn a_script_that_ended_on_the_fallback_is_resumed_on_its_own_model_once_that_has_room() {
    let Some(home) = with_a_fallback() else { return };
    let run = |args: [&str; 2]| home.command("claude").arg("-p").args(args).stdin("").run().ok();
    run(["the task", "--model=fable"]);
    fs_err::remove_dir_all(home.join(".claude-switch/usage")).unwrap();
    run(["hello", "--continue"]);
    assert_eq!(families(&home), ["fable", "sonnet", "fable"], "{}", log(&home));
}

#[test_case(None; "by itself")]
#[test_case(Some("haiku"); "but not over its own choice")]
fn a_client_gets_its_model_back_when_that_has_room(chosen: Option<&str>) {
    let Some(home) = with_a_fallback() else { return };
    let mut client = Client::start(home.command("claude").args(STREAM).arg("--model=fable"));
    client.say("the task");
    assert_eq!(client.result(), "[work] tool finished");
    if let Some(model) = chosen {
        client.request(json!({"subtype": "set_model", "model": model}));
    }
    home.mock().account("work", |account| account.usage.scoped = [("Fable".into(), 0.0)].into());
    home.edit_state(".claude", |state| state["cachedUsageUtilization"] = Value::Null);
    home.switchctl(["list", "--refresh"]).ok();
    client.say("more");
    assert_eq!(client.result(), "[work] heard: more");
    assert_eq!(families(&home), ["fable", "sonnet", chosen.unwrap_or("fable")], "{}", log(&home));
}

#[test]
fn a_billed_account_takes_a_script_over_only_with_a_cap_and_only_up_to_it() {
    let Some(home) = real() else { return };
    home.switchctl(["remove", "personal", "--yes"]).ok();
    home.write(".claude-api/settings.json", r#"{"apiKeyHelper": "echo tok-api"}"#);
    home.switchctl(["add", "api", "--billed", "--no-login", "--pool", "individual"]).ok();
    home.mock().account("work", |account| account.reject("seven_day"));
    home.mock().script(|request, account| -> Option<Reply> {
        account.usage.input_tokens = 100_000;
        (request.account != "work").then(step)
    });
    let run =
        |program| home.command(program).args(["-p", "go", "--allowed-tools=Bash"]).stdin("").run();
    run("claude").exits(1);
    assert_eq!(accounts(&home), ["work"]);

    home.switchctl(["auto", "account", "api", "reserve", "--cap", "$1"]).ok();
    set(&home, "launcher.mod", "false");
    run("claude").exits(1);
    set(&home, "launcher.mod", "true");
    let settings = home.read_json(".claude/settings.json");
    let mut guarded = settings.clone();
    guarded["hooks"]["PreToolUse"] = json!([{"hooks": [{"type": "command", "command": "exit 2"}]}]);
    home.write(".claude/settings.json", guarded.to_string());
    run("claude").exits(1);
    assert!(log(&home).contains("api lacks hooks that may forbid things here: PreToolUse"));
    assert!(accounts(&home).iter().all(|it| it == "work"));

    home.write(".claude/settings.json", settings.to_string());
    let output = run("claude");
    assert_stopped(&output, "its cap");
    assert!(output.stderr.contains("BILLED"), "{output}");
    assert_stopped(&run("claude-api"), "its cap");
    assert_eq!(accounts(&home).iter().filter(|it| *it == "api").count(), 3, "{}", log(&home));
}

#[test_case("--safe-mode")]
#[test_case(r#"--settings={"disableAllHooks":true}"#; "with no hooks")]
fn a_script_that_no_mod_follows_stops_at_its_budget_and_does_not_begin_at_a_cap(option: &str) {
    let Some(home) = real() else { return };
    set(&home, "budget.default", "$1");
    at_40_cents(&home, 9);
    let run = || {
        home.command("claude-work")
            .args(["-p", "go", option, "--allowed-tools=Bash"])
            .stdin("")
            .run()
    };
    run().exits(1).says("budget");
    assert_eq!(accounts(&home).len(), 3);

    home.switchctl(["list", "--refresh"]).ok();
    home.switchctl(["auto", "account", "work", "normal", "--cap", "1"]).ok();
    run().exits(1).says("at its cap");
    assert_eq!(accounts(&home).len(), 3);
}
