//! What setup registers and installs, and when it writes.

use serde_json::json;
use switch_testkit::{Entry, eventually, home};

use crate::{
    BEGIN, REGISTRY, SETTINGS, SKILL, assert_refused, column, setup, uninstall, users_files,
};

#[test]
fn the_plan_is_a_diff_and_a_list_of_paths() {
    let home = home!();
    home.write(".bashrc", "umask 022\nexport GH=ghp_secret\n");
    home.write(SETTINGS, "{\n  \"env\": {\"A\": \"secret\"}\n}\n");
    let before = home.tree();
    let plan = home.switchctl(["setup", "--dry-run", "--profile", "bash=~/.bashrc"]).to_string();
    let (named, rest): (Vec<_>, Vec<_>) = plan.lines().partition(|it| it.contains("libexec/named"));
    assert_eq!(named.is_empty(), !cfg!(target_os = "macos"));
    insta::assert_snapshot!(rest.join("\n"));
    home.assert_unchanged(&before);
}

#[test]
fn verbose_prints_every_changed_path_and_a_second_run_changes_nothing() {
    let home = home!(awkward).without_claude();
    let before = users_files(&home);
    let output = setup(&home, &["--verbose"]).ok();
    for change in before.changes(&users_files(&home)) {
        output.clone().says(home.join(&change[2..]).as_str());
    }
    assert_eq!(
        (column(&home, "name"), column(&home, "config_dir")),
        (json!(["main"]), json!([null]))
    );
    assert!(home.read(".bashrc").contains(BEGIN) && home.exists(SKILL));

    let installed = home.tree();
    for (path, entry) in installed.0.iter().filter(|(path, _)| path.starts_with(".claude-switch")) {
        assert!(
            !matches!(entry, Entry::Dir(mode) | Entry::File(mode, _) if mode & 0o77 != 0),
            "{path}"
        );
    }
    home.switchctl(["setup"]).ok();
    setup(&home, &["MAIN"]).ok();
    home.assert_unchanged(&installed);
}

#[test]
fn nothing_is_written_without_a_yes() {
    let home = home!();
    let before = home.tree();
    home.switchctl(["setup"]).exits(1).says("--yes");
    for (answer, applied) in [("n", false), ("y", true)] {
        home.assert_unchanged(&before);
        let screen = home.command("switchctl").arg("setup").screen_sized(200, 100);
        screen.wait_for("[y/N]");
        screen.type_line(answer);
        assert_eq!((screen.wait_exit() == 0, home.exists(SETTINGS)), (applied, applied));
    }
}

#[test]
fn a_file_that_changes_while_the_question_is_open_is_not_overwritten() {
    let home = home!();
    home.write(SETTINGS, "{}");
    let screen = home.command("switchctl").arg("setup").screen_sized(200, 100);
    screen.wait_for("[y/N]");
    home.write(SETTINGS, r#"{"model": "opus"}"#);
    let before = users_files(&home);
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 1);
    screen.wait_for("changed after the plan was made");
    assert_eq!(users_files(&home), before);
}

#[test]
fn an_exported_dir_keeps_its_spelling_and_a_typed_one_is_tidied() {
    let mut home = home!();
    let exported = format!("{}//work/", home.path());
    home.set_env("CLAUDE_CONFIG_DIR", &exported);
    setup(&home, &["work", "--account", "a=~/.claude/", "--account", "b=../x/./b/"]).ok();
    assert_eq!(column(&home, "config_dir"), json!([exported, null, home.join("x/b")]));
    assert_eq!(column(&home, "colour"), json!(["cyan", "magenta", "yellow"]));
    for command in ["claude", "claude-work", "claude-a", "../libexec/process-wrapper"] {
        let target = fs_err::read_link(home.join(".claude-switch/bin").join(command)).unwrap();
        assert_eq!(target, home.join(".claude-switch/libexec/launch"));
    }
}

#[test]
fn a_name_or_dir_that_cannot_be_registered_is_refused() {
    let home = home!();
    home.write("file", "");
    home.symlink(home.mkdir(".claude"), "other-name");
    home.chmod(home.mkdir("frozen"), 0o555);
    setup(&home, &["work"]).ok();
    assert_refused(&home, &["personal"], "already the account `work`");
    for (account, cause) in [
        ("work=~/elsewhere", "already an account named `work`"),
        ("a=~/other-name", "already the account `work`"),
        ("a=~/file", "it is a file"),
        ("a=~/file/below", "[HOME]/file"),
        ("a=~/frozen", "read-only"),
        ("a=~/.claude/inner", "inside the account `work`"),
        ("a=~/.claude-switch/a", "switchctl's own dir"),
    ] {
        assert_refused(&home, &["--account", account], cause);
    }
}

