//! Workflows, teammates and subagents through a move and through a pause, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Login, Plan, Reply, Request, Screen, eventually, home};
use test_case::{test_case, test_matrix};

use crate::rig::*;

const WORKFLOW: &str = "export const meta = {name: 'chores', description: 'chores', phases: []}
await agent('the first chore')
await agent('@tool Bash {\"command\": \"echo ran >>runs; cat gate\"}')
await agent('the last chore')";

/// A Claude with `auto` on that has the variables `env`, and whose commands can wait at `gate`.
fn managed(seat: Seat, others: &[&str], env: Value) -> Option<(Home, Screen)> {
    let home = home!().with_real_claude()?.allowing(&["Bash", "Workflow"]).set_up(others);
    seat.give_to(&home, &[&["work"], others].concat());
    set_setting(&home, "env", env);
    set_setting(&home, "teammateMode", json!("in-process"));
    configure(&home, auto());
    // A late report of a low figure would count as a limit that has been lifted.
    home.mock().account("work", |account| account.usage.five_hour = Some(60.0));
    home.command("mkfifo").arg("gate").run().ok();
    let identity = ["-c", "user.name=Sam", "-c", "user.email=sam@example.com"];
    home.command("git").arg("init").run().ok();
    home.command("git").args(identity).args(["commit", "--allow-empty", "-m", "first"]).run().ok();
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    Some((home, screen))
}

/// Lets the command at the gate end, on an account that refuses every request from then on.
fn meet_the_limit(home: &Home) {
    eventually("the command", || home.exists("project/runs"));
    home.mock().account("work", |account| account.reject("five_hour"));
    home.write("project/gate", "");
}

fn lift_the_limit(home: &Home, screen: &Screen) {
    screen.wait_for("see /rate-limit-options");
    home.mock().account("work", |it| (it.usage.reject, it.usage.five_hour) = (None, Some(5.0)));
    home.edit_state(".claude", |state| state["cachedUsageUtilization"] = json!(null));
    home.switchctl(["list", "--refresh"]).ok();
}

fn is_the_leads(request: &Request) -> bool {
    request.is_turn() && request.mentions("first prompt")
}

/// The word that follows `label` in the conversation of `request`.
fn after(request: &Request, label: &str) -> String {
    let text = request.body["messages"].to_string();
    let rest = text.split_once(label).expect(label).1;
    rest.split([' ', '\\']).next().unwrap().to_owned()
}

#[test_case(&["personal"], "all"; "after a move")]
#[test_case(&["personal"], "config"; "on an account with its own history")]
#[test_case(&[], "all"; "after a pause")]
fn the_model_is_woken_to_resume_a_workflow(others: &[&str], sharing: &str) {
    let Some((home, screen)) = managed(Seat::Individual, others, json!({})) else { return };
    let goes_on_as = *others.first().unwrap_or(&"work");
    for name in others {
        home.switchctl(["share", name, sharing, "--yes"]).ok();
        home.trust(dir(name), home.project());
    }
    let mut has_resumed = false;
    home.mock().script(move |request, account| {
        let is_told = request.mentions("(chores): resume it now") && account.usage.reject.is_none();
        if !is_told || std::mem::replace(&mut has_resumed, true) {
            return None;
        }
        let (script, run) = (after(request, "Script file: "), after(request, "Run ID: "));
        Some(Reply::tool("Workflow", json!({"scriptPath": script, "resumeFromRunId": run})))
    });
    screen.type_line(&format!("@tool Workflow {}", json!({"script": WORKFLOW})));
    screen.wait_for("tool finished");
    meet_the_limit(&home);
    fs_err::remove_file(home.join("project/gate")).unwrap();
    if others.is_empty() {
        lift_the_limit(&home, &screen);
    } else {
        screen.wait_for("1 workflow paused, for Claude to resume");
    }
    let is_chore = |it: &Request, chore| {
        it.is_turn() && it.prompt().is_some_and(|prompt| prompt.trim_end().ends_with(chore))
    };
    let last = home.mock().wait_for_request(|it| is_chore(it, "the last chore"));
    assert_eq!(last.account, goes_on_as);
    let turns = home.mock().turns();
    assert_eq!(turns.iter().filter(|it| is_chore(it, "the first chore")).count(), 1);
    assert!(!turns.iter().any(|it| it.mentions("cannot be resumed")));
    let told = wait_sent(&home, goes_on_as, "<status>completed").body["messages"].to_string();
    assert_eq!(told.matches("Carry on from where you stopped").count(), 1);
    assert!(!screen.text().contains("background command"));
}

