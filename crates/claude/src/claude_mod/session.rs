//! What only a running Claude knows of its conversation.

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::Draft;
use crate::settings::FOLDERS;

/// What only a running Claude knows of its conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Session {
    /// What the input box holds.
    pub draft: Draft,
    /// The ids of the subagents that are at work.
    pub agents: Vec<String>,
    /// The teammates that are not among those.
    pub teammates: Vec<Teammate>,
    /// The rules and folders in force.
    pub permissions: Permissions,
    /// The permission mode.
    pub mode: Option<String>,
    /// The conversation's scratch folder.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub scratchpad: Option<Utf8PathBuf>,
    /// The folder that its shell is in.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub cwd: Option<Utf8PathBuf>,
}

/// A teammate that is idle, or that runs in another process.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Teammate {
    /// Its agent id.
    pub id: String,
    /// What the team calls it.
    pub name: String,
    /// It is a Claude of its own, in a pane that closes with this one.
    pub has_pane: bool,
}

/// An MCP server.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Server {
    /// Its name in `/mcp`.
    pub name: String,
    state: String,
}

impl Server {
    /// Whether it waits for the user to sign in to it.
    pub fn needs_sign_in(&self) -> bool {
        self.state == "needs-auth"
    }

    /// Whether it is an editor that Claude is connected to, or is connecting to.
    pub fn is_editor(&self) -> bool {
        self.name == "ide" && matches!(self.state.as_str(), "connected" | "pending")
    }
}

/// The permission rules in force, and the folders that Claude may work in besides its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Permissions {
    rules: Vec<Rule>,
    /// The other name is that in the answer to a client's request.
    #[serde(alias = "workspaceDirectories")]
    directories: Vec<Directory>,
}

impl Permissions {
    /// Those that last only as long as this Claude, each after its list in the setting `permissions`.
    pub(crate) fn for_the_session(&self) -> impl Iterator<Item = (&str, &str)> {
        let rules = self.rules.iter().filter(|rule| rule.source == FOR_THE_SESSION);
        let directories = self.directories.iter().filter(|dir| dir.source == FOR_THE_SESSION);
        rules
            .map(|rule| (rule.behavior.as_str(), rule.rule.as_str()))
            .chain(directories.map(|dir| (FOLDERS, dir.path.as_str())))
    }

    /// Whether something is denied, or has to be asked for, in this session alone.
    pub fn has_restrictions(&self) -> bool {
        self.for_the_session().any(|(list, _)| list != "allow" && list != FOLDERS)
    }
}

/// A permission rule.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Rule {
    /// `allow`, `deny` or `ask`.
    behavior: String,
    /// Such as `Bash(ls:*)`.
    rule: String,
    source: String,
}

/// A folder that Claude may work in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Directory {
    path: String,
    source: String,
}

/// The source of what the user granted for as long as this Claude runs.
const FOR_THE_SESSION: &str = "session";

impl Session {
    /// The settings that repeat what the user granted for this session, and nothing else.
    pub fn grants(&self) -> serde_json::Value {
        let mut permissions = serde_json::Map::new();
        for (list, item) in self.permissions.for_the_session() {
            let list = permissions.entry(list).or_insert_with(|| serde_json::json!([]));
            list.as_array_mut().into_iter().for_each(|list| list.push(item.into()));
        }
        serde_json::json!({"permissions": permissions})
    }

    /// Whether something is denied, or has to be asked for, in this session alone.
    pub fn has_restrictions(&self) -> bool {
        self.permissions.has_restrictions()
    }

    /// The file behind the chip of the image `number`, which outlives Claude.
    pub fn image(&self, number: u32) -> Option<Utf8PathBuf> {
        let images = self.scratchpad.as_ref()?.with_file_name("images");
        let mut files = images.read_dir_utf8().ok()?.flatten().map(|file| file.into_path());
        files.find(|path| path.file_stem() == Some(&number.to_string()))
    }
}
