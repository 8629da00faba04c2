//! What the real Claude Code sends, runs and deletes on accounts that share.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::json;
use switch_accounts::share::Shares;
use switch_accounts::{Env, StateDir};
use switch_testkit::{Home, Login, Request, home, project_name};

use crate::support::{
    add, answer, as_released, ctl, holds, leave, seat, set_up_as, sign_in, start, talk,
};

const SECRETS: [&str; 2] = ["the-instructions", "the-memory"];

/// A home whose first account has `login`, instructions, memory and an MCP token.
fn furnished(login: impl Into<Login>) -> Option<Home> {
    let home = set_up_as(home!().with_real_claude()?, login);
    home.write(".claude/CLAUDE.md", SECRETS[0]);
    let project = project_name(home.project().as_str());
    home.write(format!(".claude/projects/{project}/memory/MEMORY.md"), SECRETS[1]);
    let server = json!({"command": "true", "env": {"KEY": "hunter2"}});
    home.edit_state(".claude", |it| it["mcpServers"] = json!({"db": server}));
    Some(home)
}

fn secrets_in(request: &Request) -> [bool; 2] {
    SECRETS.map(|secret| request.body.to_string().contains(secret))
}

/// The request of `claude -p`, started on the account `name` with no launcher.
#[track_caller]
fn print(home: &Home, name: &str) -> Request {
    let exec = home.command("switchctl").args(["exec", name, "--"]).arg(home.claude_path());
    exec.args(["-p", "hello"]).run().ok().says(&format!("[{name}] heard: hello"));
    home.mock().turns().pop().unwrap()
}

#[test]
fn the_readme_from_a_team_seat() {
    let Some(home) = furnished(seat("work")) else { return };
    answer(&home, "add personal", Some("personal".into()), "[y/N]", "");
    let screen = start(&home, "claude");
    talk(&screen, "work", "for the employer");
    assert_eq!(secrets_in(&home.mock().turns()[0]), [true; 2]);
    assert_eq!(secrets_in(&print(&home, "personal")), [false; 2]);
    assert!(["hunter2", "for the employer"].iter().all(|it| !holds(&home, ".claude-personal", it)));
    assert!(holds(&home, ".claude/history.jsonl", "for the employer"));
    assert!(!home.join(".claude-personal/history.jsonl").is_symlink());

    // No trust came along, so the user gives Claude that answer.
    let state = home.read_json(".claude-personal/.claude.json");
    assert_ne!(state["projects"][home.project().as_str()]["hasTrustDialogAccepted"], true);
    home.trust(".claude-personal", home.project());
    let project = project_name(home.project().as_str());
    for file in ["CLAUDE.md".to_owned(), format!("projects/{project}/memory/MEMORY.md")] {
        home.write(format!(".claude/{file}"), "written-since");
    }
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");
    let moved = home.mock().turns().pop().unwrap();
    assert!(moved.mentions("for the employer"));
    // What the conversation had read is in its transcript. The files themselves are not read.
    assert!(SECRETS.iter().all(|it| moved.mentions(it)));
    assert!(!moved.body.to_string().contains("written-since"));
    screen.wait_for_prompt();
    screen.type_line("/clear");
    screen.wait_gone("heard: moved");
    talk(&screen, "personal", "afresh");
    let fresh = home.mock().turns().pop().unwrap();
    assert!(secrets_in(&fresh) == [false; 2] && !fresh.body.to_string().contains("written-since"));
    leave(&screen);
    ctl(&home, "doctor").ok();
}

#[test]
fn the_readme_from_an_individual_seat() {
    let Some(home) = furnished("work") else { return };
    sign_in(&home, "add personal", "personal");
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");
    let moved = home.mock().turns().pop().unwrap();
    assert!(moved.mentions("hello"));
    assert_eq!(secrets_in(&moved), [true; 2]);
    leave(&screen);
    assert_eq!(secrets_in(&print(&home, "personal")), [true; 2]);
}

#[test]
fn an_individuals_files_are_gone_before_an_organisations_first_request() {
    let Some(home) = furnished("work") else { return };
    ctl(&home, "add acme --no-login").ok();
    home.sign_in(".claude-acme", seat("acme"));
    assert_eq!(secrets_in(&print(&home, "acme")), [false; 2]);
    assert!(!holds(&home, ".claude-acme", "hunter2"));
}

