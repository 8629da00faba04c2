//! The ledger's files, which `docs/formats.md` describes.
//!
//! Counting only ever appends, and saying a thing twice means no more than saying it once. How far
//! a transcript has been read is written last. So a kill costs nothing but the work of reading again.

mod records;
mod requests;
mod table;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::time::Duration;

use camino::Utf8PathBuf;
use foldhash::HashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use switch_claude::records::Namer;
use switch_files::{Lock, if_present};
use switch_registry::StateDir;

pub(crate) use self::records::{Cursor, Organisation, Request, Totals};
pub(crate) use self::requests::{table_of, week_of};
pub(crate) use self::table::Record;

/// Milliseconds since 1970.
pub(crate) type Time = i64;

/// What records have in place of a text. 0 stands for none.
pub(crate) type Hash = u64;

pub(crate) fn hash(text: &str) -> Hash {
    switch_files::stable_hash(text)
}

/// The same, for the few models.
pub(crate) fn short_hash(text: &str) -> u32 {
    hash(text) as u32
}

pub(crate) const CURSORS: &str = "cursors";
pub(crate) const TOTALS: &str = "totals";
pub(crate) const ORGANISATIONS: &str = "organisations";

/// What is kept as lines of JSON.
pub(crate) trait Line: Serialize + DeserializeOwned {
    const FILE: &str;
}

/// What many requests have in common.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) key: Hash,
    pub(crate) project: Option<Utf8PathBuf>,
    /// The `projects` folder that held the transcript.
    pub(crate) history: Hash,
    pub(crate) organisation: Hash,
    /// The login that began the conversation.
    pub(crate) owner: Hash,
}

impl Line for Place {
    const FILE: &str = "places.jsonl";
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Model(pub(crate) String);

impl Line for Model {
    const FILE: &str = "models.jsonl";
}

/// A conversation's id, and perhaps a title for it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Name {
    pub(crate) id: String,
    pub(crate) history: Hash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) title: Option<(Namer, String)>,
}

impl Line for Name {
    const FILE: &str = "conversations.jsonl";
}

#[derive(Clone, Debug)]
pub(crate) struct Store(Utf8PathBuf);

impl Store {
    /// Each version of the format has a dir of its own.
    pub(crate) fn of(state: &StateDir) -> Self {
        Self(state.ledger().join("v1"))
    }

    pub(crate) fn path(&self, name: &str) -> Utf8PathBuf {
        self.0.join(name)
    }

    /// Keeps other writers out. It waits for as long as the holder shows progress.
    pub(crate) fn lock(&self) -> io::Result<Lock> {
        const PATIENCE: Duration = Duration::from_secs(10);
        Lock::acquire_unless_stuck(&self.path("lock"), PATIENCE, Duration::MAX)
    }

    /// Each line that is not damaged, oldest first.
    pub(crate) fn each_line<L: Line>(&self, mut visit: impl FnMut(L)) -> io::Result<()> {
        let Some(file) = if_present(fs_err::File::open(self.path(L::FILE)))? else { return Ok(()) };
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        while file.read_until(b'\n', &mut line)? > 0 {
            if let Ok(line) = serde_json::from_slice(&line) {
                visit(line);
            }
            line.clear();
        }
        Ok(())
    }

    pub(crate) fn add_lines<L: Line>(&self, lines: &[L]) -> io::Result<Option<File>> {
        if lines.is_empty() {
            return Ok(None);
        }
        let mut text = String::new();
        for line in lines {
            text += &(serde_json::to_string(line)? + "\n");
        }
        switch_files::append_lines(&self.path(L::FILE), &text).map(Some)
    }

    /// Replaces the file with its lines as `change` leaves them.
    pub(crate) fn change_lines<L: Line>(
        &self,
        _: &Lock,
        change: impl Fn(&mut L),
    ) -> io::Result<()> {
        let mut text = String::new();
        self.each_line(|mut line: L| {
            change(&mut line);
            text.extend(serde_json::to_string(&line).map(|line| line + "\n"));
        })?;
        switch_files::write(&self.path(L::FILE), text.as_bytes())
    }

    pub(crate) fn places(&self) -> io::Result<HashMap<Hash, Place>> {
        let mut places = HashMap::default();
        self.each_line(|place: Place| drop(places.insert(place.key, place)))?;
        Ok(places)
    }

    pub(crate) fn models(&self) -> io::Result<HashMap<u32, String>> {
        let mut models = HashMap::default();
        self.each_line(|Model(name)| drop(models.insert(short_hash(&name), name)))?;
        Ok(models)
    }

    /// The id and the best title of each conversation that is `wanted`.
    pub(crate) fn names(&self, wanted: impl Fn(Hash) -> bool) -> io::Result<HashMap<Hash, Name>> {
        let mut names = HashMap::<Hash, Name>::default();
        self.each_line(|name: Name| {
            let key = hash(&name.id);
            let rank = |name: &Name| name.title.as_ref().map(|(namer, _)| *namer);
            if wanted(key) && names.get(&key).is_none_or(|old| rank(old) <= rank(&name)) {
                names.insert(key, name);
            }
        })?;
        Ok(names)
    }

    /// Each record in the table `name` that is not damaged, oldest first.
    pub(crate) fn each<R: Record>(&self, name: &str, visit: impl FnMut(R)) -> io::Result<()> {
        table::read(&self.path(name), visit)
    }

    pub(crate) fn add<R: Record>(&self, name: &str, records: &[R]) -> io::Result<Option<File>> {
        if records.is_empty() {
            return Ok(None);
        }
        switch_files::append(&self.path(name), &table::encode(records)).map(Some)
    }

    pub(crate) fn replace<'a, R: Record + 'a>(
        &self,
        _: &Lock,
        name: &str,
        records: impl IntoIterator<Item = &'a R>,
    ) -> io::Result<()> {
        switch_files::write(&self.path(name), &table::encode(records))
    }

    /// Each request that was answered in `times`, once, in no order.
    pub(crate) fn each_request(
        &self,
        times: std::ops::Range<Time>,
        visit: impl FnMut(&Request),
    ) -> io::Result<()> {
        requests::each(&self.path(requests::DIR), times, visit)
    }
}
