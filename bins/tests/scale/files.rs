//! How often commands look at the file system.

use switch_testkit::{Home, load, tool};

use crate::with_accounts;

/// How many system calls that name a file the main thread of `switchctl LINE` makes.
fn file_calls(home: &Home, line: &str) -> Option<usize> {
    let log = home.root().join("strace");
    let strace = home.command(tool("strace")?).args(["-e", "trace=%file", "-o", log.as_str()]);
    strace.arg("switchctl").args(line.split(' ')).run().ok();
    Some(home.read(log).lines().count())
}

/// How many more such calls `line` makes for each thing that `grow` adds.
fn calls_for_each(home: &Home, line: &str, grow: impl FnOnce(usize)) -> Option<usize> {
    const ADDED: usize = 200;
    let before = file_calls(home, line)?;
    grow(ADDED);
    Some((file_calls(home, line)? - before) / ADDED)
}

#[test]
fn a_merge_looks_at_each_conversation_a_few_times() {
    let home = with_accounts(1);
    home.add_account("own", &["--isolated"]);
    for dir in [".claude", ".claude-own"] {
        load::conversations(&home, dir, "project", 1);
    }
    let grow = |count| load::conversations(&home, ".claude-own", "project", count);
    let Some(calls) = calls_for_each(&home, "share own all --merge --dry-run", grow) else {
        return;
    };
    assert!((1..=8).contains(&calls), "{calls}");
}

#[test]
fn a_deletion_looks_at_each_link_and_conversation_a_few_times_however_many_accounts_there_are() {
    const LINE: &str = "remove own --delete-dir --dry-run";
    let home = with_accounts(8);
    home.add_account("own", &["--isolated"]);
    for dir in [".claude-own", ".claude"] {
        let grow = |count| load::links(&home, dir, count);
        let Some(calls) = calls_for_each(&home, LINE, grow) else { return };
        assert!((1..=15).contains(&calls), "{calls} for a link in {dir}");
    }
    let grow = |count| load::conversations(&home, ".claude-own", "project", count);
    let Some(calls) = calls_for_each(&home, LINE, grow) else { return };
    assert!((1..=6).contains(&calls), "{calls} for a conversation");
}

#[test]
fn doctor_does_as_much_for_each_of_many_accounts_as_of_few() {
    let mut calls = Vec::new();
    for count in [2, 4, 16] {
        let home = with_accounts(count);
        let before = home.calls().len();
        let Some(made) = file_calls(&home, "doctor") else { return };
        assert_eq!(load::questions(&home.calls()[before..]), [count, count]);
        calls.push(made);
    }
    let (early, late) = ((calls[1] - calls[0]) / 2, (calls[2] - calls[1]) / 12);
    assert!(
        late <= early + early / 20,
        "{early} calls for an early account, {late} for a late one"
    );
}
