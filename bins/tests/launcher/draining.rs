//! Once a move is accepted no request leaves, tools finish, and Claude empties its own queue.

use serde_json::json;
use switch_testkit::{Gate, Home, Reply, Request, Screen, eventually, home, key};
use test_case::{test_case, test_matrix};

use crate::rig::Route::*;
use crate::rig::*;

/// Notes each time that it is run, and waits for a line in `gate`.
const JOB: &str = "echo ran >>runs; cat gate";

/// A Claude on `work` with one turn behind it, and `personal` in the same pool.
fn talking_on(seat: Seat, is_auto: bool) -> Option<(Home, Screen)> {
    talking_with(seat, is_auto, "Bake some $ARGUMENTS")
}

/// As [`talking_on`], with `bake` as the file of the command `/bake`.
fn talking_with(seat: Seat, is_auto: bool, bake: &str) -> Option<(Home, Screen)> {
    let home = home!().with_real_claude()?.allowing(&["Bash"]).set_up(&["personal"]);
    seat.give_to(&home, &["work", "personal"]);
    configure(&home, json!({"auto": {"enabled": is_auto}}));
    home.command("mkfifo").arg("gate").run().ok();
    home.write(".claude/commands/bake.md", bake);
    home.write("project/notes.md", "medlar inside");
    fs_err::write(home.join("dot.png"), PNG).unwrap();
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    Some((home, screen))
}

fn wait_for_job(home: &Home) {
    eventually("the job", || home.exists("project/runs"));
}

fn enter_shell_line(screen: &Screen, line: &str) {
    screen.send("!");
    screen.wait_for("shell mode");
    screen.send(line);
    screen.wait_for(&format!("! {line}"));
    screen.send(key::ENTER);
}

/// Holds the reply to `the task`, which is text, or with a `claim` a refusal at that limit.
fn held_reply(home: &Home, screen: &Screen, claim: Option<&'static str>) -> Gate {
    let Some(claim) = claim else {
        let gate = Gate::new();
        let reply = Reply::text("thinking it over").held_by(&gate);
        home.mock().script(move |it, _| {
            (it.is_turn() && it.prompt() == Some("the task")).then(|| reply.clone())
        });
        screen.type_line("the task");
        screen.wait_for("thinking it over");
        return gate;
    };
    held_task(home, screen, Some(claim))
}

