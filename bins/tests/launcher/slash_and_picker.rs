//! `/switch` and the picker as the mod makes them, and what happens where it cannot load.

use serde_json::{Value, json};
use switch_testkit::{Gate, Home, Login, Reply, Request, Screen, eventually, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

const PICKER: &str = "Enter moves this conversation";

#[test_matrix([Mod, NoPty])]
fn it_answers_cleanly_completes_names_and_leaves_no_trace(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "") else { return };
    screen.type_line("/switch zebra");
    screen.wait_for("the accounts are work, personal");
    screen.type_line("/switch list");
    screen.wait_for("personal@");
    assert_eq!(screen.view(|view| view.count("∷")), 2, "one message for each answer");
    screen.send("/switch ");
    screen.wait_for("❯ /switch");
    screen.send("p");
    screen.wait_for("no figures yet");
    screen.send("\t");
    screen.wait_for("❯ /switch personal");
    screen.send(key::ENTER);
    wait_on(&home, &screen, "personal");
    screen.wait_for("work -> personal");
    talk(&home, &screen, "personal", "again");
    let sent = home.mock().turns().pop().unwrap().body["messages"].to_string();
    assert!(!["/switch", "zebra", "work -> personal"].iter().any(|it| sent.contains(it)), "{sent}");
    assert!(!screen.view(|view| view.printed("blocked by hook")
        || view.printed("is listed in")
        || view.printed("says:")));
    assert_eq!(screen.view(|view| view.printed("Resume this session")), route == NoPty);
}

#[test_matrix([Mod, NoPty])]
fn in_mid_turn_it_moves_before_the_next_request_and_the_turn_goes_on(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "") else { return };
    let gate = held_task(&home, &screen, None);
    screen.type_line("/switch personal");
    screen.wait_for("before the next request");
    gate.open();
    let next = wait_sent(&home, "personal", "the task");
    assert!(next.body["messages"].to_string().contains("tool_result"));
    assert!(
        !home.mock().turns().iter().any(|it| it.account == "work" && it.tool_result().is_some())
    );
}

#[test]
fn at_a_permission_dialog_it_leaves_the_box_so_that_the_dialog_can_be_answered() {
    let Some((home, screen)) = talking(Mod, json!({}), "--permission-mode default") else { return };
    screen.type_line(r#"@tool Bash {"command": "touch ../outside"}"#);
    screen.wait_for("Do you want to proceed");
    screen.paste("/switch personal");
    screen.wait_for("clear your message to answer");
    screen.send(key::ENTER);
    screen.wait_for("❯ 1. Yes");
    press_until(&screen, "1", "the answer", |view| !view.shows("Do you want to proceed"));
    wait_on(&home, &screen, "personal");
    assert!(home.exists("outside"));
}

#[test]
fn the_classic_renderers_input_box_is_erased_and_not_drawn_over() {
    let Some((home, screen)) = talking(Mod, json!({}), r#"--settings {"tui":"default"}"#) else {
        return;
    };
    switch_to(&home, &screen, "personal");
    screen.wait_for("personal  session");
    let text = screen.text();
    assert_eq!(text.matches("Claude Code v").count(), 2, "{text}");
    assert!(!text.contains("─Claude") && !text.contains("work  session"), "{text}");
}

#[test]
fn the_users_own_keys_send_and_stash() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let keys = json!({"enter": "chat:newline", "ctrl+enter": "chat:submit", "ctrl+s": null, "alt+k": "chat:stash"});
    let bindings = json!({"bindings": [{"context": "Chat", "bindings": keys}]}).to_string();
    for name in ["work", "personal"] {
        home.write(format!("{}/keybindings.json", dir(name)), &bindings);
    }
    let screen = start(&home, "claude");
    screen.send("put aside");
    screen.wait_for("❯ put aside");
    screen.send("\x1bk");
    screen.wait_gone("❯ put aside");
    screen.paste("one\ntwo\nthree\nquince");
    screen.wait_for("[Pasted text");
    home.switchctl(["switch", "personal"]).ok();
    wait_on(&home, &screen, "personal");
    screen.wait_for("put aside");
    screen.send("\x1b[13;5u");
    assert!(wait_sent(&home, "personal", "quince").mentions("put aside"));
}

