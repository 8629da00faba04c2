//! The request that gives a spare its session. An SDK's `prewarm()` starts a spare in a folder of no
//! importance, before it knows the project.
//!
//! A spare cannot resume, so the next Claude is an ordinary one that is started as the claim says.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::object::Object;

/// The option that makes Claude a spare.
pub const SPARE: &str = "--await-claim";

/// The one variable of a claim that is no login.
const HOST_SESSION: &str = "CLAUDE_CODE_HOST_SESSION_ID";

/// The fields that leave nothing to set again. A title is in the transcript.
const PASSING: [&str; 3] = ["include_initialize", "subtype", "title"];

/// What a claim sets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Claim {
    cwd: Utf8PathBuf,
    additional_directories: Vec<Utf8PathBuf>,
    /// The permission mode.
    pub permission_mode: Option<String>,
    /// The variables that it adds.
    pub env: BTreeMap<String, String>,
    agents: Map<String, Value>,
    append_system_prompt: Option<Value>,
    sdk_mcp_servers: Vec<Value>,
    workspace_trust: Option<Value>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Claim {
    /// The session's folder, for a spare that was started in `parked`.
    pub fn folder(&self, parked: &Utf8Path, home: &Utf8Path) -> Utf8PathBuf {
        real_path(&self.cwd, parked, home)
    }

    /// The other folders that a session in `folder` may work in.
    pub fn added_dirs(&self, folder: &Utf8Path, home: &Utf8Path) -> Vec<Utf8PathBuf> {
        let dirs = self.additional_directories.iter().map(|dir| real_path(dir, folder, home));
        dirs.filter(|dir| dir.is_dir()).collect()
    }

    /// The name of a part that the next Claude cannot be given: a login, or what we do not know.
    pub fn unrepeatable(&self) -> Option<&str> {
        let names = self.env.keys().chain(self.others.keys());
        names.map(String::as_str).find(|name| *name != HOST_SESSION && !PASSING.contains(name))
    }

    /// The request `initialize`, with what this has added to it.
    pub fn added_to(&self, initialize: &[u8]) -> Vec<u8> {
        Object::edit(initialize, |frame| {
            let Some(mut request) = frame.get::<Map<String, Value>>("request") else { return };
            let mut agents = request.get("agents").and_then(Value::as_object).cloned();
            if !self.agents.is_empty() {
                agents.get_or_insert_default().extend(self.agents.clone());
            }
            let servers = &self.sdk_mcp_servers;
            let fields = [
                ("agents", agents.map(Value::from)),
                ("appendSystemPrompt", self.append_system_prompt.clone()),
                ("sdkMcpServers", (!servers.is_empty()).then(|| servers.clone().into())),
                ("workspaceTrust", self.workspace_trust.clone()),
            ];
            request.extend(fields.into_iter().filter_map(|(key, it)| Some((key.to_owned(), it?))));
            frame.set("request", Some(request));
        })
    }
}

fn real_path(path: &Utf8Path, base: &Utf8Path, home: &Utf8Path) -> Utf8PathBuf {
    let path = path.strip_prefix("~").map_or_else(|_| base.join(path), |rest| home.join(rest));
    switch_files::resolve(&path).unwrap_or(path)
}

#[test]
fn a_login_or_an_unknown_field_cannot_be_set_again() {
    let part = |claim| Claim::deserialize(&claim).unwrap().unrepeatable().map(str::to_owned);
    let with_env = |name: &str| serde_json::json!({"title": "t", "env": {name: "x"}});
    assert_eq!(part(with_env(HOST_SESSION)), None);
    assert_eq!(part(with_env("CLAUDE_CODE_OAUTH_TOKEN")).unwrap(), "CLAUDE_CODE_OAUTH_TOKEN");
    assert_eq!(part(serde_json::json!({"cwd": "/", "novel": 1})).unwrap(), "novel");
}
