//! Copies of files as they were before an edit.

use std::io;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::{parent, write};

const PREFIX: &str = "before-";
const RUNS_KEPT: usize = 20;

/// Where a copy of the absolute `path` goes under `dir`: at its own path, so that it is easy to find.
pub fn mirror(dir: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let names = path.components().filter_map(|part| match part {
        Utf8Component::Prefix(drive) => Some(drive.as_str().replace([':', '\\', '?'], "")),
        Utf8Component::Normal(name) => Some(name.to_owned()),
        _ => None,
    });
    names.fold(dir.to_owned(), |path, name| path.join(name))
}

/// The copies made by one run. Its dir exists once it holds a copy.
#[derive(Debug)]
pub struct Backup(Utf8PathBuf);

impl Backup {
    /// A run under `backups`. Stamps must sort by time.
    pub fn new(backups: &Utf8Path, stamp: &str) -> Self {
        Self(backups.join(format!("{PREFIX}{stamp}")))
    }

    /// Keeps `bytes` as the copy of `path`.
    pub fn keep(&self, path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
        write(&mirror(&self.0, path), bytes)
    }

    /// Returns this run's dir if it holds anything, having dropped the oldest runs.
    ///
    /// The very first stays, since it alone shows the files as they were without us.
    pub fn finish(self) -> Option<Utf8PathBuf> {
        let entries = parent(&self.0).read_dir_utf8().ok().filter(|_| self.0.exists())?.flatten();
        let mut others: Vec<_> = entries
            .filter(|entry| entry.file_name().starts_with(PREFIX) && entry.path() != self.0)
            .map(|entry| entry.into_path())
            .collect();
        others.sort();
        for old in others.iter().skip(1).rev().skip(RUNS_KEPT - 2) {
            let _ = fs_err::remove_dir_all(old);
        }
        Some(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn the_first_and_the_latest_runs_are_kept_and_other_names_are_not_ours() {
        let (_guard, dir) = scratch();
        fs_err::create_dir(dir.join("another-tool")).unwrap();
        assert_eq!(Backup::new(&dir, "empty").finish(), None);
        for run in 10..35 {
            let backup = Backup::new(&dir, &run.to_string());
            backup.keep("/home/sam/.bashrc".into(), b"text").unwrap();
            assert!(backup.finish().unwrap().join("home/sam/.bashrc").is_file());
        }
        assert_eq!(dir.read_dir().unwrap().count(), RUNS_KEPT + 1);
        let kept = |name| dir.join(name).exists();
        assert!(
            kept("another-tool") && kept("before-10") && kept("before-16") && !kept("before-15")
        );
    }
}
