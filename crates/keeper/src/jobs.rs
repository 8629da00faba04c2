//! The folder in which a launcher and its keepers meet.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use switch_claude::hook::Task;

/// The name under which `cc-guard` is the shell prefix.
const PREFIX: &str = "cc-keeper";

/// A command that has a keeper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// The pid of the keeper.
    pub(crate) id: u32,
    /// As the model wrote it.
    pub command: String,
    /// The file that it writes to. A monitor has none.
    pub output: Option<Utf8PathBuf>,
}

impl Job {
    /// Claude's id for the command, which names its output file.
    pub fn task_id(&self) -> Option<&str> {
        self.output.as_ref()?.file_stem()
    }

    /// Whether Claude knows this command as `task`.
    pub fn is(&self, task: &Task) -> bool {
        match self.task_id() {
            Some(id) => id == task.id,
            None => task.is_monitor() && task.command.as_ref() == Some(&self.command),
        }
    }
}

/// One launcher's folder. It holds the prefix, and a record and a socket for each job.
#[derive(Clone, Debug)]
pub struct Jobs(Utf8PathBuf);

impl Jobs {
    /// Makes the folder anew at `path`, with the program `guard` as its prefix.
    pub fn create(path: Utf8PathBuf, guard: &Utf8Path) -> io::Result<Self> {
        // An earlier process with the launcher's pid may have left it.
        let _ = fs_err::remove_dir_all(&path);
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&path)?;
        let jobs = Self(path);
        // Unlike a symlink, this stays the launcher's own version when switchctl is upgraded.
        fs_err::hard_link(fs_err::canonicalize(guard)?, jobs.prefix())?;
        Ok(jobs)
    }

    /// The value for `CLAUDE_CODE_SHELL_PREFIX`. It has no arguments, since Claude takes the whole
    /// of it for a program when it starts an MCP server.
    pub fn prefix(&self) -> Utf8PathBuf {
        self.0.join(PREFIX)
    }

    /// The commands that are running, and still belong to the Claude that started them.
    pub fn all(&self) -> Vec<Job> {
        let files = self.0.read_dir_utf8().into_iter().flatten().flatten();
        let records = files.filter(|file| file.path().extension() == Some("job"));
        let mut jobs: Vec<Job> = records
            .filter_map(|file| serde_json::from_slice(&fs_err::read(file.path()).ok()?).ok())
            .collect();
        jobs.sort_unstable_by_key(|job| job.id);
        jobs
    }
}

#[cfg(unix)]
impl Jobs {
    /// The folder whose prefix is `program`, if that is one.
    pub(crate) fn of_prefix(program: &Utf8Path) -> Option<Self> {
        if program.file_name() != Some(PREFIX) {
            return None;
        }
        Some(Self(program.parent()?.to_owned()))
    }

    pub(crate) fn socket(&self, id: u32) -> Utf8PathBuf {
        self.0.join(format!("{id}.sock"))
    }

    fn record(&self, id: u32) -> Utf8PathBuf {
        self.0.join(format!("{id}.job"))
    }

    pub(crate) fn add(&self, job: &Job) -> io::Result<()> {
        fs_err::write(self.record(job.id), serde_json::to_vec(job)?)
    }

    pub(crate) fn remove(&self, id: u32) {
        let _ = fs_err::remove_file(self.record(id));
        let _ = fs_err::remove_file(self.socket(id));
    }
}
