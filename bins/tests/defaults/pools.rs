//! Plain `claude` does not change pool because of something done elsewhere.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use switch_testkit::{Home, eventually};

use crate::rig::*;

fn printed(home: &Home, folder: &str) -> Value {
    command(home, "claude -p hi").cwd(folder).run().ok().json()["account"].clone()
}

fn visit(home: &Home, program: &str, folder: &str) {
    leave(&start(home, command(home, program).cwd(folder)));
}

#[test]
fn a_project_stays_in_its_pool_and_a_new_one_starts_in_the_first_accounts() {
    let home = with_corp(fake());
    for folder in ["job/.git", "job/src", "hobby", "new"] {
        home.mkdir(folder);
    }
    let everywhere = || ["job", "hobby", "new"].map(|folder| printed(&home, folder));
    visit(&home, "claude-personal", "hobby");
    visit(&home, "claude-corp", "job/src");
    assert_eq!(everywhere(), ["corp", "personal", "personal"]);
    let which = || command(&home, "switchctl which").cwd("job");
    which().run().ok().says("in the pool Acme, where this project was last started by name");
    assert_eq!(which().arg("--json").run().ok().json()["rule"], "project");

    // A folder that is no repository does not speak for those below it.
    visit(&home, "claude-corp", "");
    home.switchctl(["switch", "corp", "--all"]).ok().says("of the pool Acme");
    visit(&home, "claude", "job");
    assert_eq!(everywhere(), ["corp", "personal", "personal"]);

    // Inside a pool, the last used account holds everywhere.
    visit(&home, "claude-work", "new");
    assert_eq!(everywhere(), ["corp", "work", "work"]);
    home.switchctl(["default", "personal"]).ok();
    command(&home, "switchctl bind corp").cwd("hobby").run().ok();
    assert_eq!(everywhere(), ["personal", "corp", "personal"]);
    home.switchctl(["default", "-"]).ok();
    visit(&home, "claude-personal", "job");
    assert_eq!(printed(&home, "job"), "personal");
}

#[test]
fn one_conversations_move_does_not_take_its_project_along() {
    let home = with_corp(fake());
    let screen = start(&home, command(&home, "claude-corp"));
    screen.type_line("/switch personal");
    screen.wait_for("corp -> personal");
    wait_idle(&home, &screen);
    leave(&screen);
    assert_eq!(printed(&home, "project"), "corp");
}

#[test]
fn the_last_used_account_is_passed_over_once_another_pool_has_signed_in_to_it() {
    let home = fake();
    home.switchctl(["list"]).ok();
    visit(&home, "claude-personal", "project");
    home.sign_in(PERSONAL, seat("acme"));
    home.switchctl(["list"]).ok();
    assert_eq!(printed(&home, "project"), "work");
}

#[test]
fn what_a_claude_has_started_stays_in_its_pool_even_after_its_end() {
    let home = with_corp(fake());
    home.switchctl(["default", "personal"]).ok();
    let screen = start(&home, command(&home, "claude-corp"));
    screen.type_line("@run env >~/e; mv ~/e ~/inherited");
    eventually("the tool call has run", || home.exists("inherited"));
    let inherited = home.read("inherited");
    let orphan = |line| {
        let variables = inherited.lines().filter_map(|line| line.split_once('='));
        let variables = variables.filter(|(name, _)| name.starts_with("CLAUDE"));
        variables
            .fold(command(&home, line), |it, (name, value)| it.env(name, value))
            .run()
            .ok()
            .json()
    };
    assert_eq!(orphan("claude -p hi")["account"], "corp");
    assert_eq!(orphan("switchctl which --json")["rule"], "started_by");
    wait_idle(&home, &screen);
    leave(&screen);
    assert_eq!(orphan("claude -p hi")["account"], "corp");
    // A person's terminal is their own again.
    assert_eq!(orphan("switchctl which --json")["name"], "personal");
}

