//! `cargo xtask dist`

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::archive::{Archive, VSIX};
use crate::release::{BINARIES, Release, executable};
use crate::workspace::{Run, root};
use crate::{options, vscode};

/// Each shell, and the file name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "switchctl.bash"),
    ("fish", "switchctl.fish"),
    ("powershell", "switchctl.ps1"),
    ("zsh", "_switchctl"),
];

/// Prints the archive's path, and nothing else, to stdout.
pub(crate) fn run(args: &[String]) -> Result<()> {
    let [binaries, vsix] = options::parse(args, ["--binaries", "--vsix"])?;
    let release = Release::new()?;
    let vsix = vsix.map_or_else(vscode::package, |file| Ok(file.into()))?;
    let built = binaries.map_or_else(|| build(&release), |dir| Ok(std::path::absolute(dir)?))?;

    let archive = Archive::new(&release.host);
    let scratch = tempfile::tempdir()?;
    let stage = scratch.path().join(archive.folder());
    fs_err::create_dir_all(stage.join("completions"))?;
    for binary in BINARIES.map(executable) {
        fs_err::copy(built.join(&binary), stage.join(&binary))?;
    }
    fs_err::copy(vsix, stage.join(VSIX))?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs_err::copy(root().join(file), stage.join(file))?;
    }
    for (shell, file) in COMPLETIONS {
        let mut switchctl = Command::new(built.join(executable("switchctl")));
        // Nothing of the builder's own accounts may get into the archive.
        switchctl.env_clear().env("HOME", scratch.path()).env("USERPROFILE", scratch.path());
        let script = switchctl.args(["completions", shell]).read()?;
        ensure!(!script.is_empty(), "`switchctl completions {shell}` printed nothing");
        fs_err::write(stage.join("completions").join(file), script + "\n")?;
    }

    archive.pack(scratch.path())?;
    println!("{}", archive.path().display());
    Ok(())
}

fn build(release: &Release) -> Result<PathBuf> {
    ensure!(
        release.is_static || !cfg!(target_os = "linux"),
        "a Linux archive is static, which needs libc.a; install glibc-static or its like"
    );
    release.build()
}
