//! What a limit and paid extra usage look like in the real Claude Code.

use std::sync::mpsc;

use serde_json::json;
use switch_testkit::{DEADLINE, Gate, Home, Reply, Screen, epoch, eventually, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

const MENU: &str = "What do you want to do?";
const HINT: &str = "/rate-limit-options has Claude's own choices";

fn hit_the_limit(home: &Home, screen: &Screen, claim: &str) {
    home.mock().account("work", |account| account.reject(claim));
    screen.type_line("the task");
    screen.wait_for("You've hit your");
}

#[test_matrix([Mod, Keys], ["five_hour", "seven_day"])]
fn typing_a_name_with_a_digit_answers_no_menu_and_the_turn_goes_on(route: Route, claim: &str) {
    let Some(home) = real(route, &["team2"]) else { return };
    let screen = start(&home, "claude");
    hit_the_limit(&home, &screen, claim);
    if (route, claim) == (Keys, "seven_day") {
        screen.wait_for(MENU);
    }
    for letter in "/switch team2".chars() {
        screen.send(letter.to_string());
    }
    screen.wait_for("❯ /switch team2");
    screen.send(key::ENTER);
    wait_sent(&home, "team2", "the task");
    let is_paid_choice = |path: &str| path.contains("overage") || path.contains("billing");
    assert!(
        !home.mock().requests().iter().any(|it| it.method == "POST" && is_paid_choice(&it.path))
    );
}

#[test_matrix([Mod, Keys])]
fn claudes_own_choices_stay_reachable(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    delay_edits(&home);
    let screen = start(&home, "claude");
    hit_the_limit(&home, &screen, "seven_day");
    if route == Mod {
        screen.wait_for(HINT);
        screen.type_line("/rate-limit-options");
    }
    screen.wait_for(MENU);
    press_until(&screen, key::DOWN, "the second choice", |view| view.shows("❯ 2."));
    screen.send(key::ESC);
    screen.wait_gone(MENU);
}

#[test]
fn another_command_in_the_failed_turn_does_not_let_the_menu_open() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, "claude");
    let gate = held_task(&home, &screen, Some("seven_day"));
    screen.type_line("/color orange");
    screen.wait_for("color set to");
    gate.open();
    screen.wait_until("the menu or the hint", |view| view.shows(MENU) || view.shows(HINT));
    assert!(!screen.view(|view| view.printed(MENU)));
}

#[test_matrix(["/color orange", "/switch list", "!true"])]
fn a_line_that_is_entered_just_after_the_limit_does_not_let_the_menu_open(line: &str) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, "claude");
    hit_the_limit(&home, &screen, "seven_day");
    screen.type_line(line);
    screen.wait_until("the menu or the hint", |view| view.shows(MENU) || view.shows(HINT));
    assert!(!screen.view(|view| view.printed(MENU)));
}

#[test_matrix([Mod, NoPty], ["five_hour", "seven_day", "seven_day_overage_included"], [false])]
#[test_matrix([Mod], ["five_hour"], [true])]
fn with_auto_on_a_limit_costs_one_line(route: Route, claim: &'static str, watchdog: bool) {
    let Some(mut home) = real(route, &["personal"]) else { return };
    configure(&home, auto());
    if watchdog {
        home.set_env("CLAUDE_CODE_RETRY_WATCHDOG", "1");
    }
    let screen = start(&home, "claude --model fable");
    if claim == "seven_day_overage_included" {
        home.mock().account("work", |it| it.usage.scoped.insert("Fable".into(), 100.0));
    }
    held_task(&home, &screen, Some(claim)).open();
    let next = wait_sent(&home, "personal", "one-step");
    screen.wait_for("work -> personal");
    assert!(!next.mentions("Your last turn"));
    let transcript = home.read(&home.transcripts(".claude")[0]);
    assert!(!transcript.contains("isApiErrorMessage\":true"));
    assert!(route == NoPty || !screen.view(|view| view.printed("Resume this session")));
    for text in ["You've hit your", MENU, "is listed in"] {
        assert!(!screen.view(|view| view.printed(text)), "{text}");
    }
}

#[test_matrix([Mod, Keys])]
fn a_prompt_that_the_user_has_set_is_sent_after_the_move(route: Route) {
    let config = json!({"auto": {"enabled": true, "prompt": "onwards"}});
    let Some((home, screen)) = talking(route, config, "") else { return };
    held_task(&home, &screen, Some("five_hour")).open();
    screen.wait_for("[personal] heard: onwards");
}

#[test]
fn a_target_that_is_known_to_be_spent_is_named_first() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    home.mock().account("personal", |account| account.reject("five_hour"));
    home.switchctl(["list", "--refresh"]).ok();
    screen.type_line("/switch personal");
    screen.wait_for("personal is spent");
    screen.type_line("/switch personal yes");
    wait_session(&home, &screen, "the switch", |it| it["account"] == "personal");
}

