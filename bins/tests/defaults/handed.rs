//! What we hand to Claude outlives the launcher.

use std::os::unix::fs::PermissionsExt;
use std::time::UNIX_EPOCH;

use camino::{Utf8Path, Utf8PathBuf};
use switch_testkit::{Home, Screen};

use crate::rig::*;

fn leave(screen: &Screen) {
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
}

fn folders(home: &Home) -> Vec<Utf8PathBuf> {
    let folders = home.join(".claude-switch/handed").read_dir_utf8().unwrap();
    folders.map(|folder| folder.unwrap().into_path()).collect()
}

#[test]
fn a_job_that_is_sent_to_the_background_goes_on() {
    let Some(home) = real() else { return };
    let screen = start(&home, command(&home, "claude"));
    talk(&home, &screen, "work", "hello");
    screen.type_line("/bg carry on alone");
    screen.wait_exit();
    let turn = home.mock().wait_for_request(|it| it.is_turn() && it.mentions("carry on alone"));
    assert!(turn.account == "work" && turn.mentions("hello"));
}

#[test]
fn settings_and_plugin_stay_and_are_private_like_a_piped_argument() {
    let home = fake();
    let line = "exec claude --setting-sources project --mcp-config <(echo servers)";
    let screen = start(&home, home.command("bash").args(["-c", line]));
    let call = home.wait_for_call(|call| call.option("--settings").is_some());
    let copy = call.args.iter().find_map(|arg| arg.strip_prefix("--mcp-config=")).unwrap();
    assert_eq!(home.read(copy), "servers\n");
    let assert_private = |path: &str| {
        for path in Utf8Path::new(path).ancestors().take(2) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
        }
    };
    assert_private(copy);
    leave(&screen);
    assert_private(call.option("--settings").unwrap());
    assert_private(call.option("--plugin-dir").unwrap());
}

#[test]
fn equal_starts_share_a_folder_and_old_or_surplus_ones_go() {
    let home = fake();
    let run = |line| leave(&start(&home, command(&home, line)));
    run("claude");
    run("claude");
    let all = folders(&home);
    let [first] = &all[..] else { panic!("{all:?}") };
    let mark = fs_err::OpenOptions::new().write(true).open(first.join(".used")).unwrap();
    mark.file().set_modified(UNIX_EPOCH).unwrap();
    run(r#"claude --settings {"a":1}"#);
    assert!(!first.exists());
    (0..1010).for_each(|n| drop(home.mkdir(format!(".claude-switch/handed/{n}"))));
    run(r#"claude --settings {"a":2}"#);
    assert_eq!(folders(&home).len(), 1000);
}

#[test]
fn claude_starts_on_a_full_disk_with_its_pipes_unread() {
    let home = fake();
    let script = "for dir in ~/.claude-switch/handed ~/.claude-switch/requests; do
            mkdir -p $dir; mount -t tmpfs -o size=4k full $dir; head -c 4096 /dev/zero > $dir/all
        done
        exec bash -c 'claude-personal --mcp-config <(echo servers)'";
    let Some(claude) = home.with_own_mounts(script) else { return };
    let screen = claude.screen_sized(250, 50);
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("[personal] heard: hello");
    assert!(screen.view(|view| view.printed("/switch will not work here")));
    let call = home.wait_for_call(|call| call.option("--mcp-config").is_some());
    let pipe = call.option("--mcp-config").unwrap().replace("/dev", &format!("/proc/{}", call.pid));
    assert_eq!(home.read(pipe), "servers\n");

    let plain = script.replace(" --mcp-config <(echo servers)", "");
    let screen = home.with_own_mounts(&plain).unwrap().screen_sized(250, 50);
    screen.wait_for_prompt();
    screen.type_line("/switch work");
    screen.wait_for("Claude Code (fake) on work");
}
