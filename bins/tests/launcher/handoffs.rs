//! The context manager in the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{Account, Gate, Home, Reply, Request, Screen, eventually, key};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

/// In tokens: over and under `MARK` percent of the window.
const LARGE: u64 = 100_000;
const SMALL: u64 = 5_000;
const MARK: u64 = 8;

fn managed(route: Route, others: &[&str], more: Value) -> Option<Home> {
    let home = real(route, others)?;
    let mut config = more;
    config["context"] = json!({"enabled": true, "mark": MARK, "idle_seconds": 1});
    configure(&home, config);
    Some(home)
}

fn asks_for_a_brief(request: &Request) -> bool {
    request.is_turn() && request.prompt().is_some_and(|it| it.contains("Write a handoff brief"))
}

fn brief_lines(number: usize) -> impl Iterator<Item = String> {
    (0..500)
        .map(move |line| format!("brief {number:02} line {line:03}: é, 😀 and more to fill it up."))
}

fn brief(number: usize, status: &str) -> Reply {
    Reply::text(format!("{}\nSTATUS: {status}", Vec::from_iter(brief_lines(number)).join("\n")))
}

fn sized(account: &mut Account, tokens: u64, reply: Reply) -> Option<Reply> {
    account.usage.input_tokens = tokens;
    Some(reply)
}

fn briefs(home: &Home) -> Vec<String> {
    let files = home.join(".claude-switch/briefs").read_dir_utf8().into_iter().flatten().flatten();
    files.map(|file| home.read(file.path())).collect()
}

/// Waits until the launcher has heard of a large context, after `done` handoffs.
///
/// Claude runs the statusline only after 300 ms of quiet, which a model always leaves and the mock
/// does not. So a turn that goes on has to be held until then.
fn wait_past_the_mark(home: &Home, screen: &Screen, done: usize) {
    wait_session(home, screen, "a large context", |it| {
        it["context_percent"].as_f64().is_some_and(|used| used >= MARK as f64)
            || log(home).matches(": Write a handoff").count() > done
    });
}

/// Each conversation starts small and grows past the mark: the even ones in a turn that never
/// ends, the odd ones with a last answer.
fn hands_off_unattended(route: Route, mode: &str, handoffs: usize) {
    let Some(home) = managed(route, &[], json!({})) else { return };
    let (mut number, mut steps) = (0, 0);
    let seen: Vec<_> = (0..handoffs).map(|_| [Gate::new(), Gate::new()]).collect();
    let gates = seen.clone();
    home.mock().script(move |request, account| {
        let work = Reply::tool("Glob", json!({"pattern": format!("work-of-{number}-*")}));
        if !request.is_turn() {
            return None;
        }
        steps += 1;
        if asks_for_a_brief(request) {
            (number, steps) = (number + 1, 0);
            sized(account, LARGE, brief(number, "continue"))
        } else if number == handoffs {
            sized(account, SMALL, Reply::text("the whole task is done"))
        } else if request.prompt().is_some() {
            sized(account, SMALL, work)
        } else if steps < 3 {
            sized(account, SMALL, work.held_by(&gates[number][0]))
        } else if number % 2 == 0 {
            sized(account, LARGE, if steps > 3 { work.held_by(&gates[number][1]) } else { work })
        } else {
            sized(account, LARGE, Reply::text(format!("work-of-{number}- is over")))
        }
    });
    let screen = start(&home, &format!("claude --model haiku --permission-mode {mode}"));
    screen.type_line("/color orange");
    screen.wait_for("color set to");
    screen.type_line("the original task");
    for (done, [small, large]) in seen.iter().enumerate() {
        wait_session(&home, &screen, "a small context", |it| {
            it["context_percent"].as_f64().is_some_and(|used| used < MARK as f64)
        });
        small.open();
        wait_past_the_mark(&home, &screen, done);
        large.open();
        wait_log(&home, "the new conversation has begun", done + 1);
    }
    screen.wait_for("the whole task is done");

    let turns = home.mock().turns();
    let firsts: Vec<_> =
        turns.windows(2).filter(|pair| asks_for_a_brief(&pair[0])).map(|pair| &pair[1]).collect();
    assert_eq!((firsts.len(), briefs(&home).len()), (handoffs, handoffs));
    for (before, first) in firsts.iter().enumerate() {
        let sent = first.body["messages"].to_string();
        assert!(
            brief_lines(before + 1).all(|line| sent.contains(&line)),
            "brief {before} is not whole"
        );
        let old = [
            "the original task".to_owned(),
            format!("work-of-{before}-"),
            format!("brief {before:02} "),
        ];
        assert!(!old.iter().any(|text| sent.contains(text)), "history after handoff {before}");
    }
    assert!(log(&home).contains("pausing the turn"));
    assert_eq!(log(&home).matches(&submitted(route, "/color orange")).count(), handoffs);
    assert_eq!(home.transcripts(".claude").len(), handoffs + 1);
    screen.wait_for(&format!("{mode} mode on"));
}