#[test_matrix([Seat::Individual, Seat::Team], [true, false])]
fn a_pause_holds_no_request_of_a_subagents_and_it_goes_on_afterwards(seat: Seat, is_awaited: bool) {
    let env = json!({"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": if is_awaited { "1" } else { "" }});
    let Some((home, screen)) = managed(seat, &[], env) else { return };
    let prompt = r#"@tool Bash {"command": "echo ran >>runs; cat gate"}"#;
    let agent = json!({"description": "Dig", "prompt": prompt});
    screen.type_line(&format!("@tool Agent {agent}"));
    meet_the_limit(&home);
    // Claude would time a request out that was still held.
    let transcript = &home.transcripts(".claude")[0];
    let sign = if is_awaited { "This call stopped waiting" } else { "<status>killed" };
    eventually("the subagent to stop", || home.read(transcript).contains(sign));
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    screen.wait_gone("esc to interrupt");
    lift_the_limit(&home, &screen);
    let goes_on = |it: &Request| it.mentions("Carry on with your task") && !is_the_leads(it);
    assert_eq!(home.mock().wait_for_request(goes_on).status, 200);
    wait_sent(&home, "work", "<status>completed");
    assert!(home.mock().turns().iter().any(|it| it.mentions("do not start")));
    assert_eq!(home.read("project/runs"), "ran\n");
    assert_eq!(log(&home).matches("paused:").count(), 1);
}