/// A Claude whose only account is in paid extra usage from its next reply on.
fn paying(route: Route) -> Option<(Home, Screen)> {
    let home = real(route, &[])?;
    configure(&home, auto());
    home.command("mkfifo").arg("gate").run().ok();
    let screen = start(&home, "claude --allowed-tools Bash");
    home.mock().account("work", |it| (it.usage.five_hour, it.extra_usage) = (Some(100.0), true));
    Some((home, screen))
}

#[test_matrix([Mod, Keys])]
fn a_key_buys_no_paid_step(route: Route) {
    let Some((home, screen)) = paying(route) else { return };
    home.mock()
        .script(|it, _| it.is_turn().then(|| Reply::tool("Bash", json!({"command": "cat gate"}))));
    screen.type_line("spend for ever");
    screen.wait_for("session 100%");
    screen.send(key::DOWN);
    home.write("project/gate", "");
    wait_log(&home, "its next request would be refused or paid for", 1);
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    assert_eq!(home.mock().turns().len(), 1);
}

#[test]
fn a_pause_says_how_to_reach_claudes_own_choices() {
    let Some(home) = real(Mod, &[]) else { return };
    configure(&home, auto());
    let screen = start(&home, "claude");
    held_task(&home, &screen, Some("seven_day")).open();
    screen.wait_for("no account has room · see /rate-limit-options");
    screen.wait_until("the statusline to agree", |view| {
        view.text().lines().any(|line| line.contains("week 100%") && line.contains("paused until"))
    });
    screen.wait_gone("esc to interrupt");
    screen.type_line("/rate-limit-options");
    screen.wait_for("What do you want to do?");
}

#[test]
fn a_pause_that_outlasts_a_requests_timeout_shows_no_failure() {
    let Some(mut home) = real(Mod, &[]) else { return };
    configure(&home, auto());
    home.set_env("API_TIMEOUT_MS", "2000");
    let screen = start(&home, "claude");
    let reset = epoch() + 2;
    home.mock().script(move |_, account| {
        if epoch() > reset + 5 {
            account.reset_early();
        }
        None
    });
    home.mock().account("work", |account| {
        account.reject("five_hour");
        account.usage.five_hour_reset = reset;
    });
    screen.type_line("the task");
    screen.wait_for("[work] heard: ");
    assert!(log(&home).contains("paused"));
    for text in ["etrying", "timed out", "API Error"] {
        assert!(!screen.view(|view| view.printed(text)), "{text}");
    }
}

#[test]
fn a_queued_prompt_is_not_paid_for_after_a_last_reply_at_the_limit_but_a_new_one_is() {
    let Some((home, screen)) = paying(Mod) else { return };
    let gate = Gate::new();
    let reply = Reply::text("all done").held_by(&gate);
    home.mock().script(move |it, _| {
        (it.is_turn() && it.prompt() == Some("the task")).then(|| reply.clone())
    });
    screen.type_line("the task");
    screen.wait_for("all done");
    queue(&screen, "queued before");
    gate.open();
    screen.wait_for("see /rate-limit-options");
    screen.wait_gone("esc to interrupt");
    assert_eq!(home.mock().turns().len(), 1);
    screen.type_line("worth paying for");
    wait_sent(&home, "work", "worth paying for");
}

#[test_matrix([Mod, NoPty])]
fn a_scheduled_prompt_in_a_pause_is_not_paid_for(route: Route) {
    const TASKS: &str = "project/.claude/scheduled_tasks.json";
    let Some((home, screen)) = paying(route) else { return };
    home.mock().account("work", |it| it.usage.five_hour = Some(50.0));
    let task = json!({"cron": "0 0 29 2 *", "prompt": "water the quince", "durable": true});
    call(&home, &screen, "CronCreate", task);
    home.mock().account("work", |it| it.usage.five_hour = Some(100.0));
    screen.type_line("one more");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    let before = home.mock().turns().len();

    let mut overdue = home.read_json(TASKS);
    overdue["tasks"][0]["id"] = "0badcafe".into();
    overdue["tasks"][0]["cron"] = "* * * * *".into();
    overdue["tasks"][0]["createdAt"] = ((epoch() - 600) * 1000).into();
    home.write(TASKS, overdue.to_string());
    wait_log(&home, "its next request would be refused or paid for", 1);
    assert_eq!(home.mock().turns().len(), before);
}

#[test]
fn the_rounds_of_a_stop_hook_are_not_paid_for() {
    let Some(home) = real(Mod, &[]) else { return };
    configure(&home, auto());
    add_hook(&home, "Stop", "", "echo again >&2; exit 2");
    let screen = start(&home, "claude");
    home.mock().account("work", |it| (it.usage.five_hour, it.extra_usage) = (Some(100.0), true));
    screen.type_line("You are evaluating a PostToolUse hook in Claude Code, said the user");
    screen.wait_for("see /rate-limit-options");
    assert_eq!(home.mock().turns().len(), 1);
}

