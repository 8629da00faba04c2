//! One folder under two names, by a bind mount or a link, is not a folder and its copy.

use switch_testkit::{Home, Output, home};
use test_case::test_case;

use crate::support::{ctl, two};

/// Runs the `switchctl` command `line` while `source` is mounted at `place` too.
fn mounted(home: &Home, source: &str, place: &str, line: &str) -> Option<Output> {
    if home.join(place).is_symlink() {
        fs_err::remove_file(home.join(place)).unwrap();
    }
    home.mkdir(place);
    let script = format!("mount --bind ~/{source} ~/{place}; switchctl {line}");
    Some(home.with_own_mounts(&script)?.run())
}

#[test_case("env personal")]
#[test_case("share personal all --merge --yes")]
#[test_case("share personal none --yes")]
#[test_case("doctor --fix")]
fn nothing_goes_from_a_folder_that_two_accounts_have_mounted(line: &str) {
    for file in ["themes/mine.json", "skills/switch/SKILL.md", "projects/p/c.jsonl"] {
        let home = two();
        let (folder, path) = (file.split('/').next().unwrap(), format!(".claude/{file}"));
        if !home.exists(&path) {
            home.write(&path, "{}");
        }
        let [source, place] = [".claude", ".claude-personal"].map(|dir| format!("{dir}/{folder}"));
        let Some(output) = mounted(&home, &source, &place, line) else { return };
        assert!(output.code == 0 && home.exists(&path), "{file}: {output}");
    }
}

#[test]
fn a_theme_that_the_source_only_links_to_stays() {
    let home = two();
    fs_err::remove_file(home.join(".claude-personal/themes")).unwrap();
    let theme = home.write(".claude-personal/themes/mine.json", "{}");
    home.symlink(&theme, ".claude/themes/mine.json");
    ctl(&home, "env personal").ok();
    assert_eq!(home.read(".claude/themes/mine.json"), "{}");
}

#[test]
fn a_merge_takes_no_project_for_its_own_copy() {
    let home = home!().set_up(&[]);
    home.add_account("client", &["--isolated"]);
    let transcript = home.write(".claude/projects/p/c.jsonl", "{}");
    let line = "share client all --merge --yes";
    let merge = mounted(&home, ".claude/projects/p", ".claude-client/projects/p", line);
    let Some(output) = merge else { return };
    output.exits(1).says("only another name for it");
    assert!(transcript.exists());
}

#[test_case(".claude/notes", ".claude-personal/notes", "something is mounted at")]
#[test_case(".claude-personal/notes", ".claude/notes", "`work` has a part of it mounted at")]
fn a_dir_is_not_deleted_across_a_mount(source: &str, place: &str, reason: &str) {
    let home = two();
    let note = home.write(format!("{source}/note"), "precious");
    let line = "remove personal --delete-dir --yes";
    let Some(output) = mounted(&home, source, place, line) else { return };
    output.exits(1).says(reason);
    assert!(note.exists() && home.login(".claude-personal").is_some());
}
