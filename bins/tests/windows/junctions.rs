//! Sharing through junctions, which wine cannot make.

use switch_testkit::{home, is_wine};

#[test]
fn history_is_shared_and_survives_the_deletion_of_an_account() {
    let home = home!().set_up_unlinked();
    home.write(".claude/projects/a/kept.jsonl", "history");
    let add = home.switchctl(["add", "third", "--no-login"]);
    if is_wine() {
        // A link that could not be made must be an error, not an empty dir that looks shared.
        add.exits(1).says("hint:");
        assert!(!home.exists(".claude-third/projects"));
    } else {
        add.ok();
        assert_eq!(home.read(".claude-third/projects/a/kept.jsonl"), "history");
        home.switchctl(["remove", "third", "--delete-dir", "--yes"]).ok();
        assert!(!home.exists(".claude-third"));
    }
    assert_eq!(home.read(".claude/projects/a/kept.jsonl"), "history");
}
