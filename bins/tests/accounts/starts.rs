//! Pools and retention through the launcher: by name, with `-p` and after `/switch`.

use serde_json::Value;
use switch_testkit::{Home, home, project_name};

use crate::support::{
    add, as_released, ctl, holds, leave, links, seat, set_up_as, start, talk, two,
};

const PART: &str = "Part them? [y/n]";

/// The settings that `claude-NAME -p` gives Claude.
#[track_caller]
fn passed(home: &Home, name: &str) -> Value {
    let run = home.command(format!("claude-{name}")).args(["-p", "hello"]).run().ok().json();
    assert_eq!(run["args"][0], "--settings");
    home.read_json(run["args"][1].as_str().unwrap())
}

#[test]
fn an_individuals_files_are_taken_back_before_any_start_on_an_organisations_login() {
    let home = home!().set_up(&[]);
    home.edit_state(".claude", |it| it["mcpServers"]["db"]["command"] = "hunter2".into());
    for name in ["typed", "printed", "switched"] {
        add(&home, name, "");
        assert!(holds(&home, &format!(".claude-{name}"), "hunter2"));
        home.sign_in(format!(".claude-{name}"), seat(name).org(name));
    }
    let assert_parted = |name: &str| {
        let dir = format!(".claude-{name}");
        assert_eq!(links(&home, &dir), ["ide"]);
        assert!(!holds(&home, &dir, "hunter2"));
    };
    home.command("claude-printed").args(["-p", "hello"]).run().ok();
    assert_parted("printed");

    let screen = home.command("claude-typed").screen_sized(160, 100);
    home.wait_for_call(|call| call.args.iter().any(|it| it == "--settings"));
    assert_parted("typed");
    drop(screen);

    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch switched");
    screen.wait_for("work -> switched");
    assert_parted("switched");
}

#[test]
fn the_first_attended_start_asks_once_and_until_then_memory_stays_apart() {
    let home = set_up_as(home!(), seat("work"));
    add(&home, "personal", "--from work");
    as_released(&home, "personal");
    let project = project_name(home.project().as_str());
    let memory = || passed(&home, "personal")["autoMemoryDirectory"].clone();
    assert_eq!(memory(), home.join(".claude-personal/memory-apart").join(&project).as_str());

    let screen = home.command("claude-personal").screen_sized(200, 100);
    screen.wait_for(PART);
    screen.send("n\r");
    leave(&screen);
    assert_eq!(memory(), home.join(format!(".claude/projects/{project}/memory")).as_str());
    for program in ["claude-personal", "claude-work"] {
        leave(&start(&home, program));
    }
}

#[test]
fn read_only_settings_are_given_the_owners_retention_at_each_start() {
    let home = home!().set_up(&[]);
    home.write(".claude-personal/settings.json", "{}");
    home.chmod(".claude-personal/settings.json", 0o444);
    add(&home, "personal", "");
    let mut settings = home.read_json(".claude/settings.json");
    settings["cleanupPeriodDays"] = 100.into();
    home.write(".claude/settings.json", settings.to_string());
    assert_eq!(passed(&home, "personal")["cleanupPeriodDays"], 100);

    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    let moved = home.wait_for_call(|call| call.args.iter().any(|it| it.starts_with("--resume")));
    let at = moved.args.iter().position(|it| it == "--settings").unwrap();
    assert_eq!(home.read_json(&moved.args[at + 1])["cleanupPeriodDays"], 100);
    assert_eq!(home.read(".claude-personal/settings.json"), "{}");
}

#[test]
fn a_prompt_is_held_once_the_running_login_is_another_pools() {
    let home = two();
    let screen = start(&home, "claude-personal");
    talk(&screen, "personal", "before");
    home.sign_in(".claude-personal", seat("acme"));
    screen.wait_for_prompt();
    screen.type_line("after");
    screen.wait_for("this was not sent");
    assert!(!screen.text().contains("heard: after"));
    assert!(home.join(".claude-personal/projects").is_symlink());
}

#[test]
fn rules_are_repeated_for_the_account_but_an_untrusted_project_allows_nothing() {
    let home = two();
    let rules =
        r#"{"permissions": {"allow": ["Read(~/.claude/a)"], "deny": ["Read(~/.claude/d)"]}}"#;
    home.write("other/.claude/settings.json", rules);
    let repeated = || {
        let args = ["-p", "hello", "--disallowedTools", "Edit, Bash(rm ~/.claude/x)"];
        let run = home.command("claude-personal").args(args).cwd("other").run().ok().json();
        let settings = home.read(run["args"][1].as_str().unwrap());
        ["a", "d", "x"].map(|name| settings.contains(&format!("~/.claude-personal/{name})")))
    };
    assert_eq!(repeated(), [false, true, true]);
    home.trust(".claude-personal", "other");
    assert_eq!(repeated(), [true; 3]);
}

#[test]
fn a_claude_started_inside_another_does_not_inherit_its_memory() {
    let home = two();
    add(&home, "client", "--isolated");
    home.write(".claude/agent-memory/a/MEMORY.md", "work's");
    let name = "CLAUDE_CODE_REMOTE_MEMORY_DIR";
    let outer = passed(&home, "personal")["env"][name].as_str().unwrap().to_owned();
    let inherited = |dir: &str| {
        let inner = home.command("switchctl").args(["exec", "client", "--", "printenv", name]);
        inner.env(name, dir).run().stdout
    };
    assert_eq!([inherited(&outer), inherited("/mine")], ["", "/mine\n"]);
}

#[test]
fn settings_that_cannot_be_read_are_left_for_claude_to_refuse() {
    let home = two();
    ctl(&home, "default personal").ok();
    home.command("claude").args(["--settings", "missing.json", "-p", "hello"]).run();
    let call = home.wait_for_call(|call| call.args.iter().any(|it| it == "hello"));
    assert_eq!(call.args[..2], ["--settings", "missing.json"]);
}
