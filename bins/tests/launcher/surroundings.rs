//! What a conversation has beside its transcript, on the real Claude Code: its folders and hooks, other
//! sessions, its editor and its MCP servers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use serde_json::{Value, json};
use switch_testkit::{DEADLINE, Home, key};
use test_case::{test_case, test_matrix};

use crate::rig::Route::*;
use crate::rig::*;

/// A home whose `personal` has a history of its own.
fn apart(route: Route) -> Option<Home> {
    let home = real(route, &["personal"])?;
    home.switchctl(["share", "personal", "config", "--yes"]).ok();
    home.trust(dir("personal"), home.project());
    Some(home)
}

#[test]
fn the_task_list_and_what_a_startup_hook_exported_follow_there_and_back() {
    let Some(home) = apart(Mod) else { return };
    set_setting(&home, "env", json!({"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}));
    add_hook(&home, "SessionStart", "startup", r#"echo export STAGE=local >>"$CLAUDE_ENV_FILE""#);
    home.write("project/.claude/settings.local.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    let screen = start(&home, "claude");
    for subject in ["graft the medlar", "prune the quince"] {
        call(&home, &screen, "TaskCreate", json!({"subject": subject, "description": "soon"}));
    }
    switch_to(&home, &screen, "personal");
    assert_eq!(call(&home, &screen, "Bash", json!({"command": "echo $STAGE"})), "local");
    call(&home, &screen, "TaskUpdate", json!({"taskId": "1", "status": "deleted"}));
    switch_to(&home, &screen, "work");
    assert_eq!(call(&home, &screen, "TaskList", json!({})), "#2 [pending] prune the quince");
}

#[test_case(Mod, Seat::Individual, "prompt_input_exit\n")]
#[test_case(NoPty, Seat::Individual, "prompt_input_exit\n")]
#[test_case(Mod, Seat::Team, "other\nprompt_input_exit\n")]
#[test_case(Keys, Seat::Individual, "other\nprompt_input_exit\n")]
fn session_end_hooks_wait_for_the_real_end_or_are_named(route: Route, seat: Seat, ends: &str) {
    let Some(home) = real(route, &["personal"]) else { return };
    seat.give_to(&home, &["work", "personal"]);
    add_hook(&home, "SessionEnd", "", r#"sed 's/.*"reason":"\([a-z_]*\)".*/\1/' >>~/ends"#);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    switch_to(&home, &screen, "personal");
    talk(&home, &screen, "personal", "second prompt");
    assert_eq!(screen.text().contains("SessionEnd hooks ran"), ends.starts_with("other"));
    screen.type_line("/exit");
    screen.wait_exit();
    assert_eq!(home.read("ends"), ends);
}

#[test_matrix([Mod, Keys])]
fn a_claude_that_restarts_itself_on_an_account_with_its_own_history_keeps_the_conversation(
    route: Route,
) {
    let Some(home) = apart(route) else { return };
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    switch_to(&home, &screen, "personal");
    let before = claude_pid(&home, &screen);
    screen.type_line("/tui default");
    wait_session(&home, &screen, "the next Claude", |_| {
        let now = claude_pid(&home, &screen);
        !now.is_null() && now != before
    });
    wait_on(&home, &screen, "personal");
    talk(&home, &screen, "personal", "second prompt");
    assert!(wait_sent(&home, "personal", "second prompt").mentions("first prompt"));
}

#[test]
fn sessions_that_lose_each_other_are_named_and_strangers_are_not() {
    const NAMED: &str = "the other sessions on work can no longer message each other";
    let Some(home) = real(Mod, &["personal"]) else { return };
    let [pear, stranger, _plum] =
        ["claude --name pear", "claude", "claude --name plum"].map(|line| start(&home, line));
    for screen in [&pear, &stranger] {
        talk(&home, screen, "work", "first prompt");
        switch_to(&home, screen, "personal");
        screen.wait_for("work -> personal");
    }
    pear.wait_for(NAMED);
    assert!(!stranger.text().contains(NAMED));
}

/// Starts an editor's MCP server. It sends on the channel for each Claude that connects.
fn editor(home: &Home) -> mpsc::Receiver<()> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let lock = json!({"pid": std::process::id(), "workspaceFolders": [home.project()], "ideName": "Neovim"});
    let port = listener.local_addr().unwrap().port();
    home.write(format!(".claude/ide/{port}.lock"), lock.to_string());
    let (connected, connections) = mpsc::channel();
    std::thread::spawn(move || {
        let mut events: Option<TcpStream> = None;
        for mut client in listener.incoming().flatten() {
            let Some((head, body)) = read_request(&client) else { continue };
            if head.starts_with("get /sse") {
                let opening = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";
                let _ = write!(client, "{opening}event: endpoint\ndata: /messages\n\n");
                events = Some(client);
                continue;
            }
            let _ = write!(client, "HTTP/1.1 202 OK\r\nconnection: close\r\n\r\n");
            if let (Some(events), true) = (&mut events, body["method"] == "initialize") {
                let about = json!({"name": "editor", "version": "1"});
                let result = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about});
                let answer = json!({"jsonrpc": "2.0", "id": body["id"], "result": result});
                let _ = write!(events, "event: message\ndata: {answer}\n\n");
                let _ = connected.send(());
            }
        }
    });
    connections
}

/// The head of an HTTP request in lower case, and its JSON.
fn read_request(client: &TcpStream) -> Option<(String, Value)> {
    let (mut reader, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|&read| read > 0)?;
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    Some((head, body))
}

#[test]
fn the_editor_is_connected_again_or_named() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let connections = editor(&home);
    let screen = start(&home, "claude");
    screen.type_line("/ide");
    screen.wait_for("Neovim");
    press_until(&screen, key::UP, "the choice", |view| {
        view.text().lines().any(|it| it.contains('❯') && it.contains("Neovim"))
    });
    press_until(&screen, key::ENTER, "the connection", |view| view.shows("Connected to Neovim"));
    connections.recv_timeout(DEADLINE).unwrap();
    switch_to(&home, &screen, "personal");
    connections.recv_timeout(DEADLINE).unwrap();
    talk(&home, &screen, "personal", "first prompt");
    assert!(!screen.text().contains("editor was disconnected"));

    let _another = editor(&home);
    switch_to(&home, &screen, "work");
    screen.wait_for("the editor was disconnected; /ide connects it again");
}

#[test]
fn a_server_that_needs_a_sign_in_only_since_the_move_is_named() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let answer = |server: &str, status: u16| {
        home.mock().account("", |it| it.routes.insert(format!("/{server}"), (status, json!({}))));
    };
    let url = home.mock().url();
    let discovery = json!({
        "issuer": url, "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"), "registration_endpoint": format!("{url}/register"),
        "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"],
    });
    home.mock().account("", |it| {
        it.routes.insert("/.well-known/oauth-authorization-server".into(), (200, discovery));
        it.routes.insert("/register".into(), (200, json!({"client_id": "c", "redirect_uris": []})));
    });
    let server = |name| json!({"type": "http", "url": format!("{url}/{name}")});
    let servers = json!({"mcpServers": {"tickets": server("tickets"), "wiki": server("wiki")}});
    let config = home.write("servers.json", servers.to_string());
    answer("tickets", 400);
    answer("wiki", 401);
    let screen = start(&home, &format!("claude --mcp-config {config}"));
    talk(&home, &screen, "work", "first prompt");
    screen.wait_for("1 MCP server needs authentication");
    answer("tickets", 401);
    switch_to(&home, &screen, "personal");
    screen.wait_for("the MCP server tickets needs a sign-in on personal; run /mcp");
    talk(&home, &screen, "personal", "second prompt");
    assert_eq!(log(&home).matches("needs a sign-in").count(), 1);
}

#[test]
fn a_question_that_holds_up_an_unattended_move_is_announced_and_left_open() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    // Claude asks about a project's new server as it starts.
    home.write("project/.mcp.json", r#"{"mcpServers": {"novel": {"command": "true"}}}"#);
    held_task(&home, &screen, Some("five_hour")).open();
    screen.wait_for("New MCP server");
    wait_log(&home, "Claude is asking something after the switch", 1);
    assert!(screen.text().contains("New MCP server"));
    assert!(home.mock().turns().iter().all(|turn| turn.account == "work"));
}

#[test]
fn a_teams_task_list_follows_a_move_after_a_clear() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let env =
        json!({"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"});
    set_setting(&home, "env", env);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    let first = session(&home, &screen)["conversation"].clone();
    screen.type_line("/clear");
    wait_session(&home, &screen, "the next conversation", |it| it["conversation"] != first);
    wait_idle(&home, &screen);
    call(
        &home,
        &screen,
        "TaskCreate",
        json!({"subject": "graft the medlar", "description": "soon"}),
    );
    switch_to(&home, &screen, "personal");
    assert_eq!(call(&home, &screen, "TaskList", json!({})), "#1 [pending] graft the medlar");
}
