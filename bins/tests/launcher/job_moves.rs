//! Background sessions in the pool, on the real Claude Code.

use jiff::Timestamp;
use serde_json::{Value, json};
use switch_testkit::{Gate, Reply, Signal, eventually, is_running, key, signal};
use test_case::{test_case, test_matrix};

use crate::job_rig::{Jobs, attached_at_the_limit, noting, steps_done};
use crate::rig::Route::*;
use crate::rig::*;

fn pid(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

#[test_matrix([Mod, Keys])]
fn a_job_in_a_worktree_goes_on_at_a_limit_and_can_come_back(route: Route) {
    let Some(home) = Jobs::new(route, &["personal"]) else { return };
    use_git(&home);
    home.mock().script(|request, account| {
        if request.account == "work" && steps_done(request) == 1 {
            account.reject("five_hour");
            return None;
        }
        (request.is_turn() && steps_done(request) < 2).then(|| noting(steps_done(request)))
    });
    let options = ["-n", "night", "-w", "tree", "--model=sonnet", "--append-system-prompt=quince"];
    let id = home.start(&[&options[..], &["the chore"]].concat());
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 2);
    let shown = home.wait_for(&id, "personal", "idle");
    assert_eq!(home.read("steps"), "0 tree\n1 tree\n");
    assert_eq!(home.answered_on(), ["work", "personal", "personal"]);
    assert!(last.model().contains("sonnet") && last.body["system"].to_string().contains("quince"));
    assert!(last.mentions("the chore") && shown["conversation"].as_str().unwrap().starts_with(&id));
    assert_eq!(shown["title"], "night");
    assert!(shown["folder"].as_str().unwrap().ends_with("worktrees/tree"));
    home.wait_told(&format!("job {id}: work -> personal"));
    home.switchctl(["sessions"]).ok().says("JOB").says(&id);
    let report = home.switchctl(["report", "--by", "account"]).ok();
    report.says("work").says("personal");
    assert_eq!(
        home.command("claude-work").args(["agents", "--json", "--all"]).run().json(),
        json!([])
    );
    for command in [&["remove", "personal", "--yes"][..], &["share", "personal", "none", "--yes"]] {
        home.switchctl(command).exits(1).says(&format!("has the background session {id}"));
    }
    // Woken later, it must not take up a turn that the user has stopped.
    let flags = home.record("personal", &id)["respawnFlags"].clone();
    let settings = flags
        .as_array()
        .unwrap()
        .iter()
        .find_map(|it| it.as_str().filter(|it| it.ends_with(".json")));
    eventually("plain settings", || !home.read(settings.unwrap()).contains("RESUME_INTERRUPTED"));

    home.switchctl(["switch", "work", "--job", &id, "--yes"]).ok().says("personal -> work");
    let shown = home.wait_for(&id, "work", "idle");
    assert_eq!(home.record("work", &id)["name"], "night");
    assert_eq!(home.answered_on().len(), 3);
    home.command("claude-personal").args(["stop", &id]).run().ok();
    eventually("the launcher's end", || !is_running(pid(&shown["pid"])));
    assert!(home.exists("project/.claude/worktrees/tree"));
    home.switchctl(["switch", "work", "--job", &id]).exits(1).says("has no launcher");
    home.switchctl(["switch", "work", "--job", "xyz"]).exits(1).says("no background session");
}

#[test]
fn with_the_pool_spent_a_job_goes_on_at_the_reset_and_outwaits_its_claude() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    home.switchctl(["auto", "account", "personal", "never"]).ok();
    let mut reset = None;
    home.mock().script(move |request, account| {
        if !request.is_turn() || request.account != "work" {
            return None;
        }
        let now = Timestamp::now().as_second();
        if steps_done(request) == 1 {
            account.reject("seven_day");
        } else if now < *reset.get_or_insert(now + 4) {
            account.reject("five_hour");
            account.usage.five_hour_reset = reset?;
        } else {
            account.usage.reject = None;
            account.usage.five_hour_reset = now + 18_000;
            return Some(noting(0));
        }
        None
    });
    let id = home.start(&["the chore"]);
    home.wait_told(&format!("job {id}: paused"));
    wait_log(&home, "usage limit (weekly)", 1);
    let launcher = home.wait_for(&id, "work", "paused")["pid"].clone();
    assert_eq!(home.answered_on(), ["work"]);

    // As after an idle hour, no process is left, and the job has not been stopped.
    let record = || home.read_json(format!(".claude-switch/requests/{launcher}.json"));
    let claude = pid(&record()["claude_pid"]);
    signal(pid(&home.read_json(".claude/daemon.lock")["pid"]), Signal::Kill);
    signal(claude, Signal::Kill);
    eventually("the launcher to notice", || record()["claude_pid"].is_null());
    home.switchctl(["auto", "account", "personal", "normal"]).ok();
    assert_eq!(steps_done(&wait_sent(&home, "personal", "the chore")), 1);
    assert_eq!(home.wait_for(&id, "personal", "idle")["pid"], launcher);
    assert_eq!(home.read("steps"), "0 project\n");
}

