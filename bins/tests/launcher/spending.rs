//! Budgets, caps and the fallback model, on the real Claude Code.

use serde_json::json;
use switch_testkit::{Home, Plan, Reply, Request, Screen, eventually, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

const STOPPED: &str = "the budget is spent, so work stops";

fn step() -> Reply {
    Reply::tool("Bash", json!({"command": "echo step"}))
}

fn is_endless(request: &Request) -> bool {
    request.is_turn() && request.mentions("tirelessly")
}

/// Each request of a task that runs tirelessly costs 40 cents.
fn at_40_cents(home: &Home) {
    home.mock().script(|request, account| {
        account.usage.input_tokens = 100_000;
        (is_endless(request) && !request.mentions("one question")).then(step)
    });
}

fn answered(home: &Home) -> usize {
    home.mock().turns().iter().filter(|it| it.status == 200 && is_endless(it)).count()
}

fn wait_stopped(home: &Home, screen: &Screen, times: usize) {
    wait_log(home, "budget: stopping the turn", times);
    wait_idle(home, screen);
}

#[test_matrix([Seat::Individual, Seat::Team])]
fn a_budget_follows_a_move_and_a_resume_and_a_prompt_is_told_of_it_once(seat: Seat) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    seat.give_to(&home, &["work", "personal"]);
    let notify = home.script("notify", r#"echo "$1" >>~/told"#);
    configure(&home, json!({"auto": {"enabled": true}, "notify": {"command": [notify]}}));
    let screen = start(&home, "claude");
    // What came before the budget does not count.
    home.mock().account("work", |account| account.usage.input_tokens = 100_000);
    talk(&home, &screen, "work", "first prompt");
    screen.type_line("/switch budget $1.90");
    screen.wait_for("budget: $0 of $1.90 used");
    let mut sent = 0;
    home.mock().script(move |request, account| {
        account.usage.input_tokens = 100_000;
        sent += 1;
        if sent == 3 {
            account.reject("five_hour");
            return None;
        }
        (!request.mentions("one question")).then(step)
    });
    screen.type_line("work tirelessly");
    wait_stopped(&home, &screen, 1);
    screen.wait_for(STOPPED);
    screen.wait_for("budget spent");
    assert_eq!(
        (answered(&home), home.mock().turns().pop().unwrap().account),
        (5, "personal".into())
    );
    eventually("the notification", || home.exists("told") && home.read("told").contains(STOPPED));
    screen.type_line("/exit");
    screen.wait_exit();

    let screen = start(&home, "claude --continue");
    home.switchctl(["budget"]).ok().says("budget: $2 of $1.90 used");
    screen.type_line("one question");
    screen.wait_for("the budget is spent, so this was not sent");
    screen.wait_until("the prompt to be back", |view| {
        view.at_prompt() && view.shows("❯ one question")
    });
    assert_eq!(answered(&home), 5);
    screen.send(key::ENTER);
    screen.wait_for("heard: one question");
    wait_idle(&home, &screen);
    talk(&home, &screen, "personal", "another question");
}

#[test]
fn the_default_budget_counts_subagents_and_handoffs_and_a_new_one_lets_the_work_go_on() {
    let Some(home) = real(Mod, &[]) else { return };
    home.switchctl(["config", "set", "budget.default", "$1.50"]).ok();
    home.mock().script(|request, account| {
        account.usage.input_tokens = 100_000;
        if request.prompt().is_some_and(|it| it.contains("Write a handoff brief")) {
            return Some(Reply::text("A brief.\nSTATUS: done"));
        }
        (is_endless(request) && !request.mentions("A brief.")).then(step)
    });
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    screen.wait_for("$1.10 left");
    screen.type_line("/switch context now");
    screen.wait_for("handed off");
    wait_idle(&home, &screen);
    let used = home.switchctl(["budget"]).ok().stdout;
    assert!(used.contains("$0.8") || used.contains("$0.9"), "{used}");

    let agent = json!({"description": "Dig", "prompt": "dig tirelessly"});
    screen.type_line(&format!("@tool Agent {agent}"));
    screen.wait_for("was stopped by Claude");
    wait_idle(&home, &screen);
    let is_subagents = |it: &&Request| is_endless(it) && !it.mentions("A brief.");
    let dug = || home.mock().turns().iter().filter(is_subagents).count();
    assert!(dug() <= 1, "{}", dug());

    let pid = screen.pid().to_string();
    home.switchctl(["budget", "$3", "--launcher", &pid]).ok().says("$0 of $3");
    wait_log(&home, STOPPED, 2);
    assert!((3..=9).contains(&dug()), "{}", dug());
    home.switchctl(["budget", "off"]).ok().says("has no budget");
    eventually("the work to go on", || dug() > 12);
}

#[test]
fn a_share_is_of_the_week_of_the_account_that_it_was_set_on() {
    let Some(home) = real(Mod, &[]) else { return };
    home.mock().account("work", |account| account.usage.seven_day = Some(20.0));
    home.mock().script(|request, account| {
        let rise = if is_endless(request) { 2.0 } else { 0.0 };
        account.usage.seven_day = account.usage.seven_day.map(|used| used + rise);
        is_endless(request).then(step)
    });
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    screen.type_line("/switch budget 7%");
    screen.wait_for("budget: 0% of 7% used");
    screen.type_line("work tirelessly");
    wait_stopped(&home, &screen, 1);
    assert_eq!(answered(&home), 4);
    home.switchctl(["budget", "7"]).exits(2).says("a shell needs in single quotes");

    // The keys of this line are no sign that the user takes over, or the wait would be an hour.
    configure(&home, json!({"context": {"idle_seconds": 3600}}));
    screen.type_line("/switch budget 3%");
    wait_stopped(&home, &screen, 2);
    assert_eq!(answered(&home), 6);
}

#[test]
fn a_budget_counts_a_script_on_its_conversation_and_goes_with_a_copy() {
    let Some(home) = real(Mod, &[]) else { return };
    at_40_cents(&home);
    let screen = start(&home, "claude");
    home.switchctl(["budget", "$5"]).ok();
    talk(&home, &screen, "work", "first prompt");
    let first = session(&home, &screen)["conversation"].clone();
    let script = ["-p", "a script", "--resume", first.as_str().unwrap()];
    home.command("claude").args(script).stdin("").run().ok();
    talk(&home, &screen, "work", "second prompt");
    let used = home.switchctl(["budget"]).ok().says("of $5 used").stdout;
    assert!(used.contains("$1.2") || used.contains("$1.3"), "{used}");
    screen.type_line("/branch");
    wait_session(&home, &screen, "the branch", |it| it["conversation"] != first);
    assert_eq!(home.switchctl(["budget"]).ok().stdout, used);
    wait_idle(&home, &screen);
    screen.type_line("/exit");
    screen.wait_exit();
    let _fork =
        start(&home, &format!("claude --resume {} --fork-session", first.as_str().unwrap()));
    assert_eq!(home.switchctl(["budget"]).ok().stdout, used);
}

#[test]
fn without_the_mod_a_budget_says_where_it_stops_and_stops_there() {
    let Some(home) = real(Keys, &[]) else { return };
    let screen = start(&home, "claude --allowed-tools Bash");
    home.switchctl(["budget", "$1"]).ok().says("requests cannot be held here");
    at_40_cents(&home);
    screen.type_line("work tirelessly");
    wait_stopped(&home, &screen, 1);
    assert_eq!(answered(&home), 3);
}

#[test]
fn two_terminals_pass_a_cap_by_one_request_each_and_go_to_no_account_past_its_own() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, json!({"auto": {"enabled": true, "allow_extra_usage": true}}));
    for (name, used) in [("work", 10.0), ("personal", 70.0)] {
        home.mock().account(name, |account| {
            account.subscribe(Plan { session: None, week: 1_000_000.0, ..Plan::max() });
            account.usage.seven_day = Some(used);
        });
    }
    home.switchctl(["auto", "account", "work", "normal", "--cap", "25"]).ok().says("cap 25%");
    home.switchctl(["auto", "account", "personal", "normal", "--cap", "60%"]).ok();
    home.switchctl(["auto", "account", "work", "normal", "--cap", "$9"]).exits(1).says("--cap 60");
    let past_the_cap = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counted = past_the_cap.clone();
    home.mock().script(move |request, account| {
        if account.usage.seven_day >= Some(25.0) {
            counted.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        }
        is_endless(request).then(step)
    });
    let screens = ["claude", "claude"].map(|line| start(&home, line));
    screens.iter().for_each(|screen| screen.type_line("work tirelessly"));
    for screen in &screens {
        screen.wait_for("work is at its cap");
        screen.wait_gone("esc to interrupt");
    }
    assert!(past_the_cap.load(std::sync::atomic::Ordering::SeqCst) <= screens.len());
    assert!(home.mock().turns().iter().all(|turn| turn.account == "work"));
    home.switchctl(["auto", "explain"]).ok().says("personal: at its cap");

    home.switchctl(["auto", "account", "personal", "normal", "--cap", "80"]).ok();
    wait_sent(&home, "personal", "tirelessly");
}

