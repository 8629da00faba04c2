//! `cargo xtask install`

use std::process::Command;

use anyhow::{Context, Result};

use crate::archive::VSIX;
use crate::release::{Release, executable};
use crate::vscode;
use crate::workspace::Run;

pub(crate) fn run(args: &[String]) -> Result<()> {
    let (root, setup_args) = split(args)?;
    let release = Release::new()?;
    let mut install = release.cargo("install");
    install.args(["--path", "bins", "--force"]);
    if let Some(root) = root {
        install.arg("--root").arg(std::path::absolute(root)?);
    }
    install.run()?;
    // Setup takes the extension from beside the binaries, and one from an earlier build is stale.
    let beside = release.dir().join(VSIX);
    if beside.exists() || setup_args.iter().any(|arg| arg.starts_with("--vscode")) {
        fs_err::copy(vscode::package()?, beside)?;
    }
    // Only cargo knows where its config sent the binaries. These are the ones that it copied.
    Command::new(release.dir().join(executable("switchctl")))
        .arg("setup")
        .args(setup_args)
        .run()
        .context("switchctl is installed but not set up; run `switchctl setup`")
}

/// Takes `--root DIR` out of the arguments for setup.
fn split(args: &[String]) -> Result<(Option<&str>, Vec<&str>)> {
    let (mut root, mut rest) = (None, Vec::new());
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--root=") {
            Some(dir) => root = Some(dir),
            None if arg == "--root" => root = Some(args.next().context("--root needs a dir")?),
            None if arg == "--" => {}
            None => rest.push(arg),
        }
    }
    Ok((root, rest))
}

#[test]
fn only_the_root_is_kept_from_setup() {
    for line in ["work --root a --yes", "--root=a -- work --yes"] {
        let args: Vec<_> = line.split(' ').map(String::from).collect();
        assert_eq!(split(&args).unwrap(), (Some("a"), vec!["work", "--yes"]));
    }
    assert!(split(&["--root".into()]).is_err());
}
