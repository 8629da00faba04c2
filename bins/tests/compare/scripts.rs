//! The scripts.

use serde_json::{Value, json};

use crate::hosts::Host::{self, Print, Sdk, Terminal};
use crate::lived_in::program;
use crate::script::{EARLIER, Play, Script, Step, prompt_id};

const ANY: &[Host] = &[Terminal, Print, Sdk];
const PIPES: &[Host] = &[Print, Sdk];
const PRINT: &[Host] = &[Print];
const SHELL: &[Host] = &[Terminal, Print];

/// Each script, with the hosts that it runs in.
pub(crate) fn all() -> Vec<(Script, &'static [Host])> {
    let everywhere =
        [files(), lists(), modes(), shell(), servers(), commands(), agents(), options()];
    let in_turns = [notebook(), waking(), waiting(), forked()];
    let of_the_sdk = [memory(), requests(), rewinding(), storing(), prewarmed()];
    let mut all = Vec::from_iter(everywhere.map(|it| (it, ANY)));
    all.extend(in_turns.map(|it| (it, &[Terminal, Sdk][..])));
    all.extend(of_the_sdk.map(|it| (it, &[Sdk][..])));
    all.extend([(team(), &[Terminal][..]), (printing(), PRINT), (restricted(), PRINT)]);
    all
}

fn play<const N: usize>(name: &'static str, calls: [(&'static str, Value); N]) -> Play {
    Play::new(name, calls.into())
}

fn say<const N: usize>(name: &'static str, calls: [(&'static str, Value); N]) -> Step {
    Step::Say(play(name, calls))
}

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

fn read(path: &str) -> (&'static str, Value) {
    ("Read", json!({"file_path": path}))
}

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("Write", json!({"file_path": path, "content": content}))
}

/// Files and permissions. What the first turn sets up, the second depends on.
fn files() -> Script {
    let trees = "{home}/project/trees.md";
    let rows = "{home}/project/rows.md";
    let steps = vec![
        say(
            "look",
            [
                read(trees),
                ("Read", json!({"file_path": rows, "offset": 2, "limit": 1})),
                read("{home}/project/shed/tools.md"),
                bash("water first"),
            ],
        ),
        say(
            "change",
            [
                ("Edit", json!({"file_path": trees, "old_string": "quince", "new_string": "pear"})),
                ("Edit", json!({"file_path": rows, "old_string": "second", "new_string": "2nd"})),
                bash("water second"),
                bash("fell all"),
                bash("probe last"),
            ],
        ),
    ];
    let options = vec![(PRINT, vec!["--output-format", "json"])];
    Script {
        name: "files",
        options,
        steps,
        uses: &["projects", "session-env"],
        ..Script::default()
    }
}

fn notebook() -> Script {
    let path = "{home}/project/yield.ipynb";
    let edit = ("NotebookEdit", json!({"notebook_path": path, "cell_id": "a", "new_source": "3"}));
    Script { name: "notebook", steps: vec![say("edit", [read(path), edit])], ..Script::default() }
}

/// The folder of Claude's shell.
fn shell() -> Script {
    let steps = vec![
        say("enter", [bash("cd shed"), bash("probe first")]),
        say("stay", [read("{home}/project/trees.md"), bash("probe second")]),
    ];
    Script { name: "shell", steps, ..Script::default() }
}

/// Where memory is not shared, a terminal shows a question that no hook may answer.
fn memory() -> Script {
    let steps = vec![
        say("note", [write("{memory}/soil.md", "Clay.\n")]),
        say("recall", [read("{memory}/soil.md")]),
    ];
    Script { name: "memory", steps, ..Script::default() }
}

/// An MCP server of the project's, and one of the user's.
fn servers() -> Script {
    let count = |server| (server, json!({}));
    let steps = vec![
        say(
            "count",
            [count("mcp__notes__count"), ("ListMcpResourcesTool", json!({"server": "notes"}))],
        ),
        say(
            "again",
            [
                ("ReadMcpResourceTool", json!({"server": "notes", "uri": "notes://all"})),
                count("mcp__notes__count"),
                count("mcp__diary__count"),
            ],
        ),
    ];
    Script { name: "servers", steps, ..Script::default() }
}

