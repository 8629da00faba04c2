//! Internal to switchctl: atomic writes, locks and edits as data.
//!
//! Every error names its path. New files are 0600 and new dirs 0700.
//!
//! | To | Use |
//! |---|---|
//! | Read a file of bounded size, or find where a path leads | [`read_optional`], [`resolve`] |
//! | Replace a file so that a crash leaves it old or new | [`write()`], [`write_cache`] |
//! | Add to a file of our own | [`append()`], [`append_lines`] |
//! | Show a change, and later make exactly that one | [`Edit`], [`diff()`], [`Backup`] |
//! | Change a few keys of a JSON file and no other byte | [`JsonText`] |
//! | Make a hash that may be stored | [`stable_hash`] |
//! | Keep other processes out meanwhile | [`Lock`] |
//!
//! ```
//! use switch_files::{Edit, Lock, diff, read_optional, write};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let home = camino::Utf8Path::from_path(scratch.path()).ok_or("not UTF-8")?;
//! let (profile, old, new) = (home.join(".profile"), "export KEY=1\n", "export KEY=1\numask 077\n");
//! write(&profile, old.as_bytes())?;
//!
//! let edit = Edit::content(profile.clone(), read_optional(&profile)?, Some(new.into()));
//! assert_eq!(diff(old, new), "@@ -1 +1,2 @@\n export KEY=***\n+umask 077\n");
//!
//! let _lock = Lock::acquire(&home.join("lock"))?;
//! assert!(edit.commit()?);
//! assert!(!edit.commit()?, "the file is no longer as it was when the edit was planned");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod append;
mod backup;
mod diff;
mod edit;
mod hash;
mod json;
mod lock;
mod mask;
mod platform;
mod read;
#[cfg(unix)]
mod socket;
mod write;

use std::io;

pub use append::{append, append_lines};
pub use backup::{Backup, mirror};
use camino::Utf8Path;
pub use diff::diff;
pub use edit::Edit;
pub use hash::{stable_hash, stable_hasher};
pub use json::JsonText;
pub use lock::Lock;
pub use mask::mask_line;
pub use read::{read_at_most, read_optional, resolve};
#[cfg(unix)]
pub use socket::with_short_path;
pub use write::{is_writable, write, write_cache, write_locked_cache};

/// Creates a dir and any missing above it, for this user alone.
pub fn create_private_dir(path: &Utf8Path) -> io::Result<()> {
    let created = platform::private_dir().recursive(true).create(path);
    created.map_err(|cause| failed("create directory", path, cause))
}

/// Formats an error as fs-err does, for the calls that it does not wrap.
fn failed(action: &str, path: &Utf8Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("failed to {action} `{path}`: {cause}"))
}

fn not_a_file() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file")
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
