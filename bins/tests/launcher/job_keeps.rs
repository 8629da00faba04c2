//! What a conversation keeps when it goes to the background, and a job when it moves.

use serde_json::json;
use switch_testkit::{Gate, Reply, Request, Signal, eventually, is_running, key, signal};
use test_case::test_case;

use crate::job_rig::{Jobs, attached_at_the_limit, noting, steps_done};
use crate::rig::Route::*;
use crate::rig::*;

/// Each request of a task that runs tirelessly costs 40 cents, and there are eight at most.
fn at_40_cents(home: &Jobs) {
    home.mock().script(|request, account| {
        let is_wanted = is_endless(request) && steps_done(request) < 8;
        account.usage.input_tokens = if is_wanted { 100_000 } else { 1 };
        is_wanted.then(|| noting(steps_done(request)))
    });
}

fn is_endless(request: &Request) -> bool {
    request.is_turn() && request.mentions("tirelessly")
}

fn answered(home: &Jobs) -> usize {
    home.mock().turns().iter().filter(|it| it.status == 200 && is_endless(it)).count()
}

#[test_case("/bg work tirelessly")]
#[test_case("/fork work tirelessly")]
fn a_budget_goes_to_the_background_too(line: &str) {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    at_40_cents(&home);
    let screen = start(&home, "claude --allowed-tools Bash");
    talk(&home, &screen, "work", "first prompt");
    home.switchctl(["budget", "$1"]).ok();
    screen.type_line(line);
    wait_log(&home, "budget: stopping the turn", 1);
    home.wait_for(&home.only(), "work", "idle");
    assert_eq!(answered(&home), 3);
}

#[test]
fn a_job_that_is_started_as_a_fork_gets_what_is_left_of_the_budget() {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    at_40_cents(&home);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    home.switchctl(["budget", "$1"]).ok();
    screen.type_line("/exit");
    screen.wait_exit();
    let id = home.start(&["--continue", "--fork-session", "work tirelessly"]);
    wait_log(&home, "budget: stopping the turn", 1);
    home.wait_for(&id, "work", "idle");
    assert_eq!(answered(&home), 3);
}

#[test]
fn a_moved_job_keeps_its_own_path_and_hears_of_the_variables_that_its_new_daemon_changes() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    for (name, database) in [("work", "test"), ("personal", "live")] {
        let first = home.command(format!("claude-{name}")).env("DATABASE", database);
        first.args(["--bg", "first prompt"]).run().ok();
        wait_sent(&home, name, "first prompt");
    }
    home.chmod(home.write("venv/prune", "#!/bin/sh\necho pruned >>~/steps"), 0o755);
    home.mock().script(|request, account| {
        if !request.is_turn() || !request.mentions("the chore") {
            return None;
        }
        if request.account == "work" && steps_done(request) == 1 {
            account.reject("five_hour");
        }
        (steps_done(request) < 2).then(|| Reply::tool("Bash", json!({"command": "prune"})))
    });
    let line = "PATH=~/venv:$PATH claude-work --allowed-tools=Bash --bg 'the chore'";
    home.command("bash").args(["-c", line]).run().ok();
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 2);
    assert_eq!((&*last.account, &*home.read("steps")), ("personal", "pruned\npruned\n"));
    assert!(last.mentions("are no longer as they were: DATABASE. "));
    home.wait_told("these variables differ: DATABASE\n");
}

#[test_case("shed"; "below its own")]
#[test_case("../shed"; "that was added")]
fn a_moved_jobs_next_command_runs_in_the_folder_that_its_shell_was_in(folder: &'static str) {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let (added, project) = (home.mkdir("shed"), home.project().to_owned());
    home.mkdir("project/shed");
    home.trust(".claude", &added);
    home.mock().script(move |request, account| {
        let change_folder = |to: &str| Reply::tool("Bash", json!({"command": format!("cd {to}")}));
        if request.account == "work" && steps_done(request) == 2 {
            account.reject("five_hour");
            return None;
        }
        let steps = [
            change_folder(folder),
            noting(1),
            noting(2),
            change_folder(project.as_str()),
            noting(4),
        ];
        steps.into_iter().nth(steps_done(request)).filter(|_| request.is_turn())
    });
    home.start(&[&format!("--add-dir={added}"), "the chore"]);
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 5);
    assert!(last.mentions("Your next command still runs in"));
    assert_eq!((&*last.account, &*home.read("steps")), ("personal", "1 shed\n2 shed\n4 project\n"));
}