/// Both keys go in one write, and Claude drops a chord that it reads at once.
fn open_picker(screen: &Screen) {
    screen.send("\x18s");
    screen.wait_for(PICKER);
    screen.wait_for("pool individual");
}

#[test_matrix(["default", "fullscreen"])]
fn the_picker_moves_in_mid_turn_over_a_draft_on_a_small_screen(renderer: &str) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    home.switchctl(["list", "--refresh"]).ok();
    let settings = json!({"tui": renderer}).to_string();
    let screen = home.command("claude").args(["--settings", &settings]).screen_sized(80, 24);
    wait_idle(&home, &screen);
    assert_eq!(screen.view(|view| view.alternate_screen()), renderer == "fullscreen");
    let gate = held_task(&home, &screen, None);
    screen.send("my draft");
    screen.wait_for("❯ my draft");
    open_picker(&screen);
    screen.send(key::ESC);
    screen.wait_for("❯ my draft");

    open_picker(&screen);
    let text = screen.text();
    let row = text.lines().find(|line| line.contains("▌ personal")).unwrap();
    assert!(["session ━┄", "10%", "week"].iter().all(|it| row.contains(it)), "{row}");
    press_until(&screen, key::ENTER, "the choice", |view| !view.shows(PICKER));
    screen.wait_for("before the next request");
    gate.open();
    wait_sent(&home, "personal", "the task");
    screen.wait_for("❯ my draft");
    assert!(!home.mock().turns().iter().any(|turn| turn.mentions("my draft")));
}

#[test]
fn a_pick_that_leaves_the_pool_says_who_would_receive_it_and_enter_cancels() {
    let Some(home) = real(Mod, &["acme"]) else { return };
    let team = Login::new("acme").org("Acme").plan("team");
    home.sign_in(dir("acme"), team.clone());
    home.mock().account("acme", |account| account.login = team);
    configure(&home, json!({"launcher": {"picker_key": "alt+s"}}));
    let screen = start(&home, "claude-work");
    talk(&home, &screen, "work", "hello");
    home.switchctl(["list", "--refresh"]).ok();
    let pick = || {
        screen.send("\x1bs");
        screen.wait_for(PICKER);
        screen.wait_for("▌ work");
        screen.send(key::DOWN);
        screen.wait_for("▌ acme");
        screen.send(key::ENTER);
        screen.wait_for("Move to acme");
        assert!(screen.text().contains("Acme"));
    };
    pick();
    screen.send(key::ENTER);
    screen.wait_gone("Move to acme");
    talk(&home, &screen, "work", "still here");
    pick();
    screen.send(key::DOWN);
    screen.wait_for("▌ Move to acme");
    screen.send(key::ENTER);
    screen.wait_until("acme", |view| view.title().starts_with("acme"));
}

#[test]
fn the_picker_shows_what_is_in_the_way_at_any_width_keeps_an_image_and_takes_a_name() {
    let Some(home) = real(Mod, &["personal", "spare"]) else { return };
    home.mock().account("spare", |it| it.usage.scoped.insert("Fable".into(), 100.0));
    home.switchctl(["list", "--refresh"]).ok();
    let screen = start(&home, "claude --model fable");
    talk(&home, &screen, "work", "hello");
    screen.send("the walrus ");
    screen.paste(home.write("shot.png", PNG).as_str());
    screen.wait_for("[Image #1]");
    for columns in [40, 120, 160] {
        screen.resize(columns, 40);
        screen.wait_until("the new width", |view| {
            view.text().lines().any(|line| line == "─".repeat(columns.into()))
        });
        screen.send("\x18s");
        screen.wait_for("Enter moves");
        screen.wait_until("spare's model limit on its own line", |view| {
            let is_whole =
                |line: &str| ["spare", "Fable", "100%"].iter().all(|it| line.contains(it));
            view.text().lines().any(is_whole)
        });
        assert_ne!(
            screen.view(|it| it.colour_of("100%")),
            screen.view(|it| it.colour_of("Fable ━"))
        );
        screen.send(key::ESC);
        screen.wait_gone("Move to");
    }
    screen.send(key::ENTER);
    assert!(wait_sent(&home, "work", "the walrus").body.to_string().contains("image/png"));
    wait_idle(&home, &screen);

    open_picker(&screen);
    screen.send("zebra");
    screen.wait_for("nothing matches");
    screen.send(key::ENTER);
    screen.wait_for("type a name");
    screen.send("personal\r");
    wait_on(&home, &screen, "personal");
    let is_a_name = |it: &Request| it.mentions("zebra") || it.prompt() == Some("personal");
    assert!(!home.mock().turns().iter().any(is_a_name));
}

