//! What is copied into `.claude.json`, and taken back.

use serde_json::{Value, json};
use switch_testkit::{Home, home};

use crate::support::{add, as_released, ctl, holds, leave, seat, set_up_as, start, talk};

const STATE: &str = ".claude-personal/.claude.json";

fn with_servers() -> Home {
    let home = set_up_as(home!(), seat("work"));
    home.edit_state(".claude", |it| {
        it["mcpServers"] = json!({"db": {"command": "db", "env": {"KEY": "hunter2"}}});
        it["projects"]["/acme"] = json!({
            "hasTrustDialogAccepted": true,
            "allowedTools": ["Bash"],
            "mcpServers": {"local": {"url": "https://hunter2"}},
        });
    });
    home
}

fn make_its_own_additions(home: &Home) {
    home.edit_state(".claude-personal", |it| {
        it["mcpServers"]["mine"] = json!({"url": "u"});
        it["projects"]["/acme"]["allowedTools"] = json!(["Bash", "Edit"]);
        it["projects"]["/hobby"] = json!({"hasTrustDialogAccepted": true});
    });
    home.write(".claude-personal/backups/.claude.json.backup.1", home.read(STATE));
}

#[track_caller]
fn assert_only_its_own_are_left(home: &Home) -> Value {
    assert!(
        !holds(home, ".claude-personal", "hunter2") && !holds(home, ".claude-switch", "hunter2")
    );
    let state = home.read_json(STATE);
    assert_eq!(state["mcpServers"]["mine"], json!({"url": "u"}));
    assert_eq!(state["projects"]["/acme"], json!({"allowedTools": ["Edit"]}));
    assert_eq!(state["projects"]["/hobby"]["hasTrustDialogAccepted"], true);
    state
}

#[test]
fn lowering_a_level_takes_back_what_was_copied_and_nothing_of_its_own() {
    for level in ["config", "none"] {
        let home = with_servers();
        add(&home, "personal", "--from work");
        make_its_own_additions(&home);
        // The source's token has changed since, and both have come by one server on their own.
        home.edit_state(".claude", |it| it["mcpServers"]["db"]["env"]["KEY"] = json!("new"));
        for dir in [".claude", ".claude-personal"] {
            home.edit_state(dir, |it| it["mcpServers"]["docs"] = json!({"url": "docs"}));
        }
        let source = home.read(".claude.json");
        ctl(&home, &format!("share personal {level}")).ok().says("takes back 2 MCP servers");
        assert_eq!(assert_only_its_own_are_left(&home)["mcpServers"]["docs"]["url"], "docs");
        assert_eq!(home.read(".claude.json"), source);
    }
}

#[test]
fn what_the_release_copied_is_taken_back_too() {
    let home = with_servers();
    add(&home, "personal", "--from work");
    as_released(&home, "personal");
    make_its_own_additions(&home);
    ctl(&home, "share personal config").ok();
    assert_only_its_own_are_left(&home);
}

#[test]
fn doctor_finds_a_token_that_the_release_left_after_lowering_a_level() {
    let home = with_servers();
    add(&home, "personal", "--isolated");
    as_released(&home, "personal");
    let servers = home.read_json(".claude.json")["mcpServers"].clone();
    home.edit_state(".claude-personal", |it| it["mcpServers"] = servers);
    let found =
        ctl(&home, "doctor").exits(1).says("`switchctl share personal none` takes them back");
    assert!(!found.to_string().contains("hunter2"));
    ctl(&home, "share personal none").ok();
    assert!(!holds(&home, ".claude-personal", "hunter2"));
    ctl(&home, "doctor").ok();
}

#[test]
fn what_a_switch_carried_either_way_is_taken_back() {
    let home = with_servers();
    add(&home, "personal", "--from work");
    let project = home.project().to_string();
    for (dir, name) in [(".claude", "of-work"), (".claude-personal", "of-personal")] {
        home.edit_state(dir, |it| {
            it["projects"][&project]["mcpServers"][name] = json!({"url": "u"})
        });
    }
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    for (name, moved) in [("personal", "work -> personal"), ("work", "personal -> work")] {
        screen.wait_for_prompt();
        screen.type_line(&format!("/switch {name}"));
        screen.wait_for(moved);
        talk(&screen, name, "moved");
    }
    leave(&screen);
    let servers = |file| home.read_json(file)["projects"][&project]["mcpServers"].clone();
    assert_eq!(servers(".claude.json"), servers(STATE));
    ctl(&home, "share personal config").ok();
    assert_eq!(servers(".claude.json"), json!({"of-work": {"url": "u"}}));
    assert_eq!(servers(STATE), json!({"of-personal": {"url": "u"}}));
}

#[test]
fn what_is_off_is_off_on_an_account_that_copies_whatever_that_had_before() {
    let home = with_servers();
    home.edit_state(".claude", |it| {
        it["copyOnSelect"] = json!(false);
        it["claudeInChromeDefaultEnabled"] = json!(false);
        it["projects"]["/p"] = json!({
            "disabledMcpServers": ["db"],
            "disabledMcpjsonServers": ["repo"],
            "hasClaudeMdExternalIncludesWarningShown": true,
            "hasClaudeMdExternalIncludesApproved": false,
        });
    });
    for level in ["all", "config"] {
        let dir = format!(".claude-{level}1");
        let own =
            json!({"disabledMcpServers": ["own"], "hasClaudeMdExternalIncludesApproved": true});
        let own = json!({"claudeInChromeDefaultEnabled": true, "projects": {"/p": own}});
        home.write(format!("{dir}/.claude.json"), format!("\u{feff}{own:#}").replace('\n', "\r\n"));
        ctl(&home, &format!("add {level}1 --no-login --share {level}")).ok();
        ctl(&home, &format!("share {level}1 config")).ok();
        let text = home.read(format!("{dir}/.claude.json"));
        let state: Value = serde_json::from_str(text.strip_prefix('\u{feff}').unwrap()).unwrap();
        assert_eq!([&state["copyOnSelect"], &state["claudeInChromeDefaultEnabled"]], [false; 2]);
        let off = json!({
            "disabledMcpServers": ["own", "db"],
            "disabledMcpjsonServers": ["repo"],
            "hasClaudeMdExternalIncludesApproved": false,
        });
        assert_eq!(state["projects"]["/p"], off);
    }
}
