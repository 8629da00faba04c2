//! `.claude.json`, which a running Claude rewrites at any time and which holds MCP secrets.
//!
//! It can be tens of megabytes, so it is never built into a tree: the objects on the way to a key
//! are skimmed, and new text is spliced in.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use serde_json::value::RawValue;
use switch_types::ConfigDir;

use crate::Error;

/// The keys of a project that record an answer of the user's, or the user's own MCP servers.
pub const PROJECT_ANSWERS: &[&str] = &[
    "hasTrustDialogAccepted",
    "hasClaudeMdExternalIncludesApproved",
    "hasClaudeMdExternalIncludesWarningShown",
    "enabledMcpjsonServers",
    "disabledMcpjsonServers",
    "allowedTools",
    "mcpServers",
];

/// Over ten times the largest file that we test.
const SIZE_LIMIT: u64 = 256 << 20;

/// One config dir's `.claude.json`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateFile(Utf8PathBuf);

impl StateFile {
    /// It is beside `~/.claude` when `CLAUDE_CONFIG_DIR` is unset, and otherwise inside the dir.
    pub fn of(dir: &ConfigDir, home: &Utf8Path) -> Self {
        Self(dir.spelling().map_or(home, Utf8Path::new).join(".claude.json"))
    }

    /// Its path.
    pub fn path(&self) -> &Utf8Path {
        &self.0
    }

    /// The value under `keys`, such as `["projects", "/src"]`.
    pub fn get(&self, keys: &[&str]) -> Result<Option<Value>, Error> {
        let text = self.read()?;
        let mut value = text.as_str();
        for key in keys {
            match members(value).map_err(|why| self.invalid(&why))?.get(*key) {
                Some(member) => value = member.get(),
                None => return Ok(None),
            }
        }
        serde_json::from_str(value).map(Some).map_err(|why| self.invalid(&why))
    }

    /// When Claude last had an answer from the usage service. It repeats that answer to `get_usage`
    /// for a minute, and for an hour while the service fails, with no sign that it is old.
    pub fn usage_fetched_at(&self) -> Option<jiff::Timestamp> {
        #[derive(serde::Deserialize)]
        struct File {
            #[serde(rename = "cachedUsageUtilization")]
            cached: Value,
        }
        // Streamed, because a launcher would not give the memory for the whole file back.
        let file = io::BufReader::new(fs_err::File::open(&self.0).ok()?);
        let File { cached } = serde_json::from_reader(file).ok()?;
        jiff::Timestamp::from_millisecond(cached["fetchedAtMs"].as_i64()?).ok()
    }

    /// Adds what `additions` has and the file lacks, object by object, under Claude's own lock.
    /// A value that is there stays, unless it is one of Claude's blanks: `false`, `null` or `[]`.
    /// Says whether the file changed.
    pub fn add(&self, additions: &Value) -> Result<bool, Error> {
        let _lock = DirLock::acquire(format!("{}.lock", self.0).into())?;
        let Some(text) = self.with(additions)? else { return Ok(false) };
        switch_files::write(&self.0, text.as_bytes())?;
        Ok(true)
    }

    /// Whether [`StateFile::add`] would change the file.
    pub fn lacks(&self, additions: &Value) -> Result<bool, Error> {
        Ok(self.with(additions)?.is_some())
    }

    /// The top-level `flag`, and the user's answers about each of `projects`, from one reading.
    pub fn answers(&self, flag: &str, projects: &[String]) -> Result<(bool, Vec<Value>), Error> {
        let text = self.read()?;
        let read = || {
            let top = members(&text)?;
            let all = members(top.get("projects").map_or("{}", |it| it.get()))?;
            let about = |key: &String| {
                let project = all.get(key.as_str()).map_or("null", |it| it.get());
                serde_json::from_str(project).map(only_answers)
            };
            let answers = projects.iter().map(about).collect::<Result<_, _>>()?;
            Ok((top.get(flag).is_some_and(|it| it.get() == "true"), answers))
        };
        read().map_err(|why| self.invalid(&why))
    }

    fn with(&self, additions: &Value) -> Result<Option<String>, Error> {
        let mut text = self.read()?;
        let mut splices = Vec::new();
        plan_splices(&text, &text, additions, &mut splices).map_err(|why| self.invalid(&why))?;
        splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        for (range, new) in &splices {
            text.replace_range(range.clone(), new);
        }
        Ok((!splices.is_empty()).then_some(text))
    }

    fn read(&self) -> Result<String, Error> {
        let bytes = switch_files::read_at_most(&self.0, SIZE_LIMIT)?.unwrap_or_default();
        match String::from_utf8(bytes) {
            Ok(text) if text.trim().is_empty() => Ok("{}".to_owned()),
            Ok(text) => Ok(text),
            Err(_) => Err(Error::Invalid { path: self.0.clone(), cause: "it is not UTF-8".into() }),
        }
    }