#[test]
fn a_key_is_kept_wherever_claude_alone_would_have_used_it() {
    const KEY: &str = "sk-ant-0123456789-the-end-of-the-key-1";
    let home = with_corp(fake());
    let keyed = |line| command(&home, line).env("ANTHROPIC_API_KEY", KEY);
    let is_kept = |line| keyed(line).run().ok().json()["env"]["ANTHROPIC_API_KEY"] == KEY;
    home.switchctl(["default", "personal"]).ok();
    assert!(is_kept("claude -p hi") && is_kept("claude hi") && !is_kept("claude-personal -p hi"));

    // Claude does not use a key in a terminal once the user has declined it.
    let end = &KEY[KEY.len() - 20..];
    home.edit_state(WORK, |it| it["customApiKeyResponses"] = json!({"rejected": [end]}));
    assert!(is_kept("claude -p hi") && !is_kept("claude hi"));

    // By itself it would not have found the employer's conversation.
    let screen = start(&home, keyed("claude-corp"));
    talk(&home, &screen, "corp", "hello");
    leave(&screen);
    assert!(!is_kept("claude -c -p hi"));
}

#[test]
fn no_start_gives_a_conversation_or_a_bound_folder_to_a_login_from_another_pool() {
    let home = with_corp(fake());
    let screen = start(&home, command(&home, "claude-corp"));
    talk(&home, &screen, "corp", "hello");
    leave(&screen);
    home.sign_in(".claude-corp", "private");
    let refused = |line: &str, why: &str| {
        assert_eq!(command(&home, line).run().exits(1).says(why).says("hint:").stdout, "");
    };
    for line in ["claude -c", "claude -c -p /compact", "claude-corp -c -p hi"] {
        refused(line, "corp is now signed in as private@example.com, outside the pool Acme");
    }
    // A new conversation has nothing to send, unless the folder is bound.
    command(&home, "claude-corp -p hi").run().ok();
    home.switchctl(["bind", "corp"]).ok();
    refused("claude -p hi", "corp is now signed in as private@example.com");

    // Accepting the login says nothing of the old one's conversations. Naming the account does.
    home.switchctl(["login", "corp", "--accept"]).ok();
    command(&home, "claude -p hi").run().ok();
    refused("claude -c -p hi", "last on corp@example.com (pool Acme)");
    for line in ["claude-corp -c -p hi", "claude -c -p hi"] {
        assert_eq!(command(&home, line).run().ok().json()["account"], "private");
    }
}

#[test]
fn a_name_is_no_consent_to_leave_a_bound_folders_pool() {
    let home = with_corp(fake());
    home.switchctl(["bind", "corp"]).ok();
    let screen = start(&home, command(&home, "claude"));
    talk(&home, &screen, "corp", "hello");
    leave(&screen);
    let resume =
        || command(&home, "claude-work -p hi --resume").arg(&home.transcripts(".claude-corp")[0]);
    resume().run().exits(1).says("all of it would go to work (pool individual)");
    home.switchctl(["unbind"]).ok();
    resume().run().ok();
}

#[test]
fn an_open_claude_is_held_once_its_source_has_changed_pool() {
    let home = fake();
    let screen = start(&home, command(&home, "claude-personal"));
    talk(&home, &screen, "personal", "before");
    home.sign_in(WORK, seat("employer"));
    screen.type_line("after");
    screen.wait_for("this was not sent, because personal shares the files of work");
    assert!(!screen.text().contains("heard: after"));
}

#[test]
fn only_a_person_who_sends_the_same_prompt_again_consents() {
    let home = with_corp(fake());
    let is_held = |dir: &str, attended: &str, prompt: &str| {
        let input =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "c", "prompt": prompt});
        let guard = command(&home, "cc-guard").config_dir(dir).stdin(input.to_string());
        let guard = guard.env("CLAUDE_PID", "1").env("CLAUDE_CODE_SESSION_ATTENDED", attended);
        guard.run().ok().stdout.contains("block")
    };
    assert!(!is_held(".claude-corp", "1", "hello"));
    for (attended, prompt) in [("0", "a script's"), ("1", "<task-notification>")] {
        assert!(is_held(PERSONAL, attended, prompt) && is_held(PERSONAL, attended, prompt));
    }
    assert!(is_held(PERSONAL, "1", "scheduled") && is_held(PERSONAL, "1", "queued"));

    let a_minute_ago = SystemTime::now() - Duration::from_secs(60);
    for note in state(&home).conversations().read_dir().unwrap() {
        std::fs::File::open(note.unwrap().path()).unwrap().set_modified(a_minute_ago).unwrap();
    }
    assert!(is_held(PERSONAL, "1", "scheduled"));
    assert!(!is_held(PERSONAL, "1", "scheduled") && !is_held(PERSONAL, "0", "from then on"));
}
