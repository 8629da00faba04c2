//! The real `claude.exe`, against the mock. Each start takes seconds under wine, so each test
//! follows one conversation through many steps.

use serde_json::{Value, json};
use switch_testkit::{
    Gate, Home, Login, Plan, Reply, Request, Screen, eventually, home, is_running, is_wine, key,
    tool,
};

use crate::{profile, upgrade};

const SETTINGS: &str = ".claude/settings.json";

/// `work` and `personal`, which shares with it, after a setup that found these `settings`.
fn set_up(settings: &Value) -> Option<Home> {
    let mut home = home!().with_real_claude()?;
    let mut settings = settings.clone();
    settings["permissions"] = json!({"defaultMode": "default", "allow": ["PowerShell"]});
    home.write(SETTINGS, settings.to_string());
    home.prepend_path(tool("pwsh")?.parent().unwrap());
    home.set_env("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1");
    Some(home.set_up(&["personal"]))
}

fn session(home: &Home) -> Value {
    home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0].clone()
}

#[track_caller]
fn wait_idle(home: &Home, screen: &Screen, account: &str) {
    eventually(&format!("an idle Claude on {account}"), || {
        let it = session(home);
        it["account"] == account && it["state"] == "idle" && it["route"] == "mod"
    });
    screen.wait_for_prompt();
}

fn start(home: &Home, args: &[&str]) -> Screen {
    let screen = home.command("claude").args(args).screen_sized(160, 50);
    wait_idle(home, &screen, "work");
    screen
}

#[track_caller]
fn talk(home: &Home, screen: &Screen, account: &str, text: &str) {
    screen.type_line(text);
    screen.wait_for(&format!("[{account}] heard: {text}"));
    wait_idle(home, screen, account);
}

#[track_caller]
fn switch(home: &Home, screen: &Screen, account: &str) {
    screen.type_line(&format!("/switch {account}"));
    wait_idle(home, screen, account);
}

/// Has the model call a tool, and returns the result that it is sent.
#[track_caller]
fn call(home: &Home, screen: &Screen, tool: &str, input: &Value) -> String {
    let before = home.mock().turns().len();
    screen.type_line(&format!("@tool {tool} {input}"));
    let answer =
        || home.mock().turns().split_off(before).into_iter().find(|it| it.tool_result().is_some());
    eventually("the tool's result", || answer().is_some());
    let answer = answer().unwrap();
    wait_idle(home, screen, &answer.account);
    answer.tool_result().unwrap()
}

#[track_caller]
fn wait_sent(home: &Home, account: &str, text: &str) -> Request {
    home.mock().wait_for_request(|it| it.is_turn() && it.account == account && it.mentions(text))
}

fn press_escape(screen: &Screen) {
    // From wine's console Claude gets the key only as Alt+Esc.
    screen.send(key::ESC.repeat(if is_wine() { 2 } else { 1 }));
}

fn claude_pid(home: &Home) -> u32 {
    let record = home.read_json(format!(".claude-switch/requests/{}.json", session(home)["pid"]));
    record["claude_pid"].as_u64().unwrap().try_into().unwrap()
}

#[track_caller]
fn assert_never_killed(home: &Home) {
    let log = home.read(".claude-switch/log");
    assert!(!log.contains("kill"), "{log}");
}