    fn invalid(&self, why: &serde_json::Error) -> Error {
        // serde's own message may quote a value, and values here are secret.
        let cause =
            format!("line {}, column {} is not what Claude writes", why.line(), why.column());
        Error::Invalid { path: self.0.clone(), cause }
    }
}

fn only_answers(mut project: Value) -> Value {
    if let Some(members) = project.as_object_mut() {
        members.retain(|name, _| PROJECT_ANSWERS.contains(&name.as_str()));
    }
    project
}

fn members(object: &str) -> serde_json::Result<HashMap<Cow<'_, str>, &RawValue>> {
    serde_json::from_str(object.trim_start_matches('\u{feff}'))
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(says_nothing),
        _ => false,
    }
}

/// Lists the edits to `file` that merge `additions` into `object`, which is a part of it.
fn plan_splices(
    file: &str,
    object: &str,
    additions: &Value,
    splices: &mut Vec<(Range<usize>, String)>,
) -> serde_json::Result<()> {
    let offset = |part: &str| part.as_ptr().addr() - file.as_ptr().addr();
    let present = members(object)?;
    let mut new = Vec::new();
    for (key, value) in
        additions.as_object().into_iter().flatten().filter(|(_, it)| !says_nothing(it))
    {
        match present.get(key.as_str()).map(|old| old.get()) {
            None => new.push(format!("{}: {value}", Value::from(key.as_str()))),
            Some(old @ ("false" | "null" | "[]")) => {
                splices.push((offset(old)..offset(old) + old.len(), value.to_string()));
            }
            // A server is one thing: half of ours and half of theirs would be neither.
            Some(old) if old.starts_with('{') && !is_server(value) => {
                plan_splices(file, old, value, splices)?;
            }
            Some(_) => {}
        }
    }
    if !new.is_empty() {
        let inside = offset(object) + object.find('{').unwrap_or_default() + 1;
        let comma = if present.is_empty() { "" } else { "," };
        splices.push((inside..inside, format!("{}{comma}", new.join(", "))));
    }
    Ok(())
}

fn is_server(value: &Value) -> bool {
    ["command", "url"].iter().any(|key| value[key].is_string())
}

/// Claude's own lock on the file: a folder, which counts as abandoned once it is old.
struct DirLock(Utf8PathBuf);

impl DirLock {
    fn acquire(path: Utf8PathBuf) -> io::Result<Self> {
        const ABANDONED: Duration = Duration::from_secs(15);
        const RETRY: Duration = Duration::from_millis(10);
        let started = std::time::Instant::now();
        loop {
            match fs_err::create_dir(&path) {
                Err(why)
                    if why.kind() == io::ErrorKind::AlreadyExists
                        && started.elapsed() < 2 * ABANDONED => {}
                made => return made.map(|()| Self(path)),
            }
            let age = fs_err::metadata(&path)
                .and_then(|it| it.modified())
                .ok()
                .and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED) && fs_err::remove_dir(&path).is_ok() {
                continue;
            }
            std::thread::sleep(RETRY);
        }
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        // Left behind, it is taken over once it is old.
        let _ = fs_err::remove_dir(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(stored: &str, additions: &Value) -> Result<String, Error> {
        let home = tempfile::tempdir().unwrap();
        let file = StateFile::of(&ConfigDir::Default, Utf8Path::from_path(home.path()).unwrap());
        fs_err::write(file.path(), stored).unwrap();
        file.add(additions)?;
        assert!(!file.lacks(additions).unwrap());
        assert_eq!(fs_err::read_dir(home.path()).unwrap().count(), 1, "the lock is gone");
        Ok(fs_err::read_to_string(file.path()).unwrap())
    }

    #[test]
    fn additions_leave_every_other_byte_alone() {
        let stored = r#"{"n": 1.0e3, "projects": {"/\u00e9": {"trusted": false, "tools": ["a"]}}}"#;
        let additions = json!({"n": 2, "new": true, "projects": {"/é": {"trusted": true, "tools": ["b"], "no": false}}});
        assert_eq!(
            after(stored, &additions).unwrap(),
            r#"{"new": true,"n": 1.0e3, "projects": {"/\u00e9": {"trusted": true, "tools": ["a"]}}}"#
        );
        assert_eq!(after("", &json!({"a": {"b": 1}})).unwrap(), r#"{"a": {"b":1}}"#);
    }

    #[test]
    fn two_servers_of_one_name_are_not_mixed() {
        let stored = r#"{"mcpServers": {"db": {"url": "https://example.com"}}}"#;
        let additions = json!({"mcpServers": {"db": {"command": "db", "env": {"KEY": "k"}}}});
        assert_eq!(after(stored, &additions).unwrap(), stored);
    }

    #[test]
    fn a_broken_file_is_refused_without_being_quoted() {
        let error = after(r#""hunter2""#, &json!({"a": 1})).unwrap_err().to_string();
        assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
    }
}