#[test]
fn a_job_at_rest_keeps_its_shell_in_an_added_folder_over_two_moves() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let added = home.mkdir("shed");
    home.trust(".claude", &added);
    let id =
        home.start(&[&format!("--add-dir={added}"), r#"@tool Bash {"command": "cd ../shed"}"#]);
    home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 1);
    for (from, to) in [("work", "personal"), ("personal", "work")] {
        home.wait_for(&id, from, "idle");
        home.switchctl(["switch", to, "--job", &id, "--yes"]).ok();
        home.wait_told(&format!("{from} -> {to}"));
    }
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("tool finished");
    screen.type_line(r#"@tool Bash {"command": "pwd"}"#);
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 2);
    assert!(last.tool_result().unwrap().trim().ends_with("/shed"));
}

#[test]
fn a_job_with_an_unsent_paste_stays_and_says_why() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let (id, screen) = attached_at_the_limit(&home);
    screen.paste(&"quince\n".repeat(40));
    screen.wait_for("[Pasted text #1");
    screen.send(key::CTRL_Z);
    home.wait_told("has a paste that would be lost");
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("[Pasted text #1");
    assert_eq!(home.shown(&id)["account"], "work");
}

#[test]
fn a_moved_job_has_its_stashed_draft() {
    const STASH: &str = "\x13";
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let (id, screen) = attached_at_the_limit(&home);
    screen.send("half a thought");
    screen.wait_for("half a thought");
    screen.send(STASH);
    eventually("the stash", || home.exists(format!(".claude/jobs/{id}/.prompt-stash")));
    screen.send(key::CTRL_Z);
    home.wait_for(&id, "personal", "idle");
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("[personal] heard");
    press_until(&screen, STASH, "the draft", |view| view.shows("half a thought"));
}

#[test]
fn the_manager_stays_on_for_a_conversation_that_is_sent_back_in_mid_turn_and_it_edits_in_place() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    use_git(&home);
    home.switchctl(["auto", "off"]).ok();
    let screen = start(&home, "claude --permission-mode acceptEdits");
    talk(&home, &screen, "work", "first prompt");
    screen.type_line("/switch auto on");
    screen.wait_for("on in this terminal");
    let file = json!({"file_path": home.project().join("notes"), "content": "quince"});
    let (write, never) = (Reply::tool("Write", file), Gate::new());
    let mut is_first = true;
    home.mock().script(move |request, account| match &*request.account {
        _ if !request.is_turn() => None,
        "work" if std::mem::take(&mut is_first) => Some(Reply::text("late").held_by(&never)),
        "work" => {
            account.reject("five_hour");
            None
        }
        _ => (steps_done(request) == 0).then(|| write.clone()),
    });
    screen.type_line("the chore");
    wait_sent(&home, "work", "the chore");
    screen.send(key::LEFT);
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 1);
    assert!(last.account == "personal" && last.mentions("first prompt"));
    assert_eq!(home.read("project/notes"), "quince", "{:?}", last.tool_result());
}

