//! A made-up release, and a home to install it in.

use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use switch_testkit::{Cmd, Home, Place};

use crate::loopback::Server;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
pub(crate) const LINUX: &str = "x86_64-unknown-linux-gnu";
pub(crate) const WINDOWS: &str = "x86_64-pc-windows-msvc";
pub(crate) const TARGETS: [&str; 5] =
    [LINUX, "aarch64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin", WINDOWS];

/// Stands in for `switchctl`. Like the real one, it asks only if stdin is a terminal.
pub(crate) const SWITCHCTL: &str = r#"
[ "$1" = run ] && { eval "$2"; exit; }
printf '%s ran:' "$target"; printf ' <%s>' "$@"; echo
[ "$1" = setup ] || exit 0
case " $* " in *' --yes '*) exit 0 ;; esac
[ -t 0 ] && [ -t 1 ] || exit 9
printf 'Go ahead? ' >&2; read -r answer; [ "$answer" = y ]
"#;

pub(crate) struct Release {
    pub(crate) home: Home,
    pub(crate) url: String,
    server: Option<Server>,
}

impl Release {
    /// It has archives, and no installers yet.
    pub(crate) fn of(targets: &[&str]) -> Self {
        let server = Server::bind().unwrap();
        let home = Home::new(None, Place::Awkward);
        let release = Self { home, url: server.url.clone(), server: Some(server) };
        for target in targets {
            release.pack(target, SWITCHCTL);
        }
        release
    }

    pub(crate) fn published(targets: &[&str]) -> Self {
        Self::of(targets).publish(&[])
    }

    /// Writes the installers with these options, and serves it all.
    pub(crate) fn publish(mut self, options: &[&str]) -> Self {
        self.installers().args(options).run().ok();
        self.server.take().unwrap().publish(&self.dist("")).unwrap();
        self
    }

    pub(crate) fn installers(&self) -> Cmd<'_> {
        let xtask = self.home.command(env!("CARGO_BIN_EXE_xtask"));
        xtask.env("CARGO_TARGET_DIR", self.home.root()).args([
            "installers",
            "--repository",
            &self.url,
        ])
    }

    pub(crate) fn dist(&self, file: &str) -> PathBuf {
        self.home.mkdir(self.home.root().join("dist")).join(file).into()
    }

    /// The address of one of its files.
    pub(crate) fn download(&self, file: &str) -> String {
        format!("{}/releases/download/v{VERSION}/{file}", self.url)
    }

    /// Writes an archive and its checksum, with `script` as `switchctl`.
    pub(crate) fn pack(&self, target: &str, script: &str) {
        let folder = format!("switchctl-{VERSION}-{target}");
        let stage = self.home.root().join(&folder);
        let suffix = if target == WINDOWS { ".exe" } else { "" };
        let switchctl = stage.join(format!("switchctl{suffix}"));
        self.home.script(&switchctl, &format!("target={target}\n{script}"));
        for name in ["launch", "cc-guard", "cc-statusline"] {
            fs_err::copy(&switchctl, stage.join(format!("{name}{suffix}"))).unwrap();
        }
        self.home.write(stage.join("switchctl.vsix"), "extension");
        self.home.write(stage.join("README.md"), "not installed");

        let file = archive(target);
        let pack = if target == WINDOWS { ["zip", "-qr"] } else { ["tar", "-czf"] };
        let mut command = Command::new(pack[0]);
        command.arg(pack[1]).arg(self.dist(&file)).arg(&folder).current_dir(self.home.root());
        assert!(command.status().unwrap().success());
        let sum = Sha256::digest(fs_err::read(self.dist(&file)).unwrap());
        self.home.write(self.dist(&format!("{file}.sha256")), format!("{sum:x}  {file}\n"));
    }

    /// The names in a dir of the home, in order.
    pub(crate) fn list(&self, dir: impl AsRef<Path>) -> Vec<String> {
        let entries = fs_err::read_dir(self.home.join(dir)).unwrap().flatten();
        let mut names: Vec<_> = entries.map(|it| it.file_name().display().to_string()).collect();
        names.sort();
        names
    }
}

pub(crate) fn archive(target: &str) -> String {
    format!("switchctl-{VERSION}-{target}.{}", if target == WINDOWS { "zip" } else { "tar.gz" })
}
