//! Reaching a Unix socket whose path is longer than the system allows.

use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use camino::Utf8Path;

/// A socket's path is limited to about this many bytes.
const LONGEST: usize = 100;

/// Runs `connect_or_bind` with `socket`, or with a short way into its folder if that is too long.
pub fn with_short_path<T>(
    socket: &Utf8Path,
    connect_or_bind: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    if socket.as_str().len() <= LONGEST {
        return connect_or_bind(socket.as_ref());
    }
    let (folder, name) =
        socket.parent().zip(socket.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    if cfg!(target_os = "linux") {
        let folder = fs_err::File::open(folder)?;
        return connect_or_bind(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()).as_ref());
    }
    let private = tempfile::tempdir_in("/tmp")?;
    let link = private.path().join("r");
    fs_err::os::unix::fs::symlink(folder, &link)?;
    connect_or_bind(&link.join(name))
}
