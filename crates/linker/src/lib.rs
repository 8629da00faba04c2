//! Symlinks and junctions, and deletes that never follow a link.
//!
//! [`link`] makes the best link that the system allows and says which kind that was. [`delete`]
//! removes a tree and leaves everything that its links lead to; [`survey`] says beforehand what
//! would go. [`inspect`] and [`is_same`] look at links, and [`unlink`] removes one.
//!
//! | Target | Unix | Windows |
//! |---|---|---|
//! | A dir | Symlink | Junction |
//! | A file | Symlink | Symlink where allowed, else a [twin]: a hard link, else a copy |
//!
//! ```
//! # let scratch = tempfile::tempdir()?;
//! # let home = camino::Utf8Path::from_path(scratch.path()).ok_or("not UTF-8")?;
//! let (shared, account) = (home.join("shared"), home.join("account"));
//! std::fs::create_dir(&shared)?;
//! std::fs::create_dir(&account)?;
//! std::fs::write(shared.join("history"), "precious")?;
//!
//! switch_linker::link(&account.join("projects"), &shared)?;
//! assert!(account.join("projects/history").exists());
//!
//! let doomed = switch_linker::survey(&account)?;
//! assert_eq!((doomed.links.len(), doomed.files), (1, 0));
//! switch_linker::delete(&account)?;
//! assert!(shared.join("history").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod delete;
mod link;
mod same;
pub mod twin;
#[cfg(windows)]
mod volume;

use camino::{Utf8Path, Utf8PathBuf};
pub use delete::{Survey, delete, holds, survey};
pub use link::{Entry, Linked, can_link_dir, inspect, is_hard_link, link, unlink};
pub use same::is_same;

/// Why a link could not be made or removed, or a tree deleted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused. The message names the path.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Something else is where the link should go.
    #[error("{0} already exists")]
    Occupied(Utf8PathBuf),
    /// A real file or dir is where a link was expected.
    #[error("{0} is not a link")]
    NotALink(Utf8PathBuf),
    /// A tree to delete has something mounted in it, whose files are another place's too.
    #[error("something is mounted at {}", .0.display())]
    Mounted(std::path::PathBuf),
    /// The system reported success, but the link does not work.
    #[error("the new link {0} does not lead to its target")]
    Unverified(Utf8PathBuf),
}

/// `path` without a trailing `/` or `/.`, either of which makes the system follow a link there.
fn itself(path: &Utf8Path) -> Utf8PathBuf {
    path.components().collect()
}