#[test]
fn a_damaged_or_newer_registry_is_never_overwritten() {
    let home = home!();
    for (text, cause) in [("{", "damaged"), (r#"{"version": 2, "accounts": []}"#, "newer")] {
        home.write(REGISTRY, text);
        assert_refused(&home, &[], cause);
    }
}

#[test]
fn a_file_in_place_of_the_state_dir_is_moved_aside() {
    let home = home!();
    home.write(".claude-switch", "work\n");
    setup(&home, &[]).ok().says("to [HOME]/.claude-switch.stale-");
    let moved = home.tree().0.into_keys().find(|path| path.contains(".stale-")).unwrap();
    assert_eq!(home.read(moved), "work\n");
    assert_eq!(column(&home, "name"), json!(["main"]));
}

#[test]
fn files_are_backed_up_and_logins_are_not() {
    let home = home!();
    home.write(".bashrc", "mine\n");
    home.write(".claude/.credentials.json", "login");
    home.write(".claude.json", r#"{"secret": "mcp"}"#);
    setup(&home, &[]).ok().says(".claude-switch/backups/before-");
    let mut copies = home.tree().0;
    copies.retain(|path, entry| path.contains("/backups/") && matches!(entry, Entry::File(..)));
    assert_eq!(copies.into_values().collect::<Vec<_>>(), [Entry::File(0o600, b"mine\n".into())]);
}

#[test]
fn uninstall_takes_out_all_that_was_put_in_and_keeps_the_accounts() {
    let home = home!(awkward);
    home.sign_in(".claude", "work");
    home.write(".claude-switch/bin/theirs", "another tool's");
    let before = users_files(&home);
    let profiles = ["--profile", "fish=~/.config/fish/config.fish", "--profile", "cmd=~/shims"];
    setup(&home, &profiles).ok();
    assert!(home.read("shims/claude-main.cmd").contains("--account main"));
    assert!(!home.exists(".bashrc"));

    uninstall(&home);
    assert_eq!(before.changes(&users_files(&home)), [""; 0]);
    assert_eq!(column(&home, "name"), json!(["main"]));
    assert!(!home.exists(".claude-switch/libexec") && !home.exists(".claude-switch/bin/claude"));
    assert!(home.exists(".claude-switch/bin/theirs"));
    let uninstalled = home.tree();
    uninstall(&home);
    home.assert_unchanged(&uninstalled);
}

#[test]
fn uninstall_warns_of_a_claude_that_is_still_running() {
    let home = home!();
    home.sign_in(".claude", "main");
    setup(&home, &[]).ok();
    let plan = || setup(&home, &["--uninstall", "--dry-run"]).ok().to_string();
    assert!(!plan().contains("a terminal is open"));
    home.switchctl(["add", "b", "--no-login"]).ok();
    let screen = home.command(home.join(".claude-switch/bin/claude-b")).screen();
    screen.wait_for_prompt();
    eventually("the warning", || {
        plan().contains("`CLAUDE_CONFIG_DIR='[HOME]/.claude-b' claude --resume`")
    });
}

#[test]
fn concurrent_runs_lose_no_account() {
    let home = home!();
    std::thread::scope(|threads| {
        for n in 0..8 {
            let home = &home;
            threads.spawn(move || setup(home, &["--account", &format!("a{n}=~/a{n}")]).ok());
        }
    });
    assert_eq!(column(&home, "name").as_array().unwrap().len(), 8);
    assert!((0..8).all(|n| home.exists(format!(".claude-switch/bin/claude-a{n}"))));
    assert_eq!(home.read(".bashrc").matches(BEGIN).count(), 1);
}

#[test]
fn uninstall_leaves_no_file_of_the_mod_or_of_a_launcher() {
    let home = home!();
    setup(&home, &[]).ok();
    home.sign_in(".claude", "main");
    home.switchctl(["config", "set", "auto.five_hour_threshold", "80"]).ok();
    let screen = home.command(home.join(".claude-switch/bin/claude")).screen();
    screen.wait_for_prompt();
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
    home.write(".claude-switch/events", "{}\n");
    fs_err::remove_file(home.join(SKILL)).unwrap();
    let left = || {
        let ours = ["handed", "events", "config.json.good", "../.claude/skills"];
        ours.map(|path| home.exists(format!(".claude-switch/{path}")))
    };
    assert_eq!(left(), [true; 4]);
    uninstall(&home).ok();
    assert_eq!(left(), [false; 4]);
}