#[test_case(Seat::Individual, false)]
#[test_case(Seat::Individual, true)]
#[test_case(Seat::Team, false)]
#[test_case(Seat::Team, true)]
fn the_queue_crosses_whole_and_in_order_and_none_of_it_goes_to_the_old_account(
    seat: Seat,
    is_auto: bool,
) {
    let Some((home, screen)) = talking_on(seat, is_auto) else { return };
    let gate = held_reply(&home, &screen, None);
    screen.type_line("/switch personal");
    screen.wait_for("before the next request");
    queue(&screen, "/bake quince");
    screen.send("see @notes.md and ");
    screen.wait_for("see @notes.md and");
    screen.paste(home.join("dot.png").as_str());
    screen.wait_for("[Image #1]");
    screen.send(key::ENTER);
    let transcript = &home.transcripts(".claude")[0];
    eventually("the queued prompt", || home.read(transcript).contains("see @notes.md"));
    queue(&screen, "/bake damson");
    let before = home.mock().turns().len();
    gate.open();

    let last = wait_sent(&home, "personal", "Bake some damson");
    let said = last.body["messages"].to_string();
    let places = ["the task", "Bake some quince", "see @notes.md", "Bake some damson"]
        .map(|text| said.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{places:?}");
    assert!(said.contains("medlar inside") && said.matches("image/png").count() == 1);
    assert!(home.mock().turns()[before..].iter().all(|turn| turn.account == "personal"));
    assert_eq!(drafts(&home), [""; 0]);
}

#[test_case(Seat::Individual)]
#[test_case(Seat::Team)]
fn at_a_limit_a_queued_command_and_shell_line_do_not_run_before_the_turn_has_finished(seat: Seat) {
    let Some((home, screen)) = talking_on(seat, true) else { return };
    let gate = held_reply(&home, &screen, Some("five_hour"));
    queue(&screen, "/bake quince");
    enter_shell_line(&screen, "touch early");
    screen.wait_gone("shell mode");
    gate.open();
    screen.wait_for("you had queued `!touch early`, which was not run");
    assert!(!wait_sent(&home, "personal", "one-step").mentions("touch early"));
    wait_on(&home, &screen, "personal");
    assert!(!home.exists("project/early"));
    assert_eq!(drafts(&home), ["/bake quince\n!touch early"]);
}

#[test]
fn a_queued_clear_runs_after_the_turn_and_the_prompt_behind_it_is_given_back() {
    let Some((home, screen)) = talking_on(Seat::Individual, true) else { return };
    let gate = held_reply(&home, &screen, Some("five_hour"));
    queue(&screen, "/clear");
    queue(&screen, "new topic");
    let conversation = session(&home, &screen)["conversation"].clone();
    gate.open();
    wait_sent(&home, "personal", "one-step");
    wait_session(&home, &screen, "the next conversation", |it| {
        it["conversation"].is_string() && it["conversation"] != conversation
    });
    assert!(!home.mock().turns().iter().any(|it| it.mentions("new topic")));
    assert_eq!(drafts(&home), ["new topic"]);
}

#[test]
fn a_skill_that_forks_does_not_hold_a_move_up() {
    let Some((home, screen)) = talking_with(Seat::Individual, false, &forking()) else { return };
    screen.type_line("/bake");
    wait_for_job(&home);
    home.switchctl(["switch", "personal"]).ok();
    home.write("project/gate", "the job's own words");
    wait_sent(&home, "personal", "the job's own words");
    assert_eq!(home.read("project/runs"), "ran\n");
}

fn forking() -> String {
    format!("---\ncontext: fork\n---\n@tool Bash {}", json!({"command": JOB}))
}

#[test_case(Seat::Individual)]
#[test_case(Seat::Team)]
fn a_subagents_limit_waits_for_the_turns_command_which_runs_once(seat: Seat) {
    let Some((home, screen)) = talking_on(seat, true) else { return };
    let subagents_reply = Gate::new();
    let step = Reply::tool("Bash", json!({"command": "echo dug"})).held_by(&subagents_reply);
    home.mock().script(move |request, account| {
        let is_subagent = request.mentions("dig deep") && !request.mentions("first prompt");
        let agent =
            json!({"description": "Dig", "prompt": "dig deep", "subagent_type": "general-purpose"});
        match (request.is_turn() && request.account == "work", is_subagent, request.tool_result()) {
            (true, true, None) => return Some(step.clone()),
            (true, true, Some(_)) => account.reject("five_hour"),
            (true, false, None) => {
                return Some(Reply::tool("Agent", agent).and_tool("Bash", json!({"command": JOB})));
            }
            _ => {}
        }
        None
    });
    screen.type_line("the task");
    wait_for_job(&home);
    subagents_reply.open();
    screen.wait_for(&format!("waiting for a running tool (Bash: {JOB})"));
    home.write("project/gate", "the job's own words");
    wait_sent(&home, "personal", "the job's own words");
    wait_sent(&home, "personal", "Carry on with your task");
    assert_eq!(home.read("project/runs"), "ran\n");
}

#[test_case(Seat::Individual, false)]
#[test_case(Seat::Team, true)]
fn esc_cancels_the_wait_for_a_tool_and_now_ends_the_tool_and_tells_the_model(
    seat: Seat,
    is_auto: bool,
) {
    let Some((home, screen)) = talking_on(seat, is_auto) else { return };
    screen.type_line(&format!("@tool Bash {}", json!({"command": JOB})));
    wait_for_job(&home);
    screen.type_line("/switch personal");
    screen.wait_for(&format!(
        "work -> personal, waiting for a running tool (Bash: {JOB}); Esc cancels"
    ));
    screen.wait_until("the title", |view| view.title().contains("waiting for a running tool"));
    screen.send(key::ESC);
    screen.wait_for("no switch to personal: you called it off");
    home.write("project/gate", "done at last");
    wait_sent(&home, "work", "done at last");
    wait_idle(&home, &screen);

    screen.type_line(&format!("@tool Bash {}", json!({"command": JOB})));
    eventually("the second job", || home.read("project/runs") == "ran\nran\n");
    if is_auto {
        home.switchctl(["switch", "personal", "--now"]).ok();
    } else {
        screen.type_line("/switch personal now");
    }
    wait_sent(&home, "personal", "It may have partly run");
    screen.wait_for(&format!("the switch ended Bash: {JOB}"));
}

#[test]
fn a_shell_line_that_is_running_finishes_first() {
    let Some((home, screen)) = talking_on(Seat::Individual, false) else { return };
    enter_shell_line(&screen, JOB);
    wait_for_job(&home);
    home.switchctl(["switch", "personal"]).ok().says("waiting for");
    home.write("project/gate", "the line's own words");
    wait_sent(&home, "personal", "the line's own words");
    assert_eq!(home.mock().turns().iter().filter(|it| it.account == "work").count(), 1);
}

#[test]
fn a_subagent_that_the_turn_waits_for_goes_on_and_is_not_started_again() {
    let Some(mut home) = real(Mod, &["personal"]) else { return };
    home.set_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    home.command("mkfifo").arg("gate").run().ok();
    let screen = start(&home, "claude --allowed-tools Bash");
    let prompt = format!("@tool Bash {}", json!({"command": JOB}));
    screen.type_line(&format!(
        "@tool Agent {}",
        json!({"description": "Dig", "prompt": prompt, "subagent_type": "general-purpose"})
    ));
    wait_for_job(&home);
    home.switchctl(["switch", "personal"]).ok().says("waiting for a running tool");
    home.write("project/gate", "the job's own words");
    assert!(
        wait_sent(&home, "personal", "Carry on with your task").mentions("the job's own words")
    );
    wait_sent(&home, "personal", "do not start it again");
    wait_sent(&home, "personal", "<result>[personal] heard:");
    assert_eq!(home.read("project/runs"), "ran\n");
}

#[test]
fn esc_between_two_claudes_stops_the_turn_and_ctrl_c_there_loses_no_draft() {
    let Some(mut home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    let wait = r#"case "$*" in *--resume*) : >~/starting; cat ~/gate; esac"#;
    let wrapper = home.script("wrapper", &format!("{wait}\nexec '{}' \"$@\"", home.claude_path()));
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    let screen = start(&home, "claude");
    let gate = held_task(&home, &screen, Some("five_hour"));
    screen.send("half a thought");
    screen.wait_for("❯ half a thought");
    gate.open();
    eventually("the next start", || home.exists("starting"));
    screen.send(key::CTRL_C);
    home.write("gate", "");
    eventually("the saved draft", || drafts(&home) == ["half a thought"]);
    wait_on(&home, &screen, "personal");
    screen.wait_gone("❯ half a thought");
    talk(&home, &screen, "personal", "something else");
    assert_eq!(home.mock().turns().iter().filter(|it| it.account == "personal").count(), 1);
}

#[test]
fn a_limit_bars_no_account_while_the_conversation_is_open_twice() {
    let Some((home, screen)) = talking_on(Seat::Individual, true) else { return };
    let id = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    let other = start(&home, &format!("claude-work --resume {id}"));
    held_task(&home, &screen, Some("five_hour")).open();
    screen.wait_for("also open under the launcher");
    wait_session(&home, &screen, "the pause", |it| it["state"] == "paused");
    drop(other);
    eventually("the move", || {
        home.switchctl(["auto", "on"]).ok();
        home.mock().turns().iter().any(|it| it.account == "personal" && it.mentions("one-step"))
    });
}

#[test]
fn with_no_pty_a_switch_keeps_the_worktree_and_its_ignored_files() {
    let Some(home) = real(NoPty, &["personal"]) else { return };
    home.write("project/.gitignore", "out/\n.claude/\n");
    let commit =
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    home.command("sh").args(["-c", commit]).run().ok();
    let screen = start(&home, "claude --worktree feat");
    talk(&home, &screen, "work", "first prompt");
    let results = home.write("project/.claude/worktrees/feat/out/results.csv", "1,2\n");
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    assert!(results.exists());
    assert!(call(&home, &screen, "Bash", json!({"command": "pwd"})).contains("worktrees/feat"));
}

#[test]
fn a_turn_under_a_commands_ban_is_named_and_not_carried_on() {
    let bake = "---\ndisallowed-tools: Bash\n---\nlook only";
    let Some((home, screen)) = talking_with(Seat::Individual, true, bake) else { return };
    home.mock().script(|request, account| match request.tool_result() {
        None if request.is_turn() && request.mentions("look only") => {
            Some(Reply::tool("Read", json!({"file_path": "notes.md"})))
        }
        Some(_) if request.account == "work" => {
            account.reject("five_hour");
            None
        }
        _ => None,
    });
    screen.type_line("/bake");
    screen.wait_for("the turn was not carried on, since it would lose the ban on Bash");
    wait_on(&home, &screen, "personal");
    assert!(home.mock().turns().iter().all(|turn| turn.account == "work"));
}

#[test]
fn a_sessions_own_deny_rule_is_not_taken_to_a_policy_that_would_ignore_it() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let deny = json!({"type": "addRules", "rules": [{"toolName": "WebFetch"}], "behavior": "deny", "destination": "session"});
    let decision = json!({"behavior": "allow", "updatedPermissions": [deny]});
    let output =
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}});
    let hook = json!({"type": "command", "command": format!("echo '{output}'")});
    home.write(
        "project/.claude/settings.json",
        json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}).to_string(),
    );
    let screen = start(&home, "claude");
    call(&home, &screen, "Bash", json!({"command": "touch made"}));
    home.switchctl(["list", "--refresh"]).ok();
    home.write(
        ".claude-personal/remote-settings.json",
        json!({"allowManagedPermissionRulesOnly": true}).to_string(),
    );
    screen.type_line("/switch personal");
    screen.wait_for("the policy of personal would set aside");
    talk(&home, &screen, "work", "still here");
}

