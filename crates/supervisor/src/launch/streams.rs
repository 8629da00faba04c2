//! Who reads what we say before Claude starts.

use std::io::{IsTerminal, stderr};

/// Whether a person sees standard error.
pub(super) fn is_watched() -> bool {
    stderr().is_terminal()
}

/// Whether standard error goes into the file or pipe of standard output, as after `2>&1`. A line of
/// ours would then be taken for Claude's answer.
pub(super) fn are_joined() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(std::io::stdout()), rustix::fs::fstat(stderr()))
    {
        return !is_watched() && (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    false
}
