//! The ways to start a shell.

/// How a shell is started, which decides the files that it reads. PowerShell has one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As most terminals on Linux start it.
    Interactive,
    /// As SSH, tmux and the terminals of macOS start it.
    Login,
    /// As `SHELL -c` does.
    Script,
    /// As `SHELL -lc` does.
    LoginScript,
}

impl Mode {
    pub(super) fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Interactive => &["-i", "-c"],
            Self::Login => &["-l", "-i", "-c"],
            Self::Script => &["-c"],
            Self::LoginScript => &["-l", "-c"],
        }
    }
}