#[test_case(Mod, Seat::Individual)]
#[test_case(Mod, Seat::Team)]
#[test_case(Keys, Seat::Individual)]
fn a_job_pays_for_nothing_and_stops_at_a_cap_and_at_its_budget(route: Route, seat: Seat) {
    let Some(home) = Jobs::new(route, &["capped", "last"]) else { return };
    seat.give_to(&home, &["work", "capped", "last"]);
    home.switchctl(["auto", "account", "capped", "normal", "--cap", "50"]).ok();
    home.switchctl(["auto", "account", "last", "reserve"]).ok();
    home.switchctl(["config", "set", "budget.default", "$1.90"]).ok();
    home.mock().script(|request, account| {
        if !request.is_turn() {
            return None;
        }
        account.usage.input_tokens = 100_000;
        match &*request.account {
            "work" => (account.extra_usage, account.usage.five_hour) = (true, Some(100.0)),
            "capped" => account.usage.seven_day = Some(50.0),
            _ => {}
        }
        (steps_done(request) < 6).then(|| noting(steps_done(request)))
    });
    let id = home.start(&["the chore"]);
    home.wait_told("the budget is spent");
    wait_log(&home, "budget: stopping the turn", 1);
    let launcher = home.wait_for(&id, "last", "idle")["pid"].to_string();
    let answered = home.answered_on();
    assert_eq!(answered[..5], ["work", "capped", "last", "last", "last"]);
    // With no mod the cost comes from the statusline, whose first run can be after the first reply.
    assert!(answered.len() <= if route == Keys { 6 } else { 5 }, "{answered:?}");

    home.switchctl(["budget", "off", "--launcher", &launcher]).ok();
    home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 6);
    assert_eq!(home.read("steps").replace(" project\n", ""), "012345");
}

#[test]
fn a_job_is_not_moved_while_somebody_is_attached_and_their_draft_is_saved() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let (id, screen) = attached_at_the_limit(&home);
    screen.send("half a thought");
    screen.wait_for("half a thought");
    fs_err::write(home.join("dot.png"), PNG).unwrap();
    screen.paste(home.join("dot.png").as_str());
    screen.wait_for("[Image #");
    assert_eq!(home.shown(&id)["account"], "work");
    screen.send(key::CTRL_Z);
    wait_sent(&home, "personal", "the chore");
    let draft = drafts(&home).concat();
    let (text, image) = draft.split_once('\n').unwrap();
    assert!(text.starts_with("half a thought") && home.exists(image), "{draft}");
}

#[test]
fn a_job_that_asks_is_not_moved_and_one_at_work_is_moved_by_hand_between_two_steps() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    home.command("mkfifo").arg("gate").run().ok();
    let gate = Gate::new();
    let question = json!({"questions": [{"question": "Which?", "header": "Pick", "multiSelect": false,
        "options": [{"label": "A", "description": "a"}, {"label": "B", "description": "b"}]}]});
    let question = Reply::tool("AskUserQuestion", question).held_by(&gate);
    home.mock().script(move |request, _| match steps_done(request) {
        _ if !request.is_turn() => None,
        0 if request.mentions("riddle-me") => Some(question.clone()),
        0 => Some(Reply::tool("Bash", json!({"command": "echo 0 >>~/steps; cat gate"}))),
        _ => None,
    });
    let (asking, working) = (home.start(&["riddle-me"]), home.start(&["the chore"]));
    gate.open();
    home.wait_for(&asking, "work", "asking");
    eventually("the tool", || home.exists("steps"));

    home.switchctl(["switch", "personal", "--job", &asking]).ok().says("waiting for a dialog");
    home.switchctl(["switch", "personal", "--job", &working]).ok().says("once its running step");
    home.write("project/gate", "let-through");
    let next = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 1);
    assert!(next.account == "personal" && next.mentions("let-through"));
    assert_eq!(home.read("steps"), "0\n");
    home.wait_for(&asking, "work", "asking");
}

