//! What a conversation has used that the table says to name, or that it lacks.

use std::collections::BTreeSet;
use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use switch_types::Env;
use switch_types::text::printable;

use super::{Folder, Tool};
use crate::lenient::or_default;
use crate::transcript;

/// What does not follow a conversation to its next Claude, or may not.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LeftBehind {
    /// The tools whose work stays with the login or the process.
    pub tools: BTreeSet<String>,
    /// The MCP servers that it has used.
    pub servers: BTreeSet<String>,
    /// The tools, options and folders that the table lacks.
    pub unknown: BTreeSet<String>,
    /// It has exchanged messages with other sessions, or looked for them.
    pub has_peers: bool,
    /// It has read a notebook, which a resumed Claude does not know.
    pub has_read_notebook: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    #[serde(deserialize_with = "or_default")]
    timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "or_default")]
    message: Message,
    #[serde(deserialize_with = "or_default")]
    origin: Origin,
}

#[derive(Default, Deserialize)]
struct Origin {
    kind: String,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(deserialize_with = "or_default")]
    input: Input,
}

#[derive(Default, Deserialize)]
struct Input {
    file_path: String,
}

impl LeftBehind {
    /// Adds the tools that the transcript at `path` has called from the time `since` on.
    pub fn add_tools(&mut self, path: &Utf8Path, since: Timestamp) -> io::Result<()> {
        let needles = [r#""type":"tool_use""#, r#""kind":"peer""#];
        transcript::last_row(path, &needles, u64::MAX, |row: Row| {
            if row.timestamp.is_some_and(|at| at < since) {
                return Some(());
            }
            self.has_peers |= row.origin.kind == "peer";
            for call in row.message.content.into_iter().filter(|it| it.kind == "tool_use") {
                self.has_read_notebook |= call.input.file_path.ends_with(".ipynb");
                self.add_tool(call.name);
            }
            None
        })?;
        Ok(())
    }

    fn add_tool(&mut self, name: String) {
        self.has_peers |= matches!(name.as_str(), "ListAgents" | "SendMessage");
        match Tool::of(&name) {
            Tool::Passing | Tool::Lasting | Tool::Delegating => {}
            Tool::Staying => drop(self.tools.insert(name)),
            Tool::Mcp => self.servers.extend(name.split("__").nth(1).map(str::to_owned)),
            Tool::Unknown => drop(self.unknown.insert(format!("the tool {name}"))),
        }
    }

    /// Adds the options that the table lacks. They are given again, which may not be right.
    pub fn add_options(&mut self, unknown: impl Iterator<Item = String>) {
        self.unknown.extend(unknown.map(|name| format!("the option {name}")));
    }

    /// Adds a task list that `env` names. Other sessions may write to it, so it is not copied.
    pub fn add_task_list(&mut self, env: &Env, from: &Utf8Path, to: &Utf8Path) {
        let Some(name) = env.text("CLAUDE_CODE_TASK_LIST_ID") else { return };
        if !same_file::is_same_file(from.join("tasks"), to.join("tasks")).unwrap_or(false) {
            self.tools.insert(format!("the task list {}", printable(name)));
        }
    }

    /// Adds what the config dir `from` has for the conversation `id`, in folders that the table lacks
    /// and that `to` does not share.
    pub fn add_folders(&mut self, from: &Utf8Path, to: &Utf8Path, id: &str) {
        let entries = |dir: &Utf8Path| dir.read_dir_utf8().into_iter().flatten().flatten();
        for folder in entries(from).filter(|it| Folder::of(it.file_name()) == Folder::Unknown) {
            // Comparing opens both, and among the files is the login.
            if !folder.path().is_dir() {
                continue;
            }
            let is_shared = same_file::is_same_file(folder.path(), to.join(folder.file_name()));
            if is_shared.unwrap_or(false) {
                continue;
            }
            let own = entries(folder.path()).filter(|it| it.file_name().contains(id));
            self.unknown.extend(own.map(|it| it.into_path().into_string()));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::args::Args;

    fn names(set: &BTreeSet<String>) -> Vec<&str> {
        set.iter().map(String::as_str).collect()
    }

    #[test]
    fn only_this_claudes_calls_that_leave_something_are_named() {
        let dir = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(dir.path()).unwrap().join("t.jsonl");
        let call = |at: &str, name: &str| {
            let content =
                json!([{"type": "text", "text": "so"}, {"type": "tool_use", "name": name}]);
            format!("{}\n", json!({"timestamp": at, "message": {"content": content}}))
        };
        let mut text = call("2020-01-01T00:00:00Z", "Artifact");
        for name in ["Read", "Bash", "Agent", "RemoteTrigger", "mcp__notes__add", "Novel"] {
            text += &call("2022-01-01T00:00:00Z", name);
        }
        fs_err::write(&path, text).unwrap();
        let mut left = LeftBehind::default();
        left.add_tools(&path, "2021-01-01T00:00:00Z".parse().unwrap()).unwrap();
        left.add_options(
            Args::parse(["--verbose", "--novel=secret"].map(Into::into)).unknown_names(),
        );
        assert_eq!(names(&left.tools), ["RemoteTrigger"]);
        assert_eq!(names(&left.servers), ["notes"]);
        assert_eq!(names(&left.unknown), ["the option --novel", "the tool Novel"]);
    }

    #[test]
    fn a_folder_that_the_table_lacks_is_named_if_it_has_this_conversation() {
        let dir = tempfile::tempdir().unwrap();
        let from = Utf8Path::from_path(dir.path()).unwrap();
        for path in ["novel/ID", "novel/other", "tasks/ID", "unrelated/other"] {
            fs_err::create_dir_all(from.join(path)).unwrap();
        }
        let mut left = LeftBehind::default();
        left.add_folders(from, from, "ID");
        assert_eq!(left, LeftBehind::default());
        left.add_folders(from, "elsewhere".into(), "ID");
        assert_eq!(names(&left.unknown), [from.join("novel").join("ID").as_str()]);
    }
}
