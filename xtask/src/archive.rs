//! A release's archives in `target/dist`, each with its checksum beside it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::workspace::{Run, target_dir};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The VS Code extension, which `setup --vscode` looks for beside `switchctl`.
pub(crate) const VSIX: &str = "switchctl.vsix";

/// What a release is built for. The installers choose among the same targets.
pub(crate) const TARGETS: [&str; 5] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
];

pub(crate) fn dir() -> PathBuf {
    target_dir().join("dist")
}

/// This version's archive for one target.
pub(crate) struct Archive {
    pub(crate) target: String,
}

impl Archive {
    pub(crate) fn new(target: &str) -> Self {
        Self { target: target.into() }
    }

    /// Those that have been built.
    pub(crate) fn all() -> Vec<Self> {
        TARGETS.into_iter().map(Self::new).filter(|it| it.path().exists()).collect()
    }

    pub(crate) fn is_for_windows(&self) -> bool {
        self.target.contains("windows")
    }

    /// The one folder in it.
    pub(crate) fn folder(&self) -> String {
        format!("switchctl-{VERSION}-{}", self.target)
    }

    fn file_name(&self) -> String {
        format!("{}.{}", self.folder(), if self.is_for_windows() { "zip" } else { "tar.gz" })
    }

    pub(crate) fn path(&self) -> PathBuf {
        dir().join(self.file_name())
    }

    fn checksum_path(&self) -> PathBuf {
        self.path().with_added_extension("sha256")
    }

    /// Writes it from its [folder](Self::folder) in `parent`.
    pub(crate) fn pack(&self, parent: &Path) -> Result<()> {
        fs_err::create_dir_all(dir())?;
        let mut tar = Command::new("tar");
        // Otherwise macOS adds a `._` file for each file's attributes.
        tar.env("COPYFILE_DISABLE", "1").current_dir(parent);
        tar.arg("-acf").arg(self.path()).arg(self.folder()).run()?;
        Ok(fs_err::write(self.checksum_path(), self.checksum_line()?)?)
    }

    /// Returns its folder in `parent`.
    pub(crate) fn unpack(&self, parent: &Path) -> Result<PathBuf> {
        // GNU tar reads no zip.
        let by_unzip = self.is_for_windows() && !cfg!(windows);
        let (program, flag) = if by_unzip { ("unzip", "-q") } else { ("tar", "-xf") };
        Command::new(program).arg(flag).arg(self.path()).current_dir(parent).run()?;
        Ok(parent.join(self.folder()))
    }

    /// Its checksum line, if that is still the one written when it was packed.
    pub(crate) fn verify(&self) -> Result<String> {
        let line = self.checksum_line()?;
        ensure!(
            fs_err::read_to_string(self.checksum_path())? == line,
            "{} does not match its .sha256 file; run `cargo xtask dist` for it again",
            self.path().display()
        );
        Ok(line)
    }

    /// In the form that `sha256sum --check` reads.
    fn checksum_line(&self) -> Result<String> {
        Ok(format!("{:x}  {}\n", Sha256::digest(fs_err::read(self.path())?), self.file_name()))
    }
}
