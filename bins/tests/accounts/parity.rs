//! The real Claude Code on a sharing account, held against itself with no switchctl in the way.

use serde_json::{Value, json};
use switch_testkit::{Cmd, Home, Reply, Request, home, project_name};

use crate::support::{add, leave};

/// Whatever Claude would ask about is refused, in a terminal too.
const NEVER_ASK: [&str; 2] = ["--permission-mode", "dontAsk"];

/// What only the user's configuration can have put in a request.
const MARKS: [&str; 11] = [
    "the-instructions",
    "the-import",
    "the-rule",
    "the-style",
    "the-skill",
    "the-command",
    "the-agent",
    "the-workflow",
    "the-memory",
    "the-agents-memory",
    "the-hooks-word",
];

fn furnish(home: &Home) {
    let dir = home.join(".claude");
    let page = |name: &str, more: &str| {
        format!("---\nname: {name}\ndescription: the-{name}\n{more}---\nDo as the-{name} says.\n")
    };
    let hook = r#"sh "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/bin/prompt.sh""#;
    let settings = json!({
        "outputStyle": "style",
        "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": hook}]}]},
        "permissions": {
            "allow": [
                "Read(~/.claude/skills/**)",
                "Read(/notes/**)",
                format!("Bash(sh {dir}/skills/skill/run.sh)"),
                "Read(~/.claude/private/**)",
            ],
            "deny": ["Read(/private/**)"],
            "additionalDirectories": ["~/.claude/rules"],
        },
    });
    let workflow = "export const meta = {name: 'flow', description: 'the-workflow'}\nreturn 1\n";
    let memory = format!("projects/{}/memory/MEMORY.md", project_name(home.project().as_str()));
    for (path, text) in [
        ("settings.json", &*settings.to_string()),
        ("bin/prompt.sh", r#"cat "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/words/hook.txt" || exit 2"#),
        ("words/hook.txt", "the-hooks-word"),
        ("CLAUDE.md", "the-instructions\n@notes/imported.md\n"),
        ("notes/imported.md", "the-import"),
        ("notes/other.md", "a note"),
        ("private/key.txt", "a key"),
        ("rules/rule.md", "the-rule"),
        ("output-styles/style.md", &page("style", "")),
        ("skills/skill/SKILL.md", &page("skill", "")),
        ("skills/skill/table.txt", "a table"),
        ("skills/skill/run.sh", "echo it ran"),
        ("commands/command.md", &page("command", "")),
        ("agents/agent.md", &page("agent", "memory: user\n")),
        ("agent-memory/agent/MEMORY.md", "the-agents-memory"),
        ("workflows/flow.js", workflow),
        (&memory, "the-memory"),
    ] {
        home.write(dir.join(path), text);
    }
}

/// The path below `root` that ends in `end`, as `request` spells it for the model.
fn shown(root: &str, request: &Request, end: &str) -> Option<String> {
    let body = request.body.to_string();
    let before = &body[..body.find(end)? + end.len()];
    Some(before[before.rfind(root)?..].to_owned())
}

/// Makes the model do what a user's configuration has it do, with the paths that it is shown.
fn script(home: &Home) {
    let first = home.join(".claude");
    let (own, root) = (home.join(".claude-personal"), home.path().to_string());
    home.mock().script(move |request, _| {
        let shown = |end| shown(&root, request, end);
        let dir = if request.account == "work" { &first } else { &own };
        let read = |path: &str| json!({"file_path": dir.join(path)});
        let write = |dir: String| json!({"file_path": format!("{dir}new.md"), "content": "new"});
        Some(match request.prompt().filter(|_| request.is_turn())? {
            text if text.contains("remember") => {
                Reply::tool("Write", write(shown("/agent-memory/agent/")?))
            }
            text if text.contains("work hard") => {
                Reply::tool("Read", read("skills/skill/table.txt"))
                    .and_tool("Read", read("notes/other.md"))
                    .and_tool("Read", read("rules/rule.md"))
                    .and_tool("Read", json!({"file_path": first.join("private/key.txt")}))
                    .and_tool("Read", read("agents/agent.md"))
                    .and_tool("Bash", json!({"command": format!("sh {dir}/skills/skill/run.sh")}))
                    .and_tool("Write", write(shown("/memory/")?))
            }
            _ => return None,
        })
    });
}

/// What one conversation showed.
#[derive(Debug, PartialEq)]
struct Seen {
    /// The lines of its first request.
    sent: Vec<String>,
    /// Whether each of its tool calls was carried out.
    done: Vec<bool>,
}

