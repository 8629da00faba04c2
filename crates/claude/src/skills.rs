//! What the commands and skills of a conversation restrict, all of which a resumed Claude forgets.
//!
//! `disallowed-tools` and `model` hold for one turn, and the transcript records them. `hooks` hold
//! until Claude exits, and only the command's or skill's own file tells of them.

use std::collections::BTreeSet;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::args::Args;
use crate::lenient::{or_default, without_bom};
use crate::settings::Settings;
use crate::transcript;

/// What the commands and skills of a conversation's last turn have set for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// Their `disallowed-tools`, as deny rules.
    pub denied: BTreeSet<String>,
    /// The last `model` among them.
    pub model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    is_sidechain: bool,
    is_api_error_message: bool,
    /// Only the prompt that opens a turn has one.
    turn_position: Option<IgnoredAny>,
    #[serde(deserialize_with = "or_default")]
    timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "or_default")]
    attachment: Permissions,
    #[serde(deserialize_with = "or_default")]
    tool_use_result: SkillCall,
    #[serde(deserialize_with = "or_default")]
    message: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permissions {
    #[serde(rename = "type")]
    kind: String,
    disallowed_tools: Vec<String>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SkillCall {
    command_name: Option<String>,
}

const PERMISSIONS: &str = "command_permissions";
const USER_ROW: &str = r#""type":"user""#;

impl Turn {
    /// That of the transcript at `path`. What unfinished turns just before it forbid is included, since
    /// the model answers those too.
    pub fn last_in(path: &Utf8Path) -> io::Result<Self> {
        let mut turn = Self::default();
        let mut is_last_turn = true;
        let mut is_before_prompt = false;
        let needles = [USER_ROW, r#""type":"assistant""#, PERMISSIONS];
        transcript::last_row(path, &needles, u64::MAX, |row: Row| {
            if row.is_sidechain {
                return None;
            }
            if is_before_prompt {
                is_before_prompt = false;
                is_last_turn = false;
                // A turn that was ended for a move has no reply at its end.
                let is_unanswered = row.kind != "assistant" && !row.texts().any(is_interruption);
                if !row.is_api_error_message && !is_unanswered {
                    return Some(());
                }
            }
            is_before_prompt = row.turn_position.is_some();
            if row.attachment.kind == PERMISSIONS {
                turn.denied.extend(row.attachment.disallowed_tools);
                if is_last_turn && turn.model.is_none() {
                    turn.model = row.attachment.model;
                }
            }
            None
        })?;
        Ok(turn)
    }

    /// What it has set in words, if anything.
    pub fn describe(&self) -> Option<String> {
        let denied = self.denied.iter().map(|rule| format!("the ban on {rule}"));
        let model = self.model.iter().map(|model| format!("its model {model}"));
        let all: Vec<_> = denied.chain(model).collect();
        (!all.is_empty()).then(|| all.join(" and "))
    }
}

/// Where one Claude finds its commands.
#[derive(Clone, Copy, Debug)]
pub struct Places<'a> {
    /// Its config dir.
    pub dir: &'a Utf8Path,
    /// Its folder.
    pub cwd: &'a Utf8Path,
    /// Its arguments.
    pub args: &'a Args,
}

/// The names of the commands and skills that have set hooks in the Claude that was started at
/// `since`, going by its transcript at `path`. One whose file is not found counts as having some.
pub fn with_hooks(
    path: &Utf8Path,
    since: Timestamp,
    places: Places<'_>,
) -> io::Result<Vec<String>> {
    let mut names = BTreeSet::new();
    let mut folders = BTreeSet::new();
    transcript::last_row(path, &[USER_ROW], u64::MAX, |row: Row| {
        if row.is_sidechain || row.kind != "user" {
            return None;
        }
        if row.timestamp.is_some_and(|at| at < since) {
            return Some(());
        }
        names.extend(row.texts().filter_map(typed_command).map(str::to_owned));
        folders.extend(row.texts().filter_map(skill_folder).map(Utf8Path::to_owned));
        names.extend(row.tool_use_result.command_name);
        None
    })?;

    let mut found = BTreeSet::new();
    for folder in &folders {
        let name = folder.file_name().unwrap_or_default();
        names.retain(|it| it.rsplit(':').next() != Some(name));
        // Claude's own skills have a folder for their other files only.
        let is_built_in = folder.iter().any(|part| part == "bundled-skills");
        if !is_built_in && has_hooks(&folder.join("SKILL.md"))?.unwrap_or(true) {
            found.insert(name.to_owned());
        }
    }
    for name in names {
        let mut verdict = None;
        for file in places.command_files(&name) {
            verdict = verdict.max(has_hooks(&file)?);
        }
        // Claude's own commands have no file, and no `plugin:` before their names.
        if verdict.unwrap_or(name.contains(':')) {
            found.insert(name);
        }
    }
    Ok(found.into_iter().collect())
}

impl Row {
    fn texts(&self) -> impl Iterator<Item = &str> {
        let content = &self.message["content"];
        let blocks = content.as_array().into_iter().flatten();
        content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
    }
}

fn is_interruption(text: &str) -> bool {
    text.starts_with("[Request interrupted by user")
}

fn typed_command(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("<command-message>")?.split_once("<command-name>/")?;
    Some(rest.split_once('<')?.0)
}

fn skill_folder(text: &str) -> Option<&Utf8Path> {
    text.strip_prefix("Base directory for this skill: ")?.lines().next().map(Utf8Path::new)
}

/// Whether the front matter of the file at `path` has the key `hooks`, if there is such a file.
fn has_hooks(path: &Utf8Path) -> io::Result<Option<bool>> {
    let Some(bytes) = switch_files::read_optional(path)? else { return Ok(None) };
    let text = String::from_utf8_lossy(without_bom(&bytes));
    let mut lines = text.trim_start().lines().map(str::trim);
    if lines.next() != Some("---") {
        return Ok(Some(false));
    }
    let mut keys = lines.take_while(|line| *line != "---").filter_map(|line| line.split_once(':'));
    Ok(Some(keys.any(|(key, _)| key.trim_matches([' ', '\t', '"', '\'', '{']) == "hooks")))
}

impl Places<'_> {
    /// The files that the command `name` may have come from.
    fn command_files(&self, name: &str) -> Vec<Utf8PathBuf> {
        let file = |root: &Utf8Path, name: &str| {
            root.join("commands").join(format!("{}.md", name.replace(':', "/")))
        };
        let given =
            |option| self.args.values(option).filter_map(|it| Some(self.cwd.join(it.to_str()?)));
        let projects = self.cwd.ancestors().map(Utf8Path::to_owned).chain(given("--add-dir"));
        let mut files = vec![file(self.dir, name)];
        files.extend(projects.map(|project| file(&project.join(".claude"), name)));
        if let Some((plugin, name)) = name.split_once(':') {
            let roots = given("--plugin-dir").chain(self.installed(plugin));
            files.extend(roots.map(|root| file(&root, name)));
        }
        files
    }

    /// The folders of the installed plugins called `plugin`, from any marketplace.
    fn installed(&self, plugin: &str) -> Vec<Utf8PathBuf> {
        let list = Settings::read(&self.dir.join("plugins/installed_plugins.json"));
        let list = list.unwrap_or_default();
        let all = list.get("plugins").and_then(Value::as_object).into_iter().flatten();
        all.filter(|(id, _)| id.split('@').next() == Some(plugin))
            .flat_map(|(_, installs)| installs.as_array().into_iter().flatten())
            .filter_map(|install| install["installPath"].as_str().map(Into::into))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    struct Folder(tempfile::TempDir);

    impl Folder {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn path(&self) -> &Utf8Path {
            self.0.path().try_into().unwrap()
        }

        fn write(&self, name: &str, text: &str) -> Utf8PathBuf {
            let path = self.path().join(name);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(&path, text).unwrap();
            path
        }

        fn transcript(&self, rows: &[Value]) -> Utf8PathBuf {
            self.write("t.jsonl", &String::from_iter(rows.iter().map(|row| format!("{row}\n"))))
        }
    }

    #[test]
    fn a_turns_restrictions_end_with_it_unless_it_failed() {
        let prompt = || json!({"type": "user", "turnPosition": {}});
        let reply = |failed| json!({"type": "assistant", "isApiErrorMessage": failed});
        let sets = |tool: &str, model: Option<&str>| {
            let set = json!({"type": PERMISSIONS, "disallowedTools": [tool], "model": model});
            json!({"type": "attachment", "attachment": set})
        };
        let folder = Folder::new();
        let last = |rows: &[Value]| Turn::last_in(&folder.transcript(rows)).unwrap();
        let turn = |denied: &[&str], model: Option<&str>| Turn {
            denied: denied.iter().map(|&it| it.to_owned()).collect(),
            model: model.map(Into::into),
        };
        let mut rows = vec![prompt(), sets("Edit", Some("a")), reply(false), prompt()];
        assert_eq!(last(&rows), Turn::default());
        rows.extend([sets("Bash", Some("b")), reply(false), sets("Read", None), reply(true)]);
        assert_eq!(last(&rows), turn(&["Bash", "Read"], Some("b")));
        rows.extend([prompt(), reply(true)]);
        assert_eq!(last(&rows), turn(&["Bash", "Read"], None));
    }

    #[test]
    fn hooks_are_found_wherever_a_command_or_skill_of_this_claude_has_its_file() {
        const HOOKS: &str = "\u{feff}---\r\nname: a\r\nhooks:\r\n  Stop: []\r\n---\r\ntext";
        const NONE: &str = "---\ndescription: no hooks: at all\n---\nhooks: in the text";
        let folder = Folder::new();
        let root = folder.path();
        for file in ["dir/commands/earlier.md", "dir/commands/a/b.md", ".claude/commands/up.md"] {
            folder.write(file, HOOKS);
        }
        for (name, text) in [("guard", HOOKS), ("plain", NONE)] {
            folder.write(&format!("skills/{name}-skill/SKILL.md"), text);
            folder.write(&format!("plugin/commands/{name}.md"), text);
        }
        let plugins = json!({"plugins": {"p@m": [{"installPath": root.join("plugin")}]}});
        folder.write("dir/plugins/installed_plugins.json", &plugins.to_string());

        let says = |text: String| json!({"type": "user", "message": {"content": text}});
        let typed = |name| {
            says(format!(
                "<command-message>x</command-message>\n<command-name>/{name}</command-name>"
            ))
        };
        let skill = |name| says(format!("Base directory for this skill: {root}/{name}\n\ntext"));
        let mut rows = vec![typed("earlier")];
        rows[0]["timestamp"] = json!("1960-01-01T00:00:00Z");
        rows.extend(["a:b", "init", "p:guard", "p:plain", "p:plain-skill", "p:lost"].map(typed));
        rows.extend(["skills/guard-skill", "skills/plain-skill", "bundled-skills/x"].map(skill));
        rows.push(json!({"type": "user", "toolUseResult": {"commandName": "up"}}));
        let (dir, cwd) = (&root.join("dir"), &root.join("project"));
        let places = Places { dir, cwd, args: &Args::default() };
        let found = with_hooks(&folder.transcript(&rows), Timestamp::UNIX_EPOCH, places).unwrap();
        assert_eq!(found, ["a:b", "guard-skill", "p:guard", "p:lost", "up"]);
    }
}
