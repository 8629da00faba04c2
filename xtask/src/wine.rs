//! `cargo xtask wine`

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::cross::{WINDOWS, cargo_for};
use crate::workspace::{Run, installed, root, target_dir};
use crate::{tally, tools};

const MINGW: &str = "x86_64-w64-mingw32-gcc";

/// No offer to download a browser, no desktop entries, and no debugger that waits after a crash.
const UNWANTED: &str = "mshtml,winemenubuilder.exe,winedbg.exe=";

/// The dir of the programs that stand in for what Windows users have installed.
const STAND_INS: &str = "stand-ins";

/// Every build names the same packages and a test, so that each dependency gets the same features
/// and is compiled once.
const PACKAGES: [&str; 5] =
    ["switch-files", "switch-profile", "switch-registry", "switch-testkit", "switchctl"];

/// What runs when no arguments choose otherwise.
const TESTS: [&str; 3] = ["--lib", "--test=testkit", "--test=windows"];

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(
        installed("wineserver") && installed(MINGW),
        "this needs wine and MinGW; on Debian, install wine, wine64 and gcc-mingw-w64-x86-64-win32"
    );
    let dir = target_dir().join("wine");
    let cargo = |subcommand| {
        let mut cargo = cargo_for(subcommand, WINDOWS)?;
        cargo.arg("--target-dir").arg(&dir).args(PACKAGES.map(|name| format!("--package={name}")));
        anyhow::Ok(cargo)
    };
    cargo("build")?.args(["--bin=fake-claude", "--bin=on-console", "--test=windows"]).run()?;
    tools::fetch_claude_for_windows()?;
    let wine = Wine::start(&dir, tools::fetch_powershell_for_windows()?)?;
    let runner = format!("target.{WINDOWS}.runner={:?}", wine.command_line(loader()));
    let tests = TESTS.iter().filter(|_| args.is_empty());
    tally::run(cargo("test")?.args(["--no-fail-fast", "--config", &runner]).args(tests).args(args))
}

/// Debian's `wine` is a script that complains at every start when the 32-bit half is missing.
fn loader() -> &'static str {
    ["/usr/lib/wine/wine64"].into_iter().find(|path| Path::new(path).exists()).unwrap_or("wine")
}

/// A wine prefix of our own and its server, which ends when this is dropped.
struct Wine {
    dir: PathBuf,
    /// The dir of `pwsh.exe`.
    powershell: PathBuf,
}

impl Wine {
    fn start(dir: &Path, powershell: PathBuf) -> Result<Self> {
        fs_err::create_dir_all(dir.join("home"))?;
        fs_err::create_dir_all(dir.join("prefix"))?;
        let wine = Self { dir: dir.into(), powershell };
        let ready = dir.join("prefix/ready");
        if !ready.exists() {
            // With `mscoree` on, it would offer to download .NET. Later PowerShell needs that library.
            let offline = format!("WINEDLLOVERRIDES=mscoree,{UNWANTED}");
            wine.quietly("env", &[&offline, loader(), "wineboot", "--init"])?;
            wine.quietly(loader(), &["winecfg", "-v", "win10"])?;
            wine.stop();
            // Wine shows a link as a plain dir, so deleting would go through it.
            let users = dir.join("prefix/drive_c/users");
            Command::new("find").arg(users).args(["-type", "l", "-delete"]).run()?;
            fs_err::write(ready, "")?;
        }
        for library in ["bcryptprimitives", "conpty"] {
            Command::new(MINGW)
                .arg(root().join(format!("xtask/wine/{library}.c")))
                .args(["-shared", "-lbcrypt", "-o"])
                .arg(dir.join(format!("prefix/drive_c/windows/system32/{library}.dll")))
                .run()?;
        }
        fs_err::create_dir_all(dir.join(STAND_INS))?;
        let git = dir.join(STAND_INS).join("git.exe");
        Command::new(MINGW).arg(root().join("xtask/wine/git.c")).arg("-o").arg(git).run()?;
        // Were a test the first to start them, wine's services would keep its output open.
        wine.stop();
        wine.quietly("wineserver", &["--persistent"])?;
        wine.quietly(loader(), &["wineboot"])?;
        Ok(wine)
    }

    /// `program` with nothing of the user's environment or home.
    fn command_line(&self, program: &str) -> Vec<String> {
        let windows = |path: &Path| format!("Z:{}", path.display()).replace('/', r"\");
        let helpers = self.dir.join(WINDOWS).join("debug");
        let mut line = vec!["env".into(), "-i".into()];
        let kept = ["PATH", "CI", "INSTA_UPDATE", "RUST_BACKTRACE", "SWITCHCTL_KEEP"];
        line.extend(
            kept.iter().filter_map(|name| Some(format!("{name}={}", env::var(name).ok()?))),
        );
        line.extend([
            format!("HOME={}", self.dir.join("home").display()),
            format!("WINEPREFIX={}", self.dir.join("prefix").display()),
            format!("SWITCHCTL_WINE={}", windows(&helpers)),
            format!("SWITCHCTL_TOOLS={}", windows(&tools::dir())),
            format!(
                "WINEPATH={};{}",
                windows(&self.powershell),
                windows(&self.dir.join(STAND_INS))
            ),
            format!("INSTA_WORKSPACE_ROOT={}", windows(root())),
            "LANG=C.UTF-8".into(),
            // Ending a program while it starts another can hang wine, and load makes that likelier.
            "RUST_TEST_THREADS=1".into(),
            "WINEDEBUG=-all".into(),
            format!("WINEDLLOVERRIDES={UNWANTED}"),
            program.into(),
        ]);
        line
    }

    fn quietly(&self, program: &str, args: &[&str]) -> Result<()> {
        let line = self.command_line(program);
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]).args(args);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).run()
    }

    /// Ends what runs in this prefix only. It fails when nothing does.
    fn stop(&self) {
        _ = self.quietly("wineserver", &["--kill"]);
        _ = self.quietly("wineserver", &["--wait"]);
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        self.stop();
    }
}