#[test]
fn from_setup_to_uninstall_a_conversation_keeps_its_draft_its_rules_and_its_folder() {
    // Where there is a Git Bash, Claude runs the statusline with that.
    let script = "own-line.ps1";
    let command = if is_wine() { format!("& ~/{script}") } else { "echo own-line-7".to_owned() };
    let settings = json!({"statusLine": {"type": "command", "command": command}});
    let Some(home) = set_up(&settings) else { return };
    home.write(script, r#""own-line-$($PSVersionTable.PSVersion.Major)""#);
    let screen = start(&home, &[]);
    talk(&home, &screen, "work", "remember the quince");
    screen.wait_for("own-line-7");
    screen.wait_for("session 10%");
    let conversation = session(&home)["conversation"].take();

    let folder = home.mkdir("project/Sam's work");
    let enter = json!({"command": "Set-Location \"Sam's work\""});
    call(&home, &screen, "PowerShell", &enter);

    screen.type_line("/effort low");
    eventually("Claude has saved its settings", || home.read(SETTINGS).contains("effortLevel"));
    let mut saved = home.read_json(SETTINGS);
    saved["permissions"]["deny"] = json!(["Read(~/project/secret.txt)"]);
    home.write(SETTINGS, saved.to_string());
    home.write("project/secret.txt", "the-secret");
    switch(&home, &screen, "personal");
    assert_eq!(home.read_json(".claude-personal/settings.json"), saved);
    let read = call(&home, &screen, "Read", &json!({"file_path": home.join("project/secret.txt")}));
    assert!(read.contains("denied") && !read.contains("the-secret"), "{read}");

    let newer = upgrade::install_newer(&home);
    home.command(newer).args(["setup", "--yes", "--profile", &profile(&home)]).run().ok();
    upgrade::assert_installed(&home);
    screen.send("a draft for Zoë");
    screen.wait_for("a draft for Zoë");
    home.switchctl(["switch", "work"]).ok();
    wait_idle(&home, &screen, "work");
    screen.wait_for("❯ a draft for Zoë");
    assert!(!home.mock().turns().iter().any(|it| it.mentions("a draft")));
    screen.send(key::ENTER);
    assert!(wait_sent(&home, "work", "a draft for Zoë").mentions("[personal] tool finished"));
    wait_idle(&home, &screen, "work");
    assert_eq!(session(&home)["conversation"], conversation);
    let make = || call(&home, &screen, "PowerShell", &json!({"command": "'here' > made.txt"}));
    // A call that comes before the folder has been entered is refused.
    if make().contains("Not run") {
        make();
    }
    assert!(folder.join("made.txt").exists());
    assert_never_killed(&home);

    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
    home.switchctl(["setup", "--uninstall", "--yes", "--profile", &profile(&home)]).ok();
    for dir in [".claude", ".claude-personal"] {
        let left = home.read_json(format!("{dir}/settings.json"));
        assert_eq!((&left["statusLine"], &left["hooks"]), (&settings["statusLine"], &Value::Null));
    }
    assert!(!home.exists(".claude-switch/bin/claude.exe"));
}

#[test]
fn work_goes_on_after_a_move_in_mid_turn_and_at_a_limit_and_after_a_handoff() {
    let Some(home) = set_up(&json!({})) else { return };
    home.switchctl(["auto", "on"]).ok();
    let screen = start(&home, &[]);
    let gate = Gate::new();
    let step = || Reply::tool("Glob", json!({"pattern": "one-step"}));
    let held = step().held_by(&gate);
    home.mock().script(move |request, account| match request.prompt() {
        Some("the first task") => Some(held.clone()),
        Some("the second task") => {
            account.reject("five_hour");
            Some(step())
        }
        Some(text) if text.contains("Write a handoff brief") => Some(Reply::text(format!(
            "{}\nSTATUS: continue",
            "The quince is half peeled.\n".repeat(20)
        ))),
        _ => None,
    });
    screen.type_line("the first task");
    wait_sent(&home, "work", "the first task");
    screen.type_line("/switch personal");
    screen.wait_for("before the next request");
    gate.open();
    screen.wait_for("[personal] heard: Continue");
    wait_idle(&home, &screen, "personal");

    screen.type_line("the second task");
    screen.wait_for("[work] heard: Continue");
    wait_idle(&home, &screen, "work");
    let last = home.mock().turns().pop().unwrap().body["messages"].to_string();
    assert_eq!(last.matches("tool_result").count(), 2, "each step ran once: {last}");

    let first = session(&home)["conversation"].take();
    screen.type_line("/switch context now");
    home.mock().wait_for_request(|it| it.mentions("half peeled") && !it.mentions("the first task"));
    assert_ne!(session(&home)["conversation"], first);
    assert_never_killed(&home);
}

#[test]
fn a_script_goes_on_through_a_limit() {
    let Some(home) = set_up(&json!({})) else { return };
    home.switchctl(["auto", "on"]).ok();
    home.mock().script(|request, account| {
        if request.account == "work" && request.tool_result().is_some() {
            account.reject("five_hour");
        }
        None
    });
    let run = home.command("claude").args(["-p", r#"@tool Glob {"pattern": "*"}"#]).run().ok();
    assert_eq!(run.stdout.trim_end(), "[personal] tool finished");
    assert!(home.mock().turns().iter().any(|it| it.account == "work" && it.status == 429));
}

#[test]
fn claude_ends_in_order_with_a_scheduled_prompt_after_esc_and_in_a_token_refresh() {
    // These read the same in Git Bash and in PowerShell.
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let settings = json!({"hooks": {"WorktreeRemove": hook("echo gone >> ~/removed.txt")}});
    let Some(mut home) = set_up(&settings) else { return };
    let create = format!("echo '{}'", home.join("project/feat").as_str().replace('\\', "/"));
    let hooks = json!({"hooks": {"WorktreeCreate": hook(&create)}});
    home.mkdir("project/feat");
    let Some(git) = tool("git") else { return };
    home.prepend_path(git.parent().unwrap());
    home.write("project/.claude/settings.json", hooks.to_string());
    let screen = start(&home, &["--worktree", "feat"]);
    let cron = json!({"cron": "0 0 1 7 *", "prompt": "water the quince"});
    call(&home, &screen, "CronCreate", &cron);
    screen.type_line("@hold");
    wait_sent(&home, "work", "@hold");
    press_escape(&screen);
    wait_idle(&home, &screen, "work");
    screen.send(key::CTRL_U);
    switch(&home, &screen, "personal");
    assert!(!screen.text().contains("could not exit"));
    assert!(!home.mock().turns().iter().any(|it| it.account == "personal"));
    assert!(call(&home, &screen, "CronList", &json!({})).contains("water the quince"));

    // The server has used the old token up, and the new one is still on its way.
    let gate = Gate::new();
    home.mock().account("personal", |it| {
        it.subscribe(Plan::max());
        it.refresh_gate = Some(gate.clone());
    });
    let leaving = claude_pid(&home);
    home.sign_in(".claude-personal", Login::new("personal").expired());
    screen.type_line("one more");
    home.mock().wait_for_request(|it| it.path == "/v1/oauth/token");
    press_escape(&screen);
    wait_idle(&home, &screen, "personal");
    screen.send(key::CTRL_U);
    let before = screen.view(|view| view.raw().len());
    screen.type_line("/switch work");
    screen.wait_until("Claude has begun to end", |view| {
        String::from_utf8_lossy(&view.raw()[before..]).contains("Resume this session")
    });
    assert!(is_running(leaving));
    gate.open();
    wait_idle(&home, &screen, "work");
    assert!(home.read(".claude-personal/.credentials.json").contains("refresh-personal#"));
    assert!(!home.exists("removed.txt"), "the worktree was cleaned up");
    assert!(session(&home)["folder"].as_str().unwrap().ends_with("feat"));
    assert_never_killed(&home);
}
