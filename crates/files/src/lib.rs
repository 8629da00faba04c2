//! Internal to switchctl: atomic writes, locks and edits as data.
//!
//! Every error names its path. New files are 0600 and new dirs 0700.

mod backup;
mod diff;
mod edit;
mod lock;
mod mask;
mod platform;
mod read;
mod write;

pub use backup::{Backup, mirror};
pub use diff::diff;
pub use edit::Edit;
pub use lock::Lock;
pub use mask::mask_line;
pub use read::{read_at_most, read_optional, resolve};
pub use write::{create_private_dir, is_writable, write, write_cache};

use std::io;

use camino::Utf8Path;

/// Words an error as fs-err does, for the calls that it does not wrap.
fn failed(action: &str, path: &Utf8Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("failed to {action} `{path}`: {cause}"))
}

/// The dir that holds `path`.
fn parent(path: &Utf8Path) -> &Utf8Path {
    path.parent().filter(|dir| !dir.as_str().is_empty()).unwrap_or(Utf8Path::new("."))
}

/// Turns "not found" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
fn scratch() -> (tempfile::TempDir, camino::Utf8PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = resolve(Utf8Path::from_path(dir.path()).unwrap()).unwrap();
    (dir, path)
}
