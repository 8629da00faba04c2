//! What the user's configuration refers to is shared too, and each start looks again.

use serde_json::{Value, json};
use switch_testkit::{Home, home};

use crate::add::{ALL, CONFIG};
use crate::support::{
    add, answer, as_released, ctl, holds, leave, links, seat, set_up_as, start, talk, two,
};

const HOOK: &str = r#"sh "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/bin/x.sh""#;

fn edit_settings(home: &Home, change: impl FnOnce(&mut Value)) {
    let mut settings = home.read_json(".claude/settings.json");
    change(&mut settings);
    home.write(".claude/settings.json", settings.to_string());
}

/// Gives the first account a prompt hook that blocks if its script is missing.
fn add_hook(home: &Home, script: &str) {
    home.write(".claude/bin/x.sh", script);
    let group = json!({"hooks": [{"type": "command", "command": HOOK}]});
    edit_settings(home, |it| it["hooks"]["UserPromptSubmit"].as_array_mut().unwrap().push(group));
}

/// Starts Claude on `name`, and returns what the launcher said.
#[track_caller]
fn run(home: &Home, name: &str) -> String {
    home.command(format!("claude-{name}")).args(["-p", "hello"]).run().ok().stderr
}

/// The links of `name` that are none of Claude's own items.
fn others(home: &Home, name: &str) -> Vec<String> {
    let mut names = links(home, &format!(".claude-{name}"));
    names.retain(|name| !ALL.split(' ').any(|it| it == name));
    names
}

fn repoint(home: &Home, link: &str, target: &str) {
    let _ = fs_err::remove_file(home.join(link));
    home.symlink(home.write(target, target), link);
}

