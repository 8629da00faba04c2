//! The files that we hand to Claude. They outlive the launcher, because a conversation that is
//! sent to the background starts again from the same arguments.
//!
//! Each set of files is a private folder named after its content, so most starts write nothing.

use std::io;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use switch_protocol::{LauncherRecord, launcher_file};
use switch_registry::StateDir;

const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
const MOST_KEPT: usize = 1000;

/// An empty file in each folder, whose time is that of the folder's last use.
const USED: &str = ".used";

/// The folder that holds `files`, given as relative paths with their content.
pub(super) fn keep(state: &StateDir, files: &[(&str, &[u8])]) -> io::Result<Utf8PathBuf> {
    let folder = state.handed().join(format!("{:016x}", switch_files::stable_hash(files)));
    let is_new = mark_used(&folder).is_err();
    if is_new {
        // Before the files, so that a folder that is being filled is never taken for an old one.
        let _ = switch_files::write_cache(&folder.join(USED), b"");
        prune(state, SystemTime::now());
    }
    for (name, content) in files {
        let path = folder.join(name);
        if fs_err::read(&path).ok().as_deref() != Some(content) {
            switch_files::write_cache(&path, content)?;
        }
    }
    Ok(folder)
}

/// Whether `path` is directly in such a folder.
pub(super) fn holds(state: &StateDir, path: &Utf8Path) -> bool {
    path.ancestors().nth(2) == Some(&state.handed())
}

fn mark_used(folder: &Utf8Path) -> io::Result<()> {
    let mark = fs_err::OpenOptions::new().write(true).open(folder.join(USED))?;
    mark.file().set_modified(SystemTime::now())
}

/// Deletes the folders that are too many, and the old ones that no running launcher can be using.
fn prune(state: &StateDir, now: SystemTime) {
    let modified = |path: &Utf8Path| path.metadata().and_then(|it| it.modified()).ok();
    let folders = state.handed().read_dir_utf8().into_iter().flatten().flatten();
    let mut folders: Vec<_> = folders
        .map(|it| it.into_path())
        .filter_map(|it| Some((modified(&it.join(USED)).or_else(|| modified(&it))?, it)))
        .collect();
    folders.sort_unstable();
    let excess = folders.len().saturating_sub(MOST_KEPT);
    let is_old = |used: SystemTime| now.duration_since(used).is_ok_and(|age| age > KEPT_FOR);
    folders.truncate(excess.max(folders.partition_point(|(used, _)| is_old(*used))));
    if folders.is_empty() {
        return;
    }
    // A launcher copies its arguments a moment before it takes its lock.
    let started = |it: LauncherRecord| {
        modified(&launcher_file(state, it.pid, "lock"))?.checked_sub(Duration::from_secs(60))
    };
    let oldest = LauncherRecord::all(state).into_iter().filter_map(started).min();
    for (at, (used, folder)) in folders.iter().enumerate() {
        if at < excess || oldest.is_none_or(|started| *used < started) {
            let _ = fs_err::remove_dir_all(folder);
        }
    }
}
