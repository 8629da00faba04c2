use serde_json::{Value, json};
use switch_testkit::{Home, Login, Screen, Signal, eventually, home, is_running, key, signal};

fn signed_in() -> Home {
    let home = home!(awkward);
    home.sign_in(".claude", "work");
    home
}

fn start(home: &Home, args: &[&str]) -> Screen {
    let screen = home.command("claude").args(args).screen();
    screen.wait_for_prompt();
    screen
}

fn hook(matcher: &str, command: &str) -> Value {
    json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}])
}

#[test]
fn a_conversation_resumes_on_another_dir_by_path_but_not_by_id() {
    let home = signed_in();
    home.sign_in("other", "personal");
    let screen = start(&home, &["--model", "sonnet", "quince"]);
    screen.wait_for("[work] heard: quince");
    assert!(screen.is_raw() && screen.view(|view| view.alternate_screen()));
    screen.resize(90, 30);
    screen.wait_for("size 90x30");
    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 143);
    assert!(!screen.is_raw() && screen.view(|view| view.modes().is_empty()));
    let call = &home.calls()[0];
    assert!(Some(call.started) < call.terminated && call.terminated < call.exited);

    let [path] = &home.transcripts(".claude")[..] else { panic!("not one transcript") };
    let resume = |which| home.command("claude").config_dir("other").args(["--resume", which]);
    assert_eq!(resume(path.file_stem().unwrap()).screen().wait_exit(), 1);
    let screen = resume(path.as_str()).arg("go on").screen();
    screen.wait_for("[work] heard: quince > go on ● [personal] heard: go on");
    assert!(home.read(path).contains("[personal] heard: go on"));
}

#[test]
fn hooks_and_the_statusline_run() {
    let home = signed_in();
    let block =
        r#"grep -q /switch && echo '{"decision":"block","reason":"by '$CLAUDE_PID'"}'; true"#;
    let user = json!({
        "hooks": {"UserPromptSubmit": hook("", block), "SessionStart": hook("clear", "true")},
        "statusLine": {"type": "command", "command": "echo mine"},
    });
    home.write(".claude/settings.json", user.to_string());
    let message = json!({"command": "echo", "args": [r#"{"systemMessage": "it's $over"}"#]});
    let flag = json!({
        "hooks": {"Stop": [{"hooks": [message]}]},
        "statusLine": {"type": "command", "command": "echo ours"},
    });
    let screen = start(&home, &["--settings", home.write("flag.json", flag.to_string()).as_str()]);
    screen.wait_for("ours");
    screen.type_line("/switch");
    screen.wait_for("Unknown command: /switch ours ❯");
    home.write(".claude/skills/switch/SKILL.md", "");
    screen.type_line("/switch");
    screen.wait_for(&format!("by {} ours ❯", screen.pid()));
    assert!(home.transcripts(".claude").is_empty());
    screen.type_line("hello");
    screen.wait_for("it's $over ours ❯");
    screen.type_line("/clear");
    screen.wait_gone("hello");
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);

    let mut runs = home.calls().remove(0).hooks;
    runs.retain(|run| run.event != "statusLine");
    let events: Vec<_> = runs.iter().map(|run| &run.event).collect();
    assert_eq!(events, ["UserPromptSubmit", "UserPromptSubmit", "Stop", "SessionStart"]);
    assert_ne!(runs[2].input["session_id"], runs[3].input["session_id"]);
}

#[test]
fn a_weekly_limit_opens_a_menu_that_takes_any_digit() {
    let home = signed_in();
    home.fake(".claude", |fake| fake.usage.reject = Some("seven_day".into()));
    let screen = start(&home, &[]);
    screen.type_line("hello");
    screen.wait_for("What do you want to do?");
    assert_eq!(
        home.read_json(format!(".claude/sessions/{}.json", screen.pid()))["status"],
        "waiting"
    );
    assert!(home.read(&home.transcripts(".claude")[0]).contains("usage_limit_reached"));
    screen.send("3");
    screen.wait_for("limit menu answered");
    assert_eq!(crate::mock::usage(&home)["seven_day"]["utilization"], 100.0);
}

#[test]
fn signing_in_opens_the_browser_and_can_be_cancelled() {
    let mut home = home!();
    home.set_env("BROWSER", home.script("browser", r#"echo "$1" >"$HOME/url""#));
    let login = Login::new("acme").org("Acme Ltd").plan("team");
    for (typed, code) in [(key::CTRL_C.into(), 130), (login.code() + key::ENTER, 0)] {
        home.command("claude").args(["auth", "status", "--json"]).run().exits(1);
        let screen = home.command("claude").args(["auth", "login", "--claudeai"]).screen();
        screen.wait_for("Paste code here");
        screen.send(typed);
        assert_eq!(screen.wait_exit(), code);
    }
    assert!(home.read("url").starts_with("https://claude.com/cai/oauth/authorize?"));
    assert_eq!(home.login(".claude"), Some(login));
    home.command("claude").args(["auth", "logout"]).run().ok();
    assert_eq!(home.login(".claude"), None);
}

#[test]
fn it_can_ignore_sigterm_and_die_with_its_modes_on() {
    let home = signed_in();
    home.fake(".claude", |fake| fake.ignore_sigterm = true);
    let screen = start(&home, &[]);
    signal(screen.pid(), Signal::Term);
    home.wait_for_call(|call| call.terminated.is_some());
    screen.type_line("still here");
    screen.wait_for("heard: still here");
    screen.type_line("@die-mid-escape");
    assert_eq!(screen.wait_exit(), 137);
    assert!(screen.view(|view| view.modes().contains("scroll region") && view.alternate_screen()));
}

#[test]
fn sigterm_ends_it_while_it_floods_holds_or_does_not_read() {
    let home = signed_in();
    for (line, sign) in [("@flood", "xxxx"), ("@hold", "working"), ("@stop-reading", "not reading")]
    {
        let screen = start(&home, &[]);
        screen.type_line(line);
        screen.wait_for(sign);
        signal(screen.pid(), Signal::Term);
        eventually("it is gone", || !is_running(screen.pid()));
        assert_eq!(screen.wait_exit(), 143);
    }
}

#[test]
fn ctrl_z_stops_it_and_fg_brings_it_back() {
    let home = signed_in();
    let screen = home.command("bash").arg("--norc").env("PS1", "ready$ ").screen();
    screen.wait_for("ready$");
    screen.type_line("claude");
    screen.wait_for_prompt();
    screen.send(key::CTRL_Z);
    screen.wait_for("claude ready$");
    assert!(screen.text().contains("Stopped"));
    screen.type_line("fg");
    screen.wait_for("continued");
}