/// What Claude keeps lists of: tasks, schedules, and loaded tools and skills.
fn lists() -> Script {
    let steps = vec![
        say(
            "begin",
            [
                ("ToolSearch", json!({"query": "select:TaskCreate,CronCreate,WebSearch"})),
                ("TaskCreate", json!({"subject": "Prune", "description": "All of the north row"})),
                ("CronCreate", json!({"cron": "0 0 29 2 *", "prompt": "Check the frost"})),
                ("Skill", json!({"skill": "prune"})),
                ("WebSearch", json!({"query": "frost"})),
            ],
        ),
        say(
            "review",
            [
                ("TaskUpdate", json!({"taskId": "1", "status": "in_progress"})),
                ("TaskGet", json!({"taskId": "1"})),
                ("TaskList", json!({})),
                ("CronList", json!({})),
                ("CronDelete", json!({"id": "{cron}"})),
                ("ReportFindings", json!({"findings": []})),
            ],
        ),
    ];
    Script { name: "lists", steps, uses: &["tasks"], ..Script::default() }
}

/// What the user and the model switch on and off: the model, effort, folders, a plan and a worktree.
fn modes() -> Script {
    let choices = ["Pear", "Quince"].map(|it| json!({"label": it, "description": it}));
    let question =
        json!({"question": "Which?", "header": "Tree", "options": choices, "multiSelect": false});
    let steps = vec![
        Step::Command("/model sonnet", "Set model to"),
        Step::Command("/effort low", "Set effort level to low"),
        Step::Command("/rename harvest", "renamed to"),
        say(
            "think",
            [
                ("EnterPlanMode", json!({})),
                write("{plan}", "Plant pears.\n"),
                ("AskUserQuestion", json!({"questions": [question]})),
            ],
        ),
        say(
            "act",
            [
                ("ExitPlanMode", json!({})),
                ("EnterWorktree", json!({"name": "south"})),
                bash("probe inside"),
            ],
        ),
        say(
            "leave",
            [
                bash("probe still"),
                ("ExitWorktree", json!({"action": "keep"})),
                bash("probe outside"),
            ],
        ),
    ];
    let options = vec![(PRINT, vec!["--output-format", "stream-json"]), (PRINT, vec!["--verbose"])];
    Script { name: "modes", options, steps, uses: &["plans"], ..Script::default() }
}

/// Commands that run in the background.
fn commands() -> Script {
    let job = |name: &str, description: &str| {
        let command = format!("job {name}");
        ("Bash", json!({"command": command, "description": description, "run_in_background": true}))
    };
    let monitor =
        json!({"command": "job frost", "description": "<<frozen>>", "timeout_ms": 900_000});
    let steps = vec![
        say("start", [job("ripen", "<<ripe>>"), ("Monitor", monitor), job("rot", "Rot")]),
        say("stop", [("TaskStop", json!({"task_id": "{command}"}))]),
        Step::Finish("ripen", play("ripe", [])),
        Step::Finish("frost", play("frozen", [bash("probe last")])),
    ];
    Script { name: "commands", steps, uses: &["local_bash"], ..Script::default() }
}

/// A round of a self-paced loop, which is called off before it comes.
fn waking() -> Script {
    let wakeup = json!({"delaySeconds": 3600, "reason": "To look", "prompt": "Look", "noop": true});
    let steps = vec![
        say("schedule", [("ScheduleWakeup", wakeup)]),
        say("cancel", [("ScheduleWakeup", json!({"stop": true}))]),
    ];
    Script { name: "waking", steps, ..Script::default() }
}

fn agent(errand: &str, description: &str, in_background: bool) -> (&'static str, Value) {
    let input = json!({
        "prompt": format!("<<{errand}>>"), "description": description,
        "subagent_type": "picker", "run_in_background": in_background,
    });
    ("Agent", input)
}

/// A subagent that the turn waits for.
fn waiting() -> Script {
    let settings = r#"{"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}"#;
    let options = vec![(ANY, vec!["--settings", settings])];
    let steps = vec![say("delegate", [agent("taste", "Taste", false), bash("probe last")])];
    let errands = vec![play("taste", [bash("probe taste")])];
    Script { name: "waiting", options, steps, errands, ..Script::default() }
}

