//! Finding and reading files.

use std::io::{self, Read};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::{failed, if_present, not_a_file, parent, platform};

/// The most that [`read_optional`] reads. A settings file with ten thousand rules is a twentieth.
const SIZE_LIMIT: u64 = 8 << 20;

/// As many as Linux follows.
const MOST_LINKS: u32 = 40;

/// The absolute path that `path` leads to, with no link left in it.
///
/// The end of it need not exist: the result is then where a write would create it.
pub fn resolve(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    follow(path, MOST_LINKS).map_err(|cause| failed("resolve", path, cause))
}

fn follow(path: &Utf8Path, links_left: u32) -> io::Result<Utf8PathBuf> {
    let missing = match dunce::canonicalize(path) {
        Ok(real) => return real.try_into().map_err(camino::FromPathBufError::into_io_error),
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        Err(error) => return Err(error),
    };
    let above = || follow(parent(path), links_left);
    match path.components().next_back() {
        Some(Utf8Component::ParentDir) => Ok(parent(&above()?).to_owned()),
        Some(Utf8Component::Normal(name)) => {
            let dir = above()?;
            let entry = dir.join(name);
            if !entry.is_symlink() {
                return Ok(entry);
            }
            let links_left =
                links_left.checked_sub(1).ok_or_else(|| io::Error::other("too many links"))?;
            follow(&dir.join(entry.read_link_utf8()?), links_left)
        }
        _ => Err(missing),
    }
}

/// A file's bytes, or `None` if it is missing. A file past 8 MiB is refused unread.
pub fn read_optional(path: &Utf8Path) -> io::Result<Option<Vec<u8>>> {
    read_at_most(path, SIZE_LIMIT)
}

/// As [`read_optional`], for a file that may be as large as `limit`, which is in whole MiB.
pub fn read_at_most(path: &Utf8Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let read = || {
        let Some(file) = if_present(platform::open_at_once(path))? else { return Ok(None) };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(not_a_file());
        }
        if metadata.len() <= limit {
            // The spare byte lets the read that finds the end do so without growing the buffer.
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            if file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
                return Ok(Some(bytes));
            }
        }
        let cause = format!("it is larger than {} MiB", limit >> 20);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, cause))
    };
    read().map_err(|cause| failed("read", path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_missing_tail_is_kept() {
        let (_guard, dir) = scratch();
        assert_eq!(resolve(&dir.join("a/./b/../c/")).unwrap(), dir.join("a/c"));
    }

    #[cfg(unix)]
    #[test]
    fn dangling_links_are_followed_and_loops_refused() {
        use std::os::unix::fs::symlink;
        let (_guard, dir) = scratch();
        symlink("second", dir.join("first")).unwrap();
        symlink("gone/file", dir.join("second")).unwrap();
        assert_eq!(resolve(&dir.join("first/tail")).unwrap(), dir.join("gone/file/tail"));
        symlink("gone/../loop", dir.join("loop")).unwrap();
        assert!(resolve(&dir.join("loop")).unwrap_err().to_string().contains("too many links"));
    }

    #[test]
    fn missing_is_none_and_huge_is_refused() {
        let (_guard, dir) = scratch();
        let path = dir.join("huge");
        assert_eq!(read_optional(&path).unwrap(), None);
        fs_err::File::create(&path).unwrap().set_len(SIZE_LIMIT + 1).unwrap();
        let error = read_optional(&path).unwrap_err().to_string();
        assert_eq!(error, format!("failed to read `{path}`: it is larger than 8 MiB"));
    }
}
