//! What the mod carries from one real Claude Code to the next.

use serde_json::json;
use switch_testkit::{Home, Reply, Screen, eventually, key, tool};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

const ASKING: &str = "Do you want to";

#[test]
fn a_draft_crosses_twice_with_its_pastes_and_images_and_is_not_sent() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    fs_err::write(home.join("dot.png"), PNG).unwrap();
    let long = Vec::from_iter((0..30).map(|line| format!("pasted line {line}"))).join("\n");
    screen.send("see ");
    screen.wait_for("❯ see");
    screen.paste(&long);
    screen.wait_for("[Pasted text #1 +29 lines]");
    screen.paste(home.join("dot.png").as_str());
    screen.wait_for("[Image #2]");
    screen.send(" é😀 please");
    for account in ["personal", "work"] {
        screen.wait_for("please");
        home.switchctl(["switch", account]).ok();
        wait_on(&home, &screen, account);
    }
    screen.wait_for("please");
    assert_eq!(home.mock().turns().len(), 1);
    screen.send(key::ENTER);
    let sent = wait_sent(&home, "work", "é😀 please").body["messages"].to_string();
    assert!(sent.contains(json!(long).to_string().trim_matches('"')), "{sent}");
    assert_eq!((sent.matches("pasted line 29").count(), sent.matches("image/png").count()), (1, 1));
}

#[test_matrix([Mod, NoPty])]
fn a_running_subagent_goes_on_unprompted(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "") else { return };
    let agent = json!({"description": "Dig", "prompt": "@hold dig deep", "subagent_type": "Explore", "run_in_background": true});
    screen.type_line(&format!("@tool Agent {agent}"));
    screen.wait_for("[work] tool finished");
    home.mock().wait_for_request(|it| it.prompt().is_some_and(|it| it.trim() == "@hold dig deep"));
    screen.type_line("/switch personal");
    let next = wait_sent(&home, "personal", "Carry on with your task");
    assert!(next.mentions("dig deep") && !next.mentions("first prompt"));
}

#[test_matrix([Mod, Keys])]
fn the_plan_follows(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "--permission-mode plan") else { return };
    let told = home.mock().turns()[0].body.to_string();
    let start = told.find(home.join(".claude/plans").as_str()).expect("the plan's path");
    let path = &told[start..start + told[start..].find(".md").unwrap() + 3];
    call(&home, &screen, "Write", json!({"file_path": path, "content": "First, plant a quince."}));
    switch_to(&home, &screen, "personal");
    screen.type_line("/plan");
    screen.wait_for("Current plan");
}

#[test]
fn a_self_paced_loop_is_scheduled_again() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    let wakeup = json!({"delaySeconds": 600, "prompt": "/loop water the quince", "reason": "dry", "noop": false});
    call(&home, &screen, "ScheduleWakeup", wakeup);
    for account in ["personal", "work"] {
        switch_to(&home, &screen, account);
    }
    let listed = call(&home, &screen, "CronList", json!({}));
    assert_eq!(listed.matches("water the quince").count(), 1, "{listed}");
}

#[test]
fn added_folders_and_session_grants_follow_and_a_single_yes_does_not() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let [added, granted, once] =
        ["added", "granted", "once"].map(|dir| home.write(format!("{dir}/file"), dir));
    home.trust(".claude", home.join("added"));
    let screen = start(&home, "claude");
    screen.type_line("/add-dir ~/added");
    screen.wait_for("Yes, for this session");
    press_until(&screen, key::ENTER, "the folder to be added", |view| view.shows("Added"));
    for (file, answer) in [(&granted, "2"), (&once, "1")] {
        screen.type_line(&format!("@tool Read {}", json!({"file_path": file})));
        screen.wait_for(ASKING);
        // A dialog ignores keys for a moment after it has opened.
        press_until(&screen, answer, "the answer", |view| !view.shows(ASKING));
        wait_idle(&home, &screen);
        screen.send(key::CTRL_U);
    }
    for account in ["personal", "work", "personal"] {
        switch_to(&home, &screen, account);
    }
    for (file, text) in [(&added, "added"), (&granted, "granted")] {
        assert!(call(&home, &screen, "Read", json!({"file_path": file})).contains(text));
    }
    screen.type_line(&format!("@tool Read {}", json!({"file_path": once})));
    screen.wait_for(ASKING);
}