#[test_matrix([Mod, Keys, NoPty])]
fn handoffs_in_manual_mode(route: Route) {
    hands_off_unattended(route, "manual", if switch_testkit::is_soak() { 10 } else { 3 });
}

#[test_matrix([Mod, Keys])]
fn handoffs_in_plan_mode(route: Route) {
    hands_off_unattended(route, "plan", if switch_testkit::is_soak() { 10 } else { 2 });
}

/// A conversation with one turn, whose briefs are `reply`.
fn with_briefs(home: &Home, reply: Reply) -> Screen {
    home.mock().script(move |request, _| asks_for_a_brief(request).then(|| reply.clone()));
    let screen = start(home, "claude --model haiku");
    talk(home, &screen, "work", "old history");
    screen
}

#[test_matrix([Mod, Keys])]
fn on_request_a_finished_task_is_handed_off_stays_resumable_and_survives_a_switch(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let screen = with_briefs(&home, brief(1, "done"));
    let old = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    screen.type_line("/switch context now");
    screen.wait_for("handed off");
    wait_idle(&home, &screen);
    assert!(briefs(&home)[0].contains(&old));

    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");
    talk(&home, &screen, "personal", "anything else?");
    let turns = home.mock().turns();
    assert_eq!(turns.len(), 3, "a finished task was told to carry on");
    assert!(
        brief_lines(1).all(|line| turns[2].mentions(&line)) && !turns[2].mentions("old history")
    );

    screen.type_line(&format!("/resume {old}"));
    screen.wait_for("STATUS: done");
}

#[test_matrix([Mod, Keys])]
fn a_draft_holds_it_back_at_each_step_and_is_never_mixed_with_our_lines(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    let gate = Gate::new();
    let screen = with_briefs(&home, brief(1, "continue").held_by(&gate));
    screen.send("first draft");
    screen.wait_for("❯ first draft");
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for your draft", 1);
    // Only Claude knows that the box is empty again. Without the mod it takes a prompt to tell.
    screen.send(if route == Keys { key::ENTER } else { key::CTRL_U });
    home.mock().wait_for_request(asks_for_a_brief);

    screen.send("second draft");
    wait_log(&home, "called off, because the user pressed a key", 1);
    gate.open();
    screen.wait_for("STATUS: continue");
    wait_idle(&home, &screen);
    screen.send(key::ENTER);
    screen.wait_for("[work] heard: second draft");
    assert!(home.mock().turns().last().unwrap().mentions("old history"));
    assert!(!log(&home).contains("/clear"));
    assert_eq!(home.mock().turns().last().unwrap().mentions("first draft"), route == Keys);
}

#[test_matrix([Mod, Keys])]
fn keys_pressed_around_the_clear_all_arrive(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    let screen = with_briefs(&home, brief(1, "continue"));
    screen.type_line("/switch context now");
    wait_log(&home, &submitted(route, "/clear"), 1);
    screen.send("my own words");
    screen.wait_for("❯ my own words");
    wait_idle(&home, &screen);
    screen.send(key::ENTER);
    let mine = home.mock().wait_for_request(|it| it.is_turn() && it.mentions("my own words"));
    assert_eq!(mine.prompt(), Some("my own words"));
    assert!(brief_lines(1).all(|line| mine.mentions(&line)));
}

#[test_matrix([Mod, Keys])]
fn esc_during_the_brief_clears_nothing(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    let screen = with_briefs(&home, Reply::text("half a brief").held_by(&Gate::new()));
    screen.type_line("/switch context now");
    screen.wait_for("half a brief");
    screen.send(key::ESC);
    wait_log(&home, "handoff: called off", 1);
    wait_idle(&home, &screen);
    talk(&home, &screen, "work", "still here");
    assert!(
        home.mock().turns().last().unwrap().mentions("old history") && briefs(&home).is_empty()
    );
}

