//! Homes with accounts, and the steps that most tests take in them.

use serde_json::Value;
use switch_testkit::{Home, Login, Output, Screen};

/// Runs `switchctl` with the words of `line`.
#[track_caller]
pub(crate) fn ctl(home: &Home, line: &str) -> Output {
    home.switchctl(line.split(' '))
}

/// A Team seat at Acme.
pub(crate) fn seat(name: &str) -> Login {
    Login::new(name).org("Acme").plan("team")
}

/// As [`Home::set_up`], with this login on `~/.claude` and no other account.
pub(crate) fn set_up_as(home: Home, login: impl Into<Login>) -> Home {
    home.sign_in(".claude", login);
    home.set_up(&[])
}

/// As [`Home::add_account`], with the options as one line.
#[track_caller]
pub(crate) fn add(home: &Home, name: &str, options: &str) {
    home.add_account(name, &Vec::from_iter(options.split_whitespace()));
}

/// A home with `work` and `personal`, which share everything.
pub(crate) fn two() -> Home {
    switch_testkit::home!().set_up(&["personal"])
}

/// What the registry has about an account, or null.
pub(crate) fn stored(home: &Home, name: &str) -> Value {
    let registry = home.read_json(".claude-switch/accounts.json");
    let mut accounts = registry["accounts"].as_array().into_iter().flatten();
    accounts.find(|account| account["name"] == name).cloned().unwrap_or_default()
}

/// Asserts that `line` fails with `text` in its message, and changes nothing.
#[track_caller]
pub(crate) fn refused(home: &Home, line: &str, text: &str) -> Output {
    let before = users_tree(home);
    let output = ctl(home, line).says(text);
    assert_ne!(output.code, 0, "{output}");
    assert_eq!(before.changes(&users_tree(home)), [""; 0], "{line}");
    output
}

/// The home, less what a running launcher or Claude writes by itself.
pub(crate) fn users_tree(home: &Home) -> switch_testkit::Tree {
    let mut tree = switch_testkit::Tree::up_to(home.path(), 1 << 20).at_rest();
    let busy = [
        "/requests",
        "/usage",
        "/identity",
        "/sessions",
        "/conversations",
        "/reviewed",
        "switch/log",
    ];
    tree.0.retain(|path, _| !busy.iter().any(|part| path.contains(part)));
    tree
}

/// Starts `program` on a wide terminal, and waits for Claude's prompt.
#[track_caller]
pub(crate) fn start(home: &Home, program: &str) -> Screen {
    let screen = home.command(program).screen_sized(160, 100);
    screen.wait_for_prompt();
    screen
}

/// Sends a prompt, and waits for the answer of the login `name`.
#[track_caller]
pub(crate) fn talk(screen: &Screen, name: &str, text: &str) {
    screen.wait_for_prompt();
    screen.type_line(text);
    screen.wait_for(&format!("[{name}] heard: {text}"));
}

#[track_caller]
pub(crate) fn leave(screen: &Screen) {
    screen.wait_for_prompt();
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
}

/// Runs a `switchctl` line that signs in, pastes the code of `login`, and waits for the end.
#[track_caller]
pub(crate) fn sign_in(home: &Home, line: &str, login: impl Into<Login>) -> Screen {
    let screen = home.command("switchctl").args(line.split(' ')).screen_sized(160, 100);
    screen.wait_for("Paste code here");
    screen.type_line(&login.into().code());
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
    screen
}

/// Gives `home` a `BROWSER` that writes its URL to `~/opened`.
pub(crate) fn with_browser(mut home: Home) -> Home {
    let script = r#"printf '%s\n%s\n' "$1" "$BROWSER" >~/opening; mv ~/opening ~/opened"#;
    home.set_env("BROWSER", home.script("my browser", script));
    home
}

/// The URL that the browser has been given.
#[track_caller]
pub(crate) fn opened(home: &Home) -> String {
    switch_testkit::eventually("the browser has opened", || home.exists("opened"));
    let text = home.read("opened");
    fs_err::remove_file(home.join("opened")).expect("it is there");
    let (url, browser) = text.split_once('\n').expect("two lines");
    assert!(!browser.contains("switchctl"), "the browser's own BROWSER is {browser}");
    url.to_owned()
}

/// The names of the links at the top of `dir`.
pub(crate) fn links(home: &Home, dir: &str) -> Vec<String> {
    let entries = home.join(dir).read_dir_utf8().expect("a dir").flatten();
    let links = entries.filter(|it| it.path().is_symlink());
    let mut names: Vec<_> = links.map(|it| it.file_name().to_owned()).collect();
    names.sort();
    names
}

/// Whether the account in `dir` has our hook, statusline and skill.
pub(crate) fn has_our_entries(home: &Home, dir: &str) -> bool {
    let settings = fs_err::read_to_string(home.join(dir).join("settings.json")).unwrap_or_default();
    let skill = home.join(dir).join("skills/switch/SKILL.md").exists();
    let found = [settings.contains("cc-guard"), settings.contains("cc-statusline"), skill];
    assert!(found.iter().all(|&it| it == skill), "only some of them: {found:?}");
    skill
}

/// Leaves the account `name` as version 0.1.0 would have made it: with no record of why it shares,
/// or of what it was given.
pub(crate) fn as_released(home: &Home, name: &str) {
    let mut registry = home.read_json(".claude-switch/accounts.json");
    for account in registry["accounts"].as_array_mut().into_iter().flatten() {
        if account["name"] == name {
            let sharing = account["sharing"].as_object_mut().expect("it shares");
            sharing.retain(|key, _| ["level", "from", "own"].contains(&key.as_str()));
        }
    }
    for file in ["accounts.json", "accounts.json.good"] {
        home.write(format!(".claude-switch/{file}"), registry.to_string());
    }
    for record in ["copies", "links"] {
        let _ = fs_err::remove_file(home.join(format!(".claude-{name}/switchctl-{record}.json")));
    }
}

/// Runs a `switchctl` line on a terminal, signs in if there is a `login`, and answers `question`.
#[track_caller]
pub(crate) fn answer(home: &Home, line: &str, login: Option<Login>, question: &str, answer: &str) {
    let screen = home.command("switchctl").args(line.split(' ')).screen_sized(200, 100);
    if let Some(login) = login {
        screen.wait_for("Paste code here");
        screen.type_line(&login.code());
    }
    screen.wait_for(question);
    screen.send(format!("{answer}\r"));
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
}

/// Whether a file that is really in `dir`, and not behind a link, holds `text`.
pub(crate) fn holds(home: &Home, dir: &str, text: &str) -> bool {
    let has_it = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(text);
    if home.join(dir).is_file() {
        return has_it(home.read(dir).as_bytes());
    }
    // Only our programs are larger.
    let tree = switch_testkit::Tree::up_to(home.join(dir), 1 << 20);
    tree.0.values().any(|it| matches!(it, switch_testkit::Entry::File(_, bytes) if has_it(bytes)))
}
