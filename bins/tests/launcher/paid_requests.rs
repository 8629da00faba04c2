//! Fable, and a goal's check, on an account that would bill them, on the real Claude Code.

use serde_json::json;
use switch_testkit::{Gate, Home, Login, Plan, Reply, Request, eventually};
use test_case::{test_case, test_matrix};

use crate::job_rig::{Jobs, noting, steps_done};
use crate::rig::Route::Mod;
use crate::rig::*;

#[derive(Clone, Copy)]
enum Host {
    Terminal,
    Script,
    Job,
}

/// `work` is on Max and `personal` on `plan`, both with usage credits. The chore takes four steps.
fn with_credits(plan: Plan) -> Option<Jobs> {
    let home = Jobs::new(Mod, &["personal"])?;
    for (name, plan) in [("work", Plan::max()), ("personal", plan)] {
        let login = Login::new(name).plan(if plan.fable.is_some() { "max" } else { "pro" });
        home.sign_in(dir(name), login.clone());
        home.mock().account(name, |account| {
            account.login = login;
            account.subscribe(plan);
            account.extra_usage = true;
        });
        home.switchctl(["login", name, "--accept"]).ok();
    }
    Some(home)
}

fn next_step(request: &Request) -> Option<Reply> {
    let is_chore = request.is_turn() && request.mentions("the chore");
    is_chore.then(|| match steps_done(request) {
        step @ 0..4 => noting(step),
        _ => Reply::text("all done"),
    })
}

/// Gives Claude `prompt`, and returns once it has been sent `last`.
fn run(home: &Jobs, host: Host, option: &str, prompt: &str, last: impl Fn(&Request) -> bool) {
    let claude = || home.command("claude").args(["--allowed-tools=Bash", option]);
    let _screen = match host {
        Host::Terminal => Some(claude().arg(prompt).screen_sized(160, 50)),
        Host::Script => {
            claude().args(["-p", prompt]).stdin("").run().ok();
            None
        }
        Host::Job => {
            home.start(&[option, prompt]);
            None
        }
    };
    home.mock().wait_for_request(last);
}

fn fable_on(home: &Home) -> Vec<String> {
    let turns = home.mock().turns().into_iter();
    turns.filter(|it| it.model().contains("fable")).map(|it| it.account).collect()
}

#[test_matrix([Host::Terminal, Host::Script, Host::Job])]
fn work_moves_on_when_a_reply_says_that_fables_own_limit_is_used_up(host: Host) {
    let Some(home) = with_credits(Plan::max()) else { return };
    home.mock().script(|request, account| {
        if request.account == "work" && steps_done(request) == 1 {
            account.usage.scoped.insert("Fable".into(), 99.999_999);
        }
        next_step(request)
    });
    run(&home, host, "--model=fable", "the chore", |it| steps_done(it) == 4);
    assert_eq!(fable_on(&home), ["work", "work", "personal", "personal", "personal"]);
    assert_eq!(home.mock().billed().len(), 0, "{}", log(&home));
}

#[test_case("--agent=deep", "the chore")]
#[test_case("--verbose", "/hard")]
fn a_script_that_turns_out_to_run_fable_leaves_the_plan_that_lacks_it(option: &str, prompt: &str) {
    let Some(home) = with_credits(Plan::pro()) else { return };
    home.write(
        ".claude/agents/deep.md",
        "---\nname: deep\ndescription: Digs\nmodel: fable\n---\nDig.",
    );
    home.write(".claude/commands/hard.md", "---\nmodel: fable\n---\nthe chore");
    home.switchctl(["default", "personal"]).ok();
    home.mock().script(|request, _| next_step(request));
    run(&home, Host::Script, option, prompt, |it| steps_done(it) == 4);
    assert_eq!(fable_on(&home), ["work"; 5], "{}", log(&home));
}

#[test]
fn fable_stays_where_it_is_billed_if_the_manager_may_choose_no_plan_that_has_it() {
    let Some(home) = with_credits(Plan::pro()) else { return };
    home.switchctl(["default", "personal"]).ok();
    home.switchctl(["auto", "account", "work", "never"]).ok();
    run(&home, Host::Script, "--model=fable", "hello", Request::is_turn);
    assert_eq!(fable_on(&home), ["personal"]);
}

#[test_matrix([Host::Script, Host::Job])]
fn fable_stays_on_the_plan_that_the_user_has_bound_the_folder_to(host: Host) {
    let Some(home) = with_credits(Plan::pro()) else { return };
    home.switchctl(["bind", "personal"]).ok();
    run(&home, host, "--model=fable", "hello", Request::is_turn);
    assert_eq!(fable_on(&home), ["personal"]);
}

/// The first reply on `work` uses it up.
fn nearly_spent() -> Option<Jobs> {
    let home = with_credits(Plan::max())?;
    home.mock().script(|request, account| {
        if request.account == "work" && request.is_turn() {
            account.usage.five_hour = account.usage.five_hour.map(|used| used.max(99.999_999));
        }
        None
    });
    Some(home)
}

#[test]
fn a_script_whose_goal_cannot_be_checked_for_free_fails() {
    let Some(home) = nearly_spent() else { return };
    home.switchctl(["auto", "account", "personal", "never"]).ok();
    let goal = r#"/goal no "hook_event_name":"SubagentStop" in the log"#;
    let run = home.command("claude").args(["-p", goal]).stdin("").run();
    run.exits(1).says("switchctl stopped this turn");
    assert_eq!(home.mock().billed().len(), 0);
}