#[test]
fn keys_that_arrive_with_the_chord_go_to_the_picker() {
    let Some(home) = real(Mod, &["personal", "spare"]) else { return };
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    screen.send("my draft");
    screen.wait_for("❯ my draft");
    screen.send("\x18sspare\r");
    wait_on(&home, &screen, "spare");
    screen.wait_for("❯ my draft");
    screen.send(key::ENTER);
    assert_eq!(wait_sent(&home, "spare", "my draft").prompt(), Some("my draft"));
    assert_eq!(home.mock().turns().len(), 2);
}

#[test]
fn keys_after_the_pickers_enter_or_escape_go_to_the_input_box() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    open_picker(&screen);
    screen.send("\x1b[27udo not");
    screen.wait_for("❯ do not");
    screen.send("\x18spersonal\r push");
    wait_on(&home, &screen, "personal");
    screen.wait_for("❯ do not push");
}

#[test]
fn keys_that_were_meant_for_the_picker_answer_no_question() {
    let Some((home, screen)) = talking(Mod, json!({}), "--permission-mode default") else { return };
    let file = json!({"file_path": home.project().join("notes"), "content": "quince"});
    screen.type_line(&format!("@tool Write {file}"));
    wait_session(&home, &screen, "the question", |it| it["state"] == "asking");
    screen.send("\x18spersonal\r");
    wait_log(&home, "answer Claude's question", 1);
    press_until(&screen, key::ESC, "the refusal", |view| !view.text().contains("1. Yes"));
    assert!(!home.exists("project/notes"));
}

#[test]
fn the_picker_keeps_a_shell_line_and_what_is_typed_beside_it() {
    let Some((_home, screen)) = talking(Mod, json!({}), "") else { return };
    screen.send("!");
    screen.wait_for("shell mode");
    screen.send("echo wal''rus");
    screen.wait_for("wal''rus");
    open_picker(&screen);
    screen.send(key::ESC);
    screen.wait_gone("Move to");
    screen.send(key::ENTER);
    screen.wait_for("⎿ walrus");

    screen.send("first");
    screen.wait_for("❯ first");
    open_picker(&screen);
    screen.send("\x18\t");
    screen.wait_for("Click an account");
    screen.send(" second");
    screen.wait_for("second");
    open_picker(&screen);
    screen.send(key::ESC);
    screen.wait_for("❯ first second");
}

#[test]
fn the_chord_in_claudes_editor_is_the_editors() {
    let Some(mut home) = real(Mod, &["personal"]) else { return };
    let editor = home.script("editor", "echo editing; read keys; printf edited >\"$1\"");
    home.set_env("EDITOR", editor);
    let screen = start(&home, "claude");
    screen.send("\x07");
    screen.wait_for("editing");
    screen.send("\x18s\r");
    screen.wait_for("❯ edited");
    screen.send(key::ENTER);
    screen.wait_for("[work] heard: edited");
    assert!(!screen.view(|view| view.printed("Move to")));
}

#[test]
fn the_statusline_follows_the_budget_and_the_managers_at_once() {
    let Some((home, screen)) = talking(Mod, json!({}), "") else { return };
    home.switchctl(["budget", "$2000"]).ok();
    screen.wait_for("$2000 left");
    home.switchctl(["budget", "off"]).ok();
    screen.wait_gone("$2000 left");
    screen.type_line("/switch context on");
    screen.wait_for("left  handoff");
}

