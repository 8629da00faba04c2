//! What the user changed in the real Claude Code, and finds again after a switch.

use serde_json::json;
use switch_testkit::{Home, Request, Screen, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

fn move_from_outside(home: &Home, screen: &Screen) {
    home.switchctl(["switch", "personal"]).ok();
    wait_on(home, screen, "personal");
}

fn assert_works_in(home: &Home, screen: &Screen, folder: &str) {
    screen.type_line(r#"@tool Bash {"command": "pwd"}"#);
    let is_answer = |it: &Request| it.account == "personal" && it.tool_result().is_some();
    let answer = home.mock().wait_for_request(is_answer);
    assert_eq!(answer.tool_result().unwrap().trim(), home.join(folder).as_str());
    assert_eq!(session(home, screen)["folder"], home.join(folder).as_str());
}

#[test_matrix([Mod, Keys])]
fn the_folder_of_cd_follows_and_relative_options_still_find_their_files(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let other = home.mkdir("other");
    home.trust(".claude", &other);
    home.write("project/more.md", "Mind the quince.");
    let screen = start(&home, "claude --append-system-prompt-file more.md");
    talk(&home, &screen, "work", "hello");
    screen.type_line("/cd ~/other");
    wait_session(&home, &screen, "the other folder", |it| {
        // The launcher looks at Claude's folder when something happens.
        home.switchctl(["auto", "off"]).ok();
        it["folder"] == other.as_str()
    });
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    assert_works_in(&home, &screen, "other");
    let last = home.mock().turns().pop().unwrap();
    assert!(last.mentions("heard: hello") && last.body.to_string().contains("Mind the quince."));
}

#[test_matrix([Mod, Keys])]
fn a_worktree_and_a_name_follow_before_the_first_prompt_and_after_it(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let commit = "git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a";
    home.command("sh").args(["-c", commit]).run().ok();
    let screen = start(&home, "claude -w feat -n mine");
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    screen.wait_until("the name", |view| view.title().ends_with("mine"));
    assert_works_in(&home, &screen, "project/.claude/worktrees/feat");

    wait_idle(&home, &screen);
    screen.type_line("/switch work");
    wait_on(&home, &screen, "work");
    let note = home.read(format!(".claude-switch/requests/{}.note.md", screen.pid()));
    assert!(note.contains("Branch: worktree-feat"), "{note}");
    assert!(session(&home, &screen)["folder"].as_str().unwrap().ends_with("worktrees/feat"));
}

#[test_matrix([Mod, Keys])]
fn plan_mode_follows_although_no_hook_has_told_of_it(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    configure(&home, json!({"auto": {"draft_seconds": 0}}));
    let screen = start(&home, "claude --permission-mode acceptEdits");
    talk(&home, &screen, "work", "hello");
    screen.type_line("/plan");
    screen.wait_for("plan mode on");
    move_from_outside(&home, &screen);
    screen.wait_for("plan mode on");
}

#[test_matrix([Mod, Keys])]
fn opusplan_is_not_replaced_by_the_model_of_the_moment(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let screen = start(&home, "claude --model opusplan --permission-mode acceptEdits");
    talk(&home, &screen, "work", "hello");
    screen.wait_for("session 10%");
    screen.send(key::SHIFT_TAB);
    screen.wait_for("plan mode on");
    home.mock().account("work", |it| it.usage.five_hour = Some(11.0));
    talk(&home, &screen, "work", "make a plan");
    screen.wait_for("session 11%");
    move_from_outside(&home, &screen);
    screen.wait_for("Opus Plan");
    let models = home.mock().turns().iter().map(|it| it.body["model"].clone()).collect::<Vec<_>>();
    assert_ne!(models[0], models[1], "the model never changed");
}
