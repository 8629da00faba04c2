//! The Agent SDKs and Zed's adapter, with our `claude` in front of the real Claude Code.

use std::path::Path;

use serde_json::{Value, json};
use switch_testkit::{Cmd, Home, client, tool};

use crate::rig::{Client, TASK, limit_after_a_step, log, real, steps};

const PING: &str = "@tool mcp__own__ping {}";

fn source(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pipes/clients").join(name)
}

/// One move at a limit and one by hand, after which all that the client set up still works.
fn assert_moves_and_keeps_its_setup(home: &Home, program: Cmd<'_>) {
    home.mock().script(|request, login| {
        let is_first_step = request.tool_result().is_some() && !request.mentions("afterwards");
        login.usage.reject =
            (request.account == "work" && is_first_step).then(|| "five_hour".into());
        None
    });
    // The manager would send nothing on `work`, whose figures still say that it is spent.
    let prompts = [PING, "/switch auto off", "/switch work yes", &format!("afterwards {PING}")];
    let run = program.arg(home.join(".claude-switch/bin/claude")).args(prompts).run();
    let mut seen = run.ok().json();
    seen["results"].as_array_mut().unwrap().remove(1);
    let results = ["[personal] tool finished", "personal -> work", "[work] tool finished"];
    let twice = ["mcp__own__ping"; 2];
    let expected = json!({"results": results, "hooked": twice, "permitted": twice, "pings": 2});
    assert_eq!(seen, expected, "{}", log(home));
}

#[test]
fn the_typescript_sdk_moves_and_keeps_its_setup() {
    let Some((node, prefix)) = tool("node").zip(client("npm-claude-agent-sdk")) else { return };
    let Some(home) = real() else { return };
    let sdk = prefix.join("node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs");
    assert_moves_and_keeps_its_setup(&home, home.command(node).arg(source("sdk.mjs")).arg(sdk));
}

#[test]
fn the_python_sdk_moves_and_keeps_its_setup() {
    let Some(environment) = client("pypi-claude-agent-sdk") else { return };
    let Some(home) = real() else { return };
    let python = home.command(environment.join("bin/python"));
    assert_moves_and_keeps_its_setup(&home, python.arg(source("sdk.py")));
}

/// The manual's example in `language`, as the file `name`, rides through a limit under `program`.
fn assert_example_moves(home: &Home, program: &Path, language: &str, name: &str) {
    let (_, rest) =
        include_str!("../../../docs/editors.md").split_once(&format!("```{language}\n")).unwrap();
    let example = home.write(name, rest.split_once("```").unwrap().0);
    home.mock().account("work", |it| it.reject("five_hour"));
    let output = home.command(program).arg(example).run().ok();
    assert_eq!(output.stdout, "[personal] heard: port the tests\n", "{}", log(home));
}

#[test]
fn the_manuals_javascript_example_rides_through_a_limit() {
    let Some((node, prefix)) = tool("node").zip(client("npm-claude-agent-sdk")) else { return };
    let Some(home) = real() else { return };
    home.symlink(prefix.join("node_modules"), "node_modules");
    assert_example_moves(&home, &node, "js", "example.mjs");
}

#[test]
fn the_manuals_python_example_rides_through_a_limit() {
    let Some(environment) = client("pypi-claude-agent-sdk") else { return };
    let Some(home) = real() else { return };
    assert_example_moves(&home, &environment.join("bin/python"), "python", "example.py");
}

/// Makes a call of the Agent Client Protocol. Gives its result, and what the agent said meanwhile.
#[track_caller]
fn call(editor: &mut Client, method: &str, params: Value) -> (Value, String) {
    let id = editor.frames.len();
    editor.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    let mut answer = editor.wait_for(|it| it["id"] == id && it["method"].is_null());
    assert!(answer["error"].is_null(), "{answer}");
    let updates = editor.frames[id..].iter().map(|it| &it["params"]["update"]);
    let chunks = updates.filter(|it| it["sessionUpdate"] == "agent_message_chunk");
    (answer["result"].take(), chunks.filter_map(|it| it["content"]["text"].as_str()).collect())
}

#[test]
fn zeds_adapter_moves_and_keeps_the_mode_that_the_editor_chose() {
    let Some((node, prefix)) = tool("node").zip(client("npm-claude-agent-acp")) else { return };
    let Some(home) = real() else { return };
    limit_after_a_step(&home, "work", "five_hour");
    let adapter = prefix.join("node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js");
    // It logs each step on standard error.
    let quiet = home.script("quiet", r#"exec "$@" 2>adapter.log"#);
    let adapter = home.command(quiet).arg(node).arg(adapter);
    let editor = &mut Client::start(
        adapter.env("CLAUDE_CODE_EXECUTABLE", home.join(".claude-switch/bin/claude")),
    );
    call(editor, "initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
    let (session, _) =
        call(editor, "session/new", json!({"cwd": home.project(), "mcpServers": []}));
    let session = &session["sessionId"];
    call(editor, "session/set_mode", json!({"sessionId": session, "modeId": "acceptEdits"}));
    let mut prompt = |text: &str| {
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        let (result, said) = call(editor, "session/prompt", params);
        assert_eq!(result["stopReason"], "end_turn");
        said
    };
    assert_eq!(prompt(TASK), "[personal] tool finished");
    // In any other mode this would ask, and nobody here answers.
    let write = json!({"file_path": home.project().join("new.txt"), "content": "made"});
    assert_eq!(prompt(&format!("@tool Write {write}")), "[personal] tool finished");
    assert_eq!((home.read(home.project().join("new.txt")), steps(&home)), ("made".into(), 1));
    home.mock().account("work", |it| it.usage.reject = None);
    prompt("/switch auto off");
    assert_eq!(prompt("/switch work yes"), "personal -> work");
    assert_eq!(prompt("still there?"), "[work] heard: still there?");
}