#[test]
fn claudes_refusal_to_resume_a_job_stands() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let policy = r#"#!/bin/sh
case "$CLAUDE_SWITCH_ACCOUNT $1" in "personal --background") echo "Not under this login." >&2; exit 1; esac
exec "$(dirname "$0")/real-claude" "$@""#;
    fs_err::rename(home.claude_path(), home.claude_path().with_file_name("real-claude")).unwrap();
    home.chmod(home.write(home.claude_path(), policy), 0o755);
    home.mock().account("work", |account| account.reject("five_hour"));
    let id = home.start(&["-n", "night", "the chore"]);
    home.wait_told("Claude did not resume it on personal: Not under this login.");
    home.wait_told("back on work");
    home.wait_for(&id, "work", "paused");
    let flags = json!(["--allowed-tools=Bash", "-n", "night"]);
    assert_eq!(home.record("work", &id)["respawnFlags"], flags);
    assert!(home.mock().turns().iter().all(|it| it.account == "work"));
}

#[test]
fn a_limit_is_told_with_the_manager_off_and_with_it_on_the_next_job_starts_where_there_is_room() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    home.switchctl(["auto", "off"]).ok();
    home.switchctl(["list", "--refresh"]).ok();
    home.mock().account("work", |account| account.reject("seven_day"));
    let stuck = home.start(&["the chore"]);
    home.wait_told(&format!("stopped at a limit of work; `switchctl switch NAME --job {stuck}`"));
    home.wait_for(&stuck, "work", "at_its_limit");
    let watch =
        home.command("switchctl").args(["watch", "--json", "--status-bar"]).screen_sized(4000, 20);
    watch.wait_for(&format!(r#""job":"{stuck}""#));
    watch.wait_for(r#""work","~/project","at its limit"]"#);
    home.command("switchctl").screen_sized(160, 40).wait_for(&format!("job {stuck}"));
    home.command("claude").args(["stop", &stuck]).run().ok();
    eventually("the launcher's end", || home.shown(&stuck).is_null());

    home.switchctl(["auto", "on"]).ok();
    let next = home.start(&["another chore"]);
    assert_eq!(
        home.mock().wait_for_request(|it| it.is_turn() && it.mentions("another chore")).account,
        "personal"
    );
    home.wait_for(&next, "personal", "idle");
}

#[test]
fn a_job_goes_to_no_other_history_or_credential_and_is_not_restarted_for_a_blocked_prompt() {
    let Some(home) = Jobs::new(Mod, &["keyed", "personal"]) else { return };
    add(&home, "alone", &["--isolated"]);
    let keyed = home.command(home.claude_path()).config_dir(dir("keyed"));
    home.trust(dir("keyed"), home.project());
    keyed.env("ANTHROPIC_AUTH_TOKEN", "made-up").arg("--bg").run().ok();
    add_hook(&home, "UserPromptSubmit", "", "grep -q 'the chore' || exit 2");
    home.command("mkfifo").arg("gate").run().ok();
    let step = Reply::tool("Bash", json!({"command": "touch ~/steps; cat gate"}));
    home.mock().script(move |request, _| request.is_turn().then(|| step.clone()));
    let id = home.start(&["the chore"]);
    eventually("the tool", || home.exists("steps"));

    let switch = |name| home.switchctl(["switch", name, "--job", &id, "--yes"]);
    switch("alone").exits(1).says("would start a copy");
    switch("keyed").exits(1).says("was started with ANTHROPIC_AUTH_TOKEN");
    switch("personal").ok();
    home.write("project/gate", "");
    home.wait_told("did not take the prompt");
    assert!(!log(&home).contains("carrying on"));
}
