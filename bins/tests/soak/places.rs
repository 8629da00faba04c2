//! Folders that go away, or cannot be written, under a launcher.

use switch_testkit::{Home, Screen, key, tool};

use crate::rig::{dir, fake, session, starts, wait_idle};
use crate::steps::{assert_switches, is_root, launcher_files, leave, say, switch, talking};

const NO_FOLDER: &str = "the folder that Claude was started in is gone";

/// An idle launcher does not wake, so it takes an event for it to miss its files.
fn press_a_key(home: &Home, screen: &Screen) {
    screen.send(key::CTRL_U);
    wait_idle(home, screen);
}

#[test]
fn claude_starts_in_a_deleted_folder_and_is_not_ended_there() {
    let home = fake(&["personal"]);
    let screen = home.command("sh").args(["-c", r#"rmdir "$PWD" && exec claude"#]).screen();
    say(&screen, "work", "hello");
    screen.type_line("/switch personal");
    screen.wait_for(NO_FOLDER);
    say(&screen, "work", "still here");
    leave(&screen);
}

#[test]
fn a_folder_that_was_moved_or_made_anew_is_not_taken_for_the_old_one() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    let refused = |times| {
        screen.type_line("/switch personal");
        screen.wait_until("a refusal", |view| view.count(NO_FOLDER) == times && view.at_prompt());
    };
    fs_err::rename(home.project(), home.join("moved")).unwrap();
    refused(1);
    home.mkdir("project");
    refused(2);
    fs_err::remove_dir(home.join("moved")).unwrap();
    refused(3);
    assert_eq!(starts(&home)[0].terminated, None);
}

#[test]
fn with_the_state_dir_removed_claude_goes_on_and_switches_once_it_is_restored() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    wait_idle(&home, &screen);
    let backup = home.root().join("backup");
    fs_err::rename(home.join(".claude-switch"), &backup).unwrap();
    say(&screen, "work", "still here");

    fs_err::remove_dir_all(backup.join("requests")).unwrap();
    home.command("cp").arg("-a").arg(backup.join(".")).arg(home.join(".claude-switch")).run().ok();
    press_a_key(&home, &screen);
    assert_switches(&screen);
    leave(&screen);
    assert_eq!(launcher_files(&home), [""; 0]);
}

#[test]
fn whichever_of_the_caches_is_removed_a_switch_works() {
    for name in ["identity", "usage", "conversations", "log", "requests"] {
        let home = fake(&["personal"]);
        let screen = talking(&home);
        switch(&screen, "personal");
        switch(&screen, "work");
        let path = home.join(".claude-switch").join(name);
        fs_err::rename(path, home.root().join("removed")).unwrap();
        press_a_key(&home, &screen);
        assert_switches(&screen);
        assert_eq!(session(&home, &screen)["account"], "personal", "{name}");
        leave(&screen);
        assert_eq!(launcher_files(&home), [""; 0], "{name}");
    }
}

/// Starts `claude` so that modes bind it, even as root.
fn start_bound_by_modes(home: &Home) -> Option<Screen> {
    let command = match is_root(home) {
        true => home.command(tool("setpriv")?).args(["--bounding-set=-dac_override", "claude"]),
        false => home.command("claude"),
    };
    Some(command.screen_sized(160, 50))
}

/// Keeps the state dir read-only while it lives.
struct ReadOnly<'a>(&'a Home);

impl<'a> ReadOnly<'a> {
    fn new(home: &'a Home) -> Self {
        let frozen = Self(home);
        frozen.chmod("u-w");
        frozen
    }

    /// A read-only file system still lets a client connect to a socket.
    fn chmod(&self, mode: &str) {
        let all = ["(", "-type", "d", "-o", "-type", "f", ")", "-exec", "chmod", mode, "{}", "+"];
        self.0.command("find").arg(self.0.join(".claude-switch")).args(all).run();
    }
}

impl Drop for ReadOnly<'_> {
    fn drop(&mut self) {
        self.chmod("u+w");
    }
}

#[test]
fn with_the_state_dir_read_only_a_switch_works_and_a_signed_out_target_can_be_left() {
    let home = fake(&["personal", "out"]);
    home.sign_out(dir("out"));
    let Some(screen) = start_bound_by_modes(&home) else { return };
    say(&screen, "work", "hello");
    let read_only = ReadOnly::new(&home);
    assert_switches(&screen);
    assert!(!home.exists(format!(".claude-switch/requests/{}.note.md", screen.pid())));

    // Asking Claude about a login takes a lock file, so nothing is known of this one.
    switch(&screen, "out");
    switch(&screen, "personal");
    screen.wait_for("[personal] heard: again");

    drop(read_only);
    say(&screen, "personal", "writable again");
    assert_eq!(session(&home, &screen)["account"], "personal");
    leave(&screen);
    assert_eq!(launcher_files(&home), [""; 0]);
}

#[test]
fn with_the_state_dir_read_only_claude_starts_and_says_what_is_missing() {
    let home = fake(&["personal"]);
    let _read_only = ReadOnly::new(&home);
    let Some(screen) = start_bound_by_modes(&home) else { return };
    say(&screen, "work", "hello");
    assert!(screen.view(|view| view.printed("so /switch will not work here")));
    screen.type_line("/switch personal");
    screen.wait_for("not started by switchctl's launcher");
    leave(&screen);
}