fn strings(value: &Value, found: &mut String) {
    match value {
        Value::String(text) => found.extend([text, "\n"]),
        Value::Array(items) => items.iter().for_each(|it| strings(it, found)),
        Value::Object(keys) => keys.values().for_each(|it| strings(it, found)),
        _ => {}
    }
}

fn observe(home: &Home, converse: impl FnOnce()) -> Seen {
    let earlier = home.mock().turns().len();
    converse();
    let turns = home.mock().turns().split_off(earlier);
    let (first, last) = (&turns[0], turns.last().unwrap());
    let mut text = String::new();
    ["system", "tools", "messages"].iter().for_each(|key| strings(&first.body[key], &mut text));
    let text = home.normalise(&text.replace(".claude-personal", ".claude"));
    let text = text.replace(&format!("{}@", first.account), "NAME@");
    let messages = last.body["messages"].as_array().unwrap().iter();
    let blocks: Vec<_> = messages.filter_map(|it| it["content"].as_array()).flatten().collect();
    let result = |call: &&Value| blocks.iter().find(|it| it["tool_use_id"] == call["id"]).unwrap();
    let calls = blocks.iter().copied().filter(|it| it["type"] == "tool_use");
    let done = calls.map(|call| result(&call)["is_error"] != true).collect();
    let memories = ["/memory/", "/agent-memory/agent/"].into_iter();
    for dir in memories.filter_map(|end| shown(home.path().as_str(), first, end)) {
        let _ = fs_err::remove_file(dir + "new.md");
    }
    Seen { sent: text.lines().map(str::to_owned).collect(), done }
}

#[track_caller]
fn assert_same(alone: &Seen, shared: &Seen, done: &[bool]) {
    let only_in = |one: &Seen, other: &Seen| -> Vec<String> {
        one.sent.iter().filter(|line| !other.sent.contains(line)).cloned().collect()
    };
    assert_eq!([only_in(alone, shared), only_in(shared, alone)], [[""; 0]; 2]);
    assert_eq!([&alone.done, &shared.done], [done; 2]);
}

#[test]
fn the_model_is_sent_the_same_and_may_do_the_same() {
    let Some(home) = home!().with_real_claude() else { return };
    furnish(&home);
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    script(&home);
    let conversations = |home: &Home, program: &str| {
        let claude = || -> Cmd<'_> { home.command(program).args(NEVER_ASK) };
        let printed = observe(home, || drop(claude().args(["-p", "work hard"]).run().ok()));
        let agent = ["--agent", "agent", "-p", "remember"];
        let by_agent = observe(home, || drop(claude().args(agent).run().ok()));
        let typed = observe(home, || {
            let screen = claude().screen_sized(160, 100);
            screen.wait_for_prompt();
            screen.type_line("work hard");
            screen.wait_for("tool finished");
            leave(&screen);
        });
        [printed, by_agent, typed]
    };
    let alone = conversations(&home, "claude");
    let all = alone.iter().flat_map(|it| &it.sent).cloned().collect::<String>();
    assert_eq!(MARKS.into_iter().filter(|mark| !all.contains(mark)).collect::<Vec<_>>(), [""; 0]);

    let home = home.set_up(&[]);
    add(&home, "personal", "");
    let shared = conversations(&home, "claude-personal");
    let work = [true, true, true, false, false, true, true];
    for ((alone, shared), done) in alone.iter().zip(&shared).zip([&work[..], &[true], &work]) {
        assert_same(alone, shared, done);
    }
}

/// Windows links a file so where symlinks are denied.
#[test]
fn an_import_is_found_beside_hard_linked_instructions() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.set_up(&[]);
    add(&home, "personal", "");
    let instructions = home.write(".claude/CLAUDE.md", "See @RULES.md\n");
    home.write(".claude/RULES.md", "@style/a.md");
    home.write(".claude/style/a.md", "the-import");
    fs_err::remove_file(home.join(".claude-personal/CLAUDE.md")).unwrap();
    fs_err::hard_link(instructions, home.join(".claude-personal/CLAUDE.md")).unwrap();
    home.command("claude-personal").args(["-p", "hello"]).run().ok();
    assert!(home.mock().turns()[0].mentions("the-import"));
}

#[test]
fn claudes_own_doctor_finds_the_same_installation() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.set_up(&[]);
    add(&home, "client", "--isolated");
    home.edit_state(".claude", |it| it["installMethod"] = json!("native"));
    home.command("claude-client").args(["-p", "hello"]).run().ok();
    let report = home.command("claude-client").arg("doctor").stdin("").run();
    report.says("Config install method: native");
}
