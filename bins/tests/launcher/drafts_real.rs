//! Text that the real Claude Code holds for the user where no keystroke shows it.

use serde_json::json;
use switch_testkit::{Gate, Home, Reply, Screen, eventually, key};

use crate::rig::{ShowOnPanic, configure, drafts, log, real, start, talk, wait_log, wait_on};

const CTRL_O: &str = "\x0f";
const CTRL_S: &str = "\x13";

fn talking() -> Option<(Home, Screen)> {
    let home = real(&["personal"])?;
    let screen = start(&home, "claude --model haiku");
    talk(&home, &screen, "work", "first prompt");
    Some((home, screen))
}

#[test]
fn a_prompt_that_a_rewind_puts_back_is_a_draft() {
    let Some((home, screen)) = talking() else { return };
    talk(&home, &screen, "work", "second prompt");
    let _shown = ShowOnPanic(&home, &screen);
    screen.type_line("/rewind");
    screen.wait_for("Rewind");
    // A dialog ignores keys for a moment after it has opened.
    eventually("the oldest prompt is chosen", || {
        screen.send(key::UP);
        screen.view(|view| view.count("❯ first prompt") == 2)
    });
    eventually("the rewind is done", || {
        let is_open = screen.text().contains("Rewind");
        screen.send(if is_open { key::ENTER } else { "" });
        !is_open
    });
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, &screen, "handoff: waiting for your draft", 1);
    assert!(!log(&home).contains("typed:"));
}

#[test]
fn a_stashed_draft_holds_a_move_back_and_is_saved_by_a_switch() {
    let Some((home, screen)) = talking() else { return };
    let stash = || {
        screen.send(CTRL_S);
        screen.wait_until("an empty box", |view| !view.shows("❯ my draft"));
    };
    screen.send("my draft");
    screen.wait_for("❯ my draft");
    stash();
    talk(&home, &screen, "work", "quick question");
    screen.wait_for("❯ my draft");
    home.switchctl(["switch", "personal"]).ok().says("waiting for your draft");

    stash();
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    assert_eq!(drafts(&home), ["my draft"]);
}

#[test]
fn a_look_at_the_transcript_holds_a_move_back_only_while_it_lasts() {
    let Some((home, screen)) = talking() else { return };
    screen.send(CTRL_O);
    screen.wait_for("transcript");
    home.switchctl(["switch", "personal"]).ok().says("waiting for");
    screen.send(CTRL_O);
    wait_on(&home, &screen, "personal");
}

#[test]
fn a_command_that_is_queued_at_a_limit_holds_nothing_up_and_is_run_or_saved() {
    let Some((home, screen)) = talking() else { return };
    configure(&home, json!({"auto": {"enabled": true, "draft_seconds": 0}}));
    let _shown = ShowOnPanic(&home, &screen);
    let gate = Gate::new();
    let work = Reply::tool("Bash", json!({"command": "echo work"})).held_by(&gate);
    home.mock().script(move |request, account| {
        if request.account == "work" && request.tool_result().is_some() {
            account.reject("seven_day");
        }
        (request.is_turn() && request.prompt() == Some("the task")).then(|| work.clone())
    });
    screen.type_line("the task");
    home.mock().wait_for_request(|it| it.is_turn() && it.prompt() == Some("the task"));
    screen.type_line("/code-review the payments");
    screen.wait_for("queued");
    gate.open();
    let next = home.mock().wait_for_request(|it| it.is_turn() && it.account == "personal");
    // If Claude gets to it before the move, it starts an agent, whose failure begins another turn.
    let was_saved = drafts(&home) == ["/code-review the payments"];
    assert!(was_saved || next.mentions("/code-review the payments"));
}
