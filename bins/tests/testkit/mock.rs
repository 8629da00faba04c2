use serde_json::{Value, json};
use switch_testkit::{Gate, Home, Login, Reply, Screen, Signal, home, key, real_version, signal};

pub(crate) fn signed_in() -> Option<Home> {
    let home = home!().with_real_claude()?;
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    Some(home)
}

/// Starts Claude with a statusline that shows the five-hour figure.
fn start(home: &Home) -> Screen {
    let status = r#"grep -o '"five_hour":{"used_percentage":[0-9]*' | sed 's/.*:/5h at /'"#;
    let settings = json!({
        "statusLine": {"type": "command", "command": status},
        "permissions": {"allow": ["Bash(echo:*)"], "defaultMode": "default"},
    });
    home.write(".claude/settings.json", settings.to_string());
    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    screen
}

pub(crate) fn usage(home: &Home) -> Value {
    let request =
        r#"{"type":"control_request","request_id":"1","request":{"subtype":"get_usage"}}"#;
    let args = "-p --input-format stream-json --output-format stream-json --verbose \
                --no-session-persistence --safe-mode";
    let answer = home.command("claude").args(args.split(' ')).stdin(format!("{request}\n")).run();
    let lines = answer.ok().stdout;
    let mut lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).expect("JSON"));
    let mut answer = lines.find(|line| line["type"] == "control_response").expect("an answer");
    answer["response"]["response"]["rate_limits"].take()
}

#[test]
fn it_talks_calls_a_tool_and_hits_a_limit() {
    let Some(home) = signed_in() else { return };
    home.command("claude").arg("--version").run().ok().says(&real_version());
    home.mock().account("work", |account| account.usage.five_hour = Some(91.0));
    let screen = start(&home);
    screen.type_line("@think remember quince");
    screen.wait_for("[work] heard: @think remember quince");
    screen.wait_for("5h at 91");

    screen.type_line(r#"@tool Bash {"command": "echo $((6 * 7))"}"#);
    screen.wait_for("[work] tool finished");
    let result = home.mock().wait_for_request(|request| request.tool_result().is_some());
    assert_eq!(result.tool_result().as_deref(), Some("42"));
    assert!(result.mentions("quince") && result.mentions("Thinking."));

    home.mock().account("work", |account| account.reject("five_hour"));
    screen.type_line("one more");
    screen.wait_for("You've hit your 5-hour limit");
    screen.wait_for("5h at 100");

    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 143);
    assert_eq!(Vec::from_iter(screen.view(|view| view.modes())), [""; 0]);
    assert_eq!(home.transcripts(".claude").len(), 1);
}

#[test]
fn every_typed_line_is_one_prompt() {
    let Some(home) = signed_in() else { return };
    let screen = start(&home);
    let lines: Vec<_> = (0..12).map(|n| format!("line {n} of {}.", "é ".repeat(n * 6))).collect();
    for line in &lines {
        screen.type_line(line);
        screen.wait_for(&format!("heard: {line}"));
    }
    let turns = home.mock().turns();
    assert_eq!(turns.iter().filter_map(|turn| turn.prompt()).collect::<Vec<_>>(), lines);
}

#[test]
fn a_model_limit_opens_the_menu_and_extra_usage_does_not_fail() {
    let Some(home) = signed_in() else { return };
    home.mock().account("work", |account| account.reject("seven_day_opus"));
    let screen = start(&home);
    screen.type_line("hello");
    screen.wait_for("What do you want to do?");
    assert!(!screen.view(|view| view.at_prompt()), "{screen:?}");
    screen.send(key::ESC);
    screen.wait_for_prompt();

    home.mock().account("work", |account| {
        (account.usage.reject, account.usage.five_hour) = (None, Some(100.0));
        account.extra_usage = true;
    });
    screen.type_line("again");
    screen.wait_for("[work] heard: again");
    screen.wait_for("5h at 100");
}

