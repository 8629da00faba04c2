//! Where a launcher listens.

use std::io;

use interprocess::local_socket::Name;
use switch_registry::StateDir;

/// Runs `connect_or_bind` with the name of the launcher's socket.
///
/// The socket is in `requests/`, which only its owner can enter.
#[cfg(unix)]
pub(crate) fn with_name<T>(
    state: &StateDir,
    pid: u32,
    connect_or_bind: impl FnOnce(Name<'_>) -> io::Result<T>,
) -> io::Result<T> {
    use interprocess::local_socket::{GenericFilePath, ToFsName};

    switch_files::with_short_path(&crate::launcher_file(state, pid, "sock"), |path| {
        connect_or_bind(path.to_fs_name::<GenericFilePath>()?)
    })
}

/// Runs `connect_or_bind` with the name of the launcher's pipe.
///
/// A pipe's default permissions let only its creator, administrators and the system write to it.
#[cfg(windows)]
pub(crate) fn with_name<T>(
    _state: &StateDir,
    pid: u32,
    connect_or_bind: impl FnOnce(Name<'_>) -> io::Result<T>,
) -> io::Result<T> {
    use interprocess::local_socket::{GenericNamespaced, ToNsName};

    connect_or_bind(format!("claude-switch-{pid}").to_ns_name::<GenericNamespaced>()?)
}

/// Limits how long a peer that has gone quiet can hold us. Windows pipes have no such limit.
pub(crate) fn set_patience(
    stream: &interprocess::local_socket::Stream,
    patience: Option<std::time::Duration>,
) {
    use interprocess::local_socket::traits::Stream;

    let _ = stream.set_recv_timeout(patience);
    let _ = stream.set_send_timeout(patience);
}
