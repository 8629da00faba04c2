//! The table. Each rule is explained where its type is declared.

use super::{Arity, Folder, Given, Request, Spec, Task, Tool};

#[rustfmt::skip]
pub(super) static TOOLS: &[(Tool, &[&str])] = &[
    (Tool::Passing, &[
        "ArtifactCheck", "AskUserQuestion", "CodeHost", "CronList", "Edit", "EndConversation",
        "FetchInboxMessage", "GetGoal", "GetTask", "GitStatusCheck", "Glob", "Grep", "LSP",
        "ListAgents", "ListConnectors", "ListMcpResourcesTool", "ListPlugins", "ListSkills",
        "MarkChapter", "McpTaskCheck", "McpTaskShowQuestion", "NoReplyNeeded", "NotebookEdit",
        "OfferChromeSetup", "OtherAgentsCheck", "Poll", "PushNotification", "Read",
        "ReadMcpResourceDirTool", "ReadMcpResourceTool", "ReadNotifications", "ReadWidgetContext",
        "ReportFindings", "SearchMcpRegistry", "SearchPlugins", "SearchSkills", "SendFile",
        "SendUserFile", "SendUserMessage", "ShowOnboardingRolePicker", "StructuredOutput",
        "SuggestConnectors", "SuggestPluginInstall", "SuggestSkills", "TaskGet", "TaskList",
        "TaskStop", "ThreadsReadMessages", "ThreadsSendMessage", "WaitForMcpServers", "WebFetch",
        "WebSearch", "WrapUp", "Write", "Yield", "memory_list", "memory_read", "propose_skills",
        "read_app_message", "wait",
    ]),
    (Tool::Lasting, &[
        "Bash", "CronCreate", "CronDelete", "EnterPlanMode", "EnterWorktree", "ExitPlanMode",
        "ExitWorktree", "Monitor", "PauseGoal", "PowerShell", "ScheduleWakeup", "SendMessage",
        "SetGoal", "SwitchModel", "TaskCreate", "TaskUpdate", "TodoWrite", "ToolSearch",
    ]),
    (Tool::Delegating, &["Agent", "Skill", "Task", "TaskOutput", "Workflow"]),
    (Tool::Staying, &[
        "Artifact", "ArtifactComments", "ArtifactData", "DesignSync", "McpEvents",
        "McpTaskResumePolling", "Projects", "PublishPlugin", "RemoteTrigger", "SavePlugin",
        "SendToProject", "SendToProjectContext", "ShareOnboardingGuide", "enable__mcp__*",
        "memory_write", "request_computer",
    ]),
    (Tool::Mcp, &["mcp__*"]),
];

pub(super) static TASKS: &[(Task, &[&str])] = &[
    (Task::Subagent, &["local_agent"]),
    (Task::Command, &["local_bash"]),
    (Task::Workflow, &["local_workflow"]),
    (Task::Teammate, &["in_process_teammate"]),
    (Task::Remote, &["mcp_task", "monitor_mcp", "monitor_ws", "remote_agent"]),
    (Task::Chore, &["auto_mode_scan", "dream", "post_turn_memory"]),
];

/// What a hook is told in place of a task's type. Any kind of monitor is `monitor` there.
pub(super) static TASK_LABELS: &[(&str, &str)] = &[
    ("MCP task", "mcp_task"),
    ("auto-mode scan", "auto_mode_scan"),
    ("cloud session", "remote_agent"),
    ("monitor", "local_bash"),
    ("shell", "local_bash"),
    ("subagent", "local_agent"),
    ("teammate", "in_process_teammate"),
    ("workflow", "local_workflow"),
];