#[test]
fn a_hook_that_was_added_later_runs_after_a_switch() {
    let home = two();
    run(&home, "personal");
    add_hook(&home, r#"echo "$CLAUDE_SWITCH_ACCOUNT" >>~/ran"#);
    ctl(&home, "doctor").exits(1).says(".claude-personal/bin is not linked");
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");
    leave(&screen);
    assert!(home.read("ran").ends_with("personal\n"));
    ctl(&home, "doctor").ok();
}

#[test]
fn no_login_policy_or_state_is_linked_and_a_lower_level_takes_the_rest_back() {
    let home = home!().set_up(&[]);
    let files = [
        "lib/a.sh",
        "memory/notes.md",
        ".credentials.json.bak",
        "remote-settings.json",
        "sessions/1.json",
        "usage-cache.json",
        "saved/work/.credentials.json",
    ];
    let names = files.iter().chain(&["alias", "up", "moved"]);
    let script: String = names.map(|it| format!("# $CLAUDE_CONFIG_DIR/{it}\n")).collect();
    files.iter().chain(&["unused/a"]).for_each(|it| drop(home.write(format!(".claude/{it}"), "")));
    home.symlink(home.join(".claude/.credentials.json"), ".claude/alias");
    home.symlink(home.path(), ".claude/up");
    repoint(&home, ".claude/moved", "dotfiles/one");
    add_hook(&home, &script);
    home.symlink(home.mkdir("dotfiles/mine"), ".claude-personal/mine");

    add(&home, "personal", "");
    assert_eq!(others(&home, "personal"), ["bin", "lib", "memory", "mine", "moved"]);
    ctl(&home, "share personal config").ok();
    assert_eq!(others(&home, "personal"), ["bin", "lib", "mine", "moved"]);
    fs_err::remove_dir_all(home.join(".claude/lib")).unwrap();
    run(&home, "personal");
    assert_eq!(others(&home, "personal"), ["bin", "mine", "moved"]);

    repoint(&home, ".claude/moved", "dotfiles/two");
    ctl(&home, "share personal none").ok();
    run(&home, "personal");
    assert_eq!(links(&home, ".claude-personal"), ["ide", "mine"]);
    assert!(!home.exists(".claude-personal/switchctl-links.json"));
}

#[test]
fn a_link_follows_a_target_that_moves_and_the_users_own_link_stays() {
    let home = home!().set_up(&[]);
    repoint(&home, ".claude/CLAUDE.md", "store/1");
    for name in ["personal", "own"] {
        add(&home, name, "");
    }
    repoint(&home, ".claude-own/CLAUDE.md", "dotfiles/own");
    let read = |name| home.read(format!(".claude-{name}/CLAUDE.md"));
    run(&home, "own");

    repoint(&home, ".claude/CLAUDE.md", "store/2");
    run(&home, "personal");
    run(&home, "own");
    assert_eq!(["personal", "own"].map(read), ["store/2", "dotfiles/own"]);

    repoint(&home, ".claude/CLAUDE.md", "store/3");
    ctl(&home, "doctor").exits(1).says("used to");
    ctl(&home, "doctor --fix").ok();
    assert_eq!(["personal", "own"].map(read), ["store/3", "dotfiles/own"]);

    as_released(&home, "personal");
    repoint(&home, ".claude/CLAUDE.md", "store/4");
    run(&home, "personal");
    assert_eq!(read("personal"), "store/4");

    repoint(&home, ".claude/keybindings.json", "store/keys");
    run(&home, "personal");
    let link = home.join(".claude-personal/keybindings.json").read_link_utf8().unwrap();
    assert_eq!(link, home.join("store/keys"), "Claude saves through one link only");
}

#[test]
fn an_account_from_the_release_catches_up_through_another_and_keeps_what_is_its_own() {
    let home = two();
    add(&home, "third", "--from personal");
    for name in ["personal", "third"] {
        as_released(&home, name);
        for item in ["agent-memory", "themes", "workflows"] {
            fs_err::remove_file(home.join(format!(".claude-{name}/{item}"))).unwrap();
        }
    }
    home.write(".claude-third/themes/mine.json", "{}");
    add_hook(&home, "");
    assert!(run(&home, "third").contains("`third` keeps its own themes"));
    let linked = ALL.replace(" themes", "").replace("agents ", "agents bin ");
    assert_eq!(links(&home, ".claude-third").join(" "), linked);
    assert_eq!(home.read(".claude-third/themes/mine.json"), "{}");
    ctl(&home, "doctor").ok();
}

#[test]
fn nothing_more_crosses_pools_until_the_user_has_agreed() {
    let home = set_up_as(home!(), seat("work"));
    add(&home, "personal", "--from work");
    as_released(&home, "personal");
    add_hook(&home, "");
    home.write(".claude/agent-memory/a/MEMORY.md", "work's");
    home.edit_state(".claude", |it| it["mcpServers"] = json!({"db": {"command": "hunter2"}}));
    run(&home, "personal");
    ctl(&home, "doctor --fix");
    assert!(!home.exists(".claude-personal/bin") && !home.exists(".claude-personal/agent-memory"));
    assert!(!holds(&home, ".claude-personal", "hunter2"));

    home.write(".claude-personal/agent-memory/b/MEMORY.md", "personal's");
    answer(&home, "review personal --attended", None, "Part them?", "n");
    assert_eq!(others(&home, "personal"), ["bin"]);
    assert_eq!(home.read(".claude-personal/agent-memory/a/MEMORY.md"), "work's");
    assert_eq!(home.read(".claude/agent-memory/b/MEMORY.md"), "personal's");
}

#[test]
fn servers_follow_the_source_but_not_over_what_the_user_did_on_the_account() {
    let home = two();
    add(&home, "light", "--share config");
    let offer = |servers: Value| {
        home.edit_state(".claude", |it| it["mcpServers"] = servers);
        run(&home, "personal");
        home.read_json(".claude-personal/.claude.json")["mcpServers"].clone()
    };
    let [old, new] = ["old", "new"].map(|it| json!({"command": it}));
    home.edit_state(".claude", |it| it["editorMode"] = json!("vim"));
    let all = json!({"changed": old, "dropped": old, "edited": old, "removed": old});
    assert_eq!(offer(all.clone()), all);
    home.edit_state(".claude-personal", |it| {
        it["mcpServers"] = json!({"changed": old, "dropped": old, "edited": new});
    });
    let left = offer(json!({"changed": new, "edited": old, "removed": old}));
    assert_eq!(left, json!({"changed": new, "edited": new}));

    run(&home, "light");
    let state = home.read_json(".claude-light/.claude.json");
    assert_eq!((&state["editorMode"], &state["mcpServers"]), (&json!("vim"), &Value::Null));
    assert_eq!(links(&home, ".claude-light").join(" "), CONFIG);
}

#[test]
fn a_start_is_reviewed_only_after_a_change_even_if_the_review_can_do_nothing() {
    let home = home!().set_up(&[]);
    home.write(".claude-personal/settings.json", "{}");
    home.chmod(".claude-personal/settings.json", 0o444);
    add(&home, "personal", "");
    edit_settings(&home, |it| it["cleanupPeriodDays"] = json!(100));
    fs_err::remove_dir(home.join(".claude/rules")).unwrap();
    fs_err::remove_file(home.join(".claude-personal/rules")).unwrap();
    home.symlink(home.join("gone"), ".claude/rules");
    assert!(run(&home, "personal").contains("rules is a broken link"));

    let real = home.join(".claude-switch/libexec/switchctl");
    fs_err::rename(&real, real.with_extension("real")).unwrap();
    home.script(&real, r#"echo >>~/reviews; exec "$0.real" "$@""#);
    let reviews = || home.join("reviews").metadata().map_or(0, |it| it.len());
    home.write(".claude/state-of-some-plugin.json", "{}");
    home.edit_state(".claude", |it| it["numStartups"] = json!(7));
    assert_eq!((run(&home, "personal").as_str(), reviews()), ("", 0));

    home.write(".claude/unused/a", "");
    assert_eq!((run(&home, "personal").as_str(), reviews()), ("", 0));
    home.write(".claude/CLAUDE.md", "@unused/a");
    for _ in 0..2 {
        run(&home, "personal");
        assert_eq!((others(&home, "personal"), reviews()), (vec!["unused".to_owned()], 1));
    }
}
