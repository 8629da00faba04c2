//! Nothing that the user typed is lost, or sent without their Enter, in the real Claude Code.

use serde_json::json;
use switch_testkit::{Gate, Home, Reply, Screen, eventually, key};
use test_case::{test_case, test_matrix};

use crate::rig::Route::*;
use crate::rig::*;

const CTRL_G: &str = "\x07";
const CTRL_S: &str = "\x13";

/// Waits until `text` is back in the box, or without the mod is saved, and checks that it is unsent.
#[track_caller]
fn wait_kept(route: Route, home: &Home, screen: &Screen, text: &str) {
    if route == Keys {
        screen.wait_until("the notice", |view| view.printed("saved"));
        assert!(drafts(home).concat().contains(text), "{:?}", drafts(home));
    } else {
        screen.wait_for(&format!("❯ {text}"));
        assert!(!log(home).contains("Write a handoff"));
    }
    assert!(!home.mock().turns().iter().any(|turn| turn.mentions(text)));
}

fn type_draft(screen: &Screen, text: &str) {
    screen.send(text);
    screen.wait_for(&text[text.len().saturating_sub(12)..]);
}

#[test_matrix([Mod, Keys, NoPty])]
fn prompts_that_are_queued_at_the_weekly_limit_are_sent_in_order_or_saved(route: Route) {
    let Some((home, screen)) = talking(route, auto(), "") else { return };
    let gate = Gate::new();
    let held = Reply::text("thinking it over").held_by(&gate);
    home.mock().script(move |request, account| {
        let is_task = request.is_turn() && request.prompt() == Some("the task");
        if request.account == "work" && request.is_turn() && !is_task {
            account.reject("seven_day");
        }
        is_task.then(|| held.clone())
    });
    screen.type_line("the task");
    screen.wait_for("thinking it over");
    queue(&screen, "then quince");
    queue(&screen, "then medlar");
    gate.open();
    wait_on(&home, &screen, "personal");
    eventually("both prompts", || {
        let sent = home.mock().turns().pop().filter(|turn| turn.account == "personal");
        let sent = sent.map(|turn| turn.body["messages"].to_string()).unwrap_or_default();
        let all = sent + &drafts(&home).concat();
        let places =
            ["then quince", "then medlar"].map(|text| Vec::from_iter(all.match_indices(text)));
        places.iter().all(|it| !it.is_empty()) && places[0][0].0 < places[1][0].0
    });
    assert!(route == Keys || drafts(&home).is_empty());
}

#[test_matrix([Mod, Keys, NoPty])]
fn a_prompt_after_a_switch_in_mid_turn_is_not_lost(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "") else { return };
    let gate = held_task(&home, &screen, None);
    screen.type_line("/switch personal");
    screen.wait_for(if route == Keys { "queued" } else { "before the next request" });
    queue(&screen, "then quince");
    gate.open();
    wait_on(&home, &screen, "personal");
    eventually("the second prompt", || {
        let sent = home.mock().turns().iter().any(|it| it.mentions("then quince"));
        sent || (route == Keys && drafts(&home) == ["then quince"])
    });
}

/// A limit on `b` ends its Claude while the lines are still being given to it.
#[test_case(false; "typed")]
#[test_case(true; "at a limit")]
fn queued_lines_cross_a_second_switch_before_they_were_sent(is_b_spent: bool) {
    let Some(home) = real(Mod, &["b", "c"]) else { return };
    home.write(".claude/commands/bake.md", "Bake some $ARGUMENTS");
    if is_b_spent {
        configure(&home, auto());
        home.switchctl(["auto", "account", "work", "never"]).ok();
    }
    let screen = start(&home, "claude-work");
    let gates = [("work", Gate::new()), ("b", Gate::new())];
    let held = gates.clone();
    home.mock().script(move |request, account| {
        let (on, gate) = held.iter().find(|(on, _)| request.is_turn() && *on == request.account)?;
        if is_b_spent && *on == "b" {
            account.reject("seven_day");
            return None;
        }
        Some(Reply::tool("Bash", json!({"command": "echo step"})).held_by(gate))
    });
    screen.type_line("the task");
    for ((from, gate), to) in gates.iter().zip(["b", "c"]).take(if is_b_spent { 1 } else { 2 }) {
        wait_sent(&home, from, "the task");
        wait_session(&home, &screen, "the mod", |it| it["route"] == "mod");
        screen.type_line(&format!("/switch {to}"));
        screen.wait_for(&format!("-> {to}, before the next request"));
        if to == "b" {
            for line in ["then medlar", "/bake quince", "/bake damson", "/bake sloe"] {
                queue(&screen, line);
            }
        }
        gate.open();
    }
    let last = wait_sent(&home, "c", "Bake some sloe");
    let messages = last.body["messages"].as_array().unwrap().iter();
    let said: String =
        messages.filter(|it| it["role"] != "assistant").map(ToString::to_string).collect();
    let places = ["then medlar", "some quince", "some damson", "some sloe"].map(|line| {
        assert_eq!(said.matches(line).count(), 1, "{line}");
        said.find(line)
    });
    assert!(places.is_sorted(), "{places:?}");
}

