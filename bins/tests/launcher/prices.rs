//! Starts, prices and titles in the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Reply, epoch, eventually};

use crate::rig::Route::Mod;
use crate::rig::*;

fn use_of(home: &Home, name: &str, five_hour: f64) {
    home.mock().account(name, |account| account.usage.five_hour = Some(five_hour));
}

#[test]
fn a_plain_start_goes_where_there_is_room_shows_its_title_and_moves_early_at_a_clear() {
    let Some(home) = real(Mod, &["personal", "spare"]) else { return };
    use_of(&home, "work", 100.0);
    use_of(&home, "spare", 30.0);
    home.mock().account("personal", |account| {
        let profile = json!({"oauth_account": {
            "account_uuid": account.login.account_id(),
            "organization_uuid": account.login.org_id(),
            "organization_rate_limit_tier": "default_claude_max_20x",
        }});
        account.routes.insert("/api/claude_cli/bootstrap".into(), (200, profile));
    });
    home.switchctl(["list", "--refresh"]).ok();
    configure(&home, auto());

    let screen = home.command("claude").env("TMUX_PANE", "%7").screen_sized(160, 50);
    wait_on(&home, &screen, "personal");
    screen.wait_for("starting on personal, because work is over its threshold");
    talk(&home, &screen, "personal", "hello");
    assert!(home.mock().turns().iter().all(|turn| turn.account == "personal"));

    screen.type_line("/rename Parser work");
    screen.wait_for("renamed");
    talk(&home, &screen, "personal", "more");
    wait_session(&home, &screen, "the title", |it| it["title"] == "Parser work");
    assert_eq!(session(&home, &screen)["tmux_pane"], "%7");
    home.switchctl(["sessions"]).ok().says("%7    Parser work");

    use_of(&home, "personal", 85.0);
    talk(&home, &screen, "personal", "last");
    screen.wait_for("session 85%");
    screen.type_line("/clear");
    wait_on(&home, &screen, "spare");
    talk(&home, &screen, "spare", "anew");

    let id = home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["id"].clone();
    let identity = format!(".claude-switch/identity/{}.json", id.as_str().unwrap());
    assert_eq!(home.read_json(identity)["plan_size"], 20);

    // A name is completed with its line of the picker.
    screen.send("/switch ");
    screen.wait_for("❯ /switch");
    screen.send("p");
    screen.wait_until("its forecast", |view| {
        view.text().lines().any(|row| row.contains("out in") && row.contains("individual"))
    });
}

#[test]
fn a_move_has_a_price_until_the_cache_expires_and_is_then_made_early() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    let copy =
        json!({"statusLine": {"type": "command", "command": "cat > ~/next; mv ~/next ~/input"}});
    home.write(home.project().join(".claude/settings.json"), copy.to_string());
    home.switchctl(["list", "--refresh"]).ok();
    use_of(&home, "work", 80.0);
    home.mock().account("work", |account| account.usage.cached_tokens = 124_000);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    screen.wait_for("out in");
    let record = format!(".claude-switch/requests/{}.json", screen.pid());
    eventually("the statusline's report", || {
        home.read_json(&record)["report"]["tokens_to_resend"].as_u64() > Some(124_000)
    });
    screen.type_line("/switch auto explain");
    screen.wait_for("a move sends 125k tokens again, about 2.0% of a session on personal");

    // Claude's own input, as it will be an hour from now.
    let expiry = |input: &Value| input["prompt_cache"]["expires_at"].as_i64();
    eventually("the cache's expiry", || expiry(&home.read_json("input")).is_some());
    let mut input = home.read_json("input");
    assert!((1..=3601).contains(&(expiry(&input).unwrap() - epoch())), "{input}");
    input["prompt_cache"]["expires_at"] = (epoch() - 1).into();
    // The real statusline may come in between, and say that the cache is warm.
    eventually("the move", || {
        let statusline = home.command("cc-statusline").stdin(input.to_string());
        statusline.env("CLAUDE_SWITCH_LAUNCHER", screen.pid().to_string()).run().ok();
        session(&home, &screen)["account"] == "personal"
    });
    wait_log(&home, "is about to reach a threshold", 1);
}

#[test]
fn a_handoff_comes_at_a_number_of_tokens_and_before_a_costly_move() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let context =
        |tokens| json!({"context": {"enabled": true, "idle_seconds": 1, "mark_tokens": tokens}});
    configure(&home, context(50_000));
    home.mock().script(|request, account| {
        let prompt = request.prompt().filter(|_| request.is_turn())?;
        account.usage.input_tokens = match prompt {
            "medium" => 60_000,
            "large" | "still large" => 150_000,
            _ => 5_000,
        };
        prompt.contains("Write a handoff brief").then(|| Reply::text("A brief.\nSTATUS: done"))
    });
    let screen = start(&home, "claude");
    let hands_off_after = |prompt: &str| {
        let before = session(&home, &screen)["conversation"].clone();
        screen.type_line(prompt);
        wait_session(&home, &screen, "a new conversation", |it| {
            it["conversation"].is_string() && it["conversation"] != before
        });
        wait_idle(&home, &screen);
    };
    hands_off_after("medium");

    configure(&home, context(900_000));
    configure(&home, auto());
    talk(&home, &screen, "work", "large");
    wait_session(&home, &screen, "the size", |it| it["context_percent"].as_f64() > Some(10.0));
    use_of(&home, "work", 95.0);
    hands_off_after("still large");
    wait_on(&home, &screen, "personal");
    talk(&home, &screen, "personal", "go on");
    let sent = wait_sent(&home, "personal", "go on");
    assert!(sent.mentions("A brief.") && !sent.mentions("still large"));
}