#[test_matrix([Mod, Keys], [false])]
#[test_matrix([Mod], [true])]
fn the_fallback_model_stands_in_until_the_users_has_room_and_no_setting_changes(
    route: Route,
    is_resumed: bool,
) {
    let Some(home) = real(route, &[]) else { return };
    configure(&home, json!({"auto": {"enabled": true, "fallback_model": "sonnet"}}));
    let settings = home.read(".claude/settings.json");
    let mut screen = start(&home, "claude --model claude-opus-5-6");
    // Without the mod it is the statusline that names the model.
    screen.wait_for("week");
    talk(&home, &screen, "work", "first prompt");
    home.mock().account("work", |account| account.reject("seven_day_opus"));
    screen.type_line("the chore");
    screen.wait_for("is spent in the whole pool, so sonnet stands in for it");
    let sent = home
        .mock()
        .wait_for_request(|it| it.status == 200 && it.is_turn() && it.mentions("the chore"));
    assert!(sent.model().contains("sonnet"), "{}", sent.model());
    screen.wait_for("fallback sonnet");
    wait_idle(&home, &screen);
    if is_resumed {
        screen.type_line("/exit");
        screen.wait_exit();
        screen = start(&home, "claude --continue");
        screen.wait_for("fallback sonnet");
    }

    home.mock().account("work", |account| {
        account.usage.reject = None;
        let mut report = account.usage.report();
        report["seven_day_opus"] = report["seven_day"].clone();
        account.answer_usage_with(200, report);
    });
    home.edit_state(".claude", |state| state["cachedUsageUtilization"] = json!(null));
    home.switchctl(["list", "--refresh"]).ok();
    screen.type_line("next prompt");
    // Where its request cannot be held, the turn ends first.
    assert_eq!(wait_sent(&home, "work", "next prompt").model().contains("opus"), route == Mod);
    wait_log(&home, "still on work: claude-opus-5-6 has room again", 1);
    wait_idle(&home, &screen);
    screen.type_line("last prompt");
    assert_eq!(wait_sent(&home, "work", "last prompt").model(), "claude-opus-5-6");
    assert_eq!(home.read(".claude/settings.json"), settings);
}

