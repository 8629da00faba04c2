//! Sharing through junctions, and without them under wine, which can make none.

use switch_testkit::{home, is_wine};

#[test]
fn history_is_shared_where_it_can_be_and_survives_the_deletion_of_an_account() {
    let home = home!().set_up_unlinked();
    home.write(".claude/projects/a/kept.jsonl", "history");
    home.switchctl(["add", "apart", "--isolated", "--no-login"]).ok();
    let add = home.switchctl(["add", "third", "--no-login"]).ok();
    if is_wine() {
        // An empty dir would look shared.
        add.says("shares no folders");
        assert!(!home.exists(".claude-third/projects"));
        assert!(home.exists(".claude-third/skills/switch/SKILL.md"));
    } else {
        assert_eq!(home.read(".claude-third/projects/a/kept.jsonl"), "history");
    }
    assert!(!home.switchctl(["doctor"]).stdout.contains("not linked"));
    home.switchctl(["remove", "third", "--delete-dir", "--yes"]).ok();
    assert!(!home.exists(".claude-third"));
    assert_eq!(home.read(".claude/projects/a/kept.jsonl"), "history");
}
