//! Files that are too large, or are no files at all.

use switch_testkit::Home;

use crate::{REGISTRY, SETTINGS, installed, run};

const CONFIG: &str = ".claude-switch/config.json";
const LIMIT: u64 = 8 << 20;

/// It goes round the test kit's runner, which would read the registry itself.
#[track_caller]
fn assert_refused(home: &Home, line: &str, path: &str, cause: &str) {
    let output = home.command("switchctl").args(line.split(' ')).into_std().output().unwrap();
    let (said, name) = (String::from_utf8_lossy(&output.stderr), path.rsplit('/').next().unwrap());
    assert_eq!(output.status.code(), Some(1), "{said}");
    assert!(said.contains(name) && said.contains(cause) && said.contains("hint:"), "{said}");
    assert!(path != SETTINGS || !said.contains("free space"), "{said}");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let home = installed();
    for (path, line) in [
        (SETTINGS, "setup --yes"),
        ("dotfiles/bashrc", "setup --yes"),
        (REGISTRY, "list"),
        (CONFIG, "config set auto.margin 1"),
    ] {
        let before = fs_err::read(home.join(path)).unwrap_or_default();
        let file = fs_err::File::create(home.join(path)).unwrap();
        // Sparse, and larger than any memory that a read of it could get.
        for size in [LIMIT + 1, 1 << 40] {
            file.set_len(size).unwrap();
            assert_refused(&home, line, path, "larger than 8 MiB");
            assert_eq!(file.metadata().unwrap().len(), size);
        }
        home.write(path, before);
    }
}

#[test]
fn large_files_within_the_limit_come_back_byte_for_byte() {
    let home = crate::lived_in();
    let rules: Vec<_> = (0..10_000).map(|n| format!("Bash(npm run script-{n}:*)")).collect();
    let settings = format!("{:#}", serde_json::json!({"permissions": {"allow": rules}}));
    let profile = "alias ll='ls -l'\n".repeat(20_000);
    home.write(SETTINGS, &settings);
    home.write(".bashrc", &profile);
    assert!(run(&home, "setup --yes").ok().stdout.lines().count() < 100);
    run(&home, "setup --uninstall --yes").ok();
    assert!(home.read(SETTINGS) == settings && home.read(".bashrc") == profile);
}

#[test]
fn deep_nesting_is_refused_and_overflows_no_stack() {
    let home = installed();
    let deep = format!("{{\"version\": 1, \"a\": {}", "[".repeat(200_000));
    for (path, line) in
        [(SETTINGS, "setup --yes"), (CONFIG, "config set auto.margin 1"), (REGISTRY, "list")]
    {
        home.write(path, &deep);
        assert_refused(&home, line, path, "line 1");
    }
}

#[test]
fn a_pipe_or_dir_in_place_of_a_file_is_refused_and_blocks_nothing() {
    let home = installed();
    for (path, line) in
        [(SETTINGS, "setup --yes"), (CONFIG, "config set auto.margin 1"), (REGISTRY, "list")]
    {
        for maker in ["mkfifo", "mkdir"] {
            let _ = fs_err::remove_file(home.join(path));
            assert!(
                home.command(maker).arg(home.join(path)).into_std().status().unwrap().success()
            );
            assert_refused(&home, line, path, "not a regular file");
        }
    }
}
