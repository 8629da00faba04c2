//! What a client's request sets up. A request is taken to set something up unless we know better.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Claim;
use crate::holds::Request;

/// What a request sets up that a resumed Claude has forgotten.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// Hooks, in-process MCP servers, agents and the system prompt.
    Initial,
    /// The folder and options of a spare.
    Claim(Box<Claim>),
    /// The permission mode.
    Mode(String),
    /// The model.
    Model(String),
    /// Settings, each of which replaces the client's last of that key.
    Flags(Map<String, Value>),
    /// The MCP servers of these names, in place of the client's last.
    Servers(Vec<String>),
    /// A repository inside Claude's folder.
    Root,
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
        let replaces = match Request::of(name) {
            Request::Passing | Request::Saved | Request::Ending => return None,
            Request::Replacing => true,
            Request::Adding | Request::Unknown => false,
        };
        Some(match name {
            "initialize" => Self::Initial,
            "claim_session" => match Claim::deserialize(request) {
                Ok(claim) => Self::Claim(claim.into()),
                Err(_) => Self::Unrepeatable(name.to_owned()),
            },
            "set_permission_mode" => Self::Mode(text("mode")?),
            "register_repo_root" => Self::Root,
            "set_model" => Self::model(&request["model"]),
            "apply_flag_settings" => Self::Flags(object("settings")),
            "mcp_set_servers" => Self::Servers(object("servers").keys().cloned().collect()),
            _ => Self::Other { name: name.to_owned(), server: text("serverName"), replaces },
        })
    }

    /// The choice of `model`, where none is a choice too.
    pub fn model(model: &Value) -> Self {
        Self::Model(model.as_str().unwrap_or("default").to_owned())
    }
}
