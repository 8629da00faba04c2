//! A home's files. Every path is relative to the home, unless it is absolute.

use std::path::Path;

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::{Home, Must, Tree};

impl Home {
    /// The full path, with the platform's own separators.
    #[track_caller]
    pub fn join(&self, path: impl AsRef<Path>) -> Utf8PathBuf {
        let full = self.path.as_std_path().join(path);
        Utf8PathBuf::try_from(full.components().collect::<std::path::PathBuf>()).must()
    }

    /// Whether anything is there, be it a broken link.
    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.join(path).symlink_metadata().is_ok()
    }

    /// Makes a dir and its parents.
    #[track_caller]
    pub fn mkdir(&self, path: impl AsRef<Path>) -> Utf8PathBuf {
        let path = self.join(path);
        fs_err::create_dir_all(&path).must();
        path
    }

    #[track_caller]
    fn with_parents(&self, path: impl AsRef<Path>) -> Utf8PathBuf {
        let path = self.join(path);
        self.mkdir(path.parent().expect("the path is not the root"));
        path
    }

    /// Writes a file, making its parents.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.with_parents(path);
        fs_err::write(&path, contents).must();
        path
    }

    /// Writes an executable `sh` script.
    #[cfg(unix)]
    #[track_caller]
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> Utf8PathBuf {
        // Were it opened here, a fork on another thread could still hold it open for writing when
        // it is run, which fails with "text file busy".
        let path = self.with_parents(path);
        let writer =
            self.command("/bin/sh").args(["-c", r#"/bin/cat >"$0" && /bin/chmod 755 "$0""#]);
        writer.arg(&path).stdin(format!("#!/bin/sh\n{body}\n")).run().ok();
        path
    }

    /// Makes `link` a symlink to `target`.
    #[track_caller]
    pub fn symlink(&self, target: impl AsRef<Path>, link: impl AsRef<Path>) {
        symlink::symlink_auto(self.join(target), self.with_parents(link)).must();
    }

    /// Sets a mode.
    #[cfg(unix)]
    #[track_caller]
    pub fn chmod(&self, path: impl AsRef<Path>, mode: u32) {
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
        fs_err::set_permissions(self.join(path), permissions).must();
    }

    /// A file's text.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.join(path)).must()
    }

    /// A file's JSON.
    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).must()
    }

    /// Every file, link and mode in the home.
    pub fn tree(&self) -> Tree {
        Tree::of(&self.path)
    }

    /// Asserts that the home is as it was, and names what differs.
    #[track_caller]
    pub fn assert_unchanged(&self, before: &Tree) {
        let changes = before.changes(&self.tree());
        assert!(changes.is_empty(), "the home changed:\n{}", changes.join("\n"));
    }
}
