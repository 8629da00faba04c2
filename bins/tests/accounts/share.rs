//! `share`.

use serde_json::json;
use switch_testkit::home;

use crate::add::{ALL, CONFIG};
use crate::support::{add, ctl, has_our_entries, leave, links, refused, start, stored, talk, two};

#[test]
fn every_change_of_level_ends_as_a_new_account_would_and_leaves_the_source_alone() {
    let home = two();
    home.write(".claude/projects/p/c.jsonl", "history");
    let source = || switch_testkit::Tree::of(home.join(".claude"));
    let before = source();
    for level in ["config", "none", "config", "all", "none", "all"] {
        ctl(&home, &format!("share personal {level}")).ok();
        let linked = [("all", ALL), ("config", CONFIG), ("none", "ide")];
        let (_, linked) = linked.into_iter().find(|&(it, _)| it == level).unwrap();
        assert_eq!(links(&home, ".claude-personal").join(" "), linked);
        assert!(has_our_entries(&home, ".claude-personal"), "{level}");
        assert_eq!(stored(&home, "personal")["sharing"]["level"], level);
        assert_eq!(before.changes(&source()), [""; 0]);
        assert_eq!(ctl(&home, &format!("share personal {level}")).ok().stdout, "");
    }
}

#[test]
fn real_files_are_never_replaced() {
    let home = home!().set_up(&[]);
    add(&home, "client", "--isolated");
    home.write(".claude-client/projects/p/c.jsonl", "only here");
    home.write(".claude-client/skills/mine/SKILL.md", "mine");
    let settings = home.read(".claude-client/settings.json").replacen('{', r#"{"model": "x","#, 1);
    home.write(".claude-client/settings.json", &settings);
    let check = || {
        assert_eq!(home.read(".claude-client/projects/p/c.jsonl"), "only here");
        assert_eq!(home.read(".claude-client/skills/mine/SKILL.md"), "mine");
        assert_eq!(home.read(".claude-client/settings.json"), settings);
    };
    ctl(&home, "share client all").ok().says("keeps its own settings.json, skills, projects");
    check();
    ctl(&home, "share client none").ok().says("alone in the pool isolated");
    check();
    assert_eq!(stored(&home, "client")["sharing"]["own"], json!(null));
}

#[test]
fn a_link_into_the_users_dotfiles_is_not_ours_to_remove() {
    let home = home!().set_up(&[]);
    home.symlink(home.write("dotfiles/notes.md", "notes"), ".claude-a/CLAUDE.md");
    add(&home, "a", "");
    ctl(&home, "share a none").ok();
    assert_eq!(links(&home, ".claude-a"), ["CLAUDE.md", "ide"]);
}

#[test]
fn another_source_moves_the_links_and_brings_its_servers() {
    let home = two();
    add(&home, "client", "--isolated");
    home.edit_state(".claude-client", |it| it["mcpServers"] = json!({"db": {"command": "db"}}));
    ctl(&home, "share personal all --from client").ok().says("1 MCP server");
    let target = home.join(".claude-personal/projects").read_link_utf8().unwrap();
    assert_eq!(target, home.join(".claude-client/projects"));
    assert!(has_our_entries(&home, ".claude-personal") && has_our_entries(&home, ".claude"));

    home.edit_state(".claude-client", |it| it["mcpServers"]["later"] = json!({"url": "u"}));
    ctl(&home, "share personal all").ok();
    assert_eq!(home.read_json(".claude-personal/.claude.json")["mcpServers"]["later"]["url"], "u");
}

#[test]
fn links_that_were_made_by_hand_can_be_undone() {
    let home = home!().set_up(&[]);
    home.symlink(home.mkdir(".claude/projects"), ".claude-old/projects");
    ctl(&home, "add old --isolated --no-login").ok().says("`old` still shares projects");
    ctl(&home, "share old none").ok();
    assert_eq!(links(&home, ".claude-old"), ["ide"]);
}

#[test]
fn an_account_can_part_from_a_source_that_was_removed() {
    let home = two();
    add(&home, "third", "");
    ctl(&home, "remove work").ok();
    ctl(&home, "share third config").ok();
    assert_eq!(links(&home, ".claude-third").join(" "), CONFIG);
}

#[test]
fn history_is_not_relinked_under_an_open_conversation() {
    let home = two();
    let screen = start(&home, "claude-personal");
    talk(&screen, "personal", "hello");
    refused(&home, "share personal config", "`personal` is in use");
    leave(&screen);
    ctl(&home, "share personal config").ok();
}

#[test]
fn bad_input_gives_a_hint_and_changes_nothing() {
    let home = two();
    refused(&home, "share persnal all", "did you mean `personal`");
    refused(&home, "share personal confg", "config");
    refused(&home, "share personal all --from personal", "cannot share from itself");
    refused(&home, "share work all", "which shares from `work`");
}

/// Windows shares a file so where symlinks are denied.
#[test]
fn a_hard_link_counts_as_shared_and_is_parted_without_touching_the_source() {
    let home = home!().set_up(&[]);
    add(&home, "personal", "--share all --from work");
    let (own, theirs) = (home.join(".claude-personal/settings.json"), ".claude/settings.json");
    fs_err::remove_file(&own).unwrap();
    fs_err::hard_link(home.join(theirs), &own).unwrap();
    let before = home.read(theirs);
    assert_eq!(ctl(&home, "share personal all").ok().stdout, "");

    ctl(&home, "share personal none").ok();
    assert!(has_our_entries(&home, ".claude-personal"));
    home.write(&own, "{}");
    assert_eq!(home.read(theirs), before);
}
