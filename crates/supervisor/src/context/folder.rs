//! The launcher's own folder. tmux and terminal emulators open a new pane in the folder of the
//! foreground process, which is the launcher and not Claude.

use camino::{Utf8Path, Utf8PathBuf};
use fs_err::File;

/// Keeps this process in Claude's folder, except while the user's relative paths are needed.
#[derive(Debug, Default)]
pub(crate) struct OwnFolder {
    /// The folder that we were started in, which may be renamed, while we are in this other one.
    away: Option<(File, Utf8PathBuf)>,
    /// How many things need the folder that we were started in.
    holds: usize,
}

impl OwnFolder {
    /// Goes to `folder`. Windows would then refuse to delete it.
    pub(crate) fn follow(&mut self, folder: &Utf8Path) {
        if cfg!(windows) || self.holds > 0 || self.away.as_ref().is_some_and(|it| it.1 == folder) {
            return;
        }
        self.go_back();
        if let Ok(first) = File::open(".")
            && std::env::set_current_dir(folder).is_ok()
        {
            self.away = Some((first, folder.to_owned()));
        }
    }

    /// Goes back to the folder that we were started in, and stays until it is released.
    pub(crate) fn hold(&mut self) {
        self.holds += 1;
        self.go_back();
    }

    pub(crate) fn release(&mut self) {
        self.holds = self.holds.saturating_sub(1);
    }

    pub(crate) fn release_all(&mut self) {
        self.holds = 0;
    }

    fn go_back(&mut self) {
        #[cfg(unix)]
        if let Some((first, _)) = self.away.take() {
            let _ = rustix::process::fchdir(first.file());
        }
    }
}

impl Drop for OwnFolder {
    fn drop(&mut self) {
        self.go_back();
    }
}