#[test]
fn without_the_mod_both_the_model_and_the_user_hear_that_the_shell_has_left_its_folder() {
    let Some((home, screen)) = talking(Keys, json!({}), "--allowed-tools Bash") else { return };
    let run = |command: &str| call(&home, &screen, "Bash", json!({"command": command}));
    run("mkdir shed; cd shed");
    switch_to(&home, &screen, "personal");
    screen.wait_for("Claude's shell is no longer in");
    assert!(run(&format!("cd {} && pwd", home.project())).trim().ends_with("/project"));
    wait_sent(&home, "personal", &format!("Your shell is no longer in {}/shed", home.project()));
}

#[test_matrix([Seat::Individual, Seat::Team])]
fn if_a_hook_forbids_the_way_back_no_command_of_the_next_reply_runs(seat: Seat) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    seat.give_to(&home, &["work", "personal"]);
    add_hook(&home, "PreToolUse", "Bash", r#"if grep -q '"command":"cd /'; then exit 2; fi"#);
    let screen = start(&home, "claude --allowed-tools Bash");
    call(&home, &screen, "Bash", json!({"command": "mkdir shed; cd shed"}));
    switch_to(&home, &screen, "personal");
    screen.wait_for("could not return to its folder");
    let touch = |name| json!({"command": format!("touch {name}")});
    let pair = Reply::tool("Bash", touch("one")).and_tool("Bash", touch("two"));
    home.mock().script(move |it, _| (it.prompt() == Some("a pair")).then(|| pair.clone()));
    screen.type_line("a pair");
    wait_sent(&home, "personal", "Not run: after a move");
    wait_idle(&home, &screen);
    assert!(!home.exists("project/one") && !home.exists("project/two"));
    assert!(call(&home, &screen, "Bash", json!({"command": "pwd"})).trim().ends_with("/project"));
}

#[test]
fn a_shell_line_does_not_run_until_the_shell_is_back_in_its_folder() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    add_hook(&home, "PreToolUse", "Bash", r#"if grep -q '"command":"cd /'; then cat ~/gate; fi"#);
    let screen = start(&home, "claude --allowed-tools Bash");
    call(&home, &screen, "Bash", json!({"command": "mkdir shed; cd shed"}));
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    screen.send("!");
    screen.send("touch here");
    screen.send(key::ENTER);
    home.write("gate", "");
    screen.wait_for("touch here");
    let has_run = || home.exists("project/shed/here") || home.exists("project/here");
    press_until(&screen, key::ENTER, "the file", |_| has_run());
    assert!(!screen.view(|view| view.printed("not back in its folder")));
    assert!(home.exists("project/shed/here"));
}

#[test]
fn the_shell_is_in_its_folder_and_free_to_leave_it() {
    let Some((home, screen)) = talking(Mod, json!({}), "--allowed-tools Bash") else { return };
    home.mkdir("project/it's deep");
    call(&home, &screen, "Bash", json!({"command": "cd it*deep"}));
    switch_to(&home, &screen, "personal");
    let run = |command| call(&home, &screen, "Bash", json!({"command": command}));
    assert!(run("pwd; cd ..").trim().ends_with("/project/it's deep"));
    assert!(run("pwd").trim().ends_with("/project"));
}

#[test_matrix(["", "--worktree=east"])]
fn claude_itself_knows_the_shells_folder_so_a_cd_to_its_own_is_not_dropped(option: &str) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    use_git(&home);
    let screen = start(&home, format!("claude --allowed-tools=Bash {option}").trim_end());
    let run = |command: &str| call(&home, &screen, "Bash", json!({"command": command}));
    let own = run("pwd; mkdir shed; cd shed");
    let own = own.trim();
    switch_to(&home, &screen, "personal");
    assert_eq!(run(&format!("(cd {own} && pwd); pwd")).trim(), format!("{own}\n{own}/shed"));
    switch_to(&home, &screen, "work");
    assert_eq!(run(&format!("cd {own} && pwd")).trim(), own);
}

