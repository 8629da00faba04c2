//! Where the figures come from and where they are shown, on the real Claude Code.

use serde_json::json;
use switch_testkit::{Home, Screen, epoch, home};

use crate::rig::*;

fn two_accounts() -> Option<Home> {
    let home = home!().with_real_claude()?;
    register(&home, &["work", "personal"]);
    home.trust(".claude", home.project());
    Some(home)
}

fn say(screen: &Screen, text: &str) {
    screen.type_line(text);
    screen.wait_for(&format!("[work] heard: {text}"));
}

#[test]
fn a_refresh_brings_every_limit_with_no_model_call() {
    let Some(home) = two_accounts() else { return };
    home.mock().account("work", |account| account.answer_usage_with(500, json!({})));
    home.mock().account("personal", |account| {
        account.usage.five_hour = Some(42.0);
        account.usage.scoped.insert("Fable".into(), 77.0);
    });
    let list = home.switchctl(["list", "--refresh"]).ok().says("session 42%").says("Fable 77%");
    list.says("no fresh figures for work").says("could not reach the usage service");
    assert!(home.mock().requests().iter().all(|request| !request.path.starts_with("/v1/messages")));
    assert!(!home.exists(".claude-personal/projects"));
}

#[test]
fn a_models_limit_with_a_key_of_its_own_is_listed_too() {
    let Some(home) = two_accounts() else { return };
    home.mock().account("work", |account| {
        let mut report = account.usage.report();
        report["seven_day_opus"] = json!(null);
        report["seven_day_sonnet"] = report["seven_day"].clone();
        report["seven_day_sonnet"]["utilization"] = 55.into();
        account.answer_usage_with(200, report);
    });
    let list = home.switchctl(["list", "--refresh"]).ok().says("Sonnet 55%");
    assert!(!list.stdout.contains("Opus"), "{}", list.stdout);
    home.switchctl(["status", "--format", "{sonnet} {opus}"]).ok().says("55% -");
}

#[test]
fn the_old_answer_that_claude_gives_while_the_service_fails_is_no_news() {
    let Some(home) = two_accounts() else { return };
    let refresh_after = |seconds: i64| {
        home.edit_state(".claude", |state| {
            state["cachedUsageUtilization"]["fetchedAtMs"] = ((epoch() - seconds) * 1000).into();
        });
        home.switchctl(["list", "--refresh"]).ok()
    };
    home.switchctl(["list", "--refresh"]).ok().says("session 10%");
    home.mock().account("work", |account| account.usage.five_hour = Some(20.0));
    assert_eq!(refresh_after(70).says("session 20%").stderr, "");

    let mut news = input("a", 1, 50.0, 5.0);
    news["rate_limits"]["five_hour"]["resets_at"] =
        home.mock().account("work", |account| account.usage.five_hour_reset).into();
    line(statusline(&home, "work", &news));
    refresh_after(30).says("session 50%");
    home.mock().account("work", |account| account.answer_usage_with(429, json!({})));
    refresh_after(600).says("gave old figures").says("session 50%");
    home.switchctl(["doctor"]).says("could not reach the usage service");
}

#[test]
fn a_session_without_a_launcher_gets_the_line_and_a_warning_that_the_model_never_sees() {
    let Some(home) = two_accounts() else { return };
    let mine = json!({"type": "command", "command": "echo mine; echo second line", "padding": 3});
    home.write(".claude/settings.json", json!({"statusLine": mine}).to_string());
    home.switchctl(["setup", "--yes"]).ok();
    home.switchctl(["list"]).ok();
    home.mock().account("work", |account| account.usage.five_hour = Some(91.0));

    let screen = home.command(home.claude_path()).screen();
    screen.wait_for_prompt();
    say(&screen, "one");
    screen.wait_for("work  session 91%");
    screen.wait_for("→ personal  mine");
    screen.wait_for("second line");
    assert!(screen.text().contains("\n     work  session"), "no padding:\n{}", screen.text());

    say(&screen, "two");
    screen.wait_for("work at 91%: run /switch personal");
    say(&screen, "three");
    assert_eq!(screen.view(|view| view.count("run /switch personal")), 1);
    assert!(home.mock().requests().iter().all(|request| !request.mentions("work at 91%")));

    screen.resize(57, 40);
    say(&screen, "four");
    screen.wait_for("→ personal  mine");
    screen.wait_for("session 91%  week");

    screen.resize(120, 40);
    screen.type_line("/switch list");
    screen.wait_for("personal@example.com");
    assert_eq!(home.mock().turns().len(), 4);
}

#[test]
fn under_a_launcher_it_wraps_the_projects_own_and_follows_the_config() {
    let Some(mut home) = two_accounts() else { return };
    home.switchctl(["setup", "--yes"]).ok();
    home.prepend_path(".claude-switch/bin");
    let own = json!({"statusLine": {"type": "command", "command": "echo the project"}});
    home.write("project/.claude/settings.json", own.to_string());

    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    say(&screen, "one");
    screen.wait_for("work  session 10%");
    screen.wait_for("left  the project");
    set(&home, "auto.enabled", "true");
    set(&home, "statusline.format", "<{account} {auto}>");
    say(&screen, "two");
    screen.wait_for("<work auto>  the project");
}
