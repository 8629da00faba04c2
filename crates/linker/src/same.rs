//! Whether two paths are one file.

use std::path::Path;

use camino::Utf8Path;

/// Whether two paths lead to one existing file or dir, through links of any kind.
pub fn is_same(one: &Utf8Path, other: &Utf8Path) -> bool {
    is_same_file(one.as_ref(), other.as_ref())
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    // Opening them, as `same_file` does, would block on a pipe and fail without read permission.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let identity = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
        identity(one).is_some_and(|one| Some(one) == identity(other))
    }
    #[cfg(not(unix))]
    same_file::is_same_file(one, other).unwrap_or(false)
}
