//! Joining histories, keeping them equally long, and deleting what an account leaves behind.

use switch_testkit::{Home, home};

use crate::add::ALL;
use crate::support::{add, answer, ctl, links, refused, stored, two};

fn with_two_histories() -> Home {
    let home = home!().set_up(&[]);
    add(&home, "client", "--isolated");
    for (dir, name) in [(".claude", "work"), (".claude-client", "client")] {
        home.write(format!("{dir}/projects/p/{name}.jsonl"), name);
        home.write(format!("{dir}/projects/p/same.jsonl"), "same");
        home.write(format!("{dir}/projects/p/memory/MEMORY.md"), name);
        home.write(format!("{dir}/history.jsonl"), format!("both\n{name}"));
    }
    home.write(".claude-client/file-history/c/1", "before");
    home
}

#[test]
fn merging_shows_its_plan_first_and_overwrites_nothing() {
    let home = with_two_histories();
    let before = home.tree();
    ctl(&home, "share client all --merge --dry-run").ok().says("client.jsonl to");
    home.assert_unchanged(&before);
    refused(&home, "share client all --merge", "add `--yes`");
    refused(&home, "share client config --merge", "`switchctl share client all --merge`");

    answer(&home, "share client all --merge", None, "Go ahead?", "y");
    assert_eq!(links(&home, ".claude-client").join(" "), ALL);
    for (file, text) in [
        ("projects/p/work.jsonl", "work"),
        ("projects/p/client.jsonl", "client"),
        ("projects/p/same.jsonl", "same"),
        ("projects/p/memory/MEMORY.md", "work"),
        ("projects/p/memory/MEMORY.from-client.md", "client"),
        ("file-history/c/1", "before"),
        ("history.jsonl", "both\nwork\nclient\n"),
    ] {
        assert_eq!(home.read(format!(".claude/{file}")), text);
    }
    assert_eq!(ctl(&home, "share client all --merge --yes").ok().stdout, "");
}

#[test]
fn a_history_that_another_account_links_to_is_not_merged_away() {
    let home = with_two_histories();
    add(&home, "guest", "--from client");
    refused(&home, "share client all --merge --yes", "`guest` links to it");
}

#[test]
fn the_plan_that_links_a_history_evens_out_how_long_it_is_kept() {
    let home = home!();
    home.write(".claude/settings.json", r#"{"cleanupPeriodDays": 365}"#);
    let home = home.set_up(&[]);
    let days = |dir| home.read_json(format!("{dir}/settings.json"))["cleanupPeriodDays"].clone();
    home.symlink(
        home.write("dotfiles/s.json", "\u{feff}{\r\n\t\"a\": 1\r\n}"),
        ".claude-a/settings.json",
    );
    add(&home, "a", "");
    let kept = "\u{feff}{\r\n\t\"a\": 1,\r\n\t\"cleanupPeriodDays\": 365,\r\n";
    assert!(home.read("dotfiles/s.json").starts_with(kept));

    home.write(".claude-long/settings.json", r#"{"cleanupPeriodDays": 3650}"#);
    add(&home, "long", "--share config");
    assert_eq!(days(".claude"), 365, "their histories are not one");
    ctl(&home, "share long all").ok();
    assert_eq!(days(".claude"), 3650);
}

#[test]
fn doctor_evens_out_what_was_changed_later() {
    let home = home!().set_up(&[]);
    home.write(".claude-a/settings.json", r#"{"model": "opus"}"#);
    add(&home, "a", "");
    let own = home.read(".claude-a/settings.json").replacen('{', r#"{"cleanupPeriodDays": 7,"#, 1);
    home.write(".claude-a/settings.json", &own);
    ctl(&home, "doctor").exits(1).says("`a` deletes conversations after 7 days");
    ctl(&home, "doctor --fix").ok();
    assert_eq!(home.read(".claude-a/settings.json"), own.replacen(": 7,", ": 30,", 1));
}

#[test]
fn an_owner_who_keeps_less_than_claudes_default_is_not_overruled() {
    let home = home!();
    home.write(".claude/settings.json", r#"{"cleanupPeriodDays": 7}"#);
    let home = home.set_up(&[]);
    home.write(".claude-a/settings.json", r#"{"model": "opus"}"#);
    add(&home, "a", "");
    assert_eq!(home.read_json(".claude/settings.json")["cleanupPeriodDays"], 7);
    ctl(&home, "doctor").ok();
}

#[test]
fn deleting_a_dir_takes_that_accounts_briefs_and_drafts_and_no_others() {
    let home = two();
    add(&home, "client", "--isolated");
    let id = |name| stored(&home, name)["id"].as_str().unwrap().to_owned();
    let (client, work) = (id("client"), id("work"));
    home.write(".claude-switch/conversations/cached", &client);
    home.write(".claude-switch/conversations/moved", &client);
    home.write(".claude-client/projects/p/held.jsonl", "{}");
    let brief = |name: &str, rest: &str| {
        let text = format!("<!-- conversation: {name} -->\r\n{rest}\r\n");
        home.write(format!(".claude-switch/briefs/1-{name}.md"), text)
    };
    let draft =
        |id: &str| home.write(format!(".claude-switch/requests/1.2.{id}.draft.md"), "typed");
    let by = |id: &str| format!("<!-- account: {id} -->");
    let gone = [brief("new", &by(&client)), brief("cached", ""), brief("held", ""), draft(&client)];
    let kept = [brief("moved", &by(&work)), brief("unknown", ""), draft(&work)];

    ctl(&home, "remove client --delete-dir --dry-run").ok().says("(a brief)").says("(a draft)");
    assert!(gone.iter().all(|it| it.exists()));
    ctl(&home, "remove client --delete-dir --yes").ok();
    assert!(!gone.iter().any(|it| it.exists()) && kept.iter().all(|it| it.exists()));
}
