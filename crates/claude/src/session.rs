//! `sessions/<pid>.json`: what a running Claude says that it is doing.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;

use crate::layout::SESSIONS;
use crate::lenient::or_default;

/// What Claude is doing. It says nothing of a half-typed draft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At the prompt.
    Idle,
    /// In a turn, or running a background agent.
    Busy,
    /// At the prompt, with a background command running.
    Shell,
    /// Showing a dialog.
    Waiting,
    /// Starting up, or doing something that we have no name for.
    #[default]
    Unknown,
}

/// One running Claude.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Session {
    /// Its process.
    pub pid: u32,
    /// Its conversation.
    pub session_id: Option<String>,
    /// Its folder. That follows `/cd` and worktrees, but not a `cd` in its shell.
    #[serde(deserialize_with = "or_default")]
    pub cwd: Option<Utf8PathBuf>,
    /// What it is doing.
    #[serde(deserialize_with = "or_default")]
    pub status: Status,
    /// Set once the conversation has been sent to the background daemon.
    pub parked_job_id: Option<serde_json::Value>,
    /// Set while Remote Control is on.
    pub bridge_session_id: Option<serde_json::Value>,
    /// Its id as a background session, if it is one.
    #[serde(deserialize_with = "or_default")]
    pub job_id: Option<String>,
    /// What the user or the model has called it.
    #[serde(deserialize_with = "or_default")]
    pub name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    unwatched: bool,
    #[serde(deserialize_with = "or_default")]
    name_source: String,
    #[serde(deserialize_with = "or_default")]
    started_at: u64,
}

impl Session {
    /// The file of the Claude `pid` in the config dir `dir`.
    pub fn of(dir: &Utf8Path, pid: u32) -> Option<Self> {
        Self::read(dir.join(SESSIONS).join(format!("{pid}.json")).as_ref())
    }

    /// Every Claude that is running on the config dir `dir`. A killed one leaves its file behind,
    /// and its pid may have gone to a later process.
    pub fn live(dir: &Utf8Path) -> Vec<Self> {
        let files = fs_err::read_dir(dir.join(SESSIONS)).into_iter().flatten().flatten();
        files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
            .filter_map(|path| Self::read(&path))
            .filter(Self::is_live)
            .collect()
    }

    /// Whether its process still runs.
    pub fn is_live(&self) -> bool {
        crate::process::has_run_since(self.pid, self.started_at)
    }

    /// When it started.
    pub fn started_at(&self) -> Timestamp {
        Timestamp::from_millisecond(self.started_at.cast_signed()).unwrap_or_default()
    }

    /// Whether somebody has this background session open in a terminal.
    pub fn is_attached(&self) -> bool {
        !self.unwatched
    }

    /// Whether the user has named it, which is how other sessions address it.
    pub fn is_named(&self) -> bool {
        self.name_source == "user"
    }

    fn read(path: &std::path::Path) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path).ok()?).ok()
    }
}
