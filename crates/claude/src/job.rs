//! Background sessions, which Claude's files call jobs: `claude --bg`, `/bg`, `/fork` and
//! `claude agents`.
//!
//! Each config dir has a daemon that runs them, and knows only those in its own `jobs/`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::{Value, json};
use switch_types::{Env, vars};

use crate::args::Args;
use crate::holds::{Stale, copy_folder};
use crate::lenient::or_default;
use crate::process::has_run_since;
use crate::session::Session;
use crate::settings::Settings;

/// The option that starts a job.
pub const OPTION: &str = "--background";

/// The subcommand that lists jobs.
pub const LIST: &str = "agents";

/// The subcommand that ends a job's process, and keeps its conversation and its worktree.
pub const STOP: &str = "stop";

const FOLDER: &str = "jobs";
const RECORD: &str = "state.json";
const SCRATCH: &str = "tmp";
const STASH: &str = ".prompt-stash";

/// What the record is called once its job has left the config dir.
const RECORD_SET_ASIDE: &str = "state.moved.json";

/// Tells a `/fork` where its own part of the conversation begins. Without it, a resume also takes up
/// the scheduled prompts of the original.
const FORK_VARIABLE: &str = "CLAUDE_CODE_RESUME_SOURCE_ALIVE";

const ID_LENGTH: usize = 8;

/// What Claude has recorded of one job.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Job {
    /// The id that Claude's commands take.
    #[serde(skip)]
    pub id: String,
    /// What the user or the model has called it.
    #[serde(deserialize_with = "or_default")]
    pub name: Option<String>,
    /// The folder that it was started in, which its options are relative to.
    #[serde(deserialize_with = "or_default")]
    pub cwd: Option<Utf8PathBuf>,
    /// Claude's line about how it stands.
    #[serde(deserialize_with = "or_default")]
    pub detail: String,
    #[serde(deserialize_with = "or_default")]
    state: String,
    #[serde(deserialize_with = "or_default")]
    session_id: String,
    #[serde(deserialize_with = "or_default")]
    resume_session_id: Option<String>,
    respawn_flags: Option<Vec<String>>,
    #[serde(deserialize_with = "or_default")]
    in_flight: InFlight,
    #[serde(deserialize_with = "or_default")]
    fan: Vec<Task>,
    /// `none` for a conversation that began in a terminal, and so may edit the checkout itself.
    bg_isolation: Value,
    session_permission_rules: Value,
    /// The variables that it has from the command that started it, and not from the daemon.
    #[serde(deserialize_with = "or_default")]
    provider_env: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    fork_session_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    fork_boundary_at: Option<String>,
    #[serde(deserialize_with = "or_default")]
    fork_parent_session_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    moved_from_session_id: Option<String>,
    needs: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct InFlight {
    tasks: usize,
    wake: Value,
}

/// Something that runs or has run beside a job's conversation.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Task {
    kind: String,
    done_at: Value,
}

impl Job {
    /// The job `id` of the config dir `dir`.
    pub fn of(dir: &Utf8Path, id: &str) -> Option<Self> {
        Self::read(dir, id, RECORD)
    }

    /// Every job that Claude lists on the config dir `dir`, running or not.
    pub fn all(dir: &Utf8Path) -> Vec<Self> {
        Self::read_all(dir, RECORD)
    }

    /// The jobs that have left the config dir `dir`, as they were then.
    pub fn moved_from(dir: &Utf8Path) -> Vec<Self> {
        Self::read_all(dir, RECORD_SET_ASIDE)
    }

    fn read(dir: &Utf8Path, id: &str, record: &str) -> Option<Self> {
        let bytes = fs_err::read(dir.join(FOLDER).join(id).join(record)).ok()?;
        Some(Self { id: id.to_owned(), ..serde_json::from_slice(&bytes).ok()? })
    }

    fn read_all(dir: &Utf8Path, record: &str) -> Vec<Self> {
        let folders = dir.join(FOLDER).read_dir_utf8().into_iter().flatten().flatten();
        let mut jobs =
            Vec::from_iter(folders.filter_map(|it| Self::read(dir, it.file_name(), record)));
        jobs.sort_by(|one, other| one.id.cmp(&other.id));
        jobs
    }

    /// Its conversation.
    pub fn conversation(&self) -> &str {
        self.resume_session_id.as_deref().unwrap_or(&self.session_id)
    }

    /// The options that Claude would start it again with. They follow its model and permission mode.
    pub fn options(&self) -> Option<Args> {
        Some(Args::parse(self.respawn_flags.as_ref()?.iter().map(Into::into)))
    }

