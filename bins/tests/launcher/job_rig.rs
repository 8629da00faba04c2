//! A home for background sessions of the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Home, Reply, Request, Screen, eventually};

use crate::rig::{Route, configure, dir, real};

/// A home whose daemons are stopped with it. Killed, they would leave their sockets in `/tmp`.
pub(crate) struct Jobs {
    home: Home,
    pub(crate) accounts: Vec<String>,
}

impl std::ops::Deref for Jobs {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Jobs {
    /// `work` and `others`, with the usage manager on and notifications in `~/told`.
    pub(crate) fn new(route: Route, others: &[&str]) -> Option<Self> {
        let home = real(route, others)?;
        let notify = home.script("notify", r#"echo "$1" >>~/told"#);
        configure(&home, json!({"auto": {"enabled": true}, "notify": {"command": [notify]}}));
        let accounts = ["work"].iter().chain(others).map(|it| it.to_string()).collect();
        Some(Self { home, accounts })
    }

    /// Runs `claude --bg`, and returns the id that it prints.
    #[track_caller]
    pub(crate) fn start(&self, args: &[&str]) -> String {
        let said = self.command("claude").args(["--bg", "--allowed-tools=Bash"]).args(args).run();
        let said = said.ok().stdout;
        said.split_once("backgrounded · ").expect("an id").1[..8].to_owned()
    }

    /// The id of the only job, once it is shown.
    #[track_caller]
    pub(crate) fn only(&self) -> String {
        let mut id = None;
        eventually("a job", || {
            let all = self.switchctl(["sessions", "--json"]).ok().json();
            let mut all = all["sessions"].as_array().into_iter().flatten();
            id = all.find_map(|it| it["job"].as_str().map(str::to_owned));
            id.is_some()
        });
        id.unwrap()
    }

    /// The job's entry in `sessions --json`, or null.
    pub(crate) fn shown(&self, id: &str) -> Value {
        let all = self.switchctl(["sessions", "--json"]).ok().json();
        let mut all = all["sessions"].as_array().into_iter().flatten();
        all.find(|it| it["job"] == id).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, id: &str, account: &str, state: &str) -> Value {
        let mut shown = Value::Null;
        eventually(&format!("{id} to be {state} on {account}"), || {
            shown = self.shown(id);
            shown["account"] == account && shown["state"] == state
        });
        shown
    }

    #[track_caller]
    pub(crate) fn wait_told(&self, text: &str) {
        eventually(text, || self.exists("told") && self.read("told").contains(text));
    }

    /// What Claude has recorded of the job on `account`.
    pub(crate) fn record(&self, account: &str, id: &str) -> Value {
        self.read_json(format!("{}/jobs/{id}/state.json", dir(account)))
    }

    /// Each turn that was answered, by its account.
    pub(crate) fn answered_on(&self) -> Vec<String> {
        let turns = self.mock().turns().into_iter();
        turns.filter(|it| it.status == 200).map(|it| it.account).collect()
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        for account in &self.accounts {
            self.command(format!("claude-{account}")).args(["daemon", "stop", "--any"]).run();
        }
    }
}

/// A terminal that is attached to a job which has met the limit.
pub(crate) fn attached_at_the_limit(home: &Jobs) -> (String, Screen) {
    let id = home.start(&["first prompt"]);
    let screen = home.command("claude").args(["attach", &id]).screen_sized(160, 50);
    screen.wait_for("[work] heard: first prompt");
    home.mock().account("work", |account| account.reject("five_hour"));
    screen.type_line("the chore");
    home.wait_told("waiting for you to detach");
    (id, screen)
}

/// How many tools have answered in the conversation of `request`.
pub(crate) fn steps_done(request: &Request) -> usize {
    request.body["messages"].to_string().matches(r#""type":"tool_result""#).count()
}

/// A call that adds `word` and its folder to `~/steps`.
pub(crate) fn noting(word: impl std::fmt::Display) -> Reply {
    Reply::tool("Bash", json!({"command": format!("echo {word} $(basename $PWD) >>~/steps")}))
}
