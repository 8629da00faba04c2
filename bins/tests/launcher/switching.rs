//! `/switch` in the real Claude Code.

use serde_json::json;
use switch_testkit::{Color, eventually, home, key, tool};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

#[test]
fn a_new_user_sets_up_adds_an_account_and_switches() {
    let (Some(bash), Some(home)) = (tool("bash"), home!().with_real_claude()) else { return };
    home.sign_in(".claude", "main");
    home.trust(".claude", home.project());
    home.write(".bashrc", "PS1='shell> '\n");
    let screen = home.command(bash).args(["--noprofile", "-i"]).screen();
    screen.send("switchctl setup && exec bash -c 'echo ready; exec bash -i'\r");
    screen.wait_for("Go ahead?");
    screen.send("y\r");
    screen.wait_for("Set up.");
    screen.send("switchctl add personal; echo added $?\r");
    screen.wait_for("Paste code here");
    screen.type_line(&switch_testkit::Login::new("personal").code());
    screen.wait_for("added 0");

    screen.send("claude\r");
    wait_idle(&home, &screen);
    talk(&home, &screen, "main", "@think remember quince");
    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");
    screen.wait_until("the line in the account's colour", |view| {
        let colours = ["main -> personal", "-> personal"].map(|it| view.colour_of(it));
        matches!(colours, [Some(name), Some(arrow)] if name != Color::Default && name != arrow)
    });
    screen.type_line("which fruit");
    screen.wait_for("[personal] heard: which fruit");
    screen.wait_for("personal  session 10%");
    assert!(screen.title().starts_with("personal: "), "{}", screen.title());

    let turns = home.mock().turns();
    assert_eq!(
        Vec::from_iter(turns.iter().map(|turn| turn.account.as_str())),
        ["main", "personal"]
    );
    assert!(turns[1].mentions("remember quince") && !turns[1].mentions("/switch"));
    assert_eq!(home.transcripts(".claude").len(), 1);
}

#[test_matrix([Mod, Keys])]
fn the_command_that_claude_prints_at_its_exit_resumes_the_conversation(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "remember quince");
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
    let text = screen.text();
    let printed = text.lines().rfind(|line| line.starts_with("claude --settings")).expect(&text);
    start(&home, printed).wait_for("[work] heard: remember quince");
}

#[test_matrix([Mod, Keys, NoPty])]
fn a_changed_model_and_mode_stay_changed(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let screen = start(&home, "claude --model opus --permission-mode acceptEdits");
    talk(&home, &screen, "work", "hello");
    screen.type_line("/model haiku");
    screen.wait_until("the new model, or a question about it", |view| {
        view.shows("Set model to") || view.shows("Yes")
    });
    press_until(&screen, key::ENTER, "the new model", |view| view.shows("Set model to"));
    screen.send(key::SHIFT_TAB);
    screen.wait_for("plan mode on");
    eventually("the statusline to report it", || {
        home.read(format!(".claude-switch/requests/{}.json", screen.pid())).contains("haiku")
    });
    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");
    screen.wait_for("plan mode on");
    talk(&home, &screen, "personal", "again");
    assert!(!home.mock().turns().last().unwrap().model().contains("opus"));
}

#[test_matrix([Mod, Keys])]
fn an_account_that_shares_nothing_resumes_by_path_and_comes_back(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    add(&home, "alone", &["--isolated"]);
    home.trust(dir("alone"), home.project());
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "one");
    for (account, text) in [("alone", "two"), ("work", "three")] {
        screen.type_line(&format!("/switch {account}"));
        wait_on(&home, &screen, account);
        talk(&home, &screen, account, text);
    }
    let last = home.mock().turns().pop().unwrap();
    assert!(last.mentions("heard: one") && last.mentions("[alone] heard: two"));
}

#[test_matrix([Mod, Keys])]
fn memory_and_saved_tool_results_need_no_permission_after_a_switch(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    let project = home.transcripts(".claude")[0].parent().unwrap().to_owned();
    let id = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    let result = home.write(project.join(id).join("tool-results/big.txt"), "saved output");
    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");

    let memory = project.join("memory/fruit.md");
    let calls = [
        ("Read", json!({"file_path": result})),
        ("Write", json!({"file_path": memory, "content": "quince"})),
    ];
    for (done, (tool, input)) in calls.iter().enumerate() {
        screen.type_line(&format!("@tool {tool} {input}"));
        screen.wait_until("the tool to run", |view| view.count("[personal] tool finished") > done);
        wait_idle(&home, &screen);
    }
    home.mock()
        .wait_for_request(|it| it.tool_result().is_some_and(|text| text.contains("saved output")));
    assert_eq!(home.read(memory), "quince");
}

#[test_matrix([Mod, Keys])]
fn it_says_what_ends_and_the_note_says_how_to_get_it_back(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    configure(&home, json!({"launcher": {"mod": route == Mod, "keep_commands": false}}));
    let folder = home.mkdir("project/web");
    let screen = start(&home, "claude --allowed-tools Bash");
    call(&home, &screen, "Bash", json!({"command": "cd web"}));
    call(&home, &screen, "Bash", json!({"command": "sleep 600", "run_in_background": true}));
    call(&home, &screen, "Bash", json!({"command": "cd .."}));
    let agent = json!({"description": "Dig", "prompt": "@hold dig", "subagent_type": "general-purpose", "run_in_background": true});
    screen.type_line(&format!("@tool Agent {agent}"));
    screen.wait_until("the agent to start", |view| view.count("[work] tool finished") == 4);
    screen.type_line("/switch");
    wait_session(&home, &screen, "the switch", |it| {
        it["account"] == "personal" && it["conversation"].is_string()
    });
    if route == Keys {
        screen.wait_for("1 subagent paused");
    }
    screen.wait_for("1 background command ended");
    let note = format!(".claude-switch/requests/{}.note.md", screen.pid());
    eventually("the note", || home.exists(&note));
    assert!(["sleep 600", "SendMessage to"].iter().all(|it| home.read(&note).contains(it)));
    screen.wait_for(&note);
    screen.wait_for_prompt();
    screen.type_line("what was running?");
    assert!(
        wait_sent(&home, "personal", "what was running?")
            .mentions(&format!("in {folder}, to be run again: sleep 600"))
    );
}

#[test]
fn without_our_settings_the_launcher_supplies_the_hook_the_skill_and_the_mod() {
    let Some(home) = home!().with_real_claude() else { return };
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    home.switchctl(["setup", "work", "--yes", "--no-settings", "--profile", "bash=~/.bashrc"]).ok();
    add(&home, "personal", &[]);
    let screen = start(&home, home.join(".claude-switch/bin/claude").as_str());
    talk(&home, &screen, "work", "hello");
    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");
    screen.wait_for("personal  session");
    assert!(!home.read(".claude/settings.json").contains("cc-guard"));
    assert_eq!(session(&home, &screen)["route"], "mod");
}