/// A subagent and a workflow in the background.
fn agents() -> Script {
    let workflow = "export const meta = {name: 'sort', description: '<<sorted>>', phases: []}\n\
                    await agent('<<sort>>')";
    let steps = vec![
        say("delegate", [agent("pick", "<<picked>>", true)]),
        Step::Finish("pick", play("picked", [("Workflow", json!({"script": workflow}))])),
        Step::Finish("sort", play("sorted", [bash("probe last")])),
    ];
    let errands = ["pick", "sort"].map(|it| play(it, [bash(&format!("probe {it}"))])).into();
    Script {
        name: "agents",
        steps,
        errands,
        awaited: &["sort"],
        uses: &["local_agent", "local_workflow"],
        ..Script::default()
    }
}

/// A teammate, which waits for messages.
fn team() -> Script {
    let teammate = json!({"prompt": "<<guard>>", "description": "Guard", "name": "pip"});
    let message = json!({"to": "pip", "summary": "Rest", "message": "<<rest>>"});
    let errands = vec![play("guard", [bash("probe guard")]), play("rest", [])];
    let after =
        |errand: &Play, news| Step::Finish(errand.name, Play { cue: errand.last_words(), ..news });
    let steps = vec![
        say("hire", [("Agent", teammate)]),
        after(&errands[0], play("guarded", [("ListAgents", json!({})), ("SendMessage", message)])),
        after(&errands[1], play("rested", [])),
    ];
    let teams = r#"{"env": {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}}"#;
    let options = vec![(ANY, vec!["--settings", teams])];
    Script {
        name: "team",
        awaited: &["guard", "rest"],
        options,
        steps,
        errands,
        uses: &["in_process_teammate", "teams"],
        ..Script::default()
    }
}