#[test]
fn a_script_answers_and_a_gate_keeps_the_turn_going() {
    let Some(home) = signed_in() else { return };
    let gate = Gate::new();
    let held = gate.clone();
    home.mock().script(move |request, account| {
        account.usage.five_hour = Some(55.0);
        (request.prompt() == Some("slowly")).then(|| Reply::text("scripted").held_by(&held))
    });
    let screen = start(&home);
    let session = format!(".claude/sessions/{}.json", screen.pid());
    let wait_until_it_is = |status: &str| {
        let field = format!(r#""status":"{status}""#);
        switch_testkit::eventually(status, || home.read(&session).contains(&field));
    };
    screen.type_line("slowly");
    screen.wait_for("scripted");
    wait_until_it_is("busy");
    gate.open();
    wait_until_it_is("idle");
    screen.wait_for("5h at 55");

    screen.type_line("@hold");
    screen.wait_for("heard: @hold");
    wait_until_it_is("busy");
    home.mock().release();
    wait_until_it_is("idle");
}

#[test]
fn usage_comes_through_the_proxy_after_a_token_refresh() {
    let Some(home) = signed_in() else { return };
    home.sign_in(".claude", Login::new("work").expired());
    home.mock().account("work", |account| {
        account.usage.five_hour = Some(42.0);
        account.usage.scoped.insert("Fable".into(), 77.0);
    });
    let limits = usage(&home);
    assert_eq!(limits["five_hour"]["utilization"], 42);
    assert_eq!(limits["model_scoped"][0]["utilization"], 77);
    assert_eq!(home.login(".claude"), Some(Login::new("work")));
    assert!(home.mock().turns().is_empty());
}

#[test]
fn the_usage_service_can_fail() {
    let Some(home) = signed_in() else { return };
    home.mock().account("work", |account| account.answer_usage_with(500, json!({})));
    assert_eq!(usage(&home), Value::Null);
}

#[test]
fn a_dead_login_fails_its_turn() {
    let Some(home) = signed_in() else { return };
    home.mock().account("work", |account| account.status = Some(401));
    let screen = start(&home);
    screen.type_line("hello");
    screen.wait_for("Please run /login");
}

#[test]
fn a_pasted_code_signs_in() {
    let Some(home) = home!().with_real_claude() else { return };
    let login = Login::new("acme").org("Acme Ltd").plan("team");
    let claude = || home.command("claude").config_dir("acme");
    let screen = claude().args(["auth", "login", "--claudeai"]).screen();
    screen.wait_for("Paste code here");
    screen.type_line(&login.code());
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
    assert_eq!(home.login("acme").as_ref(), Some(&login));

    let status = claude().args(["auth", "status", "--json"]).run().ok().json();
    assert_eq!((&status["email"], &status["orgId"]), (&json!(login.email), &json!(login.org_id())));
    claude().args(["auth", "logout"]).run().ok();
    claude().args(["auth", "status", "--json"]).run().exits(1);
}

#[test]
fn claude_connects_to_nothing_but_the_mock() {
    let Some(home) = signed_in() else { return };
    let Some(strace) = switch_testkit::tool("strace") else { return };
    let trace = home.root().join("trace");
    let tracer = home.command(strace).args(["-f", "--seccomp-bpf", "-e", "trace=connect", "-o"]);
    let screen = tracer.arg(&trace).args(["claude", "hello"]).screen();
    screen.wait_for("[work] heard: hello");
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);

    let port = format!("htons({})", home.mock().url().rsplit(':').next().unwrap());
    let trace = home.read(trace);
    let connections: Vec<_> = trace.lines().filter(|line| line.contains("AF_INET")).collect();
    let to_mock = |line: &&str| line.contains("\"127.0.0.1\"") && line.contains(&port);
    assert!(!connections.is_empty() && connections.iter().all(to_mock), "{connections:#?}");
}

#[test]
fn the_proxy_forwards_nothing() {
    use std::io::{ErrorKind, Write};
    use std::net::{TcpListener, TcpStream};

    let mock = switch_testkit::Mock::start();
    let beyond = TcpListener::bind("127.0.0.1:0").unwrap();
    beyond.set_nonblocking(true).unwrap();
    let address = beyond.local_addr().unwrap();
    for (line, status) in
        [(format!("CONNECT {address}"), 403), (format!("GET http://{address}/"), 404)]
    {
        let mut proxy = TcpStream::connect(mock.url().trim_start_matches("http://")).unwrap();
        proxy.write_all(format!("{line} HTTP/1.1\r\nhost: {address}\r\n\r\n").as_bytes()).unwrap();
        let answer = std::io::read_to_string(proxy).unwrap();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
    }
    assert_eq!(beyond.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
