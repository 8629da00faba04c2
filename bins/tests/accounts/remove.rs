//! `remove`.

use proptest::prelude::*;
use switch_testkit::{Home, home};

use crate::support::{add, ctl, has_our_entries, leave, refused, start, stored, talk, two};

#[test]
fn the_dir_and_login_stay_and_so_do_entries_that_others_use() {
    let home = two();
    ctl(&home, "bind personal").ok();
    ctl(&home, "default personal").ok();
    ctl(&home, "login personal --accept").ok();
    let id = stored(&home, "personal")["id"].as_str().unwrap().to_owned();
    let before = home.tree();
    ctl(&home, "remove personal --dry-run").ok().says("the binding of [HOME]/project goes with it");
    home.assert_unchanged(&before);

    ctl(&home, "remove personal").ok().says("the binding of [HOME]/project goes with it");
    let after = home.tree();
    assert_eq!(
        before.without(".claude-switch").changes(&after.clone().without(".claude-switch")),
        [""; 0]
    );
    assert!(
        !after.0.keys().any(|path| path.contains(&id) || path.ends_with("bin/claude-personal"))
    );
    assert!(!home.read(".claude-switch/accounts.json").contains(&id));
    ctl(&home, "add personal").ok().says("is signed in as personal@example.com");
}

#[test]
fn our_entries_leave_a_settings_file_that_no_other_account_uses() {
    let home = home!().set_up(&[]);
    let original = "{\r\n\t\"statusLine\": {\"type\": \"command\", \"command\": \"mine\"}\r\n}";
    home.write(".claude-own/settings.json", original);
    add(&home, "own", "--isolated");
    assert!(has_our_entries(&home, ".claude-own"));
    ctl(&home, "remove own").ok();
    assert_eq!(home.read(".claude-own/settings.json"), original);
    assert!(!has_our_entries(&home, ".claude-own") && has_our_entries(&home, ".claude"));
}

#[test]
fn removing_the_source_keeps_the_others_working() {
    let home = two();
    ctl(&home, "remove work").ok().says("it holds the shared files of `personal`");
    assert!(has_our_entries(&home, ".claude-personal"));
    talk(&start(&home, "claude"), "personal", "hello");
}

#[test]
fn deleting_is_shown_first_then_signs_out_and_leaves_what_was_shared() {
    let home = home!().set_up(&[]);
    add(&home, "client", "--share config");
    for (path, text) in [
        (".claude-client/projects/p/only.jsonl", "1"),
        (".claude-client/projects/p/only/subagents/agent-1.jsonl", "1"),
        (".claude-client/projects/p/copied.jsonl", "12"),
        (".claude/projects/p/copied.jsonl", "123"),
        (".claude-client/projects/p/longer.jsonl", "12"),
        (".claude/projects/p/longer.jsonl", "1"),
    ] {
        home.write(path, text);
    }
    let before = home.tree();
    ctl(&home, "remove client --delete-dir --dry-run")
        .ok()
        .says("unlink  [HOME]/.claude-client/skills")
        .says("2 conversations of which there is no other copy");
    ctl(&home, "remove client --delete-dir").exits(1).says("--yes");
    let ask = |answer| {
        let screen = home.command("switchctl").args(["remove", "client", "--delete-dir"]).screen();
        screen.wait_for("[y/N]");
        screen.type_line(answer);
        screen.wait_exit()
    };
    let calls = home.calls().len();
    assert_eq!(ask(""), 1);
    home.assert_unchanged(&before);
    assert_eq!(home.calls().len(), calls);

    assert_eq!(ask("y"), 0);
    let call = home.calls().remove(calls);
    assert_eq!(call.args, ["auth", "logout"]);
    assert_eq!(call.var("CLAUDE_CONFIG_DIR"), Some(home.join(".claude-client").as_str()));
    let expected = before.without(".claude-client").without(".claude-switch");
    assert_eq!(expected.changes(&home.tree().without(".claude-switch")), [""; 0]);
    assert!(!home.read(".claude-switch/accounts.json").contains("client"));
}