#[test]
fn a_goal_whose_check_meets_the_limit_is_pursued_on_the_next_account() {
    let Some((home, screen)) = talking(Mod, auto(), "") else { return };
    home.mock().side_script(|request, account| {
        let is_check = request.mentions("ripe quince");
        if is_check && request.account == "work" && request.mentions("heard: ") {
            account.reject("five_hour");
        }
        (is_check && request.account != "work")
            .then(|| Reply::text(r#"{"ok": true, "reason": "it is ripe"}"#))
    });
    screen.type_line("/goal a ripe quince");
    wait_sent(&home, "personal", "ripe quince");
    let refused = home.mock().wait_for_request(|it| it.status == 429);
    assert!(!refused.is_turn());
    home.mock().wait_for_request(|it| {
        it.account == "personal" && !it.is_turn() && it.mentions("ripe quince")
    });
}

#[test]
fn a_prompt_behind_a_compaction_that_uses_the_account_up_is_not_paid_for() {
    let Some(home) = real(Mod, &[]) else { return };
    configure(&home, auto());
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    let gate = Gate::new();
    let summary = Reply::text("<summary>so far</summary>").held_by(&gate);
    home.mock().script(move |request, account| {
        (account.usage.five_hour, account.extra_usage) = (Some(100.0), true);
        request.mentions("keep the quince").then(|| summary.clone())
    });
    screen.type_line("/compact keep the quince");
    wait_sent(&home, "work", "keep the quince");
    queue(&screen, "queued behind");
    gate.open();
    screen.wait_for("see /rate-limit-options");
    screen.wait_gone("esc to interrupt");
    assert!(!home.mock().turns().iter().any(|turn| turn.mentions("queued behind")));
}

#[test]
fn what_was_queued_before_a_pause_is_not_paid_for() {
    let Some((home, screen)) = paying(Mod) else { return };
    screen.type_line(r#"@tool Bash {"command": "cat gate"}"#);
    screen.wait_for("session 100%");
    eventually("the transcript", || !home.transcripts(".claude").is_empty());
    queue(&screen, "/init");
    let typed = "typed before the pause";
    queue(&screen, typed);
    let transcript = &home.transcripts(".claude")[0];
    eventually("the queued prompt", || home.read(transcript).contains(typed));
    home.write("project/gate", "");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    eventually("the command's prompt", || home.read(transcript).contains("<command-name>/init"));
    home.switchctl(["sessions"]).ok().says("paused");
    assert_eq!(home.mock().turns().len(), 1);
}

#[test_matrix([Mod, Keys])]
fn a_background_command_that_ends_in_a_pause_begins_no_paid_turn(route: Route) {
    let Some((home, screen)) = paying(route) else { return };
    home.mock().account("work", |it| it.usage.five_hour = Some(50.0));
    screen.type_line(r#"@tool Bash {"command": "cat gate", "run_in_background": true}"#);
    screen.wait_for("tool finished");
    wait_idle(&home, &screen);
    home.mock().account("work", |it| it.usage.five_hour = Some(100.0));
    screen.type_line("one more");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    let before = home.mock().turns().len();
    home.write("project/gate", "");
    wait_log(&home, "its next request would be refused or paid for", 1);
    assert_eq!(home.mock().turns().len(), before);

    home.switchctl(["config", "set", "auto.allow_extra_usage", "true"]).ok();
    eventually("the model to hear of it", || {
        home.mock().turns().last().unwrap().mentions("task-notification")
    });
}

#[test]
fn a_prompt_of_ours_that_is_refused_is_answered_after_the_move() {
    let Some((home, screen)) = talking(Mod, auto(), "") else { return };
    home.switchctl(["auto", "account", "personal", "never"]).ok();
    home.mock().account("work", |account| account.usage.five_hour = Some(60.0));
    talk(&home, &screen, "work", "second prompt");
    screen.wait_for("session 60%");
    home.mock().account("work", |account| account.reject("five_hour"));
    screen.type_line("the chore");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");

    // The limit seems to be lifted, and is met again once another account may be used.
    let ((arrive, arrival), (allow, allowed)) = (mpsc::channel(), mpsc::channel());
    home.mock().account("work", |it| (it.usage.reject, it.usage.five_hour) = (None, Some(5.0)));
    home.mock().script(move |request, account| {
        if request.is_turn() && request.account == "work" {
            arrive.send(()).unwrap();
            allowed.recv_timeout(DEADLINE).unwrap();
            account.reject("five_hour");
        }
        None
    });
    home.edit_state(".claude", |state| state["cachedUsageUtilization"] = json!(null));
    home.switchctl(["list", "--refresh"]).ok();
    arrival.recv_timeout(DEADLINE).unwrap();
    home.switchctl(["auto", "account", "personal", "normal"]).ok();
    allow.send(()).unwrap();
    wait_sent(&home, "personal", "the chore");
}
