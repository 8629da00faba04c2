//! The same commands after `/switch`, and under one of Claude's tool calls.

use serde_json::json;
use switch_testkit::{Home, Login, Screen, home, key};

use crate::support::{ctl, links, opened, start, stored, talk, two, with_browser};

#[track_caller]
fn slash(screen: &Screen, words: &str, answer: &str) {
    screen.wait_for_prompt();
    screen.type_line(&format!("/switch {words}"));
    screen.wait_for(answer);
}

/// Asserts that there is one conversation, with these prompts and no `/switch` line sent.
#[track_caller]
fn assert_one_conversation(home: &Home, prompts: &[&str]) {
    let [transcript] = &home.transcripts(".claude")[..] else { panic!("one transcript") };
    let text = home.read(transcript);
    assert!(prompts.iter().all(|it| text.contains(&format!("heard: {it}"))), "{text}");
    assert!(!text.contains("heard: /switch"));
}

#[test]
fn every_account_command_is_answered_with_no_model_call() {
    let home = two();
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    for (words, answer) in [
        ("add extra --no-login", "`extra` shares with `work`"),
        ("share extra none", "shares only `ide`"),
        ("RENAME extra Spare", "`extra` is now `spare`"),
        ("theme spare light", "has the theme light"),
        ("color spare red", "`spare` is red"),
        ("pool spare hobby", "alone in the pool hobby"),
        ("default spare", "starts on `spare`, outside"),
        ("bind spare", "starts on `spare` in and below"),
        ("which", "That outranks the binding of ~/project"),
        ("unbind", "is no longer bound"),
        ("logout personal", "`personal` is signed out"),
        ("renmae a b", "did you mean `/switch rename`"),
        ("env work", "`env` needs a shell"),
        ("remove work", "`work` is in use"),
    ] {
        slash(&screen, words, answer);
    }
    let spare = stored(&home, "spare");
    assert_eq!(
        json!([spare["theme"], spare["colour"], spare["pool"]]),
        json!(["light", "red", "hobby"])
    );
    assert_eq!(links(&home, ".claude-extra"), ["ide"]);
    assert_eq!(home.login(".claude-personal"), None);
    assert_one_conversation(&home, &["hello"]);
}

#[test]
fn deleting_takes_a_yes_to_a_plan_that_was_shown() {
    let home = two();
    let screen = start(&home, "claude");
    slash(&screen, "remove personal --delete-dir yes", "You had not seen this plan");
    assert!(home.exists(".claude-personal"));
    slash(&screen, "remove personal --delete-dir yes", "Removed `personal`");
    assert!(!home.exists(".claude-personal"));
}

#[test]
fn add_signs_in_and_moves_the_conversation_there() {
    let home = with_browser(home!().set_up(&[]));
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    slash(&screen, "add personal --email sam@example.com", "Paste code here");
    assert!(opened(&home).contains("logout?returnTo="));
    screen.type_line("personal");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "again");
    assert_one_conversation(&home, &["hello", "again"]);
    home.wait_for_call(|call| call.option("--email") == Some("sam@example.com"));
}

#[test]
fn a_cancelled_sign_in_returns_to_the_old_account_and_the_same_line_tries_again() {
    let home = home!().set_up(&[]);
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    slash(&screen, "add personal", "Paste code here");
    screen.send(key::CTRL_C);
    home.wait_for_call(|call| call.option("--resume").is_some());
    talk(&screen, "work", "still here");

    screen.type_line("/switch add personal");
    screen.wait_until("a second sign-in", |view| view.count("Paste code here") == 2);
    screen.type_line("personal");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");
    assert_one_conversation(&home, &["hello", "still here", "moved"]);
}

#[test]
fn login_signs_another_account_in_and_stays() {
    let home = two();
    home.sign_out(".claude-personal");
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    slash(&screen, "login personal --sso --keep-browser", "Paste code here");
    screen.type_line("personal");
    home.wait_for_call(|call| call.option("--resume").is_some());
    talk(&screen, "work", "again");
    assert_eq!(home.login(".claude-personal"), Some(Login::new("personal")));
    home.wait_for_call(|call| call.args == ["auth", "login", "--claudeai", "--sso"]);
}

