//! `.claude.json`, which a running Claude rewrites at any time and which holds MCP secrets.
//!
//! It can be tens of megabytes, so it is never built into a tree: the objects on the way to a key
//! are skimmed, and new text is spliced in.

mod answer;
mod copies;
mod members;

use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

pub use answer::{Answer, Kind};
use camino::{Utf8Path, Utf8PathBuf};
pub use copies::Copies;
use members::members;
use serde_json::Value;
use serde_json::value::RawValue;
use switch_files::JsonText;
use switch_types::ConfigDir;

use crate::Error;

/// Over ten times the largest file that we test.
const SIZE_LIMIT: u64 = 256 << 20;

/// How much of each end of the file a start reads.
const END: u64 = 64 << 10;

/// One config dir's `.claude.json`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateFile(Utf8PathBuf);

impl StateFile {
    /// It is beside `~/.claude` when `CLAUDE_CONFIG_DIR` is unset, and otherwise inside the dir.
    /// Claude prefers a file of its older name, where there is one.
    pub fn of(dir: &ConfigDir, home: &Utf8Path) -> Self {
        let older = dir.path(home).join(".config.json");
        if older.exists() {
            return Self(older);
        }
        Self(dir.spelling().map_or(home, Utf8Path::new).join(".claude.json"))
    }

    /// Its path.
    pub fn path(&self) -> &Utf8Path {
        &self.0
    }

    /// The id of the organisation that Claude last saw signed in.
    pub fn organisation(&self) -> Result<Option<Value>, Error> {
        self.get(&["oauthAccount", "organizationUuid"])
    }

    /// The user's own MCP servers, by name.
    pub fn servers(&self) -> Result<Option<Value>, Error> {
        self.get(&["mcpServers"])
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

    /// The MCP servers and the way that Claude is installed, as text that changes when they do.
    ///
    /// It is cheap, and may miss them: it reads only the ends of the file, which is where Claude
    /// keeps all but its projects, and goes by Claude's indentation.
    pub fn glance(&self) -> Vec<u8> {
        let ends = self.ends().unwrap_or_default();
        let keys = [answer::SERVERS, answer::INSTALL_METHOD];
        let values = keys.into_iter().filter_map(|key| indented(&ends, key));
        values.flat_map(|it| it.get().bytes()).collect()
    }

    /// The variables under `env`, which Claude applies before those of any settings. In a large
    /// file they are found as by [`StateFile::glance`].
    pub(crate) fn env(&self) -> Option<Value> {
        let ends = self.ends()?;
        memchr::memmem::find(&ends, br#""env""#)?;
        // Where Claude laid the file out, its indentation is quicker than a parser.
        let value = if ends.starts_with(b"{\n  \"") || ends.len() as u64 == 2 * END {
            indented(&ends, "env")?
        } else {
            *members(str::from_utf8(&ends).ok()?).ok()?.get("env")?
        };
        serde_json::from_str(value.get()).ok()
    }

    /// Whether the user told Claude not to use the API key `key`.
    pub fn has_declined_key(&self, key: &str) -> bool {
        self.lists_key("rejected", key)
    }

    /// Whether the user told Claude to use the API key `key`.
    pub(crate) fn has_approved_key(&self, key: &str) -> bool {
        self.lists_key("approved", key)
    }

    /// Claude keeps only the end of a key.
    fn lists_key(&self, answer: &str, key: &str) -> bool {
        const KEPT: usize = 20;
        let key = key.trim();
        let end = key.get(key.len().saturating_sub(KEPT)..).unwrap_or(key);
        let listed = self.get(&["customApiKeyResponses", answer]).ok().flatten();
        listed.as_ref().and_then(Value::as_array).is_some_and(|all| all.iter().any(|it| it == end))
    }

    /// The first and last [`END`] bytes, which is all of a small file.
    fn ends(&self) -> Option<Vec<u8>> {
        let size = fs_err::metadata(&self.0).ok().filter(std::fs::Metadata::is_file)?.len();
        let mut file = fs_err::File::open(&self.0).ok()?;
        let mut bytes = Vec::with_capacity(size.min(2 * END) as usize + 1);
        (&mut file).take(END).read_to_end(&mut bytes).ok()?;
        file.seek(SeekFrom::Start(size.saturating_sub(END).max(END))).ok()?;
        file.take(END).read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    /// What the user has told Claude: in general, and about each project whose key is `wanted`.
    pub fn answers(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Answer>, Error> {
        answer::all(&self.read()?, wanted).map_err(|why| self.invalid(&why))
    }

    /// Under Claude's own lock, applies the patch that `change` makes of the file's answers.
    fn edit(&self, change: impl FnOnce(&[Answer]) -> Result<Value, Error>) -> Result<(), Error> {
        let _lock = DirLock::acquire(format!("{}.lock", self.0).into())?;
        let old = self.read()?;
        let answers = answer::all(&old, |_| true).map_err(|why| self.invalid(&why))?;
        let mut new = JsonText::new(old.as_str());
        new.merge(&change(&answers)?);
        if new.as_str() != old {
            switch_files::write(&self.0, new.as_str().as_bytes())?;
        }
        Ok(())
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

/// The value of a top-level `key` in `text`, going by Claude's indentation.
fn indented<'a>(text: &'a [u8], key: &str) -> Option<&'a RawValue> {
    let label = format!("\n  \"{key}\":");
    let rest = &text[memchr::memmem::find(text, label.as_bytes())? + label.len()..];
    serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>().next()?.ok()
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