#[test]
fn a_conversation_that_appears_after_the_question_stops_the_deletion() {
    let home = home!().set_up(&[]);
    add(&home, "client", "--isolated");
    let screen = home.command("switchctl").args(["remove", "client", "--delete-dir"]).screen();
    screen.wait_for("no conversation is lost");
    screen.wait_for("[y/N]");
    home.write(".claude-client/projects/p/new.jsonl", "new");
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 1);
    assert!(home.exists(".claude-client/projects/p/new.jsonl"));
    assert!(home.login(".claude-client").is_some());
}

#[test]
fn the_last_account_and_one_in_use_anywhere_are_refused() {
    refused(&home!().set_up(&[]), "remove work", "the only account");
    let home = two();
    let screen = start(&home, "claude-personal");
    talk(&screen, "personal", "hello");
    refused(&home, "remove personal", "`personal` is in use in [HOME]/project");
    leave(&screen);

    let screen = home.command(home.claude_path()).config_dir(".claude-personal").screen();
    talk(&screen, "personal", "with no launcher");
    refused(&home, "remove personal --delete-dir --yes", "in use by the Claude with pid");
    // A killed Claude leaves its session file behind.
    switch_testkit::signal(screen.pid(), switch_testkit::Signal::Kill);
    screen.wait_exit();
    ctl(&home, "remove personal").ok();
}

