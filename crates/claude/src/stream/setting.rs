//! What a client's request sets up. A request is taken to set something up unless we know better.

use serde_json::{Map, Value};

/// Requests that leave nothing to set again: they ask, do something once, or write a file.
const PASSING: &[&str] = &[
    "ask_remote_control",
    "background_tasks",
    "cancel_async_message",
    "claude_authenticate",
    "claude_oauth_callback",
    "claude_oauth_wait_for_completion",
    "decide_held_peer_message",
    "end_session",
    "export_conversation",
    "file_suggestions",
    "generate_session_title",
    "mcp_authenticate",
    "mcp_call",
    "mcp_clear_auth",
    "mcp_message",
    "mcp_oauth_callback_url",
    "mcp_read_resource",
    "mcp_reconnect",
    "mcp_status",
    "message_rated",
    "prompt_draft_activity",
    "read_file",
    // It would show the conversation to the next login's devices, so it ends and is named.
    "remote_control",
    "rename_session",
    "report_under_notice",
    "rewind_conversation",
    "rewind_files",
    "seed_read_state",
    // The next Claude is started in that folder.
    "set_cwd",
    "side_question",
    "stop_task",
    "submit_feedback",
    "submit_survey_feedback",
    "ultrareview_launch",
    "update_queued_message",
    "update_settings",
];

/// So does a request whose name begins with one of these.
const PASSING_PREFIXES: [&str; 3] = ["get_", "list_", "reload_"];

/// Requests that undo the last one of their name, or the last one for their MCP server.
const REPLACING: &[&str] = &[
    "mcp_toggle",
    "set_chrome_browser_hints",
    "set_color",
    "set_has_subscribers",
    "set_max_thinking_tokens",
    "set_mcp_permission_mode_override",
    "set_prompt_suggestions_paused",
];

/// What a request sets up that a resumed Claude has forgotten.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// Hooks, in-process MCP servers, agents and the system prompt.
    Initial,
    /// The permission mode.
    Mode(String),
    /// The model.
    Model(String),
    /// Settings, each of which replaces the client's last of that key.
    Flags(Map<String, Value>),
    /// The MCP servers of these names, in place of the client's last.
    Servers(Vec<String>),
    /// Anything else, which the same request sets again.
    Other {
        /// The request's name.
        name: String,
        /// The MCP server that it is about.
        server: Option<String>,
        /// It undoes the last such request.
        replaces: bool,
    },
    /// Something that a resumed Claude cannot be asked for, by the request's name.
    Unrepeatable(String),
}

impl Setting {
    /// What `request` sets up, if anything.
    pub(super) fn of(request: &Value) -> Option<Self> {
        let text = |key: &str| request[key].as_str().map(str::to_owned);
        let object = |key: &str| request[key].as_object().cloned().unwrap_or_default();
        let name = request["subtype"].as_str()?;
        if PASSING.contains(&name) || PASSING_PREFIXES.iter().any(|it| name.starts_with(it)) {
            return None;
        }
        Some(match name {
            "initialize" => Self::Initial,
            "set_permission_mode" => Self::Mode(text("mode")?),
            "set_model" => Self::model(&request["model"]),
            "apply_flag_settings" => Self::Flags(object("settings")),
            "mcp_set_servers" => Self::Servers(object("servers").keys().cloned().collect()),
            // It gives a Claude that was started ahead of time its folder and options.
            "claim_session" => Self::Unrepeatable(name.to_owned()),
            _ => Self::Other {
                name: name.to_owned(),
                server: text("serverName"),
                replaces: REPLACING.contains(&name),
            },
        })
    }

    /// The choice of `model`, where none is a choice too.
    pub fn model(model: &Value) -> Self {
        Self::Model(model.as_str().unwrap_or("default").to_owned())
    }
}
