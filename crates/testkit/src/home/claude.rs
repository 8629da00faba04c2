//! The `claude` of a home, and its config dirs.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::fake::{Config, edit_json};
use crate::wait::Watched;
use crate::{Call, Fake, Home, Login, Mock, Must, eventually, tool, tools};

/// How many homes have the real Claude now.
static RUNNING: Watched<usize> = Watched::new(0);

/// The mock, and one of the few turns at running the real Claude.
#[derive(Debug)]
pub(super) struct Real(Mock);

impl Real {
    fn start() -> Self {
        let most = std::thread::available_parallelism().map_or(2, |cores| (cores.get() / 2).max(2));
        RUNNING.wait(Duration::MAX, |running| (*running < most).then(|| *running += 1));
        Self(Mock::start())
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        RUNNING.change(|running| *running -= 1);
    }
}

impl Home {
    /// Where the home's own `claude` is, first on its PATH.
    pub fn claude_path(&self) -> Utf8PathBuf {
        self.root.join("bin").join(format!("claude{EXE_SUFFIX}"))
    }

    pub(super) fn put_claude(&self, program: &Path) {
        if cfg!(windows) {
            fs_err::copy(program, self.claude_path()).must();
        } else {
            symlink::symlink_file(program, self.claude_path()).must();
        }
    }

    /// The same home with no `claude` at all.
    pub fn without_claude(self) -> Self {
        fs_err::remove_file(self.claude_path()).must();
        self
    }

    /// The same home with the real Claude Code, which can reach only [`mock`](Self::mock). The test
    /// is skipped if Claude Code was not fetched, and on a Mac unless `CI=true`.
    ///
    /// It waits until few enough other tests are running one, so make one such home per test.
    #[track_caller]
    pub fn with_real_claude(self) -> Option<Self> {
        if cfg!(target_os = "macos") && !tools::is_ci() {
            tools::skip("the real Claude Code would use this Mac's Keychain");
        }
        let claude = tool("claude")?;
        let mut home = self.without_claude();
        // On Windows it would be copied, and it is large.
        if cfg!(unix) || fs_err::hard_link(&claude, home.claude_path()).is_err() {
            home.put_claude(&claude);
        }
        let real = Real::start();
        let certificate = home.write(home.root.join("mock.pem"), real.0.certificate());
        home.set_env("NODE_EXTRA_CA_CERTS", certificate);
        for name in ["ANTHROPIC_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"]
        {
            home.set_env(name, real.0.url());
        }
        home.set_env("NO_PROXY", "127.0.0.1,localhost");
        for name in [
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_TELEMETRY",
            // It would run git, which may use SSH and so go round the proxy.
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        ] {
            home.set_env(name, "1");
        }
        // Otherwise a sign-in would open the machine's browser.
        home.set_env("BROWSER", "true");
        home.real = Some(real);
        Some(home)
    }

    /// The API that the real Claude talks to.
    #[track_caller]
    pub fn mock(&self) -> &Mock {
        &self.real.as_ref().expect("only a home with the real Claude has a mock").0
    }

    /// `.claude` stands for an unset `CLAUDE_CONFIG_DIR`, whose state is in `~/.claude.json`.
    fn config(&self, dir: impl AsRef<Path>) -> Config {
        let dir = Some(self.join(dir)).filter(|dir| *dir != self.join(".claude"));
        Config::new(self.path.as_std_path(), dir.map(Into::into))
    }

    /// Writes a made-up login into a config dir, such as `.claude` or `.claude-personal`, and marks
    /// its onboarding as done. Other keys of its `.claude.json` stay.
    #[track_caller]
    pub fn sign_in(&self, dir: impl AsRef<Path>, login: impl Into<Login>) {
        let login = login.into();
        self.config(&dir).sign_in(&login).must();
        self.edit_state(dir, |state| {
            state["hasCompletedOnboarding"] = json!(true);
            state["hasSeenAutoDefaultNudge"] = json!(true);
        });
        if let Some(Real(mock)) = &self.real {
            mock.account(&login.name.clone(), |account| account.login = login);
        }
    }

    /// Takes the login out of a config dir.
    #[track_caller]
    pub fn sign_out(&self, dir: impl AsRef<Path>) {
        self.config(dir).sign_out().must();
    }

    /// Who is signed in to a config dir.
    pub fn login(&self, dir: impl AsRef<Path>) -> Option<Login> {
        self.config(dir).login()
    }

    /// Records that the user of a config dir has trusted `folder`.
    #[track_caller]
    pub fn trust(&self, dir: impl AsRef<Path>, folder: impl AsRef<Path>) {
        let folder = self.join(folder).into_string();
        let folder = if cfg!(windows) { folder.replace('\\', "/") } else { folder };
        self.edit_state(dir, |state| {
            state["projects"][folder.as_str()]["hasTrustDialogAccepted"] = json!(true);
        });
    }

    /// Changes the `.claude.json` of a config dir.
    #[track_caller]
    pub fn edit_state(&self, dir: impl AsRef<Path>, change: impl FnOnce(&mut Value)) {
        edit_json(&self.config(dir).state, change).must();
    }

    /// Changes how the fake behaves on a config dir, by writing `fake-claude.json` in it.
    #[track_caller]
    pub fn fake(&self, dir: impl AsRef<Path>, change: impl FnOnce(&mut Fake)) {
        let dir = self.config(dir).dir;
        let mut fake = Fake::load(&dir);
        change(&mut fake);
        fake.save(&dir).must();
    }

    /// Every run of the fake so far, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        Call::read(self.root.join("calls.jsonl").as_std_path())
    }

    /// The first run of the fake that `matches`, once there is one.
    #[track_caller]
    pub fn wait_for_call(&self, mut matches: impl FnMut(&Call) -> bool) -> Call {
        let mut found = None;
        eventually("the fake claude has a matching call", || {
            found = self.calls().into_iter().find(&mut matches);
            found.is_some()
        });
        found.expect("the wait ended")
    }

    /// The transcripts that a config dir has for the project dir, in order of name.
    pub fn transcripts(&self, dir: impl AsRef<Path>) -> Vec<Utf8PathBuf> {
        let dir = self.join(dir).join("projects").join(crate::project_name(self.project.as_str()));
        let files =
            dir.read_dir_utf8().into_iter().flatten().flatten().map(|file| file.into_path());
        let mut found: Vec<_> = files.filter(|path| path.extension() == Some("jsonl")).collect();
        found.sort();
        found
    }
}
