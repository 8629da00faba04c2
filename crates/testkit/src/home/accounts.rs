//! The set-up that most tests begin with.

use serde_json::json;

use crate::Home;

impl Home {
    /// The same home, whose `~/.claude` asks before every tool call but those that `rules` allow.
    #[must_use]
    pub fn allowing(self, rules: &[&str]) -> Self {
        let settings = json!({"permissions": {"allow": rules, "defaultMode": "default"}});
        self.write(".claude/settings.json", settings.to_string());
        self
    }

    /// The same home after `switchctl setup`, with `work` on `~/.claude` and then each of `others`.
    /// All are signed in and trust the project, and our `claude` is first on PATH.
    ///
    /// A login that `~/.claude` has already stays.
    #[must_use]
    #[track_caller]
    pub fn set_up(mut self, others: &[&str]) -> Self {
        if self.login(".claude").is_none() {
            self.sign_in(".claude", "work");
        }
        self.trust(".claude", self.project());
        self.run_setup(&[]);
        for name in others {
            self.add_account(name, &[]);
        }
        self.prepend_path(".claude-switch/bin");
        self
    }

    /// The same home after a `switchctl setup` that finds `work` on `~/.claude` and `personal` beside
    /// it, both signed in. They share nothing, so it works under wine, which makes no links.
    #[must_use]
    #[track_caller]
    pub fn set_up_unlinked(self) -> Self {
        self.sign_in(".claude", "work");
        self.sign_in(".claude-personal", "personal");
        self.run_setup(&["--account", &format!("personal={}", self.join(".claude-personal"))]);
        self
    }

    #[track_caller]
    fn run_setup(&self, options: &[&str]) {
        let (shell, file) = if cfg!(windows) {
            ("powershell", "Documents/profile.ps1")
        } else {
            ("bash", ".bashrc")
        };
        let profile = format!("{shell}={}", self.join(file));
        self.switchctl([&["setup", "work", "--yes", "--profile", &profile], options].concat()).ok();
    }

    /// Adds an account on `~/.claude-NAME` with these `options`, and signs it in behind switchctl's
    /// back. It trusts the project.
    #[track_caller]
    pub fn add_account(&self, name: &str, options: &[&str]) {
        let dir = format!(".claude-{name}");
        self.switchctl([&["add", name, "--no-login"], options].concat()).ok();
        self.sign_in(&dir, name);
        self.trust(&dir, self.project());
    }
}
