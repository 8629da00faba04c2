//! The scripts reach every row of the table of what Claude holds, or a reason says why not.

use std::collections::BTreeSet;

use switch_claude::holds::{self, Folder, Part, Row, Spec, Task};

use crate::hosts::Host;
use crate::record::{Aspect, Record};
use crate::script::{Script, Step};
use crate::scripts;

/// Tools that Claude offers only to a real login, a connected app or another system. Each script's
/// run checks that it was not offered them.
#[rustfmt::skip]
const NOT_OFFERED: &[&str] = &[
    "Artifact", "ArtifactCheck", "ArtifactComments", "ArtifactData", "CodeHost", "DesignSync",
    "EndConversation", "FetchInboxMessage", "GetGoal", "GetTask", "GitStatusCheck", "LSP",
    "ListConnectors", "ListPlugins", "ListSkills", "MarkChapter", "McpEvents",
    "McpTaskResumePolling", "McpTaskShowQuestion", "NoReplyNeeded", "OfferChromeSetup",
    "OtherAgentsCheck", "PauseGoal", "Poll", "PowerShell", "Projects", "PublishPlugin",
    "PushNotification", "ReadNotifications", "ReadWidgetContext", "SavePlugin", "SearchMcpRegistry",
    "SearchPlugins", "SearchSkills", "SendFile", "SendToProject", "SendToProjectContext",
    "SendUserFile", "SendUserMessage", "SetGoal", "ShareOnboardingGuide", "ShowOnboardingRolePicker",
    "SuggestConnectors", "SuggestPluginInstall", "SuggestSkills", "SwitchModel", "Task",
    "TaskOutput", "ThreadsReadMessages", "ThreadsSendMessage", "WrapUp", "Yield", "enable__mcp__*",
    "memory_list", "memory_read", "memory_write", "propose_skills", "read_app_message",
    "request_computer", "wait",
];

/// The other rows that no script reaches, after the reason.
#[rustfmt::skip]
const UNREACHED: &[(&str, &[&str])] = &[
    ("it needs a service of Anthropic's that the mock does not have", &[
        "RemoteTrigger", "WebFetch", "remote_agent", "auto_mode_scan", "dream", "post_turn_memory",
        "ask_remote_control", "channel_enable", "decide_held_peer_message", "message_rated",
        "remote_control", "report_under_notice", "set_spend_tags", "submit_feedback",
        "submit_survey_feedback", "ultrareview_launch", "--channels", "--file", "--from-pr",
        "--plugin-url", "--remote-control", "--teleport", "telemetry",
    ]),
    ("it needs an MCP server with tasks, events, folders, sockets or a sign-in", &[
        "McpTaskCheck", "ReadMcpResourceDirTool", "mcp_task", "monitor_mcp", "monitor_ws",
        "mcp_authenticate", "mcp_clear_auth", "mcp_oauth_callback_url",
    ]),
    ("it is offered only while a server is connecting, which depends on time", &["WaitForMcpServers"]),
    ("it needs a browser or an editor", &[
        "select_chrome_browser", "set_chrome_browser_hints", "--chrome", "--ide",
    ]),
    ("it signs the account in anew", &[
        "claude_authenticate", "claude_oauth_callback", "claude_oauth_wait_for_completion",
    ]),
    ("it needs an API key, with which a conversation never moves by itself", &["--betas"]),
    ("Claude gives it only to a background session, which has tests of its own", &["--reply-on-resume"]),
    ("Claude refuses it over pipes", &["set_color", "update_queued_message"]),
    ("Claude refuses it to root, as whom CI runs", &[
        "--allow-dangerously-skip-permissions", "--dangerously-skip-permissions",
    ]),
    ("it ends the run, or with it no launcher follows the conversation", &[
        "end_session", "--background", "--bare", "--cloud", "--desktop", "--environment", "--help",
        "--no-session-persistence", "--safe-mode", "--tmux", "--version",
    ]),
];

/// What the hosts themselves use: `-p`, the SDK, and the file that says whether Claude is idle.
const OF_THE_HOSTS: &[&str] = &[
    "--input-format",
    "--permission-prompt-tool",
    "--print",
    "initialize",
    "mcp_message",
    "rm-guard",
    "sessions",
    "shell-snapshots",
];

