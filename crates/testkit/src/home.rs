//! A scratch home and the environment that goes with it.

mod accounts;
mod claude;
mod files;

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::fake::{LOG_VAR, read_json};
use crate::output::Filters;
use crate::process::Brand;
use crate::{Cmd, Must, Output, fake_claude, tools};

/// What a home's path is like.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// Short and plain.
    Plain,
    /// With spaces, quotes, a dollar sign and accents.
    Awkward,
    /// Too long for the name of a socket.
    Long,
}

/// An empty home dir with a `project` dir in it, and an environment that leads nowhere else.
///
/// PATH has the fake `claude`, our binaries and the system's dirs. Temporary files go beside the
/// home, so they stay out of [`tree`](Self::tree). Dropping it ends every process started in it
/// and deletes it; with `SWITCHCTL_KEEP=1` the files stay.
#[derive(Debug)]
pub struct Home {
    root: Utf8PathBuf,
    path: Utf8PathBuf,
    project: Utf8PathBuf,
    bins: Option<PathBuf>,
    vars: BTreeMap<OsString, OsString>,
    brand: Brand,
    real: Option<claude::Real>,
    _scratch: TempDir,
}

impl Home {
    /// A home with the binaries in `bins` on its PATH. [`home!`](crate::home!) calls this.
    pub fn new(bins: Option<&Path>, place: Place) -> Self {
        let keep = env::var_os("SWITCHCTL_KEEP").is_some();
        // The temporary dir of macOS is so deep that sockets under it would have no room.
        let parent = if cfg!(target_os = "macos") { "/tmp".into() } else { env::temp_dir() };
        let scratch =
            tempfile::Builder::new().prefix("sw").disable_cleanup(keep).tempdir_in(parent);
        let scratch = scratch.must();
        let root = Utf8PathBuf::try_from(dunce::canonicalize(scratch.path()).must()).must();
        let path = root.join(match place {
            Place::Plain => "home".into(),
            Place::Awkward if cfg!(windows) => "Zoë O'Neil ’é’ $x & co".into(),
            Place::Awkward => "Zoë O'Neil \"é\" ’x’ $y & co".into(),
            Place::Long => "long-home-".repeat(12),
        });
        let mut home = Self {
            project: path.join("project"),
            bins: bins.map(|dir| dunce::canonicalize(dir).must()),
            vars: BTreeMap::new(),
            brand: Brand::new("TESTKIT_HOME"),
            real: None,
            _scratch: scratch,
            root,
            path,
        };
        for dir in [&home.project, &home.root.join("tmp"), &home.root.join("bin")] {
            fs_err::create_dir_all(dir).must();
        }
        home.fill_environment();
        home.put_claude(fake_claude());
        home
    }

    /// A plain home without our binaries, for the tests of a library.
    pub fn bare() -> Self {
        Self::new(None, Place::Plain)
    }

    fn fill_environment(&mut self) {
        let (root, path, brand) = (self.root.clone(), self.path.clone(), self.brand.clone());
        let mut dirs = vec![root.join("bin").into_std_path_buf()];
        dirs.extend(self.bins.clone());
        dirs.extend(tools::system_path(root.as_std_path()));
        self.set_env("PATH", env::join_paths(dirs).must());
        self.set_env("HOME", &path);
        self.set_env(brand.name, brand.value);
        self.set_env(LOG_VAR, root.join("calls.jsonl"));
        for name in ["TMPDIR", "TMUX_TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"] {
            self.set_env(name, root.join("tmp"));
        }
        self.set_env("USER", "sam");
        self.set_env("TZ", "UTC");
        self.set_env("TERM", "xterm-256color");
        self.set_env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        self.set_env("POWERSHELL_TELEMETRY_OPTOUT", "1");
        self.set_env("POWERSHELL_UPDATECHECK", "Off");
        if cfg!(windows) {
            self.set_env("USERPROFILE", &path);
            self.set_env("APPDATA", path.join(r"AppData\Roaming"));
            self.set_env("LOCALAPPDATA", path.join(r"AppData\Local"));
            self.set_env("TEMP", root.join("tmp"));
            self.set_env("TMP", root.join("tmp"));
            for name in ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT"] {
                self.vars.extend(env::var_os(name).map(|value| (name.into(), value)));
            }
        } else {
            self.set_env("SHELL", "/bin/bash");
        }
    }

    /// The home dir.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// `~/project`, where commands start.
    pub fn project(&self) -> &Utf8Path {
        &self.project
    }

    /// The dir around the home, for a test's own files. It is deleted with the home.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The whole environment of a command.
    pub fn vars(&self) -> &BTreeMap<OsString, OsString> {
        &self.vars
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.vars.insert(name.into(), value.as_ref().into());
    }

    /// Puts `dir`, relative to the home, first on PATH, as a profile does with `.claude-switch/bin`.
    pub fn prepend_path(&mut self, dir: impl AsRef<Path>) {
        let rest = env::split_paths(&self.vars[OsStr::new("PATH")]);
        let path = env::join_paths([self.join(dir).into_std_path_buf()].into_iter().chain(rest));
        self.set_env("PATH", path.must());
    }

    /// A program, by its path or its name on the home's PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd<'_> {
        crate::contract::stop_if_listing();
        Cmd::new(self, program.as_ref())
    }

    /// Runs `switchctl` with no terminal.
    #[track_caller]
    pub fn switchctl(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Output {
        self.command("switchctl").args(args).run()
    }

    /// The live processes that were started in this home, orphans and daemons included.
    pub fn processes(&self) -> Vec<u32> {
        self.brand.pids()
    }

    /// `text` as an [`Output`] would show it: with `[HOME]`, `[ROOT]`, `[BIN]`, `[ID:name]`,
    /// `[UUID]`, `[PID]` and `[TIME]`.
    pub fn normalise(&self, text: &str) -> String {
        self.filters().apply(text)
    }

    pub(crate) fn filters(&self) -> Filters {
        let mut filters = Vec::new();
        let bins = self.bins.as_deref().and_then(Path::to_str).map(|bins| (bins, "[BIN]"));
        for (path, name) in
            [(self.path.as_str(), "[HOME]"), (self.root.as_str(), "[ROOT]")].into_iter().chain(bins)
        {
            let in_json = path.replace('\\', r"\\").replace('"', "\\\"");
            let spellings = [path.into(), in_json, path.replace('\\', "/")];
            filters.extend(spellings.map(|spelling| (spelling, name.to_owned())));
        }
        let registry = read_json(self.join(".claude-switch/accounts.json").as_std_path());
        for account in registry["accounts"].as_array().into_iter().flatten() {
            if let Some((id, name)) = account["id"].as_str().zip(account["name"].as_str()) {
                filters.push((id.into(), format!("[ID:{name}]")));
            }
        }
        Filters(filters)
    }
}

impl Home {
    /// A shell script in a mount namespace of its own. The test is skipped where there can be none.
    pub fn with_own_mounts(&self, script: &str) -> Option<Cmd<'_>> {
        let unshare = crate::tool("unshare")?;
        let shell =
            || self.command(&unshare).args(["--mount", "--propagation=private", "sh", "-ec"]);
        if shell().arg("true").run().code != 0 {
            crate::skip("a mount namespace needs root");
        }
        Some(shell().arg(script))
    }
}

impl Drop for Home {
    #[expect(clippy::print_stderr, reason = "it goes with the failed test's output")]
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(log) = fs_err::read_to_string(self.join(".claude-switch/log"))
        {
            eprintln!("{log}");
        }
        self.brand.end_all();
    }
}
