//! One change to one path, as a value that is first shown and then committed.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use crate::write::{install, sweep};
use crate::{create_private_dir, if_present, parent, platform, read_optional, write};

/// A change to a path, with what the path held when it was planned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// What changes.
    pub path: Utf8PathBuf,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    /// `None` is a missing file.
    Content {
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
    },
    CreateDir,
    RemoveDir,
    Install {
        source: Utf8PathBuf,
    },
    RemoveProgram,
    Rename {
        to: Utf8PathBuf,
    },
}

impl Edit {
    /// Takes a file from `old` to `new`, where `None` is a missing file.
    pub fn content(path: Utf8PathBuf, old: Option<Vec<u8>>, new: Option<Vec<u8>>) -> Self {
        Self { path, kind: Kind::Content { old, new } }
    }

    /// Creates a private dir, and any missing above it.
    pub fn create_dir(path: Utf8PathBuf) -> Self {
        Self { path, kind: Kind::CreateDir }
    }

    /// Removes a dir, if it is empty by then.
    pub fn remove_dir(path: Utf8PathBuf) -> Self {
        Self { path, kind: Kind::RemoveDir }
    }

    /// Puts a copy of the program `source` at `path` by rename, unless it is there already.
    pub fn install(source: Utf8PathBuf, path: Utf8PathBuf) -> io::Result<Option<Self>> {
        let size = fs_err::metadata(&source)?.len();
        let alike =
            fs_err::metadata(&path).is_ok_and(|it| it.len() == size && platform::is_runnable(&it));
        let current = alike && fs_err::read(&source)? == fs_err::read(&path)?;
        Ok((!current).then_some(Self { path, kind: Kind::Install { source } }))
    }

    /// Removes a program that [`Edit::install`] put in place.
    pub fn remove_program(path: Utf8PathBuf) -> Self {
        Self { path, kind: Kind::RemoveProgram }
    }

    /// Gives a file or dir a name that nothing has yet.
    pub fn rename(path: Utf8PathBuf, to: Utf8PathBuf) -> Self {
        Self { path, kind: Kind::Rename { to } }
    }

    /// What is done to the path, in a word.
    pub fn verb(&self) -> &'static str {
        match self.kind {
            Kind::Content { new: None, .. } | Kind::RemoveDir | Kind::RemoveProgram => "remove",
            Kind::Content { old: None, .. } | Kind::CreateDir => "create",
            Kind::Content { .. } => "edit",
            Kind::Install { .. } => "install",
            Kind::Rename { .. } => "move",
        }
    }

    /// The file's bytes when the edit was planned, if it changes the content of one that exists.
    pub fn before(&self) -> Option<&[u8]> {
        if let Kind::Content { old, .. } = &self.kind { old.as_deref() } else { None }
    }

    /// The bytes that the edit writes, if it writes any.
    pub fn after(&self) -> Option<&[u8]> {
        if let Kind::Content { new, .. } = &self.kind { new.as_deref() } else { None }
    }

    /// The program that is copied, if one is.
    pub fn source(&self) -> Option<&Utf8Path> {
        if let Kind::Install { source } = &self.kind { Some(source) } else { None }
    }

    /// Where a rename leads.
    pub fn destination(&self) -> Option<&Utf8Path> {
        if let Kind::Rename { to } = &self.kind { Some(to) } else { None }
    }

    /// Makes the change, unless the path is no longer as planned. Returns whether it was made.
    pub fn commit(&self) -> io::Result<bool> {
        let path = &self.path;
        match &self.kind {
            Kind::Content { old, .. } if read_optional(path)? != *old => return Ok(false),
            Kind::Content { new: Some(bytes), .. } => write(path, bytes)?,
            Kind::Content { new: None, .. } | Kind::RemoveProgram => {
                sweep(path);
                if_present(fs_err::remove_file(path))?;
            }
            Kind::CreateDir => create_private_dir(path)?,
            Kind::RemoveDir => match if_present(fs_err::remove_dir(path)) {
                Err(error) if error.kind() != io::ErrorKind::DirectoryNotEmpty => {
                    return Err(error);
                }
                _ => {}
            },
            Kind::Install { source } => install(source, path)?,
            Kind::Rename { to } if to.symlink_metadata().is_ok() => return Ok(false),
            Kind::Rename { to } => {
                create_private_dir(parent(to))?;
                platform::rename(path, to)?;
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_file_that_changed_since_the_plan_is_left_alone() {
        let (_guard, dir) = scratch();
        let path = dir.join("file");
        let edit = Edit::content(path.clone(), None, Some(b"ours".to_vec()));
        fs_err::write(&path, "theirs").unwrap();
        assert!(!edit.commit().unwrap());
        assert!(!Edit::rename(dir.join("other"), path.clone()).commit().unwrap());
        assert_eq!(fs_err::read(&path).unwrap(), b"theirs");
    }

    #[test]
    fn a_program_is_installed_once_and_never_overwritten_in_place() {
        let (_guard, dir) = scratch();
        let plan = || Edit::install(dir.join("source"), dir.join("bin/copy")).unwrap();
        fs_err::write(dir.join("source"), "one").unwrap();
        assert!(plan().unwrap().commit().unwrap());
        assert_eq!(plan(), None);

        fs_err::hard_link(dir.join("bin/copy"), dir.join("running")).unwrap();
        fs_err::write(dir.join("source"), "two").unwrap();
        assert!(plan().unwrap().commit().unwrap());
        assert_eq!(fs_err::read(dir.join("bin/copy")).unwrap(), b"two");
        assert_eq!(fs_err::read(dir.join("running")).unwrap(), b"one");
    }
}