#[test_matrix([Mod, Keys])]
fn a_billed_account_is_the_last_resort_up_to_its_cap_and_is_left_for_a_subscription(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    home.write(".claude-api/settings.json", r#"{"apiKeyHelper": "echo tok-api"}"#);
    home.switchctl(["add", "api", "--billed", "--no-login", "--pool", "individual"]).ok();
    home.trust(".claude-api", home.project());
    configure(&home, auto());
    let screen = start(&home, "claude --allowed-tools Bash");
    // A late report of a low figure would count as a limit that has been lifted.
    home.mock().account("work", |account| account.usage.seven_day = Some(60.0));
    talk(&home, &screen, "work", "first prompt");
    home.mock().account("work", |account| account.reject("seven_day"));
    home.mock().script(|request, account| {
        account.usage.input_tokens = 100_000;
        (request.account == "api" && is_endless(request)).then(step)
    });
    let billed = || home.mock().turns().iter().filter(|it| it.account == "api").count();
    screen.type_line("work tirelessly");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    assert_eq!(billed(), 0);

    home.switchctl(["auto", "account", "api", "normal", "--cap", "$1"]).ok();
    screen.wait_for("api is now BILLED, up to $1 a day");
    wait_log(&home, "api is at its cap", 1);
    screen.wait_gone("esc to interrupt");
    assert_eq!(billed(), 3, "{}", log(&home));
    home.switchctl(["auto", "off"]).ok();
    wait_log(&home, "api is billed, and the usage manager has been turned off", 1);

    home.mock().account("work", |it| (it.usage.reject, it.usage.seven_day) = (None, Some(5.0)));
    home.edit_state(".claude", |state| state["cachedUsageUtilization"] = json!(null));
    home.switchctl(["list", "--refresh"]).ok();
    home.mock().wait_for_request(|it| it.account == "work" && it.status == 200 && is_endless(it));
    assert_eq!(billed(), 3);
}
