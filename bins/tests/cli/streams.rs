//! Colour, closed pipes, and text from outside.

use std::process::Stdio;

use switch_testkit::{Login, home};

const ESC: char = '\x1b';

#[test]
fn colour_is_for_terminals_that_do_not_refuse_it() {
    let home = home!().set_up_unlinked();
    for line in ["--help", "list", "config", "doctor", "lsit", "rename nobody x"] {
        let command = home.command("switchctl").args(line.split(' '));
        let piped = command.clone().run();
        assert!(!piped.stdout.contains(ESC) && !piped.stderr.contains(ESC), "{line}: {piped}");

        let is_styled = |no_colour: &str| {
            let screen = command.clone().env("NO_COLOR", no_colour).screen();
            screen.wait_exit();
            // Clearing a line of progress is not a style.
            screen.view(|view| {
                String::from_utf8_lossy(view.raw()).replace("\x1b[K", "").contains(ESC)
            })
        };
        assert!(is_styled("") && !is_styled("1"), "{line}");
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_stops_no_change() {
    let home = home!().set_up_unlinked();
    let lines = [
        "--help",
        "",
        "list --json",
        "config",
        "completions zsh",
        "env work",
        "add third --no-login",
    ];
    for line in lines {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = home.command("switchctl").args(line.split_whitespace()).into_std();
        let output = command.stdin(Stdio::null()).stdout(closed).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !stderr.contains("error"), "{line}: {stderr}");
    }
    home.switchctl(["list"]).ok().says("third");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_any_other_way_is_an_error() {
    let home = home!().set_up_unlinked();
    let full = home.command("sh").args(["-c", "switchctl list --json > /dev/full"]).run();
    full.exits(1).says("cannot write the output");
}

#[test]
fn a_refusal_exits_1_with_a_hint_and_prints_no_result() {
    let home = home!().set_up_unlinked();
    let before = home.read(".claude-switch/accounts.json");
    for line in ["login wrok", "rename work personal", "switch personal", "env nobody"] {
        assert_eq!(home.switchctl(line.split(' ')).exits(1).says("hint:").stdout, "", "{line}");
    }
    home.switchctl(["setup", "--uninstall"]).exits(1).says("--yes");
    assert_eq!(home.read(".claude-switch/accounts.json"), before);
}

/// Sets the title, rings the bell and reverses the line, if a terminal is let to obey it.
const ORDERS: &str = "\x1b]0;obeyed\x07\u{9b}31m\u{202e}";

#[test]
fn control_characters_in_emails_and_paths_stay_text() {
    let home = home!().set_up_unlinked();
    let (dir, folder) = (home.mkdir(format!("dir{ORDERS}")), home.mkdir(format!("src{ORDERS}")));
    let login = Login::new("odd").email(&format!("odd{ORDERS}@example.com"));
    home.sign_in(&dir, login.org(ORDERS).plan("team"));
    home.fake(&dir, |fake| fake.usage.scoped = [(ORDERS.into(), 50.0)].into());

    let mut spelled_out = 0;
    let mut check = |words: &[&str]| {
        let screen = home.command("switchctl").args(words).cwd(&folder).screen();
        screen.wait_exit();
        screen.view(|view| {
            let raw = ["\x1b]0;", "\x07", "\u{9b}", "\u{202e}"].map(|it| view.printed(it));
            assert_eq!(raw, [false; 4], "{words:?}\n{view:?}");
            spelled_out += usize::from(view.printed(r"\u{1b}]0;obeyed"));
        });
    };
    check(&["add", "odd", "--dir", dir.as_str(), "--no-login", "--from", "work"]);
    let launch = home.command("launch").args(["--account", "odd", "--"]).cwd(&folder).screen();
    launch.wait_for_prompt();
    for line in [
        "login odd --accept",
        "list --refresh",
        "bind odd",
        "which",
        "status",
        "sessions",
        "auto explain",
        "doctor",
        "log",
        "share odd config",
        "unbind",
        "completions fish --word=o -- login",
        "migrate --dry-run",
        "env odd --shell bash",
        "env odd --shell fish",
        "env odd --json",
        "list --json",
        "sessions --json",
    ] {
        check(&line.split(' ').collect::<Vec<_>>());
    }
    // A program still gets the text itself.
    let json = home.switchctl(["env", "odd", "--json"]).ok();
    assert!(json.stdout.is_ascii(), "{json}");
    assert_eq!(json.json()["set"]["CLAUDE_CONFIG_DIR"], dir.as_str());
    home.switchctl(["env", "odd", "--shell", "bash"]).ok().says(ORDERS);
    launch.view(|view| assert!(view.bells() == 0 && view.title() != "obeyed", "{view:?}"));
    drop(launch);
    check(&["remove", "odd", "--delete-dir", "--dry-run"]);
    for before in ["", "login", "add", "list", "auto", "colour work", "theme work", "pool work"] {
        check(&before.split_whitespace().chain([ORDERS]).collect::<Vec<_>>());
    }
    for before in ["completions", "bind work", "config get", "config set context.mark"] {
        check(&before.split_whitespace().chain([ORDERS]).collect::<Vec<_>>());
    }
    assert!(spelled_out > 12, "only {spelled_out} commands showed the text at all");
}
