//! Deleting a tree, and nothing outside it.

use std::path::PathBuf;

use camino::Utf8Path;
use switch_files::if_present;

use crate::link::remove_link;
use crate::{Error, itself};

/// What [`delete`] would remove.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The links that would be unlinked, in order. What they lead to stays.
    pub links: Vec<PathBuf>,
    /// How many files would be deleted.
    pub files: u64,
    /// Their total size.
    pub bytes: u64,
}

/// Looks through the tree at `path` without following a link or opening a file.
pub fn survey(path: &Utf8Path) -> Result<Survey, Error> {
    let mut found = Survey::default();
    let mut waiting = vec![itself(path).into_std_path_buf()];
    while let Some(path) = waiting.pop() {
        match if_present(fs_err::symlink_metadata(&path))? {
            None => {}
            Some(it) if it.is_symlink() => found.links.push(path),
            Some(it) if it.is_dir() => {
                for entry in if_present(fs_err::read_dir(&path))?.into_iter().flatten() {
                    waiting.push(entry?.path());
                }
            }
            Some(it) => {
                found.files += 1;
                found.bytes += it.len();
            }
        }
    }
    found.links.sort();
    Ok(found)
}

/// Deletes the tree at `path`, if any. A link, even at `path` itself, is only unlinked.
pub fn delete(path: &Utf8Path) -> Result<(), Error> {
    // Links go first: if the rest fails, what is left is safe to delete with any tool.
    for link in survey(path)?.links {
        if_present(remove_link(&link))?;
    }
    let path = itself(path);
    match if_present(fs_err::symlink_metadata(&path))? {
        None => {}
        // This follows no link either, not even one that appears meanwhile.
        Some(it) if it.is_dir() => fs_err::remove_dir_all(path)?,
        Some(_) => fs_err::remove_file(path)?,
    }
    Ok(())
}
