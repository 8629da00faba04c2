//! The launchers that are running.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use switch_claude::session::{Session, Status};
use switch_files::Lock;
use switch_machine::Doing;
use switch_registry::StateDir;
use switch_types::{AccountId, AccountName, Env, vars};

use switch_usage::Budget;

use crate::report::Report;
use crate::words;

/// How a launcher sees its Claude.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// Through the mod.
    Mod,
    /// Through hooks and keys, because `launcher.mod` is off.
    ModTurnedOff,
    /// Through hooks and keys, because Claude did not load the mod.
    ModNotLoaded,
    /// Through its standard input and output, which a program drives.
    Pipes,
    /// As a background session, which Claude's daemon runs.
    Background,
    /// It is too early to say.
    #[default]
    #[serde(other)]
    Starting,
}

/// What a launcher says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LauncherRecord {
    /// The launcher's pid.
    pub pid: u32,
    /// The account that it is on.
    pub account: AccountId,
    /// That account's dir.
    pub dir: Utf8PathBuf,
    /// The folder that Claude works in.
    pub cwd: Option<Utf8PathBuf>,
    /// The further folders that each Claude is started with.
    pub added_dirs: Vec<Utf8PathBuf>,
    /// The tmux pane that it runs in, such as `%3`.
    pub pane: Option<String>,
    /// The id of the background session that it follows, if it is not a terminal's or a program's.
    pub job: Option<String>,
    /// Its Claude, once that has been heard from.
    pub claude_pid: Option<u32>,
    /// The conversation.
    pub conversation: Option<String>,
    /// How the conversation stands.
    pub status: switch_machine::Status,
    /// The account that a move is waiting to go to.
    pub switch_to: Option<AccountName>,
    /// How the launcher sees this Claude.
    pub route: Route,
    /// The statusline's last news.
    pub report: Report,
    /// The conversation's budget.
    pub budget: Option<Budget>,
    /// The model that stands in for the user's, while one does.
    pub fallback_model: Option<String>,
}

/// The file `<pid>.<kind>` of a launcher. Every file of a launcher is named so.
pub fn launcher_file(state: &StateDir, pid: u32, kind: &str) -> Utf8PathBuf {
    state.requests().join(format!("{pid}.{kind}"))
}

/// The pid of the launcher that `env` came from, if any. It may be gone.
pub fn launcher_pid(env: &Env) -> Option<u32> {
    env.text(vars::CLAUDE_SWITCH_LAUNCHER)?.parse().ok()
}

/// A launcher holds its lock for as long as it lives, so a reused pid fools nobody.
fn is_live(state: &StateDir, pid: u32) -> bool {
    Lock::is_held(&launcher_file(state, pid, "lock"))
}

/// Each file in `requests/` that is a launcher's, half-written ones too, with its pid and kind.
fn files(state: &StateDir) -> impl Iterator<Item = (u32, String, Utf8PathBuf)> {
    state.requests().read_dir_utf8().into_iter().flatten().flatten().filter_map(|file| {
        let (pid, kind) = file.file_name().trim_start_matches('.').split_once('.')?;
        Some((pid.parse().ok()?, kind.to_owned(), file.into_path()))
    })
}

/// The files of launchers that died without clearing up. Saved drafts are the user's, and are not
/// among them.
pub fn leftovers(state: &StateDir) -> Vec<Utf8PathBuf> {
    const KINDS: [&str; 8] =
        ["cd", "json", "kept", "leaving", "lock", "note.md", "sock", "statusline"];
    let is_ours = |kind: &str| KINDS.contains(&kind) || kind.ends_with(".tmp");
    let dead = files(state).filter(|(pid, kind, _)| is_ours(kind) && !is_live(state, *pid));
    dead.map(|(.., path)| path).collect()
}

impl LauncherRecord {
    /// Every live launcher, by pid.
    pub fn all(state: &StateDir) -> Vec<Self> {
        let pids = files(state).filter(|(_, kind, _)| kind == "json");
        let mut all: Vec<_> = pids.filter_map(|(pid, ..)| Self::of_pid(state, pid)).collect();
        all.sort_unstable_by_key(|record| record.pid);
        all
    }

    /// Every live launcher but those of background sessions.
    pub fn terminals(state: &StateDir) -> Vec<Self> {
        Self::all(state).into_iter().filter(|record| record.job.is_none()).collect()
    }

    /// The live launcher of the background session that is `session` on the config dir `dir`.
    pub fn of_job(state: &StateDir, dir: &Utf8Path, session: &Session) -> Option<Self> {
        Self::all(state).into_iter().find(|it| {
            it.job.is_some()
                && it.job == session.job_id
                && same_file::is_same_file(&it.dir, dir).unwrap_or(false)
        })
    }

    /// The pid and account of every live launcher.
    pub fn accounts(state: &StateDir) -> Vec<(u32, AccountId)> {
        Self::all(state).into_iter().map(|record| (record.pid, record.account)).collect()
    }

    /// The launcher `pid`, if it is live.
    pub fn of_pid(state: &StateDir, pid: u32) -> Option<Self> {
        let json = fs_err::read(launcher_file(state, pid, "json")).ok()?;
        serde_json::from_slice(&json).ok().filter(|_| is_live(state, pid))
    }

    /// The launcher that `env` came from, if it is live.
    pub fn of_launcher(state: &StateDir, env: &Env) -> Option<Self> {
        Self::of_pid(state, launcher_pid(env)?)
    }

    /// Both managers' marks, for the statusline. It is empty while both are off.
    pub fn marks(&self) -> String {
        let mut marks = Vec::from_iter(self.budget.as_ref().map(words::budget_mark));
        marks.extend(self.fallback_model.as_deref().map(words::fallback_mark));
        marks.extend(words::marks(&self.status, self.switch_to.as_ref(), jiff::Timestamp::now()));
        marks.join(" · ")
    }

    /// Its conversation's title, behind its id if it is a background session.
    pub fn title(&self) -> Option<String> {
        let job = self.job.as_deref().map(words::job::label);
        let parts = Vec::from_iter(job.into_iter().chain(self.report.title.clone()));
        (!parts.is_empty()).then(|| parts.join(" · "))
    }

    /// Whether its usage manager is on.
    pub fn is_managed(&self) -> bool {
        self.status.auto != switch_machine::AutoStatus::Off
    }

    /// Whether it has been stopped, as by Ctrl+Z, and so answers nothing.
    pub fn is_suspended(&self) -> bool {
        switch_process::is_stopped(self.pid)
    }

    /// Whether its job is on the way from one Claude to the next.
    pub fn is_moving_job(&self) -> bool {
        let has_no_claude = self.status.doing.is_none() && self.claude_pid.is_none();
        self.job.is_some() && (self.status.doing == Some(Doing::Switching) || has_no_claude)
    }

    /// What the terminal is doing right now, in a word or two.
    pub fn state(&self) -> &'static str {
        let status = || Some(Session::of(&self.dir, self.claude_pid?)?.status);
        match self.status.doing {
            _ if self.is_suspended() => "suspended",
            Some(doing) => crate::words::doing(doing),
            None => match status().unwrap_or_default() {
                Status::Idle | Status::Shell => "idle",
                Status::Busy => "busy",
                Status::Waiting => "asking",
                Status::Unknown => "starting",
            },
        }
    }
}
