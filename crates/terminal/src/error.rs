//! What can go wrong.

use std::io;
use std::path::PathBuf;
use std::process::Command;

/// Why a terminal could not be opened or a child started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user's terminal could not be set up.
    #[error("cannot take over the terminal")]
    Open(#[source] io::Error),
    /// The system has no pseudo-terminal to give. [`Hosting::Inherit`](crate::Hosting) needs none.
    #[error("cannot open a pseudo-terminal")]
    Pty(#[source] io::Error),
    /// The last child has not exited yet.
    #[error("another program is still running in this terminal")]
    Busy,
    /// The command's working directory is missing.
    #[error("cannot enter the folder {path:?}")]
    #[non_exhaustive]
    Directory {
        /// The directory, as the command named it.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The program could not be run.
    #[error("cannot start {program:?}")]
    #[non_exhaustive]
    Spawn {
        /// The program, as the command named it.
        program: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

impl Error {
    /// The system reports a missing directory and a missing program alike.
    pub(crate) fn starting(command: &Command, source: io::Error) -> Self {
        match command.get_current_dir() {
            Some(path) if !path.is_dir() => Self::Directory { path: path.into(), source },
            _ => Self::Spawn { program: command.get_program().into(), source },
        }
    }
}