#[test]
fn a_command_keeps_its_image_and_does_not_overtake_one_that_is_put_off() {
    let Some((home, screen)) = talking_on(Seat::Individual, true) else { return };
    let gate = held_reply(&home, &screen, Some("five_hour"));
    for (label, after) in [("[Image #1]", Some("/clear")), ("[Image #2]", None)] {
        screen.send("/bake this ");
        screen.paste(home.join("dot.png").as_str());
        screen.wait_for(label);
        screen.send(key::ENTER);
        screen.wait_for("❯ Press up to edit queued");
        after.inspect(|line| queue(&screen, line));
    }
    gate.open();
    let sent = wait_sent(&home, "personal", "Bake some this [Image #1]");
    assert!(sent.mentions("image/png") && !sent.mentions("[Image #2]"));
    let saved = drafts(&home).concat();
    let (line, image) = saved.split_once('\n').unwrap();
    assert_eq!((line, fs_err::read(image).unwrap()), ("/bake this [Image #2]", PNG.to_vec()));
}

#[test_case(Seat::Individual)]
#[test_case(Seat::Team)]
fn a_web_search_waits_for_the_next_account(seat: Seat) {
    let Some((home, screen)) = talking_on(seat, false) else { return };
    let batch = Reply::tool("Bash", json!({"command": JOB}))
        .and_tool("WebSearch", json!({"query": "medlar"}));
    home.mock().script(move |it, _| {
        (it.is_turn() && it.prompt() == Some("the task")).then(|| batch.clone())
    });
    screen.type_line("the task");
    wait_for_job(&home);
    home.switchctl(["switch", "personal"]).ok();
    home.write("project/gate", "");
    wait_sent(&home, "personal", "This call did not run");
    assert!(!home.mock().requests().iter().any(|it| it.account == "work" && it.mentions("medlar")));
}

