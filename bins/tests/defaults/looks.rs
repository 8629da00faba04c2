//! The user's own statusline and settings, under the launcher and in the real Claude Code.

use serde_json::json;
use switch_testkit::{Home, eventually, is_running, tool};

use crate::rig::*;

fn set_statusline(home: &Home, command: &str) {
    let settings = json!({"statusLine": {"type": "command", "command": command}});
    home.write("project/.claude/settings.json", settings.to_string());
}

#[test]
fn in_a_subfolder_the_git_roots_local_settings_hold() {
    let Some(git) = tool("git") else { return };
    let Some(home) = real() else { return };
    home.command(git).arg("init").run().ok();
    home.write("notes/MEMORY.md", "the user's own memory");
    let settings = json!({
        "statusLine": {"type": "command", "command": "echo from the root"},
        "autoMemoryDirectory": home.join("notes"),
    });
    home.write("project/.claude/settings.local.json", settings.to_string());
    let screen = start(&home, command(&home, "claude-personal").cwd(home.mkdir("project/src")));
    talk(&home, &screen, "personal", "hello");
    screen.wait_for("left  from the root");
    assert!(home.mock().turns()[0].mentions("the user's own memory"));
}

#[test]
fn a_slow_statusline_that_fills_its_row_is_shown_whole_below_ours() {
    let Some(home) = real() else { return };
    home.switchctl(["list"]).ok();
    set_shared(&home, "theme", json!("light"));
    set_statusline(&home, r#"sleep 4; printf "<%$((COLUMNS - 5))s" 'the end>'"#);
    home.mock().account("work", |account| account.usage.five_hour = Some(93.0));
    let screen = command(&home, "claude").screen_sized(80, 30);
    wait_idle(&home, &screen);
    talk(&home, &screen, "work", "hello");
    screen.wait_for("session 93%");
    screen.wait_for(&format!("<{:>75}", "the end>"));
    screen.wait_for("→ personal");

    // Claude greys the line itself, so a countdown must look like the words around it.
    let [label, countdown] = ["session", "1h5"].map(|word| {
        screen.view(|view| {
            let mut rows = view.grid().rows(0, 80).enumerate();
            let (row, text) = rows.find(|(_, text)| text.contains("session 93%")).unwrap();
            let column = text[..text.find(word).unwrap()].chars().count();
            let cell = view.grid().cell(row as u16, column as u16).unwrap();
            (cell.fgcolor(), cell.dim())
        })
    });
    assert_eq!(countdown, label);
}

#[test]
fn claude_ends_a_statusline_that_hangs_when_it_wants_a_newer_one() {
    let Some(home) = real() else { return };
    set_statusline(
        &home,
        "[ -e ~/hung ] || { echo $$ > ~/pid; mv ~/pid ~/hung; sleep 1000; }; echo mine",
    );
    let screen = start(&home, command(&home, "claude"));
    eventually("it hangs", || home.exists("hung"));
    talk(&home, &screen, "work", "hello");
    screen.wait_for("left  mine");
    eventually("the first has gone", || !is_running(home.read("hung").trim().parse().unwrap()));
}