#[test]
fn a_folder_that_was_left_with_no_command_is_not_entered_at_the_next_move() {
    let Some((home, screen)) = talking(Mod, json!({}), "--allowed-tools Bash") else { return };
    let run = |command| call(&home, &screen, "Bash", json!({"command": command}));
    run("mkdir shed; cd shed");
    switch_to(&home, &screen, "personal");
    talk(&home, &screen, "personal", "second prompt");
    screen.type_line("/clear");
    screen.wait_gone("second prompt");
    talk(&home, &screen, "personal", "anew");
    switch_to(&home, &screen, "work");
    assert!(run("pwd").trim().ends_with("/project"));
}

#[test_matrix(["bash", "zsh"])]
fn the_shells_folder_outlasts_a_failure_and_is_not_that_of_an_agent_in_a_worktree(shell: &str) {
    let (Some(mut home), Some(shell)) = (real(Mod, &["personal"]), tool(shell)) else { return };
    home.set_env("SHELL", shell);
    use_git(&home);
    home.mkdir("project/shed");
    let screen = start(&home, "claude --allowed-tools Bash");
    let run = |command| call(&home, &screen, "Bash", json!({"command": command}));
    run("cd shed");
    switch_to(&home, &screen, "personal");
    let prompt = r#"@tool Bash {"command": "touch by-agent"}"#;
    let agent = json!({"description": "Dig", "prompt": prompt, "isolation": "worktree"});
    screen.type_line(&format!("@tool Agent {agent}"));
    wait_sent(&home, "personal", "<status>completed");
    wait_idle(&home, &screen);
    let worktree = home.join("project/.claude/worktrees").read_dir_utf8().unwrap().next();
    assert!(worktree.unwrap().unwrap().path().join("by-agent").exists());
    assert!(run("pwd; false").contains("/project/shed"));
    assert!(run("pwd").trim().ends_with("/project/shed"));
    run("cd ..");
    assert!(run("pwd").trim().ends_with("/project"));
}