#[test_matrix(["prompt", "agent"])]
fn a_stop_hook_whose_own_model_is_spent_neither_pays_nor_moves_the_conversation(kind: &str) {
    let Some(home) = with_credits(Plan::max()) else { return };
    home.mock().account("work", |it| it.usage.scoped.insert("Fable".into(), 100.0));
    home.switchctl(["list", "--refresh"]).ok();
    let hook = json!({"type": kind, "model": "fable", "prompt": "Is the quince ripe?"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}});
    home.write("project/.claude/settings.json", settings.to_string());
    home.mock().side_script(|request, _| {
        request.mentions("quince ripe").then(|| Reply::text(r#"{"ok": true, "reason": "it is"}"#))
    });
    run(&home, Host::Script, "--model=opus", "the chore", Request::is_turn);
    assert!(home.answered_on().iter().all(|it| it == "work") && home.mock().billed().is_empty());
}

#[test_matrix(["PreToolUse", "SubagentStop"])]
fn a_guards_request_goes_although_a_stop_hook_is_running_on_a_spent_account(event: &str) {
    let Some(home) = Jobs::new(Mod, &[]) else { return };
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    let guard = json!({"type": "prompt", "prompt": "Forbid all of $ARGUMENTS"});
    let slow = json!({"type": "command", "command": "touch ~/stopping; cat ~/gate"});
    let hooks = json!({event: [{"matcher": "Bash|general-purpose", "hooks": [guard]}], "Stop": [{"hooks": [slow]}]});
    home.write("project/.claude/settings.json", json!({"hooks": hooks}).to_string());
    let gate = Gate::new();
    let step = if event == "PreToolUse" { noting(0) } else { Reply::text("dug") }.held_by(&gate);
    home.mock().script(move |request, account| {
        (request.prompt() == Some("dig deep")).then(|| {
            (account.extra_usage, account.usage.five_hour) = (true, Some(100.0));
            step.clone()
        })
    });
    let screen = start(&home, "claude --allowed-tools=Bash");
    let agent = json!({"description": "Dig", "prompt": "dig deep", "run_in_background": true});
    screen.type_line(&format!("@tool Agent {agent}"));
    eventually("the Stop hook", || home.exists("stopping"));
    gate.open();
    home.mock().wait_for_request(|it| it.mentions("Forbid all of"));
    home.write("gate", "");
}

#[test]
fn a_script_goes_on_elsewhere_if_the_agent_of_a_stop_hook_would_be_billed() {
    let Some(home) = nearly_spent() else { return };
    let hook = json!({"type": "agent", "prompt": "Is the quince ripe?"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}});
    home.write("project/.claude/settings.json", settings.to_string());
    run(&home, Host::Script, "--verbose", "the chore", |it| it.mentions("Is the quince ripe?"));
    let check = home.mock().wait_for_request(|it| it.mentions("Is the quince ripe?"));
    assert_eq!((&*check.account, home.mock().billed().len()), ("personal", 0));
}

#[test_matrix([Host::Terminal, Host::Script, Host::Job])]
fn a_goal_is_not_checked_at_a_price_and_is_pursued_on_the_next_account(host: Host) {
    let Some(home) = nearly_spent() else { return };
    let is_check =
        |it: &Request| !it.is_turn() && it.mentions("ripe quince") && it.mentions("heard: ");
    home.mock().side_script(move |request, _| {
        is_check(request).then(|| Reply::text(r#"{"ok": true, "reason": "it is ripe"}"#))
    });
    run(&home, host, "--verbose", "/goal a ripe quince", is_check);
    assert_eq!(home.mock().wait_for_request(is_check).account, "personal");
    let turns = home.mock().turns();
    assert!(turns.iter().all(|it| it.model() == turns[0].model()));
    assert_eq!(home.mock().billed().len(), 0, "{}", log(&home));
}

/// Two Team seats with usage credits and a limit for Fable, of which `work` has used `used` percent.
fn on_team_seats(used: f64) -> Option<Jobs> {
    let home = with_credits(Plan::max())?;
    Seat::Team.give_to(&home, &["work", "personal"]);
    home.mock().account("work", |it| it.usage.scoped.insert("Fable".into(), used));
    home.switchctl(["list", "--refresh"]).ok();
    Some(home)
}

#[test]
fn under_policy_a_script_leaves_fable_after_its_first_paid_reply() {
    let Some(home) = on_team_seats(0.0) else { return };
    home.mock().script(|request, account| {
        if request.account == "work" && steps_done(request) == 1 {
            account.usage.scoped.insert("Fable".into(), 100.0);
        }
        next_step(request)
    });
    run(&home, Host::Script, "--model=fable", "the chore", |it| steps_done(it) == 4);
    assert_eq!(fable_on(&home), ["work", "work", "personal", "personal", "personal"]);
}

#[test_matrix([Host::Terminal, Host::Script])]
fn under_policy_a_subagent_fails_once_a_poll_has_shown_that_fable_would_be_billed(host: Host) {
    let Some(home) = on_team_seats(100.0) else { return };
    assert_a_subagent_on_fable_fails(&home, host, "work");
}

#[test_matrix([Host::Terminal, Host::Script, Host::Job])]
fn a_subagent_on_fable_fails_where_it_would_be_billed_and_the_conversation_goes_on(host: Host) {
    let Some(home) = with_credits(Plan::pro()) else { return };
    home.switchctl(["default", "personal"]).ok();
    assert_a_subagent_on_fable_fails(&home, host, "personal");
}

fn assert_a_subagent_on_fable_fails(home: &Jobs, host: Host, account: &str) {
    let agent = json!({"description": "Dig", "prompt": "dig deep", "model": "fable"});
    let prompt = format!("@tool Agent {agent}");
    let reason = format!("{account} may bill claude-fable");
    run(home, host, "--model=opus", &prompt, |it| it.mentions(&reason));
    home.wait_told("a subagent was stopped");
    assert_eq!(fable_on(home), [""; 0]);
}
