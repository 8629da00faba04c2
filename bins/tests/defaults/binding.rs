//! A binding holds in every folder below it. macOS allows no name that is not UTF-8.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use switch_testkit::Home;

use crate::rig::{command, fake};

const LATIN_1: &[u8] = b"caf\xe9";

fn assert_bound(home: &Home, dir: &Path) {
    // The script cannot say who is signed in, so that is asked first.
    command(home, "switchctl review personal").run().ok();
    let claude = home.script("says-account", r#"printf %s "$CLAUDE_SWITCH_ACCOUNT""#);
    let run = |line| {
        let mut command = command(home, line).env("CLAUDE_SWITCH_CLAUDE", &claude).into_std();
        String::from_utf8(command.current_dir(dir).output().unwrap().stdout).unwrap()
    };
    assert_eq!(run("claude -p"), "personal");
    assert!(run("switchctl which").starts_with("personal, because"));
}

#[test]
fn a_subfolder_whose_name_is_not_utf8_is_bound() {
    let home = fake();
    command(&home, "switchctl bind personal").run().ok();
    let dir = home.project().as_std_path().join(OsStr::from_bytes(LATIN_1)).join("deep");
    fs_err::create_dir_all(&dir).unwrap();
    assert_bound(&home, &dir);
}

#[test]
fn so_is_a_linked_work_tree_with_such_a_name() {
    let home = fake();
    command(&home, "switchctl bind personal").run().ok();
    let name = OsStr::from_bytes(LATIN_1);
    let own = home.project().as_std_path().join(".git/worktrees").join(name);
    let tree = home.path().as_std_path().join(name);
    [&own, &tree].iter().for_each(|dir| fs_err::create_dir_all(dir).unwrap());
    fs_err::write(tree.join(".git"), [b"gitdir: ", own.as_os_str().as_bytes()].concat()).unwrap();
    assert_bound(&home, &tree);
}