#[test]
fn switch_add_parts_an_organisations_login_between_the_two_claudes() {
    let Some(home) = furnished("work") else { return };
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch add acme");
    screen.wait_for("Paste code here");
    screen.type_line(&seat("acme").code());
    screen.wait_for("[y/N]");
    // An answer of the account's own, so that Claude does not ask.
    home.trust(".claude-acme", home.project());
    screen.send("n\r");
    screen.wait_for("work -> acme");
    talk(&screen, "acme", "moved");
    assert!(home.mock().turns().pop().unwrap().mentions("hello"));
    assert_eq!(secrets_in(&print(&home, "acme")), [false; 2]);
}

#[test]
fn memory_stays_apart_until_the_user_has_answered() {
    let Some(home) = furnished(seat("work")) else { return };
    add(&home, "personal", "--from work");
    as_released(&home, "personal");
    assert_eq!(secrets_in(&print(&home, "personal")), [true, false]);

    let state = StateDir::locate(&Env::default().with("HOME", home.path())).unwrap();
    let registry = state.registry().unwrap();
    let dir = |name| {
        Shares::new(&state, &registry).memory_dir(registry.named(name).unwrap(), home.project())
    };
    assert_eq!(dir("work"), None);
    home.write(dir("personal").unwrap().join("MEMORY.md"), "its-own-memory");
    let settings = json!({"autoMemoryDirectory": dir("personal").unwrap().as_str()}).to_string();
    let claude = home.command(home.claude_path()).config_dir(".claude-personal");
    claude.args(["-p", "hello", "--settings", &settings]).run().ok();
    let request = home.mock().turns().pop().unwrap();
    assert!(request.body.to_string().contains("its-own-memory") && !secrets_in(&request)[1]);

    answer(&home, "review personal --attended", None, "Part them?", "n");
    assert_eq!(secrets_in(&print(&home, "personal")), [true; 2]);
}

#[test]
fn a_server_that_is_switched_off_does_not_start_after_an_add_or_a_switch() {
    let Some(home) = furnished("work") else { return };
    let server = |name| {
        let script = format!(r#"touch "$HOME/{name}-ran-on-$(basename "$CLAUDE_CONFIG_DIR")""#);
        json!({"command": "sh", "args": ["-c", script]})
    };
    let switch_off = |names: &[&str]| {
        home.edit_state(".claude", |it| {
            it["mcpServers"] =
                json!({"early": server("early"), "late": server("late"), "on": server("on")});
            it["projects"][home.project().as_str()]["disabledMcpServers"] = json!(names);
        });
    };
    let ran =
        || ["early", "late", "on"].map(|it| home.exists(format!("{it}-ran-on-.claude-personal")));
    switch_off(&["early"]);
    add(&home, "personal", "");
    print(&home, "personal");
    assert_eq!(ran(), [false, true, true]);

    for name in ["late", "on"] {
        fs_err::remove_file(home.join(format!("{name}-ran-on-.claude-personal"))).unwrap();
    }
    switch_off(&["late"]);
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");
    leave(&screen);
    print(&home, "personal");
    assert_eq!(ran(), [false, false, true]);
}

#[test]
fn a_start_never_sweeps_sooner_than_the_owner_of_the_history() {
    let Some(home) = furnished("work") else { return };
    home.write(".claude-personal/settings.json", r#"{"model": "opus"}"#);
    add(&home, "personal", "");
    let mut settings = home.read_json(".claude/settings.json");
    settings["cleanupPeriodDays"] = json!(100);
    home.write(".claude/settings.json", settings.to_string());
    let [kept, swept] = [60, 200].map(|days| {
        let path = home
            .write(format!(".claude/projects/p/00000000-0000-4000-8000-{days:012}.jsonl"), "{}\n");
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        path
    });
    // Claude sweeps a few seconds into a run, so the run lasts for as long as its input is open.
    let exec = home.command("switchctl").args(["exec", "personal", "--"]).arg(home.claude_path());
    let streams = "-p --verbose --input-format stream-json --output-format stream-json";
    let mut command = exec.args(streams.split(' ')).into_std();
    let mut claude =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let message = json!({"type": "user", "message": {"role": "user", "content": "hello"}});
    writeln!(claude.stdin.as_ref().unwrap(), "{message}").unwrap();
    switch_testkit::eventually("Claude has swept", || {
        home.exists(".claude-personal/.last-cleanup") && !swept.exists()
    });
    assert!(claude.wait().unwrap().success());
    assert!(kept.exists());
    assert_eq!(home.read_json(".claude-personal/settings.json")["cleanupPeriodDays"], 100);
}
