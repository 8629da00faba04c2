//! `claude` behaves as on a direct start.

use serde_json::json;
use switch_testkit::{Signal, eventually, home, is_running, key, signal, tool};

use crate::rig::{configure, fake, set_up, start, starts, talk};

fn last_used(home: &switch_testkit::Home) -> Vec<bool> {
    let registry = home.read_json(".claude-switch/accounts.json");
    let accounts = registry["accounts"].as_array().into_iter().flatten();
    accounts.map(|account| !account["last_used"].is_null()).collect()
}

#[test]
fn what_cannot_be_supervised_is_handed_over_with_the_users_arguments() {
    let home = fake(&["personal"]);
    for args in [&["-p", "a 'b' $c"][..], &["mcp", "list"], &["hello"]] {
        let seen = home.command("claude-personal").args(args).stdin("piped").run().ok().json();
        // A conversation on an account with links is told where its memory really is.
        let ours = if args[0] == "mcp" { 0 } else { 2 };
        assert_eq!(json!(seen["args"].as_array().unwrap()[ours..]), json!(args));
        assert_eq!(seen["account"], "personal");
        assert_eq!(seen["env"]["CLAUDE_SWITCH_ACCOUNT"], "personal");
        assert!(seen["env"]["CLAUDE_SWITCH_LAUNCHER"].is_null());
    }
    let version = home.command("claude").arg("--version").screen();
    assert_eq!(version.wait_exit(), 0);
    home.command("claude").args(["-p", "@exit 7"]).run().exits(7);
    assert_eq!(last_used(&home), [false, false]);
}

#[test]
fn a_conversation_passes_on_the_title_the_size_and_the_exit_code() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude-personal");
    screen.wait_until("the title", |view| view.title() == "personal: ✳ Claude Code");
    screen.resize(91, 31);
    screen.wait_for("size 91x31");
    screen.type_line("@exit 9");
    assert_eq!(screen.wait_exit(), 9);
    assert_eq!(last_used(&home), [false, true]);
    assert_eq!(fs_err::read_dir(home.join(".claude-switch/requests")).unwrap().count(), 0);
}

#[test]
fn typed_ahead_input_arrives() {
    let home = fake(&[]);
    let screen = home.command("claude").screen();
    screen.send("early\r");
    screen.wait_for("early");
    screen.wait_until("the line to be taken or in the box", |view| {
        view.shows("heard: early") || view.shows("❯ early")
    });
}

#[test]
fn ctrl_z_returns_to_the_shell_and_fg_to_claude() {
    let (Some(bash), home) = (tool("bash"), fake(&["personal"])) else { return };
    let screen = home.command(bash).args(["--noprofile", "-i"]).screen();
    screen.send("claude\r");
    screen.wait_for_prompt();
    screen.send(key::CTRL_Z);
    screen.wait_for("Stopped");
    screen.send("fg\r");
    screen.wait_for("continued");
    screen.type_line("/switch");
    screen.wait_for("Claude Code (fake) on personal");
}

#[test]
fn a_process_substitution_is_still_there_after_a_switch() {
    let (Some(bash), home) = (tool("bash"), fake(&["personal"])) else { return };
    let screen = home.command(bash).args(["-c", "claude --mcp-config <(echo servers)"]).screen();
    screen.wait_for_prompt();
    screen.type_line("/switch");
    screen.wait_for("Claude Code (fake) on personal");
    let args = &starts(&home)[1].args;
    let path = args.iter().find_map(|arg| arg.strip_prefix("--mcp-config=")).unwrap();
    assert_eq!(home.read(path), "servers\n");
}

#[test]
fn no_claude_outlives_its_launcher() {
    let home = fake(&[]);
    for end in [Signal::Term, Signal::Hangup, Signal::Kill] {
        let screen = start(&home, "claude");
        let claude = starts(&home).last().unwrap().pid;
        signal(screen.pid(), end);
        screen.wait_exit();
        eventually("Claude to end", || !is_running(claude));
    }
    assert_eq!(home.switchctl(["sessions", "--json"]).ok().json()["sessions"], json!([]));
}

#[test]
fn a_claude_killed_inside_an_escape_sequence_leaves_a_usable_terminal() {
    let home = fake(&[]);
    let screen = start(&home, "claude");
    screen.type_line("@die-mid-escape");
    assert_eq!(screen.wait_exit(), 137);
    assert_eq!(Vec::from_iter(screen.view(|view| view.modes())), [""; 0]);
}

#[test]
fn without_a_pty_the_title_is_ours_and_a_switch_works() {
    let home = fake(&["personal"]);
    configure(&home, json!({"launcher": {"pty": false}}));
    let screen = start(&home, "claude");
    assert_eq!(screen.title(), "claude: work");
    talk(&home, &screen, "work", "hello");
    screen.type_line("/switch context now");
    screen.wait_for("cannot hand off: no mod and no PTY");
    screen.type_line("/switch");
    screen.wait_until("the new title", |view| {
        view.title() == "claude: personal" && view.shows("work -> personal")
    });
}

#[test]
fn a_missing_claude_is_127_and_an_unknown_account_never_becomes_another() {
    let home = fake(&["personal"]);
    home.command("launch")
        .args(["--account", "persnal", "--", "-p"])
        .run()
        .exits(1)
        .says("did you mean `personal`");
    home.without_claude().command("claude").run().exits(127).says("hint:");
}

#[test]
fn damaged_state_does_not_stop_claude() {
    let home = fake(&["personal"]);
    home.command("claude-personal").arg("-p").run().ok();
    home.write(".claude-switch/accounts.json", "{ cut off");
    home.write(".claude-switch/config.json", "]");
    let screen = start_unlisted(&home, "claude-personal");
    screen.wait_for("using the last good list of accounts");
    screen.wait_for("on personal");

    for copy in fs_err::read_dir(home.join(".claude-switch")).unwrap().flatten() {
        if copy.file_name().to_string_lossy().starts_with("accounts") {
            fs_err::write(copy.path(), "\0").unwrap();
        }
    }
    let plain = home.command("claude").arg("-p").run().ok().says("starting without accounts");
    assert_eq!(plain.json()["account"], "work");
    home.command("claude-personal").arg("-p").run().exits(1).says("doctor --fix");
}

fn start_unlisted(home: &switch_testkit::Home, program: &str) -> switch_testkit::Screen {
    let screen = home.command(program).screen();
    screen.wait_for_prompt();
    screen
}

#[test]
fn an_awkward_or_very_long_home_switches_too() {
    for home in [home!(awkward), home!(long)] {
        let home = set_up(home, &["personal"]);
        let screen = start(&home, "claude");
        talk(&home, &screen, "work", "hello");
        screen.type_line("/switch");
        crate::rig::wait_on(&home, &screen, "personal");
    }
}