/// Makes Enter take longer than Claude waits for, with a call of ours still under way, as a busy
/// machine does.
const TARDY_MOD: &str = "export const register = on => {
  on('ui.key', { component: 'Prompt', key: 'return' }, async ($, e, next) => (await $.clock.sleep(200), next(e)))
  on('process.send', async ($, e, next) => {
    if (e.text.includes('command')) await $.clock.sleep(200)
    return next(e)
  })
}";

#[test]
fn a_key_that_is_answered_late_does_not_cut_the_mod_off() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    home.write(".claude/commands/bake.md", "Bake some $ARGUMENTS");
    add_mod(&home, TARDY_MOD);
    let screen = start(&home, "claude");
    let gate = held_task(&home, &screen, None);
    queue(&screen, "/bake quince");
    gate.open();
    wait_sent(&home, "work", "Bake some quince");
    type_draft(&screen, "a draft");
    home.switchctl(["switch", "personal"]).ok();
    wait_on(&home, &screen, "personal");
    wait_kept(Mod, &home, &screen, "a draft");
}

#[test_matrix([Mod, Keys])]
fn a_command_that_is_queued_at_a_limit_holds_nothing_up_and_is_run_or_saved(route: Route) {
    // Without the mod, a command that the limit menu holds up cannot be told from a draft.
    let config = match route {
        Keys => json!({"auto": {"enabled": true, "draft_seconds": 1}}),
        _ => auto(),
    };
    let Some((home, screen)) = talking(route, config, "--model haiku") else { return };
    let gate = held_task(&home, &screen, Some("seven_day"));
    queue(&screen, "/code-review the payments");
    gate.open();
    eventually("the command", || {
        let turns = home.mock().turns();
        turns.iter().any(|it| it.account == "personal" && it.mentions("the payments"))
            || (route == Keys && drafts(&home) == ["/code-review the payments\n"])
    });
}

#[test_matrix([Mod, Keys])]
fn what_is_typed_while_the_next_claude_starts_arrives(route: Route) {
    let Some((home, screen)) = talking(route, auto(), "") else { return };
    let first = claude_pid(&home, &screen);
    held_task(&home, &screen, Some("five_hour")).open();
    eventually("the first Claude's end", || claude_pid(&home, &screen) != first);
    screen.send("typed in between");
    wait_on(&home, &screen, "personal");
    screen.wait_for("❯ typed in between");
}

#[test_matrix([Mod, Keys])]
fn and_so_does_what_is_typed_while_the_target_fails_to_resume(route: Route) {
    let Some(mut home) = real(route, &["personal"]) else { return };
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    let fail = r#"case "$CLAUDE_SWITCH_ACCOUNT $*" in personal*--resume*) : >~/failing; cat ~/gate; exit 1; esac"#;
    let wrapper = home.script("wrapper", &format!("{fail}\nexec '{}' \"$@\"", home.claude_path()));
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    screen.type_line("/switch personal");
    eventually("the target's start", || home.exists("failing"));
    screen.send("typed in between");
    home.write("gate", "");
    screen.wait_for("back on work");
    screen.wait_for("❯ typed in between");
}

#[test_matrix([Mod, Keys])]
fn shell_mode_never_gets_the_request_for_a_brief(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "--model haiku") else { return };
    screen.send("!");
    screen.wait_for("shell mode");
    type_draft(&screen, "ls -quince");
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for your draft", 1);
    screen.send(key::CTRL_C);
    screen.wait_gone("ls -quince");
    if route == Keys {
        home.switchctl(["switch", "personal"]).ok().says("waiting for your draft");
        assert!(!log(&home).contains("typed:"));
    } else {
        let request = wait_sent(&home, "work", "Write a handoff brief");
        assert!(!request.mentions("bash-input") && !log(&home).contains("typed:"));
    }
}

#[test_matrix([Mod, Keys])]
fn the_rest_of_a_wrapped_draft_is_neither_sent_nor_destroyed(route: Route) {
    let config = json!({"auto": {"draft_seconds": 1}});
    let Some((home, screen)) = talking(route, config, "--model haiku") else { return };
    type_draft(&screen, &format!("the first row {}the second row", "and so on ".repeat(18)));
    screen.send(key::CTRL_U);
    screen.wait_gone("the second row");
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for your draft", 1);
    home.switchctl(["switch", "personal"]).ok();
    wait_on(&home, &screen, "personal");
    wait_kept(route, &home, &screen, "the first row and so on");
}