#[test_matrix([Seat::Individual, Seat::Team], [970_000, 999_000])]
fn a_compaction_waits_for_the_next_account(seat: Seat, tokens: u64) {
    let Some((home, screen)) = talking_on(seat, false) else { return };
    home.mock().account("work", |it| it.usage.input_tokens = tokens);
    let gate = held_task(&home, &screen, None);
    home.switchctl(["switch", "personal"]).ok();
    let before = home.mock().requests().iter().filter(|it| it.mentions("the task")).count();
    gate.open();
    wait_sent(&home, "personal", "the task");
    let on_work = |it: &&Request| it.account == "work" && it.mentions("the task");
    assert_eq!(home.mock().requests().iter().filter(on_work).count(), before);
}

#[test]
fn under_policy_a_subagent_whose_compaction_is_blocked_goes_on_after_the_move() {
    let Some((home, screen)) = talking_on(Seat::Team, false) else { return };
    let subagents_reply = Gate::new();
    let step = Reply::tool("Bash", json!({"command": "echo dug"})).held_by(&subagents_reply);
    let is_subagent = |it: &Request| it.mentions("dig deep") && !it.mentions("first prompt");
    home.mock().script(move |request, account| {
        if !request.is_turn() || request.account != "work" {
            return None;
        }
        if is_subagent(request) {
            account.usage.input_tokens = 990_000;
            return Some(step.clone());
        }
        let agent =
            json!({"description": "Dig", "prompt": "dig deep", "subagent_type": "general-purpose"});
        Some(Reply::tool("Agent", agent).and_tool("Bash", json!({"command": JOB})))
    });
    screen.type_line("the task");
    wait_for_job(&home);
    home.mock().wait_for_request(is_subagent);
    home.switchctl(["switch", "personal"]).ok();
    subagents_reply.open();
    let transcript = &home.transcripts(".claude")[0];
    eventually("the subagent to fail", || home.read(transcript).contains("Prompt is too long"));
    home.write("project/gate", "");
    wait_sent(&home, "personal", "Carry on with your task");
    let on_work = |it: &&Request| it.account == "work" && is_subagent(it);
    assert_eq!(home.mock().turns().iter().filter(on_work).count(), 1);
}

