//! A home that has been set up, and the waits that every test here needs.

use serde_json::{Value, json};
use switch_testkit::{Call, Home, Screen, eventually, home};

/// The config dir of an account. `work` is always the first.
pub(crate) fn dir(name: &str) -> String {
    if name == "work" { ".claude".to_owned() } else { format!(".claude-{name}") }
}

/// Sets up `work`, adds `others`, and signs all in. The project is trusted on `work` alone.
pub(crate) fn set_up(mut home: Home, others: &[&str]) -> Home {
    let permissions = json!({"permissions": {"allow": ["Bash(echo:*)"], "defaultMode": "default"}});
    home.write(".claude/settings.json", permissions.to_string());
    home.sign_in(".claude", "work");
    home.switchctl(["setup", "work", "--yes", "--profile", "bash=~/.bashrc"]).ok();
    for name in others {
        add(&home, name, &[]);
    }
    home.trust(".claude", home.project());
    home.prepend_path(".claude-switch/bin");
    home
}

pub(crate) fn add(home: &Home, name: &str, options: &[&str]) {
    home.switchctl([&["add", name, "--no-login"], options].concat()).ok();
    home.sign_in(dir(name), name);
}

pub(crate) fn fake(others: &[&str]) -> Home {
    set_up(home!(), others)
}

pub(crate) fn real(others: &[&str]) -> Option<Home> {
    Some(set_up(home!().with_real_claude()?, others))
}

pub(crate) fn configure(home: &Home, config: Value) {
    home.write(".claude-switch/config.json", config.to_string());
}

/// Runs a command line on a terminal, until Claude has told the launcher that it is up.
pub(crate) fn start(home: &Home, line: &str) -> Screen {
    let mut words = line.split(' ');
    let screen = home.command(words.next().expect("a program")).args(words).screen_sized(160, 50);
    wait_idle(home, &screen);
    screen
}

/// Says `text` and waits for the whole of `account`'s turn.
pub(crate) fn talk(home: &Home, screen: &Screen, account: &str, text: &str) {
    screen.type_line(text);
    screen.wait_for(&format!("[{account}] heard: {text}"));
    wait_idle(home, screen);
}

/// The terminal's entry in `sessions --json`, or null.
pub(crate) fn session(home: &Home, screen: &Screen) -> Value {
    let all = home.switchctl(["sessions", "--json"]).ok().json();
    let mut all = all["sessions"].as_array().into_iter().flatten();
    all.find(|it| it["pid"] == screen.pid()).cloned().unwrap_or_default()
}

#[track_caller]
pub(crate) fn wait_session(
    home: &Home,
    screen: &Screen,
    what: &str,
    holds: impl Fn(&Value) -> bool,
) {
    let _shown = ShowOnPanic(home, screen);
    eventually(what, || holds(&session(home, screen)));
}

#[track_caller]
pub(crate) fn wait_idle(home: &Home, screen: &Screen) {
    wait_session(home, screen, "an idle Claude", |it| {
        it["state"] == "idle" && it["conversation"].is_string()
    });
    screen.wait_for_prompt();
}

#[track_caller]
pub(crate) fn wait_on(home: &Home, screen: &Screen, account: &str) {
    wait_session(home, screen, account, |it| {
        it["account"] == account && it["conversation"].is_string()
    });
    wait_idle(home, screen);
}

/// What launchers have saved of the user's typing.
pub(crate) fn drafts(home: &Home) -> Vec<String> {
    let files = home.join(".claude-switch/requests").read_dir_utf8().unwrap().flatten();
    let drafts = files.filter(|file| file.file_name().ends_with(".draft.md"));
    drafts.map(|file| home.read(file.path())).collect()
}

pub(crate) fn log(home: &Home) -> String {
    fs_err::read_to_string(home.join(".claude-switch/log")).unwrap_or_default()
}

#[track_caller]
pub(crate) fn wait_log(home: &Home, screen: &Screen, text: &str, times: usize) {
    let _shown = ShowOnPanic(home, screen);
    eventually(text, || log(home).matches(text).count() >= times);
}

/// The fake's runs that were supervised.
pub(crate) fn starts(home: &Home) -> Vec<Call> {
    home.calls().into_iter().filter(|call| call.option("--settings").is_some()).collect()
}

/// Shows the screen and the log if the test fails while this lives.
pub(crate) struct ShowOnPanic<'a>(pub(crate) &'a Home, pub(crate) &'a Screen);

impl Drop for ShowOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}\n{}", self.1, log(self.0));
        }
    }
}
