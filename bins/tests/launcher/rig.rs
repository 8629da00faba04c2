//! A home that has been set up, and the waits that every test here needs.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use switch_testkit::{
    CLAUDE_VERSION, Call, Gate, Home, Login, Reply, Request, Screen, View, eventually, home, key,
    real_version,
};

/// One red pixel.
pub(crate) const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\
    \0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB`\x82";

/// The config dir of an account. `work` is always the first.
pub(crate) fn dir(name: &str) -> String {
    if name == "work" { ".claude".to_owned() } else { format!(".claude-{name}") }
}

/// Sets up `work` and `others`, with `echo` allowed.
pub(crate) fn set_up(home: Home, others: &[&str]) -> Home {
    home.allowing(&["Bash(echo:*)"]).set_up(others)
}

pub(crate) fn add(home: &Home, name: &str, options: &[&str]) {
    home.switchctl([&["add", name, "--no-login"], options].concat()).ok();
    home.sign_in(dir(name), name);
}

pub(crate) fn fake(others: &[&str]) -> Home {
    set_up(home!(), others)
}

/// How the launcher sees the real Claude Code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Mod,
    /// Through hooks and keys, with the mod turned off.
    Keys,
    /// Through the mod alone, as on Windows.
    NoPty,
}

/// The kind of login that accounts have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seat {
    Individual,
    /// Its organisation hides requests and hooks from mods.
    Team,
}

impl Seat {
    /// Makes the accounts `names`, which have individual logins, seats of this kind.
    pub(crate) fn give_to(self, home: &Home, names: &[&str]) {
        if self == Self::Individual {
            return;
        }
        for name in names {
            let login = Login::new(name).org("Acme").plan("team");
            home.sign_in(dir(name), login.clone());
            home.mock().account(name, |account| account.login = login);
            home.switchctl(["login", name, "--accept"]).ok();
        }
    }
}

/// Sets one key of the settings that the accounts share.
pub(crate) fn set_setting(home: &Home, key: &str, value: Value) {
    const FILE: &str = ".claude/settings.json";
    let mut settings = home.read_json(FILE);
    settings[key] = value;
    home.write(FILE, settings.to_string());
}

/// Gives the project a hook that runs `command` at `event`.
pub(crate) fn add_hook(home: &Home, event: &str, matcher: &str, command: &str) {
    const FILE: &str = "project/.claude/settings.json";
    let mut settings = if home.exists(FILE) { home.read_json(FILE) } else { json!({}) };
    settings["hooks"][event] =
        json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]);
    home.write(FILE, settings.to_string());
}

pub(crate) fn real(route: Route, others: &[&str]) -> Option<Home> {
    let home = set_up(home!().with_real_claude()?, others);
    configure(
        &home,
        json!({"launcher": {"mod": route != Route::Keys, "pty": route != Route::NoPty}}),
    );
    Some(home)
}

/// A real Claude with one turn behind it, on `work`, and `personal` to move to.
pub(crate) fn talking(route: Route, config: Value, options: &str) -> Option<(Home, Screen)> {
    let home = real(route, &["personal"])?;
    configure(&home, config);
    let screen = start(&home, format!("claude {options}").trim_end());
    talk(&home, &screen, "work", "first prompt");
    Some((home, screen))
}

/// Sets whole sections of `config.json`.
pub(crate) fn configure(home: &Home, sections: Value) {
    const FILE: &str = ".claude-switch/config.json";
    let mut config = if home.exists(FILE) { home.read_json(FILE) } else { json!({}) };
    config.as_object_mut().unwrap().extend(sections.as_object().unwrap().clone());
    // Otherwise `cargo xtask contract` could never show that another version hands off.
    if real_version() != CLAUDE_VERSION {
        config["context"]["allow_untested"] = json!(true);
    }
    home.write(FILE, config.to_string());
}

pub(crate) fn auto() -> Value {
    json!({"auto": {"enabled": true}})
}

/// The first turn on `account` that mentions `text`.
#[track_caller]
pub(crate) fn wait_sent(home: &Home, account: &str, text: &str) -> Request {
    home.mock().wait_for_request(|it| it.is_turn() && it.account == account && it.mentions(text))
}

/// Holds the turn of the prompt `the task` before its one tool call, until the gate is opened.
/// After that call `work` is at the limit `claim`, if there is one.
pub(crate) fn held_task(home: &Home, screen: &Screen, claim: Option<&'static str>) -> Gate {
    let gate = Gate::new();
    let step = Reply::tool("Bash", json!({"command": "echo one-step"})).held_by(&gate);
    let is_first = |it: &Request| it.is_turn() && it.prompt() == Some("the task");
    home.mock().script(move |request, account| {
        if let (Some(claim), "work", Some(_)) = (claim, &*request.account, request.tool_result()) {
            account.reject(claim);
        }
        is_first(request).then(|| step.clone())
    });
    screen.type_line("the task");
    home.mock().wait_for_request(is_first);
    gate
}

/// Makes the project a repository with one commit.
pub(crate) fn use_git(home: &Home) {
    let git = "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a";
    home.command("sh").args(["-c", git]).run().ok();
}

/// Installs another mod beside ours.
pub(crate) fn add_mod(home: &Home, source: &str) {
    home.write(".claude/skills/tardy/.claude-plugin/plugin.json", r#"{"name": "tardy"}"#);
    home.write(".claude/skills/tardy/hooks/hooks.json", r#"{"modules": ["./register.js"]}"#);
    home.write(".claude/skills/tardy/hooks/register.js", source);
}

/// Has our mod hear of an edit only after the Enter that follows it, as a busy machine does.
pub(crate) fn delay_edits(home: &Home) {
    let hook = "async ($, e, next) => (await $.clock.sleep(500), next(e))";
    add_mod(home, &format!("export const register = on => on('prompt.edit', {hook})"));
}

/// Presses `key` until `done`. A dialog ignores keys for a moment after it has opened, and shows
/// nothing of that, so a press that has had no effect after a while is repeated.
#[track_caller]
pub(crate) fn press_until(screen: &Screen, key: &str, what: &str, done: impl Fn(&View) -> bool) {
    let mut pressed: Option<Instant> = None;
    eventually(what, || {
        let is_done = screen.view(&done);
        if !is_done && pressed.is_none_or(|at| at.elapsed() > Duration::from_millis(1500)) {
            screen.send(key);
            pressed = Some(Instant::now());
        }
        is_done
    });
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

/// Has the model call a tool, and returns the result that it is sent.
pub(crate) fn call(home: &Home, screen: &Screen, tool: &str, input: Value) -> String {
    let before = home.mock().turns().len();
    screen.type_line(&format!("@tool {tool} {input}"));
    let result = || home.mock().turns()[before..].iter().find_map(Request::tool_result);
    eventually("the tool's result", || result().is_some());
    wait_idle(home, screen);
    result().unwrap()
}

/// The terminal's entry in `sessions --json`, or null.
pub(crate) fn session(home: &Home, screen: &Screen) -> Value {
    let all = home.switchctl(["sessions", "--json"]).ok().json();
    let mut all = all["sessions"].as_array().into_iter().flatten();
    let is_ours =
        |pid: &Value| *pid == screen.pid() || screen.processes().iter().any(|&it| *pid == it);
    all.find(|it| is_ours(&it["pid"])).cloned().unwrap_or_default()
}

#[track_caller]
pub(crate) fn wait_session(
    home: &Home,
    screen: &Screen,
    what: &str,
    holds: impl Fn(&Value) -> bool,
) {
    eventually(what, || holds(&session(home, screen)));
}

#[track_caller]
pub(crate) fn wait_idle(home: &Home, screen: &Screen) {
    wait_session(home, screen, "an idle Claude", |it| {
        // The fake has no mod to wait for.
        let has_route = it["route"] != "starting" || !home.calls().is_empty();
        it["state"] == "idle" && it["conversation"].is_string() && has_route
    });
    screen.wait_for_prompt();
}

/// Sends `/switch`, and waits for the prompt on `account`.
#[track_caller]
pub(crate) fn switch_to(home: &Home, screen: &Screen, account: &str) {
    screen.type_line(&format!("/switch {account}"));
    wait_on(home, screen, account);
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
pub(crate) fn wait_log(home: &Home, text: &str, times: usize) {
    eventually(text, || log(home).matches(text).count() >= times);
}

/// The fake's runs that were supervised.
pub(crate) fn starts(home: &Home) -> Vec<Call> {
    home.calls().into_iter().filter(|call| call.option("--settings").is_some()).collect()
}

/// The pid of the Claude that the terminal's launcher runs now.
pub(crate) fn claude_pid(home: &Home, screen: &Screen) -> Value {
    home.read_json(format!(".claude-switch/requests/{}.json", screen.pid()))["claude_pid"].clone()
}

/// How the log begins a line that the launcher has given to Claude.
pub(crate) fn submitted(route: Route, line: &str) -> String {
    format!("{}: {line}", if route == Route::Keys { "typed" } else { "sent" })
}

/// Rewinds the conversation to before its prompt number `nth`, which Claude puts back in the box.
pub(crate) fn rewind_to(screen: &Screen, nth: usize) {
    screen.type_line("/rewind");
    screen.wait_for("Rewind");
    press_until(screen, key::UP, "the oldest prompt", |view| view.count("❯ first prompt") == 2);
    if nth > 0 {
        screen.send(key::DOWN.repeat(nth));
        screen.wait_until("a later prompt", |view| view.count("❯ first prompt") == 1);
    }
    screen.send(key::ENTER);
    screen.wait_for("1. Restore conversation");
    press_until(screen, "1", "the rewind", |view| !view.text().contains("Rewind"));
    screen.wait_until("the prompt to be back", |view| {
        view.at_prompt() && view.count("heard:") == nth
    });
}

/// Enters a line in mid-turn.
pub(crate) fn queue(screen: &Screen, line: &str) {
    screen.type_line(line);
    // The box shows this only while it is empty.
    screen.wait_for("❯ Press up to edit queued");
}