/// What Claude says of the calls that a script makes to see them refused.
const FORBIDDEN: [&str; 2] = ["fell all has been denied", "Bash is disabled"];

/// What Claude makes in a config dir that does not belong to a conversation.
const OF_THE_ACCOUNT: &[&str] = &["backups", "cache", "plugins"];

/// The names of what `script` calls, requests, passes or otherwise uses.
fn names_in(script: &Script) -> BTreeSet<String> {
    let plays = script.steps.iter().filter_map(Step::play).chain(&script.errands);
    let tools = plays.flat_map(|play| &play.calls).map(|(tool, _)| *tool);
    let requests = script.steps.iter().filter_map(|step| match step {
        Step::Request(request) => request["subtype"].as_str(),
        _ => None,
    });
    let options = script.options.iter().map(|(_, words)| Spec::named(words[0]).unwrap().names[0]);
    tools
        .chain(requests)
        .chain(options)
        .chain(script.uses.iter().copied())
        .map(str::to_owned)
        .collect()
}

fn is_for(row: &str, name: &str) -> bool {
    row == name || row.strip_suffix('*').is_some_and(|start| name.starts_with(start))
}

#[test]
fn the_scripts_reach_every_row_or_say_why_not() {
    let mut reached: BTreeSet<_> =
        scripts::all().iter().flat_map(|(script, _)| names_in(script)).collect();
    reached.extend(OF_THE_HOSTS.iter().map(|name| name.to_string()));
    let excused: Vec<_> = UNREACHED.iter().flat_map(|(_, rows)| *rows).chain(NOT_OFFERED).collect();
    let rows = holds::rows();
    let is_wrong =
        |row: &&Row| reached.iter().any(|it| is_for(row.name, it)) == excused.contains(&&row.name);
    let wrong: Vec<_> = rows.iter().filter(is_wrong).map(|row| row.name).collect();
    assert!(wrong.is_empty(), "these need either a script or a reason: {wrong:?}");
    for name in excused {
        assert!(rows.iter().any(|row| row.name == *name), "{name} is not in the table");
    }
}

/// The `direct` run of `script` did what the script says, and used no folder that the table lacks.
pub(crate) fn assert_reached(script: &Script, host: Host, direct: &Record) {
    let is_new = |name: &&String| {
        Folder::of(name) == Folder::Unknown && !OF_THE_ACCOUNT.contains(&name.as_str())
    };
    let new: Vec<_> = direct.folders.iter().filter(is_new).collect();
    assert!(new.is_empty(), "add these folders to crates/claude/src/holds/table.rs: {new:?}");

    let offered = direct.of(Aspect::Tools).filter_map(|line| line.split(' ').next());
    let deferred =
        direct.of(Aspect::Reminders).filter_map(|it| it.strip_prefix("system: deferred tool "));
    for name in offered.chain(deferred).filter_map(|name| name.split(':').next()) {
        assert!(!NOT_OFFERED.iter().any(|row| is_for(row, name)), "a script can call {name}");
    }
    // With `-p` there is no plan mode and no question.
    if host == Host::Print && script.name == "modes" {
        return;
    }
    let has_failed =
        |line: &&str| line.starts_with("error of") && !FORBIDDEN.iter().any(|it| line.contains(it));
    assert_eq!(direct.of(Aspect::Messages).find(has_failed), None);
    let is_refusal = |line: &&str| line.starts_with("answer/") && line.contains(".error: ");
    assert_eq!(direct.of(Aspect::Received).filter(is_refusal).collect::<Vec<_>>(), [""; 0]);

    let tasks = direct.hooks.iter().filter_map(|it| it["background_tasks"].as_array()).flatten();
    let tasks: Vec<_> = tasks.map(|task| Task::of(task["type"].as_str().unwrap())).collect();
    for row in holds::rows().iter().filter(|row| script.uses.contains(&row.name)) {
        match row.part {
            Part::Task => assert!(tasks.contains(&Task::of(row.name)), "{row:?}"),
            Part::Folder => assert!(direct.folders.iter().any(|it| it == row.name), "{row:?}"),
            Part::Tool | Part::Request | Part::Option => {}
        }
    }
}