#[rustfmt::skip]
pub(super) static REQUESTS: &[(Request, &[&str])] = &[
    (Request::Passing, &[
        "ask_remote_control", "background_tasks", "cancel_async_message", "claude_authenticate",
        "claude_oauth_callback", "claude_oauth_wait_for_completion", "decide_held_peer_message",
        "end_session", "export_conversation", "file_suggestions", "generate_session_title", "get_*",
        "interrupt", "list_*", "mcp_authenticate", "mcp_call", "mcp_clear_auth", "mcp_message",
        "mcp_oauth_callback_url", "mcp_read_resource", "mcp_reconnect", "mcp_status",
        "message_rated", "prompt_draft_activity", "read_file", "reload_output_styles",
        "reload_plugins", "reload_skills", "report_under_notice", "seed_read_state",
        "side_question", "stop_task", "submit_feedback", "submit_survey_feedback",
        "ultrareview_launch", "update_queued_message",
    ]),
    (Request::Saved, &[
        "rename_session", "rewind_conversation", "rewind_files", "set_cwd", "update_settings",
    ]),
    (Request::Replacing, &[
        "mcp_set_servers", "mcp_toggle", "select_chrome_browser", "set_chrome_browser_hints",
        "set_color", "set_has_subscribers", "set_max_thinking_tokens",
        "set_mcp_permission_mode_override", "set_model", "set_permission_mode",
        "set_prompt_suggestions_paused",
    ]),
    (Request::Adding, &[
        "apply_flag_settings", "channel_enable", "claim_session", "initialize",
        "register_repo_root",
        "set_peer_delivery", "set_spend_tags",
    ]),
    // It would show the conversation to the next login's devices.
    (Request::Ending, &["remote_control"]),
];

macro_rules! options {
    ($($given:ident $arity:ident: $($($name:literal)|+),+;)+) => {
        &[$($(Spec { names: &[$($name),+], arity: Arity::$arity, given: Given::$given },)+)+]
    };
}

/// Every option that `--help` lists or mentions, or that the SDKs or Claude itself pass.
pub static OPTIONS: &[Spec] = options! {
    Again Flag: "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--brief", "--chrome",
        "--dangerously-skip-permissions", "--disable-slash-commands",
        "--exclude-dynamic-system-prompt-sections", "--ide", "--no-chrome", "--restricted",
        "--strict-mcp-config", "--verbose";
    Again One: "--agent", "--agents", "--append-system-prompt", "--append-system-prompt-file",
        "--autocompact", "--debug-file", "--effort", "--fallback-model", "--managed-settings",
        "--max-thinking-tokens", "--model", "--permission-mode", "--plugin-dir",
        "--plugin-dir-no-mcp", "--plugin-url", "--project-config-root",
        "--remote-control-session-name-prefix", "--setting-sources", "--settings",
        "--system-prompt", "--system-prompt-file", "--system-prompt-snapshot", "--task-budget",
        "--teammate-mode", "--thinking", "--thinking-display";
    Again Optional: "--debug" | "-d", "--prompt-suggestions", "--remote-control";
    Again Many: "--add-dir", "--allowed-tools" | "--allowedTools", "--betas", "--channels",
        "--disallowed-tools" | "--disallowedTools", "--mcp-config", "--tools";

    Once Flag: "--await-claim", "--continue" | "-c", "--fork-session", "--reply-on-resume";
    Once One: "--name" | "-n", "--resume-drops-turn", "--resume-session-at", "--session-id";
    Once Optional: "--from-pr", "--resume" | "-r", "--teleport", "--worktree" | "-w";
    Once Many: "--file";

    Piped Flag: "--allow-account-switch", "--await-initialize",
        "--forward-subagent-text", "--include-hook-events", "--include-partial-messages",
        "--managed-settings-in-initialize", "--no-session-persistence", "--replay-user-messages",
        "--session-mirror";
    Piped One: "--initialize-fields", "--input-format", "--json-schema", "--max-budget-usd",
        "--max-turns", "--output-format", "--permission-prompt-tool", "--permission-prompts";

    HandOver Flag: "--background" | "--bg", "--bare", "--desktop", "--help" | "-h", "--print" | "-p",
        "--safe-mode", "--tmux", "--version" | "-v";
    HandOver One: "--environment";
    HandOver Optional: "--cloud";
};

/// The options that are given again and name a file or folder.
pub(crate) const TAKE_PATHS: [&str; 8] = [
    "--add-dir",
    "--append-system-prompt-file",
    "--debug-file",
    "--mcp-config",
    "--plugin-dir",
    "--plugin-dir-no-mcp",
    "--project-config-root",
    "--system-prompt-file",
];

pub(super) static FOLDERS: &[(Folder, &[&str])] = &[
    (Folder::InPlace, &["projects"]),
    (Folder::ById, &["file-history", "session-env", "tasks"]),
    (Folder::ByName, &["plans"]),
    (
        Folder::Scratch,
        &["debug", "rm-guard", "sessions", "shell-snapshots", "spares", "teams", "telemetry"],
    ),
];
