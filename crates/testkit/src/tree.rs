//! Everything under a dir, for tests of what a command changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::Must;

/// The entries under a dir by relative path, with `/` between the parts. Links are not followed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree(pub BTreeMap<String, Entry>);

/// One entry of a [`Tree`]. On Windows a mode only says whether the entry is read-only.
#[derive(Clone, PartialEq, Eq)]
pub enum Entry {
    /// A dir and its mode.
    Dir(u32),
    /// A file's mode and bytes. A socket or pipe has no bytes.
    File(u32, Vec<u8>),
    /// A symlink or junction, and its target.
    Link(PathBuf),
}

impl Tree {
    /// Reads all of `dir`.
    pub fn of(dir: impl AsRef<Path>) -> Self {
        Self::up_to(dir, u64::MAX)
    }

    /// As [`Tree::of`], but a file of more than `size` bytes holds only its length, as text.
    pub fn up_to(dir: impl AsRef<Path>, size: u64) -> Self {
        let mut tree = Self::default();
        tree.add(dir.as_ref(), "", size).must();
        tree
    }

    /// A running program may rename or delete an entry after it has been listed. It is left out.
    fn add(&mut self, dir: &Path, prefix: &str, size: u64) -> io::Result<()> {
        for entry in fs_err::read_dir(dir)? {
            let entry = entry?;
            let name = format!("{prefix}{}", entry.file_name().display());
            match self.read(&entry.path(), &name, size) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                entry => drop(self.0.insert(name, entry?)),
            }
        }
        Ok(())
    }

    fn read(&mut self, path: &Path, name: &str, size: u64) -> io::Result<Entry> {
        let data = fs_err::symlink_metadata(path)?;
        #[cfg(unix)]
        let mode = std::os::unix::fs::MetadataExt::mode(&data) & 0o7777;
        #[cfg(not(unix))]
        let mode = if data.permissions().readonly() { 0o444 } else { 0o666 };
        Ok(if data.is_symlink() {
            Entry::Link(fs_err::read_link(path)?)
        } else if data.is_dir() {
            self.add(path, &format!("{name}/"), size)?;
            Entry::Dir(mode)
        } else if data.len() > size {
            Entry::File(mode, data.len().to_string().into())
        } else {
            Entry::File(mode, if data.is_file() { fs_err::read(path)? } else { vec![] })
        })
    }

    /// Leaves out `path` and all below it.
    pub fn without(mut self, path: &str) -> Self {
        self.0.retain(|name, _| !Path::new(name).starts_with(path));
        self
    }

    /// Leaves out the temporary files, which a running program may have at any moment.
    pub fn at_rest(mut self) -> Self {
        self.0.retain(|name, _| !name.contains(".tmp") && !name.contains(".switchctl-"));
        self
    }

    /// What differs in `later`, in order of path: `+ new`, `- gone` and `~ changed`.
    pub fn changes(&self, later: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.0.keys().chain(later.0.keys()).collect();
        let change = |name| match (self.0.get(name), later.0.get(name)) {
            (None, _) => Some(format!("+ {name}")),
            (_, None) => Some(format!("- {name}")),
            (old, new) => (old != new).then(|| format!("~ {name}")),
        };
        names.into_iter().filter_map(change).collect()
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dir(mode) => write!(f, "dir {mode:o}"),
            Self::File(mode, bytes) if bytes.len() > 2000 => {
                write!(f, "{mode:o} {} bytes", bytes.len())
            }
            Self::File(mode, bytes) => write!(f, "{mode:o} {:?}", String::from_utf8_lossy(bytes)),
            Self::Link(target) => write!(f, "-> {}", target.display()),
        }
    }
}