#[test_matrix([Mod, Keys])]
fn claude_is_not_ended_while_the_editor_is_open(route: Route) {
    let Some(mut home) = real(route, &["personal"]) else { return };
    let editor = r#"stty raw; : >~/editing; head -c1 >~/key; : >~/interrupted; head -c1 >~/key; echo edited >"$1""#;
    let editor = home.script("editor", editor);
    home.set_env("VISUAL", editor);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    // Claude writes nothing while the editor is open, and a switch is refused until it has.
    eventually("the reply on disk", || {
        home.transcripts(".claude").iter().any(|it| home.read(it).contains("heard: first prompt"))
    });
    let first = claude_pid(&home, &screen);
    screen.send(CTRL_G);
    eventually("the editor", || home.exists("editing"));
    screen.send(key::CTRL_C);
    eventually("the interrupt", || home.exists("interrupted"));
    home.switchctl(["switch", "personal"]).ok();
    wait_log(&home, "switch to personal: waiting for", 1);
    assert_eq!(claude_pid(&home, &screen), first);
    screen.send("\r");
    screen.wait_for("❯ edited");
    if route == Mod {
        wait_on(&home, &screen, "personal");
        wait_kept(route, &home, &screen, "edited");
    }
}

#[test_matrix([Mod, Keys, NoPty])]
fn an_edit_by_cursor_is_kept_as_it_was_made(route: Route) {
    let config = json!({"auto": {"enabled": true, "draft_seconds": 1}});
    let Some((home, screen)) = talking(route, config, "") else { return };
    let gate = held_task(&home, &screen, Some("five_hour"));
    type_draft(&screen, "do delete the backups");
    screen.send("\x1b[D".repeat(18));
    screen.send("not ");
    screen.wait_for("do not delete the backups");
    gate.open();
    wait_on(&home, &screen, "personal");
    if route == Keys {
        return wait_kept(route, &home, &screen, "do delete the backups[Left x18]not ");
    }
    wait_kept(route, &home, &screen, "do not delete the backups");
    screen.send("ever ");
    screen.wait_for("❯ do not ever delete the backups");
}

/// Begins a draft with `do `, and sends `keys` while the next Claude starts.
fn typing_through_a_restart(keys: &str) -> Option<(Home, Screen)> {
    let home = real(NoPty, &["personal"])?;
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    add_hook(&home, "SessionStart", "resume", "touch ~/starting; cat ~/gate");
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    type_draft(&screen, "do ");
    home.switchctl(["switch", "personal"]).ok();
    eventually("the next Claude", || home.exists("starting"));
    screen.send(keys);
    home.write("gate", "");
    Some((home, screen))
}

#[test]
fn with_no_pty_what_is_typed_before_during_and_after_a_restart_stays_in_order() {
    let Some((_home, screen)) = typing_through_a_restart("not ") else { return };
    screen.wait_for("❯ do not");
    screen.send("push");
    screen.wait_for("❯ do not push");
}

#[test]
fn with_no_pty_an_enter_during_a_restart_sends_no_prompt_without_its_beginning() {
    let Some((home, screen)) = typing_through_a_restart("not\r") else { return };
    // It is sent whole if the draft was back first.
    screen.wait_until("an outcome", |view| {
        view.shows("[personal] heard") || view.shows("not back yet")
    });
    if screen.view(|view| view.shows("not back yet")) {
        screen.wait_until("both parts", |view| {
            view.text().lines().any(|it| it.trim_end().ends_with(" not"))
        });
        screen.send(key::ENTER);
    }
    let sent = home.mock().wait_for_request(|it| it.is_turn() && it.account == "personal");
    assert_eq!(Vec::from_iter(sent.prompt().unwrap().split_whitespace()), ["do", "not"]);
}

#[test]
fn with_no_pty_a_prompt_that_met_a_limit_is_answered_beside_a_draft() {
    let Some(home) = real(NoPty, &["personal"]) else { return };
    configure(&home, auto());
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    add_hook(&home, "UserPromptSubmit", "", "test -e ~/held || { touch ~/held; cat ~/gate; }");
    home.mock().account("work", |account| account.reject("five_hour"));
    let screen = start(&home, "claude");
    screen.type_line("fix the bug");
    eventually("the prompt's hook", || home.exists("held"));
    type_draft(&screen, "another idea");
    home.write("gate", "");
    let sent = home.mock().wait_for_request(|it| it.is_turn() && it.account == "personal");
    assert!(sent.mentions("fix the bug") && !sent.mentions("another idea"));
    screen.wait_for("❯ another idea");
    assert!(!screen.view(|view| view.printed("not back yet")));
}

