//! The real Claude Code, against the mock's own account of what it was sent.

use serde_json::{Value, json};
use switch_testkit::{Charge, Home, Plan, Reply, Screen, eventually, home};

use crate::rig::*;

fn wait_idle(home: &Home, screen: &Screen, account: &str) {
    eventually("an idle Claude", || {
        let session = home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0].clone();
        session["account"] == account
            && session["state"] == "idle"
            && session["route"] != "starting"
    });
    screen.wait_for_prompt();
}

fn talk(home: &Home, screen: &Screen, account: &str, text: &str) {
    wait_idle(home, screen, account);
    screen.type_line(text);
    screen.wait_for(&format!("[{account}] heard: {text}"));
    wait_idle(home, screen, account);
}

fn charges(home: &Home, account: &str) -> Vec<Charge> {
    home.mock().account(account, |it| it.charges.clone())
}

#[test]
fn two_seats_through_a_switch_a_subagent_a_compaction_a_handoff_and_a_fork() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = crate::accounts::two_seats(home.allowing(&["Agent"]));
    home.switchctl(["config", "set", "context.allow_untested", "true"]).ok();
    for name in ["work", "other"] {
        home.mock().account(name, |it| it.subscribe(Plan::max()));
    }
    home.mock().script(|request, _| {
        let is_asked = request.prompt()?.contains("Write a handoff brief");
        is_asked.then(|| {
            Reply::text("The walrus parser is half done, and needs tests.\nSTATUS: WAITING")
        })
    });

    let screen = home.command("claude-work").screen_sized(120, 50);
    talk(&home, &screen, "work", "the walrus parser");
    screen.type_line(r#"@tool Agent {"description": "d", "prompt": "errand", "subagent_type": "general-purpose"}"#);
    screen.wait_until("the subagent's report", |view| view.count("tool finished") == 2);
    wait_idle(&home, &screen, "work");
    screen.type_line("/switch other");
    talk(&home, &screen, "other", "and now");
    screen.type_line("/compact");
    screen.wait_for("Compacted");
    talk(&home, &screen, "other", "after that");
    let first = home.switchctl(["find", "walrus", "--json"]).ok().json()["hits"][0].clone();
    screen.type_line("/switch context now");
    eventually("the handoff", || home.switchctl(["log"]).stdout.contains("has begun"));
    wait_idle(&home, &screen, "other");
    screen.type_line("/switch report");
    screen.wait_for("not a bill");
    talk(&home, &screen, "other", "the end");
    assert!(!home.mock().requests().iter().any(|it| it.mentions("not a bill")));
    screen.type_line("/exit");
    screen.wait_exit();
    assert_eq!(report(&home, "--by conversation")["rows"].as_array().unwrap().len(), 1);
    let cost_before = total(&home, "cost_usd").as_f64().unwrap();

    // The command that `find` gives, as a fork on the other seat.
    let command = first["command"].as_str().unwrap().replace("claude-other", "claude-work");
    home.command("sh")
        .args(["-c", &format!("{command} --fork-session -p again")])
        .stdin("")
        .run()
        .ok();

    let report = report(&home, "--by account");
    for row in report["rows"].as_array().unwrap() {
        let mut charges = charges(&home, row["account"].as_str().unwrap());
        // Claude keeps no record at all of its one-token probe for the limits.
        charges.retain(|it| it.request.body["max_tokens"] != 1);
        let (turns, titles): (Vec<_>, Vec<_>) = charges.iter().partition(|it| it.request.is_turn());
        let sum = |of: &[&Charge], kind: fn(&Charge) -> u64| {
            json!(of.iter().map(|it| kind(it)).sum::<u64>())
        };
        let expected = [
            ("requests", sum(&turns, |_| 1)),
            ("input_tokens", sum(&turns, |it| it.tokens.input)),
            ("output_tokens", sum(&turns, |it| it.tokens.output)),
            ("cache_read_tokens", sum(&turns, |it| it.tokens.cache_read)),
            ("cache_write_tokens", sum(&turns, |it| it.tokens.cache_write)),
            (
                "unlisted_tokens",
                sum(&titles, |it| {
                    it.tokens.input
                        + it.tokens.cache_write
                        + it.tokens.cache_read
                        + it.tokens.output
                }),
            ),
        ];
        assert_eq!(expected.clone().map(|(key, _)| (key, row[key].clone())), expected, "{row}");
    }
    assert_eq!(report["rows"].as_array().unwrap().len(), 2);
    let managers = &report["managers"];
    assert_eq!(["moves", "moves_by_hand", "handoffs"].map(|it| managers[it].clone()), [1, 1, 1]);
    let arrival =
        charges(&home, "other").into_iter().find(|it| it.request.is_turn()).unwrap().tokens;
    assert_eq!(managers["resent_tokens"], arrival.input + arrival.cache_write);

    // Claude's last word on each of the three, of which the fork's takes in its original's.
    let last_cost = |path| {
        let line =
            home.read(path).lines().rfind(|it| it.contains(r#""type":"cost-state""#))?.to_owned();
        let line: Value = serde_json::from_str(&line).ok()?;
        (line["sessionId"] != first["conversation"]).then_some(line["totalCostUSD"].as_f64()?)
    };
    let claudes: f64 = home.transcripts(".claude").into_iter().filter_map(last_cost).sum();
    let ours = report["total"]["cost_usd"].as_f64().unwrap();
    assert!(
        cost_before < ours && (ours - claudes).abs() < 1e-5,
        "{cost_before}, {ours}, {claudes}"
    );
}

#[test]
fn a_share_of_a_plan_that_it_is_not_told_is_within_a_tenth() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.set_up(&[]);
    let mut plan = Plan { session: Some(1.6e6), week: 4e6, ..Plan::max() };
    plan.weights.cache_read = 0.25;
    plan.weights.cache_write = 1.1;
    home.mock().account("work", |it| it.subscribe(plan));
    // Each turn takes 25 steps, of which some add much to the conversation.
    let mut step = 0;
    home.mock().script(move |_, _| {
        step += 1;
        let pattern = format!("{step}-{}", "x".repeat([10, 10, 9000][step % 3]));
        (step % 25 != 0).then(|| Reply::tool("Glob", json!({"pattern": pattern})))
    });
    let mut truth = Vec::new();
    for folder in ["acme", "blog"] {
        let (folder, before) = (home.mkdir(folder), charges(&home, "work").len());
        home.trust(".claude", &folder);
        let screen = home.command("claude").cwd(folder).screen();
        wait_idle(&home, &screen, "work");
        screen.type_line("go");
        screen.wait_for("tool finished");
        wait_idle(&home, &screen, "work");
        screen.type_line("/exit");
        screen.wait_exit();
        truth.push(charges(&home, "work")[before..].iter().map(|it| it.weight / 4e4).sum::<f64>());
    }
    let shares = by(&home, "project", "week_percent");
    for (name, truth) in ["~/acme", "~/blog"].into_iter().zip(truth) {
        let told = shares[name].as_f64().unwrap_or_default();
        println!("{name} took {truth}, and is said to have taken {told}");
        assert!(
            (told / truth - 1.0).abs() < 0.1,
            "{}",
            home.read(state(&home).usage_file(&account_id(&home, "work"), "marks"))
        );
    }
}

#[test]
fn after_a_night_of_scripts_list_and_log_say_what_happened() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.set_up(&["personal"]);
    home.switchctl(["auto", "on"]).ok();
    home.mock().script(|request, account| {
        if request.account == "work" || request.mentions("second job") {
            account.reject("five_hour");
        }
        None
    });
    home.command("claude").args(["-p", "first job"]).stdin("").run().ok().says("[personal]");
    let list = home.switchctl(["list"]).ok().stdout;
    assert!(!list.split_once("personal").unwrap().1.contains("never used"), "{list}");
    assert_eq!(by(&home, "account", "requests"), json!({"personal": 1}));

    home.command("claude").args(["-p", "second job"]).stdin("").run().exits(1);
    let log = home.switchctl(["log"]).ok().says("paused: ").stdout;
    assert_eq!(log.matches("work is spent").count(), 1, "{log}");
    assert!(log.ends_with("Claude has exited, and nothing is carried on\n"));
    let reason = log.rsplit_once("paused: ").unwrap().1.lines().next().unwrap();
    assert_eq!(log.matches(reason.split("; not ").next().unwrap()).count(), 1);
    let managers = report(&home, "")["managers"].clone();
    assert!(managers["moves"] == 1 && managers["paused_seconds"].as_u64() < Some(90), "{managers}");
    assert!(home.read(".claude-switch/journal").trim_end().ends_with(r#""unpaused"}"#));
}