#[test]
fn an_agent_hook_can_judge_the_way_back() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let hook = json!({"type": "agent", "prompt": "Judge $ARGUMENTS"});
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}});
    home.write("project/.claude/settings.json", settings.to_string());
    home.mock().script(|request, _| {
        request.mentions("Judge {").then(|| Reply::tool("StructuredOutput", json!({"ok": true})))
    });
    let screen = start(&home, "claude --allowed-tools Bash");
    screen.type_line(r#"@tool Bash {"command": "mkdir shed; cd shed"}"#);
    screen.wait_for("tool finished");
    wait_idle(&home, &screen);
    switch_to(&home, &screen, "personal");
    screen.type_line(r#"@tool Bash {"command": "touch here"}"#);
    screen.wait_for("[personal] tool finished");
    assert!(home.exists("project/shed/here"));
}

#[test]
fn a_move_during_an_agent_hook_after_a_tool_keeps_that_tools_result() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    let hook = json!({"type": "agent", "prompt": "Judge $ARGUMENTS"});
    let settings = json!({"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [hook]}]}});
    home.write("project/.claude/settings.json", settings.to_string());
    home.mock().script(|request, account| {
        if request.mentions("Judge {") && request.account == "work" {
            account.reject("five_hour");
        }
        None
    });
    let screen = start(&home, "claude");
    screen.type_line(r#"@tool Bash {"command": "echo quince"}"#);
    let next = home.mock().wait_for_request(|it| it.is_turn() && it.account == "personal");
    assert!(next.body["messages"].to_string().contains("tool_result"));
}

/// A Claude at work, after which each SessionStart hook of ours fails.
fn with_a_failing_hook(route: Route) -> Option<(Home, Screen)> {
    let (home, screen) = talking(route, auto(), "")?;
    let guard = home.join(".claude-switch/libexec/cc-guard");
    fs_err::rename(&guard, guard.with_file_name("real-guard")).unwrap();
    let flaky = r#"#!/bin/sh
test "$1" = --relay && exec "$(dirname "$0")/real-guard" "$@"
input=$(cat)
case $input in *'"SessionStart"'*) touch ~/failed; exit 1; esac
printf %s "$input" | "$(dirname "$0")/real-guard" "$@""#;
    home.chmod(home.write(&guard, flaky), 0o755);
    Some((home, screen))
}

#[test]
fn with_no_pty_a_draft_comes_back_although_our_first_hook_has_not_run() {
    let Some((home, screen)) = with_a_failing_hook(NoPty) else { return };
    screen.send("a quince");
    screen.wait_for("❯ a quince");
    home.switchctl(["switch", "personal"]).ok();
    eventually("the hook", || home.exists("failed"));
    screen.wait_for_prompt();
    screen.type_line("a medlar");
    screen.wait_for("not back yet");
    screen.wait_for("a quince");
    screen.wait_for("a medlar");
    screen.send(key::ENTER);
    assert!(wait_sent(&home, "personal", "a medlar").mentions("a quince"));
}

#[test]
fn a_command_runs_although_our_first_hook_has_not() {
    let Some((home, screen)) = with_a_failing_hook(NoPty) else { return };
    home.switchctl(["switch", "personal"]).ok();
    eventually("the hook", || home.exists("failed"));
    screen.wait_for_prompt();
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
}

#[test_matrix([false, true])]
fn work_goes_on_although_our_first_hook_has_not_run(is_in_turn: bool) {
    let Some((home, screen)) = with_a_failing_hook(Mod) else { return };
    if is_in_turn {
        held_task(&home, &screen, Some("five_hour")).open();
    } else {
        home.switchctl(["switch", "personal"]).ok();
        eventually("the hook", || home.exists("failed"));
        screen.wait_for_prompt();
        screen.type_line("the task");
    }
    assert!(wait_sent(&home, "personal", "the task").mentions("first prompt"));
    assert!(home.exists("failed"));
}

#[test]
fn a_rewind_stays_rewound() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    talk(&home, &screen, "work", "a mistake");
    rewind_to(&screen, 1);
    screen.wait_for("❯ a mistake");
    press_until(&screen, key::CTRL_U, "an empty box", |view| !view.shows("a mistake"));
    switch_to(&home, &screen, "personal");
    talk(&home, &screen, "personal", "again");
    let last = home.mock().turns().pop().unwrap();
    assert!(last.mentions("first prompt") && !last.mentions("a mistake"));
}

#[test]
fn a_fork_with_no_prompt_yet_follows_and_stays_a_fork() {
    let Some((home, parent)) = talking(Mod, json!({}), "") else { return };
    let id = session(&home, &parent)["conversation"].as_str().unwrap().to_owned();
    let screen = start(&home, &format!("claude --resume {id} --fork-session"));
    switch_to(&home, &screen, "personal");
    talk(&home, &screen, "personal", "in the fork");
    assert!(home.mock().turns().pop().unwrap().mentions("first prompt"));
    assert_ne!(session(&home, &screen)["conversation"], id.as_str());
}

#[test_matrix([Mod, Keys])]
fn opusplan_follows_when_it_was_chosen_in_the_conversation(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let screen = start(&home, "claude --model haiku");
    screen.type_line("/model opusplan");
    screen.wait_for("Set model to");
    talk(&home, &screen, "work", "hello");
    // This changes the model too, but not by the user's choice.
    screen.type_line("/plan");
    screen.wait_for("plan mode on");
    talk(&home, &screen, "work", "make a plan");
    switch_to(&home, &screen, "personal");
    screen.wait_for("Opus Plan");
}

#[test]
fn so_does_a_return_to_the_default_model() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, "claude --model haiku");
    screen.type_line("/model default");
    screen.wait_for("Set model to");
    talk(&home, &screen, "work", "hello");
    switch_to(&home, &screen, "personal");
    talk(&home, &screen, "personal", "again");
    let turns = home.mock().turns();
    assert!(turns.iter().all(|turn| turn.model().contains("opus")), "{}", turns[1].model());
}

#[test]
fn an_option_that_we_do_not_know_follows_with_its_value() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, "claude --teammate-mode in-process opening");
    screen.wait_for("[work] heard: opening");
    switch_to(&home, &screen, "personal");
    let pid = claude_pid(&home, &screen).to_string();
    let args = home.command("ps").args(["-ww", "-o", "args=", "-p", &pid]).run().ok().stdout;
    assert!(args.contains("--teammate-mode in-process --") && !args.contains("opening"), "{args}");
}