#[test]
fn a_dir_that_something_else_needs_is_not_deleted() {
    let home = two();
    let stays = |name: &str, reason| {
        refused(&home, &format!("remove {name} --delete-dir --yes"), reason)
            .says(&format!("`switchctl remove {name}` removes the account and keeps its dir"));
    };
    stays("work", "Claude Code uses it without switchctl too");

    add(&home, "source", "--isolated");
    add(&home, "follower", "--from source");
    stays("source", "`follower` links into it");

    // This link only passes through the dir, and would break all the same.
    home.symlink(home.join(".claude-personal/agents"), ".claude-source/deep/down/agents");
    stays("personal", "`source` links into it");

    let move_to = |name: &str, dir: &str| {
        let old = stored(&home, name)["config_dir"].to_string();
        let new = serde_json::json!(home.mkdir(dir)).to_string();
        let path = ".claude-switch/accounts.json";
        home.write(path, home.read(path).replace(&old, &new));
    };
    add(&home, "lent", "--isolated");
    let path = ".claude-switch/accounts.json";
    home.write(path, home.read(path).replace(r#""lent","#, r#""lent", "borrowed": true,"#));
    stays("lent", "the tool that it was imported from still uses it");

    add(&home, "outer", "--isolated");
    add(&home, "inner", "--isolated");
    move_to("inner", ".claude-outer/inner");
    stays("outer", "it holds the account `inner`");
    move_to("inner", "");
    stays("inner", "your home is in it");
}

#[test]
fn a_link_to_the_history_stays_while_another_account_writes_through_it() {
    let home = home!().set_up(&["personal"]);
    home.add_account("client", &["--isolated"]);
    let screen = start(&home, "claude-personal");
    talk(&screen, "personal", "hello");
    screen.type_line("/switch client");
    screen.wait_for("Claude Code (fake) on client");
    talk(&screen, "client", "again");
    for line in ["remove personal --delete-dir --yes", "share personal config --yes"] {
        refused(&home, line, "is in the history of `personal`, and is open on `client`");
    }
    screen.type_line("/switch work");
    screen.wait_for("Claude Code (fake) on work");
    talk(&screen, "work", "at home");
    ctl(&home, "share personal config --yes").ok();
}

#[test]
fn a_dir_is_not_deleted_while_its_conversation_is_open_on_another_account() {
    let home = home!().set_up(&[]);
    add(&home, "client", "--isolated");
    let screen = start(&home, "claude-client");
    talk(&screen, "client", "hello");
    screen.type_line("/switch work");
    screen.wait_for("client -> work");
    talk(&screen, "work", "again");
    refused(&home, "remove client --delete-dir --yes", "is open on `work`");
    leave(&screen);
    ctl(&home, "remove client --delete-dir --yes").ok().says("1 conversation");
}

#[test]
fn a_dir_that_is_a_link_or_is_gone_is_no_obstacle() {
    let home = home!().without_claude().set_up(&[]);
    home.write("real/precious", "precious");
    home.symlink("real", ".claude-linked");
    add(&home, "linked", "");
    ctl(&home, "remove linked --delete-dir --yes")
        .ok()
        .says("what it leads to stays")
        .says("cannot be signed out");
    assert!(!home.exists(".claude-linked") && home.exists("real/precious"));

    add(&home, "gone", "");
    fs_err::remove_dir_all(home.join(".claude-gone")).unwrap();
    ctl(&home, "remove gone --delete-dir --yes").ok().says("gone already");
    assert!(!home.exists(".claude-gone"));
}

/// An entry to make: in which of the dirs so far, under which name, and what it is.
type Node = (prop::sample::Index, &'static str, Kind);

#[derive(Clone, Debug)]
enum Kind {
    File,
    Dir,
    Link { to: prop::sample::Index, relative: bool },
    HardLink,
}

fn node() -> impl Strategy<Value = Node> {
    let names =
        ["projects", "skills", "switch", "settings.json", "sessions", "a", "b.jsonl", "é *"];
    let link =
        any::<(prop::sample::Index, bool)>().prop_map(|(to, relative)| Kind::Link { to, relative });
    let kind = prop_oneof![1 => Just(Kind::File), 2 => Just(Kind::Dir), 4 => link, 1 => Just(Kind::HardLink)];
    (any::<prop::sample::Index>(), prop::sample::select(names.to_vec()), kind)
}

/// Links lead out of the tree, up it, to each other, to themselves and to nothing.
fn grow(home: &Home, nodes: &[Node]) {
    let outside =
        [".claude", ".claude/projects", ".claude/settings.json", "outside", "outside/file"];
    let mut targets: Vec<_> =
        outside.into_iter().chain(["", "nothing", "doomed"]).map(String::from).collect();
    let mut dirs = vec!["doomed".to_owned()];
    let mut links = Vec::new();
    for (place, name, kind) in nodes {
        let path = format!("{}/{name}", place.get(&dirs));
        if targets.contains(&path) {
            continue;
        }
        match kind {
            Kind::File => drop(home.write(&path, "{}")),
            Kind::HardLink => {
                fs_err::hard_link(home.join("outside/file"), home.join(&path)).expect("a link")
            }
            Kind::Dir => {
                home.mkdir(&path);
                dirs.push(path.clone());
            }
            Kind::Link { to, relative } => links.push((path.clone(), to, relative)),
        }
        targets.push(path);
    }
    for (path, to, &relative) in links {
        let target = to.get(&targets);
        let up = "../".repeat(path.matches('/').count());
        let target = if relative { format!("{up}{target}") } else { home.join(target).into() };
        fs_err::os::unix::fs::symlink(target, home.join(path)).expect("a link");
    }
}

#[test]
fn nothing_outside_the_dir_changes_whatever_its_links() {
    let home = home!().set_up(&[]);
    home.write(".claude/projects/p/c.jsonl", "history");
    home.write("outside/file", "{}");
    home.write("outside/switch/SKILL.md", "someone's");
    ctl(&home, "add doomed --dir ~/doomed --no-login").ok();
    let registry = home.read(".claude-switch/accounts.json");
    fs_err::remove_dir_all(home.join("doomed")).unwrap();
    let outside = || crate::support::users_tree(&home).without(".claude-switch");
    let before = outside();

    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(128) };
    proptest!(config, |(nodes in prop::collection::vec(node(), 0..30))| {
        // A failed case leaves its tree behind.
        home.mkdir("doomed");
        fs_err::remove_dir_all(home.join("doomed")).unwrap();
        home.mkdir("doomed");
        home.write(".claude-switch/accounts.json", &registry);
        grow(&home, &nodes);
        ctl(&home, "remove doomed --delete-dir --yes").ok();
        prop_assert_eq!(before.changes(&outside()), [""; 0]);
    });
}

#[test]
fn a_source_can_be_deleted_once_its_followers_share_from_another() {
    let home = home!().set_up(&[]);
    add(&home, "source", "--isolated");
    add(&home, "follower", "--from source");
    refused(&home, "remove source --delete-dir --yes", "switchctl share follower LEVEL --from");
    ctl(&home, "share follower all --from work").ok();
    ctl(&home, "remove source --delete-dir --yes").ok();
    let dir = home.join(".claude-follower");
    assert!(crate::support::links(&home, dir.as_str()).iter().all(|it| dir.join(it).exists()));
}
