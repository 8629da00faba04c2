//! The log of every run of the fake.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The variable that names the log. Without it nothing is logged.
pub const LOG_VAR: &str = "FAKE_CLAUDE_LOG";

/// The clock of the log: the same in every process, and on Unix monotonic.
pub fn now() -> Duration {
    #[cfg(unix)]
    let now = Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::Monotonic));
    #[cfg(not(unix))]
    let now = std::time::UNIX_EPOCH.elapsed();
    now.unwrap_or_default()
}

/// One run of the fake.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    /// Its process.
    pub pid: u32,
    /// Its arguments, without the program.
    pub args: Vec<String>,
    /// Its whole environment.
    pub env: BTreeMap<String, String>,
    /// Where it started. Empty if that dir was gone.
    pub cwd: String,
    /// When it started, by [`now`].
    pub started: Duration,
    /// The hooks and statuslines that it has run to their end.
    pub hooks: Vec<HookRun>,
    /// When SIGTERM first reached it.
    pub terminated: Option<Duration>,
    /// When it exited. `None` while it runs, and after SIGKILL.
    pub exited: Option<Duration>,
    /// Its exit code.
    pub code: Option<u8>,
}

/// One run of a hook or statusline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookRun {
    /// The hook's event, or `statusLine`.
    pub event: String,
    /// What it was given.
    pub input: Value,
    /// What it printed.
    pub stdout: String,
    /// Its exit code.
    pub code: Option<i32>,
    /// When it began, by [`now`].
    pub began: Duration,
    /// When it ended, by [`now`].
    pub ended: Duration,
}

/// One line of the log.
#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    /// The fake started.
    Start(Call),
    /// A hook ended.
    Hook(HookRun),
    /// SIGTERM arrived.
    Terminated(Duration),
    /// The fake is exiting with this code.
    Exit(Duration, u8),
}

impl Record {
    /// Adds this process's line in one write, so that concurrent fakes do not mix theirs.
    pub fn append(&self, log: &Path) -> io::Result<()> {
        let line = serde_json::to_string(&(std::process::id(), self))? + "\n";
        fs_err::OpenOptions::new().create(true).append(true).open(log)?.write_all(line.as_bytes())
    }
}

impl Call {
    /// Every run in `log`, oldest first.
    pub fn read(log: &Path) -> Vec<Self> {
        let mut calls: Vec<Self> = Vec::new();
        let text = fs_err::read(log).unwrap_or_default();
        // The last line may be half written.
        let records = serde_json::Deserializer::from_slice(&text).into_iter::<(u32, Record)>();
        for (pid, record) in records.map_while(Result::ok) {
            match (record, calls.iter_mut().rfind(|call| call.pid == pid)) {
                (Record::Start(call), _) => calls.push(call),
                (Record::Hook(run), Some(call)) => call.hooks.push(run),
                (Record::Terminated(at), Some(call)) => _ = call.terminated.get_or_insert(at),
                (Record::Exit(at, code), Some(call)) => {
                    (call.exited, call.code) = (Some(at), Some(code));
                }
                (_, None) => {}
            }
        }
        calls
    }

    /// One of its variables.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str)
    }

    /// The argument after the last `option`.
    pub fn option(&self, option: &str) -> Option<&str> {
        self.args.windows(2).rfind(|pair| pair[0] == option).map(|pair| pair[1].as_str())
    }
}