    /// The settings that stand for what Claude would start it again with besides its options.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        if self.bg_isolation == "none" {
            settings.grant(json!({"worktree": {"bgIsolation": "none"}}));
        }
        if self.session_permission_rules.is_object() {
            settings.grant(json!({"permissions": self.session_permission_rules}));
        }
        if let (Some(own), Some(at), Some(parent)) =
            (&self.fork_session_id, &self.fork_boundary_at, &self.fork_parent_session_id)
        {
            settings.set_variable(FORK_VARIABLE, &format!("{own}|{at}|{parent}"));
        }
        settings
    }

    /// The environment of a command that would start it again, given those of its `daemon` and of
    /// one of its hooks. Its `PATH` is that of the command that started it, and is not in its record.
    pub fn env_over(&self, mut daemon: Env, hook: &Env) -> Env {
        if let Some(path) = hook.get(vars::PATH) {
            daemon.set(vars::PATH, path);
        }
        for (name, value) in &self.provider_env {
            if !is_of_one_process(name) {
                daemon.set(name, value);
            }
        }
        daemon
    }

    /// The conversation that it is a copy of, as after `/bg` or `/fork`.
    pub fn original(&self) -> Option<&str> {
        self.fork_parent_session_id.as_deref().or(self.moved_from_session_id.as_deref())
    }

    /// Whether it has taken the place of a terminal's conversation, and was given nothing to do.
    pub fn was_moved_at_rest(&self) -> bool {
        self.fork_parent_session_id.is_none()
            && self.moved_from_session_id.is_some()
            && self.needs == "send a prompt to start"
    }

    /// How many tasks run beside its conversation. A resume keeps its to-do list and its schedule.
    pub fn tasks(&self) -> usize {
        let listed = self.fan.iter().filter(|it| it.done_at.is_null() && it.kind != "todo").count();
        // The list also has a command that is only slow, and keeps it for a while after its end.
        listed.min(self.in_flight.tasks)
    }

    /// Whether a self-paced loop has set a time to wake it.
    pub fn has_wakeup(&self) -> bool {
        !self.in_flight.wake.is_null()
    }

    /// Whether it has been told to stop. One that the daemon ends for being idle has not.
    pub fn is_stopped(&self) -> bool {
        self.state == "stopped"
    }

    /// Whether Claude has given it up.
    pub fn has_failed(&self) -> bool {
        self.state == "failed"
    }

    /// Whether it is at work or waits for something, with or without a process.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state.as_str(), "working" | "blocked")
    }
}

/// The id that a job gets when it is started for `conversation`.
pub fn id_for(conversation: &str) -> &str {
    conversation.get(..ID_LENGTH).unwrap_or(conversation)
}

/// Takes the stopped job `id` off the list of the config dir `dir`, and leaves its files. Claude
/// takes new options only for a job that it does not list. Returns false if it was not listed.
pub fn set_aside(dir: &Utf8Path, id: &str) -> io::Result<bool> {
    let folder = dir.join(FOLDER).join(id);
    match fs_err::rename(folder.join(RECORD), folder.join(RECORD_SET_ASIDE)) {
        Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(false),
        renamed => renamed.map(|()| true),
    }
}

/// Undoes [`set_aside`].
pub fn put_back(dir: &Utf8Path, id: &str) -> io::Result<()> {
    let folder = dir.join(FOLDER).join(id);
    fs_err::rename(folder.join(RECORD_SET_ASIDE), folder.join(RECORD))
}

/// Gives the job `to` the scratch files and the stashed draft of the job `from`. Each is a config dir
/// and an id.
pub fn copy_scratch(from: (&Utf8Path, &str), to: (&Utf8Path, &str)) -> io::Result<()> {
    let [from, to] = [from, to].map(|(dir, id)| dir.join(FOLDER).join(id));
    if from == to {
        return Ok(());
    }
    if from.join(SCRATCH).is_dir() {
        copy_folder(&from.join(SCRATCH), &to.join(SCRATCH), Stale::Keep)?;
    }
    if from.join(STASH).exists() {
        switch_files::create_private_dir(&to)?;
        fs_err::copy(from.join(STASH), to.join(STASH))?;
        // Left there, it would be back at a return, after it has been used.
        fs_err::remove_file(from.join(STASH))?;
    }
    Ok(())
}

/// The id of the copy, if Claude has `said` that it started one in place of resuming a job.
pub fn copy_in(said: &str) -> Option<&str> {
    let (_, rest) = said.split_once("started a copy")?;
    rest.split(|it: char| !it.is_ascii_alphanumeric()).find(|it| Reference::id(it).is_whole_id())
}

