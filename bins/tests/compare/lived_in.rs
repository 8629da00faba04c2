//! A home in which somebody has used Claude Code for a while, and which notes what Claude does.

use serde_json::{Map, Value, json};
use switch_testkit::{Home, home, tool};

/// The folders beside the home, with a file for each hook and for each `probe` that has run.
pub(crate) const HOOKS: &str = "hooks";
pub(crate) const PROBES: &str = "probes";

/// A file beside the home that ends every `job`.
pub(crate) const ALL_JOBS: &str = "all-jobs";

/// The events that have a hook. Those that depend on time are left out, such as Notification.
const EVENTS: [&str; 19] = [
    "CwdChanged",
    "InstructionsLoaded",
    "PermissionDenied",
    "PermissionRequest",
    "PostCompact",
    "PostModelSwitch",
    "PostToolBatch",
    "PostToolUse",
    "PostToolUseFailure",
    "PreCompact",
    "PreToolUse",
    "SessionEnd",
    "SessionStart",
    "Stop",
    "StopFailure",
    "SubagentStart",
    "SubagentStop",
    "TaskCreated",
    "UserPromptSubmit",
];

const FILES: &[(&str, &str)] = &[
    (".claude/CLAUDE.md", "Answer in few words.\n"),
    (".claude/rules/tests.md", "Run the tests before a commit.\n"),
    (".claude/commands/bake.md", "Bake $ARGUMENTS\n"),
    (".claude/skills/prune/SKILL.md", "---\ndescription: Prunes trees\n---\nCut in winter.\n"),
    (".claude/agents/picker.md", "---\nname: picker\ndescription: Picks fruit\n---\nYou pick.\n"),
    (".claude/output-styles/terse.md", "---\nname: terse\ndescription: Short\n---\nBe terse.\n"),
    ("plugin/.claude-plugin/plugin.json", r#"{"name": "orchard"}"#),
    ("plugin/skills/graft/SKILL.md", "---\ndescription: Grafts trees\n---\nGraft in spring.\n"),
    ("prompt.md", "You keep an orchard.\n"),
    ("elsewhere/almanac.md", "Frost in May.\n"),
    ("project/CLAUDE.md", "This is an orchard.\n"),
    ("project/.gitignore", ".claude/worktrees\n"),
    ("project/.claude/settings.json", r#"{"env": {"ORCHARD": "north"}}"#),
    ("project/rows.md", "first\nsecond\nthird\n"),
    ("project/trees.md", "quince\n"),
    ("project/shed/CLAUDE.md", "Tools live here.\n"),
    ("project/shed/tools.md", "saw\n"),
    (
        "project/yield.ipynb",
        r#"{"cells": [{"cell_type": "markdown", "id": "a", "metadata": {}, "source": "none"}],
            "metadata": {}, "nbformat": 4, "nbformat_minor": 5}"#,
    ),
];

/// The path of one of this test's own programs.
pub(crate) fn program(name: &str) -> String {
    format!("{}/tests/compare/programs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Whether `~/.claude` has the folder `name` from the start.
pub(crate) fn has_folder(name: &str) -> bool {
    FILES.iter().any(|(path, _)| path.starts_with(&format!(".claude/{name}/")))
}

/// With a level to `share` at, switchctl is set up and has a second account. Without, it is absent.
pub(crate) fn home(share: Option<&str>) -> Home {
    let mut home = home!().with_real_claude().unwrap();
    home.symlink(tool("node").unwrap(), home.root().join("bin/node"));
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    home.trust(".claude", "elsewhere");
    for (path, text) in FILES {
        home.write(path, text);
    }
    home.write(".claude/settings.json", settings(&home).to_string());
    let server = json!({"command": "node", "args": [program("notes.mjs")]});
    home.write("project/.mcp.json", json!({"mcpServers": {"notes": server}}).to_string());
    home.edit_state(".claude", |state| state["mcpServers"] = json!({"diary": server}));
    write_commands(&home);
    let commit = "git init -qb main && git add . && git -c user.name=Sam -c user.email=sam@example.com \
                  commit -qm Plant";
    let at = "2020-01-01T00:00:00Z";
    let git = home.command("sh").args(["-c", commit]);
    git.env("GIT_AUTHOR_DATE", at).env("GIT_COMMITTER_DATE", at).run().ok();

    if let Some(share) = share {
        home = home.set_up(&[]);
        home.add_account("personal", &["--share", share]);
        home.switchctl(["default", "work"]).ok();
        let config = json!({"auto": {"enabled": true}, "usage": {"poll": false}});
        home.write(".claude-switch/config.json", config.to_string());
    }
    home
}

fn settings(home: &Home) -> Value {
    let hook = |command: &str| json!({"hooks": [{"type": "command", "command": command}]});
    let note = format!(r#"cat > "$(mktemp {}/XXXXXXXX)""#, home.mkdir(home.root().join(HOOKS)));
    let mut hooks: Map<_, _> =
        EVENTS.iter().map(|it| (it.to_string(), json!([hook(&note)]))).collect();
    let mut add = |event: &str, group: Value| hooks[event].as_array_mut().unwrap().push(group);
    let mut at_startup =
        hook(r#"echo export STAGE=local >> "$CLAUDE_ENV_FILE"; echo It is spring."#);
    at_startup["matcher"] = json!("startup");
    add("SessionStart", at_startup);
    add("PermissionRequest", hook(&format!("node {}", program("permit.mjs"))));
    json!({
        "hooks": hooks,
        "env": {
            "SEASON": "spring",
            // Otherwise a request for a title runs beside the turns, and is counted in one or another.
            "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        },
        "enabledMcpjsonServers": ["notes"],
        "outputStyle": "terse",
        "permissions": {
            "defaultMode": "default",
            "allow": ["Bash(probe:*)", "Bash(job:*)", "Bash(cd:*)", "mcp__diary", "mcp__notes"],
            "deny": ["Bash(fell:*)"],
        },
        "statusLine": {"type": "command", "command": "echo orchard"},
        "teammateMode": "in-process",
    })
}

fn write_commands(home: &Home) {
    let (root, probes) = (home.root(), home.mkdir(home.root().join(PROBES)));
    let note = format!(r#"{{ echo "folder $(pwd -P)"; env; }} >> "{probes}/$1""#);
    home.script(root.join("bin/probe"), &note);
    // These two have no rule, or one that forbids them.
    home.script(root.join("bin/water"), &note);
    home.script(root.join("bin/fell"), &note);
    // It runs until the test writes the file of its name.
    let job = format!(
        r#"until [ -e "{root}/$1" ] || [ -e "{root}/{ALL_JOBS}" ]; do sleep 0.05; done; probe "$1""#
    );
    home.script(root.join("bin/job"), &job);
}
