//! The file that holds all we know of one account's usage.

use std::io;
use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_files::{Lock, if_present};
use switch_registry::{AccountId, StateDir};

use crate::{LimitKind, Rate, Schedule, Usage, marks};

/// A holder needs the lock for microseconds, unless it was suspended with its terminal.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cache {
    pub(crate) usage: Usage,
    pub(crate) schedule: Schedule,
    /// What each recent conversation last reported, the latest last.
    pub(crate) heard: Vec<Heard>,
    /// The model of each recent conversation, by the hash of its id, the latest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) models_in_use: Vec<(u32, String)>,
    pub(crate) warned: Vec<Warned>,
}

/// Hashes of a conversation's id, of its last report of the five-hour limit and of the rest, and of
/// something that changes with each of its replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Heard(
    pub(crate) u32,
    pub(crate) [u32; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")] pub(crate) Option<u32>,
);

/// The highest warning that was given for one window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Warned {
    pub(crate) limit: LimitKind,
    pub(crate) until: Timestamp,
    pub(crate) level: u8,
}

impl Usage {
    /// The cached figures of an account. A missing or damaged cache knows nothing.
    pub fn load(state: &StateDir, account: &AccountId) -> Self {
        read(state, account).usage
    }
}

impl Schedule {
    /// The schedule of an account.
    pub fn load(state: &StateDir, account: &AccountId) -> Self {
        read(state, account).schedule
    }
}

pub(crate) fn path(state: &StateDir, account: &AccountId, kind: &str) -> Utf8PathBuf {
    state.usage_file(account, kind)
}

pub(crate) fn read(state: &StateDir, account: &AccountId) -> Cache {
    let bytes = switch_files::read_optional(&path(state, account, "json")).ok().flatten();
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Reads, changes and writes the cache under its lock.
pub(crate) fn update<T>(
    state: &StateDir,
    account: &AccountId,
    change: impl FnOnce(&mut Cache) -> T,
) -> io::Result<T> {
    let lock = Lock::acquire_within(&path(state, account, "lock"), PATIENCE)?;
    let before = read(state, account);
    let mut cache = before.clone();
    let outcome = change(&mut cache);
    if cache != before {
        let (path, json) = (path(state, account, "json"), serde_json::to_vec(&cache)?);
        switch_files::write_locked_cache(&lock, &path, &json)?;
        // Without the mark, a share is only learnt a little later.
        let _ = marks::note(state, account, &before.usage, &cache.usage);
    }
    Ok(outcome)
}

/// Replaces what has been learnt of an account's limits, the most used model first. The price of a
/// move to the account goes by it.
pub fn record_rates(state: &StateDir, account: &AccountId, rates: Vec<Rate>) -> io::Result<()> {
    if Usage::load(state, account).rates == rates {
        return Ok(());
    }
    update(state, account, |cache| cache.usage.rates = rates)
}

/// Deletes everything that is kept about the usage of an account.
pub fn forget(state: &StateDir, account: &AccountId) -> io::Result<()> {
    ["json", "lock", "poll"]
        .iter()
        .chain(&marks::FILES)
        .try_for_each(|kind| if_present(fs_err::remove_file(path(state, account, kind))).map(drop))
}

#[test]
fn a_cache_of_version_0_2_0_loads_whole() {
    let json = r#"{"usage":{"five_hour":{"periods":[{"resets_at":"1970-01-01T05:00:00Z","poll":["1970-01-01T00:01:00Z",42.5],"reports":[]}],"undated":null,"refusal":null},"seven_day":{"periods":[],"undated":null,"refusal":{"at":"1970-01-01T00:02:00Z","until":"1970-01-03T00:00:00Z"}},"models":{"fable":{"name":"Fable","track":{"periods":[],"undated":["1970-01-01T00:01:00Z",7.5],"refusal":null}}},"history":[[60,425,null]]},"schedule":{"polled_at":"1970-01-01T00:01:00Z","failures":0,"failure":null,"busy":false},"heard":[[1,[2,3]]],"warned":[{"limit":{"Model":"fable"},"until":"1970-01-03T00:00:00Z","level":90}]}"#;
    let cache: Cache = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&cache).unwrap(), json);
}