#[test_matrix([Mod, Keys])]
fn a_prompt_that_a_rewind_puts_back_is_a_draft(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "--model haiku") else { return };
    talk(&home, &screen, "work", "second prompt");
    rewind_to(&screen, 0);
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for your draft", 1);
    assert!(!log(&home).contains("Write a handoff"));
}

#[test_matrix([Mod, Keys])]
fn a_stashed_draft_holds_a_handoff_back_and_crosses_a_switch(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "--model haiku") else { return };
    let stash = || {
        screen.send(CTRL_S);
        screen.wait_gone("❯ my draft");
    };
    type_draft(&screen, "my draft");
    stash();
    talk(&home, &screen, "work", "quick question");
    screen.wait_for("❯ my draft");
    stash();
    home.switchctl(["context", "now"]).ok();
    wait_log(&home, "handoff: waiting for your draft", 1);
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    wait_kept(route, &home, &screen, "my draft");
}

#[test]
fn a_long_draft_from_the_editor_and_a_recalled_paste_cross_exactly() {
    let Some(mut home) = real(Mod, &["personal"]) else { return };
    let essay =
        Vec::from_iter((0..400).map(|line| format!("line {line} of what I wrote, at some length")))
            .join("\n");
    let editor = home.script("editor", &format!("cat '{}' >\"$1\"", home.write("essay", &essay)));
    home.set_env("VISUAL", editor);
    let screen = start(&home, "claude");
    screen.send(CTRL_G);
    screen.wait_for("Truncated text");
    home.switchctl(["switch", "personal"]).ok();
    // The draft scrolls the prompt's mark out of the box.
    screen.wait_until("the draft in the next Claude", |view| {
        view.shows("work -> personal") && view.shows("line 399")
    });
    screen.send(key::ENTER);
    assert!(wait_sent(&home, "personal", "line 399").prompt().unwrap().contains(&essay));
    wait_idle(&home, &screen);

    let [sent, deleted] = ["quince", "medlar"].map(|word| format!("{word}\n").repeat(20) + "end");
    screen.paste(&sent);
    screen.wait_for("+20 lines]");
    screen.send(key::ENTER);
    wait_sent(&home, "personal", "quince");
    wait_idle(&home, &screen);
    screen.paste(&deleted);
    screen.wait_for("❯ [Pasted text");
    screen.send(key::CTRL_U);
    screen.wait_gone("❯ [Pasted text");
    screen.send(key::UP);
    screen.wait_for("❯ [Pasted text");
    home.switchctl(["switch", "work"]).ok();
    wait_on(&home, &screen, "work");
    screen.wait_for("❯ [Pasted text");
    screen.send(key::ENTER);
    let request = wait_sent(&home, "work", "quince");
    assert!(request.prompt().unwrap().contains(&sent) && !request.mentions("medlar"));
}

#[test_matrix([Mod, NoPty])]
fn a_shell_line_that_is_being_typed_never_becomes_a_prompt(route: Route) {
    let Some((home, screen)) = talking(route, json!({}), "") else { return };
    screen.send("!");
    screen.wait_for("shell mode");
    type_draft(&screen, "touch by-the-user");
    home.switchctl(["switch", "personal"]).ok();
    wait_log(&home, "personal: work -> personal", 1);
    if route == NoPty {
        return eventually("the saved line", || drafts(&home) == ["!touch by-the-user"]);
    }
    screen.wait_until("the line in the next Claude", |view| {
        view.shows("work -> personal") && view.shows("! touch by-the-user")
    });
    screen.send(key::ENTER);
    eventually("the line to run", || home.exists("project/by-the-user"));
}

#[test]
fn what_is_typed_before_a_sign_in_asks_for_its_code_is_a_draft() {
    let Some(mut home) = real(Mod, &["personal"]) else { return };
    fs_err::remove_file(home.join(".claude-personal/.credentials.json")).unwrap();
    home.command("mkfifo").arg(home.join("gate")).run().ok();
    let wait = r#"case "$*" in "auth login"*) : >~/starting; cat ~/gate; esac"#;
    let wrapper = home.script("wrapper", &format!("{wait}\nexec '{}' \"$@\"", home.claude_path()));
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "first prompt");
    screen.type_line("/switch personal");
    eventually("the sign-in", || home.exists("starting"));
    screen.send("deploy the quince");
    home.write("gate", "");
    screen.wait_for("Paste code");
    screen.send(key::CTRL_C);
    screen.wait_for("back on work");
    screen.wait_for("❯ deploy the quince");
}
