//! `sessions/<pid>.json`: what a running Claude says that it is doing.

use camino::{Utf8Path, Utf8PathBuf};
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
        const CLOCK_SLACK_SECONDS: u64 = 5;
        let files = fs_err::read_dir(dir.join(SESSIONS)).into_iter().flatten().flatten();
        files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
            .filter_map(|path| Self::read(&path))
            .filter(|session| {
                switch_process::start_time(session.pid)
                    .is_some_and(|start| start <= session.started_at / 1000 + CLOCK_SLACK_SECONDS)
            })
            .collect()
    }

    /// Whether the user has named it, which is how other sessions address it.
    pub fn is_named(&self) -> bool {
        self.name_source == "user"
    }

    fn read(path: &std::path::Path) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path).ok()?).ok()
    }
}
