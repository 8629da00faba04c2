//! The usage manager in the real Claude Code.

use serde_json::json;
use switch_testkit::{Gate, Home, Login, Reply, Screen, epoch, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

fn managed(route: Route, others: &[&str]) -> Option<Home> {
    let home = real(route, others)?;
    configure(&home, json!({"auto": {"enabled": true}}));
    Some(home)
}

fn step(number: usize) -> Reply {
    Reply::tool("Bash", json!({"command": format!("echo step-{number}-done")}))
}

/// How many steps the conversation has been through, with none missing.
fn steps_in(request: &switch_testkit::Request) -> usize {
    (1..).take_while(|number| request.mentions(&format!("step-{number}-done"))).count()
}

#[test_matrix([Mod, Keys, NoPty])]
fn a_task_crosses_every_kind_of_limit_and_never_lands_on_the_team(route: Route) {
    let Some(home) = managed(route, &["b", "c", "d"]) else { return };
    add(&home, "acme", &[]);
    let team = Login::new("acme").org("Acme").plan("team");
    home.sign_in(dir("acme"), team.clone());
    home.mock().account("acme", |account| account.login = team);
    for (days, name) in ["acme", "b", "c", "d"].into_iter().enumerate() {
        home.mock()
            .account(name, |it| it.usage.seven_day_reset = epoch() + 86_400 * (days as i64 + 1));
    }
    home.mock().script(|request, account| {
        let done = steps_in(request);
        match (request.account.as_str(), done) {
            _ if !request.is_turn() => {}
            ("work", 2) => account.reject("five_hour"),
            ("b", 4) => account.reject("seven_day"),
            ("c", 6) => account.reject("seven_day_opus"),
            (_, 8) => return Some(Reply::text("all eight steps are done")),
            _ => return Some(step(done + 1)),
        }
        None
    });
    let screen = start(&home, "claude --model opus");
    screen.type_line("do the task");
    screen.wait_for("all eight steps are done");

    let turns = home.mock().turns();
    let mut accounts: Vec<_> = turns.iter().map(|turn| turn.account.as_str()).collect();
    accounts.dedup();
    assert_eq!(accounts, ["work", "b", "c", "d"]);
    assert!(turns.last().unwrap().mentions("do the task"));
    assert_eq!(home.transcripts(".claude").len(), 1);
    assert!(log(&home).contains("not acme") && !log(&home).contains("do the task"));
}

#[test_matrix([Mod, Keys])]
fn with_every_account_spent_it_pauses_and_goes_on_once_at_the_first_reset(route: Route) {
    let Some(home) = managed(route, &["personal"]) else { return };
    home.mock().account("personal", |account| account.reject("seven_day"));
    home.switchctl(["list", "--refresh"]).ok();
    let screen = start(&home, "claude");
    let (first_claude, reset) = (claude_pid(&home, &screen), epoch() + 6);
    home.mock().account("work", |account| {
        account.reject("five_hour");
        account.usage.five_hour_reset = reset;
    });
    screen.type_line("do the task");
    screen
        .wait_until("the pause", |view| view.titles().iter().any(|it| it.contains("paused until")));
    home.mock().account("work", |account| {
        (account.usage.reject, account.usage.five_hour) = (None, Some(0.0));
        account.usage.five_hour_reset = reset + 18_000;
    });
    screen.wait_for("[work] heard: ");
    assert!(epoch() >= reset);
    wait_on(&home, &screen, "work");
    assert_eq!(claude_pid(&home, &screen) == first_claude, route == Mod, "whether it restarted");
    assert_eq!(home.mock().turns().iter().filter(|turn| turn.status == 200).count(), 1);
}

#[test_matrix([Mod, Keys])]
fn a_target_that_turns_out_to_be_spent_is_left_from_behind_its_menu(route: Route) {
    let Some(home) = managed(route, &["spent", "good"]) else { return };
    for name in ["work", "spent"] {
        home.mock().account(name, |account| account.reject("five_hour"));
    }
    for name in ["spent", "good"] {
        home.mock().account(name, |account| account.answer_usage_with(500, json!({})));
    }
    let screen = start(&home, "claude");
    screen.type_line("do the task");
    wait_log(&home, "work -> spent", 1);
    // The statusline tells, unless the menu opens first and hides it. Then it takes a poll.
    home.mock().account("spent", |account| account.routes.clear());
    home.switchctl(["list", "--refresh"]).ok();
    wait_sent(&home, "good", "do the task");
    assert!(log(&home).contains("spent -> good"));
}

/// Starts a turn on `work`, which is over its threshold, with this tool call in it.
fn over_threshold(home: &Home, options: &str, line: &str) -> Screen {
    home.mock().account("work", |account| account.usage.five_hour = Some(95.0));
    let screen = start(home, format!("claude {options}").trim_end());
    screen.type_line(line);
    screen
}

fn assert_waits_for(home: &Home, screen: &Screen, obstacle: &str) {
    wait_log(home, &format!("switch to personal: waiting for {obstacle}"), 1);
    screen.wait_until("the title", |view| {
        view.title().contains(&format!("work (switch waiting for {obstacle})"))
    });
}

#[test_matrix([Mod, Keys, NoPty])]
fn at_a_threshold_a_draft_holds_it_back(route: Route) {
    let Some(home) = managed(route, &["personal"]) else { return };
    let screen = over_threshold(&home, "", "@hold");
    screen.wait_for("heard: @hold");
    screen.send("abc");
    screen.wait_for("❯ abc");
    home.mock().release();
    assert_waits_for(&home, &screen, "your draft");
    // Only Claude knows that the box is empty again. Without the mod it takes a prompt to tell.
    screen.send(if route == Keys { key::ENTER.to_owned() } else { key::BACKSPACE.repeat(3) });
    wait_on(&home, &screen, "personal");
    assert_eq!(home.mock().turns().len(), if route == Keys { 2 } else { 1 });
}

#[test_matrix([Mod, Keys])]
fn at_a_threshold_a_command_that_cannot_be_kept_and_then_a_dialog_hold_it_back(route: Route) {
    let Some(home) = managed(route, &["personal"]) else { return };
    configure(&home, json!({"launcher": {"mod": route == Mod, "keep_commands": false}}));
    home.command("mkfifo").arg("gate").run().ok();
    let call = json!({"command": "cat gate", "run_in_background": true});
    let screen = over_threshold(&home, "--allowed-tools Bash", &format!("@tool Bash {call}"));
    assert_waits_for(&home, &screen, "a background command");
    screen.type_line("/model");
    assert_waits_for(&home, &screen, "a dialog");
    screen.send(key::ESC);
    screen.wait_for_prompt();
    // Without the mod, only a prompt shows that those keys left no draft.
    talk(&home, &screen, "work", "go on");
    home.write("project/gate", "");
    wait_on(&home, &screen, "personal");
}

#[test_matrix([Mod, Keys])]
fn at_a_threshold_a_subagent_holds_it_back(route: Route) {
    let Some(home) = managed(route, &["personal"]) else { return };
    let call = json!({"description": "Dig", "prompt": "@hold dig", "subagent_type": "general-purpose", "run_in_background": true});
    let screen = over_threshold(&home, "", &format!("@tool Agent {call}"));
    assert_waits_for(&home, &screen, "a subagent");
    home.mock()
        .wait_for_request(|request| request.prompt().is_some_and(|it| it.trim() == "@hold dig"));
    home.mock().release();
    wait_on(&home, &screen, "personal");
}

#[test_matrix([Mod, Keys])]
fn extra_usage_is_left_at_a_finished_tool_batch_although_a_server_runs(route: Route) {
    let Some(home) = managed(route, &["personal"]) else { return };
    let screen = start(&home, "claude --allowed-tools Bash");
    screen.type_line(r#"@tool Bash {"command": "sleep 600", "run_in_background": true}"#);
    home.mock().wait_for_request(|request| request.tool_result().is_some());
    wait_idle(&home, &screen);
    let before = home.mock().turns().len();

    home.mock().account("work", |it| (it.usage.five_hour, it.extra_usage) = (Some(100.0), true));
    let seen = Gate::new();
    let gate = seen.clone();
    home.mock().script(move |request, _| match steps_in(request) {
        _ if !request.is_turn() => None,
        _ if request.account != "work" => Some(Reply::text("free again")),
        0 => Some(step(1)),
        // The statusline runs only in a pause, which the mock would not leave.
        done => Some(step(done + 1).held_by(&gate)),
    });
    screen.type_line("spend for ever");
    wait_log(&home, "auto: move to personal", 1);
    seen.open();
    screen.wait_for("free again");
    let turns = home.mock().turns();
    let paid = turns[before..].iter().filter(|turn| turn.account == "work").count();
    // Without the mod only the statusline has the figures, and it is one request late.
    assert_eq!((steps_in(turns.last().unwrap()), paid == 1), (paid, route == Mod));
}
