//! Limits and money where the context is full, or where the mod cannot see why a request failed.

use serde_json::json;
use switch_testkit::{Home, Reply, Request, Screen};
use test_case::{test_case, test_matrix};

use crate::rig::*;

fn managed(seat: Seat, others: &[&str], more: serde_json::Value) -> Option<(Home, Screen)> {
    let home = real(Route::Mod, others)?;
    seat.give_to(&home, &[&["work"], others].concat());
    let mut config = json!({"auto": more});
    config["auto"]["enabled"] = true.into();
    configure(&home, config);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    Some((home, screen))
}

fn is_compaction(request: &Request) -> bool {
    request.prompt().is_some_and(|prompt| prompt.contains("<summary>"))
}

#[test_case(Seat::Individual, "five_hour", "session")]
#[test_case(Seat::Team, "five_hour", "session")]
#[test_case(Seat::Team, "seven_day", "weekly")]
fn a_task_goes_on_when_the_compaction_of_a_full_context_is_refused(
    seat: Seat,
    claim: &'static str,
    limit: &str,
) {
    let Some((home, screen)) = managed(seat, &["personal"], json!({})) else { return };
    home.mock().script(move |request, account| {
        if is_compaction(request) && request.account == "work" {
            account.reject(claim);
            return None;
        }
        if is_compaction(request) {
            return Some(Reply::text("<summary>the task is half done</summary>"));
        }
        (request.prompt() == Some("the task")).then(|| {
            account.usage.input_tokens = 999_000;
            Reply::tool("Bash", json!({"command": "echo one-step"}))
        })
    });
    screen.type_line("the task");
    wait_sent(&home, "personal", "the task is half done");
    assert!(log(&home).contains(&format!("failed at a usage limit ({limit})")));
}

#[test_matrix([Seat::Individual, Seat::Team])]
fn a_prompt_in_a_pause_is_answered_and_not_only_compacted_for(seat: Seat) {
    let Some((home, screen)) = managed(seat, &[], json!({})) else { return };
    home.mock().script(|request, account| {
        account.extra_usage = true;
        account.usage.five_hour = Some(100.0);
        account.usage.input_tokens = if request.prompt() == Some("fill it") { 999_000 } else { 10 };
        is_compaction(request).then(|| Reply::text("<summary>a medlar</summary>"))
    });
    screen.type_line("fill it");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    screen.type_line("worth paying for");
    let sent = wait_sent(&home, "work", "a medlar");
    assert!(sent.mentions("worth paying for"));
}

#[test_matrix([Seat::Individual, Seat::Team])]
fn a_failure_in_paid_usage_is_no_limit(seat: Seat) {
    let allowed = json!({"allow_extra_usage": true});
    let Some((home, screen)) = managed(seat, &[], allowed) else { return };
    home.mock().account("work", |it| (it.usage.five_hour, it.extra_usage) = (Some(100.0), true));
    screen.type_line("paid for");
    screen.wait_for("session 100%");
    home.mock().account("work", |account| account.status = Some(400));
    screen.type_line("this one fails");
    screen.wait_for("API Error");
    home.mock().account("work", |account| account.status = None);
    screen.type_line("this one works");
    screen.wait_for("heard: this one works");
    assert!(!log(&home).contains("failed at a usage limit"), "{}", log(&home));
}