#[test]
fn under_policy_a_subagents_compaction_is_not_sent_on_an_account_that_it_has_used_up() {
    let Some((home, screen)) = talking_on(Seat::Team, true) else { return };
    let subagents_reply = Gate::new();
    let gate = subagents_reply.clone();
    let is_subagent = |it: &Request| it.mentions("dig deep") && !it.mentions("first prompt");
    home.mock().script(move |request, account| {
        if !request.is_turn() || request.account != "work" || !is_subagent(request) {
            return None;
        }
        if request.tool_result().is_none() {
            return Some(Reply::tool("Bash", json!({"command": "echo one"})).held_by(&gate));
        }
        (account.usage.five_hour, account.usage.input_tokens) = (Some(100.0), 990_000);
        account.extra_usage = true;
        Some(Reply::tool("Bash", json!({"command": "echo two"})))
    });
    let agent =
        json!({"description": "Dig", "prompt": "dig deep", "subagent_type": "general-purpose"});
    screen.type_line(&format!("@tool Agent {agent}"));
    screen.wait_for("tool finished");
    subagents_reply.open();
    wait_sent(&home, "personal", "Carry on with your task");
    let on_work = |it: &&Request| it.account == "work" && is_subagent(it);
    assert_eq!(home.mock().turns().iter().filter(on_work).count(), 2);
}