/// A home whose pool has the billed account `api`, with a cap of $1.
fn with_billed_account() -> Option<Jobs> {
    let mut home = Jobs::new(Mod, &[])?;
    home.write(".claude-api/settings.json", r#"{"apiKeyHelper": "echo tok-api"}"#);
    home.switchctl(["add", "api", "--billed", "--no-login", "--pool", "individual"]).ok();
    home.switchctl(["auto", "account", "api", "normal", "--cap", "$1"]).ok();
    home.trust(".claude-api", home.project());
    home.accounts.push("api".to_owned());
    at_40_cents(&home);
    Some(home)
}

#[test]
fn a_job_stays_on_the_billed_account_that_it_was_started_on() {
    let Some(home) = with_billed_account() else { return };
    home.command("claude-api").args(["--bg", "first prompt"]).run().ok();
    assert_eq!(home.mock().wait_for_request(Request::is_turn).account, "api");
}

#[test]
fn a_job_that_only_inherits_a_billed_account_leaves_it() {
    let Some(home) = with_billed_account() else { return };
    let inherited = home.command("claude").env("CLAUDE_CONFIG_DIR", home.join(".claude-api"));
    inherited.args(["--bg", "first prompt"]).run().ok();
    assert_eq!(home.mock().wait_for_request(Request::is_turn).account, "work");
}

#[test_case(false; "in a terminal")]
#[test_case(true; "as a job")]
fn a_folder_that_is_bound_to_a_billed_account_stays_on_it(is_job: bool) {
    let Some(home) = with_billed_account() else { return };
    home.switchctl(["bind", "api"]).ok();
    let _job = is_job.then(|| home.start(&["first prompt"]));
    let _screen =
        (!is_job).then(|| home.command("claude").arg("first prompt").screen_sized(160, 50));
    assert_eq!(home.mock().wait_for_request(Request::is_turn).account, "api");
}

#[test]
fn a_billed_account_that_the_manager_chose_is_still_left_at_its_cap() {
    let Some(home) = with_billed_account() else { return };
    let screen = start(&home, "claude --allowed-tools Bash");
    home.mock().account("work", |account| account.reject("seven_day"));
    screen.type_line("first prompt");
    screen.wait_for("[api] heard:");
    wait_idle(&home, &screen);
    screen.type_line("/bg work tirelessly");
    wait_log(&home, "api is at its cap", 1);
    home.wait_for(&home.only(), "api", "paused");
    assert_eq!(answered(&home), 3);
    home.switchctl(["auto", "off"]).ok();
    wait_log(&home, "api is billed, and the usage manager has been turned off", 1);
}

#[test]
fn a_job_whose_launcher_is_killed_gets_another_before_its_next_request() {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    home.switchctl(["config", "set", "budget.default", "$1"]).ok();
    home.command("mkfifo").arg("gate").run().ok();
    at_40_cents(&home);
    add_hook(&home, "PreToolUse", "Bash", "test -e ~/steps || { touch ~/steps; cat gate; }");
    let id = home.start(&["work tirelessly"]);
    eventually("the tool", || home.exists("steps"));
    let launcher = home.shown(&id)["pid"].as_u64().unwrap() as u32;
    signal(launcher, Signal::Kill);
    eventually("the launcher's end", || !is_running(launcher));
    home.write("project/gate", "");
    wait_log(&home, "budget: stopping the turn", 1);
    home.wait_for(&id, "work", "idle");
    assert!((3..=4).contains(&answered(&home)), "{}", answered(&home));
}

#[test]
fn a_job_keeps_its_scratch_files_and_says_that_its_loop_ends_but_not_its_list() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let steps = [
        Reply::tool("Bash", json!({"command": "echo quince >$CLAUDE_JOB_DIR/tmp/notes"})),
        Reply::tool("ToolSearch", json!({"query": "select:TaskCreate"})),
        Reply::tool("TaskCreate", json!({"subject": "Prune", "description": "the roses"})),
        Reply::tool(
            "ScheduleWakeup",
            json!({"delaySeconds": 3000, "prompt": "on", "reason": "r", "noop": false}),
        ),
    ];
    home.mock().script(move |request, _| {
        steps.get(steps_done(request)).filter(|_| request.is_turn()).cloned()
    });
    let id = home.start(&["the chore"]);
    eventually("the wakeup", || {
        home.exists(format!(".claude/jobs/{id}/state.json"))
            && !home.record("work", &id)["inFlight"]["wake"].is_null()
    });
    home.wait_for(&id, "work", "idle");
    home.switchctl(["switch", "personal", "--job", &id, "--yes"]).ok();
    home.wait_told("loop");
    assert_eq!(home.read(format!(".claude-personal/jobs/{id}/tmp/notes")), "quince\n");
    assert!(!home.read("told").contains("command"), "{}", home.read("told"));
}

#[test]
fn what_was_allowed_for_a_jobs_session_stays_allowed() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    let read = json!({"file_path": home.write("elsewhere/notes", "quince")});
    home.mock().script(move |request, account| match (&*request.account, steps_done(request)) {
        _ if !request.is_turn() => None,
        ("work", 1) => {
            account.reject("five_hour");
            None
        }
        (_, 0 | 1) => Some(Reply::tool("Read", read.clone())),
        _ => None,
    });
    let id = home.start(&["--permission-mode=default", "the chore"]);
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("during this session");
    press_until(&screen, "2", "the answer", |view| !view.text().contains("during this session"));
    home.wait_told("waiting for you to detach");
    screen.send(key::CTRL_Z);
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 2);
    assert_eq!(last.account, "personal");
}

#[test_case(Seat::Individual)]
#[test_case(Seat::Team)]
fn a_subagent_that_is_kept_from_paying_keeps_its_worktree(seat: Seat) {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    seat.give_to(&home, &["work", "personal"]);
    use_git(&home);
    home.mock().script(|request, account| {
        if !request.is_turn() || request.account != "work" || steps_done(request) > 0 {
            return None;
        }
        if request.mentions("the chore") {
            let agent = json!({"description": "Dig", "prompt": "dig", "isolation": "worktree"});
            return Some(Reply::tool("Agent", agent));
        }
        (account.extra_usage, account.usage.five_hour) = (true, Some(100.0));
        Some(noting(0))
    });
    let id = home.start(&["the chore"]);
    home.wait_told("work -> personal");
    home.wait_for(&id, "personal", "idle");
    let steps = home.read("steps");
    let worktree = steps.trim().strip_prefix("0 ").unwrap();
    assert!(home.exists(format!("project/.claude/worktrees/{worktree}")), "{steps}");
}