/// The config dir and the session of the Claude `pid`, if that is a job and `env` came from it.
pub fn running_as(env: &Env, pid: u32) -> Option<(&Utf8Path, Session)> {
    let dir = Utf8Path::new(env.text(vars::CLAUDE_JOB_DIR)?).parent()?.parent()?;
    let session = Session::of(dir, pid)?;
    session.job_id.is_some().then_some((dir, session))
}

/// The environment of the daemon of the config dir `dir`, if it runs. Each of its jobs gets that, and
/// not the environment of the command that starts the job.
pub fn daemon_env(dir: &Utf8Path) -> Option<Env> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Daemon {
        pid: u32,
        started_at: u64,
    }
    let bytes = fs_err::read(dir.join("daemon.lock")).ok()?;
    let Daemon { pid, started_at } = serde_json::from_slice(&bytes).ok()?;
    has_run_since(pid, started_at).then(|| outer_env(pid))?
}

/// The names of the variables that a job with `env` would find changed under the daemon of `dir`.
pub fn variables_that_differ(dir: &Utf8Path, env: &Env) -> Vec<String> {
    /// How the names begin that follow a job, or are about Claude, a terminal or a shell's state.
    const HARMLESS: &str = "_ ANTHROPIC_ CLAUDE COLOR COLUMNS GPG_TTY ITERM_ KITTY_ LINES OLDPWD PATH \
        PWD SHLVL SSH_C SSH_TTY TERM TMUX VSCODE_ WEZTERM_ WINDOWID XDG_SESSION_";
    let Some(daemon) = daemon_env(dir) else { return Vec::new() };
    let names = env.iter().chain(daemon.iter()).filter_map(|(name, _)| name.to_str());
    let differing = names
        .filter(|name| env.get(name) != daemon.get(name))
        .filter(|name| !HARMLESS.split(' ').any(|start| name.starts_with(start)));
    BTreeSet::from_iter(differing).into_iter().map(str::to_owned).collect()
}

/// The environment that the daemon or job `pid` started with, less what is about that process.
/// No settings have gone into it, as they have into that of a hook.
pub fn outer_env(pid: u32) -> Option<Env> {
    let mut all = switch_process::environment(pid)?;
    all.retain(|(name, _)| !is_of_one_process(name));
    Some(all.into_iter().collect())
}

fn is_of_one_process(name: &str) -> bool {
    const OWN: [&str; 4] = [
        vars::CLAUDE_JOB_DIR,
        vars::CLAUDE_SWITCH_DEPTH,
        vars::CLAUDE_SWITCH_TRIED,
        "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
    ];
    OWN.contains(&name) || name.starts_with("CLAUDE_BG_")
}

/// Whether `args` may start the daemon, and so set the environment of every later job.
pub fn may_start_daemon(args: &Args) -> bool {
    args.has(OPTION) || [LIST, "attach", "daemon", "respawn"].iter().any(|name| args.runs(name))
}

/// The word by which a command names a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// An id, or the start of one.
    pub word: &'a str,
    /// The command also takes a part of a job's name.
    takes_names: bool,
}

impl<'a> Reference<'a> {
    /// That of `args`, if they are a command such as `stop ID`.
    pub fn in_command(args: &'a Args) -> Option<Self> {
        let mut words = args.plain_words().map(OsStr::to_str);
        let takes_names = match words.next()?? {
            "attach" | "logs" => true,
            "kill" | "respawn" | "rm" | "stop" => false,
            _ => return None,
        };
        Some(Self { word: words.next()?.filter(|it| !it.is_empty())?, takes_names })
    }

    /// A whole id or the start of one.
    pub fn id(word: &'a str) -> Self {
        Self { word, takes_names: false }
    }

    /// Whether it could be a whole id, which no slip of a key makes of another.
    pub fn is_whole_id(self) -> bool {
        self.word.len() == ID_LENGTH && self.word.bytes().all(|it| it.is_ascii_hexdigit())
    }

    /// Whether the id of `job` begins with it.
    pub fn fits_id(self, job: &Job) -> bool {
        job.id.starts_with(self.word)
    }

    /// Whether it is a part of the name of `job`, for a command that takes that.
    pub fn fits_name(self, job: &Job) -> bool {
        let is_in = |name: &String| name.to_lowercase().contains(&self.word.to_lowercase());
        self.takes_names && job.name.as_ref().is_some_and(is_in)
    }
}

#[test]
fn a_copy_is_known_by_claudes_note() {
    let note = "note: background session 5151cceb keeps its own saved options, so the flags you \
        passed started a copy as 36817e22. Without flags, the same command continues 5151cceb itself.";
    assert_eq!(copy_in(note), Some("36817e22"));
    assert_eq!(copy_in("backgrounded · 5151cceb · night"), None);
}
