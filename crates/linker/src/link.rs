//! Making, reading and removing one link.

use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use switch_files::{if_present, resolve};

use crate::{Error, itself};

use crate::is_same;

/// What is at a path, without following a link there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Nothing.
    Missing,
    /// A file, which may be a hard link.
    File,
    /// A real dir.
    Dir,
    /// A symlink or a junction.
    Link {
        /// Where it leads in the end, or `None` if it dangles or loops.
        target: Option<Utf8PathBuf>,
    },
}

/// What [`link`] made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linked {
    /// A symlink.
    Symlink,
    /// A Windows junction, which needs no privilege.
    Junction,
    /// A hard link, because symlinks are denied. It splits when either side is replaced by rename,
    /// so it is a [twin](crate::twin).
    HardLink,
    /// A copy, because neither kind of link can be made. It is a [twin](crate::twin) too.
    Copy,
}

/// Says what is at `path`.
pub fn inspect(path: &Utf8Path) -> Result<Entry, Error> {
    let path = itself(path);
    Ok(match if_present(fs_err::symlink_metadata(&path))? {
        None => Entry::Missing,
        Some(it) if it.is_symlink() => {
            Entry::Link { target: resolve(&path).ok().filter(|target| target.exists()) }
        }
        Some(it) if it.is_dir() => Entry::Dir,
        Some(_) => Entry::File,
    })
}

/// Whether the file at `path` lives on as `other` once that name is removed. Through a mount or a
/// symlink two paths can be one name, and removing it removes both.
pub fn is_hard_link(path: &Utf8Path, other: &Utf8Path) -> bool {
    let (Ok(path), Ok(other)) = (resolve(path), resolve(other)) else { return false };
    let in_one_dir =
        path.parent().zip(other.parent()).is_some_and(|(it, other)| is_same(it, other));
    #[cfg(unix)]
    if !path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 1) {
        return false;
    }
    path.is_file()
        && is_same(&path, &other)
        && !(in_one_dir && path.file_name() == other.file_name())
}

/// Makes `path`, where nothing is yet, lead to the existing file or dir `target`.
///
/// The link names the fully resolved target, since some programs follow only one hop.
pub fn link(path: &Utf8Path, target: &Utf8Path) -> Result<Linked, Error> {
    let (path, target) = (itself(path), resolve(target)?);
    let is_dir = fs_err::metadata(&target)?.is_dir();
    if inspect(&path)? != Entry::Missing {
        return Err(Error::Occupied(path));
    }
    let made = if is_dir { link_dir(&path, &target) } else { link_file(&path, &target) };
    let linked = made.map_err(|cause| {
        io::Error::new(cause.kind(), format!("failed to link `{path}` to `{target}`: {cause}"))
    })?;
    if linked == Linked::Copy || is_same(&path, &target) {
        Ok(linked)
    } else {
        Err(Error::Unverified(path))
    }
}

/// Whether a dir at `path` could be a link to `target`. Neither need exist yet. Windows has
/// junctions only on some file systems, and none from or to a network drive.
pub fn can_link_dir(path: &Utf8Path, target: &Utf8Path) -> bool {
    #[cfg(windows)]
    return crate::volume::has_junctions(path) && crate::volume::is_local(target);
    #[cfg(not(windows))]
    {
        let _ = (path, target);
        true
    }
}

#[cfg(not(windows))]
fn link_dir(path: &Utf8Path, target: &Utf8Path) -> io::Result<Linked> {
    symlink::symlink_dir(target, path).map(|()| Linked::Symlink)
}

#[cfg(not(windows))]
fn link_file(path: &Utf8Path, target: &Utf8Path) -> io::Result<Linked> {
    symlink::symlink_file(target, path).map(|()| Linked::Symlink)
}

#[cfg(windows)]
fn link_dir(path: &Utf8Path, target: &Utf8Path) -> io::Result<Linked> {
    // A junction starts as an empty dir, which a failure must not leave under the final name.
    let staged = Utf8PathBuf::from(format!("{path}.switchctl-new"));
    let _ = fs_err::remove_dir(&staged);
    junction::create(target, &staged)
        .and_then(|()| fs_err::rename(&staged, path))
        .inspect_err(|_| drop(fs_err::remove_dir(&staged)))
        .map(|()| Linked::Junction)
}

#[cfg(windows)]
fn link_file(path: &Utf8Path, target: &Utf8Path) -> io::Result<Linked> {
    if symlink::symlink_file(target, path).is_ok() && path.is_symlink() {
        return Ok(Linked::Symlink);
    }
    // The record comes first, so that no twin is ever without one.
    let common = if crate::twin::is_log(path) { Vec::new() } else { fs_err::read(target)? };
    switch_files::write(&crate::twin::record(path), &common)?;
    if crate::twin::is_log(path) && fs_err::hard_link(target, path).is_ok() {
        Ok(Linked::HardLink)
    } else {
        switch_files::write(path, &fs_err::read(target)?).map(|()| Linked::Copy)
    }
}

/// Removes the symlink or junction at `path`, if any. A real file or dir is refused.
pub fn unlink(path: &Utf8Path) -> Result<(), Error> {
    match inspect(path)? {
        Entry::Missing => Ok(()),
        Entry::Link { .. } => Ok(remove_link(itself(path).as_std_path())?),
        Entry::File | Entry::Dir => Err(Error::NotALink(path.to_owned())),
    }
}

pub(crate) fn remove_link(path: &Path) -> io::Result<()> {
    #[cfg(windows)]
    if std::os::windows::fs::FileTypeExt::is_symlink_dir(
        &fs_err::symlink_metadata(path)?.file_type(),
    ) {
        return fs_err::remove_dir(path);
    }
    fs_err::remove_file(path)
}
