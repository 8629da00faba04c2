//! The folder in which a launcher and its keepers meet.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use switch_claude::hook::Task;
use switch_claude::shell;
use switch_files::Lock;

/// The pid of a command's keeper.
pub type JobId = u32;

/// A command that has a keeper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    /// Its name in the folder.
    pub id: JobId,
    /// The file that it writes to. A monitor has none.
    pub output: Option<Utf8PathBuf>,
    /// What the shell was given, if there is no file to tell the command by.
    pub(crate) script: Option<String>,
}

impl Job {
    /// Whether Claude knows this command as `task`.
    pub fn is(&self, task: &Task) -> bool {
        match (&self.output, &self.script, &task.command) {
            (Some(output), ..) => output.file_stem() == Some(&task.id),
            (_, Some(script), Some(command)) => task.is_monitor() && shell::runs(script, command),
            _ => false,
        }
    }
}

/// One launcher's folder. A job has up to three files there: its record, its socket and its mark.
#[derive(Clone, Debug)]
pub struct Jobs(Utf8PathBuf);

impl Jobs {
    /// The folder at `path`.
    pub fn at(path: impl Into<Utf8PathBuf>) -> Self {
        Self(path.into())
    }

    /// Where it is.
    pub fn path(&self) -> &Utf8Path {
        &self.0
    }

    /// Makes the folder anew. Keepers wait for a follower only while the lock is held.
    pub fn open(&self) -> io::Result<Lock> {
        // An earlier process with the launcher's pid may have left it.
        let _ = fs_err::remove_dir_all(&self.0);
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.0)?;
        Lock::acquire(&self.0.join("lock"))
    }

    /// The commands that are running, or whose end no Claude has heard of.
    pub fn all(&self) -> Vec<Job> {
        let files = self.0.read_dir_utf8().into_iter().flatten().flatten();
        let ids = files.filter_map(|file| file.file_name().strip_suffix(".job")?.parse().ok());
        let mut jobs: Vec<_> = ids.filter_map(|id| self.get(id)).collect();
        jobs.sort_unstable_by_key(|job| job.id);
        jobs
    }

    /// Keeps a job for the launcher's Claude number `run`, whatever earlier ones do to it.
    pub fn mark(&self, id: JobId, run: u64) -> io::Result<()> {
        switch_files::write_cache(&self.file(id, "mark"), run.to_string().as_bytes())
    }

    /// Has a job ended, if it is waiting for a follower.
    pub fn unmark(&self, id: JobId) {
        let _ = fs_err::remove_file(self.file(id, "mark"));
    }

    pub(crate) fn get(&self, id: JobId) -> Option<Job> {
        serde_json::from_slice(&fs_err::read(self.file(id, "job")).ok()?).ok()
    }

    pub(crate) fn file(&self, id: JobId, kind: &str) -> Utf8PathBuf {
        self.0.join(format!("{id}.{kind}"))
    }
}

#[cfg(unix)]
impl Jobs {
    /// Whether a job is kept for a later Claude than number `run`, by a launcher that still lives.
    pub(crate) fn is_marked(&self, id: JobId, run: u64) -> bool {
        let mark = fs_err::read_to_string(self.file(id, "mark"));
        mark.is_ok_and(|mark| mark.parse().is_ok_and(|next: u64| next > run))
            && Lock::is_held(&self.0.join("lock"))
    }

    /// Makes this the process's folder, and returns the name of a job's socket in it. The whole
    /// path may be too long for a socket.
    pub(crate) fn enter(&self, id: JobId) -> io::Result<String> {
        std::env::set_current_dir(&self.0).map(|()| format!("{id}.sock"))
    }

    pub(crate) fn add(&self, job: &Job) -> io::Result<()> {
        fs_err::write(self.file(job.id, "job"), serde_json::to_vec(job)?)
    }

    pub(crate) fn remove(&self, id: JobId) {
        for kind in ["job", "sock", "mark"] {
            let _ = fs_err::remove_file(self.file(id, kind));
        }
    }
}