#[test]
fn a_job_that_is_stopped_in_the_middle_of_a_move_stays_stopped() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    home.command("mkfifo").arg("gate").run().ok();
    let id = home.start(&["the chore"]);
    wait_sent(&home, "work", "the chore");
    let launcher = home.wait_for(&id, "work", "idle")["pid"].as_u64().unwrap() as u32;
    let slow = r#"#!/bin/sh
test "$1" = --background && touch ~/resuming && cat ~/project/gate
exec "$(dirname "$0")/real-claude" "$@""#;
    fs_err::rename(home.claude_path(), home.claude_path().with_file_name("real-claude")).unwrap();
    home.chmod(home.write(home.claude_path(), slow), 0o755);
    home.switchctl(["switch", "personal", "--job", &id, "--yes"]).ok();
    eventually("the resume", || home.exists("resuming"));
    let stop = home.command("claude").args(["stop", &id]).screen();
    home.write("project/gate", "");
    assert_eq!(stop.wait_exit(), 0);
    eventually("the launcher's end", || !is_running(launcher));
    assert_eq!(home.record("personal", &id)["state"], "stopped");
}

#[test]
fn work_that_was_stopped_in_a_terminal_goes_on_in_the_background() {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    at_40_cents(&home);
    let screen = start(&home, "claude --allowed-tools Bash");
    home.switchctl(["budget", "$1"]).ok();
    screen.type_line("work tirelessly");
    wait_log(&home, "budget: stopping the turn", 1);
    wait_idle(&home, &screen);
    screen.type_line("/bg");
    let launcher = home.wait_for(&home.only(), "work", "idle")["pid"].to_string();
    assert_eq!(answered(&home), 3);
    home.switchctl(["budget", "off", "--launcher", &launcher]).ok();
    home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 8);
    assert_eq!(home.read("steps").replace(" project\n", ""), "01234567");
}

#[test_case(Seat::Individual)]
#[test_case(Seat::Team)]
fn an_idle_jobs_old_figures_lift_no_limit(seat: Seat) {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    seat.give_to(&home, &["work"]);
    home.mock().account("work", |account| account.usage.five_hour = Some(20.0));
    let id = home.start(&["first prompt"]);
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("[work] heard: first prompt");
    home.wait_for(&id, "work", "idle");
    home.mock().account("work", |it| (it.extra_usage, it.usage.five_hour) = (true, Some(100.0)));
    home.command("claude").args(["-p", "the last straw"]).stdin("").run();
    screen.type_line("the chore");
    home.wait_told("paused until");
    assert!(!home.mock().turns().iter().any(|it| it.mentions("the chore")));
}

#[test_case(false; "in a terminal")]
#[test_case(true; "in a job")]
fn figures_that_have_waited_behind_a_question_lift_no_limit(is_job: bool) {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    let file = json!({"file_path": home.project().join("notes"), "content": "quince"});
    home.mock().script(move |request, account| match steps_done(request) {
        _ if !request.is_turn() || !request.mentions("the chore") => None,
        0 => Some(noting(0)),
        1 => {
            account.usage.five_hour = Some(28.0);
            Some(Reply::tool("Write", file.clone()))
        }
        _ => None,
    });
    let screen = if is_job {
        let id = home.start(&["--permission-mode=default", "the chore"]);
        home.command("claude").args(["attach", &id]).screen_sized(160, 50)
    } else {
        let screen = start(&home, "claude --permission-mode=default --allowed-tools=Bash");
        screen.type_line("the chore");
        screen
    };
    screen.wait_for("1. Yes");
    home.mock().account("work", |it| (it.extra_usage, it.usage.five_hour) = (true, Some(100.0)));
    home.command("claude").args(["-p", "the last straw"]).stdin("").run();
    press_until(&screen, "1", "the answer", |view| !view.text().contains("1. Yes"));
    home.wait_told("paused until");
    assert!(home.mock().turns().iter().all(|it| steps_done(it) < 2));
}

#[test]
fn a_job_that_is_moved_as_soon_as_it_is_shown_keeps_its_prompt() {
    let Some(home) = Jobs::new(Mod, &["personal"]) else { return };
    home.mock().script(|request, _| {
        (request.is_turn() && steps_done(request) < 2).then(|| noting(steps_done(request)))
    });
    let id = home.start(&["the chore"]);
    home.only();
    home.switchctl(["switch", "personal", "--job", &id, "--yes"]).ok();
    home.wait_told("work -> personal");
    let last = home.mock().wait_for_request(|it| it.is_turn() && steps_done(it) == 2);
    assert!(last.mentions("the chore"));
    assert_eq!(home.read("steps"), "0 project\n1 project\n");
}