#[test]
fn the_pickers_key_can_be_chosen() {
    let config = json!({"launcher": {"picker_key": "alt+s"}});
    let Some((_home, screen)) = talking(Mod, config, "") else { return };
    screen.send("\x1bs");
    screen.wait_for(PICKER);
}

#[test]
fn without_a_launcher_the_mod_does_nothing() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = home.command(home.claude_path()).screen();
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    screen.wait_for("not started by switchctl's launcher");
    assert!(screen.view(|view| view.shows("blocked by hook")));
}

fn assert_switches_without_the_mod(home: &Home) {
    let screen = start(home, "claude");
    assert_eq!(session(home, &screen)["route"], "mod_not_loaded");
    talk(home, &screen, "work", "hello");
    screen.type_line("/switch personal");
    wait_on(home, &screen, "personal");
    talk(home, &screen, "personal", "again");
}

/// Gives `work` a Team seat whose organisation has this policy.
fn under_policy(policy: serde_json::Value) -> Option<Home> {
    let home = real(Mod, &["personal"])?;
    for name in ["work", "personal"] {
        home.write(format!("{}/remote-settings.json", dir(name)), policy.to_string());
    }
    Some(home)
}

#[test]
fn where_policy_forbids_plugin_folders_none_is_passed() {
    let Some(home) = under_policy(json!({"disableSideloadFlags": true})) else { return };
    fs_err::remove_dir_all(home.join(".claude/skills/switch/hooks")).unwrap();
    assert_switches_without_the_mod(&home);
}

/// On Linux Claude keeps its pid when it relaunches itself, so a script stands in for Windows.
#[test]
fn a_claude_that_comes_back_under_a_new_pid_is_followed() {
    let Some(mut home) = real(NoPty, &["personal"]) else { return };
    let claude = format!("'{}' \"$@\"", home.claude_path());
    let wrapper = format!("{claude}\nif rm ~/relaunch 2>/dev/null; then {claude} --continue; fi");
    let wrapper = home.script("wrapper", &wrapper);
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    home.switchctl(["list", "--refresh"]).ok();
    let first = claude_pid(&home, &screen);
    home.write("relaunch", "");
    screen.type_line("/exit");
    eventually("the new pid", || claude_pid(&home, &screen) != first);
    wait_idle(&home, &screen);
    screen.send("my draft");
    screen.wait_for("❯ my draft");
    home.switchctl(["switch", "personal"]).ok();
    wait_on(&home, &screen, "personal");
    screen.wait_for("❯ my draft");
}

/// Opens the picker over a draft, while the model is about to make this `call`.
fn picking_before(call: Reply, config: Value) -> Option<(Home, Screen, Gate)> {
    let (home, screen) = talking(Mod, config, "--permission-mode default")?;
    let gate = Gate::new();
    let mut call = Some(call.held_by(&gate));
    home.mock().script(move |request, _| call.take_if(|_| request.is_turn()));
    screen.type_line("the task");
    home.mock().wait_for_request(|it| it.is_turn() && it.mentions("the task"));
    screen.send("half a thought");
    screen.wait_for("❯ half a thought");
    open_picker(&screen);
    Some((home, screen, gate))
}

#[test]
fn a_permission_dialog_waits_for_the_picker_and_the_draft_is_back_before_it() {
    let call = Reply::tool("Bash", json!({"command": "touch ../outside"}));
    let Some((home, screen, gate)) = picking_before(call, json!({})) else { return };
    gate.open();
    screen.wait_for("touch ../outside");
    screen.type_line("personal");
    screen.wait_for("clear your message to answer");
    screen.wait_for("❯ half a thought");
    assert!(!home.exists("outside"));
}

#[test]
fn a_move_at_a_limit_waits_for_the_picker() {
    let call = Reply::tool("TaskList", json!({}));
    let Some((home, screen, gate)) = picking_before(call, auto()) else { return };
    home.mock().account("work", |account| account.reject("five_hour"));
    gate.open();
    screen.wait_for("switch to personal waiting");
    assert!(screen.view(|view| view.shows(PICKER)));
    screen.send(key::ESC);
    wait_sent(&home, "personal", "the task");
    screen.wait_for("❯ half a thought");
}
