//! A home with the accounts `work`, on `~/.claude`, and `personal`.

use serde_json::Value;
use switch_registry::{Env, StateDir};
use switch_testkit::fake::edit_json;
use switch_testkit::{Cmd, Home, Login, Screen, eventually, home};

pub(crate) const WORK: &str = ".claude";
pub(crate) const PERSONAL: &str = ".claude-personal";

pub(crate) fn fake() -> Home {
    home!().allowing(&[]).set_up(&["personal"])
}

pub(crate) fn real() -> Option<Home> {
    Some(home!().with_real_claude()?.allowing(&[]).set_up(&["personal"]))
}

/// A Team seat at Acme.
pub(crate) fn seat(name: &str) -> Login {
    Login::new(name).org("Acme").plan("team")
}

/// `home` with the Team seat `corp` too, which shares nothing.
pub(crate) fn with_corp(home: Home) -> Home {
    home.add_account("corp", &[]);
    home.sign_in(".claude-corp", seat("corp"));
    home.switchctl(["review", "corp"]).ok();
    home.trust(".claude-corp", home.project());
    home
}

pub(crate) fn leave(screen: &Screen) {
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
}

pub(crate) fn env(home: &Home) -> Env {
    home.vars().iter().collect()
}

pub(crate) fn state(home: &Home) -> StateDir {
    StateDir::locate(&env(home)).unwrap()
}

/// A command from its words.
pub(crate) fn command<'a>(home: &'a Home, line: &str) -> Cmd<'a> {
    let mut words = line.split(' ');
    home.command(words.next().unwrap()).args(words)
}

/// Sets a key in the settings that both accounts share.
pub(crate) fn set_shared(home: &Home, key: &str, value: Value) {
    edit_json(home.join(".claude/settings.json").as_ref(), |it| it[key] = value).unwrap();
}

/// Sets a key in the settings of `personal` alone.
pub(crate) fn set_personal(home: &Home, key: &str, value: Value) {
    let path = format!("{PERSONAL}/settings.json");
    let mut settings = home.read_json(&path);
    settings[key] = value;
    fs_err::remove_file(home.join(&path)).unwrap();
    home.write(path, settings.to_string());
}

pub(crate) fn sessions(home: &Home) -> Vec<Value> {
    let all = home.switchctl(["sessions", "--json"]).ok().json();
    all["sessions"].as_array().cloned().unwrap()
}

/// Runs `command` on a terminal, until its Claude has told the launcher that it is up.
pub(crate) fn start(home: &Home, command: Cmd<'_>) -> Screen {
    let screen = command.screen_sized(250, 50);
    wait_idle(home, &screen);
    screen
}

pub(crate) fn wait_idle(home: &Home, screen: &Screen) {
    screen.wait_for_prompt();
    let is_idle = |it: &Value| {
        it["pid"] == screen.pid() && it["state"] == "idle" && it["conversation"].is_string()
    };
    eventually("an idle Claude", || sessions(home).iter().any(is_idle));
}

/// Says `text`, and waits for the end of a turn that is made with the credential `who`.
pub(crate) fn talk(home: &Home, screen: &Screen, who: &str, text: &str) {
    screen.type_line(text);
    screen.wait_for(&format!("[{who}] heard: {text}"));
    wait_idle(home, screen);
}

pub(crate) fn wait_log(home: &Home, text: &str) {
    let log = || fs_err::read_to_string(home.join(".claude-switch/log")).unwrap_or_default();
    eventually(text, || log().contains(text));
}

pub(crate) fn listed(home: &Home, name: &str) -> Value {
    let list = home.switchctl(["list", "--json"]).ok().json();
    list["accounts"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}