#[test_matrix([Mod, Keys])]
fn a_permission_dialog_is_never_typed_into(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    let screen = with_briefs(&home, Reply::tool("Bash", json!({"command": "touch by-the-brief"})));
    home.write("project/work", "touch before; until [ -e ~/go ]; do sleep 0.05; done");
    screen.type_line(r#"@tool Bash {"command": "sh work"}"#);
    screen.wait_for("Do you want to proceed?");
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for a dialog", 1);
    assert!(!log(&home).contains("Write a handoff") && !home.exists("project/before"));
    // A dialog ignores keys for a moment after it has opened.
    eventually("the dialog to be answered", || {
        screen.send(key::ENTER);
        home.exists("project/before")
    });
    // A key that came after the pause would call the handoff off.
    home.write("go", "");

    screen.wait_for("touch by-the-brief");
    screen.wait_for("Do you want to proceed?");
    screen.send(key::ESC);
    wait_log(&home, "handoff: called off", 1);
    assert!(home.exists("project/before") && !home.exists("project/by-the-brief"));
    assert!(!log(&home).contains("/clear"));
}

#[test_matrix([Mod, Keys])]
fn a_turn_that_was_paused_for_a_failed_brief_goes_on(route: Route) {
    let Some(home) = managed(route, &[], json!({})) else { return };
    delay_edits(&home);
    let (seen, work) = (Gate::new(), Reply::tool("Bash", json!({"command": "echo work"})));
    let gate = seen.clone();
    home.mock().script(move |request, account| match request.prompt() {
        _ if !request.is_turn() => None,
        _ if asks_for_a_brief(request) => Some(Reply::error(400)),
        Some("the task") => sized(account, LARGE, work.clone()),
        Some(_) => sized(account, SMALL, Reply::text("going on")),
        None => sized(account, LARGE, work.clone().held_by(&gate)),
    });
    let screen = start(&home, "claude --model haiku");
    screen.type_line("the task");
    wait_past_the_mark(&home, &screen, 0);
    seen.open();
    screen.wait_for("going on");
    assert!(home.mock().turns().last().unwrap().mentions("Your last turn"));
    assert!(log(&home).contains("failure 1 of 3") && !log(&home).contains("/clear"));
    assert_eq!(screen.view(|view| view.shows("PostToolBatch")), route == Keys);
}

#[test_matrix([Mod, Keys])]
fn with_both_due_it_hands_off_first_so_that_only_the_brief_is_sent_again(route: Route) {
    let Some(home) = managed(route, &["personal"], json!({"auto": {"enabled": true}})) else {
        return;
    };
    home.mock()
        .account("work", |it| (it.usage.five_hour, it.usage.input_tokens) = (Some(95.0), LARGE));
    home.mock().script(|request, _| asks_for_a_brief(request).then(|| brief(1, "continue")));
    let screen = start(&home, "claude --model haiku");
    screen.type_line("old history");
    screen.wait_for("[personal] heard: Carry on from the handoff brief");
    let last = home.mock().turns().pop().unwrap();
    assert!(brief_lines(1).all(|line| last.mentions(&line)) && !last.mentions("old history"));
}

#[test_matrix([Mod, Keys])]
fn a_limit_in_the_middle_of_a_handoff_switches_and_then_finishes_it(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    configure(&home, json!({"auto": {"enabled": true}}));
    let screen = with_briefs(&home, Reply::text("unused"));
    home.mock().account("work", |account| account.reject("seven_day"));
    home.mock().script(|it, _| {
        (asks_for_a_brief(it) && it.account == "personal").then(|| brief(1, "continue"))
    });
    screen.type_line("/switch context now");
    screen.wait_for("[personal] heard: Carry on from the handoff brief");
    let last = home.mock().turns().pop().unwrap();
    assert!(brief_lines(1).all(|line| last.mentions(&line)) && !last.mentions("old history"));
}

#[test_matrix([Mod, Keys])]
fn a_stop_hooks_loop_is_left_to_finish_and_the_brief_is_of_its_end(route: Route) {
    let Some(home) = managed(route, &[], json!({})) else { return };
    // It sends the model round four more times, and would do so after the last brief too.
    add_hook(&home, "Stop", "", "echo >>~/rounds; [ $(wc -l <~/rounds) = 5 ] || exit 2");
    let (gate, mut steps) = (Gate::new(), 0);
    let first = gate.clone();
    home.mock().script(move |request, account| {
        if !request.mentions("the task") {
            return sized(account, SMALL, Reply::text("anew").held_by(&Gate::new()));
        }
        steps += 1;
        let step = Reply::tool("Bash", json!({"command": "echo step"}));
        let reply = match steps {
            _ if asks_for_a_brief(request) => Reply::text(format!("step {steps}\nSTATUS: done")),
            1 => step,
            2 => step.held_by(&first),
            _ if request.tool_result().is_some() => Reply::text("the round is over"),
            _ => step,
        };
        sized(account, 100_000, reply)
    });
    let screen = start(&home, "claude");
    screen.type_line("the task");
    wait_past_the_mark(&home, &screen, 0);
    gate.open();
    screen.wait_for("handed off");
    let turns = home.mock().turns();
    assert_eq!(turns.iter().filter(|it| asks_for_a_brief(it)).count(), 2);
    assert!(asks_for_a_brief(turns.last().unwrap()));
    assert!(briefs(&home).iter().any(|it| it.contains(&format!("step {}\n", turns.len()))));
    assert_eq!(home.read("rounds").len(), 6);
}
