use switch_testkit::{CLAUDE_VERSION, Login, home};

#[test]
fn claude_is_the_fake_wherever_the_home_is() {
    for home in [home!(), home!(awkward), home!(long)] {
        home.command("claude").arg("--version").run().ok().says(CLAUDE_VERSION);
        let report = home.command("claude").args(["-p", "a b"]).stdin("piped").run().ok().json();
        assert_eq!(report["cwd"], home.project().as_str());
        assert_eq!(report["env"]["HOME"], home.path().as_str());
        assert_eq!(report["stdin"], "piped");
        assert_eq!(report["env"].get("CARGO"), None, "the test's environment leaked");
        assert_eq!(home.calls()[1].args, ["-p", "a b"]);
    }
}

#[cfg(unix)]
#[test]
fn a_home_without_claude_finds_none() {
    let home = home!().without_claude();
    home.command("sh").args(["-c", "claude --version"]).run().exits(127);
}

#[test]
fn the_default_dir_keeps_its_state_in_the_home() {
    let home = home!();
    let before = home.tree();
    home.sign_in(".claude", "work");
    home.sign_in("other", Login::new("acme").plan("team"));
    assert_eq!(
        before.changes(&home.tree()),
        [
            "+ .claude",
            "+ .claude.json",
            "+ .claude/.credentials.json",
            "+ other",
            "+ other/.claude.json",
            "+ other/.credentials.json"
        ]
    );
    assert_eq!(home.login("other"), Some(Login::new("acme").plan("team")));
}

#[cfg(unix)]
#[test]
fn a_tree_sees_bytes_modes_and_links() {
    let home = home!();
    for name in ["bytes", "gone", "mode", "same"] {
        home.write(name, "one");
    }
    home.symlink("same", "link");
    let before = home.tree();
    home.write("bytes", "two");
    home.chmod("mode", 0o400);
    home.command("sh").args(["-c", "rm gone link; ln -s mode link"]).cwd("").run().ok();
    assert_eq!(before.changes(&home.tree()), ["~ bytes", "- gone", "~ link", "~ mode"]);
}

#[cfg(unix)]
#[test]
fn a_snapshot_is_the_same_on_every_run() {
    let home = home!(awkward);
    home.write(".claude-switch/accounts.json", r#"{"accounts":[{"id":"k3v9qd2m","name":"work"}]}"#);
    let script = home.script(
        "say",
        r#"echo "$PWD k3v9qd2m pid $$"; date -u +%Y-%m-%dT%H:%M:%SZ >&2; kill -TERM $$"#,
    );
    insta::assert_snapshot!(home.command(script).run(), @r"
    exit code: 143
    --- stdout
    [HOME]/project [ID:work] pid [PID]
    --- stderr
    [TIME]
    ");
}

#[cfg(unix)]
#[test]
fn a_dropped_home_leaves_no_process_or_file_and_spares_its_neighbour() {
    use switch_testkit::is_running;

    let [(home, orphan), (_neighbour, spared)] = [home!(), home!()].map(|home| {
        let started = home.command("sh").args(["-c", "sleep 600 >/dev/null 2>&1 & echo $!"]).run();
        (home, started.stdout.trim().parse::<u32>().unwrap())
    });
    switch_testkit::eventually("the orphan is listed", || home.processes() == [orphan]);
    let root = home.root().to_owned();
    drop(home);
    assert!(!is_running(orphan) && !root.exists());
    assert!(is_running(spared));
}

#[test]
fn the_fake_talks_on_every_platform() {
    let home = home!(awkward);
    home.sign_in(".claude", "work");
    home.write(".claude/settings.json", r#"{"statusLine": {"command": "echo status line"}}"#);
    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    screen.type_line("café");
    screen.wait_for("[work] heard: café status line");
    assert!(screen.processes().contains(&home.calls()[0].pid));
    screen.type_line("@exit 3");
    assert_eq!(screen.wait_exit(), 3);
}