/// Options, all at once.
fn options() -> Script {
    let server = r#"{"mcpServers": {}}"#;
    let options = vec![
        (ANY, vec!["--add-dir", "{home}/elsewhere"]),
        (SHELL, vec!["--agent", "keeper"]),
        (SHELL, vec!["--agents", r#"{"keeper": {"description": "Keeps", "prompt": "You keep."}}"#]),
        (ANY, vec!["--allowed-tools", "Bash(water:*)"]),
        (SHELL, vec!["--append-system-prompt", "Mind the bees."]),
        (ANY, vec!["--autocompact", "500000"]),
        (ANY, vec!["--brief"]),
        (PIPES, vec!["--debug"]),
        (ANY, vec!["--disallowed-tools", "WebFetch"]),
        (ANY, vec!["--effort", "high"]),
        (ANY, vec!["--exclude-dynamic-system-prompt-sections"]),
        (ANY, vec!["--fallback-model", "haiku"]),
        (PIPES, vec!["--managed-settings", r#"{"permissions": {"deny": ["WebSearch"]}}"#]),
        (SHELL, vec!["--mcp-config", server]),
        (ANY, vec!["--model", "sonnet"]),
        (ANY, vec!["--name", "harvest"]),
        (ANY, vec!["--no-chrome"]),
        (SHELL, vec!["--permission-mode", "acceptEdits"]),
        (ANY, vec!["--plugin-dir", "../plugin"]),
        (ANY, vec!["--session-id", "0c4a4d6e-5d0e-4b59-9f0b-3f1d2a6c7e88"]),
        (ANY, vec!["--setting-sources", "user,project"]),
        (ANY, vec!["--settings", r#"{"env": {"ROW": "7"}}"#]),
        (ANY, vec!["--strict-mcp-config"]),
        (ANY, vec!["--system-prompt-snapshot", "on"]),
        (ANY, vec!["--task-budget", "90000"]),
        (ANY, vec!["--teammate-mode", "in-process"]),
        (ANY, vec!["--thinking", "adaptive"]),
        (ANY, vec!["--thinking-display", "summarized"]),
        (ANY, vec!["--tools", "Bash,Glob,Grep,Read,Skill,WebFetch,Write"]),
        (PIPES, vec!["--forward-subagent-text"]),
        (PIPES, vec!["--include-hook-events"]),
        (PIPES, vec!["--include-partial-messages"]),
        (PIPES, vec!["--max-budget-usd", "50"]),
        (PIPES, vec!["--max-turns", "40"]),
        (PRINT, vec!["--output-format", "stream-json"]),
        (SHELL, vec!["--verbose"]),
        (&[Sdk], vec!["--replay-user-messages"]),
    ];
    let steps = vec![
        say(
            "search",
            [("Glob", json!({"pattern": "trees.*"})), ("Grep", json!({"pattern": "quince"}))],
        ),
        say(
            "use",
            [
                read("{home}/elsewhere/almanac.md"),
                write("{home}/project/new.md", "Medlar.\n"),
                ("Skill", json!({"skill": "orchard:graft"})),
                bash("water all"),
            ],
        ),
    ];
    Script { name: "options", options, steps, ..Script::default() }
}

/// A copy of an earlier conversation, in a worktree of its own.
fn forked() -> Script {
    let options = vec![
        (ANY, vec!["--resume", EARLIER]),
        (ANY, vec!["--fork-session"]),
        (ANY, vec!["--worktree", "east"]),
    ];
    Script { name: "forked", has_past: true, options, steps: two_turns(), ..Script::default() }
}

/// The options that do not go with those of [`options`], or that leave no `/switch`.
fn printing() -> Script {
    let options = [
        &["--allow-account-switch"][..],
        &["--append-system-prompt-file", "../prompt.md"],
        &["--ax-screen-reader"],
        &["--continue"],
        &["--debug-file", "../debug.log"],
        &["--disable-slash-commands"],
        &["--json-schema", r#"{"type": "object"}"#],
        &["--max-thinking-tokens", "2000"],
        &["--permission-prompts", "none"],
        &["--plugin-dir-no-mcp", "../plugin"],
        &["--project-config-root", "{home}/project"],
        &["--remote-control-session-name-prefix", "orchard"],
        &["--settings", r#"{"env": {"CLAUDE_CODE_ENABLE_TASKS": "0"}}"#],
        &["--system-prompt-file", "../prompt.md"],
    ];
    let options = options.map(|words| (PRINT, words.to_vec())).into();
    let todo = json!({"content": "Prune", "status": "pending", "activeForm": "Pruning"});
    let calls = [
        ("TodoWrite", json!({"todos": [todo]})),
        bash("probe once"),
        ("StructuredOutput", json!({"trees": 3})),
    ];
    Script {
        name: "printing",
        has_past: true,
        options,
        steps: vec![say("count", calls)],
        ..Script::default()
    }
}

/// A conversation that is cut short as it is resumed, and that may run no command.
fn restricted() -> Script {
    let options = [
        &["--output-format", "stream-json"][..],
        &["--prompt-suggestions", "false"],
        &["--debug"],
        &["--restricted"],
        &["--resume", EARLIER],
        &["--resume-drops-turn", "{prompt}"],
        &["--resume-session-at", "{reply}"],
        &["--system-prompt", "You keep an orchard."],
        &["--verbose"],
    ];
    let options = options.map(|words| (PRINT, words.to_vec())).into();
    let steps = vec![say("try", [read("{home}/project/trees.md"), bash("fell all")])];
    Script {
        name: "restricted",
        uses: &["debug"],
        has_past: true,
        options,
        steps,
        ..Script::default()
    }
}

/// A turn that is taken back, with its changes to files.
fn rewinding() -> Script {
    let trees = "{home}/project/trees.md";
    let steps = vec![
        say("look", [read(trees)]),
        say("spoil", [write(trees, "weeds\n")]),
        Step::Request(json!({"subtype": "rewind_files", "user_message_id": prompt_id(1)})),
        Step::Request(
            json!({"subtype": "rewind_conversation", "target_message_uuid": prompt_id(1)}),
        ),
        say("check", [read(trees)]),
    ];
    Script { name: "rewinding", steps, uses: &["file-history"], ..Script::default() }
}

fn two_turns() -> Vec<Step> {
    vec![say("first", [bash("probe first")]), say("second", [bash("probe second")])]
}

/// A program that keeps its own copy of the conversation, and passes settings over the pipe.
fn storing() -> Script {
    let sdk = json!({
        "sessionStore": true,
        "settings": {"env": {"ROW": "7"}},
        "settingsDelivery": "initialize",
        "managedSettings": {"permissions": {"deny": ["WebSearch"]}},
        "managedSettingsDelivery": "initialize",
    });
    let uses = &[
        "--await-initialize",
        "--initialize-fields",
        "--managed-settings-in-initialize",
        "--session-mirror",
    ];
    Script { name: "storing", sdk, uses, steps: two_turns(), ..Script::default() }
}

/// A program that starts Claude before it knows the folder.
fn prewarmed() -> Script {
    let (sdk, uses) = (json!({"prewarm": true}), &["--await-claim", "claim_session", "spares"]);
    Script { name: "prewarmed", sdk, uses, steps: two_turns(), ..Script::default() }
}

/// What a program can set and ask.
fn requests() -> Script {
    let more = json!({"more": {"command": "node", "args": [program("notes.mjs")]}, "own": {"type": "sdk", "name": "own"}});
    let before = [
        json!({"subtype": "set_model", "model": "sonnet"}),
        json!({"subtype": "set_permission_mode", "mode": "acceptEdits"}),
        json!({"subtype": "set_max_thinking_tokens", "max_thinking_tokens": 0}),
        json!({"subtype": "apply_flag_settings", "settings": {"permissions": {"allow": ["Bash(water:*)"]}}}),
        json!({"subtype": "mcp_set_servers", "servers": more}),
        json!({"subtype": "mcp_toggle", "serverName": "notes", "enabled": false}),
        json!({"subtype": "set_mcp_permission_mode_override", "serverName": "more", "mode": "default"}),
        json!({"subtype": "set_peer_delivery"}),
        json!({"subtype": "rename_session", "title": "harvest"}),
        json!({"subtype": "set_has_subscribers", "has_subscribers": true}),
        json!({"subtype": "set_prompt_suggestions_paused", "paused": true}),
        json!({"subtype": "update_settings", "source": "localSettings", "settings": {"outputStyle": "default"}}),
        json!({"subtype": "set_cwd", "path": "{home}/project/shed", "trust_accepted": true, "trusted_directory": "{home}/project/shed"}),
        json!({"subtype": "set_cwd", "path": "{home}/project"}),
        json!({"subtype": "register_repo_root", "directory": "{home}/project/shed"}),
    ];
    let after = [
        json!({"subtype": "list_permission_rules"}),
        json!({"subtype": "get_plan"}),
        json!({"subtype": "mcp_status"}),
        json!({"subtype": "mcp_reconnect", "serverName": "more"}),
        json!({"subtype": "mcp_call", "tool": "mcp__more__count"}),
        json!({"subtype": "read_file", "path": "{home}/project/shed/tools.md"}),
        json!({"subtype": "seed_read_state", "path": "{home}/project/shed/tools.md", "mtime": 0}),
        json!({"subtype": "file_suggestions", "query": "no-such"}),
        json!({"subtype": "reload_output_styles"}),
        json!({"subtype": "reload_plugins"}),
        json!({"subtype": "reload_skills"}),
        json!({"subtype": "background_tasks"}),
        json!({"subtype": "cancel_async_message", "message_uuid": "none"}),
        json!({"subtype": "generate_session_title", "description": "Pears and more pears"}),
        json!({"subtype": "prompt_draft_activity"}),
        json!({"subtype": "export_conversation"}),
        json!({"subtype": "mcp_read_resource", "serverName": "more", "uri": "ui://notes"}),
        json!({"subtype": "side_question", "question": "Which tree?"}),
        json!({"subtype": "stop_task", "task_id": "none"}),
        json!({"subtype": "interrupt"}),
    ];
    let calls = [
        ("mcp__own__ping", json!({})),
        bash("water all"),
        write("{home}/project/shed/new.md", "Medlar.\n"),
    ];
    let mut steps = vec![say("first", [("mcp__own__ping", json!({}))])];
    steps.extend(before.map(Step::Request));
    steps.push(say("second", calls));
    steps.extend(after.map(Step::Request));
    steps.push(say("third", [bash("probe last")]));
    Script { name: "requests", steps, ..Script::default() }
}