#[test]
fn a_working_teammate_goes_on_and_an_idle_one_is_named_and_can_be_written_to() {
    let env = json!({"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"});
    let Some((home, screen)) = managed(Seat::Individual, &["personal"], env) else { return };
    let start_teammate = |name: &str, prompt: &str| {
        let agent = json!({"description": "errand", "name": name, "prompt": prompt});
        screen.type_line(&format!("@tool Agent {agent}"));
    };
    start_teammate("pip", "remember the medlar");
    wait_sent(&home, "work", r#"teammate_id="pip""#);
    screen.wait_for("heard: Another Claude session");
    start_teammate("bud", r#"@tool Bash {"command": "echo ran >>runs; cat gate"}"#);
    meet_the_limit(&home);
    screen.wait_for("the idle teammate pip has stopped");
    let told = wait_sent(&home, "personal", r#"teammate_id="bud""#);
    assert!(!told.mentions("start it again") && !told.mentions("The teammate bud"));
    assert!(!screen.text().contains("background command"));

    screen.wait_for("[personal] heard: Another Claude session");
    let id = after(&told, "its name does not reach it. SendMessage to ");
    let message = json!({"to": id, "message": "which fruit?", "summary": "fruit"});
    screen.type_line(&format!("@tool SendMessage {message}"));
    let asked = home.mock().wait_for_request(|it| it.mentions("which fruit?") && !is_the_leads(it));
    assert!(asked.account == "personal" && asked.mentions("remember the medlar"));
}

#[test_case(&["personal"]; "after a move")]
#[test_case(&[]; "after a pause")]
fn the_agent_that_started_a_working_one_is_resumed_and_reports_to_the_conversation(
    others: &[&str],
) {
    let Some((home, screen)) = managed(Seat::Individual, others, json!({})) else { return };
    let inner = r#"@tool Bash {"command": "echo ran >>runs; cat gate"}"#;
    let outer = format!("@tool Agent {}", json!({"description": "Sift", "prompt": inner}));
    screen.type_line(&format!("@tool Agent {}", json!({"description": "Dig", "prompt": outer})));
    meet_the_limit(&home);
    if others.is_empty() {
        wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
        lift_the_limit(&home, &screen);
    }
    let goes_on = |it: &Request| it.mentions("Carry on with your task") && !is_the_leads(it);
    let resumed = home.mock().wait_for_request(goes_on);
    assert_eq!((resumed.status, &*resumed.account), (200, *others.first().unwrap_or(&"work")));
    assert!(resumed.mentions("Sift"));
    home.mock().wait_for_request(|it| is_the_leads(it) && it.mentions("heard: The coordinator"));
    assert_eq!(home.read("project/runs"), "ran\n");
}

#[test]
fn a_subagent_on_fable_keeps_the_conversation_from_a_plan_that_would_bill_it() {
    let Some((home, screen)) = managed(Seat::Individual, &["personal"], json!({})) else { return };
    let login = Login::new("personal").plan("pro");
    home.sign_in(dir("personal"), login.clone());
    home.mock().account("personal", |account| {
        account.login = login;
        account.subscribe(Plan::pro());
        account.extra_usage = true;
    });
    home.switchctl(["login", "personal", "--accept"]).ok();
    let prompt = r#"@tool Bash {"command": "echo ran >>runs; cat gate"}"#;
    let agent = json!({"description": "Dig", "prompt": prompt, "model": "fable"});
    screen.type_line(&format!("@tool Agent {agent}"));
    meet_the_limit(&home);
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    wait_log(&home, "not personal: its plan may bill Fable", 1);
    assert!(home.mock().turns().iter().any(|it| it.model().contains("fable")));
    assert!(home.mock().turns().iter().all(|it| it.account == "work"));
}

#[test]
fn a_subagent_whose_own_model_is_spent_fails_as_without_us_and_holds_up_no_other() {
    let Some((home, screen)) = managed(Seat::Individual, &[], json!({})) else { return };
    let on_fable = |it: &Request| it.is_turn() && it.model().contains("fable");
    home.mock().script(move |request, account| {
        account.usage.reject = on_fable(request).then(|| "seven_day_overage_included".into());
        None
    });
    let prompt = r#"@tool Bash {"command": "echo ran >>runs; cat gate"}"#;
    screen.type_line(&format!("@tool Agent {}", json!({"description": "Sift", "prompt": prompt})));
    eventually("the command", || home.exists("project/runs"));
    screen.wait_for("tool finished");
    let agent = json!({"description": "Dig", "prompt": "dig deep", "model": "fable"});
    screen.type_line(&format!("@tool Agent {agent}"));
    wait_sent(&home, "work", "<status>failed");
    home.write("project/gate", "");
    wait_sent(&home, "work", "<status>completed");
    assert_eq!(home.mock().turns().into_iter().filter(on_fable).count(), 1);
    assert!(!log(&home).contains("paused"));
}

#[test]
fn a_subagent_goes_on_in_its_worktree_after_a_pause() {
    let Some((home, screen)) = managed(Seat::Individual, &[], json!({})) else { return };
    let project = home.project();
    home.mock().script(|request, _| {
        let is_resumed = request.prompt().is_some_and(|it| it.starts_with("The coordinator"));
        is_resumed.then(|| Reply::tool("Bash", json!({"command": "pwd >~/folder"})))
    });
    let command = format!("echo ran >>{project}/runs; cat {project}/gate");
    let prompt = format!("@tool Bash {}", json!({"command": command}));
    let agent = json!({"description": "Dig", "prompt": prompt, "isolation": "worktree"});
    screen.type_line(&format!("@tool Agent {agent}"));
    meet_the_limit(&home);
    screen.wait_for("was stopped by Claude");
    lift_the_limit(&home, &screen);
    eventually("the next command", || home.exists("folder") && !home.read("folder").is_empty());
    assert!(home.read("folder").contains("worktrees"), "{}", home.read("folder"));
}
