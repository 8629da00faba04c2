//! Deleting a tree, and nothing outside it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use switch_files::if_present;

use crate::link::remove_link;
use crate::same::is_same_file;
use crate::{Error, itself};

/// What [`delete`] would remove.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Survey {
    /// The links that would be unlinked, in order. What they lead to stays.
    pub links: Vec<PathBuf>,
    /// Where something is mounted, in order. With any, [`delete`] refuses.
    pub mounts: Vec<PathBuf>,
    /// How many files would be deleted.
    pub files: u64,
    /// Their total size.
    pub bytes: u64,
}

/// Looks through the tree at `path` without following a link or opening a file.
pub fn survey(path: &Utf8Path) -> Result<Survey, Error> {
    let mut found = Survey::default();
    walk(path, |path, it| {
        if it.is_symlink() {
            return found.links.push(path.to_owned());
        }
        if is_mount(path) {
            found.mounts.push(path.to_owned());
        }
        if !it.is_dir() {
            found.files += 1;
            found.bytes += it.len();
        }
    })?;
    found.links.sort();
    found.mounts.sort();
    Ok(found)
}

/// Whether the file or dir `other` is in the tree at `path`, under any name.
pub fn holds(path: &Utf8Path, other: &Path) -> Result<bool, Error> {
    let mut holds = false;
    walk(path, |path, it| holds |= !it.is_symlink() && is_same_file(path, other))?;
    Ok(holds)
}

fn walk(path: &Utf8Path, mut visit: impl FnMut(&Path, &Metadata)) -> Result<(), Error> {
    let mut waiting = vec![itself(path).into_std_path_buf()];
    while let Some(path) = waiting.pop() {
        let Some(metadata) = if_present(fs_err::symlink_metadata(&path))? else { continue };
        visit(&path, &metadata);
        if metadata.is_dir() {
            for entry in if_present(fs_err::read_dir(&path))?.into_iter().flatten() {
                waiting.push(entry?.path());
            }
        }
    }
    Ok(())
}

#[cfg(unix)]
fn is_mount(path: &Path) -> bool {
    // A bind mount may be on the device of the dir that holds it, so Linux is asked.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        if let Ok(status) = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
            && status.stx_attributes_mask.contains(StatxAttributes::MOUNT_ROOT)
        {
            return status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT);
        }
    }
    is_on_another_device(path)
}

#[cfg(unix)]
fn is_on_another_device(path: &Path) -> bool {
    let device =
        |path: &Path| path.metadata().ok().map(|it| std::os::unix::fs::MetadataExt::dev(&it));
    path.is_dir() && path.parent().and_then(device).is_some_and(|it| Some(it) != device(path))
}

/// Windows mounts with a junction, which is a link.
#[cfg(windows)]
fn is_mount(_: &Path) -> bool {
    false
}

/// Deletes the tree at `path`, if any. A link, even at `path` itself, is only unlinked. If anything
/// is mounted in the tree, nothing is deleted.
pub fn delete(path: &Utf8Path) -> Result<(), Error> {
    let Survey { links, mounts, .. } = survey(path)?;
    if let Some(mount) = mounts.into_iter().next() {
        return Err(Error::Mounted(mount));
    }
    // Links go first: if the rest fails, what is left is safe to delete with any tool.
    for link in links {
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

#[cfg(unix)]
#[test]
fn a_dir_of_another_file_system_is_told_by_its_device() {
    assert!(is_on_another_device("/dev".as_ref()));
    assert!(!is_on_another_device(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")));
}