#[test]
fn without_a_launcher_add_only_adds_and_says_how_to_go_on() {
    let home = home!().set_up(&[]);
    let screen = home.command(home.claude_path()).screen_sized(160, 100);
    slash(&screen, "add personal", "start it with `claude-personal`");
    slash(&screen, "login personal", "run `switchctl login personal` in a shell");
    assert!(stored(&home, "personal").is_object());
    assert!(!home.calls().iter().any(|call| call.args.contains(&"login".into())));
}

#[test]
fn a_tool_call_may_look_and_add_but_not_sign_in_sign_out_or_remove() {
    let home = two();
    let screen = start(&home, "claude");
    let run = |line: &str| {
        let _ = fs_err::remove_file(home.join("out"));
        screen.wait_for_prompt();
        screen.type_line(&format!(
            "@run switchctl {line} >~/o 2>&1; echo exit $? >>~/o; mv ~/o ~/out"
        ));
        switch_testkit::eventually(line, || home.exists("out"));
        home.read("out")
    };
    for line in [
        "logout personal",
        "remove personal --delete-dir --yes",
        "remove personal",
        "login personal",
    ] {
        let output = run(line);
        assert!(output.contains("only the user may") && output.ends_with("exit 1\n"), "{output}");
    }
    for line in ["which", "remove personal --delete-dir --dry-run", "add other"] {
        let output = run(line);
        assert!(output.ends_with("exit 0\n"), "{output}");
    }
    assert!(home.login(".claude-personal").is_some() && stored(&home, "personal").is_object());
}

#[test]
fn a_dead_login_is_reported_by_name_and_cannot_be_accepted() {
    let home = two();
    ctl(&home, "default personal").ok();
    let screen = start(&home, "claude");
    screen.type_line("@auth-fail");
    switch_testkit::eventually("the refusal is known", || {
        ctl(&home, "list").stdout.contains("expired")
    });
    ctl(&home, "which").says("the login of `personal` has expired; run `switchctl login personal`");
    ctl(&home, "login personal --accept").exits(1).says("has expired");
    crate::support::sign_in(&home, "login personal", "personal");
    assert_eq!(ctl(&home, "which").ok().stderr, "");
}

#[test]
fn add_does_not_move_past_a_warning() {
    let home = home!().set_up(&[]);
    home.symlink("gone", ".claude/rules");
    let screen = start(&home, "claude");
    slash(&screen, "add short", "To sign in and move there, type `/switch short`");
    screen.wait_for("broken link");
    talk(&screen, "work", "still here");
}

#[test]
fn what_a_claude_that_is_gone_left_in_the_environment_neither_chooses_nor_forbids() {
    let mut home = two();
    let screen = start(&home, "claude-personal");
    screen.type_line("@run env >~/e; mv ~/e ~/inherited");
    switch_testkit::eventually("the tool call has run", || home.exists("inherited"));
    crate::support::leave(&screen);
    ctl(&home, "default work").ok();
    let inherited = home.read("inherited");
    let variables = inherited.lines().filter_map(|line| line.split_once('='));
    variables.filter(|(name, _)| name.starts_with("CLAUDE")).for_each(|(k, v)| home.set_env(k, v));
    assert!(inherited.contains("CLAUDE_PID=") && inherited.contains("CLAUDE_CONFIG_DIR="));

    ctl(&home, "which").ok().says("work, because it is the default");
    ctl(&home, "env work --shell bash").ok().says("unset CLAUDE_PID");
    ctl(&home, "logout personal").ok();
}

#[test]
fn a_second_account_on_one_login_is_pointed_out_once_claude_is_back() {
    let home = home!().set_up(&[]);
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    slash(&screen, "add twin", "Paste code here");
    screen.type_line("work");
    // The sign-in says it too, on the screen that Claude then hides.
    screen.wait_until("the warning above Claude's prompt", |view| {
        view.alternate_screen() && view.at_prompt() && view.shows("has the same login as `work`")
    });
    screen.wait_for("work -> twin");
}

#[test]
fn a_bare_switch_does_not_move_to_a_login_that_has_changed() {
    let home = two();
    ctl(&home, "login personal --accept").ok();
    home.sign_in(".claude-personal", "stranger");
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    screen.type_line("/switch");
    screen.wait_for("`/switch login personal --accept`");
    talk(&screen, "work", "still here");
    assert!(home.calls().iter().all(|call| call.option("--resume").is_none()));
}
