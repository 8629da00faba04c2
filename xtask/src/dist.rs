//! `cargo xtask dist`

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::release::{BINARIES, Release, executable};
use crate::workspace::{Run, root, target_dir};

/// Each shell, and the file name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "switchctl.bash"),
    ("fish", "switchctl.fish"),
    ("powershell", "switchctl.ps1"),
    ("zsh", "_switchctl"),
];

/// Prints the archive's path, and nothing else, to stdout.
pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`dist` takes no arguments");
    let release = Release::new()?;
    ensure!(
        release.is_static || !cfg!(target_os = "linux"),
        "a Linux archive is static, which needs libc.a; install glibc-static or its like"
    );
    let built = release.build()?;

    let name = format!("switchctl-{}-{}", env!("CARGO_PKG_VERSION"), release.host);
    let scratch = tempfile::tempdir()?;
    let stage = scratch.path().join(&name);
    fs_err::create_dir_all(stage.join("completions"))?;
    for binary in BINARIES.map(executable) {
        fs_err::copy(built.join(&binary), stage.join(&binary))?;
    }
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

    let out = target_dir().join("dist");
    fs_err::create_dir_all(&out)?;
    let archive = out.join(format!("{name}.{}", if cfg!(windows) { "zip" } else { "tar.gz" }));
    Command::new("tar").arg("-acf").arg(&archive).arg(&name).current_dir(scratch.path()).run()?;
    fs_err::write(archive.with_added_extension("sha256"), checksum_line(&archive)?)?;
    println!("{}", archive.display());
    Ok(())
}

/// In the form that `sha256sum --check` reads.
fn checksum_line(file: &Path) -> Result<String> {
    let name = file.file_name().unwrap_or_default().display();
    Ok(format!("{:x}  {name}\n", Sha256::digest(fs_err::read(file)?)))
}
